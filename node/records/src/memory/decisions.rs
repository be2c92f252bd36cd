//! Recording a decision that is already made, with its consequences and its files.

use malote_api::{
    Result,
    governance::GovernedStatus,
    input::MAX_TITLE,
    memory::{decisions::RecordDecision, shapes::MemoryDecision},
};
use malote_store::RecordId;

use super::{
    reach::{self, files},
    records::{Details, MemoryKind, Noted},
    shapes::{self, required},
};
use crate::{Context, Writing, governance};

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

/// A title that is too long is cut, and then also opens the body, so that none of it is lost.
pub fn titled(title: String, body: Option<String>) -> (String, String) {
    let start = format!("{title:.MAX_TITLE$}");
    let whole = (start.len() < title.len()).then_some(title);
    (start, whole.into_iter().chain(body).collect::<Vec<_>>().join("\n\n"))
}

pub fn show(context: &Context<'_>, id: RecordId) -> Result<MemoryDecision> {
    required(shapes::decision(context, id))
}
/// Whether it was recorded as rejected, and has not changed since.
pub fn is_rejection(context: &Context<'_>, id: RecordId) -> Result<bool> {
    let own = shapes::read(context, id, MemoryKind::Decision)?;
    let word = own.and_then(|(_, details)| details.label).unwrap_or_default().to_lowercase();
    Ok(["rejected", "rejeitada"].contains(&word.as_str())
        && governance::decision(context, id)?.version == 0)
}
