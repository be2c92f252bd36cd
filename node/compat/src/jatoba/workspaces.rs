//! Making, listing and selecting projects by `workspace/slug`.

use malote_api::{
    Op, Result,
    input::{MAX_NAME, MAX_TITLE},
    page::Window,
    projects::{ProjectEdits, WorkspaceProject},
};
use malote_records::{
    Context, Writing,
    projects::{
        self, CREATIONS, ProjectCreated, field, linked, required_slug, trash,
        workspaces::{
            ADDRESS, DEFAULT_WORKSPACE, ProjectAddress, SELECTIONS, Selection, address, selector,
        },
    },
};
use malote_store::{RecordId, SpaceId, Timestamp, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shapes;

/// Make a project, or update the one with that workspace and slug. For a repository's, the person
/// runs `malote init`.
#[derive(Deserialize, JsonSchema)]
pub struct ProjectCreate {
    #[schemars(length(max = MAX_TITLE))]
    name: String,
    #[schemars(length(max = MAX_TITLE))]
    slug: Option<String>,
    description: Option<String>,
    /// Defaults to principal.
    #[schemars(length(max = MAX_NAME))]
    workspace: Option<String>,
}

impl Op for ProjectCreate {
    const NAME: &str = "project_create";
    type Output = WorkspaceProject;
}

/// The same on devices that are apart. After a deletion, the address starts its next generation.
fn id_for(view: View<'_>, address: &ProjectAddress) -> Result<SpaceId> {
    let mut generation = 0u32;
    loop {
        let id = RecordId::derived("addressed project", &(address, generation)).into();
        if !trash::is_deleted(view.of(id))? && view.of(id).scan(CREATIONS, ()).first()?.is_none() {
            return Ok(id);
        }
        generation += 1;
    }
}

pub fn project_create(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ProjectCreate,
) -> Result<()> {
    let wanted = ProjectAddress {
        workspace: required_slug(
            "workspace",
            input.workspace.as_deref().unwrap_or(DEFAULT_WORKSPACE),
        )?,
        slug: required_slug("slug", input.slug.as_ref().unwrap_or(&input.name))?,
    };
    let mut edits = ProjectEdits { name: None, objective: input.description };
    for id in projects::all(context.view)? {
        if address(context.view.of(id))? != wanted {
            continue;
        }
        if projects::name(context.view.of(id))? != input.name {
            let address = writing.text(RecordId(id.0), &wanted);
            writing.set(field(id, ADDRESS), &address);
            edits.name = Some(input.name);
        }
        writing.space = id;
        return projects::operations::draft_edits(edits, &context.in_project(id), writing);
    }
    let id = id_for(context.view, &wanted)?;
    let name = writing.text(RecordId(id.0), &input.name);
    let address = writing.text(RecordId(id.0), &wanted);
    writing.fact(&ProjectCreated { name, source: Default::default(), address: Some(address) });
    writing.space = id;
    projects::operations::draft_edits(edits, &context.in_project(id), writing)
}

pub fn created(context: &Context<'_>, (): ()) -> Result<WorkspaceProject> {
    shapes::project(context)
}

/// List the projects of all workspaces, the last updated first.
#[derive(Deserialize, JsonSchema)]
pub struct ProjectList {
    #[serde(flatten)]
    window: Window,
}

impl Op for ProjectList {
    const NAME: &str = "project_list";
    type Output = Vec<WorkspaceProject>;
}

pub fn project_list(context: &Context<'_>, input: ProjectList) -> Result<Vec<WorkspaceProject>> {
    let all = projects::all(context.view)?
        .into_iter()
        .rev()
        .map(|id| shapes::project(&context.in_project(id)));
    let mut all = all.collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|project| std::cmp::Reverse(project.updated_at));
    input.window.list(context, all.into_iter().map(Ok), Ok)
}

/// Choose the project of this actor's later calls that name none, on this device.
#[derive(Deserialize, JsonSchema)]
pub struct ProjectSelect {}

impl Op for ProjectSelect {
    const NAME: &str = "project_select";
    type Output = Selected;
}

#[derive(Serialize, JsonSchema)]
pub struct Selected {
    actor_key: String,
    project_id: SpaceId,
    selected_at: Timestamp,
    project: WorkspaceProject,
}

pub fn project_select(
    context: &Context<'_>,
    writing: &mut Writing,
    _: ProjectSelect,
) -> Result<()> {
    let made_in = linked(context.view, &context.caller.workplace)?.map(|(_, project)| project);
    let selection = Selection {
        project: context.view.space(),
        made_in,
        session: context.caller.mcp,
        time: context.now,
    };
    writing.put_local(
        SpaceId::DEVICE,
        SELECTIONS,
        selector(context.caller, context.agent).as_str(),
        &selection,
    );
    Ok(())
}

pub fn selected(context: &Context<'_>, (): ()) -> Result<Selected> {
    Ok(Selected {
        actor_key: context.agent.to_owned(),
        project_id: context.view.space(),
        selected_at: context.now,
        project: shapes::project(context)?,
    })
}
