//! What a holder means to touch, and warnings when two mean to write the same thing.

use malote_api::{
    Result,
    input::short,
    tasks::{
        TaskStatus,
        overlap::{AreaAccess, AreaKind, TaskOverlap, WorkArea},
    },
};
use malote_base::say;

use super::{
    fold::{TaskRow, TaskShelf, row},
    lease::Lease,
};
use crate::{Context, fields};

const MOST_OVERLAPS: usize = 50;

/// An area that is written, as the parts by which it is compared.
struct WrittenArea {
    area: WorkArea,
    parts: Vec<String>,
}

impl WrittenArea {
    fn new(area: WorkArea) -> Self {
        let parts = match area.kind {
            AreaKind::FilePath => area
                .locator
                .split(['/', '\\'])
                .filter(|part| !matches!(*part, "" | "."))
                .map(str::to_lowercase)
                .collect(),
            _ => vec![area.locator.clone()],
        };
        Self { area, parts }
    }

    fn meets(&self, other: &Self) -> bool {
        self.area.kind == other.area.kind
            && self.parts.iter().zip(&other.parts).all(|(mine, theirs)| mine == theirs)
    }
}

fn written(context: &Context<'_>, task: &TaskRow) -> Result<Vec<WrittenArea>> {
    let intent = task.life.intent.map(|prose| context.view.read(prose)).transpose()?.flatten();
    Ok(intent
        .into_iter()
        .flat_map(|intent| intent.areas)
        .filter(|area| area.access == AreaAccess::Write)
        .map(WrittenArea::new)
        .collect())
}

pub fn overlaps(context: &Context<'_>, task: &TaskRow) -> Result<Vec<TaskOverlap>> {
    let view = context.view;
    let mine = written(context, task)?;
    let mut found = Vec::new();
    if mine.is_empty() {
        return Ok(found);
    }
    for other in TaskShelf::Status(TaskStatus::InProgress).scan(view).backwards().all()? {
        let Some(other) =
            row(view, other)?.filter(|other| other.id != task.id && other.life.intent.is_some())
        else {
            continue;
        };
        let Some(lease) = Lease::active(context, &other)? else { continue };
        let theirs = written(context, &other)?;
        let clashes = mine
            .iter()
            .filter_map(|mine| Some((mine, theirs.iter().find(|theirs| mine.meets(theirs))?)));
        for (mine, theirs) in clashes {
            if found.len() == MOST_OVERLAPS {
                context.note(say!(
                    context.language,
                    "Task {:.8} has more overlaps than the {MOST_OVERLAPS} that are listed.",
                    "A tarefa {:.8} tem mais sobreposições que as {MOST_OVERLAPS} listadas.",
                    task.id
                ));
                return Ok(found);
            }
            found.push(TaskOverlap {
                other_task_id: other.id,
                other_task_title: fields::title(view, &view.record(other.id)?)?,
                other_agent: lease.claim.origin.agent.clone(),
                locator: mine.area.locator.clone(),
                kind: mine.area.kind,
                explanation: say!(
                    context.language,
                    "{} also means to write {}, for task {}",
                    "{} também pretende escrever {}, na tarefa {}",
                    lease.holder(context)?,
                    theirs.area.locator,
                    short(other.id)
                ),
            });
        }
    }
    Ok(found)
}
