//! Drafts: one note of undelivered work for each agent and task.
//!
//! A save or a discard replaces the versions that its author had seen. Saves by one agent name
//! on two devices are both kept, as a conflict.

use malote_store::{
    Applied, Draft, Entry, Fact, Order, Origin, Projection, Prose, RecordId, SpaceId, Table,
    Timestamp, View,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    conflicts::{self, Kind, Shown, Version},
    tasks,
};
use crate::{
    OpError, Operation,
    context::{Context, ERASED, Writing},
    error::{Result, check_version},
    index::Index,
    input::Id,
    page::Window,
};

/// By slot: its versions, in total order.
const DRAFTS: Index<Vec<(Origin, Saved)>> = Index::new("drafts", "draft.count");

/// By id.
const SLOTS: Table<Slot> = Table::new("draft.slots");

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::write("save_work_draft", save_work_draft, saved_draft),
        Operation::read("get_work_drafts", get_work_drafts).naming_caller("agent"),
        Operation::write("discard_work_draft", discard_work_draft, discarded),
    ]
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Slot {
    task: Option<RecordId>,
    agent: String,
}

impl Slot {
    fn key(&self) -> (Option<RecordId>, &str) {
        (self.task, &self.agent)
    }

    /// Every draft in this slot has this id, so two devices make one draft and not two.
    fn id(&self, project: SpaceId) -> RecordId {
        RecordId::derived("draft", &(project.lineage(), self.key()))
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Saved {
    slot: Slot,
    version: u64,
    /// None discards.
    notes: Option<Prose<Notes>>,
}

impl Fact for Saved {
    const KIND: &'static str = "draft.saved";
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Notes {
    pub summary: String,
    pub next_action: String,
    #[serde(default)]
    pub changed_areas: Vec<String>,
    #[serde(default)]
    pub open_issues: Vec<String>,
    #[serde(default)]
    observed_checks: Vec<ObservedCheck>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ObservedCheck {
    command_or_method: String,
    reported_outcome: String,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WorkDraft {
    pub id: RecordId,
    project_id: SpaceId,
    pub actor_id: String,
    pub device: String,
    pub task_id: Option<RecordId>,
    version: u64,
    /// Always `undelivered`.
    status: &'static str,
    #[serde(flatten)]
    pub notes: Notes,
    pub updated_at: Timestamp,
    /// Whether its device was being revoked when it was written.
    pub late: bool,
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    for saved in applied.entry.facts::<Saved>() {
        let (slot, mut versions) = (saved.slot.clone(), Vec::new());
        for version in DRAFTS.get(state.view(), (), slot.key())?.unwrap_or_default() {
            if !state.view().saw(origin.order, version.0.order)? {
                versions.push(version);
            }
        }
        versions.extend(saved.notes.is_some().then(|| (origin.clone(), saved)));
        versions.sort_by_key(|(origin, _)| origin.order);
        if versions.is_empty() {
            DRAFTS.remove(state, (), slot.key())?
        } else {
            DRAFTS.put(state, (), slot.key(), &versions)?
        }

        state.put(SLOTS, slot.id(applied.entry.space), &slot);
        let last = versions.last().map(|(origin, _)| origin.order);
        let rivals =
            versions.iter().filter(|_| versions.len() > 1).filter_map(|(origin, saved)| {
                Some(Version {
                    entry: origin.order,
                    value: Shown::Text(saved.notes?.cast()),
                    stands: Some(origin.order) == last,
                })
            });
        conflicts::set(
            state,
            slot.id(applied.entry.space),
            (),
            Kind::Draft,
            None,
            rivals.collect(),
        )?;
    }
    Ok(())
}

pub(super) fn describe(context: &Context<'_>, entry: &Entry) -> Result<Option<String>> {
    let language = context.language;
    Ok(entry.facts::<Saved>().next().map(|saved| {
        if saved.notes.is_some() {
            language.pick("saved a draft", "salvou um rascunho")
        } else {
            language.pick("discarded a draft", "descartou um rascunho")
        }
        .to_owned()
    }))
}

fn version(versions: &[(Origin, Saved)]) -> u64 {
    versions.iter().map(|(_, saved)| saved.version).max().unwrap_or(0)
}

fn show(context: &Context<'_>, mut versions: Vec<(Origin, Saved)>) -> Result<WorkDraft> {
    let version = version(&versions);
    let (origin, saved) =
        versions.pop().ok_or_else(|| OpError::internal("a draft has no version"))?;
    let notes = saved.notes.map(|prose| context.view.read(prose)).transpose()?.flatten();
    Ok(WorkDraft {
        id: saved.slot.id(context.view.space()),
        project_id: context.view.space(),
        actor_id: saved.slot.agent,
        device: context.device_name(origin.device)?,
        task_id: saved.slot.task,
        version,
        status: "undelivered",
        notes: notes.unwrap_or_else(|| Notes {
            summary: ERASED.into(),
            next_action: ERASED.into(),
            ..Notes::default()
        }),
        updated_at: origin.time,
        late: context.view.is_late(origin.order)?,
    })
}

/// How many drafts there are, and up to `most` of them: first those on `task`.
pub(crate) fn of_all_agents(
    context: &Context<'_>,
    task: Option<RecordId>,
    most: usize,
) -> Result<(u64, Vec<WorkDraft>)> {
    let mut rows = DRAFTS.scan(context.view, task).take(most)?;
    let others = DRAFTS.scan(context.view, ()).take(most)?.into_iter();
    rows.extend(
        others.filter(|versions| versions.iter().all(|(_, saved)| saved.slot.task != task)),
    );
    let drafts = rows.into_iter().take(most).map(|versions| show(context, versions));
    Ok((DRAFTS.count(context.view, ())?, drafts.collect::<Result<_>>()?))
}

pub(crate) fn get(context: &Context<'_>, id: RecordId) -> Result<Option<WorkDraft>> {
    let versions = context
        .view
        .get(SLOTS, id)?
        .map(|slot| DRAFTS.get(context.view, (), slot.key()))
        .transpose()?;
    versions.flatten().map(|versions| show(context, versions)).transpose()
}

pub(crate) fn id_of(project: SpaceId, task: Option<RecordId>, agent: &str) -> RecordId {
    Slot { task, agent: agent.into() }.id(project)
}

/// Writes an imported one.
pub(crate) fn restore(
    draft: &mut Draft,
    project: SpaceId,
    (task, agent): (Option<RecordId>, &str),
    version: u64,
    notes: &Notes,
) {
    let notes = Some(draft.text(id_of(project, task, agent), notes));
    draft.fact(&Saved { slot: Slot { task, agent: agent.into() }, version, notes });
}

pub(crate) fn own(context: &Context<'_>, task: Option<RecordId>) -> Result<Option<WorkDraft>> {
    DRAFTS
        .get(context.view, (), (task, context.agent))?
        .map(|versions| show(context, versions))
        .transpose()
}

/// Keep notes on work that is not ready for a checkpoint. It replaces your last draft on that
/// task, needs no lease, and shows in others' briefs as undelivered.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SaveWorkDraft {
    task_id: Option<Id>,
    #[serde(flatten)]
    notes: Notes,
    expected_version: Option<u64>,
}

fn save_work_draft(
    context: &Context<'_>,
    writing: &mut Writing,
    input: SaveWorkDraft,
) -> Result<Option<RecordId>> {
    let slot = Slot {
        task: tasks::find_id(context.view, input.task_id.as_ref())?,
        agent: context.agent.to_owned(),
    };
    let current = DRAFTS.get(context.view, (), slot.key())?.map(|versions| version(&versions));
    check_version("draft", input.expected_version, current.unwrap_or(0))?;
    let (version, notes) = (
        current.map_or(0, |version| version.saturating_add(1)),
        writing.text(slot.id(context.view.space()), &input.notes),
    );
    let task = slot.task;
    writing.fact(&Saved { slot, version, notes: Some(notes) });
    Ok(task)
}

fn saved_draft(context: &Context<'_>, task: Option<RecordId>) -> Result<WorkDraft> {
    own(context, task)?.ok_or_else(no_draft)
}

fn no_draft() -> OpError {
    OpError::new(
        "not_found",
        "this agent has no such draft for that taskId",
        "`get_work_drafts` shows its drafts.",
    )
}

/// Get an agent's drafts: all of them, or with taskId that task's, which may be null.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetWorkDrafts {
    task_id: Option<Id>,
    /// List the drafts of every agent.
    #[serde(default)]
    all_agents: bool,
    #[serde(flatten)]
    window: Window,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Drafts {
    List(Vec<WorkDraft>),
    One(Box<WorkDraft>),
    // Apart from `One`, since schemathesis cannot read an alternative that has two types.
    None,
}

fn get_work_drafts(context: &Context<'_>, input: GetWorkDrafts) -> Result<Drafts> {
    let task = tasks::find_id(context.view, input.task_id.as_ref())?;
    if task.is_some() && !input.all_agents {
        return Ok(own(context, task)?.map(Box::new).map_or(Drafts::None, Drafts::One));
    }
    let mut rows = DRAFTS.scan(context.view, ()).all()?;
    let wanted = |slot: &Slot| {
        (input.all_agents || slot.agent == context.agent)
            && task.is_none_or(|task| slot.task == Some(task))
    };
    rows.retain(|versions| versions.iter().any(|(_, saved)| wanted(&saved.slot)));
    rows.sort_by_key(|versions| versions.last().map(|(origin, _)| origin.order));
    input
        .window
        .list(context, rows.into_iter().map(Ok), |versions| show(context, versions))
        .map(Drafts::List)
}

/// Discard your draft on a task, or the one on no task.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DiscardWorkDraft {
    task_id: Option<Id>,
    expected_version: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Discarded {
    project_id: SpaceId,
    actor_id: String,
    task_id: Option<RecordId>,
    discarded_at: Timestamp,
}

/// Discards the caller's draft on a task, which must have the id `named` if that is given.
pub(crate) fn discard(
    context: &Context<'_>,
    draft: &mut Draft,
    task: Option<RecordId>,
    named: Option<&Id>,
    expected: Option<u64>,
) -> Result<()> {
    let slot = Slot { task, agent: context.agent.to_owned() };
    let is_named = named.is_none_or(|id| id.matches(&slot.id(context.view.space()).0));
    let versions =
        DRAFTS.get(context.view, (), slot.key())?.filter(|_| is_named).ok_or_else(no_draft)?;
    check_version("draft", expected, version(&versions))?;
    draft.fact(&Saved { slot, version: 0, notes: None });
    Ok(())
}

fn discard_work_draft(
    context: &Context<'_>,
    writing: &mut Writing,
    input: DiscardWorkDraft,
) -> Result<(Option<RecordId>, Timestamp)> {
    let task = tasks::find_id(context.view, input.task_id.as_ref())?;
    discard(context, writing, task, None, input.expected_version)?;
    Ok((task, context.now))
}

fn discarded(
    context: &Context<'_>,
    (task_id, discarded_at): (Option<RecordId>, Timestamp),
) -> Result<Discarded> {
    Ok(Discarded {
        project_id: context.view.space(),
        actor_id: context.agent.to_owned(),
        task_id,
        discarded_at,
    })
}

/// Settles a conflict by saving again the version that `entry` wrote.
pub(super) fn keep(view: View<'_>, draft: &mut Draft, id: RecordId, entry: Order) -> Result<()> {
    for saved in view
        .entry(entry.entry())?
        .facts::<Saved>()
        .filter(|saved| saved.slot.id(view.space()) == id)
    {
        let versions = DRAFTS.get(view, (), saved.slot.key())?.unwrap_or_default();
        draft.fact(&Saved { version: version(&versions).saturating_add(1), ..saved });
    }
    Ok(())
}
