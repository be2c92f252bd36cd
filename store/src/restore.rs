//! A store's durable rows as a file of their own, and what a restored one must still know.

use std::collections::BTreeSet;

use crate::{
    Authorship, Draft, EntryId, Erasure, Error, Order, Result, SpaceId, Storage, Store, Timestamp,
    Verification, View, circle, erasure,
    log::{self, Logged},
    rows::{Area, Database, Harm},
};

/// So that an entry stays well under its limit.
const MOST_IN_ENTRY: usize = 5000;

fn prefix_of(table_name: &str) -> Vec<u8> {
    [&SpaceId::DEVICE.0, table_name.as_bytes()].concat()
}

impl Verification {
    /// Writes the log and the local rows to empty storage. Opening that derives the rest.
    pub fn copy_to(&self, storage: &dyn Storage) -> Result<()> {
        Database::open(storage, Default::default())?.copy_from(&self.rows, &Area::DURABLE)?;
        self.findings.at_least(Harm::Texts).map_or(Ok(()), |what| Err(Error::Damaged(what)))
    }
}

impl View<'_> {
    /// Whether a copy of the space that had these heads holds anything that the erasure takes.
    pub fn copy_holds(self, heads: &[EntryId], taken: &Erasure) -> Result<bool> {
        let Ok(copy) = self.past_of_all(heads)? else { return Ok(true) };
        let mut sequences = Vec::new();
        for &text in &taken.texts {
            sequences.extend(self.text_place(text)?.map(|(sequence, _)| sequence));
        }
        for &record in &taken.records {
            sequences.extend(self.scan(erasure::REVISIONS, record).all()?);
        }
        for sequence in sequences {
            let order = self.order_of(Logged::load(self.rows, sequence)?.entry.id())?;
            if self.within(&copy, order)? {
                return Ok(true);
            }
        }
        Ok(taken.everything && !heads.is_empty())
    }

    pub fn count_erasures(self) -> Result<usize> {
        Ok(erasure::entries(self)?.len())
    }

    /// Those that count, each with its entry's device.
    pub fn erasures(self) -> Result<Vec<(Order, crate::DeviceId, Erasure)>> {
        let mut all = Vec::new();
        for order in erasure::entries(self)? {
            let entry = self.entry(order.entry())?;
            all.extend(entry.facts().map(|taken| (order, entry.device, taken)));
        }
        Ok(all)
    }

    /// Whether a copy of the space that had these heads holds anything that was erased since.
    pub fn copy_holds_erased(self, heads: &[EntryId]) -> Result<bool> {
        let copy = self.past_of_all(heads)?.ok();
        for (order, _, taken) in self.erasures()? {
            let had_it = copy.as_ref().map(|copy| self.within(copy, order)).transpose()?;
            if had_it != Some(true) && self.copy_holds(heads, &taken)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_on_no_peer(self, me: crate::DeviceId, entry: Order) -> Result<bool> {
        for (member, _) in self.sharers(me)? {
            if self.within(&self.acknowledged(member.device)?, entry)? {
                return Ok(false);
            }
        }
        self.is_shared()
    }
}

impl Store {
    /// Takes over from a later state of this device all that a restore must not undo: the circle,
    /// erasures and cuts. `draft` seeds the entries that say again what no peer has heard.
    pub fn keep_losses(&mut self, later: &Self, draft: &mut Draft, now: Timestamp) -> Result<()> {
        let circle = later.view(SpaceId::CIRCLE);
        for sequence in log::orders(circle).values()? {
            let sequence = sequence?;
            let logged = Logged::load(&later.rows, sequence)?;
            if self.view(SpaceId::CIRCLE).locate(logged.entry.id())?.is_none() {
                self.append(&logged, &logged.parse()?, Logged::texts(&later.rows, sequence)?)?;
            }
        }
        for space in circle.spaces()? {
            self.keep_erasures(later.view(space.id), draft, now)?;
            let mut unheard = BTreeSet::new();
            for (device, cut) in circle::cuts(later.view(space.id))? {
                let is_lost = self.lacks(space.id, cut)?
                    && later.view(space.id).is_on_no_peer(self.device(), cut)?;
                unheard.extend(is_lost.then_some(device));
            }
            let mut cut = draft.fork();
            unheard.into_iter().for_each(|device| cut.cut(device));
            self.say_again(space.id, "cut", cut, now)?;
        }
        Ok(())
    }

    fn lacks(&self, space: SpaceId, entry: Order) -> Result<bool> {
        Ok(self.view(space).locate(entry.entry())?.is_none())
    }

    /// By each text's id, since erasing a record anew would also take what was written to it since.
    fn keep_erasures(&mut self, later: View<'_>, draft: &mut Draft, now: Timestamp) -> Result<()> {
        let space = later.space();
        let mut is_behind = erasure::keeps_any(later)?;
        let mut is_unheard = false;
        for entry in erasure::entries(later)? {
            if self.lacks(space, entry)? {
                is_behind = true;
                is_unheard |= later.is_on_no_peer(self.device(), entry)?;
            }
        }
        if !is_behind {
            return Ok(());
        }
        let erased = erasure::all_erased(later)?;
        erasure::keep_erased(&mut self.rows, space, &erased)?;
        for part in erased.chunks(MOST_IN_ENTRY).filter(|_| is_unheard) {
            let mut again = draft.fork();
            again.fact(&Erasure {
                records: part.iter().filter(|it| it.1.is_none()).map(|it| it.0).collect(),
                texts: part.iter().filter_map(|it| it.1).collect(),
                everything: false,
            });
            self.say_again(space, "erase", again, now)?;
        }
        Ok(())
    }

    /// Unless this device has since lost the right to.
    fn say_again(
        &mut self,
        space: SpaceId,
        kind: &str,
        draft: Draft,
        time: Timestamp,
    ) -> Result<()> {
        match self.write(draft, Authorship { space, agent: "operator", kind, time, receipt: None })
        {
            Ok(_) | Err(Error::Refused(_)) => Ok(()),
            Err(fault) => Err(fault),
        }
    }

    /// Empties the device's local tables whose names begin so.
    pub fn drop_tables(&mut self, name: &str) -> Result<()> {
        self.rows.remove_prefix(Area::Local, &prefix_of(name))
    }

    /// Makes the device's local tables whose names begin so those of another store.
    pub fn keep_tables(&mut self, other: &Self, name: &str) -> Result<()> {
        self.drop_tables(name)?;
        for pair in other.rows.with_prefix(Area::Local, &prefix_of(name))? {
            let (key, value) = pair?;
            self.rows.set(Area::Local, key, Some(value));
        }
        Ok(())
    }
}
