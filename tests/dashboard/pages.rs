//! Every page of a node that has a record of each kind, and every form on those pages.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::support::{
    Device, Http, text,
    work::{ask, clones, write},
};

/// Each action that a form can have.
const ACTIONS: &str = "accept_blocker_risk accept_decision acknowledge_handoff_delivery \
    acknowledge_message add_project_member approve_approval approve_task archive_backlog_item \
    archive_content attach_file cancel_task create_account create_auth_token create_backlog_item \
    create_backup create_board_card create_content create_project create_task create_ticket decide \
    delete_backlog_item delete_backup delete_board_card delete_project dismiss_line \
    enable_auth_token finish forget free import_path join_circle mitigate_blocker move_board_card \
    open_blocker pause_sync promote_backlog_item record_lesson record_solution reject_approval \
    reject_decision remember remove_project_member rename_device reopen_blocker reopen_task reply \
    require_evidence reset_password resolve_blocker resolve_conflict restore_backup \
    restore_content restore_project retire_lesson revise_content revoke_auth_token revoke_decision \
    revoke_device run_recovery_drill save_charter send_message set_account_status set_charter \
    set_device_access supersede_decision sync_now tick_check tick_criterion update_backlog_item \
    update_board_card update_project update_task_contract";

/// Each action, with the names that its forms send.
type Forms = BTreeMap<String, BTreeSet<String>>;

/// The operation whose schema reads an action's form, and the names that only the dashboard reads.
fn read_by(action: &str) -> (&str, &[&str]) {
    match action {
        "tick_criterion" => ("update_task_contract", &["item", "ticked"]),
        "tick_check" => ("update_board_card", &["item", "ticked"]),
        "finish" => ("finalize_work", &[]),
        "free" => ("claim_task", &[]),
        "reply" => ("send_message", &["messageId"]),
        "decide" => ("propose_decision", &[]),
        "attach_file" | "import_path" => (action, &["file"]),
        _ => (action, &[]),
    }
}

fn attributes<'a>(markup: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    markup.split(start).skip(1).map(|rest| rest.split('"').next().unwrap())
}

fn note_forms(page: &str, forms: &mut Forms) {
    for rest in page.split(" method=\"post\"").skip(1) {
        let form = rest.split("</form>").next().unwrap();
        let action = attributes(form, " action=\"").next().unwrap().rsplit('/').next().unwrap();
        let names = attributes(form, " name=\"").map(str::to_owned);
        forms.entry(action.into()).or_default().extend(names);
    }
}

/// Follows every link to a page, from the start.
fn crawl(browser: &mut Http, forms: &mut Forms) {
    let is_page = |link: &&str| {
        let others = ["/assets/", "/metrics?", "/export?", "/raw?"];
        link.starts_with('/') && !others.iter().any(|other| link.contains(other))
    };
    let mut waiting = vec!["/".to_owned(), "/search?q=ledger".into(), "/palette?q=ledger".into()];
    let mut seen = BTreeSet::new();
    while let Some(path) = waiting.pop() {
        let page = browser.get(&path);
        assert_eq!(page.status, 200, "{path}: {}", page.body);
        assert!(!page.body.contains("Malote failed"), "{path}: {}", page.body);
        note_forms(&page.body, forms);
        let links = attributes(&page.body, " href=\"").filter(is_page);
        let links = links.map(|link| link.replace("&amp;", "&"));
        waiting.extend(links.filter(|link| seen.insert(link.clone())));
    }
}

/// Calls as an agent, and gives the id of what that made.
fn make(device: &Device, operation: &str, mut arguments: Value) -> Value {
    arguments["agent"] = "codex".into();
    device.call(operation, arguments)["id"].take()
}

/// Gives a task that is being worked on.
fn add_tasks(laptop: &Device) -> Value {
    let criteria = json!([{ "description": "It balances" }]);
    let [held, _free, reviewed] = ["Ledger", "Refunds", "Invoices"].map(|title| {
        make(laptop, "create_task", json!({ "title": title, "acceptanceCriteria": criteria }))
    });
    make(laptop, "claim_task", json!({ "taskId": reviewed }));
    make(laptop, "request_review", json!({ "taskId": reviewed, "reason": "Look." }));
    make(laptop, "claim_task", json!({ "taskId": held }));
    let saved = json!({ "taskId": held, "summary": "Began", "nextStep": "Go on" });
    let saved = make(laptop, "save_checkpoint", saved);
    make(laptop, "create_handoff_delivery", json!({ "checkpointId": saved, "to": "operator" }));
    make(laptop, "save_work_draft", json!({ "summary": "Half", "nextAction": "The rest" }));
    make(laptop, "attach_file", json!({ "taskId": held, "name": "log.txt", "content": "A log" }));
    make(laptop, "send_message", json!({ "to": "operator", "kind": "question", "body": "Why?" }));
    let check = json!({ "title": "Pay", "needsOwner": true, "checklist": [{ "text": "Rent" }] });
    make(laptop, "create_board_card", check);
    let [_open, closed] = ["Tea", "Cocoa"]
        .map(|title| make(laptop, "create_backlog_item", json!({ "title": title })));
    make(laptop, "archive_backlog_item", json!({ "itemId": closed }));
    held
}

fn add_knowledge(laptop: &Device, task: &Value) {
    let twice = |operation| {
        ["Old", "New"]
            .map(|title| laptop.call(operation, json!({ "title": title, "body": "Of the ledger" })))
    };
    let [decision, _] = twice("propose_decision");
    laptop.call("accept_decision", json!({ "decisionId": decision["id"] }));
    let [blocker, _] = twice("open_blocker");
    laptop.call("resolve_blocker", json!({ "blockerId": blocker["id"], "note": "Gone." }));
    let [old, new] = twice("create_content");
    laptop.call("archive_content", json!({ "itemId": old["item"]["id"] }));
    let relation = json!({
        "sourceRevisionId": new["revision"]["id"], "kind": "supports",
        "targetType": "task", "targetId": task,
    });
    laptop.call("add_content_relation", relation);
    laptop.call("revise_content", json!({ "itemId": new["item"]["id"], "body": "Revised" }));
    laptop.call("set_charter", json!({ "body": "Sell beans.", "scope": "Beans" }));
    make(laptop, "save_charter", json!({ "body": "Sell tea." }));

    laptop.call("remember", json!({ "content": "The ledger is in cents.", "tags": ["money"] }));
    laptop.call("record_lesson", json!({ "texto": "Round last." }));
    let [error, _] = ["Overflow", "Underflow"].map(|title| {
        laptop.call("record_error", json!({ "title": title, "error": title }))["id"].take()
    });
    laptop.call("record_solution", json!({ "errorId": error, "solution": "Widen the ledger." }));
    let session = laptop.call("session_start", json!({ "title": "Monday" }))["id"].take();
    laptop.call("session_note", json!({ "sessionId": session, "role": "user", "content": "Hi" }));
}

/// A line of work, with evidence that its code has outdated.
fn add_work(laptop: &Device) {
    laptop.json(&["run", "--", "true"]);
    ask(laptop, "Balance the ledger");
    laptop.edit("a.txt", "b\n");
    write(&laptop.folder, ".env", "KEY=1\n");
    laptop.call("take_snapshot", json!({}));
}

/// A device that is alone, with a token that a restore has switched off.
fn restored_device() -> Device {
    let lost = Device::new("lost");
    lost.token(&["hosted"]);
    let backup = lost.json(&["backup", "create"])["path"].take();
    lost.json(&["node", "stop"]);
    let restored = Device::new("restored");
    restored.json(&["--yes", "backup", "restore", text(&backup)]);
    restored
}

fn add_access(laptop: &Device) {
    laptop.json(&["backup", "create"]);
    laptop.call("run_recovery_drill", json!({}));
    laptop.call("create_account", json!({ "username": "root", "password": "correct horse" }));
    laptop.call("create_account", json!({ "username": "ana", "password": "correct horse" }));
    laptop.call("add_project_member", json!({ "accountId": "ana" }));
    let old =
        laptop.call("create_project", json!({ "name": "Old", "objective": "o" }))["id"].take();
    laptop.call("delete_project", json!({ "projectId": old, "confirmation": "Old" }));
}

fn add_conflict(laptop: &Device, vps: &Device, task: &Value) {
    vps.json(&["sync"]);
    laptop.call("pause_sync", json!({ "paused": true }));
    let project = laptop.call("get_task", json!({ "taskId": task }))["projectId"].take();
    for (device, title) in [(laptop, "Ledger, in cents"), (vps, "Ledger, in euros")] {
        let edit = json!({ "projectId": project, "taskId": task, "title": title });
        device.call("update_task_contract", edit);
    }
    laptop.call("pause_sync", json!({ "paused": false }));
    laptop.json(&["sync"]);
}

#[test]
fn every_page_is_shown_and_every_form_sends_only_what_its_operation_takes() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    let mut forms = Forms::new();
    add_access(&laptop);
    let mut browser = laptop.dashboard();
    let vps = Device::new("vps");
    vps.join(&laptop);
    let task = add_tasks(&laptop);
    add_knowledge(&laptop, &task);
    add_work(&laptop);
    add_conflict(&laptop, &vps, &task);

    crawl(&mut browser, &mut forms);
    let restored = restored_device();
    crawl(&mut restored.dashboard(), &mut forms);
    // Only one who may not set the charter is offered to propose it.
    let token = laptop.token(&["helper", "--role", "collaborator"]);
    let project = laptop.call("get_standing", json!({}))["project"]["id"].take();
    let charter = format!("/p/{}/charter", text(&project));
    note_forms(&Http::bearing(&browser.address, &token).get(&charter).body, &mut forms);

    assert_eq!(Vec::from_iter(forms.keys()), Vec::from_iter(ACTIONS.split_whitespace()));
    for (action, names) in &forms {
        let (operation, own) = read_by(action);
        let taken = &malote_engine::operation(operation).unwrap().own_schema()["properties"];
        for name in names.iter().filter(|&name| name != "projectId") {
            assert!(taken[name].is_object() || own.contains(&name.as_str()), "{action}: {name}");
        }
    }
}

#[test]
fn a_number_in_an_address_is_refused_as_its_operation_would_refuse_it() {
    let laptop = Device::with_project("laptop");
    let mut browser = laptop.dashboard();
    for (path, status, refusal) in [
        ("/p/shop/changes?from=soon", 200, "fromRevision must be a whole number, not text"),
        ("/node/audit?cursor=-1", 400, "before must be a whole number of 0 or more"),
        ("/p/shop/export?format=axon-v9", 400, "version must be a whole number from 1 to 4"),
    ] {
        let page = browser.get(path);
        assert!(page.status == status && page.body.contains(refusal), "{path}: {}", page.body);
    }
}

#[test]
fn an_edit_keeps_the_ticks_of_the_lines_that_it_leaves() {
    let laptop = Device::with_project("laptop");
    let mut browser = laptop.dashboard();
    let mut send = |action: &str, mut form: Value| {
        form["projectId"] = json!(["shop"]);
        let outcome = browser.request(&format!("POST /do/{action}"), form).json();
        assert_eq!(outcome["error"], Value::Null, "{action}");
        outcome
    };
    let form = json!({ "title": ["Ledger"], "acceptanceCriteria": ["One\nTwo"] });
    let task = send("create_task", form)["id"].take();
    let criteria =
        || laptop.call("get_task", json!({ "taskId": task }))["acceptanceCriteria"].take();
    let second = criteria()[1]["id"].take();

    send(
        "tick_criterion",
        json!({ "taskId": [task], "item": [second], "ticked": ["false", "true"] }),
    );
    send("update_task_contract", json!({ "taskId": [task], "acceptanceCriteria": ["Two\nThree"] }));
    let [kept, added] = [0, 1].map(|at| criteria()[at].take());
    assert_eq!(kept, json!({ "id": second, "description": "Two", "completed": true }));
    assert_eq!((&added["description"], &added["completed"]), (&json!("Three"), &json!(false)));
}
