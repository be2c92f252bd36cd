//! Decisions: proposed, then accepted, and at last revoked or superseded by another.

use crate::features::imports;
use malote_store::{Draft, RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Kind, Shelf,
    Status::{self, Accepted, Proposed, Revoked, Superseded},
    lifecycle::{Record, Timeline, Words},
};
use crate::{
    Operation,
    context::{Context, Writing},
    error::Result,
    input::{Id, MAX_TITLE},
    page::Window,
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write("propose_decision", propose_decision, show),
        Operation::write("accept_decision", accept_decision, show).naming_caller("actor"),
        Operation::write("revoke_decision", revoke_decision, show).naming_caller("actor"),
        Operation::write("reject_decision", reject_decision, show).naming_caller("actor"),
        Operation::write("supersede_decision", supersede_decision, show).naming_caller("actor"),
        Operation::read("get_decisions", get_decisions),
        Operation::read("get_decision", get_decision),
        Operation::read("get_decision_timeline", get_decision_timeline),
    ]
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Decision {
    pub id: RecordId,
    project_id: SpaceId,
    pub title: String,
    pub body: String,
    pub status: Status,
    pub proposed_by: String,
    pub device: String,
    pub accepted_by: Option<String>,
    pub revoked_by: Option<String>,
    pub supersedes_id: Option<RecordId>,
    pub superseded_by_id: Option<RecordId>,
    pub version: u64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub source: Source,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<imports::Mark>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Source {
    /// `agent_proposal`, or `human_directive` for one that supersedes another.
    pub kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

pub(crate) fn show(context: &Context<'_>, id: RecordId) -> Result<Decision> {
    let record = Kind::Decision.require(context.view, id)?;
    let (words, (by, moved), supersedes_id) =
        (record.words(context)?, record.last(), record.opened.about);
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
        source: Source {
            kind: if words.is_directive.unwrap_or(supersedes_id.is_some()) {
                "human_directive"
            } else {
                "agent_proposal"
            },
            note: words.note,
        },
    })
}

#[derive(Deserialize, JsonSchema)]
struct Wording {
    #[schemars(length(max = MAX_TITLE))]
    title: String,
    /// What was decided, and why.
    body: String,
    #[schemars(length(min = 0))]
    note: Option<String>,
}

impl From<Wording> for Words {
    fn from(Wording { title, body, note }: Wording) -> Self {
        Self { title, body, note: note.filter(|note| !note.is_empty()), ..Self::default() }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Target {
    decision_id: Id,
    expected_version: Option<u64>,
}

impl Target {
    fn record(&self, context: &Context<'_>, from: Status) -> Result<Record> {
        let record = Kind::Decision.find(context.view, &self.decision_id, "decisionId")?;
        record.check(self.expected_version, &[from]).map(|()| record)
    }
}

#[derive(Deserialize, JsonSchema)]
struct Noted {
    #[serde(flatten)]
    target: Target,
    /// Why, for its timeline.
    #[schemars(length(min = 0))]
    note: Option<String>,
}

/// Propose a decision that should bind later work. It enters the briefs once it is accepted.
#[derive(Deserialize, JsonSchema)]
struct ProposeDecision(Wording);

fn propose_decision(
    _: &Context<'_>,
    writing: &mut Writing,
    ProposeDecision(wording): ProposeDecision,
) -> Result<RecordId> {
    Ok(Kind::Decision.open(writing, &wording.into(), [None, None], "proposed", Proposed))
}

/// Makes one that has its status from the start.
pub(crate) fn decide(
    draft: &mut Draft,
    title: String,
    body: String,
    note: Option<String>,
    status: Status,
) -> RecordId {
    Kind::Decision.open(
        draft,
        &Wording { title, body, note }.into(),
        [None, None],
        status.name(),
        status,
    )
}

/// Accept a proposed decision. Do it when the person has said so.
#[derive(Deserialize, JsonSchema)]
struct AcceptDecision(Noted);

fn accept_decision(
    context: &Context<'_>,
    writing: &mut Writing,
    AcceptDecision(input): AcceptDecision,
) -> Result<RecordId> {
    Ok(input
        .target
        .record(context, Proposed)?
        .step(writing, "accepted", Accepted, input.note, None))
}

/// Revoke an accepted decision, with none in its place.
#[derive(Deserialize, JsonSchema)]
struct RevokeDecision(Noted);

fn revoke_decision(
    context: &Context<'_>,
    writing: &mut Writing,
    RevokeDecision(input): RevokeDecision,
) -> Result<RecordId> {
    Ok(input.target.record(context, Accepted)?.step(writing, "revoked", Revoked, input.note, None))
}

/// Turn down a proposed decision, which then counts as revoked.
#[derive(Deserialize, JsonSchema)]
struct RejectDecision(Noted);

fn reject_decision(
    context: &Context<'_>,
    writing: &mut Writing,
    RejectDecision(input): RejectDecision,
) -> Result<RecordId> {
    Ok(input.target.record(context, Proposed)?.step(writing, "revoked", Revoked, input.note, None))
}

/// Replace an accepted decision by a new one, which is accepted at once and is the result.
#[derive(Deserialize, JsonSchema)]
struct SupersedeDecision {
    #[serde(flatten)]
    target: Target,
    #[serde(flatten)]
    wording: Wording,
}

fn supersede_decision(
    context: &Context<'_>,
    writing: &mut Writing,
    input: SupersedeDecision,
) -> Result<RecordId> {
    let (old, words) = (input.target.record(context, Accepted)?, Words::from(input.wording));
    let new = Kind::Decision.open(writing, &words, [Some(old.id()), None], "replaced_by", Accepted);
    old.step(writing, "superseded", Superseded, words.note, Some(new));
    Ok(new)
}

/// List the decisions in force, oldest first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetDecisions {
    /// Also those that are proposed, revoked or superseded.
    #[serde(default)]
    include_history: bool,
    #[serde(flatten)]
    window: Window,
}

fn get_decisions(context: &Context<'_>, input: GetDecisions) -> Result<Vec<Decision>> {
    let shelf = if input.include_history { Shelf::All } else { Shelf::Live };
    input
        .window
        .list(context, Kind::Decision.scan(context.view, shelf).values()?, |id| show(context, id))
}

/// Get one decision in full.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetDecision {
    decision_id: Id,
}

fn get_decision(context: &Context<'_>, input: GetDecision) -> Result<Decision> {
    show(context, Kind::Decision.find(context.view, &input.decision_id, "decisionId")?.id())
}

/// List everything that happened to a decision, oldest first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetDecisionTimeline {
    decision_id: Id,
}

fn get_decision_timeline(context: &Context<'_>, input: GetDecisionTimeline) -> Result<Timeline> {
    Kind::Decision.find(context.view, &input.decision_id, "decisionId")?.timeline(context)
}
