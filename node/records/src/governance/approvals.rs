//! Approvals: what an agent asks of the person, and only the person can grant.

use malote_api::{
    Code, OpError, Result,
    governance::{
        GovernedStatus::{Approved, Pending, Rejected, Withdrawn},
        approvals::{
            Approval, ApprovalKind, ApprovalVerdict, ApproveApproval, GetApproval, ListApprovals,
            ProposeApproval, RejectApproval, WithdrawApproval,
        },
        charter::CharterParts,
    },
};
use malote_store::RecordId;

use super::{
    charter,
    lifecycle::{GovernedKind, GovernedRecord, GovernedShelf, GovernedWords},
};
use crate::{Context, Writing, context::ERASED};

pub fn show(context: &Context<'_>, id: RecordId) -> Result<Approval> {
    let record = GovernedKind::Approval.require(context.view, id)?;
    let words = record.words(context)?;
    let (by, moved) = record.last();
    let decider = Some(by).filter(|_| moved.to != Pending);
    Ok(Approval {
        id,
        project_id: context.view.space(),
        kind: if words.charter.is_some() {
            ApprovalKind::CharterChange
        } else {
            ApprovalKind::Note
        },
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

pub(super) fn file(writing: &mut Writing, words: &GovernedWords) -> RecordId {
    GovernedKind::Approval.open(writing, words, [None, None], "proposed", Pending)
}

pub fn propose_approval(
    _: &Context<'_>,
    writing: &mut Writing,
    ProposeApproval { kind, title, body, rationale }: ProposeApproval,
) -> Result<RecordId> {
    Ok(file(
        writing,
        &GovernedWords {
            title,
            body,
            note: Some(rationale),
            charter: (kind == ApprovalKind::CharterChange).then(CharterParts::default),
            ..GovernedWords::default()
        },
    ))
}

pub fn list_approvals(context: &Context<'_>, input: ListApprovals) -> Result<Vec<Approval>> {
    let ids = |shelf| GovernedKind::Approval.scan(context.view, shelf).values();
    let rest = input.status.is_none().then(|| ids(GovernedShelf::Over)).transpose()?;
    input.window.list(
        context,
        ids(input.status.map_or(GovernedShelf::Live, GovernedShelf::Status))?
            .chain(rest.into_iter().flatten()),
        |id| show(context, id),
    )
}

pub fn get_approval(context: &Context<'_>, input: GetApproval) -> Result<Approval> {
    show(context, GovernedKind::Approval.find(context.view, &input.approval_id, "approvalId")?.id())
}

fn judged_record(context: &Context<'_>, verdict: &ApprovalVerdict) -> Result<GovernedRecord> {
    let record = GovernedKind::Approval.find(context.view, &verdict.approval_id, "approvalId")?;
    record.check(verdict.expected_version, &[Pending]).map(|()| record)
}

pub fn withdraw_approval(
    context: &Context<'_>,
    writing: &mut Writing,
    WithdrawApproval(verdict): WithdrawApproval,
) -> Result<RecordId> {
    let record = judged_record(context, &verdict)?;
    if record.origin.agent != context.agent {
        let message =
            format!("{} asked for it, and the caller is {}", record.origin.agent, context.agent);
        return Err(OpError::new(
            Code::NotProposer,
            message,
            "Only its proposer can withdraw it; the person can reject it.",
        ));
    }
    Ok(record.step(writing, "withdrawn", Withdrawn, verdict.decision_note, None))
}

pub fn approve_approval(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ApproveApproval,
) -> Result<RecordId> {
    let record = judged_record(context, &input.verdict)?;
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
            Code::CharterRevisionConflict,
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

pub fn reject_approval(
    context: &Context<'_>,
    writing: &mut Writing,
    RejectApproval(verdict): RejectApproval,
) -> Result<RecordId> {
    Ok(judged_record(context, &verdict)?.step(
        writing,
        "rejected",
        Rejected,
        verdict.decision_note,
        None,
    ))
}
