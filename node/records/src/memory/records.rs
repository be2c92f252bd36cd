//! One fact for all of this feature's records. For a task, a decision or a checkpoint it shares
//! that record's id, and adds a repository, a session and files to it.

use malote_api::{
    OpName, Result,
    input::Id,
    memory::{JsonObject, handoff::AgentHandoff, recall::Recall},
};
use malote_base::{is_default, say};
use malote_store::{Applied, Draft, Entry, Fact, Origin, Projection, Prose, RecordId, Table, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{edges, shelves};
use crate::{
    Context,
    context::ERASED,
    retired::{RetiredText, placeholder},
};

/// By id.
const RECORDS: Table<MemoryRow> = Table::new("memory.records");
/// By record. The first in order stands.
const RETIREMENTS: Table<(Origin, MemoryRetired)> = Table::new("memory.retirements");
pub const USUAL_IMPORTANCE: u8 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemoryKind {
    Memory,
    Error,
    Solution,
    Session,
    /// Raw talk within a session, which is never searched.
    Note,
    /// The end of a session.
    Closing,
    Change,
    Task,
    /// How a task ended. It has the id of the checkpoint that holds the summary.
    Outcome,
    Decision,
    Checkpoint,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Links {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<RecordId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<RecordId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<RecordId>,
    /// A task's parent, a solution's error, or the memory that this one supersedes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<RecordId>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NotedFile {
    #[schemars(length(max = 4096))]
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
}

/// All that someone typed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    #[serde(skip_serializing_if = "is_default")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub text: String,
    /// A memory's type, a note's role, or a status in the author's own words.
    #[serde(skip_serializing_if = "is_default")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub cause: Option<String>,
    /// A decision's consequences, or a solution's result.
    #[serde(skip_serializing_if = "is_default")]
    pub effect: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub files: Vec<NotedFile>,
    #[serde(skip_serializing_if = "is_default")]
    pub commit: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub pending: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub tests: JsonObject,
    #[serde(skip_serializing_if = "is_default")]
    pub metadata: JsonObject,
    /// Read, and written.
    #[serde(skip_serializing_if = "is_default")]
    pub tokens: [Option<u64>; 2],
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Noted {
    pub kind: MemoryKind,
    pub id: RecordId,
    pub links: Links,
    /// Or a task's priority.
    pub importance: u8,
    pub details: Prose<Details>,
    /// The work graph's keys for its files and its commit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Vec<RecordId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub commit: Option<RecordId>,
    /// The agent whose work it is, if its author reports for another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub worker: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub failed: bool,
    /// Finds a memory's repeats. It is too short to confirm a guess at an erased text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub digest: Option<u16>,
    /// A memory's place in its session.
    #[serde(default, skip_serializing_if = "is_default")]
    pub position: Option<u32>,
}

impl Fact for Noted {
    const KIND: &'static str = "memory.noted";
}

impl Noted {
    /// The caller still has to add it to the draft.
    pub fn new(
        context: &Context<'_>,
        draft: &mut Draft,
        (kind, id): (MemoryKind, RecordId),
        links: Links,
        details: &Details,
    ) -> Self {
        let file = |file: &NotedFile| edges::file_key(context.view, links.repository, &file.path);
        Self {
            kind,
            id,
            links,
            importance: USUAL_IMPORTANCE,
            details: draft.text(id, details),
            files: details.files.iter().map(file).collect(),
            commit: details.commit.as_deref().map(edges::commit_key),
            worker: None,
            failed: false,
            digest: None,
            position: None,
        }
    }
}

/// Adds a record of this feature's own.
pub(super) fn add(
    context: &Context<'_>,
    draft: &mut Draft,
    kind: MemoryKind,
    links: Links,
    details: &Details,
) -> RecordId {
    let id = draft.new_id();
    let noted = Noted::new(context, draft, (kind, id), links, details);
    draft.fact(&noted);
    id
}

#[derive(Serialize, Deserialize)]
pub(super) struct MemoryRetired {
    pub record: RecordId,
    pub successor: Option<RecordId>,
    pub reason: Prose<Option<String>>,
}

impl Fact for MemoryRetired {
    const KIND: &'static str = "memory.retired";
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MemoryRow {
    pub origin: Origin,
    pub noted: Noted,
}

impl MemoryRow {
    pub fn details(&self, context: &Context<'_>) -> Result<Details> {
        context
            .read_or(self.noted.details, || Details { text: ERASED.into(), ..Details::default() })
    }

    fn is_retired(&self, view: View<'_>) -> malote_store::Result<bool> {
        Ok(retirement(view, self.noted.id)?.is_some())
    }
}

pub fn row(view: View<'_>, id: RecordId) -> malote_store::Result<Option<MemoryRow>> {
    view.get(RECORDS, id)
}

pub(super) fn retirement(
    view: View<'_>,
    id: RecordId,
) -> malote_store::Result<Option<(Origin, MemoryRetired)>> {
    view.get(RETIREMENTS, id)
}

/// Whether it was forgotten or superseded, or shares the fate of a record that was: a solution that
/// of its error, which another device may have forgotten meanwhile, and a session's summary that of
/// its memory.
pub fn is_forgotten(view: View<'_>, id: RecordId) -> malote_store::Result<bool> {
    let Some(row) = row(view, id)? else { return Ok(false) };
    let tied_to = match row.noted.kind {
        MemoryKind::Solution => row.noted.links.about,
        MemoryKind::Closing => {
            let entry = view.entry(row.origin.order.entry())?;
            entry.facts::<Noted>().find(|it| it.kind == MemoryKind::Memory).map(|it| it.id)
        }
        _ => None,
    };
    let its_retirement = tied_to.map(|other| retirement(view, other)).transpose()?.flatten();
    Ok(its_retirement.is_some() || row.is_retired(view)?)
}

pub fn find(view: View<'_>, id: &Id, field: &str, kinds: &[MemoryKind]) -> Result<MemoryRow> {
    let lister = if kinds == [MemoryKind::Session] {
        OpName::of::<AgentHandoff>()
    } else {
        OpName::of::<Recall>()
    };
    let found = id.find(view, RECORDS, field, lister)?;
    id.only(Vec::from_iter(kinds.contains(&found.noted.kind).then_some(found)), field, lister)
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    for noted in applied.entry.facts::<Noted>() {
        match row(state.view(), noted.id)? {
            Some(twin) if twin.origin.order <= origin.order => {}
            // Two imports of one file make many twins, which nothing else is folded from.
            Some(twin) if [twin.noted.kind, noted.kind] != [MemoryKind::Memory; 2] => {
                state.start_over()
            }
            twin => {
                twin.map_or(Ok(()), |twin| shelves::remove(state, &twin))?;
                let row = MemoryRow { origin: origin.clone(), noted };
                state.put(RECORDS, row.noted.id, &row);
                if !row.is_retired(state.view())? {
                    shelves::put(state, &row)?;
                }
            }
        }
    }
    for retired in applied.entry.facts::<MemoryRetired>().filter(|_| !applied.late) {
        let id = retired.record;
        if retirement(state.view(), id)?.is_none_or(|(first, _)| origin.order < first.order) {
            state.put(RETIREMENTS, id, &(origin.clone(), retired));
            row(state.view(), id)?.map_or(Ok(()), |row| shelves::remove(state, &row))?;
        }
    }
    Ok(())
}

pub(super) fn describe(
    context: &Context<'_>,
    entry: &Entry,
    retired: RetiredText,
) -> Result<Option<String>> {
    let language = context.language;
    let Some(noted) = entry.facts::<Noted>().next() else {
        return Ok(entry.facts().next().map(|MemoryRetired { record, .. }| {
            say!(language, "forgot {record:.8}", "esqueceu {record:.8}")
        }));
    };
    let what = match noted.kind {
        MemoryKind::Memory => language.pick("memory", "memória"),
        MemoryKind::Error => language.pick("error", "erro"),
        MemoryKind::Solution => language.pick("solution", "solução"),
        MemoryKind::Session => language.pick("began a session", "iniciou uma sessão"),
        MemoryKind::Note => language.pick("note", "nota"),
        MemoryKind::Closing => language.pick("ended a session", "encerrou uma sessão"),
        MemoryKind::Change => language.pick("noted changed files", "anotou arquivos alterados"),
        MemoryKind::Task | MemoryKind::Outcome | MemoryKind::Decision | MemoryKind::Checkpoint => {
            return Ok(None);
        }
    };
    if retired.withholds(context.view, noted.id)? {
        return Ok(Some(format!("{what} {:.8} {}", noted.id, placeholder(language))));
    }
    let details = context.view.read(noted.details)?;
    let words = details.map_or(ERASED.to_owned(), |details| details.title.unwrap_or(details.text));
    Ok(Some(if words.is_empty() { what.to_owned() } else { format!("{what}: {words}") }))
}

/// Every record of this feature, retired or not, oldest first.
pub fn everything(context: &Context<'_>) -> Result<Vec<Value>> {
    let mut rows = context.view.scan(RECORDS, ()).all()?;
    rows.sort_by_key(|row| row.origin.order);
    let whole = |row: &MemoryRow| {
        let Noted { kind, id, links, importance, .. } = &row.noted;
        let by = &row.origin;
        let retired = retirement(context.view, *id)?
            .map(|(by, it)| json!({ "at": by.time, "supersededBy": it.successor }));
        let mut record = json!({
            "id": id, "kind": kind, "agent": by.agent, "createdAt": by.time,
            "importance": importance, "links": links, "retired": retired,
        });
        record["details"] = json!(row.details(context)?);
        Ok(record)
    };
    rows.iter().map(whole).collect()
}
