//! What fails now on a line, and what else its agent ran.

use malote_api::work::{digest::FailingCommand, trail::TrailStep};
use malote_base::{fit, quoting::plain, say};
use malote_checks::is_check;

use super::{BriefWriter, lines::whole_line};
use crate::{
    brief::{
        excerpt::dense,
        item::{BriefItem, Share, Tier},
    },
    standing::featured::FeaturedLine,
};

/// How many go in before what binds the work.
const LATEST_FAILURES: usize = 3;
const LONGEST_COMMAND: usize = 160;
const MOST_TESTS: usize = 5;
const MOST_PASSES: usize = 2;
const MOST_COMMANDS: usize = 4;

/// As it was run. Of a long script, its start and the part that failed.
fn command(failure: &FailingCommand) -> String {
    let start = fit::clip(&plain(&failure.command), LONGEST_COMMAND);
    let check = plain(&failure.check);
    match start.ends_with('…') && !start.contains(&check) && failure.check != failure.command {
        true => format!("$ {start} {}", fit::clip(&check, LONGEST_COMMAND)),
        false => format!("$ {start}"),
    }
}

fn one_line(step: &TrailStep) -> String {
    format!("$ {}", fit::clip(&plain(&step.text), LONGEST_COMMAND))
}

impl BriefWriter<'_> {
    fn failure(&self, featured: &FeaturedLine, failure: &FailingCommand) -> BriefItem {
        let language = self.language;
        let exit = failure.exit_code.filter(|&code| code != 0);
        let exit = exit.map(|code| format!(" (exit {code})")).unwrap_or_default();
        let since = match () {
            () if failure.was_run_again => language
                .pick("; run again since, result unknown", "; rodou de novo, sem resultado claro"),
            () if featured.trail.edited_at > Some(failure.at) => {
                language.pick(", before the last edit", ", antes da última edição")
            }
            () => "",
        };
        let mut lines = vec![command(failure)];
        let named = &failure.tests[..failure.tests.len().min(MOST_TESTS)];
        let more = failure.tests.len() - named.len() + failure.more_tests as usize;
        // The output may well name them itself, but it is cut sooner.
        if !named.is_empty() {
            let more = (more > 0).then(|| say!(language, " and {more} more", " e mais {more}"));
            lines.push(named.join(", ") + &more.unwrap_or_default());
        }
        lines.push(failure.output.clone());
        BriefItem::new(say!(language, "FAILED{exit}{since}:", "FALHOU{exit}{since}:"))
            .quoting(&dense(&lines.join("\n")), whole_line(featured))
            .major()
    }

    pub(super) fn failures(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let item = |(index, failure)| {
            let tier = if index < LATEST_FAILURES { Tier::Core } else { Tier::Story };
            self.failure(featured, failure).tier(tier)
        };
        featured.trail.failing.iter().enumerate().map(item).collect()
    }

    /// The checks that the code last passed, and the last commands of a turn that did not end.
    pub(super) fn other_commands(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let trail = &featured.trail;
        let call = whole_line(featured);
        let failed_at = trail.failing.first().map(|failure| failure.at);
        let is_pass = |step: &&TrailStep| {
            step.failed == Some(false) && is_check(&step.text) && Some(step.at) >= failed_at
        };
        let passes = Vec::from_iter(trail.commands.iter().filter(is_pass).take(MOST_PASSES));
        let is_current = |step: &&&TrailStep| Some(step.at) >= trail.edited_at;
        let current = Vec::from_iter(passes.iter().filter(is_current).map(|step| one_line(step)));
        let passed = match passes.first() {
            None => None,
            Some(last) if current.is_empty() => Some(
                self.item("Passed, before the last edit:", "Passou, antes da última edição:")
                    .listing(&[one_line(last)], "\n", &call),
            ),
            Some(_) => Some(self.item("Passed:", "Passou:").listing(&current, "\n", &call)),
        };
        let is_other = |step: &&TrailStep| {
            trail.failing.iter().all(|failure| failure.command != step.text)
                && passes.iter().all(|pass| pass.text != step.text)
                && step.failed != Some(true)
        };
        let last = trail.commands.iter().take(MOST_COMMANDS).filter(is_other);
        let last = Vec::from_iter(last.map(one_line));
        let last = (!last.is_empty()).then(|| {
            self.item(
                "Its last commands, the last first:",
                "Últimos comandos, do último ao primeiro:",
            )
            .listing(&last, "\n", &call)
            .tier(Tier::Story.only_if(trail.steps_since_words > 0))
        });
        let passed = passed.map(|item| item.share(Share::Short).tier(Tier::Story));
        passed.into_iter().chain(last).collect()
    }
}
