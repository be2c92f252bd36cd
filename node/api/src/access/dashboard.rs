//! The link that opens this machine's own dashboard.

use malote_store::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tokens::IssuedToken;
use crate::Op;

/// The path of a link.
pub const ENTRANCE: &str = "/enter";

/// Open the dashboard on loopback, and make a link that signs one browser in. `malote dashboard`
/// calls this.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct OpenDashboard {
    /// Defaults to the last one, or else to any that is free.
    #[schemars(range(min = 1, max = 65535))]
    pub port: Option<u16>,
}

impl Op for OpenDashboard {
    const NAME: &str = "open_dashboard";
    type Output = DashboardLink;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DashboardLink {
    pub url: String,
    pub port: u16,
    pub expires_at: Timestamp,
}

/// Start a session of 14 days with a link of `malote dashboard`. Only opening that link reaches
/// this.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct SignInByLink {
    #[schemars(length(max = 100))]
    pub link: String,
}

impl Op for SignInByLink {
    const NAME: &str = "sign_in_by_link";
    type Output = IssuedToken;
}

/// End the sessions and links of this machine's dashboard, and stop listening for it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CloseDashboard {}

impl Op for CloseDashboard {
    const NAME: &str = "close_dashboard";
    type Output = DashboardClosed;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DashboardClosed {
    pub ended_sessions: usize,
}
