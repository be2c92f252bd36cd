//! What a person sees as one deed, and takes several operations.
//!
//! A form may be sent again with the same key. Each step then has the arguments that it had, so the
//! node does it only once.

use malote_api::{
    Code, Op, OpError, Reply, Result,
    board::{CardFields, CardTarget, GetBoardCard, UpdateBoardCard},
    checkpoints::{CheckpointReport, FinalizeWork, SaveCheckpoint},
    governance::decisions::{
        AcceptDecision, Decision, DecisionChange, DecisionTarget, ProposeDecision,
    },
    input::Id,
    mail::{AcknowledgeMessage, GetMessage, MailMessage, ResolveMessageAttention, SendMessage},
    operation::to_json,
    tasks::{
        GetTask, UpdateTaskContract,
        claims::{ClaimTask, ReleaseTask, Transition, TransitionKind},
        contract::TaskTerms,
    },
};
use serde::Serialize;
use strum::{EnumString, IntoStaticStr};

use crate::{
    calls::from_json,
    field_name::{FieldName, argument},
    page::Page,
    submission::Submission,
};

/// The fields of a tick's form: which item of the list, and whether it is now ticked.
pub(crate) const ITEM: FieldName = FieldName::new("item");
pub(crate) const TICKED: FieldName = FieldName::new("ticked");

#[derive(Clone, Copy, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Deed {
    TickCriterion,
    TickCheck,
    /// Marks a task that nobody holds as done.
    Finish,
    /// Ends another's lease.
    Free,
    Reply,
    /// Proposes a decision and accepts it.
    Decide,
}

impl Deed {
    pub fn named(action: &str) -> Option<Self> {
        action.parse().ok()
    }

    /// The one that says who may do it, and by whose schema its form is read.
    pub fn operation(self) -> &'static str {
        match self {
            Self::TickCriterion => UpdateTaskContract::NAME,
            Self::TickCheck => UpdateBoardCard::NAME,
            Self::Finish => FinalizeWork::NAME,
            Self::Free => ClaimTask::NAME,
            Self::Reply => SendMessage::NAME,
            Self::Decide => ProposeDecision::NAME,
        }
    }

    pub async fn perform(self, page: &Page, form: Submission) -> Result<Reply> {
        match self {
            Self::TickCriterion => tick_criterion(page, form).await,
            Self::TickCheck => tick_check(page, form).await,
            Self::Finish => finish(page, form).await,
            Self::Free => free(page, form).await,
            Self::Reply => reply(page, form).await,
            Self::Decide => decide(page, form).await,
        }
    }
}

/// Puts each item of `known` in the place of a line of the form that has its text, so that it keeps
/// its id, its tick and its other fields. `sent` is that list of the form, decoded.
fn keep_unchanged<T: Serialize>(
    form: &mut Submission,
    list: FieldName,
    sent: Option<Vec<T>>,
    mut known: Vec<T>,
    text: fn(&T) -> &str,
) -> Result<()> {
    for (line, sent) in form.items_mut(list).iter_mut().zip(sent.iter().flatten()) {
        if let Some(at) = known.iter().position(|known| text(known) == text(sent)) {
            *line = to_json(known.remove(at))?;
        }
    }
    Ok(())
}

pub(crate) async fn keep_task_ticks(page: &Page, form: &mut Submission) -> Result<()> {
    let UpdateTaskContract { task_id, terms, .. } = page.decode(form.arguments.clone())?;
    let known = page.get(GetTask { task_id }).await?.task.contract;
    keep_unchanged(
        form,
        argument!(TaskTerms, acceptance_criteria),
        terms.acceptance_criteria,
        known.acceptance_criteria,
        |criterion| &criterion.description,
    )?;
    let outputs = argument!(TaskTerms, expected_outputs);
    keep_unchanged(form, outputs, terms.expected_outputs, known.expected_outputs, |it| &it.title)
}

pub(crate) async fn keep_card_ticks(page: &Page, form: &mut Submission) -> Result<()> {
    let UpdateBoardCard { target, face, .. } = page.decode(form.arguments.clone())?;
    let known = page.get(GetBoardCard { card_id: target.card_id }).await?;
    let checklist = argument!(CardFields, checklist);
    keep_unchanged(form, checklist, face.checklist, known.checklist, |check| &check.text)
}

/// Sets the one tick that the form is about, of a list's ticks with their ids.
fn set_tick<'a>(
    form: &Submission,
    mut ticks: impl Iterator<Item = (&'a str, &'a mut bool)>,
) -> Result<()> {
    let (_, tick) = ticks.find(|&(id, _)| Some(id) == form.text(ITEM)).ok_or_else(|| {
        OpError::new(Code::NotFound, "that item has left the list", "Look at the list again.")
    })?;
    let ticked = form.text(TICKED).unwrap_or("false").parse();
    *tick = ticked.map_err(|_| OpError::invalid(TICKED, "must be true or false"))?;
    Ok(())
}

/// Changes one tick in the list as it is now, so that those of others stay.
async fn tick_criterion(page: &Page, form: Submission) -> Result<Reply> {
    let task = page.get(page.decode::<GetTask>(form.arguments.clone())?).await?.task;
    let mut criteria = task.contract.acceptance_criteria;
    set_tick(&form, criteria.iter_mut().map(|it| (it.id.as_str(), &mut it.completed)))?;
    let change = UpdateTaskContract {
        task_id: task.id.into(),
        title: None,
        terms: TaskTerms { acceptance_criteria: Some(criteria), ..Default::default() },
        expected_version: Some(task.version),
    };
    page.send(change).await
}

async fn tick_check(page: &Page, form: Submission) -> Result<Reply> {
    let mut card = page.get(page.decode::<GetBoardCard>(form.arguments.clone())?).await?;
    set_tick(&form, card.checklist.iter_mut().map(|it| (it.id.as_str(), &mut it.done)))?;
    let change = UpdateBoardCard {
        target: CardTarget { card_id: card.id.into(), expected_version: Some(card.version) },
        title: None,
        face: CardFields { checklist: Some(card.checklist), ..Default::default() },
    };
    page.send(change).await
}

fn release(task_id: Id) -> ReleaseTask {
    ReleaseTask { task_id, expected_version: None }
}

/// Claims a task for a last step that ends the lease, and gives it back if that step is refused.
async fn holding(page: &Page, claim: ClaimTask, last: impl Op + Serialize) -> Result<Reply> {
    let task_id = claim.task_id.clone();
    let claimed = page.send(claim).await?.result;
    // A form that is sent again finds its claim over, and gets the last step's first answer.
    let reply = page.send(last).await?;
    if reply.result.is_err() {
        claimed?;
        page.send(release(task_id)).await?.result?;
    }
    Ok(reply)
}

async fn finish(page: &Page, form: Submission) -> Result<Reply> {
    let name = argument!(CheckpointReport, summary);
    let summary = form.text(name).unwrap_or_default().to_owned();
    if summary.trim().is_empty() {
        return Err(OpError::invalid(name, "must not be empty"));
    }
    let GetTask { task_id } = page.decode(form.arguments)?;
    let next_step = page.t("Nothing; the task is done.", "Nada; a tarefa está concluída.").into();
    let done = FinalizeWork {
        checkpoint: SaveCheckpoint {
            task_id: Some(task_id.clone()),
            report: CheckpointReport { summary, next_step, ..Default::default() },
            ..Default::default()
        },
        task_transition: Transition {
            kind: TransitionKind::DeclareDone,
            reason: None,
            retain_lease: false,
        },
        delivery: None,
        discard_draft: false,
        draft_id: None,
        expected_draft_version: None,
    };
    holding(page, ClaimTask { task_id, ..Default::default() }, done).await
}

async fn free(page: &Page, form: Submission) -> Result<Reply> {
    let ClaimTask { task_id, reason, .. } = page.decode(form.arguments)?;
    let last = release(task_id.clone());
    holding(page, ClaimTask { task_id, takeover: true, reason, ..Default::default() }, last).await
}

/// Sends the answer, and settles the message if it awaits this person.
async fn reply(page: &Page, form: Submission) -> Result<Reply> {
    let posted = page.get(page.decode::<GetMessage>(form.arguments.clone())?).await?;
    let asked = &posted.item.message;
    let sent = page.call(SendMessage::NAME, form.arguments.into()).await;
    if let Ok(answer) = &sent.result
        && posted.for_you
    {
        page.get(AcknowledgeMessage { message_id: asked.id.into() }).await?;
        if asked.kind.needs_resolving() && posted.item.resolution.is_none() {
            let answer: MailMessage = from_json(answer)?;
            let resolution = ResolveMessageAttention {
                message_id: asked.id.into(),
                response_message_id: Some(answer.id.into()),
                ..Default::default()
            };
            page.get(resolution).await?;
        }
    }
    Ok(sent)
}

async fn decide(page: &Page, form: Submission) -> Result<Reply> {
    let Reply { result, notes } = page.call(ProposeDecision::NAME, form.arguments.into()).await;
    let proposed: Decision = from_json(&result?)?;
    let target = DecisionTarget { decision_id: proposed.id.into(), expected_version: None };
    let accepted = page.send(AcceptDecision(DecisionChange { target, note: None })).await?;
    Ok(Reply { result: accepted.result, notes })
}
