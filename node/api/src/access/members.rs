//! Which accounts have a project.

use malote_store::{RecordId, Role, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::accounts::Account;
use crate::{Op, page::Window};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectMember {
    pub project_id: SpaceId,
    pub account_id: RecordId,
    pub role: Role,
    pub username: String,
    pub display_name: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// A member, with the rights that its account really has.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Membership {
    #[serde(flatten)]
    pub member: ProjectMember,
    /// Whether it owns the whole node, and so is an owner here whatever role it was given.
    pub admin: bool,
    /// False while its account is disabled, when it can do nothing.
    pub active: bool,
}

impl Membership {
    pub fn of(mut member: ProjectMember, account: &Account) -> Self {
        if account.admin {
            member.role = Role::Owner;
        }
        Self { member, admin: account.admin, active: account.is_active() }
    }
}

/// List the accounts of this node that are members of the project.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ListProjectMembers {
    #[serde(flatten)]
    pub window: Window,
}

impl Op for ListProjectMembers {
    const NAME: &str = "list_project_members";
    type Output = Vec<Membership>;
}

/// Give an account of this node the project, or another role in it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AddProjectMember {
    /// Its id or username; also called username.
    #[schemars(extend("x-alias" = "username"))]
    pub account_id: String,
    /// Defaults to the one it has, or else to collaborator.
    pub role: Option<Role>,
}

impl Op for AddProjectMember {
    const NAME: &str = "add_project_member";
    type Output = Membership;
}

/// Take the project from an account, at once.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RemoveProjectMember {
    /// Its id or username.
    pub account_id: String,
}

impl Op for RemoveProjectMember {
    const NAME: &str = "remove_project_member";
    type Output = Membership;
}
