//! Each door keeps to the rules of the table of operations. `malote-engine` tests the rules.

use std::collections::BTreeSet;

use malote_api::{Operation, caller::CallerRights};
use malote_engine::operations;
use malote_store::Role;
use serde_json::{Map, Value, json};

use crate::support::{Device, Http, Mcp, list, quick_or_full, text, with};

const ROLES: [Role; 3] = [Role::Observer, Role::Collaborator, Role::Owner];

fn from_mcp(result: Value) -> Value {
    let block = &result["content"][0]["text"];
    serde_json::from_str(text(block)).unwrap_or_else(|_| block.clone())
}

#[test]
fn each_door_admits_exactly_the_roles_and_scopes_that_an_operation_allows() {
    let vps = Device::with_project("vps");
    let address = vps.serve(&[]);
    let mut wrong = BTreeSet::new();
    let stride = quick_or_full(8, 1);
    let mut walks = 0;
    let mut walk = |role: Role,
                    door: &str,
                    is_scoped,
                    listed: Option<Value>,
                    call: &mut dyn FnMut(&str, Value) -> Value| {
        let rights = CallerRights {
            role,
            over_mcp: door.ends_with("mcp"),
            over_http: door.starts_with("http"),
            is_scoped,
            is_stranger: false,
            has_staged_file: false,
        };
        // In a quick run the callers share the operations out among them.
        walks += 1;
        for operation in operations().skip(walks % stride).step_by(stride) {
            let name = operation.name;
            let arguments = json!({ "projectId": "shop" });
            let direct = call(name, arguments.clone());
            let relayed = call("call_tool", json!({ "name": name, "arguments": arguments }));
            let is_listed =
                listed.as_ref().map(|tools| list(tools).iter().any(|tool| tool["name"] == name));
            let mut admitted = [direct, relayed]
                .map(|result| result["error"]["code"] != "forbidden")
                .into_iter()
                .chain(is_listed);
            if !admitted.all(|it| it == operation.allow(rights).is_ok()) {
                wrong.insert(format!("{name}: {role:?} at {door}, scoped {is_scoped}"));
            }
        }
    };
    for role in ROLES {
        let mut local =
            Mcp::start(&mut vps.command(&["mcp", "--profile", "full", "--role", role.name()]))
                .initialized("claude");
        let listed = local.request("tools/list", json!({}))["result"]["tools"].take();
        walk(role, "mcp", false, Some(listed), &mut |name, arguments| {
            from_mcp(local.result(name, arguments))
        });
        for scope in [&[][..], &["--only", "shop"]] {
            let mut remote = Http::bearing(
                &address,
                &vps.token(&[&["hosted", "--role", role.name()], scope].concat()),
            );
            walk(role, "http", !scope.is_empty(), None, &mut |name, arguments| {
                remote.attempt(name, arguments).json()
            });
            let listed = remote.mcp("tools/list", json!({}))["tools"].take();
            walk(role, "http mcp", !scope.is_empty(), Some(listed), &mut |name, arguments| {
                from_mcp(remote.mcp("tools/call", json!({ "name": name, "arguments": arguments })))
            });
        }
    }
    walk(Role::Owner, "cli", false, None, &mut |name, arguments| {
        vps.run(&["--json", "call", name, &arguments.to_string()]).json()
    });
    assert_eq!(Vec::from_iter(wrong), [""; 0]);
}

pub(super) const SECRET: &str = "kumquat";

/// One record of each kind, each with the word and a word that both projects have. Returns their
/// ids by argument.
pub(super) fn fill(device: &Device, project: &Value, word: &str) -> Map<String, Value> {
    let words = format!("ledger {word}");
    let all = json!({
        "projectId": project,
        "title": words,
        "body": words,
        "summary": words,
        "nextStep": words,
        "nextAction": words,
        "content": words,
        "name": words,
        "texto": words,
        "error": words,
        "rationale": words,
        "solution": words,
        "to": "*",
        "evidence": [{ "command": words, "outcome": "passed" }],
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
