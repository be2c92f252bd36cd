//! Which files of a project's folder a caller may have read.

use std::{
    io,
    path::{Component, Path, PathBuf},
};

use malote_secrets::has_secret_name;

const CLOSED_FOLDERS: [&str; 2] = ["node_modules", ".axon"];
const CLOSED_FILES: [&str; 2] = ["known_hosts", "authorized_keys"];
const CLOSED_STARTS: [&str; 3] = [".env.", "id_", "service-account"];
const CLOSED_ENDINGS: [&str; 6] = [".cert", ".crt", ".sqlite", ".sqlite3", ".db", ".db3"];

fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default();
    let numbered = stem.len() == 4
        && (stem.starts_with("com") || stem.starts_with("lpt"))
        && stem.ends_with(|digit: char| digit.is_ascii_digit());
    numbered || ["con", "prn", "aux", "nul"].contains(&stem)
}

/// Whether Windows would take one name of a path for a drive, a stream, a device or another name.
pub(crate) fn means_more_on_windows(name: &str) -> bool {
    name.contains(['\\', ':'])
        || name.ends_with(['.', ' '])
        || is_windows_device(&name.to_lowercase())
}

fn check(path: &Path) -> io::Result<()> {
    let names: Vec<_> = path.iter().map(|name| name.to_string_lossy().to_lowercase()).collect();
    let file = names.last().map_or("", String::as_str);
    let is_closed = has_secret_name(path)
        || names.iter().any(|name| {
            CLOSED_FOLDERS.contains(&name.as_str())
                || name.starts_with(".env.")
                || is_windows_device(name)
        })
        || CLOSED_FILES.contains(&file)
        || CLOSED_STARTS.iter().any(|start| file.starts_with(start))
        || CLOSED_ENDINGS.iter().any(|ending| file.ends_with(ending));
    if is_closed {
        Err(io::Error::other("it is of a kind that is never read, such as a credential"))
    } else {
        Ok(())
    }
}

/// The real path of a file under `root`. Links are followed, and where they lead is checked too.
pub fn inside(root: &Path, given: &str) -> io::Result<PathBuf> {
    let outside = || io::Error::other("it is outside the project's folder");
    let path = PathBuf::from(given.replace('\\', "/"));
    if given.contains(|letter: char| letter == ':' || letter.is_control()) {
        return Err(io::Error::other("its name has a colon or a control character"));
    }
    // Decided before the disk is asked, so that the answer tells nothing of what is out there.
    let mut depth = 0usize;
    for part in path.components() {
        depth = match part {
            Component::Normal(_) => depth + 1,
            Component::CurDir => depth,
            Component::ParentDir => depth.checked_sub(1).ok_or_else(outside)?,
            Component::RootDir | Component::Prefix(_) => return Err(outside()),
        };
    }
    check(&path)?;
    let root =
        root.canonicalize().map_err(|_| io::Error::other("the project's folder cannot be read"))?;
    let full = root.join(path);
    let nearest = full.ancestors().find_map(|folder| folder.canonicalize().ok());
    check(nearest.as_deref().and_then(|real| real.strip_prefix(&root).ok()).ok_or_else(outside)?)?;
    full.canonicalize()
}

#[cfg(test)]
mod tests {
    use super::means_more_on_windows;

    #[test]
    fn names_that_could_leave_a_work_tree_on_windows_are_known() {
        for name in [r"..\up", "C:", "file:stream", "NUL.txt", ".. ", "dot."] {
            assert!(means_more_on_windows(name), "{name}");
        }
        assert!(!["pay.rs", ".env", "console"].into_iter().any(means_more_on_windows));
    }
}
