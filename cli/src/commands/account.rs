use clap::Subcommand;
use malote_api::{
    Role,
    access::{
        accounts::{AccountStatus, CreateAccount, ListAccounts, ResetPassword, SetAccountStatus},
        members::{AddProjectMember, ListProjectMembers, Membership, RemoveProjectMember},
    },
};
use serde_json::json;

use super::devices::ROLES;
use crate::{
    arguments::one_of,
    outcome::{Result, shown},
    render::{self, line, word},
    session::Session,
};

#[derive(Subcommand)]
pub enum AccountCommand {
    /// Make an account, with the password on standard input. The first one owns the node
    Add {
        /// The name that it signs in with
        username: String,
        /// Have it own the whole node
        #[arg(long)]
        admin: bool,
    },
    /// List the accounts
    List,
    /// Set an account's password from standard input, and end its sessions
    Password {
        /// The name that it signs in with
        username: String,
    },
    /// End an account's sessions, and keep it from signing in
    Disable {
        /// The name that it signs in with
        username: String,
    },
    /// Let it sign in again
    Enable {
        /// The name that it signs in with
        username: String,
    },
}

#[derive(Subcommand)]
pub enum MemberCommand {
    /// Give an account the project, or another role in it
    Add {
        /// The name that it signs in with
        username: String,
        /// Its role in the project [default: the one it has, or else collaborator]
        #[arg(long, value_parser = one_of(ROLES))]
        role: Option<Role>,
    },
    /// List the project's members
    List,
    /// Take the project from an account
    Remove {
        /// The name that it signs in with
        username: String,
    },
}

async fn list_accounts(session: &Session) -> Result {
    let accounts = session.call(&ListAccounts::default()).await?;
    let rows = accounts.iter().map(|it| {
        let reach = if it.admin { "owner of the node" } else { "its projects" };
        let status = match it.is_switched_off() {
            true => "switched off by a restore".into(),
            false => word(it.status),
        };
        [line(&it.username), reach.to_owned(), status]
    });
    let text = render::table_or(
        ["USERNAME", "ACCESS", "STATUS"],
        rows,
        "No accounts. `malote account add NAME` makes one.",
    );
    shown(json!({ "items": accounts.json }), text)
}

impl AccountCommand {
    pub async fn run(self, session: &Session) -> Result {
        let is_new = matches!(self, Self::Add { .. });
        let set_status =
            async |account_id, status| session.call(&SetAccountStatus { account_id, status }).await;
        let (verb, account) = match self {
            Self::List => return list_accounts(session).await,
            Self::Add { username, admin } => {
                let password = session.new_secret("Password")?;
                let admin = admin.then_some(true);
                let create = CreateAccount { username, password, admin, ..Default::default() };
                ("Added", session.call(&create).await?)
            }
            Self::Password { username } => {
                let password = session.new_secret("Password")?;
                let reset = ResetPassword { account_id: username, password };
                ("Set the password of", session.call(&reset).await?)
            }
            Self::Disable { username } => {
                ("Disabled", set_status(username, AccountStatus::Disabled).await?)
            }
            Self::Enable { username } => {
                ("Enabled", set_status(username, AccountStatus::Active).await?)
            }
        };
        let reach = match (is_new, account.admin) {
            (true, true) => " It owns the whole node.",
            (true, false) => " `malote member add` gives it a project.",
            (false, _) => "",
        };
        let text = format!("{verb} {}.{reach}", line(&account.username));
        shown(account.json, text)
    }
}

fn rights(it: &Membership) -> String {
    let role = if it.admin { "owner of the node" } else { it.member.role.name() };
    if it.active { role.to_owned() } else { format!("{role} (disabled)") }
}

impl MemberCommand {
    pub async fn run(self, session: &Session) -> Result {
        let (verb, changed) = match self {
            Self::List => {
                let members = session.call(&ListProjectMembers::default()).await?;
                let text = render::table_or(
                    ["USERNAME", "ROLE"],
                    members.iter().map(|it| [line(&it.member.username), rights(it)]),
                    "No members. `malote member add NAME` adds one.",
                );
                return shown(json!({ "items": members.json }), text);
            }
            Self::Add { username, role } => {
                ("Added", session.call(&AddProjectMember { account_id: username, role }).await?)
            }
            Self::Remove { username } => {
                ("Removed", session.call(&RemoveProjectMember { account_id: username }).await?)
            }
        };
        let text = format!("{verb} {}, {}.", line(&changed.member.username), rights(&changed));
        shown(changed.json, text)
    }
}
