//! Commands that report on the device.

use serde_json::{Value, json};

use crate::{
    outcome::{Result, shown},
    render::{self, BAD, BOLD, DIM, GOOD, WARN, ago, id, items, line, paint},
    session::Session,
};

fn presence(device: &Value) -> String {
    match (device["connected"] == true, device["lastSeen"].is_null()) {
        (true, _) => paint(GOOD, "connected"),
        (false, true) => paint(WARN, "never seen"),
        (false, false) => paint(WARN, format_args!("last seen {}", ago(&device["lastSeen"]))),
    }
}

pub async fn status(session: &Session) -> Result {
    let status = session.call("get_status", json!({})).await?;
    let mut text = format!(
        "Device {} ({})\n",
        paint(BOLD, line(&status["device"]["name"])),
        id(&status["device"]["id"])
    );
    let home = render::lines(&session.home.path().display().to_string());
    text += &paint(
        DIM,
        format_args!(
            "node {}, pid {}, network {}, data in {home}",
            line(&status["version"]),
            status["pid"],
            line(&status["network"])
        ),
    );
    if status["paused"] == true {
        text +=
            &format!("\n{}", paint(WARN, "Sync is paused; resume it with `malote sync --resume`."));
    }
    if !status["networkFault"].is_null() {
        text += &format!(
            "\n{} {}",
            paint(BAD, "The network cannot be opened:"),
            line(&status["networkFault"])
        );
    }

    let project = |project: &Value| {
        [
            line(&project["name"]),
            id(&project["id"]),
            line(&project["entries"]),
            if project["local"] == true { "local" } else { "" }.into(),
        ]
    };
    text += "\n\n";
    text += &match items(&status["projects"]) {
        [] => "No projects. Run `malote init` in a repository.\n".to_owned(),
        projects => render::table(["PROJECT", "ID", "ENTRIES", ""], projects.iter().map(project)),
    };
    let peer = |peer: &Value| {
        let behind = match peer["undelivered"].as_u64().unwrap_or(0) {
            0 => "nothing".to_owned(),
            entries => paint(WARN, render::count(entries, "entry", "entries")),
        };
        [line(&peer["name"]), id(&peer["id"]), presence(peer), behind, line(&peer["fault"])]
    };
    text += "\n";
    text += &match items(&status["peers"]) {
        [] => "Not paired. Run `malote pair` to add a device.".to_owned(),
        peers => {
            render::table(["PEER", "ID", "STATE", "NOT DELIVERED", ""], peers.iter().map(peer))
        }
    };
    shown(status, text)
}

pub async fn devices(session: &Session) -> Result {
    let page = session.list("list_devices", json!({}), usize::MAX).await?;
    let row = |device: &Value| {
        let state =
            if device["thisDevice"] == true { "this device".to_owned() } else { presence(device) };
        [line(&device["name"]), id(&device["id"]), line(&device["role"]), state]
    };
    let text =
        render::table(["NAME", "ID", "ROLE", "STATE"], items(&page["items"]).iter().map(row));
    shown(page, text)
}

pub async fn verify(session: &Session) -> Result {
    let report = session.call("verify_store", json!({})).await?;
    let row = |project: &Value| {
        [
            line(&project["name"]),
            id(&project["id"]),
            line(&project["entries"]),
            format!("{:.16}", line(&project["stateDigest"])),
        ]
    };
    let entries = render::count(report["entries"].as_u64().unwrap_or(0), "entry", "entries");
    let verdict = format!(
        "{} {entries}: every signature and link is right, and the state matches a rebuild.",
        paint(GOOD, "Verified")
    );
    let text = match items(&report["projects"]) {
        [] => verdict,
        projects => {
            render::table(["PROJECT", "ID", "ENTRIES", "STATE DIGEST"], projects.iter().map(row))
                + "\n"
                + &verdict
        }
    };
    shown(report, text)
}
