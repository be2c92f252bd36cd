//! Clones that lack something: other branches, history, objects, or folders.

use std::fs;

use serde_json::json;

use super::{FILES, apply_and_undo, clone_again, head, status};
use crate::support::{
    Device, git,
    work::{clones, commit, read, tree, write},
};

fn push(device: &Device, path: &str) {
    commit(&device.folder, &[(path, "pushed\n")]);
    git(&device.folder, &["push", "--quiet", "origin", "HEAD"]);
}

#[track_caller]
fn assert_arrives(from: &Device, to: &Device, flags: &[&str]) {
    clone_again(to, from, flags);
    let sent = from.send_snapshot(to);
    apply_and_undo(to, |_| {
        assert_eq!((tree(&to.folder), head(&to.folder)), (tree(&from.folder), head(&from.folder)));
        assert_eq!(to.json(&["snapshot"])["commits"], sent["commits"], "{flags:?}");
    });
}

#[test]
fn a_pushed_branch_reaches_a_shallow_or_single_branch_clone() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    git(&laptop.folder, &["branch", "feature"]);
    push(&laptop, "later-on-main");
    git(&laptop.folder, &["switch", "--quiet", "feature"]);
    push(&laptop, "on-feature");
    write(&laptop.folder, "a.txt", "uncommitted\n");
    assert_arrives(&laptop, &vps, &["--depth=1"]);
    assert_arrives(&laptop, &vps, &["--single-branch"]);

    // No remote has this branch, and it rests on one that the clone does not follow.
    git(&laptop.folder, &["switch", "--quiet", "--create", "stacked"]);
    commit(&laptop.folder, &[]);
    assert_arrives(&laptop, &vps, &["--depth=1"]);
}

#[test]
fn work_on_a_commit_older_than_a_shallow_clone_goes_on_top() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    push(&laptop, "newer");
    git(&laptop.folder, &["reset", "--quiet", "--hard", "HEAD~"]);
    write(&laptop.folder, "a.txt", "uncommitted\n");
    clone_again(&vps, &laptop, &["--depth=1"]);
    laptop.send_snapshot(&vps);
    vps.json(&["resume", "--apply"]);
    assert_eq!((status(&vps), read(&vps, "newer")), (" M a.txt\n".into(), "pushed\n".into()));
}

#[test]
fn a_sparse_checkout_gets_the_changes_and_no_false_deletion() {
    let names = ["in/a", "out/edited", "out/deleted", "out/committed", "out/dropped", "out/still"];
    let [laptop, vps] = clones(["laptop", "vps"], &names.map(|name| (name, name)));
    fs::remove_file(laptop.folder.join("out/dropped")).unwrap();
    commit(&laptop.folder, &[("in/a", "new"), ("out/committed", "new"), ("out/added", "new")]);
    write(&laptop.folder, "out/edited", "edited");
    write(&laptop.folder, "out/untracked", "new");
    fs::remove_file(laptop.folder.join("out/deleted")).unwrap();
    laptop.send_snapshot(&vps);

    let kinds: [(&[&str], &[&str]); 3] = [
        (&[], &["in"]),
        (&[], &["--no-cone", "/*", "!out/"]),
        (&["--filter=blob:none", "--sparse"], &["--sparse-index", "in"]),
    ];
    for (clone, cone) in kinds {
        clone_again(&vps, &laptop, clone);
        git(&vps.folder, &[&["sparse-checkout", "set"], cone].concat());
        apply_and_undo(&vps, |applied| {
            assert_eq!(status(&vps), status(&laptop), "{cone:?}");
            assert_eq!(applied["outsideSparseCheckout"], json!(["out/added", "out/committed"]));
            let on_disk: Vec<_> = tree(&vps.folder).into_keys().collect();
            assert_eq!(on_disk, ["in", "in/a", "out", "out/edited", "out/untracked"]);
        });
    }

    vps.json(&["resume", "--apply"]);
    git(&laptop.folder, &["checkout", "--quiet", "--", "out"]);
    laptop.send_snapshot(&vps);
    vps.json(&["resume", "--apply"]);
    assert_eq!(status(&vps), "?? out/untracked\n");
    assert!(!vps.folder.join("out/edited").exists());
}
