//! Several sessions in one folder.

use serde_json::json;

use super::{
    RECEIPTS, REFUNDS, assert_lacks, carry_on, claude, codex, devices, line, now, standing, sync,
};
use crate::support::{column, git, text, work::assert_holds};

#[test]
fn of_two_agents_in_one_folder_the_one_that_was_cut_off_shows_so() {
    let [laptop, vps] = devices(["laptop", "vps"]);
    let other = codex(&laptop, "other");
    other.ask(RECEIPTS);
    other.edit("print.rs");
    claude(&laptop, "stopped").is_cut_off(REFUNDS, "pay.rs");
    other.edit("print.rs");

    assert_eq!(standing(&laptop), ["cut_off", REFUNDS]);
    assert_eq!([now(&laptop, "cutOff"), now(&laptop, "working")], [[REFUNDS], [RECEIPTS]]);
    let shown = laptop.run(&["now"]).out + &laptop.run(&["lines"]).out;
    assert_holds(&shown, &["cut off Claude Code on laptop", "working Codex on laptop"]);
    assert_lacks(&shown, "codex-mcp-client");
    let compacted = other.start("compact");
    assert_holds(&compacted, &[RECEIPTS]);

    other.reply("They are in colour.");
    other.end("exit");
    sync(&[&laptop, &vps]);
    assert_eq!(carry_on(&vps, &[])["agent"], "claude-code");
    let brief = codex(&vps, "next").start("startup");
    assert_holds(&brief, &[REFUNDS]);
    assert_lacks(&brief, RECEIPTS);
}

#[test]
fn the_id_shown_for_each_of_two_sessions_on_a_line_takes_up_that_one() {
    for request in [REFUNDS, RECEIPTS] {
        let [laptop] = devices(["laptop"]);
        let second = claude(&laptop, "second");
        second.ask(RECEIPTS);
        claude(&laptop, "first").is_cut_off(REFUNDS, "pay.rs");
        second.is_cut_off(RECEIPTS, "print.rs");

        let shown = laptop.run(&["now"]).out;
        let rows: Vec<_> = shown.lines().collect();
        let pair = rows.windows(2).find(|pair| pair[1].contains(request)).expect(&shown);
        let id = pair[0].split_whitespace().next().unwrap();
        assert_eq!(shown.matches(id).count(), 1, "{shown}");
        assert_eq!(carry_on(&laptop, &["--from", id])["request"], request);
    }
}

#[test]
fn another_device_is_briefed_on_whichever_of_a_lines_two_cut_offs_it_takes_up() {
    for (session, taken, left) in [("first", REFUNDS, RECEIPTS), ("second", RECEIPTS, REFUNDS)] {
        let [laptop, vps] = devices(["laptop", "vps"]);
        claude(&laptop, "first").is_cut_off(REFUNDS, "pay.rs");
        claude(&laptop, "second").is_cut_off(RECEIPTS, "print.rs");
        sync(&[&laptop, &vps]);
        carry_on(&vps, &["--from", session]);

        let brief = codex(&vps, "next").start("startup");
        let (_, work) = brief.split_once("If asked to continue").expect(&brief);
        assert_holds(work, &[&format!("The person asked:\n  > {taken}")]);
        assert_lacks(&brief, &format!("The person asked:\n  > {left}"));
        assert_lacks(&brief, "is not in this work tree");
        assert_eq!(now(&vps, "cutOff"), [left]);
    }
}

#[test]
fn an_agent_that_is_still_in_its_turn_is_nobodys_predecessor() {
    let [laptop] = devices(["laptop"]);
    let other = codex(&laptop, "other");
    other.ask(RECEIPTS);
    other.edit("pay.rs");
    laptop.json(&["lines"]);
    claude(&laptop, "stopped").is_cut_off(REFUNDS, "pay.rs");
    assert_eq!([now(&laptop, "cutOff"), now(&laptop, "working")], [[REFUNDS], [RECEIPTS]]);
}

#[test]
fn unrelated_sessions_do_not_clear_a_cut_off() {
    let [laptop] = devices(["laptop"]);
    claude(&laptop, "stopped").is_cut_off(REFUNDS, "pay.rs");
    let looking = claude(&laptop, "looking");
    looking.start("startup");
    looking.ask("What is in this folder?");
    looking.run("ls");
    assert_eq!(standing(&laptop), ["cut_off", REFUNDS]);
    looking.reply("Two files.");
    looking.end("exit");
    let writing = codex(&laptop, "writing");
    writing.ask(RECEIPTS);
    writing.edit("print.rs");
    writing.reply("Done.");

    assert_eq!(standing(&laptop), ["cut_off", REFUNDS]);
    assert_eq!(line(&laptop, "main")["trail"]["files"], json!(["pay.rs"]));
    assert_eq!(carry_on(&laptop, &[])["agent"], "claude-code");
}

#[test]
fn a_cut_off_is_cleared_by_its_own_session_or_by_a_successor_that_works() {
    let cases = [
        ("stopped", "And round the cents", "print.rs"),
        ("next", "Please continue", "print.rs"),
        ("next", "The till must give money back", "pay.rs"),
    ];
    for (session, request, path) in cases {
        let [laptop] = devices(["laptop"]);
        claude(&laptop, "stopped").is_cut_off(REFUNDS, "pay.rs");
        let next = claude(&laptop, session);
        next.ask(request);
        next.edit(path);
        assert_eq!(standing(&laptop), ["working", REFUNDS], "{request}");
        next.reply("Done.");
        assert!(now(&laptop, "cutOff").is_empty(), "{request}");
        let requests = column(&line(&laptop, "main")["trail"]["requests"], "text");
        assert_eq!(requests, json!([REFUNDS, request]));
    }
}

#[test]
fn a_cut_off_is_cleared_by_a_successor_that_only_finishes_its_task() {
    let [laptop] = devices(["laptop"]);
    let task = laptop.json(&["task", "add", "Refunds"])["id"].take();
    laptop.json(&["--agent", "claude-code", "task", "claim", text(&task)]);
    claude(&laptop, "stopped").is_cut_off(REFUNDS, "pay.rs");
    let next = codex(&laptop, "next");
    next.ask("Continue");
    laptop.json(&["--agent", "codex-mcp-client", "task", "claim", text(&task)]);
    next.reply("It is all there.");
    assert_eq!(now(&laptop, "cutOff"), [REFUNDS]);

    let done = json!({
        "taskId": task,
        "summary": "It is all there.",
        "nextStep": "None",
        "taskTransition": { "kind": "declare_done" },
    });
    laptop.json(&["--agent", "codex-mcp-client", "call", "finalize_work", &done.to_string()]);
    assert!(now(&laptop, "cutOff").is_empty());
}

#[test]
fn a_session_is_taken_up_by_its_clients_id_and_the_other_stays_cut_off() {
    let [laptop, vps] = devices(["laptop", "vps"]);
    let sessions = [claude(&laptop, "7f3a-first"), claude(&laptop, "7f3a-second")];
    sessions[0].ask(REFUNDS);
    sessions[1].is_cut_off(RECEIPTS, "print.rs");
    sessions[0].edit("pay.rs");
    sessions[0].hit_limit();
    assert_eq!(now(&laptop, "cutOff"), [REFUNDS, RECEIPTS]);
    sync(&[&laptop, &vps]);
    let listed = vps.call("list_work_sessions", json!({}))["items"].take();
    assert_eq!(column(&listed, "request"), json!([REFUNDS, RECEIPTS]));
    assert_eq!(listed[1]["session"]["clientId"], "7f3a-second");
    let unclear = vps.run(&["--json", "continue", "codex", "--no-open", "--from", "7f3a"]);
    assert_eq!(unclear.error()["code"], "ambiguous_id");

    carry_on(&vps, &["--from", "7f3a-sec"]);
    let brief = codex(&vps, "next").start("startup");
    assert_holds(&brief, &[RECEIPTS]);
    assert_eq!(column(&line(&vps, "vps")["trail"]["requests"], "text"), json!([RECEIPTS]));
    assert_eq!(now(&vps, "cutOff"), [REFUNDS]);
}

#[test]
fn the_session_that_was_chosen_here_is_the_work_of_the_next() {
    let [laptop] = devices(["laptop"]);
    let ended = claude(&laptop, "ended");
    ended.ask(RECEIPTS);
    ended.edit("print.rs");
    ended.reply("Half of them are.");
    ended.end("exit");
    claude(&laptop, "stopped").is_cut_off(REFUNDS, "pay.rs");
    let chosen = line(&laptop, "ended");
    let choice = json!({ "lineId": chosen["id"], "sessionId": chosen["session"]["id"] });
    laptop.call("record_resume", choice);
    assert_eq!(standing(&laptop), ["ended", RECEIPTS]);

    let next = codex(&laptop, "next");
    next.ask("Mind the printer's width");
    next.run("make");
    assert_eq!(standing(&laptop), ["working", RECEIPTS]);
    assert_eq!(now(&laptop, "cutOff"), [REFUNDS]);
}

#[test]
fn a_request_that_was_stopped_and_cleared_is_not_the_work() {
    const DROPPED: &str = "Rewrite everything in Go";
    let [laptop] = devices(["laptop"]);
    let first = claude(&laptop, "first");
    first.ask(DROPPED);
    first.edit("pay.rs");
    first.end("clear");
    assert_eq!(standing(&laptop), ["ended", ""]);
    assert!(now(&laptop, "cutOff").is_empty());
    let second = claude(&laptop, "second");
    assert_lacks(&(second.start("clear") + &laptop.brief()), DROPPED);

    second.ask(RECEIPTS);
    second.edit("print.rs");
    second.reply("Done.");
    second.ask(DROPPED);
    second.record(&[second.step(0, "abort", json!({}))], false);
    second.end("clear");
    let brief = laptop.brief();
    assert_holds(&brief, &[RECEIPTS]);
    assert_lacks(&brief, DROPPED);
}

#[test]
fn a_request_that_was_stopped_and_corrected_keeps_both() {
    let [laptop] = devices(["laptop"]);
    let agent = claude(&laptop, "one");
    agent.ask(REFUNDS);
    agent.record(&[agent.step(0, "abort", json!({}))], false);
    assert_eq!(standing(&laptop), ["interrupted", REFUNDS]);
    agent.is_cut_off("No, only for cards", "pay.rs");
    agent.end("clear");
    assert_eq!(standing(&laptop), ["cut_off", REFUNDS]);
    assert_holds(&laptop.brief(), &[REFUNDS, "only for cards"]);
}

#[test]
fn two_live_sessions_that_edit_one_file_in_one_work_tree_are_both_told_once() {
    let [laptop] = devices(["laptop"]);
    let one = claude(&laptop, "one");
    let other = codex(&laptop, "other");
    assert_eq!(one.edit("pay.rs") + &other.edit("print.rs"), "");
    let told = other.edit("pay.rs");
    assert_holds(&told, &["Claude Code on laptop is also editing \"pay.rs\"", "this work tree"]);
    assert_holds(&one.read(), &["Codex on laptop is also editing \"pay.rs\""]);
    laptop.json(&["lines"]);
    assert_eq!(one.edit("pay.rs") + &other.read(), "");

    one.hit_limit();
    other.end("exit");
    assert_eq!(codex(&laptop, "later").edit("pay.rs"), "");
}

#[test]
fn a_resumed_session_hears_only_what_is_new_and_a_compacted_one_gets_the_brief() {
    let [laptop] = devices(["laptop"]);
    let agent = claude(&laptop, "one");
    agent.start("startup");
    laptop.json(&["send", "claude", "Old news"]);
    assert_holds(&agent.ask(REFUNDS), &["Old news"]);
    agent.edit("pay.rs");
    agent.hit_limit();
    laptop.json(&["node", "stop"]);
    laptop.json(&["send", "claude", "Mind the schema"]);

    let told = agent.start("resume");
    assert_holds(&told, &["Mind the schema"]);
    [REFUNDS, "Old news"].iter().for_each(|known| assert_lacks(&told, known));
    assert_eq!(agent.start("resume"), "");
    assert_holds(&agent.start("compact"), &[REFUNDS]);
    assert_holds(&claude(&laptop, "unknown").start("resume"), &[REFUNDS]);
}

#[test]
fn a_session_takes_its_words_to_another_branch_also_after_a_restart() {
    let [laptop] = devices(["laptop"]);
    let agent = claude(&laptop, "one");
    agent.ask(REFUNDS);
    agent.plan("Write the test");
    laptop.json(&["node", "stop"]);
    laptop.json(&["status"]);
    git(&laptop.folder, &["switch", "--quiet", "--create", "refunds"]);
    agent.edit("pay.rs");
    agent.hit_limit();
    // Closing it from another branch does not move the cut-off.
    git(&laptop.folder, &["switch", "--quiet", "main"]);
    agent.end("exit");

    let moved = line(&laptop, "refunds");
    assert_eq!([&moved["status"], &moved["request"]], ["cut_off", REFUNDS]);
    assert_eq!(text(&moved["trail"]["plan"]["plan"][0]["text"]), "Write the test");
    assert_eq!(line(&laptop, "main")["status"], "moved");
}
