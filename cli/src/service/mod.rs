//! The node as a service of the system, which outlasts a logout and a reboot.

mod launchd;
pub mod shortcut;
mod systemd;

use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use clap::{Args, Subcommand, ValueEnum};
use data_encoding::HEXLOWER;
use malote_api::{Code, OpError, devices::GetStatus};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{
    outcome::{Result, aside, shown},
    render::{self, GOOD, paint},
    session::Session,
};

const ARGUMENTS: [&str; 3] = ["node", "run", "--service"];

#[derive(Subcommand)]
pub enum ServiceCommand {
    /// Start the node now and at each boot, and keep it running after you log out
    Install {
        #[command(flatten)]
        target: ManagerChoice,
        /// Print the service's file, and change nothing
        #[arg(long)]
        print: bool,
    },
    /// Stop the service, and remove it. The data stays
    Uninstall(ManagerChoice),
}

#[derive(Args, Default)]
pub struct ManagerChoice {
    /// [default: launchd on macOS, else systemd]
    #[arg(long)]
    manager: Option<Manager>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Manager {
    Systemd,
    Launchd,
}

/// What a manager is told.
struct Description {
    name: String,
    program: String,
    environment: Vec<(&'static str, String)>,
}

fn failed(message: String, hint: &str) -> OpError {
    OpError::new(Code::ServiceFailed, message, hint)
}

fn unusable(path: &Path) -> impl Fn(std::io::Error) -> OpError {
    move |error| {
        failed(format!("{} cannot be changed: {error}", path.display()), "Check its folder.")
    }
}

fn run(command: &mut Command, hint: &str) -> Result<()> {
    let words: Vec<_> = [command.get_program()]
        .into_iter()
        .chain(command.get_args())
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let cause = match command.stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) => render::or(
            String::from_utf8_lossy(&output.stderr).trim().into(),
            &output.status.to_string(),
        ),
        Err(error) => error.to_string(),
    };
    Err(failed(format!("`{}` failed: {cause}", shell_words::join(words)), hint))
}

impl Description {
    fn of(session: &Session) -> Result<Self> {
        let text = |path: PathBuf| {
            let wrong = || {
                failed(
                    format!("{path:?} has characters that a service cannot be given"),
                    "Use another path.",
                )
            };
            path.to_str()
                .filter(|text| !text.contains(char::is_control))
                .map(str::to_owned)
                .ok_or_else(wrong)
        };
        let home = text(session.home.path().into())?;
        // Each data folder has a service of its own.
        let is_default = env::var_os("MALOTE_HOME").is_none_or(|given| given.is_empty());
        let name = if is_default {
            "malote".into()
        } else {
            format!("malote-{:.8}", HEXLOWER.encode(&Sha256::digest(&home)))
        };
        let kept = ["PATH", "MALOTE_NETWORK", "MALOTE_LOG"]
            .into_iter()
            .filter_map(|name| Some((name, text(env::var_os(name)?.into()).ok()?)));
        let program = text(env::current_exe().map_err(unusable(Path::new("malote")))?)?;
        Ok(Self {
            name,
            program,
            environment: [("MALOTE_HOME", home)].into_iter().chain(kept).collect(),
        })
    }
}

impl ManagerChoice {
    fn manager(&self) -> Manager {
        self.manager.unwrap_or(if cfg!(target_os = "macos") {
            Manager::Launchd
        } else {
            Manager::Systemd
        })
    }

    /// The service's file, and what goes in it.
    fn file(&self, service: &Description) -> Result<(PathBuf, String)> {
        match self.manager() {
            Manager::Systemd => Ok((systemd::path(service)?, systemd::unit(service))),
            Manager::Launchd => Ok((launchd::path(service), launchd::plist(service)?)),
        }
    }
}

impl ServiceCommand {
    pub async fn run(self, session: &Session) -> Result {
        let service = Description::of(session)?;
        match self {
            Self::Install { target, print } => {
                let (path, content) = target.file(&service)?;
                let result = json!({
                    "name": service.name,
                    "path": path.to_string_lossy(),
                    "content": content,
                    "installed": !print,
                });
                if print {
                    return shown(result, content);
                }
                // So that a fault in the settings shows here, and not in a service that keeps
                // restarting.
                session.call(&GetStatus {}).await?;
                match target.manager() {
                    Manager::Systemd => systemd::install(&service, &path, &content)?,
                    Manager::Launchd => launchd::install(&service, &path, &content)?,
                }
                shown(
                    result,
                    format!(
                        "{} {}. The node now starts at boot, and outlasts your logout.",
                        paint(GOOD, "Installed"),
                        path.display()
                    ),
                )
            }
            Self::Uninstall(target) => {
                let path = target.file(&service)?.0;
                let was_there = path.exists();
                match target.manager() {
                    _ if !was_there => {}
                    Manager::Systemd => systemd::uninstall(&service, &path)?,
                    Manager::Launchd => launchd::uninstall(&service, &path)?,
                }
                let text = if was_there {
                    format!(
                        "Removed {}. Commands still start the node when they need it.",
                        path.display()
                    )
                } else {
                    "No service is installed.".into()
                };
                shown(
                    json!({ "name": service.name, "installed": false, "removed": was_there }),
                    text,
                )
            }
        }
    }
}

/// After pairing. It is never installed unasked, not even by `--yes`.
pub async fn offer(session: &Session) {
    let path = Description::of(session).and_then(|service| ManagerChoice::default().file(&service));
    if session.global.json || path.is_ok_and(|(path, _)| path.exists()) {
        return;
    }
    let question = dialoguer::Confirm::new()
        .with_prompt("Keep syncing after a logout or a reboot, as a service?")
        .default(false);
    if session.is_attended() && !session.global.yes && question.interact().unwrap_or(false) {
        crate::outcome::print(
            ServiceCommand::Install { target: ManagerChoice::default(), print: false }
                .run(session)
                .await,
            false,
        );
    } else {
        aside("To keep syncing after a logout or a reboot, run `malote service install`.");
    }
}
