//! What a change reaches, however far away that is.

use serde_json::{Value, json};

use super::{claim, page, task};
use crate::support::{Device, column, text, work::assert_holds};

fn impact(device: &Device, kind: &str, id: &Value) -> Value {
    device.call("analyze_graph_impact", json!({ "entityType": kind, "entityId": id }))
}

fn dependent(device: &Device, title: &str, dependency: &Value) -> Value {
    task(device, json!({ "title": title, "dependencyTaskIds": [dependency] }))
}

/// Takes up a task, which then comes to depend on another.
fn started_dependent(device: &Device, dependency: &Value) -> Value {
    let started = task(device, json!({ "title": "Started" }));
    claim(device, "codex", std::slice::from_ref(&started));
    device.call(
        "update_task_contract",
        json!({ "taskId": started, "dependencyTaskIds": [dependency] }),
    );
    started
}

#[test]
fn a_change_travels_one_way_along_each_kind_of_edge() {
    let laptop = Device::with_project("laptop");
    let base = task(&laptop, json!({ "title": "Base" }));
    let sibling = dependent(&laptop, "Sibling", &base);
    started_dependent(&laptop, &base);
    let blocker =
        laptop.call("open_blocker", json!({ "title": "No host", "body": "b", "taskId": sibling }));
    let decision = laptop.call("record_decision", json!({ "title": "Rent", "decision": "So" }));
    let document = |title, relations: &[(&str, &str, &Value)]| {
        let mut made = laptop.call("create_content", json!({ "title": title, "body": "b" }));
        for (kind, target, id) in relations {
            let source = &made["revision"]["id"];
            let relation = json!({
                "sourceRevisionId": source, "kind": kind, "targetType": target, "targetId": id,
            });
            laptop.call("add_content_relation", relation);
        }
        made["item"]["id"].take()
    };
    let plan = document(
        "Plan",
        &[("supports", "decision", &decision["id"]), ("required_input", "task", &sibling)],
    );
    let report = document("Report", &[("produced_output", "task", &sibling)]);

    let reached = |kind, id| column(&impact(&laptop, kind, id)["impactedEntities"], "label");
    assert_eq!(reached("task", &base), json!(["Started", "Sibling", "Report"]));
    assert_eq!(reached("task", &sibling), json!(["Report"]));
    assert_eq!(impact(&laptop, "task", &sibling)["riskLevel"], "medium");
    assert_eq!(reached("blocker", &blocker["id"]), json!(["Sibling", "Report"]));
    assert_eq!(reached("decision", &decision["id"]), json!(["Plan", "Sibling", "Report"]));
    assert_eq!(reached("content", &plan), json!(["Sibling", "Report"]));
    assert_eq!(reached("content", &report), json!([]));
}

#[test]
fn the_only_critical_task_comes_first_however_far_it_is() {
    let laptop = Device::with_project("laptop");
    let base = task(&laptop, json!({ "title": "Base" }));
    laptop.make(
        "claude",
        "create_task",
        30,
        |_| json!({ "title": "Near", "dependencyTaskIds": [base] }),
    );
    let end = (0..11).fold(base.clone(), |last, _| dependent(&laptop, "Link", &last));
    let started = started_dependent(&laptop, &end);

    let first = impact(&laptop, "task", &base)["impactedEntities"][0].take();
    assert_eq!(
        [&first["id"], &first["severity"], &first["distance"]],
        [&started, &json!("critical"), &json!(12)]
    );
    let shown = page(&laptop, &format!("/graph?node={}", text(&base)));
    let (_, list) = shown.split_once("<h2>Impact</h2>").unwrap();
    assert_holds(list, &["25 of 42 are shown", "Started"]);
}
