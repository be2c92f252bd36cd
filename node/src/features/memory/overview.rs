//! A project at a glance, within a budget of items.

use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    records::Kind,
    repositories::{self, Repository},
    shapes::{self, Checkpoint, Decision, Memory, Narrowing, Shape, Show, Task, Trouble, required},
    shelves,
};
use crate::{
    context::{Context, ERASED},
    core::{Machine, Scope},
    error::Result,
    features::{
        code::{self, Excerpt},
        projects::workspaces::{self, Project},
    },
    operation::Later,
};

const MOST_OF_A_KIND: usize = 20;
const MOST_STRUCTURE: usize = 10;

/// Get a project's repositories, newest tasks, decisions, errors and checkpoints, and its most
/// important memories, in that order until max_items is spent.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ProjectContext {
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

#[derive(Serialize, JsonSchema)]
pub(super) struct Overview {
    project: Project,
    repositories: Vec<Repository>,
    recent_tasks: Vec<Task>,
    decisions: Vec<Decision>,
    errors: Vec<Trouble>,
    checkpoints: Vec<Checkpoint>,
    important_memories: Vec<Memory>,
    #[serde(skip_serializing_if = "Option::is_none")]
    structural_context: Option<Excerpt>,
}

struct Budget<'a> {
    context: &'a Context<'a>,
    only: Narrowing,
    left: usize,
}

impl Budget<'_> {
    fn spend<T>(&mut self, mut items: Vec<T>, most: usize) -> Vec<T> {
        items.truncate(most.min(self.left));
        self.left -= items.len();
        items
    }

    fn newest<T: Shape>(
        &mut self,
        kind: Kind,
        most: Option<usize>,
        show: Show<T>,
    ) -> Result<Vec<T>> {
        let most = most.unwrap_or(10).min(MOST_OF_A_KIND);
        Ok(self.spend(self.only.newest(self.context, kind, most, show)?, most))
    }
}

fn most_important(context: &Context<'_>, repository: Option<RecordId>) -> Result<Vec<Memory>> {
    let ids = shelves::most_important(context.view, repository).values()?;
    let all = ids.map(|id| required(shapes::memory(context, id?)));
    all.filter(|found| !found.as_ref().is_ok_and(|it| it.content == ERASED)).take(10).collect()
}

pub(super) fn project_context(
    machine: &mut Machine,
    scope: Scope,
    input: ProjectContext,
) -> Result<Later<Overview>> {
    let (overview, site, left) = machine.within(&scope, |context| {
        let repository = repositories::find(context, input.repository_id.as_deref())?;
        let only = Narrowing { repository, ..Narrowing::default() };
        let mut budget = Budget { context, only, left: input.max_items.unwrap_or(50) };
        let shown = repository.map_or_else(|| repositories::all(context), |id| Ok(vec![id]))?;
        let shown = budget.spend(shown, 10).into_iter().map(|id| repositories::show(context, id));
        let overview = Overview {
            project: workspaces::show(context)?,
            repositories: shown.collect::<Result<_>>()?,
            recent_tasks: budget.newest(Kind::Task, input.max_tasks, shapes::task)?,
            decisions: budget.newest(
                Kind::Decision,
                input.max_decisions,
                shapes::current_decision,
            )?,
            errors: budget.newest(Kind::Error, input.max_errors, shapes::error)?,
            checkpoints: budget.newest(Kind::Checkpoint, Some(5), shapes::checkpoint)?,
            important_memories: budget.spend(most_important(context, repository)?, 10),
            structural_context: None,
        };
        let is_wanted = input.include_structural && budget.left > 0;
        Ok((overview, is_wanted.then(|| code::Site::of(context, repository)), budget.left))
    })?;
    let Some(site) = site else { return Ok(Later::Now(overview)) };
    let (graphs, most) = (machine.code.clone(), left.min(MOST_STRUCTURE));
    let question = code::question(input.query.unwrap_or_default(), 1, most, MOST_STRUCTURE);
    Ok(Later::off_thread(move || {
        Ok(Overview { structural_context: Some(graphs.ask(&site, &question)), ..overview })
    }))
}
