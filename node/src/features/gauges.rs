//! The figures by which a node is watched.

use std::collections::BTreeMap;

use malote_store::{Role, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    backups, projects,
    tasks::{Shelf, Status},
};
use crate::{
    Operation,
    core::{Machine, Scope},
    error::Result,
    operation::Later,
};

pub(super) fn operations() -> Vec<Operation> {
    vec![Operation::act("get_gauges", Role::Observer, get_gauges).across_projects()]
}

/// Get the figures that `/metrics` shows. A credential for some projects gets only theirs.
#[derive(Deserialize, JsonSchema)]
struct GetGauges {}

#[derive(Serialize, JsonSchema)]
struct Gauge {
    name: &'static str,
    labels: BTreeMap<&'static str, String>,
    value: f64,
}

fn gauge<const N: usize>(
    name: &'static str,
    labels: [(&'static str, &str); N],
    value: u64,
) -> Gauge {
    Gauge {
        name,
        labels: labels.map(|(label, text)| (label, text.into())).into(),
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
    let (health, seconds) = (backups::health(machine)?, |time: Timestamp| time.0 / 1000);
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

fn get_gauges(machine: &mut Machine, scope: Scope, _: GetGauges) -> Result<Later<Vec<Gauge>>> {
    use Status::{Blocked, Cancelled, Done, InProgress, InReview, Todo};
    let mut all = if scope.caller.sight().is_none() { of_the_node(machine)? } else { Vec::new() };
    let view = machine.view_for(&scope).of(SpaceId::DEVICE);
    for project in projects::all(view)? {
        let view = view.of(project);
        let (id, name) = (("project", &*project.to_string()), ("name", &*projects::name(view)?));
        all.push(gauge("malote_project_entries", [id, name], view.held()?.entries()));
        for status in [Todo, InProgress, Blocked, InReview, Done, Cancelled] {
            all.push(gauge(
                "malote_project_tasks",
                [id, name, ("status", status.name())],
                Shelf::Status(status).count(view)?,
            ));
        }
    }
    all.sort_by_key(|gauge| gauge.name);
    Ok(Later::Now(all))
}
