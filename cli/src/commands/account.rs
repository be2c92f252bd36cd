use clap::Subcommand;
use serde_json::{Value, json};

use super::devices::ROLES;
use crate::{
    outcome::{Result, shown},
    render::{self, items, line},
    session::Session,
};

#[derive(Subcommand)]
pub enum Account {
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
pub enum Member {
    /// Give an account the project, or another role in it
    Add {
        /// The name that it signs in with
        username: String,
        /// Its role in the project [default: the one it has, or else collaborator]
        #[arg(long, value_parser = ROLES)]
        role: Option<String>,
    },
    /// List the project's members
    List,
    /// Take the project from an account
    Remove {
        /// The name that it signs in with
        username: String,
    },
}

impl Account {
    pub async fn run(self, session: &Session) -> Result {
        let password = || session.new_secret("Password");
        let (verb, operation, arguments) = match self {
            Self::List => {
                let accounts = session.call("list_accounts", json!({})).await?;
                let reach = |is_admin| {
                    if is_admin { "owner of the node" } else { "its projects" }.to_owned()
                };
                let rows = items(&accounts).iter().map(|it| {
                    let status = match it["switchedOffAt"].is_null() {
                        true => line(&it["status"]),
                        false => "switched off by a restore".into(),
                    };
                    [line(&it["username"]), reach(it["admin"] == true), status]
                });
                let text = render::table_or(
                    ["USERNAME", "ACCESS", "STATUS"],
                    rows,
                    "No accounts. `malote account add NAME` makes one.",
                );
                return shown(json!({ "items": accounts }), text);
            }
            Self::Add { username, admin } => (
                "Added",
                "create_account",
                json!({ "username": username, "password": password()?, "admin": admin.then_some(true) }),
            ),
            Self::Password { username } => (
                "Set the password of",
                "reset_password",
                json!({ "accountId": username, "password": password()? }),
            ),
            Self::Disable { username } => (
                "Disabled",
                "set_account_status",
                json!({ "accountId": username, "status": "disabled" }),
            ),
            Self::Enable { username } => (
                "Enabled",
                "set_account_status",
                json!({ "accountId": username, "status": "active" }),
            ),
        };
        let account = session.call(operation, arguments).await?;
        let reach = match (operation, account["admin"] == true) {
            ("create_account", true) => " It owns the whole node.",
            ("create_account", false) => " `malote member add` gives it a project.",
            _ => "",
        };
        let text = format!("{verb} {}.{reach}", line(&account["username"]));
        shown(account, text)
    }
}

fn rights(member: &Value) -> String {
    let role =
        if member["admin"] == true { "owner of the node".into() } else { line(&member["role"]) };
    if member["active"] == false { format!("{role} (disabled)") } else { role }
}

impl Member {
    pub async fn run(self, session: &Session) -> Result {
        let (verb, operation, arguments) = match self {
            Self::List => {
                let members = session.call("list_project_members", json!({})).await?;
                let rows = items(&members).iter().map(|it| [line(&it["username"]), rights(it)]);
                let text = render::table_or(
                    ["USERNAME", "ROLE"],
                    rows,
                    "No members. `malote member add NAME` adds one.",
                );
                return shown(json!({ "items": members }), text);
            }
            Self::Add { username, role } => {
                ("Added", "add_project_member", json!({ "accountId": username, "role": role }))
            }
            Self::Remove { username } => {
                ("Removed", "remove_project_member", json!({ "accountId": username }))
            }
        };
        let member = session.call(operation, arguments).await?;
        let text = format!("{verb} {}, {}.", line(&member["username"]), rights(&member));
        shown(member, text)
    }
}
