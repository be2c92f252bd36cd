//! Trails and snapshots go only to the person's own machines.

use malote_store::{Access, Authorship, Draft, Role, SpaceId, Timestamp, WorkAccess};
use serde_json::{Value, json};

use crate::support::{
    Device, Ran, column, eventually, git, is, list, noise, store_of, text,
    work::{ask, assert_holds, clones, commit, tree, write},
};

const FILES: [(&str, &str); 1] = [("pay.py", "old\n")];
const PROMPT: &str = "Work out what to pay Lessa before she asks";
const NOTES: &str = "my own notes on salaries";
const OUTPUT: &str = "the failing ledger line";
const UNPUSHED: &str = "a commit that nobody has seen";
const BRANCH: &str = "quiet-raises";
const PRIVATE: [&str; 5] = [PROMPT, NOTES, OUTPUT, UNPUSHED, BRANCH];

/// A device with a clone of the host's remote, paired on these terms.
fn joiner(name: &str, host: &Device, terms: &[&str]) -> Device {
    let device = Device::new(name);
    let origin = git(&host.folder, &["remote", "get-url", "origin"]);
    git(&device.folder, &["clone", "--quiet", origin.trim(), "."]);
    device.join_as(host, terms);
    device.json(&["init"]);
    device
}

fn hit_limit(device: &Device) {
    device.hook("claude", "StopFailure", json!({ "error": "rate_limit" }));
    device.json(&["snapshot"]);
}

/// Leaves everything in `PRIVATE` in a trail and a snapshot, and returns their line.
fn work_until_cut_off(device: &Device) -> String {
    git(&device.folder, &["switch", "--quiet", "--create", BRANCH]);
    commit(&device.folder, &[("raises.py", UNPUSHED)]);
    ask(device, PROMPT);
    device.edit("notes.txt", NOTES);
    write(&device.folder, "large.bin", [NOTES.as_bytes(), &noise(100_000)].concat());
    let error = format!("Exit code 1\n{OUTPUT}");
    let failure =
        json!({ "tool_name": "Bash", "tool_input": { "command": "make" }, "error": error });
    device.hook("claude", "PostToolUseFailure", failure);
    hit_limit(device);
    text(&device.json(&["lines"])["items"][0]["id"]).to_owned()
}

fn sync(devices: &[&Device]) {
    devices.iter().for_each(|device| drop(device.json(&["sync"])));
}

#[track_caller]
fn assert_has_none(device: &Device, texts: &[&str]) {
    assert_eq!(device.traces(texts), [&""; 0], "on {}", device.name);
}

fn requests(device: &Device) -> Value {
    column(&device.json(&["lines"])["items"], "request")
}

fn work_checks(device: &Device) -> Vec<Value> {
    let report = device.run(&["--json", "doctor"]).json();
    list(&report["checks"]).iter().filter(|check| check["name"] == "work").cloned().collect()
}

#[test]
fn a_device_that_is_no_owner_of_all_gets_the_records_and_none_of_the_work() {
    let kinds: [&[&str]; 5] = [
        &["--only", "shop"],
        &["--only", "shop", "--role", "owner"],
        &["--role", "collaborator"],
        &["--role", "observer"],
        &["--without-work"],
    ];
    let [laptop] = clones(["laptop"], &FILES);
    laptop.json(&["task", "add", "Retry payments"]);
    work_until_cut_off(&laptop);
    // Each sync would wait in vain for a guest that had gone.
    let mut guests = Vec::new();
    for (number, terms) in kinds.into_iter().enumerate() {
        let guest = joiner(&format!("guest-{number}"), &laptop, terms);
        let later = format!("A prompt typed while guest {number} is connected");
        ask(&laptop, &later);
        laptop.edit("notes.txt", &later);
        hit_limit(&laptop);
        sync(&[&laptop, &guest]);

        assert_holds(&guest.brief(), &["Retry payments"]);
        assert_eq!(guest.json(&["lines"])["total"], 0, "{terms:?}");
        let before = tree(&guest.folder);
        assert_eq!(guest.json(&["continue", "codex", "--no-open"])["lineId"], Value::Null);
        assert_eq!(guest.run(&["--json", "resume", "--apply"]).error()["code"], "no_snapshot");
        assert_eq!(tree(&guest.folder), before);

        // Its log is whole, and nothing counts as missing.
        assert_eq!(guest.digest(), laptop.digest());
        let status = json!({ "withWork": false, "missingTexts": 0, "missingBlobs": 0 });
        is(&guest.json(&["status"]), status);
        assert_eq!(guest.json(&["export", "-o", "../all.zip"])["missingFiles"], 0);
        assert_has_none(&guest, &[&PRIVATE[..], &[&later]].concat());
        guests.push(guest);
    }
}

#[test]
fn a_device_that_passes_entries_on_keeps_the_work_back_too() {
    let [laptop, desk] = clones(["laptop", "desk"], &FILES);
    let guest = joiner("guest", &laptop, &["--only", "shop"]);
    let other = joiner("other", &laptop, &["--only", "shop"]);
    guest.json(&["node", "stop"]);
    work_until_cut_off(&laptop);
    ask(&other, "A prompt of another guest");
    sync(&[&other, &laptop, &desk]);
    assert_eq!(desk.traces(&PRIVATE).len(), PRIVATE.len());
    laptop.json(&["node", "stop"]);
    other.json(&["node", "stop"]);

    sync(&[&guest]);
    assert_eq!(guest.digest(), desk.digest());
    assert_has_none(&guest, &[&PRIVATE[..], &["A prompt of another guest"]].concat());
}

#[test]
fn work_whose_entries_came_through_a_guest_is_said_to_be_missing_and_is_fetched_later() {
    let [laptop, desk] = clones(["laptop", "desk"], &FILES);
    let guest = joiner("guest", &laptop, &["--only", "shop"]);
    sync(&[&desk]);
    desk.json(&["node", "stop"]);
    work_until_cut_off(&laptop);
    sync(&[&laptop]);
    laptop.json(&["node", "stop"]);
    sync(&[&desk]);
    assert_has_none(&guest, &PRIVATE);

    for command in [&["continue", "codex", "--no-open"][..], &["resume", "--apply"]] {
        let error = desk.run(&[&["--json"], command].concat()).error();
        assert_eq!(error["code"], "snapshot_incomplete");
        assert_holds(text(&error["message"]), &["Claude Code on laptop"]);
    }
    sync(&[&laptop, &desk]);
    desk.json(&["continue", "codex", "--no-open"]);
    assert_eq!(tree(&desk.folder), tree(&laptop.folder));
    assert_holds(&desk.brief(), &[PROMPT, OUTPUT]);
}

#[test]
fn the_right_to_work_is_given_with_the_ticket_or_later_and_is_taken_away() {
    let [laptop] = clones(["laptop"], &FILES);
    work_until_cut_off(&laptop);
    let vps = joiner("vps", &laptop, &["--only", "shop", "--with-work"]);
    vps.json(&["continue", "codex", "--no-open"]);
    assert_eq!(tree(&vps.folder), tree(&laptop.folder));
    assert_holds(&vps.brief(), &[PROMPT]);

    let set = |arguments: &[&str]| laptop.json(&[&["devices", "set", "vps"], arguments].concat());
    assert_eq!(set(&["--role", "owner"])["withWork"], true, "a choice outlasts other changes");
    assert_eq!(set(&["--without-work"])["withWork"], false);
    assert_eq!(set(&["--all"])["withWork"], false);
    let later = "A prompt typed after the right was taken";
    ask(&laptop, later);
    laptop.edit("later.txt", later);
    hit_limit(&laptop);
    sync(&[&laptop, &vps]);
    assert_has_none(&vps, &[later]);

    assert_eq!(set(&["--with-work"])["withWork"], true);
    sync(&[&laptop, &vps]);
    assert_holds(&vps.run(&["resume", "--diff", "--from", "laptop"]).succeeded().out, &[later]);
    assert_holds(&vps.run(&["resume", "--from", "laptop"]).succeeded().out, &[later]);
    assert_eq!(set(&["--role", "collaborator"])["withWork"], false, "its role had brought that");
}

#[test]
fn what_a_guest_recorded_before_it_joined_or_in_its_own_project_stays_until_it_shares_that() {
    let [laptop] = clones(["laptop"], &FILES);
    let guest = Device::new("guest");
    guest.clone_from_device(&laptop);
    guest.json(&["init"]);
    let earlier = work_until_cut_off(&guest);
    guest.join_as(&laptop, &["--only", "shop"]);
    let blog = guest.scratch.path().join("blog");
    write(&blog, "post.md", "draft");
    Ran::of(&mut guest.command_in(&blog, &["init"]), b"").succeeded();
    let own = "A prompt in a project of the guest's own";
    guest.hook_in(&blog, "claude", "UserPromptSubmit", json!({ "prompt": own, "session_id": "b" }));
    assert_holds(&guest.run(&["status"]).out, &["not synced, until an owner gives"]);
    sync(&[&guest]);

    laptop.json(&["devices", "set", "guest", "--all", "--with-work"]);
    sync(&[&laptop, &guest, &laptop]);
    assert_eq!(column(&laptop.json(&["status"])["projects"], "name").as_array().unwrap().len(), 2);
    is(&laptop.json(&["status"]), json!({ "missingTexts": 0, "missingBlobs": 0 }));
    assert_eq!(laptop.json(&["continue", "codex", "--no-open"])["lineId"], Value::Null);
    assert_has_none(&laptop, &[&PRIVATE[..], &[own]].concat());

    guest.json(&["share", &earlier, "laptop"]);
    sync(&[&guest, &laptop]);
    assert_eq!(laptop.json(&["continue", "codex", "--no-open"])["lineId"], earlier);
    assert_eq!(tree(&laptop.folder), tree(&guest.folder));
    assert_holds(&laptop.brief(), &[PROMPT]);
}

#[test]
fn pair_and_doctor_say_who_gets_the_work() {
    let [laptop] = clones(["laptop"], &FILES);
    let said = |terms: &[&str]| laptop.run(&[&["pair"], terms].concat()).succeeded();
    assert_holds(&said(&[]).err, &["It also gets your work"]);
    assert_holds(&said(&["--only", "shop", "--with-work"]).err, &["It also gets your work"]);
    let limited = said(&["--only", "shop"]);
    assert_holds(&limited.err, &["It does not get your work", "--with-work"]);

    let guest = Device::new("guest");
    assert_eq!(guest.run(&["pair", limited.out.trim(), "--with-work"]).code, 2);
    let joined = guest.run(&["pair", limited.out.trim()]).succeeded().out;
    assert_holds(
        &joined,
        &["does not get the others' trails", "Its own go to laptop", "before stays here"],
    );
    for device in [&laptop, &guest] {
        let checks = work_checks(device);
        assert_eq!(column(&json!(checks), "status"), json!(["ok"]));
        assert_holds(text(&checks[0]["detail"]), &["malote devices set guest --with-work"]);
    }
    for command in [&["lines"][..], &["continue", "codex", "--no-open"], &["resume", "--apply"]] {
        let ran = guest.run(&[&["--project", "shop"], command].concat());
        assert_holds(&(ran.out + &ran.err), &["not sent the others' work", "share LINE guest"]);
    }
    let refused = guest.run(&["--json", "devices", "set", "guest", "--with-work"]).error();
    assert_eq!(refused["code"], "forbidden");
    laptop.json(&["devices", "set", "guest", "--with-work"]);
    assert_eq!(work_checks(&laptop), [] as [Value; 0]);
}

#[test]
fn doctor_gives_the_upgrade_step_for_a_device_whose_admission_says_nothing_of_work() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    let id = text(&vps.json(&["status"])["device"]["id"]).parse().unwrap();
    let mut store = store_of(&laptop);
    let mut draft = Draft::new(&mut rand::rng());
    draft.admit(id, Access { role: Role::Collaborator, scope: None, work: WorkAccess::Unstated });
    let time = Timestamp::now();
    let by = Authorship { space: SpaceId::CIRCLE, agent: "a", kind: "pair", time, receipt: None };
    store.write(draft, by).unwrap();
    store.commit().unwrap();
    drop(store);

    work_until_cut_off(&laptop);
    sync(&[&laptop, &vps]);
    assert_has_none(&vps, &PRIVATE);
    for device in [&laptop, &vps] {
        let check = work_checks(device).remove(0);
        assert_eq!(check["status"], "warning");
        assert_holds(text(&check["advice"]), &["`malote devices set vps --with-work`"]);
    }
    laptop.json(&["devices", "set", "vps", "--without-work"]);
    assert_eq!(work_checks(&laptop)[0]["status"], "ok");
}

#[test]
fn a_share_hands_one_line_as_it_stands_to_one_device() {
    let [laptop] = clones(["laptop"], &FILES);
    let guest = joiner("guest", &laptop, &["--only", "shop"]);
    let other = joiner("other", &laptop, &["--only", "shop"]);
    let elsewhere = "A prompt on another branch";
    ask(&laptop, elsewhere);
    laptop.hook("claude", "SessionEnd", json!({}));
    laptop.json(&["node", "stop"]);
    let line = work_until_cut_off(&laptop);
    let handed = tree(&laptop.folder);
    guest.json(&["node", "stop"]);
    let shared = laptop.json(&["share", &line[..8], "guest"]);
    is(&shared, json!({ "id": line, "device": "guest", "created": true, "trail": true }));

    // More than the snapshots that a line keeps.
    let later = "Something else on the same branch";
    laptop.hook("claude", "UserPromptSubmit", json!({ "prompt": later, "session_id": "two" }));
    for round in 0..7 {
        write(&laptop.folder, "later.txt", format!("{later} {round}"));
        laptop.json(&["snapshot"]);
    }
    sync(&[&guest, &laptop, &guest, &other]);
    assert_eq!(requests(&guest), json!([PROMPT]));
    assert_holds(&guest.brief(), &[PROMPT, OUTPUT, "CUT OFF", "has worked on it since"]);
    let continued = guest.run(&["--json", "continue", "codex", "--no-open"]).succeeded();
    assert_eq!(continued.json()["lineId"], line);
    assert_holds(&continued.err, &["laptop has worked on this line since it was shared"]);
    sync(&[&guest]);
    assert_eq!(laptop.call("get_line", json!({ "lineId": line }))["resumedBy"], Value::Null);
    assert_eq!(tree(&guest.folder), handed);
    assert_has_none(&guest, &[later, elsewhere]);
    is(&guest.json(&["status"]), json!({ "missingTexts": 0, "missingBlobs": 0 }));

    // Its recipient cannot pass it on, and can share its own.
    let refused = guest.run(&["--json", "share", &line, "other"]).error();
    assert_eq!(refused["code"], "forbidden");
    sync(&[&guest, &other]);
    assert_has_none(&other, &PRIVATE);
    ask(&other, "A request of the other guest");
    other.json(&["share", "other", "guest"]);
    eventually("it came", || {
        list(&requests(&guest)).contains(&json!("A request of the other guest"))
    });

    laptop.json(&["share", &line, "guest"]);
    sync(&[&laptop, &guest]);
    assert_holds(&guest.run(&["resume", "--from", &line]).succeeded().out, &[later]);
    assert_holds(&laptop.run(&["log"]).succeeded().out, &["shared line", "with guest"]);
}

#[test]
fn what_cannot_be_shared_is_refused_with_the_reason() {
    let [laptop, desk] = clones(["laptop", "desk"], &FILES);
    laptop.call("create_project", json!({ "name": "Blog", "objective": "Write" }));
    let _guest = joiner("guest", &laptop, &["--only", "shop"]);
    let _writer = joiner("writer", &laptop, &["--only", "Blog"]);
    ask(&laptop, PROMPT);
    let refusal =
        |arguments: &[&str]| laptop.run(&[&["--json", "share"], arguments].concat()).error();
    assert_holds(text(&refusal(&["main", "writer"])["message"]), &["does not have the project"]);
    assert_eq!(refusal(&["main", "nobody"])["code"], "not_found");
    assert_eq!(laptop.json(&["share", "main", "desk"])["created"], false);
    let attempt =
        json!({ "name": "share_line", "arguments": { "lineId": "main", "device": "guest" } });
    assert_holds(&laptop.mcp("claude").result("call_tool", attempt).to_string(), &["forbidden"]);

    desk.json(&["capture", "trail", "local"]);
    ask(&desk, "A local prompt");
    let refused = desk.run(&["--json", "share", "desk", "guest"]).error();
    assert_holds(text(&refused["message"]), &["never leaves this device"]);
}

#[test]
fn a_file_that_is_both_attached_and_in_a_snapshot_reaches_a_guest() {
    let [laptop] = clones(["laptop"], &FILES);
    let guest = joiner("guest", &laptop, &["--only", "shop"]);
    work_until_cut_off(&laptop);
    let attached = laptop.json(&["attachment", "add", "large.bin"]);
    sync(&[&laptop, &guest]);
    guest.json(&["attachment", "get", text(&attached["id"]), "large.bin"]);
    assert_eq!(tree(&guest.folder)["large.bin"], tree(&laptop.folder)["large.bin"]);
    assert_has_none(&guest, &[PROMPT, UNPUSHED]);
}
