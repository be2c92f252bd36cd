//! What an envelope may hold, section by section, before its budget is applied.

use malote_store::RecordId;

use super::{
    envelope::{Item, Section},
    featured::Featured,
    gather::State,
};
use crate::{
    Language,
    context::Context,
    features::{
        evidence::Freshness,
        mail::{Message, MessageKind},
    },
};

struct Sections {
    language: Language,
    all: Vec<Section>,
}

/// A record's id, title, body, and who wrote it where.
type Record = (RecordId, String, String, String);

impl Sections {
    /// `names` are the section's kind and its items' type. `total` may count more than `records` has.
    fn add(
        &mut self,
        [kind, source_type]: [&'static str; 2],
        title: [&'static str; 2],
        reason: [&'static str; 2],
        total: u64,
        records: impl IntoIterator<Item = Record>,
    ) {
        let [title, reason] =
            [title, reason].map(|[english, portuguese]| self.language.pick(english, portuguese));
        let authority = match source_type {
            "charter" => Some("directive"),
            "evidence" | "line" => Some("reference"),
            _ => None,
        };
        let item = |(id, title, body, provenance)| Item {
            id,
            source_type,
            title,
            body,
            provenance,
            authority,
            reason,
        };
        let items: Vec<_> = records.into_iter().map(item).collect();
        self.all.push(Section {
            kind,
            title,
            omitted_count: Some(total.saturating_sub(items.len() as u64)),
            items,
        });
    }
}

fn by(agent: &str, device: &str) -> String {
    format!("{agent}@{device}")
}

/// The parts that are not empty, each under its field's name.
fn fields<const N: usize>(parts: [(&str, String); N]) -> String {
    parts
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(name, text)| format!("{name}: {text}"))
        .collect::<Vec<_>>()
        .join("\n")
}

fn message(message: &Message) -> Record {
    (
        message.id,
        message.kind.name().to_owned(),
        message.body.clone(),
        by(&message.from, &message.device),
    )
}

fn line(Featured { line, trail, .. }: &Featured) -> Record {
    let failed = trail.commands.iter().filter(|step| step.failed == Some(true));
    let body = fields([
        ("status", serde_json::json!(line.status).as_str().unwrap_or_default().to_owned()),
        (
            "requests",
            trail
                .requests
                .iter()
                .map(|request| request.text.as_str())
                .collect::<Vec<_>>()
                .join("\n"),
        ),
        ("files", trail.files.join(", ")),
        ("failed", failed.map(|step| step.text.as_str()).collect::<Vec<_>>().join("\n")),
        (
            "snapshot",
            line.snapshot.as_ref().map(|snapshot| snapshot.id.to_string()).unwrap_or_default(),
        ),
    ]);
    (
        line.id,
        line.branch.clone().unwrap_or_else(|| line.worktree.clone()),
        body,
        by(&line.agent, &line.device),
    )
}

pub(super) fn sections(context: &Context<'_>, state: &State) -> Vec<Section> {
    let (project, mut sections) =
        (&state.project, Sections { language: context.language, all: Vec::new() });
    let objective = (!project.objective.is_empty()).then(|| {
        (
            RecordId(project.id.0),
            project.name.clone(),
            project.objective.clone(),
            "human_directive".to_owned(),
        )
    });
    sections.add(
        ["charter", "charter"],
        ["Charter", "Charter"],
        ["It governs all work.", "Rege todo o trabalho."],
        0,
        objective,
    );

    let task = state.focus.iter().map(|task| {
        let contract = &task.contract;
        let criteria = contract
            .acceptance_criteria
            .iter()
            .map(|it| format!("\n[{}] {}", if it.completed { 'x' } else { ' ' }, it.description));
        let body = fields([
            ("status", task.status.name().to_owned()),
            ("description", contract.description.clone().unwrap_or_default()),
            ("acceptanceCriteria", criteria.collect()),
            (
                "expectedOutputs",
                contract
                    .expected_outputs
                    .iter()
                    .map(|it| it.title.as_str())
                    .collect::<Vec<_>>()
                    .join("; "),
            ),
            ("blockedReason", task.blocked_reason.clone().unwrap_or_default()),
        ]);
        (task.id, contract.title.clone(), body, "task_contract".to_owned())
    });
    sections.add(
        ["focus_task", "task"],
        ["Task", "Tarefa"],
        ["It is in focus.", "Está em foco."],
        0,
        task,
    );

    let checkpoint = state.checkpoint_in_focus().map(|it| {
        let body = fields([
            ("summary", it.summary.clone()),
            ("nextStep", it.next_step.clone()),
            ("blockers", it.blockers.join("; ")),
            ("decisions", it.decisions.join("; ")),
        ]);
        (
            it.id,
            it.human_summary.clone().unwrap_or_else(|| "checkpoint".to_owned()),
            body,
            by(&it.agent, &it.device),
        )
    });
    sections.add(
        ["checkpoint", "checkpoint"],
        ["Checkpoint", "Checkpoint"],
        ["It is the latest.", "É o mais recente."],
        0,
        checkpoint,
    );

    let stale = state
        .evidence
        .iter()
        .filter(|it| matches!(it.freshness, Freshness::Stale | Freshness::Missing));
    let stale = stale.map(|it| {
        (
            it.id,
            it.check.command.clone(),
            format!("{}: {}", it.explanation, it.changed_files.join(", ")),
            it.provenance.to_owned(),
        )
    });
    sections.add(
        ["stale_evidence", "evidence"],
        ["Stale evidence", "Evidências desatualizadas"],
        ["It no longer covers the code.", "Já não cobre o código."],
        0,
        stale,
    );
    sections.add(
        ["lines_of_work", "line"],
        ["Lines of work", "Linhas de trabalho"],
        ["Hooks recorded it.", "Os hooks a registraram."],
        0,
        state.featured.iter().map(line),
    );

    let deliveries = state.deliveries.open.iter().map(|it| {
        let next = it
            .checkpoint
            .as_ref()
            .map(|checkpoint| checkpoint.next_step.clone())
            .unwrap_or_default();
        (
            it.id,
            "handoff".to_owned(),
            fields([("message", it.message.clone()), ("nextStep", next)]),
            by(&it.from, &it.device),
        )
    });
    sections.add(
        ["deliveries", "delivery"],
        ["Handoffs", "Passagens de trabalho"],
        ["It is unread.", "Não foi lida."],
        state.deliveries.open_total,
        deliveries,
    );

    let unread = || state.inbox.open.iter().map(|item| &item.message);
    let urgent: Vec<_> = state
        .unresolved
        .open
        .iter()
        .chain(unread().filter(|it| it.kind == MessageKind::Handoff))
        .collect();
    sections.add(
        ["attention", "message"],
        ["Needs attention", "Atenção"],
        ["It awaits you.", "Espera por você."],
        state.unresolved.open_total,
        urgent.iter().copied().map(message),
    );

    let drafts = state
        .drafts
        .items
        .iter()
        .filter(|draft| state.focus.as_ref().is_none_or(|task| draft.task_id == Some(task.id)))
        .map(|it| {
            let notes = &it.notes;
            let body = fields([
                ("summary", notes.summary.clone()),
                ("nextAction", notes.next_action.clone()),
                ("changedAreas", notes.changed_areas.join("; ")),
                ("openIssues", notes.open_issues.join("; ")),
            ]);
            (it.id, "undelivered".to_owned(), body, by(&it.actor_id, &it.device))
        });
    sections.add(
        ["work_draft", "work_draft"],
        ["Undelivered drafts", "Rascunhos não entregues"],
        ["It is work in hand.", "É trabalho em curso."],
        0,
        drafts,
    );

    let overlaps = state.overlaps.iter().map(|it| {
        (it.other_task_id, "overlap".to_owned(), it.explanation.clone(), "work_intent".to_owned())
    });
    sections.add(
        ["overlaps", "task"],
        ["Overlaps", "Sobreposições"],
        ["It means to write what you do.", "Pretende escrever o mesmo que você."],
        0,
        overlaps,
    );

    let others: Vec<_> =
        unread().filter(|it| urgent.iter().all(|shown| shown.id != it.id)).map(message).collect();
    let total =
        state.inbox.open_total.saturating_sub((state.inbox.open.len() - others.len()) as u64);
    sections.add(
        ["inbox", "message"],
        ["Inbox", "Inbox"],
        ["It is unread.", "Não foi lida."],
        total,
        others,
    );
    sections.all
}
