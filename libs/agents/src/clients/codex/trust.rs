//! What the user has let Codex run, as its own configuration records it. Malote only reads this.

use std::path::Path;

use data_encoding::HEXLOWER;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{HOOK_FILE, hooks::EVENTS};
use crate::{
    Places, SettingsScope,
    editing::replace::real_path,
    setup::{Finding, FoundHook, SettingsFile},
};

pub fn missing(files: &[SettingsFile], places: &Places) -> Vec<Finding> {
    let Some(config) = files.first().map(|file| &file.value) else { return Vec::new() };
    let is_trusted = trusts_project(config, places);
    let read_files =
        || files.iter().filter(|file| is_trusted || file.scope() == SettingsScope::User);
    let is_skipped = |event: &str| {
        files.iter().any(|file| !file.hooks(event).is_empty())
            && !read_files().any(|file| {
                file.hooks(event).iter().any(|hook| runs_hook(config, &file.path, event, hook))
            })
    };
    let mut findings = Vec::new();
    if !read_files().any(SettingsFile::has_malote) {
        let advice = "Open Codex here and trust the folder.";
        findings.push(Finding::new("this folder is not trusted", advice));
    }
    if EVENTS.iter().any(|(event, _)| is_skipped(event)) {
        let advice = "Type /hooks in Codex, and trust Malote's hooks.";
        findings.push(Finding::new("hooks are not trusted, so they are skipped", advice));
    }
    findings
}

fn trusts_project(config: &Value, places: &Places) -> bool {
    [&places.project, &places.repository]
        .iter()
        .any(|root| config["projects"][&*root.to_string_lossy()]["trust_level"] == "trusted")
}

/// How Malote's hook for an event stands.
pub enum HookTrust {
    Runs,
    TurnedOff,
    /// It is in the user's file as `setup` writes it, and has these keys.
    Awaited(Vec<String>),
    Absent,
}

/// `own` is the handler that `setup` would write.
pub fn of_event(files: &[SettingsFile], places: &Places, event: &str, own: &Value) -> HookTrust {
    let Some(config) = files.first().map(|file| &file.value) else { return HookTrust::Absent };
    let is_read = |file: &&SettingsFile| {
        file.scope() == SettingsScope::User || trusts_project(config, places)
    };
    let mut found = HookTrust::Absent;
    for file in files.iter().filter(is_read) {
        for hook in file.hooks(event) {
            let keys = keys(&file.path, event, &hook);
            if runs_hook(config, &file.path, event, &hook) && which::which(&hook.program).is_ok() {
                return HookTrust::Runs;
            } else if keys.iter().any(|key| config["hooks"]["state"][key]["enabled"] == false) {
                found = HookTrust::TurnedOff;
            } else if hook.handler == own && matches!(found, HookTrust::Absent) {
                found = HookTrust::Awaited(keys);
            }
        }
    }
    found
}

/// Under which Codex keeps a hook's state.
pub fn key(file: &Path, event: &str, group: usize, index: usize) -> String {
    format!("{}:{}:{group}:{index}", file.display(), snake_case(event))
}

/// It may know the file by either of its paths.
fn keys(file: &Path, event: &str, hook: &FoundHook) -> Vec<String> {
    let in_real_folder = file.parent().map(|folder| real_path(folder).join(HOOK_FILE));
    let paths = [Some(file.to_owned()), in_real_folder].into_iter().flatten();
    paths.map(|file| key(&file, event, hook.group, hook.index)).collect()
}

/// Whether the hook is on, and was trusted as it now stands.
fn runs_hook(config: &Value, file: &Path, event: &str, hook: &FoundHook) -> bool {
    keys(file, event, hook).iter().any(|key| {
        let state = &config["hooks"]["state"][key];
        let Some(trusted) = state["trusted_hash"].as_str() else { return false };
        state["enabled"] != false && hash(event, hook.handler).is_none_or(|hash| hash == trusted)
    })
}

/// Known only for a hook with the three fields that `setup` writes.
pub fn hash(event: &str, handler: &Value) -> Option<String> {
    let timeout = handler.as_object().filter(|fields| fields.len() == 3)?.get("timeout")?;
    let handler = json!({
        "async": false,
        "command": handler["command"],
        "timeout": timeout,
        "type": "command",
    });
    let identity = json!({ "event_name": snake_case(event), "hooks": [handler] }).to_string();
    Some(format!("sha256:{}", HEXLOWER.encode(&Sha256::digest(identity))))
}

fn snake_case(event: &str) -> String {
    let mut name = String::new();
    for letter in event.chars() {
        if letter.is_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
