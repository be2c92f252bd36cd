//! Deleted projects. One waits in the trash on each device for 30 days from when its last entry
//! came there, so work that the deletion had not seen gets its own 30 days.

use std::time::Duration;

use malote_api::{
    Code, OpError, OpName, Result,
    input::Id,
    page::ListPage,
    projects::{DeleteProject, DeletedProject, ListTrash, Project, RestoreProject, TrashedProject},
};
use malote_base::Language;
use malote_store::{
    Applied, Fact, Local, Origin, Projection, Role, SpaceId, Table, Timestamp, View,
};
use serde::{Deserialize, Serialize};

use crate::{Context, Writing};

pub const KEPT: Duration = Duration::from_secs(30 * 24 * 3600);

/// By order: the deletions that no restoring has seen.
const DELETIONS: Table<Origin> = Table::new("project.deleted");
/// How many entries a deleted project had when it last grew, and when that was.
pub const WAITING: Table<(u64, Timestamp), Local> = Table::new("project.waiting");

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

pub(super) fn describe(language: Language, entry: &malote_store::Entry) -> Option<&'static str> {
    entry.facts().next().map(|Trashed { deleted }| {
        if deleted {
            language.pick("deleted the project", "excluiu o projeto")
        } else {
            language.pick("restored the project", "restaurou o projeto")
        }
    })
}

pub fn is_deleted(view: View<'_>) -> Result<bool> {
    Ok(view.scan(DELETIONS, ()).first()?.is_some())
}

pub fn delete_project(
    context: &Context<'_>,
    writing: &mut Writing,
    input: DeleteProject,
) -> Result<Timestamp> {
    let name = super::name(context.view)?;
    if input.confirmation != name {
        return Err(OpError::new(
            Code::ConfirmationMismatch,
            format!("confirmation must be the project's name, {name:?}"),
            "Nothing was deleted. Give the name exactly.",
        ));
    }
    writing.fact(&Trashed { deleted: true });
    Ok(context.now)
}

pub fn deleted(context: &Context<'_>, deleted_at: Timestamp) -> Result<DeletedProject> {
    Ok(DeletedProject { project_id: context.view.space(), deleted_at })
}

/// The deleted projects that have something left to restore.
pub fn contents(view: View<'_>) -> Result<Vec<SpaceId>> {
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

pub fn list_trash(context: &Context<'_>, input: ListTrash) -> Result<ListPage<TrashedProject>> {
    let rows = contents(context.view)?
        .into_iter()
        .map(|id| malote_store::Row { key: id.0.into(), value: id });
    input.paging.page_of(context, rows.collect(), |id| {
        let view = context.view.of(id);
        let deletion = view.scan(DELETIONS, ()).backwards().first()?;
        let seen =
            deletion.as_ref().map(|origin| view.past(origin.order.entry())).transpose()?.flatten();
        Ok(TrashedProject {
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

pub fn restore_project(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RestoreProject,
) -> Result<()> {
    let id = Id::new(&input.project_id);
    let mut found = Vec::new();
    for project in contents(context.view)? {
        if id.matches(&project.0) || super::name(context.view.of(project))? == input.project_id {
            found.push(project);
        }
    }
    writing.space = id.only(found, "projectId", OpName::of::<ListTrash>())?;
    writing.fact(&Trashed { deleted: false });
    Ok(())
}

pub fn restored(context: &Context<'_>, (): ()) -> Result<Project> {
    super::show(context)
}
