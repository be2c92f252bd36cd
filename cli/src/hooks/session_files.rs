//! What hooks remember of each session. Each hook is a process of its own, so that is in files.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use data_encoding::HEXLOWER;
use malote_api::Home;
use malote_base::BestEffort;
use sha2::{Digest, Sha256};

const REMEMBERED_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

pub fn folder(home: &Home) -> PathBuf {
    home.path().join("sessions")
}

/// A session's files differ in their endings.
pub fn file(home: &Home, client: &str, session: &str, ending: &str) -> PathBuf {
    let name = Sha256::digest(format!("{client} {session}"));
    folder(home).join(HEXLOWER.encode(&name[..16])).with_extension(ending)
}

fn age(file: &Path) -> Option<Duration> {
    file.symlink_metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// Deletes those of sessions that are long over.
pub fn sweep(home: &Home) {
    for file in fs::read_dir(folder(home)).into_iter().flatten().flatten().map(|it| it.path()) {
        if age(&file).is_some_and(|age| age > REMEMBERED_FOR) {
            fs::remove_file(file).best_effort();
        }
    }
}
