//! Where each imported record came from, and what it had that has no other home.

use std::collections::BTreeMap;

use malote_api::{
    OpName, Result,
    imports::{GetImportSource, ImportDetails, ImportMark, ImportSource},
    search::SearchRecords,
};
use malote_base::{Language, say};
use malote_store::{
    Applied, Copied, Draft, Entry, Fact, Order, Projection, Prose, RecordId, Table, Timestamp, View,
};
use serde::{Deserialize, Serialize};

use crate::Context;

/// By record, and by key. The last in order stands.
const OF_RECORD: Table<(Order, Marked)> = Table::new("import.records");
const OF_KEY: Table<(Order, Marked)> = Table::new("import.keys");
/// By group and key.
const GROUPS: Table<RecordId> = Table::new("import.groups");

/// Its entry tells a record's past, and so does not move its version.
#[derive(Serialize, Deserialize)]
pub struct Backfill {}

impl Fact for Backfill {
    const KIND: &'static str = "import.backfill";
}

#[derive(Serialize, Deserialize)]
pub struct ImportFinished {
    pub tool: String,
    pub records: usize,
}

impl Fact for ImportFinished {
    const KIND: &'static str = "import.finished";
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Marked {
    pub record: RecordId,
    /// What a later import knows it by.
    pub key: Option<RecordId>,
    /// The file or folder that it came from.
    pub group: Option<RecordId>,
    kept: Prose<KeptImport>,
}

impl Fact for Marked {
    const KIND: &'static str = "import.marked";
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct KeptImport {
    pub mark: ImportMark,
    pub particulars: ImportDetails,
    /// Of each part as it was last imported; none once the record was withdrawn there.
    pub digests: Vec<RecordId>,
    /// When it was made there, and its title's digest.
    pub birth: Option<(Timestamp, RecordId)>,
    /// The entity or the document that it is a part of.
    pub whole: Option<RecordId>,
}

impl KeptImport {
    pub fn write(&self, draft: &mut Draft, record: RecordId, [key, group]: [Option<RecordId>; 2]) {
        let kept = draft.text(record, self);
        draft.fact(&Marked { record, key, group, kept });
    }
}

impl Marked {
    /// None if it was erased.
    pub fn kept(&self, view: View<'_>) -> Result<Option<KeptImport>> {
        Ok(view.read(self.kept)?)
    }
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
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

pub fn is_backfill(entry: &Entry) -> bool {
    entry.facts::<Backfill>().next().is_some()
}

pub fn describe(language: Language, entry: &Entry) -> Option<String> {
    if let Some(ImportFinished { tool, records }) = entry.facts().next() {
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

pub fn by_key(view: View<'_>, key: RecordId) -> Result<Option<Marked>> {
    Ok(view.get(OF_KEY, key)?.map(|(_, marked)| marked))
}

pub fn keys_in(view: View<'_>, group: RecordId) -> Result<Vec<RecordId>> {
    Ok(view.scan(GROUPS, group).all()?)
}

pub fn source(view: View<'_>, record_id: RecordId) -> Result<Option<ImportSource>> {
    let kept = view.get(OF_RECORD, record_id)?.map(|(_, marked)| marked.kept(view)).transpose()?;
    Ok(kept.flatten().map(|KeptImport { mark, particulars, .. }| ImportSource {
        record_id,
        mark,
        particulars,
    }))
}

pub(crate) fn mark(view: View<'_>, record: RecordId) -> Result<Option<ImportMark>> {
    Ok(source(view, record)?.map(|source| source.mark))
}

pub fn all(view: View<'_>) -> Result<BTreeMap<RecordId, ImportSource>> {
    let mut all = BTreeMap::new();
    for (_, Marked { record, .. }) in view.scan(OF_RECORD, ()).all()? {
        all.extend(source(view, record)?.map(|source| (record, source)));
    }
    Ok(all)
}

pub fn get_import_source(
    context: &Context<'_>,
    input: GetImportSource,
) -> Result<Option<ImportSource>> {
    source(
        context.view,
        input.id.find(context.view, OF_RECORD, "id", OpName::of::<SearchRecords>())?.1.record,
    )
}
