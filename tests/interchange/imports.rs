//! Importing other tools' files, and exporting Markdown.

use std::{fs, process::Stdio};

use serde_json::{Value, json};

use super::tasks;
use crate::support::{
    Device, column, eventually, is, list, paired, text,
    work::{assert_holds, write},
};

const ISSUES: &str = ".beads/issues.jsonl";

fn issue(id: &str, title: &str, more: Value) -> String {
    let issue = json!({
        "id": id,
        "title": title,
        "status": "open",
        "priority": 2,
        "created_at": "2025-03-01T10:00:00Z",
        "updated_at": "2025-03-01T10:00:00Z",
    });
    format!("{}\n", crate::support::with(&issue, more))
}

fn after(id: &str) -> Value {
    json!({ "dependencies": [{ "depends_on_id": id, "type": "blocks" }] })
}

#[track_caller]
fn titled(device: &Device, title: &str) -> Value {
    let found = tasks(device, &Value::Null).into_iter().find(|task| task["title"] == title);
    device.call("get_task", json!({ "taskId": found.expect(title)["id"] }))
}

fn outcome(imported: &Value) -> Value {
    json!([imported["added"], imported["updated"], imported["unchanged"]])
}

#[test]
fn an_issue_keeps_all_that_it_had_but_its_secrets() {
    let laptop = Device::new("laptop");
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let rich = json!({
        "status": "in_progress",
        "priority": 0,
        "labels": ["payments"],
        "created_by": "reporter",
        "assignee": "codex",
        "acceptance_criteria": "- [x] Retries\n- [ ] Logs",
        "estimated_minutes": 45,
        "external_ref": format!("see {secret}"),
        "description": format!("Use {secret}"),
        "comments": [{
            "author": "reviewer",
            "text": format!("Mind the zebra {secret}"),
            "created_at": "2025-03-02T08:00:00Z",
        }],
        "dependencies": after("shop-1")["dependencies"],
    });
    let closed = json!({ "status": "closed", "closed_at": "2025-03-04T12:00:00Z" });
    let file = issue("shop-1", "Ledger", closed)
        + &issue("shop-7xk", "Refunds", rich)
        + &issue("shop-3", "Gone", json!({ "status": "tombstone" }));
    write(&laptop.folder, ISSUES, file);
    assert_holds(&laptop.run(&["init"]).out, &[ISSUES, "malote import ."]);

    let before = laptop.entries();
    let dry = laptop.json(&["import", ".", "--dry-run"]);
    assert_eq!((&dry["counts"]["tasks"], laptop.entries()), (&json!(2), before));
    let done = laptop.json(&["import", "."]);
    assert_eq!((&done["counts"], column(&done["skipped"], "line")), (&dry["counts"], json!([3])));

    let ledger = titled(&laptop, "Ledger");
    let refunds = titled(&laptop, "Refunds");
    is(&ledger, json!({ "status": "done", "closedAt": "2025-03-04T12:00:00.000Z" }));
    is(
        &refunds,
        json!({
            "status": "in_progress",
            "priority": "urgent",
            "createdAt": "2025-03-01T10:00:00.000Z",
            "dependencyTaskIds": [ledger["id"]],
        }),
    );
    assert_eq!(column(&refunds["acceptanceCriteria"], "completed"), json!([true, false]));
    is(
        &refunds["imported"],
        json!({
            "tool": "beads",
            "id": "shop-7xk",
            "labels": ["payments"],
            "author": "reporter",
            "assignee": "codex",
        }),
    );
    assert_eq!(refunds["imported"]["metadata"]["estimated_minutes"], 45);
    for query in ["shop-7xk", "zebra", "payments"] {
        assert_eq!(laptop.json(&["search", query])["items"][0]["id"], refunds["id"], "{query}");
    }
    assert_holds(
        &laptop.run(&["task", "show", text(&refunds["id"])]).out,
        &["beads, shop-7xk", "reviewer: Mind the zebra"],
    );
    laptop.json(&["task", "claim", text(&refunds["id"])]);
    laptop.digest();
    laptop.json(&["node", "stop"]);
    assert_eq!(laptop.traces(&[secret]), [""; 0]);
}

#[test]
fn importing_again_or_on_two_devices_makes_no_duplicates_and_picks_up_changes() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let memory = |observations: &[&str]| {
        json!({
            "type": "entity",
            "name": "Gateway",
            "entityType": "service",
            "observations": observations,
        })
        .to_string()
    };
    let first = issue("s-1", "Ledger", json!({}))
        + &issue("s-2", "Refunds", after("s-1"))
        + &issue("s-3", "Coupons", json!({}));
    vps.json(&["sync", "--pause"]);
    for device in [&laptop, &vps] {
        write(&device.folder, ISSUES, &first);
        write(&device.folder, "memory.jsonl", memory(&["It retries thrice", "It speaks SOAP"]));
        write(
            &device.folder,
            "HANDOFF.md",
            "# Handoff\n\nHalf done.\n\n## Next action\n\nWire the ledger.\n",
        );
        write(
            &device.folder,
            "DECISIONS.md",
            "# Decisions\n\n## DEC-001: Use cents\n\nNo floats.\n",
        );
        write(&device.folder, "INFRA.md", "| Port | Service |\n|---|---|\n| 8080 | api |\n");
        device.json(&["import", "."]);
    }
    vps.json(&["sync", "--resume"]);
    vps.json(&["sync"]);
    assert_eq!(laptop.digest(), vps.digest());
    let totals = || {
        let paged = ["list_tasks", "list_checkpoints", "list_conflicts"]
            .map(|read| vps.call(read, json!({}))["total"].take());
        json!([
            paged,
            list(&vps.call("get_decisions", json!({}))).len(),
            vps.call("list_resources", json!({ "kind": "port" }))["total"]
        ])
    };
    assert_eq!(totals(), json!([[3, 1, 0], 1, 1]));
    let before = laptop.entries();
    is(&laptop.json(&["import", "."]), json!({ "added": 0, "updated": 0 }));
    assert_eq!(laptop.entries(), before);

    laptop.call(
        "update_task_contract",
        json!({ "taskId": titled(&laptop, "Refunds")["id"], "description": "Edited here" }),
    );
    let second = issue("s-1", "Ledger", json!({ "status": "closed" }))
        + &issue("s-2", "Partial refunds", after("s-1"))
        + &issue("s-3", "Coupons", json!({ "status": "tombstone" }))
        + &issue("s-4", "Taxes", json!({}));
    write(&laptop.folder, ISSUES, second);
    assert_eq!(outcome(&laptop.json(&["import", ISSUES])), json!([1, 3, 0]));
    write(&laptop.folder, "memory.jsonl", memory(&["It retries thrice", "It speaks REST"]));
    assert_eq!(outcome(&laptop.json(&["import", "memory.jsonl"])), json!([1, 1, 1]));
    laptop.json(&["sync"]);
    assert_eq!(totals(), json!([[4, 1, 0], 1, 1]));
    let statuses = ["Ledger", "Coupons"].map(|title| titled(&vps, title)["status"].take());
    assert_eq!(statuses, ["done", "cancelled"]);
    assert_eq!(titled(&vps, "Partial refunds")["description"], "Edited here");
    let recalled = vps.call("recall", json!({ "query": "gateway speaks" })).to_string();
    assert!(recalled.contains("REST") && !recalled.contains("SOAP"), "{recalled}");
}

#[test]
fn a_second_source_of_one_format_leaves_the_first_as_it_was() {
    let laptop = Device::with_project("laptop");
    for (repository, day) in [("api", 1), ("web", 2)] {
        for (id, needs) in [(1, ""), (2, "task-1")] {
            let task = format!(
                "---\nid: task-{id}\ntitle: {repository} {id}\ncreated_date: 2025-03-0{day}\n\
                 dependencies: [{needs}]\n---\n"
            );
            write(&laptop.folder, &format!("{repository}/backlog/tasks/task-{id}.md"), task);
        }
        let entity = json!({
            "type": "entity",
            "name": "Gateway",
            "observations": [format!("It serves {repository}")],
        });
        let relation = json!({
            "type": "relation",
            "from": "Gateway",
            "to": "Gateway",
            "relationType": repository,
        });
        write(
            &laptop.folder,
            &format!("{repository}/memory.jsonl"),
            format!("{entity}\n{relation}"),
        );
    }
    for expected in [[4, 0, 0], [0, 0, 4]] {
        for repository in ["api", "web"] {
            let imported = laptop.json(&["import", repository]);
            assert_eq!((outcome(&imported), &imported["skipped"]), (json!(expected), &json!([])));
        }
    }
    assert_eq!(titled(&laptop, "web 2")["dependencyTaskIds"][0], titled(&laptop, "web 1")["id"]);

    fs::remove_file(laptop.folder.join("web/backlog/tasks/task-2.md")).unwrap();
    let draft = "---\nid: task-1\ntitle: web 1\ncreated_date: 2025-03-02\n---\n";
    write(&laptop.folder, "web/backlog/tasks/task-1.md", draft);
    assert_holds(&laptop.run(&["import", "web"]).out, &["task-2 is no longer there"]);
    write(
        &laptop.folder,
        "web/backlog/tasks/task-1.md",
        draft.replace("title", "status: Draft\ntitle"),
    );
    laptop.json(&["import", "web"]);
    let statuses = ["api 1", "web 1", "web 2"].map(|title| titled(&laptop, title)["status"].take());
    assert_eq!(statuses, ["todo", "cancelled", "todo"]);
}

#[test]
fn faults_in_a_tracker_are_reported_by_line_and_the_rest_imports() {
    let laptop = Device::with_project("laptop");
    let file = issue("s-1", "One", after("s-2"))
        + &issue("s-2", "Two", after("s-1"))
        + "{\"id\": \"s-3\", \"tit\n<<<<<<< HEAD\n"
        + &issue("s-4", "Four", after("s-99"))
        + "=======\n>>>>>>> theirs\n";
    write(&laptop.folder, ISSUES, file);
    let shown = laptop.run(&["import", ISSUES]).succeeded().out;
    assert_holds(&shown, &["issues.jsonl:3", "issues.jsonl:4", "issues.jsonl:5", "s-99", "cycle"]);
    assert_eq!(tasks(&laptop, &Value::Null).len(), 3);
    assert_eq!(laptop.call("list_conflicts", json!({}))["total"], 0);

    fs::write(laptop.folder.join("photo.png"), crate::support::noise(100)).unwrap();
    for path in ["photo.png", "absent.jsonl"] {
        let error = laptop.run(&["--json", "import", path]).error();
        assert!(
            error["code"] == "invalid_import" && text(&error["message"]).contains(path),
            "{error}"
        );
    }
}

#[test]
fn a_killed_import_leaves_all_or_nothing() {
    const COUNT: usize = 3000;
    let laptop = Device::with_project("laptop");
    let lines = (0..COUNT).map(|index| issue(&format!("s-{index}"), "Task", json!({})));
    write(&laptop.folder, ISSUES, lines.collect::<String>());
    let node = rustix::process::Pid::from_raw(laptop.pid()).unwrap();
    let mut import = laptop.command(&["import", ISSUES]).stdout(Stdio::null()).spawn().unwrap();
    eventually("it was under way", || {
        laptop.home.join("import.progress").exists() || import.try_wait().unwrap().is_some()
    });
    // The command first, since it would start another node and try again.
    import.kill().unwrap();
    import.wait().unwrap();
    rustix::process::kill_process(node, rustix::process::Signal::KILL).unwrap();

    let total = || laptop.call("list_tasks", json!({}))["total"].take();
    assert!([json!(0), json!(COUNT)].contains(&total()), "{}", total());
    laptop.json(&["import", ISSUES]);
    assert_eq!(total(), COUNT);
}

#[test]
fn markdown_shows_every_record_as_text() {
    let laptop = Device::with_project("laptop");
    laptop.call(
        "create_task",
        json!({ "title": "Refunds <script>", "description": "# Not a heading" }),
    );
    laptop.call("propose_decision", json!({ "title": "Use cents", "body": "No floats" }));
    laptop.json(&["remember", "The gateway retries"]);
    let page = laptop.run(&["export", "--format", "markdown"]).succeeded().out;
    assert_holds(
        &page,
        &["## Tasks", "Refunds", "> # Not a heading", "No floats", "The gateway retries"],
    );
    assert!(!page.contains("<script>"), "{page}");
}
