//! Unread and unanswered mail is found behind any amount of other mail.

use serde_json::{Value, json};

use super::{handover, json_brief};
use crate::support::{
    Device, list, paired,
    work::{assert_holds, clones},
};

fn send(device: &Device, to: &str, kind: &str, count: usize) -> Vec<Value> {
    let message = |at| json!({ "to": to, "kind": kind, "body": format!("{kind} number {at}.") });
    device.make("claude", "send_message", count, message)
}

fn read(device: &Device, messages: &[Value]) {
    let receipts = messages.iter().map(|id| json!({ "messageId": id }));
    device.call_each("codex", "acknowledge_message", receipts);
}

fn unread_in_brief(device: &Device) -> Vec<Value> {
    let brief = json_brief(device, "codex");
    let unread = list(&brief["inbox"]).iter().filter(|it| it["acknowledgedAt"].is_null());
    unread.map(|it| it["message"]["id"].clone()).collect()
}

#[test]
fn a_question_stays_in_the_handover_until_it_is_answered() {
    let laptop = Device::with_project("laptop");
    let question = send(&laptop, "codex", "question", 1).remove(0);
    send(&laptop, "codex", "note", 510);
    assert_holds(&handover(&laptop), &["Open questions", "question number 0."]);

    let answer = json!({ "agent": "codex", "messageId": question, "note": "Yes" });
    laptop.call("resolve_message_attention", answer);
    assert!(!handover(&laptop).contains("Open questions"));
}

#[test]
fn the_handover_counts_what_it_does_not_list() {
    let laptop = Device::with_project("laptop");
    send(&laptop, "codex", "question", 31);
    super::tasks(&laptop, 32);
    laptop.make("claude", "open_blocker", 33, |_| json!({ "title": "No host", "body": "b" }));
    assert_holds(
        &handover(&laptop),
        &[
            "1 more; see `malote dashboard`",
            "2 more; see `malote task list`",
            "3 more; see `malote blocker list`",
        ],
    );
}

#[test]
fn an_unread_broadcast_is_found_behind_any_number_that_were_read() {
    let laptop = Device::with_project("laptop");
    let all = send(&laptop, "*", "note", 540);
    let skipped = [0, 7, 8, 539];
    // In no order, so that streaks grow at both ends and join.
    let order = (0..all.len()).map(|at| at * 77 % all.len()).filter(|at| !skipped.contains(at));
    read(&laptop, &Vec::from_iter(order.map(|at| all[at].clone())));
    assert_eq!(unread_in_brief(&laptop), skipped.map(|at| all[at].clone()));
    laptop.json(&["verify"]);
}

#[test]
fn a_broadcast_that_arrives_late_is_unread_among_those_that_were_read() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    laptop.json(&["sync"]);
    vps.json(&["sync", "--pause"]);
    read(&laptop, &send(&laptop, "*", "note", 2));
    let late = send(&vps, "*", "note", 1);
    read(&laptop, &send(&laptop, "*", "note", 2));
    vps.json(&["sync", "--resume"]);
    vps.json(&["sync"]);
    laptop.json(&["sync"]);
    assert_eq!(unread_in_brief(&laptop), late);
    assert_eq!(laptop.digest(), vps.digest());
}

#[test]
fn the_brief_counts_the_questions_that_it_does_not_list() {
    let laptop = Device::with_project("laptop");
    send(&laptop, "codex", "question", 53);
    assert_eq!(json_brief(&laptop, "codex")["omitted"]["attention"], 3);
}

#[test]
fn a_hook_counts_the_mail_that_it_does_not_tell() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    laptop.hook("claude", "SessionStart", json!({}));
    let note = |_| json!({ "to": "claude", "body": "Mind the cart" });
    laptop.make("codex", "send_message", 8, note);
    assert_holds(&laptop.edit("a.txt", "b\n"), &["Older unread mail: 3", "Mind the cart"]);
}
