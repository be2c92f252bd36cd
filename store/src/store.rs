//! The transaction: entries in, durable rows out.

use std::{collections::BTreeSet, sync::Arc};

use malote_base::BestEffort;
use rand::Rng;
use serde::Serialize;

use crate::{
    Cache, Clock, DeviceId, DeviceKey, Draft, Entry, Error, Key, Order, Projector, Receipt,
    Refusal, Result, SpaceId, Storage, Table, Text, Timestamp, Verification, Verified, View,
    derive::Deriver,
    document::Documents,
    erasure,
    log::{self, Logged},
    rows::{Area, Database, Findings, Harm, Journal, Rows},
    spare::{self, Spare},
};

/// The versions that made the derived rows, and the last log row that they cover.
const WATERMARK: Table<((u32, u32), u64), Cache> = Table::new("watermark");
/// Damage that was mended, and so might not be found again. A repair leaves it behind.
const DAMAGE: Table<String, Cache> = Table::new("damage");
/// The layout of the store's own derived tables.
const INDEX_VERSION: u32 = 3;
/// Bounds both the memory of unwritten derived rows and the replay after a crash.
const MOST_UNFLUSHED_BYTES: usize = 8 << 20;
/// The same while a backlog arrives. Rows keyed by hashes touch every page of their tables in each
/// flush, so a few large flushes cost far less than many small ones.
const MOST_UNFLUSHED_OF_A_BACKLOG: usize = 40 << 20;
/// A commit with this many entries from peers is part of a backlog.
const LEAST_OF_A_BACKLOG: usize = 100;

/// What an entry says about its own making.
pub struct Authorship<'a> {
    pub space: SpaceId,
    pub agent: &'a str,
    pub kind: &'a str,
    pub time: Timestamp,
    pub receipt: Option<Receipt>,
}

/// One device's log and tables.
///
/// Writes show in reads at once, and become durable together at [`Store::commit`]. Nothing read
/// in between may leave the process before that succeeds. If it fails, they are all gone.
pub struct Store {
    pub(crate) key: DeviceKey,
    deriver: Deriver,
    pub(crate) rows: Rows,
    database: Option<Database>,
    journal: Option<Journal>,
    storage: Box<dyn Storage>,
    last_sequence: u64,
    grown: BTreeSet<SpaceId>,
    /// How much of the unwritten durable rows can wait for the next flush: they are in the
    /// journal, or may be lost.
    deferred: usize,
    /// Entries from peers since the last commit.
    received: usize,
    /// Whether a backlog has been arriving since the last flush.
    is_catching_up: bool,
    /// Why the rows in memory cannot be trusted, until they are loaded again.
    fault: Option<String>,
    findings: Arc<Findings>,
    is_spare_outdated: bool,
    /// Whether a repair may have left entries that wait for others.
    pub(crate) has_waiting: bool,
}

fn open(database: &Option<Database>) -> Result<&Database> {
    database.as_ref().ok_or_else(|| Error::Database("it is closed after a fault".into()))
}

impl Store {
    pub fn open(
        storage: Box<dyn Storage>,
        key: DeviceKey,
        projector: Arc<dyn Projector>,
        rng: &mut impl Rng,
    ) -> Result<Self> {
        let documents = Documents::new(rng);
        let mut store = Self {
            deriver: Deriver { device: key.id(), projector, documents, wants: 0, grants: 0 },
            key,
            rows: Rows::default(),
            database: None,
            journal: None,
            storage,
            last_sequence: 0,
            grown: BTreeSet::new(),
            deferred: 0,
            received: 0,
            is_catching_up: false,
            fault: None,
            findings: Arc::default(),
            is_spare_outdated: false,
            has_waiting: false,
        };
        store.load()?;
        Ok(store)
    }

    pub fn device(&self) -> DeviceId {
        self.key.id()
    }

    pub fn view(&self, space: SpaceId) -> View<'_> {
        self.rows.view(space)
    }

    pub(crate) fn projector(&self) -> &dyn Projector {
        &*self.deriver.projector
    }

    /// Signs and appends the draft's entry, if it makes one, and writes its local rows.
    pub fn write(&mut self, mut draft: Draft, by: Authorship<'_>) -> Result<Option<Order>> {
        let local_rows = std::mem::take(&mut draft.local_rows);
        let order = self.guarded(|store| store.author(draft, by))?;
        for (key, value) in local_rows {
            self.rows.set(Area::Local, key, value);
        }
        Ok(order)
    }

    /// Writes a draft's local rows with the next commit or flush, and causes neither. It is for
    /// what a read leaves behind, which a crash may lose.
    pub fn defer(&mut self, draft: Draft) {
        let before = self.rows.unwritten(Area::DURABLE);
        for (key, value) in draft.local_rows {
            self.rows.set(Area::Local, key, value);
        }
        self.deferred += self.rows.unwritten(Area::DURABLE) - before;
    }

    /// Appends an entry that a peer sent for `space`. `Error::Refused` leaves the store as it was.
    pub fn receive(&mut self, space: SpaceId, verified: Verified, now: Timestamp) -> Result<()> {
        self.guarded(|store| {
            let Verified { id, entry, parcel } = verified;
            let view = store.view(space);
            if entry.space != space || space == SpaceId::DEVICE {
                return Err(Refusal::WrongSpace.into());
            }
            if !view.is_shared()? {
                return Err(Refusal::LocalSpace.into());
            }
            if view.locate(id)?.is_none() {
                view.check_fit(&entry, store.device())?;
                let logged = Logged {
                    entry: parcel.entry,
                    born: Timestamp(now.0.saturating_sub(parcel.age)),
                    receipt: None,
                };
                store.append(&logged, &entry, parcel.texts)?;
                store.adopt_followers(id)?;
                store.received += 1;
                // Its lifetime may have ended on the way, and its texts must then not be asked for.
                if entry.lifetime.is_some() {
                    erasure::expire(&mut store.rows, now)?;
                }
            }
            Ok(())
        })
    }

    /// Stores a text that a peer sent, if it is one that is missing. Returns whether it was.
    pub fn receive_text(&mut self, space: SpaceId, text: Text) -> Result<bool> {
        self.guarded(|store| erasure::fill(&mut store.rows, space, text))
    }

    /// Drops all the texts and blobs that a space has now, on this device alone; or undoes that,
    /// so that peers are asked for them.
    pub fn set_purged(&mut self, space: SpaceId, purged: bool) -> Result<()> {
        self.deriver.wants += 1;
        self.guarded(|store| {
            erasure::set_purged(&mut store.rows, space, purged.then_some(store.last_sequence))
        })
    }

    /// Drops the texts and blobs whose lifetime is over.
    pub fn expire(&mut self, now: Timestamp) -> Result<()> {
        let any = self.guarded(|store| erasure::expire(&mut store.rows, now))?;
        self.deriver.wants += u64::from(any);
        Ok(())
    }

    /// A number that moves whenever the missing texts or the blobs in use may have changed.
    pub fn wants(&self) -> u64 {
        self.deriver.wants
    }

    /// A number that moves whenever some device may have gained the right to someone's work.
    pub fn grants(&self) -> u64 {
        self.deriver.grants
    }

    pub fn cache<V: Serialize>(
        &mut self,
        space: SpaceId,
        table: Table<V, Cache>,
        key: impl Key,
        value: &V,
    ) {
        self.rows.put(space, table, key, value);
    }

    /// Notes what a peer holds, once this device holds all that the peer did.
    pub fn acknowledge(&mut self, space: SpaceId, peer: DeviceId, holds: &Clock) {
        self.rows.acknowledge(space, peer, holds);
    }

    /// The spaces that have gained entries since the last commit.
    pub fn grown(&self) -> BTreeSet<SpaceId> {
        self.grown.clone()
    }

    /// Makes every write so far durable, and returns the spaces that gained entries.
    pub fn commit(&mut self) -> Result<BTreeSet<SpaceId>> {
        let grown = std::mem::take(&mut self.grown);
        let last = self.last_sequence;
        self.is_catching_up |= std::mem::take(&mut self.received) >= LEAST_OF_A_BACKLOG;
        let written = match self.fault() {
            Some(fault) => return self.reload_after(Err(fault)).map(|()| grown),
            None if self.rows.unwritten(Area::DURABLE) > self.deferred => {
                let is_spared = |key| spare::holds_row(&*self.deriver.projector, key);
                self.is_spare_outdated |= self.rows.uncommitted_local().any(is_spared);
                self.write_durable().map(|()| self.keep_spare())
            }
            None => Ok(()),
        };
        match self.reload_after(written) {
            // Only the sync failed, and opening the file again has made the commit good.
            Err(_) if !grown.is_empty() && self.fault.is_none() && self.last_sequence == last => {
                Ok(grown)
            }
            written => written.map(|()| grown),
        }
    }

    /// Whether enough rows wait in memory that [`Store::flush`] should run now.
    pub fn must_flush(&self) -> bool {
        let most =
            if self.is_catching_up { MOST_UNFLUSHED_OF_A_BACKLOG } else { MOST_UNFLUSHED_BYTES };
        self.rows.unwritten(Area::DERIVED) + self.deferred > most
    }

    pub fn is_flushed(&self) -> bool {
        self.rows.unwritten(Area::DERIVED) + self.deferred == 0
    }

    /// Writes the rows that wait in memory, which shortens the next start. Call it after a commit.
    pub fn flush(&mut self) -> Result<()> {
        if self.is_flushed() || self.is_faulty() {
            return Ok(());
        }
        let written = self.write_all(self.last_sequence);
        self.reload_after(written)
    }

    /// For what reads the file alone, and so needs all of the journal there.
    fn flush_whole(&mut self) -> Result<()> {
        self.guarded(|_| Ok(()))?;
        self.flush()
    }

    /// Whether the file may still hold erased bytes.
    pub fn must_scrub(&self) -> bool {
        self.view(SpaceId::DEVICE).get(erasure::SCRUB, ()).is_ok_and(|flag| flag.is_some())
    }

    /// Copies the live rows to a fresh file, since deleted bytes linger in redb's free pages.
    /// It needs room for the copy. Call it after a commit.
    pub fn scrub(&mut self) -> Result<()> {
        self.flush_whole()?;
        self.journal.as_mut().map(Journal::wipe).transpose()?;
        let failed =
            |error: std::io::Error| Error::Database(format!("it could not be rewritten: {error}"));
        let mut rows = open(&self.database)?.snapshot()?;
        rows.remove(SpaceId::DEVICE, erasure::SCRUB, ());
        let copied = self.storage.aside().map_err(failed).and_then(|aside| {
            Database::open(&*aside, Arc::default())?.copy_from(&rows, &Area::ALL)
        });
        drop(rows);
        if copied.is_err() {
            self.storage.settle_aside(false).best_effort();
            return copied;
        }
        self.rows = Rows::default();
        self.database = None;
        let adopted = self.storage.settle_aside(true).map_err(failed);
        self.reload();
        adopted
    }

    pub fn has_open_documents(&self) -> bool {
        self.deriver.documents.any_open()
    }

    /// Flushes, and frees the documents' memory.
    pub fn rest(&mut self) -> Result<()> {
        self.guarded(|store| store.deriver.documents.close(&mut store.rows))?;
        self.flush()?;
        // Its heads are how a repair knows what is missing.
        self.is_spare_outdated = true;
        self.keep_spare();
        Ok(())
    }

    /// Frees the pages that redb has cached, by opening the file again. No [`Verification`] may
    /// be running.
    pub fn drop_cache(&mut self) -> Result<()> {
        self.flush_whole()?;
        let marks = self.rows.marks;
        let loaded = self.load();
        self.rows.marks = marks;
        self.reload_after(loaded)
    }

    /// A check of the store as it is now, which can run on another thread.
    pub fn verification(&mut self) -> Result<Verification> {
        self.flush_whole()?;
        let database = open(&self.database)?;
        Ok(Verification {
            rows: database.snapshot()?,
            pages: database.page_check()?,
            findings: self.findings.clone(),
            key: self.key.clone(),
            projector: self.deriver.projector.clone(),
        })
    }

    /// Makes log rows that were rewritten durable, and derives all else again from the first.
    pub(crate) fn derive_anew(&mut self) -> Result<()> {
        // In the same write, so that after a crash no derived row passes for current either.
        self.rows.put(SpaceId::DEVICE, WATERMARK, (), &((0, 0), 0));
        let written = self.write_rows(&Area::ALL);
        let marks = self.rows.marks;
        self.reload();
        self.rows.marks += marks;
        written
    }

    /// Whether a fault has left the rows unusable. The next commit fails and loads them again.
    pub fn is_faulty(&self) -> bool {
        self.fault().is_some()
    }

    fn fault(&self) -> Option<Error> {
        let refusal = self.findings.refusal().map(Error::Damaged);
        refusal.or_else(|| self.fault.as_deref().map(Error::from_message))
    }

    /// Fails if a part of the database has turned out to be unreadable.
    pub fn check_readable(&self) -> Result<()> {
        self.findings.at_least(Harm::Unreadable).map_or(Ok(()), |what| Err(Error::Damaged(what)))
    }

    /// Fails if any damage has come to light since the last repair.
    pub fn check_undamaged(&self) -> Result<()> {
        let noted = self.view(SpaceId::DEVICE).get(DAMAGE, ());
        let found = self.findings.at_least(Harm::Mended);
        found.map_or(noted, |what| Ok(Some(what)))?.map_or(Ok(()), |what| Err(Error::Damaged(what)))
    }

    /// Makes the next commit fail and load the rows again, after a caller's panic.
    pub fn distrust(&mut self, why: &str) {
        self.fault = Some(why.to_owned());
    }

    /// Runs a step that changes rows. Any failure but a refusal may have left half of it done.
    pub(crate) fn guarded<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if let Some(fault) = self.fault() {
            return Err(fault);
        }
        step(self).inspect_err(|error| {
            if !matches!(error, Error::Refused(_)) {
                self.fault = Some(error.to_string());
            }
        })
    }

    fn author(&mut self, draft: Draft, by: Authorship<'_>) -> Result<Option<Order>> {
        if !draft.has_entry() {
            return Ok(None);
        }
        let size = draft.texts.iter().map(|(text, _)| text.0.len()).sum();
        if size > log::MAX_TEXT_BYTES {
            return Err(Refusal::TooLarge { size, limit: log::MAX_TEXT_BYTES }.into());
        }
        let view = self.view(by.space);
        let parents = view.held()?.heads;
        let mut entry = Entry {
            space: by.space,
            depth: view.depth_after(&parents)?,
            parents,
            circle: view.circle_heads_for(self.device())?,
            time: by.time,
            device: self.device(),
            agent: by.agent.to_owned(),
            kind: by.kind.to_owned(),
            facts: draft.facts,
            change: None,
            texts: draft.texts.iter().map(|(text, record)| (text.id(), *record)).collect(),
            blobs: draft.blobs,
            lifetime: draft.lifetime,
        };
        view.check_right(&entry, entry.device)?;
        entry.change = self.deriver.documents.edit(&mut self.rows, by.space, draft.edits)?;
        if entry.facts.is_empty() && entry.change.is_none() {
            return Ok(None);
        }
        let signed = entry.sign(&self.key).inspect_err(|_| self.deriver.documents.discard())?;
        self.append(
            &Logged { entry: signed, born: by.time, receipt: by.receipt },
            &entry,
            draft.texts.into_iter().map(|(text, _)| Some(text)).collect(),
        )
        .map(Some)
    }

    pub(crate) fn append(
        &mut self,
        logged: &Logged,
        entry: &Entry,
        texts: Vec<Option<Text>>,
    ) -> Result<Order> {
        self.last_sequence += 1;
        self.grown.insert(entry.space);
        self.is_spare_outdated |= spare::holds_entry(entry);
        log::append(&mut self.rows, self.last_sequence, logged, texts);
        self.deriver.derive(&mut self.rows, self.last_sequence, logged, entry)
    }

    /// A commit stands without it, so a failure only leaves it to be tried after the next.
    fn keep_spare(&mut self) {
        if self.is_spare_outdated
            && let Ok(spare) = Spare::of(&self.rows, self.projector())
        {
            let bytes = spare.to_bytes();
            self.is_spare_outdated = self.storage.spare().as_ref() != Some(&bytes)
                && self.storage.keep_spare(&bytes).is_err();
        }
    }

    fn load(&mut self) -> Result<()> {
        // After a read that failed, redb says no more than that one did.
        let replayed =
            self.replay().map_err(|error| self.findings.refusal().map_or(error, Error::Damaged));
        if let Err(Error::Damaged(what)) = &replayed {
            self.findings.note(Harm::Unreadable, what.clone());
        }
        replayed?;
        self.is_spare_outdated = true;
        self.keep_spare();
        Ok(())
    }

    /// Opens the file, and replays the journal and the entries that its derived rows do not cover.
    fn replay(&mut self) -> Result<()> {
        self.deriver.documents.discard();
        self.rows = Rows::default();
        self.database = None;
        self.deferred = 0;
        self.findings.reopened();
        let database = Database::open(&*self.storage, self.findings.clone())?;
        let watermark = database.snapshot()?.view(SpaceId::DEVICE).get(WATERMARK, ());
        let covered = match watermark {
            Ok(None) => 0,
            Ok(Some((versions, covered))) if versions == self.versions() => covered,
            _ => database.empty(&Area::DERIVED).map(|()| 0)?,
        };
        self.rows = database.snapshot()?;
        let file = self.storage.journal().map_err(redb::BackendError::from)?;
        let replay = |file| Journal::replay(file, database.seal()?, &mut self.rows, &self.findings);
        self.journal = file.map(replay).transpose()?;
        self.database = Some(database);
        self.deferred = self.rows.unwritten(Area::DURABLE);
        self.last_sequence = log::last_sequence(&self.rows)?;
        self.has_waiting = self.view(SpaceId::DEVICE).has_waiting()?;
        for sequence in covered + 1..=self.last_sequence {
            let logged = Logged::load(&self.rows, sequence)?;
            self.deriver.derive(&mut self.rows, sequence, &logged, &logged.parse()?)?;
            // Above either bound, so that an ordinary replay needs no room on the disk.
            if self.rows.unwritten(Area::DERIVED)
                > MOST_UNFLUSHED_OF_A_BACKLOG + MOST_UNFLUSHED_BYTES
            {
                self.write_all(sequence)?;
            }
        }
        Ok(())
    }

    fn reload_after(&mut self, written: Result<()>) -> Result<()> {
        written.inspect_err(|_| self.reload())
    }

    fn reload(&mut self) {
        self.deriver.wants += 1;
        self.fault = self.load().err().map(|error| error.to_string());
        if self.fault.is_some() {
            self.rows = Rows::default();
        }
    }

    fn versions(&self) -> (u32, u32) {
        (INDEX_VERSION, self.deriver.projector.version())
    }

    fn write_all(&mut self, covered: u64) -> Result<()> {
        self.is_catching_up = false;
        if let Some(what) = self.findings.at_least(Harm::Mended) {
            self.rows.put(SpaceId::DEVICE, DAMAGE, (), &what);
        }
        self.rows.put(SpaceId::DEVICE, WATERMARK, (), &(self.versions(), covered));
        self.write_rows(&Area::ALL)
    }

    fn write_durable(&mut self) -> Result<()> {
        let unwritten = self.rows.unwritten(Area::DURABLE);
        if let Some(journal) = &mut self.journal
            && journal.commit(&mut self.rows, unwritten - self.deferred)?
        {
            self.deferred = unwritten;
            return Ok(());
        }
        self.write_rows(&Area::DURABLE)
    }

    fn write_rows(&mut self, areas: &[Area]) -> Result<()> {
        self.deferred = 0;
        let seal = open(&self.database)?.write(&mut self.rows, areas)?;
        self.journal.iter_mut().for_each(|journal| journal.restart(seal));
        Ok(())
    }
}

impl View<'_> {
    /// The checks of an entry that need the log.
    pub(crate) fn check_fit(self, entry: &Entry, me: DeviceId) -> Result<()> {
        if entry.depth != self.depth_after(&entry.parents)? {
            return Err(Refusal::WrongDepth.into());
        }
        self.check_right(entry, me)
    }
}
