//! The peers that have not been heard from lately.

use std::time::Duration;

use malote_api::{Result, devices::SilentDevice};
use malote_store::Role;

use crate::Context;

/// A device that has been away for longer may hold work that this one lacks.
const LATELY: Duration = Duration::from_secs(10 * 60);

/// The devices that can write in the context's space, and have not been heard from lately.
pub fn silent(context: &Context<'_>) -> Result<Vec<SilentDevice>> {
    let mut silent = Vec::new();
    for (member, role) in context.view.sharers(context.device)? {
        let last_seen = context.protocol.last_seen(context.store, context.now, member.device)?;
        if role > Role::Observer && last_seen.is_none_or(|seen| context.now.since(seen) > LATELY) {
            silent.push(SilentDevice { name: member.name, last_seen });
        }
    }
    Ok(silent)
}
