//! Which project a folder belongs to, and how two clones come to the same one.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use malote_store::{Local, RecordId, Row, SpaceId, Table, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CREATIONS, Created, Project, WORKSPACE, operations::Edits, trash};
use crate::{
    OpError, Repository, Workplace,
    context::{Context, Writing},
    error::Result,
    features::work,
    input::MAX_TITLE,
    platform::files::os_string,
    secrets,
};

/// In the device's space, by path: the project, and the hash of the root commit that was there.
const LINKS: Table<(SpaceId, Option<RecordId>), Local> = Table::new("links");

/// Hashes of what identifies a repository.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Source {
    root: Option<RecordId>,
    remote: Option<RecordId>,
    /// A path on one machine cannot be compared with an address on the network.
    remote_is_path: bool,
}

impl Source {
    fn of(repository: &Repository) -> Self {
        Self {
            root: repository
                .root_commit
                .as_ref()
                .map(|commit| RecordId::derived("root commit", commit)),
            remote: repository.remote.as_ref().map(|remote| RecordId::derived("remote", remote)),
            remote_is_path: repository
                .remote
                .as_ref()
                .is_some_and(|remote| remote.starts_with('/')),
        }
    }

    fn has_other_remote(self, other: Self) -> bool {
        self.remote_is_path == other.remote_is_path
            && self.remote.zip(other.remote).is_some_and(|(a, b)| a != b)
    }
}

/// The linked folder that holds the workplace, and its project.
pub(crate) fn linked<'a>(
    view: View<'_>,
    workplace: &'a Workplace,
) -> Result<Option<(&'a Path, SpaceId)>> {
    for folder in workplace.candidates() {
        if let Some((project, _)) =
            view.of(SpaceId::DEVICE).get(LINKS, folder.as_os_str().as_encoded_bytes())?
        {
            // A folder of a project that the view lacks does not count as its parent's.
            return Ok(Some((folder, project)).filter(|_| view.sees(project)));
        }
    }
    Ok(None)
}

/// The folders within `root` that are linked to projects which the view lacks.
pub(crate) fn unseen_folders(view: View<'_>, root: &Path) -> Result<Vec<PathBuf>> {
    let mut unseen = Vec::new();
    for row in view.of(SpaceId::DEVICE).scan(LINKS, ()).rows()? {
        let Row { key, value: (project, _) } = row?;
        let folder = PathBuf::from(os_string(&key));
        if folder.starts_with(root) && !view.sees(project) {
            unseen.push(folder);
        }
    }
    Ok(unseen)
}

/// Each with whether all of its trail is recorded.
pub(crate) fn linked_folders(view: View<'_>) -> Result<Vec<(PathBuf, bool)>> {
    let link = |row: Row<(SpaceId, _)>| {
        Ok((os_string(&row.key).into(), work::records_all(view.of(row.value.0))?))
    };
    view.of(SpaceId::DEVICE).scan(LINKS, ()).rows()?.map(|row| link(row?)).collect()
}

pub(crate) fn folders_by_project(view: View<'_>) -> Result<BTreeMap<SpaceId, Vec<PathBuf>>> {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for row in view.of(SpaceId::DEVICE).scan(LINKS, ()).rows()? {
        let Row { key, value: (project, _) } = row?;
        folders.entry(project).or_default().push(os_string(&key).into());
    }
    Ok(folders)
}

/// Has the list that hooks read written again.
pub(crate) fn note_relinking(context: &Context<'_>) {
    context.afterwards(|machine| {
        machine.relinked = true;
        Ok(())
    });
}

/// Take the caller's folder out of its project, on this device. The project keeps all that it has.
#[derive(Deserialize, JsonSchema)]
pub(super) struct UnlinkFolder {}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Unlinked {
    folder: String,
    project: Named,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Named {
    id: SpaceId,
    name: String,
}

pub(super) fn unlink_folder(
    context: &Context<'_>,
    writing: &mut Writing,
    _: UnlinkFolder,
) -> Result<Unlinked> {
    let workplace = &context.caller.workplace;
    let Some((folder, id)) = linked(context.view, workplace)? else {
        let message = format!("{} is not in a project", workplace.folder.display());
        return Err(OpError::new("no_project", message, "There is nothing to unlink."));
    };
    let (view, shown) = (context.view.of(id), folder.display().to_string());
    writing.remove_local(SpaceId::DEVICE, LINKS, folder.as_os_str().as_encoded_bytes());
    if view.get(WORKSPACE, ())?.as_ref() == Some(&shown) {
        writing.remove_local(id, WORKSPACE, ());
    }
    note_relinking(context);
    Ok(Unlinked { folder: shown, project: Named { id, name: super::name(view)? } })
}

/// Make or join the project of the caller's folder. `malote init` calls this.
#[derive(Deserialize, JsonSchema)]
pub(super) struct LinkFolder {
    #[serde(flatten)]
    edits: Edits,
    /// Make a project of its own, even if the repository has one.
    #[serde(default)]
    new: bool,
    /// Make a project that never leaves this device.
    #[serde(default)]
    local: bool,
    /// Join this project.
    link: Option<String>,
    #[serde(default)]
    repository: Repository,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    AlreadyLinked,
    Joined,
    CreatedFromCommit,
    CreatedFromRemote,
    CreatedBesideCopy,
    CreatedRandom,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Linked {
    project: Project,
    outcome: Outcome,
    /// The project that this repository's first commit leads to, if it is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    similar_project_id: Option<SpaceId>,
    /// The project that the folder was in until now.
    #[serde(skip_serializing_if = "Option::is_none")]
    previous_project_id: Option<SpaceId>,
}

/// Whoever is in one package of a repository, or in one of its work trees, may mean only that.
fn not_from_inside(view: View<'_>, top: &Path, project: SpaceId, deed: &str) -> Result<OpError> {
    let (top, name) = (top.display(), super::name(view.of(project))?);
    Ok(OpError::new(
        "inside_project",
        format!(
            "this folder is part of {top}, which is in project {name:?} as a whole; that would {deed}"
        ),
        format!(
            "Nothing was changed, and this folder can use that project as it is. If all of it is meant, run the command in {top}."
        ),
    ))
}

pub(super) fn link_folder(
    context: &Context<'_>,
    writing: &mut Writing,
    input: LinkFolder,
) -> Result<(Outcome, Option<SpaceId>, Option<SpaceId>)> {
    let (view, workplace) = (context.view, &*context.caller.workplace);
    if input.link.is_some() && (input.new || input.local) {
        return Err(OpError::invalid("link", "cannot be combined with new or local"));
    }
    // A repository inside a linked folder is a project of its own.
    let current = linked(view, workplace)?
        .filter(|&(folder, _)| workplace.repository.is_none() || folder == workplace.root());
    let mut source = Source::of(&input.repository);
    let (root, path) = (source.root, workplace.root().as_os_str().as_encoded_bytes());
    let linked_root = view.get(LINKS, path)?.and_then(|(_, root)| root);
    // Another repository may have taken the folder's place.
    let is_deleted =
        current.map_or(Ok(false), |(_, project)| trash::is_deleted(view.of(project)))?;
    let current = current
        .filter(|_| !is_deleted && linked_root.zip(root).is_none_or(|(then, now)| then == now));
    let (project, outcome, similar) = match (&input.link, current) {
        (Some(given), _) => (super::resolve(view, Some(given), workplace)?, Outcome::Joined, None),
        (None, Some((_, project)))
            if !(input.new || (input.local && view.of(project).is_shared()?)) =>
        {
            let of_clones =
                by_repository(view, source, input.repository.shallow)?.map(|(id, ..)| id);
            (project, Outcome::AlreadyLinked, of_clones.filter(|&id| id != project))
        }
        _ if input.new || input.local => {
            source = Source::default();
            (writing.new_id().into(), Outcome::CreatedRandom, None)
        }
        _ => match by_repository(view, source, input.repository.shallow)? {
            Some(found) => found,
            None => (writing.new_id().into(), Outcome::CreatedRandom, None),
        },
    };

    let folder = workplace.root();
    let left = current.filter(|&(top, old)| top == folder && old != project).map(|(_, old)| old);
    if let Some((top, old)) = current.filter(|&(top, _)| top != workplace.folder) {
        if left.is_some() {
            return Err(not_from_inside(view, top, old, "move all of it to another project")?);
        }
        if old == project && input.edits.changes(&context.in_project(old))? {
            return Err(not_from_inside(
                view,
                top,
                old,
                "change that project's name or objective",
            )?);
        }
    }

    writing.space = project;
    if !matches!(outcome, Outcome::AlreadyLinked | Outcome::Joined) {
        let default = folder.file_name().map_or("project".into(), |name| name.to_string_lossy());
        let name = writing.text(
            RecordId(project.0),
            &secrets::mask(&default).chars().take(MAX_TITLE).collect::<String>(),
        );
        writing.fact(&Created { name, source, address: None });
        if input.local {
            writing.keep_unshared(project);
        }
    }
    if !matches!(outcome, Outcome::AlreadyLinked) {
        writing.put_local(SpaceId::DEVICE, LINKS, path, &(project, root));
        note_relinking(context);
        writing.put_local(project, WORKSPACE, (), &folder.display().to_string());
    }
    input.edits.draft(&context.in_project(project), writing)?;
    Ok((outcome, similar, left))
}

pub(super) fn linked_folder(
    context: &Context<'_>,
    (outcome, similar_project_id, previous_project_id): (Outcome, Option<SpaceId>, Option<SpaceId>),
) -> Result<Linked> {
    Ok(Linked { project: super::show(context)?, outcome, similar_project_id, previous_project_id })
}

/// The project that every clone of this repository comes to, if the repository settles one.
fn by_repository(
    view: View<'_>,
    source: Source,
    shallow: bool,
) -> Result<Option<(SpaceId, Outcome, Option<SpaceId>)>> {
    let sources = |project| -> Result<Vec<Source>> {
        Ok(view
            .of(project)
            .scan(CREATIONS, ())
            .all()?
            .into_iter()
            .map(|(_, created)| created.source)
            .collect())
    };
    // After a deletion, the repository starts its next generation.
    let id = |root: Option<RecordId>, remote: Option<RecordId>| -> Result<SpaceId> {
        let mut generation = 0u32;
        loop {
            let project = RecordId::derived("project", &(root, generation, remote)).into();
            if !trash::is_deleted(view.of(project))? {
                return Ok(project);
            }
            generation += 1;
        }
    };
    if source.root.is_none() && !(shallow && source.remote.is_some()) {
        return Ok(None);
    }
    let same_remote = |known: &Source| {
        known.remote.is_some()
            && known.remote == source.remote
            && known.root.zip(source.root).is_none_or(|(a, b)| a == b)
    };
    for project in super::all(view)? {
        if sources(project)?.iter().any(same_remote) {
            return Ok(Some((project, Outcome::Joined, None)));
        }
    }
    if source.root.is_none() {
        return Ok(Some((id(None, source.remote)?, Outcome::CreatedFromRemote, None)));
    }
    let project = id(source.root, None)?;
    let known = sources(project)?;
    Ok(Some(if known.is_empty() {
        (project, Outcome::CreatedFromCommit, None)
    } else if known.iter().any(|known| known.has_other_remote(source)) {
        (id(source.root, source.remote)?, Outcome::CreatedBesideCopy, Some(project))
    } else {
        (project, Outcome::Joined, None)
    }))
}
