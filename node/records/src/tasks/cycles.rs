//! Dependency cycles. A device refuses to make one, but two devices can each make half.
//!
//! The tasks of such a cycle all wait, and are one conflict until it is broken.

use std::collections::BTreeSet;

use malote_api::conflicts::ConflictKind;
use malote_store::{Draft, Field, Order, Projection, RecordId, Result, Table, View};

use super::{
    contract::{DEPENDENCIES, KIND},
    facts::TaskEdited,
    fold::{DEPENDENTS, row},
};
use crate::conflicts::{self, RivalVersion, Shown};

/// By task: all the tasks that it is in a cycle with, itself included.
const CYCLES: Table<BTreeSet<RecordId>> = Table::new("task.cycles");

/// All that `next` leads to from `start`, in one step or more.
fn reach(
    start: RecordId,
    next: impl Fn(RecordId) -> Result<Vec<RecordId>>,
) -> Result<BTreeSet<RecordId>> {
    let mut reached = BTreeSet::new();
    let mut queue = vec![start];
    while let Some(task) = queue.pop() {
        queue.extend(next(task)?.into_iter().filter(|&found| reached.insert(found)));
    }
    Ok(reached)
}

/// The tasks that wait for `task`, directly or not.
pub(super) fn dependents(view: View<'_>, task: RecordId) -> Result<BTreeSet<RecordId>> {
    reach(task, |task| view.scan(DEPENDENTS, task).all())
}

fn dependencies(view: View<'_>, task: RecordId) -> Result<Vec<RecordId>> {
    Ok(row(view, task)?.map(|row| row.dependencies).unwrap_or_default())
}

/// Empty if the task is in no cycle.
fn cycle_of(view: View<'_>, task: RecordId) -> Result<BTreeSet<RecordId>> {
    let waiting = dependents(view, task)?;
    reach(task, |task| {
        Ok(dependencies(view, task)?.into_iter().filter(|other| waiting.contains(other)).collect())
    })
}

/// Each task of a cycle, by when its dependencies were set.
fn by_age(view: View<'_>, cycle: &BTreeSet<RecordId>) -> Result<Vec<(Order, RecordId)>> {
    let mut tasks = Vec::new();
    for &task in cycle {
        tasks.extend(view.record(task)?.values(DEPENDENCIES).last().map(|value| (value.0, task)));
    }
    tasks.sort();
    Ok(tasks)
}

/// Brings the cycles up to date after a task's dependencies were set.
pub(super) fn update(state: &mut Projection<'_>, task: RecordId) -> Result<()> {
    let mut affected = state.view().get(CYCLES, task)?.unwrap_or_default();
    affected.extend(cycle_of(state.view(), task)?);
    while let Some(task) = affected.pop_first() {
        let cycle = cycle_of(state.view(), task)?;
        if cycle.is_empty() {
            state.remove(CYCLES, task);
            conflicts::set(state, task, "cycle", ConflictKind::DependencyCycle, None, Vec::new())?;
        }
        for (index, &member) in cycle.iter().enumerate() {
            affected.remove(&member);
            state.put(CYCLES, member, &cycle);
            // The conflict is filed under the first task alone.
            let mut versions = Vec::new();
            for (entry, task) in if index == 0 { by_age(state.view(), &cycle)? } else { Vec::new() }
            {
                let on = dependencies(state.view(), task)?
                    .into_iter()
                    .filter(|other| cycle.contains(other))
                    .collect();
                versions.push(RivalVersion {
                    entry,
                    value: Shown::Dependency { task, on },
                    stands: true,
                });
            }
            conflicts::set(state, member, "cycle", ConflictKind::DependencyCycle, None, versions)?;
        }
    }
    Ok(())
}

/// Drops the dependencies that a task has within its cycle.
pub fn break_cycle(view: View<'_>, draft: &mut Draft, task: RecordId) -> Result<()> {
    let cycle = view.get(CYCLES, task)?.unwrap_or_default();
    let outside: Vec<_> =
        dependencies(view, task)?.into_iter().filter(|other| !cycle.contains(other)).collect();
    draft.set(Field::new(KIND, task, DEPENDENCIES), &outside);
    draft.fact(&TaskEdited { task });
    Ok(())
}
