//! A project at a glance, within a budget of items.

use malote_api::{
    Op, Result,
    code::CodeExcerpt,
    memory::{
        repositories::ProjectRepository,
        shapes::{Memory, MemoryCheckpoint, MemoryDecision, MemoryTask, RecordedError},
    },
    projects::WorkspaceProject,
};
use malote_records::{
    Context,
    context::ERASED,
    memory::{self, MemoryKind, repositories, shapes::required},
};
use malote_services::{CallScope, Later, Machine, code};
use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    narrowing::{Narrowing, Shape, Show},
    shapes,
};

const MOST_OF_A_KIND: usize = 20;
const MOST_STRUCTURE: usize = 10;

/// Get a project's repositories, newest tasks, decisions, errors and checkpoints, and its most
/// important memories, in that order until max_items is spent.
#[derive(Deserialize, JsonSchema)]
pub struct ProjectContext {
    #[serde(rename = "repositoryId")]
    repository_id: Option<String>,
    /// Defaults to 50.
    #[schemars(range(min = 1))]
    max_items: Option<usize>,
    /// These three default to 10, and give at most 20.
    #[schemars(range(min = 1))]
    max_tasks: Option<usize>,
    #[schemars(range(min = 1))]
    max_decisions: Option<usize>,
    #[schemars(range(min = 1))]
    max_errors: Option<usize>,
    /// Also the part of the code graph around query.
    #[serde(default)]
    include_structural: bool,
    query: Option<String>,
}

impl Op for ProjectContext {
    const NAME: &str = "project_context";
    type Output = ProjectContextResult;
}

#[derive(Serialize, JsonSchema)]
pub struct ProjectContextResult {
    project: WorkspaceProject,
    repositories: Vec<ProjectRepository>,
    recent_tasks: Vec<MemoryTask>,
    decisions: Vec<MemoryDecision>,
    errors: Vec<RecordedError>,
    checkpoints: Vec<MemoryCheckpoint>,
    important_memories: Vec<Memory>,
    #[serde(skip_serializing_if = "Option::is_none")]
    structural_context: Option<CodeExcerpt>,
}

struct ItemBudget<'a> {
    context: &'a Context<'a>,
    only: Narrowing,
    left: usize,
}

impl ItemBudget<'_> {
    fn spend<T>(&mut self, mut items: Vec<T>, most: usize) -> Vec<T> {
        items.truncate(most.min(self.left));
        self.left -= items.len();
        items
    }

    fn newest<T: Shape>(
        &mut self,
        kind: MemoryKind,
        most: Option<usize>,
        show: Show<T>,
    ) -> Result<Vec<T>> {
        let most = most.unwrap_or(10).min(MOST_OF_A_KIND);
        Ok(self.spend(self.only.newest(self.context, kind, most, show)?, most))
    }
}

fn most_important(context: &Context<'_>, repository: Option<RecordId>) -> Result<Vec<Memory>> {
    let ids = memory::most_important(context.view, repository).values()?;
    let all = ids.map(|id| required(memory::memory(context, id?)));
    all.filter(|found| !found.as_ref().is_ok_and(|it| it.content == ERASED)).take(10).collect()
}

pub fn project_context(
    machine: &mut Machine,
    scope: CallScope,
    input: ProjectContext,
) -> Result<Later<ProjectContextResult>> {
    let (overview, site, left) = machine.within(&scope, |context| {
        let repository = memory::find_repository(context, input.repository_id.as_deref())?;
        let only = Narrowing { repository, ..Narrowing::default() };
        let mut budget = ItemBudget { context, only, left: input.max_items.unwrap_or(50) };
        let shown = repository.map_or_else(|| repositories::all(context), |id| Ok(vec![id]))?;
        let shown = budget.spend(shown, 10).into_iter().map(|id| repositories::show(context, id));
        let overview = ProjectContextResult {
            project: shapes::project(context)?,
            repositories: shown.collect::<Result<_>>()?,
            recent_tasks: budget.newest(MemoryKind::Task, input.max_tasks, shapes::task)?,
            decisions: budget.newest(
                MemoryKind::Decision,
                input.max_decisions,
                shapes::current_decision,
            )?,
            errors: budget.newest(MemoryKind::Error, input.max_errors, memory::error)?,
            checkpoints: budget.newest(MemoryKind::Checkpoint, Some(5), shapes::checkpoint)?,
            important_memories: budget.spend(most_important(context, repository)?, 10),
            structural_context: None,
        };
        let is_wanted = input.include_structural && budget.left > 0;
        Ok((overview, is_wanted.then(|| code::Site::of(context, repository)), budget.left))
    })?;
    let Some(site) = site else { return Ok(Later::Now(overview)) };
    let graphs = machine.code.clone();
    let most = left.min(MOST_STRUCTURE);
    let question = code::question(input.query.unwrap_or_default(), 1, most, MOST_STRUCTURE);
    Ok(Later::off_thread(move || {
        Ok(ProjectContextResult {
            structural_context: Some(graphs.ask(&site, &question)),
            ..overview
        })
    }))
}
