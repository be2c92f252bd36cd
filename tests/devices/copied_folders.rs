//! A data folder that is copied, or put back from an old copy.

use std::{fs, path::Path};

use malote_base::ignore_missing;
use serde_json::{Value, json};

use crate::support::{Device, list, paired, text};

/// Copies a stopped device's files.
fn copy(from: &Path, to: &Path) {
    ignore_missing(fs::remove_dir_all(to)).unwrap();
    fs::create_dir_all(to).unwrap();
    for file in fs::read_dir(from).unwrap().map(Result::unwrap).filter(|file| file.path().is_file())
    {
        fs::copy(file.path(), to.join(file.file_name())).unwrap();
    }
}

fn sorted_titles(device: &Device) -> Vec<String> {
    let tasks = device.json(&["task", "list", "--project", "shop"]);
    let mut titles: Vec<_> =
        list(&tasks["items"]).iter().map(|task| text(&task["title"]).to_owned()).collect();
    titles.sort();
    titles
}

#[test]
fn a_data_folder_that_is_copied_and_run_twice_converges() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let twin = Device::new("twin");
    let task = vps.json(&["task", "add", "Before"])["id"].take();
    vps.json(&["node", "stop"]);
    copy(&vps.home, &twin.home);
    assert_eq!(twin.json(&["status"])["device"], vps.json(&["status"])["device"]);

    for (device, edit) in [
        (&vps, json!({ "priority": "urgent" })),
        (&twin, json!({ "description": "From the twin" })),
    ] {
        let mut edit = edit;
        edit["taskId"] = task.clone();
        edit["projectId"] = json!("shop");
        device.call("update_task_contract", edit);
        device.json(&["task", "add", &format!("On {}", device.name), "--project", "shop"]);
    }
    for device in [&vps, &twin, &vps] {
        device.json(&["sync"]);
    }
    for device in [&laptop, &vps, &twin] {
        assert_eq!(sorted_titles(device), ["Before", "On twin", "On vps"]);
        let merged = device.call("get_task", json!({ "projectId": "shop", "taskId": task }));
        assert_eq!([&merged["priority"], &merged["description"]], ["urgent", "From the twin"]);
        assert_eq!(device.digest(), laptop.digest());
    }
}

#[test]
fn a_device_restored_from_an_old_copy_gets_its_own_work_back() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let snapshot = vps.scratch.path().join("snapshot");
    let task = vps.json(&["task", "add", "Old"])["id"].take();
    vps.json(&["node", "stop"]);
    copy(&vps.home, &snapshot);
    vps.json(&["task", "add", "After the snapshot"]);
    vps.json(&["task", "edit", text(&task), "--priority", "high"]);
    vps.json(&["sync"]);
    [&vps, &laptop].iter().for_each(|device| drop(device.json(&["node", "stop"])));

    copy(&snapshot, &vps.home);
    vps.json(&["task", "add", "After the restore"]);
    vps.json(&["task", "edit", text(&task), "--description", "Restored"]);
    laptop.json(&["sync"]);
    for device in [&laptop, &vps] {
        assert_eq!(sorted_titles(device), ["After the restore", "After the snapshot", "Old"]);
        let merged: Value = device.json(&["task", "show", text(&task)]);
        assert_eq!([&merged["priority"], &merged["description"]], ["high", "Restored"]);
    }
    assert_eq!(laptop.digest(), vps.digest());
}
