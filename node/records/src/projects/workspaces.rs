//! A project's address, `workspace/slug`, and the project that each actor has selected.

use malote_api::{Caller, Result, SessionId};
use malote_store::{Local, Prose, RecordId, SpaceId, Table, Timestamp, View};
use serde::{Deserialize, Serialize};

use super::{CREATIONS, linking::linked, slug};

/// In the device's space, by actor.
pub const SELECTIONS: Table<Selection, Local> = Table::new("project.selections");
pub const DEFAULT_WORKSPACE: &str = "principal";
pub const ADDRESS: &str = "address";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ProjectAddress {
    pub workspace: String,
    pub slug: String,
}

impl ProjectAddress {
    pub fn workspace_id(&self) -> RecordId {
        RecordId::derived("workspace", &self.workspace)
    }
}

/// A project that was given none is in the default workspace, and its slug follows its name.
pub fn address(view: View<'_>) -> Result<ProjectAddress> {
    let given: Option<Prose<ProjectAddress>> =
        match view.record(RecordId(view.space().0))?.get(ADDRESS) {
            None => view.scan(CREATIONS, ()).first()?.and_then(|(_, created)| created.address),
            later => later,
        };
    match given.map(|prose| view.read(prose)).transpose()?.flatten() {
        Some(address) => Ok(address),
        None => Ok(ProjectAddress {
            workspace: DEFAULT_WORKSPACE.into(),
            slug: slug(&super::name(view)?),
        }),
    }
}

#[derive(Serialize, Deserialize)]
pub struct Selection {
    pub project: SpaceId,
    /// The project of the folder that it was made in, and the connection that made it.
    pub made_in: Option<SpaceId>,
    pub session: Option<SessionId>,
    pub time: Timestamp,
}

/// A credential's selection is not that of a local agent with its name.
pub fn selector(caller: &Caller, actor: &str) -> String {
    caller.credential().map_or(actor.into(), |credential| format!("\n{}", credential.id))
}

/// What an actor selected. In a linked folder that must have been done there, and either on this
/// connection or under a name that the call gives, so that an old choice cannot misfile new work.
pub fn selection(
    view: View<'_>,
    caller: &Caller,
    actor: &str,
    is_named: bool,
) -> Result<Option<SpaceId>> {
    let Some(selection) =
        view.of(SpaceId::DEVICE).get(SELECTIONS, selector(caller, actor).as_str())?
    else {
        return Ok(None);
    };
    let here = linked(view, &caller.workplace)?.map(|(_, project)| project);
    let is_meant = is_named || (caller.mcp.is_some() && caller.mcp == selection.session);
    let applies = here.is_none() || (here == selection.made_in && is_meant);
    Ok(applies.then_some(selection.project).filter(|&project| view.sees(project)))
}

/// What the caller's connection selected last, for whichever actor.
pub fn selection_of_connection(view: View<'_>, caller: &Caller) -> Result<Option<SpaceId>> {
    let Some(session) = caller.mcp.filter(|_| caller.remote.is_none()) else { return Ok(None) };
    let all = view.of(SpaceId::DEVICE).scan(SELECTIONS, ()).all()?;
    let own = all.into_iter().filter(|selection| selection.session == Some(session));
    Ok(own.max_by_key(|selection| selection.time).map(|selection| selection.project))
}
