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

/// Whether the hook is on, and was trusted as it now stands.
fn runs_hook(config: &Value, file: &Path, event: &str, hook: &FoundHook) -> bool {
    let event = snake_case(event);
    let in_real_folder = file.parent().map(|folder| real_path(folder).join(HOOK_FILE));
    [Some(file.to_owned()), in_real_folder].into_iter().flatten().any(|file| {
        let key = format!("{}:{event}:{}:{}", file.display(), hook.group, hook.index);
        let state = &config["hooks"]["state"][key];
        let Some(trusted) = state["trusted_hash"].as_str() else { return false };
        state["enabled"] != false && hash(&event, hook.handler).is_none_or(|hash| hash == trusted)
    })
}

/// Known only for a hook with the three fields that `setup` writes.
fn hash(event: &str, handler: &Value) -> Option<String> {
    let timeout = handler.as_object().filter(|fields| fields.len() == 3)?.get("timeout")?;
    let handler = json!({
        "async": false,
        "command": handler["command"],
        "timeout": timeout,
        "type": "command",
    });
    let identity = json!({ "event_name": event, "hooks": [handler] }).to_string();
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
