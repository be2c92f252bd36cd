//! What is local does not exist for any credential at the HTTP door.

use malote_engine::operations;
use serde_json::{Value, json};

use super::access::{SECRET, fill, reaching};
use crate::support::{
    Device, Http, Ran, column, list, quick_or_full, text, with,
    work::{assert_holds, clones, write},
};

/// A node with a shared project whose trail and snapshot are local, and with a local project.
struct Scene {
    laptop: Device,
    address: String,
    shared: Value,
    local: Value,
    line: Value,
    snapshot: Value,
}

fn scene() -> Scene {
    let [laptop] = clones(["laptop"], &[("pay.py", "pass\n")]);
    let address = laptop.serve(&["--rate", "10000"]);
    let shared = laptop.json(&["status"])["projects"][0]["id"].take();
    for kind in ["trail", "snapshots"] {
        laptop.json(&["capture", kind, "local"]);
    }
    laptop.hook("claude", "UserPromptSubmit", json!({ "prompt": format!("ledger {SECRET}") }));
    laptop.edit(&format!("{SECRET}.py"), &format!("ledger = '{SECRET}'\n"));
    let mut snapshot = laptop.json(&["snapshot"]);
    // Reading the work tree is another right than reading what was recorded of it.
    std::fs::remove_file(laptop.folder.join(format!("{SECRET}.py"))).unwrap();

    let diary = laptop.scratch.path().join("diary");
    write(&diary, "notes.txt", SECRET);
    let mut init = laptop.command_in(&diary, &["--json", "init", "--local", "--name", SECRET]);
    let local = Ran::of(&mut init, b"").succeeded().json()["project"]["id"].take();
    let line = snapshot["lineId"].take();
    let snapshot = snapshot["id"].take();
    Scene { laptop, address, shared, local, line, snapshot }
}

impl Scene {
    fn with_token(&self, terms: &[&str]) -> Http {
        Http::bearing(&self.address, &self.laptop.token(&[&["hosted"], terms].concat()))
    }

    fn with_account(&self) -> Http {
        Ran::of(&mut self.laptop.command(&["account", "add", "root"]), b"correct horse")
            .succeeded();
        let account = json!({ "username": "root", "password": "correct horse" });
        let session = Http::new(&self.address).request("POST /api/auth/login", account).json();
        Http::bearing(&self.address, text(&session["token"]))
    }

    fn entries_of_local(&self) -> Value {
        self.laptop.call("get_standing", json!({ "projectId": self.local }))["entries"].take()
    }

    /// An answer may repeat only what it was asked.
    #[track_caller]
    fn assert_keeps_quiet(&self, asked: &str, answer: &str) {
        for secret in [SECRET, text(&self.local), text(&self.line), text(&self.snapshot)] {
            assert!(!answer.contains(secret) || asked.contains(secret), "{asked}: {answer}");
        }
    }
}

#[test]
fn no_operation_reads_or_writes_what_is_local() {
    // They would end the walk: by a wait, a restart, or the loss of its credential or its project.
    const LEFT_OUT: [&str; 4] = ["await_joiner", "restore_backup", "sign_out", "erase_matching"];
    let scene = scene();
    let Scene { laptop, shared, local, .. } = &scene;
    let mut theirs = fill(laptop, local, SECRET);
    theirs.insert("id".into(), theirs["taskId"].clone());
    let mine = fill(laptop, shared, "apple");
    let port = json!({ "projectId": local, "kind": "port", "name": "8080", "note": SECRET });
    laptop.call("claim_resource", port);
    let work = json!({ "lineId": scene.line, "snapshotId": scene.snapshot });
    let entries = scene.entries_of_local();

    let absent = json!("0badc0de-0000-4000-8000-000000000000");
    let callers = [
        scene.with_token(&["--role", "observer", "--only", "shop"]),
        scene.with_token(&[]),
        scene.with_account(),
    ];
    // In a quick run the callers share the operations out among them.
    let stride = quick_or_full(callers.len(), 1);
    for (turn, mut remote) in callers.into_iter().enumerate() {
        let mut successes = 0;
        let walked = operations().filter(|it| !LEFT_OUT.contains(&it.name));
        for operation in walked.skip(turn % stride).step_by(stride) {
            for (project, ids, widely, more) in [
                (shared, &mine, true, json!({})),
                (shared, &mine, false, json!({})),
                (shared, &mine, false, work.clone()),
                (&Value::Null, &theirs, true, json!({})),
                (local, &theirs, false, json!({})),
            ] {
                let arguments =
                    with(&reaching(operation, ids, widely), json!({ "projectId": project }));
                let arguments = with(&arguments, more);
                let answer = remote.attempt(operation.name, arguments.clone());
                let asked = format!("{} {arguments}", operation.name);
                assert!(answer.status < 500, "{asked}: {answer:?}");
                scene.assert_keeps_quiet(&asked, &format!("{answer:?}"));
                successes += usize::from(answer.status == 200);
                if project == local && answer.status != 200 {
                    let other = remote
                        .attempt(operation.name, with(&arguments, json!({ "projectId": absent })));
                    assert_eq!(
                        answer.body.replace(text(local), text(&absent)),
                        other.body,
                        "{asked}"
                    );
                }
            }
        }
        assert!(successes > quick_or_full(30, 150), "{successes}");
        for name in ["list_projects", "get_resume_brief", "list_lines", "get_overview"] {
            let call = json!({ "name": name, "arguments": { "projectId": shared } });
            scene.assert_keeps_quiet(name, &remote.mcp("tools/call", call).to_string());
        }
    }
    assert_eq!(scene.entries_of_local(), entries);
    let task = laptop.call("get_task", json!({ "projectId": local, "taskId": theirs["taskId"] }));
    assert_holds(text(&task["title"]), &[SECRET]);
}

#[test]
fn pages_files_counts_and_events_leave_it_out_and_the_person_sees_it_all() {
    let scene = scene();
    let Scene { laptop, shared, local, .. } = &scene;
    let ids = fill(laptop, local, SECRET);
    let mut person = laptop.dashboard();
    let mut owner = scene.with_token(&["--role", "owner"]);
    let mut beside =
        Http::new(&person.address).with("Authorization", &owner.headers["Authorization"]);
    for path in [
        "/".to_owned(),
        "/metrics".into(),
        "/search?q=ledger".into(),
        "/node/transfer".into(),
        "/p/shop".into(),
        "/p/shop/lines".into(),
        format!("/p/shop/lines/{}", text(&scene.line)),
        format!("/p/{}/export?format=markdown", text(local)),
        format!("/p/{}/files/{}/raw", text(local), text(&ids["attachmentId"])),
    ] {
        assert_holds(&person.get(&path).body, &[SECRET]);
        for remote in [&mut owner, &mut beside] {
            scene.assert_keeps_quiet(&path, &remote.get(&path).body);
        }
    }
    assert_holds(&laptop.brief(), &[SECRET]);
    assert_holds(&laptop.mcp("codex").call("get_resume_brief", json!({})).to_string(), &[SECRET]);

    let search = json!({ "query": SECRET, "allProjects": true });
    assert_ne!(person.call("search_records", search.clone())["total"], 0);
    assert_eq!(owner.call("search_records", search)["total"], 0);
    laptop.call("recall", json!({ "projectId": local, "query": "ledger" }));
    let metrics = owner.call("metrics", json!({ "scope": "global" }));
    assert_eq!((&metrics["projects_count"], &metrics["recalls"]), (&json!(1), &json!(0)));
    assert_eq!(owner.call("list_lines", json!({}))["total"], 0);
    assert_eq!(owner.call("verify_store", json!({}))["entries"], laptop.entries());
    let calls = owner.call("list_audit", json!({ "limit": 500 }));
    assert_eq!(calls["total"], list(&calls["items"]).len());

    let mut events = owner.again();
    events.get("/api/v1/events");
    laptop.call("send_message", json!({ "projectId": local, "to": "*", "body": "Hi" }));
    laptop.edit("pay.py", "retry()\n");
    laptop.json(&["snapshot"]);
    laptop.call("create_task", json!({ "title": "Shared" }));
    let first = std::iter::repeat_with(|| events.line()).find(|line| line.contains("projectIds"));
    assert_eq!(first.unwrap().trim(), format!("data: {}", json!({ "projectIds": [shared] })));
}

#[test]
fn an_owner_reaches_it_by_no_other_way() {
    let scene = scene();
    let Scene { laptop, local, .. } = &scene;
    let mut owner = scene.with_token(&["--role", "owner"]);
    let task =
        laptop.call("create_task", json!({ "projectId": local, "title": SECRET }))["id"].take();

    let erased = owner.call("erase_matching", json!({ "text": SECRET }));
    assert_eq!(erased["records"], json!([]));
    for id in [&task, local, &scene.line, &scene.snapshot] {
        assert_eq!(owner.attempt("erase_record", json!({ "id": id })).status, 404);
    }
    assert_holds(&laptop.brief(), &[SECRET]);

    let token = json!({ "name": "more", "role": "owner", "only": [local] });
    assert_eq!(owner.attempt("create_auth_token", token).status, 404);
    assert_eq!(owner.attempt("create_ticket", json!({ "only": [SECRET] })).status, 404);
    assert_eq!(owner.attempt("open_dashboard", json!({})).status, 403);
    let made = json!({ "name": "dashboard", "role": "owner", "tokenType": "user_session" });
    let made = owner.call("create_auth_token", made)["token"].take();
    let mut heir = Http::bearing(&laptop.dashboard().address, text(&made));
    assert_eq!(column(&heir.call("list_projects", json!({})), "name"), json!(["shop"]));
    let mut upload = owner.again();
    upload.begin(&format!("POST /upload/import_path?name=a.jsonl&into={}", text(local)), 2, "{}");
    assert_eq!(upload.answer().refusal(), "200 not_found");

    Ran::of(&mut laptop.command(&["account", "add", "root"]), b"correct horse").succeeded();
    for grant in [["token", "create", "diary"], ["member", "add", "root"]] {
        let refused = laptop.run(&[&["--json", "--project", SECRET], &grant[..]].concat()).error();
        assert_holds(text(&refused["message"]), &["local project"]);
    }

    let backup = owner.call("create_backup", json!({}));
    assert_eq!(backup["projectCount"], 1);
    assert_eq!(owner.call("run_recovery_drill", json!({}))["verifiedProjectCount"], 1);
    assert_eq!(laptop.call("list_backups", json!({}))[0]["projectCount"], 2);
    laptop.call("create_task", json!({ "projectId": local, "title": "Later" }));
    let restore = json!({ "backupId": backup["backupId"], "confirm": true });
    assert_eq!(owner.attempt("restore_backup", restore).refusal(), "403 forbidden");

    laptop.call("erase_record", json!({ "id": task }));
    laptop.call("delete_project", json!({ "projectId": local, "confirmation": SECRET }));
    assert_eq!(owner.attempt("restore_project", json!({ "projectId": local })).status, 404);
    for operation in ["list_trash", "list_audit_logs", "list_audit"] {
        let answer = owner.call(operation, json!({})).to_string();
        scene.assert_keeps_quiet(operation, &answer);
        assert!(!answer.contains(text(&task)), "{answer}");
    }
}

#[test]
fn an_archive_has_no_local_line() {
    let scene = scene();
    let mut owner = scene.with_token(&["--role", "owner"]);
    let downloaded = owner.download("/p/shop/export?format=archive");
    let written = scene.laptop.json(&["export", "-o", "../shop.zip"]);
    for bytes in [downloaded, std::fs::read(text(&written["path"])).unwrap()] {
        let mut archive = zip::ZipArchive::new(std::io::Cursor::new(bytes)).unwrap();
        assert!(archive.by_name("records/lines.json").is_ok());
        for index in 0..archive.len() {
            let mut file = archive.by_index(index).unwrap();
            let mut content = Vec::new();
            std::io::copy(&mut file, &mut content).unwrap();
            scene.assert_keeps_quiet(&file.name().unwrap(), &String::from_utf8_lossy(&content));
        }
    }
}

#[test]
fn a_local_project_inside_a_shared_folder_is_not_read_through_that() {
    let laptop = Device::with_project("laptop");
    write(&laptop.folder, "open.txt", "apple");
    write(&laptop.folder, "diary/notes.py", format!("def {SECRET}(): pass\n"));
    let mut init = laptop.command_in(&laptop.folder.join("diary"), &["init", "--local"]);
    Ran::of(&mut init, b"").succeeded();
    let mut remote = Http::bearing(&laptop.serve(&[]), &laptop.token(&["hosted"]));
    let read = remote.call("inspect_files", json!({ "files": ["open.txt", "diary/notes.py"] }));
    assert_eq!(column(&read["files"], "content"), json!(["apple", null]));
    laptop.call("graph_index", json!({}));
    let query = json!({ "query": SECRET });
    assert_ne!(laptop.call("graph_query", query.clone())["nodes"], json!([]));
    assert_eq!(remote.call("graph_query", query)["nodes"], json!([]));
}
