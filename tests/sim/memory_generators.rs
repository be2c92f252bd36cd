//! The generators for Jatobá Brain's tools.

use rand::{RngExt, seq::IndexedRandom};
use serde_json::{Value, json};

use super::{
    generators::{one_of, pick},
    network::Node,
    seeds::Run,
    world::World,
};
use crate::support::with;

pub fn plant(world: &mut World) {
    let words = json!({ "name": "api", "title": "Planted", "error": "Boom", "content": "Twin" });
    for operation in
        ["repository_add", "session_start", "session_start", "record_error", "remember"]
    {
        world.ok(0, "claude", operation, words.clone());
    }
}

/// None for an operation of another feature; and within, none if there is nothing for it to do.
pub fn generate(run: &mut Run, node: Node, operation: &str, words: &str) -> Option<Option<Value>> {
    let coin: bool = run.world.rng.random();
    let id = |run: &mut Run, read: &str| {
        Some(pick(run, node, read, json!({}))["id"].take()).filter(Value::is_string)
    };
    let handed = |run: &mut Run, part: &str| {
        let handoff = run.world.call(node, "operator", "agent_handoff", json!({})).ok()?;
        Some(handoff[part].as_array()?.choose(&mut run.world.rng)?["id"].clone())
    };
    let linked = |run: &mut Run, more: Value| {
        let task = id(run, "list_tasks").filter(|_| coin);
        let session = handed(run, "sessions").filter(|_| !coin);
        let repository = run.world.rng.random_bool(0.3).then_some("api");
        let links = json!({
            "taskId": task,
            "sessionId": session,
            "repositoryId": repository,
            "files": ["pay.rs", words],
        });
        Some(with(&with(&links, json!({ "title": words })), more))
    };
    Some(match operation {
        "project_create" => Some(json!({ "name": words, "slug": one_of(run, &["blog", "shop"]) })),
        "project_select" | "session_start" => Some(json!({})),
        "repository_add" => Some(json!({
            "name": one_of(run, &["api", "web"]),
            "remoteUrl": words,
        })),
        "agent_register" => Some(json!({ "key": "claude", "name": words, "role": "agent" })),
        "agent_handoff" => Some(json!({ "from_agent": "claude", "to_agent": "codex" })),
        "remember" if run.world.rng.random() => Some(json!({ "content": "Twin" })),
        "remember" => {
            let old = id(run, "list_memories");
            linked(run, json!({ "content": words, "supersedes": old.filter(|_| coin) }))
        }
        "forget" => id(run, "list_memories").map(|memory| json!({ "memoryId": memory })),
        "start_task" | "checkpoint" | "record_decision" | "record_error" => linked(
            run,
            json!({
                "summary": words,
                "decision": words,
                "error": words,
                "solution": coin.then_some(words),
            }),
        ),
        "record_solution" => handed(run, "known_errors").map(|error| {
            json!({
                "errorId": error,
                "solution": words,
            })
        }),
        "finish_task" => id(run, "list_tasks").map(|task| {
            let status = one_of(run, &["completed", "failed", "blocked", "cancelled"]);
            json!({
                "taskId": task,
                "summary": words,
                "status": status,
                "filesChanged": [{ "path": "pay.rs" }],
                "commitHash": words,
                "decisions": [words],
                "pending": [words],
            })
        }),
        "task_assign" | "task_takeover" => id(run, "list_tasks").map(|task| {
            json!({
                "taskId": task,
                "force_takeover": operation == "task_takeover",
            })
        }),
        "session_note" | "session_finish" => handed(run, "sessions").map(|session| {
            json!({
                "sessionId": session,
                "role": "user",
                "content": words,
                "summary": words,
            })
        }),
        _ => return None,
    })
}
