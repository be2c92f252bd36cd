//! Malote's own archive of a project.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
};

use automerge::{Automerge, ROOT, ReadDoc};
use data_encoding::HEXLOWER;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::support::{
    Device,
    archives::{Files, unzip},
    column, list, noise, text,
    work::{clones, write},
};

fn zip(path: &Path, files: &Files) {
    let mut zip = ZipWriter::new(File::create(path).unwrap());
    for (name, bytes) in files {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap();
}

fn parsed(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap()
}

/// Replaces a file, and makes the manifest agree.
fn forge(files: &mut Files, name: &str, bytes: Vec<u8>) {
    let mut manifest = parsed(&files["manifest.json"]);
    manifest["files"][name] =
        json!({ "size": bytes.len(), "sha256": HEXLOWER.encode(&Sha256::digest(&bytes)) });
    files.extend([(name.into(), bytes), ("manifest.json".into(), manifest.to_string().into())]);
}

#[test]
fn an_archive_takes_everything_to_a_stranger_and_opens_without_malote() {
    let [laptop] = clones(["laptop"], &[("pay.rs", "")]);
    let stranger = Device::new("stranger");
    let task = laptop.json(&["task", "add", "Refunds", "--priority", "urgent"])["id"].take();
    let photo = laptop.scratch.path().join("photo.png");
    fs::write(&photo, noise(300_000)).unwrap();
    laptop.call("attach_file", json!({ "path": photo }));
    laptop.json(&["remember", "The gateway retries"]);
    write(&laptop.folder, "pay.rs", "fn pay() {}\n");
    laptop.json(&["snapshot"]);
    let path = stranger.scratch.path().join("shop.zip");
    laptop.json(&["export", "-o", path.to_str().unwrap()]);

    let files = unzip(&path);
    for (name, listed) in parsed(&files["manifest.json"])["files"].as_object().unwrap() {
        assert_eq!(listed["sha256"], HEXLOWER.encode(&Sha256::digest(&files[name])));
    }
    assert_eq!(parsed(&files["records/tasks.json"])[0]["title"], "Refunds");
    let document = Automerge::load(&files["document.automerge"]).unwrap();
    let maps = document.keys(ROOT).map(|key| document.get(ROOT, key).unwrap().unwrap().1);
    let fields: Vec<_> = maps.flat_map(|map| document.keys(map).collect::<Vec<_>>()).collect();
    assert!(
        fields.iter().any(|key| key.contains(&text(&task)[..8]) && key.ends_with("priority")),
        "{fields:?}"
    );

    let copy = stranger.json(&["import", path.to_str().unwrap()])["project"]["id"].take();
    stranger.clone_from_device(&laptop);
    stranger.json(&["init", "--link", text(&copy)]);
    assert_eq!(stranger.call("get_task", json!({ "taskId": task }))["priority"], "urgent");
    assert_eq!(list(&stranger.json(&["search", "gateway"])["items"]).len(), 1);
    let attached = stranger.call("list_attachments", json!({}))["items"][0].take();
    assert!(
        fs::read(stranger.home.join("blobs").join(text(&attached["blake3"]))).unwrap()
            == noise(300_000)
    );
    stranger.digest();

    let joined = stranger.json(&["import", path.to_str().unwrap(), "--into", text(&copy)]);
    assert!(
        column(&joined["skipped"], "reason").to_string().contains("attachments: 1"),
        "{joined}"
    );
    assert_eq!(stranger.titles(), json!(["Refunds", "Refunds"]));
}

#[test]
fn a_bad_zip_is_refused_and_leaves_nothing() {
    let laptop = Device::with_project("laptop");
    let stranger = Device::new("stranger");
    laptop.json(&["task", "add", "Refunds"]);
    let valid = laptop.folder.join("shop.zip");
    let path = stranger.folder.join("bad.zip");
    laptop.json(&["export", "-o", "shop.zip"]);
    let refusal = |cause: &str| {
        let error = stranger.run(&["--json", "import", "bad.zip"]).error();
        let names = |part| text(&error["message"]).contains(part);
        assert!(error["code"] == "invalid_archive" && names("bad.zip") && names(cause), "{error}");
    };
    type Fault = fn(&mut Files);
    let faults: [(Fault, &str); 7] = [
        (|files| forge(files, "../escaped", vec![1]), "would lead out"),
        (|files| forge(files, "/escaped", vec![1]), "would lead out"),
        (
            |files| files.get_mut("records/tasks.json").unwrap()[9] ^= 1,
            "records/tasks.json does not have",
        ),
        (|files| drop(files.remove("log.bin")), "log.bin"),
        (|files| drop(files.remove("manifest.json")), "no manifest"),
        (|files| forge(files, "zeros", vec![0; 64 << 20]), "expands"),
        (
            |files| {
                let mut log = files["log.bin"].clone();
                let title = memchr::memmem::find(&log, b"Refunds").unwrap();
                log[title] = b'D';
                forge(files, "log.bin", log);
            },
            "bad entry",
        ),
    ];
    for (fault, cause) in faults {
        let mut files = unzip(&valid);
        fault(&mut files);
        zip(&path, &files);
        refusal(cause);
    }
    fs::write(&path, &fs::read(&valid).unwrap()[..2000]).unwrap();
    refusal("cannot be read");
    assert_eq!(stranger.call("list_projects", json!({})), json!([]));
    assert!(!stranger.scratch.path().join("escaped").exists());
}
