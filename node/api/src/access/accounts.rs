//! People's accounts, and signing in.

use std::collections::BTreeMap;

use malote_store::{RecordId, Role, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tokens::IssuedToken;
use crate::{Op, input::MAX_NAME, page::Window};

const LONGEST_PASSWORD: usize = 1024;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AccountStatus {
    Active,
    Disabled,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Account {
    pub id: RecordId,
    pub username: String,
    pub display_name: String,
    /// Whether it is an owner of the whole node. Any other has the projects that it is a member of.
    pub admin: bool,
    pub status: AccountStatus,
    /// When a restore disabled it, if that is why it is.
    pub switched_off_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Account {
    pub fn is_active(&self) -> bool {
        self.status == AccountStatus::Active
    }

    pub fn is_switched_off(&self) -> bool {
        self.switched_off_at.is_some()
    }
}

/// Make an account with which a person signs in to this node.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateAccount {
    /// In any letter case. It is the author of the account's writes.
    #[schemars(length(max = MAX_NAME))]
    pub username: String,
    /// At least 8 characters.
    #[schemars(length(max = LONGEST_PASSWORD), extend("x-exact" = true))]
    pub password: String,
    #[schemars(length(max = MAX_NAME))]
    pub display_name: Option<String>,
    /// Whether it owns the whole node. By default only the first does.
    pub admin: Option<bool>,
    /// Refuse if there is any account.
    #[serde(default)]
    pub first_only: bool,
}

impl Op for CreateAccount {
    const NAME: &str = "create_account";
    type Output = Account;
}

/// List this node's accounts, oldest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ListAccounts {
    #[serde(flatten)]
    pub window: Window,
}

impl Op for ListAccounts {
    const NAME: &str = "list_accounts";
    type Output = Vec<Account>;
}

/// Disable an account, which ends its sessions at once, or enable it again.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetAccountStatus {
    /// Its id or username.
    pub account_id: String,
    pub status: AccountStatus,
}

impl Op for SetAccountStatus {
    const NAME: &str = "set_account_status";
    type Output = Account;
}

/// Set an account's password, and end its sessions.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResetPassword {
    /// Its id or username.
    pub account_id: String,
    #[schemars(length(max = LONGEST_PASSWORD), extend("x-exact" = true))]
    pub password: String,
}

impl Op for ResetPassword {
    const NAME: &str = "reset_password";
    type Output = Account;
}

/// Change the password of the account that is signed in, and end its other sessions.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangePassword {
    #[schemars(length(max = LONGEST_PASSWORD), extend("x-exact" = true))]
    pub current_password: String,
    #[schemars(length(max = LONGEST_PASSWORD), extend("x-exact" = true))]
    pub new_password: String,
}

impl Op for ChangePassword {
    const NAME: &str = "change_password";
    type Output = Account;
}

/// Start a session of 14 days. Only `POST /api/auth/login` reaches this.
#[derive(Deserialize, JsonSchema)]
pub struct SignIn {
    #[schemars(length(max = MAX_NAME))]
    pub username: String,
    #[schemars(length(max = LONGEST_PASSWORD), extend("x-exact" = true))]
    pub password: String,
}

impl Op for SignIn {
    const NAME: &str = "sign_in";
    type Output = AccountSession;
}

#[derive(Serialize, JsonSchema)]
pub struct AccountSession {
    #[serde(flatten)]
    pub issued: IssuedToken,
    pub account: Account,
}

/// End the session that this call comes with.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SignOut {}

impl Op for SignOut {
    const NAME: &str = "sign_out";
    type Output = Account;
}

/// Show who the caller is to this node, and what it may do.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetMe {}

impl Op for GetMe {
    const NAME: &str = "get_me";
    type Output = Me;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Me {
    pub authenticated: bool,
    pub name: String,
    pub role: Role,
    /// Its role in each project, if it is limited to some.
    #[schemars(with = "Option<BTreeMap<String, Role>>")]
    pub projects: Option<BTreeMap<SpaceId, Role>>,
    pub token_id: Option<RecordId>,
    pub expires_at: Option<Timestamp>,
    pub account: Option<Account>,
    /// The name of this node's device.
    pub device: String,
    /// What that device's place in the circle allows.
    pub device_may: DeviceRights,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeviceRights {
    pub make_projects: bool,
    /// Pair, revoke, and change a device's access.
    pub manage_circle: bool,
}
