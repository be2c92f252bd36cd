//! A task that two devices moved in different ways while they were apart.

use serde_json::{Value, json};

use crate::support::{
    Device, column, list, one_in, paired,
    records::{add_task, task},
    text,
};

/// The status that it starts from, and those that the laptop and then the vps give it.
const CASES: [[&str; 3]; 9] = [
    ["todo", "cancelled", "done"],
    ["todo", "blocked", "done"],
    ["todo", "in_review", "done"],
    ["todo", "in_review", "cancelled"],
    ["todo", "blocked", "cancelled"],
    ["todo", "blocked", "in_review"],
    ["todo", "in_progress", "cancelled"],
    ["in_review", "todo", "done"],
    ["blocked", "todo", "cancelled"],
];

fn turn(device: &Device, id: &str, to: &str) {
    let arguments: &[&str] = match (text(&task(device, id)["status"]), to) {
        ("todo", "todo") => return,
        (_, "todo") => &["task", "reopen", id, "Why todo"],
        (_, "in_progress") => &["task", "claim", id],
        (_, "cancelled") => &["task", "cancel", id, "Why cancelled"],
        (_, "in_review") => &["task", "review", id, "Why in_review"],
        ("in_review", "done") => &["task", "approve", id],
        (_, "done") => &["task", "done", id],
        _ => {
            turn(device, id, "in_progress");
            &["checkpoint", "Stuck", "--next", "Wait", "--task", id, "--blocked", "Why blocked"]
        }
    };
    device.json(arguments);
}

fn apart([laptop, vps]: &[Device; 2], work: impl FnOnce()) {
    laptop.json(&["sync"]);
    vps.json(&["sync", "--pause"]);
    work();
    vps.json(&["sync", "--resume"]);
    vps.json(&["sync"]);
}

fn conflicts(device: &Device, id: &str) -> Vec<Value> {
    let all = device.json(&["conflicts"]);
    list(&all["items"]).iter().filter(|it| it["entityId"] == id).cloned().collect()
}

/// Checks that the task has one conflict, between these, and keeps the first.
#[track_caller]
fn keep(device: &Device, id: &str, [kept, other]: [&str; 2]) {
    let all = conflicts(device, id);
    let [conflict] = &all[..] else { panic!("{kept} against {other}: {all:#?}") };
    let versions = list(&conflict["versions"]);
    let values = column(&conflict["versions"], "value");
    assert!(values == json!([kept, other]) || values == json!([other, kept]), "{conflict}");
    let status = &task(device, id)["status"];
    assert!(versions.iter().all(|it| it["current"] == (it["value"] == *status)), "{conflict}");
    assert!(versions.iter().all(|it| it["keepable"] == true), "{conflict}");
    let index = usize::from(values[1] == kept).to_string();
    device.json(&["conflicts", "resolve", text(&conflict["id"]), "--keep", &index]);
}

#[test]
fn two_moves_are_one_conflict_and_either_choice_holds_on_both_devices() {
    let devices = paired(["laptop", "vps"]);
    let [laptop, vps] = &devices;
    let mut tasks = Vec::new();
    let cases = CASES.into_iter().flat_map(|[start, one, other]| {
        let orders = [[one, other], [other, one]];
        orders.into_iter().flat_map(move |moves| orders.map(|choice| (start, moves, choice)))
    });
    // Each pair has four cases, so this takes every pair, and every order and choice in turn.
    for (start, moves, choice) in one_in(3, cases) {
        let id = add_task(laptop, "Work");
        turn(laptop, &id, start);
        tasks.push((id, moves, choice));
    }
    apart(&devices, || {
        for (id, moves, _) in &tasks {
            devices.iter().zip(moves).for_each(|(device, to)| turn(device, id, to));
        }
    });
    tasks.iter().for_each(|(id, _, choice)| keep(vps, id, *choice));
    vps.json(&["sync"]);

    for device in &devices {
        assert_eq!(device.json(&["conflicts"])["total"], 0);
        for (id, moves, [kept, _]) in &tasks {
            let now = task(device, id);
            assert_eq!(now["status"], kept.replace("in_progress", "todo"), "{moves:?}");
            let has_reason = ["cancelled", "in_review", "blocked"].contains(kept);
            assert_eq!(now["statusReason"], json!(has_reason.then(|| format!("Why {kept}"))));
        }
    }
    assert_eq!(laptop.digest(), vps.digest());
}

#[test]
fn opposite_choices_are_a_conflict_again_and_moving_on_ends_it() {
    let devices = paired(["laptop", "vps"]);
    let [laptop, vps] = &devices;
    let ids = ["Chosen twice", "Reopened"].map(|title| add_task(laptop, title));
    apart(&devices, || {
        for id in &ids {
            turn(laptop, id, "cancelled");
            turn(vps, id, "done");
        }
    });
    let [chosen, reopened] = &ids;
    apart(&devices, || {
        keep(laptop, chosen, ["done", "cancelled"]);
        keep(vps, chosen, ["cancelled", "done"]);
    });
    keep(laptop, chosen, ["done", "cancelled"]);
    turn(laptop, reopened, "todo");
    laptop.json(&["sync"]);
    assert_eq!(vps.json(&["conflicts"])["total"], 0);
    assert!(task(vps, chosen)["completionCheckpointId"].is_string());
}

#[test]
fn keeping_a_review_does_not_let_its_author_approve_it() {
    let devices = paired(["laptop", "vps"]);
    let [laptop, vps] = &devices;
    let id = add_task(laptop, "Work");
    apart(&devices, || {
        laptop.json(&["--agent", "codex", "task", "review", &id, "Look"]);
        turn(vps, &id, "cancelled");
    });
    keep(laptop, &id, ["in_review", "cancelled"]);
    let approval = json!({ "taskId": id, "note": "Fine" });
    assert_eq!(laptop.mcp("codex").refusal("approve_task", approval), "self_verification_rejected");
}
