//! Drafts: one note of undelivered work for each agent and task.
//!
//! A save or a discard replaces the versions that its author had seen. Saves by one agent name
//! on two devices are both kept, as a conflict.

use malote_api::{
    Code, OpError, Result,
    conflicts::ConflictKind,
    drafts::{
        DiscardWorkDraft, DiscardedDraft, DraftNotes, Drafts, GetWorkDrafts, SaveWorkDraft,
        WorkDraft,
    },
    error::check_version,
    hint,
    input::Id,
};
use malote_store::{
    Applied, Draft, Entry, Fact, Order, Origin, Projection, Prose, RecordId, SpaceId, Table,
    Timestamp, View,
};
use serde::{Deserialize, Serialize};

use crate::{
    Context, Writing,
    conflicts::{self, RivalVersion, Shown},
    context::ERASED,
    sorted_rows::SortedRows,
    tasks,
};

/// By slot: its versions, in total order.
const DRAFTS: SortedRows<Vec<(Origin, DraftSaved)>> = SortedRows::new("drafts", "draft.count");

/// By id.
const SLOTS: Table<Slot> = Table::new("draft.slots");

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
struct DraftSaved {
    slot: Slot,
    version: u64,
    /// None discards.
    notes: Option<Prose<DraftNotes>>,
}

impl Fact for DraftSaved {
    const KIND: &'static str = "draft.saved";
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    for saved in applied.entry.facts::<DraftSaved>() {
        let slot = saved.slot.clone();
        let mut versions = Vec::new();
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
                Some(RivalVersion {
                    entry: origin.order,
                    value: Shown::Text(saved.notes?.cast()),
                    stands: Some(origin.order) == last,
                })
            });
        conflicts::set(
            state,
            slot.id(applied.entry.space),
            (),
            ConflictKind::Draft,
            None,
            rivals.collect(),
        )?;
    }
    Ok(())
}

pub fn describe(context: &Context<'_>, entry: &Entry) -> Result<Option<String>> {
    let language = context.language;
    Ok(entry.facts::<DraftSaved>().next().map(|saved| {
        if saved.notes.is_some() {
            language.pick("saved a draft", "salvou um rascunho")
        } else {
            language.pick("discarded a draft", "descartou um rascunho")
        }
        .to_owned()
    }))
}

fn version(versions: &[(Origin, DraftSaved)]) -> u64 {
    versions.iter().map(|(_, saved)| saved.version).max().unwrap_or(0)
}

fn show(context: &Context<'_>, mut versions: Vec<(Origin, DraftSaved)>) -> Result<WorkDraft> {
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
        status: "undelivered".to_owned(),
        notes: notes.unwrap_or_else(|| DraftNotes {
            summary: ERASED.into(),
            next_action: ERASED.into(),
            ..DraftNotes::default()
        }),
        updated_at: origin.time,
        late: context.view.is_late(origin.order)?,
    })
}

/// How many drafts there are, and up to `most` of them: first those on `task`.
pub fn of_all_agents(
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

pub fn get(context: &Context<'_>, id: RecordId) -> Result<Option<WorkDraft>> {
    let versions = context
        .view
        .get(SLOTS, id)?
        .map(|slot| DRAFTS.get(context.view, (), slot.key()))
        .transpose()?;
    versions.flatten().map(|versions| show(context, versions)).transpose()
}

pub fn id_of(project: SpaceId, task: Option<RecordId>, agent: &str) -> RecordId {
    Slot { task, agent: agent.into() }.id(project)
}

/// Writes an imported one.
pub fn restore(
    draft: &mut Draft,
    project: SpaceId,
    (task, agent): (Option<RecordId>, &str),
    version: u64,
    notes: &DraftNotes,
) {
    let notes = Some(draft.text(id_of(project, task, agent), notes));
    draft.fact(&DraftSaved { slot: Slot { task, agent: agent.into() }, version, notes });
}

pub fn own(context: &Context<'_>, task: Option<RecordId>) -> Result<Option<WorkDraft>> {
    DRAFTS
        .get(context.view, (), (task, context.agent))?
        .map(|versions| show(context, versions))
        .transpose()
}

pub fn save_work_draft(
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
    let version = current.map_or(0, |version| version.saturating_add(1));
    let notes = writing.text(slot.id(context.view.space()), &input.notes);
    let task = slot.task;
    writing.fact(&DraftSaved { slot, version, notes: Some(notes) });
    Ok(task)
}

pub fn saved_draft(context: &Context<'_>, task: Option<RecordId>) -> Result<WorkDraft> {
    own(context, task)?.ok_or_else(no_draft)
}

fn no_draft() -> OpError {
    OpError::new(
        Code::NotFound,
        "this agent has no such draft for that taskId",
        hint!("{} shows its drafts.", GetWorkDrafts),
    )
}

pub fn get_work_drafts(context: &Context<'_>, input: GetWorkDrafts) -> Result<Drafts> {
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
    draft.fact(&DraftSaved { slot, version: 0, notes: None });
    Ok(())
}

pub fn discard_work_draft(
    context: &Context<'_>,
    writing: &mut Writing,
    input: DiscardWorkDraft,
) -> Result<(Option<RecordId>, Timestamp)> {
    let task = tasks::find_id(context.view, input.task_id.as_ref())?;
    discard(context, writing, task, None, input.expected_version)?;
    Ok((task, context.now))
}

pub fn discarded(
    context: &Context<'_>,
    (task_id, discarded_at): (Option<RecordId>, Timestamp),
) -> Result<DiscardedDraft> {
    Ok(DiscardedDraft {
        project_id: context.view.space(),
        actor_id: context.agent.to_owned(),
        task_id,
        discarded_at,
    })
}

/// Settles a conflict by saving again the version that `entry` wrote.
pub fn keep(view: View<'_>, draft: &mut Draft, id: RecordId, entry: Order) -> Result<()> {
    for saved in view
        .entry(entry.entry())?
        .facts::<DraftSaved>()
        .filter(|saved| saved.slot.id(view.space()) == id)
    {
        let versions = DRAFTS.get(view, (), saved.slot.key())?.unwrap_or_default();
        draft.fact(&DraftSaved { version: version(&versions).saturating_add(1), ..saved });
    }
    Ok(())
}
