//! VS Code. `setup` gives it no hooks, but it runs those in Claude Code's settings.

#[cfg(test)]
mod tests;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{
    AgentClient, Places, SettingsScope,
    hooks::{ToolReader, usual},
};

pub struct VsCode;

impl AgentClient for VsCode {
    fn name(&self) -> &'static str {
        "vscode"
    }

    fn title(&self) -> &'static str {
        "VS Code"
    }

    fn aliases(&self) -> &'static [&'static str] {
        &["code", "vs-code", "vs code", "copilot", "github-copilot"]
    }

    fn agent_name(&self) -> &'static str {
        "Visual Studio Code"
    }

    fn program(&self) -> Option<&'static str> {
        Some("code")
    }

    fn is_editor(&self) -> bool {
        true
    }

    fn user_folder(&self, places: &Places) -> PathBuf {
        places.moved_by("COPILOT_HOME", ".copilot")
    }

    fn has_settings(&self, places: &Places) -> bool {
        self.user_folder(places).is_dir() || places.editors().join("Code/User").is_dir()
    }

    fn server_files(&self, places: &Places, scope: SettingsScope) -> Vec<PathBuf> {
        let name = match scope {
            SettingsScope::User => "mcp-config.json",
            SettingsScope::Project => "mcp.json",
        };
        vec![self.folder(places, scope).join(name)]
    }

    fn server_pointer(&self, scope: SettingsScope) -> &'static str {
        match scope {
            SettingsScope::User => "/mcpServers/malote",
            SettingsScope::Project => "/servers/malote",
        }
    }

    fn server_entry(&self, program: &str) -> Value {
        json!({ "type": "stdio", "command": program, "args": ["mcp"] })
    }

    fn approval_step(&self, _: SettingsScope) -> Option<&'static str> {
        Some("Trust the malote server when VS Code asks.")
    }

    fn tools(&self) -> &'static [(&'static str, ToolReader)] {
        &[
            ("run_in_terminal", usual::command),
            ("create_file", |hook| usual::edit(hook, "filePath")),
            ("replace_string_in_file", |hook| usual::edit(hook, "filePath")),
        ]
    }

    fn has_sent(&self, payload: &Value) -> bool {
        payload["hookEventName"].is_string()
    }

    fn session_pointer(&self) -> Option<&'static str> {
        Some("/sessionId")
    }
}
