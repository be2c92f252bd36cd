//! Gemini CLI.

mod hooks;
mod launch;
mod shell;
mod steps;
#[cfg(test)]
mod tests;
mod transcript;

use std::{
    io,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::{
    AgentClient, Places, SettingsScope, clients,
    hooks::{CommandOutcome, Hook, HookReader, ToolReader},
    launch::Launch,
    setup::Switch,
    transcripts::{Bookmark, EventSink, FoundSessions, Reading, Transcript},
};

const FOLDER: &str = ".gemini";
const SETTINGS: &str = "settings.json";

pub struct Gemini;

impl AgentClient for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn aliases(&self) -> &'static [&'static str] {
        &["gemini-cli", "geminicli", "gemini_cli", "gemini cli"]
    }

    fn agent_name(&self) -> &'static str {
        "gemini-cli-mcp-client"
    }

    fn mail_names(&self) -> &'static [&'static str] {
        &["gemini-cli"]
    }

    fn yolo_flag(&self) -> Option<&'static str> {
        Some("--yolo")
    }

    fn remote_command(&self, url: &str) -> Option<String> {
        let header = "--header 'Authorization: Bearer TOKEN'";
        Some(format!("gemini mcp add --transport http malote {url} {header}"))
    }

    fn prompt_flags(&self) -> Option<&'static [&'static str]> {
        Some(&["-i"])
    }

    fn takes_brief(&self, launch: &Launch) -> bool {
        launch::takes_brief(launch)
    }

    fn give_brief(&self, brief: &str, launch: &mut Launch) -> io::Result<()> {
        launch::give_brief(brief, launch)
    }

    fn user_folder(&self, places: &Places) -> PathBuf {
        places.moved_by("GEMINI_CLI_HOME", "").join(FOLDER)
    }

    /// Its folder proves nothing when another client keeps its files there.
    fn has_settings(&self, places: &Places) -> bool {
        let is_shared = clients::all().filter(|other| other.name() != self.name()).any(|other| {
            other.user_folder(places).starts_with(places.home.join(FOLDER))
                && other.has_settings(places)
        });
        let folder = self.user_folder(places);
        if is_shared { folder.join(SETTINGS).exists() } else { folder.is_dir() }
    }

    fn server_files(&self, places: &Places, scope: SettingsScope) -> Vec<PathBuf> {
        vec![self.folder(places, scope).join(SETTINGS)]
    }

    fn server_entry(&self, program: &str) -> Value {
        json!({
            "command": program,
            "args": ["mcp"],
            "description": "Malote: tasks, checkpoints and handoffs",
        })
    }

    fn server_options(&self) -> Vec<(&'static str, Value)> {
        vec![("trust", json!(true))]
    }

    fn hook_file(&self) -> Option<&'static str> {
        Some(SETTINGS)
    }

    fn hook_timeout(&self, _: &str) -> u32 {
        5000
    }

    fn instruction_file(&self) -> Option<&'static str> {
        Some("GEMINI.md")
    }

    fn switches(&self) -> &'static [Switch] {
        &[
            Switch::AllHooks { pointer: "/hooksConfig/enabled", off: false },
            Switch::DisabledHooks("/hooksConfig/disabled"),
            Switch::DisabledServers("/mcp/excluded"),
        ]
    }

    fn approval_step(&self, scope: SettingsScope) -> Option<&'static str> {
        Some(match scope {
            SettingsScope::User => "Trust each project's folder when Gemini CLI asks.",
            SettingsScope::Project => {
                "Start Gemini CLI at the work tree's root, and trust the folder."
            }
        })
    }

    fn events(&self) -> &'static [(&'static str, HookReader)] {
        hooks::EVENTS
    }

    fn tools(&self) -> &'static [(&'static str, ToolReader)] {
        hooks::TOOLS
    }

    fn command_outcome(&self, hook: &Hook) -> CommandOutcome {
        shell::outcome(&steps::ToolResult::of_hook(hook))
    }

    fn step_id(&self, hook: &Hook) -> Option<String> {
        let result = steps::ToolResult::of_hook(hook);
        Some(steps::call_id(hook.text("tool_name")?, hook.tool_input(), &result))
    }

    fn context_tokens(&self, hook: &Hook) -> Option<u64> {
        transcript::context_tokens(&hook.transcript_end())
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
