//! People's accounts, their passwords, and signing in.

use std::sync::{Mutex, PoisonError};

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use malote_api::{
    Code, OpError, Result,
    access::{
        accounts::{
            Account, AccountSession, AccountStatus, ChangePassword, CreateAccount, DeviceRights,
            GetMe, ListAccounts, Me, ResetPassword, SetAccountStatus, SignIn, SignOut,
        },
        tokens::RevokeAuthToken,
    },
    hint,
    input::{MAX_NAME, clean_name},
};
use malote_records::Context;
use malote_store::{Draft, Local, RecordId, Role, SpaceId, Table, Timestamp, View};

use super::{switched_off, tokens};
use crate::{CallScope, Later, Machine, circle};

/// In the device's space, by id.
const ACCOUNTS: Table<Account, Local> = Table::new("access.accounts");
const PASSWORDS: Table<String, Local> = Table::new("access.passwords");
const SHORTEST_PASSWORD: usize = 8;

/// A hash takes 19 MB, so they are made one at a time.
static HASHING: Mutex<()> = Mutex::new(());

pub(super) fn switch_off(draft: &mut Draft, account: Account, now: Timestamp) {
    let account =
        Account { status: AccountStatus::Disabled, switched_off_at: Some(now), ..account };
    draft.put_local(SpaceId::DEVICE, ACCOUNTS, account.id, &account);
}

fn save(machine: &mut Machine, mut account: Account, password: Option<String>) -> Result<Account> {
    account.updated_at = machine.now;
    super::change(machine, |draft| {
        draft.put_local(SpaceId::DEVICE, ACCOUNTS, account.id, &account);
        password.inspect(|hash| draft.put_local(SpaceId::DEVICE, PASSWORDS, account.id, hash));
    })?;
    Ok(account)
}

/// Ends its sessions, but the caller's own.
fn sign_out_others(machine: &mut Machine, scope: &CallScope, account: &Account) -> Result<()> {
    let own = scope.caller.credential().map(|credential| credential.id);
    tokens::end(machine, &scope.agent, |it| {
        it.info.account_id == Some(account.id) && Some(it.info.id) != own
    })
    .map(drop)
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
        OpError::new(
            Code::NotFound,
            "there is no such account",
            hint!("{} shows them.", ListAccounts),
        )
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
        Code::InvalidCredentials,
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

pub fn create(_: &mut Machine, _: CallScope, input: CreateAccount) -> Result<Later<Account>> {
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
                    Code::RegistrationClosed,
                    "this node has an account already",
                    hint!("Use {}.", CreateAccount),
                ));
            } else if named(view, &username)?.is_some() {
                return Err(OpError::new(
                    Code::UsernameTaken,
                    "username is another account's",
                    "Choose another.",
                ));
            }
            let id = machine.draft().new_id();
            let now = machine.now;
            let admin = input.admin.unwrap_or(is_first);
            save(
                machine,
                Account {
                    id,
                    username,
                    display_name,
                    admin,
                    status: AccountStatus::Active,
                    switched_off_at: None,
                    created_at: now,
                    updated_at: now,
                },
                Some(password),
            )
        })
    }))
}

pub fn list(context: &Context<'_>, input: ListAccounts) -> Result<Vec<Account>> {
    let mut accounts = all(context.view)?;
    accounts.sort_by_key(|account| account.created_at);
    input.window.list(context, accounts.into_iter().map(Ok), Ok)
}

pub fn set_status(
    machine: &mut Machine,
    scope: CallScope,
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
    save(machine, account, None).map(Later::Now)
}

/// `current` is checked first, if it is given.
fn set_password(
    machine: &Machine,
    scope: CallScope,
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
            sign_out_others(machine, &scope, &account)?;
            save(machine, account, Some(new))
        })
    }))
}

pub fn reset_password(
    machine: &mut Machine,
    scope: CallScope,
    input: ResetPassword,
) -> Result<Later<Account>> {
    set_password(machine, scope, &input.account_id, None, (input.password, "password"))
}

/// The caller's session and its account.
fn session(scope: &CallScope) -> Result<(RecordId, RecordId)> {
    let session = scope.caller.credential().and_then(|it| Some((it.id, it.account?)));
    session.ok_or_else(|| {
        OpError::new(
            Code::NoSession,
            "this caller is not signed in to an account",
            hint!("A token is ended by {}.", RevokeAuthToken),
        )
    })
}

pub fn change_password(
    machine: &mut Machine,
    scope: CallScope,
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

pub fn sign_in(
    machine: &mut Machine,
    scope: CallScope,
    input: SignIn,
) -> Result<Later<AccountSession>> {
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
                return Err(switched_off::refusal(Code::InvalidCredentials, "account", &command));
            }
            if !account.is_active() || password_of(machine, account.id)? != hash {
                return Err(wrong_password());
            }
            Ok(AccountSession { issued: tokens::start_session(machine, &account)?, account })
        })
    }))
}

pub fn sign_out(machine: &mut Machine, scope: CallScope, _: SignOut) -> Result<Later<Account>> {
    let (session, account) = session(&scope)?;
    tokens::end(machine, &scope.agent, |it| it.info.id == session)?;
    find(machine.view_for(&scope), &account.to_string()).map(Later::Now)
}

pub fn get_me(context: &Context<'_>, _: GetMe) -> Result<Me> {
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
