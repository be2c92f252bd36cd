//! A backup that is restored away from its node: what it must not bring back, and what it must.

use std::{
    fs::{self, File},
    io::Write,
    os::unix::fs::symlink,
    path::Path,
};

use data_encoding::HEXLOWER;
use serde_json::{Value, json};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::support::{
    Answer, Device, Http, Ran, column, eventually, fixtures, is, list, paired, text,
    work::{assert_holds, clones},
};

const PASSWORD: &str = "open sesame street";

fn restore(device: &Device, backup: &Value) -> Value {
    device.json(&["--yes", "backup", "restore", text(&backup["path"])])
}

fn add(device: &Device, title: &str) -> Value {
    device.call("create_task", json!({ "projectId": "shop", "title": title }))["id"].take()
}

fn titles(device: &Device) -> Value {
    column(&device.call("list_tasks", json!({ "projectId": "shop" }))["items"], "title")
}

fn id_of(device: &Device) -> Value {
    device.json(&["status"])["device"]["id"].take()
}

fn keep_backups_in(device: &Device, folder: &Path) {
    device.json(&["config", "set", "backup_folder", folder.to_str().unwrap()]);
}

fn back_up_outside(device: &Device) -> Value {
    keep_backups_in(device, &device.scratch.path().join("drive"));
    device.json(&["backup", "create"])
}

fn holds(backup: &Value, secret: impl AsRef<[u8]>) -> bool {
    memchr::memmem::find(&fs::read(text(&backup["path"])).unwrap(), secret.as_ref()).is_some()
}

/// As its file says, which its manifest must agree with.
#[track_caller]
pub fn holds_key(backup: &Value, device: &Device) -> bool {
    let key = fs::read_to_string(device.home.join("device.key")).unwrap();
    let bytes = HEXLOWER.decode(key.trim().as_bytes()).unwrap();
    let has_it = holds(backup, key.trim()) || holds(backup, bytes);
    is(backup, json!({ "holdsDeviceKey": has_it, "format": if has_it { 1 } else { 2 } }));
    has_it
}

fn add_account(device: &Device, name: &str) {
    Ran::of(&mut device.command(&["account", "add", name]), PASSWORD.as_bytes()).succeeded();
}

fn sign_in(address: &str, name: &str) -> Answer {
    let credentials = json!({ "username": name, "password": PASSWORD });
    Http::new(address).request("POST /api/auth/login", credentials)
}

#[track_caller]
fn assert_switched_off(address: &str, secret: &str) {
    let answer = Http::bearing(address, secret).attempt("get_me", json!({}));
    assert_eq!(answer.status, 401);
    assert_holds(&answer.body, &["switched off", "malote token enable"]);
}

#[track_caller]
fn assert_level(one: &Device, other: &Device, wanted: Value) {
    one.json(&["sync"]);
    assert_eq!((titles(one), titles(other)), (wanted.clone(), wanted));
    let digest = |device: &Device| {
        let projects = device.json(&["verify"])["projects"].take();
        list(&projects).iter().find(|it| it["name"] == "shop").unwrap()["stateDigest"].clone()
    };
    assert_eq!(digest(one), digest(other));
    assert_eq!(one.call("list_conflicts", json!({ "projectId": "shop" }))["items"], json!([]));
}

#[test]
fn credentials_come_back_switched_off_until_an_owner_switches_one_on() {
    let old = Device::with_project("vps");
    let address = old.serve(&[]);
    let [leaked, hosted, _] = ["leaked", "hosted", "ended"].map(|name| old.token(&[name]));
    old.json(&["token", "revoke", "ended"]);
    ["admin", "left"].into_iter().for_each(|name| add_account(&old, name));
    old.json(&["account", "disable", "left"]);
    let session = sign_in(&address, "admin").json();
    let browser = old.dashboard();
    let (_, link) = old.dashboard_link(&[]);
    let ticket = old.json(&["pair"])["ticket"].take();
    let backup = old.json(&["backup", "create"]);
    old.json(&["token", "revoke", "leaked"]);
    let on_itself = restore(&old, &backup);
    is(&on_itself["switchedOff"], json!({ "tokens": [], "sessions": 0, "accounts": [] }));
    Http::bearing(&old.serve(&[]), &hosted).call("get_me", json!({}));
    old.json(&["node", "stop"]);

    let new = Device::new("new");
    let said = new.run(&["--yes", "backup", "restore", text(&backup["path"])]).succeeded().out;
    assert_holds(
        &said,
        &["Tokens: hosted, leaked.", "Sessions: 2.", "Accounts: admin.", "token enable"],
    );
    let address = new.serve(&[]);
    for secret in [&leaked, &hosted, text(&session["token"])] {
        assert_switched_off(&address, secret);
    }
    let refused = sign_in(&address, "admin");
    assert_eq!(refused.refusal(), "401 invalid_credentials");
    assert_holds(&refused.body, &["malote account enable admin"]);
    assert_holds(&new.run(&["token", "list"]).out, &["switched off", "malote token enable"]);
    assert_holds(&new.run(&["account", "list"]).out, &["switched off", "disabled"]);

    let mut owner = new.dashboard();
    assert_holds(&owner.get("/node/tokens").body, &["Switched off", "/do/enable_auth_token"]);
    let mut stale = Http::new(&owner.address);
    assert_eq!(stale.get(&link).status, 401);
    assert_eq!(
        stale
            .with("Authorization", &browser.headers["Authorization"])
            .attempt("get_me", json!({}))
            .status,
        401
    );
    new.json(&["pair"]);
    let joiner = Device::new("joiner");
    assert_eq!(joiner.run(&["--json", "pair", text(&ticket)]).error()["code"], "ticket_invalid");

    let enabling = |name: &str| new.run(&["--json", "token", "enable", name]);
    assert_eq!(enabling("ended").error()["code"], "token_not_found");
    enabling("hosted").succeeded();
    Http::bearing(&address, &hosted).call("list_tasks", json!({ "projectId": "shop" }));
    assert_holds(&enabling("admin").error().to_string(), &["account enable admin"]);
    new.json(&["account", "enable", "admin"]);
    assert_switched_off(&address, text(&session["token"]));
    enabling("admin").succeeded();
    Http::bearing(&address, text(&session["token"])).call("get_me", json!({}));
    assert_eq!(sign_in(&address, "admin").status, 200);

    // The node now has a state of its own, which the same backup leaves as it is.
    restore(&new, &backup);
    let address = new.serve(&[]);
    assert_switched_off(&address, &leaked);
    Http::bearing(&address, &hosted).call("get_me", json!({}));
}

#[test]
fn a_plain_backup_has_the_key_only_in_the_data_folder_however_it_gets_out() {
    let laptop = Device::with_project("laptop");
    let create = || laptop.json(&["backup", "create"]);
    assert!(holds_key(&create(), &laptop));
    let outside = laptop.scratch.path().join("data-copies");
    fs::create_dir(&outside).unwrap();
    symlink(&outside, laptop.home.join("out")).unwrap();
    symlink(&laptop.home, outside.join("in")).unwrap();
    for (folder, is_inside) in [
        (outside.join("in/more"), true),
        (laptop.home.join("out/more"), false),
        (laptop.home.join("../beside"), false),
        (outside.clone(), false),
    ] {
        keep_backups_in(&laptop, &folder);
        assert_eq!(holds_key(&create(), &laptop), is_inside, "{folder:?}");
    }
    laptop.json(&["config", "set", "backup_folder", ""]);
    fs::remove_dir_all(laptop.home.join("backups")).unwrap();
    symlink(&outside, laptop.home.join("backups")).unwrap();

    let invitation = laptop.json(&["pair"]);
    let token = laptop.token(&["hosted"]);
    add_account(&laptop, "admin");
    let (_, link) = laptop.dashboard_link(&[]);
    let backup = Http::bearing(&laptop.serve(&[]), &laptop.token(&["admin", "--role", "owner"]))
        .call("create_backup", json!({}));
    assert!(!holds_key(&backup, &laptop));
    let link = link.split_once('=').unwrap().1;
    for secret in
        [text(&invitation["ticket"]), text(&invitation["recoveryCode"]), &token, PASSWORD, link]
    {
        assert!(!holds(&backup, secret), "{secret}");
    }
    is(
        &laptop.json(&["backup", "drill"]),
        json!({ "status": "passed", "verifiedProjectCount": 1 }),
    );

    let device = id_of(&laptop);
    add(&laptop, "Taken back");
    let restored = restore(&laptop, &backup);
    assert_eq!(
        (id_of(&laptop), titles(&laptop), &restored["newDevice"]),
        (device, json!([]), &json!(false))
    );
    Http::bearing(&laptop.serve(&[]), &token).call("get_me", json!({}));
    let newest = || laptop.json(&["backup", "list"])["items"][0].take();
    assert_eq!(newest()["backupId"], restored["safetyBackupId"]);
    assert!(!holds_key(&newest(), &laptop));
    laptop.json(&["config", "set", "backup_every", "1s"]);
    eventually("one was made on schedule", || newest()["label"] == "scheduled");
    laptop.json(&["config", "set", "backup_every", ""]);
    assert!(!holds_key(&newest(), &laptop));
    let sealed = laptop.call("create_backup", json!({ "passphrase": PASSWORD }));
    is(&sealed, json!({ "holdsDeviceKey": true, "format": 1 }));
}

#[test]
fn a_backup_with_no_key_becomes_a_new_device_that_pairs_again_and_brings_its_unsynced_work() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    add(&laptop, "Synced");
    laptop.json(&["sync"]);
    let diary = laptop.scratch.path().join("diary");
    fs::create_dir(&diary).unwrap();
    Ran::of(&mut laptop.command_in(&diary, &["init", "--local"]), b"").succeeded();
    laptop.call("create_task", json!({ "projectId": "diary", "title": "Only mine" }));
    vps.json(&["sync", "--pause"]);
    add(&laptop, "Never synced");
    laptop.call("attach_file", json!({ "name": "notes.txt", "content": "Marlin" }));
    let token = laptop.token(&["hosted"]);
    let backup = back_up_outside(&laptop);
    let old = id_of(&laptop);
    laptop.json(&["node", "stop"]);
    vps.json(&["sync", "--resume"]);
    add(&vps, "Meanwhile");
    assert_eq!(vps.json(&["backup", "drill", text(&backup["path"])])["status"], "passed");

    let new = Device::new("laptop");
    let said = new.run(&["--yes", "backup", "restore", text(&backup["path"])]).succeeded().out;
    assert_holds(&said, &["new device, laptop-2", "malote pair", "malote revoke"]);
    assert_ne!(id_of(&new), old);
    assert_switched_off(&new.serve(&[]), &token);
    assert_holds(&new.run(&["doctor"]).out, &["restored as a new one"]);
    assert_eq!(new.run(&["--json", "pair"]).error()["code"], "forbidden");
    add(&new, "Before pairing");
    new.json(&["verify"]);
    assert_eq!(titles(&vps), json!(["Synced", "Meanwhile"]));

    new.join(&vps);
    vps.json(&["revoke", "laptop"]);
    add(&new, "After pairing");
    let all = json!(["Synced", "Never synced", "Meanwhile", "Before pairing", "After pairing"]);
    assert_level(&new, &vps, all);
    is(&vps.json(&["status"]), json!({ "missingBlobs": 0, "missingTexts": 0 }));
    assert_eq!(column(&vps.json(&["status"])["projects"], "name"), json!(["shop"]));
    assert_eq!(
        new.call("list_tasks", json!({ "projectId": "diary" }))["items"][0]["title"],
        "Only mine"
    );
    assert_eq!(new.json(&["status"])["backups"]["mustPair"], false);
}

#[test]
fn the_work_of_a_device_that_was_never_paired_reaches_the_new_ones_peers() {
    let [laptop] = clones(["laptop"], &[("pay.py", "pass\n")]);
    let reads = fixtures::fill(|operation, arguments| laptop.call(operation, arguments));
    laptop.hook("claude", "UserPromptSubmit", json!({ "prompt": "Retry the refunds" }));
    laptop.edit("pay.py", "retry()\n");
    let snapshot = laptop.json(&["snapshot"])["id"].take();
    let secret = laptop.json(&["remember", "Swordfish"])["id"].take();
    laptop.json(&["erase", text(&secret)]);
    let backup = back_up_outside(&laptop);
    laptop.json(&["node", "stop"]);

    for is_host in [true, false] {
        let new = Device::new("laptop");
        let vps = Device::new("vps");
        assert_eq!(restore(&new, &backup)["newDevice"], true);
        new.json(&["verify"]);
        let own = new.json(&["backup", "create"]);
        if is_host {
            vps.join(&new)
        } else {
            new.join(&vps)
        }
        assert_level(&new, &vps, json!(["Retry payments"]));
        let call = |operation: &str, mut arguments: Value| {
            arguments["project"] = "shop".into();
            vps.call(operation, arguments)
        };
        fixtures::check(&reads, call);
        assert_holds(
            &call("get_snapshot_diff", json!({ "snapshotId": snapshot })).to_string(),
            &["+retry()"],
        );
        assert_holds(text(&call("get_resume_brief", json!({}))), &["Retry the refunds"]);
        assert_eq!(call("get_memory", json!({ "memoryId": secret }))["content"], "[erased]");

        // Its own backup from before it paired comes to the same entries again.
        let entries = vps.entries();
        restore(&new, &own);
        assert_level(&new, &vps, json!(["Retry payments"]));
        assert_eq!(vps.entries(), entries);
    }
}

#[test]
fn a_backup_from_before_its_device_paired_makes_no_twins_in_that_circle() {
    let laptop = Device::with_project("laptop");
    let task = add(&laptop, "Draft");
    let backup = back_up_outside(&laptop);
    let vps = Device::new("vps");
    vps.join(&laptop);
    laptop.call("update_task_contract", json!({ "taskId": task, "title": "Final" }));
    laptop.json(&["sync"]);
    laptop.json(&["node", "stop"]);
    let entries = vps.entries();

    let new = Device::new("new");
    restore(&new, &backup);
    new.join_as(&vps, &["--role", "collaborator"]);
    assert_level(&new, &vps, json!(["Final"]));
    assert_eq!(vps.entries(), entries);
}

#[test]
fn a_restore_to_before_pairing_keeps_the_port_and_the_running_peers() {
    let laptop = Device::with_project("laptop");
    let vps = Device::new("vps");
    let backup = laptop.json(&["backup", "create"]);
    vps.join(&laptop);
    add(&vps, "After the backup");
    vps.json(&["sync"]);
    let addresses = laptop.json(&["status"])["addresses"].take();
    restore(&laptop, &backup);
    assert_level(&laptop, &vps, json!(["After the backup"]));
    assert_eq!(laptop.json(&["status"])["addresses"], addresses);

    // On another port, only the addresses that it kept can bring the two together.
    let port = std::net::UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    vps.json(&["node", "stop"]);
    laptop.json(&["config", "set", "port", &port.to_string()]);
    restore(&laptop, &backup);
    vps.json(&["node", "start"]);
    assert_level(&laptop, &vps, json!(["After the backup"]));
}

#[test]
fn the_door_opens_straight_after_a_restore() {
    let laptop = Device::with_project("laptop");
    let backup = laptop.json(&["backup", "create"]);
    for _ in 0..8 {
        // Unlike the command, this does not wait for the restored node.
        laptop.call("restore_backup", json!({ "backupId": backup["backupId"], "confirm": true }));
        std::net::TcpStream::connect(laptop.serve(&[])).unwrap();
        laptop.json(&["serve", "--off"]);
    }
}

#[test]
fn a_limited_device_that_was_revoked_first_loses_neither_its_late_work_nor_its_other_project() {
    let vps = Device::with_project("vps");
    let laptop = Device::new("laptop");
    laptop.join_as(&vps, &["--only", "shop"]);
    let notes = laptop.scratch.path().join("notes");
    fs::create_dir(&notes).unwrap();
    Ran::of(&mut laptop.command_in(&notes, &["init"]), b"").succeeded();
    laptop.call("create_task", json!({ "projectId": "notes", "title": "Out of scope" }));
    vps.json(&["sync", "--pause"]);
    add(&laptop, "Never synced");
    let backup = back_up_outside(&laptop);
    laptop.json(&["node", "stop"]);
    vps.json(&["revoke", "laptop"]);
    vps.json(&["sync", "--resume"]);

    let new = Device::new("new");
    restore(&new, &backup);
    new.join(&vps);
    assert_level(&new, &vps, json!(["Never synced"]));
    let entries = vps.call("list_entries", json!({ "projectId": "shop" }))["items"].take();
    let written = list(&entries).iter().find(|it| it["kind"] == "create_task").unwrap();
    is(written, json!({ "device": "laptop", "late": true }));
    let others = vps.call("list_tasks", json!({ "projectId": "notes" }));
    assert_eq!(column(&others["items"], "title"), json!(["Out of scope"]));
}

#[test]
fn with_no_owner_left_the_recovery_code_admits_the_new_device() {
    let laptop = Device::with_project("laptop");
    let vps = Device::new("vps");
    let invitation = laptop.json(&["pair", "--role", "collaborator"]);
    vps.json(&["pair", text(&invitation["ticket"])]);
    vps.json(&["sync", "--pause"]);
    add(&laptop, "Never synced");
    let backup = back_up_outside(&laptop);
    laptop.json(&["node", "stop"]);
    vps.json(&["sync", "--resume"]);

    let new = Device::new("new");
    restore(&new, &backup);
    let code = text(&invitation["recoveryCode"]).as_bytes();
    Ran::of(&mut new.command(&["--yes", "recover"]), code).succeeded();
    new.json(&["devices", "set", "vps"]);
    eventually("they synced", || new.run(&["sync"]).code == 0);
    assert_level(&new, &vps, json!(["Never synced"]));
}

fn record(fixture: &Path) {
    let laptop = Device::with_project("laptop");
    add(&laptop, "Kept");
    let known = json!({ "token": laptop.token(&["hosted"]), "device": id_of(&laptop) });
    let backup = laptop.json(&["backup", "create"]);
    let mut archive = ZipWriter::new(File::create(fixture.join("backup.zip")).unwrap());
    for extension in ["tar", "json"] {
        archive.start_file(format!("backup.{extension}"), SimpleFileOptions::default()).unwrap();
        let file = Path::new(text(&backup["path"])).with_extension(extension);
        archive.write_all(&fs::read(file).unwrap()).unwrap();
    }
    archive.finish().unwrap();
    fixtures::save(&fixture.join("backup.json"), &known);
}

#[test]
fn the_backups_among_the_fixtures_restore_as_their_device_with_its_tokens_switched_off() {
    for fixture in fixtures::folders_in("tests/old_backups", record) {
        let device = Device::new("new");
        let known = fixtures::load(&fixture.join("backup.json"));
        let mut archive = ZipArchive::new(File::open(fixture.join("backup.zip")).unwrap()).unwrap();
        archive.extract(&device.folder).unwrap();
        let restored = restore(&device, &json!({ "path": "backup.tar" }));
        assert_eq!(restored["switchedOff"]["tokens"], json!(["hosted"]));
        assert_eq!((&id_of(&device), titles(&device)), (&known["device"], json!(["Kept"])));
        let address = device.serve(&[]);
        assert_switched_off(&address, text(&known["token"]));
        device.json(&["token", "enable", "hosted"]);
        Http::bearing(&address, text(&known["token"])).call("get_me", json!({}));
    }
}
