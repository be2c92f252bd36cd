//! The state of this device and its peers, syncing with them, and checking the store.

use malote_store::{Access, DeviceId, Role, SpaceId, Timestamp, WorkAccess};
use malote_sync::NetworkMode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Op, backups::BackupHealth, words::words};

/// How the HTTP door stands.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DoorState {
    /// Null if it could not be opened.
    pub url: Option<String>,
    pub fault: Option<String>,
}

/// Show this device, its projects and its peers, and what has not been synced.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetStatus {}

impl Op for GetStatus {
    const NAME: &str = "get_status";
    type Output = NodeStatus;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct NamedDevice {
    pub id: DeviceId,
    pub name: String,
}

/// This device's place in its circle.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OwnRole {
    Revoked,
    #[serde(untagged)]
    Member(Role),
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodeStatus {
    pub device: NamedDevice,
    pub pid: u32,
    pub version: String,
    #[schemars(with = "String")]
    pub network: NetworkMode,
    /// Empty while the node has no network socket.
    pub addresses: Vec<String>,
    pub network_fault: Option<String>,
    pub paused: bool,
    pub projects: Vec<ProjectStatus>,
    pub peers: Vec<PeerStatus>,
    /// The latest devices that are no members and tried to connect, and how often any has.
    pub turned_away: Vec<Stranger>,
    pub turned_away_total: u64,
    /// Null before pairing. Else this device's role, or `revoked`.
    pub role: Option<OwnRole>,
    #[serde(flatten)]
    pub work: WorkStatus,
    /// Attached files, and texts, that are in use and have not come yet.
    pub missing_blobs: usize,
    pub missing_texts: usize,
    /// Whether erased bytes have yet to leave the database's file, or the search index.
    pub erasure_pending: bool,
    /// Null while the HTTP door is off.
    pub http: Option<DoorState>,
    pub backups: BackupHealth,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectStatus {
    pub id: SpaceId,
    pub name: String,
    pub entries: u64,
    pub local: bool,
    /// Whether it is local only until an owner gives this device the project.
    pub out_of_scope: bool,
    /// Entries that are only here, as this device has no right to send them.
    pub held_back: u64,
}

words! {
    pub enum ConnectionPath {
        Direct,
        Relayed,
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PeerStatus {
    pub id: DeviceId,
    pub name: String,
    pub role: Role,
    #[serde(flatten)]
    pub work: WorkStatus,
    pub connected: bool,
    /// Null unless it is connected.
    pub path: Option<ConnectionPath>,
    pub last_seen: Option<Timestamp>,
    /// Entries here that it has not acknowledged.
    pub undelivered: u64,
    /// Its clock less this device's.
    pub clock_offset_ms: Option<i64>,
    pub fault: Option<String>,
    /// What to do, if anything is wrong.
    pub advice: Option<String>,
    /// The latest bad input from it, or of this device's that it refused.
    pub incidents: Vec<Incident>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkStatus {
    /// Whether it is sent the other devices' trails and snapshots.
    pub with_work: bool,
    /// Whether it is not, and nobody was told so when it was paired or has chosen since.
    pub work_undecided: bool,
}

impl WorkStatus {
    pub fn of(access: &Access) -> Self {
        let with_work = access.gets_work();
        Self { with_work, work_undecided: !with_work && access.work == WorkAccess::Unstated }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Incident {
    pub at: Timestamp,
    pub what: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Stranger {
    pub id: DeviceId,
    pub name: String,
    pub reason: String,
    pub at: Timestamp,
}

/// Wait until this device is level with every peer that it can reach. Sync runs by itself; this
/// is for being sure, such as before closing a laptop.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SyncNow {}

impl Op for SyncNow {
    const NAME: &str = "sync_now";
    type Output = SyncOutcome;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SyncOutcome {
    /// The names of the peers that hold what this device does.
    pub level: Vec<String>,
    pub unreachable: Vec<String>,
    /// Entries that are only here, as this device has no right to send them.
    pub held_back: u64,
}

/// Pause sync, which closes and refuses connections, or resume it. It lasts across restarts.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct PauseSync {
    pub paused: bool,
}

impl Op for PauseSync {
    const NAME: &str = "pause_sync";
    type Output = PauseSync;
}

/// Check every page, signature, link and blob, and that each project's state equals a rebuild of
/// its log.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct VerifyStore {
    /// Check only that pages, texts and blobs are as they were written, and report no entries or
    /// projects.
    #[serde(default)]
    pub quick: bool,
}

impl Op for VerifyStore {
    const NAME: &str = "verify_store";
    type Output = VerifiedStore;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct VerifiedStore {
    /// In all, the circle's included.
    pub entries: u64,
    pub projects: Vec<VerifiedProject>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VerifiedProject {
    pub id: SpaceId,
    pub name: String,
    pub entries: u64,
    /// Equal on devices of one version that hold the same entries.
    pub state_digest: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SilentDevice {
    pub name: String,
    pub last_seen: Option<Timestamp>,
}
