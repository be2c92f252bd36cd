//! Which accounts have a project, and in what role.

use malote_store::{Local, RecordId, Role, SpaceId, Table, Timestamp, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::accounts::{self, Account};
use crate::{
    OpError,
    context::Context,
    core::{Machine, Scope},
    error::Result,
    operation::Later,
    page::Window,
};

/// In the device's space, by project and account.
const MEMBERS: Table<Member, Local> = Table::new("access.members");

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Member {
    pub project_id: SpaceId,
    pub account_id: RecordId,
    pub role: Role,
    username: String,
    display_name: String,
    created_at: Timestamp,
    updated_at: Timestamp,
}

/// A member, with the rights that its account really has.
#[derive(Serialize, JsonSchema)]
pub(super) struct Membership {
    #[serde(flatten)]
    member: Member,
    /// Whether it owns the whole node, and so is an owner here whatever role it was given.
    admin: bool,
    /// False while its account is disabled, when it can do nothing.
    active: bool,
}

impl Membership {
    fn of(mut member: Member, account: &Account) -> Self {
        if account.admin {
            member.role = Role::Owner;
        }
        Self { member, admin: account.admin, active: account.is_active() }
    }
}

fn note_owner(machine: &mut Machine, account: &Account) {
    if account.admin {
        let name = &account.username;
        machine.notes.push(format!("{name} owns the node, and stays an owner of every project."));
    }
}

pub(super) fn all(view: View<'_>) -> Result<Vec<Member>> {
    Ok(view.of(SpaceId::DEVICE).scan(MEMBERS, ()).all()?)
}

/// List the accounts of this node that are members of the project.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ListProjectMembers {
    #[serde(flatten)]
    window: Window,
}

pub(super) fn list(context: &Context<'_>, input: ListProjectMembers) -> Result<Vec<Membership>> {
    input.window.list(
        context,
        context.view.of(SpaceId::DEVICE).scan(MEMBERS, context.view.space()).values()?,
        |member| {
            let account = accounts::find(context.view, &member.account_id.to_string())?;
            Ok(Membership::of(member, &account))
        },
    )
}

/// Give an account of this node the project, or another role in it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AddProjectMember {
    /// Its id or username; also called username.
    #[schemars(extend("x-alias" = "username"))]
    account_id: String,
    /// Defaults to the one it has, or else to collaborator.
    role: Option<Role>,
}

pub(super) fn add(
    machine: &mut Machine,
    scope: Scope,
    input: AddProjectMember,
) -> Result<Later<Membership>> {
    super::check_shared(machine.view_for(&scope), "projectId")?;
    let view = machine.view_for(&scope).of(SpaceId::DEVICE);
    let account = accounts::find(view, &input.account_id)?;
    let key = (scope.space, account.id);
    let old = view.get(MEMBERS, key)?;
    let member = Member {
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

/// Take the project from an account, at once.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RemoveProjectMember {
    /// Its id or username.
    account_id: String,
}

pub(super) fn remove(
    machine: &mut Machine,
    scope: Scope,
    input: RemoveProjectMember,
) -> Result<Later<Membership>> {
    let view = machine.view_for(&scope).of(SpaceId::DEVICE);
    let account = accounts::find(view, &input.account_id)?;
    let key = (scope.space, account.id);
    let absent = || {
        OpError::new("not_found", "that account is no member", "`list_project_members` shows them.")
    };
    let member = view.get(MEMBERS, key)?.ok_or_else(absent)?;
    super::change(machine, |draft| draft.remove_local(SpaceId::DEVICE, MEMBERS, key))?;
    note_owner(machine, &account);
    Ok(Later::Now(Membership::of(member, &account)))
}
