//! Opening the client, connected for this run if it is not for good.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    process::ExitCode,
};

use malote_agents::{AgentClient, launch::Launch};
use malote_api::{
    Code, OpError,
    brief::{BriefFormat, GetResumeBrief},
};
use malote_base::platform::process::{Stops, hand_over};
use serde_json::Value;

use super::warn;
use crate::{
    clients::{diagnose, places_around, printable, setup_failure},
    commands::{run::exit_code, setup},
    outcome::{self, Outcome, Result, aside, shown},
    session::Session,
};

pub struct Opening {
    pub client: &'static dyn AgentClient,
    program: PathBuf,
    typed: Vec<OsString>,
}

impl Opening {
    pub fn of(client: &'static dyn AgentClient, typed: Vec<OsString>) -> Result<Self> {
        let program =
            client.program().and_then(|name| which::which(name).ok()).ok_or_else(|| {
                let message = format!("{} has no program on PATH to open", client.title());
                let hint =
                    "Nothing was changed. Install it, or add --no-open and open it yourself.";
                OpError::new(Code::ClientMissing, message, hint)
            })?;
        Ok(Self { client, program, typed })
    }

    fn unopened(&self, error: io::Error) -> OpError {
        let message = format!("{} does not start: {error}", self.program.display());
        OpError::new(Code::ClientMissing, message, "The work is here; open the client yourself.")
    }

    /// It edits the person's own settings, so only a typed yes will do.
    fn offer_to_connect(&self, session: &Session) {
        let title = self.client.title();
        let found = diagnose(&session.folder).into_iter().find(|it| it.client == self.client);
        let question = format!("Connect {title} for later sessions too, with `malote setup`?");
        if !found.is_some_and(|found| found.is_untouched)
            || !session.is_attended()
            || session.global.yes
            || session.confirm(&question).is_err()
        {
            return;
        }
        match setup::connect(session, self.client) {
            Ok(changes) => {
                let files = changes.iter().map(|change| printable(change.path.display()));
                let files = files.collect::<Vec<_>>().join(" and ");
                aside(format_args!("Connected it, in {files}; `malote setup --undo` undoes that."));
            }
            Err(error) => warn(&format!("{title} was not connected: {}", error.message)),
        }
    }

    /// `session` is in the folder where the client starts.
    async fn for_successor(&self, session: &Session) -> Result<Launch> {
        self.offer_to_connect(session);
        let places = places_around(&session.folder).map_err(setup_failure)?;
        let launch =
            Launch::of_successor(self.client, self.typed.clone(), &places, &session.folder);
        let mut launch = launch.map_err(|error| self.unopened(error))?;
        if launch.takes_brief() {
            let wanted =
                GetResumeBrief { format: Some(BriefFormat::Markdown), ..Default::default() };
            let agent = session.agent().unwrap_or(self.client.agent_name());
            let brief = session.as_agent(agent).call_for_json(&wanted).await?;
            launch
                .give_brief(brief.as_str().unwrap_or_default())
                .map_err(|it| self.unopened(it))?;
        }
        let title = self.client.title();
        let found = diagnose(&session.folder).into_iter().find(|it| it.client == self.client);
        let Some((problem, advice)) = found.and_then(|it| Some((it.problem?, it.advice))) else {
            return Ok(launch);
        };
        if launch.has_brief {
            aside(format_args!("{title} gets the brief this time. For later ones: {advice}"));
        } else {
            warn(&format!("{title} must ask for the brief itself: {problem}. {advice}"));
        }
        Ok(launch)
    }

    /// With no work to take over, it is opened as if by hand.
    pub async fn open(
        self,
        session: &Session,
        folder: &Path,
        has_work: bool,
        mut report: Value,
        text: String,
    ) -> Result {
        let is_json = session.global.json;
        if !is_json {
            aside(text.trim_end());
        }
        let launch = if has_work {
            self.for_successor(&session.in_folder(folder)).await?
        } else {
            Launch::plain(self.client, self.typed.clone())
        };
        let mut command = launch.command(&self.program);
        command.current_dir(folder);
        if is_json {
            // Standard output is kept for the one JSON value.
            command.stdout(io::stderr());
        } else {
            aside(format_args!("Opening {}.", self.client.title()));
        }
        if !is_json && !launch.has_files() {
            return Err(self.unopened(hand_over(&mut command)));
        }
        // Ctrl-C is the client's.
        let _stops = Stops::listen();
        let code = exit_code(command.status().map_err(|error| self.unopened(error))?);
        if is_json {
            report["exitCode"] = code.into();
            outcome::print(shown(report, text), true);
        }
        Ok(Outcome::Printed(ExitCode::from(code)))
    }
}
