//! Messages between agents, and the inbox that lists them.

use malote_api::{
    OpName, Result,
    input::Id,
    mail::{
        AcknowledgeMessage, GetInbox, GetMessage, InboxItem, MailMessage, MessageKind,
        MessageReceipt, PostedMessage, SendMessage,
    },
};
use malote_base::say;
use malote_store::{Applied, Entry, Fact, Projection, Prose, RecordId, Table, View};
use serde::{Deserialize, Serialize};

use super::{
    mailbox::{MailEnvelope, Mailbox, Newest},
    recipients, resolutions,
    streaks::Streaks,
};
use crate::{
    Context, Writing, imports,
    sorted_rows::{CountedScan, SortedRows},
};

/// By id.
pub(super) const MESSAGES: Table<MessageRow> = Table::new("messages");
/// By order.
const ALL: SortedRows<RecordId> = SortedRows::new("message.all", "message.count");
/// A message is closed by acknowledging it.
const INBOX: Mailbox = Mailbox {
    sent: SortedRows::new("inbox.sent", "inbox.sent.count"),
    open: SortedRows::new("inbox.open", "inbox.open.count"),
    closed: SortedRows::new("inbox.closed", "inbox.closed.count"),
    streaks: Streaks::new("inbox.streaks", "inbox.closers"),
};

#[derive(Serialize, Deserialize)]
pub(super) struct Sent {
    pub id: RecordId,
    pub to: String,
    pub kind: MessageKind,
    pub body: Prose<String>,
}

impl Fact for Sent {
    const KIND: &'static str = "message.sent";
}

#[derive(Serialize, Deserialize)]
struct MessageAcknowledged {
    message: RecordId,
}

impl Fact for MessageAcknowledged {
    const KIND: &'static str = "message.acknowledged";
}

#[derive(Serialize, Deserialize)]
pub(super) struct MessageRow {
    pub envelope: MailEnvelope,
    pub kind: MessageKind,
    body: Prose<String>,
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    for Sent { id, to, kind, body } in applied.entry.facts() {
        let envelope = MailEnvelope { id, origin: origin.clone(), to };
        let twin = state.view().get(MESSAGES, id)?;
        if envelope.is_first(state, twin.as_ref().map(|twin| &twin.envelope)) {
            ALL.put(state, (), (origin.order, id), &id)?;
            INBOX.post(state, &envelope)?;
            if kind.needs_resolving() {
                resolutions::post(state, kind, &envelope)?;
            }
            state.put(MESSAGES, id, &MessageRow { envelope, kind, body });
        }
    }
    for MessageAcknowledged { message } in applied.entry.facts() {
        if let Some(row) = state.view().get(MESSAGES, message)? {
            INBOX.close(state, &row.envelope, origin)?;
        }
    }
    Ok(())
}

pub(super) fn describe(context: &Context<'_>, entry: &Entry) -> Result<Option<String>> {
    match entry.facts::<Sent>().next() {
        Some(sent) => Ok(Some(say!(
            context.language,
            "{} to {}: {}",
            "{} para {}: {}",
            sent.kind.word(context.language),
            sent.to,
            context.text(sent.body)?
        ))),
        None => Ok(entry.facts().next().map(|MessageAcknowledged { message }| {
            say!(context.language, "read message {message:.8}", "leu a mensagem {message:.8}")
        })),
    }
}

pub(super) fn find(view: View<'_>, id: &Id, field: &str) -> Result<MessageRow> {
    id.find(view, MESSAGES, field, OpName::of::<GetInbox>())
}

fn show(
    context: &Context<'_>,
    MessageRow { envelope, kind, body }: MessageRow,
) -> Result<MailMessage> {
    Ok(MailMessage {
        imported: imports::mark(context.view, envelope.id)?,
        id: envelope.id,
        project_id: context.view.space(),
        device: context.device_name(envelope.origin.device)?,
        from: envelope.origin.agent,
        recipient: super::typed_recipient(&envelope.to),
        to: envelope.to,
        kind,
        body: context.text(body)?,
        created_at: envelope.origin.time,
        late: context.view.is_late(envelope.origin.order)?,
    })
}

pub fn show_id(context: &Context<'_>, id: RecordId) -> Result<MailMessage> {
    show(context, context.view.require(MESSAGES, id)?)
}

pub fn message(context: &Context<'_>, id: RecordId) -> Result<Option<MailMessage>> {
    context.view.get(MESSAGES, id)?.map(|row| show(context, row)).transpose()
}

fn inbox_item(context: &Context<'_>, id: RecordId) -> Result<InboxItem> {
    let row = context.view.require(MESSAGES, id)?;
    Ok(InboxItem {
        acknowledged_at: INBOX
            .closing(context.view, &row.envelope, context.agent)?
            .map(|origin| origin.time),
        resolution: resolutions::of_caller(context, id)?,
        message: show(context, row)?,
    })
}

pub fn posted(context: &Context<'_>, id: RecordId) -> Result<PostedMessage> {
    Ok(PostedMessage {
        item: inbox_item(context, id)?,
        for_you: context.view.require(MESSAGES, id)?.envelope.is_for(context.agent),
        resolved: resolutions::is_resolved(context, id)?,
    })
}

pub fn listed_messages(view: View<'_>) -> Result<CountedScan<'_>> {
    Ok((ALL.count(view, ())?, ALL.scan(view, ())))
}

/// How many messages the project has, and all of them.
pub fn newest_first<'a>(
    context: &'a Context<'_>,
) -> Result<(u64, impl Iterator<Item = Result<MailMessage>> + 'a)> {
    let ids = ALL.scan(context.view, ()).backwards().values()?;
    Ok((ALL.count(context.view, ())?, ids.map(|id| show_id(context, id?))))
}

pub fn newest_messages(context: &Context<'_>, most: usize) -> Result<Newest<InboxItem>> {
    INBOX.newest(context.view, context.agent, most)?.show(|id| inbox_item(context, id))
}

pub fn unread_messages(context: &Context<'_>, most: usize) -> Result<Vec<MailMessage>> {
    INBOX
        .newest(context.view, context.agent, most)?
        .open
        .into_iter()
        .map(|id| show_id(context, id))
        .collect()
}

pub fn send_message(
    context: &Context<'_>,
    writing: &mut Writing,
    input: SendMessage,
) -> Result<RecordId> {
    recipients::check_recipient(context, "to", &input.to.0)?;
    let id = writing.new_id();
    let body = writing.text(id, &input.body);
    writing.fact(&Sent { id, to: input.to.0, kind: input.kind, body });
    Ok(id)
}

pub fn get_inbox(context: &Context<'_>, input: GetInbox) -> Result<Vec<InboxItem>> {
    let wanted = INBOX.oldest_first(context.view, context.agent, input.unread_only)?;
    input.window.list(context, wanted, |id| inbox_item(context, id))
}

pub fn get_message(context: &Context<'_>, input: GetMessage) -> Result<PostedMessage> {
    posted(context, find(context.view, &input.message_id, "messageId")?.envelope.id)
}

pub fn acknowledge_message(
    context: &Context<'_>,
    writing: &mut Writing,
    input: AcknowledgeMessage,
) -> Result<RecordId> {
    let envelope = find(context.view, &input.message_id, "messageId")?.envelope;
    envelope.check_recipient(context.agent)?;
    if INBOX.closing(context.view, &envelope, context.agent)?.is_none() {
        writing.fact(&MessageAcknowledged { message: envelope.id });
    }
    Ok(envelope.id)
}

pub fn acknowledged(context: &Context<'_>, message_id: RecordId) -> Result<MessageReceipt> {
    let first = INBOX.closing(
        context.view,
        &context.view.require(MESSAGES, message_id)?.envelope,
        context.agent,
    )?;
    Ok(MessageReceipt {
        message_id,
        agent: context.agent.to_owned(),
        acknowledged_at: first.map(|origin| origin.time),
    })
}
