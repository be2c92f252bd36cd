//! What Malote puts in a client's files, and how each part is known again.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::{AgentClient, Places, SettingsScope};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetupPart {
    Server,
    Permission(Permission),
    Hook(&'static str),
}

/// A rule that lets a client call Malote's tools without asking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permission {
    /// A pointer to the list of rules.
    pub list: &'static str,
    pub rule: &'static str,
}

/// One client in one scope.
#[derive(Clone, Copy)]
pub struct SetupTarget<'a> {
    pub client: &'static dyn AgentClient,
    pub scope: SettingsScope,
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

impl SetupTarget<'_> {
    pub fn files(self, places: &Places) -> Vec<(PathBuf, Vec<SetupPart>)> {
        let client = self.client;
        let servers = client.server_files(places, self.scope);
        let permission = client.permission().map(SetupPart::Permission);
        let parts =
            permission.into_iter().chain(client.hooked_events().map(SetupPart::Hook)).collect();
        let hook_file =
            client.hook_file().map(|name| (client.folder(places, self.scope).join(name), parts));
        servers.into_iter().map(|file| (file, vec![SetupPart::Server])).chain(hook_file).collect()
    }

    pub fn server_pointer(self) -> &'static str {
        self.client.server_pointer(self.scope)
    }

    pub fn server_program(self, entry: &Value) -> Option<&str> {
        entry.pointer(self.client.program_pointer())?.as_str()
    }

    pub fn server(self, program: &str) -> Value {
        let mut entry = self.client.server_entry(program);
        for (key, value) in self.client.server_options() {
            entry[key] = value;
        }
        entry
    }

    pub fn hook(self, event: &str, program: &str) -> Value {
        let call = shell_words::join([program, "hook", self.client.name(), event]);
        let command = match self.scope {
            SettingsScope::User => call,
            // The file is also run by teammates who do not have Malote.
            SettingsScope::Project => format!("command -v malote >/dev/null && {call} || true"),
        };
        let timeout = self.client.hook_timeout(event);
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
            SettingsScope::User => Path::new(program).is_absolute() && self.is_malote(program),
            SettingsScope::Project => program == self.program,
        }
    }
}
