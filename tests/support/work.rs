//! An agent's work, as files and as its client's hooks report it.

use std::{collections::BTreeMap, fs, os::unix::fs::PermissionsExt, path::Path};

use serde_json::{Value, json};
use walkdir::WalkDir;

use super::{Device, Ran, git, text};

pub fn write(root: &Path, path: &str, content: impl AsRef<[u8]>) {
    fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
    fs::write(root.join(path), content).unwrap();
}

pub fn commit(root: &Path, files: &[(&str, &str)]) {
    files.iter().for_each(|(path, content)| write(root, path, content));
    git(root, &["add", "--all"]);
    git(root, &["commit", "--quiet", "--message", &format!("Change {}", files.len())]);
}

/// Each file, link and folder outside `.git`, with its kind and a hash of its bytes.
pub fn tree(root: &Path) -> BTreeMap<String, String> {
    let entries = WalkDir::new(root)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git");
    let describe = |entry: walkdir::DirEntry| {
        let path = entry.path();
        let found = entry.metadata().unwrap();
        let content = match () {
            () if found.is_dir() => "folder".to_owned(),
            () if found.is_symlink() => {
                format!("link to {}", fs::read_link(path).unwrap().display())
            }
            () => format!(
                "{:o} {:.12}",
                found.permissions().mode() & 0o100,
                blake3::hash(&fs::read(path).unwrap()).to_string()
            ),
        };
        (path.strip_prefix(root).unwrap().display().to_string(), content)
    };
    entries.map(|entry| describe(entry.unwrap())).collect()
}

/// The files, the index's entries, HEAD, and the branches and stash.
pub fn state(root: &Path) -> (BTreeMap<String, String>, [String; 3]) {
    let asked: [&[&str]; 3] = [
        &["ls-files", "--stage"],
        &["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"],
        &["for-each-ref", "refs/heads", "refs/stash"],
    ];
    (tree(root), asked.map(|arguments| git(root, arguments)))
}

/// Paired devices with clones of one bare repository, whose first commit has these files.
pub fn clones<const N: usize>(names: [&str; N], files: &[(&str, &str)]) -> [Device; N] {
    let devices = names.map(Device::new);
    let first = &devices[0].folder;
    let origin = devices[0].scratch.path().join("origin.git");
    git(first, &["init", "--quiet", "--initial-branch=main"]);
    commit(first, files);
    git(first, &["clone", "--quiet", "--bare", ".", origin.to_str().unwrap()]);
    git(first, &["remote", "add", "origin", origin.to_str().unwrap()]);
    git(first, &["push", "--quiet", "--set-upstream", "origin", "main"]);
    for (index, device) in devices.iter().enumerate() {
        if index > 0 {
            git(&device.folder, &["clone", "--quiet", origin.to_str().unwrap(), "."]);
        }
        device.json(&["init"]);
    }
    devices[1..].iter().for_each(|device| device.join(&devices[0]));
    devices
}

impl Device {
    /// What a hook tells the agent.
    #[track_caller]
    pub fn hook_in(&self, folder: &Path, client: &str, event: &str, mut payload: Value) -> String {
        payload["cwd"] = json!(folder);
        payload.as_object_mut().unwrap().entry("session_id").or_insert("one".into());
        let ran =
            Ran::of(&mut self.command(&["hook", client, event]), payload.to_string().as_bytes())
                .succeeded();
        assert_eq!(ran.err, "");
        if ran.out.is_empty() {
            return ran.out;
        }
        let output = &ran.json()["hookSpecificOutput"];
        assert_eq!(output["hookEventName"], event);
        text(&output["additionalContext"]).to_owned()
    }

    #[track_caller]
    pub fn hook(&self, client: &str, event: &str, payload: Value) -> String {
        self.hook_in(&self.folder, client, event, payload)
    }

    /// Claude Code writes a file.
    #[track_caller]
    pub fn edit(&self, path: &str, content: &str) -> String {
        write(&self.folder, path, content);
        self.hook(
            "claude",
            "PostToolUse",
            json!({ "tool_name": "Write", "tool_input": { "file_path": self.folder.join(path) } }),
        )
    }

    pub fn brief(&self) -> String {
        self.run(&["resume"]).succeeded().out
    }

    /// Takes a snapshot, and waits until its peers have it.
    #[track_caller]
    pub fn send_snapshot(&self, to: &Self) -> Value {
        let snapshot = self.json(&["snapshot"]);
        self.json(&["sync"]);
        to.json(&["sync"]);
        snapshot
    }
}

#[track_caller]
pub fn assert_holds(whole: &str, parts: &[&str]) {
    for part in parts {
        assert!(whole.contains(part), "{part:?} is missing from:\n{whole}");
    }
}

#[track_caller]
pub fn read(device: &Device, path: &str) -> String {
    fs::read_to_string(device.folder.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

pub fn make_executable(path: &Path) {
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Writes a file that can be run.
pub fn script(root: &Path, path: &str, content: &str) {
    write(root, path, content);
    make_executable(&root.join(path));
}

/// The person gives Claude Code a request. Returns what the hook tells the agent.
#[track_caller]
pub fn ask(device: &Device, prompt: &str) -> String {
    device.hook("claude", "UserPromptSubmit", json!({ "prompt": prompt }))
}
