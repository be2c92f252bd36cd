//! What the log holds of a task, and those entries in words.

use malote_api::{
    Result,
    tasks::{TaskStatus, overlap::WorkIntent},
};
use malote_base::Language;
use malote_store::{Entry, Fact, Prose, RecordId};
use serde::{Deserialize, Serialize};

use super::show::label;
use crate::Context;

#[derive(Serialize, Deserialize)]
pub(super) struct TaskCreated {
    pub task: RecordId,
}

impl Fact for TaskCreated {
    const KIND: &'static str = "task.created";
}

/// The entry's change to the document has the new values.
#[derive(Serialize, Deserialize)]
pub(super) struct TaskEdited {
    pub task: RecordId,
}

impl Fact for TaskEdited {
    const KIND: &'static str = "task.edited";
}

/// A step of a task's lifecycle. An entry has at most one for each task.
#[derive(Serialize, Deserialize)]
pub(super) struct TaskStepped {
    pub task: RecordId,
    pub action: TaskAction,
}

impl Fact for TaskStepped {
    const KIND: &'static str = "task.stepped";
}

/// `claim` is the claim that the author held.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum TaskAction {
    Claim {
        claim: RecordId,
        worktree: RecordId,
        seconds: u32,
        intent: Option<Prose<WorkIntent>>,
        /// Why it was taken from a holder.
        takeover: Option<Prose<String>>,
        /// Whether it also lifts the block that its author saw.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        reopens: bool,
    },
    /// The holder claimed again.
    Restate {
        claim: RecordId,
        intent: Option<Prose<WorkIntent>>,
    },
    Release {
        claim: RecordId,
    },
    Block {
        claim: RecordId,
        checkpoint: RecordId,
        reason: Prose<String>,
        retain: bool,
    },
    Finish {
        claim: RecordId,
        checkpoint: RecordId,
    },
    Submit {
        claim: RecordId,
        checkpoint: Option<RecordId>,
        reason: Prose<String>,
        reviewer: Option<String>,
    },
    Approve {
        note: Prose<String>,
        checkpoint: Option<RecordId>,
    },
    Cancel {
        claim: Option<RecordId>,
        reason: Prose<String>,
    },
    Reopen {
        note: Prose<String>,
        claim: Option<RecordId>,
    },
    /// An import, or whoever resolves a conflict, says that it has this status. `from` is none if
    /// that is all that an import says.
    Restore {
        /// The id that a bundle's import gave it.
        event: Option<RecordId>,
        from: Option<TaskStatus>,
        to: TaskStatus,
        note: Option<Prose<String>>,
        checkpoint: Option<RecordId>,
        reviewer: Option<String>,
    },
    /// Settles a conflict for the status in effect. It moves nothing, and is a step so that another
    /// choice, made at the same time elsewhere, is a conflict again.
    Uphold(Wish),
}

/// The status that a step asks for, and what goes with it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Wish {
    pub status: TaskStatus,
    pub note: Option<Prose<String>>,
    pub checkpoint: Option<RecordId>,
    pub reviewer: Option<String>,
}

/// Runs a claim for `seconds` more. It is no step, so it neither moves the version nor takes a
/// task back from a later claim.
#[derive(Serialize, Deserialize)]
pub(super) struct Renewed {
    pub claim: RecordId,
    pub seconds: u32,
}

impl Fact for Renewed {
    const KIND: &'static str = "lease.renewed";
}

impl TaskAction {
    /// None for a step that only concerns its author's own lease.
    pub fn wish(&self) -> Option<Wish> {
        let wish = |status, note, checkpoint| Wish { status, note, checkpoint, reviewer: None };
        Some(match self.clone() {
            Self::Restate { .. } | Self::Release { .. } => return None,
            Self::Claim { .. } => wish(TaskStatus::InProgress, None, None),
            Self::Block { checkpoint, reason, .. } => {
                wish(TaskStatus::Blocked, Some(reason), Some(checkpoint))
            }
            Self::Finish { checkpoint, .. } => wish(TaskStatus::Done, None, Some(checkpoint)),
            Self::Submit { checkpoint, reason, reviewer, .. } => {
                Wish { reviewer, ..wish(TaskStatus::InReview, Some(reason), checkpoint) }
            }
            Self::Approve { note, checkpoint } => wish(TaskStatus::Done, Some(note), checkpoint),
            Self::Cancel { reason, .. } => wish(TaskStatus::Cancelled, Some(reason), None),
            Self::Reopen { note, .. } => wish(TaskStatus::Todo, Some(note), None),
            Self::Restore { to, note, checkpoint, reviewer, .. } if to.is_closed() => {
                Wish { reviewer, ..wish(to, note, checkpoint) }
            }
            Self::Restore { note, .. } => wish(TaskStatus::Todo, note, None),
            Self::Uphold(wish) => wish,
        })
    }

    pub fn verb(&self, language: Language) -> &'static str {
        match self {
            Self::Claim { takeover: Some(_), .. }
            | Self::Restore { to: TaskStatus::InProgress, .. } => {
                language.pick("took over", "tomou")
            }
            Self::Claim { .. } => language.pick("claimed", "reservou"),
            Self::Restate { .. } => language.pick("renewed", "renovou"),
            Self::Release { .. } => language.pick("released", "liberou"),
            Self::Block { .. } | Self::Restore { to: TaskStatus::Blocked, .. } => {
                language.pick("blocked", "bloqueou")
            }
            Self::Finish { .. } | Self::Restore { to: TaskStatus::Done, .. } => {
                language.pick("finished", "concluiu")
            }
            Self::Submit { .. } | Self::Restore { to: TaskStatus::InReview, .. } => {
                language.pick("sent to review", "enviou para revisão")
            }
            Self::Approve { .. } => language.pick("approved", "aprovou"),
            Self::Uphold(_) => language.pick("kept the status of", "manteve o status de"),
            Self::Cancel { .. } | Self::Restore { to: TaskStatus::Cancelled, .. } => {
                language.pick("cancelled", "cancelou")
            }
            Self::Reopen { .. } | Self::Restore { to: TaskStatus::Todo, .. } => {
                language.pick("reopened", "reabriu")
            }
        }
    }
}

pub fn describe(context: &Context<'_>, entry: &Entry) -> Result<Option<String>> {
    let language = context.language;
    let created =
        entry.facts().map(|TaskCreated { task }| (language.pick("created", "criou"), task));
    let edited = entry.facts().map(|TaskEdited { task }| (language.pick("edited", "editou"), task));
    let stepped = entry.facts().map(|TaskStepped { task, action }| (action.verb(language), task));
    match created.chain(edited).chain(stepped).next() {
        Some((verb, task)) => Ok(Some(format!("{verb} {}", label(context, task)?))),
        None => Ok(entry
            .facts::<Renewed>()
            .next()
            .map(|_| language.pick("renewed a lease", "renovou uma reserva").to_owned())),
    }
}

/// What an entry did to tasks, but for their leases.
pub fn changes(entry: &Entry) -> impl Iterator<Item = (RecordId, &'static str)> {
    let stepped = entry.facts().filter_map(|TaskStepped { task, action }| match action {
        TaskAction::Claim { .. }
        | TaskAction::Restate { .. }
        | TaskAction::Release { .. }
        | TaskAction::Uphold(_) => None,
        TaskAction::Approve { .. } => Some((task, "finished")),
        action => Some((task, action.verb(Language::English))),
    });
    entry.facts().map(|TaskCreated { task }| (task, "created")).chain(stepped)
}

/// The tasks that an entry's author took.
pub fn claimed(entry: &Entry) -> impl Iterator<Item = RecordId> {
    entry.facts().filter_map(|TaskStepped { task, action }| {
        matches!(action, TaskAction::Claim { .. }).then_some(task)
    })
}

/// The task that an entry makes, edits or moves.
pub fn concerned(entry: &Entry) -> Option<RecordId> {
    let created = entry.facts().map(|TaskCreated { task }| task);
    let edited = entry.facts().map(|TaskEdited { task }| task);
    created.chain(edited).chain(entry.facts().map(|TaskStepped { task, .. }| task)).next()
}
