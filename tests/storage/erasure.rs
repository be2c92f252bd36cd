//! Erasure, and the trash.

use serde_json::json;

use crate::support::{Ran, eventually, list, paired, text};

#[test]
fn erased_bytes_leave_every_data_folder_even_one_that_was_offline() {
    let [laptop, vps, offline] = paired(["laptop", "vps", "offline"]);
    let mut agent = laptop.mcp("claude");
    let task = agent.create_task("doomed-title");
    agent.create_task("Kept title");
    let mut marks = vec!["doomed-title".to_owned(), "doomed-file".to_owned()];
    let mut by_id = vec![
        task.clone(),
        agent.call("attach_file", json!({ "name": "a.txt", "content": "doomed-file" }))["id"]
            .take(),
    ];
    for index in 0..100 {
        // The odd ones are erased by their ids, and the even ones by what they have in common.
        let mark = format!("{}-{index:03}.", if index % 2 == 0 { "leaked" } else { "doomed" });
        let body =
            mark.repeat([1, 7, 300, 2000, 9000][index % 5] * if index == 99 { 9 } else { 1 });
        let written = match index % 3 {
            0 => agent.call("send_message", json!({ "to": "*", "body": body })),
            1 => agent.call("save_checkpoint", json!({ "summary": body, "nextStep": "Go on" })),
            _ => agent.call("attach_file", json!({ "name": "log.txt", "content": body })),
        };
        by_id.extend((index % 2 == 1).then(|| written["id"].clone()));
        marks.push(mark);
    }
    laptop.json(&["sync"]);
    offline.json(&["node", "stop"]);
    for device in [&laptop, &vps, &offline] {
        assert_eq!(device.traces(&marks).len(), 102, "they are on {} first", device.name);
    }

    for id in &by_id {
        laptop.json(&["erase", text(id), "--yes"]);
    }
    let erased = Ran::of(&mut vps.command(&["erase", "--matching", "--json"]), b"leaked-\n")
        .succeeded()
        .json();
    assert_eq!(list(&erased["records"]).len(), 50);
    vps.json(&["sync"]);
    eventually("the running nodes let go of them", || {
        laptop.traces(&marks).is_empty() && vps.traces(&marks).is_empty()
    });
    assert_eq!(offline.traces(&marks).len(), 102);

    offline.json(&["sync"]);
    offline.json(&["node", "stop"]);
    assert_eq!(offline.traces(&marks).len(), 0, "at the latest when the node stops");
    for device in [&laptop, &vps, &offline] {
        assert_eq!(device.titles(), json!(["[erased]", "Kept title"]));
        assert_eq!(device.digest(), laptop.digest());
        assert_eq!(device.traces(&["leaked-", "doomed-", "Kept title"]), [&"Kept title"]);
    }
    assert!(text(&agent.call("get_resume_brief", json!({}))).contains("[erased]"));
    assert_eq!(agent.refusal("erase_record", json!({ "id": task })), "forbidden");
}

#[test]
fn a_project_goes_to_the_trash_and_back_on_both_devices() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    laptop.json(&["task", "add", "Still here"]);
    laptop.json(&["project", "delete", "shop"]);
    laptop.json(&["sync"]);
    assert!(text(&vps.run(&["task", "list", "--json"]).error()["message"]).contains("was deleted"));
    assert_eq!(vps.json(&["project", "trash"])["items"][0]["name"], "shop");
    vps.json(&["project", "restore", "shop"]);
    vps.json(&["sync"]);
    assert_eq!(laptop.titles(), json!(["Still here"]));
}
