//! `malote continue`: the one command to type after a limit. It needs nothing before it.
//!
//! It makes its `choice` among the `candidates`, by `ranking` or with the `picker`, before it
//! changes anything. Only then does it link the `project`, record the session and lay the work
//! down, for the `opening` of the client.

mod candidates;
mod choice;
mod finding;
mod opening;
mod picker;
mod project;
mod ranking;
mod survey;

use std::{ffi::OsString, path::PathBuf};

use candidates::{Candidate, describe};
use choice::Choice;
use clap::Args;
use finding::Neighbourhood;
use malote_agents::{AgentClient, clients};
use malote_api::{
    Answer, Code, OpError,
    input::Id,
    tasks::{
        GetTask,
        claims::{ClaimTask, ClaimedTask},
    },
    work::adoption::{Adoption, PrepareResume},
};
use malote_worktree::{Aftermath, Workplace};
use opening::Opening;
use project::Project;
use serde_json::{Value, json};

use super::{share, snapshot, take_up};
use crate::{
    clients::{client_parser, listed, plain_name},
    outcome::{Result, aside, extend, shown},
    render,
    render::{Titled, WARN, paint},
    session::Session,
};

#[derive(Args)]
pub struct Continue {
    /// The client to open [default: a terminal asks]
    #[arg(ignore_case = true, value_parser = client_parser())]
    client: Option<&'static dyn AgentClient>,
    /// Take up this work, cut off or not: a client's session id or its start; or a line's id,
    /// device, branch or device:branch
    #[arg(long, value_name = "LINE")]
    from: Option<String>,
    /// Lay the work in a new git work tree there, and open the client in that
    #[arg(long, value_name = "DIR")]
    worktree: Option<PathBuf>,
    /// Do all but open the client; with no CLIENT, make the work ready for a paired device
    #[arg(long)]
    no_open: bool,
    /// Passed to the client as they are, in place of the prompt that starts its work
    #[arg(last = true, value_name = "ARGUMENTS")]
    arguments: Vec<OsString>,
}

fn warn(text: &str) {
    aside(format_args!("{} {}", paint(WARN, "warning:"), render::lines(text)));
}

/// Claims the task under the name that the client's agent will have, so that the lease is its own.
async fn take_over(
    session: &Session,
    agent: &str,
    adoption: &Adoption,
) -> Option<Answer<ClaimedTask>> {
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
fn nothing_laid(adoption: &Adoption, is_gone: bool) -> String {
    let whose = render::who(&plain_name(&adoption.agent), &adoption.device);
    let text = match &adoption.moved_to {
        Some(root) => {
            format!("The work of {whose} is in the work tree {}.\n", render::path(root))
        }
        None if adoption.here && is_gone => format!("The brief has the trail of {whose}.\n"),
        None if adoption.here => format!("The work of {whose} is in this work tree.\n"),
        None if adoption.left_behind.is_empty() => {
            format!("{whose} left no code; the brief has its trail.\n")
        }
        None => format!("The work of {whose} has no snapshot; the brief has its trail.\n"),
    };
    snapshot::left_behind(adoption, &[]) + &text
}

/// What came of the command, before any client opens.
struct TakenUp {
    folder: PathBuf,
    report: Value,
    text: String,
}

impl TakenUp {
    fn nothing(session: &Session, text: String) -> Self {
        Self { folder: session.folder.clone(), report: json!({ "lineId": null }), text }
    }
}

/// Says whose work goes on.
fn headline(adoption: &Adoption) -> String {
    let Some(session) = &adoption.session else { return String::new() };
    let device = (!session.is_on_this_device).then_some(adoption.device.as_str());
    let request = adoption.request.as_deref();
    let work = describe(&adoption.agent, device, adoption.status, session.last_step_at, request);
    format!("Taking up {work}\n")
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

    /// With no `chosen` and no `--from`, the node chooses. `successor` is none for no agent yet.
    async fn take_up(
        &self,
        session: &Session,
        chosen: Option<&Candidate>,
        successor: Option<&str>,
    ) -> Result<TakenUp> {
        let from = chosen.map(|it| it.id.to_string()).or(self.from.clone());
        let is_named = from.is_some();
        let adoption = match take_up::prepare(session, &cut_off(from)).await {
            Err(none) if none.code == Code::NoCutOff => {
                let text = match share::why_work_is_missing(session).await {
                    Some(why) => format!("No work that is known here was cut off. {why}\n"),
                    None => "No work was cut off; --from takes up any of `malote lines`.\n".into(),
                };
                return Ok(TakenUp::nothing(session, text));
            }
            Err(stale) if stale.code == Code::StaleWork && !is_named => {
                let why = format!("{}. {}", stale.message, stale.hint);
                let text = format!("Nothing was changed, as {}\n", render::lines(&why));
                let mut nothing = TakenUp::nothing(session, text);
                nothing.report["passedOver"] = why.into();
                return Ok(nothing);
            }
            prepared => prepared?,
        };
        let (session, adoption) = self.follow(session, adoption).await?;
        let laid = take_up::lay_down(&session, &adoption, self.worktree.clone(), successor).await?;
        let (folder, mut report, mut text) = laid;
        if adoption.snapshot.is_none() {
            text =
                nothing_laid(&adoption, chosen.is_some_and(|it| it.aftermath == Aftermath::Gone));
            report["worktree"] = json!(Workplace::of(&folder).worktree);
        }
        let taken = match successor {
            Some(agent) => take_over(&session.in_folder(&folder), agent, &adoption).await,
            None => None,
        };
        text.extend(taken.as_ref().map(|it| format!("Took over {}\n", it.task.label())));
        let details = json!({
            "task": taken.map(|it| it.json),
            "sessionId": adoption.session.as_ref().map(|it| &it.client_id),
            "status": adoption.status,
            "request": adoption.request,
        });
        extend(&mut report, details);
        // What stays behind is to be read first.
        let headline = headline(&adoption);
        let text =
            if adoption.left_behind.is_empty() { headline + &text } else { text + &headline };
        Ok(TakenUp { folder, report, text })
    }

    fn opening(&self, client: Option<&'static dyn AgentClient>) -> Result<Option<Opening>> {
        let client = client.filter(|_| !self.no_open);
        client.map(|client| Opening::of(client, self.arguments.clone())).transpose()
    }

    pub async fn run(self, session: &Session) -> Result {
        let needs_client = self.client.is_none() && !self.no_open;
        if needs_client && !session.is_attended() {
            let names = listed(clients::with_hooks(), "or");
            let hint = format!("Name one, such as {names}; or add --no-open to open none.");
            let message = "no CLIENT is named, and there is no terminal to ask";
            return Err(OpError::new(Code::WrongUsage, message, hint));
        }
        let mut opening = self.opening(self.client)?;
        if session.home.was_used() {
            take_up::get_level(session).await;
        }
        let near = Neighbourhood::of(session);
        for (path, error) in &near.found.unreadable {
            warn(&format!("{} may hold a session, and cannot be read: {error}", path.display()));
        }
        let project = Project::of(session, &near).await?;
        if project.node.is_some() || !near.found.transcripts.is_empty() {
            project.check(&near)?;
        }
        let choice = Choice::make(session, &near, &project, self.from.as_deref()).await?;
        if needs_client {
            let stopped = choice.chosen.as_ref().map(|chosen| chosen.agent.as_str());
            opening = self.opening(Some(picker::client(stopped)?))?;
        }
        let client = opening.as_ref().map(|opening| opening.client).or(self.client);

        let mut taken =
            if project.is_linked() || choice.chosen.is_some() || choice.has_recorded_work {
                let linked = project.link(session, &near).await?;
                if let Some(chosen) = &choice.chosen {
                    choice::record(session, chosen).await?;
                }
                let successor = session.agent().or(client.map(|client| client.agent_name()));
                let taken = self.take_up(session, choice.chosen.as_ref(), successor).await?;
                TakenUp { text: linked + &taken.text, ..taken }
            } else {
                let top = render::path(&near.top);
                let text =
                    format!("No session of {top} is there to take up; nothing was changed.\n");
                TakenUp::nothing(session, text)
            };
        let has_work = !taken.report["lineId"].is_null();
        if has_work && client.is_none() {
            take_up::sync_briefly(session).await;
        }
        let others: Vec<_> = choice.others.iter().map(Candidate::to_json).collect();
        extend(
            &mut taken.report,
            json!({ "client": client.map(|it| it.name()), "others": others }),
        );
        let text = taken.text + &choice.passed_over();
        match opening {
            Some(opening) => {
                opening.open(session, &taken.folder, has_work, taken.report, text).await
            }
            None => shown(taken.report, text),
        }
    }
}
