//! Approvals: what an agent asks of the person, and only the person can grant.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Kind, Shelf,
    Status::{self, Approved, Pending, Rejected, Withdrawn},
    charter::{self, Parts},
    lifecycle::{Record, Words},
};
use crate::{
    OpError, Operation,
    context::{Context, ERASED, Writing},
    error::Result,
    input::{Id, MAX_TITLE},
    page::Window,
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write("propose_approval", propose_approval, show),
        Operation::read("list_approvals", list_approvals),
        Operation::read("get_approval", get_approval),
        Operation::write("withdraw_approval", withdraw_approval, show),
        Operation::write("approve_approval", approve_approval, show)
            .naming_caller("actor")
            .for_owner(),
        Operation::write("reject_approval", reject_approval, show)
            .naming_caller("actor")
            .for_owner(),
    ]
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Subject {
    CharterChange,
    Note,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Approval {
    pub id: RecordId,
    project_id: SpaceId,
    kind: Subject,
    pub title: String,
    pub body: String,
    /// The charter's other parts that it would set.
    charter: Option<Parts>,
    pub rationale: String,
    pub proposed_by: String,
    pub device: String,
    status: Status,
    decided_by: Option<String>,
    decided_at: Option<Timestamp>,
    decision_note: Option<String>,
    pub created_at: Timestamp,
    pub version: u64,
}

pub(crate) fn show(context: &Context<'_>, id: RecordId) -> Result<Approval> {
    let record = Kind::Approval.require(context.view, id)?;
    let (words, (by, moved)) = (record.words(context)?, record.last());
    let decider = Some(by).filter(|_| moved.to != Pending);
    Ok(Approval {
        id,
        project_id: context.view.space(),
        kind: if words.charter.is_some() { Subject::CharterChange } else { Subject::Note },
        title: words.title,
        body: words.body,
        charter: words.charter,
        rationale: words.note.unwrap_or_default(),
        proposed_by: record.origin.agent.clone(),
        device: context.device_name(record.origin.device)?,
        status: moved.to,
        decided_by: decider.map(|by| by.agent.clone()),
        decided_at: decider.map(|by| by.time),
        decision_note: context.optional_text(moved.note)?,
        created_at: record.origin.time,
        version: record.version(),
    })
}

pub(super) fn file(writing: &mut Writing, words: &Words) -> RecordId {
    Kind::Approval.open(writing, words, [None, None], "proposed", Pending)
}

/// Ask the person to approve something. If the kind is charter_change, the body becomes the
/// charter's once they do.
#[derive(Deserialize, JsonSchema)]
struct ProposeApproval {
    kind: Subject,
    #[schemars(length(max = MAX_TITLE))]
    title: String,
    body: String,
    rationale: String,
}

fn propose_approval(
    _: &Context<'_>,
    writing: &mut Writing,
    ProposeApproval { kind, title, body, rationale }: ProposeApproval,
) -> Result<RecordId> {
    Ok(file(
        writing,
        &Words {
            title,
            body,
            note: Some(rationale),
            charter: (kind == Subject::CharterChange).then(Parts::default),
            ..Words::default()
        },
    ))
}

/// List the approvals: those that are pending first, each part oldest first.
#[derive(Deserialize, JsonSchema)]
struct ListApprovals {
    #[schemars(extend("enum" = ["pending", "approved", "rejected", "withdrawn"]))]
    status: Option<Status>,
    #[serde(flatten)]
    window: Window,
}

fn list_approvals(context: &Context<'_>, input: ListApprovals) -> Result<Vec<Approval>> {
    let ids = |shelf| Kind::Approval.scan(context.view, shelf).values();
    let rest = input.status.is_none().then(|| ids(Shelf::Over)).transpose()?;
    input.window.list(
        context,
        ids(input.status.map_or(Shelf::Live, Shelf::Status))?.chain(rest.into_iter().flatten()),
        |id| show(context, id),
    )
}

/// Get one approval in full.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetApproval {
    approval_id: Id,
}

fn get_approval(context: &Context<'_>, input: GetApproval) -> Result<Approval> {
    show(context, Kind::Approval.find(context.view, &input.approval_id, "approvalId")?.id())
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Verdict {
    approval_id: Id,
    #[schemars(length(min = 0))]
    decision_note: Option<String>,
    expected_version: Option<u64>,
}

impl Verdict {
    fn record(&self, context: &Context<'_>) -> Result<Record> {
        let record = Kind::Approval.find(context.view, &self.approval_id, "approvalId")?;
        record.check(self.expected_version, &[Pending]).map(|()| record)
    }
}

/// Take back an approval that you asked for and that is still pending.
#[derive(Deserialize, JsonSchema)]
struct WithdrawApproval(Verdict);

fn withdraw_approval(
    context: &Context<'_>,
    writing: &mut Writing,
    WithdrawApproval(verdict): WithdrawApproval,
) -> Result<RecordId> {
    let record = verdict.record(context)?;
    if record.origin.agent != context.agent {
        let message =
            format!("{} asked for it, and the caller is {}", record.origin.agent, context.agent);
        return Err(OpError::new(
            "not_proposer",
            message,
            "Only its proposer can withdraw it; the person can reject it.",
        ));
    }
    Ok(record.step(writing, "withdrawn", Withdrawn, verdict.decision_note, None))
}

/// Grant an approval. A change to the charter then becomes its next revision.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ApproveApproval {
    #[serde(flatten)]
    verdict: Verdict,
    expected_charter_revision: Option<u64>,
}

fn approve_approval(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ApproveApproval,
) -> Result<RecordId> {
    let record = input.verdict.record(context)?;
    let Some(words) = context.view.read(record.opened.words)? else {
        return Err(OpError::invalid(
            "approvalId",
            format!("names an approval whose text is {ERASED}, or has not come yet"),
        ));
    };
    if let Some(parts) = words.charter {
        charter::check_revision(
            context,
            input.expected_charter_revision,
            "charter_revision_conflict",
        )?;
        charter::revise(
            context,
            writing,
            record.id(),
            Some(words.body).filter(|body| !body.is_empty()),
            parts,
        )?;
    }
    Ok(record.step(writing, "approved", Approved, input.verdict.decision_note, None))
}

/// Refuse an approval that is pending.
#[derive(Deserialize, JsonSchema)]
struct RejectApproval(Verdict);

fn reject_approval(
    context: &Context<'_>,
    writing: &mut Writing,
    RejectApproval(verdict): RejectApproval,
) -> Result<RecordId> {
    Ok(verdict.record(context)?.step(writing, "rejected", Rejected, verdict.decision_note, None))
}
