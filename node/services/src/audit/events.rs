//! The audit log of what changes who may do what, or destroys something. An event is in the same
//! commit as its cause, and nothing edits it.

use malote_api::{
    OpError, Result,
    audit::{AuditEvent, AuditedCall, ListAuditLogs},
    page,
};
use malote_records::{Context, projects};
use malote_store::{Draft, Local, Order, SpaceId, Table, View};
use malote_worktree::Workplace;
use serde_json::{Value, json};

use crate::{Machine, exports};

/// In the device's space, by id.
const EVENTS: Table<AuditEvent, Local> = Table::new("audit.events");
/// By number: the ids of the events that are failures. Anyone can cause those, so only the last are
/// kept.
const FAILURES: Table<(u64, u64), Local> = Table::new("audit.failures");
const MOST_FAILURES: u64 = 10_000;
/// By device: whether it was revoked, when the circle was last looked at.
const DEVICES: Table<bool, Local> = Table::new("audit.devices");
/// By space: the entries that have erased, when it was last looked at.
const ERASURES: Table<Vec<Order>, Local> = Table::new("audit.erasures");

pub(crate) fn write_event(view: View<'_>, draft: &mut Draft, event: AuditEvent) -> Result<()> {
    let id = view.scan(EVENTS, ()).backwards().first()?.map_or(1, |last| last.id + 1);
    if event.status != "success" {
        let number = view.scan(FAILURES, ()).backwards().first()?.map_or(0, |(last, _)| last + 1);
        draft.put_local(SpaceId::DEVICE, FAILURES, number, &(number, id));
        if let Some((old, event)) =
            view.scan(FAILURES, ()).first()?.filter(|(old, _)| old + MOST_FAILURES <= number)
        {
            draft.remove_local(SpaceId::DEVICE, FAILURES, old);
            draft.remove_local(SpaceId::DEVICE, EVENTS, event);
        }
    }
    draft.put_local(SpaceId::DEVICE, EVENTS, id, &AuditEvent { id, ..event });
    Ok(())
}

pub(crate) fn record_event(machine: &mut Machine, event: AuditEvent) -> Result<()> {
    let mut draft = machine.draft();
    write_event(machine.store.view(SpaceId::DEVICE), &mut draft, event)?;
    machine.write_as(SpaceId::DEVICE, "malote", "local", draft)
}

/// Records a call that has ended, if its operation is one that is audited.
pub fn note_call(
    machine: &mut Machine,
    call: &AuditedCall,
    result: Result<&Value, &OpError>,
) -> Result<()> {
    let Some((action, pointer)) = call.audited else { return Ok(()) };
    if result.is_ok_and(|value| value["dryRun"] == true) {
        return Ok(());
    }
    let event = AuditEvent {
        actor_type: if call.actor_type == "anonymous" && result.is_ok() {
            "user"
        } else {
            call.actor_type
        }
        .into(),
        actor_id: call.agent.clone().unwrap_or_default(),
        project_id: call.project_id,
        ip_address: call.ip_address.clone(),
        ..AuditEvent::by_the_node(action, machine.now)
    };
    record_event(machine, event.with_outcome(pointer, result))
}

/// Records who has joined the circle, and whom another device has revoked.
pub fn note_circle(machine: &mut Machine) -> Result<()> {
    let view = machine.store.view(SpaceId::CIRCLE);
    let me = machine.store.device();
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
        let event = AuditEvent::by_the_node(action, machine.now).with_details(&device);
        record_event(machine, event)?;
    }
    Ok(())
}

/// Records what other devices have erased. After any erasure, what `export_docs` wrote goes too.
pub fn note_erasures(machine: &mut Machine, space: SpaceId) -> Result<()> {
    let view = machine.store.view(space);
    let me = machine.store.device();
    let count = view.count_erasures()?;
    if count == 0 {
        return Ok(());
    }
    let noted = view.of(SpaceId::DEVICE).get(ERASURES, space)?.unwrap_or_default();
    if count == noted.len() {
        return Ok(());
    }
    let all = view.erasures()?;
    let members = view.of(SpaceId::CIRCLE).devices()?;
    for (_, device, taken) in all.iter().filter(|it| it.1 != me && !noted.contains(&it.0)) {
        let name = members.iter().find(|it| it.device == *device).map(|it| it.name.clone());
        let records: Vec<_> = taken.records.iter().map(|id| json!({ "id": id })).collect();
        let event = AuditEvent {
            actor_type: "device".into(),
            actor_id: name.unwrap_or_else(|| device.to_string()),
            ..AuditEvent::by_the_node("data.erased", machine.now)
        };
        let erased = json!({ "projectId": space, "records": records });
        record_event(machine, event.with_details(&erased))?;
    }
    exports::drop_exports(machine);
    let mut orders: Vec<_> = all.into_iter().map(|it| it.0).collect();
    orders.dedup();
    machine.write_local(|draft| draft.put_local(SpaceId::DEVICE, ERASURES, space, &orders))
}

pub fn list_audit_logs(context: &Context<'_>, input: ListAuditLogs) -> Result<Vec<AuditEvent>> {
    // A deleted project's id still finds its events.
    let resolve = |given: String| {
        given
            .parse()
            .or_else(|_| projects::resolve(context.view, Some(&given), &Workplace::default()))
    };
    let project = input.project_id.map(resolve).transpose()?;
    let is_wanted = |event: &AuditEvent| {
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
