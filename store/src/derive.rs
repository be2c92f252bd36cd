//! From a logged entry to all the rows that follow from it.

use std::sync::Arc;

use crate::{
    Applied, DeviceId, Entry, Order, Origin, Projection, Projector, Result, SpaceId, changes,
    circle,
    document::{self, Documents, Outcome},
    erasure,
    log::{self, Logged},
    rows::{Area, Rows},
    work,
};

pub(crate) struct Deriver {
    pub device: DeviceId,
    pub projector: Arc<dyn Projector>,
    pub documents: Documents,
    /// Moves whenever the texts or blobs that this device wants may have changed.
    pub wants: u64,
    /// Moves whenever some device may have gained the right to someone's work.
    pub grants: u64,
}

impl Deriver {
    pub fn derive(
        &mut self,
        rows: &mut Rows,
        sequence: u64,
        logged: &Logged,
        entry: &Entry,
    ) -> Result<Order> {
        let order = log::index(rows, sequence, logged, entry)?;
        circle::remember_access(rows, entry)?;
        let shares = work::project(rows, self.device, sequence, order, entry)?;
        if shares || entry.space == SpaceId::CIRCLE {
            self.wants += 1;
            self.grants += 1;
        }
        if circle::note_cuts(rows, entry, order)? || !self.project(rows, sequence, order, entry)? {
            self.project_in_order(rows, entry.space)?;
        }
        Ok(order)
    }

    /// Returns false if the entry cannot be projected after those that already are.
    fn project(
        &mut self,
        rows: &mut Rows,
        sequence: u64,
        order: Order,
        entry: &Entry,
    ) -> Result<bool> {
        let mut fields = Vec::new();
        if let Some(change) = &entry.change {
            match self.documents.apply(rows, entry.space, sequence, order, change)? {
                Outcome::Applied(written) => fields = written,
                Outcome::Displaces => return Ok(false),
            }
        }
        fields.iter().for_each(|field| changes::note(rows, entry.space, field.record, false));
        let late = circle::mark_if_late(rows, entry, order)?;
        self.wants += u64::from(erasure::project(rows, sequence, order, entry, late)?);
        let origin =
            Origin { order, time: entry.time, device: entry.device, agent: entry.agent.clone() };
        let applied = Applied { entry, origin, fields, late };
        let mut state = Projection { rows, space: entry.space, out_of_order: false };
        match entry.space {
            SpaceId::CIRCLE => circle::project(&mut state, &applied)?,
            _ => self.projector.project(&mut state, &applied)?,
        }
        Ok(!state.out_of_order)
    }

    fn project_in_order(&mut self, rows: &mut Rows, space: SpaceId) -> Result<()> {
        self.documents.discard();
        document::forget(rows, space)?;
        erasure::forget(rows, space)?;
        rows.remove_prefix(Area::State, &space.0)?;
        for sequence in log::orders(rows.view(space)).all()? {
            let logged = Logged::load(rows, sequence)?;
            let order = rows.view(space).order_of(logged.entry.id())?;
            self.project(rows, sequence, order, &logged.parse()?)?;
        }
        Ok(())
    }
}
