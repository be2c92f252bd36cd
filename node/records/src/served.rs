//! Which context each agent was served. The record is this device's own, and holds no text.

use malote_api::{
    Result,
    page::ListPage,
    served::{Carried, ListServedContext, ServedContext},
};
use malote_store::{Local, RecordId, Table, View};

use crate::{Context, checkpoints, context::DeferredAction};

/// By number.
const SERVED: Table<ServedContext, Local> = Table::new("context.served");
/// For each project.
const KEPT: u64 = 10_000;

pub fn note(
    context: &Context<'_>,
    by: &str,
    text: &str,
    carried: Option<Carried>,
    task_id: Option<RecordId>,
    checkpoint_id: Option<RecordId>,
) -> Result<()> {
    let view = context.view;
    let project = context.view.space();
    let served = ServedContext {
        number: view.scan(SERVED, ()).backwards().first()?.map_or(1, |last| last.number + 1),
        agent: context.agent.to_owned(),
        by: by.to_owned(),
        context_sequence: checkpoints::revision(view)? + 1,
        entries: view.held()?.entries(),
        task_id,
        checkpoint_id,
        characters: text.chars().count(),
        blake3: blake3::hash(text.as_bytes()).to_string(),
        served_at: context.now,
        carried,
    };
    context.afterwards(DeferredAction::Trace(Box::new(move |store, mut draft| {
        draft.put_local(project, SERVED, served.number, &served);
        if let Some(old) = served.number.checked_sub(KEPT) {
            draft.remove_local(project, SERVED, old);
        }
        store.defer(draft);
    })));
    Ok(())
}

/// Oldest first.
pub fn briefs(view: View<'_>) -> Result<Vec<ServedContext>> {
    let mut all = view.scan(SERVED, ()).all()?;
    all.retain(|served| served.carried.is_some());
    Ok(all)
}

pub fn list_served_context(
    context: &Context<'_>,
    ListServedContext { served_to, paging }: ListServedContext,
) -> Result<ListPage<ServedContext>> {
    let is_wanted =
        |served: &ServedContext| served_to.as_ref().is_none_or(|agent| served.agent == *agent);
    let total = context.view.scan(SERVED, ()).all()?.into_iter().filter(is_wanted).count();
    let rows =
        context.view.scan(SERVED, ()).backwards().after(paging.after()?.as_deref()).rows()?;
    paging.page(
        context,
        total as u64,
        rows.filter(|row| row.as_ref().map_or(true, |row| is_wanted(&row.value))),
        |served| Ok(ServedContext { carried: None, ..served }),
    )
}
