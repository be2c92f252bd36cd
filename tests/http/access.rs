//! The whole table of operations, against every role, scope and door.

use std::collections::BTreeSet;

use malote_api::Operation;
use malote_engine::operations;
use serde_json::{Map, Value, json};

use crate::support::{Device, Http, Mcp, list, text, with};

// An operation that no list has must be a collaborator's, within one project, at any door.
const READS: [&str; 6] = ["get_", "list_", "search_", "detect_", "graph_", "find_"];
const OF_OBSERVERS: &str = "
    compile_context preview_brief analyze_graph_impact inspect_files recall context_retrieve project_context project_list project_select
    repository_list relations_query trace_relationships project_timeline repository_timeline task_timeline
    metrics export_project_bundle export_markdown read_result call_tool change_password sign_out";
const OF_OWNERS: &str = "
    delete_project restore_project redact_checkpoint_excerpt redact_checkpoint count_checkpoint_excerpt set_charter
    approve_approval reject_approval delete_board_card add_project_member remove_project_member
    accept_blocker_risk require_evidence";
const OF_THE_NODE: &str = "
    get_status get_recording_status get_embeddings list_devices list_agents list_resources sync_now create_project project_create
    import_project_bundle agent_register claim_resource release_resource";
const OF_THE_NODES_OWNER: &str = "
    list_audit list_audit_logs pause_sync verify_store set_device_access rename_device revoke_device recover_circle create_ticket
    await_joiner join_circle erase_record erase_matching create_auth_token list_auth_tokens revoke_auth_token enable_auth_token create_account
    list_accounts set_account_status reset_password create_backup list_backups get_backup delete_backup run_recovery_drill get_backup_drills restore_backup";
const OF_THIS_MACHINES_OWNER: &str = "link_folder unlink_folder set_capture share_line";
const OF_THE_COMMAND: &str = "
    record_run record_activity prepare_resume record_resume record_workflow_step has_gate_passed
    open_dashboard close_dashboard import_path export_archive enable_embeddings disable_embeddings";
const ROLES: [&str; 3] = ["observer", "collaborator", "owner"];

fn is_allowed(name: &str, role: &str, door: &str, is_scoped: bool) -> bool {
    let is_in = |names: &str| names.split_whitespace().any(|it| it == name);
    let least = match () {
        () if [OF_OWNERS, OF_THE_NODES_OWNER, OF_THIS_MACHINES_OWNER].into_iter().any(is_in) => 2,
        () => {
            usize::from(!is_in(OF_OBSERVERS) && !READS.iter().any(|start| name.starts_with(start)))
        }
    };
    let is_shut = name.starts_with("sign_in")
        || (is_in(OF_THE_COMMAND) && door != "cli")
        || ((is_in(OF_THIS_MACHINES_OWNER) || name == "take_snapshot") && door.starts_with("http"))
        || ((is_in(OF_THE_NODE) || is_in(OF_THE_NODES_OWNER)) && is_scoped);
    ROLES[least..].contains(&role) && !is_shut
}

fn from_mcp(result: Value) -> Value {
    let block = &result["content"][0]["text"];
    serde_json::from_str(text(block)).unwrap_or_else(|_| block.clone())
}

#[test]
fn every_operation_admits_exactly_its_roles_scopes_and_doors() {
    let vps = Device::with_project("vps");
    let address = vps.serve(&[]);
    let mut wrong = BTreeSet::new();
    let mut walk = |role,
                    door,
                    is_scoped,
                    listed: Option<Value>,
                    call: &mut dyn FnMut(&str, Value) -> Value| {
        for Operation { name, .. } in operations() {
            let arguments = json!({ "projectId": "shop" });
            let direct = call(name, arguments.clone());
            let relayed = call("call_tool", json!({ "name": name, "arguments": arguments }));
            let is_listed =
                listed.as_ref().map(|tools| list(tools).iter().any(|tool| tool["name"] == *name));
            let mut admitted = [direct, relayed]
                .map(|result| result["error"]["code"] != "forbidden")
                .into_iter()
                .chain(is_listed);
            if !admitted.all(|it| it == is_allowed(name, role, door, is_scoped)) {
                wrong.insert(format!("{name}: {role} at {door}, scoped {is_scoped}"));
            }
        }
    };
    for role in ROLES {
        let mut local = Mcp::start(&mut vps.command(&["mcp", "--profile", "full", "--role", role]))
            .initialized("claude");
        let listed = local.request("tools/list", json!({}))["result"]["tools"].take();
        walk(role, "mcp", false, Some(listed), &mut |name, arguments| {
            from_mcp(local.result(name, arguments))
        });
        for scope in [&[][..], &["--only", "shop"]] {
            let mut remote =
                Http::bearing(&address, &vps.token(&[&["hosted", "--role", role], scope].concat()));
            walk(role, "http", !scope.is_empty(), None, &mut |name, arguments| {
                remote.attempt(name, arguments).json()
            });
            let listed = remote.mcp("tools/list", json!({}))["tools"].take();
            walk(role, "http mcp", !scope.is_empty(), Some(listed), &mut |name, arguments| {
                from_mcp(remote.mcp("tools/call", json!({ "name": name, "arguments": arguments })))
            });
        }
    }
    walk("owner", "cli", false, None, &mut |name, arguments| {
        vps.run(&["--json", "call", name, &arguments.to_string()]).json()
    });
    assert_eq!(Vec::from_iter(wrong), [""; 0]);
}

pub(super) const SECRET: &str = "kumquat";

/// One record of each kind, each with the word and a word that both projects have. Returns their ids by argument.
pub(super) fn fill(device: &Device, project: &Value, word: &str) -> Map<String, Value> {
    let words = format!("ledger {word}");
    let all = json!({
        "projectId": project, "title": words, "body": words, "summary": words, "nextStep": words, "nextAction": words, "content": words, "name": words,
        "texto": words, "error": words, "rationale": words, "solution": words, "to": "*", "evidence": [{ "command": words, "outcome": "passed" }],
    });
    let mut ids = Map::new();
    let mut add = |argument: &str, operation, more| {
        let made = device.call(
            operation,
            with(
                &with(
                    &with(&all, ids.clone().into()),
                    json!({ "taskId": null, "sessionId": null }),
                ),
                more,
            ),
        );
        ids.insert(
            argument.into(),
            ["/id", "/item/id"].iter().find_map(|at| made.pointer(at)).expect(operation).clone(),
        );
    };
    for (argument, operation) in [
        ("taskId", "create_task"),
        ("checkpointId", "save_checkpoint"),
        ("messageId", "send_message"),
        ("deliveryId", "create_handoff_delivery"),
        ("draftId", "save_work_draft"),
        ("decisionId", "propose_decision"),
        ("blockerId", "open_blocker"),
        ("itemId", "create_content"),
        ("entityId", "create_backlog_item"),
        ("cardId", "create_board_card"),
        ("lessonId", "record_lesson"),
        ("memoryId", "remember"),
        ("errorId", "record_error"),
        ("solutionId", "record_solution"),
        ("sessionId", "session_start"),
        ("attachmentId", "attach_file"),
        ("repositoryId", "repository_add"),
    ] {
        add(
            argument,
            operation,
            json!({ "solution": (operation == "record_solution").then_some(&words) }),
        );
    }
    add("approvalId", "propose_approval", json!({ "kind": "note" }));
    device.call(
        "claim_task",
        json!({ "projectId": project, "taskId": ids["taskId"], "agent": "hosted" }),
    );
    ids.insert(
        "evidenceId".into(),
        device.call("list_evidence", json!({ "projectId": project }))[0]["id"].take(),
    );
    ids
}

/// A value for each argument that the operation needs, or that widens what it looks at.
pub(super) fn reaching(operation: &Operation, ids: &Map<String, Value>, widely: bool) -> Value {
    let schema = Value::from(operation.input_schema());
    let value = |(name, property): (&String, &Value)| {
        let is_required =
            schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        let value = match (name.as_str(), property["type"].as_str()) {
            ("scope", _) if property["enum"].is_array() => widely.then(|| json!("global")),
            ("source" | "targetId", _) if is_required => Some(ids["taskId"].clone()),
            (_, Some("boolean")) => Some(json!(widely)),
            ("query", _) => Some(json!("ledger")),
            _ if !is_required => None,
            _ if ids.contains_key(name) => Some(ids[name].clone()),
            (_, Some("string")) => {
                Some(property["enum"].get(0).cloned().unwrap_or(json!("ledger")))
            }
            _ => None,
        };
        Some((name.clone(), value?))
    };
    schema["properties"].as_object().unwrap().iter().filter_map(value).collect()
}

#[test]
fn nothing_leaks_across_a_scope_and_another_project_is_as_if_absent() {
    let vps = Device::new("vps");
    let address = vps.serve(&["--rate", "10000"]);
    let hidden = vps.json(&["init", "--name", SECRET])["project"]["id"].take();
    let own = vps.call(
        "create_project",
        json!({ "name": "own", "objective": "ledger", "workspacePath": vps.folder }),
    )["id"]
        .take();
    let theirs = fill(&vps, &hidden, SECRET);
    let mine = fill(&vps, &own, "apple");
    vps.call("record_lesson", json!({ "texto": format!("ledger {SECRET}"), "global": true }));
    vps.call("claim_resource", json!({ "kind": "port", "name": "8080", "note": SECRET }));
    vps.call("project_select", json!({ "project": hidden, "actor": "hosted" }));
    let trashed = vps
        .call("create_project", json!({ "name": format!("old {SECRET}"), "objective": "ledger" }))
        ["id"]
        .take();
    vps.call(
        "delete_project",
        json!({ "projectId": trashed, "confirmation": format!("old {SECRET}") }),
    );
    let token = vps.token(&["hosted", "--role", "owner", "--only", "own"]);
    let [mut remote, mut events] = [(); 2].map(|()| Http::bearing(&address, &token));
    events.get("/api/v1/events");
    vps.call("send_message", json!({ "to": "*", "body": SECRET }));
    let entries = vps.entries();

    let absent = json!("0badc0de-0000-4000-8000-000000000000");
    let mut successes = 0;
    for operation in operations() {
        for (project, ids, widely) in [
            (&own, &mine, true),
            (&Value::Null, &mine, false),
            (&own, &theirs, false),
            (&Value::Null, &theirs, true),
            (&hidden, &theirs, false),
        ] {
            let arguments =
                with(&reaching(operation, ids, widely), json!({ "projectId": project }));
            let answer = remote.attempt(operation.name, arguments.clone());
            let unsent = |id: &&str| {
                !arguments.to_string().contains(id) && *id == SECRET
                    || (*id == text(&hidden) && *project != hidden)
            };
            let leak = [SECRET, text(&hidden)]
                .into_iter()
                .filter(unsent)
                .find(|secret| answer.body.contains(secret));
            assert!(
                leak.is_none() && answer.status < 500,
                "{} {arguments}: {answer:?}",
                operation.name
            );
            successes += usize::from(answer.status == 200);
            if *project == hidden && answer.status != 200 {
                let other = remote
                    .attempt(operation.name, with(&arguments, json!({ "projectId": absent })));
                assert_eq!(
                    answer.body.replace(text(&hidden), text(&absent)),
                    other.body,
                    "{}",
                    operation.name
                );
            }
        }
    }
    assert!(successes > 250, "{successes}");
    assert_eq!(vps.entries(), entries);
    assert_eq!(
        remote.call("search_records", json!({ "query": SECRET, "allProjects": true }))["total"],
        0
    );
    assert_ne!(
        remote.call("search_records", json!({ "query": "ledger", "allProjects": true }))["total"],
        0
    );
    let metrics = remote.get("/metrics").body;
    assert!(
        metrics
            .lines()
            .all(|line| line.starts_with("# TYPE malote_project_") || line.contains(text(&own))),
        "{metrics}"
    );
    assert!(
        Http::bearing(&address, &vps.token(&["watch", "--role", "observer"]))
            .get("/metrics")
            .body
            .contains(SECRET)
    );
    let first =
        std::iter::repeat_with(|| events.line()).find(|line| line.contains("projectIds")).unwrap();
    assert_eq!(first.trim(), format!("data: {}", json!({ "projectIds": [own] })));
}
