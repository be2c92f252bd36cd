//! The handover files' content, for tools and people without Malote.
//!
//! Invariant: it depends on the project's entries alone, so it has no ages, leases or freshness. It gets
//! published, so it has nothing of trails, and no evidence's commands.

use malote_api::{
    Result,
    brief::{GetHandover, Handover, HandoverSummary},
    checkpoints::Checkpoint,
    mail::MessageKind,
    tasks::{Reopening, Task, TaskStatus},
};
use malote_base::{
    Language,
    quoting::{self, block, inline, name},
    say,
};
use malote_records::{
    Context, checkpoints,
    governance::{self, GovernedKind, GovernedShelf},
    mail, projects,
    tasks::{self, TaskShelf},
    workflow,
};
use malote_store::Timestamp;

const MOST_LISTED: usize = 30;
const LONGEST_TEXT: usize = 4000;

struct HandoverPage(Language, String);

impl HandoverPage {
    fn section(&mut self, [english, portuguese]: [&'static str; 2], body: String) {
        if !body.is_empty() {
            self.1 += &format!("\n## {}\n\n{body}", self.0.pick(english, portuguese));
        }
    }

    /// Stored text cannot be markup, and so cannot end the block that this goes into.
    fn finish(self) -> String {
        self.1.replace('<', "&lt;")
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

/// Ends a list of which `listed` items are shown, by saying how many more there are.
fn rest(language: Language, total: u64, listed: usize, command: &str) -> String {
    match total.saturating_sub(listed as u64) {
        0 => String::new(),
        more => say!(
            language,
            "\n{more} more; see `{command}`.\n",
            "\nMais {more}; veja `{command}`.\n"
        ),
    }
}

fn decisions(context: &Context<'_>, title: &str) -> Result<(String, Option<Timestamp>)> {
    let language = context.language;
    let mut updated = None;
    let mut page =
        HandoverPage(language, format!("# {}: {title}\n", language.pick("Decisions", "Decisões")));
    for id in GovernedKind::Decision.scan(context.view, GovernedShelf::All).all()? {
        let it = governance::decision(context, id)?;
        if it.accepted_by.is_some() {
            updated = updated.max(Some(it.updated_at));
        }
        if it.status.is_live() {
            let day = it.created_at.to_string();
            let by = name(&it.proposed_by);
            page.1 += &format!(
                "\n## {day:.10} - {}\n\n{}; {by}\n\n{}",
                quoting::plain(&it.title),
                it.status.name(),
                quoted(&it.body)
            );
            page.1.extend(it.source.note.map(|why| {
                format!("\n{}:\n\n{}", language.pick("Reason", "Motivo"), quoted(&why))
            }));
        }
    }
    Ok((page.finish(), updated))
}

pub fn get_handover(context: &Context<'_>, _: GetHandover) -> Result<Handover> {
    let project = projects::show(context)?;
    let language = context.language;
    let title = quoting::plain(&project.name);
    let progress = workflow::progress(context, None)?;
    // One from before a compaction repeats the person's requests.
    let is_fit = |it: &Checkpoint| !it.contested && !it.late && it.extras.is_none();
    let last = checkpoints::newest_first(context, None)?
        .1
        .find(|it| it.as_ref().map_or(true, is_fit))
        .transpose()?;
    let last = match checkpoints::newest_ongoing(context, |it| it.extras.is_none())? {
        None => last.map(|it| checkpoints::as_it_stands(context, it)).transpose()?,
        ongoing => ongoing,
    };
    let mut open = Vec::new();
    let mut open_total = 0;
    for status in
        [TaskStatus::InProgress, TaskStatus::Blocked, TaskStatus::InReview, TaskStatus::Todo]
    {
        open_total += TaskShelf::Status(status).count(context.view)?;
        open.extend(tasks::newest_on(context, TaskShelf::Status(status), MOST_LISTED)?);
    }
    let (blockers_total, blockers) = governance::newest(
        context,
        GovernedKind::Blocker,
        GovernedShelf::Live,
        MOST_LISTED,
        governance::blocker,
    )?;
    let (questions_total, questions) =
        mail::unanswered(context, MessageKind::Question, MOST_LISTED)?;
    let (decisions, decided) = decisions(context, &title)?;

    let mut page = HandoverPage(
        language,
        format!("# {}: {title}\n", language.pick("Handoff", "Passagem de trabalho")),
    );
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
    let task = |it: &Task| {
        let holder =
            it.assignee.as_deref().map(|agent| format!(", {}", name(agent))).unwrap_or_default();
        format!(
            "- {} ({}{holder})\n{}",
            inline(&it.contract.title),
            it.status.name(),
            quoted(
                &it.status_reason
                    .clone()
                    .unwrap_or_else(|| Reopening::tell(language, &it.reopened))
            )
        )
    };
    let more = rest(language, open_total, open.len(), "malote task list");
    page.section(["Open tasks", "Tarefas abertas"], open.iter().map(task).chain([more]).collect());
    let noted =
        last.iter().flat_map(|last| &last.blockers).map(|text| format!("- {}\n", inline(text)));
    let opened = blockers.iter().map(|it| format!("- {}\n{}", inline(&it.title), quoted(&it.body)));
    let more = rest(language, blockers_total, blockers.len(), "malote blocker list");
    page.section(["Blockers", "Bloqueios"], opened.chain(noted).chain([more]).collect());
    let asked = questions.iter().map(|it| format!("- {}:\n{}", name(&it.from), quoted(&it.body)));
    let more = rest(language, questions_total, questions.len(), "malote dashboard");
    page.section(["Open questions", "Perguntas abertas"], asked.chain([more]).collect());

    let times = open.iter().map(|it| it.closed_at.unwrap_or(it.created_at));
    let times = times
        .chain(open.iter().flat_map(|it| &it.reopened).map(|it| it.created_at))
        .chain(blockers.iter().map(|it| it.created_at))
        .chain(questions.iter().map(|it| it.created_at));
    let times = times
        .chain(last.as_ref().map(|it| it.created_at))
        .chain(decided)
        .chain(progress.updated_at);
    let summary = HandoverSummary {
        project: project.slug,
        title: project.name,
        stage: progress.current,
        status: open
            .first()
            .map_or("idle".to_owned(), |task| task.status.name().to_owned())
            .to_owned(),
        active_agent: open
            .iter()
            .find_map(|task| task.assignee.clone())
            .or(last.as_ref().map(|it| it.agent.clone())),
        updated: times.max().unwrap_or(project.created_at),
        next_step: last.map(|it| it.next_step).filter(|text| !text.is_empty()),
    };
    Ok(Handover { handoff: page.finish(), context: summary, decisions })
}
