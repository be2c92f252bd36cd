use std::time::Duration;

use clap::Subcommand;
use malote_api::{
    access::tokens::{
        CreateAuthToken, EnableAuthToken, ListAuthTokens, RevokeAuthToken, TokenInfo, TokenKind,
        TokenRole,
    },
    projects::ListProjects,
};
use malote_base::{SpaceId, Timestamp};
use serde_json::json;

use crate::{
    arguments::{Choices, one_of},
    outcome::{Result, aside, shown},
    render::{self, WARN, ago, id, joined, line, paint, word},
    session::Session,
};

const SWITCHED_OFF: &str = "switched off";
const ROLES: Choices<TokenRole> = &[
    ("owner", TokenRole::Owner),
    ("collaborator", TokenRole::Collaborator),
    ("observer", TokenRole::Observer),
    ("agent", TokenRole::Agent),
];
const HOLDERS: Choices<TokenKind> =
    &[("agent", TokenKind::Agent), ("user", TokenKind::UserSession), ("device", TokenKind::Device)];

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Make a token, and print it this once
    Create {
        /// The author of all that is written with it
        name: String,
        /// An agent is a collaborator
        #[arg(long, default_value = "agent", value_parser = one_of(ROLES), ignore_case = true)]
        role: TokenRole,
        /// Limit it to this project; repeat it for more
        #[arg(long, value_name = "PROJECT")]
        only: Option<Vec<String>>,
        /// How long it works, such as 12h or 90d [default: until it is revoked]
        #[arg(long, value_name = "SPAN", value_parser = span)]
        expires: Option<Duration>,
        /// Who holds it, for the audit log
        #[arg(long = "type", default_value = "agent", value_parser = one_of(HOLDERS))]
        kind: TokenKind,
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

fn ends(token: &TokenInfo) -> String {
    match token.expires_at {
        _ if token.revoked_at.is_some() => render::status("revoked"),
        Some(end) if end < Timestamp::now() => "expired".into(),
        _ if token.switched_off_at.is_some() => paint(WARN, SWITCHED_OFF),
        end => ago(end),
    }
}

async fn list(session: &Session, include_revoked: bool) -> Result {
    let project_id = session.global.project.clone();
    let wanted = ListAuthTokens { project_id, include_revoked, ..Default::default() };
    let tokens = session.call(&wanted).await?;
    let projects = session.call(&ListProjects::default()).await?;
    let name = |wanted: &SpaceId| {
        projects.iter().find(|it| it.id == *wanted).map_or_else(|| id(wanted), |it| line(&it.name))
    };
    let rows = tokens.iter().map(|it| {
        let only = render::facts(it.project_ids.iter().flatten().map(name), ", ");
        let [role, reach] = match it.account_id {
            None => [word(it.role), render::or(only, "all")],
            Some(_) => ["session".into(), "its account's".into()],
        };
        [id(it.id), line(&it.name), role, reach, ago(it.last_used_at), ends(it)]
    });
    let mut text = render::table_or(
        ["ID", "NAME", "ROLE", "PROJECTS", "LAST USED", "EXPIRES"],
        rows,
        "No tokens. `malote token create NAME` makes one.",
    );
    if tokens.iter().any(|it| ends(it).contains(SWITCHED_OFF)) {
        text += "\nA restore switched those off. `malote token enable NAME` switches one on.";
    }
    shown(json!({ "items": tokens.json }), text)
}

impl TokenCommand {
    pub async fn run(self, session: &Session) -> Result {
        let (verb, token) = match self {
            Self::Create { name, role, only, expires, kind } => {
                let create = CreateAuthToken {
                    name,
                    token_type: kind,
                    role,
                    project_id: None,
                    only: only.or(session.global.project.clone().map(|project| vec![project])),
                    agent_name: None,
                    expires_in_hours: expires.map(|span| span.as_secs_f64() / 3600.0),
                };
                let issued = session.without_project().call(&create).await?;
                if !session.global.json {
                    aside(format_args!(
                        "{} has the role {} in {}. This token is shown only once:",
                        line(&issued.token_info.name),
                        word(role),
                        create.only.map_or("all projects".into(), joined)
                    ));
                }
                return shown(issued.json, line(&issued.value.token));
            }
            Self::List { all } => return list(session, all).await,
            Self::Enable { name } => {
                ("Enabled", session.call(&EnableAuthToken { token_id: name }).await?)
            }
            Self::Revoke { name } => {
                let revoke = RevokeAuthToken { token_id: name, revoked_by: None };
                ("Revoked", session.call(&revoke).await?)
            }
        };
        let text = format!("{verb} {} {}.", id(token.id), line(&token.name));
        shown(token.json, text)
    }
}
