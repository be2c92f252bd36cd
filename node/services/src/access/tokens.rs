//! Tokens, of which a session is one. Only their hashes are kept.

use std::time::Duration;

use data_encoding::BASE64URL_NOPAD;
use malote_api::{
    Code, OpError, OpName, Result,
    access::{
        accounts::Account,
        tokens::{
            CreateAuthToken, EnableAuthToken, IssuedToken, ListAuthTokens, RevokeAuthToken,
            TokenInfo, TokenKind, TokenRole,
        },
    },
    hint,
    input::{Id, MAX_NAME, clean_name},
};
use malote_records::{Context, projects};
use malote_store::{Draft, Local, RecordId, SpaceId, Table, Timestamp, View};
use malote_worktree::Workplace;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::{accounts, dashboard};
use crate::{CallScope, Later, Machine};

/// In the device's space, by id.
const TOKENS: Table<Token, Local> = Table::new("access.tokens");
const LAST_USED: Table<Timestamp, Local> = Table::new("access.used");
pub const SESSION_LASTS: Duration = Duration::from_secs(14 * 86_400);
/// The person at this machine, as the CLI names them too.
pub(super) const OPERATOR: &str = "operator";
const MOST_HOURS: f64 = 876_000.0;

#[derive(Serialize, Deserialize)]
pub(super) struct Token {
    pub info: TokenInfo,
    pub author: String,
    #[serde(with = "serde_bytes")]
    pub hash: [u8; 32],
    /// Whether it is a session that a link of `malote dashboard` started.
    #[serde(default)]
    pub is_local: bool,
    /// The dashboard's port, at which alone such a session works.
    #[serde(default)]
    pub port: Option<u16>,
    /// False for those of 0.1.0, whose sessions a browser sent to every port of the host.
    #[serde(default)]
    is_kept_from_browser_cookies: bool,
}

impl Token {
    pub fn is_exposed_session(&self) -> bool {
        (self.is_local || self.info.account_id.is_some()) && !self.is_kept_from_browser_cookies
    }

    pub fn put(&self, draft: &mut Draft) {
        draft.put_local(SpaceId::DEVICE, TOKENS, self.info.id, self);
    }
}

fn new_info(
    machine: &mut Machine,
    name: String,
    token_type: TokenKind,
    role: TokenRole,
) -> TokenInfo {
    TokenInfo {
        id: machine.draft().new_id(),
        account_id: None,
        token_prefix: String::new(),
        name,
        token_type,
        role,
        project_id: None,
        project_ids: None,
        agent_name: None,
        created_at: machine.now,
        expires_at: None,
        last_used_at: None,
        revoked_at: None,
        revoked_by: None,
        switched_off_at: None,
    }
}

fn issue(machine: &mut Machine, mut info: TokenInfo, is_local: bool) -> Result<IssuedToken> {
    let kind = ["usr", "agt", "dev"][info.token_type as usize];
    let token =
        format!("malote_{kind}_{}", BASE64URL_NOPAD.encode(&machine.host.rng.random::<[u8; 24]>()));
    info.token_prefix = format!("{token:.15}");
    let author = format!("{:.MAX_NAME$}", info.agent_name.as_ref().unwrap_or(&info.name));
    let port = dashboard::port(machine)?.filter(|_| is_local);
    let hash = super::hash(&token);
    let kept = Token { info, author, hash, is_local, port, is_kept_from_browser_cookies: true };
    super::change(machine, |draft| kept.put(draft))?;
    Ok(IssuedToken { token, token_info: kept.info })
}

pub(super) fn all(view: View<'_>) -> Result<Vec<Token>> {
    Ok(view.of(SpaceId::DEVICE).scan(TOKENS, ()).all()?)
}

pub(crate) fn note_use(draft: &mut Draft, token: RecordId, time: Timestamp) {
    draft.put_local(SpaceId::DEVICE, LAST_USED, token, &time);
}

pub(super) fn start_session(machine: &mut Machine, account: &Account) -> Result<IssuedToken> {
    let role = if account.admin { TokenRole::Owner } else { TokenRole::Observer };
    let info = new_info(machine, account.username.clone(), TokenKind::UserSession, role);
    issue(
        machine,
        TokenInfo {
            account_id: Some(account.id),
            expires_at: Some(machine.now + SESSION_LASTS),
            ..info
        },
        false,
    )
}

pub(super) fn start_local_session(machine: &mut Machine) -> Result<IssuedToken> {
    let info = new_info(machine, "dashboard".into(), TokenKind::UserSession, TokenRole::Owner);
    issue(
        machine,
        TokenInfo {
            agent_name: Some(OPERATOR.into()),
            expires_at: Some(machine.now + SESSION_LASTS),
            ..info
        },
        true,
    )
}

/// Revokes those that stand and are picked, and returns them.
pub(super) fn end(
    machine: &mut Machine,
    by: &str,
    picks: impl Fn(&Token) -> bool,
) -> Result<Vec<TokenInfo>> {
    let mut ended = all(machine.store.view(SpaceId::DEVICE))?;
    let now = machine.now;
    ended.retain(|token| token.info.revoked_at.is_none() && picks(token));
    super::change(machine, |draft| {
        for token in &mut ended {
            token.info.revoked_at = Some(now);
            token.info.revoked_by = Some(by.into());
            token.put(draft);
        }
    })?;
    Ok(ended.into_iter().map(|token| token.info).collect())
}

pub fn drop_old_sessions(machine: &mut Machine) -> Result<()> {
    for token in all(machine.store.view(SpaceId::DEVICE))? {
        let Token { info, is_local, .. } = &token;
        let is_over = token.is_exposed_session() || !info.stands(machine.now);
        if (*is_local || info.account_id.is_some()) && is_over {
            machine.defer(|draft| {
                draft.remove_local(SpaceId::DEVICE, TOKENS, info.id);
                draft.remove_local(SpaceId::DEVICE, LAST_USED, info.id);
            });
        }
    }
    Ok(())
}

/// A name that its holder writes under.
pub(super) fn author(given: &str, field: &str, most: usize) -> Result<String> {
    let name = clean_name(given, field, most)?;
    (name != "*")
        .then_some(name)
        .ok_or_else(|| OpError::invalid(field, "cannot be *, which stands for everyone"))
}

pub fn create(
    machine: &mut Machine,
    scope: CallScope,
    input: CreateAuthToken,
) -> Result<Later<IssuedToken>> {
    let is_scoped = input.project_id.is_some() || input.only.is_some();
    let resolve = |given: String| {
        let view = machine.view_for(&scope);
        let project = projects::resolve(view, Some(&given), &Workplace::default())?;
        super::check_shared(view.of(project), "only").map(|()| project)
    };
    let named = input.only.unwrap_or_else(|| Vec::from_iter(input.project_id));
    let projects: Vec<_> = named.into_iter().map(resolve).collect::<Result<_>>()?;
    if is_scoped && projects.is_empty() {
        return Err(OpError::invalid("only", "must name a project"));
    }
    if input.expires_in_hours.is_some_and(|hours| hours <= 0.0 || hours > MOST_HOURS) {
        return Err(OpError::invalid(
            "expiresInHours",
            format!("must be over 0, and at most {MOST_HOURS}"),
        ));
    }
    let info = TokenInfo {
        project_id: projects.first().copied(),
        project_ids: is_scoped.then_some(projects),
        agent_name: input
            .agent_name
            .map(|name| author(&name, "agentName", MAX_NAME))
            .transpose()?,
        expires_at: input
            .expires_in_hours
            .map(|hours| machine.now + Duration::from_secs_f64(hours * 3600.0)),
        ..new_info(machine, author(&input.name, "name", 100)?, input.token_type, input.role)
    };
    issue(machine, info, false).map(Later::Now)
}

pub fn list(context: &Context<'_>, input: ListAuthTokens) -> Result<Vec<TokenInfo>> {
    let project = input
        .project_id
        .map(|given| projects::resolve(context.view, Some(&given), &Workplace::default()))
        .transpose()?;
    let mut infos: Vec<_> = all(context.view)?.into_iter().map(|token| token.info).collect();
    infos.retain(|info| {
        (input.include_revoked || info.revoked_at.is_none())
            && project
                .zip(info.project_ids.as_ref())
                .is_none_or(|(wanted, own)| own.contains(&wanted))
    });
    infos.sort_by_key(|info| std::cmp::Reverse(info.created_at));
    input.window.list(context, infos.into_iter().map(Ok), |mut info| {
        info.project_id.take_if(|id| !context.view.sees(*id));
        info.project_ids.iter_mut().for_each(|ids| ids.retain(|&id| context.view.sees(id)));
        Ok(TokenInfo { last_used_at: context.view.get(LAST_USED, info.id)?, ..info })
    })
}

fn absent() -> OpError {
    OpError::new(
        Code::TokenNotFound,
        "tokenId names no token that stands",
        hint!("{} shows them.", ListAuthTokens),
    )
}

/// One that was not revoked, by its name or else its id.
fn find(machine: &Machine, given: &str) -> Result<Token> {
    let id = Id::new(given);
    let mut live = all(machine.store.view(SpaceId::DEVICE))?;
    live.retain(|token| token.info.revoked_at.is_none());
    let is_name = live.iter().any(|token| token.info.name == given);
    live.retain(|it| if is_name { it.info.name == given } else { id.matches(&it.info.id.0) });
    live.first().ok_or_else(absent)?;
    id.only(live, "tokenId", OpName::of::<ListAuthTokens>())
}

pub fn revoke(
    machine: &mut Machine,
    scope: CallScope,
    input: RevokeAuthToken,
) -> Result<Later<TokenInfo>> {
    let found = find(machine, &input.token_id)?.info.id;
    let by = input.revoked_by.filter(|_| scope.caller.remote.is_none()).unwrap_or(scope.agent);
    end(machine, &clean_name(&by, "revokedBy", 100)?, |token| token.info.id == found)?
        .pop()
        .map(Later::Now)
        .ok_or_else(absent)
}

pub fn enable(
    machine: &mut Machine,
    _: CallScope,
    input: EnableAuthToken,
) -> Result<Later<TokenInfo>> {
    let mut token = find(machine, &input.token_id)?;
    if !token.info.stands(machine.now) {
        let hint = "Make a new one with `malote token create`.";
        return Err(OpError::new(Code::TokenNotFound, "tokenId names one that has expired", hint));
    }
    if let Some(id) = token.info.account_id {
        let account = accounts::find(machine.store.view(SpaceId::DEVICE), &id.to_string())?;
        if !account.is_active() {
            let hint = format!("Run `malote account enable {}` first.", account.username);
            let error = OpError::invalid("tokenId", "is a session of an account that is disabled");
            return Err(error.with_hint(hint));
        }
    }
    token.info.switched_off_at = None;
    super::change(machine, |draft| token.put(draft))?;
    Ok(Later::Now(token.info))
}
