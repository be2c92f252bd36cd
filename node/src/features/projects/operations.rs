use malote_store::{Prose, RecordId, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Edited, Project, field, linking, trash};
use crate::{
    Operation,
    context::{Context, Writing},
    error::Result,
    features::{
        checkpoints::{self, Checkpoint},
        governance,
        mail::{self, Message},
        tasks::{self, Task},
    },
    input::MAX_TITLE,
    page::{self, Window},
};

pub(crate) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("list_projects", list_projects).across_projects(),
        Operation::write("create_project", create_project, project).without_project(),
        Operation::read("get_project", get_project),
        Operation::write("update_project", update_project, project),
        Operation::write("delete_project", trash::delete_project, trash::deleted)
            .audited("project.deleted", "")
            .for_owner()
            .destructive(),
        Operation::read("list_trash", trash::list_trash).across_projects(),
        Operation::write("restore_project", trash::restore_project, trash::restored)
            .audited("project.restored", "")
            .across_projects()
            .for_owner(),
        Operation::write("link_folder", linking::link_folder, linking::linked_folder)
            .without_project()
            .for_owner()
            .open_to(crate::operation::Audience::ThisMachine),
        Operation::write("unlink_folder", linking::unlink_folder, |_, unlinked| Ok(unlinked))
            .without_project()
            .for_owner()
            .open_to(crate::operation::Audience::ThisMachine),
    ]
}

fn project(context: &Context<'_>, (): ()) -> Result<Project> {
    super::show(context)
}

/// List the projects on this device.
#[derive(Deserialize, JsonSchema)]
struct ListProjects {
    #[serde(flatten)]
    window: Window,
}

fn list_projects(context: &Context<'_>, input: ListProjects) -> Result<Vec<Project>> {
    input.window.list(context, super::all(context.view)?.into_iter().map(Ok), |id| {
        super::show(&context.in_project(id))
    })
}

/// Make a project that is tied to no repository. For a repository's, the person runs
/// `malote init`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CreateProject {
    #[schemars(length(max = MAX_TITLE))]
    name: String,
    objective: String,
    /// Kept on this device, for display.
    #[schemars(length(min = 0, max = 4096))]
    workspace_path: Option<String>,
}

fn create_project(_: &Context<'_>, writing: &mut Writing, input: CreateProject) -> Result<()> {
    let project = writing.new_id().into();
    writing.space = project;
    super::found(writing, project, &input.name, input.workspace_path);
    super::set_objective(writing, project, &input.objective);
    governance::charter::found(writing, project, &input.objective);
    Ok(())
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Edits {
    #[schemars(length(max = MAX_TITLE))]
    pub name: Option<String>,
    /// What the project is for. Every brief opens with it.
    pub objective: Option<String>,
}

impl Edits {
    pub fn changes(&self, context: &Context<'_>) -> Result<bool> {
        let project = super::show(context)?;
        Ok(self.name.as_ref().is_some_and(|name| *name != project.name)
            || self.objective.as_ref().is_some_and(|objective| *objective != project.objective))
    }

    pub fn draft(mut self, context: &Context<'_>, writing: &mut Writing) -> Result<()> {
        if context.caller.role < Role::Owner && governance::charter::current(context)?.is_some() {
            let current = super::show(context)?.objective;
            if let Some(objective) = self.objective.take().filter(|given| *given != current) {
                governance::charter::propose_objective(context, writing, objective);
            }
        }
        let project = context.view.space();
        let record = context.view.record(RecordId(project.0))?;
        let mut edited = false;
        for (name, given) in [("name", self.name), ("objective", self.objective)] {
            let settled =
                record.get::<Prose<String>>(name).filter(|_| record.values(name).len() == 1);
            let is_outdated = name == "objective"
                && governance::charter::objective_after(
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
            writing.fact(&Edited {});
        }
        Ok(())
    }
}

/// Rename a project, or set its objective. Once it has a charter, an agent's objective waits for
/// the person's approval.
#[derive(Deserialize, JsonSchema)]
struct UpdateProject {
    #[serde(flatten)]
    edits: Edits,
}

fn update_project(
    context: &Context<'_>,
    writing: &mut Writing,
    input: UpdateProject,
) -> Result<()> {
    input.edits.draft(context, writing)
}

/// Get a project with its tasks, checkpoints and messages. Of a list too long to fit, the newest
/// are kept and the rest counted.
#[derive(Deserialize, JsonSchema)]
struct GetProject {
    /// For each list.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Snapshot {
    project: Project,
    tasks: Vec<Task>,
    checkpoints: Vec<Checkpoint>,
    messages: Vec<Message>,
    omitted: Omitted,
}

#[derive(Serialize, JsonSchema)]
struct Omitted {
    tasks: u64,
    checkpoints: u64,
    messages: u64,
}

fn get_project(context: &Context<'_>, input: GetProject) -> Result<Snapshot> {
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
    let omitted = Omitted { tasks: tasks.1, checkpoints: checkpoints.1, messages: messages.1 };
    Ok(Snapshot {
        project: super::show(context)?,
        tasks: tasks.0,
        checkpoints: checkpoints.0,
        messages: messages.0,
        omitted,
    })
}
