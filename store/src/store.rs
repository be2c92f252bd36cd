//! The transaction: entries in, durable rows out.

use std::{collections::BTreeSet, sync::Arc};

use rand::Rng;
use serde::Serialize;

use crate::{
    Applied, Cache, Clock, DeviceId, DeviceKey, Draft, Entry, Error, Key, Order, Origin,
    Projection, Projector, Receipt, Refusal, Result, SpaceId, Storage, Table, Timestamp,
    Verification, Verified, View, circle,
    document::{self, Documents, Outcome},
    log::{self, Logged},
    rows::{Area, Database, Rows},
    text::Text,
};

/// The versions that made the derived rows, and the last log row that they cover.
const WATERMARK: Table<((u32, u32), u64), Cache> = Table::new("watermark");
/// The layout of the store's own derived tables.
const INDEX_VERSION: u32 = 1;
/// Bounds both the memory of unwritten derived rows and the replay after a crash.
const MOST_UNFLUSHED_BYTES: usize = 8 << 20;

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
    key: DeviceKey,
    projector: Arc<dyn Projector>,
    documents: Documents,
    rows: Rows,
    database: Option<Database>,
    storage: Box<dyn Storage>,
    last_sequence: u64,
    grown: BTreeSet<SpaceId>,
    /// Why the rows in memory cannot be trusted, until they are loaded again.
    fault: Option<String>,
}

impl Store {
    pub fn open(
        storage: Box<dyn Storage>,
        key: DeviceKey,
        projector: Arc<dyn Projector>,
        rng: &mut impl Rng,
    ) -> Result<Self> {
        let mut store = Self {
            key,
            projector,
            documents: Documents::new(rng),
            rows: Rows::default(),
            database: None,
            storage,
            last_sequence: 0,
            grown: BTreeSet::new(),
            fault: None,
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

    /// Signs and appends the draft's entry, if it makes one, and writes its local rows.
    pub fn write(&mut self, mut draft: Draft, by: Authorship<'_>) -> Result<Option<Order>> {
        let local_rows = std::mem::take(&mut draft.local_rows);
        let order = self.guarded(|store| store.author(draft, by))?;
        for (key, value) in local_rows {
            self.rows.set(Area::Local, key, value);
        }
        Ok(order)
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
            }
            Ok(())
        })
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

    /// Makes every write so far durable, and returns the spaces that gained entries.
    pub fn commit(&mut self) -> Result<BTreeSet<SpaceId>> {
        let written = match self.fault.clone() {
            Some(fault) => Err(Error::Database(fault)),
            None if self.rows.unwritten(Area::DURABLE) > 0 => self.write_rows(&Area::DURABLE),
            None => Ok(()),
        };
        let grown = std::mem::take(&mut self.grown);
        self.reload_after(written).map(|()| grown)
    }

    /// Whether enough derived rows wait in memory that [`Store::flush`] should run now.
    pub fn must_flush(&self) -> bool {
        self.rows.unwritten(Area::DERIVED) > MOST_UNFLUSHED_BYTES
    }

    pub fn is_flushed(&self) -> bool {
        self.rows.unwritten(Area::DERIVED) == 0
    }

    /// Writes the derived rows, which shortens the next start. Call it after a commit.
    pub fn flush(&mut self) -> Result<()> {
        if self.is_flushed() || self.fault.is_some() {
            return Ok(());
        }
        let written = self.write_all(self.last_sequence);
        self.reload_after(written)
    }

    pub fn has_open_documents(&self) -> bool {
        self.documents.any_open()
    }

    /// Flushes, and frees the documents' memory.
    pub fn rest(&mut self) -> Result<()> {
        self.guarded(|store| store.documents.close(&mut store.rows))?;
        self.flush()
    }

    /// A check of the store as it is now, which can run on another thread.
    pub fn verification(&mut self) -> Result<Verification> {
        self.flush()?;
        let database = self
            .database
            .as_ref()
            .ok_or_else(|| Error::Database("it is closed after a fault".into()))?;
        Ok(Verification {
            rows: database.snapshot()?,
            key: self.key.clone(),
            projector: self.projector.clone(),
        })
    }

    /// Whether a fault has left the rows unusable. The next commit fails and loads them again.
    pub fn is_faulty(&self) -> bool {
        self.fault.is_some()
    }

    /// Makes the next commit fail and load the rows again, after a caller's panic.
    pub fn distrust(&mut self, why: &str) {
        self.fault = Some(why.to_owned());
    }

    /// Runs a step that changes rows. Any failure but a refusal may have left half of it done.
    fn guarded<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if let Some(fault) = &self.fault {
            return Err(Error::Database(fault.clone()));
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
        let size = draft.texts.iter().map(|text| text.0.len()).sum();
        if size > log::MAX_TEXT_BYTES {
            return Err(Refusal::TooLarge { size, limit: log::MAX_TEXT_BYTES }.into());
        }
        let view = self.view(by.space);
        let parents = view.held()?.heads;
        let mut entry = Entry {
            space: by.space,
            depth: view.depth_after(&parents)?,
            parents,
            circle: if by.space == SpaceId::CIRCLE {
                Vec::new()
            } else {
                view.of(SpaceId::CIRCLE).held()?.heads
            },
            time: by.time,
            device: self.device(),
            agent: by.agent.to_owned(),
            kind: by.kind.to_owned(),
            facts: draft.facts,
            change: None,
            texts: draft.texts.iter().map(Text::id).collect(),
        };
        view.check_right(&entry, entry.device)?;
        entry.change = self.documents.edit(&mut self.rows, by.space, draft.edits)?;
        if entry.facts.is_empty() && entry.change.is_none() {
            return Ok(None);
        }
        let signed = entry.sign(&self.key).inspect_err(|_| self.documents.discard())?;
        self.append(
            &Logged { entry: signed, born: by.time, receipt: by.receipt },
            &entry,
            draft.texts,
        )
        .map(Some)
    }

    pub(crate) fn append(
        &mut self,
        logged: &Logged,
        entry: &Entry,
        texts: Vec<Text>,
    ) -> Result<Order> {
        self.last_sequence += 1;
        self.grown.insert(entry.space);
        log::append(&mut self.rows, self.last_sequence, logged, texts);
        self.derive(self.last_sequence, logged, entry)
    }

    fn derive(&mut self, sequence: u64, logged: &Logged, entry: &Entry) -> Result<Order> {
        let order = log::index(&mut self.rows, sequence, logged, entry)?;
        if !self.project(sequence, order, entry)? {
            self.project_in_order(entry.space)?;
        }
        Ok(order)
    }

    /// Returns false if the entry cannot be projected after those that already are.
    fn project(&mut self, sequence: u64, order: Order, entry: &Entry) -> Result<bool> {
        let mut fields = Vec::new();
        if let Some(change) = &entry.change {
            match self.documents.apply(&mut self.rows, entry.space, sequence, order, change)? {
                Outcome::Applied(written) => fields = written,
                Outcome::Displaces => return Ok(false),
            }
        }
        let origin =
            Origin { order, time: entry.time, device: entry.device, agent: entry.agent.clone() };
        let applied = Applied { entry, origin, fields };
        let mut state =
            Projection { rows: &mut self.rows, space: entry.space, out_of_order: false };
        match entry.space {
            SpaceId::CIRCLE => circle::project(&mut state, &applied),
            _ => self.projector.project(&mut state, &applied)?,
        }
        Ok(!state.out_of_order)
    }

    fn project_in_order(&mut self, space: SpaceId) -> Result<()> {
        self.documents.discard();
        document::forget(&mut self.rows, space)?;
        self.rows.remove_prefix(Area::State, &space.0)?;
        for sequence in log::orders(self.view(space)).all()? {
            let logged = Logged::load(&self.rows, sequence)?;
            let order = self.view(space).order_of(logged.entry.id())?;
            self.project(sequence, order, &logged.parse()?)?;
        }
        Ok(())
    }

    /// Opens the file, and replays the entries that its derived rows do not cover.
    fn load(&mut self) -> Result<()> {
        self.documents.discard();
        (self.rows, self.database) = (Rows::default(), None);
        let database = Database::open(&*self.storage)?;
        let watermark = database.snapshot()?.view(SpaceId::DEVICE).get(WATERMARK, ());
        let covered = match watermark {
            Ok(None) => 0,
            Ok(Some((versions, covered))) if versions == self.versions() => covered,
            _ => database.empty(&Area::DERIVED).map(|()| 0)?,
        };
        self.rows = database.snapshot()?;
        self.database = Some(database);
        self.last_sequence = log::last_sequence(&self.rows)?;
        for sequence in covered + 1..=self.last_sequence {
            let logged = Logged::load(&self.rows, sequence)?;
            self.derive(sequence, &logged, &logged.parse()?)?;
            // Twice the usual bound, so that an ordinary replay needs no room on the disk.
            if self.rows.unwritten(Area::DERIVED) > 2 * MOST_UNFLUSHED_BYTES {
                self.write_all(sequence)?;
            }
        }
        Ok(())
    }

    fn reload_after(&mut self, written: Result<()>) -> Result<()> {
        if written.is_err() {
            self.fault = self.load().err().map(|error| error.to_string());
            if self.fault.is_some() {
                self.rows = Rows::default();
            }
        }
        written
    }

    fn versions(&self) -> (u32, u32) {
        (INDEX_VERSION, self.projector.version())
    }

    fn write_all(&mut self, covered: u64) -> Result<()> {
        self.rows.put(SpaceId::DEVICE, WATERMARK, (), &(self.versions(), covered));
        self.write_rows(&Area::ALL)
    }

    fn write_rows(&mut self, areas: &[Area]) -> Result<()> {
        let database = self
            .database
            .as_ref()
            .ok_or_else(|| Error::Database("it is closed after a fault".into()))?;
        database.write(&mut self.rows, areas)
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
