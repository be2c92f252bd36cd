//! Roles, scopes, revocation and recovery.

use serde_json::json;

use crate::support::{Device, Ran, column, eventually, paired, text};

#[test]
fn a_revoked_device_gets_nothing_new_and_gets_nothing_accepted() {
    let [laptop, vps, stolen] = paired(["laptop", "vps", "stolen"]);
    stolen.json(&["task", "add", "Earlier work"]);
    stolen.json(&["sync"]);
    assert_eq!(laptop.json(&["revoke", "stolen", "--yes"])["revoked"], true);
    laptop.json(&["sync"]);

    laptop.json(&["task", "add", "New on the laptop"]);
    vps.json(&["task", "add", "New on the vps"]);
    stolen.json(&["task", "add", "From the thief"]);
    let error = stolen.run(&["sync", "--json"]).error();
    assert!(text(&error["message"]).matches("revoked").count() == 2, "{error}");
    laptop.json(&["sync"]);

    for device in [&laptop, &vps] {
        assert_eq!(device.titles(), json!(["Earlier work", "New on the laptop", "New on the vps"]));
        assert_eq!(
            column(&device.json(&["devices"])["items"], "revoked"),
            json!([false, false, true])
        );
        let turned_away = device.json(&["status"])["turnedAway"][0].take();
        assert_eq!([&turned_away["name"], &turned_away["reason"]], ["stolen", "it is revoked"]);
    }
    assert_eq!(laptop.digest(), vps.digest());
    assert!(text(&stolen.peer("vps")["advice"]).contains("malote recover"));
    stolen.json(&["node", "stop"]);
    assert_eq!(stolen.traces(&["Earlier work", "New on the"]), [&"Earlier work"]);
}

#[test]
fn an_observer_reads_and_cannot_write() {
    let laptop = Device::with_project("laptop");
    let tablet = Device::new("tablet");
    let task = laptop.json(&["task", "add", "To be read"]);
    tablet.join_as(&laptop, &["--role", "observer"]);
    tablet.json(&["init", "--link", "shop"]);
    assert_eq!(tablet.titles(), json!(["To be read"]));
    for write in [
        &["task", "add", "No"][..],
        &["task", "claim", text(&task["id"])],
        &["erase", text(&task["id"])],
        &["pair"],
        &["revoke", "laptop"],
    ] {
        assert_eq!(
            tablet.run(&[write, &["--json"]].concat()).error()["code"],
            "forbidden",
            "{write:?}"
        );
    }
    tablet.json(&["node", "stop"]);
    assert_eq!(
        laptop.json(&["task", "claim", text(&task["id"])])["lease"]["status"],
        "confirmed",
        "an observer has no claim to wait for"
    );
}

#[test]
fn a_scoped_devices_folder_has_no_trace_of_other_projects() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let secret =
        laptop.call(
            "create_project",
            json!({ "name": "Skunkworks", "objective": "Hidden objective" }),
        )["id"]
            .take();
    let hidden = |device: &Device, title: &str| {
        device.call("create_task", json!({ "projectId": secret, "title": title }))["id"].take()
    };
    let task = hidden(&laptop, "Hidden before");
    laptop.call(
        "attach_file",
        json!({ "projectId": secret, "name": "hidden.txt", "content": "Hidden file" }),
    );

    let contractor = Device::new("contractor");
    contractor.join_as(&laptop, &["--only", "shop"]);
    contractor.json(&["init", "--link", "shop"]);
    laptop.json(&["sync"]);
    hidden(&vps, "Hidden after");
    contractor.json(&["task", "add", "In scope"]);
    assert_eq!(contractor.json(&["sync"])["level"], json!(["laptop", "vps"]));
    assert_eq!(vps.titles(), json!(["In scope"]));
    assert_eq!(laptop.json(&["devices"])["items"][2]["only"], json!(["shop"]));

    let ids =
        [&secret, &task].map(|id| text(id).parse::<malote_store::RecordId>().unwrap().0.to_vec());
    let signs: Vec<Vec<u8>> =
        ["Skunkworks", "Hidden", "hidden.txt"].map(Vec::from).into_iter().chain(ids).collect();
    [&vps, &contractor].iter().for_each(|device| drop(device.json(&["node", "stop"])));
    assert_eq!(vps.traces(&signs).len(), signs.len());
    assert_eq!(contractor.traces(&signs).len(), 0);
    assert_eq!(contractor.traces(&[text(&secret)]).len(), 0);
}

#[test]
fn the_person_recovers_the_circle_and_admits_a_device_again() {
    let laptop = Device::with_project("laptop");
    let vps = Device::new("vps");
    let issued = laptop.json(&["pair"]);
    vps.json(&["pair", text(&issued["ticket"])]);
    vps.json(&["revoke", "laptop"]);
    let recover =
        |code: &str| Ran::of(&mut laptop.command(&["recover", "--json"]), code.as_bytes());
    assert_eq!(recover("not a code").error()["code"], "recovery_refused");
    recover(&format!("{}\r\n", text(&issued["recoveryCode"]))).succeeded();
    eventually("the vps heard", || vps.json(&["status"])["role"] == "revoked");
    assert_eq!(vps.run(&["doctor", "--json"]).json()["ok"], false);

    laptop.json(&["devices", "rename", "vps", "server"]);
    laptop.json(&["devices", "set", "server", "--role", "collaborator"]);
    laptop.json(&["task", "add", "Together again"]);
    // It still has a cut to send, which only an owner may.
    assert_eq!(laptop.run(&["sync", "--json"]).error()["code"], "sync_incomplete");
    assert!(text(&laptop.peer("server")["advice"]).contains("give that back"));
    laptop.json(&["devices", "set", "server", "--role", "owner"]);
    assert_eq!(laptop.json(&["sync"])["level"], json!(["server"]));
    assert_eq!(vps.json(&["task", "list", "--project", "shop"])["total"], 1);
    let report = vps.json(&["doctor"]);
    assert_eq!(
        [&report["ok"], &report["peers"][0]["path"], &report["peers"][0]["undelivered"]],
        [&json!(true), &json!("direct"), &json!(0)]
    );
}
