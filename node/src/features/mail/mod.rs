//! Messages between agents, and handoff deliveries. Receipts are per agent, broadcasts included.

mod deliveries;
mod mailbox;
mod messages;
mod resolutions;

use malote_store::{Applied, Entry, Projection};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use deliveries::{Address, Delivery, deliver, delivery_for_sender, newest_deliveries};
pub(crate) use mailbox::Newest;
pub(crate) use messages::{InboxItem, Message, MessageKind, newest_first, newest_messages};
pub(crate) use resolutions::unresolved;

use crate::{Operation, context::Context, error::Result, input::MAX_NAME};

/// The recipient of a broadcast.
const EVERYONE: &str = "*";

/// An agent's name, or * for everyone.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
struct Recipient(#[schemars(length(max = MAX_NAME))] String);

pub(super) fn operations() -> Vec<Operation> {
    [messages::operations(), resolutions::operations(), deliveries::operations()]
        .into_iter()
        .flatten()
        .collect()
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    messages::fold(state, applied)?;
    resolutions::fold(state, applied)?;
    deliveries::fold(state, applied)
}

pub(super) fn describe(context: &Context<'_>, entry: &Entry) -> Result<Option<String>> {
    Ok(messages::describe(context, entry)?
        .or_else(|| resolutions::describe(entry))
        .or_else(|| deliveries::describe(entry)))
}
