//! Messages and handoffs between agents.

use malote_base::Language;
use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    checkpoints::Checkpoint,
    imports::ImportMark,
    input::{Id, MAX_NAME},
    page::Window,
    tasks::Task,
    words::words,
};

/// One agent's name, or * for everyone.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Recipient(#[schemars(length(max = MAX_NAME), extend("x-recipient" = true))] pub String);

/// The same, typed. `to` takes either form.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TypedRecipient {
    /// `broadcast` or `agent`.
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct DeliveryAddress {
    pub to: Recipient,
    #[serde(default)]
    #[schemars(length(min = 0))]
    pub message: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub checkpoint_id: RecordId,
    pub task_id: Option<RecordId>,
    pub from: String,
    pub device: String,
    pub to: String,
    pub recipient: TypedRecipient,
    pub message: String,
    pub created_at: Timestamp,
    pub acknowledged_at: Option<Timestamp>,
    pub checkpoint: Option<Checkpoint>,
    pub task: Option<Task>,
    /// Whether its device was being revoked when it was written.
    pub late: bool,
}

/// Get one handoff, whoever it was sent to.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetHandoffDelivery {
    pub delivery_id: Id,
}

impl Op for GetHandoffDelivery {
    const NAME: &str = "get_handoff_delivery";
    type Output = Delivery;
}

/// Hand one of your checkpoints to another agent. finalize_work can do it in the same step.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateHandoffDelivery {
    pub checkpoint_id: Id,
    #[serde(flatten)]
    pub address: DeliveryAddress,
    /// If given, it must be the checkpoint's.
    pub task_id: Option<Id>,
}

impl Op for CreateHandoffDelivery {
    const NAME: &str = "create_handoff_delivery";
    type Output = Delivery;
}

/// List the handoffs sent to you or to everyone, unread first, each with its checkpoint and task.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetHandoffDeliveries {
    #[serde(default)]
    pub unread_only: bool,
    #[serde(flatten)]
    pub window: Window,
}

impl Op for GetHandoffDeliveries {
    const NAME: &str = "get_handoff_deliveries";
    type Output = Vec<Delivery>;
}

/// Mark a handoff as taken up by you, so that it leaves your brief.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AcknowledgeHandoffDelivery {
    pub delivery_id: Id,
}

impl Op for AcknowledgeHandoffDelivery {
    const NAME: &str = "acknowledge_handoff_delivery";
    type Output = DeliveryReceipt;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeliveryReceipt {
    pub delivery_id: RecordId,
    pub agent: String,
    pub acknowledged_at: Option<Timestamp>,
}

words! {
    #[derive(Default)]
    pub enum MessageKind {
        #[default]
        Note,
        Question,
        Review,
        Handoff,
    }
}

impl MessageKind {
    pub fn word(self, language: Language) -> &'static str {
        language.pick(self.name(), ["nota", "pergunta", "revisão", "passagem"][self as usize])
    }

    pub fn needs_resolving(self) -> bool {
        matches!(self, Self::Question | Self::Review)
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Message")]
pub struct MailMessage {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub from: String,
    pub device: String,
    pub to: String,
    pub recipient: TypedRecipient,
    pub kind: MessageKind,
    pub body: String,
    pub created_at: Timestamp,
    /// Whether its device was being revoked when it was written.
    pub late: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<ImportMark>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InboxItem {
    pub message: MailMessage,
    pub acknowledged_at: Option<Timestamp>,
    pub resolution: Option<Resolution>,
}

/// A message to anyone, and how it stands for the caller.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PostedMessage {
    #[serde(flatten)]
    pub item: InboxItem,
    pub for_you: bool,
    /// Whether anyone has resolved it.
    pub resolved: bool,
}

/// Send a message to an agent, on any device. A question or a review stays in its brief until
/// it is resolved.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct SendMessage {
    pub to: Recipient,
    #[serde(default)]
    pub kind: MessageKind,
    pub body: String,
}

impl Op for SendMessage {
    const NAME: &str = "send_message";
    type Output = MailMessage;
}

/// List the messages sent to you or to everyone, oldest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetInbox {
    #[serde(default)]
    pub unread_only: bool,
    #[serde(flatten)]
    pub window: Window,
}

impl Op for GetInbox {
    const NAME: &str = "get_inbox";
    type Output = Vec<InboxItem>;
}

/// Get one message, whoever it was sent to.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetMessage {
    pub message_id: Id,
}

impl Op for GetMessage {
    const NAME: &str = "get_message";
    type Output = PostedMessage;
}

/// Mark a message as read by you.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AcknowledgeMessage {
    pub message_id: Id,
}

impl Op for AcknowledgeMessage {
    const NAME: &str = "acknowledge_message";
    type Output = MessageReceipt;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MessageReceipt {
    pub message_id: RecordId,
    pub agent: String,
    pub acknowledged_at: Option<Timestamp>,
}

/// Its ids are text, so that a conflict can show it as it is.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MessageAnswer {
    pub note: String,
    pub response_message_id: Option<String>,
    pub checkpoint_id: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Resolution {
    pub project_id: SpaceId,
    pub message_id: RecordId,
    pub agent: String,
    #[serde(flatten)]
    pub answer: MessageAnswer,
    pub resolved_at: Timestamp,
}

/// Settle a question or a review that was sent to you, with a note, your reply or your
/// checkpoint. It then leaves your brief.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResolveMessageAttention {
    pub message_id: Id,
    #[serde(default)]
    #[schemars(length(min = 0))]
    pub note: String,
    pub response_message_id: Option<Id>,
    pub checkpoint_id: Option<Id>,
}

impl Op for ResolveMessageAttention {
    const NAME: &str = "resolve_message_attention";
    type Output = Resolution;
}
