//! The dashboard's door, and the operations under its pages.

use std::{
    fs,
    net::{TcpListener, TcpStream},
    process::Command,
};

use serde_json::{Value, json};

use crate::support::{Answer, Device, Http, Ran, column, eventually, lacks, paired, text};

fn port_of(address: &str) -> &str {
    address.rsplit(':').next().unwrap()
}

#[test]
fn wrong_links_cannot_flood_the_audit_log_and_another_page_cannot_use_up_the_sign_ins() {
    let laptop = Device::with_project("laptop");
    let (address, link) = laptop.dashboard_link(&[]);
    let mut image = Http::new(&address).with("Sec-Fetch-Dest", "image");
    for _ in 0..20 {
        assert_eq!(image.get(&link).refusal(), "403 origin_forbidden");
    }
    let mut tab = Http::new(&address).with("Sec-Fetch-Dest", "document");
    tab.get(&link).welcome();

    let tried = (0..100).take_while(|_| tab.get(&link).status == 401).count();
    assert!((9..100).contains(&tried), "{tried}");
    let audit = laptop.call("list_audit_logs", json!({ "limit": 100 }));
    let failures = audit.as_array().unwrap().iter().filter(|it| it["status"] != "success");
    assert_eq!(failures.count(), tried);
}

/// The first step is sent alone, with the form's key, as if the node had stopped after it.
#[test]
fn a_form_of_several_steps_that_is_sent_again_does_each_once() {
    let laptop = Device::with_project("laptop");
    let mut browser = laptop.dashboard().with("Idempotency-Key", "form-1");
    let mut send = |actions: [&str; 3], mut form: Value| {
        form["projectId"] = json!(["shop"]);
        for action in actions {
            let outcome = browser.request(&format!("POST /do/{action}"), form.clone()).json();
            assert_eq!(outcome["error"], Value::Null, "{action}");
        }
    };

    send(["propose_decision", "decide", "decide"], json!({ "title": ["A"], "body": ["B"] }));
    let decisions = laptop.call("get_decisions", json!({ "includeHistory": true }));
    assert_eq!((&decisions[0]["status"], &decisions[1]), (&json!("accepted"), &Value::Null));

    let question = json!({ "agent": "codex", "to": "operator", "kind": "question", "body": "?" });
    let question = laptop.call("send_message", question)["id"].take();
    let answer = json!({ "messageId": [question], "to": ["codex"], "body": ["Yes"] });
    send(["send_message", "reply", "reply"], answer);
    assert_eq!(laptop.call("list_records", json!({ "kind": "message" }))["total"], 2);
    let asked = laptop.call("get_message", json!({ "messageId": question }));
    assert!(asked["resolution"]["responseMessageId"].is_string(), "{asked}");

    let task = laptop.call("create_task", json!({ "title": "A" }))["id"].take();
    laptop.call("claim_task", json!({ "taskId": task, "agent": "codex" }));
    send(["free"; 3], json!({ "taskId": [task], "reason": ["Gone"] }));
    let events = laptop.call("get_task_events", json!({ "taskId": task }));
    assert_eq!((&events[0]["action"], &events[1]), (&json!("took over"), &Value::Null));

    let task = laptop.call("create_task", json!({ "title": "B" }))["id"].take();
    send(["finish"; 3], json!({ "taskId": [task], "summary": ["Done"] }));
    assert_eq!(laptop.call("get_task", json!({ "taskId": task }))["status"], "done");
    assert_eq!(laptop.call("list_checkpoints", json!({}))["total"], 1);
}

#[test]
fn a_stranger_gets_the_sign_in_page_and_nothing_else() {
    let laptop = Device::with_project("laptop");
    let mut browser = laptop.dashboard();
    let page = browser.get("/");
    assert!(
        page.headers["content-security-policy"]
            .starts_with("default-src 'none'; script-src 'self'; style-src 'self';")
    );
    let style = page.body.split('"').find(|part| part.ends_with("style.css")).unwrap();
    assert!(browser.get(style).headers["cache-control"].contains("immutable"));

    let mut stranger = Http::new(&browser.address);
    for path in ["/", "/palette", "/p/shop/export"] {
        assert_eq!(stranger.get(path).refusal(), "401 unauthorized");
    }
    let mut stranger = stranger.with("Accept", "text/html");
    let [known, unknown] = ["/p/shop", "/p/other"].map(|path| stranger.get(path).body);
    assert!(known == unknown && known.contains("opening.js"), "{known}");
    let mut stranger = stranger.with("Authorization", "Bearer none");
    let [known, unknown] = ["/p/shop", "/p/other"].map(|path| stranger.get(path));
    assert_eq!((known.status, &known.body), (401, &unknown.body));
    assert!(known.body.contains("malote dashboard") && !known.body.contains("laptop"));
}

#[test]
fn a_limited_token_finds_nothing_of_another_project() {
    let laptop = Device::with_project("laptop");
    let other =
        laptop.call("create_project", json!({ "name": "Payroll", "objective": "o" }))["id"].take();
    let task = json!({ "projectId": other, "title": "Raise salaries" });
    let task = laptop.call("create_task", task)["id"].take();
    let other = text(&other);
    let task = text(&task);
    let mut owner = laptop.dashboard();
    let token = laptop.token(&["part", "--role", "owner", "--only", "shop"]);
    let mut limited = Http::bearing(&owner.address, &token);
    let tells = |page: Answer| page.body.contains("Payroll") || page.body.contains("salaries");

    for path in [
        "/".to_owned(),
        "/search?q=raise".to_owned(),
        format!("/palette?q=raise&project={other}"),
        "/node/metrics".to_owned(),
        "/node/transfer".to_owned(),
        format!("/p/{other}"),
        format!("/p/{other}/tasks/{task}"),
        format!("/p/{other}/export?format=markdown"),
    ] {
        assert!(tells(owner.get(&path)) && !tells(limited.get(&path)), "{path}");
    }
    let form = json!({ "projectId": [other], "title": ["A"] });
    assert!(limited.request("POST /do/create_task", form).json()["error"].is_object());
}

#[test]
fn the_node_listens_for_the_dashboard_across_restarts_until_it_is_turned_off() {
    let laptop = Device::with_project("laptop");
    let mut browser = laptop.dashboard();
    let address = browser.address.clone();
    assert_eq!(browser.get("/p/shop/tasks").status, 200);
    assert_eq!(laptop.json(&["status"])["http"], Value::Null);
    let calls = column(&laptop.call("list_audit", json!({}))["items"], "door");
    assert!(!calls.to_string().contains("dashboard"), "{calls}");

    laptop.kill_node();
    laptop.json(&["status"]);
    assert_eq!(browser.again().get("/").status, 200);
    assert_eq!(laptop.dashboard_link(&[]).0, address);

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    assert_eq!(
        laptop.run(&["--json", "dashboard", "--no-open", "--port", &port]).error()["code"],
        "http_failed"
    );
    assert_eq!(laptop.dashboard_link(&[]).0, address);
    drop(taken);
    let moved = laptop.dashboard_link(&["--port", &port]).0;
    assert_eq!(port_of(&moved), port);
    // Whatever takes the old port gets the browser's token, which is of no use at the new one.
    let mut replayed = Http::new(&moved).with("Authorization", &browser.headers["Authorization"]);
    assert_eq!(replayed.get("/api/auth/me").status, 401);

    assert_eq!(laptop.json(&["dashboard", "--off"])["endedSessions"], 1);
    eventually("both ports are closed", || {
        [&address, &moved].iter().all(|it| TcpStream::connect(it).is_err())
    });
    laptop.json(&["node", "stop"]);
    laptop.json(&["status"]);
    assert!(TcpStream::connect(&moved).is_err());

    // With its port taken meanwhile, it finds another.
    let _squatter = TcpListener::bind(&moved).unwrap();
    assert_eq!(laptop.dashboard().get("/").status, 200);
}

#[test]
fn an_upload_is_held_to_its_role_its_name_and_its_size_and_leaves_nothing() {
    let laptop = Device::with_project("laptop");
    let mut browser = laptop.dashboard();
    let upload = |http: &Http, path: &str, length: usize, body: &str| -> Answer {
        let mut http = http.again();
        http.begin(&format!("POST /upload/{path}"), length, body);
        http.answer()
    };
    let attach = |name: &str| format!("attach_file?projectId=shop&name={name}");
    assert!(upload(&browser, &attach("a.txt"), 2, "hi").json()["id"].is_string());
    for name in ["..%2Fescaped", "%2Fabsolute", "..", "", "a%00b"] {
        assert_eq!(upload(&browser, &attach(name), 0, "").refusal(), "200 invalid_input", "{name}");
    }
    assert_eq!(upload(&browser, &attach("big"), 300 << 20, "").refusal(), "200 body_too_large");
    let mut observer =
        Http::bearing(&browser.address, &laptop.token(&["watch", "--role", "observer"]));
    assert_eq!(upload(&observer, &attach("b.txt"), 0, "").refusal(), "200 forbidden");
    let scoped = Http::bearing(
        &browser.address,
        &laptop.token(&["part", "--role", "owner", "--only", "shop"]),
    );
    assert_eq!(upload(&scoped, "import_path?name=a.json", 0, "").refusal(), "200 forbidden");
    assert_eq!(observer.get("/p/shop/export").status, 403);

    // A form cannot name a file of the node's.
    let named = json!({ "projectId": ["shop"], "path": [laptop.home.join("device.key")] });
    for action in ["attach_file", "import_path", "export_archive"] {
        assert_eq!(
            browser.request(&format!("POST /do/{action}"), named.clone()).refusal(),
            "200 forbidden"
        );
    }
    assert_eq!(
        column(&laptop.call("list_attachments", json!({}))["items"], "name"),
        json!(["a.txt"])
    );
    assert_eq!(fs::read_dir(laptop.home.join("staging")).unwrap().count(), 0);
}

#[test]
fn the_shortcut_opens_the_dashboard_of_its_data_folder() {
    let has = |tool: &&str| Command::new(tool).arg("--help").output().is_ok();
    if lacks("gio and desktop-file-validate", ["gio", "desktop-file-validate"].iter().all(has)) {
        return;
    }
    let mut laptop = Device::new("laptop");
    laptop.home = laptop.scratch.path().join(r#"a "b" $c %u \ `d`"#);
    let data = laptop.scratch.path().join("share");
    let tools = laptop.scratch.path().join("bin");
    // It stands for the browser.
    crate::support::work::write(
        &tools,
        "xdg-open",
        "#!/bin/sh\necho \"$1\" > \"$0.new\" && mv \"$0.new\" \"$0.asked\"\n",
    );
    laptop.tool("chmod", &["+x", tools.join("xdg-open").to_str().unwrap()]).succeeded();
    let mut add = laptop.command(&["--json", "dashboard", "--shortcut"]);
    add.env("XDG_DATA_HOME", &data).env("PATH", format!("{}:/usr/bin:/bin", tools.display()));
    let launcher = Ran::of(&mut add, b"").succeeded().json()["changed"][0].take();
    laptop.tool("desktop-file-validate", &[text(&launcher)]).succeeded();
    laptop
        .tool("env", &["-u", "MALOTE_HOME", "DISPLAY=:none", "gio", "launch", text(&launcher)])
        .succeeded();
    eventually("the browser is asked", || tools.join("xdg-open.asked").exists());
    let asked = fs::read_to_string(tools.join("xdg-open.asked")).unwrap();
    assert!(
        asked.starts_with(&format!("http://{}/enter?link=", laptop.dashboard_link(&[]).0)),
        "{asked}"
    );
}

#[test]
fn a_preview_is_the_brief_that_the_agent_then_gets() {
    let laptop = Device::with_project("laptop");
    let mut agent = laptop.mcp("codex");
    let task = agent.create_task("Refunds");
    agent.call("get_resume_brief", json!({}));
    laptop.call("send_message", json!({ "to": "codex", "body": "Mind the ledger." }));
    let asked = json!({ "taskId": task, "reader": "codex" });
    let timeless = |brief: &Value| {
        text(brief).replace("just now", "").replace(" s ago", "").replace(char::is_numeric, "")
    };
    let [first, second] = [(); 2].map(|()| laptop.dashboard().call("preview_brief", asked.clone()));
    assert!(text(&first).contains("Mind the ledger.") && timeless(&first) == timeless(&second));
    assert_eq!(laptop.call("list_served_context", json!({}))["total"], 1);
    assert_eq!(timeless(&agent.call("get_resume_brief", asked)), timeless(&first));
}

#[test]
fn the_timeline_names_whom_work_was_taken_from() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let task = laptop.call("create_task", json!({ "title": "Refunds" }))["id"].take();
    for _ in 0..2 {
        laptop.call("claim_task", json!({ "taskId": task, "agent": "claude" }));
        laptop.call("release_task", json!({ "taskId": task, "agent": "claude" }));
    }
    laptop.json(&["sync"]);
    vps.call("claim_task", json!({ "taskId": task, "agent": "codex" }));
    let moments = vps.call("get_timeline", json!({ "limit": 5 }))["items"].take();
    assert_eq!(
        column(&moments, "takenFrom"),
        json!([{ "agent": "claude", "device": "laptop" }, null, null, null, null])
    );
    assert_eq!(column(&moments, "taskId"), Value::from(vec![task; 5]));
}

#[test]
fn records_are_listed_newest_first_by_status_and_in_pages() {
    let laptop = Device::with_project("laptop");
    let ids = ["A", "B", "C"].map(|title| {
        laptop.call("open_blocker", json!({ "title": title, "body": "x" }))["id"].take()
    });
    laptop.call("resolve_blocker", json!({ "blockerId": ids[1], "note": "Gone." }));
    let list = |more| {
        laptop.call("list_records", crate::support::with(&json!({ "kind": "blocker" }), more))
    };
    let first = list(json!({ "limit": 2 }));
    assert_eq!((column(&first["items"], "title"), &first["total"]), (json!(["C", "B"]), &json!(3)));
    assert_eq!(
        column(&list(json!({ "cursor": first["nextCursor"] }))["items"], "title"),
        json!(["A"])
    );
    assert_eq!(column(&list(json!({ "status": "open" }))["items"], "title"), json!(["C", "A"]));
}
