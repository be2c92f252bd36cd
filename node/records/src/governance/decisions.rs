//! Decisions: proposed, then accepted, and at last revoked or superseded by another.

use malote_api::{
    Result,
    governance::{
        GovernedStatus::{self, Accepted, Proposed, Revoked, Superseded},
        GovernedTimeline,
        decisions::{
            AcceptDecision, Decision, DecisionSource, DecisionTarget, DecisionWording, GetDecision,
            GetDecisionTimeline, GetDecisions, ProposeDecision, RejectDecision, RevokeDecision,
            SupersedeDecision,
        },
    },
};
use malote_store::{Draft, RecordId};

use super::lifecycle::{GovernedKind, GovernedRecord, GovernedShelf, GovernedWords};
use crate::{Context, Writing, imports};

pub fn show(context: &Context<'_>, id: RecordId) -> Result<Decision> {
    let record = GovernedKind::Decision.require(context.view, id)?;
    let words = record.words(context)?;
    let (by, moved) = record.last();
    let supersedes_id = record.opened.about;
    Ok(Decision {
        imported: imports::mark(context.view, id)?,
        id,
        project_id: context.view.space(),
        title: words.title,
        body: words.body,
        status: moved.to,
        proposed_by: record.origin.agent.clone(),
        device: context.device_name(record.origin.device)?,
        accepted_by: record
            .events
            .iter()
            .find(|(_, moved)| moved.to == Accepted)
            .map(|(by, _)| by.agent.clone()),
        revoked_by: (moved.to == Revoked).then(|| by.agent.clone()),
        supersedes_id,
        superseded_by_id: moved.related.filter(|_| moved.to == Superseded),
        version: record.version(),
        created_at: record.origin.time,
        updated_at: record.updated_at(),
        source: DecisionSource {
            kind: if words.is_directive.unwrap_or(supersedes_id.is_some()) {
                "human_directive"
            } else {
                "agent_proposal"
            }
            .to_owned(),
            note: words.note,
        },
    })
}

fn words_of(DecisionWording { title, body, note }: DecisionWording) -> GovernedWords {
    GovernedWords {
        title,
        body,
        note: note.filter(|note| !note.is_empty()),
        ..GovernedWords::default()
    }
}

fn targeted_record(
    context: &Context<'_>,
    target: &DecisionTarget,
    from: GovernedStatus,
) -> Result<GovernedRecord> {
    let record = GovernedKind::Decision.find(context.view, &target.decision_id, "decisionId")?;
    record.check(target.expected_version, &[from]).map(|()| record)
}

pub fn propose_decision(
    _: &Context<'_>,
    writing: &mut Writing,
    ProposeDecision(wording): ProposeDecision,
) -> Result<RecordId> {
    Ok(GovernedKind::Decision.open(writing, &words_of(wording), [None, None], "proposed", Proposed))
}

/// Makes one that has its status from the start.
pub fn decide(
    draft: &mut Draft,
    title: String,
    body: String,
    note: Option<String>,
    status: GovernedStatus,
) -> RecordId {
    GovernedKind::Decision.open(
        draft,
        &words_of(DecisionWording { title, body, note }),
        [None, None],
        status.name(),
        status,
    )
}

pub fn accept_decision(
    context: &Context<'_>,
    writing: &mut Writing,
    AcceptDecision(input): AcceptDecision,
) -> Result<RecordId> {
    Ok(targeted_record(context, &input.target, Proposed)?
        .step(writing, "accepted", Accepted, input.note, None))
}

pub fn revoke_decision(
    context: &Context<'_>,
    writing: &mut Writing,
    RevokeDecision(input): RevokeDecision,
) -> Result<RecordId> {
    Ok(targeted_record(context, &input.target, Accepted)?
        .step(writing, "revoked", Revoked, input.note, None))
}

pub fn reject_decision(
    context: &Context<'_>,
    writing: &mut Writing,
    RejectDecision(input): RejectDecision,
) -> Result<RecordId> {
    Ok(targeted_record(context, &input.target, Proposed)?
        .step(writing, "revoked", Revoked, input.note, None))
}

pub fn supersede_decision(
    context: &Context<'_>,
    writing: &mut Writing,
    input: SupersedeDecision,
) -> Result<RecordId> {
    let old = targeted_record(context, &input.target, Accepted)?;
    let words = words_of(input.wording);
    let new = GovernedKind::Decision.open(
        writing,
        &words,
        [Some(old.id()), None],
        "replaced_by",
        Accepted,
    );
    old.step(writing, "superseded", Superseded, words.note, Some(new));
    Ok(new)
}

pub fn get_decisions(context: &Context<'_>, input: GetDecisions) -> Result<Vec<Decision>> {
    let shelf = if input.include_history { GovernedShelf::All } else { GovernedShelf::Live };
    input.window.list(context, GovernedKind::Decision.scan(context.view, shelf).values()?, |id| {
        show(context, id)
    })
}

pub fn get_decision(context: &Context<'_>, input: GetDecision) -> Result<Decision> {
    show(context, GovernedKind::Decision.find(context.view, &input.decision_id, "decisionId")?.id())
}

pub fn get_decision_timeline(
    context: &Context<'_>,
    input: GetDecisionTimeline,
) -> Result<GovernedTimeline> {
    GovernedKind::Decision.find(context.view, &input.decision_id, "decisionId")?.timeline(context)
}
