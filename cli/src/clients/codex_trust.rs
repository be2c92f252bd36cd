//! What the user has let Codex run, as its own configuration records it. Malote only reads this.

use std::path::Path;

use data_encoding::HEXLOWER;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Places, parts::FoundHook, replace::real_path};

pub fn trusts_project(config: &Value, places: &Places) -> bool {
    [&places.project, &places.repository]
        .iter()
        .any(|root| config["projects"][&*root.to_string_lossy()]["trust_level"] == "trusted")
}

/// Whether the hook is on, and was trusted as it now stands.
pub fn runs_hook(config: &Value, file: &Path, event: &str, hook: &FoundHook) -> bool {
    let event = snake_case(event);
    let in_real_folder = file.parent().map(|folder| real_path(folder).join("hooks.json"));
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
