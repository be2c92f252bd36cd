//! Attached files: their transfer, their damage, and what may be attached.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};

use crate::support::{Device, eventually, noise, paired, text};

fn attach(device: &Device, bytes: &[u8]) -> Value {
    fs::write(device.folder.join("build.bin"), bytes).unwrap();
    device.json(&["attachment", "add", "build.bin"])
}

fn saved(device: &Device, attachment: &Value) -> Vec<u8> {
    device.json(&["attachment", "get", text(&attachment["id"]), "saved.bin"]);
    fs::read(device.folder.join("saved.bin")).unwrap()
}

#[test]
fn a_file_reaches_a_device_through_a_third_and_reads_back_in_parts() {
    let [vps, laptop, office] = paired(["vps", "laptop", "office"]);
    office.json(&["node", "stop"]);
    let bytes = noise(3_000_000);
    let attachment = attach(&laptop, &bytes);
    assert_eq!(
        [&attachment["name"], &attachment["size"], &attachment["blake3"]],
        [&json!("build.bin"), &json!(bytes.len()), &json!(blake3::hash(&bytes).to_string())]
    );
    laptop.json(&["sync"]);
    laptop.json(&["node", "stop"]);
    office.json(&["sync"]);
    assert!(saved(&office, &attachment) == bytes);

    let mut agent = vps.mcp("claude");
    let log = "line \"one\"\n".repeat(3000);
    let id = agent.call("attach_file", json!({ "name": "test.log", "content": log }))["id"].take();
    let mut whole = String::new();
    let mut offset = json!(0);
    while !offset.is_null() {
        let mut part =
            agent.call("get_attachment", json!({ "attachmentId": id, "offset": offset }));
        whole += text(&part["content"]);
        offset = part["nextOffset"].take();
    }
    assert!(whole == log);
    let small = agent.call("attach_file", json!({ "name": "abc", "contentBase64": "YWJj" }));
    assert_eq!(small["sha256"], "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

#[test]
fn a_transfer_that_is_cut_goes_on_from_where_it_was() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let bytes = noise(60_000_000);
    let attachment = attach(&laptop, &bytes);
    let partial = vps.home.join("blobs").join(text(&attachment["blake3"])).with_extension("part");
    eventually("some of it came", || partial.metadata().is_ok_and(|file| file.len() > 1_000_000));
    vps.kill_node();
    assert!(partial.metadata().unwrap().len() < bytes.len() as u64);

    // If the start were sent again, this would spoil the hash.
    let source = fs::File::options()
        .write(true)
        .open(laptop.home.join("blobs").join(text(&attachment["blake3"])))
        .unwrap();
    std::os::unix::fs::FileExt::write_all_at(&source, b"spoiled", 500_000).unwrap();
    vps.json(&["sync"]);
    assert!(saved(&vps, &attachment) == bytes);
}

#[test]
fn a_damaged_blob_is_named_never_passed_on_and_fetched_again() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let attachment = attach(&laptop, b"The true bytes");
    laptop.json(&["sync"]);
    vps.json(&["node", "stop"]);
    let blob = laptop.home.join("blobs").join(text(&attachment["blake3"]));
    fs::write(&blob, b"The fake bytes").unwrap();
    assert_eq!(laptop.run(&["verify", "--json"]).error()["code"], "verify_failed");
    let fetched = laptop.run(&["attachment", "get", text(&attachment["id"]), "out", "--json"]);
    assert_eq!(fetched.error()["code"], "verify_failed");

    let newcomer = Device::new("newcomer");
    newcomer.join(&laptop);
    assert!(
        text(&newcomer.peer("laptop")["incidents"][0]["what"]).contains("do not have its hash")
    );
    assert_eq!(
        (newcomer.json(&["status"])["missingBlobs"].take(), newcomer.traces(&["fake"]).len()),
        (json!(1), 0)
    );

    fs::remove_file(blob).unwrap();
    vps.json(&["node", "start"]);
    laptop.json(&["sync"]);
    assert_eq!(saved(&laptop, &attachment), b"The true bytes");
}

#[test]
fn a_blob_goes_when_nothing_refers_to_it() {
    let laptop = Device::with_project("laptop");
    let twins = [attach(&laptop, b"Shared bytes"), attach(&laptop, b"Shared bytes")];
    fs::write(laptop.home.join("blobs/left-by-a-crash.new"), "Litter").unwrap();
    for (attachment, left) in twins.iter().zip([1, 0]) {
        laptop.json(&["erase", text(&attachment["id"])]);
        laptop.json(&["node", "stop"]);
        assert_eq!(laptop.home.join("blobs").read_dir().unwrap().count(), left);
        let shown = laptop.call("get_attachment", json!({ "attachmentId": attachment["id"] }));
        assert_eq!(
            [&shown["erased"], &shown["name"], &shown["content"]],
            [&json!(true), &json!("[erased]"), &Value::Null]
        );
    }
}

#[test]
fn an_agent_attaches_only_ordinary_files_of_its_project() {
    let laptop = Device::with_project("laptop");
    let outside = laptop.scratch.path().join("outside.txt");
    fs::write(&outside, "Private").unwrap();
    fs::write(laptop.folder.join(".env.local"), "A=1").unwrap();
    symlink(&outside, laptop.folder.join("link.txt")).unwrap();
    fs::File::create(laptop.folder.join("huge.bin")).unwrap().set_len((256 << 20) + 1).unwrap();
    let mut agent = laptop.mcp("claude");
    let before = laptop.entries();
    let refused = [
        (json!({ "path": outside }), "forbidden"),
        (json!({ "path": "../outside.txt" }), "forbidden"),
        (json!({ "path": "link.txt" }), "forbidden"),
        (json!({ "path": ".env.local" }), "invalid_input"),
        (json!({ "path": "huge.bin" }), "invalid_input"),
        (json!({ "path": "." }), "invalid_input"),
        (json!({ "path": "absent" }), "invalid_input"),
        (json!({ "content": "No name" }), "invalid_input"),
        (json!({ "name": "n", "contentBase64": "!" }), "invalid_input"),
    ];
    refused.into_iter().for_each(|(arguments, code)| {
        assert_eq!(agent.refusal("attach_file", arguments.clone()), code, "{arguments}")
    });
    assert_eq!(laptop.entries(), before);
    assert!(!laptop.home.join("blobs").exists());
}
