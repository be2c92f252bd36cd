use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::status::presence;
use crate::{
    outcome::{Result, shown},
    render::{self, BAD, id, items, line, paint},
    session::Session,
};

pub const ROLES: [&str; 3] = ["owner", "collaborator", "observer"];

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
pub struct Devices {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Change a device's role, its projects or whether it gets your work; or admit a revoked one again
    Set {
        /// Its name or id
        device: String,
        #[arg(long, value_parser = ROLES)]
        role: Option<String>,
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

fn table<'a>(devices: impl IntoIterator<Item = &'a Value>) -> String {
    let row = |device: &Value| {
        let state = match (device["revoked"] == true, device["thisDevice"] == true) {
            (true, _) => paint(BAD, "revoked"),
            (_, true) => "this device".to_owned(),
            _ => presence(device),
        };
        let projects = if device["only"].is_null() {
            "all".to_owned()
        } else {
            let unlisted = device["unlistedProjects"].as_u64().filter(|&count| count > 0);
            let unlisted = unlisted.map(|count| format!("{count} that this device does not hold"));
            let all: Vec<_> = items(&device["only"]).iter().map(line).chain(unlisted).collect();
            if all.is_empty() { "none".to_owned() } else { format!("only {}", all.join(", ")) }
        };
        let work = if device["withWork"] == true { "yes" } else { "no" }.to_owned();
        [line(&device["name"]), id(&device["id"]), line(&device["role"]), projects, work, state]
    };
    render::table(
        ["NAME", "ID", "ROLE", "PROJECTS", "GETS WORK", "STATE"],
        devices.into_iter().map(row),
    )
}

impl Devices {
    pub async fn run(self, session: &Session) -> Result {
        let device = match self.action {
            None => {
                let page = session.list("list_devices", json!({}), usize::MAX).await?;
                let text = table(items(&page["items"]));
                return shown(page, text);
            }
            Some(Action::Set { device, role, only, all, work }) => {
                let access = json!({
                    "device": device, "role": role, "only": only, "allProjects": all,
                    "withWork": work.given(),
                });
                session.call("set_device_access", access).await?
            }
            Some(Action::Rename { device, name }) => {
                session.call("rename_device", json!({ "device": device, "name": name })).await?
            }
        };
        let text = table([&device]);
        shown(device, text)
    }
}

#[derive(Args)]
pub struct Revoke {
    /// Its name or id
    device: String,
}

impl Revoke {
    pub async fn run(self, session: &Session) -> Result {
        session.confirm_loss(&format!("Revoke {}?", render::lines(&self.device)))?;
        let device = session.call("revoke_device", json!({ "device": self.device })).await?;
        let text = format!(
            "Revoked {}. It keeps what it already has.\nRun `malote sync` now: a device that has not heard of this still trusts it.\nCheck `malote devices` for any device that it admitted.",
            line(&device["name"])
        );
        shown(device, text)
    }
}

pub async fn recover(session: &Session) -> Result {
    let code = session.secret("Recovery code")?;
    session.confirm_loss("Make this device the circle's only member?")?;
    let device = session.call("recover_circle", json!({ "code": code })).await?;
    shown(
        device,
        "This device is now the circle's only member.\nAdmit each device that you still have with `malote devices set NAME`.",
    )
}
