//! Mail as a bundle holds it, both ways.

use malote_api::{
    OpError, Result,
    mail::{MessageAnswer, MessageKind},
};
use malote_store::{Draft, RecordId, View};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    EVERYONE,
    deliveries::{self, Delivered, DeliveryAcknowledged, HANDOFFS},
    mailbox::MailEnvelope,
    messages::{MESSAGES, Sent},
    resolutions::{MessageResolved, RESOLUTIONS},
};

#[derive(Deserialize)]
pub struct RestoredMessage {
    id: RecordId,
    to: String,
    kind: MessageKind,
    body: String,
}

impl RestoredMessage {
    pub fn write(self, draft: &mut Draft) {
        let body = draft.text(self.id, &self.body);
        draft.fact(&Sent { id: self.id, to: self.to, kind: self.kind, body });
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RestoredDelivery {
    id: RecordId,
    checkpoint_id: RecordId,
    task_id: Option<RecordId>,
    to: String,
    message: String,
}

impl RestoredDelivery {
    pub fn write(self, draft: &mut Draft) {
        let Self { id, checkpoint_id: checkpoint, task_id: task, to, message } = self;
        let message = (!message.is_empty()).then(|| draft.text(id, &message));
        draft.fact(&Delivered { id, checkpoint, task, to, message });
    }
}

pub fn receipt(draft: &mut Draft, delivery: RecordId) {
    draft.fact(&DeliveryAcknowledged { delivery });
}

pub fn resolution(draft: &mut Draft, message: RecordId, answer: &Value) -> Result<()> {
    let answer =
        draft.text(message, &MessageAnswer::deserialize(answer).map_err(OpError::internal)?);
    draft.fact(&MessageResolved { message, answer });
    Ok(())
}

/// A client has two names, and a bundle knows only the one that it was addressed by.
fn reader<'a>(envelope: &'a MailEnvelope, agent: &'a str) -> &'a str {
    if envelope.to == EVERYONE { agent } else { &envelope.to }
}

pub fn receipts(view: View<'_>) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    for (id, by) in HANDOFFS.closed.scan(view, ()).all()? {
        let (envelope, _) = view.require(deliveries::DELIVERIES, id)?;
        all.push(json!({
            "deliveryId": id,
            "agent": reader(&envelope, &by.agent),
            "acknowledgedAt": by.time,
        }));
    }
    Ok(all)
}

pub fn resolutions(view: View<'_>) -> Result<Vec<Value>> {
    let mut all = Vec::<Value>::new();
    for row in view.scan(MESSAGES, ()).all()?.iter().filter(|row| row.kind.needs_resolving()) {
        let id = row.envelope.id;
        let earlier = all.len();
        for (by, answer) in view.scan(RESOLUTIONS, id).all()? {
            let agent = reader(&row.envelope, &by.agent);
            if all[earlier..].iter().all(|known| known["agent"] != agent) {
                let mut answer = view.read(answer)?.map_or(json!({}), |answer| json!(answer));
                answer["messageId"] = json!(id);
                answer["agent"] = agent.into();
                answer["resolvedAt"] = json!(by.time);
                all.push(answer);
            }
        }
    }
    Ok(all)
}
