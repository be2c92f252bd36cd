//! All of a project's records as plain JSON, in the shapes that its operations give. Every export
//! starts from these.

use serde_json::{Value, json};

use super::bundle::items;
use crate::{
    OpError,
    context::Context,
    error::Result,
    features::{self, imports, library, mail, memory, projects, revisions},
    operation::Handler,
};

/// An object with `project`, `charter`, and a list of each other kind, oldest first.
pub(super) type Records = Value;

fn call(context: &Context<'_>, name: &str, arguments: &Value) -> Result<Value> {
    let operation = features::operation(name)?;
    match (&operation.handler, arguments.as_object()) {
        (Handler::Read(read), Some(arguments)) => {
            read(context, operation.own_schema(), arguments.clone())
        }
        _ => Err(OpError::internal(format!("{name} is no read"))),
    }
}

/// Every page of a list, whether it has a cursor or an offset.
fn all(context: &Context<'_>, name: &str, mut arguments: Value) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    loop {
        let mut page = call(context, name, &arguments)?;
        let (cursor, earlier) = (page.get_mut("nextCursor").map(Value::take), all.len());
        let field = ["items", "cards"].into_iter().find(|field| page.get(field).is_some());
        if let Value::Array(more) = field.map(|field| page[field].take()).unwrap_or(page) {
            all.extend(more);
        }
        if cursor == Some(Value::Null) || all.len() == earlier {
            return Ok(all);
        }
        (arguments["cursor"], arguments["offset"]) = (cursor.into(), all.len().into());
    }
}

fn oldest_first(mut newest_first: Vec<Value>) -> Vec<Value> {
    newest_first.reverse();
    newest_first
}

/// Gives each record a field from another read, which takes its id as `key`.
fn with(
    mut records: Vec<Value>,
    field: &str,
    key: &str,
    read: impl Fn(Value) -> Result<Value>,
) -> Result<Vec<Value>> {
    for record in &mut records {
        record[field] = read(json!({ key: record["id"] }))?;
    }
    Ok(records)
}

/// Without what this device records as local, which is in a space of its own.
fn lines(context: &Context<'_>) -> Result<Vec<Value>> {
    let project = [context.view.space()];
    let narrowed = Context { view: context.view.seeing(Some(&project)), ..*context };
    all(&narrowed, "list_lines", json!({ "all": true }))
}

fn documents(context: &Context<'_>) -> Result<Vec<Value>> {
    let mut entries = library::entries(context, library::ALL)?;
    entries.sort_by_key(|entry| entry.item.created_at);
    let whole = |library::Entry { item, .. }| {
        let ids = revisions::history(context.view, item.id).all()?.into_iter();
        let all = ids.map(|id| library::revision(context, revisions::get(context.view, id)?));
        let mut whole = json!(item);
        whole["revisions"] = json!(all.collect::<Result<Vec<_>>>()?);
        whole["relations"] = json!(library::relations::from_item(context, item.id)?);
        Ok(whole)
    };
    entries.into_iter().map(whole).collect()
}

pub(super) fn gather(context: &Context<'_>) -> Result<Records> {
    let view = context.view;
    let list = |name| all(context, name, json!({}));
    let timeline = |name| move |arguments| Ok(call(context, name, &arguments)?["events"].take());
    let events = |name| move |arguments| all(context, name, arguments).map(Value::from);
    let mut charter = call(context, "get_charter", &json!({}))?;
    if charter.is_object() {
        charter["revisions"] = oldest_first(list("get_charter_history")?).into();
    }
    let messages =
        mail::newest_first(context)?.1.map(|message| Ok(json!(message?))).collect::<Result<_>>()?;
    let deliveries = mail::latest_deliveries(context, usize::MAX)?.1.into_iter().rev();
    let deliveries = deliveries.map(|mut it| {
        (it.checkpoint, it.task) = (None, None);
        it
    });
    let mut lessons = all(context, "list_lessons", json!({ "includeRetired": true }))?;
    lessons.retain(|lesson| !lesson["projectId"].is_null());
    let closed = json!({ "includeClosed": true, "includeHistory": true });
    let workflow = call(context, "get_workflow", &json!({ "contracts": false }))?;
    let has_workflow =
        !workflow["updatedAt"].is_null() || !items(&workflow["requiredEvidence"]).is_empty();
    let lists = [
        ("tasks", with(list("list_tasks")?, "events", "taskId", events("get_task_events"))?),
        ("checkpoints", oldest_first(list("list_checkpoints")?)),
        ("evidence", list("list_evidence")?),
        ("messages", oldest_first(messages)),
        ("resolutions", mail::restore::resolutions(view)?),
        ("deliveries", deliveries.map(|it| json!(it)).collect()),
        ("receipts", mail::restore::receipts(view)?),
        ("drafts", all(context, "get_work_drafts", json!({ "allAgents": true }))?),
        (
            "decisions",
            with(
                all(context, "get_decisions", closed.clone())?,
                "events",
                "decisionId",
                timeline("get_decision_timeline"),
            )?,
        ),
        (
            "blockers",
            with(
                all(context, "list_blockers", closed.clone())?,
                "events",
                "blockerId",
                timeline("get_blocker_timeline"),
            )?,
        ),
        ("approvals", list("list_approvals")?),
        ("library", documents(context)?),
        ("lessons", lessons),
        ("backlog", all(context, "get_backlog", closed)?),
        ("board", with(list("get_board")?, "events", "cardId", events("get_board_card_events"))?),
        ("memory", memory::everything(context)?),
        ("repositories", list("repository_list")?),
        ("attachments", list("list_attachments")?),
        ("lines", lines(context)?),
        ("workflow", Vec::from_iter(has_workflow.then_some(workflow))),
        ("conflicts", list("list_conflicts")?),
        ("imports", imports::all(view)?.into_values().map(|it| json!(it)).collect()),
    ];
    let singles = [("project", json!(projects::show(context)?)), ("charter", charter)];
    Ok(singles.into_iter().chain(lists.map(|(name, list)| (name, list.into()))).collect())
}
