//! Messages between agents, and the inbox that lists them.

use malote_store::{
    Applied, Entry, Fact, Projection, Prose, RecordId, SpaceId, Table, Timestamp, View,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Newest, Recipient,
    mailbox::{Envelope, Mailbox},
    resolutions::{self, Resolution},
    streaks::Streaks,
};
use crate::{
    Operation,
    context::{Context, Writing},
    error::Result,
    features::{imports, listing::Listed},
    index::Index,
    input::Id,
    language::say,
    page::Window,
};

/// By id.
pub(super) const MESSAGES: Table<MessageRow> = Table::new("messages");
/// By order.
const ALL: Index<RecordId> = Index::new("message.all", "message.count");
/// A message is closed by acknowledging it.
const INBOX: Mailbox = Mailbox {
    sent: Index::new("inbox.sent", "inbox.sent.count"),
    open: Index::new("inbox.open", "inbox.open.count"),
    closed: Index::new("inbox.closed", "inbox.closed.count"),
    streaks: Streaks::new("inbox.streaks", "inbox.closers"),
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write("send_message", send_message, show_id).naming_caller("from").daily(),
        Operation::read("get_inbox", get_inbox).naming_caller("agent").daily(),
        Operation::read("get_message", get_message),
        Operation::write("acknowledge_message", acknowledge_message, acknowledged).daily(),
    ]
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum MessageKind {
    #[default]
    Note,
    Question,
    Review,
    Handoff,
}

impl MessageKind {
    pub fn name(self) -> &'static str {
        ["note", "question", "review", "handoff"][self as usize]
    }

    fn word(self, language: crate::Language) -> &'static str {
        language.pick(self.name(), ["nota", "pergunta", "revisão", "passagem"][self as usize])
    }

    pub fn needs_resolving(self) -> bool {
        matches!(self, Self::Question | Self::Review)
    }
}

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
struct Acknowledged {
    message: RecordId,
}

impl Fact for Acknowledged {
    const KIND: &'static str = "message.acknowledged";
}

#[derive(Serialize, Deserialize)]
pub(super) struct MessageRow {
    pub envelope: Envelope,
    pub kind: MessageKind,
    body: Prose<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Message {
    pub id: RecordId,
    project_id: SpaceId,
    pub from: String,
    pub device: String,
    pub to: String,
    recipient: super::TypedRecipient,
    pub kind: MessageKind,
    pub body: String,
    pub created_at: Timestamp,
    /// Whether its device was being revoked when it was written.
    pub late: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<imports::Mark>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct InboxItem {
    pub message: Message,
    acknowledged_at: Option<Timestamp>,
    pub resolution: Option<Resolution>,
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    for Sent { id, to, kind, body } in applied.entry.facts() {
        let (envelope, twin) =
            (Envelope { id, origin: origin.clone(), to }, state.view().get(MESSAGES, id)?);
        if envelope.is_first(state, twin.as_ref().map(|twin| &twin.envelope)) {
            ALL.put(state, (), (origin.order, id), &id)?;
            INBOX.post(state, &envelope)?;
            if kind.needs_resolving() {
                resolutions::AWAITING.post(state, &envelope)?;
                resolutions::UNANSWERED.put(state, kind as u8, (origin.order, id), &id)?;
            }
            state.put(MESSAGES, id, &MessageRow { envelope, kind, body });
        }
    }
    for Acknowledged { message } in applied.entry.facts() {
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
        None => Ok(entry.facts().next().map(|Acknowledged { message }| {
            say!(context.language, "read message {message:.8}", "leu a mensagem {message:.8}")
        })),
    }
}

pub(super) fn find(view: View<'_>, id: &Id, field: &str) -> Result<MessageRow> {
    id.find(view, MESSAGES, field, "get_inbox")
}

fn show(context: &Context<'_>, MessageRow { envelope, kind, body }: MessageRow) -> Result<Message> {
    Ok(Message {
        imported: imports::mark(context.view, envelope.id)?,
        id: envelope.id,
        project_id: context.view.space(),
        device: context.device_name(envelope.origin.device)?,
        from: envelope.origin.agent,
        recipient: super::TypedRecipient::of(&envelope.to),
        to: envelope.to,
        kind,
        body: context.text(body)?,
        created_at: envelope.origin.time,
        late: context.view.is_late(envelope.origin.order)?,
    })
}

pub(super) fn show_id(context: &Context<'_>, id: RecordId) -> Result<Message> {
    show(context, context.view.require(MESSAGES, id)?)
}

pub(crate) fn message(context: &Context<'_>, id: RecordId) -> Result<Option<Message>> {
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

/// A message to anyone, and how it stands for the caller.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Posted {
    #[serde(flatten)]
    item: InboxItem,
    for_you: bool,
    /// Whether anyone has resolved it.
    resolved: bool,
}

pub(crate) fn posted(context: &Context<'_>, id: RecordId) -> Result<Posted> {
    Ok(Posted {
        item: inbox_item(context, id)?,
        for_you: context.view.require(MESSAGES, id)?.envelope.is_for(context.agent),
        resolved: resolutions::is_resolved(context, id)?,
    })
}

pub(crate) fn listed_messages(view: View<'_>) -> Result<Listed<'_>> {
    Ok((ALL.count(view, ())?, ALL.scan(view, ())))
}

/// How many messages the project has, and all of them.
pub(crate) fn newest_first<'a>(
    context: &'a Context<'_>,
) -> Result<(u64, impl Iterator<Item = Result<Message>> + 'a)> {
    let ids = ALL.scan(context.view, ()).backwards().values()?;
    Ok((ALL.count(context.view, ())?, ids.map(|id| show_id(context, id?))))
}

pub(crate) fn newest_messages(context: &Context<'_>, most: usize) -> Result<Newest<InboxItem>> {
    INBOX.newest(context.view, context.agent, most)?.show(|id| inbox_item(context, id))
}

pub(crate) fn unread_messages(context: &Context<'_>, most: usize) -> Result<Vec<Message>> {
    INBOX
        .newest(context.view, context.agent, most)?
        .open
        .into_iter()
        .map(|id| show_id(context, id))
        .collect()
}

/// Send a message to an agent, on any device. A question or a review stays in its brief until
/// it is resolved.
#[derive(Deserialize, JsonSchema)]
struct SendMessage {
    to: Recipient,
    #[serde(default)]
    kind: MessageKind,
    body: String,
}

fn send_message(
    context: &Context<'_>,
    writing: &mut Writing,
    input: SendMessage,
) -> Result<RecordId> {
    super::check_recipient(context, "to", &input.to.0)?;
    let id = writing.new_id();
    let body = writing.text(id, &input.body);
    writing.fact(&Sent { id, to: input.to.0, kind: input.kind, body });
    Ok(id)
}

/// List the messages sent to you or to everyone, oldest first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetInbox {
    #[serde(default)]
    unread_only: bool,
    #[serde(flatten)]
    window: Window,
}

fn get_inbox(context: &Context<'_>, input: GetInbox) -> Result<Vec<InboxItem>> {
    let wanted = INBOX.oldest_first(context.view, context.agent, input.unread_only)?;
    input.window.list(context, wanted, |id| inbox_item(context, id))
}

/// Get one message, whoever it was sent to.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetMessage {
    message_id: Id,
}

fn get_message(context: &Context<'_>, input: GetMessage) -> Result<Posted> {
    posted(context, find(context.view, &input.message_id, "messageId")?.envelope.id)
}

/// Mark a message as read by you.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AcknowledgeMessage {
    message_id: Id,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Receipt {
    message_id: RecordId,
    agent: String,
    acknowledged_at: Option<Timestamp>,
}

fn acknowledge_message(
    context: &Context<'_>,
    writing: &mut Writing,
    input: AcknowledgeMessage,
) -> Result<RecordId> {
    let envelope = find(context.view, &input.message_id, "messageId")?.envelope;
    envelope.check_recipient(context.agent)?;
    if INBOX.closing(context.view, &envelope, context.agent)?.is_none() {
        writing.fact(&Acknowledged { message: envelope.id });
    }
    Ok(envelope.id)
}

fn acknowledged(context: &Context<'_>, message_id: RecordId) -> Result<Receipt> {
    let first = INBOX.closing(
        context.view,
        &context.view.require(MESSAGES, message_id)?.envelope,
        context.agent,
    )?;
    Ok(Receipt {
        message_id,
        agent: context.agent.to_owned(),
        acknowledged_at: first.map(|origin| origin.time),
    })
}
