//! What a browser is given, and what that opens. `tests/browser/ports.spec.ts` has a real one.

use serde_json::{Value, json};

use crate::support::{Device, Http, Ran, text};

#[test]
fn a_link_works_once_and_its_session_only_at_its_own_door() {
    let laptop = Device::with_project("laptop");
    let served = laptop.serve(&[]);
    let (address, link) = laptop.dashboard_link(&[]);
    let entered = Http::new(&address).get(&link);
    let project = laptop.json(&["status"])["projects"][0]["id"].take();
    assert!(entered.body.contains(&format!("data-onward=\"/p/{}\"", text(&project))));
    assert!(!entered.headers.contains_key("set-cookie"));
    assert_eq!(Http::new(&address).get(&link).status, 401);
    assert_eq!(Http::new(&served).get(&laptop.dashboard_link(&[]).1).refusal(), "401 unauthorized");

    let token = entered.welcome();
    let mut browser = Http::bearing(&address, &token);
    assert_eq!(browser.get("/api/auth/me").json()["name"], "operator");
    assert_eq!(Http::bearing(&served, &token).get("/api/auth/me").refusal(), "401 unauthorized");
    let add = |browser: &mut Http| {
        browser.request("POST /do/create_task", json!({ "title": ["A"], "projectId": ["shop"] }))
    };
    let added = add(&mut browser).json();
    assert_eq!(added["id"], laptop.call("list_tasks", json!({}))["items"][0]["id"]);
    let mut elsewhere = browser.again().with("Origin", "http://127.0.0.1:1");
    assert_eq!(add(&mut elsewhere).refusal(), "403 origin_forbidden");

    assert_eq!(browser.request("DELETE /session", Value::Null).status, 200);
    assert_eq!(browser.get("/api/auth/me").status, 401);
}

#[test]
fn a_browser_gets_no_cookie_and_the_dashboard_takes_none() {
    let vps = Device::with_project("vps");
    let address = vps.serve(&[]);
    Ran::of(&mut vps.command(&["account", "add", "root"]), b"correct horse").succeeded();
    let account = json!({ "username": "root", "password": "correct horse" });
    let mut browser = Http::new(&address).with("Origin", &format!("http://{address}"));
    let session = browser.request("POST /api/auth/login", account.clone());
    assert!(session.json()["token"].is_string() && !session.headers.contains_key("set-cookie"));

    // A program's cookie, which another port plants in the browser.
    let session = Http::new(&address).request("POST /api/auth/login", account);
    let cookie = session.headers["set-cookie"].split(';').next().unwrap();
    let mut planted = browser.with("Cookie", cookie).with("X-Workspace-Client", "local");
    let form = json!({ "title": ["A"], "projectId": ["shop"] });
    assert_eq!(planted.request("POST /do/create_task", form).refusal(), "401 unauthorized");
    let page = planted.with("Accept", "text/html").get("/");
    assert!(!page.body.contains("shop") && page.headers["set-cookie"].contains("Max-Age=0"));
}

#[test]
fn a_pass_opens_one_address_to_read_while_its_credential_stands() {
    let vps = Device::with_project("vps");
    let address = vps.serve(&[]);
    let page = Http::bearing(&address, &vps.token(&["viewer"])).get("/node/transfer").body;
    let link = page.split('"').find(|part| part.contains("format=markdown")).unwrap();
    let link = link.replace("&amp;", "&");
    let mut browser = Http::new(&address);
    assert!(browser.get(&link).body.contains("shop"));

    let pass = link.rsplit('&').next().unwrap();
    for other in
        [link.replace("markdown", "axon-v3"), format!("/api/projects?{pass}"), format!("/?{pass}")]
    {
        assert_eq!(browser.get(&other).refusal(), "401 unauthorized", "{other}");
    }
    assert_eq!(browser.request(&format!("POST {link}"), json!({})).refusal(), "401 unauthorized");
    let renewal = browser.again().with("X-Malote-Opening", "1").get(&link);
    assert!(!renewal.body.contains("pass="));
    vps.json(&["token", "revoke", "viewer"]);
    assert_eq!(browser.get(&link).refusal(), "401 unauthorized");
}
