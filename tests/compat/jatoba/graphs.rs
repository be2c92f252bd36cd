//! The code graph, the work graph, timelines and retrieval.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Made;
use crate::support::{Tour, column, has, is, list, text, with, work::write};

const STATUS: &str = "status git_commit nodes_count edges_count generated_at error_code";

fn each<'a>(items: &'a Value, field: &str) -> BTreeSet<&'a str> {
    list(items).iter().map(|item| text(&item[field])).collect()
}

pub fn code(tour: &mut Tour, made: &Made) {
    let api = json!({ "repositoryId": made.api });
    let about = |entity: &str| with(&api, json!({ "entity": entity }));
    assert_eq!(tour.ok("graph_status", api.clone(), STATUS)["status"], "MISSING");
    is(
        &tour.ok("graph_query", about("charge"), STATUS),
        json!({ "status": "MISSING", "nodes": [], "edges": [] }),
    );
    is(
        &tour.ok("graph_index", api.clone(), STATUS),
        json!({ "status": "READY", "nodes_count": 4, "error_code": null }),
    );
    assert_eq!(tour.ok("graph_status", api.clone(), STATUS)["status"], "READY");

    let impact = tour.ok("graph_impact", about("charge"), "depth limited");
    has(&impact["nodes"], "id label type file");
    assert_eq!(
        impact["edges"][0],
        json!({
            "source": "src/checkout.py#submit",
            "target": "src/pay.py#charge",
            "relation": "calls",
        })
    );
    assert!(
        !each(&tour.ok("graph_impact", about("submit"), "")["nodes"], "label").contains("charge")
    );
    assert!(
        each(&tour.ok("graph_neighbors", about("submit"), "")["nodes"], "label").contains("charge")
    );
    tour.fails("graph_neighbors", api.clone(), "invalid_input");

    write(&tour.device.folder, "src/refund.py", "def refund():\n    pass\n");
    let one = tour.ok(
        "graph_query",
        with(&api, json!({ "query": "How do we charge?", "max_nodes": 1 })),
        "",
    );
    is(&one, json!({ "status": "STALE", "limited": true }));
    assert_eq!(column(&one["nodes"], "label"), json!(["charge"]));
    is(&tour.ok("graph_index", api, ""), json!({ "status": "READY", "nodes_count": 6 }));
    // An agent named this one's folder, and the person never linked it.
    is(
        &tour.ok("graph_index", json!({ "repositoryId": made.web }), ""),
        json!({ "status": "ERROR", "error_code": "REPOSITORY_UNAVAILABLE" }),
    );
}

pub fn work(tour: &mut Tour, made: &Made) {
    let file = format!("{}:src/pay.py", text(&made.api));
    let edges =
        tour.ok("relations_query", json!({ "repositoryId": made.api }), "id metadata created_at");
    let told = |edge: &Value| {
        json!([
            edge["source_type"],
            edge["source_id"],
            edge["relation_type"],
            edge["target_type"],
            edge["target_id"]
        ])
    };
    let all: Vec<_> = list(&edges).iter().map(told).collect();
    let wanted = [
        json!(["AGENT", "backend", "EXECUTED", "TASK", made.task]),
        json!(["TASK", made.task, "CREATED", "DECISION", made.decision]),
        json!(["DECISION", made.decision, "AFFECTS", "FILE", file]),
        json!(["TASK", made.task, "FOUND", "ERROR", made.error]),
        json!(["ERROR", made.error, "AFFECTS", "FILE", file]),
        json!(["ERROR", made.error, "RESOLVED_BY", "SOLUTION", made.solution]),
        json!(["TASK", made.task, "CHANGED", "FILE", file]),
        json!(["TASK", made.task, "PRODUCED", "COMMIT", "abc123"]),
        json!(["TASK", made.task, "FINISHED_AT", "CHECKPOINT", made.checkpoint]),
    ];
    assert!(wanted.iter().all(|edge| all.contains(edge)), "{all:#?}");
    // One more, for the decision that came with the task's end.
    assert_eq!((all.len(), &all[0]), (wanted.len() + 1, &wanted[0]));
    let on_file = json!({ "source": { "type": "FILE", "id": file }, "relation": "AFFECTS" });
    assert_eq!(
        column(&tour.ok("relations_query", on_file, ""), "source_id"),
        json!([made.decision, made.error])
    );
    tour.fails(
        "relations_query",
        json!({ "source": { "type": "COMMIT", "id": "def456" } }),
        "not_found",
    );

    let mut trace = |more| {
        tour.ok(
            "trace_relationships",
            with(&json!({ "source": { "type": "SOLUTION", "id": made.solution } }), more),
            "source depth",
        )
    };
    is(&trace(json!({ "depth": 1 })), json!({ "visited": 2, "limited": false }));
    assert_eq!(
        each(&trace(json!({}))["edges"], "relation_type"),
        ["RESOLVED_BY", "FOUND", "AFFECTS"].into()
    );
    // The handoff between two agents is in no repository.
    assert_eq!(list(&trace(json!({ "depth": 4 }))["edges"]).len(), all.len() + 1);
    assert_eq!(trace(json!({ "limit": 2 }))["limited"], true);
}

pub fn timelines(tour: &mut Tour, made: &Made) {
    let fields =
        "id project_id repository_id task_id agent_key entity_type entity_id event created_at";
    let events = tour.ok("project_timeline", json!({}), fields);
    let names = "SESSION_CREATED TASK_CREATED DECISION_CREATED ERROR_CREATED SOLUTION_CREATED \
        ERROR_RESOLVED ERROR_CREATED
        SOLUTION_CREATED ERROR_RESOLVED CHANGE_CREATED TASK_COMPLETED DECISION_CREATED \
CHANGE_CREATED CHECKPOINT_CREATED SESSION_COMPLETED";
    assert_eq!(column(&events, "event"), json!(names.split_whitespace().collect::<Vec<_>>()));
    let events = list(&events);
    assert!(events.is_sorted_by(|a, b| a["id"].as_u64() < b["id"].as_u64()));
    for (index, event) in events.iter().enumerate() {
        let before =
            if index % 2 == 0 { json!(event["id"].to_string()) } else { event["id"].clone() };
        let page = tour.ok("project_timeline", json!({ "before": before, "limit": 2 }), "");
        assert_eq!(list(&page), &events[index.saturating_sub(2)..index]);
    }
    let those = |field: &str, id: &Value| {
        json!(events.iter().filter(|event| event[field] == *id).collect::<Vec<_>>())
    };
    assert_eq!(
        tour.ok("repository_timeline", json!({ "repositoryId": made.api }), fields),
        those("repository_id", &made.api)
    );
    assert_eq!(
        tour.ok("task_timeline", json!({ "taskId": made.task }), fields),
        those("task_id", &made.task)
    );
    tour.fails("repository_timeline", json!({}), "invalid_input");
    tour.fails("project_timeline", json!({ "before": "yesterday" }), "invalid_input");
}

pub fn retrieval(tour: &mut Tour, made: &Made) {
    const PARTS: [&str; 7] = [
        "memories",
        "tasks",
        "decisions",
        "errors",
        "structural_context",
        "work_graph",
        "timeline",
    ];
    let mut retrieve = |more| {
        let found = tour.ok(
            "context_retrieve",
            with(&json!({ "query": "Why did we charge payments twice?" }), more),
            "summary",
        );
        let lengths = PARTS.map(|part| list(&found[part]).len());
        assert_eq!(found["items_returned"], lengths.iter().sum::<usize>());
        (found, lengths)
    };
    let (found, _) = retrieve(json!({ "max_items": 100 }));
    PARTS.iter().for_each(|part| has(&found[part], "score sources"));
    has(&found["sources"], "ref project_id repository_id");
    assert_eq!(found["errors"][0]["sources"], json!([format!("ERROR:{}", text(&made.error))]));
    // It shares no word with the question, and is reached through the error.
    assert!(each(&found["memories"], "id").contains(text(&made.solution)));
    assert!(
        each(&found["sources"], "ref")
            .contains(format!("FILE:{}:src/pay.py", text(&made.api)).as_str())
    );
    assert_eq!(found["warnings"], json!([format!("STRUCTURAL_ERROR:{}", text(&made.web))]));

    let (best, lengths) = retrieve(json!({ "max_items": 1 }));
    assert_eq!((lengths.iter().sum::<usize>(), &best["errors"][0]["id"]), (1, &made.error));
    assert_eq!(retrieve(json!({ "max_memories": 1, "max_decisions": 1 })).1[..3], [1, 1, 1]);
    let off = json!({
        "include_structural_graph": false,
        "include_work_graph": false,
        "include_timeline": false,
    });
    assert_eq!(retrieve(off.clone()).1[4..], [0; 3]);
    assert_eq!(retrieve(with(&off, json!({ "include_semantic": false }))).1, [0; 7]);
}
