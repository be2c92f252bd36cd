//! The project's log, in words.

use malote_api::{
    Result,
    history::{ListEntries, LogEntry},
    page::ListPage,
};
use malote_base::fit;
use malote_records::{
    Context, attachments, checkpoints, conflicts, context::DeferredAction, drafts, erasure,
    evidence, governance, imports, items, library, mail, memory, projects, resources,
    retired::RetiredText, tasks, work, workflow,
};
use malote_store::{Cache, Clock, Entry, EntryId, Table};

/// By agent: what the project held at its last brief on this device.
const LOOKED: Table<Clock, Cache> = Table::new("brief.looked");
const LONGEST_SUMMARY: usize = 300;
/// How far back the brief looks for what an agent has not seen.
const MOST_SCANNED: usize = 200;
/// The kind of the entries in which the node renews a lease.
pub const RENEWAL: &str = "renew_lease";

pub(crate) fn show(context: &Context<'_>, entry: (EntryId, Entry)) -> Result<LogEntry> {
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
        items::describe(context, &entry, retired)?,
        library::describe(context, &entry, retired)?,
        governance::describe(context, &entry, retired)?,
        memory::describe(context, &entry, retired)?,
        workflow::describe(context, &entry)?,
        resources::describe(context, &entry)?,
        work::describe(context, &entry)?,
        erasure::describe(context, &entry)?,
        imports::describe(context.language, &entry),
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

pub fn list_entries(context: &Context<'_>, input: ListEntries) -> Result<ListPage<LogEntry>> {
    let after = input.paging.after()?;
    let rows = context.view.history(after.as_deref())?;
    input.paging.page(context, context.view.held()?.entries(), rows, |entry| show(context, entry))
}

/// What others have done since the caller's last brief: how many entries there may be in all,
/// and the newest `most`. From now on, the caller has seen them.
pub(crate) fn since_last_look(context: &Context<'_>, most: usize) -> Result<(u64, Vec<LogEntry>)> {
    let view = context.view;
    let held = context.view.held()?.clock;
    let looked = view.get(LOOKED, context.agent)?;
    let mut unread = looked.as_ref().map_or(0, |looked| held.count_beyond(looked));
    let mut news = Vec::new();
    for row in view.history(None)?.take(MOST_SCANNED) {
        let Some(looked) = looked.as_ref().filter(|_| unread > 0 && news.len() < most) else {
            break;
        };
        let (id, entry) = row?.value;
        if !view.within(looked, view.order_of(id)?)? {
            unread -= 1;
            if entry.kind != RENEWAL
                && !work::is_routine(&entry)
                && !imports::is_backfill(&entry)
                && (entry.device, entry.agent.as_str()) != (context.device, context.agent)
            {
                news.push(describe(context, (id, entry), RetiredText::Withheld)?);
            }
        }
    }
    if looked.is_none_or(|looked| !looked.covers(&held)) {
        let project = view.space();
        let agent = context.agent.to_owned();
        context.afterwards(DeferredAction::Trace(Box::new(move |store, _| {
            store.cache(project, LOOKED, agent, &held)
        })));
    }
    Ok((unread + news.len() as u64, news))
}
