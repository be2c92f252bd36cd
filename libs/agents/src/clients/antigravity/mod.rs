//! Antigravity.

use std::path::PathBuf;

use crate::{AgentClient, Places, SettingsScope};

pub struct Antigravity;

impl AgentClient for Antigravity {
    fn name(&self) -> &'static str {
        "antigravity"
    }

    fn title(&self) -> &'static str {
        "Antigravity"
    }

    fn aliases(&self) -> &'static [&'static str] {
        &["agy"]
    }

    fn agent_name(&self) -> &'static str {
        "antigravity-client"
    }

    fn is_editor(&self) -> bool {
        true
    }

    fn user_folder(&self, places: &Places) -> PathBuf {
        places.home.join(".gemini/config")
    }

    fn project_folder(&self, places: &Places) -> PathBuf {
        places.project.join(".agents")
    }

    fn has_settings(&self, places: &Places) -> bool {
        places.home.join(".gemini/antigravity").exists() || self.user_folder(places).exists()
    }

    fn server_files(&self, places: &Places, scope: SettingsScope) -> Vec<PathBuf> {
        vec![self.folder(places, scope).join("mcp_config.json")]
    }
}
