//! How recall ranks, what the brief takes from it, and what two devices can do to one memory.

use serde_json::{Value, json};

use super::{
    merges::only_conflict,
    records::{apart, assert_no_conflict, both, two},
    world::World,
};
use crate::support::{column, list, text, with};

fn one() -> World {
    World::with(["laptop"]).0
}

fn remember(world: &mut World, content: &str, more: Value) -> Value {
    world.act(0, "remember", with(&json!({ "content": content }), more))["id"].take()
}

fn recalled(world: &mut World, query: &str) -> Vec<String> {
    let hits = world.ok(0, "reader", "recall", json!({ "query": query }));
    list(&hits).iter().map(|hit| text(&hit["content"]).to_owned()).collect()
}

#[test]
fn a_question_needs_only_its_telling_words_in_any_form() {
    let world = &mut one();
    let facts = [
        ("We chose PostgreSQL for the orders", "Why did we choose it?"),
        ("As migrações são executadas na inicialização", "Quando é que a migracao roda?"),
        ("parseConfig reads the TOML file", "Where do we parse config?"),
        ("The reverse proxy terminates TLS on kubernetes", "kube"),
        ("データベースは毎晩バックアップされる", "バックアップはいつ"),
    ];
    facts.iter().for_each(|(fact, _)| drop(remember(world, fact, json!({}))));
    remember(world, "What is it that we do, and why did we? Quando é que foi?", json!({}));
    for (fact, question) in facts {
        assert_eq!(recalled(world, question), [fact], "{question}");
    }
    for odd in ["\"", "*", "a:b AND (", "🚀", &"word ".repeat(20_000)] {
        assert_eq!(recalled(world, odd), [""; 0]);
    }
}

#[test]
fn an_answer_is_found_through_the_question_before_it_in_its_own_session() {
    let world = &mut one();
    let [first, second] =
        [(); 2].map(|()| json!({ "sessionId": world.act(0, "session_start", json!({}))["id"] }));
    remember(world, "Which region hosts the staging cluster?", first.clone());
    remember(world, "Lunch is at noon", second);
    remember(world, "No session has this", json!({}));
    remember(world, "Frankfurt, since March", first);
    assert_eq!(
        recalled(world, "staging region"),
        ["Which region hosts the staging cluster?", "Frankfurt, since March"]
    );
}

#[test]
fn importance_and_recency_break_ties_and_bury_no_better_match() {
    let world = &mut one();
    remember(world, "Redis eviction policy one", json!({ "importance": 1 }));
    remember(world, "Redis runs in zone 1", json!({ "importance": 9 }));
    remember(world, "Redis runs in zone 2", json!({}));
    world.pass(3600);
    remember(world, "Redis runs in zone 3", json!({}));
    assert_eq!(
        recalled(world, "redis eviction"),
        [
            "Redis eviction policy one",
            "Redis runs in zone 1",
            "Redis runs in zone 3",
            "Redis runs in zone 2"
        ]
    );
}

#[test]
fn what_no_longer_holds_is_not_recalled() {
    let world = &mut one();
    let old = world.act(
        0,
        "record_decision",
        json!({ "title": "Queue", "decision": "Use RabbitMQ" }),
    )["id"]
        .take();
    world.act(
        0,
        "supersede_decision",
        json!({ "decisionId": old, "title": "Queue", "body": "Use NATS" }),
    );
    let error =
        world.act(0, "record_error", json!({ "title": "Queue", "error": "Queue full" }))["id"]
            .take();
    world.act(0, "forget", json!({ "memoryId": error }));
    assert_eq!(world.refusal(0, "claude", "forget", json!({ "memoryId": old })), "not_found");
    assert_eq!(recalled(world, "queue"), ["Use NATS"]);
    let context = world.act(0, "project_context", json!({}));
    assert_eq!(
        (column(&context["decisions"], "decision"), &context["errors"]),
        (json!(["Use NATS"]), &json!([]))
    );
    // What was forgotten can be learned again.
    let first = remember(world, "Flaky", json!({}));
    world.act(0, "forget", json!({ "memoryId": first }));
    assert_ne!(remember(world, "Flaky", json!({})), first);
}

#[test]
fn the_brief_has_what_bears_on_the_task_by_its_words_and_its_files() {
    let world = &mut one();
    let error = |title, error, solution, file| {
        json!({
            "title": title,
            "error": error,
            "solution": solution,
            "files": [file],
        })
    };
    world.act(
        0,
        "record_error",
        error("Webhook signature mismatch", "HMAC differs", "Sign the raw body", "x.rs"),
    );
    world.act(
        0,
        "record_error",
        error("Deadlock", "Lock order", "Lock accounts by id", "src/ledger.rs"),
    );
    world.act(
        0,
        "record_error",
        error("Blurry logo", "It must be a vector", "Export an SVG", "logo.png"),
    );
    world.act(
        0,
        "record_decision",
        json!({ "title": "Backoff", "decision": "Retry deliveries with jitter" }),
    );
    remember(world, "Stripe sends a webhook again for three days of failed deliveries", json!({}));
    remember(world, "The office has two deliveries of fruit", json!({}));
    for index in 0..15 {
        world.act(
            0,
            "record_decision",
            json!({ "title": format!("Colour {index}"), "decision": "Blue" }),
        );
    }
    let task = json!({
        "title": "Retry the webhook",
        "description": "Failed deliveries must reach `src/ledger.rs`.",
    });
    world.ok(0, "codex", "start_task", task);
    let brief = world.brief(0, "codex");
    for words in ["Sign the raw body", "Lock accounts by id", "with jitter", "three days"] {
        assert!(brief.contains(words), "{words} is not in {brief}");
    }
    assert!(!brief.contains("SVG") && !brief.contains("fruit"), "{brief}");
}

#[test]
fn a_memory_stored_on_two_devices_is_recalled_once_and_forgotten_at_once() {
    let world = &mut two();
    let fact = ("remember", json!({ "content": "Deploys freeze on Fridays" }));
    let [here, _] = apart(world, [fact.clone(), fact]);
    assert_eq!(recalled(world, "deploys").len(), 1);
    world.act(1, "forget", json!({ "memoryId": here["id"] }));
    assert_eq!(both(world, "list_memories", json!({}))["total"], 0);
}

#[test]
fn a_memory_superseded_twice_keeps_both_successors() {
    let world = &mut two();
    let old = remember(world, "Node 18", json!({}));
    apart(
        world,
        ["Node 20", "Node 22"]
            .map(|content| ("remember", json!({ "content": content, "supersedes": old }))),
    );
    assert_eq!(
        column(&both(world, "list_memories", json!({}))["items"], "content"),
        json!(["Node 22", "Node 20"])
    );
}

#[test]
fn a_project_or_a_repository_made_on_two_devices_is_one() {
    let world = &mut two();
    let [here, there] =
        apart(world, [(); 2].map(|()| ("project_create", json!({ "name": "Blog" }))));
    assert_eq!(here["id"], there["id"]);
    let add = |branch| ("repository_add", json!({ "name": "API", "defaultBranch": branch }));
    apart(world, [add("main"), add("trunk")]);
    assert_eq!(
        column(&both(world, "repository_list", json!({})), "default_branch"),
        json!(["trunk"])
    );
    assert_eq!(column(&only_conflict(world)["versions"], "value"), json!(["main", "trunk"]));
}

#[test]
fn work_recorded_apart_gives_one_timeline_and_one_graph() {
    let world = &mut two();
    let task = world.act(0, "start_task", json!({ "title": "Work" }))["id"].take();
    let error = world.act(
        0,
        "record_error",
        json!({ "title": "Boom", "error": "Boom", "taskId": task }),
    )["id"]
        .take();
    let solve = |words| {
        ("record_solution", json!({ "errorId": error, "solution": words, "files": ["a.rs"] }))
    };
    apart(world, [solve("First"), solve("Second")]);
    assert_eq!(both(world, "get_memory", json!({ "memoryId": error }))["solution"], "Second");
    assert_eq!(list(&both(world, "task_timeline", json!({ "taskId": task }))).len(), 6);
    assert_eq!(list(&both(world, "relations_query", json!({}))).len(), 6);
    assert_no_conflict(world);
}

#[test]
fn of_assignments_that_race_one_succeeds() {
    let world = &mut two();
    let task = json!({ "taskId": world.add_task("Work") });
    world.settle();
    let calls = [(0, "claude"), (1, "codex")]
        .map(|(node, agent)| world.begin(node, agent, "task_assign", task.clone(), None));
    let results = calls.map(|call| world.finish(call).result.unwrap());
    assert_eq!(results.iter().filter(|result| result["claimed"] == true).count(), 1);
    assert_eq!(results[0]["assigned_agent"], results[1]["assigned_agent"]);
}
