//! No answer depends on how much came later, and a list that is cut says so.

mod dashboard;
mod impact;
mod mail;
mod memory;
mod search;
mod work;

use serde_json::{Value, json};

use crate::support::{Device, text};

/// Makes so many tasks, and gives their ids.
fn tasks(device: &Device, count: usize) -> Vec<Value> {
    device.make("claude", "create_task", count, |at| json!({ "title": format!("Task {at}") }))
}

/// Makes one task with these terms, and gives its id.
fn task(device: &Device, terms: Value) -> Value {
    device.call("create_task", terms)["id"].take()
}

fn claim(device: &Device, agent: &str, tasks: &[Value]) {
    device.call_each(agent, "claim_task", tasks.iter().map(|task| json!({ "taskId": task })));
}

fn finish(device: &Device, agent: &str, tasks: &[Value]) {
    claim(device, agent, tasks);
    let done = |task| json!({ "taskId": task, "summary": "Done", "status": "completed" });
    device.call_each(agent, "finish_task", tasks.iter().map(done));
}

fn json_brief(device: &Device, agent: &str) -> Value {
    device.call("get_resume_brief", json!({ "agent": agent, "format": "json" }))
}

fn handover(device: &Device) -> String {
    text(&device.call("get_handover", json!({}))["handoff"]).to_owned()
}

/// A view of the project, with the parts that load after it.
#[track_caller]
fn page(device: &Device, path: &str) -> String {
    let answer = device.dashboard().with("X-Malote-Refresh", "1").get(&format!("/p/shop{path}"));
    assert_eq!(answer.status, 200, "{path}");
    answer.body
}
