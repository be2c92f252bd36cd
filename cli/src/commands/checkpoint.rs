use clap::Args;
use malote_api::{
    OpError,
    checkpoints::{CheckpointReport, FinalizeWork, SaveCheckpoint},
    input::Id,
    mail::{DeliveryAddress, Recipient},
    tasks::{
        ListTasks,
        claims::{Transition, TransitionKind},
    },
};

use crate::{
    arguments::prose,
    outcome::{Result, shown},
    render::{Titled, id, line},
    second_id::RecordKind,
    session::Session,
};

#[derive(Args)]
pub struct CheckpointCommand {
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

/// A checkpoint that also moves its task, and does nothing else.
pub fn finalizing(
    task_id: Option<Id>,
    report: CheckpointReport,
    kind: TransitionKind,
) -> FinalizeWork {
    FinalizeWork {
        checkpoint: SaveCheckpoint { task_id, report, ..Default::default() },
        task_transition: Transition { kind, reason: None, retain_lease: false },
        delivery: None,
        discard_draft: false,
        draft_id: None,
        expected_draft_version: None,
    }
}

/// The task that the caller holds, if there is just one.
async fn only_held(session: &Session) -> Result<Option<Id>> {
    let held = session.list(&ListTasks { mine: true, ..Default::default() }, 2).await?;
    Ok(if let [only] = &held.items[..] { Some(only.id.into()) } else { None })
}

impl CheckpointCommand {
    pub async fn run(self, session: &Session) -> Result {
        RecordKind::Task.refuse_as_words(session, Some(&self.summary)).await?;
        let task = match self.task {
            Some(task) => Some(task.into()),
            None => only_held(session).await?,
        };
        if task.is_none() && (self.done || self.release || self.blocked.is_some()) {
            return Err(OpError::invalid(
                "--task",
                "is required, unless you hold exactly one task",
            ));
        }
        let releases = self.release || (self.to.is_some() && task.is_some());
        let (kind, verb) = match () {
            () if self.done => (TransitionKind::DeclareDone, "finished"),
            () if self.blocked.is_some() => (TransitionKind::DeclareBlocked, "blocked"),
            () if releases => (TransitionKind::Release, "released"),
            () => (TransitionKind::KeepClaimed, "still holding"),
        };
        let report = CheckpointReport {
            summary: self.summary,
            next_step: self.next,
            decisions: self.decisions,
            blockers: self.blockers,
            ..Default::default()
        };
        let mut finalize = finalizing(task, report, kind);
        finalize.task_transition.reason = self.blocked;
        finalize.delivery =
            self.to.map(|to| DeliveryAddress { to: Recipient(to), message: String::new() });
        let saved = session.call(&finalize).await?;
        let mut text = format!("Saved checkpoint {}", id(saved.checkpoint.id));
        if let Some(task) = &saved.task {
            text += &format!("; {verb} {}", task.label());
        }
        if let Some(delivery) = &saved.delivery {
            text += &format!("\nHanded off to {}", line(&delivery.to));
        }
        shown(saved.json, text)
    }
}
