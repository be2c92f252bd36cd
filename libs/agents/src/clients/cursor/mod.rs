//! Cursor. `setup` gives it no hooks, but it runs those in Claude Code's settings.

#[cfg(test)]
mod tests;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{
    AgentClient, Places, SettingsScope,
    hooks::{HookReader, ToolReader, usual},
};

pub struct Cursor;

impl AgentClient for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn title(&self) -> &'static str {
        "Cursor"
    }

    fn aliases(&self) -> &'static [&'static str] {
        &["cursor-agent"]
    }

    fn agent_name(&self) -> &'static str {
        "cursor-vscode"
    }

    fn is_editor(&self) -> bool {
        true
    }

    fn user_folder(&self, places: &Places) -> PathBuf {
        places.home.join(".cursor")
    }

    fn server_files(&self, places: &Places, scope: SettingsScope) -> Vec<PathBuf> {
        vec![self.folder(places, scope).join("mcp.json")]
    }

    fn server_entry(&self, program: &str) -> Value {
        json!({ "type": "stdio", "command": program, "args": ["mcp"] })
    }

    fn approval_step(&self, _: SettingsScope) -> Option<&'static str> {
        Some("Approve the malote server if Cursor asks.")
    }

    fn events(&self) -> &'static [(&'static str, HookReader)] {
        &[("beforeSubmitPrompt", usual::request)]
    }

    fn tools(&self) -> &'static [(&'static str, ToolReader)] {
        &[("Shell", usual::command)]
    }

    fn has_sent(&self, payload: &Value) -> bool {
        payload["cursor_version"].is_string()
    }

    fn session_pointer(&self) -> Option<&'static str> {
        Some("/conversation_id")
    }

    fn folder_pointer(&self) -> Option<&'static str> {
        Some("/workspace_roots/0")
    }

    fn hook_reply(&self, context: &str) -> Option<Value> {
        Some(json!({ "additional_context": context }))
    }
}
