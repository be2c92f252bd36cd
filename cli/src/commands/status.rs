//! Commands that report on the device.

use malote_api::{
    Answer,
    devices::{
        ConnectionPath, GetStatus, NodeStatus, PeerStatus, ProjectStatus, VerifiedProject,
        VerifyStore,
    },
};
use malote_base::Timestamp;

use crate::{
    outcome::{Result, shown},
    render::{self, BAD, BOLD, DIM, GOOD, WARN, ago, id, line, paint, word},
    session::Session,
};

/// `path` is how a connection goes, where that is known.
pub fn presence(
    is_connected: bool,
    path: Option<ConnectionPath>,
    last_seen: Option<Timestamp>,
) -> String {
    match (is_connected, path, last_seen) {
        (true, Some(path), _) => paint(GOOD, format_args!("connected, {}", path.name())),
        (true, None, _) => paint(GOOD, "connected"),
        (false, _, None) => paint(WARN, "never seen"),
        (false, _, Some(seen)) => paint(WARN, format_args!("last seen {}", ago(seen))),
    }
}

pub fn peer_presence(peer: &PeerStatus) -> String {
    presence(peer.connected, peer.path, peer.last_seen)
}

/// Empty unless some entries are.
pub fn held_back(entries: u64) -> String {
    if entries == 0 {
        return String::new();
    }
    let entries = render::count(entries, "entry is", "entries are");
    paint(WARN, format_args!("{entries} only here: this device has no right to send them"))
}

/// A peer's clock less this device's, to the second.
pub fn clock_offset(peer: &PeerStatus) -> Option<String> {
    peer.clock_offset_ms.map(|offset| format!("{:+} s", offset / 1000))
}

fn projects(status: &NodeStatus) -> String {
    let row = |project: &ProjectStatus| {
        let note = match () {
            () if project.out_of_scope => {
                "not synced, until an owner gives this device the project".into()
            }
            () if project.local => "local".into(),
            () => held_back(project.held_back),
        };
        [line(&project.name), id(project.id), project.entries.to_string(), note]
    };
    render::table_or(
        ["PROJECT", "ID", "ENTRIES", ""],
        status.projects.iter().map(row),
        "No projects. Run `malote init` in a repository.\n",
    )
}

fn peers(status: &NodeStatus) -> String {
    if status.backups.must_pair {
        let advice = super::backup::PAIR_AGAIN;
        return format!("Restored as a new device, and not paired yet. {advice}");
    }
    let row = |peer: &PeerStatus| {
        let behind = match peer.undelivered {
            0 => "nothing".to_owned(),
            entries => paint(WARN, render::count(entries, "entry", "entries")),
        };
        let clock = clock_offset(peer).unwrap_or_default();
        [line(&peer.name), id(peer.id), peer_presence(peer), behind, clock]
    };
    render::table_or(
        ["PEER", "ID", "STATE", "NOT DELIVERED", "CLOCK"],
        status.peers.iter().map(row),
        "Not paired. Run `malote pair` to add a device.",
    )
}

/// What has gone wrong with peers and strangers, each after a line break.
fn troubles(status: &NodeStatus) -> String {
    let mut text = String::new();
    for peer in &status.peers {
        let Some(advice) = &peer.advice else { continue };
        let fault = peer.fault.as_ref().map(|it| format!(" {}.", line(it))).unwrap_or_default();
        text += &format!("\n{}:{fault} {}", line(&peer.name), paint(DIM, line(advice)));
    }
    for peer in &status.peers {
        for it in peer.incidents.iter().filter(|it| Some(&it.what) != peer.fault.as_ref()) {
            text += &format!("\n{}, {}: {}", line(&peer.name), ago(it.at), line(&it.what));
        }
    }
    for stranger in &status.turned_away {
        text += &format!(
            "\nTurned away {} ({}) {}: {}",
            line(&stranger.name),
            id(stranger.id),
            ago(stranger.at),
            line(&stranger.reason)
        );
    }
    text
}

pub async fn status(session: &Session) -> Result {
    let Answer { value: status, mut json } = session.call(&GetStatus {}).await?;
    let name = paint(BOLD, line(&status.device.name));
    let mut text = format!("Device {name} ({})\n", id(status.device.id));
    let home = render::lines(&session.home.path().display().to_string());
    text += &paint(
        DIM,
        format_args!(
            "node {}, pid {}, network {}, data in {home}",
            line(&status.version),
            status.pid,
            word(status.network)
        ),
    );
    if let Some(warning) = super::take_up::half_applied(session) {
        text += &format!("\n{}", paint(WARN, &warning));
        json["halfApplied"] = warning.into();
    }
    if status.paused {
        text +=
            &format!("\n{}", paint(WARN, "Sync is paused; resume it with `malote sync --resume`."));
    }
    if let Some(fault) = &status.network_fault {
        text += &format!("\n{} {}", paint(BAD, "The network cannot be opened:"), line(fault));
    }
    shown(json, format!("{text}\n\n{}\n{}{}", projects(&status), peers(&status), troubles(&status)))
}

pub async fn verify(session: &Session) -> Result {
    let report = session.call(&VerifyStore { quick: false }).await?;
    let row = |project: &VerifiedProject| {
        let digest = format!("{:.16}", line(&project.state_digest));
        [line(&project.name), id(project.id), project.entries.to_string(), digest]
    };
    let entries = render::count(report.entries, "entry", "entries");
    let verdict = format!(
        "{} {entries}: every signature and link is right, and the state matches a rebuild.",
        paint(GOOD, "Verified")
    );
    let text = match &report.projects[..] {
        [] => verdict,
        projects => {
            render::table(["PROJECT", "ID", "ENTRIES", "STATE DIGEST"], projects.iter().map(row))
                + "\n"
                + &verdict
        }
    };
    shown(report.json, text)
}
