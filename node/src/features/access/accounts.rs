//! People's accounts, their passwords, and signing in.

use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
};

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use malote_store::{Draft, Local, RecordId, Role, SpaceId, Table, Timestamp, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    switched_off,
    tokens::{self, Issued},
};
use crate::{
    OpError,
    context::Context,
    core::{Machine, Scope},
    error::Result,
    features::circle,
    input::{MAX_NAME, clean_name},
    operation::Later,
    page::Window,
};

/// In the device's space, by id.
const ACCOUNTS: Table<Account, Local> = Table::new("access.accounts");
const PASSWORDS: Table<String, Local> = Table::new("access.passwords");
const SHORTEST_PASSWORD: usize = 8;
const LONGEST_PASSWORD: usize = 1024;

/// A hash takes 19 MB, so they are made one at a time.
static HASHING: Mutex<()> = Mutex::new(());

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Active,
    Disabled,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Account {
    pub id: RecordId,
    pub username: String,
    pub display_name: String,
    /// Whether it is an owner of the whole node. Any other has the projects that it is a member of.
    pub admin: bool,
    status: Status,
    /// When a restore disabled it, if that is why it is.
    switched_off_at: Option<Timestamp>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl Account {
    pub fn is_active(&self) -> bool {
        self.status == Status::Active
    }

    pub fn is_switched_off(&self) -> bool {
        self.switched_off_at.is_some()
    }

    pub fn switch_off(self, draft: &mut Draft, now: Timestamp) {
        let account = Self { status: Status::Disabled, switched_off_at: Some(now), ..self };
        draft.put_local(SpaceId::DEVICE, ACCOUNTS, account.id, &account);
    }

    fn save(mut self, machine: &mut Machine, password: Option<String>) -> Result<Self> {
        self.updated_at = machine.now;
        super::change(machine, |draft| {
            draft.put_local(SpaceId::DEVICE, ACCOUNTS, self.id, &self);
            password.inspect(|hash| draft.put_local(SpaceId::DEVICE, PASSWORDS, self.id, hash));
        })?;
        Ok(self)
    }

    /// Ends its sessions, but the caller's own.
    fn sign_out_others(&self, machine: &mut Machine, scope: &Scope) -> Result<()> {
        let own = scope.caller.credential().map(|credential| credential.id);
        tokens::end(machine, &scope.agent, |it| {
            it.info.account_id == Some(self.id) && Some(it.info.id) != own
        })
        .map(drop)
    }
}

pub(super) fn all(view: View<'_>) -> Result<Vec<Account>> {
    Ok(view.of(SpaceId::DEVICE).scan(ACCOUNTS, ()).all()?)
}

fn named(view: View<'_>, given: &str) -> Result<Option<Account>> {
    let given = given.to_lowercase();
    Ok(all(view)?.into_iter().find(|it| it.username == given || it.id.to_string() == given))
}

pub(super) fn find(view: View<'_>, given: &str) -> Result<Account> {
    named(view, given)?.ok_or_else(|| {
        OpError::new("not_found", "there is no such account", "`list_accounts` shows them.")
    })
}

fn password_of(machine: &Machine, account: RecordId) -> Result<Option<String>> {
    Ok(machine.store.view(SpaceId::DEVICE).get(PASSWORDS, account)?)
}

fn hashed(password: &str, field: &str) -> Result<String> {
    if password.chars().count() < SHORTEST_PASSWORD {
        return Err(OpError::invalid(
            field,
            format!("must have at least {SHORTEST_PASSWORD} characters"),
        ));
    }
    let _turn = HASHING.lock().unwrap_or_else(PoisonError::into_inner);
    Ok(Argon2::default().hash_password(password.as_bytes()).map_err(OpError::internal)?.to_string())
}

fn wrong_password() -> OpError {
    OpError::new(
        "invalid_credentials",
        "the name or the password is wrong",
        "Try again, or ask an owner of this node.",
    )
}

fn verify(password: &str, hash: Option<&str>) -> Result<()> {
    let Some(hash) = hash else {
        // As slow as a real check, so that the time does not tell which names exist.
        return hashed("no such account", "password").and(Err(wrong_password()));
    };
    let hash = PasswordHash::new(hash).map_err(OpError::internal)?;
    let _turn = HASHING.lock().unwrap_or_else(PoisonError::into_inner);
    Argon2::default().verify_password(password.as_bytes(), &hash).map_err(|_| wrong_password())
}

/// Make an account with which a person signs in to this node.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct CreateAccount {
    /// In any letter case. It is the author of the account's writes.
    #[schemars(length(max = MAX_NAME))]
    username: String,
    /// At least 8 characters.
    #[schemars(length(max = LONGEST_PASSWORD), extend("x-exact" = true))]
    password: String,
    #[schemars(length(max = MAX_NAME))]
    display_name: Option<String>,
    /// Whether it owns the whole node. By default only the first does.
    admin: Option<bool>,
    /// Refuse if there is any account.
    #[serde(default)]
    first_only: bool,
}

pub(super) fn create(_: &mut Machine, _: Scope, input: CreateAccount) -> Result<Later<Account>> {
    let username = tokens::author(&input.username.to_lowercase(), "username", MAX_NAME)?;
    let display_name = clean_name(
        input.display_name.as_ref().unwrap_or(&input.username),
        "displayName",
        MAX_NAME,
    )?;
    Ok(Later::job(move || {
        let password = hashed(&input.password, "password")?;
        Ok(move |machine: &mut Machine| {
            let view = machine.store.view(SpaceId::DEVICE);
            let is_first = all(view)?.is_empty();
            if input.first_only && !is_first {
                return Err(OpError::new(
                    "registration_closed",
                    "this node has an account already",
                    "Use `create_account`.",
                ));
            } else if named(view, &username)?.is_some() {
                return Err(OpError::new(
                    "username_taken",
                    "username is another account's",
                    "Choose another.",
                ));
            }
            let (id, now, admin) =
                (machine.draft().new_id(), machine.now, input.admin.unwrap_or(is_first));
            Account {
                id,
                username,
                display_name,
                admin,
                status: Status::Active,
                switched_off_at: None,
                created_at: now,
                updated_at: now,
            }
            .save(machine, Some(password))
        })
    }))
}

/// List this node's accounts, oldest first.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ListAccounts {
    #[serde(flatten)]
    window: Window,
}

pub(super) fn list(context: &Context<'_>, input: ListAccounts) -> Result<Vec<Account>> {
    let mut accounts = all(context.view)?;
    accounts.sort_by_key(|account| account.created_at);
    input.window.list(context, accounts.into_iter().map(Ok), Ok)
}

/// Disable an account, which ends its sessions at once, or enable it again.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct SetAccountStatus {
    /// Its id or username.
    account_id: String,
    status: Status,
}

pub(super) fn set_status(
    machine: &mut Machine,
    scope: Scope,
    input: SetAccountStatus,
) -> Result<Later<Account>> {
    let account = Account {
        status: input.status,
        switched_off_at: None,
        ..find(machine.view_for(&scope), &input.account_id)?
    };
    tokens::end(machine, &scope.agent, |it| {
        it.info.account_id == Some(account.id) && !account.is_active()
    })?;
    account.save(machine, None).map(Later::Now)
}

/// `current` is checked first, if it is given.
fn set_password(
    machine: &Machine,
    scope: Scope,
    account: &str,
    current: Option<String>,
    (new, field): (String, &'static str),
) -> Result<Later<Account>> {
    let id = find(machine.view_for(&scope), account)?.id;
    let old = password_of(machine, id)?;
    Ok(Later::job(move || {
        current.as_ref().map_or(Ok(()), |current| verify(current, old.as_deref()))?;
        let new = hashed(&new, field)?;
        Ok(move |machine: &mut Machine| {
            if current.is_some() && password_of(machine, id)? != old {
                return Err(wrong_password());
            }
            let account = find(machine.view_for(&scope), &id.to_string())?;
            account.sign_out_others(machine, &scope)?;
            account.save(machine, Some(new))
        })
    }))
}

/// Set an account's password, and end its sessions.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ResetPassword {
    /// Its id or username.
    account_id: String,
    #[schemars(length(max = LONGEST_PASSWORD), extend("x-exact" = true))]
    password: String,
}

pub(super) fn reset_password(
    machine: &mut Machine,
    scope: Scope,
    input: ResetPassword,
) -> Result<Later<Account>> {
    set_password(machine, scope, &input.account_id, None, (input.password, "password"))
}

/// Change the password of the account that is signed in, and end its other sessions.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ChangePassword {
    #[schemars(length(max = LONGEST_PASSWORD), extend("x-exact" = true))]
    current_password: String,
    #[schemars(length(max = LONGEST_PASSWORD), extend("x-exact" = true))]
    new_password: String,
}

/// The caller's session and its account.
fn session(scope: &Scope) -> Result<(RecordId, RecordId)> {
    let session = scope.caller.credential().and_then(|it| Some((it.id, it.account?)));
    session.ok_or_else(|| {
        OpError::new(
            "no_session",
            "this caller is not signed in to an account",
            "A token is ended by `revoke_auth_token`.",
        )
    })
}

pub(super) fn change_password(
    machine: &mut Machine,
    scope: Scope,
    input: ChangePassword,
) -> Result<Later<Account>> {
    let account = session(&scope)?.1.to_string();
    set_password(
        machine,
        scope,
        &account,
        Some(input.current_password),
        (input.new_password, "newPassword"),
    )
}

/// Start a session of 14 days. Only `POST /api/auth/login` reaches this.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SignIn {
    #[schemars(length(max = MAX_NAME))]
    username: String,
    #[schemars(length(max = LONGEST_PASSWORD), extend("x-exact" = true))]
    password: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Session {
    #[serde(flatten)]
    issued: Issued,
    account: Account,
}

pub(super) fn sign_in(
    machine: &mut Machine,
    scope: Scope,
    input: SignIn,
) -> Result<Later<Session>> {
    let account = named(machine.view_for(&scope), &input.username)?;
    let hash = account.as_ref().map(|it| password_of(machine, it.id)).transpose()?.flatten();
    // A name that is no account's may be a password that was typed in the wrong place.
    if let Some((call, account)) = machine.audit.current.as_mut().zip(account) {
        call.agent = Some(account.username);
    }
    Ok(Later::job(move || {
        verify(&input.password, hash.as_deref())?;
        Ok(move |machine: &mut Machine| {
            let account = find(machine.view_for(&scope), &input.username)?;
            if account.is_switched_off() {
                let command = format!("account enable {}", account.username);
                return Err(switched_off::refusal("invalid_credentials", "account", &command));
            }
            if !account.is_active() || password_of(machine, account.id)? != hash {
                return Err(wrong_password());
            }
            Ok(Session { issued: tokens::start_session(machine, &account)?, account })
        })
    }))
}

/// End the session that this call comes with.
#[derive(Deserialize, JsonSchema)]
pub(super) struct SignOut {}

pub(super) fn sign_out(machine: &mut Machine, scope: Scope, _: SignOut) -> Result<Later<Account>> {
    let (session, account) = session(&scope)?;
    tokens::end(machine, &scope.agent, |it| it.info.id == session)?;
    find(machine.view_for(&scope), &account.to_string()).map(Later::Now)
}

/// Show who the caller is to this node, and what it may do.
#[derive(Deserialize, JsonSchema)]
pub(super) struct GetMe {}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Me {
    authenticated: bool,
    name: String,
    role: Role,
    /// Its role in each project, if it is limited to some.
    #[schemars(with = "Option<BTreeMap<String, Role>>")]
    projects: Option<BTreeMap<SpaceId, Role>>,
    token_id: Option<RecordId>,
    expires_at: Option<Timestamp>,
    account: Option<Account>,
    /// The name of this node's device.
    device: String,
    /// What that device's place in the circle allows.
    device_may: DeviceRights,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DeviceRights {
    make_projects: bool,
    /// Pair, revoke, and change a device's access.
    manage_circle: bool,
}

pub(super) fn get_me(context: &Context<'_>, _: GetMe) -> Result<Me> {
    let credential = context.caller.credential();
    let unmade = SpaceId::from(RecordId::derived("unmade project", &()));
    let mut projects = credential.and_then(|it| it.projects.clone());
    projects.iter_mut().for_each(|own| own.retain(|&id, _| context.view.sees(id)));
    Ok(Me {
        authenticated: credential.is_some(),
        name: context.agent.into(),
        role: context.caller.role,
        projects,
        token_id: credential.map(|it| it.id),
        expires_at: credential.and_then(|it| it.expires),
        account: credential
            .and_then(|it| it.account)
            .map(|id| context.view.require(ACCOUNTS, id))
            .transpose()?,
        device: context.device_name(context.device)?,
        device_may: DeviceRights {
            make_projects: context
                .store
                .view(unmade)
                .may_write_as(context.device, Role::Collaborator)?,
            manage_circle: circle::is_full_owner(context.store)?,
        },
    })
}
