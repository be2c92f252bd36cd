//! Blockers: what is in the way. One does not change its task's status.

use crate::features::imports;
use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Kind, Shelf,
    Status::{self, AcceptedRisk, Mitigated, Open, Resolved},
    lifecycle::{Timeline, Words},
};
use crate::{
    Operation,
    context::{Context, Writing},
    error::Result,
    features::{checkpoints, tasks},
    input::{Id, MAX_NAME, MAX_TITLE},
    page::Window,
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write("open_blocker", open_blocker, show),
        Operation::read("list_blockers", list_blockers),
        Operation::read("get_blocker", get_blocker),
        Operation::write(
            "resolve_blocker",
            |context, writing, Resolve(change)| {
                change.draft(context, writing, "resolved", &[Open, Mitigated], Resolved)
            },
            show,
        ),
        Operation::write(
            "mitigate_blocker",
            |context, writing, Mitigate(change)| {
                change.draft(context, writing, "mitigated", &[Open], Mitigated)
            },
            show,
        ),
        Operation::write(
            "accept_blocker_risk",
            |context, writing, AcceptRisk(change)| {
                change.draft(context, writing, "accepted_risk", &[Open, Mitigated], AcceptedRisk)
            },
            show,
        )
        .for_owner(),
        Operation::write(
            "reopen_blocker",
            |context, writing, Reopen(change)| {
                change.draft(
                    context,
                    writing,
                    "reopened",
                    &[Mitigated, Resolved, AcceptedRisk],
                    Open,
                )
            },
            show,
        ),
        Operation::read("get_blocker_timeline", get_blocker_timeline),
    ]
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Blocker {
    pub id: RecordId,
    project_id: SpaceId,
    pub task_id: Option<RecordId>,
    pub title: String,
    pub body: String,
    pub status: Status,
    pub opened_by: String,
    pub device: String,
    pub assignee: Option<String>,
    pub resolution: Option<String>,
    resolved_by: Option<String>,
    pub resolved_at: Option<Timestamp>,
    source_checkpoint_id: Option<RecordId>,
    pub version: u64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<imports::Mark>,
}

pub(crate) fn show(context: &Context<'_>, id: RecordId) -> Result<Blocker> {
    let record = Kind::Blocker.require(context.view, id)?;
    let (words, (by, moved)) = (record.words(context)?, record.last());
    let closer = Some(by).filter(|_| matches!(moved.to, Resolved | AcceptedRisk));
    Ok(Blocker {
        imported: imports::mark(context.view, id)?,
        id,
        project_id: context.view.space(),
        task_id: record.opened.about,
        title: words.title,
        body: words.body,
        status: moved.to,
        opened_by: record.origin.agent.clone(),
        device: context.device_name(record.origin.device)?,
        assignee: words.assignee,
        resolution: context.optional_text(moved.note.filter(|_| moved.to != Open))?,
        resolved_by: closer.map(|by| by.agent.clone()),
        resolved_at: closer.map(|by| by.time),
        source_checkpoint_id: record.opened.checkpoint,
        version: record.version(),
        created_at: record.origin.time,
        updated_at: record.updated_at(),
    })
}

/// Record something that is in the way of the work. It stays in every brief until it is resolved.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OpenBlocker {
    #[schemars(length(max = MAX_TITLE))]
    title: String,
    body: String,
    task_id: Option<Id>,
    /// Who can remove it.
    #[schemars(length(max = MAX_NAME))]
    assignee: Option<String>,
    source_checkpoint_id: Option<Id>,
}

fn open_blocker(
    context: &Context<'_>,
    writing: &mut Writing,
    input: OpenBlocker,
) -> Result<RecordId> {
    let task = tasks::find_id(context.view, input.task_id.as_ref())?;
    let checkpoint = input
        .source_checkpoint_id
        .map(|id| checkpoints::find(context.view, &id))
        .transpose()?
        .map(|row| row.saved.id);
    let words = Words {
        title: input.title,
        body: input.body,
        assignee: input.assignee,
        ..Words::default()
    };
    Ok(Kind::Blocker.open(writing, &words, [task, checkpoint], "opened", Open))
}

/// List the blockers that are open or mitigated, oldest first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ListBlockers {
    #[serde(default)]
    include_closed: bool,
    /// Only this task's.
    task_id: Option<Id>,
    #[serde(flatten)]
    window: Window,
}

fn list_blockers(context: &Context<'_>, input: ListBlockers) -> Result<Vec<Blocker>> {
    if let Some(task) = tasks::find_id(context.view, input.task_id.as_ref())? {
        let ids = super::about(context.view, task)?.into_iter();
        let mut own = ids.map(|id| show(context, id)).collect::<Result<Vec<_>>>()?;
        own.retain(|blocker| input.include_closed || blocker.status.is_live());
        own.sort_by_key(|blocker| blocker.created_at);
        return input.window.list(context, own.into_iter().map(Ok), Ok);
    }
    let shelf = if input.include_closed { Shelf::All } else { Shelf::Live };
    input
        .window
        .list(context, Kind::Blocker.scan(context.view, shelf).values()?, |id| show(context, id))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Change {
    blocker_id: Id,
    /// How, or why.
    #[schemars(length(min = 0))]
    note: String,
    expected_version: Option<u64>,
}

impl Change {
    fn draft(
        self,
        context: &Context<'_>,
        writing: &mut Writing,
        transition: &str,
        from: &[Status],
        to: Status,
    ) -> Result<RecordId> {
        let record = Kind::Blocker.find(context.view, &self.blocker_id, "blockerId")?;
        record.check(self.expected_version, from)?;
        Ok(record.step(writing, transition, to, Some(self.note), None))
    }
}

/// Resolve a blocker that is open or mitigated. The note becomes its resolution.
#[derive(Deserialize, JsonSchema)]
struct Resolve(Change);

/// Say that an open blocker has a workaround. It stays listed.
#[derive(Deserialize, JsonSchema)]
struct Mitigate(Change);

/// Close a blocker without removing it, by accepting its risk. That is the person's to do.
#[derive(Deserialize, JsonSchema)]
struct AcceptRisk(Change);

/// Open a blocker again, and clear its resolution.
#[derive(Deserialize, JsonSchema)]
struct Reopen(Change);

/// Get one blocker in full.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetBlocker {
    blocker_id: Id,
}

fn get_blocker(context: &Context<'_>, input: GetBlocker) -> Result<Blocker> {
    show(context, Kind::Blocker.find(context.view, &input.blocker_id, "blockerId")?.id())
}

/// List everything that happened to a blocker, oldest first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetBlockerTimeline {
    blocker_id: Id,
}

fn get_blocker_timeline(context: &Context<'_>, input: GetBlockerTimeline) -> Result<Timeline> {
    Kind::Blocker.find(context.view, &input.blocker_id, "blockerId")?.timeline(context)
}
