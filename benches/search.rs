//! Searches and lists among 100,000 records, and conflicts among 2,000 decisions.

use std::{thread, time::Duration};

use serde_json::{Value, json};

use crate::{
    measure::{Prose, Samples, call_all, target},
    support::{Device, Mcp, list},
};

const RECORDS: usize = 100_000;
const DECISIONS: usize = 2000;

fn record(prose: &mut Prose, index: usize) -> (&'static str, Value) {
    let title = prose.words(5);
    let body = prose.words(30);
    match index % 20 {
        0 => ("create_task", json!({ "title": title, "description": body })),
        1 => ("create_content", json!({ "title": title, "body": body })),
        2 => ("create_backlog_item", json!({ "title": title, "description": body })),
        3 => ("open_blocker", json!({ "title": title, "body": body })),
        4..8 => ("send_message", json!({ "to": "*", "body": body })),
        _ => ("save_checkpoint", json!({ "summary": body, "nextStep": title })),
    }
}

fn searches(agent: &mut Mcp, prose: &mut Prose) {
    for operation in ["search_records", "search_memory", "search_content", "search_projects"] {
        let mut samples = Samples::default();
        for index in 0..600 {
            let arguments = json!({ "query": prose.words(1 + index % 3), "limit": 10 });
            // A list that was cut has a notice as its second block.
            let result = samples.time(|| agent.result(operation, arguments));
            assert_eq!(result["isError"], false, "{result}");
        }
        samples.print(operation);
        target(operation, samples.median_ms(), " ms", 10.0);
    }
}

fn pages(agent: &mut Mcp) {
    for operation in ["list_tasks", "list_checkpoints", "list_entries"] {
        let mut samples = Samples::default();
        let mut cursor = Value::Null;
        for _ in 0..500 {
            let arguments = json!({ "limit": 20, "cursor": cursor });
            cursor = samples.time(|| agent.call(operation, arguments))["nextCursor"].take();
        }
        target(operation, samples.median_ms(), " ms", 5.0);
    }
    for operation in ["list_content", "get_backlog", "list_blockers"] {
        let mut samples = Samples::default();
        for _ in 0..100 {
            let arguments = json!({ "limit": 20, "offset": RECORDS / 20 - 20 });
            assert_eq!(list(&samples.time(|| agent.call(operation, arguments))).len(), 20);
        }
        target(&format!("{operation}, its last page"), samples.median_ms(), " ms", 5.0);
    }
}

fn after_a_write(agent: &mut Mcp, prose: &mut Prose) {
    let mut samples = Samples::default();
    for index in 0..200 {
        let word = format!("fresh{index}x");
        agent.call("save_checkpoint", json!({ "summary": prose.words(30), "nextStep": word }));
        let found = samples.time(|| agent.call("search_records", json!({ "query": word })));
        assert_eq!(found["total"], 1);
    }
    samples.print("a search straight after a write");
    target("a search straight after a write", samples.median_ms(), " ms", 30.0);
}

/// All that indexing costs, as a share of the writes that caused it.
fn indexing(agent: &mut Mcp, prose: &mut Prose) {
    let mut writes = Samples::default();
    let mut rounds = Samples::default();
    for _ in 0..7 {
        let calls: Vec<_> = (0..1000).map(|index| record(prose, index)).collect();
        writes.time(|| calls.into_iter().for_each(|(name, it)| drop(agent.call(name, it))));
        rounds.time(|| agent.call("search_records", json!({ "query": "nothing" })));
    }
    writes.print("1,000 writes");
    rounds.print("indexing them");
    target("indexing against writing", 100.0 * rounds.median_ms() / writes.median_ms(), "%", 20.0);
}

fn conflicts(prose: &mut Prose) {
    let device = Device::with_project("laptop");
    let mut agent = device.mcp("claude");
    let mut samples = Samples::default();
    for _ in 0..DECISIONS {
        let words = json!({ "title": prose.words(6), "body": prose.words(40) });
        let id = agent.call("propose_decision", words)["id"].take();
        agent.call("accept_decision", json!({ "decisionId": id }));
    }
    for _ in 0..9 {
        samples.time(|| agent.call("detect_decision_conflicts", json!({})));
    }
    target("detect_decision_conflicts", samples.median_ms(), " ms", 1000.0);
}

pub fn run() {
    let device = Device::with_project("laptop");
    let mut prose = Prose::new(1);
    let agent = &mut device.mcp("claude");
    call_all(agent, (0..RECORDS).map(|index| record(&mut prose, index)));
    let mut first = Samples::default();
    first.time(|| agent.call("search_records", json!({ "query": "nothing" })));
    first.print("indexing them all");
    // The index's merges end, and waiting rows reach the file.
    thread::sleep(Duration::from_secs(5));
    searches(agent, &mut prose);
    pages(agent);
    after_a_write(agent, &mut prose);
    indexing(agent, &mut prose);
    conflicts(&mut prose);
}
