use std::time::Duration;

use clap::Subcommand;
use malote_base::Timestamp;
use serde_json::{Value, json};

use crate::{
    outcome::{Result, aside, shown},
    render::{self, WARN, id, items, line, paint},
    session::Session,
};

const SWITCHED_OFF: &str = "switched off";

#[derive(Subcommand)]
pub enum Token {
    /// Make a token, and print it this once
    Create {
        /// The author of all that is written with it
        name: String,
        /// An agent is a collaborator
        #[arg(long, default_value = "agent", value_parser = ["owner", "collaborator", "observer", "agent"], ignore_case = true)]
        role: String,
        /// Limit it to this project; repeat it for more
        #[arg(long, value_name = "PROJECT")]
        only: Option<Vec<String>>,
        /// How long it works, such as 12h or 90d [default: until it is revoked]
        #[arg(long, value_name = "SPAN", value_parser = span)]
        expires: Option<Duration>,
        /// Who holds it, for the audit log
        #[arg(long = "type", default_value = "agent", value_parser = ["agent", "user", "device"])]
        kind: String,
    },
    /// List the tokens and the sessions
    List {
        /// Also those that were revoked
        #[arg(long)]
        all: bool,
    },
    /// Revoke a token, at once
    Revoke {
        /// Its name or id
        name: String,
    },
    /// Switch on a token or a session that a restore switched off
    Enable {
        /// Its name or id
        name: String,
    },
}

fn span(text: &str) -> Result<Duration, &'static str> {
    malote_api::span(text).ok_or("it must be a length of time, such as 12h or 90d")
}

fn ends(token: &Value) -> String {
    let expiry: Option<Timestamp> =
        serde_json::from_value(token["expiresAt"].clone()).unwrap_or_default();
    match expiry {
        _ if !token["revokedAt"].is_null() => render::status(&"revoked".into()),
        Some(end) if end < Timestamp::now() => "expired".into(),
        _ if !token["switchedOffAt"].is_null() => paint(WARN, SWITCHED_OFF),
        _ => render::ago(&token["expiresAt"]),
    }
}

impl Token {
    pub async fn run(self, session: &Session) -> Result {
        match self {
            Self::Create { name, role, only, expires, kind } => {
                let only = only.or(session.global.project.clone().map(|project| vec![project]));
                let reach = only
                    .as_ref()
                    .map_or("all projects".into(), |only| render::joined(&json!(only)));
                let hours = expires.map(|span| span.as_secs_f64() / 3600.0);
                let arguments = json!({
                    "name": name, "role": role, "only": only, "expiresInHours": hours,
                    "tokenType": kind.replace("user", "user_session"),
                    // --project is in `only`, and a token takes no other word for a limit.
                    "project": null,
                });
                let issued = session.call("create_auth_token", arguments).await?;
                if !session.global.json {
                    aside(format_args!(
                        "{} has the role {role} in {reach}. This token is shown only once:",
                        line(&issued["tokenInfo"]["name"])
                    ));
                }
                let token = line(&issued["token"]);
                shown(issued, token)
            }
            Self::List { all } => {
                let tokens = session
                    .call(
                        "list_auth_tokens",
                        json!({ "includeRevoked": all, "projectId": session.global.project }),
                    )
                    .await?;
                let projects = session.call("list_projects", json!({})).await?;
                let name = |wanted: &Value| {
                    items(&projects)
                        .iter()
                        .find(|it| it["id"] == *wanted)
                        .map_or_else(|| id(wanted), |it| line(&it["name"]))
                };
                let rows = items(&tokens).iter().map(|it| {
                    let reach = match it["accountId"].is_null() {
                        true => [
                            line(&it["role"]),
                            render::or(
                                items(&it["projectIds"])
                                    .iter()
                                    .map(name)
                                    .collect::<Vec<_>>()
                                    .join(", "),
                                "all",
                            ),
                        ],
                        false => ["session".into(), "its account's".into()],
                    };
                    let [role, projects] = reach;
                    [
                        id(&it["id"]),
                        line(&it["name"]),
                        role,
                        projects,
                        render::ago(&it["lastUsedAt"]),
                        ends(it),
                    ]
                });
                let mut text = render::table_or(
                    ["ID", "NAME", "ROLE", "PROJECTS", "LAST USED", "EXPIRES"],
                    rows,
                    "No tokens. `malote token create NAME` makes one.",
                );
                if items(&tokens).iter().any(|it| ends(it).contains(SWITCHED_OFF)) {
                    text += "\nA restore switched those off. `malote token enable NAME` switches one on.";
                }
                shown(json!({ "items": tokens }), text)
            }
            Self::Enable { name } => {
                let enabled = session.call("enable_auth_token", json!({ "tokenId": name })).await?;
                let text = format!("Enabled {} {}.", id(&enabled["id"]), line(&enabled["name"]));
                shown(enabled, text)
            }
            Self::Revoke { name } => {
                let revoked = session.call("revoke_auth_token", json!({ "tokenId": name })).await?;
                let text = format!("Revoked {} {}.", id(&revoked["id"]), line(&revoked["name"]));
                shown(revoked, text)
            }
        }
    }
}
