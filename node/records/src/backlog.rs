//! The backlog: ideas that are not tasks yet. A promoted item's task takes its id from the item,
//! so two devices that promote it make one task.

use malote_api::{
    Code, OpError, Result,
    backlog::{
        ArchiveBacklogItem, BacklogItem, BacklogStage, BacklogTarget, BacklogTerms,
        CreateBacklogItem, DeleteBacklogItem, DeletedItem, GetBacklog, GetBacklogItem,
        PromoteBacklogItem, PromotedItem, UpdateBacklogItem,
    },
    conflicts::ConflictKind,
    error::check_version,
    tasks::contract::Priority,
};
use malote_store::{Draft, Key, Projection, Record, RecordId, View};
use serde::Deserialize;

use crate::{
    Context, Writing,
    conflicts::{self, RivalVersion, Shown},
    fields::{self, Editor, TITLE},
    imports,
    items::{ItemRow, ItemType, Touch},
    tasks,
};

const KIND: ItemType = ItemType::BacklogItem;
const DESCRIPTION: &str = "description";
const PRIORITY: &str = "priority";
const STAGE: &str = "stage";
/// Of an item that was promoted before it was imported.
const TASK: &str = "task";
/// The shelves: two by stage, priority and age, and the open items by priority first.
const ALL: u8 = 0;
const OPEN: u8 = 1;
const URGENT_FIRST: u8 = 2;

/// A promotion beats whatever else was done meanwhile, since its task exists.
pub(crate) fn stage_of(record: &Record, row: &ItemRow) -> BacklogStage {
    row.promoted.map_or(record.get(STAGE).unwrap_or_default(), |_| BacklogStage::Promoted)
}

/// Also lists an item that was promoted here and archived there as a conflict.
pub(crate) fn places(
    state: &mut Projection<'_>,
    record: &Record,
    row: &ItemRow,
) -> malote_store::Result<Vec<(u8, Vec<u8>)>> {
    let archiving =
        record.values(STAGE).last().filter(|value| value.get() == Some(BacklogStage::Archived));
    let version = |entry, stage: BacklogStage| RivalVersion {
        entry,
        value: Shown::Word(stage.name().into()),
        stands: stage == BacklogStage::Promoted,
    };
    let versions = row.promoted.zip(archiving).map(|(promotion, archiving)| {
        vec![
            version(archiving.0, BacklogStage::Archived),
            version(promotion, BacklogStage::Promoted),
        ]
    });
    conflicts::set(
        state,
        row.id,
        (),
        ConflictKind::Status,
        Some((KIND.name().into(), STAGE.into())),
        versions.unwrap_or_default(),
    )?;

    let stage = stage_of(record, row);
    let priority = record.get::<Priority>(PRIORITY).unwrap_or_default() as u8;
    let rank = (stage as u8, priority, row.created.order).to_bytes();
    let open = [
        (OPEN, rank.clone()),
        (URGENT_FIRST, (priority, stage as u8, row.created.order).to_bytes()),
    ];
    Ok([(ALL, rank)]
        .into_iter()
        .chain(
            open.into_iter().filter(|_| matches!(stage, BacklogStage::Ready | BacklogStage::Idea)),
        )
        .collect())
}

fn task_of(item: RecordId) -> RecordId {
    RecordId::derived("promoted task", &item)
}

pub fn show(context: &Context<'_>, id: RecordId) -> Result<BacklogItem> {
    let view = context.view;
    let row = KIND.require(context.view, id)?;
    let record = context.view.record(id)?;
    Ok(BacklogItem {
        imported: imports::mark(view, id)?,
        id,
        project_id: view.space(),
        title: fields::title(view, &record)?,
        description: fields::text(view, &record, DESCRIPTION)?.unwrap_or_default(),
        priority: record.get(PRIORITY).unwrap_or_default(),
        stage: stage_of(&record, &row),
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
pub struct BacklogFields {
    pub title: Option<String>,
    pub description: Option<String>,
    pub priority: Option<Priority>,
    pub stage: Option<BacklogStage>,
    pub promoted_task_id: Option<RecordId>,
}

impl BacklogFields {
    /// Returns whether anything changes.
    pub fn write(self, view: View<'_>, draft: &mut Draft, id: RecordId) -> Result<bool> {
        let mut editor = Editor::new(view, draft, KIND.name(), id)?;
        editor.text(TITLE, self.title)?;
        editor.text(DESCRIPTION, self.description)?;
        editor.plain(PRIORITY, self.priority);
        editor.plain(STAGE, self.stage.filter(|&stage| stage != BacklogStage::Promoted));
        editor.plain(TASK, self.promoted_task_id.map(Some));
        Ok(!editor.edited.is_empty())
    }
}

/// How many items are open, and the `most` urgent.
pub fn most_urgent(context: &Context<'_>, most: usize) -> Result<(u64, Vec<BacklogItem>)> {
    let items = KIND
        .scan(context.view, URGENT_FIRST, ())
        .take(most)?
        .into_iter()
        .map(|id| show(context, id));
    Ok((KIND.count(context.view, URGENT_FIRST)?, items.collect::<Result<_>>()?))
}

/// Returns whether anything changes.
fn draft_terms(
    context: &Context<'_>,
    writing: &mut Writing,
    id: RecordId,
    title: Option<String>,
    terms: BacklogTerms,
) -> Result<bool> {
    let BacklogTerms { description, priority, stage } = terms;
    BacklogFields { title, description, priority, stage, promoted_task_id: None }.write(
        context.view,
        writing,
        id,
    )
}

/// `barred` are the stages from which it cannot be done.
fn targeted_item(
    context: &Context<'_>,
    target: &BacklogTarget,
    barred: &[BacklogStage],
) -> Result<BacklogItem> {
    let item = show(context, KIND.find(context.view, &target.item_id, "itemId")?.id)?;
    check_version("backlog item", target.expected_version, item.version)
        .map_err(|error| OpError { code: Code::BacklogVersionConflict, ..error })?;
    if barred.contains(&item.stage) {
        let message = format!("backlog item {:.8} is {}", item.id, item.stage.name());
        return Err(OpError::new(
            Code::BacklogStageTerminal,
            message,
            "Work on its task, or add a new item.",
        ));
    }
    Ok(item)
}

pub fn create_backlog_item(
    context: &Context<'_>,
    writing: &mut Writing,
    input: CreateBacklogItem,
) -> Result<RecordId> {
    let id = writing.new_id();
    draft_terms(context, writing, id, Some(input.title), input.terms)?;
    KIND.touch(writing, id, Touch::Created);
    Ok(id)
}

pub fn get_backlog(context: &Context<'_>, input: GetBacklog) -> Result<Vec<BacklogItem>> {
    input.window.list(
        context,
        KIND.scan(context.view, if input.include_closed { ALL } else { OPEN }, ()).values()?,
        |id| show(context, id),
    )
}

pub fn get_backlog_item(context: &Context<'_>, input: GetBacklogItem) -> Result<BacklogItem> {
    show(context, KIND.find(context.view, &input.item_id, "itemId")?.id)
}

pub fn update_backlog_item(
    context: &Context<'_>,
    writing: &mut Writing,
    input: UpdateBacklogItem,
) -> Result<RecordId> {
    let id =
        targeted_item(context, &input.target, &[BacklogStage::Promoted, BacklogStage::Archived])?
            .id;
    if draft_terms(context, writing, id, input.title, input.terms)? {
        KIND.touch(writing, id, Touch::Edited);
    }
    Ok(id)
}

pub fn promote_backlog_item(
    context: &Context<'_>,
    writing: &mut Writing,
    input: PromoteBacklogItem,
) -> Result<RecordId> {
    let item = targeted_item(
        context,
        &BacklogTarget { item_id: input.item_id, expected_version: None },
        &[BacklogStage::Archived],
    )?;
    if item.stage != BacklogStage::Promoted {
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

pub fn promoted(context: &Context<'_>, id: RecordId) -> Result<PromotedItem> {
    let task = context.view.record(id)?.get(TASK).unwrap_or_else(|| task_of(id));
    let task = tasks::row(context.view, task)?.map(|task| tasks::show(context, &task));
    Ok(PromotedItem { item: show(context, id)?, task: task.transpose()? })
}

pub fn archive_backlog_item(
    context: &Context<'_>,
    writing: &mut Writing,
    ArchiveBacklogItem(target): ArchiveBacklogItem,
) -> Result<RecordId> {
    let item = targeted_item(context, &target, &[BacklogStage::Promoted])?;
    if item.stage != BacklogStage::Archived {
        Editor::new(context.view, writing, KIND.name(), item.id)?
            .plain(STAGE, Some(BacklogStage::Archived));
        KIND.touch(writing, item.id, Touch::Archived);
    }
    Ok(item.id)
}

pub fn delete_backlog_item(
    context: &Context<'_>,
    writing: &mut Writing,
    DeleteBacklogItem(target): DeleteBacklogItem,
) -> Result<RecordId> {
    let item = targeted_item(context, &target, &[])?;
    if item.stage != BacklogStage::Archived {
        return Err(OpError::new(
            Code::BacklogStageNotArchived,
            format!("backlog item {:.8} is {}", item.id, item.stage.name()),
            "Only an archived item can be deleted.",
        ));
    }
    KIND.touch(writing, item.id, Touch::Deleted);
    Ok(item.id)
}

pub fn deleted(context: &Context<'_>, item_id: RecordId) -> Result<DeletedItem> {
    Ok(DeletedItem {
        project_id: context.view.space(),
        item_id,
        deleted_at: KIND.require(context.view, item_id)?.updated.time,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::test_bench::{TestBench, refusal};

    fn add(bench: &mut TestBench, title: &str, priority: &str) -> RecordId {
        bench.write(create_backlog_item, json!({ "title": title, "priority": priority })).unwrap()
    }

    fn titles(items: Vec<BacklogItem>) -> Vec<String> {
        items.into_iter().map(|item| item.title).collect()
    }

    #[test]
    fn promoting_makes_one_task_however_often_it_is_asked_and_ends_the_edits() {
        let mut bench = TestBench::new();
        let id = add(&mut bench, "Refunds", "high");
        for _ in 0..2 {
            bench.write(promote_backlog_item, json!({ "itemId": id })).unwrap();
        }
        let tasks = bench.read(tasks::operations::list_tasks, json!({})).unwrap().items;
        let item = bench.read(get_backlog_item, json!({ "itemId": id })).unwrap();
        assert_eq!(Vec::from_iter(tasks.iter().map(|task| &task.contract.title)), ["Refunds"]);
        assert_eq!(item.promoted_task_id, Some(tasks[0].id));

        let edit = bench.write(update_backlog_item, json!({ "itemId": id, "title": "Other" }));
        assert_eq!(refusal(edit).code, Code::BacklogStageTerminal);
    }

    #[test]
    fn an_item_is_deleted_only_once_it_is_archived() {
        let mut bench = TestBench::new();
        let item = json!({ "itemId": add(&mut bench, "Refunds", "low") });
        let listed = |bench: &TestBench, closed: bool| {
            titles(bench.read(get_backlog, json!({ "includeClosed": closed })).unwrap())
        };
        let early = bench.write(delete_backlog_item, item.clone());
        assert_eq!(refusal(early).code, Code::BacklogStageNotArchived);

        bench.write(archive_backlog_item, item.clone()).unwrap();
        assert!(listed(&bench, false).is_empty());
        assert_eq!(listed(&bench, true), ["Refunds"]);
        bench.write(delete_backlog_item, item).unwrap();
        assert!(listed(&bench, true).is_empty());
    }

    #[test]
    fn the_most_urgent_follow_an_edit_and_all_are_counted() {
        let mut bench = TestBench::new();
        let raised = add(&mut bench, "Raised", "low");
        add(&mut bench, "Minor", "low");
        add(&mut bench, "Major", "high");
        let edit = json!({ "itemId": raised, "priority": "urgent" });
        bench.write(update_backlog_item, edit).unwrap();
        let (count, first) = bench.within(|context| most_urgent(context, 2)).unwrap();
        assert_eq!(count, 3);
        assert_eq!(titles(first), ["Raised", "Major"]);
    }
}
