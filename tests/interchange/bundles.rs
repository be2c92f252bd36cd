//! Axon Works' bundles, in and out.

use serde_json::{Value, json};

use super::tasks;
use crate::support::{Device, column, is, list, text, work::write};

/// A device with one record of most kinds, and its project as a bundle.
fn exported(version: u8) -> (Device, Value) {
    let laptop = Device::with_project("laptop");
    let add = |operation, arguments| laptop.call(operation, arguments)["id"].take();
    let first = add("create_task", json!({ "title": "Ledger" }));
    add("create_task", json!({ "title": "Refunds", "dependencyTaskIds": [first] }));
    add(
        "save_checkpoint",
        json!({
            "summary": "Began",
            "nextStep": "Go on",
            "evidence": [{ "command": "make", "outcome": "passed" }],
        }),
    );
    add("send_message", json!({ "to": "*", "body": "Hello" }));
    add("create_backlog_item", json!({ "title": "Coupons" }));
    add("propose_decision", json!({ "title": "Use cents", "body": "No floats" }));
    add("create_content", json!({ "title": "Spec", "body": "All of it" }));
    let bundle = laptop.call("export_project_bundle", json!({ "version": version }));
    (laptop, bundle)
}

fn projects(device: &Device) -> usize {
    list(&device.call("list_projects", json!({}))).len()
}

#[test]
fn a_bundle_with_any_invalid_record_is_refused_whole() {
    let (laptop, valid) = exported(3);
    let [first, second] = [0, 1].map(|at| valid["project"]["tasks"][at]["id"].clone());
    let absent = json!("00000000-0000-4000-8000-000000000000");
    let faults = [
        ("/version", json!(9), "invalid_bundle", "version"),
        ("/project/tasks/1/status", json!("paused"), "invalid_bundle", "project.tasks.1.status"),
        (
            "/project/tasks/1/createdAt",
            json!("someday"),
            "invalid_bundle",
            "project.tasks.1.createdAt",
        ),
        (
            "/project/tasks/1/title",
            json!("x".repeat(250)),
            "invalid_input",
            "project.tasks.1.title",
        ),
        ("/project/tasks/1/title", json!("Caf\u{fffd}"), "corrupted_text", "project.tasks.1.title"),
        ("/project/tasks/1/id", first, "duplicate_task_id", "project.tasks.1.id"),
        (
            "/project/tasks/0/dependencyTaskIds",
            json!([second]),
            "cyclic_task_dependency",
            "dependencyTaskIds",
        ),
        ("/project/tasks/0/status", json!("done"), "invalid_bundle_reference", "project.tasks.0"),
        (
            "/decisions/0/supersedesId",
            absent,
            "invalid_bundle_reference",
            "decisions.0.supersedesId",
        ),
        (
            "/decisions/0/source",
            json!({ "kind": "agent_proposal", "why": 1 }),
            "invalid_bundle",
            "decisions.0.source.why",
        ),
        ("/project/project/revision", json!(5), "invalid_input", "project.project.revision"),
        ("/library/revisions/0/body", json!("x".repeat(1 << 20)), "bundle_too_large", "1048576"),
    ];
    for (pointer, value, code, named) in faults {
        let mut bundle = valid.clone();
        *bundle.pointer_mut(pointer).unwrap() = value;
        write(&laptop.folder, "shop.json", bundle.to_string());
        let error = laptop.run(&["--json", "import", "shop.json"]).error();
        let names = |part| text(&error["message"]).contains(part);
        assert!(error["code"] == code && names("shop.json") && names(named), "{pointer}: {error}");
    }
    assert_eq!(
        laptop.mcp("claude").refusal("import_project_bundle", json!({ "bundle": "{" })),
        "invalid_json"
    );
    assert_eq!(projects(&laptop), 1);
}

#[test]
fn a_bundle_makes_a_project_each_time_or_joins_one_and_its_trash_stays_deleted() {
    let (laptop, mut bundle) = exported(3);
    let saved = format!("\u{feff}{bundle:#}\n\n").replace('\n', "\r\n");
    write(
        &laptop.folder,
        "Shop.JSON",
        saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    is(&laptop.json(&["import", "Shop.JSON", "--dry-run"])["project"], json!({ "id": null }));
    let [one, other] =
        [(); 2].map(|()| laptop.json(&["import", "Shop.JSON"])["project"]["id"].take());
    assert!(one != other && projects(&laptop) == 3);
    assert_ne!(tasks(&laptop, &one)[0]["id"], tasks(&laptop, &other)[0]["id"]);

    let deleted = |kind, record: &Value| {
        json!({
            "tipo": kind,
            "id": record["id"],
            "excluidoPor": "operator",
        })
    };
    bundle["lixeira"] = json!([
        deleted("backlog", &bundle["backlogItems"][0]),
        deleted("biblioteca", &bundle["library"]["items"][0]),
        deleted("decisao", &bundle["decisions"][0]),
    ]);
    write(&laptop.folder, "later.json", bundle.to_string());
    let joined = laptop.json(&["import", "later.json", "--into", text(&one)]);
    assert!(joined["skipped"].to_string().contains("lixeira.2"), "{joined}");
    assert_eq!((projects(&laptop), tasks(&laptop, &one).len()), (3, 4));
    for read in ["get_backlog", "list_content", "get_decisions"] {
        assert_eq!(
            list(&laptop.call(read, json!({ "project": one, "includeHistory": true }))).len(),
            1,
            "{read}"
        );
    }
    laptop.digest();
}

#[test]
fn over_mcp_a_bundle_comes_whole_and_markdown_is_cut() {
    let (laptop, _) = exported(1);
    let body = "A long specification. ".repeat(3000);
    laptop.call("create_content", json!({ "title": "Long", "body": body }));
    let mut agent = laptop.mcp("claude");
    assert_eq!(
        agent.call("export_project_bundle", json!({}))["library"]["revisions"][1]["body"],
        body.trim()
    );
    assert!(agent.result("export_markdown", json!({})).to_string().len() < 36_000);
}

#[test]
fn an_older_version_declares_what_it_leaves_out_and_the_fourth_keeps_evidence() {
    let (laptop, _) = exported(1);
    let task = laptop.call("create_task", json!({ "title": "Long ".repeat(55) }))["id"].take();
    laptop.call("cancel_task", json!({ "taskId": task, "reason": "Not needed" }));
    laptop.json(&["remember", "The gateway retries"]);
    let evidence = laptop.call("list_evidence", json!({}))[0]["id"].take();
    laptop.call(
        "cross_check_evidence",
        json!({ "evidenceId": evidence, "verifiedBy": "codex", "note": "Ran it too" }),
    );
    let omitted = column(&laptop.json(&["export", "--format", "axon-v3"])["omissions"], "entity");
    for entity in ["evidence_verifications", "memory", "tasks[].status", "project.tasks[].title"] {
        assert!(list(&omitted).contains(&json!(entity)), "{omitted}");
    }

    laptop.json(&["export", "--format", "axon-v4", "-o", "shop.json"]);
    let copy = laptop.json(&["import", "shop.json"])["project"]["id"].take();
    assert_eq!(tasks(&laptop, &copy)[2]["status"], "cancelled");
    let evidence = laptop.call("list_evidence", json!({ "project": copy }))[0].take();
    assert_eq!(column(&evidence["verifications"], "note"), json!(["Ran it too"]));
}
