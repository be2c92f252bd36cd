//! What a repair takes from peers and backups, and what it must not bring back.

use std::{
    fs,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use serde_json::json;

use super::{
    DATABASE, JOURNAL, add_tasks, assert_damaged, assert_names_repair, crash_after, edit, repair,
    set_aside, stop, stop_and_empty_journal, title, titles, wipe_pages_with,
};
use crate::support::{
    Device, Http, Ran, eventually, is, list, paired, text,
    work::{assert_holds, clones, tree},
};

fn halve(bytes: &mut Vec<u8>) {
    bytes.truncate(bytes.len() / 2);
}

#[test]
fn a_halved_empty_or_missing_database_never_starts_anew_and_is_filled_by_a_peer() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    add_tasks(&laptop, 1..=12);
    laptop.json(&["capture", "snapshots", "off"]);
    laptop.json(&["sync"]);
    let device = laptop.json(&["status"])["device"].take();
    let capture = laptop.json(&["capture"]);
    for (round, change) in [halve, Vec::clear, Vec::clear].into_iter().enumerate() {
        stop_and_empty_journal(&laptop);
        let damaged = edit(&laptop, DATABASE, change);
        if round == 2 {
            fs::remove_file(laptop.home.join(DATABASE)).unwrap();
        }
        assert_names_repair(&laptop.run(&["--json", "status"]));
        assert_damaged(&laptop);

        let report = repair(&laptop);
        assert!(report["lost"] == json!([]) && set_aside(&report, DATABASE) == damaged, "{report}");
        assert_eq!(
            (laptop.json(&["status"])["device"].take(), laptop.json(&["capture"])),
            (device.clone(), capture.clone())
        );
        assert_eq!(laptop.titles(), titles(1..=12));
        assert_eq!(laptop.digest(), vps.digest());
    }
    add_tasks(&laptop, [13]);
    laptop.json(&["sync"]);
    assert_eq!(vps.titles(), titles(1..=13));
}

#[test]
fn a_database_that_a_flipped_bit_takes_back_by_one_commit_is_not_believed() {
    let laptop = Device::with_project("laptop");
    crash_after(&laptop, || {
        // So large a write goes straight to the database.
        laptop
            .call("create_task", json!({ "title": title(1), "description": "x ".repeat(80_000) }));
    });
    edit(&laptop, DATABASE, |bytes| bytes[9] ^= 1);
    assert_damaged(&laptop);
    assert_eq!(repair(&laptop)["lost"], json!([]));
    assert_eq!(laptop.titles(), titles([1]));
}

#[test]
fn a_backup_fills_in_but_brings_back_no_erased_text_revoked_device_or_token() {
    let [laptop, stolen] = paired(["laptop", "stolen"]);
    let address = laptop.serve(&[]);
    let token = laptop.token(&["hosted"]);
    add_tasks(&laptop, 1..=3);
    let secret = laptop.json(&["task", "add", "Swordfish"])["id"].take();
    let backup = laptop.json(&["backup", "create"])["backupId"].take();
    stop(&stolen);
    add_tasks(&laptop, 4..=5);
    laptop.json(&["revoke", "stolen"]);
    laptop.json(&["token", "revoke", "hosted"]);
    laptop.json(&["erase", text(&secret)]);
    crash_after(&laptop, || ());
    edit(&laptop, DATABASE, Vec::clear);
    edit(&laptop, JOURNAL, Vec::clear);

    let report = repair(&laptop);
    is(&report, json!({ "backupId": backup, "lost": ["at least 2 entries of project shop"] }));
    assert_eq!(laptop.titles(), json!([title(1), title(2), title(3), "[erased]"]));
    let devices = laptop.json(&["devices"])["items"].take();
    assert!(list(&devices).iter().all(|it| it["revoked"] == (it["name"] == "stolen")), "{devices}");
    assert_eq!(Http::bearing(&address, &token).attempt("list_tasks", json!({})).status, 401);
    let first = laptop.json(&["task", "list"])["items"][0]["id"].take();
    assert_eq!(laptop.json(&["erase", text(&first)])["setAside"], json!([report["setAside"]]));
    stop(&laptop);
    assert!(laptop.traces(&["Swordfish"]).is_empty());
}

#[test]
fn an_erasure_that_no_peer_has_heard_of_outlives_the_database() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let secret = laptop.json(&["task", "add", "Swordfish"])["id"].take();
    laptop.json(&["sync"]);
    stop(&vps);
    laptop.json(&["erase", text(&secret)]);
    stop_and_empty_journal(&laptop);
    edit(&laptop, DATABASE, Vec::clear);
    vps.json(&["node", "start"]);
    assert_eq!(repair(&laptop)["lost"], json!([]));
    assert_eq!([laptop.titles(), vps.titles()], [json!(["[erased]"]), json!(["[erased]"])]);
}

#[test]
fn an_encrypted_backup_is_waited_for_until_it_is_opened_or_given_up() {
    let laptop = Device::with_project("laptop");
    let with_passphrase = |arguments: &[&str]| {
        Ran::of(&mut laptop.command(arguments), b"correct horse\n").succeeded()
    };
    add_tasks(&laptop, 1..=3);
    with_passphrase(&["backup", "create", "--encrypt"]);
    let wait = || {
        stop_and_empty_journal(&laptop);
        edit(&laptop, DATABASE, Vec::clear);
        let said = laptop.run(&["repair"]).succeeded().out;
        assert!(
            said.contains("Still missing:\n  at least 3 entries") && said.contains("--decrypt"),
            "{said}"
        );
        assert_damaged(&laptop);
    };
    wait();
    assert_holds(
        &with_passphrase(&["repair", "--decrypt"]).out,
        &["an earlier repair", "Fetched 3 entries from backup"],
    );
    assert_eq!(laptop.titles(), titles(1..=3));
    wait();
    assert_eq!(
        laptop.json(&["repair", "--accept-loss"])["lost"],
        json!(["at least 3 entries of project shop"])
    );
    laptop.json(&["verify"]);
}

#[test]
fn a_sound_store_is_left_as_it_is_and_a_killed_repair_can_be_run_again() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    add_tasks(&laptop, 1..=12);
    laptop.json(&["sync"]);
    is(&repair(&laptop), json!({ "faults": [], "setAside": null, "lost": [] }));
    assert!(!laptop.home.join("damaged").exists());

    stop_and_empty_journal(&laptop);
    edit(&laptop, DATABASE, |bytes| wipe_pages_with(bytes, &title(6)));
    for millis in (0..12).map(|round| 5 + 4 * round * round) {
        let mut killed = laptop.command(&["repair"]).stdout(Stdio::null()).spawn().unwrap();
        let deadline = Instant::now() + Duration::from_millis(millis);
        while Instant::now() < deadline && killed.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(1));
        }
        killed.kill().and_then(|()| killed.wait()).unwrap();
    }
    assert_eq!(repair(&laptop)["lost"], json!([]));
    assert_eq!((laptop.titles(), laptop.digest()), (titles(1..=12), vps.digest()));
}

#[test]
fn work_that_never_synced_waits_for_the_lost_entry_that_a_peer_has() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    add_tasks(&laptop, 1..=10);
    laptop.json(&["sync"]);
    stop(&vps);
    add_tasks(&laptop, 11..=30);
    stop_and_empty_journal(&laptop);
    edit(&laptop, DATABASE, |bytes| wipe_pages_with(bytes, &title(6)));

    let waiting = laptop.json(&["repair"]);
    assert!(
        text(&waiting["missing"][0]).ends_with("of project shop") && waiting["lost"] == json!([]),
        "{waiting}"
    );
    assert_damaged(&laptop);
    vps.json(&["sync"]);
    laptop.json(&["sync"]);
    assert_eq!([laptop.titles(), vps.titles()], [titles(1..=30), titles(1..=30)]);
    assert_eq!(laptop.digest(), vps.digest());
}

#[test]
fn work_that_is_done_while_the_store_is_damaged_is_recorded_by_the_repair() {
    let [laptop, vps] = clones(["laptop", "vps"], &[("a.txt", "a")]);
    stop_and_empty_journal(&laptop);
    edit(&laptop, DATABASE, Vec::clear);
    eventually("the agent was told", || {
        laptop.hook("claude", "SessionStart", json!({})).contains("`malote repair`")
    });
    laptop.hook("claude", "UserPromptSubmit", json!({ "prompt": "Add refunds" }));
    laptop.edit("refunds.rs", "half");
    laptop.hook("claude", "StopFailure", json!({ "error": "rate_limit" }));

    repair(&laptop);
    laptop.json(&["sync"]);
    vps.json(&["continue", "codex", "--no-open"]);
    assert_eq!(tree(&vps.folder), tree(&laptop.folder));
    assert_holds(&vps.brief(), &["Add refunds"]);
}
