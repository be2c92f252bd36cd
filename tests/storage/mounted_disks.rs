//! A full disk and a second disk, in mounts of the test's own. These need root.

use std::{fs, process::Command};

use malote_base::BestEffort;
use serde_json::json;

use super::restores::holds_key;
use crate::support::{
    Device,
    root::{lacks_root, run},
    text,
};

struct Mount(String);

impl Drop for Mount {
    fn drop(&mut self) {
        Command::new("umount").args(["--lazy", &self.0]).status().best_effort();
    }
}

#[test]
fn a_plain_backup_on_a_disk_that_is_mounted_in_the_data_folder_has_no_key() {
    if lacks_root() {
        return;
    }
    let laptop = Device::with_project("laptop");
    let mount = Mount(laptop.home.join("backups").display().to_string());
    fs::create_dir(&mount.0).unwrap();
    run("mount", &["-t", "tmpfs", "tmpfs", &mount.0]);
    assert!(!holds_key(&laptop.json(&["backup", "create"]), &laptop));
}

#[test]
fn a_full_disk_is_named_loses_nothing_and_work_resumes_with_room() {
    if lacks_root() {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let mount = Mount(folder.path().display().to_string());
    run("mount", &["-t", "tmpfs", "-o", "size=12m", "tmpfs", &mount.0]);
    let mut laptop = Device::new("laptop");
    laptop.home = folder.path().join("data");
    laptop.json(&["init"]);
    let mut agent = laptop.mcp("claude");
    agent.create_task("Before");

    let filler = folder.path().join("filler");
    fs::write(&filler, vec![1; 13 << 20]).unwrap_err();
    let large = "x".repeat(900_000);
    for (operation, arguments) in [
        ("create_task", json!({ "title": "Refused", "description": large })),
        ("attach_file", json!({ "name": "n", "content": large })),
    ] {
        let error = agent.attempt(operation, arguments).unwrap_err()["error"].take();
        assert!(
            error["code"] == "storage_error"
                && text(&error["message"]).contains("No space left on device"),
            "{error}"
        );
    }

    assert_eq!(laptop.hook("claude", "UserPromptSubmit", json!({ "prompt": large })), "");
    fs::remove_file(filler).unwrap();
    agent.create_task("After");
    assert_eq!(laptop.titles(), json!(["Before", "After"]));
    laptop.json(&["verify"]);
}
