//! `damaged/`, which has a folder for each repair, with the files as they were.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use malote_base::platform::files::sync_folder;
use malote_store::Timestamp;

const FOLDER: &str = "damaged";
const LOSSES: &str = "lost.txt";

/// Oldest first.
pub fn set_aside(home: &Path) -> Vec<PathBuf> {
    let folders = fs::read_dir(home.join(FOLDER)).into_iter().flatten().flatten();
    let mut all: Vec<_> = folders.map(|it| it.path()).filter(|path| path.is_dir()).collect();
    all.sort();
    all
}

/// What the repair of that folder gave up on.
pub fn losses_of(folder: &Path) -> Vec<String> {
    fs::read_to_string(folder.join(LOSSES)).unwrap_or_default().lines().map(Into::into).collect()
}

pub(super) fn note_losses(folder: &Path, lost: &[String]) -> io::Result<()> {
    fs::write(folder.join(LOSSES), lost.join("\n") + "\n")
}

/// Gives these files of the data folder a second name in a new folder, and so leaves the data
/// folder as it is. Those that are absent are passed over.
pub(super) fn keep(home: &Path, files: &[PathBuf]) -> io::Result<()> {
    let folder = home.join(FOLDER).join(Timestamp::now().to_string().replace(['-', ':'], ""));
    fs::create_dir_all(folder.join("blobs"))?;
    for file in files.iter().filter(|file| file.exists()) {
        let kept = folder.join(file.strip_prefix(home).map_err(io::Error::other)?);
        // Not every file system has links.
        if fs::hard_link(file, &kept).is_err() {
            fs::copy(file, &kept)?;
            fs::File::options().write(true).open(&kept)?.sync_all()?;
        }
    }
    [&folder.join("blobs"), &folder, &home.join(FOLDER), home].into_iter().try_for_each(sync_folder)
}
