//! What the brief says, and in which order.

mod attention;
mod code;
mod failures;
mod governance;
mod half_applied;
mod left_behind;
mod lines;
mod progress;
mod records;
mod related;
mod requests;
mod start_note;
mod tasks;
mod workflow;

use std::time::Duration;

use malote_agents::clients;
use malote_api::{checkpoints::Checkpoint, input::short};
use malote_base::{
    Language, ago_in,
    quoting::{inline, name, warning},
    say,
};
use malote_records::Context;
use malote_store::Timestamp;
pub(super) use start_note::start_note;

use super::{
    budget::{BriefSection, Outline},
    gather::BriefState,
    item::BriefItem,
    whole_project::ProjectLists,
};

/// What is newer than this is given no age.
const FRESH: Duration = Duration::from_secs(60);

/// A heading or a name, in English and in Portuguese.
type BriefWords = [&'static str; 2];

struct BriefWriter<'a> {
    state: &'a BriefState,
    now: Timestamp,
    language: Language,
    sections: Vec<BriefSection>,
}

impl<'a> BriefWriter<'a> {
    fn new(context: &Context<'_>, state: &'a BriefState) -> Self {
        Self { state, now: context.now, language: context.language, sections: Vec::new() }
    }

    fn finish(self, [english, portuguese]: BriefWords, call: &'static str) -> Outline {
        let title = self.language.pick(english, portuguese);
        let project = inline(&format!("{:.60}", self.state.project.name));
        Outline {
            opening: format!("# {title}: {project}\n{}\n", warning(self.language)),
            sections: self.sections,
            language: self.language,
            call,
        }
    }
}

pub(super) fn outline(context: &Context<'_>, state: &BriefState) -> Outline {
    let mut writer = BriefWriter::new(context, state);
    writer.half_applied();
    writer.left_behind();
    writer.objective();
    writer.charter();
    writer.task();
    writer.required_inputs();
    writer.featured_lines();
    writer.next_step();
    writer.workflow();
    writer.forced_gates();
    writer.attention(context.protocol.is_paused());
    writer.changes();
    writer.evidence();
    writer.accepted_decisions();
    writer.decisions();
    writer.known_errors();
    writer.memories();
    writer.lessons();
    writer.earlier_checkpoints();
    writer.drafts();
    writer.inbox();
    writer.other_lines();
    writer.other_tasks();
    writer.board_and_backlog();
    writer.finish(["Brief", "Resumo"], "get_resume_brief")
}

/// The whole project for any reader.
pub(super) fn whole_project(
    context: &Context<'_>,
    state: &BriefState,
    lists: &ProjectLists,
    call: &'static str,
) -> Outline {
    let mut writer = BriefWriter::new(context, state);
    writer.left_behind();
    writer.objective();
    writer.charter();
    writer.next_step();
    writer.all_tasks(&lists.tasks);
    writer.blockers();
    writer.checkpoint_blockers();
    writer.accepted_decisions();
    writer.decisions();
    writer.evidence();
    writer.featured_lines();
    writer.all_mail(lists);
    writer.finish(["Handoff", "Passagem de trabalho"], call)
}

/// A client goes by its plain name, which mail reaches it by too.
fn agent_name(agent: &str) -> String {
    clients::addressed_as(agent).map_or_else(|| name(agent), |client| client.title().to_owned())
}

fn whole(checkpoint: &Checkpoint) -> String {
    format!("get_checkpoint {}", short(checkpoint.id))
}

impl BriefWriter<'_> {
    /// `name` is what the items are called, in the plural; `total` may count more than `items` has.
    fn add(
        &mut self,
        heading: BriefWords,
        name: BriefWords,
        call: impl Into<String>,
        total: u64,
        items: impl IntoIterator<Item = BriefItem>,
    ) {
        let items: Vec<BriefItem> = items.into_iter().collect();
        let [heading, name] =
            [heading, name].map(|[english, portuguese]| self.language.pick(english, portuguese));
        self.sections.push(BriefSection {
            heading,
            rest: (name, call.into()),
            total: total.max(items.len() as u64),
            items,
            follows: false,
        });
    }

    fn item(&self, english: &'static str, portuguese: &'static str) -> BriefItem {
        BriefItem::new(self.language.pick(english, portuguese).to_owned())
    }

    fn flag(&self, late: bool) -> &'static str {
        if late {
            self.language
                .pick(" (LATE: from a revoked device)", " (TARDIO: de um dispositivo revogado)")
        } else {
            ""
        }
    }

    fn ago(&self, time: Timestamp) -> String {
        ago_in(self.language, time.min(self.now), self.now)
    }

    /// Such as ", 3 min ago".
    fn age(&self, time: Timestamp) -> String {
        if self.now.since(time) < FRESH { String::new() } else { format!(", {}", self.ago(time)) }
    }

    /// Such as "Codex on vps, 3 min ago".
    fn by(&self, agent: &str, device: &str, time: Timestamp) -> String {
        let agent = agent_name(agent);
        say!(self.language, "{agent} on {}{}", "{agent} em {}{}", name(device), self.age(time))
    }

    fn source(&self, checkpoint: &Checkpoint) -> String {
        let by = self.by(&checkpoint.agent, &checkpoint.device, checkpoint.created_at);
        say!(
            self.language,
            "{}{} by {by}",
            "{}{} de {by}",
            short(checkpoint.id),
            self.flag(checkpoint.late)
        )
    }

    /// What was done, and below it what comes next.
    fn progress(&self, summary: &str, next: &str) -> String {
        if next.is_empty() {
            return summary.to_owned();
        }
        say!(self.language, "{summary}\nNext: {next}", "{summary}\nA seguir: {next}")
    }
}
