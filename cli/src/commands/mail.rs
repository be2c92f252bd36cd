use clap::Args;
use malote_api::mail::{
    AcknowledgeHandoffDelivery, AcknowledgeMessage, Delivery, GetHandoffDeliveries, GetInbox,
    InboxItem, MessageKind, Recipient, SendMessage,
};
use malote_base::{RecordId, Timestamp};
use serde_json::json;

use crate::{
    arguments::{Choices, one_of, prose},
    outcome::{Result, shown},
    render::{BOLD, DIM, Titled, ago, id, line, paint, paragraph, who},
    session::Session,
};

const KINDS: Choices<MessageKind> = &[
    ("note", MessageKind::Note),
    ("question", MessageKind::Question),
    ("review", MessageKind::Review),
    ("handoff", MessageKind::Handoff),
];

#[derive(Args)]
pub struct SendCommand {
    /// An agent's name, or * for everyone
    to: String,
    #[arg(allow_hyphen_values = true, value_parser = prose)]
    body: String,
    #[arg(long, default_value = "note", value_parser = one_of(KINDS))]
    kind: MessageKind,
}

impl SendCommand {
    pub async fn run(self, session: &Session) -> Result {
        let Self { to, body, kind } = self;
        let message = session.call(&SendMessage { to: Recipient(to), kind, body }).await?;
        let text = format!("Sent {} {} to {}", kind.name(), id(message.id), line(&message.to));
        shown(message.json, text)
    }
}

#[derive(Args)]
pub struct InboxCommand {
    /// Also show what was read before
    #[arg(long)]
    all: bool,
    /// Mark what is shown as read
    #[arg(long)]
    ack: bool,
}

fn heading(record: RecordId, kind: &str, is_read: bool, from: String, at: Timestamp) -> String {
    let kind = paint(if is_read { DIM } else { BOLD }, kind);
    format!("{} {kind} from {from}, {}\n", id(record), ago(at))
}

fn describe_delivery(it: &Delivery) -> String {
    let from = who(&it.from, &it.device);
    let mut text = heading(it.id, "handoff", it.acknowledged_at.is_some(), from, it.created_at);
    text += &paragraph(&it.message);
    if let Some(task) = &it.task {
        text += &format!("  {} {} ({})\n", paint(DIM, "task:"), task.label(), task.status.name());
    }
    let next = it.checkpoint.iter().map(|saved| &saved.next_step).filter(|next| !next.is_empty());
    text.extend(next.map(|next| format!("  {} {}\n", paint(DIM, "next:"), line(next))));
    text
}

fn describe_message(InboxItem { message, acknowledged_at, .. }: &InboxItem) -> String {
    let from = who(&message.from, &message.device);
    heading(message.id, message.kind.name(), acknowledged_at.is_some(), from, message.created_at)
        + &paragraph(&message.body)
}

impl InboxCommand {
    pub async fn run(self, session: &Session) -> Result {
        let unread_only = !self.all;
        let deliveries =
            session.call(&GetHandoffDeliveries { unread_only, ..Default::default() }).await?;
        let messages = session.call(&GetInbox { unread_only, ..Default::default() }).await?;
        if self.ack {
            for delivery in deliveries.iter() {
                session
                    .call(&AcknowledgeHandoffDelivery { delivery_id: delivery.id.into() })
                    .await?;
            }
            for item in messages.iter() {
                session.call(&AcknowledgeMessage { message_id: item.message.id.into() }).await?;
            }
        }
        let mut parts: Vec<_> = deliveries.iter().map(describe_delivery).collect();
        parts.extend(messages.iter().map(describe_message));
        if parts.is_empty() {
            parts.push(format!("Nothing new for {}.", line(session.caller())));
        } else if !self.ack && !self.all {
            parts.push(paint(DIM, "Mark these as read with `malote inbox --ack`."));
        }
        shown(json!({ "deliveries": deliveries.json, "messages": messages.json }), parts.join("\n"))
    }
}
