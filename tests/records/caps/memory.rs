//! Old tasks, errors and relations are found behind many newer ones.

use std::fs;

use serde_json::json;

use super::{claim, finish, task, tasks};
use crate::support::{Device, column, list, text, work::assert_holds};

#[test]
fn a_handoff_keeps_old_active_tasks_and_names_the_lists_that_it_cuts() {
    let laptop = Device::with_project("laptop");
    let old = tasks(&laptop, 3);
    claim(&laptop, "codex", &old[..1]);
    finish(&laptop, "claude", &tasks(&laptop, 210));
    finish(&laptop, "claude", &old[2..]);
    let handoff = laptop.call("agent_handoff", json!({}));
    assert_eq!(column(&handoff["active_tasks"], "id"), json!(old[..2]));
    assert_eq!(handoff["recent_completed_tasks"][0]["id"], old[2]);
    assert_eq!(handoff["truncated"], json!(["recent_completed_tasks", "relevant_graph"]));

    tasks(&laptop, 110);
    let handoff = laptop.call("agent_handoff", json!({}));
    assert_eq!(handoff["active_tasks"][0]["id"], old[0]);
    assert_eq!(handoff["truncated"][0], "active_tasks");
    let of_codex = laptop.call("agent_handoff", json!({ "from_agent": "codex" }));
    assert_eq!(column(&of_codex["active_tasks"], "id"), json!(old[..1]));

    let folder = laptop.call("export_docs", json!({}))["directory"].take();
    let read = |name| fs::read_to_string(format!("{}/{name}", text(&folder))).unwrap();
    assert_holds(&read("HANDOFF.md"), &["There are more in TIMELINE.md."]);
    assert_holds(&read("TIMELINE.md"), &["Older events are left out"]);
}

#[test]
fn a_handoff_of_one_agent_says_when_it_stopped_looking() {
    let laptop = Device::with_project("laptop");
    let report = |_| json!({ "summary": "Did", "nextStep": "Do" });
    laptop.make("codex", "save_checkpoint", 1, report);
    laptop.make("claude", "save_checkpoint", 2010, report);
    let handoff = laptop.call("agent_handoff", json!({ "from_agent": "codex" }));
    assert_holds(text(&handoff["notices"][0]), &["Only the newest 2001 checkpoint records"]);
}

#[test]
fn relations_are_found_beyond_twenty_thousand_edges() {
    let laptop = Device::with_project("laptop");
    laptop.make("claude", "record_decision", 21, |at| {
        let files = Vec::from_iter((0..960).map(|file| format!("{at}/{file}")));
        json!({ "title": "Split", "decision": "So", "files": files })
    });
    let error = json!({ "title": "Crash", "error": "It crashed", "solution": "Restart" });
    let error = laptop.call("record_error", error)["id"].take();

    let solved = laptop.call("relations_query", json!({ "relation": "RESOLVED_BY" }));
    assert_eq!(column(&solved, "source_id"), json!([error]));
    assert_eq!(laptop.call("relations_query", json!({ "offset": 21 * 960 })), solved);
    let first = laptop.run(&["call", "relations_query", "{}"]).succeeded();
    assert_holds(&first.err, &["There are newer edges. Call again with offset 30"]);
}

#[test]
fn an_error_in_a_file_reaches_the_brief_after_many_tasks_changed_that_file() {
    let laptop = Device::with_project("laptop");
    let error = json!({ "title": "Overflow", "error": "Too large", "files": ["a/b.c"] });
    let error = laptop.call("record_error", error)["id"].take();
    let others = tasks(&laptop, 25);
    claim(&laptop, "claude", &others);
    let done =
        |task| json!({ "taskId": task, "summary": "Done", "filesChanged": [{ "path": "a/b.c" }] });
    laptop.call_each("claude", "finish_task", others.iter().map(done));

    let task = task(&laptop, json!({ "title": "Tidy a/b.c" }));
    let brief = laptop.call("get_resume_brief", json!({ "taskId": task, "format": "json" }));
    assert!(list(&brief["knownErrors"]).iter().any(|it| it["id"] == error), "{brief}");
}
