//! This device's note of each live session: where it runs. What was said of it is in the project.

pub mod tmux;

use std::{fs, io, path::PathBuf};

use malote_api::{Code, Home, OpError};
use malote_base::{Timestamp, platform::process};
use serde::{Deserialize, Serialize};

use crate::outcome::Result;

const LONGEST_NAME: usize = 50;
const MOST_KEPT: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Live {
    /// The id of its session in the project.
    pub session_id: String,
    /// Also its tmux session's.
    pub name: String,
    pub folder: PathBuf,
    pub agent: String,
    pub tool: Option<String>,
    pub tmux: bool,
    pub pid: Option<u32>,
    pub started_at: Timestamp,
    /// Completed or failed, once it is closed.
    pub closed: Option<String>,
}

/// As tmux allows a session's.
pub fn plain_name(name: &str, ending: &str) -> String {
    let plain = name.replace(|letter: char| !letter.is_alphanumeric() && letter != '_', "-");
    format!("{:.*}{ending}", LONGEST_NAME - ending.len(), plain.trim_start_matches('-'))
}

fn folder(home: &Home) -> PathBuf {
    home.path().join("live")
}

impl Live {
    /// Newest first.
    pub fn all(home: &Home) -> Vec<Self> {
        let files = fs::read_dir(folder(home)).into_iter().flatten().flatten();
        let mut all: Vec<Self> = files
            .filter_map(|file| serde_json::from_slice(&fs::read(file.path()).ok()?).ok())
            .collect();
        all.sort_by_key(|live| std::cmp::Reverse(live.started_at));
        all
    }

    fn path(&self, home: &Home) -> PathBuf {
        folder(home).join(format!("{}.json", self.session_id))
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        let write = || -> io::Result<()> {
            fs::create_dir_all(folder(home))?;
            let file = tempfile::NamedTempFile::new_in(folder(home))?;
            serde_json::to_writer(&file, self)?;
            file.persist(self.path(home))?;
            Self::all(home)
                .iter()
                .filter(|it| it.closed.is_some())
                .skip(MOST_KEPT)
                .try_for_each(|old| fs::remove_file(old.path(home)))
        };
        write().map_err(|error| {
            OpError::new(
                Code::StorageError,
                format!("the live session cannot be noted: {error}"),
                "Check that the disk has room.",
            )
        })
    }

    pub fn is_running(&self) -> bool {
        match self.pid {
            Some(pid) if self.tmux => tmux::runs(&self.name, pid),
            pid => pid.is_some_and(process::is_running),
        }
    }

    pub fn status(&self) -> &str {
        match &self.closed {
            Some(outcome) => outcome,
            None if self.pid.is_none() => "tracked",
            None if self.is_running() => "running",
            None => "stopped",
        }
    }
}
