//! One way to page through any kind of record, newest first, whatever the size of the project.

use malote_api::{
    OpError, Result,
    listing::{ListRecords, Listed, ListedKind},
    page::ListPage,
};
use malote_records::{
    Context, attachments, board, evidence,
    governance::{self, GovernedKind, GovernedShelf},
    mail,
    memory::{self, MemoryKind},
    sorted_rows::CountedScan,
    tasks::{self, TaskShelf},
};
use malote_store::RecordId;
use serde_json::{Value, json};

fn page_of<T: Listed>(
    input: &ListRecords,
    context: &Context<'_>,
    (total, scan): CountedScan<'_>,
    show: fn(&Context<'_>, RecordId) -> Result<T>,
) -> Result<ListPage<Value>> {
    let scan = if matches!(input.kind, ListedKind::BoardCard) { scan } else { scan.backwards() };
    let rows = scan.after(input.paging.after()?.as_deref()).rows()?;
    input.paging.page(context, total, rows, |id| Ok(json!(show(context, id)?)))
}

pub fn list_records(context: &Context<'_>, input: ListRecords) -> Result<ListPage<Value>> {
    use GovernedKind::{Approval, Blocker, Decision};
    let view = context.view;
    let task = tasks::find_id(context.view, input.task_id.as_ref())?;
    let governed = |kind: GovernedKind| {
        let shelf = input.status()?.map_or(GovernedShelf::All, GovernedShelf::Status);
        Ok::<_, OpError>((kind.count(view, shelf)?, kind.scan(view, shelf)))
    };
    match input.kind {
        ListedKind::Task => {
            let shelf = input.status()?.map_or(TaskShelf::All, TaskShelf::Status);
            page_of(&input, context, (shelf.count(view)?, shelf.scan(view)), tasks::show_id)
        }
        ListedKind::Decision => page_of(&input, context, governed(Decision)?, governance::decision),
        ListedKind::Blocker => page_of(&input, context, governed(Blocker)?, governance::blocker),
        ListedKind::Approval => page_of(&input, context, governed(Approval)?, governance::approval),
        ListedKind::BoardCard => {
            let column =
                input.status()?.ok_or_else(|| OpError::invalid("status", "is required"))?;
            page_of(&input, context, board::listed(view, column)?, board::show)
        }
        ListedKind::Message => page_of(&input, context, mail::listed_messages(view)?, mail::posted),
        ListedKind::Handoff => {
            page_of(&input, context, mail::listed_deliveries(view)?, mail::handed)
        }
        ListedKind::Evidence => {
            page_of(&input, context, evidence::listed(view, task)?, evidence::show_id)
        }
        ListedKind::Attachment => {
            page_of(&input, context, attachments::listed(view, task)?, attachments::show_id)
        }
        ListedKind::Error => {
            page_of(&input, context, memory::listed(view, MemoryKind::Error)?, |context, id| {
                memory::required(memory::error(context, id))
            })
        }
        ListedKind::Session => {
            page_of(&input, context, memory::listed(view, MemoryKind::Session)?, |context, id| {
                memory::required(memory::session(context, id))
            })
        }
    }
}
