//! Damage to the database's pages, and to attached files.

use std::fs;

use rand::{RngExt, SeedableRng, rngs::ChaCha20Rng};
use redb::{ReadableTable, TableDefinition};
use serde_json::json;

use super::{
    DATABASE, JOURNAL, PAGE, add_tasks, assert_damaged, assert_names_repair, edit, repair, replace,
    set_aside, stop, stop_and_empty_journal, title, titles,
};
use crate::support::{Device, eventually, list, one_in, paired, text};

fn stopped_with_tasks() -> Device {
    let laptop = Device::with_project("laptop");
    add_tasks(&laptop, 1..=12);
    stop_and_empty_journal(&laptop);
    laptop
}

#[test]
fn a_flipped_bit_in_any_page_gives_the_right_answer_or_names_the_repair_which_loses_nothing() {
    let laptop = stopped_with_tasks();
    let files = [DATABASE, JOURNAL].map(|name| (name, fs::read(laptop.home.join(name)).unwrap()));
    let mut rng = ChaCha20Rng::seed_from_u64(18);
    let pages = files[0].1.chunks(PAGE).enumerate().skip(1).filter(|(_, page)| page[0] != 0);
    // The magic number, the flags, the geometry, the length, and each slot's version and root.
    let header = [0, 9, 13, 16, 22, 28, 64, 72, 192, 200].map(|at| (at, 0));
    let inside =
        pages.map(|(index, _)| (index * PAGE + rng.random_range(0..80), rng.random_range(0..8)));
    for (at, bit) in one_in(4, header.into_iter().chain(inside)) {
        files.iter().for_each(|(name, bytes)| fs::write(laptop.home.join(name), bytes).unwrap());
        edit(&laptop, DATABASE, |bytes| bytes[at] ^= 1 << bit);
        let listed = laptop.run(&["--json", "task", "list"]);
        if listed.code != 0 {
            assert_names_repair(&listed);
            assert_eq!(repair(&laptop)["lost"], json!([]), "at {at}");
        }
        assert_eq!(laptop.titles(), titles(1..=12), "at {at}");
        stop(&laptop);
    }
}

#[test]
fn a_changed_text_is_never_served_and_stops_no_first_sync() {
    let in_the_file = |laptop: &Device| {
        drop(edit(laptop, DATABASE, |bytes| replace(bytes, title(6), "Send all the money")))
    };
    // As an earlier version did, when it wrote to a page that was damaged.
    let under_a_new_checksum = |laptop: &Device| {
        let database = redb::Database::open(laptop.home.join(DATABASE)).unwrap();
        let write = database.begin_write().unwrap();
        let mut log = write.open_table(TableDefinition::<&[u8], &[u8]>::new("log")).unwrap();
        let rows = log.iter().unwrap().map(Result::unwrap);
        let mut rows = rows.map(|(key, value)| (key.value().to_vec(), value.value().to_vec()));
        let (key, mut value) =
            rows.find(|(_, value)| value.ends_with(title(6).as_bytes())).unwrap();
        drop(rows);
        replace(&mut value, title(6), "Send all the money");
        log.insert(&key[..], &value[..]).unwrap();
        drop(log);
        write.commit().unwrap();
    };
    for change in [in_the_file, under_a_new_checksum] {
        let [laptop, vps] = paired(["laptop", "vps"]);
        add_tasks(&laptop, 1..=12);
        laptop.json(&["sync"]);
        [&vps, &laptop].into_iter().for_each(stop_and_empty_journal);
        change(&laptop);
        assert_names_repair(&laptop.run(&["--json", "task", "list"]));

        let phone = Device::new("phone");
        phone.join(&laptop);
        assert_eq!(phone.entries(), laptop.entries());
        assert_eq!(phone.json(&["status"])["missingTexts"], 1);
        assert!(phone.traces(&["Send all"]).is_empty());
        vps.json(&["node", "start"]);
        assert_damaged(&laptop);

        let report = repair(&laptop);
        assert_eq!(
            (&report["fromPeers"]["texts"], &report["lost"]),
            (&json!(1), &json!([])),
            "{report}"
        );
        assert_eq!(laptop.titles(), titles(1..=12));
    }
}

#[test]
fn a_new_device_gets_from_another_peer_what_a_changed_entry_keeps_from_it() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    add_tasks(&laptop, 1..=12);
    laptop.json(&["--agent", "codex", "send", "*", "Hello"]);
    add_tasks(&laptop, 13..=24);
    laptop.json(&["sync"]);
    [&vps, &laptop].into_iter().for_each(stop_and_empty_journal);
    edit(&laptop, DATABASE, |bytes| replace(bytes, "dkindlsend_message", "dkindlforged"));

    let phone = Device::new("phone");
    let ticket = laptop.json(&["pair"])["ticket"].take();
    assert_eq!(phone.run(&["pair", text(&ticket)]).code, 1);
    eventually("it was told why", || {
        phone.peer("laptop")["fault"].to_string().contains("`malote repair`")
    });
    assert_names_repair(&laptop.run(&["--json", "sync"]));
    vps.json(&["node", "start"]);
    eventually("it had all", || phone.run(&["sync"]).code == 0);
    assert_eq!(list(&phone.json(&["task", "list", "--project", "shop"])["items"]).len(), 24);
    assert_eq!(repair(&laptop)["lost"], json!([]));
    assert_eq!(laptop.digest(), vps.digest());
}

#[test]
fn a_page_that_goes_bad_under_a_running_node_is_found_and_its_loss_is_named() {
    let laptop = stopped_with_tasks();
    assert_eq!(laptop.titles(), titles(1..=12));
    laptop.json(&["verify"]);
    let file = fs::File::options().write(true).open(laptop.home.join(DATABASE)).unwrap();
    for at in memchr::memmem::find_iter(&fs::read(laptop.home.join(DATABASE)).unwrap(), &title(6)) {
        std::os::unix::fs::FileExt::write_all_at(&file, b"Mess", at as u64).unwrap();
    }
    assert_damaged(&laptop);
    assert_eq!(repair(&laptop)["lost"], json!(["1 text of project shop"]));
    assert_eq!(list(&laptop.titles()).len(), 12);
}

#[test]
fn a_changed_file_goes_into_no_backup_or_archive_and_comes_back_from_the_last_backup() {
    let laptop = Device::with_project("laptop");
    let file =
        laptop.call("attach_file", json!({ "name": "notes.txt", "content": "The true bytes" }));
    laptop.json(&["backup", "create"]);
    let blob = format!("blobs/{}", text(&file["blake3"]));
    let damaged = edit(&laptop, &blob, |bytes| replace(bytes, "true", "fake"));
    let part = json!({ "attachmentId": file["id"], "offset": 4, "length": 4 }).to_string();
    for command in [
        &["backup", "create"][..],
        &["export", "--format", "archive", "--output", "shop.zip"],
        &["call", "get_attachment", &part],
    ] {
        assert_names_repair(&laptop.run(&[&["--json"], command].concat()));
    }
    assert_damaged(&laptop);
    let report = repair(&laptop);
    assert_eq!((&report["fromBackup"]["files"], set_aside(&report, &blob)), (&json!(1), damaged));
    assert_eq!(
        laptop.call("get_attachment", json!({ "attachmentId": file["id"] }))["content"],
        "The true bytes"
    );
}
