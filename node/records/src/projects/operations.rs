//! Making, editing and reading projects.

use malote_api::{
    Result, page,
    projects::{
        CreateProject, GetProject, ListProjects, OmittedCounts, Project, ProjectDetails,
        ProjectEdits, UpdateProject,
    },
};
use malote_store::{Prose, RecordId, Role};
use serde::Serialize;

use super::{ProjectEdited, field};
use crate::{Context, Writing, checkpoints, governance::charter, mail, tasks};

pub fn project(context: &Context<'_>, (): ()) -> Result<Project> {
    super::show(context)
}

pub fn list_projects(context: &Context<'_>, input: ListProjects) -> Result<Vec<Project>> {
    input.window.list(context, super::all(context.view)?.into_iter().map(Ok), |id| {
        super::show(&context.in_project(id))
    })
}

pub fn create_project(_: &Context<'_>, writing: &mut Writing, input: CreateProject) -> Result<()> {
    let project = writing.new_id().into();
    writing.space = project;
    super::found(writing, project, &input.name, input.workspace_path);
    super::set_objective(writing, project, &input.objective);
    charter::found(writing, project, &input.objective);
    Ok(())
}

pub(super) fn is_a_change(context: &Context<'_>, edits: &ProjectEdits) -> Result<bool> {
    let project = super::show(context)?;
    Ok(edits.name.as_ref().is_some_and(|name| *name != project.name)
        || edits.objective.as_ref().is_some_and(|objective| *objective != project.objective))
}

pub fn draft_edits(
    mut edits: ProjectEdits,
    context: &Context<'_>,
    writing: &mut Writing,
) -> Result<()> {
    if context.caller.role < Role::Owner && charter::current(context)?.is_some() {
        let current = super::show(context)?.objective;
        if let Some(objective) = edits.objective.take().filter(|given| *given != current) {
            charter::propose_objective(context, writing, objective);
        }
    }
    let project = context.view.space();
    let record = context.view.record(RecordId(project.0))?;
    let mut edited = false;
    for (name, given) in [("name", edits.name), ("objective", edits.objective)] {
        let settled = record.get::<Prose<String>>(name).filter(|_| record.values(name).len() == 1);
        let is_outdated = name == "objective"
            && charter::objective_after(
                context.view,
                record.values(name).last().map(|value| value.0),
            )?
            .is_some();
        if given.is_some() && (is_outdated || given != context.optional_text(settled)?) {
            let text = writing.text(RecordId(project.0), &given);
            writing.set(field(project, name), &text);
            edited = true;
        }
    }
    if edited {
        writing.fact(&ProjectEdited {});
    }
    Ok(())
}

pub fn update_project(
    context: &Context<'_>,
    writing: &mut Writing,
    input: UpdateProject,
) -> Result<()> {
    draft_edits(input.edits, context, writing)
}

pub fn get_project(context: &Context<'_>, input: GetProject) -> Result<ProjectDetails> {
    fn newest<T: Serialize>(
        context: &Context<'_>,
        limit: Option<usize>,
        (total, items): (u64, impl Iterator<Item = Result<T>>),
    ) -> Result<(Vec<T>, u64)> {
        let (mut items, _) = page::fill(items, limit.unwrap_or(usize::MAX), context.room() / 3)?;
        items.reverse();
        let omitted = total - items.len() as u64;
        Ok((items, omitted))
    }
    let tasks = newest(context, input.limit, tasks::newest_first(context)?)?;
    let checkpoints = newest(context, input.limit, checkpoints::newest_first(context, None)?)?;
    let messages = newest(context, input.limit, mail::newest_first(context)?)?;
    let omitted =
        OmittedCounts { tasks: tasks.1, checkpoints: checkpoints.1, messages: messages.1 };
    Ok(ProjectDetails {
        project: super::show(context)?,
        tasks: tasks.0,
        checkpoints: checkpoints.0,
        messages: messages.0,
        omitted,
    })
}
