//! A second id is not taken for the words that follow the first.

use serde_json::json;

use crate::support::{
    Device,
    records::{add_task, refused, task},
    text,
    work::assert_holds,
};

#[test]
fn a_second_id_is_refused_and_nothing_is_written() {
    let laptop = Device::with_project("laptop");
    let kinds = [
        ("create_task", "task done,task review,task approve,task cancel,task reopen"),
        ("propose_decision", "decision accept,decision reject,decision revoke,decision supersede"),
        ("open_blocker", "blocker resolve,blocker mitigate,blocker accept-risk,blocker reopen"),
        ("propose_approval", "approve,reject"),
        ("remember", "forget"),
        ("create_content", "library revise"),
        ("record_lesson", "lesson retire"),
    ];
    for (operation, commands) in kinds {
        let [first, second] = ["The first of two", "Another of them"].map(|words| {
            let fields =
                ["title", "body", "content", "text", "rationale"].map(|name| (name, words));
            let made =
                laptop.call(operation, fields.into_iter().chain([("kind", "note")]).collect());
            text(&made.get("item").unwrap_or(&made)["id"]).to_owned()
        });
        for command in commands.split(',') {
            for words in [&second, &second[..8], &format!("{second:.8} {first:.8}")] {
                let arguments = Vec::from_iter(command.split(' ').chain([first.as_str(), words]));
                assert_holds(&refused(&laptop, &arguments), &[&second[..8], "once for each id"]);
            }
        }
    }
}

#[test]
fn a_commit_or_a_sentence_with_an_id_is_still_words() {
    let laptop = Device::with_project("laptop");
    let [first, second] = ["First", "Second"].map(|title| add_task(&laptop, title));
    refused(&laptop, &["checkpoint", &first, "--next", "Go on"]);
    laptop.json(&["task", "done", &first, "3f2a9c1"]);
    let reason = format!("Same as {first}");
    laptop.json(&["task", "cancel", &second, &reason]);
    assert_eq!(task(&laptop, &second)["statusReason"], json!(reason));
}
