//! Running the `git` program.

use std::{
    env,
    ffi::OsString,
    fs,
    io::{Read, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
};

use tempfile::TempDir;

use crate::error::{Result, WorktreeError};

/// Inside a git hook these would point at another repository.
const FOREIGN_VARIABLES: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];

/// Git in one work tree. It runs no hook and no file monitor, and takes each path literally.
#[derive(Clone)]
pub struct Git {
    root: PathBuf,
    variables: Vec<(&'static str, OsString)>,
    /// Each as `key=value`.
    settings: Vec<String>,
    sees_hooks: bool,
}

impl Git {
    pub fn at(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            variables: Vec::new(),
            settings: Vec::new(),
            sees_hooks: false,
        }
    }

    /// Only for asking where the hooks are.
    pub fn with_hooks(root: &Path) -> Self {
        Self { sees_hooks: true, ..Self::at(root) }
    }

    /// One that does not even fetch what a partial clone lacks.
    pub fn reading(root: &Path) -> Self {
        Self::at(root).with("GIT_NO_LAZY_FETCH", "1")
    }

    pub fn with(mut self, variable: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((variable, value.into()));
        self
    }

    pub fn setting(mut self, key: &str, value: &str) -> Self {
        self.settings.push(format!("{key}={value}"));
        self
    }

    /// One that reads the repository's objects, and writes new ones only to the folder given with
    /// it.
    pub fn with_scratch_objects(&self) -> Result<(Self, TempDir)> {
        let real = self.text(&["rev-parse", "--path-format=absolute", "--git-path", "objects"])?;
        let make = || {
            let folder = tempfile::tempdir()?;
            ["info", "pack"]
                .iter()
                .try_for_each(|name| fs::create_dir(folder.path().join(name)))?;
            fs::write(folder.path().join("info/alternates"), real + "\n").map(|()| folder)
        };
        let folder = make().map_err(|source| WorktreeError::file(env::temp_dir(), source))?;
        Ok((self.clone().with("GIT_OBJECT_DIRECTORY", folder.path()), folder))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.args(["--no-optional-locks", "--no-replace-objects", "--literal-pathspecs"]);
        command.args(
            (!self.sees_hooks).then_some(["-c", "core.hooksPath=/dev/null"]).iter().flatten(),
        );
        command.args(self.settings.iter().flat_map(|setting| ["-c", setting]));
        command.args(["-c", "core.fsmonitor=false", "-C"]);
        FOREIGN_VARIABLES.iter().fold(&mut command, Command::env_remove);
        command.arg(&self.root).args(arguments).envs(self.variables.iter().cloned());
        command
    }

    /// What a command prints for an input; none if that is more than `most` bytes.
    pub(crate) fn at_most(
        &self,
        arguments: &[&str],
        input: &[u8],
        most: u64,
    ) -> Result<Option<Vec<u8>>> {
        let failed = |cause: &dyn std::fmt::Display| {
            let message =
                format!("git {} failed in {}: {cause}", arguments[0], self.root.display());
            WorktreeError::Git(message)
        };
        let mut command = self.command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command
            .spawn()
            .map_err(|error| failed(&format_args!("git does not start: {error}")))?;
        let stdin = child.stdin.take();
        let stdout = child.stdout.take();
        let stderr = child.stderr.take();
        let mut output = Vec::new();
        let mut complaint = Vec::new();
        // Each pipe has its thread, since git may fill one while it waits on another.
        let read = thread::scope(|scope| {
            // A failure drops it before the scope waits, which ends git.
            let stdout = stdout;
            let listen = || stderr.map(|mut pipe| pipe.read_to_end(&mut complaint));
            thread::Builder::new().spawn_scoped(scope, listen)?;
            let stdin = stdin.filter(|_| !input.is_empty());
            if let Some(mut pipe) = stdin {
                thread::Builder::new().spawn_scoped(scope, move || pipe.write_all(input))?;
            }
            stdout.map_or(Ok(0), |pipe| pipe.take(most.saturating_add(1)).read_to_end(&mut output))
        });
        let ended = child.wait();
        match read.and(ended).map_err(|error| failed(&error))? {
            _ if output.len() as u64 > most => Ok(None),
            status if status.success() => Ok(Some(output)),
            status if complaint.is_empty() => Err(failed(&status)),
            _ => Err(failed(&String::from_utf8_lossy(&complaint).trim())),
        }
    }

    pub fn feed(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        self.at_most(arguments, input, u64::MAX).map(Option::unwrap_or_default)
    }

    pub fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.feed(arguments, b"")?).trim_end_matches('\n').to_owned())
    }

    pub fn branch(&self) -> Option<String> {
        let name = self.text(&["symbolic-ref", "--quiet", "HEAD"]).ok()?;
        name.strip_prefix("refs/heads/").map(str::to_owned)
    }

    /// The commit that a ref or an object id stands for, if this clone has it.
    pub fn commit(&self, name: &str) -> Option<String> {
        self.text(&[
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
        .ok()
    }

    /// The bytes of some objects, in their order. One that the clone lacks is none.
    pub fn blobs(&self, ids: &[&str]) -> Result<Vec<Option<Vec<u8>>>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let output = self.feed(&["cat-file", "--batch"], (ids.join("\n") + "\n").as_bytes())?;
        let mut rest = output.as_slice();
        let mut next = || {
            let (header, body) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
            rest = body;
            let size: usize =
                str::from_utf8(header).ok()?.trim_end().split(' ').nth(2)?.parse().ok()?;
            rest = body.get(size + 1..)?;
            Some(body[..size].to_vec())
        };
        Ok(ids.iter().map(|_| next()).collect())
    }
}
