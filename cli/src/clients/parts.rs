//! What Malote puts in a client's files, and how each part is known again.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Client, Places, Scope};

/// Codex gives a server only the variables that are listed for it.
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
pub const ALLOWED_TOOLS: &str = "/permissions/allow";
pub const PERMISSION: &str = "mcp__malote";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Server,
    /// Claude Code's leave to call the tools. The others have it in the server's entry.
    Permission,
    Hook(&'static str),
}

/// One client in one scope.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub client: Client,
    pub scope: Scope,
    /// How the client is to start Malote.
    pub program: &'a str,
}

/// A hook that calls Malote, whoever wrote it.
pub struct FoundHook<'a> {
    pub group: usize,
    pub index: usize,
    pub handler: &'a Value,
    pub program: String,
}

impl Target<'_> {
    pub fn files(self, places: &Places) -> Vec<(PathBuf, Vec<Part>)> {
        let servers = places.server_files(self.client, self.scope);
        let permission = (self.client == Client::Claude).then_some(Part::Permission);
        let hooks = self.client.events().iter().copied().map(Part::Hook);
        let hook_file = places
            .hook_file(self.client, self.scope)
            .map(|file| (file, permission.into_iter().chain(hooks).collect()));
        servers.into_iter().map(|file| (file, vec![Part::Server])).chain(hook_file).collect()
    }

    pub fn server_pointer(self) -> &'static str {
        match (self.client, self.scope) {
            (Client::Codex, _) => "/mcp_servers/malote",
            (Client::Opencode, _) => "/mcp/malote",
            (Client::Vscode, Scope::Project) => "/servers/malote",
            _ => "/mcpServers/malote",
        }
    }

    /// Where the program stands within the server's entry.
    pub fn program_pointer(self) -> &'static str {
        if self.client == Client::Opencode { "/command/0" } else { "/command" }
    }

    pub fn server_program(self, entry: &Value) -> Option<&str> {
        entry.pointer(self.program_pointer())?.as_str()
    }

    pub fn server(self, program: &str) -> Value {
        let mut entry = match self.client {
            Client::Opencode => json!({ "type": "local", "command": [program, "mcp"] }),
            Client::Claude | Client::Cursor | Client::Vscode => {
                json!({ "type": "stdio", "command": program, "args": ["mcp"] })
            }
            Client::Gemini => json!({
                "command": program,
                "args": ["mcp"],
                "description": "Malote: tasks, checkpoints and handoffs",
            }),
            _ => json!({ "command": program, "args": ["mcp"] }),
        };
        for (key, value) in self.server_options() {
            entry[key] = value;
        }
        entry
    }

    /// The settings that an entry written by hand needs too.
    pub fn server_options(self) -> Vec<(&'static str, Value)> {
        match self.client {
            Client::Claude => vec![("alwaysLoad", json!(true))],
            Client::Codex => vec![
                ("env_vars", json!(FORWARDED)),
                ("default_tools_approval_mode", json!("approve")),
            ],
            Client::Gemini => vec![("trust", json!(true))],
            _ => Vec::new(),
        }
    }

    pub fn hook(self, event: &str, program: &str) -> Value {
        let call = shell_words::join([program, "hook", self.client.name(), event]);
        let command = match self.scope {
            Scope::User => call,
            // The file is also run by teammates who do not have Malote.
            Scope::Project => format!("command -v malote >/dev/null && {call} || true"),
        };
        let timeout = match (self.client, event) {
            (Client::Gemini, _) => 5000,
            // Codex warns of anything longer.
            (Client::Codex, "SessionEnd") => 3,
            _ => 5,
        };
        json!({ "type": "command", "command": command, "timeout": timeout })
    }

    pub fn hooks_in<'a>(self, settings: &'a Value, event: &str) -> Vec<FoundHook<'a>> {
        let listed = |list: &'a Value| list.as_array().into_iter().flatten().enumerate();
        let mut found = Vec::new();
        for (group, members) in listed(&settings["hooks"][event]) {
            for (index, handler) in listed(&members["hooks"]) {
                let program = handler["command"].as_str().and_then(|line| self.called_by(line));
                found.extend(program.map(|program| FoundHook { group, index, handler, program }));
            }
        }
        found
    }

    /// The program of `… PROGRAM hook CLIENT …`, if that is Malote.
    fn called_by(self, line: &str) -> Option<String> {
        let words = shell_words::split(line).ok()?;
        let call = words.windows(3).find(|call| {
            self.is_malote(&call[0]) && call[1] == "hook" && call[2] == self.client.name()
        })?;
        Some(call[0].clone())
    }

    fn is_malote(self, program: &str) -> bool {
        let name = Path::new(program).file_name().unwrap_or_default();
        program == self.program || name.to_string_lossy().contains("malote")
    }

    /// Whether `setup` names the program in this way, now or before it moved.
    pub fn could_have_written(self, program: &str) -> bool {
        match self.scope {
            Scope::User => Path::new(program).is_absolute() && self.is_malote(program),
            Scope::Project => program == self.program,
        }
    }
}
