//! The board: cards in columns, independent of tasks.
//!
//! A card's column is a field like any other, so moves to two columns are a conflict. Of two
//! positions the later just stands.

pub mod operations;

use malote_api::{
    Result,
    board::{Card, Column},
};
use malote_store::{
    Applied, Fact, Key, Origin, Projection, Record, RecordId, Table, Timestamp, View,
};
use serde::{Deserialize, Serialize};

use crate::{
    Context, fields,
    items::{ItemRow, ItemType},
    sorted_rows::CountedScan,
};

const KIND: ItemType = ItemType::BoardCard;
pub(crate) const COLUMN: &str = "column";
pub(crate) const POSITION: &str = "position";
const DESCRIPTION: &str = "description";
const LABELS: &str = "labels";
const PRIORITY: &str = "priority";
const CHECKLIST: &str = "checklist";
const NEEDS_OWNER: &str = "needsOwner";
/// The shelves: every card by column and position, and the open ones, the most pressing first.
const ALL: u8 = 0;
const PRESSING: u8 = 1;
/// The urgency of a card that waits for the owner.
const WAITS_FOR_OWNER: u8 = 0;
/// By card and order.
const EVENTS: Table<(Origin, Happened)> = Table::new("card.events");

#[derive(Serialize, Deserialize)]
struct Happened {
    card: RecordId,
    /// One of: created, updated, moved, deleted.
    kind: String,
    from: Option<Column>,
    to: Option<Column>,
    fields: Vec<String>,
}

impl Fact for Happened {
    const KIND: &'static str = "card.happened";
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    for happened in applied.entry.facts::<Happened>() {
        state.put(
            EVENTS,
            (happened.card, applied.origin.order),
            &(applied.origin.clone(), happened),
        );
    }
    Ok(())
}

fn position(record: &Record) -> u64 {
    record.get(POSITION).unwrap_or_default()
}

pub(crate) fn places(record: &Record, row: &ItemRow) -> Vec<(u8, Vec<u8>)> {
    let column: Column = record.get(COLUMN).unwrap_or_default();
    let rank = (column as u8, position(record), row.created.order);
    let urgency = match column {
        Column::Done | Column::Discarded => None,
        _ if record.get(NEEDS_OWNER) == Some(true) => Some(WAITS_FOR_OWNER),
        Column::Blocked => Some(1),
        Column::Pending => Some(3),
        Column::Ideas => Some(4),
        _ => Some(2),
    };
    [(ALL, rank.to_bytes())]
        .into_iter()
        .chain(urgency.map(|urgency| (PRESSING, (urgency, rank).to_bytes())))
        .collect()
}

pub fn show(context: &Context<'_>, id: RecordId) -> Result<Card> {
    let view = context.view;
    let row = KIND.require(context.view, id)?;
    let record = context.view.record(id)?;
    Ok(Card {
        id,
        project_id: view.space(),
        column: record.get(COLUMN).unwrap_or_default(),
        position: position(&record),
        title: fields::title(view, &record)?,
        description: fields::text(view, &record, DESCRIPTION)?.unwrap_or_default(),
        labels: record.get(LABELS).unwrap_or_default(),
        priority: record.get(PRIORITY).flatten(),
        checklist: fields::text(view, &record, CHECKLIST)?.unwrap_or_default(),
        needs_owner: record.get(NEEDS_OWNER).unwrap_or_default(),
        version: row.version(),
        created_at: row.created.time,
        updated_at: row.updated.time,
        created_by: row.created.agent,
        updated_by: row.updated.agent,
    })
}

pub fn listed(view: View<'_>, column: Column) -> Result<CountedScan<'_>> {
    let scan = || KIND.scan(view, ALL, column as u8);
    Ok((scan().rows()?.count() as u64, scan()))
}

/// How many cards are open, and the `most` pressing.
pub fn most_pressing(context: &Context<'_>, most: usize) -> Result<(u64, Vec<Card>)> {
    let cards =
        KIND.scan(context.view, PRESSING, ()).take(most)?.into_iter().map(|id| show(context, id));
    Ok((KIND.count(context.view, PRESSING)?, cards.collect::<Result<_>>()?))
}

/// How many open cards wait for the owner, and the first `most`.
pub fn needing_owner(context: &Context<'_>, most: usize) -> Result<(u64, Vec<Card>)> {
    let ids = KIND.scan(context.view, PRESSING, WAITS_FOR_OWNER).all()?;
    let cards = ids.iter().take(most).map(|&id| show(context, id));
    Ok((ids.len() as u64, cards.collect::<Result<_>>()?))
}

/// The cards that are done, each with when it last came there.
pub fn done(context: &Context<'_>) -> Result<Vec<(Card, Timestamp)>> {
    let mut done = Vec::new();
    for id in KIND.scan(context.view, ALL, Column::Done as u8).all()? {
        let card = show(context, id)?;
        let events = context.view.scan(EVENTS, id).backwards().all()?;
        let arrival = events
            .into_iter()
            .find(|(_, event)| event.to == Some(Column::Done) && event.from != event.to);
        let at = arrival.map_or(card.updated_at, |(origin, _)| origin.time);
        done.push((card, at));
    }
    Ok(done)
}
