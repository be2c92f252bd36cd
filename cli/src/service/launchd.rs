//! A launch daemon that runs as the user. A launch agent would need no root, but ends at logout.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use malote_base::BestEffort;
use plist::{Dictionary, Value};

use super::{ARGUMENTS, Description, failed, run, unusable};
use crate::outcome::Result;

const HINT: &str = "It needs an administrator's password.";

fn label(service: &Description) -> String {
    format!("local.{}", service.name)
}

pub(super) fn path(service: &Description) -> PathBuf {
    format!("/Library/LaunchDaemons/{}.plist", label(service)).into()
}

pub(super) fn plist(service: &Description) -> Result<String> {
    let user = env::var("USER")
        .map_err(|_| failed("USER is not set".into(), "Set it to your login name."))?;
    let arguments = [service.program.as_str()].into_iter().chain(ARGUMENTS).map(Value::from);
    let environment: Dictionary =
        service.environment.iter().map(|(name, value)| (*name, value.as_str())).collect();
    let fields: [(&str, Value); 7] = [
        ("Label", label(service).into()),
        ("UserName", user.into()),
        ("ProgramArguments", Vec::from_iter(arguments).into()),
        ("EnvironmentVariables", environment.into()),
        ("RunAtLoad", true.into()),
        ("KeepAlive", true.into()),
        ("ExitTimeOut", 60.into()),
    ];
    let mut xml = Vec::new();
    Value::from(Dictionary::from_iter(fields))
        .to_writer_xml(&mut xml)
        .map_err(|error| failed(error.to_string(), "This is a bug."))?;
    Ok(String::from_utf8_lossy(&xml).into_owned() + "\n")
}

fn sudo(arguments: &[&str]) -> Command {
    let mut command = Command::new("sudo");
    command.args(arguments);
    command
}

/// It fails if the service is not loaded, which is as good.
fn unload(service: &Description) {
    run(&mut sudo(&["launchctl", "bootout", &format!("system/{}", label(service))]), HINT)
        .best_effort();
}

pub(super) fn install(service: &Description, path: &Path, content: &str) -> Result<()> {
    let draft = tempfile::NamedTempFile::new()
        .and_then(|file| fs::write(&file, content).map(|()| file))
        .map_err(unusable(path))?;
    run(
        sudo(&["install", "-m", "644", "-o", "root", "-g", "wheel"]).args([draft.path(), path]),
        HINT,
    )?;
    unload(service);
    run(sudo(&["launchctl", "bootstrap", "system"]).arg(path), HINT)
}

pub(super) fn uninstall(service: &Description, path: &Path) -> Result<()> {
    unload(service);
    run(sudo(&["rm"]).arg(path), HINT)
}
