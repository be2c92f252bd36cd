//! The charter, approvals, blockers, decisions, the library and lessons.

use serde_json::{Value, json};

use super::work::UNKNOWN;
use crate::support::{Tour, column, has, is, list, with};

const CHARTER: &str = "id projectId revision body createdBy createdAt sourceKind supersedesId";
const APPROVAL: &str = "id projectId kind title body rationale proposedBy status decidedBy \
    decidedAt decisionNote createdAt version";
const BLOCKER: &str = "id projectId taskId title body status openedBy assignee resolution \
    resolvedBy resolvedAt sourceCheckpointId version createdAt updatedAt";
const DECISION: &str = "id projectId title body status proposedBy acceptedBy revokedBy \
    supersedesId supersededById version createdAt updatedAt source";
const EVENT: &str = "id projectId transition fromStatus toStatus actor note version createdAt";
const ITEM: &str = "id projectId title kind status currentRevisionId version createdAt updatedAt";
const REVISION: &str =
    "id itemId revision body format createdBy createdAt supersedesId sourceKind declaredValidity";
const LESSON: &str = "id projectId texto origem criadaEm aposentadaEm motivoAposentadoria";

pub fn charter(tour: &mut Tour) {
    let first = tour.ok("get_charter", json!({}), CHARTER);
    is(
        &first,
        json!({
            "revision": 1,
            "body": "Sell coffee",
            "createdBy": "operator",
            "sourceKind": "human_directive",
        }),
    );
    let change = json!({
        "actor": "claude",
        "body": "Sell tea",
        "expectedRevision": 1,
        "sourceKind": "human_directive",
        "rationale": "Margins",
    });
    tour.fails("save_charter", with(&change, json!({ "expectedRevision": 2 })), "version_conflict");
    let filed = tour.ok("save_charter", change, "status approval message");
    has(&filed["approval"], APPROVAL);
    assert_eq!(
        (&filed["status"], &filed["approval"]["kind"], tour.ok("get_charter", json!({}), "")),
        (&json!("pending_approval"), &json!("charter_change"), first.clone())
    );

    let note = tour.ok(
        "propose_approval",
        json!({
            "agent": "claude",
            "kind": "note",
            "title": "Budget",
            "body": "May I?",
            "rationale": "Cost",
        }),
        APPROVAL,
    );
    let approval =
        json!({ "approvalId": filed["approval"]["id"], "actor": "owner", "expectedVersion": 0 });
    tour.fails(
        "approve_approval",
        with(&approval, json!({ "expectedCharterRevision": 2 })),
        "charter_revision_conflict",
    );
    is(
        &tour.ok(
            "approve_approval",
            with(&approval, json!({ "expectedCharterRevision": 1 })),
            APPROVAL,
        ),
        json!({ "status": "approved", "decidedBy": "owner" }),
    );
    is(
        &tour.ok("get_charter", json!({}), CHARTER),
        json!({ "revision": 2, "body": "Sell tea", "supersedesId": first["id"] }),
    );
    assert_eq!(tour.ok("get_project", json!({}), "")["project"]["objective"], "Sell tea");
    assert_eq!(
        column(&tour.ok("list_approvals", json!({}), APPROVAL), "status"),
        json!(["pending", "approved"])
    );

    let mine = json!({ "approvalId": note["id"], "agent": "claude", "expectedVersion": 0 });
    tour.fails("withdraw_approval", with(&mine, json!({ "agent": "codex" })), "not_proposer");
    tour.fails(
        "withdraw_approval",
        with(&mine, json!({ "expectedVersion": 1 })),
        "version_conflict",
    );
    is(
        &tour.ok("withdraw_approval", mine.clone(), APPROVAL),
        json!({ "status": "withdrawn", "version": 1 }),
    );
    tour.fails(
        "withdraw_approval",
        with(&mine, json!({ "expectedVersion": 1 })),
        "approval_not_pending",
    );
    assert_eq!(
        column(&tour.ok("list_approvals", json!({ "status": "withdrawn" }), APPROVAL), "id"),
        json!([note["id"]])
    );
}

pub fn blockers(tour: &mut Tour) {
    let words =
        json!({ "agent": "claude", "title": "No key", "body": "Ask", "assignee": "finance" });
    tour.fails("open_blocker", with(&words, json!({ "taskId": UNKNOWN })), "not_found");
    let blocker = tour.ok("open_blocker", words, BLOCKER);
    let at = |version: u64| {
        json!({
            "blockerId": blocker["id"],
            "agent": "codex",
            "expectedVersion": version,
            "note": "Got it",
        })
    };
    tour.fails("reopen_blocker", at(0), "invalid_transition");
    tour.fails("resolve_blocker", at(1), "version_conflict");
    is(
        &tour.ok("resolve_blocker", at(0), BLOCKER),
        json!({ "status": "resolved", "resolution": "Got it", "resolvedBy": "codex" }),
    );
    tour.fails("resolve_blocker", at(1), "invalid_transition");
    assert_eq!(tour.ok("list_blockers", json!({}), ""), json!([]));
    tour.ok("list_blockers", json!({ "includeClosed": true }), BLOCKER);
    is(
        &tour.ok("reopen_blocker", at(1), BLOCKER),
        json!({ "status": "open", "resolution": null, "resolvedBy": null, "resolvedAt": null }),
    );
    tour.ok("mitigate_blocker", at(2), BLOCKER);
    tour.ok("list_blockers", json!({}), BLOCKER);
    tour.ok("accept_blocker_risk", at(3), BLOCKER);
    let timeline = tour.ok(
        "get_blocker_timeline",
        json!({ "blockerId": blocker["id"] }),
        "entityId projectId events",
    );
    has(&timeline["events"], &format!("{EVENT} blockerId"));
    assert_eq!(
        column(&timeline["events"], "transition"),
        json!(["opened", "resolved", "reopened", "mitigated", "accepted_risk"])
    );
}

pub fn decisions(tour: &mut Tour) {
    let old = tour.ok(
        "propose_decision",
        json!({ "agent": "claude", "title": "Postgres", "body": "For orders", "note": "Known" }),
        DECISION,
    );
    is(
        &old,
        json!({ "status": "proposed", "source": { "kind": "agent_proposal", "note": "Known" } }),
    );
    let at = |decision: &Value, version: u64| {
        json!({
            "decisionId": decision["id"],
            "actor": "owner",
            "expectedVersion": version,
            "title": "SQLite",
            "body": "One file",
            "note": "Simpler",
        })
    };
    for tool in ["revoke_decision", "supersede_decision"] {
        tour.fails(tool, at(&old, 0), "invalid_transition");
    }
    tour.fails("accept_decision", at(&old, 1), "version_conflict");
    is(
        &tour.ok("accept_decision", at(&old, 0), DECISION),
        json!({ "status": "accepted", "acceptedBy": "owner", "version": 1 }),
    );
    tour.fails("accept_decision", at(&old, 1), "invalid_transition");
    let new = tour.ok("supersede_decision", at(&old, 1), DECISION);
    is(
        &new,
        json!({
            "status": "accepted",
            "version": 0,
            "supersedesId": old["id"],
            "source": { "kind": "human_directive", "note": "Simpler" },
        }),
    );
    assert_eq!(column(&tour.ok("get_decisions", json!({}), DECISION), "id"), json!([new["id"]]));
    is(
        &tour.ok("revoke_decision", at(&new, 0), DECISION),
        json!({ "status": "revoked", "revokedBy": "owner" }),
    );
    assert_eq!(
        column(
            &tour.ok("get_decisions", json!({ "includeHistory": true }), DECISION),
            "supersededById"
        ),
        json!([new["id"], null])
    );
    for (decision, transitions) in [
        (old, json!(["proposed", "accepted", "superseded"])),
        (new, json!(["replaced_by", "revoked"])),
    ] {
        let timeline = tour.ok(
            "get_decision_timeline",
            json!({ "decisionId": decision["id"] }),
            "entityId projectId events",
        );
        has(&timeline["events"], &format!("{EVENT} decisionId relatedDecisionId"));
        assert_eq!(column(&timeline["events"], "transition"), transitions);
    }
}

pub fn library(tour: &mut Tour) {
    let writ = json!({
        "title": "Preços",
        "kind": "specification",
        "body": "Em centavos",
        "createdBy": "claude",
        "sourceKind": "external_reference",
        "format": "markdown",
        "sourceLabel": "Wiki",
        "sourceUrl": "https://example.com",
    });
    let entry = tour.ok("create_content", writ.clone(), "item revision");
    has(&entry["item"], ITEM);
    has(&entry["revision"], &format!("{REVISION} sourceLabel sourceUrl"));
    let other = tour.ok("create_content", with(&writ, json!({ "title": "Other" })), "item");
    let at = |version: u64| {
        json!({
            "itemId": entry["item"]["id"],
            "expectedVersion": version,
            "body": "Valores em reais",
            "createdBy": "codex",
            "sourceKind": "agent_report",
            "declaredValidity": "needs_review",
        })
    };
    tour.fails("revise_content", at(1), "version_conflict");
    let revision = tour.ok("revise_content", at(0), "item revision")["revision"].take();
    is(
        &revision,
        json!({ "revision": 2, "format": "markdown", "supersedesId": entry["revision"]["id"] }),
    );
    assert_eq!(revision.get("sourceLabel"), None);
    assert_eq!(
        column(&column(&tour.ok("list_content", json!({}), "item revision"), "item"), "title"),
        json!(["Preços", "Other"])
    );
    let relation = json!({
        "sourceRevisionId": revision["id"],
        "targetType": "content",
        "targetId": other["item"]["id"],
        "kind": "related",
        "createdBy": "codex",
    });
    tour.fails(
        "add_content_relation",
        with(&relation, json!({ "targetType": "task" })),
        "not_found",
    );
    is(&tour.ok("add_content_relation", relation.clone(), "id createdAt"), relation);
    let whole = tour.ok("get_content", at(1), "item revision revisions relations");
    assert_eq!(
        (column(&whole["revisions"], "body"), list(&whole["relations"]).len()),
        (json!(["Em centavos", "Valores em reais"]), 1)
    );
    let hits = tour.ok(
        "search_content",
        json!({ "query": "PRECOS reais" }),
        "item revision snippet source",
    );
    has(&hits[0]["source"], "kind declaredValidity createdBy createdAt");
    assert_eq!(tour.ok("archive_content", at(1), ITEM)["status"], "archived");
    for tool in ["archive_content", "revise_content"] {
        tour.fails(tool, at(2), "content_archived");
    }
    assert_eq!(tour.ok("search_content", json!({ "query": "reais" }), ""), json!([]));
    assert_eq!(
        [false, true].map(|all| list(&tour.ok(
            "list_content",
            json!({ "includeArchived": all }),
            "item"
        ))
        .len()),
        [1, 2]
    );

    let lesson =
        tour.ok("record_lesson", json!({ "texto": "Cobre em reais", "agent": "claude" }), LESSON);
    assert_eq!(
        tour.ok("record_lesson", json!({ "texto": "cobre  EM reais", "agent": "codex" }), LESSON),
        lesson
    );
    let everywhere = tour.ok(
        "record_lesson",
        json!({ "texto": "Teste antes", "agent": "claude", "global": true, "projectId": null }),
        LESSON,
    );
    assert_eq!(
        column(&tour.ok("list_lessons", json!({}), LESSON), "projectId"),
        json!([lesson["projectId"], null])
    );
    let found = tour.ok(
        "search_memory",
        json!({ "query": "rea", "limit": 5, "tipos": ["licao", "biblioteca"] }),
        "tipo id titulo data trecho pontuacao",
    );
    assert_eq!(column(&found, "tipo"), json!(["licao", "biblioteca"]));
    let retirement = json!({ "lessonId": everywhere["id"], "agent": "codex", "motivo": "Obvious" });
    assert_eq!(
        tour.ok("retire_lesson", retirement.clone(), LESSON)["motivoAposentadoria"],
        "Obvious"
    );
    tour.fails("retire_lesson", retirement, "lesson_already_retired");
    assert_eq!(
        [false, true].map(|all| list(&tour.ok(
            "list_lessons",
            json!({ "incluirAposentadas": all }),
            LESSON
        ))
        .len()),
        [1, 2]
    );
}
