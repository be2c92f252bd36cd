//! Connecting Codex for one run, by overrides of its configuration.
//!
//! It runs a hook only if it is told that hook's hash. It is told those of the hooks that call this
//! very program, and every other hook is trusted or not as before.

use serde_json::{Map, Value, json};

use super::trust::{self, HookTrust};
use crate::{
    editing::toml,
    launch::Launch,
    setup::{Gaps, START_EVENT},
};

/// The file that Codex takes its overrides to come from.
const OVERRIDES: &str =
    if cfg!(windows) { r"C:\<session-flags>\config.toml" } else { "/<session-flags>/config.toml" };

fn set(launch: &mut Launch, key: &str, value: &Value) {
    if let Some(value) = toml::inline(value) {
        launch.lent.extend(["-c".into(), format!("{key}={value}").into()]);
    }
}

pub fn lend(gaps: &Gaps, launch: &mut Launch) {
    let mut trusted = Map::new();
    for (event, handler) in gaps.all_hooks() {
        let found = trust::of_event(&gaps.files, gaps.places, event, &handler);
        if event == START_EVENT {
            launch.has_brief = !matches!(found, HookTrust::TurnedOff);
        }
        let keys = match found {
            HookTrust::Runs | HookTrust::TurnedOff => continue,
            HookTrust::Awaited(keys) => keys,
            HookTrust::Absent => {
                set(launch, &format!("hooks.{event}"), &json!([{ "hooks": [handler] }]));
                vec![trust::key(OVERRIDES.as_ref(), event, 0, 0)]
            }
        };
        let state = json!({ "trusted_hash": trust::hash(event, &handler) });
        trusted.extend(keys.into_iter().map(|key| (key, state.clone())));
    }
    if !trusted.is_empty() {
        set(launch, "hooks.state", &trusted.into());
    }
    if let Some(server) = gaps.missing_server() {
        set(launch, "mcp_servers.malote", &server);
    }
}
