//! Messages between agents, and handoff deliveries. Receipts are per agent, broadcasts included.

mod deliveries;
mod mailbox;
mod messages;
mod recipients;
mod resolutions;
pub(crate) mod restore;
mod streaks;

use malote_store::{Applied, Entry, Projection};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use deliveries::{
    Address, Delivery, deliver, delivered_by, deliveries_by_name, delivery, delivery_for_sender,
    delivery_senders, handed, latest_deliveries, listed_deliveries, newest_deliveries,
    sender_of_taken, unread_deliveries, waiting_deliveries,
};
pub(crate) use mailbox::Newest;
pub(crate) use messages::{
    InboxItem, Message, MessageKind, listed_messages, message, newest_first, newest_messages,
    posted, unread_messages,
};
use recipients::mailbox_of;
pub(crate) use recipients::{check_assignee, check_recipient};
pub(crate) use resolutions::{asked_by_others, unanswered, unresolved};

use crate::{Operation, context::Context, error::Result, input::MAX_NAME};

/// The recipient of a broadcast.
const EVERYONE: &str = "*";

/// One agent's name, or * for everyone.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
struct Recipient(#[schemars(length(max = MAX_NAME), extend("x-recipient" = true))] String);

/// The same, typed. `to` takes either form.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TypedRecipient {
    /// `broadcast` or `agent`.
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent_id: Option<String>,
}

impl TypedRecipient {
    fn of(to: &str) -> Self {
        let agent_id = (to != EVERYONE).then(|| to.to_owned());
        Self { kind: if agent_id.is_some() { "agent" } else { "broadcast" }, agent_id }
    }
}

pub(super) fn operations() -> Vec<Operation> {
    [messages::operations(), resolutions::operations(), deliveries::operations()]
        .into_iter()
        .flatten()
        .collect()
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    recipients::fold(state, applied)?;
    messages::fold(state, applied)?;
    resolutions::fold(state, applied)?;
    deliveries::fold(state, applied)
}

pub(super) fn describe(context: &Context<'_>, entry: &Entry) -> Result<Option<String>> {
    Ok(messages::describe(context, entry)?
        .or_else(|| resolutions::describe(context.language, entry))
        .or_else(|| deliveries::describe(context.language, entry)))
}
