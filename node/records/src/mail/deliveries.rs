//! Handoffs: a checkpoint, addressed to the agent that should carry on.

use malote_api::{
    Code, OpError, OpName, Result,
    input::Id,
    mail::{
        AcknowledgeHandoffDelivery, CreateHandoffDelivery, Delivery, DeliveryAddress,
        DeliveryReceipt, GetHandoffDeliveries, GetHandoffDelivery,
    },
};
use malote_base::{Language, say};
use malote_store::{Applied, Draft, Entry, Fact, Origin, Projection, Prose, RecordId, Table, View};
use serde::{Deserialize, Serialize};

use super::{
    mailbox::{MailEnvelope, Mailbox, Newest},
    recipients,
    streaks::Streaks,
};
use crate::{
    Context, Writing, checkpoints,
    sorted_rows::{CountedScan, SortedRows},
    tasks,
};

/// By id.
pub(super) const DELIVERIES: Table<(MailEnvelope, Delivered)> = Table::new("deliveries");
/// By order.
const ALL: SortedRows<RecordId> = SortedRows::new("delivery.all", "delivery.count");
pub(super) const HANDOFFS: Mailbox = Mailbox {
    sent: SortedRows::new("handoff.sent", "handoff.sent.count"),
    open: SortedRows::new("handoff.open", "handoff.open.count"),
    closed: SortedRows::new("handoff.closed", "handoff.closed.count"),
    streaks: Streaks::new("handoff.streaks", "handoff.closers"),
};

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
pub(super) struct DeliveryAcknowledged {
    pub delivery: RecordId,
}

impl Fact for DeliveryAcknowledged {
    const KIND: &'static str = "handoff.acknowledged";
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    for delivered in applied.entry.facts::<Delivered>() {
        let envelope = MailEnvelope {
            id: delivered.id,
            origin: applied.origin.clone(),
            to: delivered.to.clone(),
        };
        let twin = state.view().get(DELIVERIES, delivered.id)?;
        if envelope.is_first(state, twin.as_ref().map(|(twin, _)| twin)) {
            HANDOFFS.post(state, &envelope)?;
            ALL.put(state, (), (envelope.origin.order, envelope.id), &envelope.id)?;
            state.put(DELIVERIES, delivered.id, &(envelope, delivered));
        }
    }
    for DeliveryAcknowledged { delivery } in applied.entry.facts() {
        if let Some((envelope, _)) = state.view().get(DELIVERIES, delivery)? {
            HANDOFFS.close(state, &envelope, &applied.origin)?;
        }
    }
    Ok(())
}

pub(super) fn describe(language: Language, entry: &Entry) -> Option<String> {
    let delivered = entry.facts::<Delivered>().map(|delivered| {
        say!(language, "handed off to {}", "passou o trabalho para {}", delivered.to)
    });
    delivered
        .chain(entry.facts().map(|DeliveryAcknowledged { delivery }| {
            say!(language, "took up handoff {delivery:.8}", "assumiu a passagem {delivery:.8}")
        }))
        .next()
}

pub(crate) fn deliver(
    context: &Context<'_>,
    draft: &mut Draft,
    checkpoint: RecordId,
    task: Option<RecordId>,
    address: DeliveryAddress,
) -> Result<RecordId> {
    recipients::check_recipient(context, "to", &address.to.0)?;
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
        recipient: super::typed_recipient(&envelope.to),
        to: envelope.to,
    })
}

pub fn delivery_for_sender(context: &Context<'_>, id: RecordId) -> Result<Delivery> {
    show(context, id, None)
}

pub fn newest_deliveries(context: &Context<'_>, most: usize) -> Result<Newest<Delivery>> {
    HANDOFFS
        .newest(context.view, context.agent, most)?
        .show(|id| show(context, id, Some(context.agent)))
}

pub fn delivery(context: &Context<'_>, id: RecordId) -> Result<Option<Delivery>> {
    context.view.get(DELIVERIES, id)?.map(|_| show(context, id, None)).transpose()
}

pub fn listed_deliveries(view: View<'_>) -> Result<CountedScan<'_>> {
    Ok((ALL.count(view, ())?, ALL.scan(view, ())))
}

/// With its recipient's receipt; or with the caller's, if it is for everyone.
pub fn handed(context: &Context<'_>, id: RecordId) -> Result<Delivery> {
    let (envelope, _) = context.view.require(DELIVERIES, id)?;
    let reader = if envelope.is_for(context.agent) { context.agent } else { &envelope.to };
    show(context, id, Some(reader))
}

/// If the entry takes up a handoff: who sent that.
pub fn sender_of_taken(view: View<'_>, entry: &Entry) -> malote_store::Result<Option<Origin>> {
    let Some(DeliveryAcknowledged { delivery }) = entry.facts().next() else { return Ok(None) };
    Ok(view.get(DELIVERIES, delivery)?.map(|(envelope, _)| envelope.origin))
}

pub fn delivered_by(entry: &Entry) -> impl Iterator<Item = RecordId> {
    entry.facts::<Delivered>().map(|delivered| delivered.id)
}

/// How many the project has, and the newest `most`.
pub fn latest_deliveries(context: &Context<'_>, most: usize) -> Result<(u64, Vec<Delivery>)> {
    let newest = ALL
        .scan(context.view, ())
        .backwards()
        .take(most)?
        .into_iter()
        .map(|id| show(context, id, None));
    Ok((ALL.count(context.view, ())?, newest.collect::<Result<_>>()?))
}

pub fn unread_deliveries(context: &Context<'_>, most: usize) -> Result<Vec<Delivery>> {
    HANDOFFS
        .newest(context.view, context.agent, most)?
        .open
        .into_iter()
        .map(|id| show(context, id, Some(context.agent)))
        .collect()
}

/// How many handoffs the caller was sent by name and has not taken up, and the newest `most`.
pub fn deliveries_by_name(context: &Context<'_>, most: usize) -> Result<(u64, Vec<Delivery>)> {
    let mailbox = || recipients::mailbox_of(context.agent);
    let ids = HANDOFFS.open.scan(context.view, mailbox()).backwards().take(most)?;
    let newest = ids.into_iter().map(|id| show(context, id, Some(context.agent)));
    Ok((HANDOFFS.open.count(context.view, mailbox())?, newest.collect::<Result<_>>()?))
}

/// The handoffs that were sent to anyone by name and not taken up, oldest first.
pub fn waiting_deliveries(context: &Context<'_>) -> Result<Vec<Delivery>> {
    let ids = HANDOFFS.open.scan(context.view, ()).values()?;
    let mut all = ids.map(|id| show(context, id?, None)).collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|delivery| delivery.created_at);
    Ok(all)
}

/// The agent that sent each of the project's handoffs.
pub fn delivery_senders(view: View<'_>) -> Result<impl Iterator<Item = Result<String>> + '_> {
    Ok(view.scan(DELIVERIES, ()).values()?.map(|row| Ok(row?.0.origin.agent)))
}

fn find_envelope(view: View<'_>, id: &Id) -> Result<MailEnvelope> {
    let (envelope, _) =
        id.find(view, DELIVERIES, "deliveryId", OpName::of::<GetHandoffDeliveries>())?;
    Ok(envelope)
}

pub fn get_handoff_delivery(context: &Context<'_>, input: GetHandoffDelivery) -> Result<Delivery> {
    let envelope = find_envelope(context.view, &input.delivery_id)?;
    handed(context, envelope.id)
}

pub fn create_handoff_delivery(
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
            Code::HandoffAuthorMismatch,
            message,
            "Save a checkpoint of your own, and hand that off.",
        ));
    }
    deliver(context, writing, checkpoint.saved.id, checkpoint.saved.task, input.address)
}

pub fn get_handoff_deliveries(
    context: &Context<'_>,
    input: GetHandoffDeliveries,
) -> Result<Vec<Delivery>> {
    let view = context.view;
    let agent = context.agent;
    let read = (!input.unread_only).then(|| HANDOFFS.closed_by(view, agent)).transpose()?;
    let all = HANDOFFS.oldest_first(view, agent, true)?.chain(read.into_iter().flatten());
    input.window.list(context, all, |id| show(context, id, Some(context.agent)))
}

pub fn acknowledge_handoff_delivery(
    context: &Context<'_>,
    writing: &mut Writing,
    input: AcknowledgeHandoffDelivery,
) -> Result<RecordId> {
    let envelope = find_envelope(context.view, &input.delivery_id)?;
    envelope.check_recipient(context.agent)?;
    if HANDOFFS.closing(context.view, &envelope, context.agent)?.is_none() {
        writing.fact(&DeliveryAcknowledged { delivery: envelope.id });
    }
    Ok(envelope.id)
}

pub fn acknowledged(context: &Context<'_>, delivery_id: RecordId) -> Result<DeliveryReceipt> {
    let first = HANDOFFS.closing(
        context.view,
        &context.view.require(DELIVERIES, delivery_id)?.0,
        context.agent,
    )?;
    Ok(DeliveryReceipt {
        delivery_id,
        agent: context.agent.to_owned(),
        acknowledged_at: first.map(|origin| origin.time),
    })
}
