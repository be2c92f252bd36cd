//! The resume lab's measures of a project's own history, where every time is known.

use serde_json::{Value, json};

use super::{
    lines::{linked, report_as},
    network::Node,
    world::World,
};
use crate::support::{column, is, list};

fn run(world: &mut World, node: Node, agent: &str, command: &str, failed: bool) {
    let ran = json!({ "ran": { "command": command, "failed": failed } });
    report_as(world, node, agent, "1", "tool", ran);
}

fn changes(world: &mut World, node: Node) -> Value {
    world.pass(15);
    world.ok(node, "operator", "get_resume_lab", json!({}))["changes"].take()
}

#[test]
fn a_change_has_its_times_its_regressions_and_what_the_brief_held() {
    let (mut world, [laptop, vps]) = linked(["laptop", "vps"]);
    let task = world.add_task("Retry");
    let on_task = json!({ "taskId": task });
    world.ok(laptop, "claude", "claim_task", on_task.clone());
    for (command, failed) in [
        ("make unit", true),
        ("make unit", false),
        ("make e2e", true),
        ("make lint", false),
        ("ls", false),
    ] {
        run(&mut world, laptop, "claude", command, failed);
    }
    for decisions in [json!(["One"]), json!(["One", "Two"])] {
        let report = json!({
            "taskId": task,
            "summary": "s",
            "nextStep": "n ".repeat(3000),
            "decisions": decisions,
            "blockers": ["No key"],
        });
        world.ok(laptop, "claude", "save_checkpoint", report);
    }
    world.ok(
        laptop,
        "claude",
        "record_decision",
        json!({ "title": "Cents", "decision": "Integers" }),
    );
    let gone = world.ok(laptop, "claude", "open_blocker", json!({ "title": "Down", "body": "b" }));
    world.act(laptop, "resolve_blocker", json!({ "blockerId": gone["id"], "note": "Up" }));
    report_as(&mut world, laptop, "claude", "1", "usage_limit", json!({}));
    world.pass(600);

    world.ok(vps, "codex", "get_resume_brief", json!({ "maxChars": 4000 }));
    world.pass(10);
    report_as(&mut world, vps, "codex", "1", "request", json!({ "text": "Continue" }));
    world.pass(20);
    world.ok(vps, "codex", "claim_task", on_task);
    for (command, failed) in [("ls", false), ("ls", true), ("make lint", true)] {
        run(&mut world, vps, "codex", command, failed);
    }
    world.pass(30);
    report_as(&mut world, vps, "codex", "1", "tool", json!({ "files": ["/shop/pay.rs"] }));
    run(&mut world, vps, "codex", "make e2e", true);
    run(&mut world, vps, "codex", "make unit", true);
    world.pass(40);
    run(&mut world, vps, "codex", "make unit", false);

    let all = changes(&mut world, vps);
    let [change] = list(&all) else { panic!("{all:#}") };
    is(
        change,
        json!({
            "from": {
                "agent": "claude",
                "device": "laptop",
            }, "to": { "agent": "codex", "device": "vps" },
            "taskId": task, "cutOff": true, "secondsTo": {
                "claim": 30,
                "edit": 60,
                "passingCheck": 100,
            },
        }),
    );
    assert_eq!(
        ["command", "beforeAnyEdit", "fixed"].map(|field| column(&change["regressions"], field)),
        [json!(["make lint", "make unit"]), json!([true, false]), json!([false, true])]
    );
    let share = |total, whole, cut| json!({ "total": total, "whole": whole, "cut": cut });
    assert_eq!(
        change["brief"]["held"],
        json!({
            "nextStep": share(1, 0, 1),
            "decisions": share(3, 3, 0),
            "blockers": share(1, 1, 0),
        })
    );
    is(
        &changes(&mut world, laptop)[0],
        json!({ "brief": null, "regressions": change["regressions"] }),
    );
}

#[test]
fn work_side_by_side_is_no_change_and_work_with_no_task_is_followed_by_its_line() {
    let (mut world, [laptop, vps]) = linked(["laptop", "vps"]);
    for agent in ["claude", "codex", "claude"] {
        let task = world.add_task(agent);
        world.ok(laptop, agent, "claim_task", json!({ "taskId": task }));
        world.ok(
            laptop,
            agent,
            "finalize_work",
            json!({
                "taskId": task,
                "summary": "s",
                "nextStep": "n",
                "taskTransition": { "kind": "declare_done" },
            }),
        );
    }
    run(&mut world, vps, "gemini", "make", false);
    report_as(
        &mut world,
        laptop,
        "kiro",
        "1",
        "tool",
        json!({ "plan": [{ "text": "Add jitter" }] }),
    );
    assert_eq!(changes(&mut world, laptop), json!([]));

    let line = world.ok(vps, "a", "get_line", json!({ "lineId": "laptop" }))["id"].take();
    world.act(vps, "record_resume", json!({ "lineId": line }));
    world.brief(vps, "kiro");
    run(&mut world, vps, "kiro", "make", false);
    let all = changes(&mut world, vps);
    assert_eq!(column(&all, "from"), json!([{ "agent": "kiro", "device": "laptop" }]));
    assert_eq!(all[0]["brief"]["held"]["nextStep"]["whole"], 1);
}
