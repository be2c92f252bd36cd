//! Decisions, checkpoints and changes, as Jatobá Brain's tools record them.

use malote_api::{
    Result,
    checkpoints::{Checkpoint, NextStepValidity},
    governance::GovernedStatus,
    input::MAX_TITLE,
    memory::{
        decisions::RecordDecision,
        shapes::{MemoryCheckpoint, MemoryDecision},
    },
};
use malote_store::RecordId;

use super::{
    reach::{self, files},
    records::{Details, MemoryKind, Noted},
    shapes::{self, Narrowing, required},
};
use crate::{Context, Writing, checkpoints, governance};

fn status_of(word: &str) -> GovernedStatus {
    match word.to_lowercase().as_str() {
        "accepted" | "approved" | "active" | "aceita" | "aprovada" => GovernedStatus::Accepted,
        "rejected" | "revoked" | "deprecated" | "superseded" | "rejeitada" | "revogada" => {
            GovernedStatus::Revoked
        }
        _ => GovernedStatus::Proposed,
    }
}

pub fn record_decision(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RecordDecision,
) -> Result<RecordId> {
    let links = reach::links_of(&input.linking, context)?;
    let status = input.status.as_deref().map_or(GovernedStatus::Accepted, status_of);
    let (title, body) = titled(input.title, Some(input.decision));
    let id = governance::decide(writing, title, body, input.reason, status);
    let details = Details {
        label: input.status,
        effect: input.consequences,
        files: files(context, input.files),
        ..Details::default()
    };
    let noted = Noted::new(context, writing, (MemoryKind::Decision, id), links, &details);
    writing.fact(&noted);
    Ok(id)
}

/// Jatobá Brain allows longer titles than Malote, so one that is cut also opens the body.
pub fn titled(title: String, body: Option<String>) -> (String, String) {
    let start = format!("{title:.MAX_TITLE$}");
    let whole = (start.len() < title.len()).then_some(title);
    (start, whole.into_iter().chain(body).collect::<Vec<_>>().join("\n\n"))
}

pub fn decision(context: &Context<'_>, id: RecordId) -> Result<MemoryDecision> {
    required(shapes::decision(context, id))
}

/// The newest; or if its task is over and it leaves nothing to do, the newest of the open work.
pub fn last_checkpoint(
    context: &Context<'_>,
    only: &Narrowing,
) -> Result<Option<MemoryCheckpoint>> {
    let newest = only.newest(context, MemoryKind::Checkpoint, 1, shapes::checkpoint)?.pop();
    let is_spent =
        |it: &MemoryCheckpoint| it.next_step.is_empty() && it.sequel == NextStepValidity::Over;
    if only.task.is_some() || !newest.as_ref().is_some_and(is_spent) {
        return Ok(newest);
    }
    let by_agent = |it: &Checkpoint| only.agent.as_ref().is_none_or(|name| *name == it.agent);
    let ongoing = checkpoints::newest_ongoing(context, by_agent)?;
    let ongoing = ongoing.map(|it| shapes::checkpoint(context, it.id)).transpose()?.flatten();
    let is_in_reach =
        |it: &MemoryCheckpoint| only.repository.is_none_or(|id| it.head.repository_id == Some(id));
    Ok(ongoing.filter(is_in_reach).or(newest))
}
