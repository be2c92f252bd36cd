mod start;

use std::{path::PathBuf, process::ExitCode, time::Duration};

use clap::{Args, Subcommand};
use malote_api::{
    Code, OpError,
    history::ListEntries,
    input::Id,
    mail::{MessageKind, Recipient, SendMessage},
    memory::{
        handoff::AgentHandoff,
        sessions::{GetSession, SessionFinish, SessionNote, Speaker},
    },
    page::Paging,
};
use serde_json::{Value, json};

use crate::{
    live::{Live, tmux},
    outcome::{Outcome, Result, extend, out, shown},
    output,
    render::{self, ago, line, optional},
    session::Session,
};

#[derive(Subcommand)]
pub enum LiveCommand {
    /// Open a client as a tracked session, in tmux if that is installed; or go back to it
    Start(Box<start::Start>),
    /// Show the session, the workflow's stage, and what happened last
    Status(StatusFlags),
    /// Pass the session to another role, which is sent a handoff
    Handoff {
        #[command(flatten)]
        which: Which,
        #[arg(long, value_name = "ROLE")]
        to: String,
        #[arg(long)]
        reason: Option<String>,
        #[command(flatten)]
        words: Words,
    },
    /// End the session, and its tmux session with the client in it
    Close {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        words: Words,
        #[arg(long, default_value = "completed", value_parser = ["completed", "failed"])]
        status: String,
    },
    /// List this device's sessions, in all projects
    List {
        /// Only those of this folder's project
        path: Option<PathBuf>,
    },
}

#[derive(Args)]
pub struct Which {
    /// A folder of the project [default: this one]
    path: Option<PathBuf>,
    /// The role that works in it; also spelled --agent [default: dev, or the newest session's]
    #[arg(long, value_parser = role)]
    role: Option<String>,
}

fn role(name: &str) -> Result<String, String> {
    Ok(name.trim_start_matches('@').to_owned())
}

#[derive(Args)]
pub struct Words {
    /// What was done
    #[arg(long)]
    summary: Option<String>,
    /// A note for the session
    #[arg(long)]
    message: Option<String>,
}

#[derive(Args)]
pub struct StatusFlags {
    #[command(flatten)]
    which: Which,
    /// How many of the project's last entries to show
    #[arg(long, default_value = "5", value_parser = clap::value_parser!(u16).range(1..=1000))]
    limit: u16,
    /// Show it again every so many seconds, until the session stops
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "2")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    watch: Option<u16>,
    /// On one line
    #[arg(long, value_parser = ["compact", "tmux-bar"])]
    format: Option<String>,
    #[arg(long, hide = true)]
    id: Option<String>,
}

fn summary(live: &Live) -> Value {
    let mut summary = json!(live);
    summary["status"] = live.status().into();
    summary
}

async fn note(session: &Session, live: &Live, text: Option<&str>) -> Result<()> {
    let Some(text) = text else { return Ok(()) };
    let note = SessionNote {
        session_id: Id::new(&live.session_id),
        role: Speaker::Agent,
        content: text.to_owned(),
        metadata: Default::default(),
    };
    session.as_agent(&live.agent).call(&note).await.map(drop)
}

impl Which {
    /// The newest that is open; with `or_closed`, failing that, the newest of all.
    async fn find(&self, session: &Session, or_closed: bool) -> Result<(Session, Live)> {
        let session = session.at(self.path.as_deref())?;
        let folder = session.checkout().await?;
        let mut all = Live::all(&session.home);
        all.retain(|it| {
            it.folder == folder
                && self.role.as_ref().is_none_or(|role| it.agent == *role)
                && (or_closed || it.closed.is_none())
        });
        let whose = self.role.as_ref().map(|role| format!(" of @{role}")).unwrap_or_default();
        let none = || {
            OpError::new(
                Code::NotFound,
                format!("no live session{whose} is open in this folder"),
                "`malote live list` shows them.",
            )
        };
        Ok((session, all.into_iter().min_by_key(|it| it.closed.is_some()).ok_or_else(none)?))
    }
}

impl StatusFlags {
    async fn look(&self, session: &Session, live: &Live) -> Result<(Value, String)> {
        let mut report = summary(live);
        let record = session.call(&GetSession { session_id: Id::new(&live.session_id) }).await?;
        let progress = session.workflow(None).await?.progress;
        let paging = Paging { limit: Some(self.limit.into()), cursor: None };
        let events = session.call(&ListEntries { paging }).await?.value.items;
        let stage = progress.current.as_ref().map(|stage| {
            let state = if progress.failures.contains_key(stage) { " BLOCKED" } else { "" };
            format!("stage @{}{state}", line(stage))
        });
        let forced = (!progress.forced.is_empty()).then(|| "a gate was FORCED".to_owned());
        let tool = live.tool.as_ref().map(|tool| format!(" ({tool})")).unwrap_or_default();
        let head =
            format!("{}: @{}{tool} {}", live.name, render::lines(&live.agent), line(live.status()));
        let facts = [Some(head), stage, forced, Some(optional(&record.title))];
        let facts = render::facts(facts.into_iter().flatten(), " | ");
        let goal = record.metadata.get("goal").and_then(Value::as_str).unwrap_or_default();
        let told = events
            .iter()
            .map(|it| format!("{} {}: {}", ago(it.created_at), line(&it.agent), line(&it.summary)));
        let text = match self.format {
            Some(_) => [facts].into_iter().chain(told.take(1)).collect::<Vec<_>>().join(" | "),
            None => {
                facts
                    + &render::sections([
                        ("Goal", render::paragraph(goal)),
                        ("Lately", told.map(|it| format!("  {it}\n")).collect()),
                    ])
            }
        };
        let more = json!({ "session": record.json, "stage": progress.current, "events": events });
        extend(&mut report, more);
        Ok((report, text))
    }

    async fn run(self, session: &Session) -> Result {
        let by_id =
            |id: &String| Live::all(&session.home).into_iter().find(|it| it.session_id == *id);
        let (session, mut live) = match self.id.as_ref().and_then(by_id) {
            Some(live) => (session.in_folder(&live.folder), live),
            None => self.which.find(session, true).await?,
        };
        let Some(seconds) = self.watch.filter(|_| !session.global.json) else {
            return self.look(&session, &live).await.and_then(|(report, text)| shown(report, text));
        };
        loop {
            // A node that is being replaced must not take the pane with it.
            let text = self
                .look(&session, &live)
                .await
                .map_or_else(|error| render::lines(&error.message), |(_, text)| text);
            match self.format.as_deref() {
                // With wrapping off, and the line cleared.
                Some("tmux-bar") => output::out_exact(format_args!("\x1b[?7l\r\x1b[2K{text}")),
                _ => out(text),
            }
            if !matches!(live.status(), "running" | "tracked") || output::failure().is_some() {
                return Ok(Outcome::Printed(ExitCode::SUCCESS));
            }
            tokio::time::sleep(Duration::from_secs(seconds.into())).await;
            live = by_id(&live.session_id).unwrap_or(live);
        }
    }
}

impl LiveCommand {
    pub async fn run(self, session: &Session) -> Result {
        match self {
            Self::Start(start) => start.run(session).await,
            Self::Status(status) => status.run(session).await,
            Self::Handoff { which, to, reason, words } => {
                let (session, mut live) = which.find(session, false).await?;
                let to = to.trim_start_matches('@').to_owned();
                let parts = [
                    Some(format!("@{} hands over to @{to}.", live.agent)),
                    reason,
                    words.summary,
                    words.message,
                ];
                let body = parts.into_iter().flatten().collect::<Vec<_>>().join("\n");
                let message = SendMessage {
                    to: Recipient(to.clone()),
                    kind: MessageKind::Handoff,
                    body: body.clone(),
                };
                session.as_agent(&live.agent).call(&message).await?;
                let handoff = AgentHandoff {
                    from_agent: Some(live.agent.clone()),
                    to_agent: Some(to.clone()),
                    ..Default::default()
                };
                session.call_for_json(&handoff).await?;
                note(&session, &live, Some(&body)).await?;
                let text = format!(
                    "Session {} passed from @{} to @{}.",
                    live.name,
                    render::lines(&live.agent),
                    render::lines(&to)
                );
                live.agent = to;
                live.save(&session.home)?;
                shown(summary(&live), text)
            }
            Self::Close { which, words, status } => {
                let (session, mut live) = which.find(session, false).await?;
                note(&session, &live, words.message.as_deref()).await?;
                let told =
                    words.summary.as_ref().map_or(format!("The session {status}."), |text| {
                        if status == "failed" { format!("Failed: {text}") } else { text.clone() }
                    });
                let end = SessionFinish {
                    session_id: Id::new(&live.session_id),
                    summary: told,
                    promote_to_memory: Some(words.summary.is_some()),
                    ..Default::default()
                };
                session.as_agent(&live.agent).call(&end).await.map(drop).or_else(|error| {
                    if error.code == Code::SessionFinished { Ok(()) } else { Err(error) }
                })?;
                let text = format!("Session {} is closed: {status}.", live.name);
                let was_running = live.is_running();
                live.closed = Some(status);
                live.save(&session.home)?;
                if live.tmux && was_running {
                    tmux::end(&live.name);
                }
                shown(summary(&live), text)
            }
            Self::List { path } => {
                let mut all = Live::all(&session.home);
                if path.is_some() {
                    let folder = session.at(path.as_deref())?.checkout().await?;
                    all.retain(|it| it.folder == folder);
                }
                let row = |it: &Live| {
                    let folder = render::path(&it.folder);
                    [line(&it.name), line(&it.agent), optional(&it.tool), line(it.status()), folder]
                };
                let text = render::table_or(
                    ["SESSION", "ROLE", "CLIENT", "STATUS", "FOLDER"],
                    all.iter().map(row),
                    "No live sessions. Begin one with `malote live start --tool=claude`.",
                );
                let all: Vec<_> = all.iter().map(summary).collect();
                shown(json!({ "items": all, "total": all.len(), "nextCursor": null }), text)
            }
        }
    }
}
