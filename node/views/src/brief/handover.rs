//! The handover files' content, for tools and people without Malote.
//!
//! Invariant: it depends on the project's entries alone, so it has no ages, leases or freshness. It
//! gets published, so it has nothing of trails, and no evidence's commands.

use malote_api::{
    Result,
    brief::{GetHandover, Handover, HandoverSummary},
    governance::decisions::Decision,
    tasks::{Reopening, Task},
};
use malote_base::{
    Language,
    quoting::{self, block, inline, name},
    say,
};
use malote_records::{Context, projects, workflow};

use crate::standing::{Sample, checkpoints, decisions, mail, obstacles, tasks};

const MOST_LISTED: usize = 30;
const LONGEST_TEXT: usize = 4000;

struct HandoverPage {
    language: Language,
    text: String,
}

impl HandoverPage {
    fn new(language: Language, [english, portuguese]: [&'static str; 2], project: &str) -> Self {
        let text =
            format!("# {}: {}\n", language.pick(english, portuguese), quoting::plain(project));
        Self { language, text }
    }

    fn section(&mut self, [english, portuguese]: [&'static str; 2], body: String) {
        if !body.is_empty() {
            self.text += &format!("\n## {}\n\n{body}", self.language.pick(english, portuguese));
        }
    }

    /// Stored text cannot be markup, and so cannot end the block that this goes into.
    fn finish(self) -> String {
        self.text.replace('<', "&lt;")
    }
}

fn quoted(text: &str) -> String {
    let (quoted, rest) = block(text, LONGEST_TEXT);
    if text.is_empty() {
        String::new()
    } else {
        format!("{quoted}{}\n", if rest > 0 { "…" } else { "" })
    }
}

/// Ends a list by saying how many more there are.
fn rest<T>(language: Language, list: &Sample<T>, command: &str) -> String {
    match list.left_out() {
        0 => String::new(),
        more => say!(
            language,
            "\n{more} more; see `{command}`.\n",
            "\nMais {more}; veja `{command}`.\n"
        ),
    }
}

fn decisions_page(language: Language, project: &str, decisions: &[Decision]) -> String {
    let mut page = HandoverPage::new(language, ["Decisions", "Decisões"], project);
    for it in decisions {
        page.text += &format!(
            "\n## {:.10} - {}\n\n{}; {}\n\n{}",
            it.created_at.to_string(),
            quoting::plain(&it.title),
            it.status.name(),
            name(&it.proposed_by),
            quoted(&it.body)
        );
        if let Some(why) = &it.source.note {
            page.text += &format!("\n{}:\n\n{}", language.pick("Reason", "Motivo"), quoted(why));
        }
    }
    page.finish()
}

fn task_item(language: Language, task: &Task) -> String {
    let holder = task.assignee.as_deref().map(|agent| format!(", {}", name(agent)));
    let reason = task.status_reason.clone();
    format!(
        "- {} ({}{})\n{}",
        inline(&task.contract.title),
        task.status.name(),
        holder.unwrap_or_default(),
        quoted(&reason.unwrap_or_else(|| Reopening::tell(language, &task.reopened)))
    )
}

pub fn get_handover(context: &Context<'_>, _: GetHandover) -> Result<Handover> {
    let language = context.language;
    let project = projects::show(context)?;
    let progress = workflow::progress(context, None)?;
    let last = checkpoints::to_publish(context)?;
    let open = tasks::open(context, MOST_LISTED)?;
    let blockers = obstacles::blockers(context, None, MOST_LISTED)?;
    let questions = mail::open_questions(context, MOST_LISTED)?;
    let in_force = decisions::all_in_force(context)?;

    let mut page = HandoverPage::new(language, ["Handoff", "Passagem de trabalho"], &project.name);
    page.section(["Objective", "Objetivo"], quoted(&project.objective));
    if let Some(last) = &last {
        page.section(["Present state", "Estado atual"], quoted(&last.summary));
        page.section(["Next step", "Próximo passo"], quoted(&last.next_step));
        page.section(
            ["Last to touch it", "Último a mexer"],
            format!("{}, {}\n", name(&last.agent), last.created_at),
        );
    }
    let stage = progress.current.as_deref().map(|stage| format!("@{}\n", name(stage)));
    page.section(["Workflow stage", "Etapa do fluxo"], stage.unwrap_or_default());
    let listed = open.items.iter().map(|task| task_item(language, task));
    let more = rest(language, &open, "malote task list");
    page.section(["Open tasks", "Tarefas abertas"], listed.chain([more]).collect());
    let noted =
        last.iter().flat_map(|last| &last.blockers).map(|text| format!("- {}\n", inline(text)));
    let opened =
        blockers.items.iter().map(|it| format!("- {}\n{}", inline(&it.title), quoted(&it.body)));
    let more = rest(language, &blockers, "malote blocker list");
    page.section(["Blockers", "Bloqueios"], opened.chain(noted).chain([more]).collect());
    let asked =
        questions.items.iter().map(|it| format!("- {}:\n{}", name(&it.from), quoted(&it.body)));
    let more = rest(language, &questions, "malote dashboard");
    page.section(["Open questions", "Perguntas abertas"], asked.chain([more]).collect());

    // Only what the files show counts, so that they stay current while a trail grows.
    let times = open.items.iter().map(|it| it.closed_at.unwrap_or(it.created_at));
    let times = times
        .chain(open.items.iter().flat_map(|it| &it.reopened).map(|it| it.created_at))
        .chain(blockers.items.iter().map(|it| it.created_at))
        .chain(questions.items.iter().map(|it| it.created_at));
    let times = times
        .chain(last.as_ref().map(|it| it.created_at))
        .chain(in_force.changed_at)
        .chain(progress.updated_at);
    let decisions = decisions_page(language, &project.name, &in_force.decisions);
    let summary = HandoverSummary {
        project: project.slug,
        title: project.name,
        stage: progress.current,
        status: open.items.first().map_or("idle".to_owned(), |task| task.status.name().to_owned()),
        active_agent: open
            .items
            .iter()
            .find_map(|task| task.assignee.clone())
            .or(last.as_ref().map(|it| it.agent.clone())),
        updated: times.max().unwrap_or(project.created_at),
        next_step: last.map(|it| it.next_step).filter(|text| !text.is_empty()),
    };
    Ok(Handover { handoff: page.finish(), context: summary, decisions })
}
