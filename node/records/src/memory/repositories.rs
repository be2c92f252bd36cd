//! A project's repositories. Their fields are in its document, and their folders on each device.

use std::path::PathBuf;

use malote_api::{
    Code, OpError, OpName, Result, hint,
    input::Id,
    memory::repositories::{ProjectRepository, RepositoryAdd, RepositoryList},
};
use malote_base::say;
use malote_store::{Applied, Entry, Fact, Local, Origin, Projection, RecordId, Table};
use malote_worktree::Workplace;
use serde::{Deserialize, Serialize};

use crate::{
    Context, Writing,
    context::ERASED,
    fields::{self, Editor},
    projects,
};

const KIND: &str = "repository";
/// By id: its first entry and its last.
const REPOSITORIES: Table<(RecordId, Origin, Origin)> = Table::new("repositories");
/// By id: the folder, and whether the person named it.
const FOLDERS: Table<(PathBuf, bool), Local> = Table::new("repository.folders");

#[derive(Serialize, Deserialize)]
struct Added {
    /// Made from the slug, so that two devices that add one make one.
    id: RecordId,
}

impl Fact for Added {
    const KIND: &'static str = "repository.added";
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    for Added { id } in applied.entry.facts() {
        let known = state.view().get(REPOSITORIES, id)?;
        let mut all: Vec<_> =
            known.into_iter().flat_map(|(_, first, last)| [first, last]).collect();
        all.push(applied.origin.clone());
        all.sort_by_key(|origin| origin.order);
        state.put(REPOSITORIES, id, &(id, all[0].clone(), all[all.len() - 1].clone()));
    }
    Ok(())
}

pub(super) fn describe(context: &Context<'_>, entry: &Entry) -> Result<Option<String>> {
    let Some(Added { id }) = entry.facts().next() else { return Ok(None) };
    let name = fields::title(context.view, &context.view.record(id)?)?;
    Ok(Some(say!(
        context.language,
        "set up repository \"{name}\"",
        "definiu o repositório \"{name}\""
    )))
}

pub fn show(context: &Context<'_>, id: RecordId) -> Result<ProjectRepository> {
    let view = context.view;
    let record = context.view.record(id)?;
    let (_, first, last) = view.require(REPOSITORIES, id)?;
    let text = |name| fields::text::<String>(view, &record, name);
    Ok(ProjectRepository {
        id,
        project_id: view.space(),
        name: fields::title(view, &record)?,
        slug: text("slug")?.unwrap_or_else(|| ERASED.into()),
        local_path: view.get(FOLDERS, id)?.map(|(path, _)| path.display().to_string()),
        remote_url: text("remoteUrl")?,
        default_branch: text("defaultBranch")?.unwrap_or_else(|| "main".into()),
        created_at: first.time,
        updated_at: last.time,
    })
}

/// Oldest first.
pub fn all(context: &Context<'_>) -> Result<Vec<RecordId>> {
    let mut rows = context.view.scan(REPOSITORIES, ()).all()?;
    rows.sort_by_key(|(_, first, _)| first.order);
    Ok(rows.into_iter().map(|(id, ..)| id).collect())
}

fn id_of(context: &Context<'_>, slug: &str) -> RecordId {
    RecordId::derived(KIND, &(context.view.space().lineage(), slug))
}

/// By its id or its slug.
pub fn find(context: &Context<'_>, given: Option<&str>) -> Result<Option<RecordId>> {
    let Some(given) = given else { return Ok(None) };
    let found = match context.view.get(REPOSITORIES, id_of(context, &projects::slug(given)))? {
        Some(found) => found,
        None => Id::new(given).find(
            context.view,
            REPOSITORIES,
            "repositoryId",
            OpName::of::<RepositoryList>(),
        )?,
    };
    Ok(Some(found.0))
}

/// With its links resolved, if it exists and the caller is on this machine.
pub fn absolute(context: &Context<'_>, path: &str) -> PathBuf {
    let path = context.caller.workplace.folder.join(path);
    path.canonicalize().ok().filter(|_| context.caller.remote.is_none()).unwrap_or(path)
}

/// An agent may have the node read only inside a folder that the person linked.
pub fn readable(context: &Context<'_>, folder: PathBuf, field: &str) -> Result<PathBuf> {
    let place = Workplace::of(&folder);
    if context.caller.reads_any_folder() || projects::linked(context.view, &place)?.is_some() {
        let missing = || {
            OpError::new(
                Code::WorkspaceNotFound,
                format!("{field} is no folder on this device"),
                "Nothing was read.",
            )
        };
        return folder.canonicalize().ok().filter(|folder| folder.is_dir()).ok_or_else(missing);
    }
    let message = format!("{field} is outside the folders that the person linked");
    Err(OpError::new(Code::Forbidden, message, "Ask the person to run `malote init` there."))
}

/// The folder that may be read whole for a repository.
pub fn folder(context: &Context<'_>, repository: Option<RecordId>) -> Result<PathBuf> {
    let folder = place(context, repository)?;
    if projects::unseen_folders(context.view.seeing(None), &folder)?.is_empty() {
        return Ok(folder);
    }
    let message = "the repository's folder holds one that cannot be read over HTTP";
    Err(OpError::new(Code::Forbidden, message, "Ask an agent on the node's own machine."))
}

/// Where a repository is on this device. With none, or one that has no path here and is the
/// project's only one, it is the project's own checkout.
fn place(context: &Context<'_>, repository: Option<RecordId>) -> Result<PathBuf> {
    match repository.map(|id| context.view.get(FOLDERS, id)).transpose()?.flatten() {
        Some((folder, true)) => Ok(folder),
        Some((folder, false)) => readable(context, folder, "the repository's path"),
        None => {
            let is_own = repository.is_none() || all(context)?.len() == 1;
            let checkout = projects::checkout_here(context)?.filter(|_| is_own);
            checkout.map(|checkout| checkout.root).ok_or_else(|| {
                OpError::new(
                    Code::WorkspacePathMissing,
                    "the repository has no folder on this device",
                    hint!("Run `malote init` in its clone, and give {} that path.", RepositoryAdd),
                )
            })
        }
    }
}

pub fn repository_add(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RepositoryAdd,
) -> Result<RecordId> {
    let slug = projects::required_slug("slug", input.slug.as_ref().unwrap_or(&input.name))?;
    let id = id_of(context, &slug);
    let mut editor = Editor::new(context.view, writing, KIND, id)?;
    editor.text(fields::TITLE, Some(input.name))?;
    editor.text("slug", Some(slug))?;
    editor.text("remoteUrl", input.remote_url)?;
    editor.text("defaultBranch", input.default_branch)?;
    if !editor.edited.is_empty() {
        writing.fact(&Added { id });
    }
    if let Some(path) = input.path {
        let folder = absolute(context, &path);
        let known = context.view.get(FOLDERS, id)?;
        let is_trusted = context.caller.reads_any_folder() || known == Some((folder.clone(), true));
        writing.put_local(context.view.space(), FOLDERS, id, &(folder, is_trusted));
    }
    Ok(id)
}

pub fn repository_list(
    context: &Context<'_>,
    input: RepositoryList,
) -> Result<Vec<ProjectRepository>> {
    input.window.list(context, all(context)?.into_iter().map(Ok), |id| show(context, id))
}
