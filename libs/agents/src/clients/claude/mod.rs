//! Claude Code.

mod hooks;
mod launch;
mod limits;
mod prompts;
mod sessions;
mod status_line;
#[cfg(test)]
mod tests;
mod transcript;

use std::{
    io,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::{
    AgentClient, Places, SettingsScope,
    hooks::{CommandOutcome, Hook, HookReader, Quota, ToolReader},
    launch::Launch,
    setup::{Gaps, Permission, Switch},
    transcripts::{Bookmark, EventSink, FoundSessions, Reading, Transcript},
};

const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

pub struct Claude;

/// The file with the user's MCP servers, which is beside the settings folder unless that is moved.
fn state_file(places: &Places) -> PathBuf {
    places.moved_by(FOLDER_VARIABLE, "").join(".claude.json")
}

impl AgentClient for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn aliases(&self) -> &'static [&'static str] {
        &["claude-code", "claudecode", "claude_code", "claude code"]
    }

    fn agent_name(&self) -> &'static str {
        "claude-code"
    }

    fn mail_names(&self) -> &'static [&'static str] {
        &["claudecode"]
    }

    fn yolo_flag(&self) -> Option<&'static str> {
        Some("--dangerously-skip-permissions")
    }

    fn remote_command(&self, url: &str) -> Option<String> {
        let header = "--header 'Authorization: Bearer TOKEN'";
        Some(format!("claude mcp add --transport http malote {url} {header}"))
    }

    fn prompt_flags(&self) -> Option<&'static [&'static str]> {
        Some(&[])
    }

    fn lend(&self, gaps: &Gaps, launch: &mut Launch) -> io::Result<()> {
        launch::lend(gaps, launch)
    }

    fn user_folder(&self, places: &Places) -> PathBuf {
        places.moved_by(FOLDER_VARIABLE, ".claude")
    }

    fn has_settings(&self, places: &Places) -> bool {
        self.user_folder(places).is_dir() || state_file(places).exists()
    }

    fn server_files(&self, places: &Places, scope: SettingsScope) -> Vec<PathBuf> {
        match scope {
            SettingsScope::User => vec![state_file(places)],
            SettingsScope::Project => vec![places.project.join(".mcp.json")],
        }
    }

    fn server_entry(&self, program: &str) -> Value {
        json!({ "type": "stdio", "command": program, "args": ["mcp"] })
    }

    fn server_options(&self) -> Vec<(&'static str, Value)> {
        vec![("alwaysLoad", json!(true))]
    }

    fn hook_file(&self) -> Option<&'static str> {
        Some("settings.json")
    }

    fn permission(&self) -> Option<Permission> {
        Some(Permission { list: "/permissions/allow", rule: "mcp__malote" })
    }

    fn status_line(&self) -> Option<&'static str> {
        Some("/statusLine")
    }

    fn quota(&self, input: &Value) -> Option<Quota> {
        status_line::quota(input)
    }

    fn instruction_file(&self) -> Option<&'static str> {
        Some("CLAUDE.md")
    }

    fn overriding_files(&self, places: &Places, scope: SettingsScope) -> Vec<PathBuf> {
        match scope {
            SettingsScope::User => Vec::new(),
            SettingsScope::Project => vec![self.project_folder(places).join("settings.local.json")],
        }
    }

    fn switches(&self) -> &'static [Switch] {
        &[
            Switch::AllHooks { pointer: "/disableAllHooks", off: true },
            Switch::DisabledServers("/disabledMcpjsonServers"),
        ]
    }

    fn approval_step(&self, scope: SettingsScope) -> Option<&'static str> {
        (scope == SettingsScope::Project).then_some(
            "Start Claude Code at the work tree's root, trust the folder, and approve the malote \
             server.",
        )
    }

    fn events(&self) -> &'static [(&'static str, HookReader)] {
        hooks::EVENTS
    }

    fn tools(&self) -> &'static [(&'static str, ToolReader)] {
        hooks::TOOLS
    }

    fn command_outcome(&self, hook: &Hook) -> CommandOutcome {
        hooks::command_outcome(hook)
    }

    fn step_id(&self, hook: &Hook) -> Option<String> {
        hooks::notice_id(hook)
    }

    fn find_transcripts(&self, places: &Places, roots: &[&Path], found: &mut FoundSessions) {
        sessions::find(&self.user_folder(places).join("projects"), roots, found);
    }

    fn read_transcript(
        &self,
        transcript: &Transcript,
        bookmark: &mut Bookmark,
        sink: EventSink<'_>,
    ) -> io::Result<Reading> {
        transcript::read(transcript, bookmark, sink)
    }
}
