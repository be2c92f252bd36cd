//! What the door refuses, and its tokens and accounts.

use std::{
    io::Read,
    net::{TcpListener, TcpStream},
};

use serde_json::{Value, json};

use super::served;
use crate::support::{Device, Http, Ran, column, eventually, is, list, text, work::assert_holds};

fn actions(device: &Device) -> Vec<String> {
    let events = device.json(&["audit", "-n", "1000"])["items"].take();
    list(&events)
        .iter()
        .rev()
        .map(|it| {
            format!("{} {} {}", text(&it["action"]), text(&it["status"]), text(&it["actorId"]))
        })
        .collect()
}

#[test]
fn the_door_lasts_stays_on_loopback_and_keeps_its_settings_when_new_ones_fail() {
    let (vps, address, _) = served();
    let refusal =
        |flags: &[&str]| vps.run(&[&["--json", "serve"], flags].concat()).error()["code"].take();
    assert_eq!(refusal(&["--listen", "0.0.0.0:0"]), "plain_http_refused");
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    assert_eq!(refusal(&["--listen", &taken.local_addr().unwrap().to_string()]), "http_failed");
    assert_eq!(
        refusal(&["--listen", "127.0.0.1:0", "--cert", "absent.pem", "--key", "absent.pem"]),
        "http_failed"
    );
    vps.json(&["node", "stop"]);
    assert_eq!(vps.json(&["serve"])["url"], format!("http://{address}"));
    assert_eq!(Http::new(&address).get("/api/health").json(), json!({ "status": "ok" }));
    vps.json(&["serve", "--name", "a.example"]);
    vps.json(&["serve", "--name", "b.example", "--rate", "9"]);
    let statuses = ["a", "b", "c"].map(|name| {
        Http::new(&address).with("Host", &format!("{name}.example")).get("/api/health").status
    });
    assert_eq!(statuses, [200, 200, 403]);
    vps.json(&["serve", "--off"]);
    assert!(TcpStream::connect(&address).is_err());
}

#[test]
fn no_token_a_wrong_an_expired_or_a_revoked_one_get_one_answer_for_any_path() {
    let (vps, address, mut owner) = served();
    let revoked = vps.token(&["gone"]);
    vps.json(&["token", "revoke", "gone"]);
    let expired = owner.call(
        "create_auth_token",
        json!({ "name": "brief", "role": "owner", "expiresInHours": 1e-9 }),
    )["token"]
        .take();
    let mut answers = Vec::new();
    for mut client in [revoked.as_str(), text(&expired), "malote_agt_wrong"]
        .map(|token| Http::bearing(&address, token))
        .into_iter()
        .chain([Http::new(&address)])
    {
        for request in [
            "POST /api/v1/list_projects",
            "POST /api/v1/absent",
            "POST /mcp",
            "GET /metrics",
            "GET /api/v1/openapi.json",
            "GET /api/v1/events",
            "GET /api/projects/shop",
            "POST /api/auth/register",
            "GET /absent",
        ] {
            let answer = client.request(request, Value::Null);
            answers.push((answer.status, answer.body));
        }
    }
    answers.dedup();
    assert!(matches!(answers[..], [(401, _)]), "{answers:?}");
    vps.call("create_task", json!({ "title": format!("Use {revoked}") }));
    vps.json(&["node", "stop"]);
    assert_eq!(vps.traces(&[revoked]), [""; 0]);
}

#[test]
fn the_author_is_the_token_whatever_the_arguments_say_and_a_repeat_writes_once() {
    let (vps, address, _) = served();
    let mut agent = Http::bearing(&address, &vps.token(&["hosted", "--only", "shop"]));
    for name in ["agent", "actor", "from", "createdBy", "agentKey", "verifiedBy"] {
        let sent = agent.call("send_message", json!({ "to": "*", "body": "Hi", name: "operator" }));
        assert_eq!(sent["from"], "hosted");
        let relayed =
            json!({ "name": "remember", "arguments": { "content": name, name: "operator" } });
        assert_eq!(agent.call("call_tool", relayed)["agent_key"], "hosted");
    }
    let task = agent.call("create_task", json!({ "title": "Refunds" }))["id"].take();
    assert_eq!(
        agent.call("claim_task", json!({ "taskId": task, "agent": "codex" }))["lease"]["agent"],
        "hosted"
    );
    assert!(agent.call("get_resume_brief", json!({})).is_object());
    let mut again = agent.with("Idempotency-Key", "one");
    let [first, second] =
        [(); 2].map(|()| again.call("create_task", json!({ "title": "Once" }))["id"].take());
    assert_eq!((first, vps.titles()), (second, json!(["Refunds", "Once"])));
    assert!(vps.json(&["token", "list"])["items"][0]["lastUsedAt"].is_string());
}

#[test]
fn a_revocation_ends_open_streams_and_bodies_on_their_way() {
    let (vps, address, _) = served();
    let token = vps.token(&["hosted"]);
    let [mut stream, mut slow] = [(); 2].map(|()| Http::bearing(&address, &token));
    assert_eq!(stream.get("/api/v1/events").status, 200);
    let project = vps.call("create_task", json!({ "title": "News" }))["projectId"].take();
    while !stream.line().contains(text(&project)) {}
    slow.begin("POST /api/v1/create_task", 100, "{\"title\":");
    vps.json(&["token", "revoke", "hosted"]);
    assert_eq!(slow.answer().refusal(), "401 unauthorized");
    while stream.line() != "0\r\n" {}
}

#[test]
fn foreign_hosts_and_origins_and_bad_bodies_are_refused() {
    let (vps, address, mut owner) = served();
    let token = vps.token(&["hosted"]);
    let with = |name, value| Http::bearing(&address, &token).with(name, value);
    let mut slow = with("X-Slow", "body");
    slow.begin("POST /api/v1/create_task", 100, "{");
    let mut silent = TcpStream::connect(&address).unwrap();
    for (name, value, refusal) in [
        ("Host", "rebound.example", "403 host_forbidden"),
        ("Origin", "http://elsewhere.example", "403 origin_forbidden"),
        ("Origin", "http://127.0.0.1:1", "403 origin_forbidden"),
        ("Origin", "null", "403 origin_forbidden"),
        ("Content-Type", "text/plain", "415 json_required"),
    ] {
        for path in ["POST /api/v1/list_tasks", "POST /mcp"] {
            assert_eq!(with(name, value).request(path, json!({})).refusal(), refusal);
        }
    }
    with("Origin", &format!("http://{address}")).call("list_tasks", json!({}));
    owner.begin("POST /api/v1/create_task", 9 << 20, "");
    assert_eq!(owner.answer().refusal(), "413 body_too_large");
    for (body, refusal) in [
        ("{", "400 invalid_json"),
        ("[]", "400 invalid_json"),
        (&format!("{{\"a\":{}{}}}", "[".repeat(70), "]".repeat(70)), "400 invalid_input"),
        (&"[".repeat(100_000), "400 invalid_json"),
    ] {
        owner.begin("POST /api/v1/list_tasks", body.len(), body);
        assert_eq!(owner.answer().refusal(), refusal);
    }
    assert_eq!(owner.get("/api/v1/list_tasks").refusal(), "405 method_not_allowed");
    assert_eq!(
        owner.attempt("attach_file", json!({ "path": "/etc/hostname" })).refusal(),
        "403 forbidden"
    );
    assert_eq!(slow.answer().refusal(), "408 body_too_slow");
    silent.read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn a_misspelt_limit_never_widens_a_token() {
    let vps = Device::with_project("vps");
    let create = |name: &str, limit| {
        let arguments = json!({ "name": "hosted", "role": "agent", name: limit });
        vps.run(&["--json", "call", "create_auth_token", &arguments.to_string()])
    };
    for (name, limit) in [("projectIds", json!(["shop"])), ("project", json!("shop"))] {
        assert_eq!(list(&create(name, limit).json()["tokenInfo"]["projectIds"]).len(), 1);
    }
    for name in ["project_id", "projects", "scope", "expiresAt"] {
        assert_eq!(create(name, json!("shop")).error()["code"], "invalid_input");
    }
}

#[test]
fn each_token_has_its_own_rate() {
    let vps = Device::with_project("vps");
    let address = vps.serve(&["--rate", "1"]);
    let [mut eager, mut other] =
        ["eager", "other"].map(|name| Http::bearing(&address, &vps.token(&[name])));
    let refused = (0..200)
        .map(|_| eager.attempt("list_tasks", json!({})))
        .find(|answer| answer.status != 200)
        .unwrap();
    assert!(refused.refusal() == "429 rate_limited" && refused.headers.contains_key("retry-after"));
    other.call("list_tasks", json!({}));
}

fn sign_in(address: &str, username: &str, password: &str) -> Result<Http, String> {
    let answer = Http::new(address)
        .request("POST /api/auth/login", json!({ "username": username, "password": password }));
    let cookie = answer.headers.get("set-cookie").ok_or_else(|| answer.refusal())?;
    assert_holds(cookie, &["HttpOnly", "SameSite=Strict"]);
    Ok(Http::new(address).with("Cookie", cookie.split(';').next().unwrap()))
}

#[test]
fn an_account_has_its_projects_in_their_roles_and_all_of_it_is_audited() {
    const PASSWORD: &str = " correct horse";
    let (vps, address, mut owner) = served();
    for name in ["blog", "vault"] {
        owner.call("create_project", json!({ "name": name, "objective": name }));
    }
    let register = json!({ "username": "root", "password": PASSWORD });
    assert_eq!(owner.request("POST /api/auth/register", register.clone()).json()["admin"], true);
    assert_eq!(
        owner.request("POST /api/auth/register", register).refusal(),
        "409 registration_closed"
    );
    Ran::of(&mut vps.command(&["account", "add", "Editor"]), format!("{PASSWORD}\r\n").as_bytes())
        .succeeded();
    vps.json(&["member", "add", "editor"]);
    vps.json(&["--project", "blog", "member", "add", "editor", "--role", "observer"]);

    for name in ["editor", "nobody"] {
        assert_eq!(
            sign_in(&address, name, "wrong horse").err().unwrap(),
            "401 invalid_credentials"
        );
    }
    let mut browser = sign_in(&address, "EDITOR", PASSWORD).unwrap();
    assert_eq!(column(&browser.get("/api/projects").json(), "name"), json!(["shop", "blog"]));
    assert_eq!(browser.attempt("list_projects", json!({})).refusal(), "403 client_header_required");
    let mut browser = browser.with("X-Workspace-Client", "local");
    let mut status = |operation, project| {
        browser
            .attempt(
                operation,
                json!({ "projectId": project, "title": "Draft", "texto": "Lesson" }),
            )
            .status
    };
    for operation in ["create_task", "record_lesson"] {
        assert_eq!(
            ["shop", "blog", "vault"].map(|project| status(operation, project)),
            [200, 403, 404]
        );
    }
    vps.json(&["member", "remove", "editor"]);
    assert_eq!(status("list_tasks", "shop"), 404);

    let mut elsewhere = sign_in(&address, "editor", PASSWORD).unwrap();
    browser.call(
        "change_password",
        json!({ "currentPassword": PASSWORD, "newPassword": "battery staple" }),
    );
    assert_eq!(
        [elsewhere.get("/api/auth/me").status, browser.get("/api/auth/me").status],
        [401, 200]
    );
    assert_eq!(browser.request("POST /api/auth/logout", Value::Null).status, 200);
    assert_eq!(browser.get("/api/auth/me").status, 401);
    let mut browser = sign_in(&address, "editor", "battery staple").unwrap();
    vps.json(&["account", "disable", "editor"]);
    assert_eq!(browser.get("/api/auth/me").status, 401);
    assert!((0..100).any(
        |_| sign_in(&address, "editor", "battery staple").err().unwrap() == "429 rate_limited"
    ));

    let laptop = Device::new("laptop");
    laptop.join(&vps);
    assert_eq!(laptop.json(&["token", "list", "--all"])["items"], json!([]));
    vps.json(&["revoke", "laptop"]);
    owner = Http::bearing(&address, &vps.token(&["eraser", "--role", "owner"]));
    owner.call("erase_matching", json!({ "text": "Draft" }));
    vps.kill_node();
    assert_holds(
        &actions(&vps).join("\n"),
        &[
            "auth.token_created success operator\nauth.account_created success admin\n\
             auth.account_created failure admin",
            "project.member_added success operator\nauth.signed_in failure editor\nauth.signed_in \
             failure anonymous\nauth.signed_in success editor",
            "project.member_removed success",
            "auth.password_changed success editor",
            "auth.signed_out success editor",
            "auth.account_status_changed",
            "device.paired success malote\ndevice.revoked success operator\nauth.token_created \
             success operator\ndata.erased success eraser",
        ],
    );
    is(
        &vps.json(&["audit", "--action", "data"])["items"][0],
        json!({ "ipAddress": "127.0.0.1", "actorType": "agent" }),
    );
    vps.json(&["node", "stop"]);
    assert_eq!(vps.traces(&["horse", "battery", "nobody"]), [&""; 0]);
}

#[test]
fn a_stop_lets_a_request_that_is_under_way_end() {
    let (vps, address, mut owner) = served();
    let body = json!({ "title": "Last words" }).to_string();
    owner.headers.insert("Expect", "100-continue".into());
    owner.begin("POST /api/v1/create_task", body.len(), "");
    assert_eq!(owner.answer().status, 100);
    let node = rustix::process::Pid::from_raw(vps.pid()).unwrap();
    rustix::process::kill_process(node, rustix::process::Signal::TERM).unwrap();
    eventually("it stopped listening", || TcpStream::connect(&address).is_err());
    owner.send_more(&body);
    assert_eq!(owner.answer().status, 200);
    assert_eq!(vps.titles(), json!(["Last words"]));
}
