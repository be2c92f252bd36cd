//! What fails now on a line, and what else its agent ran.

use malote_api::work::{digest::FailingCommand, trail::TrailStep};
use malote_base::{fit, quoting::plain, say};
use malote_checks::Verdict;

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
/// The reader will run it again, and long paths are common in it.
const LONGEST_FAILING_COMMAND: usize = 320;
const MOST_TESTS: usize = 5;
const MOST_PASSES: usize = 3;
const MOST_COMMANDS: usize = 4;

/// As it was run. Of a long script, its start and the part that failed.
fn command(failure: &FailingCommand) -> String {
    let start = fit::clip(&failure.command, LONGEST_FAILING_COMMAND);
    let check = plain(&failure.check);
    let has_check = plain(&start).contains(fit::head(&check, LONGEST_COMMAND));
    match start.ends_with('…') && !has_check && failure.check != failure.command {
        true => format!("$ {start} {}", fit::clip(&check, LONGEST_COMMAND)),
        false => format!("$ {start}"),
    }
}

fn one_line(command: &str) -> String {
    // With only a space between them, two lines would read as one command.
    let lines = dense(&command.replace("\\\n", " ")).replace('\n', " ⏎ ");
    format!("$ {}", fit::clip(&plain(&lines), LONGEST_COMMAND))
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
        let since = self.since(featured, failure.at) + since;
        let mut lines = vec![command(failure)];
        // The output mostly opens with the name of one.
        let is_told = |test: &String| failure.output.lines().take(2).any(|it| it.contains(test));
        let named = &failure.tests[..failure.tests.len().min(MOST_TESTS)];
        let more = failure.tests.len() - named.len() + failure.more_tests as usize;
        if !named.iter().all(is_told) || more > 0 {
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

    /// The last checks that passed, unless something has failed since.
    fn passes(&self, featured: &FeaturedLine) -> Option<BriefItem> {
        let trail = &featured.trail;
        let has_failed =
            |step: &TrailStep| step.checks.iter().any(|it| it.verdict == Verdict::Failed);
        let since = trail.commands.iter().take_while(|step| !has_failed(step));
        let mut passes = since.flat_map(|step| {
            let passed = step.checks.iter().filter(|run| run.verdict == Verdict::Passed);
            passed.map(|run| (Some(step.at) >= trail.edited_at, one_line(&run.words)))
        });
        let (is_current, last) = passes.next()?;
        let mut told = vec![last];
        for (_, command) in passes.take_while(|(is_current, _)| *is_current) {
            if told.len() < MOST_PASSES && !told.contains(&command) {
                told.push(command);
            }
        }
        let item = match is_current {
            true => self.item("Passed:", "Passou:"),
            false => self.item("Passed, before the last edit:", "Passou, antes da última edição:"),
        };
        Some(item.listing(&told, "\n", &whole_line(featured)).share(Share::Short).tier(Tier::Story))
    }

    /// The checks that passed, and what else it ran last.
    pub(super) fn other_commands(&self, featured: &FeaturedLine) -> Vec<BriefItem> {
        let trail = &featured.trail;
        let is_other = |step: &&TrailStep| {
            step.failed != Some(true) && step.checks.iter().all(|it| it.verdict == Verdict::Unknown)
        };
        let last = trail.commands.iter().take(MOST_COMMANDS).filter(is_other);
        let last = Vec::from_iter(last.map(|step| one_line(&step.text)));
        let last = (!last.is_empty()).then(|| {
            self.item("Other commands, the last first:", "Outros comandos, do último ao primeiro:")
                .listing(&last, "\n", &whole_line(featured))
                .tier(Tier::Story.only_if(trail.steps_since_words > 0))
        });
        self.passes(featured).into_iter().chain(last).collect()
    }
}
