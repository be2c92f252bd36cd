//! `malote continue`: the one command to type after a limit.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use clap::Args;
use malote_agents::AgentClient;
use malote_api::{
    Answer, Code, OpError,
    input::Id,
    tasks::{
        GetTask,
        claims::{ClaimTask, ClaimedTask},
    },
    work::adoption::{Adoption, PrepareResume},
};
use malote_base::platform::process::hand_over;
use malote_worktree::Workplace;
use serde_json::json;

use super::{share, snapshot, take_up};
use crate::{
    clients::{client_parser, diagnose},
    outcome,
    outcome::{Outcome, Result, aside, shown},
    render,
    render::{Titled, WARN, paint},
    session::Session,
};

#[derive(Args)]
pub struct Continue {
    /// The client to open
    #[arg(ignore_case = true, value_parser = client_parser())]
    client: &'static dyn AgentClient,
    /// Take up this line of work, cut off or not: its id, device, branch or device:branch
    #[arg(long, value_name = "LINE")]
    from: Option<String>,
    /// Lay the work in a new git work tree there, and open the client in that
    #[arg(long, value_name = "DIR")]
    worktree: Option<PathBuf>,
    /// Do all but open the client
    #[arg(long)]
    no_open: bool,
    /// Passed to the client as they are
    #[arg(last = true, value_name = "ARGUMENTS")]
    arguments: Vec<OsString>,
}

fn warn(text: &str) {
    aside(format_args!("{} {}", paint(WARN, "warning:"), render::lines(text)));
}

/// Claims the task under the name that the client's agent will have, so that the lease is its own.
async fn take_over(
    session: &Session,
    client: &dyn AgentClient,
    adoption: &Adoption,
) -> Option<Answer<ClaimedTask>> {
    let agent = session.agent().unwrap_or(client.agent_name());
    let reason =
        format!("{} on {} stopped; `malote continue` was typed", adoption.agent, adoption.device);
    let task_id = Id::from(adoption.task_id?);
    let found = session.call_quietly(&GetTask { task_id: task_id.clone() }).await.ok()?;
    if let Some(lease) = &found.task.lease
        && (lease.agent != adoption.agent || lease.device != adoption.device)
        && lease.agent != agent
    {
        let holder = render::who(&lease.agent, &lease.device);
        warn(&format!("its task is now held by {holder}, and was left so"));
        return None;
    }
    let claim = ClaimTask { task_id, takeover: true, reason: Some(reason), ..Default::default() };
    let claimed = session.as_agent(agent).call_quietly(&claim).await;
    claimed
        .inspect_err(|error| {
            if error.code != Code::TaskClosed {
                warn(&format!("its task was not taken over: {}", error.message))
            }
        })
        .ok()
}

fn cut_off(from: Option<String>) -> PrepareResume {
    PrepareResume { task_id: None, from, cut_off: true }
}

/// What to say of work that had no snapshot to lay down.
fn nothing_laid(adoption: &Adoption) -> String {
    let whose = render::who(&adoption.agent, &adoption.device);
    let text = match &adoption.moved_to {
        Some(root) => {
            format!("The work of {whose} is in the work tree {}.\n", render::path(root))
        }
        None if adoption.here => format!("The work of {whose} is in this work tree.\n"),
        None if adoption.left_behind.is_empty() => {
            format!("{whose} left no code; the brief has its trail.\n")
        }
        None => format!("The work of {whose} has no snapshot; the brief has its trail.\n"),
    };
    snapshot::left_behind(adoption, &[]) + &text
}

impl Continue {
    /// Work that went on in another work tree of this machine is taken up where it is.
    async fn follow(&self, session: &Session, adoption: Adoption) -> Result<(Session, Adoption)> {
        let Some(root) = adoption.moved_to.clone().filter(|_| self.worktree.is_none()) else {
            return Ok((session.in_folder(&session.folder), adoption));
        };
        let there = session.in_folder(&root);
        let adoption =
            take_up::prepare(&there, &cut_off(Some(adoption.line_id.to_string()))).await?;
        Ok((there, Adoption { moved_to: Some(root), ..adoption }))
    }

    fn program(&self) -> Result<PathBuf> {
        self.client.program().and_then(|name| which::which(name).ok()).ok_or_else(|| {
            let message = format!("{} has no program on PATH to open", self.client.title());
            OpError::new(
                Code::ClientMissing,
                message,
                "Nothing was changed. Install it, or add --no-open and open it yourself.",
            )
        })
    }

    fn command(&self, program: &Path, folder: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(folder)
            .args(&self.arguments)
            .args(self.client.is_editor().then_some("."));
        command
    }

    pub async fn run(self, session: &Session) -> Result {
        let program = (!self.no_open).then(|| self.program()).transpose()?;
        let (folder, mut report, text) =
            match take_up::prepare(session, &cut_off(self.from.clone())).await {
                Err(none) if none.code == Code::NoCutOff => (
                    session.folder.clone(),
                    json!({ "lineId": null }),
                    match share::why_work_is_missing(session).await {
                        Some(why) => format!("No work that is known here was cut off. {why}\n"),
                        None => {
                            "No work was cut off; --from takes up any of `malote lines`.\n".into()
                        }
                    },
                ),
                Err(stale) if stale.code == Code::StaleWork && self.from.is_none() => {
                    let why = format!("{}. {}", stale.message, stale.hint);
                    let text = format!("Nothing was changed, as {}\n", render::lines(&why));
                    (session.folder.clone(), json!({ "lineId": null, "passedOver": why }), text)
                }
                prepared => {
                    let (session, adoption) = self.follow(session, prepared?).await?;
                    let session = &session;
                    let (folder, mut report, mut text) =
                        take_up::lay_down(session, &adoption, self.worktree.clone()).await?;
                    if adoption.snapshot.is_none() {
                        text = nothing_laid(&adoption);
                        report["worktree"] = json!(Workplace::of(&folder).worktree);
                    }
                    let taken =
                        take_over(&session.in_folder(&folder), self.client, &adoption).await;
                    text.extend(
                        taken.as_ref().map(|it| format!("Took over {}\n", it.task.label())),
                    );
                    report["task"] = taken.map(|it| it.json).into();
                    (folder, report, text)
                }
            };
        report["client"] = self.client.name().into();
        let Some(program) = program else { return shown(report, text) };
        if let Some(found) = diagnose(&folder)
            .into_iter()
            .find(|found| found.client == self.client && found.problem.is_some())
        {
            warn(&format!(
                "{} may not get the brief: {}. {}",
                self.client.title(),
                found.problem.unwrap_or_default(),
                found.advice
            ));
        }
        let unopened = |error: io::Error| {
            OpError::new(
                Code::ClientMissing,
                format!("{} does not start: {error}", program.display()),
                "The work is here; open the client yourself.",
            )
        };
        let mut command = self.command(&program, &folder);
        if !session.global.json {
            aside(format_args!("{text}Opening {}.", self.client.title()));
            return Err(unopened(hand_over(&mut command)));
        }
        // Standard output is kept for the one JSON value.
        let status = command.stdout(io::stderr()).status().map_err(unopened)?;
        report["exitCode"] = super::run::exit_code(status).into();
        outcome::print(shown(report, text), true);
        Ok(Outcome::Printed(ExitCode::from(super::run::exit_code(status))))
    }
}
