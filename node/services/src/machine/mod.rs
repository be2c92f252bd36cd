//! All that runs in a node, as operations and chores act on it.

mod presence;
mod scope;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use malote_api::{Code, OpError, Result, SessionId, devices::DoorState};
use malote_base::Language;
use malote_records::{folds::RecordProjector, sessions::LiveSessions, work};
use malote_store::{
    Authorship, Blobs, DeviceKey, Draft, Local, SpaceId, Storage, Store, Table, Timestamp,
};
use malote_sync::{NetworkMode, Protocol};
use presence::Attended;
use rand::Rng;
pub use scope::CallScope;

use crate::{
    audit::Audit,
    backups::Backups,
    code::Graphs,
    cut_results::CutResults,
    known_secrets::KnownSecrets,
    recorder::Recorder,
    revisions::Merges,
    search::{Indexer, Meaning},
};

pub(crate) const DEVICE_NAME: Table<String, Local> = Table::new("device.name");

/// What a core is given of the world around it.
pub struct Host {
    pub pid: u32,
    pub network: NetworkMode,
    /// Used if the store has none yet.
    pub device_name: String,
    /// For callers that choose none.
    pub language: Language,
    pub rng: Box<dyn Rng + Send>,
    pub blobs: Blobs,
    /// The data folder. With none, the search index is in memory and catches up only for a search,
    /// and there are no vectors or code graphs.
    pub folder: Option<PathBuf>,
    /// Any steady clock, for how long calls take.
    pub stopwatch: Box<dyn Fn() -> Duration + Send>,
    /// Empty storage for a rebuild.
    pub scratch: Box<dyn Fn() -> Result<Box<dyn Storage>> + Send>,
    /// Whether a session of an earlier run may be about to connect again.
    pub may_return: Arc<dyn Fn(SessionId) -> bool + Send + Sync>,
}

impl Host {
    pub fn require_folder(&self) -> Result<&Path> {
        let missing = || {
            OpError::new(Code::StorageError, "this node has no data folder", "Use one that has.")
        };
        self.folder.as_deref().ok_or_else(missing)
    }
}

/// The parts of a core that operations act on.
pub struct Machine {
    pub store: Store,
    pub protocol: Protocol,
    pub host: Host,
    /// The time of the step in hand.
    pub now: Timestamp,
    /// What this device is called until a circle has a name for it.
    pub(crate) device_name: String,

    // The services that have running state.
    pub audit: Audit,
    pub backups: Backups,
    pub code: Graphs,
    pub cut_results: CutResults,
    pub indexer: Indexer,
    pub meaning: Meaning,
    pub recorder: Recorder,
    /// Only jobs and the socket ask it, since it reads the disk.
    pub secrets: KnownSecrets,
    pub sessions: LiveSessions,

    // What the doors last said of themselves.
    /// None while it is off.
    pub http_door: Option<DoorState>,
    /// Or why the dashboard has none. None until its door has answered.
    pub dashboard_port: Option<Result<u16, String>>,

    // What the core has yet to give out.
    /// What the call in hand must be told besides its result.
    pub notes: Vec<String>,
    /// Whether the linked folders may have changed.
    pub links_changed: bool,
    /// Whether the credentials may have changed.
    pub credentials_changed: bool,
    pub merges: Merges,

    // What is remembered only to spare work.
    pub attended: Option<Attended>,
    /// A name that is known to be clean, since looking for secrets in one is slow.
    last_agent: Option<String>,
}

impl Machine {
    pub fn open(
        storage: Box<dyn Storage>,
        key: DeviceKey,
        mut host: Host,
        now: Timestamp,
    ) -> Result<Self> {
        let store = Store::open(storage, key, Arc::new(RecordProjector), &mut host.rng)?;
        let stored = store.view(SpaceId::DEVICE).get(DEVICE_NAME, ())?;
        let name = stored.clone().unwrap_or_else(|| host.device_name.clone());
        let protocol = Protocol::new(&store, &name, host.blobs.clone(), &mut host.rng)?;
        let mut machine = Self {
            audit: Audit::default(),
            backups: Backups::open(host.folder.as_deref(), &store)?,
            code: Graphs::new(host.folder.as_deref()),
            cut_results: CutResults::default(),
            indexer: Indexer::default(),
            meaning: Meaning::open(host.folder.as_deref()),
            recorder: Recorder::new(now),
            secrets: KnownSecrets::default(),
            sessions: LiveSessions::new(host.may_return.clone()),
            http_door: None,
            dashboard_port: None,
            notes: Vec::new(),
            links_changed: true,
            credentials_changed: true,
            attended: None,
            merges: Merges::default(),
            last_agent: None,
            store,
            protocol,
            host,
            now,
            device_name: name,
        };
        if stored.is_none() {
            machine.rename(machine.device_name.clone())?;
            machine.store.commit()?;
        }
        machine.store.sign_inherited(work::lines_under)?;
        Ok(machine)
    }

    pub fn draft(&mut self) -> Draft {
        Draft::new(&mut self.host.rng)
    }

    /// Writes one entry for the person at this device.
    pub fn write(
        &mut self,
        space: SpaceId,
        kind: &str,
        fill: impl FnOnce(&mut Draft),
    ) -> Result<()> {
        let mut draft = self.draft();
        fill(&mut draft);
        self.write_as(space, "operator", kind, draft)
    }

    pub fn write_as(
        &mut self,
        space: SpaceId,
        agent: &str,
        kind: &str,
        draft: Draft,
    ) -> Result<()> {
        self.store
            .write(draft, Authorship { space, agent, kind, time: self.now, receipt: None })?;
        Ok(())
    }

    /// Writes local rows that are not worth a commit of their own.
    pub fn defer(&mut self, fill: impl FnOnce(&mut Draft)) {
        let mut draft = self.draft();
        fill(&mut draft);
        self.store.defer(draft);
    }

    pub(crate) fn write_local(&mut self, fill: impl FnOnce(&mut Draft)) -> Result<()> {
        self.write(SpaceId::DEVICE, "local", fill)
    }

    /// Sets the name that this device goes by until a circle has one for it.
    pub fn rename(&mut self, name: String) -> Result<()> {
        self.write_local(|draft| draft.put_local(SpaceId::DEVICE, DEVICE_NAME, (), &name))?;
        self.protocol.rename(&name);
        self.device_name = name;
        Ok(())
    }

    /// Turns a panic into an error, and undoes all that was not committed.
    pub fn contain<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|_| {
            self.store.distrust("an operation panicked");
            Err(OpError::internal("an operation panicked"))
        })
    }
}
