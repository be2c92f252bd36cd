//! The audit trail: one row for each call, on this device alone, with no arguments or results.
//! Rows are written once the replies have left, and reach the disk with the next flush.

pub mod events;

use std::{collections::BTreeMap, time::Duration};

pub use events::{note_call, note_circle, note_erasures};
use malote_api::{
    Op, Result,
    audit::{AuditedCall, ListAudit},
    code::{GraphImpact, GraphNeighbors, GraphQuery},
    memory::recall::Recall,
    page::ListPage,
    work::{
        activity::{RecordActivity, RecordSession},
        snapshots::TakeSnapshot,
    },
};
use malote_records::{Context, work};
use malote_store::{Local, RecordId, Row, SpaceId, Table, View};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Machine, access};

/// How the names of its tables begin.
pub(crate) const TABLES: &str = "audit";
/// In the device's space, by id.
const ROWS: Table<AuditedCall, Local> = Table::new("audit");
/// By repository, and once more by none; the device's space has those of all projects. They outlast
/// the rows.
const TOTALS: Table<Totals, Local> = Table::new("audit.totals");
/// The calls that make trails and snapshots.
const RECORDING: [&str; 3] = [RecordActivity::NAME, RecordSession::NAME, TakeSnapshot::NAME];
/// Its type is in `malote-compat`, above this crate.
const CONTEXT_RETRIEVE: &str = "context_retrieve";
const MOST_ROWS: u64 = 100_000;
const KEPT_FOR: Duration = Duration::from_secs(90 * 86_400);

#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    pub recalls: u64,
    pub recall_ms: f64,
    pub graph_queries: u64,
    pub context_items: u64,
}

impl Totals {
    pub fn subtract(&mut self, part: &Self) {
        self.recalls = self.recalls.saturating_sub(part.recalls);
        self.recall_ms = (self.recall_ms - part.recall_ms).max(0.0);
        self.graph_queries = self.graph_queries.saturating_sub(part.graph_queries);
        self.context_items = self.context_items.saturating_sub(part.context_items);
    }
}

#[derive(Default)]
pub struct Audit {
    /// What is known of the call in hand; none until its operation is.
    pub current: Option<AuditedCall>,
    unwritten: Vec<AuditedCall>,
    pub mcp_calls: u64,
    pub mcp_errors: u64,
    /// Since the start, by door and status: how many calls, and how long they took.
    pub served: BTreeMap<(String, &'static str), (u64, Duration)>,
}

/// Not if it was in a project that the view lacks, or may have recorded work that is local.
fn is_seen(context: &Context<'_>, call: &AuditedCall) -> bool {
    let is_recording = RECORDING.contains(&call.tool.as_str());
    call.project_id.is_none_or(|project| {
        context.view.sees(project)
            && (!is_recording || context.view.sees(work::private_space(project)))
    })
}

impl Audit {
    pub fn end(&mut self, call: AuditedCall, took: Duration, result: &Result<Value>) {
        self.mcp_calls += u64::from(call.door.ends_with("mcp"));
        self.mcp_errors += u64::from(call.door.ends_with("mcp") && result.is_err());
        let count = |value: &Value| {
            let listed =
                value.as_array().or(value["items"].as_array()).or(value["nodes"].as_array());
            listed.map(|items| items.len() as u64).or(value["items_returned"].as_u64())
        };
        let status = if result.is_ok() { "success" } else { "error" };
        let served = self.served.entry((call.door.clone(), status)).or_default();
        *served = (served.0 + 1, served.1 + took);
        if call.is_glance {
            return;
        }
        self.unwritten.push(AuditedCall {
            status: status.into(),
            error_code: result.as_ref().err().map(|error| error.code.to_string()),
            duration_ms: took.as_micros() as f64 / 1000.0,
            items_returned: result.as_ref().ok().and_then(count),
            ..call
        });
    }
}

/// In the device's space, those of all projects.
pub fn totals(view: View<'_>, repository: Option<RecordId>) -> Result<Totals> {
    Ok(view.get(TOTALS, repository)?.unwrap_or_default())
}

fn add_to_totals(machine: &mut Machine, call: &AuditedCall) -> Result<()> {
    let add: fn(&mut Totals, &AuditedCall) = match call.tool.as_str() {
        _ if call.error_code.is_some() => return Ok(()),
        Recall::NAME => |totals, call| {
            totals.recalls += 1;
            totals.recall_ms += call.duration_ms;
        },
        GraphQuery::NAME | GraphNeighbors::NAME | GraphImpact::NAME => {
            |totals, _| totals.graph_queries += 1
        }
        CONTEXT_RETRIEVE => |totals, call| totals.context_items += call.items_returned.unwrap_or(0),
        _ => return Ok(()),
    };
    let own = call.project_id.into_iter().flat_map(|project| {
        [(project, None)].into_iter().chain(call.repository_id.map(|id| (project, Some(id))))
    });
    for (space, repository) in own.chain([(SpaceId::DEVICE, None)]) {
        let mut sum = totals(machine.store.view(space), repository)?;
        add(&mut sum, call);
        machine.defer(|draft| draft.put_local(space, TOTALS, repository, &sum));
    }
    Ok(())
}

/// Writes the rows of the calls that have ended.
pub fn write(machine: &mut Machine) -> Result<()> {
    let calls = std::mem::take(&mut machine.audit.unwritten);
    if calls.is_empty() {
        return Ok(());
    }
    calls.iter().try_for_each(|call| add_to_totals(machine, call))?;
    let last = machine.store.view(SpaceId::DEVICE).scan(ROWS, ()).backwards().first()?;
    machine.defer(|draft| {
        for (id, call) in (last.map_or(0, |last| last.id) + 1..).zip(calls) {
            call.token_id.inspect(|&token| access::note_use(draft, token, call.created_at));
            draft.put_local(SpaceId::DEVICE, ROWS, id, &AuditedCall { id, ..call });
            id.checked_sub(MOST_ROWS)
                .inspect(|&old| draft.remove_local(SpaceId::DEVICE, ROWS, old));
        }
    });
    Ok(())
}

pub fn drop_old_rows(machine: &mut Machine) -> Result<()> {
    let mut old = Vec::new();
    for call in machine.store.view(SpaceId::DEVICE).scan(ROWS, ()).values()? {
        match call? {
            call if call.created_at + KEPT_FOR < machine.now => old.push(call.id),
            _ => break,
        }
    }
    if !old.is_empty() {
        machine
            .defer(|draft| old.iter().for_each(|id| draft.remove_local(SpaceId::DEVICE, ROWS, id)));
    }
    Ok(())
}

pub fn list_audit(
    context: &Context<'_>,
    ListAudit { paging }: ListAudit,
) -> Result<ListPage<AuditedCall>> {
    let scan = || context.view.scan(ROWS, ());
    let is_seen = |row: &malote_store::Result<Row<AuditedCall>>| {
        row.as_ref().map_or(true, |row| is_seen(context, &row.value))
    };
    let total = if context.caller.is_outsider() {
        scan().rows()?.filter(is_seen).count() as u64
    } else {
        let ends = scan().first()?.zip(scan().backwards().first()?);
        ends.map_or(0, |(first, last)| last.id - first.id + 1)
    };
    let rows = scan().backwards().after(paging.after()?.as_deref()).rows()?;
    paging.page(context, total, rows.filter(is_seen), Ok)
}
