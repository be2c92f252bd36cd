//! Whether a claim still runs, and who has confirmed it.
//!
//! Only this part is local: a lease runs from when its last entry was written by *this*
//! device's clock, which the store works out from the entry's arrival and age.

use std::time::Duration;

use malote_api::{
    Result,
    tasks::claims::{LONGEST_SECONDS, LeaseStatus, SHORTEST_SECONDS, ShownLease},
};
use malote_base::quoting::name;
use malote_store::{Applied, DeviceId, Order, Projection, Role, Table, Timestamp, View};

use super::{facts::Renewed, fold::TaskRow, lifecycle::Claim};
use crate::Context;

pub(super) const DEFAULT_SECONDS: u32 = 900;
/// An agent can renew as often as it likes, and no read should pay for that.
const MOST_RENEWALS_READ: usize = 64;

/// By claim, device and order. Only those of the claim's own device are ever read.
const RENEWALS: Table<LeaseTerm> = Table::new("lease.renewals");

/// An entry that runs a lease, and for how many seconds.
type LeaseTerm = (Order, u32);

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) {
    let origin = &applied.origin;
    for Renewed { claim, seconds } in applied.entry.facts().filter(|_| !applied.late) {
        state.put(RENEWALS, (claim, origin.device, origin.order), &(origin.order, seconds));
    }
}

/// A task's claim, with its latest term.
pub(super) struct Lease<'a> {
    pub claim: &'a Claim,
    pub seconds: u32,
    pub since: Timestamp,
    pub until: Timestamp,
}

/// The claim's terms, newest first.
fn terms<'a>(
    view: View<'a>,
    claim: &Claim,
) -> Result<impl Iterator<Item = malote_store::Result<LeaseTerm>> + use<'a>> {
    let renewals = view.scan(RENEWALS, (claim.id, claim.origin.device)).backwards().values()?;
    Ok(renewals.chain([Ok((claim.origin.order, claim.seconds))]))
}

fn length(seconds: u32) -> Duration {
    Duration::from_secs(seconds.clamp(SHORTEST_SECONDS, LONGEST_SECONDS).into())
}

impl<'a> Lease<'a> {
    /// Whether it has expired or not.
    pub fn of(view: View<'_>, task: &'a TaskRow) -> Result<Option<Self>> {
        let Some(claim) = &task.life.claim else { return Ok(None) };
        let (entry, seconds) = terms(view, claim)?.next().expect("the claim is a term")?;
        let since = view.born(entry)?;
        Ok(Some(Self { claim, seconds, since, until: since + length(seconds) }))
    }

    pub fn active(context: &Context<'_>, task: &'a TaskRow) -> Result<Option<Self>> {
        Ok(Self::of(context.view, task)?.filter(|lease| context.now < lease.until))
    }

    pub fn is_due_for_renewal(&self, now: Timestamp) -> bool {
        now.since(self.since) >= length(self.seconds) / 3
    }

    /// Such as "codex on vps".
    pub fn holder(&self, context: &Context<'_>) -> Result<String> {
        Ok(format!(
            "{} on {}",
            name(&self.claim.origin.agent),
            name(&context.device_name(self.claim.origin.device)?)
        ))
    }

    pub fn show(&self, context: &Context<'_>) -> Result<ShownLease> {
        let mut unconfirmed_by = Vec::new();
        for (member, role) in context.view.sharers(context.device)? {
            let could_claim =
                role >= Role::Collaborator && member.device != self.claim.origin.device;
            if could_claim && !self.is_confirmed_by(context, member.device)? {
                unconfirmed_by.push(member.name);
            }
        }
        Ok(ShownLease {
            agent: self.claim.origin.agent.clone(),
            device: context.device_name(self.claim.origin.device)?,
            until: self.until,
            status: if unconfirmed_by.is_empty() {
                LeaseStatus::Confirmed
            } else {
                LeaseStatus::Provisional
            },
            unconfirmed_by,
        })
    }

    /// Whether the last term that a device has acknowledged is still running.
    fn is_confirmed_by(&self, context: &Context<'_>, device: DeviceId) -> Result<bool> {
        let view = context.view;
        let acknowledged = view.acknowledged(device)?;
        for term in terms(view, self.claim)?.take(MOST_RENEWALS_READ) {
            let (entry, seconds) = term?;
            if view.within(&acknowledged, entry)? {
                return Ok(context.now < view.born(entry)? + length(seconds));
            }
        }
        Ok(false)
    }
}
