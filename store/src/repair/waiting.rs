//! Sound entries that follow one which is lost.
//!
//! They wait outside the log, and join it when a peer or a backup brings what they follow. If none
//! does, no other device has them either, and this device writes its own again.

use serde::{Deserialize, Serialize};

use crate::{
    Authorship, Draft, EntryId, Error, Local, Refusal, Result, SpaceId, Store, Table, Text, View,
    copy::Renames,
    document,
    erasure::{self, Held},
    log::Logged,
};

/// In the device's space, by the entry that is awaited and the one that waits.
const WAITING: Table<Waiting, Local> = Table::new("repair.waiting");

#[derive(Serialize, Deserialize)]
pub(super) struct Waiting {
    pub awaits: EntryId,
    pub logged: Logged,
    texts: Vec<Option<Text>>,
}

impl Waiting {
    fn key(&self) -> (EntryId, EntryId) {
        (self.awaits, self.logged.entry.id())
    }
}

impl View<'_> {
    pub(super) fn waiting(self) -> Result<Vec<Waiting>> {
        self.of(SpaceId::DEVICE).scan(WAITING, ()).all()
    }

    pub(crate) fn has_waiting(self) -> Result<bool> {
        Ok(self.of(SpaceId::DEVICE).scan(WAITING, ()).first()?.is_some())
    }
}

impl Store {
    /// Appends an entry whose signature is right, or has it wait. Returns whether it was appended.
    pub(super) fn place(&mut self, logged: Logged, texts: Vec<Option<Text>>) -> Result<bool> {
        let entry = logged.parse()?;
        let view = self.view(entry.space);
        if view.locate(logged.entry.id())?.is_some() {
            return Ok(false);
        }
        match view.check_fit(&entry, view.judge_of(&entry, self.device())?) {
            Ok(()) => self.append(&logged, &entry, texts).map(|_| true),
            Err(Error::Refused(Refusal::MissingParent(awaits))) => {
                let waiting = Waiting { awaits, logged, texts };
                self.rows.put(SpaceId::DEVICE, WAITING, waiting.key(), &waiting);
                self.has_waiting = true;
                Ok(false)
            }
            Err(Error::Refused(_)) => Ok(false),
            Err(fault) => Err(fault),
        }
    }

    /// Appends the entries that waited for this one, and those that waited for them.
    pub(crate) fn adopt_followers(&mut self, arrived: EntryId) -> Result<()> {
        let mut arrived = Vec::from_iter(self.has_waiting.then_some(arrived));
        while let Some(entry) = arrived.pop() {
            for waiting in self.view(SpaceId::DEVICE).scan(WAITING, entry).all()? {
                let (_, id) = waiting.key();
                self.rows.remove(SpaceId::DEVICE, WAITING, waiting.key());
                arrived.extend(self.place(waiting.logged, waiting.texts)?.then_some(id));
            }
        }
        Ok(())
    }

    /// Makes erasures count while they wait, and for the texts of entries that wait.
    pub(super) fn erase_despite_waiting(&mut self) -> Result<()> {
        let mut all = self.view(SpaceId::DEVICE).waiting()?;
        let mut spaces = std::collections::BTreeMap::<_, Vec<Held>>::new();
        for Waiting { logged, .. } in &all {
            let entry = logged.parse()?;
            spaces
                .entry(entry.space)
                .or_default()
                .extend(Held::in_entry(logged.entry.id(), &entry));
        }
        for (&space, erasures) in &mut spaces {
            erasure::hold(&mut self.rows, space, std::mem::take(erasures))?;
            *erasures = erasure::all_as_held(self.view(space))?;
        }
        for waiting in &mut all {
            let entry = waiting.logged.parse()?;
            for (text, &(id, record)) in waiting.texts.iter_mut().zip(&entry.texts) {
                if spaces[&entry.space].iter().any(|it| it.covers(&entry, record, Some(id))) {
                    *text = None;
                }
            }
            self.rows.put(SpaceId::DEVICE, WAITING, waiting.key(), waiting);
            self.rows.put(SpaceId::DEVICE, erasure::SCRUB, (), &());
        }
        Ok(())
    }

    /// Writes this device's waiting entries again, after those that it holds. Returns the space of
    /// each waiting entry that it could not write.
    pub(super) fn stop_waiting(&mut self, seed: &mut Draft) -> Result<Vec<SpaceId>> {
        let mut all = Vec::new();
        for waiting in self.view(SpaceId::DEVICE).waiting()? {
            all.push((waiting.logged.parse()?, waiting));
        }
        all.sort_by_key(|(entry, _)| (entry.space, entry.depth));
        self.rows.clear(SpaceId::DEVICE, WAITING)?;
        let mut renames = Renames::default();
        let mut dropped = Vec::new();
        for (mut entry, Waiting { logged, texts, .. }) in all {
            let space = entry.space;
            if self.view(space).locate(logged.entry.id())?.is_some() {
                continue;
            } else if entry.device != self.device() {
                dropped.push(space);
                continue;
            }
            renames.apply_to(&mut entry);
            let mut draft = seed.fork();
            // The change itself builds on one that is lost.
            draft.edits = entry.change.map(|change| document::edits(&change)).unwrap_or_default();
            let named = texts.into_iter().zip(entry.texts);
            draft.texts = named.filter_map(|(text, (_, record))| Some((text?, record))).collect();
            draft.facts = entry.facts;
            draft.blobs = entry.blobs;
            draft.lifetime = entry.lifetime;
            let by = Authorship {
                space,
                agent: &entry.agent,
                kind: &entry.kind,
                time: entry.time,
                receipt: logged.receipt,
            };
            match self.write(draft, by) {
                Ok(order) => {
                    renames.hashes.extend(order.map(|new| (logged.entry.id().0, new.entry().0)))
                }
                Err(Error::Refused(_)) => dropped.push(space),
                Err(fault) => return Err(fault),
            }
        }
        Ok(dropped)
    }
}
