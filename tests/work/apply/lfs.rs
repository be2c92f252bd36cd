//! Unpushed commits with Git LFS files, whose objects no server has.

use std::fs::File;

use serde_json::json;

use super::{apply_and_undo, status};
use crate::support::{
    Device, git, lacks, noise,
    work::{assert_holds, clones, commit, read, tree, write},
};

fn with_lfs() -> Option<[Device; 2]> {
    if lacks("git-lfs", which::which("git-lfs").is_ok()) {
        return None;
    }
    let devices = clones(["laptop", "vps"], &[(".gitattributes", "*.psd filter=lfs -text\n")]);
    for device in &devices {
        git(&device.folder, &["lfs", "install", "--local", "--skip-repo"]);
    }
    Some(devices)
}

#[test]
fn the_objects_travel_with_their_commits() {
    let Some([laptop, vps]) = with_lfs() else { return };
    commit(&laptop.folder, &[("logo.psd", "a first draft"), ("icon.psd", "small")]);
    write(&laptop.folder, "logo.psd", noise(200_000));
    commit(&laptop.folder, &[]);
    write(&laptop.folder, "a.txt", "uncommitted\n");
    let sent = laptop.send_snapshot(&vps);
    assert_eq!(laptop.json(&["snapshot"])["id"], sent["id"]);

    apply_and_undo(&vps, |applied| {
        assert_eq!((&applied["leftOut"], &applied["lfsPointers"]), (&json!([]), &json!([])));
        assert_eq!((tree(&vps.folder), status(&vps)), (tree(&laptop.folder), status(&laptop)));
        // It fails unless every version's object is here.
        git(&vps.folder, &["lfs", "push", "--all", "origin", "main"]);
    });
    vps.json(&["resume", "--apply", "--worktree", "../beside"]);
    assert_eq!(tree(&vps.folder.with_file_name("beside")), tree(&laptop.folder));
}

#[test]
fn an_object_that_cannot_travel_is_named_and_the_rest_is_applied() {
    let Some([laptop, vps]) = with_lfs() else { return };
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    File::create(laptop.folder.join("huge.psd")).unwrap().set_len(65 << 20).unwrap();
    commit(&laptop.folder, &[("icon.psd", "small"), ("notes.psd", &secret), ("a.txt", "a\n")]);
    laptop.send_snapshot(&vps);
    assert_holds(&vps.brief(), &["huge.psd (past the size limit)", "notes.psd (holds a"]);

    let said = vps.run(&["resume", "--apply"]).succeeded().out;
    assert_holds(&said, &["huge.psd: past the size limit", "gets the file:\n  huge.psd\n  notes"]);
    assert_eq!([read(&vps, "icon.psd"), read(&vps, "a.txt"), status(&vps)], ["small", "a\n", ""]);
    assert!(vps.traces(&[&secret]).is_empty());
}
