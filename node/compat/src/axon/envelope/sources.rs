//! What an envelope may hold, section by section, before its budget is applied.

use std::collections::BTreeMap;

use malote_api::{
    Result,
    checkpoints::Checkpoint,
    evidence::Freshness,
    library::{SourceKind, Validity},
    mail::MailMessage,
    tasks::Reopening,
};
use malote_base::Language;
use malote_records::{
    Context,
    library::{self, relations},
    revisions,
};
use malote_store::RecordId;
use malote_views::{brief::gather::BriefState, standing::featured::FeaturedLine};

use super::{EnvelopeItem, EnvelopeSection};

struct Sections {
    language: Language,
    all: Vec<EnvelopeSection>,
}

/// A record's id, title, body, and who wrote it where.
type SourceRecord = (RecordId, String, String, String);

impl Sections {
    /// `names` are the section's kind and its items' type. `total` may count more than `records`
    /// has.
    fn add(
        &mut self,
        [kind, source_type]: [&'static str; 2],
        title: [&'static str; 2],
        reason: [&'static str; 2],
        total: u64,
        records: impl IntoIterator<Item = SourceRecord>,
    ) {
        let [title, reason] =
            [title, reason].map(|[english, portuguese]| self.language.pick(english, portuguese));
        let authority = match source_type {
            "charter" | "decision" => Some("directive"),
            "evidence" | "line" | "content" | "board_card" | "backlog_item" => Some("reference"),
            _ => None,
        };
        let item = |(id, title, body, provenance)| EnvelopeItem {
            id,
            source_type,
            title,
            body,
            revision_id: None,
            revision_no: None,
            declared_validity: None,
            provenance,
            authority,
            reason,
        };
        let items: Vec<_> = records.into_iter().map(item).collect();
        self.all.push(EnvelopeSection {
            kind,
            title,
            omitted_count: Some(total.saturating_sub(items.len() as u64)),
            items,
        });
    }

    fn last_items(&mut self) -> impl Iterator<Item = &mut EnvelopeItem> {
        self.all.last_mut().into_iter().flat_map(|section| &mut section.items)
    }

    /// The revisions that are related to the focus task or required by it. Counts those withheld.
    fn library(
        &mut self,
        context: &Context<'_>,
        state: &BriefState,
        with_outdated: bool,
    ) -> Result<Withheld> {
        let mut withheld = Withheld::new();
        let mut shown = Vec::new();
        let mut wanted = Vec::new();
        if let Some(task) = &state.work.focus {
            wanted.extend(
                task.required_inputs
                    .iter()
                    .filter_map(|input| input.entry.as_ref())
                    .map(|entry| (entry.item.id, entry.revision.id)),
            );
            wanted.extend(
                relations::to(context.view, task.id)?.into_iter().map(|relation| {
                    (relation.link.source_item_id, relation.link.source_revision_id)
                }),
            );
        }
        for (index, &(item, id)) in wanted.iter().enumerate() {
            let Some(entry) =
                library::entry(context, item)?.filter(|_| !wanted[..index].contains(&(item, id)))
            else {
                continue;
            };
            let revision = library::revision(context, revisions::get(context.view, id)?)?;
            let is_outdated =
                id != entry.revision.id || revision.content.declared_validity == Validity::Outdated;
            match (entry.item.is_archived(), is_outdated && !with_outdated) {
                (true, _) => *withheld.entry("library_content_archived").or_default() += 1,
                (_, true) => *withheld.entry("library_content_outdated").or_default() += 1,
                _ => shown.push((entry.item.title, revision)),
            }
        }
        let records = shown.iter().map(|(title, it)| {
            (it.item_id, title.clone(), it.content.body.clone(), by(&it.created_by, &it.device))
        });
        self.add(
            ["library_content", "content"],
            ["Library", "Biblioteca"],
            ["It is related to the task.", "Está ligado à tarefa."],
            0,
            records,
        );
        for (item, (_, revision)) in self.last_items().zip(&shown) {
            item.revision_id = Some(revision.id);
            item.revision_no = Some(revision.revision);
            item.declared_validity = Some(revision.content.declared_validity.name());
            item.authority = item.authority.map(|other| {
                if revision.content.source_kind == SourceKind::HumanDirective {
                    "directive"
                } else {
                    other
                }
            });
        }
        Ok(withheld)
    }
}

/// By why: how many library revisions were not offered.
pub(super) type Withheld = BTreeMap<&'static str, u64>;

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

fn message(message: &MailMessage) -> SourceRecord {
    (
        message.id,
        message.kind.name().to_owned(),
        message.body.clone(),
        by(&message.from, &message.device),
    )
}

fn line(FeaturedLine { line, trail, .. }: &FeaturedLine) -> SourceRecord {
    let failed = trail.failing.iter().map(|failure| failure.command.as_str());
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
        ("failed", failed.collect::<Vec<_>>().join("\n")),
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

pub(super) fn sections(
    context: &Context<'_>,
    state: &BriefState,
    checkpoint: Option<&Checkpoint>,
    with_outdated: bool,
) -> Result<(Vec<EnvelopeSection>, Withheld)> {
    let project = &state.project;
    let mut sections = Sections { language: context.language, all: Vec::new() };
    let charter = state.charter.as_ref();
    let parts = charter.iter().flat_map(|charter| charter.text.parts.named()).map(
        |([english, portuguese], text)| {
            format!("\n{}: {text}", context.language.pick(english, portuguese))
        },
    );
    let id = charter.map_or(RecordId(project.id.0), |charter| charter.id);
    let body = project.objective.clone() + &parts.collect::<String>();
    let objective =
        (!body.is_empty()).then(|| (id, project.name.clone(), body, "human_directive".to_owned()));
    sections.add(
        ["charter", "charter"],
        ["Charter", "Charter"],
        ["It governs all work.", "Rege todo o trabalho."],
        0,
        objective,
    );
    sections.last_items().for_each(|item| {
        (item.revision_id, item.revision_no) =
            charter.map(|charter| (charter.id, charter.revision)).unzip()
    });

    let task = state.work.focus.iter().map(|task| {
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
            ("statusReason", task.status_reason.clone().unwrap_or_default()),
            ("reopened", Reopening::tell(context.language, &task.reopened)),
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

    let checkpoint = checkpoint.map(|it| {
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
        state.work.featured.iter().map(line),
    );

    let decisions = state
        .decisions
        .items
        .iter()
        .map(|it| (it.id, it.title.clone(), it.body.clone(), it.source.kind.to_owned()));
    sections.add(
        ["decisions", "decision"],
        ["Decisions", "Decisões"],
        ["It is in force.", "Está em vigor."],
        state.decisions.total,
        decisions,
    );
    let blockers = state
        .blockers
        .items
        .iter()
        .map(|it| (it.id, it.title.clone(), it.body.clone(), by(&it.opened_by, &it.device)));
    sections.add(
        ["blockers", "blocker"],
        ["Blockers", "Bloqueios"],
        ["It is open.", "Está aberto."],
        state.blockers.total,
        blockers,
    );
    let withheld = sections.library(context, state, with_outdated)?;

    let handoffs = state.mail.handoffs();
    let deliveries = handoffs.items.iter().map(|it| {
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
        handoffs.total,
        deliveries,
    );

    let urgent = state.mail.asking();
    sections.add(
        ["attention", "message"],
        ["Needs attention", "Atenção"],
        ["It awaits you.", "Espera por você."],
        state.mail.unresolved.open_total,
        urgent.iter().copied().map(message),
    );

    let drafts = state
        .drafts
        .items
        .iter()
        .filter(|draft| state.work.focus.as_ref().is_none_or(|task| draft.task_id == Some(task.id)))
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

    let others = state.mail.unread_besides(&urgent);
    sections.add(
        ["inbox", "message"],
        ["Inbox", "Inbox"],
        ["It is unread.", "Não foi lida."],
        others.total,
        others.items.into_iter().map(message),
    );

    let cards = state.cards.items.iter().map(|it| {
        (
            it.id,
            it.title.clone(),
            fields([("column", it.column.name().into()), ("description", it.description.clone())]),
            it.updated_by.clone(),
        )
    });
    sections.add(
        ["board", "board_card"],
        ["Board", "Quadro"],
        ["It is open on the board.", "Está aberto no quadro."],
        state.cards.total,
        cards,
    );
    let ideas = state.backlog.items.iter().map(|it| {
        (
            it.id,
            it.title.clone(),
            fields([("stage", it.stage.name().into()), ("description", it.description.clone())]),
            it.created_by.clone(),
        )
    });
    sections.add(
        ["backlog", "backlog_item"],
        ["Backlog", "Backlog"],
        ["It is open in the backlog.", "Está aberto no backlog."],
        state.backlog.total,
        ideas,
    );
    Ok((sections.all, withheld))
}
