//! Where each imported record came from, and what it had that has no other home.

use std::collections::BTreeMap;

use malote_store::{
    Applied, Copied, Draft, Entry, Fact, Order, Projection, Prose, RecordId, Table, Timestamp, View,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Language, context::Context, error::Result, input::Id, language::say};

/// By record, and by key. The last in order stands.
const OF_RECORD: Table<(Order, Marked)> = Table::new("import.records");
const OF_KEY: Table<(Order, Marked)> = Table::new("import.keys");
/// By group and key.
const GROUPS: Table<RecordId> = Table::new("import.groups");

/// Its entry tells a record's past, and so does not move its version.
#[derive(Serialize, Deserialize)]
pub(crate) struct Backfill {}

impl Fact for Backfill {
    const KIND: &'static str = "import.backfill";
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Finished {
    pub tool: String,
    pub records: usize,
}

impl Fact for Finished {
    const KIND: &'static str = "import.finished";
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Marked {
    pub record: RecordId,
    /// What a later import knows it by.
    pub key: Option<RecordId>,
    /// The file or folder that it came from.
    pub group: Option<RecordId>,
    kept: Prose<Kept>,
}

impl Fact for Marked {
    const KIND: &'static str = "import.marked";
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Mark {
    /// One of: axon, archive, beads, backlog-md, memory-server, handover, infra.
    pub tool: String,
    /// Its id there.
    pub id: Option<String>,
    pub labels: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Comment {
    pub author: Option<String>,
    pub created_at: Option<Timestamp>,
    pub text: String,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Particulars {
    pub file: Option<String>,
    pub author: Option<String>,
    pub assignee: Option<String>,
    pub updated_at: Option<Timestamp>,
    pub parent_task_id: Option<RecordId>,
    pub comments: Vec<Comment>,
    pub metadata: Map<String, Value>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Kept {
    pub mark: Mark,
    pub particulars: Particulars,
    /// Of each part as it was last imported; none once the record was withdrawn there.
    pub digests: Vec<RecordId>,
    /// When it was made there, and its title's digest.
    pub birth: Option<(Timestamp, RecordId)>,
    /// The entity or the document that it is a part of.
    pub whole: Option<RecordId>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Source {
    record_id: RecordId,
    #[serde(flatten)]
    pub mark: Mark,
    #[serde(flatten)]
    pub particulars: Particulars,
}

impl Kept {
    pub fn write(&self, draft: &mut Draft, record: RecordId, [key, group]: [Option<RecordId>; 2]) {
        let kept = draft.text(record, self);
        draft.fact(&Marked { record, key, group, kept });
    }
}

impl Marked {
    /// None if it was erased.
    pub fn kept(&self, view: View<'_>) -> Result<Option<Kept>> {
        Ok(view.read(self.kept)?)
    }
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let order = applied.origin.order;
    for marked in applied.entry.facts::<Marked>() {
        for (table, key) in [(OF_RECORD, Some(marked.record)), (OF_KEY, marked.key)] {
            if let Some(key) = key
                && state.view().get(table, key)?.is_none_or(|(last, _)| last <= order)
            {
                state.put(table, key, &(order, marked.clone()));
            }
        }
        marked.group.zip(marked.key).inspect(|place| state.put(GROUPS, place, &place.1));
    }
    Ok(())
}

pub(crate) fn is_backfill(entry: &Entry) -> bool {
    entry.facts::<Backfill>().next().is_some()
}

pub(super) fn describe(language: Language, entry: &Entry) -> Option<String> {
    if let Some(Finished { tool, records }) = entry.facts().next() {
        return Some(say!(
            language,
            "imported {records} records from {tool}",
            "importou {records} registros de {tool}"
        ));
    }
    let is_imported =
        is_backfill(entry) || entry.facts::<Marked>().count() + entry.facts::<Copied>().count() > 0;
    is_imported.then(|| language.pick("imported", "importado").to_owned())
}

pub(crate) fn by_key(view: View<'_>, key: RecordId) -> Result<Option<Marked>> {
    Ok(view.get(OF_KEY, key)?.map(|(_, marked)| marked))
}

pub(crate) fn keys_in(view: View<'_>, group: RecordId) -> Result<Vec<RecordId>> {
    Ok(view.scan(GROUPS, group).all()?)
}

pub(crate) fn source(view: View<'_>, record_id: RecordId) -> Result<Option<Source>> {
    let kept = view.get(OF_RECORD, record_id)?.map(|(_, marked)| marked.kept(view)).transpose()?;
    Ok(kept.flatten().map(|Kept { mark, particulars, .. }| Source { record_id, mark, particulars }))
}

pub(crate) fn mark(view: View<'_>, record: RecordId) -> Result<Option<Mark>> {
    Ok(source(view, record)?.map(|source| source.mark))
}

pub(crate) fn all(view: View<'_>) -> Result<BTreeMap<RecordId, Source>> {
    let mut all = BTreeMap::new();
    for (_, Marked { record, .. }) in view.scan(OF_RECORD, ()).all()? {
        all.extend(source(view, record)?.map(|source| (record, source)));
    }
    Ok(all)
}

impl Source {
    /// For the search index.
    pub fn words(self) -> Vec<String> {
        fn texts(value: Value) -> Vec<String> {
            match value {
                Value::String(text) => vec![text],
                Value::Array(items) => items.into_iter().flat_map(texts).collect(),
                Value::Object(fields) => fields.into_values().flat_map(texts).collect(),
                _ => Vec::new(),
            }
        }
        let Self { mark, particulars: it, .. } = self;
        let comments = it.comments.into_iter().map(|comment| comment.text);
        mark.id
            .into_iter()
            .chain(mark.labels)
            .chain(it.assignee)
            .chain(comments)
            .chain(texts(it.metadata.into()))
            .collect()
    }
}

/// Get where an imported record came from: its id, labels, comments and other fields there.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct GetImportSource {
    /// Of any record.
    id: Id,
}

pub(crate) fn get_import_source(
    context: &Context<'_>,
    input: GetImportSource,
) -> Result<Option<Source>> {
    source(context.view, input.id.find(context.view, OF_RECORD, "id", "search_records")?.1.record)
}
