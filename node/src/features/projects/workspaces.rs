//! Projects as Jatobá Brain names them, `workspace/slug`, and the one that each actor has selected.

use malote_store::{Local, Prose, RecordId, SpaceId, Table, Timestamp, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CREATIONS, Created, field, linked, operations::Edits, required_slug, slug, trash};
use crate::{
    Caller, SessionId,
    context::{Context, Writing},
    error::Result,
    input::{MAX_NAME, MAX_TITLE},
    page::Window,
};

/// In the device's space, by actor.
const SELECTIONS: Table<Selection, Local> = Table::new("project.selections");
const DEFAULT_WORKSPACE: &str = "principal";
const ADDRESS: &str = "address";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Address {
    pub workspace: String,
    pub slug: String,
}

impl Address {
    pub fn workspace_id(&self) -> RecordId {
        RecordId::derived("workspace", &self.workspace)
    }
}

/// A project that was given none is in the default workspace, and its slug follows its name.
pub(crate) fn address(view: View<'_>) -> Result<Address> {
    let given: Option<Prose<Address>> = match view.record(RecordId(view.space().0))?.get(ADDRESS) {
        None => view.scan(CREATIONS, ()).first()?.and_then(|(_, created)| created.address),
        later => later,
    };
    match given.map(|prose| view.read(prose)).transpose()?.flatten() {
        Some(address) => Ok(address),
        None => {
            Ok(Address { workspace: DEFAULT_WORKSPACE.into(), slug: slug(&super::name(view)?) })
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Project {
    pub id: SpaceId,
    workspace_id: RecordId,
    pub workspace_slug: String,
    pub name: String,
    pub slug: String,
    /// Its objective.
    pub description: Option<String>,
    /// Always active.
    pub status: &'static str,
    created_at: Timestamp,
    updated_at: Timestamp,
}

pub(crate) fn show(context: &Context<'_>) -> Result<Project> {
    let (project, address) = (super::show(context)?, address(context.view)?);
    Ok(Project {
        id: project.id,
        workspace_id: address.workspace_id(),
        workspace_slug: address.workspace,
        name: project.name,
        slug: address.slug,
        description: Some(project.objective).filter(|text| !text.is_empty()),
        status: "active",
        created_at: project.created_at,
        updated_at: project.updated_at,
    })
}

/// Make a project, or update the one with that workspace and slug. For a repository's, the person
/// runs `malote init`.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ProjectCreate {
    #[schemars(length(max = MAX_TITLE))]
    name: String,
    #[schemars(length(max = MAX_TITLE))]
    slug: Option<String>,
    description: Option<String>,
    /// Defaults to principal.
    #[schemars(length(max = MAX_NAME))]
    workspace: Option<String>,
}

/// The same on devices that are apart. After a deletion, the address starts its next generation.
fn id_for(view: View<'_>, address: &Address) -> Result<SpaceId> {
    let mut generation = 0u32;
    loop {
        let id = RecordId::derived("addressed project", &(address, generation)).into();
        if !trash::is_deleted(view.of(id))? && view.of(id).scan(CREATIONS, ()).first()?.is_none() {
            return Ok(id);
        }
        generation += 1;
    }
}

pub(crate) fn project_create(
    context: &Context<'_>,
    writing: &mut Writing,
    input: ProjectCreate,
) -> Result<()> {
    let wanted = Address {
        workspace: required_slug(
            "workspace",
            input.workspace.as_deref().unwrap_or(DEFAULT_WORKSPACE),
        )?,
        slug: required_slug("slug", input.slug.as_ref().unwrap_or(&input.name))?,
    };
    let mut edits = Edits { name: None, objective: input.description };
    for id in super::all(context.view)? {
        if address(context.view.of(id))? != wanted {
            continue;
        }
        if super::name(context.view.of(id))? != input.name {
            let address = writing.text(RecordId(id.0), &wanted);
            writing.set(field(id, ADDRESS), &address);
            edits.name = Some(input.name);
        }
        writing.space = id;
        return edits.draft(&context.in_project(id), writing);
    }
    let id = id_for(context.view, &wanted)?;
    let (name, address) =
        (writing.text(RecordId(id.0), &input.name), writing.text(RecordId(id.0), &wanted));
    writing.fact(&Created { name, source: Default::default(), address: Some(address) });
    writing.space = id;
    edits.draft(&context.in_project(id), writing)
}

pub(crate) fn created(context: &Context<'_>, (): ()) -> Result<Project> {
    show(context)
}

/// List the projects of all workspaces, the last updated first.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ProjectList {
    #[serde(flatten)]
    window: Window,
}

pub(crate) fn project_list(context: &Context<'_>, input: ProjectList) -> Result<Vec<Project>> {
    let all = super::all(context.view)?.into_iter().rev().map(|id| show(&context.in_project(id)));
    let mut all = all.collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|project| std::cmp::Reverse(project.updated_at));
    input.window.list(context, all.into_iter().map(Ok), Ok)
}

#[derive(Serialize, Deserialize)]
struct Selection {
    project: SpaceId,
    /// The project of the folder that it was made in, and the connection that made it.
    made_in: Option<SpaceId>,
    session: Option<SessionId>,
    time: Timestamp,
}

/// A credential's selection is not that of a local agent with its name.
fn selector(caller: &Caller, actor: &str) -> String {
    caller.credential().map_or(actor.into(), |credential| format!("\n{}", credential.id))
}

/// What an actor selected. In a linked folder that must have been done there, and either on this
/// connection or under a name that the call gives, so that an old choice cannot misfile new work.
pub(crate) fn selection(
    view: View<'_>,
    caller: &Caller,
    actor: &str,
    is_named: bool,
) -> Result<Option<SpaceId>> {
    let Some(selection) =
        view.of(SpaceId::DEVICE).get(SELECTIONS, selector(caller, actor).as_str())?
    else {
        return Ok(None);
    };
    let here = linked(view, &caller.workplace)?.map(|(_, project)| project);
    let is_meant = is_named || (caller.mcp.is_some() && caller.mcp == selection.session);
    let applies = here.is_none() || (here == selection.made_in && is_meant);
    Ok(applies.then_some(selection.project).filter(|&project| view.sees(project)))
}

/// What the caller's connection selected last, for whichever actor.
pub(crate) fn selection_of_connection(view: View<'_>, caller: &Caller) -> Result<Option<SpaceId>> {
    let Some(session) = caller.mcp.filter(|_| caller.remote.is_none()) else { return Ok(None) };
    let all = view.of(SpaceId::DEVICE).scan(SELECTIONS, ()).all()?;
    let own = all.into_iter().filter(|selection| selection.session == Some(session));
    Ok(own.max_by_key(|selection| selection.time).map(|selection| selection.project))
}

/// Choose the project of this actor's later calls that name none, on this device.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct ProjectSelect {}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Selected {
    actor_key: String,
    project_id: SpaceId,
    selected_at: Timestamp,
    project: Project,
}

pub(crate) fn project_select(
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

pub(crate) fn selected(context: &Context<'_>, (): ()) -> Result<Selected> {
    Ok(Selected {
        actor_key: context.agent.to_owned(),
        project_id: context.view.space(),
        selected_at: context.now,
        project: show(context)?,
    })
}
