//! Tasks, checkpoints, evidence, drafts, mail and briefs.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Tour, column, has, is, text, with};

pub const TASK: &str = "id projectId title priority acceptanceCriteria dependencyTaskIds \
    expectedOutputs status assignee leaseUntil version createdAt blockedReason \
    completionCheckpointId workIntent";
const CHECKPOINT: &str =
    "id projectId taskId agent summary nextStep blockers decisions evidence revision createdAt";
const EVIDENCE: &str = "id projectId checkpointId position command outcome details reportedBy \
    provenance createdAt artifacts verifications assertions freshness explanation";
const DRAFT: &str = "id projectId actorId taskId version status summary nextAction changedAreas \
    openIssues observedChecks updatedAt";
const DELIVERY: &str =
    "id projectId checkpointId taskId from to message createdAt acknowledgedAt checkpoint task";
pub const UNKNOWN: &str = "00000000-0000-4000-8000-000000000000";
/// Of "abc".
const SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

pub fn report(key: &str, revision: u64) -> Value {
    json!({
        "expectedRevision": revision,
        "idempotencyKey": key,
        "agent": "claude",
        "summary": "Paid with a voucher",
        "nextStep": "Refund",
    })
}

pub fn tasks(tour: &mut Tour) {
    let contract = json!({
        "title": "Pay",
        "description": "By card",
        "priority": "high",
        "acceptanceCriteria": [{ "description": "It pays" }],
        "expectedOutputs": [{ "title": "Code", "locator": "pay.rs" }],
    });
    let task = tour.ok("create_task", contract, TASK);
    is(&task, json!({ "status": "todo", "version": 0, "assignee": null }));
    has(&task["acceptanceCriteria"], "id description completed");
    has(&task["expectedOutputs"], "id title kind locator");
    tour.fails("create_task", json!({ "title": "t", "dependencyTaskIds": [UNKNOWN] }), "not_found");
    let later = tour.ok(
        "create_task",
        json!({ "title": "Refund", "dependencyTaskIds": [task["id"]] }),
        TASK,
    );
    let at = |version: u64, more: Value| {
        with(&json!({ "taskId": task["id"], "agent": "claude", "expectedVersion": version }), more)
    };
    tour.fails(
        "update_task_contract",
        at(0, json!({ "dependencyTaskIds": [later["id"]] })),
        "dependency_cycle",
    );
    tour.fails("update_task_contract", at(1, json!({ "title": "t" })), "version_conflict");
    assert_eq!(
        tour.ok("update_task_contract", at(0, json!({ "description": null })), TASK)
            .get("description"),
        None
    );

    let intent = |locator| {
        json!({
            "objective": "Edit",
            "areas": [{ "kind": "file_path", "locator": locator, "access": "write" }],
        })
    };
    tour.fails("claim_task", at(0, json!({})), "version_conflict");
    tour.fails("claim_task", at(0, json!({ "taskId": later["id"] })), "dependency_unmet");
    is(
        &tour.ok(
            "claim_task",
            at(1, json!({ "leaseSeconds": 600, "intent": intent("src/") })),
            TASK,
        ),
        json!({ "status": "in_progress", "assignee": "claude", "overlaps": [] }),
    );
    tour.fails("claim_task", at(2, json!({ "agent": "codex" })), "lease_held");
    let other = tour.ok("create_task", json!({ "title": "Other" }), TASK);
    let claimed = tour.ok(
        "claim_task",
        at(0, json!({ "taskId": other["id"], "agent": "codex", "intent": intent("SRC\\pay.rs") })),
        TASK,
    );
    has(&claimed["overlaps"], "otherTaskId otherTaskTitle otherAgent locator kind explanation");

    tour.fails("release_task", at(0, json!({})), "version_conflict");
    tour.fails("release_task", at(2, json!({ "agent": "codex" })), "lease_inactive");
    tour.fails("reopen_task", at(2, json!({ "note": "Why" })), "task_open");
    let transition = json!({ "kind": "declare_blocked", "reason": "No key", "retainLease": true });
    tour.ok(
        "finalize_work",
        with(&report("k", 0), json!({ "taskId": task["id"], "taskTransition": transition })),
        "task",
    );
    tour.fails("claim_task", at(3, json!({})), "task_closed");
    tour.fails("release_task", at(3, json!({})), "task_closed");
    is(
        &tour.ok("reopen_task", at(3, json!({ "note": "Got it" })), TASK),
        json!({ "status": "in_progress", "blockedReason": null }),
    );
    is(
        &tour.ok("release_task", at(4, json!({})), TASK),
        json!({ "status": "todo", "leaseUntil": null, "workIntent": null }),
    );
    let events = tour.ok(
        "get_task_events",
        json!({ "taskId": task["id"] }),
        "id projectId taskId fromStatus toStatus agent note checkpointId createdAt",
    );
    assert_eq!(column(&events, "note"), json!(["No key", "Got it"]));
}

pub fn checkpoints(tour: &mut Tour) {
    let first = with(
        &report("k", 0),
        json!({
            "humanSummary": "Plain",
            "blockers": ["b"],
            "decisions": ["d"],
            "evidence": [{ "command": "cargo test", "outcome": "passed", "details": "" }],
        }),
    );
    let saved = tour.ok("save_checkpoint", first.clone(), CHECKPOINT);
    has(&saved["evidence"], "command outcome details provenance");
    assert_eq!(tour.ok("save_checkpoint", first, CHECKPOINT), saved);
    tour.fails("save_checkpoint", report("k", 1), "idempotency_conflict");
    tour.fails("save_checkpoint", report("l", 0), "revision_conflict");
    let task = tour.ok("create_task", json!({ "title": "Pay" }), TASK);
    tour.fails(
        "save_checkpoint",
        with(&report("l", 1), json!({ "taskId": task["id"] })),
        "lease_required",
    );
    let compaction = tour.ok(
        "save_compaction_snapshot",
        with(
            &report("l", 1),
            json!({ "humanSummary": "Plain", "pedidosDoDono": ["Hurry"], "pendencias": [] }),
        ),
        CHECKPOINT,
    );
    is(&compaction, json!({ "kind": "compactacao", "revision": 2 }));
    has(&compaction["extras"], "pedidosDoDono pendencias perguntasAbertas arquivosMexidos");

    // Freshness is judged only in a folder that the person linked.
    tour.device.json(&["init", "--link", text(&saved["projectId"])]);
    fs::write(tour.device.folder.join("pay.rs"), "abc").unwrap();
    let evidence = json!({
        "evidenceId": tour.ok(
            "list_evidence",
            json!({ "checkpointId": saved["id"], "limit": 5 }),
            EVIDENCE,
        )[0]["id"]
    });
    let artifact = |hash: &str| {
        with(
            &evidence,
            json!({
                "actor": "claude",
                "artifacts": [{ "path": "pay.rs", "sha256": hash, "sizeBytes": 3 }],
            }),
        )
    };
    let bound = tour.ok("register_evidence_artifacts", artifact(SHA256), EVIDENCE);
    has(
        &bound["artifacts"],
        "id evidenceId path sha256 sizeBytes observedAt checkedAt freshness currentSha256 reason",
    );
    assert_eq!(bound["freshness"], "covers_current");
    tour.fails("register_evidence_artifacts", artifact(&"0".repeat(64)), "artifact_conflict");
    let check = |by| with(&evidence, json!({ "verifiedBy": by, "note": "Ran it" }));
    tour.fails("cross_check_evidence", check("claude"), "self_verification_rejected");
    has(
        &tour.ok("cross_check_evidence", check("codex"), EVIDENCE)["verifications"],
        "id evidenceId verifiedBy note createdAt",
    );
    fs::write(tour.device.folder.join("pay.rs"), "abcd").unwrap();
    is(
        &tour.ok("get_evidence", evidence, EVIDENCE),
        json!({
            "freshness": "stale",
            "assertions": ["agent_reported", "cross_checked", "artifact_bound"],
        }),
    );
    tour.ok("list_evidence", json!({ "staleOnly": true }), EVIDENCE);
    tour.device.json(&["unlink"]);

    let redaction = json!({
        "checkpointId": saved["id"],
        "agent": "claude",
        "trecho": "voucher",
        "pedidoDoDono": "Take it out",
    });
    for (change, code) in [
        (json!({ "pedidoDoDono": null }), "pedido_do_dono_obrigatorio"),
        (json!({ "pedidoDoDono": "x".repeat(501) }), "pedido_do_dono_longo"),
        (json!({ "trecho": "" }), "trecho_vazio"),
        (json!({ "trecho": "x".repeat(8001) }), "trecho_longo"),
        (json!({ "trecho": "coupon" }), "trecho_nao_encontrado"),
    ] {
        tour.fails("redact_checkpoint_excerpt", with(&redaction, change), code);
    }
    is(
        &tour.ok("redact_checkpoint_excerpt", redaction.clone(), "checkpointId marca"),
        json!({ "modo": "trecho", "ocorrencias": 1 }),
    );
    tour.fails("redact_checkpoint", redaction.clone(), "confirmacao_obrigatoria");
    assert_eq!(
        tour.ok(
            "redact_checkpoint",
            with(&redaction, json!({ "confirmar": true })),
            "checkpointId ocorrencias marca"
        )["modo"],
        "inteiro"
    );
}

pub fn drafts(tour: &mut Tour) {
    let task = tour.ok("create_task", json!({ "title": "Pay" }), TASK);
    let mine = json!({ "agent": "claude", "taskId": task["id"], "expectedVersion": 0 });
    let notes = with(
        &mine,
        json!({
            "summary": "Half",
            "nextAction": "Rest",
            "changedAreas": ["a"],
            "openIssues": ["i"],
            "observedChecks": [{ "commandOrMethod": "c", "reportedOutcome": "o" }],
        }),
    );
    is(
        &tour.ok("save_work_draft", notes.clone(), DRAFT),
        json!({ "version": 0, "status": "undelivered" }),
    );
    tour.fails(
        "discard_work_draft",
        with(&mine, json!({ "expectedVersion": 1 })),
        "version_conflict",
    );
    tour.ok("discard_work_draft", mine.clone(), "projectId actorId taskId discardedAt");
    assert_eq!(tour.ok("get_work_drafts", mine.clone(), ""), Value::Null);
    let draft = tour.ok("save_work_draft", notes.clone(), DRAFT);
    tour.fails(
        "save_work_draft",
        with(&notes, json!({ "expectedVersion": 9 })),
        "version_conflict",
    );
    tour.ok("get_work_drafts", json!({ "agent": "claude" }), DRAFT);

    let finish = json!({
        "taskId": task["id"],
        "taskTransition": { "kind": "declare_done" },
        "delivery": { "to": "codex", "message": "Yours" },
        "discardDraft": true,
        "draftId": draft["id"],
        "expectedDraftVersion": draft["version"],
    });
    let finish = with(&report("k", 0), finish);
    for (change, code) in [
        (json!({ "discardDraft": false }), "invalid_input"),
        (json!({ "taskTransition": { "kind": "declare_blocked" } }), "invalid_input"),
        (json!({ "expectedRevision": 1, "draftId": UNKNOWN }), "revision_conflict"),
        (json!({ "draftId": UNKNOWN }), "not_found"),
        (json!({ "expectedDraftVersion": 9 }), "version_conflict"),
        (json!({}), "lease_required"),
    ] {
        tour.fails("finalize_work", with(&finish, change), code);
    }
    tour.ok("claim_task", mine, TASK);
    let done = tour.ok("finalize_work", finish.clone(), "checkpoint delivery task draftDiscarded");
    is(
        &done["task"],
        json!({ "status": "done", "completionCheckpointId": done["checkpoint"]["id"] }),
    );
    has(&done["delivery"], DELIVERY);
    tour.fails(
        "finalize_work",
        with(&finish, json!({ "summary": "Else" })),
        "idempotency_conflict",
    );
}

pub fn mail(tour: &mut Tour) {
    let mut send = |from, to: Value, kind| {
        tour.ok(
            "send_message",
            json!({ "from": from, "to": to, "kind": kind, "body": "Which gateway?" }),
            "id projectId from to kind body createdAt",
        )
    };
    let question = send("claude", json!({ "kind": "agent", "agentId": "codex" }), "question");
    let note = send("claude", json!({ "kind": "broadcast" }), "note");
    let reply = send("codex", json!("claude"), "note");
    assert_eq!(
        (text(&question["to"]), text(&note["to"]), &reply["recipient"]),
        ("codex", "*", &json!({ "kind": "agent", "agentId": "claude" }))
    );
    tour.ok(
        "get_inbox",
        json!({ "agent": "codex", "unreadOnly": true }),
        "message acknowledgedAt resolution",
    );
    let target = json!({ "messageId": question["id"], "agent": "codex", "note": "Stripe" });
    for tool in ["acknowledge_message", "resolve_message_attention"] {
        tour.fails(tool, with(&target, json!({ "agent": "gemini" })), "recipient_mismatch");
    }
    tour.ok("acknowledge_message", target.clone(), "messageId agent acknowledgedAt");
    tour.fails(
        "resolve_message_attention",
        with(&target, json!({ "messageId": note["id"] })),
        "attention_not_resolvable",
    );
    tour.fails(
        "resolve_message_attention",
        with(&target, json!({ "responseMessageId": note["id"] })),
        "resolution_reference_author_mismatch",
    );
    tour.ok(
        "resolve_message_attention",
        with(&target, json!({ "responseMessageId": reply["id"] })),
        "projectId messageId agent note responseMessageId checkpointId resolvedAt",
    );
    tour.fails("resolve_message_attention", target, "resolution_conflict");

    let handoff = json!({
        "checkpointId": tour.ok("save_checkpoint", report("k", 0), CHECKPOINT)["id"],
        "from": "claude",
        "to": "codex",
        "message": "Yours",
    });
    let task = tour.ok("create_task", json!({ "title": "Pay" }), TASK);
    tour.fails(
        "create_handoff_delivery",
        with(&handoff, json!({ "from": "gemini" })),
        "handoff_author_mismatch",
    );
    tour.fails(
        "create_handoff_delivery",
        with(&handoff, json!({ "taskId": task["id"] })),
        "invalid_input",
    );
    let delivery = tour.ok("create_handoff_delivery", handoff, DELIVERY);
    tour.ok("get_handoff_deliveries", json!({ "agent": "codex", "unreadOnly": true }), DELIVERY);

    let brief = "project generatedAt revision focusTask claimedTasks availableTasks \
        latestTaskCheckpoint latestProjectCheckpoint latestCheckpoint workDraft workDrafts inbox \
        deliveries attention decisions charter blockers overlaps pendingApprovals boardCards \
        backlogItems markdown";
    has(
        &tour.ok(
            "get_resume_brief",
            json!({
                "agent": "codex",
                "focusMode": "project",
            }),
            brief,
        )["attention"],
        "kind text sourceId",
    );
    let envelope = "contextSequence generatedAt projectId projectName revision charterRevisionId \
        charterRevisionNo focusTaskId focusMode agent sections includedSources omittedCounts \
        cutSections conflicts markdown truncated";
    let compiled = tour.ok(
        "compile_context",
        json!({ "agent": "codex", "maxChars": 4000, "includeOutdatedContent": true }),
        envelope,
    );
    has(&compiled["sections"][0]["items"], "id sourceType title body provenance reason");
    has(
        &compiled["includedSources"],
        "sourceId sourceType revisionId revisionNo provenance declaredValidity reason",
    );
    for tool in ["get_resume_brief", "compile_context"] {
        tour.fails(
            tool,
            json!({ "agent": "codex", "focusMode": "project", "taskId": task["id"] }),
            "invalid_input",
        );
    }
    tour.ok("get_handoff", json!({ "maxChars": 2000 }), "markdown revision truncated generatedAt");
    tour.fails(
        "acknowledge_handoff_delivery",
        json!({ "deliveryId": delivery["id"], "agent": "gemini" }),
        "recipient_mismatch",
    );
    tour.ok(
        "acknowledge_handoff_delivery",
        json!({ "deliveryId": delivery["id"], "agent": "codex" }),
        "deliveryId agent acknowledgedAt",
    );
}
