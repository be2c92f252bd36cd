//! Handoffs: a checkpoint, addressed to the agent that should carry on.

use malote_store::{
    Applied, Draft, Entry, Fact, Origin, Projection, Prose, RecordId, SpaceId, Table, Timestamp,
    View,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Newest, Recipient,
    mailbox::{Envelope, Mailbox},
    streaks::Streaks,
};
use crate::{
    OpError, Operation,
    context::{Context, Writing},
    error::Result,
    features::{
        checkpoints::{self, Checkpoint},
        listing::Listed,
        tasks::{self, Task},
    },
    index::Index,
    input::Id,
    language::say,
    page::Window,
};

/// By id.
pub(super) const DELIVERIES: Table<(Envelope, Delivered)> = Table::new("deliveries");
/// By order.
const ALL: Index<RecordId> = Index::new("delivery.all", "delivery.count");
pub(super) const HANDOFFS: Mailbox = Mailbox {
    sent: Index::new("handoff.sent", "handoff.sent.count"),
    open: Index::new("handoff.open", "handoff.open.count"),
    closed: Index::new("handoff.closed", "handoff.closed.count"),
    streaks: Streaks::new("handoff.streaks", "handoff.closers"),
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write("create_handoff_delivery", create_handoff_delivery, delivery_for_sender)
            .naming_caller("from"),
        Operation::read("get_handoff_deliveries", get_handoff_deliveries).naming_caller("agent"),
        Operation::read("get_handoff_delivery", get_handoff_delivery),
        Operation::write(
            "acknowledge_handoff_delivery",
            acknowledge_handoff_delivery,
            acknowledged,
        )
        .daily(),
    ]
}

#[derive(Serialize, Deserialize)]
pub(super) struct Delivered {
    pub id: RecordId,
    pub checkpoint: RecordId,
    pub task: Option<RecordId>,
    pub to: String,
    pub message: Option<Prose<String>>,
}

impl Fact for Delivered {
    const KIND: &'static str = "handoff.delivered";
}

#[derive(Serialize, Deserialize)]
pub(super) struct Acknowledged {
    pub delivery: RecordId,
}

impl Fact for Acknowledged {
    const KIND: &'static str = "handoff.acknowledged";
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Address {
    to: Recipient,
    #[serde(default)]
    #[schemars(length(min = 0))]
    message: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Delivery {
    pub id: RecordId,
    project_id: SpaceId,
    pub checkpoint_id: RecordId,
    pub task_id: Option<RecordId>,
    pub from: String,
    pub device: String,
    pub to: String,
    recipient: super::TypedRecipient,
    pub message: String,
    pub created_at: Timestamp,
    pub acknowledged_at: Option<Timestamp>,
    pub checkpoint: Option<Checkpoint>,
    pub task: Option<Task>,
    /// Whether its device was being revoked when it was written.
    pub late: bool,
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    for delivered in applied.entry.facts::<Delivered>() {
        let envelope =
            Envelope { id: delivered.id, origin: applied.origin.clone(), to: delivered.to.clone() };
        let twin = state.view().get(DELIVERIES, delivered.id)?;
        if envelope.is_first(state, twin.as_ref().map(|(twin, _)| twin)) {
            HANDOFFS.post(state, &envelope)?;
            ALL.put(state, (), (envelope.origin.order, envelope.id), &envelope.id)?;
            state.put(DELIVERIES, delivered.id, &(envelope, delivered));
        }
    }
    for Acknowledged { delivery } in applied.entry.facts() {
        if let Some((envelope, _)) = state.view().get(DELIVERIES, delivery)? {
            HANDOFFS.close(state, &envelope, &applied.origin)?;
        }
    }
    Ok(())
}

pub(super) fn describe(language: crate::Language, entry: &Entry) -> Option<String> {
    let delivered = entry.facts::<Delivered>().map(|delivered| {
        say!(language, "handed off to {}", "passou o trabalho para {}", delivered.to)
    });
    delivered
        .chain(entry.facts().map(|Acknowledged { delivery }| {
            say!(language, "took up handoff {delivery:.8}", "assumiu a passagem {delivery:.8}")
        }))
        .next()
}

pub(crate) fn deliver(
    context: &Context<'_>,
    draft: &mut Draft,
    checkpoint: RecordId,
    task: Option<RecordId>,
    address: Address,
) -> Result<RecordId> {
    super::check_recipient(context, "to", &address.to.0)?;
    let id = draft.new_id();
    let message = (!address.message.is_empty()).then(|| draft.text(id, &address.message));
    draft.fact(&Delivered { id, checkpoint, task, to: address.to.0, message });
    Ok(id)
}

/// With the receipt of `reader`, or by default of the agent that it was sent to.
fn show(context: &Context<'_>, id: RecordId, reader: Option<&str>) -> Result<Delivery> {
    let (envelope, delivered) = context.view.require(DELIVERIES, id)?;
    let task = delivered.task.map(|task| tasks::row(context.view, task)).transpose()?.flatten();
    Ok(Delivery {
        id,
        project_id: context.view.space(),
        checkpoint_id: delivered.checkpoint,
        task_id: delivered.task,
        device: context.device_name(envelope.origin.device)?,
        message: context.optional_text(delivered.message)?.unwrap_or_default(),
        created_at: envelope.origin.time,
        acknowledged_at: HANDOFFS
            .closing(context.view, &envelope, reader.unwrap_or(&envelope.to))?
            .map(|origin| origin.time),
        checkpoint: checkpoints::get(context, delivered.checkpoint)?
            .map(|checkpoint| checkpoints::as_it_stands(context, checkpoint))
            .transpose()?,
        task: task.map(|task| tasks::show(context, &task)).transpose()?,
        late: context.view.is_late(envelope.origin.order)?,
        from: envelope.origin.agent,
        recipient: super::TypedRecipient::of(&envelope.to),
        to: envelope.to,
    })
}

pub(crate) fn delivery_for_sender(context: &Context<'_>, id: RecordId) -> Result<Delivery> {
    show(context, id, None)
}

pub(crate) fn newest_deliveries(context: &Context<'_>, most: usize) -> Result<Newest<Delivery>> {
    HANDOFFS
        .newest(context.view, context.agent, most)?
        .show(|id| show(context, id, Some(context.agent)))
}

pub(crate) fn delivery(context: &Context<'_>, id: RecordId) -> Result<Option<Delivery>> {
    context.view.get(DELIVERIES, id)?.map(|_| show(context, id, None)).transpose()
}

pub(crate) fn listed_deliveries(view: View<'_>) -> Result<Listed<'_>> {
    Ok((ALL.count(view, ())?, ALL.scan(view, ())))
}

/// With its recipient's receipt; or with the caller's, if it is for everyone.
pub(crate) fn handed(context: &Context<'_>, id: RecordId) -> Result<Delivery> {
    let (envelope, _) = context.view.require(DELIVERIES, id)?;
    let reader = if envelope.is_for(context.agent) { context.agent } else { &envelope.to };
    show(context, id, Some(reader))
}

/// If the entry takes up a handoff: who sent that.
pub(crate) fn sender_of_taken(
    view: View<'_>,
    entry: &Entry,
) -> malote_store::Result<Option<Origin>> {
    let Some(Acknowledged { delivery }) = entry.facts().next() else { return Ok(None) };
    Ok(view.get(DELIVERIES, delivery)?.map(|(envelope, _)| envelope.origin))
}

pub(crate) fn delivered_by(entry: &Entry) -> impl Iterator<Item = RecordId> {
    entry.facts::<Delivered>().map(|delivered| delivered.id)
}

/// How many the project has, and the newest `most`.
pub(crate) fn latest_deliveries(
    context: &Context<'_>,
    most: usize,
) -> Result<(u64, Vec<Delivery>)> {
    let newest = ALL
        .scan(context.view, ())
        .backwards()
        .take(most)?
        .into_iter()
        .map(|id| show(context, id, None));
    Ok((ALL.count(context.view, ())?, newest.collect::<Result<_>>()?))
}

pub(crate) fn unread_deliveries(context: &Context<'_>, most: usize) -> Result<Vec<Delivery>> {
    HANDOFFS
        .newest(context.view, context.agent, most)?
        .open
        .into_iter()
        .map(|id| show(context, id, Some(context.agent)))
        .collect()
}

/// How many handoffs the caller was sent by name and has not taken up, and the newest `most`.
pub(crate) fn deliveries_by_name(
    context: &Context<'_>,
    most: usize,
) -> Result<(u64, Vec<Delivery>)> {
    let mailbox = || super::mailbox_of(context.agent);
    let ids = HANDOFFS.open.scan(context.view, mailbox()).backwards().take(most)?;
    let newest = ids.into_iter().map(|id| show(context, id, Some(context.agent)));
    Ok((HANDOFFS.open.count(context.view, mailbox())?, newest.collect::<Result<_>>()?))
}

/// The handoffs that were sent to anyone by name and not taken up, oldest first.
pub(crate) fn waiting_deliveries(context: &Context<'_>) -> Result<Vec<Delivery>> {
    let ids = HANDOFFS.open.scan(context.view, ()).values()?;
    let mut all = ids.map(|id| show(context, id?, None)).collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|delivery| delivery.created_at);
    Ok(all)
}

/// The agent that sent each of the project's handoffs.
pub(crate) fn delivery_senders(
    view: View<'_>,
) -> Result<impl Iterator<Item = Result<String>> + '_> {
    Ok(view.scan(DELIVERIES, ()).values()?.map(|row| Ok(row?.0.origin.agent)))
}

/// Get one handoff, whoever it was sent to.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetHandoffDelivery {
    delivery_id: Id,
}

fn get_handoff_delivery(context: &Context<'_>, input: GetHandoffDelivery) -> Result<Delivery> {
    let (envelope, _) =
        input.delivery_id.find(context.view, DELIVERIES, "deliveryId", "get_handoff_deliveries")?;
    handed(context, envelope.id)
}

/// Hand one of your checkpoints to another agent. finalize_work can do it in the same step.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CreateHandoffDelivery {
    checkpoint_id: Id,
    #[serde(flatten)]
    address: Address,
    /// If given, it must be the checkpoint's.
    task_id: Option<Id>,
}

fn create_handoff_delivery(
    context: &Context<'_>,
    writing: &mut Writing,
    input: CreateHandoffDelivery,
) -> Result<RecordId> {
    let checkpoint = checkpoints::find(context.view, &input.checkpoint_id)?;
    if let Some(task) = &input.task_id
        && Some(tasks::find(context.view, task, "taskId")?.id) != checkpoint.saved.task
    {
        return Err(OpError::invalid("taskId", "is not the task of that checkpoint"));
    }
    if checkpoint.origin.agent != context.agent {
        let message = format!(
            "the checkpoint is by {}, and from is {}",
            checkpoint.origin.agent, context.agent
        );
        return Err(OpError::new(
            "handoff_author_mismatch",
            message,
            "Save a checkpoint of your own, and hand that off.",
        ));
    }
    deliver(context, writing, checkpoint.saved.id, checkpoint.saved.task, input.address)
}

/// List the handoffs sent to you or to everyone, unread first, each with its checkpoint and task.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetHandoffDeliveries {
    #[serde(default)]
    unread_only: bool,
    #[serde(flatten)]
    window: Window,
}

fn get_handoff_deliveries(
    context: &Context<'_>,
    input: GetHandoffDeliveries,
) -> Result<Vec<Delivery>> {
    let (view, agent) = (context.view, context.agent);
    let read = (!input.unread_only).then(|| HANDOFFS.closed_by(view, agent)).transpose()?;
    let all = HANDOFFS.oldest_first(view, agent, true)?.chain(read.into_iter().flatten());
    input.window.list(context, all, |id| show(context, id, Some(context.agent)))
}

/// Mark a handoff as taken up by you, so that it leaves your brief.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AcknowledgeHandoffDelivery {
    delivery_id: Id,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Receipt {
    delivery_id: RecordId,
    agent: String,
    acknowledged_at: Option<Timestamp>,
}

fn acknowledge_handoff_delivery(
    context: &Context<'_>,
    writing: &mut Writing,
    input: AcknowledgeHandoffDelivery,
) -> Result<RecordId> {
    let (envelope, _) =
        input.delivery_id.find(context.view, DELIVERIES, "deliveryId", "get_handoff_deliveries")?;
    envelope.check_recipient(context.agent)?;
    if HANDOFFS.closing(context.view, &envelope, context.agent)?.is_none() {
        writing.fact(&Acknowledged { delivery: envelope.id });
    }
    Ok(envelope.id)
}

fn acknowledged(context: &Context<'_>, delivery_id: RecordId) -> Result<Receipt> {
    let first = HANDOFFS.closing(
        context.view,
        &context.view.require(DELIVERIES, delivery_id)?.0,
        context.agent,
    )?;
    Ok(Receipt {
        delivery_id,
        agent: context.agent.to_owned(),
        acknowledged_at: first.map(|origin| origin.time),
    })
}
