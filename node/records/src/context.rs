//! What an operation may see and do.

use std::{
    cell::RefCell,
    ops::{Deref, DerefMut},
    path::PathBuf,
};

use malote_api::{Caller, OpError, Result, input, page::ListReader};
use malote_base::{Language, fit};
use malote_index::Searcher;
use malote_store::{
    Blobs, DeviceId, Draft, Prose, RecordId, Role, SpaceId, Store, Timestamp, View,
};
use malote_sync::Protocol;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    sessions::LiveSessions,
    survey::{Answers, DiskQuestion},
};

/// What stands for a text that this device does not have.
pub const ERASED: &str = "[erased]";
/// The room for a list, where the door sets no limit of its own.
const MOST_RESULT_BYTES: usize = 64 << 20;
/// Kept for a list's wrapping and for notices.
const MARGIN_BYTES: usize = 3000;

type TraceFn = Box<dyn FnOnce(&mut Store, Draft)>;

/// What the node is to do once an operation has succeeded.
pub enum DeferredAction {
    /// Leave a trace of a read: in local rows, by the empty draft that it is given, or in the
    /// cache.
    Trace(TraceFn),
    /// Write the list of linked folders that hooks read.
    ListLinks,
    /// Drop the results that were kept whole, as they may hold what was erased.
    ForgetCutResults,
    /// Take a snapshot: at once, or when the edits pause.
    TakeSnapshot { request: SnapshotRequest, at_once: bool },
}

/// A snapshot that is to be taken.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SnapshotRequest {
    pub project: SpaceId,
    pub root: PathBuf,
    pub agent: String,
    pub task: Option<RecordId>,
}

/// What an operation leaves beside its result.
#[derive(Default)]
pub struct Asides {
    pub notes: Vec<String>,
    pub deferred: Vec<DeferredAction>,
    pub questions: Vec<DiskQuestion>,
}

pub struct Context<'a> {
    /// Of the call's project, or of the device if the operation takes none.
    pub view: View<'a>,
    pub now: Timestamp,
    pub caller: &'a Caller,
    /// The caller's name in this call.
    pub agent: &'a str,
    pub device: DeviceId,
    /// What this device is called until a circle has a name for it.
    pub own_name: &'a str,
    pub sessions: &'a LiveSessions,
    pub store: &'a Store,
    pub blobs: &'a Blobs,
    pub protocol: &'a Protocol,
    pub asides: &'a RefCell<Asides>,
    pub answers: &'a Answers,
    /// The hash of the caller's work tree, for a write that needs evidence on it.
    pub tree: Option<&'a str>,
    /// For a read that uses the search index if it is ready.
    pub searcher: Option<&'a Searcher>,
    pub language: Language,
}

impl Context<'_> {
    pub fn in_project(&self, project: SpaceId) -> Self {
        Self { view: self.view.of(project), ..*self }
    }

    pub fn device_name(&self, device: DeviceId) -> Result<String> {
        Ok(match self.view.device(device)? {
            Some(member) => member.name,
            None if device == self.device => self.own_name.to_owned(),
            None if self.view.former_devices()?.contains(&device) => self.own_name.to_owned(),
            None => input::short(device),
        })
    }

    /// The most that this device's place in the circle lets it do in the view's space.
    pub fn device_role(&self) -> Result<Role> {
        for role in [Role::Owner, Role::Collaborator] {
            if self.view.may_write_as(self.device, role)? {
                return Ok(role);
            }
        }
        Ok(Role::Observer)
    }

    pub fn text(&self, prose: Prose<String>) -> Result<String> {
        self.read_or(prose, || ERASED.to_owned())
    }

    pub fn optional_text(&self, prose: Option<Prose<String>>) -> Result<Option<String>> {
        prose.map(|prose| self.text(prose)).transpose()
    }

    pub fn read_or<T: DeserializeOwned>(
        &self,
        prose: Prose<T>,
        erased: impl FnOnce() -> T,
    ) -> Result<T> {
        Ok(self.view.read(prose)?.unwrap_or_else(erased))
    }

    /// The bytes that a result may take at the caller's door.
    pub fn room(&self) -> usize {
        if self.caller.mcp.is_some() {
            fit::MCP_RESULT_BYTES - MARGIN_BYTES
        } else {
            MOST_RESULT_BYTES
        }
    }

    /// Tells the caller something beside the result.
    pub fn note(&self, note: String) {
        self.asides.borrow_mut().notes.push(note);
    }

    pub fn afterwards(&self, action: DeferredAction) {
        self.asides.borrow_mut().deferred.push(action);
    }
}

impl ListReader for Context<'_> {
    fn room(&self) -> usize {
        self.room()
    }

    fn note(&self, note: String) {
        self.note(note);
    }
}

/// A draft, and the space that it is for.
pub struct Writing {
    pub draft: Draft,
    pub space: SpaceId,
}

impl Deref for Writing {
    type Target = Draft;
    fn deref(&self) -> &Draft {
        &self.draft
    }
}

impl DerefMut for Writing {
    fn deref_mut(&mut self) -> &mut Draft {
        &mut self.draft
    }
}

/// Slow work that comes before a write, on another thread.
pub type Staging<T> = Box<dyn FnOnce() -> Result<T> + Send>;

/// Reads back what a draft returned.
pub fn subject<S: DeserializeOwned>(bytes: &[u8]) -> Result<S> {
    malote_store::decode(bytes).map_err(OpError::internal)
}
