use clap::Args;
use malote_api::OpError;
use serde_json::json;

use crate::{
    arguments::prose,
    outcome::{Result, shown},
    render::{id, items, line},
    second_id,
    session::Session,
};

#[derive(Args)]
pub struct Checkpoint {
    /// What was done
    #[arg(allow_hyphen_values = true, value_parser = prose)]
    summary: String,
    /// What the next agent should do first
    #[arg(long, allow_hyphen_values = true, value_parser = prose)]
    next: String,
    /// The task [default: the one that you hold, if there is just one]
    #[arg(long)]
    task: Option<String>,
    /// Something that was decided; repeat it for more
    #[arg(long = "decision", value_name = "TEXT")]
    decisions: Vec<String>,
    /// Something that is in the way; repeat it for more
    #[arg(long = "blocker", value_name = "TEXT")]
    blockers: Vec<String>,
    /// Hand off to this agent, or to * for anyone; releases the task
    #[arg(long, value_name = "AGENT")]
    to: Option<String>,
    /// Also release the task
    #[arg(long, group = "transition")]
    release: bool,
    /// Also finish the task
    #[arg(long, group = "transition")]
    done: bool,
    /// Also block the task, for this reason
    #[arg(long, group = "transition", value_name = "REASON")]
    blocked: Option<String>,
}

impl Checkpoint {
    pub async fn run(self, session: &Session) -> Result {
        second_id::Kind::Task.refuse_as_words(session, Some(&self.summary)).await?;
        let task = match self.task {
            Some(task) => Some(task),
            None => {
                let held = session.call("list_tasks", json!({ "mine": true, "limit": 2 })).await?;
                if let [only] = items(&held["items"]) { Some(line(&only["id"])) } else { None }
            }
        };
        if task.is_none() && (self.done || self.release || self.blocked.is_some()) {
            return Err(OpError::invalid(
                "--task",
                "is required, unless you hold exactly one task",
            ));
        }
        let (kind, verb) = match () {
            () if self.done => ("declare_done", "finished"),
            () if self.blocked.is_some() => ("declare_blocked", "blocked"),
            () if self.release || (self.to.is_some() && task.is_some()) => ("release", "released"),
            () => ("keep_claimed", "still holding"),
        };
        let arguments = json!({
            "taskId": task, "summary": self.summary, "nextStep": self.next, "decisions": self.decisions, "blockers": self.blockers,
            "taskTransition": { "kind": kind, "reason": self.blocked },
            "delivery": self.to.map(|to| json!({ "to": to })),
        });
        let saved = session.call("finalize_work", arguments).await?;
        let mut text = format!("Saved checkpoint {}", id(&saved["checkpoint"]["id"]));
        if !saved["task"].is_null() {
            text += &format!("; {verb} {}", crate::render::label(&saved["task"]));
        }
        if !saved["delivery"].is_null() {
            text += &format!("\nHanded off to {}", line(&saved["delivery"]["to"]));
        }
        shown(saved, text)
    }
}
