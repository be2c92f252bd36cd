//! Where each client keeps its settings on this machine.

use std::{
    env,
    path::{self, Path, PathBuf},
};

use etcetera::{BaseStrategy, base_strategy::Xdg};
use malote_api::{Code, OpError};
use malote_worktree::Workplace;

use super::{Client, Scope};
use crate::outcome::Result;

/// The editors in which Cline may be installed, by their settings folders.
const CLINE_HOSTS: [&str; 5] = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];
const CLINE_STORAGE: &str = "User/globalStorage/saoudrizwan.claude-dev";

pub struct Places {
    pub home: PathBuf,
    /// The root of the work tree, or the folder itself outside git.
    pub project: PathBuf,
    /// The root of the main work tree, which is what Codex trusts.
    pub(super) repository: PathBuf,
    xdg_config: PathBuf,
}

impl Places {
    pub fn around(folder: &Path) -> Result<Self> {
        let xdg = Xdg::new().map_err(|error| {
            OpError::new(
                Code::InvalidConfig,
                format!("there is no home folder: {error}"),
                "Set HOME.",
            )
        })?;
        let workplace = Workplace::of(folder);
        Ok(Self {
            home: xdg.home_dir().to_owned(),
            repository: workplace.root().to_owned(),
            project: workplace.worktree.unwrap_or(workplace.folder),
            xdg_config: xdg.config_dir(),
        })
    }

    /// There, a client's project files are its user files.
    pub fn project_is_home(&self) -> bool {
        self.home.canonicalize().is_ok_and(|home| home == self.project)
    }

    pub fn is_installed(&self, client: Client) -> bool {
        let has = |path: &str| self.home.join(path).exists();
        let has_antigravity = has(".gemini/antigravity") || has(".gemini/config");
        let folder = self.user_folder(client);
        let has_settings = match client {
            Client::Claude => folder.is_dir() || self.claude_state().exists(),
            // Antigravity keeps its files in the same folder.
            Client::Gemini if has_antigravity => folder.join("settings.json").exists(),
            Client::Antigravity => has_antigravity,
            Client::Vscode => folder.is_dir() || self.editors().join("Code/User").is_dir(),
            Client::Cline => self.cline_folders().next().is_some(),
            _ => folder.is_dir(),
        };
        has_settings || client.program().is_some_and(|program| which::which(program).is_ok())
    }

    /// The files that list its MCP servers; none if it has no such file in this scope.
    pub(super) fn server_files(&self, client: Client, scope: Scope) -> Vec<PathBuf> {
        let folder = self.folder(client, scope);
        let file = match (client, scope) {
            (Client::Claude, Scope::User) => self.claude_state(),
            (Client::Claude, Scope::Project) => self.project.join(".mcp.json"),
            (Client::Codex, _) => folder.join("config.toml"),
            (Client::Gemini, _) => folder.join("settings.json"),
            (Client::Vscode, Scope::User) => folder.join("mcp-config.json"),
            (Client::Cursor | Client::Vscode, _) => folder.join("mcp.json"),
            (Client::Cline | Client::Windsurf, Scope::Project) => return Vec::new(),
            (Client::Cline, Scope::User) => {
                let found: Vec<_> = self.cline_folders().collect();
                let folders = if found.is_empty() { vec![folder] } else { found };
                let file = |folder: &PathBuf| folder.join("settings/cline_mcp_settings.json");
                return folders.iter().map(file).collect();
            }
            (Client::Windsurf | Client::Antigravity, _) => folder.join("mcp_config.json"),
            (Client::Opencode, _) => Some(folder.join("opencode.jsonc"))
                .filter(|file| file.exists())
                .unwrap_or_else(|| folder.join("opencode.json")),
        };
        vec![file]
    }

    pub(super) fn hook_file(&self, client: Client, scope: Scope) -> Option<PathBuf> {
        let name = if client == Client::Codex { "hooks.json" } else { "settings.json" };
        client.has_hooks().then(|| self.folder(client, scope).join(name))
    }

    pub(super) fn folder(&self, client: Client, scope: Scope) -> PathBuf {
        match (scope, client) {
            (Scope::User, _) => self.user_folder(client),
            (Scope::Project, Client::Opencode) => self.project.clone(),
            (Scope::Project, Client::Antigravity) => self.project.join(".agents"),
            (Scope::Project, _) => self.project.join(format!(".{}", client.name())),
        }
    }

    fn user_folder(&self, client: Client) -> PathBuf {
        let moved_by = |name, usual| variable(name).unwrap_or_else(|| self.home.join(usual));
        match client {
            Client::Claude => moved_by("CLAUDE_CONFIG_DIR", ".claude"),
            Client::Codex => moved_by("CODEX_HOME", ".codex"),
            Client::Gemini => moved_by("GEMINI_CLI_HOME", "").join(".gemini"),
            Client::Cursor => self.home.join(".cursor"),
            Client::Vscode => moved_by("COPILOT_HOME", ".copilot"),
            Client::Cline => self.editors().join("Code").join(CLINE_STORAGE),
            Client::Windsurf => self.home.join(".codeium/windsurf"),
            Client::Antigravity => self.home.join(".gemini/config"),
            Client::Opencode => self.xdg_config.join("opencode"),
        }
    }

    fn claude_state(&self) -> PathBuf {
        variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| self.home.clone()).join(".claude.json")
    }

    fn editors(&self) -> PathBuf {
        if cfg!(target_os = "macos") {
            self.home.join("Library/Application Support")
        } else {
            self.xdg_config.clone()
        }
    }

    fn cline_folders(&self) -> impl Iterator<Item = PathBuf> {
        let in_editors = CLINE_HOSTS.map(|host| self.editors().join(host).join(CLINE_STORAGE));
        in_editors.into_iter().filter(|folder| folder.is_dir())
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    path::absolute(env::var_os(name)?).ok()
}

/// How a client is to start this program.
pub fn own_program(scope: Scope) -> Result<String> {
    if scope == Scope::Project {
        return Ok("malote".to_owned());
    }
    let unusable = |cause: String| {
        OpError::new(
            Code::InvalidConfig,
            format!("this program's path cannot be given to a client: {cause}"),
            "Install malote in another folder, and run it from there.",
        )
    };
    let running = env::current_exe()
        .and_then(|path| path.canonicalize())
        .map_err(|error| unusable(error.to_string()))?;
    // A package manager's link outlives the versioned file that it leads to.
    let linked = which::which_all("malote")
        .into_iter()
        .flatten()
        .find(|path| path.is_absolute() && path.canonicalize().is_ok_and(|real| real == running));
    let path = linked.unwrap_or(running).into_os_string();
    path.into_string().map_err(|path| unusable(format!("{} is not UTF-8", path.display())))
}
