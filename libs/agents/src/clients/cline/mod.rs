//! Cline, which is an editor's extension.

use std::path::PathBuf;

use crate::{AgentClient, Places, SettingsScope};

/// The editors in which it may be installed, by their settings folders.
const HOSTS: [&str; 5] = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];

pub struct Cline;

fn folder_in(places: &Places, host: &str) -> PathBuf {
    places.editors().join(host).join("User/globalStorage/saoudrizwan.claude-dev")
}

fn installed_folders(places: &Places) -> Vec<PathBuf> {
    HOSTS.iter().map(|host| folder_in(places, host)).filter(|folder| folder.is_dir()).collect()
}

impl AgentClient for Cline {
    fn name(&self) -> &'static str {
        "cline"
    }

    fn title(&self) -> &'static str {
        "Cline"
    }

    fn program(&self) -> Option<&'static str> {
        None
    }

    fn user_folder(&self, places: &Places) -> PathBuf {
        folder_in(places, HOSTS[0])
    }

    fn has_settings(&self, places: &Places) -> bool {
        !installed_folders(places).is_empty()
    }

    fn server_files(&self, places: &Places, scope: SettingsScope) -> Vec<PathBuf> {
        if scope == SettingsScope::Project {
            return Vec::new();
        }
        let found = installed_folders(places);
        let folders = if found.is_empty() { vec![self.user_folder(places)] } else { found };
        folders.iter().map(|folder| folder.join("settings/cline_mcp_settings.json")).collect()
    }
}
