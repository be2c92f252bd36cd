//! What library items, backlog items and cards have in common: their fields are in the project's
//! document, and their row says who touched them when, and on which shelves they are.
//!
//! A deletion stands only if it saw every change, so that no edit is lost to it.

use std::collections::BTreeMap;

use malote_api::{
    Code, OpError, OpName,
    backlog::{BacklogStage, GetBacklog},
    board::{Column, GetBoard},
    hint,
    history::ListEntries,
    input::Id,
    kinds::RecordKind,
    library::ListContent,
};
use malote_base::{Language, say};
use malote_store::{
    Applied, Draft, Entry, Fact, Key, Order, Origin, Projection, RecordId, Result, Scan, State,
    Table, View,
};
use serde::{Deserialize, Serialize};

use crate::{
    Context, backlog, board, fields, imports, library,
    retired::{RetiredText, placeholder},
    sorted_rows::SortedRows,
};

const SHELVES: SortedRows<RecordId> = SortedRows::new("record.shelves", "record.counts");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemType {
    Content,
    BacklogItem,
    BoardCard,
}

impl From<ItemType> for RecordKind {
    fn from(kind: ItemType) -> Self {
        match kind {
            ItemType::Content => Self::Content,
            ItemType::BacklogItem => Self::BacklogItem,
            ItemType::BoardCard => Self::BoardCard,
        }
    }
}

impl ItemType {
    const ALL: [Self; 3] = [Self::Content, Self::BacklogItem, Self::BoardCard];

    /// Also the kind of its fields in the document.
    pub const fn name(self) -> &'static str {
        ["content", "backlog_item", "board_card"][self as usize]
    }

    fn table(self) -> Table<ItemRow> {
        Table::new(self.name())
    }

    pub fn row(self, view: View<'_>, id: RecordId) -> Result<Option<ItemRow>> {
        Ok(view.get(self.table(), id)?.filter(ItemRow::exists))
    }

    /// For an id that a shelf gave, or of a record that was just written.
    pub fn require(self, view: View<'_>, id: RecordId) -> Result<ItemRow> {
        view.require(self.table(), id)
    }

    /// Even if it was deleted.
    pub(crate) fn find_any(
        self,
        view: View<'_>,
        id: &Id,
        field: &str,
    ) -> malote_api::Result<ItemRow> {
        let lister = match self {
            Self::Content => OpName::of::<ListContent>(),
            Self::BacklogItem => OpName::of::<GetBacklog>(),
            Self::BoardCard => OpName::of::<GetBoard>(),
        };
        id.find(view, self.table(), field, lister)
    }

    pub fn find(self, view: View<'_>, id: &Id, field: &str) -> malote_api::Result<ItemRow> {
        let row = Some(self.find_any(view, id, field)?).filter(ItemRow::exists);
        row.ok_or_else(|| {
            OpError::new(
                Code::NotFound,
                format!("{field} names something that was deleted"),
                hint!("{} shows by whom.", ListEntries),
            )
        })
    }

    /// A shelf's records whose rank begins with `prefix`.
    pub fn scan(self, view: View<'_>, shelf: u8, prefix: impl Key) -> Scan<'_, RecordId, State> {
        SHELVES.scan(view, (self as u8, shelf, prefix))
    }

    pub fn count(self, view: View<'_>, shelf: u8) -> Result<u64> {
        SHELVES.count(view, (self as u8, shelf))
    }

    pub fn touch(self, draft: &mut Draft, id: RecordId, touch: Touch) {
        draft.fact(&Touched { kind: self, id, touch, version: 0 });
    }

    /// Makes one that had this version where it was imported from.
    pub fn create_at(self, draft: &mut Draft, id: RecordId, version: u64) {
        draft.fact(&Touched { kind: self, id, touch: Touch::Created, version });
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Touch {
    Created,
    Promoted,
    Archived,
    Deleted,
    #[serde(other)]
    Edited,
}

#[derive(Serialize, Deserialize)]
pub struct Touched {
    pub kind: ItemType,
    pub id: RecordId,
    pub touch: Touch,
    #[serde(default)]
    version: u64,
}

impl Fact for Touched {
    const KIND: &'static str = "record.touched";
}

#[derive(Serialize, Deserialize)]
pub struct ItemRow {
    pub id: RecordId,
    /// Its first entry in total order, and its last.
    pub created: Origin,
    pub updated: Origin,
    touches: u64,
    /// The first entry that made a task of it.
    pub promoted: Option<Order>,
    /// The entries that no other has seen, and whether each deletes it.
    heads: Vec<(Order, bool)>,
    places: Vec<(u8, serde_bytes::ByteBuf)>,
}

impl ItemRow {
    pub fn version(&self) -> u64 {
        self.touches.saturating_sub(1)
    }

    fn exists(&self) -> bool {
        self.heads.iter().any(|&(_, deletes)| !deletes)
    }
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> Result<()> {
    let origin = &applied.origin;
    let mut touched = BTreeMap::new();
    for field in &applied.fields {
        if let Some(kind) = ItemType::ALL.into_iter().find(|kind| kind.name() == field.kind) {
            // Making room for another card is no change to this one.
            let touch = touched.entry((kind, field.record)).or_insert(None);
            *touch = touch.or((field.name != board::POSITION).then_some(Touch::Edited));
        }
    }
    let facts = applied
        .entry
        .facts::<Touched>()
        .filter(|fact| !(applied.late && fact.touch == Touch::Deleted));
    let is_backfill = imports::is_backfill(applied.entry);
    let mut versions = BTreeMap::new();
    for Touched { kind, id, touch, version } in facts {
        touched.insert((kind, id), Some(touch));
        versions.extend((touch == Touch::Created).then_some((id, version.saturating_add(1))));
    }

    for ((kind, id), touch) in touched {
        let fresh = || ItemRow {
            id,
            created: origin.clone(),
            updated: origin.clone(),
            touches: 0,
            promoted: None,
            heads: Vec::new(),
            places: Vec::new(),
        };
        let Some(mut row) = state.view().get(kind.table(), id)?.or(touch.map(|_| fresh())) else {
            continue;
        };
        if let Some(touch) = touch {
            let mut heads = vec![(origin.order, touch == Touch::Deleted)];
            for head in row.heads {
                heads.extend((!state.view().saw(origin.order, head.0)?).then_some(head));
            }
            heads.sort();
            let touches = versions.get(&id).copied().unwrap_or(u64::from(!is_backfill));
            row.heads = heads;
            row.touches = row.touches.saturating_add(touches);
            row.created = std::cmp::min_by_key(row.created, origin.clone(), |origin| origin.order);
            row.updated = std::cmp::max_by_key(row.updated, origin.clone(), |origin| origin.order);
            row.promoted = row
                .promoted
                .into_iter()
                .chain((touch == Touch::Promoted).then_some(origin.order))
                .min();
        }
        for (shelf, rank) in std::mem::take(&mut row.places) {
            SHELVES.remove(state, (kind as u8, shelf), (rank.as_slice(), id))?;
        }
        let record = state.view().record(id)?;
        let places = match kind {
            ItemType::Content => library::places(&record, &row),
            ItemType::BacklogItem => backlog::places(state, &record, &row)?,
            ItemType::BoardCard => board::places(&record, &row),
        };
        for (shelf, rank) in places.into_iter().filter(|_| row.exists()).collect::<Vec<_>>() {
            SHELVES.put(state, (kind as u8, shelf), (rank.as_slice(), id), &id)?;
            row.places.push((shelf, rank.into()));
        }
        state.put(kind.table(), id, &row);
    }
    Ok(())
}

/// Whether it is a record of these kinds that was deleted, archived or discarded.
pub(crate) fn is_retired(view: View<'_>, id: RecordId) -> Result<bool> {
    for kind in ItemType::ALL {
        let Some(row) = view.get(kind.table(), id)? else { continue };
        let record = view.record(id)?;
        let is_put_away = match kind {
            ItemType::Content => library::is_archived(&record),
            ItemType::BacklogItem => backlog::stage_of(&record, &row) == BacklogStage::Archived,
            ItemType::BoardCard => record.get(board::COLUMN) == Some(Column::Discarded),
        };
        return Ok(is_put_away || !row.exists());
    }
    Ok(false)
}

impl Touch {
    pub fn verb(self, language: Language) -> &'static str {
        match self {
            Self::Created => language.pick("created", "criou"),
            Self::Promoted => language.pick("promoted", "promoveu"),
            Self::Archived => language.pick("archived", "arquivou"),
            Self::Deleted => language.pick("deleted", "excluiu"),
            Self::Edited => language.pick("edited", "editou"),
        }
    }
}

pub fn describe(
    context: &Context<'_>,
    entry: &Entry,
    retired: RetiredText,
) -> malote_api::Result<Option<String>> {
    let Some(Touched { kind, id, touch, .. }) = entry.facts().next() else { return Ok(None) };
    let language = context.language;
    let title = match retired.withholds(context.view, id)? {
        true => placeholder(language).to_owned(),
        false => format!("\"{}\"", fields::title(context.view, &context.view.record(id)?)?),
    };
    let what = match kind {
        ItemType::Content => say!(language, "library item {id:.8}", "o item {id:.8} da biblioteca"),
        ItemType::BacklogItem => {
            say!(language, "backlog item {id:.8}", "o item {id:.8} do backlog")
        }
        ItemType::BoardCard => say!(language, "card {id:.8}", "o cartão {id:.8}"),
    };
    Ok(Some(format!("{} {what} {title}", touch.verb(language))))
}
