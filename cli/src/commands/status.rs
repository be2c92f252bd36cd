//! Commands that report on the device.

use serde_json::{Value, json};

use crate::{
    outcome::{Result, shown},
    render::{self, BAD, BOLD, DIM, GOOD, WARN, ago, id, items, line, paint},
    session::Session,
};

pub fn presence(device: &Value) -> String {
    match (device["connected"] == true, device["lastSeen"].is_null()) {
        (true, _) if device["path"].is_string() => {
            paint(GOOD, format_args!("connected, {}", line(&device["path"])))
        }
        (true, _) => paint(GOOD, "connected"),
        (false, true) => paint(WARN, "never seen"),
        (false, false) => paint(WARN, format_args!("last seen {}", ago(&device["lastSeen"]))),
    }
}

/// Empty unless something is.
pub fn held_back(report: &Value) -> String {
    let entries = report["heldBack"].as_u64().filter(|&entries| entries > 0);
    let warning = |entries| {
        format!(
            "{} only here: this device has no right to send them",
            render::count(entries, "entry is", "entries are")
        )
    };
    entries.map(|entries| paint(WARN, warning(entries))).unwrap_or_default()
}

/// A peer's clock less this device's, to the second.
pub fn clock_offset(peer: &Value) -> String {
    peer["clockOffsetMs"]
        .as_i64()
        .map(|offset| format!("{:+} s", offset / 1000))
        .unwrap_or_default()
}

pub async fn status(session: &Session) -> Result {
    let mut status = session.call("get_status", json!({})).await?;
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
    if let Some(warning) = super::resume::half_applied(session) {
        text += &format!("\n{}", paint(WARN, &warning));
        status["halfApplied"] = warning.into();
    }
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
            match () {
                () if project["outOfScope"] == true => {
                    "not synced, until an owner gives this device the project".into()
                }
                () if project["local"] == true => "local".into(),
                () => held_back(project),
            },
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
        [line(&peer["name"]), id(&peer["id"]), presence(peer), behind, clock_offset(peer)]
    };
    text += "\n";
    text += &match items(&status["peers"]) {
        _ if status["backups"]["mustPair"] == true => {
            format!("Restored as a new device, and not paired yet. {}", super::backup::PAIR_AGAIN)
        }
        [] => "Not paired. Run `malote pair` to add a device.".to_owned(),
        peers => {
            render::table(["PEER", "ID", "STATE", "NOT DELIVERED", "CLOCK"], peers.iter().map(peer))
        }
    };
    for peer in items(&status["peers"]).iter().filter(|peer| !peer["advice"].is_null()) {
        let fault = if peer["fault"].is_null() {
            String::new()
        } else {
            format!(" {}.", line(&peer["fault"]))
        };
        text += &format!("\n{}:{fault} {}", line(&peer["name"]), paint(DIM, line(&peer["advice"])));
    }
    for peer in items(&status["peers"]) {
        for incident in
            items(&peer["incidents"]).iter().filter(|incident| incident["what"] != peer["fault"])
        {
            text += &format!(
                "\n{}, {}: {}",
                line(&peer["name"]),
                ago(&incident["at"]),
                line(&incident["what"])
            );
        }
    }
    for stranger in items(&status["turnedAway"]) {
        text += &format!(
            "\nTurned away {} ({}) {}: {}",
            line(&stranger["name"]),
            id(&stranger["id"]),
            ago(&stranger["at"]),
            line(&stranger["reason"])
        );
    }
    shown(status, text)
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
