//! The devices that belong together, and what each may do.

use malote_store::{DeviceId, Role, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    page::{ListPage, Paging},
};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Device {
    pub id: DeviceId,
    pub name: String,
    pub role: Role,
    /// Null for all. Else the names of its projects, as far as this device knows them.
    pub only: Option<Vec<String>>,
    /// Whether it is sent the other devices' trails and snapshots.
    pub with_work: bool,
    /// The ids of the same projects. Some may be in the trash.
    pub project_ids: Option<Vec<SpaceId>>,
    /// How many more projects it has, which this device does not hold.
    pub unlisted_projects: usize,
    /// Changes whenever its access does.
    pub version: u32,
    pub revoked: bool,
    pub this_device: bool,
    pub connected: bool,
    pub last_seen: Option<Timestamp>,
}

/// List the devices of the circle, this one and revoked ones included.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ListDevices {
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListDevices {
    const NAME: &str = "list_devices";
    type Output = ListPage<Device>;
}

/// Change a device's role, its projects or whether it gets trails and snapshots; or admit a revoked
/// one again. What it already holds stays with it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetDeviceAccess {
    /// Its name or id.
    pub device: String,
    /// Defaults to the one it has.
    pub role: Option<Role>,
    /// Limit it to these projects.
    pub only: Option<Vec<String>>,
    /// Lift any such limit.
    #[serde(default)]
    pub all_projects: bool,
    /// Whether it is sent the other devices' trails and snapshots. Until that is chosen, only an
    /// owner of all projects is.
    pub with_work: Option<bool>,
    /// With `only`: also keep those of its projects that this device does not hold.
    #[serde(default)]
    pub keep_unlisted: bool,
    /// Refuse unless its version is still this one.
    pub expected_version: Option<u32>,
}

impl Op for SetDeviceAccess {
    const NAME: &str = "set_device_access";
    type Output = Device;
}

/// Rename a device. Any device can rename itself.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct RenameDevice {
    /// Its name or id. Defaults to this one.
    pub device: Option<String>,
    pub name: String,
}

impl Op for RenameDevice {
    const NAME: &str = "rename_device";
    type Output = Device;
}

/// Revoke a device. It gets nothing more from any device that has heard of this, and what it
/// writes from now on is refused or flagged as late. What it already holds stays with it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct RevokeDevice {
    /// Its name or id.
    pub device: String,
}

impl Op for RevokeDevice {
    const NAME: &str = "revoke_device";
    type Output = Device;
}

/// Use the recovery code to make this device the circle's only member. Admit the devices that
/// you still have with set_device_access.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct RecoverCircle {
    pub code: String,
}

impl Op for RecoverCircle {
    const NAME: &str = "recover_circle";
    type Output = Device;
}
