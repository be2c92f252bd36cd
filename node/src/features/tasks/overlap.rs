//! What a holder means to touch, and warnings when two mean to write the same thing.

use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Shelf, Status, TaskRow, lease::Lease, row};
use crate::{context::Context, error::Result, features::fields, input::short, language::say};

const MOST_OVERLAPS: usize = 50;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Intent {
    pub objective: String,
    #[serde(default)]
    areas: Vec<Area>,
    #[serde(default)]
    expected_outputs: Vec<String>,
    #[serde(default)]
    planned_checks: Vec<String>,
}

impl Intent {
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.areas
            .iter()
            .filter(|area| area.kind == AreaKind::FilePath)
            .map(|area| area.locator.clone())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
struct Area {
    kind: AreaKind,
    locator: String,
    access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum AreaKind {
    FilePath,
    ContentItem,
    DesignAsset,
    Dataset,
    ExternalSystem,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Access {
    Read,
    Write,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Overlap {
    pub other_task_id: RecordId,
    other_task_title: String,
    other_agent: String,
    locator: String,
    kind: AreaKind,
    pub explanation: String,
}

/// An area that is written, as the parts by which it is compared.
struct Written {
    area: Area,
    parts: Vec<String>,
}

impl Written {
    fn new(area: Area) -> Self {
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

fn written(context: &Context<'_>, task: &TaskRow) -> Result<Vec<Written>> {
    let intent = task.life.intent.map(|prose| context.view.read(prose)).transpose()?.flatten();
    Ok(intent
        .into_iter()
        .flat_map(|intent| intent.areas)
        .filter(|area| area.access == Access::Write)
        .map(Written::new)
        .collect())
}

pub(crate) fn overlaps(context: &Context<'_>, task: &TaskRow) -> Result<Vec<Overlap>> {
    let (view, mine, mut found) = (context.view, written(context, task)?, Vec::new());
    if mine.is_empty() {
        return Ok(found);
    }
    for other in Shelf::Status(Status::InProgress).scan(view).backwards().all()? {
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
            found.push(Overlap {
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
