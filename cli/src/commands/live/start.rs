//! `malote live start`: opening the client that the person named.

use std::{
    env,
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    process,
    process::Command,
};

use clap::{Args, ValueEnum};
use malote_agents::{AgentClient, clients};
use malote_api::{Code, OpError, memory::sessions::SessionStart};
use malote_base::{Timestamp, platform::process::hand_over};
use serde_json::json;

use super::Which;
use crate::{
    clients::{client_parser, listed},
    live::{Live, plain_name, tmux},
    outcome::{Result, aside, shown},
    render::{WARN, paint},
    session::Session,
};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Permissions {
    Default,
    /// Pass the client its own flag for asking nothing
    Yolo,
}

#[derive(Args)]
pub struct Start {
    #[command(flatten)]
    which: Which,
    /// The client, such as claude, codex, gemini or opencode
    #[arg(long, ignore_case = true, value_parser = client_parser())]
    #[arg(required_unless_present_any = ["tool_bin", "no_launch", "attach"])]
    tool: Option<&'static dyn AgentClient>,
    /// The program to open in its place
    #[arg(long, value_name = "PROGRAM")]
    tool_bin: Option<PathBuf>,
    /// Its arguments, quoted as for a shell; no shell reads them
    #[arg(long, value_name = "ARGUMENTS", allow_hyphen_values = true)]
    tool_args: Option<String>,
    #[arg(long, default_value = "default")]
    permission_mode: Permissions,
    /// Use tmux; that is the default where it is installed
    #[arg(long)]
    tmux: bool,
    /// Run the client in this terminal
    #[arg(long, conflicts_with = "tmux")]
    no_tmux: bool,
    /// Go back to the session that is open; that is the default on a terminal
    #[arg(long)]
    attach: bool,
    /// Only track the session, and open nothing
    #[arg(long)]
    no_launch: bool,
    /// Its name [default: FOLDER-AGENT]
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    #[arg(long)]
    title: Option<String>,
    #[arg(long)]
    goal: Option<String>,
    /// The file of the plan that it follows
    #[arg(long, value_name = "FILE")]
    plan: Option<String>,
    /// A first note
    #[arg(long)]
    message: Option<String>,
}

fn yolo_flag(tool: Option<&dyn AgentClient>) -> Result<&'static str> {
    tool.and_then(|client| client.yolo_flag()).ok_or_else(|| {
        let known = listed(clients::all().filter(|client| client.yolo_flag().is_some()), "and");
        let problem = format!("is known for {known}; pass the flag in --tool-args");
        OpError::invalid("--permission-mode yolo", problem)
    })
}

impl Start {
    fn command(&self, known: Option<&Live>) -> Result<Vec<OsString>> {
        let tool = self.tool.or(known.and_then(|live| clients::named(live.tool.as_ref()?)));
        let name = self.tool_bin.clone().or(tool.and_then(|it| it.program()).map(PathBuf::from));
        let name = name.ok_or_else(|| {
            OpError::invalid("--tool", "must name a client with a program, unless --tool-bin does")
        })?;
        let program = which::which(&name).map_err(|error| {
            OpError::new(
                Code::ClientMissing,
                format!("{} cannot be opened: {error}", name.display()),
                "Nothing was started. Install it, or give --tool-bin.",
            )
        })?;
        let unasked = match self.permission_mode {
            Permissions::Default => None,
            Permissions::Yolo => Some(yolo_flag(tool)?),
        };
        let given = shell_words::split(self.tool_args.as_deref().unwrap_or_default())
            .map_err(|error| OpError::invalid("--tool-args", format!("cannot be read: {error}")))?;
        let program = std::path::absolute(program).map_err(OpError::internal)?;
        Ok([program.into()]
            .into_iter()
            .chain(unasked.map(OsString::from))
            .chain(given.into_iter().map(OsString::from))
            .collect())
    }

    async fn begin(&self, session: &Session, folder: &Path, agent: String) -> Result<Live> {
        let usual = format!("{}-{agent}", folder.file_name().unwrap_or_default().to_string_lossy());
        let wanted = self.session.as_ref().unwrap_or(&usual);
        let others = Live::all(&session.home);
        // Another folder of the same name may have it, or a tmux session that is not Malote's.
        let is_free = |name: &String| {
            !name.is_empty()
                && !tmux::has(name)
                && !others.iter().any(|it| it.closed.is_none() && it.name == *name)
        };
        let mut names = [String::new()]
            .into_iter()
            .chain((2..).map(|number| format!("-{number}")))
            .map(|ending| plain_name(wanted, &ending));
        let tool = self.tool.map(|tool| tool.name().to_owned());
        let metadata = json!({ "live": true, "tool": tool, "goal": self.goal, "plan": self.plan });
        let start = SessionStart {
            title: self.title.clone(),
            metadata: metadata.as_object().cloned().unwrap_or_default(),
            ..Default::default()
        };
        let session_id = session.as_agent(&agent).call(&start).await?.head.id.to_string();
        let name = names.find(is_free).unwrap_or_default();
        Ok(Live {
            session_id,
            name,
            folder: folder.into(),
            agent,
            tool,
            tmux: false,
            pid: None,
            started_at: Timestamp::now(),
            closed: None,
        })
    }

    fn open_in_tmux(session: &Session, live: &mut Live, client: &[OsString]) -> Result<()> {
        if live.tmux {
            tmux::end(&live.name);
        }
        live.tmux = true;
        live.pid = Some(tmux::start(&live.name, &live.folder, client)?);
        live.save(&session.home)?;
        let status = ["live", "status", "--watch=2", "--format=tmux-bar", "--id", &live.session_id]
            .map(OsString::from);
        let status = [env::current_exe().map_err(OpError::internal)?.into()]
            .into_iter()
            .chain(status)
            .collect::<Vec<_>>();
        match tmux::add_status_pane(&live.name, &live.folder, &status) {
            Err(_) if !live.is_running() => Err(OpError::new(
                Code::ClientMissing,
                "the client ended at once",
                "Add --no-tmux to see what it prints.",
            )),
            added => added,
        }
    }

    pub async fn run(self, session: &Session) -> Result {
        let session = &session.at(self.which.path.as_deref())?;
        let folder = session.checkout().await?;
        let agent = self.which.role.clone().unwrap_or_else(|| "dev".into());
        let is_it = |live: &Live| {
            live.closed.is_none()
                && live.folder == folder
                && self
                    .session
                    .as_ref()
                    .map_or(live.agent == agent, |name| live.name == plain_name(name, ""))
        };
        let known = Live::all(&session.home).into_iter().find(is_it);
        let was_running = known.as_ref().is_some_and(Live::is_running);
        let client =
            (!self.no_launch && !was_running).then(|| self.command(known.as_ref())).transpose()?;
        let mut live = match known {
            Some(live) => live,
            None => self.begin(session, &folder, agent).await?,
        };
        live.save(&session.home)?;
        super::note(session, &live, self.message.as_deref()).await?;

        let uses_tmux = !self.no_tmux && tmux::is_present();
        if self.tmux && !uses_tmux {
            aside(format_args!(
                "{} tmux is not installed, so the client runs in this terminal.",
                paint(WARN, "warning:")
            ));
        }
        match client {
            Some(client) if uses_tmux => Self::open_in_tmux(session, &mut live, &client)?,
            Some(client) => {
                live.tmux = false;
                live.pid = Some(process::id());
                live.save(&session.home)?;
                let mut command = Command::new(&client[0]);
                command.args(&client[1..]).current_dir(&folder);
                let unopened = |error| {
                    OpError::new(
                        Code::ClientMissing,
                        format!("{} does not start: {error}", client[0].display()),
                        "Check the program.",
                    )
                };
                if !session.global.json {
                    return Err(unopened(hand_over(&mut command)));
                }
                // Standard output is kept for the one JSON value.
                command.stdout(io::stderr()).status().map_err(unopened)?;
            }
            None => {}
        }
        if live.tmux && !self.no_launch && session.is_attended() {
            return Err(tmux::attach(&live.name));
        }
        let place = live.tmux.then(|| format!(" `tmux attach -t {}` shows it.", live.name));
        let text = format!(
            "Session {} is {}{}.{}",
            live.name,
            if was_running { "already " } else { "" },
            live.status(),
            place.unwrap_or_default()
        );
        let mut report = super::summary(&live);
        report["reused"] = was_running.into();
        shown(report, text)
    }
}
