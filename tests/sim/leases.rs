use malote_api::Code;
use serde_json::{Value, json};

use super::world::World;
use crate::support::{column, text};

const HOUR: i64 = 3_600_000;

#[test]
fn of_claims_that_race_on_three_devices_exactly_one_succeeds() {
    let (mut world, nodes) = World::with(["a", "b", "c"]);
    world.machines[1].skew = HOUR;
    world.machines[2].skew = -HOUR;
    world.network.longest_delay = 40;
    for round in 0..60 {
        let task = world.add_task("Contended");
        let calls = [0, 1, 2].map(|turn| {
            world.pass_millis(round % 20);
            world.begin(
                nodes[(turn + round as usize) % 3],
                "agent",
                "claim_task",
                json!({ "taskId": task }),
                None,
            )
        });
        let won: Vec<Value> =
            calls.into_iter().filter_map(|call| world.finish(call).result.ok()).collect();
        assert_eq!(won.len(), 1, "round {round}");
        assert_eq!(won[0]["lease"]["status"], "confirmed");
        world.settle();
        nodes.iter().for_each(|&node| {
            assert_eq!(world.task(node, &task)["lease"]["device"], won[0]["lease"]["device"])
        });
    }
    world.assert_converged();
}

#[test]
fn a_lease_expires_by_each_devices_own_clock_even_if_it_arrives_late() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    let task = world.add_task("Work");
    world.machines[laptop].skew = 5 * HOUR;
    world.separate(laptop, vps);
    world.ok(laptop, "claude", "claim_task", json!({ "taskId": task, "leaseSeconds": 100 }));
    world.pass(50);
    world.reunite();
    world.cut_power(vps);
    world.boot(vps);
    assert_eq!(world.refusal(vps, "codex", "claim_task", json!({ "taskId": task })), "lease_held");

    world.pass(16);
    let expired = world.task(vps, &task);
    assert_eq!(
        [&expired["lease"], &expired["assignee"], &expired["status"]],
        [&Value::Null, &json!("claude"), &json!("in_progress")]
    );
    assert_eq!(
        column(&world.ok(vps, "codex", "list_tasks", json!({ "ready": true }))["items"], "id"),
        json!([task])
    );
    world.ok(vps, "codex", "claim_task", json!({ "taskId": task }));
    assert_eq!(
        world.task(laptop, &task)["assignee"],
        "codex",
        "a claim beats the one that it saw, whatever the clocks say"
    );
}

#[test]
fn the_node_renews_while_the_agent_is_active_and_never_after_expiry() {
    let (mut world, [laptop]) = World::with(["laptop"]);
    let task = world.add_task("Work");
    let version = world.ok(
        laptop,
        "claude",
        "claim_task",
        json!({ "taskId": task, "leaseSeconds": 90 }),
    )["version"]
        .take();
    let before = world.entries(laptop);
    for _ in 0..30 {
        world.pass(10);
        world.ok(laptop, "claude", "list_projects", json!({}));
    }
    assert_eq!(world.entries(laptop) - before, 10, "one renewal in each third of the lease");
    assert_eq!(world.task(laptop, &task)["version"], version);

    world.pass(89);
    assert_eq!(
        world.task(laptop, &task)["lease"]["agent"],
        "claude",
        "another agent's calls renew nothing"
    );
    world.pass(2);
    let reply = world.reply(laptop, "claude", "get_task", json!({ "taskId": task }));
    assert!(reply.notes[0].contains("it expired") && reply.result.unwrap()["lease"].is_null());
    assert_eq!(world.entries(laptop) - before, 10);
    assert!(world.brief(laptop, "claude").contains("You lost the lease"));
    world.ok(laptop, "claude", "claim_task", json!({ "taskId": task }));
    assert!(!world.brief(laptop, "claude").contains("You lost the lease"));
}

#[test]
fn a_lease_is_confirmed_only_up_to_the_expiry_that_all_acknowledged() {
    let (mut world, [laptop, vps, desktop]) = World::with(["laptop", "vps", "desktop"]);
    let task = world.add_task("Work");
    let claim = json!({ "taskId": task, "leaseSeconds": 90 });
    assert_eq!(
        world.ok(laptop, "claude", "claim_task", claim.clone())["lease"]["status"],
        "confirmed"
    );
    world.cut_power(desktop);
    world.pass(60);
    assert_eq!(world.ok(laptop, "claude", "claim_task", claim)["lease"]["status"], "confirmed");
    world.pass(31);
    for node in [laptop, vps] {
        let lease = &world.task(node, &task)["lease"];
        assert_eq!(
            (&lease["status"], &lease["unconfirmedBy"]),
            (&json!("provisional"), &json!(["desktop"]))
        );
    }
    world.boot(desktop);
    world.settle();
    assert_eq!(world.task(laptop, &task)["lease"]["status"], "confirmed");
}

#[test]
fn a_claim_waits_one_second_for_a_slow_peer_and_no_longer() {
    let (mut world, [laptop, _vps]) = World::with(["laptop", "vps"]);
    let task = world.add_task("Work");
    world.network.longest_delay = 1_000_000;
    let asked = world.now;
    assert_eq!(
        world.ok(laptop, "claude", "claim_task", json!({ "taskId": task }))["lease"]["status"],
        "provisional"
    );
    assert_eq!(world.now - asked, 1000);
}

#[test]
fn after_a_partition_the_newer_claim_stands_and_the_earlier_never_returns() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    let task = world.add_task("Work");
    let claim = json!({ "taskId": task });
    world.separate(laptop, vps);
    world.ok(laptop, "claude", "claim_task", claim.clone());
    world.pass(5);
    world.ok(vps, "codex", "claim_task", claim.clone());
    world.pass(5);
    world.ok(laptop, "claude", "claim_task", claim.clone());
    world.reunite();
    assert_eq!(world.task(laptop, &task)["lease"]["agent"], "codex", "a renewal is no new claim");

    world.ok(vps, "codex", "release_task", claim.clone());
    world.settle();
    assert_eq!(world.task(laptop, &task)["status"], "todo");
    let reply = world.reply(laptop, "claude", "release_task", claim);
    assert!(
        reply.notes[0].contains("You lost the lease")
            && reply.result.unwrap_err().code == Code::LeaseInactive
    );
    assert_eq!(world.ok(vps, "codex", "list_conflicts", json!({}))["total"], 0);
    world.assert_converged();
}

#[test]
fn a_takeover_needs_a_reason_is_recorded_and_is_told() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    let task = world.add_task("Work");
    world.ok(laptop, "claude", "claim_task", json!({ "taskId": task }));
    world.ok(
        laptop,
        "claude",
        "save_checkpoint",
        json!({ "taskId": task, "summary": "Half", "nextStep": "The rest" }),
    );
    world.settle();
    assert!(
        world
            .call(vps, "codex", "claim_task", json!({ "taskId": task }))
            .unwrap_err()
            .message
            .contains("claude on laptop")
    );
    assert_eq!(
        world.refusal(vps, "codex", "claim_task", json!({ "taskId": task, "takeover": true })),
        "invalid_input"
    );
    world.ok(
        vps,
        "codex",
        "claim_task",
        json!({ "taskId": task, "takeover": true, "reason": "Claude hit its limit" }),
    );

    let reply = world.reply(laptop, "claude", "get_task_events", json!({ "taskId": task }));
    assert!(reply.notes[0].contains("codex on vps holds it now"));
    let event = &reply.result.unwrap()[0];
    assert_eq!(
        [&event["action"], &event["agent"], &event["note"]],
        ["took over", "codex", "Claude hit its limit"]
    );
    assert!(
        !world.brief(vps, "codex").contains("Contested"),
        "a checkpoint that the new holder saw is not contested"
    );
}

#[test]
fn overlapping_intents_warn_and_never_lock() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    let first = world.add_task("First");
    let second = world.add_task("Second");
    let area = |locator: &str, access: &str| {
        json!({
            "kind": "file_path",
            "locator": locator,
            "access": access,
        })
    };
    let claim = |task: &Value, areas: Value| {
        json!({
            "taskId": task,
            "intent": { "objective": "Edit", "areas": areas },
        })
    };
    world.ok(
        laptop,
        "claude",
        "claim_task",
        claim(&first, json!([area("src/Auth/", "write"), area("docs", "read")])),
    );
    let areas = json!([
        area("SRC\\auth//login.rs", "write"),
        area("src/authors.rs", "write"),
        area("docs", "write"),
        area("src", "read")
    ]);
    let overlaps = world.ok(vps, "codex", "claim_task", claim(&second, areas))["overlaps"].take();
    assert_eq!(
        (column(&overlaps, "locator"), column(&overlaps, "otherAgent")),
        (json!(["SRC\\auth//login.rs"]), json!(["claude"]))
    );

    let claimed = world.ok(vps, "codex", "claim_task", json!({ "taskId": second }));
    assert_eq!(text(&claimed["workIntent"]["objective"]), "Edit");
    let cleared = world.ok(vps, "codex", "claim_task", json!({ "taskId": second, "intent": null }));
    assert_eq!((&cleared["workIntent"], &cleared["overlaps"]), (&Value::Null, &json!([])));
}
