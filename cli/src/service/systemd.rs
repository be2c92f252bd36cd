//! A unit of the user's own systemd, which lingering keeps running with nobody logged in.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use etcetera::{BaseStrategy, base_strategy::Xdg};
use malote_base::{BestEffort, platform::process::user_id};

use super::{ARGUMENTS, Description, failed, run, unusable};
use crate::outcome::Result;

pub(super) fn path(service: &Description) -> Result<PathBuf> {
    let folders = Xdg::new().map_err(|error| failed(error.to_string(), "Set HOME."))?;
    Ok(folders.config_dir().join(format!("systemd/user/{}.service", service.name)))
}

fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}

pub(super) fn unit(service: &Description) -> String {
    let environment: String = service
        .environment
        .iter()
        .map(|(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}"))))
        .collect();
    format!(
        "[Unit]
Description=Malote node
StartLimitIntervalSec=0

[Service]
ExecStart={} {}
{environment}Restart=always
RestartSec=2
TimeoutStopSec=60
UMask=0077
NoNewPrivileges=yes

[Install]
WantedBy=default.target
",
        quoted(&service.program),
        ARGUMENTS.join(" ")
    )
}

fn user() -> Result<String> {
    user_id().map(|id| id.to_string()).ok_or_else(|| {
        let hint = "Have your own supervisor run `malote node run --service`.";
        failed("this system has no systemd".into(), hint)
    })
}

fn systemctl(arguments: &[&str]) -> Result<()> {
    // `sudo -iu` and `su` leave it unset.
    let user = user()?;
    let runtime =
        env::var_os("XDG_RUNTIME_DIR").unwrap_or_else(|| format!("/run/user/{user}").into());
    let hint = "Without systemd, have your own supervisor run `malote node run --service`.";
    run(
        Command::new("systemctl").arg("--user").args(arguments).env("XDG_RUNTIME_DIR", runtime),
        hint,
    )
}

pub(super) fn install(service: &Description, path: &Path, content: &str) -> Result<()> {
    let user = user()?;
    let hint = format!(
        "Run `sudo loginctl enable-linger {user}`, and try again. Without systemd, have your own \
         supervisor run `malote node run --service`."
    );
    let lingers = Command::new("loginctl").args(["show-user", &user, "--property=Linger"]).output();
    if !lingers.is_ok_and(|output| output.stdout.trim_ascii() == b"Linger=yes") {
        run(Command::new("loginctl").args(["enable-linger", &user]), &hint)?;
    }
    let unit = format!("{}.service", service.name);
    let is_new = !path.exists();
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(path, content))
        .map_err(unusable(path))?;
    let steps: [&[&str]; 3] = [&["daemon-reload"], &["enable", &unit], &["restart", &unit]];
    steps.into_iter().try_for_each(systemctl).inspect_err(|_| {
        if is_new {
            fs::remove_file(path).best_effort();
        }
    })
}

/// Lingering stays, since other services may need it.
pub(super) fn uninstall(service: &Description, path: &Path) -> Result<()> {
    systemctl(&["disable", "--now", &format!("{}.service", service.name)])?;
    fs::remove_file(path).map_err(unusable(path))?;
    systemctl(&["daemon-reload"])
}
