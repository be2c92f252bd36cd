//! How each tool is loaded, started and called.

use std::{env, fs, path::PathBuf, process::Command, time::Duration};

use serde_json::{Value, json};

use super::{client::Client, install::Installed, records::Record};
use crate::{
    measure::{call_all, disk_bytes},
    support::{Device, Ran, git},
};

const PAGE: usize = 10;
/// No reports, no update checks, and no model to download: its search is then by words, as the
/// others' is.
const BASIC_MEMORY_SETTINGS: [(&str, &str); 6] = [
    ("BASIC_MEMORY_NO_PROMOS", "1"),
    ("BASIC_MEMORY_AUTO_UPDATE", "false"),
    ("BASIC_MEMORY_LOGFIRE_ENABLED", "false"),
    ("BASIC_MEMORY_DEFAULT_SEARCH_TYPE", "text"),
    ("FASTMCP_CHECK_FOR_UPDATES", "off"),
    ("HF_HUB_OFFLINE", "1"),
];
/// Looking at other branches and at remotes would slow it down.
const BACKLOG_INIT: &str =
    "init shop --defaults --integration-mode none --check-branches false --include-remote false";

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Write,
    SearchAfterWrite,
    Search,
    List,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Write => "write",
            Self::SearchAfterWrite => "search after a write",
            Self::Search => "search",
            Self::List => "list",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    MaloteNotes,
    MaloteTasks,
    MemoryServer,
    Backlog,
    BasicMemory,
}

/// A tool with its own home folder and records.
pub struct Instance {
    pub tool: Tool,
    device: Device,
    /// None for Malote.
    program: Option<PathBuf>,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::MaloteNotes | Self::MaloteTasks => "Malote",
            Self::MemoryServer => "memory server",
            Self::Backlog => "Backlog.md",
            Self::BasicMemory => "basic-memory",
        }
    }

    /// The most records that it loads within a few minutes.
    pub fn bears(self) -> usize {
        match self {
            Self::BasicMemory => 1000,
            Self::Backlog => 10_000,
            _ => usize::MAX,
        }
    }

    pub fn writing(self, Record { title, body }: &Record) -> (&'static str, Value) {
        match self {
            Self::MaloteNotes => ("remember", json!({ "title": title, "content": body })),
            Self::MaloteTasks => ("create_task", json!({ "title": title, "description": body })),
            Self::MemoryServer => {
                let entity = json!({ "name": title, "entityType": "note", "observations": [body] });
                ("create_entities", json!({ "entities": [entity] }))
            }
            Self::Backlog => ("task_create", json!({ "title": title, "description": body })),
            Self::BasicMemory => {
                ("write_note", json!({ "title": title, "content": body, "directory": "notes" }))
            }
        }
    }

    pub fn searching(self, query: &str) -> (&'static str, Value) {
        match self {
            Self::MaloteNotes | Self::MaloteTasks => {
                ("search_records", json!({ "query": query, "limit": PAGE }))
            }
            Self::MemoryServer => ("search_nodes", json!({ "query": query })),
            Self::Backlog => ("task_search", json!({ "query": query, "limit": PAGE })),
            Self::BasicMemory => ("search_notes", json!({ "query": query, "page_size": PAGE })),
        }
    }

    /// Times a call, whose reply must show a record.
    fn finding(self, client: &mut Client, call: (&str, Value)) -> Duration {
        let hit = match self {
            Self::MaloteNotes | Self::MaloteTasks => "\"title\"",
            Self::MemoryServer => "\"observations\"",
            Self::Backlog => "TASK-",
            // It answers a failed search as a success, with advice that names permalinks.
            Self::BasicMemory => "\n- permalink: ",
        };
        let (took, text) = client.call(call).unwrap();
        assert!(text.contains(hit), "{} found nothing: {text}", self.name());
        took
    }

    pub fn search(self, client: &mut Client, word: &str) -> Duration {
        self.finding(client, self.searching(word))
    }

    pub fn perform(
        self,
        client: &mut Client,
        action: Action,
        new: &Record,
        word: &str,
    ) -> Duration {
        match action {
            Action::Write => {
                let took = client.call(self.writing(new)).unwrap().0;
                // The next tool's sync would otherwise wait for what this one left unsynced.
                rustix::fs::sync();
                took
            }
            Action::Search | Action::SearchAfterWrite => self.search(client, word),
            Action::List => {
                let name = if self == Self::Backlog { "task_list" } else { "list_tasks" };
                self.finding(client, (name, json!({ "limit": PAGE })))
            }
        }
    }

    /// The others get their records as files, since each of their writes takes long.
    pub fn holding(self, records: &[Record], installed: &Installed) -> Instance {
        let program = match self {
            Self::MaloteNotes | Self::MaloteTasks => None,
            Self::MemoryServer => Some(installed.node_program("mcp-server-memory")),
            Self::Backlog => Some(installed.node_program("backlog")),
            Self::BasicMemory => Some(installed.python_program("basic-memory")),
        };
        let instance = Instance { tool: self, device: Device::new("laptop"), program };
        let folder = &instance.device.folder;
        let numbered = (1..).zip(records);
        match self {
            Self::MaloteNotes | Self::MaloteTasks => {
                instance.device.json(&["init"]);
                let writes = records.iter().map(|record| self.writing(record));
                call_all(&mut instance.device.mcp("claude"), writes);
            }
            Self::MemoryServer => {
                let line = |Record { title, body }: &Record| {
                    json!({
                        "type": "entity",
                        "name": title,
                        "entityType": "note",
                        "observations": [body],
                    })
                    .to_string()
                };
                let lines: Vec<_> = records.iter().map(line).collect();
                fs::write(folder.join("memory.jsonl"), lines.join("\n")).unwrap();
            }
            Self::Backlog => {
                git(folder, &["init", "--quiet"]);
                instance.run(BACKLOG_INIT);
                for (number, Record { title, body }) in numbered {
                    let name = format!("task-{number} - {}.md", title.replace(' ', "-"));
                    let text = format!(
                        "---\nid: TASK-{number}\ntitle: {title}\nstatus: To Do\nassignee: []\n\
                         created_date: '2026-01-01 12:00'\nlabels: []\ndependencies: []\n\
                         ordinal: {number}000\n---\n\n## Description\n\n\
                         <!-- SECTION:DESCRIPTION:BEGIN -->\n{body}\n\
                         <!-- SECTION:DESCRIPTION:END -->\n"
                    );
                    fs::write(folder.join("backlog/tasks").join(name), text).unwrap();
                }
            }
            Self::BasicMemory => {
                fs::create_dir(folder.join("notes")).unwrap();
                for (number, Record { title, body }) in numbered {
                    let text = format!(
                        "---\ntitle: {title}\ntype: note\npermalink: notes/{number}\n---\n\n\
                         {body}\n"
                    );
                    fs::write(folder.join(format!("notes/{title}.md")), text).unwrap();
                }
                instance.run("reindex --search");
            }
        }
        instance
    }
}

impl Instance {
    fn command(&self, arguments: &str) -> Command {
        let arguments: Vec<_> = arguments.split_whitespace().collect();
        let Some(program) = &self.program else { return self.device.command(&arguments) };
        let mut command = Command::new(program);
        let folder = &self.device.folder;
        command.args(arguments).current_dir(folder).env_clear();
        command.envs(env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", self.device.scratch.path());
        command.env("MEMORY_FILE_PATH", folder.join("memory.jsonl"));
        command.env("BASIC_MEMORY_HOME", folder).env("BASIC_MEMORY_CONFIG_DIR", &self.device.home);
        command.envs(BASIC_MEMORY_SETTINGS);
        command
    }

    fn run(&self, arguments: &str) {
        Ran::of(&mut self.command(arguments), b"").succeeded();
    }

    pub fn serve(&self) -> Client {
        Client::start(&mut self.command(match self.tool {
            Tool::MemoryServer => "",
            Tool::Backlog => "mcp start",
            _ => "mcp",
        }))
    }

    /// The process that Malote runs beside its servers.
    pub fn node(&self) -> Option<i32> {
        self.program.is_none().then(|| self.device.pid())
    }

    pub fn stop(&self) {
        if self.program.is_none() {
            self.run("node stop");
        }
    }

    /// Of its records and indexes, and not of its logs or of git.
    pub fn disk_bytes(&self) -> u64 {
        let Device { home, folder, .. } = &self.device;
        match self.tool {
            Tool::MaloteNotes | Tool::MaloteTasks => disk_bytes(home),
            Tool::MemoryServer => disk_bytes(&folder.join("memory.jsonl")),
            Tool::Backlog => disk_bytes(&folder.join("backlog")),
            Tool::BasicMemory => disk_bytes(folder) + disk_bytes(&home.join("memory.db")),
        }
    }
}
