//! Rules that one device enforces, broken by two that are apart.

use serde_json::{Value, json};

use super::world::World;
use crate::support::{column, list};

pub fn only_conflict(world: &mut World) -> Value {
    world.assert_converged();
    let conflicts = world.ok(0, "operator", "list_conflicts", json!({}));
    let [conflict] = list(&conflicts["items"]) else { panic!("{conflicts}") };
    conflict.clone()
}

pub fn resolve(world: &mut World, conflict: &Value, keep: Option<usize>) {
    world.ok(
        1,
        "operator",
        "resolve_conflict",
        json!({ "conflictId": conflict["id"], "keep": keep }),
    );
    world.settle();
    world.assert_converged();
    assert_eq!(world.ok(0, "operator", "list_conflicts", json!({}))["total"], 0);
}

#[test]
fn finishing_beats_a_later_claim_that_had_not_heard_of_it() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    let task = world.add_task("Work");
    world.separate(laptop, vps);
    world.ok(laptop, "claude", "claim_task", json!({ "taskId": task }));
    world.ok(
        laptop,
        "claude",
        "finalize_work",
        json!({
            "taskId": task,
            "summary": "s",
            "nextStep": "n",
            "taskTransition": { "kind": "declare_done" },
        }),
    );
    world.pass(1);
    world.ok(vps, "codex", "claim_task", json!({ "taskId": task }));
    world.ok(
        vps,
        "codex",
        "save_checkpoint",
        json!({ "taskId": task, "summary": "In vain", "nextStep": "n" }),
    );
    world.reunite();

    let conflict = only_conflict(&mut world);
    assert_eq!(
        (column(&conflict["versions"], "value"), column(&conflict["versions"], "current")),
        (json!(["done", "in_progress"]), json!([true, false]))
    );
    let reply = world.reply(vps, "codex", "list_checkpoints", json!({}));
    assert!(reply.notes[0].contains("it is now done"));
    let checkpoints = reply.result.unwrap()["items"].take();
    assert_eq!(
        (column(&checkpoints, "summary"), column(&checkpoints, "contested")),
        (json!(["In vain", "s"]), json!([true, false]))
    );
    resolve(&mut world, &conflict, None);
}

#[test]
fn a_dependency_cycle_made_in_halves_is_a_conflict_until_it_is_broken() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    let first = world.add_task("First");
    let second = world.add_task("Second");
    world.separate(laptop, vps);
    world.ok(
        laptop,
        "a",
        "update_task_contract",
        json!({ "taskId": first, "dependencyTaskIds": [second] }),
    );
    world.pass(1);
    world.ok(
        vps,
        "b",
        "update_task_contract",
        json!({ "taskId": second, "dependencyTaskIds": [first] }),
    );
    world.reunite();

    let conflict = only_conflict(&mut world);
    assert_eq!(conflict["kind"], "dependency_cycle");
    assert_eq!(world.ok(laptop, "a", "list_tasks", json!({ "ready": true }))["total"], 0);
    resolve(&mut world, &conflict, None);
    assert_eq!(
        column(&world.ok(laptop, "a", "list_tasks", json!({ "ready": true }))["items"], "title"),
        json!(["Second"])
    );
}

#[test]
fn the_same_words_on_two_devices_are_no_conflict_and_one_key_makes_one_checkpoint() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    let task = world.add_task("Work");
    world.separate(laptop, vps);
    for node in [laptop, vps] {
        world.ok(
            node,
            "claude",
            "update_task_contract",
            json!({ "taskId": task, "title": "Renamed", "priority": "low" }),
        );
        world.ok(
            node,
            "claude",
            "save_checkpoint",
            json!({ "idempotencyKey": "k", "summary": "s", "nextStep": "n" }),
        );
    }
    world.reunite();
    world.assert_converged();
    assert_eq!(world.ok(vps, "claude", "list_conflicts", json!({}))["total"], 0);
    assert_eq!(world.ok(vps, "claude", "list_checkpoints", json!({}))["total"], 1);
    assert_eq!(world.task(vps, &task)["version"], 2);
}

#[test]
fn drafts_of_one_name_on_two_devices_are_both_kept() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    world.separate(laptop, vps);
    for (node, summary) in [(laptop, "On the laptop"), (vps, "On the vps")] {
        world.ok(
            node,
            "claude",
            "save_work_draft",
            json!({ "summary": summary, "nextAction": "n" }),
        );
        world.pass(1);
    }
    world.reunite();
    let conflict = only_conflict(&mut world);
    assert_eq!(
        column(&column(&conflict["versions"], "value"), "summary"),
        json!(["On the laptop", "On the vps"])
    );
    resolve(&mut world, &conflict, Some(0));
    assert_eq!(
        column(&world.ok(laptop, "claude", "get_work_drafts", json!({})), "summary"),
        json!(["On the laptop"])
    );
}

#[test]
fn either_version_of_a_field_can_be_kept_and_a_new_edit_settles_it_too() {
    for keep in [Some(0), Some(1), None] {
        let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
        let task = world.add_task("Work");
        world.separate(laptop, vps);
        for (node, priority) in [(laptop, "low"), (vps, "urgent")] {
            world.ok(
                node,
                "a",
                "update_task_contract",
                json!({ "taskId": task, "priority": priority, "title": "Work" }),
            );
            world.pass(1);
        }
        world.reunite();
        let conflict = only_conflict(&mut world);
        match keep {
            Some(_) => resolve(&mut world, &conflict, keep),
            None => drop(world.ok(
                laptop,
                "a",
                "update_task_contract",
                json!({ "taskId": task, "priority": "urgent" }),
            )),
        }
        assert_eq!(
            world.task(laptop, &task)["priority"],
            if keep == Some(0) { "low" } else { "urgent" }
        );
        assert_eq!(world.ok(laptop, "a", "list_conflicts", json!({}))["total"], 0);
    }
}

#[test]
fn catching_up_costs_what_is_missing_and_not_the_history() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    let mut cost_after = |more: usize| {
        for _ in 0..more {
            world.ok(laptop, "a", "send_message", json!({ "to": "b", "body": "Some words" }));
        }
        world.settle();
        world.separate(laptop, vps);
        for node in [laptop, vps] {
            world.ok(node, "a", "send_message", json!({ "to": "b", "body": "Apart" }));
        }
        let before = world.network.bytes_sent;
        world.reunite();
        assert_eq!(world.entries(laptop), world.entries(vps));
        world.network.bytes_sent - before
    };
    let short = cost_after(10);
    let long = cost_after(1000);
    assert!(
        long < 2 * short && long < 6000,
        "{short} bytes after a short history, {long} after a long one"
    );
}

#[test]
fn reconnecting_when_nothing_changed_costs_the_same_in_any_history() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    let costs = [10, 1000].map(|more| {
        (0..more).for_each(|_| {
            drop(world.ok(laptop, "a", "send_message", json!({ "to": "b", "body": "Words" })))
        });
        world.settle();
        world.separate(laptop, vps);
        let before = world.network.bytes_sent;
        world.reunite();
        world.network.bytes_sent - before
    });
    assert!(costs.iter().all(|&bytes| bytes < 2500), "{costs:?}");
}
