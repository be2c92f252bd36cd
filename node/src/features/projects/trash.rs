//! Deleted projects. One waits in the trash on each device for 30 days from when its last entry
//! came there, so work that the deletion had not seen gets its own 30 days.

use std::time::Duration;

use malote_store::{
    Applied, Fact, Local, Origin, Projection, Role, SpaceId, Table, Timestamp, View,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Project;
use crate::{
    OpError,
    context::{Context, Writing},
    core::Machine,
    error::Result,
    input::Id,
    page::{Page, Paging},
};

const KEPT: Duration = Duration::from_secs(30 * 24 * 3600);

/// By order: the deletions that no restoring has seen.
const DELETIONS: Table<Origin> = Table::new("project.deleted");
/// How many entries a deleted project had when it last grew, and when that was.
const WAITING: Table<(u64, Timestamp), Local> = Table::new("project.waiting");

#[derive(Serialize, Deserialize)]
struct Trashed {
    deleted: bool,
}

impl Fact for Trashed {
    const KIND: &'static str = "owner.trashed";
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    for Trashed { deleted } in applied.entry.facts().filter(|_| !applied.late) {
        for earlier in state.view().scan(DELETIONS, ()).all()? {
            if state.view().saw(origin.order, earlier.order)? {
                state.remove(DELETIONS, earlier.order);
            }
        }
        if deleted {
            state.put(DELETIONS, origin.order, origin);
        }
    }
    Ok(())
}

pub(super) fn describe(
    language: crate::Language,
    entry: &malote_store::Entry,
) -> Option<&'static str> {
    entry.facts().next().map(|Trashed { deleted }| {
        if deleted {
            language.pick("deleted the project", "excluiu o projeto")
        } else {
            language.pick("restored the project", "restaurou o projeto")
        }
    })
}

pub(crate) fn is_deleted(view: View<'_>) -> Result<bool> {
    Ok(view.scan(DELETIONS, ()).first()?.is_some())
}

/// Starts, restarts or ends a project's wait, after it has grown.
pub(crate) fn note_growth(machine: &mut Machine, project: SpaceId) -> Result<()> {
    let (view, now) = (machine.store.view(project), machine.now);
    let (waiting, purged) = (view.get(WAITING, ())?, view.is_purged()?);
    if is_deleted(view)? {
        let entries = view.held()?.entries();
        if waiting.is_none_or(|(then, _)| then != entries) {
            machine.write_local(|draft| draft.put_local(project, WAITING, (), &(entries, now)))?;
        }
    } else if waiting.is_some() || purged {
        machine.write_local(|draft| draft.remove_local(project, WAITING, ()))?;
        if purged {
            machine.store.set_purged(project, false)?;
        }
    }
    Ok(())
}

pub(crate) fn purge_if_due(machine: &mut Machine, project: SpaceId) -> Result<()> {
    note_growth(machine, project)?;
    if let Some((entries, since)) = machine.store.view(project).get(WAITING, ())?
        && machine.now.since(since) >= KEPT
    {
        machine.store.set_purged(project, true)?;
        machine.store.set_purged(crate::features::work::private_space(project), true)?;
        // Its time never comes again, unless it grows.
        machine.write_local(|draft| {
            draft.put_local(project, WAITING, (), &(entries, Timestamp(u64::MAX)))
        })?;
    }
    Ok(())
}

/// Move a project to the trash, on every device. It can be restored for 30 days, and its texts
/// and files are then erased.
#[derive(Deserialize, JsonSchema)]
pub(super) struct DeleteProject {
    /// The project's exact name.
    #[schemars(extend("x-verbatim" = true))]
    confirmation: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Deleted {
    project_id: SpaceId,
    deleted_at: Timestamp,
}

pub(super) fn delete_project(
    context: &Context<'_>,
    writing: &mut Writing,
    input: DeleteProject,
) -> Result<Timestamp> {
    let name = super::name(context.view)?;
    if input.confirmation != name {
        return Err(OpError::new(
            "confirmation_mismatch",
            format!("confirmation must be the project's name, {name:?}"),
            "Nothing was deleted. Give the name exactly.",
        ));
    }
    writing.fact(&Trashed { deleted: true });
    Ok(context.now)
}

pub(super) fn deleted(context: &Context<'_>, deleted_at: Timestamp) -> Result<Deleted> {
    Ok(Deleted { project_id: context.view.space(), deleted_at })
}

/// The deleted projects that have something left to restore.
pub(crate) fn contents(view: View<'_>) -> Result<Vec<SpaceId>> {
    let mut projects = Vec::new();
    for view in view.spaces()?.iter().map(|space| view.of(space.id)) {
        if is_deleted(view)?
            && view.get(WAITING, ())?.is_none_or(|(_, since)| since != Timestamp(u64::MAX))
        {
            projects.push(view.space());
        }
    }
    Ok(projects)
}

/// List the deleted projects that can still be restored.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ListTrash {
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct InTrash {
    id: SpaceId,
    name: String,
    deleted_at: Option<Timestamp>,
    /// On this device.
    purge_at: Timestamp,
    /// Entries that the deletion had not seen.
    unseen_entries: u64,
    /// Whether the caller may bring it back.
    restorable: bool,
}

pub(super) fn list_trash(context: &Context<'_>, input: ListTrash) -> Result<Page<InTrash>> {
    let rows = contents(context.view)?
        .into_iter()
        .map(|id| malote_store::Row { key: id.0.into(), value: id });
    input.paging.page_of(context, rows.collect(), |id| {
        let view = context.view.of(id);
        let deletion = view.scan(DELETIONS, ()).backwards().first()?;
        let seen =
            deletion.as_ref().map(|origin| view.past(origin.order.entry())).transpose()?.flatten();
        Ok(InTrash {
            id,
            name: super::name(view)?,
            deleted_at: deletion.map(|origin| origin.time),
            purge_at: view.get(WAITING, ())?.map_or(context.now, |(_, since)| since) + KEPT,
            restorable: context.caller.role_in(id).min(Some(context.in_project(id).device_role()?))
                == Some(Role::Owner),
            unseen_entries: view.held()?.clock.count_beyond(&seen.unwrap_or_default()),
        })
    })
}

/// Bring a project back from the trash, on every device.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RestoreProject {
    /// Its id or name, as list_trash shows it.
    project_id: String,
}

pub(super) fn restore_project(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RestoreProject,
) -> Result<()> {
    let (id, mut found) = (Id::new(&input.project_id), Vec::new());
    for project in contents(context.view)? {
        if id.matches(&project.0) || super::name(context.view.of(project))? == input.project_id {
            found.push(project);
        }
    }
    writing.space = id.only(found, "projectId", "list_trash")?;
    writing.fact(&Trashed { deleted: false });
    Ok(())
}

pub(super) fn restored(context: &Context<'_>, (): ()) -> Result<Project> {
    super::show(context)
}
