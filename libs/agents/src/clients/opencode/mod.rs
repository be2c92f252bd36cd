//! OpenCode.

mod transcript;

use std::{
    io,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::{
    AgentClient, Places, SettingsScope,
    launch::Launch,
    setup::Gaps,
    transcripts::{Bookmark, EventSink, FoundSessions, Reading, Transcript},
};

pub struct OpenCode;

impl AgentClient for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn title(&self) -> &'static str {
        "OpenCode"
    }

    fn aliases(&self) -> &'static [&'static str] {
        &["open-code"]
    }

    fn prompt_flags(&self) -> Option<&'static [&'static str]> {
        Some(&["--prompt"])
    }

    fn lend(&self, gaps: &Gaps, launch: &mut Launch) -> io::Result<()> {
        const INLINE_SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";
        let server = gaps.missing_server().filter(|_| std::env::var_os(INLINE_SETTINGS).is_none());
        let settings = server.map(|server| json!({ "mcp": { "malote": server } }).to_string());
        launch.variables.extend(settings.map(|settings| (INLINE_SETTINGS, settings)));
        Ok(())
    }

    fn user_folder(&self, places: &Places) -> PathBuf {
        places.xdg_config.join("opencode")
    }

    fn project_folder(&self, places: &Places) -> PathBuf {
        places.project.clone()
    }

    fn server_files(&self, places: &Places, scope: SettingsScope) -> Vec<PathBuf> {
        let folder = self.folder(places, scope);
        let commented = folder.join("opencode.jsonc");
        vec![if commented.exists() { commented } else { folder.join("opencode.json") }]
    }

    fn server_pointer(&self, _: SettingsScope) -> &'static str {
        "/mcp/malote"
    }

    fn server_entry(&self, program: &str) -> Value {
        json!({ "type": "local", "command": [program, "mcp"] })
    }

    fn program_pointer(&self) -> &'static str {
        "/command/0"
    }

    fn find_transcripts(&self, places: &Places, roots: &[&Path], found: &mut FoundSessions) {
        transcript::find(places, roots, found);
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
