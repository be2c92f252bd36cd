//! What an operation may see and do.

use std::{
    cell::RefCell,
    ops::{Deref, DerefMut},
};

use malote_store::{Blobs, DeviceId, Draft, Prose, Role, SpaceId, Store, Timestamp, View};
use malote_sync::Protocol;
use serde::de::DeserializeOwned;

use crate::{
    Caller, Language,
    core::{Machine, Sessions},
    error::Result,
    fit,
    survey::{Answers, Question},
};

/// What stands for a text that this device does not have.
pub(crate) const ERASED: &str = "[erased]";
/// The room for a list, where the door sets no limit of its own.
const MOST_RESULT_BYTES: usize = 64 << 20;
/// Kept for a list's wrapping and for notices.
const MARGIN_BYTES: usize = 3000;

pub(crate) type Afterthought = Box<dyn FnOnce(&mut Machine) -> Result<()>>;

/// What an operation leaves beside its result.
#[derive(Default)]
pub(crate) struct Asides {
    pub notes: Vec<String>,
    pub afterthoughts: Vec<Afterthought>,
    pub questions: Vec<Question>,
}

pub(crate) struct Context<'a> {
    /// Of the call's project, or of the device if the operation takes none.
    pub view: View<'a>,
    pub now: Timestamp,
    pub caller: &'a Caller,
    /// The caller's name in this call.
    pub agent: &'a str,
    pub device: DeviceId,
    pub own_name: &'a str,
    pub sessions: &'a Sessions,
    pub store: &'a Store,
    pub blobs: &'a Blobs,
    pub protocol: &'a Protocol,
    pub asides: &'a RefCell<Asides>,
    pub answers: &'a Answers,
    pub tree: Option<&'a str>,
    pub searcher: Option<&'a crate::search::Searcher>,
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
            None => crate::input::short(device),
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

    /// Does something to the node if the operation succeeds, such as leave a trace of a read.
    pub fn afterwards(&self, act: impl FnOnce(&mut Machine) -> Result<()> + 'static) {
        self.asides.borrow_mut().afterthoughts.push(Box::new(act));
    }
}

/// A draft, and the space that it is for.
pub(crate) struct Writing {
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
