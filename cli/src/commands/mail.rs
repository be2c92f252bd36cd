use clap::Args;
use serde_json::{Value, json};

use crate::{
    arguments::prose,
    outcome::{Result, shown},
    render::{BOLD, DIM, ago, id, items, line, paint, paragraph, who},
    session::Session,
};

#[derive(Args)]
pub struct Send {
    /// An agent's name, or * for everyone
    to: String,
    #[arg(allow_hyphen_values = true, value_parser = prose)]
    body: String,
    #[arg(long, default_value = "note", value_parser = ["note", "question", "review", "handoff"])]
    kind: String,
}

impl Send {
    pub async fn run(self, session: &Session) -> Result {
        let message = session
            .call("send_message", json!({ "to": self.to, "body": self.body, "kind": self.kind }))
            .await?;
        let text = format!("Sent {} {} to {}", self.kind, id(&message["id"]), line(&message["to"]));
        shown(message, text)
    }
}

#[derive(Args)]
pub struct Inbox {
    /// Also show what was read before
    #[arg(long)]
    all: bool,
    /// Mark what is shown as read
    #[arg(long)]
    ack: bool,
}

fn heading(kind: &str, item: &Value, read_at: &Value) -> String {
    let kind = paint(if read_at.is_null() { BOLD } else { DIM }, kind);
    format!(
        "{} {kind} from {}, {}\n",
        id(&item["id"]),
        who(&item["from"], &item["device"]),
        ago(&item["createdAt"])
    )
}

impl Inbox {
    pub async fn run(self, session: &Session) -> Result {
        let deliveries =
            session.call("get_handoff_deliveries", json!({ "unreadOnly": !self.all })).await?;
        let messages = session.call("get_inbox", json!({ "unreadOnly": !self.all })).await?;
        let mut parts = Vec::new();
        for delivery in items(&deliveries) {
            let task = if delivery["task"].is_null() {
                String::new()
            } else {
                format!("  {} {}\n", paint(DIM, "task:"), crate::render::label(&delivery["task"]))
            };
            let next = format!(
                "  {} {}\n",
                paint(DIM, "next:"),
                line(&delivery["checkpoint"]["nextStep"])
            );
            parts.push(
                heading("handoff", delivery, &delivery["acknowledgedAt"])
                    + &paragraph(&delivery["message"])
                    + &task
                    + &next,
            );
            if self.ack {
                session
                    .call("acknowledge_handoff_delivery", json!({ "deliveryId": delivery["id"] }))
                    .await?;
            }
        }
        for item in items(&messages) {
            let message = &item["message"];
            parts.push(
                heading(&line(&message["kind"]), message, &item["acknowledgedAt"])
                    + &paragraph(&message["body"]),
            );
            if self.ack {
                session.call("acknowledge_message", json!({ "messageId": message["id"] })).await?;
            }
        }
        if parts.is_empty() {
            parts.push(format!(
                "Nothing new for {}.",
                line(&session.agent().unwrap_or("operator").into())
            ));
        } else if !self.ack && !self.all {
            parts.push(paint(DIM, "Mark these as read with `malote inbox --ack`."));
        }
        shown(json!({ "deliveries": deliveries, "messages": messages }), parts.join("\n"))
    }
}
