//! Projects, and the folders that belong to them.

mod folders;
pub mod linking;
pub mod operations;
pub mod trash;
pub mod workspaces;

use std::collections::BTreeSet;

pub(crate) use folders::folder_here;
pub use folders::{Checkout, checkout, checkout_here, no_repository, repository, repository_here};
use linking::FolderOrigin;
pub(crate) use linking::note_relinking;
pub use linking::{folders_by_project, linked, linked_folders, unseen_folders};
use malote_api::{
    Code, OpError, OpName, Phrase, Result, hint,
    input::Id,
    projects::{ListProjects, Project, RestoreProject},
};
use malote_store::{
    Applied, Draft, Entry, Fact, Field, Local, Order, Projection, Prose, RecordId, SpaceId, Table,
    Timestamp, View,
};
use malote_worktree::Workplace;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use workspaces::ProjectAddress;

use crate::{Context, checkpoints, context::ERASED, governance::charter};

/// By order. Each clone that ran `init` before pairing has one; the first stands.
pub const CREATIONS: Table<(Timestamp, ProjectCreated)> = Table::new("project.created");
/// The last entry in total order, and its time.
const UPDATED: Table<(Order, Timestamp)> = Table::new("project.updated");
/// Where the project is on this device.
const WORKSPACE: Table<String, Local> = Table::new("project.workspace");

#[derive(Serialize, Deserialize)]
pub struct ProjectCreated {
    /// Shown until someone sets the `name` field, so that two default names are no conflict.
    pub name: Prose<String>,
    #[serde(default)]
    pub source: FolderOrigin,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<Prose<ProjectAddress>>,
}

impl Fact for ProjectCreated {
    const KIND: &'static str = "project.created";
}

#[derive(Serialize, Deserialize)]
struct ProjectEdited {}

impl Fact for ProjectEdited {
    const KIND: &'static str = "project.edited";
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let order = applied.origin.order;
    let time = applied.origin.time;
    for created in applied.entry.facts::<ProjectCreated>() {
        state.put(CREATIONS, order, &(time, created));
    }
    if state.view().get(UPDATED, ())?.is_none_or(|(last, _)| last < order) {
        state.put(UPDATED, (), &(order, time));
    }
    trash::fold(state, applied)
}

pub fn describe(context: &Context<'_>, entry: &Entry) -> Result<Option<String>> {
    let language = context.language;
    let created = entry
        .facts::<ProjectCreated>()
        .map(|_| language.pick("set up the project", "criou o projeto"));
    Ok(created
        .chain(
            entry
                .facts::<ProjectEdited>()
                .map(|_| language.pick("edited the project", "editou o projeto")),
        )
        .next()
        .or(trash::describe(language, entry))
        .map(str::to_owned))
}

/// The first entry of a project that belongs to no repository.
pub fn found(draft: &mut Draft, project: SpaceId, name: &String, workspace: Option<String>) {
    let name = draft.text(RecordId(project.0), name);
    draft.fact(&ProjectCreated { name, source: Default::default(), address: None });
    workspace.inspect(|path| draft.put_local(project, WORKSPACE, (), path));
}

pub fn set_objective(draft: &mut Draft, project: SpaceId, objective: &String) {
    let objective = draft.text(RecordId(project.0), objective);
    draft.set(field(project, "objective"), &objective);
}

pub fn field(project: SpaceId, name: &str) -> Field {
    Field::new("project", RecordId(project.0), name)
}

pub fn name(view: View<'_>) -> Result<String> {
    let prose = match view.record(RecordId(view.space().0))?.get("name") {
        Some(chosen) => Some(chosen),
        None => view.scan(CREATIONS, ()).first()?.map(|(_, created)| created.name),
    };
    Ok(prose
        .map(|prose| view.read(prose))
        .transpose()?
        .flatten()
        .unwrap_or_else(|| ERASED.to_owned()))
}

/// In lower case, with no accents, and with dashes between its words.
pub fn slug(name: &str) -> String {
    let plain: String =
        name.nfd().filter(|letter| !('\u{300}'..='\u{36f}').contains(letter)).nfc().collect();
    let words =
        plain.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

pub fn required_slug(field: &str, name: &str) -> Result<String> {
    let slug = Some(slug(name)).filter(|slug| !slug.is_empty());
    slug.ok_or_else(|| OpError::invalid(field, "must have a letter or a digit"))
}

pub fn show(context: &Context<'_>) -> Result<Project> {
    let view = context.view;
    let name = name(view)?;
    let record = view.record(RecordId(view.space().0))?;
    let chartered =
        charter::objective_after(view, record.values("objective").last().map(|value| value.0))?;
    Ok(Project {
        id: view.space(),
        slug: workspaces::address(view)?.slug,
        name,
        objective: chartered
            .or(context.optional_text(record.get("objective"))?)
            .unwrap_or_default(),
        workspace_path: view.get(WORKSPACE, ())?.unwrap_or_default(),
        created_at: view.scan(CREATIONS, ()).first()?.map(|(time, _)| time).unwrap_or_default(),
        updated_at: view.get(UPDATED, ())?.map(|(_, time)| time).unwrap_or_default(),
        revision: checkpoints::revision(view)?,
        local: !view.is_shared()?,
    })
}

/// Every project on this device that is not deleted, oldest first.
pub fn all(view: View<'_>) -> Result<Vec<SpaceId>> {
    let mut projects = Vec::new();
    for space in view.spaces()? {
        if !space.id.is_project() || trash::is_deleted(view.of(space.id))? {
            continue;
        }
        projects.extend(
            view.of(space.id)
                .scan(CREATIONS, ())
                .rows()?
                .next()
                .transpose()?
                .map(|first| (first.key, space.id)),
        );
    }
    projects.sort();
    Ok(projects.into_iter().map(|(_, id)| id).collect())
}

/// The project that a call names by id, name, slug, `workspace/slug` or id prefix; or else that of
/// its folder.
pub fn resolve(view: View<'_>, given: Option<&str>, workplace: &Workplace) -> Result<SpaceId> {
    let project = named_or_linked(view, given, workplace)?;
    if trash::is_deleted(view.of(project))? {
        let hint = hint!(
            "An owner can bring it back with {}, or start afresh with `malote init`.",
            RestoreProject
        );
        return Err(OpError::new(
            Code::NotFound,
            format!("project {project:.8} was deleted"),
            hint,
        ));
    }
    Ok(project)
}

fn named_or_linked(view: View<'_>, given: Option<&str>, workplace: &Workplace) -> Result<SpaceId> {
    let Some(given) = given else {
        // Over HTTP there is no folder, and a credential's only project goes without saying.
        if workplace.folder.as_os_str().is_empty() {
            let none = || {
                OpError::new(
                    Code::NoProject,
                    "no projectId was given",
                    hint!("Name one that {} shows, {}.", ListProjects; Phrase::SelectProject),
                )
            };
            return <[_; 1]>::try_from(all(view)?).map(|[only]| only).map_err(|_| none());
        }
        return linked(view, workplace)?.map(|(_, project)| project).ok_or_else(|| {
            OpError::new(
                Code::NoProject,
                format!(
                    "no projectId was given, and {} is not in a project",
                    workplace.folder.display()
                ),
                hint!(
                    "Run `malote init` there, or name a project that {} shows, {}.",
                    ListProjects;
                    Phrase::SelectProject
                ),
            )
        });
    };
    if let Ok(id) = given.parse()
        && view.of(id).scan(CREATIONS, ()).first()?.is_some()
    {
        return Ok(id);
    }
    let named = all(view)?
        .into_iter()
        .map(|id| Ok((id, name(view.of(id))?, workspaces::address(view.of(id))?)))
        .collect::<Result<Vec<_>>>()?;
    let id = Id::new(given);
    let wanted = slug(given);
    let those = |matches: &dyn Fn(SpaceId, &str, &ProjectAddress) -> bool| -> Vec<SpaceId> {
        named.iter().filter(|(id, name, at)| matches(*id, name, at)).map(|(id, ..)| *id).collect()
    };
    let in_workspace = given
        .split_once('/')
        .map(|(workspace, own)| ProjectAddress { workspace: slug(workspace), slug: slug(own) });
    let homes: BTreeSet<_> =
        named.iter().filter(|it| it.2.slug == given).map(|it| &it.2.workspace).collect();
    let tries = [
        those(&|_, _, at| in_workspace.as_ref() == Some(at)),
        those(&|_, name, _| name == given && homes.len() < 2),
        those(&|_, _, at| !wanted.is_empty() && at.slug == wanted),
        those(&|_, name, _| !wanted.is_empty() && slug(name) == wanted),
        those(&|project, _, _| id.matches(&project.0)),
    ];
    let found = tries.into_iter().find(|found| !found.is_empty()).unwrap_or_default();
    id.only(found, "projectId", OpName::of::<ListProjects>()).map_err(|error| match homes.len() {
        ..2 => error,
        _ => {
            let lister = OpName::of_replaced_tool("project_list");
            error.with_hint(hint!("Give it as workspace/slug; {} shows both."; lister))
        }
    })
}

/// The one project that has a record with this id.
pub fn holding(view: View<'_>, record: &str) -> Result<Option<SpaceId>> {
    let id = Id::new(record.trim());
    let mut found = Vec::new();
    // A shorter prefix is meant within one project.
    let Some(prefix) = id.prefix().filter(|prefix| prefix.len() >= 4) else { return Ok(None) };
    for project in all(view)? {
        let mut records = view.of(project).records_from(&prefix)?;
        found.extend(
            records.any(|record| record.is_ok_and(|it| id.matches(&it.0))).then_some(project),
        );
    }
    Ok(found.pop().filter(|_| found.is_empty()))
}
