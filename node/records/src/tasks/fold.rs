//! The row of each task, and the shelves that list them.

use std::collections::BTreeSet;

use malote_api::{
    OpName,
    input::Id,
    tasks::{ListTasks, TaskStatus, contract::Priority},
};
use malote_store::{
    Applied, Key, Order, Projection, RecordId, Result, Scan, State, Table, Timestamp, View,
};
use serde::{Deserialize, Serialize};

use super::{
    contract, cycles,
    facts::{TaskAction, TaskCreated, TaskEdited, TaskStepped},
    finished, lease,
    lifecycle::{self, Lifecycle},
};
use crate::{imports, sorted_rows::SortedRows};

/// By id.
const TASKS: Table<TaskRow> = Table::new("tasks");
/// By dependency and dependent.
pub(super) const DEPENDENTS: Table<RecordId> = Table::new("task.dependents");
const SHELVES: SortedRows<RecordId> = SortedRows::new("task.shelves", "task.counts");

#[derive(Clone, Serialize, Deserialize)]
pub struct TaskRow {
    pub id: RecordId,
    /// Absent only if a faulty device wrote about a task that nobody made.
    pub created: Option<(Order, Timestamp)>,
    /// The entries that touch it, less automatic renewals.
    touches: u64,
    pub life: Lifecycle,
    pub priority: Priority,
    pub dependencies: Vec<RecordId>,
    /// Whether a dependency is not done.
    pub waiting: bool,
}

/// A list of tasks, oldest first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TaskShelf {
    All,
    Status(TaskStatus),
    /// To do, with every dependency done. The most urgent come first.
    Ready,
}

impl Key for TaskShelf {
    fn write(&self, key: &mut Vec<u8>) {
        key.push(match *self {
            Self::All => 0,
            Self::Ready => 1,
            Self::Status(status) => 2 + status as u8,
        });
    }
}

impl TaskShelf {
    pub fn count(self, view: View<'_>) -> Result<u64> {
        SHELVES.count(view, self)
    }

    pub fn scan(self, view: View<'_>) -> Scan<'_, RecordId, State> {
        SHELVES.scan(view, self)
    }
}

impl TaskRow {
    pub fn version(&self) -> u64 {
        self.touches.saturating_sub(1)
    }

    /// Its key within a shelf.
    pub fn rank(&self, shelf: TaskShelf) -> Vec<u8> {
        let urgency = (shelf == TaskShelf::Ready).then_some(self.priority as u8);
        (urgency, self.created.map(|(order, _)| order), self.id).to_bytes()
    }

    fn places(&self) -> Vec<(TaskShelf, Vec<u8>)> {
        let ready =
            (self.life.status == TaskStatus::Todo && !self.waiting).then_some(TaskShelf::Ready);
        let shelves =
            [TaskShelf::All, TaskShelf::Status(self.life.status)].into_iter().chain(ready);
        shelves.filter(|_| self.created.is_some()).map(|shelf| (shelf, self.rank(shelf))).collect()
    }
}

pub fn row(view: View<'_>, id: RecordId) -> Result<Option<TaskRow>> {
    view.get(TASKS, id)
}

pub fn find(view: View<'_>, id: &Id, field: &str) -> malote_api::Result<TaskRow> {
    id.find(view, TASKS, field, OpName::of::<ListTasks>())
}

/// The task of an optional `taskId`.
pub fn find_id(view: View<'_>, given: Option<&Id>) -> malote_api::Result<Option<RecordId>> {
    given.map(|id| Ok(find(view, id, "taskId")?.id)).transpose()
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> Result<()> {
    let Applied { entry, origin, fields, late } = applied;
    lease::fold(state, applied);
    let is_backfill = imports::is_backfill(entry);
    let created: BTreeSet<RecordId> = entry.facts().map(|TaskCreated { task }| task).collect();
    let changed: BTreeSet<RecordId> = fields
        .iter()
        .filter(|field| field.kind == contract::KIND)
        .map(|field| field.record)
        .collect();
    let mut steps: Vec<TaskStepped> = entry.facts().collect();
    steps.retain(|step| !(*late && matches!(step.action, TaskAction::Claim { .. })));
    let named =
        entry.facts().map(|TaskEdited { task }| task).chain(steps.iter().map(|step| step.task));
    for id in named.chain(created.iter().chain(&changed).copied()).collect::<BTreeSet<_>>() {
        let old = row(state.view(), id)?.unwrap_or_else(|| TaskRow {
            id,
            created: None,
            touches: 0,
            life: Lifecycle::default(),
            priority: Priority::default(),
            dependencies: Vec::new(),
            waiting: false,
        });
        let counts = created.contains(&id) || !is_backfill;
        let mut new = TaskRow { touches: old.touches + u64::from(counts), ..old.clone() };
        if created.contains(&id) && old.created.is_none_or(|(first, _)| origin.order < first) {
            new.created = Some((origin.order, origin.time));
        }
        if changed.contains(&id) {
            let record = state.view().record(id)?;
            new.priority = record.get(contract::PRIORITY).unwrap_or_default();
            new.dependencies = record.get(contract::DEPENDENCIES).unwrap_or_default();
        }
        if let Some(at) = steps.iter().position(|step| step.task == id) {
            new.life = lifecycle::step(state, id, origin, steps.swap_remove(at).action)?;
        }
        let rewired =
            fields.iter().any(|field| field.record == id && field.name == contract::DEPENDENCIES);
        replace(state, &old, new, rewired)?;
    }
    Ok(())
}

/// Stores a changed row, and updates all that follows from it.
fn replace(state: &mut Projection<'_>, old: &TaskRow, new: TaskRow, rewired: bool) -> Result<()> {
    let id = new.id;
    let finished = (old.life.status == TaskStatus::Done) != (new.life.status == TaskStatus::Done);
    if rewired {
        old.dependencies.iter().for_each(|dependency| state.remove(DEPENDENTS, (dependency, id)));
        new.dependencies.iter().for_each(|dependency| state.put(DEPENDENTS, (dependency, id), &id));
    }
    finished::update(state, &new)?;
    shelve(state, old, new, rewired)?;
    if finished {
        for dependent in state.view().scan(DEPENDENTS, id).all()? {
            let row = state.view().require(TASKS, dependent)?;
            shelve(state, &row, row.clone(), true)?;
        }
    }
    if rewired { cycles::update(state, id) } else { Ok(()) }
}

fn shelve(
    state: &mut Projection<'_>,
    old: &TaskRow,
    mut new: TaskRow,
    check_dependencies: bool,
) -> Result<()> {
    if check_dependencies {
        state.put(TASKS, new.id, &new);
        new.waiting = first_unmet(state.view(), &new)?.is_some();
    }
    let before = old.places();
    let after = new.places();
    for (shelf, rank) in before.iter().filter(|place| !after.contains(place)) {
        SHELVES.remove(state, shelf, rank.as_slice())?;
    }
    for (shelf, rank) in after.iter().filter(|place| !before.contains(place)) {
        SHELVES.put(state, shelf, rank.as_slice(), &new.id)?;
    }
    state.put(TASKS, new.id, &new);
    Ok(())
}

pub(super) fn first_unmet(view: View<'_>, task: &TaskRow) -> Result<Option<RecordId>> {
    for &dependency in &task.dependencies {
        if row(view, dependency)?.is_none_or(|row| row.life.status != TaskStatus::Done) {
            return Ok(Some(dependency));
        }
    }
    Ok(None)
}
