//! No form or operation gives a role or a project that was not asked for.

use serde_json::{Value, json};

use crate::support::{Device, Http, Ran, column, is, list, text, with, work::assert_holds};

fn project(device: &Device, name: &str) -> String {
    let made = device.call("create_project", json!({ "name": name, "objective": "o" }));
    text(&made["id"]).to_owned()
}

fn member(host: &Device, name: &str) -> Value {
    let all = host.json(&["devices"]);
    list(&all["items"]).iter().find(|it| it["name"] == name).unwrap().clone()
}

fn held(device: &Device) -> Value {
    device.json(&["sync"]);
    column(&device.json(&["status"])["projects"], "id")
}

/// What a browser would send of a device's Access form, if nothing in it were touched.
fn access_form(browser: &mut Http, device: &Value) -> Value {
    let page = browser.get("/node/devices").body;
    let forms = page.split("action=\"/do/set_device_access\"").skip(1);
    let mut forms = forms.map(|rest| rest.split("</form>").next().unwrap());
    let form = forms.find(|form| form.contains(text(&device["id"]))).unwrap();
    let mut sent =
        json!({ "device": [], "expectedVersion": [], "role": [], "only": [], "withWork": [] });
    let mut menu = "";
    for tag in form.split('<').filter_map(|rest| rest.split('>').next()) {
        let attribute = |name| tag.split(&format!(" {name}=\"")).nth(1)?.split('"').next();
        if tag.starts_with("select") {
            menu = attribute("name").unwrap();
        }
        if tag.contains("type=\"hidden\"")
            || tag.ends_with(" checked")
            || tag.ends_with(" selected")
        {
            let values = sent[attribute("name").unwrap_or(menu)].as_array_mut().unwrap();
            values.push(attribute("value").into());
        }
    }
    sent
}

fn send(browser: &mut Http, action: &str, form: Value) -> Value {
    browser.request(&format!("POST /do/{action}"), form).json()
}

#[test]
fn a_change_of_role_keeps_a_scope_of_twins_and_of_projects_in_the_trash() {
    let [laptop, vps] = ["laptop", "vps"].map(Device::new);
    let [app, twin, old, other] = ["app", "app", "old", "other"].map(|name| project(&laptop, name));
    vps.join_as(&laptop, &["--only", &app, "--only", &old]);
    laptop.call("delete_project", json!({ "projectId": old, "confirmation": "old" }));
    let mut browser = laptop.dashboard();
    let mut save = |changes: Value| {
        let form = with(&access_form(&mut browser, &member(&laptop, "vps")), changes);
        (send(&mut browser, "set_device_access", form)["error"].take(), member(&laptop, "vps"))
    };

    let (_, device) = save(json!({ "role": ["observer"] }));
    is(&device, json!({ "role": "observer", "projectIds": [app, old] }));
    assert_eq!(held(&vps), json!([app]));
    assert_eq!(save(json!({ "only": ["", old] })).1["projectIds"], json!([old]));
    let (_, device) = save(json!({ "role": ["owner"] }));
    is(&device, json!({ "role": "owner", "projectIds": [old] }));
    let device = laptop.json(&["devices", "set", "vps", "--role", "collaborator"]);
    is(&device, json!({ "role": "collaborator", "projectIds": [old], "only": ["old"] }));
    assert_eq!(save(json!({ "only": [""] })).1["projectIds"], json!([]));
    let (error, device) = save(json!({ "only": ["", "*", twin] }));
    assert_eq!((&error["code"], &device["projectIds"]), (&json!("invalid_input"), &json!([])));
    assert_eq!(held(&vps), json!([app]));

    assert_eq!(save(json!({ "only": ["", "*"] })).1["projectIds"], Value::Null);
    assert_eq!(save(json!({ "role": ["observer"] })).1["projectIds"], Value::Null);
    laptop.json(&["sync"]);
    assert_eq!(held(&vps), json!([app, twin, other]));
}

#[test]
fn a_form_keeps_the_projects_that_its_device_does_not_hold() {
    let [laptop, vps] = ["laptop", "vps"].map(Device::new);
    let [app, blog] = ["app", "blog"].map(|name| project(&laptop, name));
    vps.join_as(&laptop, &["--only", &app]);
    // A restore takes a project away, and leaves the circle as it is.
    let backup = laptop.json(&["backup", "create"])["backupId"].take();
    let late = project(&laptop, "late");
    laptop.json(&["devices", "set", "vps", "--only", &late]);
    laptop.json(&["sync"]);
    vps.json(&["node", "stop"]);
    laptop.json(&["--yes", "backup", "restore", text(&backup)]);
    let mut browser = laptop.dashboard();
    assert_holds(&laptop.run(&["devices"]).out, &["1 that this device does not hold"]);

    let form = access_form(&mut browser, &member(&laptop, "vps"));
    assert_eq!(form["only"], json!(["", "?"]));
    send(&mut browser, "set_device_access", with(&form, json!({ "role": ["owner"] })));
    is(
        &member(&laptop, "vps"),
        json!({ "role": "owner", "projectIds": [], "unlistedProjects": 1 }),
    );
    let form = access_form(&mut browser, &member(&laptop, "vps"));
    send(&mut browser, "set_device_access", with(&form, json!({ "only": ["", "?", blog] })));
    is(&member(&laptop, "vps"), json!({ "projectIds": [blog], "unlistedProjects": 1 }));

    vps.json(&["sync"]);
    laptop.json(&["sync"]);
    is(&member(&laptop, "vps"), json!({ "projectIds": [blog, late], "unlistedProjects": 0 }));
}

#[test]
fn a_form_that_was_opened_before_a_change_does_not_undo_it() {
    let [laptop, vps] = ["laptop", "vps"].map(Device::new);
    let app = project(&laptop, "app");
    vps.join(&laptop);
    let mut browser = laptop.dashboard();
    for change in [&["devices", "set", "vps", "--only", &app][..], &["revoke", "vps"]] {
        let form = access_form(&mut browser, &member(&laptop, "vps"));
        laptop.json(change);
        let outcome = send(&mut browser, "set_device_access", form);
        assert_eq!(outcome["error"]["code"], "version_conflict");
    }
    is(&member(&laptop, "vps"), json!({ "revoked": true, "projectIds": [app] }));
}

#[test]
fn a_ticket_or_a_token_has_all_projects_only_by_choice() {
    let laptop = Device::new("laptop");
    let app = project(&laptop, "app");
    let mut browser = laptop.dashboard();
    for action in ["create_ticket", "create_auth_token"] {
        let form = json!({ "name": ["cloud"], "role": ["owner"], "only": [""] });
        assert_eq!(send(&mut browser, action, form)["error"]["code"], "invalid_input");
    }
    for limit in [
        json!({ "projectId": app }),
        json!({ "project": app }),
        json!({ "projects": [app] }),
        json!({ "allProjects": false }),
    ] {
        let arguments = limit.to_string();
        let error = laptop.run(&["--json", "call", "create_ticket", &arguments]).error();
        assert_eq!(error["code"], "invalid_input");
    }

    let page = browser.get("/node/devices").body;
    assert!(!page.contains(" selected>Owner") && !page.contains(" checked"), "{page}");
    for (name, tick, expected) in [
        ("guest", app.as_str(), json!({ "role": "collaborator", "projectIds": [app] })),
        ("own", "*", json!({ "role": "owner", "projectIds": null })),
    ] {
        let outcome =
            send(&mut browser, "create_ticket", json!({ "role": [""], "only": ["", tick] }));
        let (_, rest) = text(&outcome["shown"]).split_once("malote pair ").unwrap();
        Device::new(name).json(&["pair", rest.split('<').next().unwrap()]);
        is(&member(&laptop, name), expected);
    }
    Device::new("named").join_as(&laptop, &["--project", "app"]);
    is(&member(&laptop, "named"), json!({ "role": "collaborator", "projectIds": [app] }));
}

#[test]
fn a_form_gives_the_work_only_to_an_owner_of_all_or_by_a_choice() {
    let laptop = Device::new("laptop");
    let app = project(&laptop, "app");
    let mut browser = laptop.dashboard();
    for (name, tick, choice, gets_work) in [
        ("guest", app.as_str(), "", false),
        ("vps", &app, "true", true),
        ("desk", "*", "", true),
        ("shared", "*", "false", false),
    ] {
        let form = json!({ "role": [""], "only": ["", tick], "withWork": [choice] });
        let outcome = send(&mut browser, "create_ticket", form);
        let (_, rest) = text(&outcome["shown"]).split_once("malote pair ").unwrap();
        Device::new(name).json(&["pair", rest.split('<').next().unwrap()]);
        assert_eq!(member(&laptop, name)["withWork"], gets_work, "{name}");
    }
    for (changes, gets_work) in
        [(json!({ "role": ["observer"] }), true), (json!({ "withWork": ["false"] }), false)]
    {
        let form = with(&access_form(&mut browser, &member(&laptop, "vps")), changes);
        assert_eq!(send(&mut browser, "set_device_access", form)["error"], Value::Null);
        assert_eq!(member(&laptop, "vps")["withWork"], gets_work);
    }
    let promotion = json!({ "role": ["owner"], "only": ["", "*"] });
    let form = with(&access_form(&mut browser, &member(&laptop, "guest")), promotion);
    send(&mut browser, "set_device_access", form);
    is(&member(&laptop, "guest"), json!({ "role": "owner", "only": null, "withWork": false }));
}

#[test]
fn members_show_the_rights_that_their_accounts_have() {
    let vps = Device::with_project("vps");
    for name in ["root", "reader"] {
        Ran::of(&mut vps.command(&["account", "add", name]), b"correct horse").succeeded();
        vps.json(&["member", "add", name, "--role", "observer"]);
    }
    let mut browser = vps.dashboard();
    let again = json!({ "projectId": ["shop"], "accountId": ["reader"], "role": [""] });
    assert_eq!(send(&mut browser, "add_project_member", again)["error"], Value::Null);
    assert_eq!(vps.json(&["member", "add", "reader"])["role"], "observer");
    vps.json(&["account", "disable", "reader"]);

    let members = vps.json(&["member", "list"])["items"].take();
    let named = |name| list(&members).iter().find(|it| it["username"] == name).unwrap();
    is(named("root"), json!({ "role": "owner", "admin": true, "active": true }));
    is(named("reader"), json!({ "role": "observer", "admin": false, "active": false }));
    assert_holds(&vps.run(&["member", "list"]).out, &["owner of the node", "observer (disabled)"]);
    let page = browser.get("/p/shop/settings").body;
    let row = page.split("<li").find(|row| row.contains(text(&named("root")["accountId"])));
    let row = row.unwrap().split("</li>").next().unwrap();
    assert!(row.contains("Owns the node") && !row.contains("Observer"), "{row}");
    assert_holds(&vps.run(&["member", "remove", "root"]).err, &["stays an owner"]);
}
