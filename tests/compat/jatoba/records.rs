//! Sessions, tasks, memories and the reports on them.

use std::{fs, path::Path};

use serde_json::{Value, json};

use super::Made;
use crate::support::{
    Tour, column, git, is, list, text, with,
    work::{assert_holds, write},
};

const HEAD: &str = "id project_id repository_id task_id session_id agent_key created_at";
const TASK: &str = "id agent_key title description summary status priority started_at finished_at";

/// From `session_start` to `agent_handoff`.
pub fn work(tour: &mut Tour, made: &mut Made) {
    let session = json!({ "repositoryId": made.api, "agentKey": "backend", "title": "Payments" });
    let session = tour.ok("session_start", session, HEAD);
    is(&session, json!({ "status": "active", "agent_key": "backend" }));
    made.session = session["id"].clone();
    let note = json!({ "sessionId": made.session, "role": "user", "content": "Raw xylophone" });
    is(
        &tour.ok("session_note", note.clone(), "id created_at"),
        json!({ "session_id": made.session, "role": "user" }),
    );
    tour.fails("session_note", with(&note, json!({ "role": "boss" })), "invalid_input");

    let task = json!({
        "agentKey": "backend",
        "title": "Retry payments",
        "priority": 7,
        "sessionId": made.session,
        "metadata": { "ticket": 12 },
    });
    let task = tour.ok("start_task", task, TASK);
    is(
        &task,
        json!({
            "status": "running",
            "priority": 7,
            "repository_id": made.api,
            "finished_at": null,
        }),
    );
    made.task = task["id"].clone();
    let on_task = json!({ "taskId": made.task, "agentKey": "backend", "files": ["./src/pay.py"] });

    let decision = json!({
        "title": "Idempotency keys",
        "decision": "Send one with all payments",
        "reason": "Retries",
        "consequences": "A new column",
    });
    let decision = tour.ok("record_decision", with(&on_task, decision), HEAD);
    is(
        &decision,
        json!({
            "status": "accepted",
            "reason": "Retries",
            "consequences": "A new column",
            "metadata": { "files": ["src/pay.py"] },
        }),
    );
    let error =
        json!({ "title": "Double charge", "error": "duplicate payments", "cause": "A timeout" });
    let error = tour.ok("record_error", with(&on_task, error), HEAD);
    is(&error, json!({ "status": "open", "error_text": "duplicate payments", "solution": null }));
    let solution =
        json!({ "errorId": error["id"], "solution": "Reuse the key", "result": "One charge" });
    let solution = tour.ok("record_solution", solution, HEAD);
    is(
        &solution,
        json!({ "error_id": error["id"], "task_id": made.task, "repository_id": made.api }),
    );
    let solved = json!({ "title": "Slow start", "error": "cold cache", "solution": "Warm it" });
    is(
        &tour.ok("record_error", solved, HEAD),
        json!({ "status": "resolved", "solution": "Warm it" }),
    );
    [made.decision, made.error, made.solution] =
        [decision, error, solution].map(|it| it["id"].clone());

    let folder = tour.device.folder.clone();
    let head = git(&tour.device.folder, &["rev-parse", "HEAD"]);
    write(&folder, "src/pay.py", "def charge(order):\n    return [order]\n");
    let look = json!({ "repositoryPath": folder, "taskId": made.task, "agentKey": "backend" });
    let seen = tour.ok("git_snapshot", look.clone(), "repository_path captured_at");
    is(
        &seen,
        json!({
            "branch": "main",
            "commit": head.trim(),
            "dirty": true,
            "status": [" M src/pay.py"],
            "truncated": false,
        }),
    );
    assert_eq!(seen["changed_files"], json!([{ "path": "src/pay.py", "action": " M" }]));
    assert!(text(&seen["diff_stat"]).contains("1 file changed"));
    let outside = tour.device.scratch.path().join("outside");
    fs::create_dir(&outside).unwrap();
    git(&outside, &["init", "--quiet"]);
    std::os::unix::fs::symlink(&outside, folder.join("link")).unwrap();
    for path in [outside, folder.join("link"), folder.join("../outside")] {
        tour.fails("git_snapshot", json!({ "repositoryPath": path }), "forbidden");
    }

    let finish = json!({
        "taskId": made.task, "summary": "Retries are safe", "filesChanged": [{
            "path": "src/pay.py",
            "action": "modified",
        }],
        "commitHash": "abc123", "tests": { "passed": 3 }, "decisions": [
            "Three tries at most"
        ], "pending": ["Alert on failures"], "inputTokens": 900,
    });
    tour.fails("finish_task", with(&finish, json!({ "agentKey": "frontend" })), "lease_required");
    tour.fails("finish_task", with(&finish, json!({ "project": "agency/cafe-shop" })), "not_found");
    let finished = tour.ok("finish_task", with(&finish, json!({ "actor": "someone" })), TASK);
    is(
        &finished,
        json!({
            "status": "completed",
            "summary": "Retries are safe",
            "agent_key": "backend",
            "input_tokens": 900,
        }),
    );
    is(
        &finished["metadata"],
        json!({
            "ticket": 12,
            "pending": finish["pending"],
            "filesChanged": finish["filesChanged"],
        }),
    );
    tour.fails("finish_task", finish, "task_closed");

    let checkpoint = json!({
        "title": "Stable",
        "summary": "All green",
        "commitHash": "abc123",
        "tests": { "passed": 3 },
    });
    made.checkpoint = tour.ok(
        "checkpoint",
        with(&on_task, checkpoint),
        "title summary commit_hash branch tests metadata",
    )["id"]
        .take();
    let end = json!({
        "sessionId": made.session,
        "summary": "Made payments safe",
        "pending": ["Tell finance"],
        "checkpointId": made.checkpoint,
    });
    is(
        &tour.ok("session_finish", end.clone(), HEAD),
        json!({ "status": "completed", "summary": "Made payments safe" }),
    );
    tour.fails("session_finish", end, "session_finished");

    let handoff = tour.ok(
        "agent_handoff",
        json!({ "from_agent": "backend", "to_agent": "frontend" }),
        "current_state",
    );
    is(
        &handoff,
        json!({
            "active_tasks": [],
            "pending_items": ["Alert on failures", "Tell finance"],
            "relevant_files": ["src/pay.py"],
        }),
    );
    assert_eq!(handoff["last_checkpoint"]["id"], made.checkpoint);
    assert_eq!(column(&handoff["recent_completed_tasks"], "id"), json!([made.task]));
    assert_eq!(
        column(&handoff["important_decisions"], "title"),
        json!(["Three tries at most", "Idempotency keys"])
    );
    assert_eq!(column(&handoff["known_errors"], "solution"), json!(["Reuse the key"]));
    assert_eq!(
        column(&handoff["recent_commits"], "source"),
        json!(["finish_task", "git_snapshot"])
    );
    assert_eq!(column(&handoff["sessions"], "summary"), json!(["Made payments safe"]));
    assert_eq!(list(&handoff["relevant_graph"]).last().unwrap()["relation_type"], "HANDED_OFF_TO");
}

pub fn memories(tour: &mut Tour, made: &Made) {
    let fact = json!({
        "type": "architecture",
        "title": "Gateway",
        "content": "Payments go through one gateway",
        "importance": 9,
        "tags": ["money"],
        "metadata": { "by": "hand" },
    });
    let memory = tour.ok("remember", fact, HEAD);
    is(
        &memory,
        json!({
            "memory_type": "ARCHITECTURE",
            "importance": 9,
            "tags": ["money"],
            "source": "agent",
            "metadata": { "by": "hand" },
        }),
    );
    tour.fails("remember", json!({ "type": "GENERAL", "content": " " }), "invalid_input");
    tour.fails("remember", json!({ "content": "Big", "importance": 11 }), "invalid_input");

    let fields = "id content source revision memory_type importance tags project workspace_id \
        text_match rank similarity recency score";
    let mut best = |query: &str| tour.ok("recall", json!({ "query": query }), fields)[0].take();
    is(
        &best("Which gateway do the payments use?"),
        json!({ "id": memory["id"], "project": "cafe-shop", "text_match": true }),
    );
    is(
        &best("idempotency"),
        json!({ "id": made.decision, "memory_type": "DECISION", "source": "work_record" }),
    );
    is(
        &best("double charge"),
        json!({ "id": made.error, "status": "resolved", "solution": "Reuse the key" }),
    );
    is(
        &best("reuse"),
        json!({ "id": made.solution, "memory_type": "SOLUTION", "title": "Double charge" }),
    );
    is(&best("green"), json!({ "id": made.checkpoint, "memory_type": "CHECKPOINT" }));
    let mut only = |kind: &str, query: &str| {
        let hits = tour.ok("recall", json!({ "query": query, "type": kind }), fields);
        assert_eq!(list(&hits).len(), 1, "{hits}");
        hits[0].clone()
    };
    is(
        &only("todo", "alert"),
        json!({ "importance": 7, "tags": ["todo", "pending"], "source": "task_finish" }),
    );
    is(
        &only("TASK", "safe"),
        json!({ "content": "Retries are safe\nAlert on failures", "task_id": made.task }),
    );
    is(
        &only("SESSION_SUMMARY", "payments"),
        json!({ "importance": 6, "tags": ["session"], "source": "session_summary" }),
    );
    assert_eq!(tour.ok("recall", json!({ "query": "xylophone" }), ""), json!([]));
    assert_eq!(
        list(&tour.ok("recall", json!({ "query": "payments", "limit": 3, "max_items": 2 }), ""))
            .len(),
        2
    );
}

pub fn reports(tour: &mut Tour, made: &Made) {
    let lengths = |context: &Value| {
        ["repositories", "recent_tasks", "decisions", "errors", "checkpoints", "important_memories"]
            .map(|part| list(&context[part]).len())
    };
    let context = tour.ok("project_context", json!({}), "project");
    assert_eq!(lengths(&context), [2, 1, 2, 2, 1, 3]);
    assert_eq!(column(&context["important_memories"], "importance"), json!([9, 7, 6]));
    assert_eq!(
        lengths(&tour.ok("project_context", json!({ "max_items": 5, "max_decisions": 1 }), "")),
        [2, 1, 1, 1, 0, 0]
    );
    let narrow = json!({ "repositoryId": made.api, "include_structural": true, "query": "charge" });
    let narrow = tour.ok("project_context", narrow, "");
    assert_eq!(lengths(&narrow), [1, 1, 2, 1, 1, 2]);
    assert_eq!(narrow["structural_context"]["nodes"][0]["label"], "charge");

    let metrics =
        tour.ok("metrics", json!({}), "mcp_calls_total mcp_errors_total embedding_fallback_total");
    is(
        &metrics,
        json!({
            "projects_count": 1,
            "repositories_count": 2,
            "sessions_count": 1,
            "tasks_count": 1,
            "checkpoints_count": 1,
            "errors_count": 2,
            "memories_count": 11,
            "agents_count": 1,
            "agents_active": 0,
            "tasks_started": 1,
            "tasks_completed": 1,
            "tasks_failed": 0,
            "recalls": 11,
            "graph_queries": 5,
        }),
    );
    assert!(
        ["average_recall_latency", "context_items_returned"]
            .iter()
            .all(|name| metrics[name].as_f64() > Some(0.0))
    );
    is(
        &tour.ok("metrics", json!({ "repositoryId": made.api }), ""),
        json!({ "errors_count": 1, "tasks_completed": 1, "recalls": 0 }),
    );

    let exported = tour.ok("export_docs", json!({}), "directory files");
    let folder = Path::new(text(&exported["directory"]));
    assert!(folder.starts_with(tour.device.home.join("exports/principal/cafe-shop")));
    let pages: [(&str, &[&str]); 7] = [
        ("PROJECT.md", &["Sell coffee", "git@example.com:api"]),
        ("ARCHITECTURE.md", &["one gateway"]),
        ("DECISIONS.md", &["Retries", "A new column"]),
        ("ERRORS-AND-SOLUTIONS.md", &["A timeout", "Reuse the key"]),
        ("TIMELINE.md", &["Retry payments", "TASK_COMPLETED"]),
        ("MEMORIES.md", &["Alert on failures", "one gateway"]),
        ("HANDOFF.md", &["All green", "\"pending_items\""]),
    ];
    assert_eq!(exported["files"], json!(pages.map(|(name, _)| name)));
    pages.iter().for_each(|(name, words)| {
        assert_holds(&fs::read_to_string(folder.join(name)).unwrap(), words)
    });
}

pub fn takeover(tour: &mut Tour, made: &Made) {
    let child = json!({ "agentKey": "backend", "title": "Alerts", "parentTaskId": made.task });
    let id = tour.ok("start_task", child, TASK)["id"].take();
    let to = |agent: &str| json!({ "taskId": id, "agentKey": agent });
    is(
        &tour.ok("task_assign", to("frontend"), ""),
        json!({
            "claimed": false,
            "assigned_agent": "backend",
            "task_id": id,
            "reason": "TASK_ALREADY_OWNED",
        }),
    );
    assert_eq!(tour.ok("task_assign", to("backend"), "task")["claimed"], true);
    tour.fails(
        "task_takeover",
        with(&to("frontend"), json!({ "force_takeover": false })),
        "invalid_input",
    );
    let taken = tour.ok(
        "task_takeover",
        with(&to("frontend"), json!({ "force_takeover": true })),
        "claimed",
    );
    is(
        &taken["task"],
        json!({ "agent_key": "frontend", "status": "running", "repository_id": made.api }),
    );
    let failed = tour.ok(
        "finish_task",
        with(&to("frontend"), json!({ "summary": "No pager", "status": "failed" })),
        TASK,
    );
    assert_eq!((text(&failed["status"]), failed["finished_at"].is_string()), ("failed", true));
    is(
        &tour.ok("task_assign", to("backend"), "task")["task"],
        json!({ "status": "running", "finished_at": null, "summary": null }),
    );
    tour.fails(
        "task_assign",
        json!({ "taskId": made.task, "agentKey": "frontend" }),
        "task_closed",
    );

    let events = tour.ok("task_timeline", json!({ "taskId": id }), "");
    assert_eq!(
        column(&events, "event"),
        json!(["TASK_CREATED", "TASK_RUNNING", "TASK_FAILED", "TASK_RUNNING"])
    );
    let edges = tour.ok("relations_query", json!({ "source": { "type": "TASK", "id": id } }), "");
    let mut relations: Vec<_> =
        list(&edges).iter().map(|edge| text(&edge["relation_type"])).collect();
    relations.sort();
    assert_eq!(relations, ["ASSIGNED_TO", "ASSIGNED_TO", "DEPENDS_ON", "EXECUTED", "EXECUTED"]);
}
