//! Before a usage limit, and after it.

use std::time::Duration;

use malote_store::Timestamp;
use serde_json::json;

use super::{RECEIPTS, REFUNDS, assert_lacks, carry_on, claude, codex, devices, line, now, sync};
use crate::support::{
    Device, Ran, git, text,
    work::{assert_holds, commit, read},
};

/// Claude Code was cut off on the laptop, and Codex has gone on at the VPS.
fn taken_up() -> [Device; 2] {
    let [laptop, vps] = devices(["laptop", "vps"]);
    claude(&laptop, "stopped").is_cut_off(REFUNDS, "pay.rs");
    sync(&[&laptop, &vps]);
    carry_on(&vps, &[]);
    let next = codex(&vps, "next");
    next.ask("Continue");
    next.edit("pay.rs");
    next.reply("Refunds work.");
    vps.send_snapshot(&laptop);
    [laptop, vps]
}

#[test]
fn an_agent_that_wakes_is_told_once_who_has_its_work_and_how_to_bring_it_home() {
    let [laptop, vps] = taken_up();
    let holder = line(&vps, "vps")["id"].take();
    let command = format!("malote resume --apply --from {:.8}", text(&holder));
    let parts = ["Codex on vps", &command];
    let woken = claude(&laptop, "stopped");
    assert_holds(&woken.ask("continue"), &parts);
    assert_eq!(woken.run("git status") + &woken.start("resume"), "");
    let new = claude(&laptop, "new");
    assert_holds(&new.start("startup"), &parts);
    assert_eq!(new.read(), "");

    // Neither its first steps nor another limit wipe the fact.
    woken.hit_limit();
    assert_eq!(line(&laptop, "laptop")["resumedBy"]["device"], "vps");
    assert!(now(&laptop, "cutOff").is_empty());
    assert_holds(&laptop.run(&["now"]).out, &["behind", "Codex on vps", &command]);

    laptop.json(&Vec::from_iter(command.split(' ').skip(1)));
    assert_eq!(read(&laptop, "pay.rs"), "pay\nby stopped\nby next\n");
    assert!(now(&laptop, "behind").is_empty());
    assert_lacks(&claude(&laptop, "later").start("startup"), "is behind");
    sync(&[&laptop, &vps]);
    assert_holds(&codex(&vps, "next").ask("And now?"), &["is behind", "on laptop"]);
}

#[test]
fn a_cut_off_that_was_taken_up_does_not_return_when_later_work_of_its_tree_is() {
    let [laptop, vps] = taken_up();
    let later = claude(&laptop, "later");
    later.ask(RECEIPTS);
    later.edit("print.rs");
    laptop.send_snapshot(&vps);
    let elsewhere = vps.scratch.path().join("receipts");
    carry_on(&vps, &["--from", "laptop", "--worktree", elsewhere.to_str().unwrap()]);
    sync(&[&laptop, &vps]);

    for device in [&laptop, &vps] {
        assert_eq!(line(device, "laptop")["request"], RECEIPTS);
    }
}

#[test]
fn bringing_work_home_leaves_the_trees_other_cut_off_waiting() {
    let [laptop, _vps] = taken_up();
    claude(&laptop, "other").is_cut_off(RECEIPTS, "print.rs");
    for _ in 0..2 {
        laptop.json(&["resume", "--apply", "--from", "vps"]);
        assert_eq!(now(&laptop, "cutOff"), [RECEIPTS]);
        assert_holds(&laptop.brief(), &[&format!("(1 of 2):\n  > {REFUNDS}")]);
    }
    let said = laptop.run(&["continue", "codex", "--no-open"]).succeeded().out;
    assert_holds(&said, &["has taken up other work since); --from other"]);

    assert_eq!(carry_on(&laptop, &["--from", "other"])["request"], RECEIPTS);
    let next = codex(&laptop, "last");
    let brief = next.start("startup");
    assert_holds(&brief, &[&format!("The person asked:\n  > {RECEIPTS}")]);
    assert_eq!(brief.matches("If asked to continue").count(), 1, "{brief}");
    assert_lacks(&brief, "left unfinished");
    next.edit("print.rs");
    next.reply("They are in colour.");
    assert!(now(&laptop, "cutOff").is_empty());
}

#[test]
fn a_resumed_session_is_told_at_its_start_and_a_tree_that_goes_on_stays_behind() {
    let [laptop, _vps] = taken_up();
    let woken = claude(&laptop, "stopped");
    let told = woken.start("resume");
    assert_holds(&told, &["Codex on vps"]);
    assert_lacks(&told, REFUNDS);
    woken.is_cut_off("Do it here anyway", "print.rs");
    assert_eq!([now(&laptop, "cutOff"), now(&laptop, "behind")], [[REFUNDS]; 2]);
}

#[test]
fn an_agent_that_wakes_after_its_work_has_landed_is_sent_to_git() {
    let [laptop, vps] = taken_up();
    codex(&vps, "next").end("exit");
    commit(&vps.folder, &[]);
    git(&vps.folder, &["push", "--quiet"]);
    sync(&[&vps, &laptop]);
    assert!(now(&laptop, "behind").is_empty());
    assert_holds(&claude(&laptop, "stopped").ask("continue"), &["Codex on vps", "git pull"]);
}

#[test]
fn now_says_when_a_limit_resets_on_the_local_clock() {
    let [laptop] = devices(["laptop"]);
    claude(&laptop, "one").is_cut_off(REFUNDS, "pay.rs");
    assert_holds(text(&line(&laptop, "main")["resetsAt"]), &["T21:00:00"]);
    let shown = Ran::of(laptop.command(&["now"]).env("TZ", "BRT3"), b"").succeeded().out;
    assert_holds(&shown, &["its limit", "18:00"]);
    claude(&laptop, "one").ask("continue");
    assert!(line(&laptop, "main")["resetsAt"].is_null());
}

#[test]
fn near_its_limit_an_agent_is_told_once_to_save_a_checkpoint() {
    let [laptop] = devices(["laptop"]);
    let agent = claude(&laptop, "one");
    let resets_at = Timestamp::now() + Duration::from_secs(7200);
    let reading = |seconds_ago: u64, used: u8| {
        let quota = json!({ "quota": { "usedPercent": used, "resetsAt": resets_at } });
        agent.record(&[agent.step(seconds_ago, "quota", quota)], false);
    };
    reading(3000, 95);
    assert_eq!(agent.ask(REFUNDS), "");
    reading(0, 60);
    assert_eq!(agent.read(), "");
    reading(0, 91);
    assert_holds(&agent.read(), &["91%", "save_checkpoint", "in 2 h"]);
    laptop.json(&["node", "stop"]);
    reading(0, 97);
    assert_eq!(agent.read(), "");

    agent.hook("StopFailure", json!({ "error": "rate_limit" }));
    assert_eq!(line(&laptop, "main")["resetsAt"], json!(resets_at));
}
