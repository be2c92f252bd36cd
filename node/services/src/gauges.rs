//! The figures by which a node is watched.

use malote_api::{
    Result,
    gauges::{Gauge, GetGauges},
    tasks::TaskStatus,
};
use malote_records::{projects, tasks::TaskShelf};
use malote_store::{SpaceId, Timestamp};

use crate::{CallScope, Later, Machine, backups};

fn gauge<const N: usize>(
    name: &'static str,
    labels: [(&'static str, &str); N],
    value: u64,
) -> Gauge {
    Gauge {
        name: name.to_owned(),
        labels: labels.map(|(label, text)| (label.to_owned(), text.into())).into(),
        value: value as f64,
    }
}

fn of_the_node(machine: &Machine) -> Result<Vec<Gauge>> {
    let mut all = vec![gauge("malote_build_info", [("version", env!("CARGO_PKG_VERSION"))], 1)];
    for ((door, status), &(calls, took)) in &machine.audit.served {
        let labels = [("door", door.as_str()), ("status", status)];
        all.push(gauge("malote_calls_total", labels, calls));
        all.push(Gauge {
            value: took.as_secs_f64(),
            ..gauge("malote_call_seconds_total", labels, 0)
        });
    }
    for peer in machine.protocol.peers(&machine.store, machine.now)? {
        let labels = [("peer", &*peer.member.name), ("id", &format!("{:.8}", peer.member.device))];
        all.push(gauge("malote_peer_connected", labels, peer.connected.into()));
        all.push(gauge("malote_peer_undelivered_entries", labels, peer.undelivered));
    }
    let health = backups::health(machine)?;
    let seconds = |time: Timestamp| time.0 / 1000;
    all.extend(
        health
            .last_backup_at
            .map(|time| gauge("malote_last_backup_timestamp_seconds", [], seconds(time))),
    );
    all.extend(
        health
            .last_drill_at
            .map(|time| gauge("malote_last_drill_timestamp_seconds", [], seconds(time))),
    );
    all.push(gauge("malote_backups_failing", [], health.fault.is_some().into()));
    Ok(all)
}

pub fn get_gauges(
    machine: &mut Machine,
    scope: CallScope,
    _: GetGauges,
) -> Result<Later<Vec<Gauge>>> {
    use TaskStatus::{Blocked, Cancelled, Done, InProgress, InReview, Todo};
    let mut all = if scope.caller.sight().is_none() { of_the_node(machine)? } else { Vec::new() };
    let view = machine.view_for(&scope).of(SpaceId::DEVICE);
    for project in projects::all(view)? {
        let view = view.of(project);
        let id = ("project", &*project.to_string());
        let name = ("name", &*projects::name(view)?);
        all.push(gauge("malote_project_entries", [id, name], view.held()?.entries()));
        for status in [Todo, InProgress, Blocked, InReview, Done, Cancelled] {
            all.push(gauge(
                "malote_project_tasks",
                [id, name, ("status", status.name())],
                TaskShelf::Status(status).count(view)?,
            ));
        }
    }
    all.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Later::Now(all))
}
