//! Each kind of record as the text to search.

use malote_api::{
    Result, drafts::WorkDraft, governance::GovernedStatus, imports::ImportSource,
    kinds::RecordKind, library::LibraryEntry, tasks::TaskStatus,
};
use malote_index::{Document, document::RETIRED};
use malote_records::{
    Context, attachments, backlog, board, checkpoints,
    context::ERASED,
    drafts, evidence,
    governance::{GovernedKind, charter},
    imports,
    items::ItemType,
    library::{self, lessons},
    mail,
    memory::{self, MemoryKind},
    projects, tasks, work,
};
use malote_store::{RecordId, SpaceId, Timestamp};

type ReadDocument = fn(&Context<'_>, RecordId) -> Result<Option<Document>>;

pub struct DocumentKind {
    pub record: RecordKind,
    /// A search takes this name too.
    pub in_portuguese: &'static str,
    pub weight: f32,
    read: ReadDocument,
}

const fn kind(
    record: RecordKind,
    in_portuguese: &'static str,
    weight: f32,
    read: ReadDocument,
) -> DocumentKind {
    DocumentKind { record, in_portuguese, weight, read }
}

/// The index holds a kind's place in this list, so a change needs a new `index::VERSION`.
pub static KINDS: [DocumentKind; 20] = [
    kind(RecordKind::Project, "projeto", 1.0, project),
    kind(RecordKind::Task, "tarefa", 1.0, task),
    kind(RecordKind::Checkpoint, "checkpoint", 0.9, checkpoint),
    kind(RecordKind::Message, "mensagem", 0.8, message),
    kind(RecordKind::Content, "biblioteca", 1.0, content),
    kind(RecordKind::Decision, "decisao", 1.4, |context, id| {
        governed(context, GovernedKind::Decision, id)
    }),
    kind(RecordKind::Blocker, "bloqueio", 1.0, |context, id| {
        governed(context, GovernedKind::Blocker, id)
    }),
    kind(RecordKind::Approval, "aprovacao", 0.8, |context, id| {
        governed(context, GovernedKind::Approval, id)
    }),
    kind(RecordKind::Charter, "diretriz", 1.3, charter),
    kind(RecordKind::Lesson, "licao", 1.5, lesson),
    kind(RecordKind::BacklogItem, "backlog", 1.0, backlog_item),
    kind(RecordKind::BoardCard, "cartao", 1.0, card),
    kind(RecordKind::Handoff, "passagem", 0.8, handoff),
    kind(RecordKind::Draft, "rascunho", 0.8, draft),
    kind(RecordKind::Evidence, "evidencia", 0.7, run),
    kind(RecordKind::Attachment, "anexo", 0.8, attachment),
    kind(RecordKind::Line, "linha", 0.7, line),
    kind(RecordKind::Memory, "memoria", 1.0, |context, id| noted(context, MemoryKind::Memory, id)),
    kind(RecordKind::Error, "erro", 1.0, |context, id| noted(context, MemoryKind::Error, id)),
    kind(RecordKind::Solution, "solucao", 1.0, |context, id| {
        noted(context, MemoryKind::Solution, id)
    }),
];

impl DocumentKind {
    /// Without what is only searched or filtered by, which takes as long again to read.
    pub fn read_shown(&self, context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
        Ok((self.read)(context, id)?.filter(|it| !(it.title.is_empty() && it.body.is_empty())))
    }

    pub fn read(&self, context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
        let Some(mut document) = self.read_shown(context, id)? else { return Ok(None) };
        document.memory_type = self.record.name().to_uppercase();
        if let Some(row) = memory::row(context.view, id)? {
            let details = row.details(context)?;
            let kind = row.noted.kind;
            let files = details.files.into_iter().map(|file| file.path);
            document.keywords = details
                .tags
                .into_iter()
                .chain(details.effect)
                .chain(files)
                .collect::<Vec<_>>()
                .join("\n");
            document.repository = row.noted.links.repository;
            match kind {
                MemoryKind::Memory => {
                    document.memory_type = details.label.unwrap_or_else(|| "GENERAL".into());
                    document.importance = row.noted.importance;
                }
                MemoryKind::Outcome => document.memory_type = "TASK".into(),
                _ => {}
            }
        }
        for words in imports::source(context.view, id)?.into_iter().flat_map(ImportSource::words) {
            document.keywords.extend(["\n", &words]);
        }
        Ok(Some(document))
    }
}

pub fn place_of(record: RecordKind) -> usize {
    KINDS.iter().position(|kind| kind.record == record).expect("the kind is one that is searched")
}

/// The place of a record's kind, and its text.
pub fn read(context: &Context<'_>, id: RecordId) -> Result<Option<(usize, Document)>> {
    // The last few are the commonest.
    KINDS
        .iter()
        .enumerate()
        .rev()
        .find_map(|(place, kind)| {
            Some(kind.read(context, id).transpose()?.map(|document| (place, document)))
        })
        .transpose()
}

/// The project whose records a space holds.
pub fn project_of(context: &Context<'_>, space: SpaceId) -> Result<SpaceId> {
    if context.view.of(space).is_shared()? {
        return Ok(space);
    }
    Ok(context
        .view
        .spaces()?
        .into_iter()
        .map(|project| project.id)
        .find(|&project| work::private_space(project) == space)
        .unwrap_or(space))
}

/// Without the texts that are erased.
fn document_of(
    title: String,
    texts: impl IntoIterator<Item = String>,
    time: Timestamp,
) -> Document {
    let title = if title == ERASED { String::new() } else { title };
    let texts: Vec<_> =
        texts.into_iter().filter(|text| !text.is_empty() && text != ERASED).collect();
    Document::new(title, texts.join("\n"), time)
}

fn project(context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
    let project = (id.0 == context.view.space().0).then(|| projects::show(context)).transpose()?;
    Ok(project.map(|project| document_of(project.name, [project.objective], project.created_at)))
}

fn task(context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
    let Some(task) =
        tasks::row(context.view, id)?.map(|row| tasks::show(context, &row)).transpose()?
    else {
        return Ok(None);
    };
    let contract = task.contract;
    let criteria = contract.acceptance_criteria.into_iter().map(|criterion| criterion.description);
    let outputs = contract
        .expected_outputs
        .into_iter()
        .flat_map(|output| [output.title].into_iter().chain(output.locator));
    let texts =
        contract.description.into_iter().chain(criteria).chain(outputs).chain(task.status_reason);
    Ok(Some(document_of(contract.title, texts, task.created_at).at(
        task.version,
        task.status.name(),
        task.status == TaskStatus::Cancelled,
    )))
}

fn checkpoint(context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
    Ok(checkpoints::get(context, id)?.map(|found| {
        let checks = found
            .evidence
            .into_iter()
            .flat_map(|evidence| [evidence.check.command, evidence.check.details]);
        let extras = found
            .extras
            .into_iter()
            .flat_map(|it| {
                [it.pedidos_do_dono, it.pendencias, it.perguntas_abertas, it.arquivos_mexidos]
            })
            .flatten();
        let texts = [found.summary, found.next_step]
            .into_iter()
            .chain(found.decisions)
            .chain(found.blockers)
            .chain(checks)
            .chain(extras);
        Document {
            revision: Some(found.revision),
            ..document_of(found.human_summary.unwrap_or_default(), texts, found.created_at)
        }
    }))
}

fn message(context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
    let found = mail::message(context, id)?.filter(|found| found.body != ERASED);
    Ok(found.map(|found| {
        document_of(
            String::new(),
            [found.body, format!("({}, {})", found.from, found.to)],
            found.created_at,
        )
    }))
}

fn handoff(context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
    Ok(mail::delivery(context, id)?
        .map(|found| document_of(String::new(), [found.message], found.created_at)))
}

fn content(context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
    Ok(library::entry(context, id)?.map(|LibraryEntry { item, revision }| {
        let is_archived = item.is_archived();
        let texts = [revision.content.body].into_iter().chain(revision.content.source_label);
        document_of(item.title, texts, item.updated_at).at(
            revision.revision,
            item.status.name(),
            is_archived,
        )
    }))
}

fn governed(context: &Context<'_>, kind: GovernedKind, id: RecordId) -> Result<Option<Document>> {
    let Some(record) = kind.get(context.view, id)? else { return Ok(None) };
    let (title, texts) = record.texts(context)?;
    let (status, version, time) = record.standing();
    // One that was recorded as rejected says what not to do, and that holds.
    let has_ended = version > 0
        && matches!(
            status,
            GovernedStatus::Revoked
                | GovernedStatus::Superseded
                | GovernedStatus::Rejected
                | GovernedStatus::Withdrawn
        );
    let document = document_of(title, texts, time).at(version, status.name(), has_ended);
    // These two weigh 1 and 0.5 in all, whatever an accepted one does.
    Ok(Some(match status {
        GovernedStatus::Proposed | GovernedStatus::Revoked | GovernedStatus::Superseded => {
            Document { standing: document.standing / 1.4, ..document }
        }
        _ => document,
    }))
}

fn charter(context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
    let found =
        if id == charter::id(context.view.space()) { charter::current(context)? } else { None };
    Ok(found.map(|found| {
        let parts: Vec<_> = found.text.parts.named().map(|(_, text)| text.to_owned()).collect();
        Document {
            revision: Some(found.revision),
            ..document_of(
                String::new(),
                [found.text.body].into_iter().chain(parts),
                found.created_at,
            )
        }
    }))
}

fn lesson(context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
    Ok(lessons::get(context, id)?.map(|found| {
        let document = document_of(String::new(), [found.texto], found.criada_em);
        found.aposentada_em.map_or(Document { status: Some("active"), ..document.clone() }, |_| {
            Document { status: Some("retired"), standing: RETIRED / 1.5, ..document }
        })
    }))
}

fn backlog_item(context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
    let found = ItemType::BacklogItem
        .row(context.view, id)?
        .map(|_| backlog::show(context, id))
        .transpose()?;
    Ok(found.map(|item| {
        document_of(item.title, [item.description], item.updated_at).at(
            item.version,
            item.stage.name(),
            false,
        )
    }))
}

fn card(context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
    let found =
        ItemType::BoardCard.row(context.view, id)?.map(|_| board::show(context, id)).transpose()?;
    Ok(found.map(|card| {
        let texts =
            [card.description].into_iter().chain(card.checklist.into_iter().map(|item| item.text));
        document_of(card.title, texts, card.updated_at).at(card.version, card.column.name(), false)
    }))
}

fn draft(context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
    Ok(drafts::get(context, id)?.map(|WorkDraft { notes, updated_at, .. }| {
        document_of(
            String::new(),
            [notes.summary, notes.next_action]
                .into_iter()
                .chain(notes.changed_areas)
                .chain(notes.open_issues),
            updated_at,
        )
    }))
}

fn run(context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
    Ok(evidence::run(context, id)?
        .map(|(check, time)| document_of(check.command, [check.details], time)))
}

fn attachment(context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
    Ok(attachments::name(context, id)?.map(|(name, time)| document_of(name, [], time)))
}

fn line(context: &Context<'_>, id: RecordId) -> Result<Option<Document>> {
    let Some(line) = work::line(context, id)? else { return Ok(None) };
    let trail = work::digest(context, id)?;
    let commands = trail.commands.into_iter().flat_map(|step| [step.text, step.output]);
    let texts = trail
        .requests
        .into_iter()
        .map(|request| request.text)
        .chain(trail.files)
        .chain(commands)
        .chain(trail.last_words.map(|step| step.text));
    Ok(Some(document_of(line.branch.unwrap_or_default(), texts, line.updated_at)))
}

/// None for one that was forgotten or superseded.
fn noted(context: &Context<'_>, kind: MemoryKind, id: RecordId) -> Result<Option<Document>> {
    match memory::row(context.view, id)? {
        Some(row) if row.noted.kind == kind && !memory::is_forgotten(context.view, id)? => {
            let details = row.details(context)?;
            let texts = [details.text].into_iter().chain(details.cause);
            Ok(Some(document_of(details.title.unwrap_or_default(), texts, row.origin.time)))
        }
        _ => Ok(None),
    }
}
