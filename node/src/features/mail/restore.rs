//! Mail as a bundle holds it, both ways.

use malote_store::{Draft, RecordId, View};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    EVERYONE, MessageKind,
    deliveries::{self, Delivered, HANDOFFS},
    mailbox::Envelope,
    messages::{MESSAGES, Sent},
    resolutions::{Answer, RESOLUTIONS, Resolved},
};
use crate::{OpError, error::Result};

#[derive(Deserialize)]
pub(crate) struct Message {
    id: RecordId,
    to: String,
    kind: MessageKind,
    body: String,
}

impl Message {
    pub fn write(self, draft: &mut Draft) {
        let body = draft.text(self.id, &self.body);
        draft.fact(&Sent { id: self.id, to: self.to, kind: self.kind, body });
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Delivery {
    id: RecordId,
    checkpoint_id: RecordId,
    task_id: Option<RecordId>,
    to: String,
    message: String,
}

impl Delivery {
    pub fn write(self, draft: &mut Draft) {
        let Self { id, checkpoint_id: checkpoint, task_id: task, to, message } = self;
        let message = (!message.is_empty()).then(|| draft.text(id, &message));
        draft.fact(&Delivered { id, checkpoint, task, to, message });
    }
}

pub(crate) fn receipt(draft: &mut Draft, delivery: RecordId) {
    draft.fact(&deliveries::Acknowledged { delivery });
}

pub(crate) fn resolution(draft: &mut Draft, message: RecordId, answer: &Value) -> Result<()> {
    let answer = draft.text(message, &Answer::deserialize(answer).map_err(OpError::internal)?);
    draft.fact(&Resolved { message, answer });
    Ok(())
}

/// A client has two names, and a bundle knows only the one that it was addressed by.
fn reader<'a>(envelope: &'a Envelope, agent: &'a str) -> &'a str {
    if envelope.to == EVERYONE { agent } else { &envelope.to }
}

pub(crate) fn receipts(view: View<'_>) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    for (id, by) in HANDOFFS.closed.scan(view, ()).all()? {
        let (envelope, _) = view.require(deliveries::DELIVERIES, id)?;
        all.push(json!({ "deliveryId": id, "agent": reader(&envelope, &by.agent), "acknowledgedAt": by.time }));
    }
    Ok(all)
}

pub(crate) fn resolutions(view: View<'_>) -> Result<Vec<Value>> {
    let mut all = Vec::<Value>::new();
    for row in view.scan(MESSAGES, ()).all()?.iter().filter(|row| row.kind.needs_resolving()) {
        let (id, earlier) = (row.envelope.id, all.len());
        for (by, answer) in view.scan(RESOLUTIONS, id).all()? {
            let agent = reader(&row.envelope, &by.agent);
            if all[earlier..].iter().all(|known| known["agent"] != agent) {
                let mut answer = view.read(answer)?.map_or(json!({}), |answer| json!(answer));
                (answer["messageId"], answer["agent"], answer["resolvedAt"]) =
                    (json!(id), agent.into(), json!(by.time));
                all.push(answer);
            }
        }
    }
    Ok(all)
}
