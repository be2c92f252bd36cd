//! Which accounts have a project, and in what role.

use malote_api::{
    Code, OpError, Result,
    access::{
        accounts::Account,
        members::{
            AddProjectMember, ListProjectMembers, Membership, ProjectMember, RemoveProjectMember,
        },
    },
    hint,
};
use malote_records::Context;
use malote_store::{Local, Role, SpaceId, Table, View};

use super::accounts;
use crate::{CallScope, Later, Machine};

/// In the device's space, by project and account.
const MEMBERS: Table<ProjectMember, Local> = Table::new("access.members");

fn note_owner(machine: &mut Machine, account: &Account) {
    if account.admin {
        let name = &account.username;
        machine.notes.push(format!("{name} owns the node, and stays an owner of every project."));
    }
}

pub(super) fn all(view: View<'_>) -> Result<Vec<ProjectMember>> {
    Ok(view.of(SpaceId::DEVICE).scan(MEMBERS, ()).all()?)
}

pub fn list(context: &Context<'_>, input: ListProjectMembers) -> Result<Vec<Membership>> {
    input.window.list(
        context,
        context.view.of(SpaceId::DEVICE).scan(MEMBERS, context.view.space()).values()?,
        |member| {
            let account = accounts::find(context.view, &member.account_id.to_string())?;
            Ok(Membership::of(member, &account))
        },
    )
}

pub fn add(
    machine: &mut Machine,
    scope: CallScope,
    input: AddProjectMember,
) -> Result<Later<Membership>> {
    super::check_shared(machine.view_for(&scope), "projectId")?;
    let view = machine.view_for(&scope).of(SpaceId::DEVICE);
    let account = accounts::find(view, &input.account_id)?;
    let key = (scope.space, account.id);
    let old = view.get(MEMBERS, key)?;
    let member = ProjectMember {
        project_id: scope.space,
        account_id: account.id,
        role: input.role.or(old.as_ref().map(|old| old.role)).unwrap_or(Role::Collaborator),
        username: account.username.clone(),
        display_name: account.display_name.clone(),
        created_at: old.map_or(machine.now, |old| old.created_at),
        updated_at: machine.now,
    };
    super::change(machine, |draft| draft.put_local(SpaceId::DEVICE, MEMBERS, key, &member))?;
    note_owner(machine, &account);
    Ok(Later::Now(Membership::of(member, &account)))
}

pub fn remove(
    machine: &mut Machine,
    scope: CallScope,
    input: RemoveProjectMember,
) -> Result<Later<Membership>> {
    let view = machine.view_for(&scope).of(SpaceId::DEVICE);
    let account = accounts::find(view, &input.account_id)?;
    let key = (scope.space, account.id);
    let absent = || {
        OpError::new(
            Code::NotFound,
            "that account is no member",
            hint!("{} shows them.", ListProjectMembers),
        )
    };
    let member = view.get(MEMBERS, key)?.ok_or_else(absent)?;
    super::change(machine, |draft| draft.remove_local(SpaceId::DEVICE, MEMBERS, key))?;
    note_owner(machine, &account);
    Ok(Later::Now(Membership::of(member, &account)))
}
