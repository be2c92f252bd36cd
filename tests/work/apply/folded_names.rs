//! Work that goes to or from a disk that ignores case and Unicode form.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};

use super::{
    apply_and_undo, clone_again,
    folding_disk::{Accents, FoldingDisk},
    refused, rename, stage_exactly, status,
};
use crate::support::{
    Device, column, git, text,
    work::{assert_holds, clones, commit, read, tree, write},
};

const COMPOSED: &str = "caf\u{e9}";
const DECOMPOSED: &str = "cafe\u{301}";
const FILES: [(&str, &str); 7] = [
    (".gitignore", ".DS_Store\n"),
    ("Readme.md", "read me\n"),
    ("lib/a.rs", "a\n"),
    ("lib/deep/b.rs", "b\n"),
    ("caf\u{e9}.txt", "composed\n"),
    ("cafe\u{301}/menu", "decomposed\n"),
    ("docs", "a file\n"),
];

/// The disk is last in a pattern, and so unmounted first.
fn linux_and_mac(files: &[(&str, &str)], accents: Accents) -> (Device, Device, FoldingDisk) {
    let [linux, mac] = clones(["linux", "mac"], files);
    let disk = FoldingDisk::over(&mac.folder, accents);
    clone_again(&mac, &linux, &[]);
    (linux, mac, disk)
}

fn rename_all(device: &Device) {
    let root = &device.folder;
    rename(root, "Readme.md", "README.md");
    rename(root, "lib/deep", "lib/Deep");
    rename(root, "lib", "Lib");
    rename(root, DECOMPOSED, COMPOSED);
    write(root, "Lib/a.rs", "edited\n");
    write(root, "Lib/new.rs", "new\n");
    fs::remove_file(root.join("docs")).unwrap();
    write(root, "Docs/index.md", "a folder\n");
}

fn changes(snapshot: &Value) -> [Value; 2] {
    ["path", "change"].map(|field| column(&snapshot["files"], field))
}

fn collided(path: &str) -> Value {
    json!([{ "path": path, "reason": "collision" }])
}

#[test]
fn renames_by_case_and_unicode_form_arrive_are_passed_on_and_can_be_undone() {
    if FoldingDisk::is_lacking() {
        return;
    }
    let (linux, mac, _disk) = linux_and_mac(&FILES, Accents::Kept);
    rename_all(&linux);
    rename(&linux.folder, &format!("{COMPOSED}.txt"), &format!("{DECOMPOSED}.txt"));
    // It keeps the folder from being removed.
    write(&mac.folder, "lib/.DS_Store", "finder");
    write(&linux.folder, "Lib/.DS_Store", "finder");

    for (is_committed, git_knows) in [(false, "true"), (false, "false"), (true, "true")] {
        git(&mac.folder, &["config", "core.ignoreCase", git_knows]);
        if is_committed {
            commit(&linux.folder, &[]);
        }
        let sent = linux.send_snapshot(&mac);
        apply_and_undo(&mac, |_| {
            assert_eq!(tree(&mac.folder), tree(&linux.folder));
            assert_eq!(changes(&mac.json(&["snapshot"])), changes(&sent));
            assert_eq!(mac.json(&["resume", "--apply"])["files"], json!([]));
        });
    }
}

#[test]
fn a_commit_after_the_apply_has_the_new_names() {
    if FoldingDisk::is_lacking() {
        return;
    }
    let (linux, mac, _disk) = linux_and_mac(&FILES, Accents::Kept);
    rename_all(&linux);
    linux.send_snapshot(&mac);
    mac.json(&["resume", "--apply"]);
    let [ours, theirs] = [&linux, &mac].map(|device| {
        commit(&device.folder, &[]);
        git(&device.folder, &["ls-tree", "-r", "HEAD"])
    });
    assert_eq!(ours, theirs);
}

#[test]
fn a_rename_made_on_such_a_disk_travels_whether_or_not_git_sees_it() {
    if FoldingDisk::is_lacking() {
        return;
    }
    let (linux, mac, _disk) = linux_and_mac(&FILES, Accents::Kept);
    rename_all(&mac);
    for _ in ["moved", "staged"] {
        mac.send_snapshot(&linux);
        apply_and_undo(&linux, |_| assert_eq!(tree(&linux.folder), tree(&mac.folder)));
        stage_exactly(&mac.folder);
    }
}

#[test]
fn a_folder_that_git_could_not_rename_is_no_change() {
    if FoldingDisk::is_lacking() {
        return;
    }
    let (linux, mac, _disk) = linux_and_mac(&FILES, Accents::Kept);
    rename(&linux.folder, "lib", "Lib");
    commit(&linux.folder, &[]);
    git(&linux.folder, &["push", "--quiet"]);
    git(&mac.folder, &["pull", "--quiet"]);
    // As a pull leaves it when it holds an ignored file.
    rename(&mac.folder, "Lib", "lib");
    write(&mac.folder, "lib/new.rs", "new\n");
    assert_eq!(column(&mac.send_snapshot(&linux)["files"], "path"), json!(["Lib/new.rs"]));
}

#[test]
fn of_two_names_that_collide_one_is_laid_and_the_other_is_named() {
    if FoldingDisk::is_lacking() {
        return;
    }
    let (linux, mac, _disk) = linux_and_mac(&FILES, Accents::Kept);
    for twin in ["README.md", "LIB", "DOCS/inside", "cafe\u{301}.txt"] {
        write(&linux.folder, twin, "twin\n");
        write(&linux.folder, "other.txt", twin);
        linux.send_snapshot(&mac);
        let mut expected = tree(&mac.folder);
        expected.insert("other.txt".into(), tree(&linux.folder)["other.txt"].clone());
        apply_and_undo(&mac, |applied| {
            assert_eq!((&applied["leftOut"], tree(&mac.folder)), (&collided(twin), expected));
        });
        git(&linux.folder, &["clean", "--quiet", "-fd"]);
    }

    // The work comes home without it, which must not look like its removal.
    write(&linux.folder, "Notes", "first\n");
    write(&linux.folder, "notes", "second\n");
    write(&linux.folder, "Lib/c.rs", "c\n");
    linux.send_snapshot(&mac);
    let said = mac.run(&["resume", "--apply"]).succeeded().out;
    assert_holds(&said, &["notes: its name collides", "Lib/c.rs is at lib/c.rs"]);
    write(&mac.folder, "docs", "went on\n");
    mac.send_snapshot(&linux);
    linux.json(&["resume", "--apply"]);
    assert_eq!([read(&linux, "Notes"), read(&linux, "notes")], ["first\n", "second\n"]);
}

#[test]
fn committed_names_that_collide_are_named_and_make_no_false_change() {
    if FoldingDisk::is_lacking() {
        return;
    }
    let (linux, mac, _disk) = linux_and_mac(&FILES, Accents::Kept);
    commit(&linux.folder, &[("README.md", "twin\n"), ("LIB", "twin\n")]);
    linux.send_snapshot(&mac);
    let applied = mac.json(&["resume", "--apply"]);
    assert_eq!(column(&applied["leftOut"], "path"), json!(["LIB", "README.md"]));
    assert_eq!(mac.json(&["snapshot"])["files"], json!([]));

    fs::remove_file(linux.folder.join("Readme.md")).unwrap();
    linux.send_snapshot(&mac);
    apply_and_undo(&mac, |_| {
        assert_eq!(tree(&mac.folder)["README.md"], tree(&linux.folder)["README.md"]);
    });
}

#[test]
fn a_local_file_under_another_spelling_is_in_the_way() {
    if FoldingDisk::is_lacking() {
        return;
    }
    let (linux, mac, _disk) = linux_and_mac(&FILES, Accents::Kept);
    rename(&linux.folder, "Readme.md", "README.md");
    write(&linux.folder, "plan.txt", "theirs\n");
    linux.send_snapshot(&mac);
    write(&mac.folder, "Readme.md", "mine\n");
    write(&mac.folder, "PLAN.txt", "mine\n");
    assert_holds(text(&refused(&mac, &["--apply"])["message"]), &["Readme.md", "PLAN.txt"]);
}

#[test]
fn a_disk_that_takes_accents_apart_renames_nothing() {
    if FoldingDisk::is_lacking() {
        return;
    }
    let path = format!("{COMPOSED}/{COMPOSED}.txt");
    let (linux, mac, _disk) = linux_and_mac(&[(&path, "old\n")], Accents::Decomposed);
    write(&linux.folder, &path, "new\n");
    let sent = linux.send_snapshot(&mac);
    apply_and_undo(&mac, |_| {
        assert_eq!(read(&mac, &path), "new\n");
        assert_eq!(changes(&mac.json(&["snapshot"])), changes(&sent));
    });
}

#[test]
fn a_link_that_shares_a_new_folders_name_stays_behind_and_the_rest_arrives() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    write(&laptop.folder, "site/index.md", "new\n");
    symlink("site", laptop.folder.join("Site")).unwrap();
    laptop.send_snapshot(&vps);
    assert_eq!(vps.json(&["resume", "--apply"])["leftOut"], collided("Site"));
    assert_eq!(status(&vps), "?? site/index.md\n");
}
