//! Making, drilling and restoring backups.

use std::{
    fs,
    net::TcpStream,
    os::unix::fs::PermissionsExt,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use data_encoding::HEXLOWER;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Device, Http, Ran, column, eventually, is, list, noise, paired, text};

const PASSPHRASE: &str = "correct horse";

fn sealed(device: &Device, passphrase: &str, arguments: &[&str]) -> Ran {
    Ran::of(
        device
            .command(&[&["--json", "--yes", "backup"], arguments].concat())
            .env("MALOTE_BACKUP_PASSPHRASE", passphrase),
        b"",
    )
}

fn restore(device: &Device, backup: &Value) -> Value {
    device.json(&["--yes", "backup", "restore", text(backup)])
}

fn add(device: &Device, title: &str) -> Value {
    device.call("create_task", json!({ "title": title }))["id"].take()
}

#[test]
fn a_backup_taken_during_writes_restores_into_an_empty_home_and_syncs_with_its_old_peer() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    fs::write(vps.folder.join("photo.png"), noise(3 << 20)).unwrap();
    let photo = vps.call("attach_file", json!({ "path": "photo.png" }))["blake3"].take();
    add(&vps, "Unmistakable");
    let is_done = AtomicBool::new(false);
    let backup = thread::scope(|scope| {
        scope.spawn(|| {
            let mut agent = vps.mcp("claude");
            while !is_done.load(Ordering::Relaxed) {
                agent.call("send_message", json!({ "to": "*", "body": "Meanwhile" }));
            }
        });
        let entries = vps.entries();
        eventually("it was writing", || vps.entries() > entries + 20);
        let backup = sealed(&vps, PASSPHRASE, &["create"]);
        is_done.store(true, Ordering::Relaxed);
        backup.succeeded().json()
    });
    let bytes = fs::read(text(&backup["path"])).unwrap();
    is(
        &backup,
        json!({
            "encrypted": true,
            "holdsDeviceKey": true,
            "sha256": HEXLOWER.encode(&Sha256::digest(&bytes)),
        }),
    );
    let key = fs::read(vps.home.join("device.key")).unwrap();
    assert!(
        [&b"Unmistakable"[..], &key]
            .iter()
            .all(|secret| memchr::memmem::find(&bytes, secret).is_none())
    );
    assert_eq!(fs::metadata(text(&backup["path"])).unwrap().permissions().mode() & 0o077, 0);
    is(
        &sealed(&vps, PASSPHRASE, &["drill"]).succeeded().json(),
        json!({ "status": "passed", "verifiedProjectCount": 1 }),
    );
    add(&vps, "After the backup");
    vps.json(&["sync"]);
    let device = vps.json(&["status"])["device"].take();
    vps.json(&["node", "stop"]);
    assert_eq!(
        sealed(&laptop, PASSPHRASE, &["restore", text(&backup["path"])]).error()["code"],
        "backup_of_another_device"
    );

    let reborn = Device::new("new");
    reborn.dashboard();
    laptop.json(&["sync", "--pause"]);
    sealed(&reborn, PASSPHRASE, &["restore", text(&backup["path"])]).succeeded();
    assert_eq!(reborn.json(&["status"])["device"], device);
    assert!(reborn.home.join("blobs").join(text(&photo)).exists());
    reborn.digest();
    assert_eq!(
        list(&reborn.json(&["--project", "shop", "search", "unmistakable"])["items"]).len(),
        1
    );
    reborn.call("create_task", json!({ "projectId": "shop", "title": "After the restore" }));
    laptop.json(&["sync", "--resume"]);
    eventually("they synced", || reborn.run(&["sync"]).code == 0);
    assert_eq!(laptop.titles(), json!(["Unmistakable", "After the backup", "After the restore"]));
    assert_eq!(laptop.digest(), reborn.digest());
    assert_eq!(reborn.json(&["audit"])["items"][0]["action"], "backup.restored");
}

#[test]
fn a_restore_takes_back_writes_but_no_revocation_or_erasure() {
    let [laptop, stolen, phone] = paired(["laptop", "stolen", "phone"]);
    let address = laptop.serve(&[]);
    let token = laptop.token(&["hosted"]);
    let early = laptop.json(&["backup", "create"])["backupId"].take();
    add(&laptop, "Kept");
    let secret = add(&laptop, "Swordfish");
    let file =
        laptop.call("attach_file", json!({ "name": "notes.txt", "content": "Marlin" }))["id"]
            .take();
    laptop.json(&["sync"]);
    let backup = laptop.json(&["backup", "create"])["backupId"].take();

    // None of what follows reaches a peer before the restore.
    laptop.json(&["sync", "--pause"]);
    phone.json(&["sync", "--pause"]);
    add(&laptop, "Taken back");
    laptop.json(&["revoke", "stolen"]);
    laptop.json(&["token", "revoke", "hosted"]);
    assert_eq!(laptop.json(&["erase", text(&secret)])["backups"], json!([backup]));
    laptop.json(&["erase", text(&file)]);
    assert_eq!(
        laptop.run(&["--json", "backup", "restore", text(&backup)]).error()["code"],
        "confirm_required"
    );
    let safety = restore(&laptop, &backup)["safetyBackupId"].take();

    let is_as_it_must_be = |titles: Value| {
        assert_eq!(laptop.titles(), titles);
        let devices = laptop.json(&["devices"])["items"].take();
        assert!(
            list(&devices).iter().all(|it| it["revoked"] == (it["name"] == "stolen")),
            "{devices}"
        );
        assert_eq!(Http::bearing(&address, &token).attempt("list_tasks", json!({})).status, 401);
        laptop.digest();
        laptop.json(&["node", "stop"]);
        assert_eq!(laptop.traces(&["Swordfish", "Marlin"]), [&""; 0]);
    };
    is_as_it_must_be(json!(["Kept", "[erased]"]));
    assert!(
        list(&column(&laptop.json(&["audit"])["items"], "action")).contains(&json!("data.erased"))
    );
    restore(&laptop, &early);
    is_as_it_must_be(json!([]));
    restore(&laptop, &safety);
    laptop.json(&["sync", "--pause"]);
    is_as_it_must_be(json!(["Kept", "[erased]", "Taken back"]));

    restore(&laptop, &backup);
    drop(stolen);
    phone.json(&["sync", "--resume"]);
    eventually("they synced", || laptop.run(&["sync"]).code == 0);
    assert_eq!(phone.titles(), json!(["Kept", "[erased]"]));
    assert_eq!(laptop.digest(), phone.digest());
}

#[test]
fn a_restore_waits_for_an_http_request_that_is_under_way() {
    let laptop = Device::with_project("laptop");
    let address = laptop.serve(&[]);
    let token = laptop.token(&["hosted"]);
    let backup = laptop.json(&["backup", "create"])["backupId"].take();
    add(&laptop, "Taken back");
    let mut unfinished = Http::bearing(&address, &token);
    unfinished.begin("POST /mcp", 9, "{");
    thread::scope(|scope| {
        let restoring = scope.spawn(|| restore(&laptop, &backup));
        eventually("the door was shut", || {
            restoring.is_finished() || TcpStream::connect(&address).is_err()
        });
        // Time for the command to ask the node that is ending.
        thread::sleep(Duration::from_millis(500));
        drop(unfinished);
    });
    assert_eq!(laptop.titles(), json!([]));
}

#[test]
fn an_erasure_that_comes_by_sync_is_audited_and_names_the_backups_that_hold_its_text() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    vps.json(&["backup", "create"]);
    let secret = add(&laptop, "Swordfish");
    laptop.json(&["sync"]);
    let backup = vps.json(&["backup", "create"])["backupId"].take();
    vps.call("export_docs", json!({}));
    laptop.json(&["erase", text(&secret)]);
    laptop.json(&["sync"]);
    sealed(&vps, PASSPHRASE, &["create"]).succeeded();

    is(&vps.json(&["audit", "--action", "data"])["items"][0], json!({ "actorId": "laptop" }));
    assert_eq!(
        column(&vps.json(&["backup", "list"])["items"], "holdsErased"),
        json!([false, true, false])
    );
    assert!(vps.run(&["doctor"]).out.contains(text(&backup)));
    vps.json(&["backup", "delete", text(&backup)]);
    sealed(&vps, "wrong horse", &["drill"]).error();
    is(&vps.json(&["status"])["backups"], json!({ "holdingErased": [], "fault": null }));
    Ran::of(&mut vps.command(&["backup", "drill", "--decrypt"]), b"correct horse\n").succeeded();
    vps.json(&["node", "stop"]);
    assert!(!vps.home.join("exports").exists());
}

#[test]
fn a_truncated_or_altered_backup_or_a_wrong_passphrase_is_named_and_changes_nothing() {
    let laptop = Device::with_project("laptop");
    laptop.call("attach_file", json!({ "name": "notes.txt", "content": "Marlin ".repeat(30_000) }));
    let [plain, secret] = ["", PASSPHRASE]
        .map(|passphrase| sealed(&laptop, passphrase, &["create"]).succeeded().json());
    add(&laptop, "Later");
    let refuses = |backup: &Value, passphrase, code: &str, cause: &str| {
        for command in ["drill", "restore"] {
            let error = sealed(&laptop, passphrase, &[command, text(&backup["backupId"])]).error();
            assert!(error["code"] == code && text(&error["message"]).contains(cause), "{error}");
        }
    };
    refuses(&secret, "", "passphrase_required", "encrypted");
    refuses(&secret, "wrong horse", "wrong_passphrase", "passphrase");
    for backup in [&plain, &secret] {
        let path = text(&backup["path"]);
        let whole = fs::read(text(&backup["path"])).unwrap();
        let mut altered = whole.clone();
        altered[whole.len() - 50_000] ^= 1;
        let manifest = std::path::Path::new(path).with_extension("json");
        let honest = fs::read_to_string(&manifest).unwrap();
        for (bytes, cause) in
            [(&whole[..whole.len() - 70_000], "truncated"), (&altered[..], "SHA-256")]
        {
            fs::write(path, bytes).unwrap();
            fs::write(&manifest, &honest).unwrap();
            refuses(backup, PASSPHRASE, "backup_corrupted", cause);
            let agreeing = json!({
                "sizeBytes": bytes.len(),
                "sha256": HEXLOWER.encode(&Sha256::digest(bytes)),
            });
            fs::write(
                &manifest,
                crate::support::with(&serde_json::from_str(&honest).unwrap(), agreeing).to_string(),
            )
            .unwrap();
            refuses(backup, PASSPHRASE, "backup_corrupted", "fails its check");
        }
    }
    assert_eq!(
        (laptop.titles(), list(&laptop.json(&["backup", "list"])["items"]).len()),
        (json!(["Later"]), 2)
    );
    assert!(laptop.json(&["status"])["backups"]["fault"].is_string());
}

#[test]
fn a_schedule_makes_encrypted_backups_keeps_the_newest_and_drills_them() {
    let laptop = Device::with_project("laptop");
    let folder = tempfile::tempdir().unwrap();
    let passphrase = folder.path().join("passphrase");
    assert_eq!(
        laptop.run(&["--json", "config", "set", "backup_every", "often"]).error()["code"],
        "invalid_config"
    );
    for (key, value) in [
        ("backup_folder", folder.path().to_str().unwrap()),
        ("backup_passphrase_file", passphrase.to_str().unwrap()),
        ("backup_keep", "2"),
        ("drill_every", "2s"),
        ("backup_every", "2s"),
    ] {
        laptop.json(&["config", "set", key, value]);
    }
    eventually("the missing file showed", || {
        laptop.json(&["status"])["backups"]["fault"].to_string().contains("passphrase")
    });
    fs::write(&passphrase, format!("\u{feff}{PASSPHRASE}\r\n")).unwrap();
    let made = || {
        list(&laptop.json(&["audit", "--action", "backup.created"])["items"])
            .iter()
            .filter(|it| it["status"] == "success")
            .count()
    };
    eventually("three were made and one was drilled", || {
        made() >= 3 && laptop.call("get_backup_drills", json!({}))[0]["status"] == "passed"
    });
    laptop.json(&["config", "set", "backup_every", ""]);
    laptop.json(&["config", "set", "drill_every", ""]);
    sealed(&laptop, PASSPHRASE, &["drill"]).succeeded();
    laptop.json(&["backup", "create"]);
    assert_eq!(
        column(&laptop.json(&["backup", "list"])["items"], "encrypted"),
        json!([true, true])
    );
}

#[test]
fn a_new_backup_deletes_only_unlabelled_ones_and_names_them() {
    let laptop = Device::with_project("laptop");
    laptop.json(&["config", "set", "backup_keep", "2"]);
    let create = |flags: &[&str]| laptop.json(&[&["backup", "create"], flags].concat());
    let labelled = create(&["--label", "before the migration"])["backupId"].take();
    let safety = restore(&laptop, &labelled)["safetyBackupId"].take();
    let first = create(&["--label", "scheduled"]);
    let second = create(&[]);
    assert_eq!((&first["deleted"], &second["deleted"]), (&json!([]), &json!([])));
    let told = laptop.run(&["backup", "create"]).succeeded().out;
    assert!(told.contains(&format!("Deleted {}", text(&first["backupId"]))), "{told}");

    // One whose file is gone does not take the place of a whole one.
    let third = laptop.json(&["backup", "list"])["items"][0].take();
    fs::remove_file(text(&third["path"])).unwrap();
    let fourth = create(&[]);
    assert_eq!(fourth["deleted"], json!([]));
    assert_eq!(
        column(&laptop.json(&["backup", "list"])["items"], "backupId"),
        json!([fourth["backupId"], third["backupId"], second["backupId"], safety, labelled])
    );
}
