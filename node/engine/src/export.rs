//! Exports, which start from what the table's own reads give.

use malote_api::{
    OpError, Result,
    interchange::{ExportArchive, ExportMarkdown, ExportProjectBundle, WrittenArchive},
};
use malote_compat::axon::bundle;
use malote_records::{Context, imports, mail, mail::restore, memory, projects};
use malote_services::{CallScope, Later, Machine, interchange::archive};
use malote_views::export::{
    markdown,
    records::{Records, documents, items, oldest_first, with},
};
use serde_json::{Value, json};

use crate::{table, table::row::Handler};

/// Read as the node, so that no door's limits cut a list.
fn gather(machine: &mut Machine, scope: &CallScope) -> Result<Records> {
    let notes = std::mem::take(&mut machine.notes);
    let records = machine.within(&scope.unlimited(), all_records);
    machine.notes = notes;
    records
}

pub(crate) fn export_project_bundle(
    machine: &mut Machine,
    scope: CallScope,
    input: ExportProjectBundle,
) -> Result<Later<Value>> {
    let records = gather(machine, &scope)?;
    let now = machine.now;
    let version = input.version.unwrap_or(bundle::LAST_OF_AXON);
    Ok(Later::off_thread(move || bundle::write(&records, version, now)))
}

pub(crate) fn export_markdown(
    machine: &mut Machine,
    scope: CallScope,
    _: ExportMarkdown,
) -> Result<Later<String>> {
    let records = gather(machine, &scope)?;
    let language = scope.caller.language.unwrap_or(machine.host.language);
    Ok(Later::off_thread(move || Ok(markdown::write(&records, language))))
}

pub(crate) fn export_archive(
    machine: &mut Machine,
    scope: CallScope,
    input: ExportArchive,
) -> Result<Later<WrittenArchive>> {
    let records = gather(machine, &scope)?;
    let snapshot = machine.store.verification()?;
    let blobs = machine.host.blobs.clone();
    let now = machine.now;
    let path = scope.caller.workplace.folder.join(input.path);
    let device = machine.store.device();
    Ok(Later::off_thread(move || {
        // Only `--into` needs it, so a project that no bundle can hold is still exported.
        let bundle = bundle::write(&records, bundle::LATEST, now).ok();
        archive::write(snapshot.view(scope.space), device, &blobs, &records, bundle, now, &path)
    }))
}

fn call(context: &Context<'_>, name: &str, arguments: &Value) -> Result<Value> {
    let row = table::row(name)?;
    match (&row.handler, arguments.as_object()) {
        (Handler::Read(read), Some(arguments)) => {
            read(context, row.operation.own_schema(), arguments.clone())
        }
        _ => Err(OpError::internal(format!("{name} is no read"))),
    }
}

/// Every page of a list, whether it has a cursor or an offset.
fn all(context: &Context<'_>, name: &str, mut arguments: Value) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    loop {
        let mut page = call(context, name, &arguments)?;
        let cursor = page.get_mut("nextCursor").map(Value::take);
        let earlier = all.len();
        let field = ["items", "cards"].into_iter().find(|field| page.get(field).is_some());
        if let Value::Array(more) = field.map(|field| page[field].take()).unwrap_or(page) {
            all.extend(more);
        }
        if cursor == Some(Value::Null) || all.len() == earlier {
            return Ok(all);
        }
        arguments["cursor"] = cursor.into();
        arguments["offset"] = all.len().into();
    }
}

/// Without what this device records as local, which is in a space of its own.
fn lines(context: &Context<'_>) -> Result<Vec<Value>> {
    let project = [context.view.space()];
    let narrowed = Context { view: context.view.seeing(Some(&project)), ..*context };
    all(&narrowed, "list_lines", json!({ "all": true }))
}

fn all_records(context: &Context<'_>) -> Result<Records> {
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
        it.checkpoint = None;
        it.task = None;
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
        ("resolutions", restore::resolutions(view)?),
        ("deliveries", deliveries.map(|it| json!(it)).collect()),
        ("receipts", restore::receipts(view)?),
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
