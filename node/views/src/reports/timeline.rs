//! The log as a story of who worked when, and from whom each took the work over.

use malote_api::{
    Result,
    page::ListPage,
    reports::{GetTimeline, TimelineMoment, Worker},
};
use malote_records::{Context, checkpoints::CheckpointSaved, mail, tasks, work};
use malote_store::{Entry, EntryId, Origin};

use crate::history;

fn predecessor(context: &Context<'_>, id: EntryId, entry: &Entry) -> Result<Option<Origin>> {
    let view = context.view;
    let order = context.view.order_of(id)?;
    let before = mail::sender_of_taken(view, entry)?
        .or(work::author_of_resumed(view, entry, order)?)
        .or(tasks::previous_claimant(view, entry, order)?);
    Ok(before.filter(|before| (before.device, &before.agent) != (entry.device, &entry.agent)))
}

fn moment(context: &Context<'_>, (id, entry): (EntryId, Entry)) -> Result<TimelineMoment> {
    let worker = |origin: Origin| {
        context.device_name(origin.device).map(|device| Worker { agent: origin.agent, device })
    };
    let saved = entry.facts::<CheckpointSaved>().next();
    Ok(TimelineMoment {
        task_id: tasks::concerned(&entry).or(saved.as_ref().and_then(|saved| saved.task)),
        checkpoint_id: saved.map(|saved| saved.id),
        routine: work::is_routine(&entry),
        cut_off: work::is_cut_off(&entry),
        taken_from: predecessor(context, id, &entry)?.map(worker).transpose()?,
        entry: history::show(context, (id, entry))?,
    })
}

pub fn get_timeline(context: &Context<'_>, input: GetTimeline) -> Result<ListPage<TimelineMoment>> {
    let after = input.paging.after()?;
    let rows = context.view.history(after.as_deref())?;
    let rows = rows.filter(|row| !row.as_ref().is_ok_and(|it| it.value.1.kind == history::RENEWAL));
    input.paging.page(context, context.view.held()?.entries(), rows, |it| moment(context, it))
}
