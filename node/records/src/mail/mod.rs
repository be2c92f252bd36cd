//! Messages between agents, and handoff deliveries. Receipts are per agent, broadcasts included.

pub mod deliveries;
mod mailbox;
pub mod messages;
mod recipients;
pub mod resolutions;
pub mod restore;
mod streaks;

pub(crate) use deliveries::deliver;
pub use deliveries::{
    delivered_by, deliveries_by_name, delivery, delivery_for_sender, delivery_senders, handed,
    latest_deliveries, listed_deliveries, newest_deliveries, sender_of_taken, unread_deliveries,
    waiting_deliveries,
};
pub use mailbox::Newest;
use malote_api::{Result, mail::TypedRecipient};
use malote_store::{Applied, Entry, Projection};
pub use messages::{
    listed_messages, message, newest_first, newest_messages, posted, unread_messages,
};
pub use recipients::check_assignee;
pub(crate) use recipients::mailboxes_version;
pub use resolutions::{asked_by_others, unanswered, unresolved};

use crate::Context;

/// The recipient of a broadcast.
const EVERYONE: &str = "*";

fn typed_recipient(to: &str) -> TypedRecipient {
    let agent_id = (to != EVERYONE).then(|| to.to_owned());
    TypedRecipient {
        kind: if agent_id.is_some() { "agent" } else { "broadcast" }.to_owned(),
        agent_id,
    }
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    recipients::fold(state, applied)?;
    messages::fold(state, applied)?;
    resolutions::fold(state, applied)?;
    deliveries::fold(state, applied)
}

pub fn describe(context: &Context<'_>, entry: &Entry) -> Result<Option<String>> {
    Ok(messages::describe(context, entry)?
        .or_else(|| resolutions::describe(context.language, entry))
        .or_else(|| deliveries::describe(context.language, entry)))
}
