//! Tickets, and joining a circle with one.

use std::{thread, time::Duration};

use serde_json::{Value, json};

use crate::support::{Device, column, eventually, paired, text};

fn refusal(joiner: &Device, ticket: &str) -> Value {
    joiner.run(&["pair", ticket, "--json"]).error()["code"].take()
}

#[test]
fn a_ticket_works_once_and_only_as_it_was_printed() {
    let host = Device::with_project("laptop");
    let joiner = Device::new("vps");
    let third = Device::new("third");
    let issued = host.json(&["pair"]);
    let ticket = text(&issued["ticket"]);
    assert_eq!(text(&issued["recoveryCode"]).len(), 39);

    let typo = format!(
        "{}{}{}",
        &ticket[..30],
        if &ticket[30..31] == "a" { "b" } else { "a" },
        &ticket[31..]
    );
    for wrong in [&typo, &ticket[..ticket.len() - 3], "hello"] {
        assert_eq!(refusal(&joiner, wrong), "ticket_invalid");
    }
    assert_eq!(refusal(&host, ticket), "ticket_invalid");

    assert_eq!(joiner.json(&["pair", ticket])["projects"][0]["name"], "shop");
    assert_eq!(refusal(&third, ticket), "ticket_spent");
    assert_eq!(refusal(&joiner, ticket), "ticket_spent");
    assert_eq!(third.json(&["status"])["projects"], json!([]));
    for device in [&host, &joiner] {
        let devices = device.json(&["devices"])["items"].take();
        assert_eq!(
            [column(&devices, "name"), column(&devices, "role")],
            [json!(["laptop", "vps"]), json!(["owner", "owner"])]
        );
        assert_eq!(device.json(&["pair"])["recoveryCode"], Value::Null);
    }
}

#[test]
fn an_expired_ticket_is_refused_whether_or_not_its_host_still_listens() {
    let [member, _other] = paired(["laptop", "vps"]);
    let lone = Device::new("lone");
    let joiner = Device::new("late");
    let tickets =
        [&member, &lone].map(|host| host.json(&["pair", "--expires", "1"])["ticket"].take());
    thread::sleep(Duration::from_millis(1100));
    for ticket in &tickets {
        assert_eq!(refusal(&joiner, text(ticket)), "ticket_expired");
    }
    assert_eq!(joiner.json(&["status"])["peers"], json!([]));
    eventually("the lone host left the network", || {
        lone.json(&["status"])["addresses"] == json!([])
    });
}

#[test]
fn a_device_of_another_circle_is_refused_and_gets_nothing() {
    let [ours, _second] = paired(["laptop", "vps"]);
    let [theirs, _their_second] = paired(["other", "other-vps"]);
    assert_eq!(refusal(&theirs, text(&ours.json(&["pair"])["ticket"])), "other_circle");
    for device in [&ours, &theirs] {
        assert_eq!(device.json(&["devices"])["total"], 2);
        assert_eq!(device.call("list_projects", json!({})).as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_joiner_brings_its_projects_but_not_its_local_ones() {
    let host = Device::new("laptop");
    let joiner = Device::new("vps");
    joiner.json(&["init", "--local", "--name", "Diary"]);
    joiner.json(&["task", "add", "Stays here"]);
    joiner.json(&["init", "--new", "--name", "Shared"]);
    joiner.json(&["task", "add", "Written before pairing"]);
    joiner.join(&host);
    assert_eq!(column(&host.json(&["status"])["projects"], "name"), json!(["Shared"]));
    assert_eq!(
        host.json(&["task", "list", "--project", "shared"])["items"][0]["title"],
        "Written before pairing"
    );
    assert_eq!(joiner.json(&["status"])["peers"][0]["undelivered"], 0);
}

#[test]
fn members_that_never_met_connect_while_their_host_is_away() {
    let [host, early] = paired(["laptop", "early"]);
    early.json(&["node", "stop"]);
    let late = Device::new("late");
    late.join(&host);
    host.json(&["node", "stop"]);
    // `early` has not heard of `late`, which must show its admission.
    early.json(&["task", "add", "Seen by the newcomer"]);
    assert_eq!(late.json(&["sync"])["level"], json!(["early"]));
    assert_eq!(late.digest(), early.digest());
}

#[cfg(target_os = "linux")]
#[test]
fn a_node_opens_a_network_socket_only_to_pair_and_only_on_loopback() {
    let device = Device::with_project("laptop");
    let pid = device.pid();
    let addresses = || {
        let open: Vec<_> = std::fs::read_dir(format!("/proc/{pid}/fd"))
            .unwrap()
            .filter_map(|fd| fd.unwrap().path().read_link().ok())
            .collect();
        let tables = ["udp", "udp6", "tcp", "tcp6"].map(|table| {
            std::fs::read_to_string(format!("/proc/{pid}/net/{table}")).unwrap_or_default()
        });
        let rows = tables
            .iter()
            .flat_map(|table| table.lines().skip(1))
            .map(|row| row.split_whitespace().collect::<Vec<_>>());
        let ours = rows.filter(|row| open.contains(&format!("socket:[{}]", row[9]).into()));
        ours.map(|row| row[1].split(':').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(addresses(), [""; 0]);
    device.json(&["pair"]);
    assert_eq!(addresses(), ["0100007F"]);
}
