use clap::{Args, Subcommand};
use malote_api::{
    Role,
    circle::{Device, ListDevices, RecoverCircle, RenameDevice, RevokeDevice, SetDeviceAccess},
};

use super::status::presence;
use crate::{
    arguments::{Choices, one_of},
    outcome::{Result, shown},
    render::{self, BAD, id, joined, line, paint, word},
    session::Session,
};

pub const ROLES: Choices<Role> =
    &[("owner", Role::Owner), ("collaborator", Role::Collaborator), ("observer", Role::Observer)];

#[derive(Args)]
pub struct WorkChoice {
    /// Send it the other devices' trails and snapshots, with their prompts and uncommitted files
    /// [default: only to an owner of all projects]
    #[arg(long)]
    with_work: bool,
    /// Send it no trails or snapshots, even if it is an owner of all projects
    #[arg(long, conflicts_with = "with_work")]
    without_work: bool,
}

impl WorkChoice {
    pub fn given(&self) -> Option<bool> {
        (self.with_work || self.without_work).then_some(self.with_work)
    }
}

#[derive(Args)]
pub struct DevicesCommand {
    #[command(subcommand)]
    action: Option<DeviceAction>,
}

#[derive(Subcommand)]
enum DeviceAction {
    /// Change a device's role, its projects or whether it gets your work; or admit a revoked one
    /// again
    Set {
        /// Its name or id
        device: String,
        #[arg(long, value_parser = one_of(ROLES))]
        role: Option<Role>,
        /// Limit it to this project; repeat it for more
        #[arg(long, value_name = "PROJECT")]
        only: Option<Vec<String>>,
        /// Give it every project
        #[arg(long, conflicts_with = "only")]
        all: bool,
        #[command(flatten)]
        work: WorkChoice,
    },
    /// Rename a device
    Rename { device: String, name: String },
}

fn projects(device: &Device) -> String {
    let Some(only) = &device.only else { return "all".to_owned() };
    let unlisted = (device.unlisted_projects > 0)
        .then(|| format!("{} that this device does not hold", device.unlisted_projects));
    let all: Vec<_> = only.iter().cloned().chain(unlisted).collect();
    if all.is_empty() { "none".to_owned() } else { format!("only {}", joined(all)) }
}

fn table<'a>(devices: impl IntoIterator<Item = &'a Device>) -> String {
    let row = |device: &Device| {
        let state = match () {
            () if device.revoked => paint(BAD, "revoked"),
            () if device.this_device => "this device".to_owned(),
            () => presence(device.connected, None, device.last_seen),
        };
        let work = render::yes_or_no(device.with_work);
        [line(&device.name), id(device.id), word(device.role), projects(device), work, state]
    };
    render::table(
        ["NAME", "ID", "ROLE", "PROJECTS", "GETS WORK", "STATE"],
        devices.into_iter().map(row),
    )
}

impl DevicesCommand {
    pub async fn run(self, session: &Session) -> Result {
        let device = match self.action {
            None => {
                let page = session.list(&ListDevices::default(), usize::MAX).await?;
                return shown(page.json, table(&page.value.items));
            }
            Some(DeviceAction::Set { device, role, only, all, work }) => {
                let access = SetDeviceAccess {
                    device,
                    role,
                    only,
                    all_projects: all,
                    with_work: work.given(),
                    ..Default::default()
                };
                session.call(&access).await?
            }
            Some(DeviceAction::Rename { device, name }) => {
                session.call(&RenameDevice { device: Some(device), name }).await?
            }
        };
        shown(device.json, table([&device.value]))
    }
}

#[derive(Args)]
pub struct RevokeCommand {
    /// Its name or id
    device: String,
}

impl RevokeCommand {
    pub async fn run(self, session: &Session) -> Result {
        session.confirm_loss(&format!("Revoke {}?", render::lines(&self.device)))?;
        let device = session.call(&RevokeDevice { device: self.device }).await?;
        let text = format!(
            "Revoked {}. It keeps what it already has.\n\
             Run `malote sync` now: a device that has not heard of this still trusts it.\n\
             Check `malote devices` for any device that it admitted.",
            line(&device.name)
        );
        shown(device.json, text)
    }
}

pub async fn recover(session: &Session) -> Result {
    let code = session.secret("Recovery code")?;
    session.confirm_loss("Make this device the circle's only member?")?;
    let device = session.call(&RecoverCircle { code }).await?;
    shown(
        device.json,
        "This device is now the circle's only member.\n\
         Admit each device that you still have with `malote devices set NAME`.",
    )
}
