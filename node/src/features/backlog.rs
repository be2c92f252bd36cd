//! The backlog: ideas that are not tasks yet. A promoted item's task takes its id from the item,
//! so two devices that promote it make one task.

use crate::features::imports;
use malote_store::{Draft, Key, Projection, Record, RecordId, SpaceId, Timestamp, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    conflicts::{self, Shown, Version},
    fields::{self, Editor, TITLE},
    records::{self, Row, Touch},
    tasks::{self, Priority, Task},
};
use crate::{
    OpError, Operation,
    context::{Context, Writing},
    error::{Result, check_version},
    input::{Id, MAX_TITLE},
    page::Window,
};

const KIND: records::Kind = records::Kind::BacklogItem;
const DESCRIPTION: &str = "description";
const PRIORITY: &str = "priority";
const STAGE: &str = "stage";
/// Of an item that was promoted before it was imported.
const TASK: &str = "task";
/// The shelves: two by stage, priority and age, and the open items by priority first.
const ALL: u8 = 0;
const OPEN: u8 = 1;
const URGENT_FIRST: u8 = 2;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write("create_backlog_item", create_backlog_item, show)
            .naming_caller("createdBy"),
        Operation::read("get_backlog", get_backlog),
        Operation::read("get_backlog_item", get_backlog_item),
        Operation::write("update_backlog_item", update_backlog_item, show),
        Operation::write("promote_backlog_item", promote_backlog_item, promoted),
        Operation::write("archive_backlog_item", archive_backlog_item, show),
        Operation::write("delete_backlog_item", delete_backlog_item, deleted).destructive(),
    ]
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    Ready,
    #[default]
    Idea,
    Promoted,
    Archived,
}

impl Stage {
    pub fn name(self) -> &'static str {
        ["ready", "idea", "promoted", "archived"][self as usize]
    }

    /// A promotion beats whatever else was done meanwhile, since its task exists.
    pub fn of(record: &Record, row: &Row) -> Self {
        row.promoted.map_or(record.get(STAGE).unwrap_or_default(), |_| Self::Promoted)
    }
}

/// Also lists an item that was promoted here and archived there as a conflict.
pub(super) fn places(
    state: &mut Projection<'_>,
    record: &Record,
    row: &Row,
) -> malote_store::Result<Vec<(u8, Vec<u8>)>> {
    let archiving =
        record.values(STAGE).last().filter(|value| value.get() == Some(Stage::Archived));
    let version = |entry, stage: Stage| Version {
        entry,
        value: Shown::Word(stage.name().into()),
        stands: stage == Stage::Promoted,
    };
    let versions = row.promoted.zip(archiving).map(|(promotion, archiving)| {
        vec![version(archiving.0, Stage::Archived), version(promotion, Stage::Promoted)]
    });
    conflicts::set(
        state,
        row.id,
        (),
        conflicts::Kind::Status,
        Some((KIND.name().into(), STAGE.into())),
        versions.unwrap_or_default(),
    )?;

    let (stage, priority) =
        (Stage::of(record, row), record.get::<Priority>(PRIORITY).unwrap_or_default() as u8);
    let rank = (stage as u8, priority, row.created.order).to_bytes();
    let open = [
        (OPEN, rank.clone()),
        (URGENT_FIRST, (priority, stage as u8, row.created.order).to_bytes()),
    ];
    Ok([(ALL, rank)]
        .into_iter()
        .chain(open.into_iter().filter(|_| matches!(stage, Stage::Ready | Stage::Idea)))
        .collect())
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Item {
    pub id: RecordId,
    project_id: SpaceId,
    pub title: String,
    pub description: String,
    pub priority: Priority,
    pub stage: Stage,
    pub created_by: String,
    promoted_task_id: Option<RecordId>,
    pub version: u64,
    created_at: Timestamp,
    pub updated_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<imports::Mark>,
}

fn task_of(item: RecordId) -> RecordId {
    RecordId::derived("promoted task", &item)
}

pub(crate) fn show(context: &Context<'_>, id: RecordId) -> Result<Item> {
    let (view, row, record) =
        (context.view, KIND.require(context.view, id)?, context.view.record(id)?);
    Ok(Item {
        imported: imports::mark(view, id)?,
        id,
        project_id: view.space(),
        title: fields::title(view, &record)?,
        description: fields::text(view, &record, DESCRIPTION)?.unwrap_or_default(),
        priority: record.get(PRIORITY).unwrap_or_default(),
        stage: Stage::of(&record, &row),
        promoted_task_id: row.promoted.map(|_| record.get(TASK).unwrap_or_else(|| task_of(id))),
        version: row.version(),
        created_at: row.created.time,
        updated_at: row.updated.time,
        created_by: row.created.agent,
    })
}

/// The fields to set.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Fields {
    pub title: Option<String>,
    pub description: Option<String>,
    pub priority: Option<Priority>,
    pub stage: Option<Stage>,
    pub promoted_task_id: Option<RecordId>,
}

impl Fields {
    /// Returns whether anything changes.
    pub fn write(self, view: View<'_>, draft: &mut Draft, id: RecordId) -> Result<bool> {
        let mut editor = Editor::new(view, draft, KIND.name(), id)?;
        editor.text(TITLE, self.title)?;
        editor.text(DESCRIPTION, self.description)?;
        editor.plain(PRIORITY, self.priority);
        editor.plain(STAGE, self.stage.filter(|&stage| stage != Stage::Promoted));
        editor.plain(TASK, self.promoted_task_id.map(Some));
        Ok(!editor.edited.is_empty())
    }
}

/// How many items are open, and the `most` urgent.
pub(crate) fn most_urgent(context: &Context<'_>, most: usize) -> Result<(u64, Vec<Item>)> {
    let items = KIND
        .scan(context.view, URGENT_FIRST, ())
        .take(most)?
        .into_iter()
        .map(|id| show(context, id));
    Ok((KIND.count(context.view, URGENT_FIRST)?, items.collect::<Result<_>>()?))
}

#[derive(Deserialize, JsonSchema)]
struct Terms {
    #[schemars(length(min = 0))]
    description: Option<String>,
    priority: Option<Priority>,
    #[schemars(extend("enum" = ["idea", "ready"]))]
    stage: Option<Stage>,
}

impl Terms {
    /// Returns whether anything changes.
    fn draft(
        self,
        context: &Context<'_>,
        writing: &mut Writing,
        id: RecordId,
        title: Option<String>,
    ) -> Result<bool> {
        let Self { description, priority, stage } = self;
        Fields { title, description, priority, stage, promoted_task_id: None }.write(
            context.view,
            writing,
            id,
        )
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Target {
    item_id: Id,
    expected_version: Option<u64>,
}

impl Target {
    /// `barred` are the stages from which it cannot be done.
    fn item(&self, context: &Context<'_>, barred: &[Stage]) -> Result<Item> {
        let item = show(context, KIND.find(context.view, &self.item_id, "itemId")?.id)?;
        check_version("backlog item", self.expected_version, item.version)
            .map_err(|error| OpError { code: "backlog_version_conflict".into(), ..error })?;
        if barred.contains(&item.stage) {
            let message = format!("backlog item {:.8} is {}", item.id, item.stage.name());
            return Err(OpError::new(
                "backlog_stage_terminal",
                message,
                "Work on its task, or add a new item.",
            ));
        }
        Ok(item)
    }
}

/// Note an idea in the backlog, for later. It is no task until it is promoted.
#[derive(Deserialize, JsonSchema)]
struct CreateBacklogItem {
    #[schemars(length(max = MAX_TITLE))]
    title: String,
    #[serde(flatten)]
    terms: Terms,
}

fn create_backlog_item(
    context: &Context<'_>,
    writing: &mut Writing,
    input: CreateBacklogItem,
) -> Result<RecordId> {
    let id = writing.new_id();
    input.terms.draft(context, writing, id, Some(input.title))?;
    KIND.touch(writing, id, Touch::Created);
    Ok(id)
}

/// List the backlog: what is ready and then the ideas, each by priority and age.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetBacklog {
    /// Also what was promoted or archived.
    #[serde(default)]
    include_closed: bool,
    #[serde(flatten)]
    window: Window,
}

fn get_backlog(context: &Context<'_>, input: GetBacklog) -> Result<Vec<Item>> {
    input.window.list(
        context,
        KIND.scan(context.view, if input.include_closed { ALL } else { OPEN }, ()).values()?,
        |id| show(context, id),
    )
}

/// Get one item of the backlog.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetBacklogItem {
    item_id: Id,
}

fn get_backlog_item(context: &Context<'_>, input: GetBacklogItem) -> Result<Item> {
    show(context, KIND.find(context.view, &input.item_id, "itemId")?.id)
}

/// Edit a backlog item that is an idea or ready.
#[derive(Deserialize, JsonSchema)]
struct UpdateBacklogItem {
    #[serde(flatten)]
    target: Target,
    #[schemars(length(max = MAX_TITLE))]
    title: Option<String>,
    #[serde(flatten)]
    terms: Terms,
}

fn update_backlog_item(
    context: &Context<'_>,
    writing: &mut Writing,
    input: UpdateBacklogItem,
) -> Result<RecordId> {
    let id = input.target.item(context, &[Stage::Promoted, Stage::Archived])?.id;
    if input.terms.draft(context, writing, id, input.title)? {
        KIND.touch(writing, id, Touch::Edited);
    }
    Ok(id)
}

/// Make a task of a backlog item, with its title, description and priority. A repeat gives the same task.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PromoteBacklogItem {
    item_id: Id,
}

#[derive(Serialize, JsonSchema)]
struct Promoted {
    item: Item,
    task: Option<Task>,
}

fn promote_backlog_item(
    context: &Context<'_>,
    writing: &mut Writing,
    input: PromoteBacklogItem,
) -> Result<RecordId> {
    let item = Target { item_id: input.item_id, expected_version: None }
        .item(context, &[Stage::Archived])?;
    if item.stage != Stage::Promoted {
        KIND.touch(writing, item.id, Touch::Promoted);
        tasks::create(
            context,
            writing,
            task_of(item.id),
            item.title,
            item.description,
            item.priority,
        )?;
    }
    Ok(item.id)
}

fn promoted(context: &Context<'_>, id: RecordId) -> Result<Promoted> {
    let task = context.view.record(id)?.get(TASK).unwrap_or_else(|| task_of(id));
    let task = tasks::row(context.view, task)?.map(|task| tasks::show(context, &task));
    Ok(Promoted { item: show(context, id)?, task: task.transpose()? })
}

/// Archive a backlog item that will not be done.
#[derive(Deserialize, JsonSchema)]
struct ArchiveBacklogItem(Target);

fn archive_backlog_item(
    context: &Context<'_>,
    writing: &mut Writing,
    ArchiveBacklogItem(target): ArchiveBacklogItem,
) -> Result<RecordId> {
    let item = target.item(context, &[Stage::Promoted])?;
    if item.stage != Stage::Archived {
        Editor::new(context.view, writing, KIND.name(), item.id)?
            .plain(STAGE, Some(Stage::Archived));
        KIND.touch(writing, item.id, Touch::Archived);
    }
    Ok(item.id)
}

/// Delete an archived backlog item from the lists. Its text stays in the log until it is erased.
#[derive(Deserialize, JsonSchema)]
struct DeleteBacklogItem(Target);

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Deleted {
    project_id: SpaceId,
    item_id: RecordId,
    deleted_at: Timestamp,
}

fn delete_backlog_item(
    context: &Context<'_>,
    writing: &mut Writing,
    DeleteBacklogItem(target): DeleteBacklogItem,
) -> Result<RecordId> {
    let item = target.item(context, &[])?;
    if item.stage != Stage::Archived {
        return Err(OpError::new(
            "backlog_stage_not_archived",
            format!("backlog item {:.8} is {}", item.id, item.stage.name()),
            "Only an archived item can be deleted.",
        ));
    }
    KIND.touch(writing, item.id, Touch::Deleted);
    Ok(item.id)
}

fn deleted(context: &Context<'_>, item_id: RecordId) -> Result<Deleted> {
    Ok(Deleted {
        project_id: context.view.space(),
        item_id,
        deleted_at: KIND.require(context.view, item_id)?.updated.time,
    })
}
