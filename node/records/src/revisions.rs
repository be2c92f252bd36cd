//! Long prose: revisions that never change, each naming its parents.
//!
//! A document with two heads is a conflict, and shows the later. A device that can merge them
//! cleanly *writes* that as a revision, whose id comes from its parents, so that the same merge
//! by two devices is one.

use malote_api::{OpName, conflicts::ConflictKind, input::Id, library::GetContent};
use malote_store::{
    Applied, Draft, Fact, Order, Origin, Projection, Prose, RecordId, Result, Scan, State, Table,
    View,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::conflicts::{self, RivalVersion, Shown};

/// By id.
pub const REVISIONS: Table<RevisionRow> = Table::new("revisions.by_id");
/// By document and order.
const HISTORY: Table<RecordId> = Table::new("revisions.history");
/// By document and revision: those that another has built on.
const BUILT_ON: Table<()> = Table::new("revisions.built_on");
/// By document: the one that shows is last.
pub const HEADS: Table<Vec<RevisionHead>> = Table::new("revisions.heads");
/// By document, for those with several heads.
pub const FORKED: Table<RecordId> = Table::new("revisions.forked");

/// Whether it is not late, its order, and its id.
pub type RevisionHead = (bool, Order, RecordId);

#[derive(Clone, Serialize, Deserialize)]
pub struct Revised {
    pub document: RecordId,
    pub id: RecordId,
    pub parents: Vec<RecordId>,
    /// One more than its parents' greatest.
    pub number: u64,
    pub content: Prose<Value>,
}

impl Fact for Revised {
    const KIND: &'static str = "document.revised";
}

#[derive(Serialize, Deserialize)]
pub struct RevisionRow {
    pub origin: Origin,
    pub revised: Revised,
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> Result<()> {
    let order = applied.origin.order;
    for revised in applied.entry.facts::<Revised>() {
        let document = revised.document;
        let id = revised.id;
        let mut heads = state.view().get(HEADS, document)?.unwrap_or_default();
        if let Some(twin) = state.view().get(REVISIONS, id)? {
            if twin.origin.order <= order {
                continue;
            }
            if (twin.revised.document, &twin.revised.parents) != (document, &revised.parents)
                || applied.late
            {
                state.start_over();
            }
            state.remove(HISTORY, (twin.revised.document, twin.origin.order, id));
        }
        // A late revision is kept, and replaces nothing.
        for parent in revised.parents.iter().filter(|_| !applied.late) {
            state.put(BUILT_ON, (document, parent), &());
        }
        heads.retain(|head| head.2 != id && (applied.late || !revised.parents.contains(&head.2)));
        heads.extend(state.view().get(BUILT_ON, (document, id))?.is_none().then_some((
            !applied.late,
            order,
            id,
        )));
        heads.sort();
        state.put(HISTORY, (document, order, id), &id);
        state.put(REVISIONS, id, &RevisionRow { origin: applied.origin.clone(), revised });
        state.put(HEADS, document, &heads);

        let mut versions = Vec::new();
        for (nth, &(_, entry, head)) in (1..).zip(&heads).filter(|_| heads.len() > 1) {
            let value = Shown::Text(state.view().require(REVISIONS, head)?.revised.content);
            versions.push(RivalVersion { entry, value, stands: nth == heads.len() });
        }
        if versions.is_empty() {
            state.remove(FORKED, document)
        } else {
            state.put(FORKED, document, &document)
        }
        conflicts::set(state, document, (), ConflictKind::Revision, None, versions)?;
    }
    Ok(())
}

pub fn get(view: View<'_>, id: RecordId) -> Result<RevisionRow> {
    view.require(REVISIONS, id)
}

pub(crate) fn find(view: View<'_>, id: &Id, field: &str) -> malote_api::Result<RevisionRow> {
    id.find(view, REVISIONS, field, OpName::of::<GetContent>())
}

pub fn current(view: View<'_>, document: RecordId) -> Result<Option<RevisionRow>> {
    view.get(HEADS, document)?
        .and_then(|mut heads| heads.pop())
        .map(|(.., id)| get(view, id))
        .transpose()
}

/// Oldest first.
pub fn history(view: View<'_>, document: RecordId) -> Scan<'_, RecordId, State> {
    view.scan(HISTORY, document)
}

pub fn write(
    draft: &mut Draft,
    document: RecordId,
    id: RecordId,
    parents: &[&Revised],
    content: &impl Serialize,
) {
    let number = parents.iter().map(|parent| parent.number).max().unwrap_or(0).saturating_add(1);
    let content = draft.text(document, content).cast();
    draft.fact(&Revised {
        document,
        id,
        parents: parents.iter().map(|parent| parent.id).collect(),
        number,
        content,
    });
}

/// Settles a conflict by a revision on all the heads, with the content of the one that `entry`
/// wrote.
pub fn keep(view: View<'_>, draft: &mut Draft, document: RecordId, entry: Order) -> Result<()> {
    let heads = view.get(HEADS, document)?.unwrap_or_default();
    let heads = heads.iter().map(|&(.., id)| get(view, id)).collect::<Result<Vec<_>>>()?;
    if let Some(kept) = heads.iter().find(|head| head.origin.order == entry) {
        let number =
            heads.iter().map(|head| head.revised.number).max().unwrap_or(0).saturating_add(1);
        let parents: Vec<_> = [kept]
            .into_iter()
            .chain(heads.iter().filter(|head| head.origin.order != entry))
            .map(|head| head.revised.id)
            .collect();
        draft.fact(&Revised {
            document,
            id: RecordId::derived("kept revision", &parents),
            parents,
            number,
            content: kept.revised.content,
        });
    }
    Ok(())
}
