//! The rules of tasks, checkpoints and drafts on one device.

use serde_json::{Value, json};

use super::world::World;
use crate::support::column;

fn finalize(task: &Value, transition: Value) -> Value {
    json!({
        "taskId": task,
        "summary": "Summed up",
        "nextStep": "Next",
        "taskTransition": transition,
    })
}

#[test]
fn a_task_goes_through_its_whole_lifecycle() {
    let (mut world, [node]) = World::with(["laptop"]);
    let task = world.add_task("Work");
    let id = json!({ "taskId": task });
    let reopen = json!({ "taskId": task, "note": "Again" });
    assert_eq!(world.task(node, &task)["version"], 0);
    assert_eq!(world.refusal(node, "a", "reopen_task", reopen.clone()), "task_open");
    assert_eq!(
        world.refusal(node, "a", "finalize_work", finalize(&task, json!({ "kind": "release" }))),
        "lease_required"
    );
    assert_eq!(
        world.refusal(node, "a", "claim_task", json!({ "taskId": task, "expectedVersion": 1 })),
        "version_conflict"
    );
    let first_claim =
        world.ok(node, "a", "claim_task", json!({ "taskId": task, "expectedVersion": 0 }));
    assert_eq!(first_claim["version"], 1);
    assert_eq!(world.refusal(node, "b", "release_task", id.clone()), "lease_inactive");
    let finalized =
        world.ok(node, "a", "finalize_work", finalize(&task, json!({ "kind": "keep_claimed" })));
    assert_eq!(finalized["task"]["version"], 1);

    assert_eq!(
        world.refusal(
            node,
            "a",
            "finalize_work",
            finalize(&task, json!({ "kind": "declare_blocked" }))
        ),
        "invalid_input"
    );
    let blocked = world.ok(
        node,
        "a",
        "finalize_work",
        finalize(
            &task,
            json!({ "kind": "declare_blocked", "reason": "No key", "retainLease": true }),
        ),
    );
    assert_eq!(
        [
            &blocked["task"]["status"],
            &blocked["task"]["blockedReason"],
            &blocked["task"]["assignee"]
        ],
        ["blocked", "No key", "a"]
    );
    assert_eq!(world.refusal(node, "b", "claim_task", id.clone()), "lease_held");
    assert_eq!(world.refusal(node, "a", "claim_task", id.clone()), "task_closed");
    assert_eq!(world.refusal(node, "a", "release_task", id.clone()), "task_closed");
    let reopened = world.ok(node, "a", "reopen_task", reopen.clone());
    assert_eq!(
        (&reopened["status"], &reopened["blockedReason"]),
        (&json!("in_progress"), &Value::Null)
    );

    let done =
        world.ok(node, "a", "finalize_work", finalize(&task, json!({ "kind": "declare_done" })));
    assert_eq!(
        (&done["task"]["completionCheckpointId"], &done["task"]["assignee"]),
        (&done["checkpoint"]["id"], &Value::Null)
    );
    assert_eq!(world.refusal(node, "b", "claim_task", id.clone()), "task_closed");
    let reopened = world.ok(node, "b", "reopen_task", reopen);
    assert_eq!(
        [&reopened["status"], &reopened["completionCheckpointId"], &reopened["version"]],
        [&json!("todo"), &Value::Null, &json!(5)]
    );

    let events = world.ok(node, "a", "get_task_events", id);
    assert_eq!(
        column(&events, "fromStatus"),
        json!(["in_progress", "blocked", "in_progress", "done"])
    );
    assert_eq!(column(&events, "toStatus"), json!(["blocked", "in_progress", "done", "todo"]));
    assert_eq!(column(&events, "note"), json!(["No key", "Again", "Summed up", "Again"]));
}

#[test]
fn ready_tasks_follow_their_dependencies_and_come_most_urgent_first() {
    let (mut world, [node]) = World::with(["laptop"]);
    let base = world.add_task("Base");
    let urgent = world.ok(
        node,
        "a",
        "create_task",
        json!({ "title": "Urgent", "priority": "urgent", "dependencyTaskIds": [base, base] }),
    );
    assert_eq!(urgent["dependencyTaskIds"], json!([base]));
    world.ok(node, "a", "create_task", json!({ "title": "High", "priority": "high" }));
    let ready = |world: &mut World| {
        column(&world.ok(node, "a", "list_tasks", json!({ "ready": true }))["items"], "title")
    };
    assert_eq!(ready(&mut world), json!(["High", "Base"]));
    assert_eq!(
        world.refusal(node, "a", "claim_task", json!({ "taskId": urgent["id"] })),
        "dependency_unmet"
    );

    world.ok(node, "a", "claim_task", json!({ "taskId": base }));
    world.ok(node, "a", "finalize_work", finalize(&base, json!({ "kind": "declare_done" })));
    assert_eq!(ready(&mut world), json!(["Urgent", "High"]));
    assert_eq!(
        column(&world.ok(node, "a", "list_tasks", json!({ "status": "done" }))["items"], "title"),
        json!(["Base"])
    );
    world.ok(node, "a", "reopen_task", json!({ "taskId": base, "note": "Not quite" }));
    assert_eq!(ready(&mut world), json!(["High", "Base"]));
}

#[test]
fn an_edit_replaces_what_it_names_and_null_clears_a_description() {
    let (mut world, [node]) = World::with(["laptop"]);
    let contract = json!({
        "title": "T",
        "description": "D",
        "acceptanceCriteria": [{ "id": "c1", "description": "One" }, { "description": "Two" }],
        "expectedOutputs": [{ "title": "File" }],
    });
    let task = world.ok(node, "a", "create_task", contract);
    assert_eq!(
        [
            &task["acceptanceCriteria"][0]["id"],
            &task["expectedOutputs"][0]["kind"],
            &task["priority"]
        ],
        ["c1", "file_path", "medium"]
    );
    assert_eq!(task["acceptanceCriteria"][1]["id"].as_str().unwrap().len(), 36);
    let edited = world.ok(
        node,
        "b",
        "update_task_contract",
        json!({
            "taskId": task["id"],
            "description": null,
            "title": null,
            "acceptanceCriteria": [],
        }),
    );
    assert_eq!(
        (edited.get("description"), &edited["acceptanceCriteria"], &edited["version"]),
        (None, &json!([]), &json!(1))
    );
    assert_eq!(
        (&edited["title"], &edited["expectedOutputs"]),
        (&task["title"], &task["expectedOutputs"])
    );
}

#[test]
fn a_key_replays_its_checkpoint_before_any_other_check() {
    let (mut world, [node]) = World::with(["laptop"]);
    let task = world.add_task("Work");
    world.ok(node, "a", "claim_task", json!({ "taskId": task }));
    let mut work = finalize(&task, json!({ "kind": "release" }));
    work["idempotencyKey"] = json!("token=1");
    work["delivery"] = json!({ "to": "b" });
    work["expectedRevision"] = json!(1);
    assert_eq!(world.refusal(node, "a", "finalize_work", work.clone()), "revision_conflict");
    work["expectedRevision"] = json!(0);
    let first = world.ok(node, "a", "finalize_work", work.clone());
    assert_eq!(first["checkpoint"]["revision"], 1);

    let entries = world.entries(node);
    assert_eq!(world.ok(node, "a", "finalize_work", work.clone()), first);
    assert_eq!(world.refusal(node, "a", "save_checkpoint", work.clone()), "idempotency_conflict");
    work["summary"] = json!("Other");
    assert_eq!(world.refusal(node, "a", "finalize_work", work), "idempotency_conflict");
    assert_eq!(world.entries(node), entries);
    // Keys are not masked, or these two would be one.
    world.ok(
        node,
        "a",
        "save_checkpoint",
        json!({ "idempotencyKey": "token=2", "summary": "s", "nextStep": "n" }),
    );
}

#[test]
fn a_request_sent_again_after_a_power_cut_gets_its_reply_and_writes_nothing() {
    let (mut world, [node]) = World::with(["laptop"]);
    let replies = [(); 2].map(|()| {
        let call =
            world.begin(node, "a", "create_task", json!({ "title": "Once" }), Some(u128::MAX));
        let reply = world.finish(call).result.unwrap();
        world.cut_power(node);
        world.boot(node);
        reply
    });
    assert_eq!(replies[0], replies[1]);
    assert_eq!(world.ok(node, "a", "list_tasks", json!({}))["total"], 1);
}

#[test]
fn a_draft_is_versioned_per_agent_and_finalizing_discards_it_or_does_nothing() {
    let (mut world, [node]) = World::with(["laptop"]);
    let task = world.add_task("Work");
    let draft = |expected: u64| {
        json!({
            "taskId": task,
            "summary": "Half",
            "nextAction": "Rest",
            "expectedVersion": expected,
        })
    };
    assert_eq!(world.refusal(node, "a", "save_work_draft", draft(1)), "version_conflict");
    assert_eq!(world.ok(node, "a", "save_work_draft", draft(0))["version"], 0);
    let saved = world.ok(node, "a", "save_work_draft", draft(0));
    assert_eq!((&saved["version"], &saved["status"]), (&json!(1), &json!("undelivered")));
    assert_eq!(world.ok(node, "b", "get_work_drafts", json!({ "taskId": task })), Value::Null);
    assert_eq!(
        world.ok(node, "b", "get_work_drafts", json!({ "allAgents": true })),
        json!([saved])
    );
    assert_eq!(
        world.refusal(node, "b", "discard_work_draft", json!({ "taskId": task })),
        "not_found"
    );

    let mut work = finalize(&task, json!({ "kind": "release" }));
    work["draftId"] = saved["id"].clone();
    assert_eq!(world.refusal(node, "a", "finalize_work", work.clone()), "invalid_input");
    work["discardDraft"] = json!(true);
    work["expectedDraftVersion"] = json!(0);
    assert_eq!(world.refusal(node, "a", "finalize_work", work.clone()), "version_conflict");
    work["expectedDraftVersion"] = json!(1);
    assert_eq!(world.refusal(node, "a", "finalize_work", work.clone()), "lease_required");
    assert_eq!(world.ok(node, "a", "get_work_drafts", json!({ "taskId": task })), saved);
    world.ok(node, "a", "claim_task", json!({ "taskId": task }));
    assert_eq!(world.ok(node, "a", "finalize_work", work)["draftDiscarded"], true);
    assert_eq!(world.ok(node, "a", "get_work_drafts", json!({})), json!([]));
}

#[test]
fn projects_are_isolated_and_searched_literally() {
    let (mut world, [node]) = World::with(["laptop"]);
    let task = world.add_task("Cut 100% of the AÇÃO");
    let other = world.ok(
        node,
        "a",
        "create_project",
        json!({ "name": "Other", "objective": "ação", "workspacePath": "/srv/other" }),
    );
    assert_eq!((&other["workspacePath"], &other["revision"]), (&json!("/srv/other"), &json!(0)));
    assert_eq!(
        world.refusal(node, "a", "get_task", json!({ "projectId": other["id"], "taskId": task })),
        "not_found"
    );
    world.ok(
        node,
        "a",
        "send_message",
        json!({ "to": "b", "body": format!("{}ação{}", "<".repeat(40), ">".repeat(60)) }),
    );

    let hits = world.ok(node, "a", "search_projects", json!({ "query": "Ação" }));
    assert_eq!(column(&hits, "kind"), json!(["project", "task", "message"]));
    assert_eq!(hits[2]["excerpt"], format!("{}ação{}", "<".repeat(30), ">".repeat(50)));
    assert_eq!(world.ok(node, "a", "search_projects", json!({ "query": "1.0%" })), json!([]));
    let whole = world.ok(node, "a", "get_project", json!({}));
    assert_eq!(
        (column(&whole["tasks"], "id"), column(&whole["messages"], "to")),
        (json!([task]), json!(["b"]))
    );
}
