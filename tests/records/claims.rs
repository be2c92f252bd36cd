//! Agents that claim one task at the same moment, and a holder that restarts.

use std::{sync::Barrier, thread};

use serde_json::{Value, json};

use crate::support::{Device, Mcp, paired, text};

const TASKS: usize = 100;

/// Has all agents claim each task at the same moment, and checks that one gets it.
fn race(devices: &[&Device], mut agents: Vec<Mcp>) {
    let tasks: Vec<Value> =
        (0..TASKS).map(|index| agents[0].create_task(&format!("Task {index}"))).collect();
    for device in devices {
        device.json(&["sync"]);
    }
    let start = Barrier::new(agents.len());
    let claim_all = |agent: &mut Mcp| {
        let claim = |task| {
            start.wait();
            agent.attempt("claim_task", json!({ "taskId": task }))
        };
        tasks.iter().map(claim).collect::<Vec<_>>()
    };
    let outcomes: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> =
            agents.iter_mut().map(|agent| scope.spawn(|| claim_all(agent))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    devices[0].json(&["sync"]);
    let listed: Vec<_> = devices.iter().map(|device| device.json(&["task", "list"])).collect();
    for index in 0..TASKS {
        let (won, lost): (Vec<_>, Vec<_>) =
            outcomes.iter().map(|outcome| outcome[index].clone()).partition(Result::is_ok);
        let [Ok(winner)] = &won[..] else { panic!("task {index} had these winners: {won:?}") };
        assert_eq!(winner["lease"]["status"], "confirmed");
        assert_eq!(winner["notices"], Value::Null, "a lost race is no lost lease");
        for error in lost.into_iter().map(Result::unwrap_err) {
            assert_eq!(error["error"]["code"], "lease_held");
            assert!(text(&error["error"]["message"]).contains("is held by"), "{error}");
        }
        for tasks in &listed {
            let lease = &tasks["items"][index]["lease"];
            assert_eq!(
                (&lease["agent"], &lease["device"]),
                (&winner["lease"]["agent"], &winner["lease"]["device"])
            );
        }
    }
}

#[test]
fn of_agents_on_two_nodes_exactly_one_gets_each_task() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    race(&[&laptop, &vps], vec![laptop.mcp("claude"), vps.mcp("codex")]);
}

#[test]
fn of_two_agents_on_one_node_exactly_one_gets_each_task() {
    let laptop = Device::with_project("laptop");
    race(&[&laptop], vec![laptop.mcp("claude"), laptop.mcp("codex")]);
}

#[test]
fn two_live_sessions_of_one_client_are_rivals_too() {
    let laptop = Device::with_project("laptop");
    race(&[&laptop], vec![laptop.mcp("claude"), laptop.mcp("claude")]);
}

#[test]
fn a_restarted_client_gets_its_lease_back() {
    let laptop = Device::with_project("laptop");
    let mut first = laptop.mcp("claude");
    let mut second = laptop.mcp("claude");
    let task = first.create_task("Long work");
    first.call("claim_task", json!({ "taskId": task }));
    let checkpoint = json!({ "taskId": task, "summary": "Went on", "nextStep": "Go on" });

    // The first session is idle, and still the holder, when the node comes back.
    laptop.kill_node();
    assert_eq!(second.refusal("save_checkpoint", checkpoint.clone()), "lease_required");

    first.call("get_task", json!({ "taskId": task }));
    assert!(first.close());
    laptop.mcp("claude").call("save_checkpoint", checkpoint);
}
