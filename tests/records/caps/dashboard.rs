//! The dashboard counts what it does not list.

use serde_json::json;

use super::{page, tasks};
use crate::support::{
    Device, list, text,
    work::{assert_holds, clones, write},
};

fn needs_you(count: u64) -> String {
    format!("<h2>Needs you</h2><span class=\"count\">{count}</span>")
}

#[test]
fn needs_you_counts_all_that_waits() {
    let laptop = Device::with_project("laptop");
    let message = |to, kind| move |_| json!({ "to": to, "kind": kind, "body": "Well?" });
    laptop.make("claude", "send_message", 1, message("operator", "review"));
    laptop.make("claude", "send_message", 25, message("operator", "question"));
    laptop.make("operator", "send_message", 21, message("*", "question"));
    assert_holds(&page(&laptop, ""), &[&needs_you(26), "20 more of the kind"]);
    assert_holds(&laptop.run(&["now"]).out, &["question: 5 more, 25 in all"]);

    laptop.make("claude", "propose_decision", 22, |_| json!({ "title": "Rent", "body": "b" }));
    laptop.make(
        "claude",
        "create_board_card",
        23,
        |_| json!({ "title": "Pay", "needsOwner": true }),
    );
    let saved = laptop.make(
        "claude",
        "save_checkpoint",
        1,
        |_| json!({ "summary": "Did", "nextStep": "Do" }),
    );
    for (to, count) in [("operator", 1), ("*", 21)] {
        let handoff = |_| json!({ "checkpointId": saved[0], "to": to });
        laptop.make("claude", "create_handoff_delivery", count, handoff);
    }
    let standing = laptop.call("get_standing", json!({}));
    let counts = json!({ "question": 25, "review": 1, "handoff": 1, "decision": 22, "card": 23 });
    assert_eq!(standing["needCounts"], counts);
    assert_eq!(list(&standing["needsYou"]).len(), 62);
    assert_holds(&laptop.dashboard().get("/").body, &["<b>25</b>", "<b>23</b>"]);
}

#[test]
fn needs_you_counts_the_stale_checks_that_it_does_not_list() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    for number in 0..7 {
        laptop.json(&["run", "--", "true", &number.to_string()]);
    }
    write(&laptop.folder, "a.txt", "b\n");
    assert_holds(&page(&laptop, ""), &[&needs_you(7), "2 more of the kind"]);
}

#[test]
fn a_task_shows_its_own_blocker_among_many_and_counts_what_it_cuts() {
    let laptop = Device::with_project("laptop");
    let dependencies = tasks(&laptop, 52);
    let task = super::task(&laptop, json!({ "title": "Ship", "dependencyTaskIds": dependencies }));
    laptop.make("claude", "open_blocker", 205, |_| json!({ "title": "Elsewhere", "body": "b" }));
    laptop.call("open_blocker", json!({ "title": "No host", "body": "b", "taskId": task }));
    laptop.make("claude", "save_work_draft", 21, |at| {
        json!({
            "agent": format!("agent{at}"),
            "taskId": task,
            "summary": "Half",
            "nextAction": "Rest",
        })
    });
    let shown = page(&laptop, &format!("/tasks/{}", text(&task)));
    assert_holds(
        &shown,
        &["No host", "50 of 52 are shown", "20 of 21 are shown", "Only the newest open tasks"],
    );
    assert!(!shown.contains("Elsewhere"));
}

#[test]
fn a_card_shows_the_newest_of_its_history() {
    let laptop = Device::with_project("laptop");
    let card = laptop.call("create_board_card", json!({ "title": "Pay" }))["id"].take();
    let rename = |at| json!({ "cardId": card, "title": format!("Pay {at}") });
    laptop.make("claude", "update_board_card", 31, rename);
    laptop.make("the-last-editor", "update_board_card", 1, |_| rename(99));
    let shown = page(&laptop, &format!("/board/{}", text(&card)));
    assert_holds(&shown, &["the-last-editor", "30 of 33 are shown"]);
}
