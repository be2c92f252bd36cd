//! The project's log, in words.

use malote_store::{Cache, Clock, Entry, EntryId, Table, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    attachments, checkpoints, conflicts, drafts, erasure, evidence, governance, library, mail,
    memory, projects, records, resources, retired::RetiredText, tasks, work, workflow,
};
use crate::{
    Operation,
    context::Context,
    error::Result,
    fit,
    page::{Page, Paging},
};

/// By agent: what the project held at its last brief on this device.
const LOOKED: Table<Clock, Cache> = Table::new("brief.looked");
const LONGEST_SUMMARY: usize = 300;
/// How far back the brief looks for what an agent has not seen.
const MOST_SCANNED: usize = 200;
/// The kind of the entries in which the node renews a lease.
pub(crate) const RENEWAL: &str = "renew_lease";

pub(super) fn operations() -> Vec<Operation> {
    vec![Operation::read("list_entries", list_entries).after_trails()]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LogEntry {
    id: EntryId,
    /// The operation that wrote it.
    kind: String,
    pub agent: String,
    pub device: String,
    pub created_at: Timestamp,
    pub summary: String,
    /// Whether its device was being revoked when it was written.
    pub late: bool,
}

pub(super) fn show(context: &Context<'_>, entry: (EntryId, Entry)) -> Result<LogEntry> {
    describe(context, entry, RetiredText::Quoted)
}

fn describe(
    context: &Context<'_>,
    (id, entry): (EntryId, Entry),
    retired: RetiredText,
) -> Result<LogEntry> {
    let parts = [
        projects::describe(context, &entry)?,
        conflicts::describe(context, &entry)?,
        tasks::describe(context, &entry)?,
        mail::describe(context, &entry)?,
        drafts::describe(context, &entry)?,
        checkpoints::describe(context, &entry, retired)?,
        attachments::describe(context, &entry)?,
        evidence::describe(context, &entry)?,
        records::describe(context, &entry, retired)?,
        library::describe(context, &entry, retired)?,
        governance::describe(context, &entry, retired)?,
        memory::describe(context, &entry, retired)?,
        workflow::describe(context, &entry)?,
        resources::describe(context, &entry)?,
        work::describe(context, &entry)?,
        erasure::describe(context, &entry)?,
        super::imports::describe(context.language, &entry),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    let whole = if parts.is_empty() {
        format!("{}, which this version does not know", entry.kind)
    } else {
        parts.join("; ")
    };
    let start = fit::head(whole.lines().next().unwrap_or_default(), LONGEST_SUMMARY);
    let summary = if start.len() < whole.len() { format!("{start}…") } else { whole };
    Ok(LogEntry {
        id,
        device: context.device_name(entry.device)?,
        kind: entry.kind,
        agent: entry.agent,
        created_at: entry.time,
        summary,
        late: context.view.is_late(context.view.order_of(id)?)?,
    })
}

/// List what happened in the project, newest first: who did what, on which device.
#[derive(Deserialize, JsonSchema)]
struct ListEntries {
    #[serde(flatten)]
    paging: Paging,
}

fn list_entries(context: &Context<'_>, input: ListEntries) -> Result<Page<LogEntry>> {
    let after = input.paging.after()?;
    let rows = context.view.history(after.as_deref())?;
    input.paging.page(context, context.view.held()?.entries(), rows, |entry| show(context, entry))
}

/// What others have done since the caller's last brief: how many entries there may be in all,
/// and the newest `most`. From now on, the caller has seen them.
pub(crate) fn since_last_look(context: &Context<'_>, most: usize) -> Result<(u64, Vec<LogEntry>)> {
    let (view, held) = (context.view, context.view.held()?.clock);
    let looked = view.get(LOOKED, context.agent)?;
    let (mut unread, mut news) =
        (looked.as_ref().map_or(0, |looked| held.count_beyond(looked)), Vec::new());
    for row in view.history(None)?.take(MOST_SCANNED) {
        let Some(looked) = looked.as_ref().filter(|_| unread > 0 && news.len() < most) else {
            break;
        };
        let (id, entry) = row?.value;
        if !view.within(looked, view.order_of(id)?)? {
            unread -= 1;
            if entry.kind != RENEWAL
                && !work::is_routine(&entry)
                && !super::imports::is_backfill(&entry)
                && (entry.device, entry.agent.as_str()) != (context.device, context.agent)
            {
                news.push(describe(context, (id, entry), RetiredText::Withheld)?);
            }
        }
    }
    if looked.is_none_or(|looked| !looked.covers(&held)) {
        let (project, agent) = (view.space(), context.agent.to_owned());
        context.afterwards(move |machine| {
            machine.store.cache(project, LOOKED, agent, &held);
            Ok(())
        });
    }
    Ok((unread + news.len() as u64, news))
}
