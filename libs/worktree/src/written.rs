//! The files that agents wrote. Each is in the snapshot or its commits, or is named with the
//! reason.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::ErrorKind,
    path::Path,
    time::Duration,
};

use malote_base::Timestamp;

use crate::{
    dependencies::folders_of,
    git::Git,
    manifest::{LeftOut, Manifest, OmissionReason, check_path},
    tracked::Tracked,
};

/// When each was last written, by its path: from the work tree's root, or absolute if it is
/// outside.
pub type WrittenFiles = BTreeMap<String, Timestamp>;

/// A file that stayed behind belongs to other work once the edits have gone on for this long.
const NAMED_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

/// Why `git status` says nothing of a file, unless that is because it has not changed.
fn unseen(
    root: &Path,
    path: &str,
    left: &BTreeMap<&str, OmissionReason>,
    tracked: &Tracked<'_>,
) -> Option<OmissionReason> {
    let file = root.join(path);
    let is_gone = |kind| matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory);
    let is_closed = |folder: &str| fs::read_dir(root.join(folder)).is_err();
    match file.symlink_metadata() {
        Err(error) if is_gone(error.kind()) => None,
        _ if Path::new(path).is_absolute() || check_path(path).is_err() => {
            Some(OmissionReason::Outside)
        }
        Err(_) => Some(OmissionReason::Unreadable),
        _ if tracked.has(path) => tracked.hides(path).then_some(OmissionReason::Hidden),
        _ if folders_of(path).any(|folder| root.join(folder).join(".git").exists()) => {
            Some(OmissionReason::NestedRepository)
        }
        _ if folders_of(path).any(is_closed) => Some(OmissionReason::Unreadable),
        _ => folders_of(path).find_map(|folder| left.get(folder).copied()),
    }
}

fn seconds(time: Timestamp) -> u64 {
    time.0 / 1000
}

/// Those of `written` that a commit among `revisions` has changed since they were written.
fn committed<'a>(git: &Git, revisions: &[&str], written: &'a WrittenFiles) -> BTreeSet<&'a String> {
    let Some(&oldest) = written.values().min() else { return BTreeSet::new() };
    let since = format!("--max-age={}", seconds(oldest));
    let arguments = [
        "log",
        "-z",
        "--name-only",
        "--no-renames",
        "--no-show-signature",
        "--diff-merges=first-parent",
        "--root",
        // No path begins with a slash.
        "--format=/%ct",
        &since,
    ];
    // It fails where there is no commit yet.
    let listed = git.text(&[&arguments, revisions, &["--"]].concat()).unwrap_or_default();
    let mut time = 0;
    let mut found = BTreeSet::new();
    for field in listed.split('\0').map(|field| field.trim_start_matches('\n')) {
        match (field.strip_prefix('/'), written.get_key_value(field)) {
            (Some(number), _) => time = number.parse().unwrap_or(0),
            (None, Some((path, &at))) if seconds(at) <= time => drop(found.insert(path)),
            _ => {}
        }
    }
    found
}

/// Adds to what the manifest leaves out, and has it remember the files that a later snapshot must
/// still know of.
pub(crate) fn account_for(
    git: &Git,
    tracked: &Tracked<'_>,
    mut written: WrittenFiles,
    manifest: &mut Manifest,
) {
    let taken: BTreeSet<_> = manifest.files.iter().map(|file| &file.path).collect();
    let left: BTreeMap<_, _> =
        manifest.left_out.iter().map(|left| (left.path.as_str(), left.reason)).collect();
    let latest = written.values().copied().max().unwrap_or_default();
    written.retain(|path, at| taken.contains(path) || latest.since(*at) < NAMED_FOR);

    let mut found = Vec::new();
    let mut unchanged = WrittenFiles::new();
    for (path, &at) in &written {
        if !taken.contains(path) && !left.contains_key(path.as_str()) {
            match unseen(git.root(), path, &left, tracked) {
                Some(reason) => found.push(LeftOut { path: path.clone(), reason }),
                None => drop(unchanged.insert(path.clone(), at)),
            }
        }
    }
    let here = committed(git, &["HEAD"], &unchanged);
    let others = ["--branches", "--glob=refs/stash*", "--not", "HEAD", "--remotes"];
    let aside = committed(git, &others, &unchanged);
    for path in unchanged.keys() {
        // One in an unpushed commit is remembered, as that may yet be left on another branch.
        let is_unpushed = here.contains(path) && !manifest.commits.is_empty();
        let reason = match is_unpushed {
            true => manifest.commits_left_out,
            false => (aside.contains(path) && !here.contains(path))
                .then_some(OmissionReason::OtherBranch),
        };
        found.extend(reason.map(|reason| LeftOut { path: path.clone(), reason }));
        if reason.is_none() && !is_unpushed {
            written.remove(path);
        }
    }
    manifest.left_out.extend(found);
    manifest.written = written;
}
