//! The log as a story of who worked when, and from whom each took the work over.

use malote_store::{Entry, EntryId, Origin, RecordId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    context::Context,
    error::Result,
    features::{
        checkpoints,
        history::{self, LogEntry},
        mail, tasks, work,
    },
    page::{Page, Paging},
};

/// List what each agent did on each device, newest first, with every passing of work from one to
/// another. Automatic renewals of leases are left out, and counted in the total.
#[derive(Deserialize, JsonSchema)]
pub(super) struct GetTimeline {
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Moment {
    #[serde(flatten)]
    entry: LogEntry,
    task_id: Option<RecordId>,
    checkpoint_id: Option<RecordId>,
    /// Whether it only records work in passing: a batch of a trail, or a snapshot.
    routine: bool,
    cut_off: bool,
    /// Whose handoff it takes up, whose task it claims, or whose work it resumes.
    taken_from: Option<Worker>,
}

#[derive(Serialize, JsonSchema)]
struct Worker {
    agent: String,
    device: String,
}

fn predecessor(context: &Context<'_>, id: EntryId, entry: &Entry) -> Result<Option<Origin>> {
    let (view, order) = (context.view, context.view.order_of(id)?);
    let before = mail::sender_of_taken(view, entry)?
        .or(work::author_of_resumed(view, entry, order)?)
        .or(tasks::previous_claimant(view, entry, order)?);
    Ok(before.filter(|before| (before.device, &before.agent) != (entry.device, &entry.agent)))
}

fn moment(context: &Context<'_>, (id, entry): (EntryId, Entry)) -> Result<Moment> {
    let worker = |origin: Origin| {
        context.device_name(origin.device).map(|device| Worker { agent: origin.agent, device })
    };
    let saved = entry.facts::<checkpoints::Saved>().next();
    Ok(Moment {
        task_id: tasks::concerned(&entry).or(saved.as_ref().and_then(|saved| saved.task)),
        checkpoint_id: saved.map(|saved| saved.id),
        routine: work::is_routine(&entry),
        cut_off: work::is_cut_off(&entry),
        taken_from: predecessor(context, id, &entry)?.map(worker).transpose()?,
        entry: history::show(context, (id, entry))?,
    })
}

pub(super) fn get_timeline(context: &Context<'_>, input: GetTimeline) -> Result<Page<Moment>> {
    let after = input.paging.after()?;
    let rows = context.view.history(after.as_deref())?;
    let rows = rows.filter(|row| !row.as_ref().is_ok_and(|it| it.value.1.kind == history::RENEWAL));
    input.paging.page(context, context.view.held()?.entries(), rows, |it| moment(context, it))
}
