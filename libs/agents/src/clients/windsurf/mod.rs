//! Windsurf.

use std::path::PathBuf;

use crate::{AgentClient, Places, SettingsScope};

pub struct Windsurf;

impl AgentClient for Windsurf {
    fn name(&self) -> &'static str {
        "windsurf"
    }

    fn title(&self) -> &'static str {
        "Windsurf"
    }

    fn aliases(&self) -> &'static [&'static str] {
        &["codeium"]
    }

    fn agent_name(&self) -> &'static str {
        "windsurf-client"
    }

    fn is_editor(&self) -> bool {
        true
    }

    fn user_folder(&self, places: &Places) -> PathBuf {
        places.home.join(".codeium/windsurf")
    }

    fn server_files(&self, places: &Places, scope: SettingsScope) -> Vec<PathBuf> {
        match scope {
            SettingsScope::User => vec![self.user_folder(places).join("mcp_config.json")],
            SettingsScope::Project => Vec::new(),
        }
    }
}
