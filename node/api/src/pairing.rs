//! The two ends of pairing.

use malote_store::{Role, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    devices::{NamedDevice, ProjectStatus},
};

pub const TICKET_SECONDS: u64 = 600;

/// Make a ticket with which one other device can join this one's circle.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-grants" = true))]
pub struct CreateTicket {
    /// How long it works. Defaults to 600.
    #[schemars(range(min = 1, max = TICKET_SECONDS))]
    pub expires_seconds: Option<u64>,
    /// Defaults to owner; with `only`, to collaborator.
    pub role: Option<Role>,
    /// Limit the joiner to these projects.
    pub only: Option<Vec<String>>,
    /// Whether the joiner is sent the other devices' trails and snapshots. By default, only an
    /// owner of all projects is.
    pub with_work: Option<bool>,
    /// Defaults to true, unless `only` is given.
    pub all_projects: Option<bool>,
}

impl Op for CreateTicket {
    const NAME: &str = "create_ticket";
    type Output = IssuedTicket;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IssuedTicket {
    pub ticket: String,
    pub expires_at: Timestamp,
    /// Whether the joiner is sent the other devices' trails and snapshots.
    pub with_work: bool,
    /// Given once, with the first ticket.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recovery_code: Option<String>,
}

/// Wait until a device has joined with a ticket of this one, or the ticket has expired.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct AwaitJoiner {
    pub ticket: String,
}

impl Op for AwaitJoiner {
    const NAME: &str = "await_joiner";
    type Output = NamedDevice;
}

/// Join the circle of the device that made a ticket, and return once the first sync is done.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct JoinCircle {
    pub ticket: String,
}

impl Op for JoinCircle {
    const NAME: &str = "join_circle";
    type Output = Joined;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Joined {
    /// The device that made the ticket.
    pub peer: NamedDevice,
    pub role: Option<Role>,
    /// Whether this device is sent the others' trails and snapshots.
    pub with_work: bool,
    /// The devices that are sent this one's.
    pub work_goes_to: Vec<String>,
    pub projects: Vec<ProjectStatus>,
}
