//! The backlog, the board, the graph and the reports.

use serde_json::{Value, json};

use super::work::{TASK, UNKNOWN, report};
use crate::support::{Tour, column, has, is, with};

const IDEA: &str = "id projectId title description priority stage createdBy promotedTaskId version \
    createdAt updatedAt";
const CARD: &str = "id projectId column position title description labels priority checklist \
    needsOwner createdBy updatedBy createdAt updatedAt version";

pub fn backlog(tour: &mut Tour) {
    let [dropped, kept] = ["Dropped", "Kept"].map(|title| {
        tour.ok("create_backlog_item", json!({ "title": title, "createdBy": "claude" }), IDEA)
    });
    is(&kept, json!({ "description": "", "priority": "medium", "stage": "idea" }));
    let at = |item: &Value, version: u64| {
        json!({
            "itemId": item["id"],
            "expectedVersion": version,
            "description": "Soon",
            "priority": "low",
            "stage": "ready",
        })
    };
    for tool in ["update_backlog_item", "archive_backlog_item", "delete_backlog_item"] {
        tour.fails(tool, at(&kept, 1), "backlog_version_conflict");
    }
    tour.ok("update_backlog_item", at(&kept, 0), IDEA);
    assert_eq!(
        column(&tour.ok("get_backlog", json!({}), IDEA), "title"),
        json!(["Kept", "Dropped"])
    );
    let promoted = tour.ok("promote_backlog_item", at(&kept, 1), "item task");
    has(&promoted["task"], TASK);
    is(
        &promoted["task"],
        json!({
            "id": promoted["item"]["promotedTaskId"],
            "title": "Kept",
            "description": "Soon",
            "priority": "low",
        }),
    );
    assert_eq!(tour.ok("promote_backlog_item", at(&kept, 1), ""), promoted);
    for tool in ["update_backlog_item", "archive_backlog_item"] {
        tour.fails(tool, at(&kept, 2), "backlog_stage_terminal");
    }
    tour.fails("delete_backlog_item", at(&dropped, 0), "backlog_stage_not_archived");
    assert_eq!(
        tour.ok("archive_backlog_item", at(&dropped, 0), IDEA),
        tour.ok("archive_backlog_item", at(&dropped, 1), IDEA)
    );
    tour.fails("promote_backlog_item", at(&dropped, 1), "backlog_stage_terminal");
    tour.ok("delete_backlog_item", at(&dropped, 1), "projectId itemId deletedAt");
    assert_eq!(
        column(&tour.ok("get_backlog", json!({ "includeClosed": true }), IDEA), "stage"),
        json!(["promoted"])
    );
}

pub fn board(tour: &mut Tour) {
    let face = |title: &str| {
        json!({
            "actor": "claude",
            "title": title,
            "labels": ["bug"],
            "checklist": [{ "text": "Draw" }],
        })
    };
    tour.fails("create_board_card", face(&"x".repeat(81)), "board_title_too_long");
    tour.fails("create_board_card", face("ab"), "invalid_input");
    let [first, second, third] =
        ["First", "Second", "Third"].map(|title| tour.ok("create_board_card", face(title), CARD));
    is(
        &second,
        json!({ "column": "pending", "position": 2048, "priority": null, "needsOwner": false }),
    );
    let at = |version: u64, more: Value| {
        with(&json!({ "cardId": third["id"], "actor": "codex", "expectedVersion": version }), more)
    };
    let checklist = json!([with(&third["checklist"][0], json!({ "done": true }))]);
    for version in [0, 1] {
        is(
            &tour.ok("update_board_card", at(version, json!({ "checklist": checklist })), CARD),
            json!({ "version": 1, "checklist": checklist, "updatedBy": "codex" }),
        );
    }
    for tool in ["update_board_card", "move_board_card"] {
        tour.fails(tool, at(0, json!({ "column": "done" })), "version_conflict");
    }
    tour.fails(
        "move_board_card",
        at(1, json!({ "column": "done", "beforeCardId": first["id"] })),
        "invalid_input",
    );
    for version in [1, 2] {
        is(
            &tour.ok(
                "move_board_card",
                at(version, json!({ "column": "pending", "beforeCardId": second["id"] })),
                CARD,
            ),
            json!({ "position": 1536, "version": 2 }),
        );
    }
    let events = tour.ok(
        "get_board_card_events",
        at(2, json!({})),
        "id projectId cardId kind actor fromColumn toColumn summary createdAt",
    );
    assert_eq!(column(&events, "kind"), json!(["moved", "updated", "created"]));
    // Halving one gap runs out of room.
    for (card, before) in [(&second, &third), (&third, &second)].into_iter().cycle().take(30) {
        tour.ok(
            "move_board_card",
            json!({ "cardId": card["id"], "column": "pending", "beforeCardId": before["id"] }),
            CARD,
        );
        assert_eq!(
            column(&tour.ok("get_board", json!({}), "projectId cards")["cards"], "id"),
            json!([first["id"], card["id"], before["id"]])
        );
    }
}

pub fn graph(tour: &mut Tour) {
    let [kept, _, revoked] =
        ["Cache: keep orders in Redis", "Cache: keep orders in memory", "Fax invoices"].map(
            |title| {
                let id = tour.ok(
                    "propose_decision",
                    json!({ "title": title, "body": title }),
                    "id",
                )["id"]
                    .take();
                tour.ok("accept_decision", json!({ "decisionId": id }), "id")["id"].take()
            },
        );
    tour.ok("revoke_decision", json!({ "decisionId": revoked }), "id");
    let task = tour.ok("create_task", json!({ "title": "Build" }), "id")["id"].take();
    tour.ok("create_task", json!({ "title": "Ship", "dependencyTaskIds": [task] }), "id");
    tour.ok("open_blocker", json!({ "title": "No host", "body": "b", "taskId": task }), "id");
    let document = tour.ok(
        "create_content",
        json!({ "title": "Notes", "body": "b", "declaredValidity": "needs_review" }),
        "item",
    );
    for (kind, target, id) in [
        ("contradicts", "decision", &kept),
        ("supports", "decision", &revoked),
        ("produced_output", "task", &task),
    ] {
        tour.ok(
            "add_content_relation",
            json!({
                "sourceRevisionId": document["revision"]["id"],
                "kind": kind,
                "targetType": target,
                "targetId": id,
            }),
            "id",
        );
    }

    let graph = tour.ok(
        "get_project_graph",
        json!({ "includeArchived": true }),
        "projectId generatedAt nodes edges stats",
    );
    has(&graph["nodes"], "id type label createdAt data");
    has(&graph["edges"], "id fromNodeId fromNodeType toNodeId toNodeType kind provenance");
    let edges = json!({
        "blocks": 1,
        "contradicts": 1,
        "depends_on": 1,
        "implements": 0,
        "references": 1,
        "supersedes": 0,
        "supports": 1,
    });
    is(
        &graph["stats"],
        json!({
            "totalNodes": 7,
            "nodesByType": { "decision": 3, "content": 1, "task": 2, "blocker": 1 },
            "totalEdges": 5,
            "edgesByKind": edges,
        }),
    );
    assert_eq!(
        column(
            &tour.ok("get_project_graph", json!({ "nodeTypes": ["task"] }), "")["edges"],
            "kind"
        ),
        json!(["depends_on"])
    );

    let conflicts = tour.ok("detect_decision_conflicts", json!({}), "projectId analyzedAt");
    is(
        &conflicts,
        json!({
            "totalDecisions": 3,
            "acceptedDecisions": 2,
            "conflictCount": 2,
            "criticalCount": 1,
            "warningCount": 1,
        }),
    );
    has(&conflicts["conflicts"], "id severity decisionIds summary explanation recommendation");
    assert_eq!(
        column(&conflicts["conflicts"], "type"),
        json!(["direct_contradiction", "overlapping_accepted_decisions"])
    );
    let stale = tour.ok(
        "detect_stale_content",
        json!({}),
        "projectId analyzedAt totalContentItems activeContentItems staleCount criticalCount \
        warningCount",
    );
    has(
        &stale["items"],
        "itemId itemTitle currentRevisionId status declaredValidity severity explanation \
         relatedEntity suggestedAction",
    );
    assert_eq!(
        column(&stale["items"], "reasonCode"),
        json!([
            "declared_needs_review",
            "contradicts_accepted_decision",
            "dependency_decision_revoked"
        ])
    );
    let impact = tour.ok(
        "analyze_graph_impact",
        json!({ "entityType": "decision", "entityId": kept }),
        "projectId analyzedAt targetEntity",
    );
    is(
        &impact,
        json!({
            "riskLevel": "medium",
            "impactSummary": {
                "totalImpacted": 1,
                "tasksImpacted": 0,
                "decisionsImpacted": 0,
                "contentImpacted": 1,
                "blockersImpacted": 0,
            },
        }),
    );
    has(&impact["impactedEntities"], "id type label relationPath severity reason");
    assert_eq!(column(&impact["impactedEntities"], "distance"), json!([1]));
    tour.fails(
        "analyze_graph_impact",
        json!({ "entityType": "task", "entityId": UNKNOWN }),
        "not_found",
    );
}

pub fn reports(tour: &mut Tour) {
    let done = tour.ok("create_task", json!({ "title": "Build" }), "id")["id"].take();
    let next = tour.ok(
        "create_task",
        json!({ "title": "Ship", "priority": "urgent", "dependencyTaskIds": [done] }),
        "id",
    )["id"]
        .take();
    tour.ok("claim_task", json!({ "taskId": done, "agent": "claude" }), "id");
    tour.ok(
        "finalize_work",
        with(
            &report("k", 0),
            json!({
                "taskId": done,
                "humanSummary": "It builds",
                "taskTransition": { "kind": "declare_done" },
                "delivery": { "to": "codex" },
            }),
        ),
        "task",
    );
    tour.ok("open_blocker", json!({ "title": "No host", "body": "b", "taskId": next }), "id");
    tour.ok("propose_decision", json!({ "title": "Rent one", "body": "b" }), "id");
    tour.ok("create_backlog_item", json!({ "title": "Gift cards" }), "id");

    let insights = tour.ok("get_project_insights", json!({}), "projectId generatedAt stalledTasks");
    has(&insights["nextActions"], "id taskId title reason sourceType sourceId");
    assert_eq!(
        column(&insights["nextActions"], "kind"),
        json!(["urgent_task_blocked", "dependency_unblocked", "unread_handoff"])
    );
    has(
        &insights["signals"],
        "staleEvidenceOnDoneTasks blockedTasks openBlockers staleQuestionsAndReviews \
         unreadHandoffs doneTasksWithoutMarkedCriteria",
    );
    assert_eq!(insights["signals"]["openBlockers"]["count"], 1);
    is(
        &insights["momentum"],
        json!({
            "tasksCompletedLast24h": 1,
            "tasksCompletedLast7d": 1,
            "checkpointsLast24h": 1,
            "streakDays": 1,
        }),
    );
    is(
        &insights["agentActivity"][0],
        json!({ "agent": "claude", "tasksCompleted": 1, "handoffsSent": 1 }),
    );

    let letter = tour.ok(
        "get_where_we_stopped",
        json!({}),
        "projeto ultimaAtividade feitoPorMes rascunhoAutomatico salvamentos \
        ultimoRegistroEhSalvamento proximoPronto avisos avisosDaRetomada saude",
    );
    is(&letter, json!({ "diasParado": 0, "emUmaFrase": "It builds" }));
    has(&letter["feitoRecente"], "origem id texto quando");
    for (part, title) in [
        ("precisa_de_voce", "Rent one"),
        ("travado", "No host"),
        ("a_fazer", "Ship"),
        ("ideias", "Gift cards"),
    ] {
        has(&letter["falta"][part], "origem id detalhe etapa versao");
        assert_eq!(column(&letter["falta"][part], "titulo"), json!([title]));
    }
    let brief = tour.ok("get_resume_brief", json!({ "agent": "codex" }), "");
    has(&brief["backlogItems"], "id stage title priority version");
    assert_eq!(
        (column(&brief["blockers"], "title"), &brief["charter"]["body"]),
        (json!(["No host"]), &json!("Sell coffee"))
    );
}
