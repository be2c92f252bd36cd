//! Codex.

mod hooks;
mod launch;
mod limits;
mod steps;
#[cfg(test)]
mod tests;
mod transcript;
mod trust;

use std::{
    io,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::{
    AgentClient, Places, SettingsScope,
    hooks::{CommandOutcome, Hook, HookReader, ToolReader},
    launch::Launch,
    setup::{Finding, Gaps, SettingsFile, Switch},
    transcripts::{Bookmark, EventSink, FoundSessions, Reading, Transcript},
};

const HOOK_FILE: &str = "hooks.json";
/// It gives a server only the variables that are listed for it.
const FORWARDED: [&str; 8] = [
    "MALOTE_HOME",
    "MALOTE_AGENT",
    "MALOTE_LANG",
    "MALOTE_MCP_PROFILE",
    "MALOTE_NETWORK",
    "MALOTE_DEVICE",
    "MALOTE_LOG",
    "XDG_DATA_HOME",
];

pub struct Codex;

impl AgentClient for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn aliases(&self) -> &'static [&'static str] {
        &["codex-cli", "openai-codex"]
    }

    fn agent_name(&self) -> &'static str {
        "codex-mcp-client"
    }

    fn mail_names(&self) -> &'static [&'static str] {
        &["codex-cli"]
    }

    fn yolo_flag(&self) -> Option<&'static str> {
        Some("--dangerously-bypass-approvals-and-sandbox")
    }

    fn sandbox_variables(&self) -> &'static [&'static str] {
        &["CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_SANDBOX"]
    }

    fn remote_command(&self, url: &str) -> Option<String> {
        Some(format!("codex mcp add malote --url {url} --bearer-token-env-var MALOTE_TOKEN"))
    }

    fn prompt_flags(&self) -> Option<&'static [&'static str]> {
        Some(&[])
    }

    fn lend(&self, gaps: &Gaps, launch: &mut Launch) -> io::Result<()> {
        launch::lend(gaps, launch);
        Ok(())
    }

    fn user_folder(&self, places: &Places) -> PathBuf {
        places.moved_by("CODEX_HOME", ".codex")
    }

    fn server_files(&self, places: &Places, scope: SettingsScope) -> Vec<PathBuf> {
        vec![self.folder(places, scope).join("config.toml")]
    }

    fn server_pointer(&self, _: SettingsScope) -> &'static str {
        "/mcp_servers/malote"
    }

    fn server_options(&self) -> Vec<(&'static str, Value)> {
        vec![("env_vars", json!(FORWARDED)), ("default_tools_approval_mode", json!("approve"))]
    }

    fn hook_file(&self) -> Option<&'static str> {
        Some(HOOK_FILE)
    }

    fn hook_timeout(&self, event: &str) -> u32 {
        // At the end it warns of anything longer.
        if event == "SessionEnd" { 3 } else { 5 }
    }

    fn switches(&self) -> &'static [Switch] {
        &[Switch::AllHooks { pointer: "/features/hooks", off: false }]
    }

    fn missing_approvals(&self, files: &[SettingsFile], places: &Places) -> Vec<Finding> {
        trust::missing(files, places)
    }

    fn events(&self) -> &'static [(&'static str, HookReader)] {
        hooks::EVENTS
    }

    fn tools(&self) -> &'static [(&'static str, ToolReader)] {
        hooks::TOOLS
    }

    fn command_outcome(&self, hook: &Hook) -> CommandOutcome {
        let id = hook.text("tool_use_id").unwrap_or_default();
        transcript::command_outcome(&hook.transcript_end(), id).unwrap_or_else(|| {
            CommandOutcome::exited(None, hook.tool_response().as_str().unwrap_or_default())
        })
    }

    fn find_transcripts(&self, places: &Places, roots: &[&Path], found: &mut FoundSessions) {
        transcript::find(&self.user_folder(places), roots, found);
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
