//! Work snapshots, from one clone to another.

mod filters;
#[cfg(target_os = "linux")]
mod folded_names;
#[cfg(target_os = "linux")]
mod folding_disk;
mod forged;
mod interrupted;
mod lfs;
mod narrow_clones;
mod random;
mod round_trips;
mod submodules;

use std::{fs, path::Path};

use serde_json::Value;

use crate::support::{Device, git, work::state};

const FILES: [(&str, &str); 3] = [("a.txt", "one\ntwo\n"), ("b.txt", "b\n"), ("dir/c.txt", "c\n")];

fn head(root: &Path) -> String {
    git(root, &["rev-parse", "HEAD", "--abbrev-ref", "HEAD"])
}

/// The error of an apply that must leave everything as it was.
#[track_caller]
fn refused(device: &Device, arguments: &[&str]) -> Value {
    let before = state(&device.folder);
    let error = device.run(&[&["--json", "resume"], arguments].concat()).error();
    assert_eq!(state(&device.folder), before);
    error
}

/// Puts a new clone of the same origin in a device's folder, which stays linked.
fn clone_again(device: &Device, of: &Device, flags: &[&str]) {
    for entry in fs::read_dir(&device.folder).unwrap() {
        let path = entry.unwrap().path();
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
    }
    let origin = of.scratch.path().join("origin.git");
    git(&origin, &["config", "uploadpack.allowFilter", "true"]);
    let address = format!("file://{}", origin.display());
    git(&device.folder, &[&["clone", "--quiet"], flags, &[&address, "."]].concat());
}

/// By way of another name, as some disks ignore a rename to what they take for the same.
fn rename(root: &Path, from: &str, to: &str) {
    fs::rename(root.join(from), root.join("moving")).unwrap();
    fs::rename(root.join("moving"), root.join(to)).unwrap();
}

/// Stages all, under the names that the disk has.
fn stage_exactly(root: &Path) {
    git(root, &["read-tree", "--empty"]);
    git(root, &["add", "--all"]);
}

fn status(device: &Device) -> String {
    git(&device.folder, &["status", "--porcelain", "--untracked-files=all", "--no-renames"])
}

/// Applies the newest work, and runs `check` on the report. Undoing must then put all back.
#[track_caller]
fn apply_and_undo(device: &Device, check: impl FnOnce(&Value)) {
    let all = || (state(&device.folder), git(&device.folder, &["ls-files", "-v"]), status(device));
    let before = all();
    check(&device.json(&["resume", "--apply"]));
    device.json(&["resume", "--undo"]);
    assert_eq!(all(), before);
}
