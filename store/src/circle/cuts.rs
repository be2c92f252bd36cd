//! Late entries: those that a device wrote under a right which was being taken from it.
//!
//! A revoker writes a *cut* in each project. An entry of the revoked device that the cut had not
//! seen, and that had not itself heard of the revocation, is late. It is kept and flagged, but
//! holds no lease, and erases or deletes nothing.

use serde::{Deserialize, Serialize};

use crate::{
    Cache, DeviceId, Entry, EntryId, Fact, Order, Result, SpaceId, Table, View, rows::Rows,
};

/// By device and order: the cut, and the circle heads that it names.
const CUTS: Table<(Order, Vec<EntryId>), Cache> = Table::new("cuts");
/// By order.
const LATE: Table<()> = Table::new("late");

#[derive(Serialize, Deserialize)]
pub(crate) struct Cut {
    pub device: DeviceId,
}

impl Fact for Cut {
    const KIND: &'static str = "owner.cut";
}

/// Returns whether the entry's cuts may make an entry late that is already projected.
pub(crate) fn note_cuts(rows: &mut Rows, entry: &Entry, order: Order) -> Result<bool> {
    let mut reaches_back = false;
    for Cut { device } in entry.facts() {
        let view = rows.view(entry.space);
        let held = view.held()?;
        let seen = view.past(order.entry())?.unwrap_or_default();
        reaches_back |=
            held.clock.beyond(&seen).any(|(chain, _)| held.authors[chain as usize] == device);
        rows.put(entry.space, CUTS, (device, order), &(order, entry.circle.clone()));
    }
    Ok(reaches_back)
}

pub(crate) fn mark_if_late(rows: &mut Rows, entry: &Entry, order: Order) -> Result<bool> {
    let view = rows.view(entry.space);
    let circle = rows.view(SpaceId::CIRCLE);
    let mut late = false;
    for (cut, revocation) in view.scan(CUTS, entry.device).all()? {
        let knew = circle
            .past_of_all(&entry.circle)?
            .unwrap_or_default()
            .covers(&circle.past_of_all(&revocation)?.unwrap_or_default());
        late |= !knew && !view.saw(cut, order)?;
    }
    if late {
        rows.put(entry.space, LATE, order, &());
    }
    Ok(late)
}

/// Each cut of the view's space, with its device.
pub(crate) fn cuts(view: View<'_>) -> Result<Vec<(DeviceId, Order)>> {
    let rows = view.scan(CUTS, ()).rows()?;
    rows.map(|row| {
        row.map(|row| (DeviceId(row.key.first_chunk().copied().unwrap_or_default()), row.value.0))
    })
    .collect()
}

impl View<'_> {
    pub fn is_late(self, entry: Order) -> Result<bool> {
        Ok(self.get(LATE, entry)?.is_some())
    }
}
