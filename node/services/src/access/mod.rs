//! Who may come in over HTTP: tokens, accounts and their projects. All of it is this node's alone.

pub mod accounts;
pub mod dashboard;
pub mod members;
mod switched_off;
pub mod tokens;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use malote_api::{Code, OpError, Result, caller::Credential};
use malote_store::{Draft, RecordId, Role, SpaceId, Timestamp, View};
use sha2::{Digest, Sha256};
pub(crate) use switched_off::switch_off;
pub(crate) use tokens::note_use;
pub use tokens::{SESSION_LASTS, drop_old_sessions};

use crate::Machine;

/// How the names of its tables begin.
pub(crate) const TABLES: &str = "access.";

/// Writes rows that the door must hear of before the call is answered.
fn change(machine: &mut Machine, fill: impl FnOnce(&mut Draft)) -> Result<()> {
    machine.credentials_changed = true;
    machine.write_local(fill)
}

/// A credential could never reach a local project, so none is given one.
fn check_shared(project: View<'_>, field: &str) -> Result<()> {
    if project.is_shared()? {
        return Ok(());
    }
    Err(OpError::invalid(field, "names a local project, which no token or account can reach"))
}

/// A token is random, so a quick hash is enough.
fn hash(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}

/// Having looked at the dashboard does not count.
pub(crate) fn has_any(view: View<'_>) -> Result<bool> {
    Ok(tokens::all(view)?.iter().any(|token| !token.is_local) || !accounts::all(view)?.is_empty())
}

#[derive(Clone)]
pub struct Keyring {
    /// The credentials that stand, by the hashes of their secrets.
    credentials: HashMap<[u8; 32], Arc<Credential>>,
    /// The ids of those that a restore switched off, likewise.
    switched_off: HashMap<[u8; 32], RecordId>,
    by_id: HashMap<RecordId, Arc<Credential>>,
    /// Where the dashboard should listen, with 0 for any port; none if it should not.
    pub dashboard_port: Option<u16>,
}

impl Keyring {
    pub fn of(machine: &Machine) -> Result<Self> {
        let view = machine.store.view(SpaceId::DEVICE);
        let accounts = accounts::all(view)?;
        let members = members::all(view)?;
        let mut all = HashMap::new();
        let mut switched_off = HashMap::new();
        for token in tokens::all(view)?.into_iter().filter(|token| token.info.revoked_at.is_none())
        {
            if token.is_exposed_session() {
                continue;
            }
            let info = token.info;
            if info.switched_off_at.is_some() {
                switched_off.insert(token.hash, info.id);
                continue;
            }
            let projects: Option<BTreeMap<SpaceId, Role>> = match info.account_id {
                None => info
                    .project_ids
                    .map(|ids| ids.into_iter().map(|id| (id, info.role.into())).collect()),
                Some(id) => {
                    let Some(account) = accounts.iter().find(|it| it.id == id && it.is_active())
                    else {
                        continue;
                    };
                    let own = members.iter().filter(|member| member.account_id == id);
                    (!account.admin)
                        .then(|| own.map(|member| (member.project_id, member.role)).collect())
                }
            };
            let highest = |projects: &BTreeMap<_, Role>| {
                projects.values().copied().max().unwrap_or(Role::Observer)
            };
            let spaces = |projects: &BTreeMap<_, _>| projects.keys().copied().collect();
            let credential = Credential {
                id: info.id,
                name: token.author,
                kind: info.token_type.actor(),
                is_local: token.is_local,
                port: token.port,
                account: info.account_id,
                expires: info.expires_at,
                role: projects.as_ref().map_or(info.role.into(), highest),
                sight: projects.as_ref().map(spaces),
                projects,
            };
            all.insert(token.hash, Arc::new(credential));
        }
        let by_id = all.values().map(|it| (it.id, it.clone())).collect();
        let dashboard_port = dashboard::wanted_port(machine)?;
        Ok(Self { credentials: all, switched_off, by_id, dashboard_port })
    }

    /// Why a secret is refused, if there is more to say than that it is not valid.
    pub fn refusal(&self, key: CredentialKey<'_>) -> Option<OpError> {
        let CredentialKey::Secret(secret) = key else { return None };
        let command = format!("token enable {:.8}", self.switched_off.get(&hash(secret))?);
        Some(switched_off::refusal(Code::Unauthorized, "token or session", &command))
    }

    pub fn find(&self, key: CredentialKey<'_>, now: Timestamp) -> Option<Arc<Credential>> {
        let found = match key {
            CredentialKey::Secret(secret) => self.credentials.get(&hash(secret)),
            CredentialKey::Proven(id) => self.by_id.get(&id),
        };
        found.filter(|it| it.expires.is_none_or(|end| now < end)).cloned()
    }
}

/// What a credential is looked up by.
#[derive(Clone, Copy)]
pub enum CredentialKey<'a> {
    Secret(&'a str),
    /// Its id, where the caller has shown in another way that it holds the secret.
    Proven(RecordId),
}
