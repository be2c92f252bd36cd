//! `malote setup`, in a scratch home with no client installed.

mod project_scope;
mod user_scope;

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

use crate::support::{Device, Ran, list, text};

const BINARY: &str = env!("CARGO_BIN_EXE_malote");
const ALL: [&str; 9] = [
    "claude",
    "codex",
    "gemini",
    "cursor",
    "vscode",
    "cline",
    "windsurf",
    "antigravity",
    "opencode",
];

/// A device whose PATH is its own `bin` folder. Paths are relative to its home.
struct User {
    device: Device,
    home: PathBuf,
}

impl User {
    fn new() -> Self {
        let device = Device::new("laptop");
        let home = device.scratch.path().canonicalize().unwrap();
        fs::create_dir(home.join("bin")).unwrap();
        Self { device, home }
    }

    fn command(&self, folder: &str, arguments: &[&str]) -> Command {
        let arguments = [&["setup", "--json"], arguments].concat();
        let mut command = self.device.command_in(&self.home.join(folder), &arguments);
        command.env("PATH", self.home.join("bin"));
        command
    }

    fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command("shop", arguments), b"")
    }

    #[track_caller]
    fn setup(&self, arguments: &[&str]) -> Value {
        self.run(arguments).succeeded().json()
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.home.join(path)).unwrap()
    }

    #[track_caller]
    fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// As a client does: the whole file is printed anew.
    fn rewrite(&self, path: &str, change: impl FnOnce(&mut Value)) {
        let mut value = self.json(path);
        change(&mut value);
        self.write(path, value.to_string());
    }

    /// Every file, link and folder, with its mode and content.
    fn tree(&self) -> BTreeMap<PathBuf, String> {
        let mut tree = BTreeMap::new();
        let mut folders = vec![self.home.clone()];
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let found = path.symlink_metadata().unwrap();
                folders.extend(found.is_dir().then(|| path.clone()));
                let bytes = if found.is_file() { fs::read(&path).unwrap() } else { Vec::new() };
                let mode = found.permissions().mode();
                tree.insert(path, format!("{mode:o} {}", String::from_utf8_lossy(&bytes)));
            }
        }
        tree
    }
}

fn hook_command<'a>(settings: &'a Value, event: &str) -> &'a str {
    text(&list(&settings["hooks"][event]).last().unwrap()["hooks"][0]["command"])
}

fn shell(line: &str, path: &Path) -> Ran {
    Ran::of(Command::new("/bin/sh").args(["-c", line]).env("PATH", path), b"")
}
