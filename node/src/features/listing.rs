//! One way to page through any kind of record, newest first, whatever the size of the project.

use malote_store::{RecordId, Scan, State};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{attachments, board, evidence, governance, mail, memory, tasks};
use crate::{
    OpError, Operation,
    context::Context,
    error::Result,
    input::Id,
    page::{Page, Paging},
};

pub(super) fn operations() -> Vec<Operation> {
    vec![Operation::read("list_records", list_records)]
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Task,
    Decision,
    Blocker,
    Approval,
    BoardCard,
    Message,
    Handoff,
    Evidence,
    Attachment,
    Error,
    Session,
}

/// List the records of one kind, newest first, each as its own operations give it. Cards come in
/// their column's order.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ListRecords {
    kind: Kind,
    /// For tasks, decisions, blockers and approvals. For cards it is their column, and is required.
    status: Option<String>,
    /// For evidence and attachments.
    task_id: Option<Id>,
    #[serde(flatten)]
    paging: Paging,
}

/// A list and its length.
pub(crate) type Listed<'a> = (u64, Scan<'a, RecordId, State>);

impl ListRecords {
    fn status<S: DeserializeOwned>(&self) -> Result<Option<S>> {
        serde_json::from_value(json!(self.status))
            .map_err(|error| OpError::invalid("status", format!("is wrong: {error}")))
    }

    fn page<T: Serialize>(
        &self,
        context: &Context<'_>,
        (total, scan): Listed<'_>,
        show: fn(&Context<'_>, RecordId) -> Result<T>,
    ) -> Result<Page<Value>> {
        let scan = if matches!(self.kind, Kind::BoardCard) { scan } else { scan.backwards() };
        let rows = scan.after(self.paging.after()?.as_deref()).rows()?;
        self.paging.page(context, total, rows, |id| Ok(json!(show(context, id)?)))
    }
}

fn list_records(context: &Context<'_>, input: ListRecords) -> Result<Page<Value>> {
    use governance::Kind::{Approval, Blocker, Decision};
    let (view, task) = (context.view, tasks::find_id(context.view, input.task_id.as_ref())?);
    let governed = |kind: governance::Kind| {
        let shelf = input.status()?.map_or(governance::Shelf::All, governance::Shelf::Status);
        Ok::<_, OpError>((kind.count(view, shelf)?, kind.scan(view, shelf)))
    };
    match input.kind {
        Kind::Task => {
            let shelf = input.status()?.map_or(tasks::Shelf::All, tasks::Shelf::Status);
            input.page(context, (shelf.count(view)?, shelf.scan(view)), tasks::show_id)
        }
        Kind::Decision => input.page(context, governed(Decision)?, governance::decision),
        Kind::Blocker => input.page(context, governed(Blocker)?, governance::blocker),
        Kind::Approval => input.page(context, governed(Approval)?, governance::approval),
        Kind::BoardCard => {
            let column =
                input.status()?.ok_or_else(|| OpError::invalid("status", "is required"))?;
            input.page(context, board::listed(view, column)?, board::show)
        }
        Kind::Message => input.page(context, mail::listed_messages(view)?, mail::posted),
        Kind::Handoff => input.page(context, mail::listed_deliveries(view)?, mail::handed),
        Kind::Evidence => input.page(context, evidence::listed(view, task)?, evidence::show_id),
        Kind::Attachment => {
            input.page(context, attachments::listed(view, task)?, attachments::show_id)
        }
        Kind::Error => {
            input.page(context, memory::listed(view, memory::Kind::Error)?, memory::error)
        }
        Kind::Session => {
            input.page(context, memory::listed(view, memory::Kind::Session)?, memory::session)
        }
    }
}
