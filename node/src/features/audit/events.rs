//! The audit log of what changes who may do what, or destroys something. An event is in the same
//! commit as its cause, and nothing edits it.

use std::collections::BTreeSet;

use malote_store::{Draft, Local, Order, SpaceId, Table, Timestamp, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Call;
use crate::{
    Workplace,
    context::Context,
    core::Machine,
    error::Result,
    features::{memory, projects},
    page,
};

/// In the device's space, by id.
const EVENTS: Table<Event, Local> = Table::new("audit.events");
/// By number: the ids of the events that are failures. Anyone can cause those, so only the last are kept.
const FAILURES: Table<(u64, u64), Local> = Table::new("audit.failures");
const MOST_FAILURES: u64 = 10_000;
/// By device: whether it was revoked, when the circle was last looked at.
const DEVICES: Table<bool, Local> = Table::new("audit.devices");
/// By space: the entries that have erased, when it was last looked at.
const ERASURES: Table<Vec<Order>, Local> = Table::new("audit.erasures");
/// The fields of a result that are kept. None is a secret, or a record's text.
const DETAILS: [&str; 9] = [
    "tokenType",
    "role",
    "projectIds",
    "expiresAt",
    "username",
    "admin",
    "status",
    "encrypted",
    "safetyBackupId",
];

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Event {
    id: u64,
    timestamp: Timestamp,
    /// One of: user, agent, device, anonymous, system.
    actor_type: String,
    actor_id: String,
    action: String,
    resource_type: String,
    resource_id: Option<String>,
    project_id: Option<SpaceId>,
    ip_address: Option<String>,
    /// One of: success, failure, denied.
    status: String,
    details: Map<String, Value>,
}

impl Event {
    pub fn by_the_node(action: &str, timestamp: Timestamp) -> Self {
        let is_of_token = action.contains(".token_");
        let resource = match action.split('.').next().unwrap_or_default() {
            "auth" if is_of_token => "token",
            "auth" => "account",
            other => other,
        };
        Self {
            timestamp,
            actor_type: "system".into(),
            actor_id: "malote".into(),
            action: action.into(),
            resource_type: resource.into(),
            status: "success".into(),
            ..Self::default()
        }
    }

    pub fn about(mut self, subject: &Value) -> Self {
        let id = ["id", "backupId", "accountId", "checkpointId", "projectId"]
            .iter()
            .find_map(|name| subject[name].as_str());
        let is_named = ["token", "device"].contains(&self.resource_type.as_str());
        let kept = DETAILS
            .into_iter()
            .chain(is_named.then_some("name"))
            .filter(|name| !subject[name].is_null());
        self.details = kept.map(|name| (name.into(), subject[name].clone())).collect();
        if let Some(records) = subject["records"].as_array() {
            self.details.insert("recordCount".into(), records.len().into());
            self.details.insert(
                "records".into(),
                records.iter().take(100).map(|it| it["id"].clone()).collect(),
            );
        }
        let erased = subject["records"].as_array().into_iter().flatten();
        let homes: BTreeSet<_> = erased.filter_map(|it| it["projectId"].as_str()).collect();
        let only_home = homes.first().copied().filter(|_| homes.len() == 1);
        let named = subject["projectId"].as_str().or(only_home);
        let project_id = self.project_id.or(named.and_then(|id| id.parse().ok()));
        let status = if subject["status"] == "failed" { "failure".into() } else { self.status };
        Self { resource_id: id.map(str::to_owned), project_id, status, ..self }
    }

    /// Not if it names a project that the view lacks.
    fn is_seen(&self, view: View<'_>) -> bool {
        let lists = ["projectIds", "records"].map(|name| self.details.get(name)?.as_array());
        let listed = lists.into_iter().flatten().flatten().filter_map(Value::as_str);
        let named = listed.chain(self.resource_id.as_deref()).filter_map(|id| id.parse().ok());
        named.chain(self.project_id).all(|space| view.sees(space))
    }

    pub fn came_to(self, pointer: &str, result: Result<&Value, &crate::OpError>) -> Self {
        match result {
            Ok(value) => self.about(value.pointer(pointer).unwrap_or(&Value::Null)),
            Err(error) => {
                let status = if error.code == "forbidden" { "denied" } else { "failure" }.into();
                Self {
                    status,
                    details: Map::from_iter([("errorCode".into(), error.code.as_str().into())]),
                    ..self
                }
            }
        }
    }

    pub fn write(self, view: View<'_>, draft: &mut Draft) -> Result<()> {
        let id = view.scan(EVENTS, ()).backwards().first()?.map_or(1, |last| last.id + 1);
        if self.status != "success" {
            let number =
                view.scan(FAILURES, ()).backwards().first()?.map_or(0, |(last, _)| last + 1);
            draft.put_local(SpaceId::DEVICE, FAILURES, number, &(number, id));
            if let Some((old, event)) =
                view.scan(FAILURES, ()).first()?.filter(|(old, _)| old + MOST_FAILURES <= number)
            {
                draft.remove_local(SpaceId::DEVICE, FAILURES, old);
                draft.remove_local(SpaceId::DEVICE, EVENTS, event);
            }
        }
        draft.put_local(SpaceId::DEVICE, EVENTS, id, &Self { id, ..self });
        Ok(())
    }

    pub fn record(self, machine: &mut Machine) -> Result<()> {
        let mut draft = machine.draft();
        self.write(machine.store.view(SpaceId::DEVICE), &mut draft)?;
        machine.write_as(SpaceId::DEVICE, "malote", "local", draft)
    }
}

/// Records a call that has ended, if its operation is one that is audited.
pub(crate) fn note_call(
    machine: &mut Machine,
    call: &Call,
    result: Result<&Value, &crate::OpError>,
) -> Result<()> {
    let Some((action, pointer)) = call.audited else { return Ok(()) };
    if result.is_ok_and(|value| value["dryRun"] == true) {
        return Ok(());
    }
    let event = Event {
        actor_type: if call.actor_type == "anonymous" && result.is_ok() {
            "user"
        } else {
            call.actor_type
        }
        .into(),
        actor_id: call.agent.clone().unwrap_or_default(),
        project_id: call.project_id,
        ip_address: call.ip_address.clone(),
        ..Event::by_the_node(action, machine.now)
    };
    event.came_to(pointer, result).record(machine)
}

/// Records who has joined the circle, and whom another device has revoked.
pub(crate) fn note_circle(machine: &mut Machine) -> Result<()> {
    let (view, me) = (machine.store.view(SpaceId::CIRCLE), machine.store.device());
    let is_own_doing =
        view.history(None)?.next().transpose()?.is_some_and(|last| last.value.1.device == me);
    for member in view.devices()? {
        let before = machine.store.view(SpaceId::DEVICE).get(DEVICES, member.device)?;
        if before == Some(member.revoked) {
            continue;
        }
        machine.write_local(|draft| {
            draft.put_local(SpaceId::DEVICE, DEVICES, member.device, &member.revoked)
        })?;
        let action = match member.revoked {
            true if !is_own_doing => "device.revoked",
            false if member.device != me => "device.paired",
            _ => continue,
        };
        let device =
            json!({ "id": member.device, "name": member.name, "role": member.access.role });
        Event::by_the_node(action, machine.now).about(&device).record(machine)?;
    }
    Ok(())
}

/// Records what other devices have erased. After any erasure, what `export_docs` wrote goes too.
pub(crate) fn note_erasures(machine: &mut Machine, space: SpaceId) -> Result<()> {
    let (view, me) = (machine.store.view(space), machine.store.device());
    let count = view.count_erasures()?;
    if count == 0 {
        return Ok(());
    }
    let noted = view.of(SpaceId::DEVICE).get(ERASURES, space)?.unwrap_or_default();
    if count == noted.len() {
        return Ok(());
    }
    let (all, members) = (view.erasures()?, view.of(SpaceId::CIRCLE).devices()?);
    for (_, device, taken) in all.iter().filter(|it| it.1 != me && !noted.contains(&it.0)) {
        let name = members.iter().find(|it| it.device == *device).map(|it| it.name.clone());
        let records: Vec<_> = taken.records.iter().map(|id| json!({ "id": id })).collect();
        let event = Event {
            actor_type: "device".into(),
            actor_id: name.unwrap_or_else(|| device.to_string()),
            ..Event::by_the_node("data.erased", machine.now)
        };
        event.about(&json!({ "projectId": space, "records": records })).record(machine)?;
    }
    memory::drop_exports(machine);
    let mut orders: Vec<_> = all.into_iter().map(|it| it.0).collect();
    orders.dedup();
    machine.write_local(|draft| draft.put_local(SpaceId::DEVICE, ERASURES, space, &orders))
}

/// List this node's sign-ins, tokens, members, pairings, revocations, erasures, backups and restores, newest first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListAuditLogs {
    project_id: Option<String>,
    /// Such as auth.token_created; or its start, up to the dot.
    action: Option<String>,
    /// Defaults to 100, and is held between 1 and 1,000.
    limit: Option<usize>,
    /// Only the events before this id.
    before: Option<u64>,
}

pub(super) fn list_audit_logs(context: &Context<'_>, input: ListAuditLogs) -> Result<Vec<Event>> {
    // A deleted project's id still finds its events.
    let resolve = |given: String| {
        given
            .parse()
            .or_else(|_| projects::resolve(context.view, Some(&given), &Workplace::default()))
    };
    let project = input.project_id.map(resolve).transpose()?;
    let is_wanted = |event: &Event| {
        let is_action = |wanted: &String| {
            event.action == *wanted || event.action.split('.').next() == Some(wanted)
        };
        project.is_none_or(|id| event.project_id == Some(id))
            && input.action.as_ref().is_none_or(is_action)
            && event.is_seen(context.view)
    };
    let events = context.view.scan(EVENTS, ()).backwards().after(input.before).values()?;
    let events =
        events.filter(|event| event.as_ref().map_or(true, is_wanted)).map(|event| Ok(event?));
    Ok(page::fill(events, input.limit.unwrap_or(100).clamp(1, 1000), context.room())?.0)
}
