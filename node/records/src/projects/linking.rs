//! Which project a folder belongs to, and how two clones come to the same one.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use malote_api::{
    Code, OpError, Result,
    input::MAX_TITLE,
    projects::{
        LinkFolder, LinkOutcome, LinkPreview, LinkedFolder, NamedProject, PreviewLink,
        UnlinkFolder, UnlinkedFolder,
    },
};
use malote_base::platform::files::os_string;
use malote_secrets::mask;
use malote_store::{Local, RecordId, Row, SpaceId, Table, View};
use malote_worktree::{Repository, Workplace};
use serde::{Deserialize, Serialize};

use super::{CREATIONS, ProjectCreated, WORKSPACE, operations, trash};
use crate::{Context, Writing, context::DeferredAction, work};

/// In the device's space, by path: the project, and the hash of the root commit that was there.
const LINKS: Table<(SpaceId, Option<RecordId>), Local> = Table::new("links");
/// There too: the folders that the person unlinked, which only the person links again.
const UNLINKED: Table<(), Local> = Table::new("links.removed");

/// Hashes of what identifies a repository.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct FolderOrigin {
    root: Option<RecordId>,
    remote: Option<RecordId>,
    /// A path on one machine cannot be compared with an address on the network.
    remote_is_path: bool,
}

impl FolderOrigin {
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
pub fn linked<'a>(view: View<'_>, workplace: &'a Workplace) -> Result<Option<(&'a Path, SpaceId)>> {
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
pub fn unseen_folders(view: View<'_>, root: &Path) -> Result<Vec<PathBuf>> {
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
pub fn linked_folders(view: View<'_>) -> Result<Vec<(PathBuf, bool)>> {
    let link = |row: Row<(SpaceId, _)>| {
        Ok((os_string(&row.key).into(), work::records_all(view.of(row.value.0))?))
    };
    view.of(SpaceId::DEVICE).scan(LINKS, ()).rows()?.map(|row| link(row?)).collect()
}

pub fn folders_by_project(view: View<'_>) -> Result<BTreeMap<SpaceId, Vec<PathBuf>>> {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for row in view.of(SpaceId::DEVICE).scan(LINKS, ()).rows()? {
        let Row { key, value: (project, _) } = row?;
        folders.entry(project).or_default().push(os_string(&key).into());
    }
    Ok(folders)
}

/// Has the list that hooks read written again.
pub(crate) fn note_relinking(context: &Context<'_>) {
    context.afterwards(DeferredAction::ListLinks);
}

pub fn unlink_folder(
    context: &Context<'_>,
    writing: &mut Writing,
    _: UnlinkFolder,
) -> Result<UnlinkedFolder> {
    let workplace = &context.caller.workplace;
    let Some((folder, id)) = linked(context.view, workplace)? else {
        let message = format!("{} is not in a project", workplace.folder.display());
        return Err(OpError::new(Code::NoProject, message, "There is nothing to unlink."));
    };
    let view = context.view.of(id);
    let shown = folder.display().to_string();
    writing.remove_local(SpaceId::DEVICE, LINKS, folder.as_os_str().as_encoded_bytes());
    writing.put_local(SpaceId::DEVICE, UNLINKED, folder.as_os_str().as_encoded_bytes(), &());
    if view.get(WORKSPACE, ())?.as_ref() == Some(&shown) {
        writing.remove_local(id, WORKSPACE, ());
    }
    note_relinking(context);
    Ok(UnlinkedFolder { folder: shown, project: NamedProject { id, name: super::name(view)? } })
}

pub fn preview_link(context: &Context<'_>, input: PreviewLink) -> Result<LinkPreview> {
    let view = context.view;
    let workplace = &context.caller.workplace;
    // A repository inside an unlinked folder is a project of its own.
    let most = if workplace.repository.is_some() { 1 } else { usize::MAX };
    let mut was_unlinked = false;
    for folder in workplace.candidates().take(most) {
        let path = folder.as_os_str().as_encoded_bytes();
        was_unlinked |= view.of(SpaceId::DEVICE).get(UNLINKED, path)?.is_some();
    }
    let found = by_repository(view, FolderOrigin::of(&input.repository), input.repository.shallow)?;
    let joined = found.filter(|(_, outcome, _)| matches!(outcome, LinkOutcome::Joined));
    Ok(LinkPreview { project_id: joined.map(|(project, ..)| project), was_unlinked })
}

/// Whoever is in one package of a repository, or in one of its work trees, may mean only that.
fn not_from_inside(view: View<'_>, top: &Path, project: SpaceId, deed: &str) -> Result<OpError> {
    let top = top.display();
    let name = super::name(view.of(project))?;
    Ok(OpError::new(
        Code::InsideProject,
        format!(
            "this folder is part of {top}, which is in project {name:?} as a whole; that would \
             {deed}"
        ),
        format!(
            "Nothing was changed, and this folder can use that project as it is. If all of it is \
             meant, run the command in {top}."
        ),
    ))
}

pub fn link_folder(
    context: &Context<'_>,
    writing: &mut Writing,
    input: LinkFolder,
) -> Result<(LinkOutcome, Option<SpaceId>, Option<SpaceId>)> {
    let view = context.view;
    let workplace = &*context.caller.workplace;
    if input.link.is_some() && (input.new || input.local) {
        return Err(OpError::invalid("link", "cannot be combined with new or local"));
    }
    // A repository inside a linked folder is a project of its own.
    let current = linked(view, workplace)?
        .filter(|&(folder, _)| workplace.repository.is_none() || folder == workplace.root());
    let mut source = FolderOrigin::of(&input.repository);
    let root = source.root;
    let path = workplace.root().as_os_str().as_encoded_bytes();
    let linked_root = view.get(LINKS, path)?.and_then(|(_, root)| root);
    // Another repository may have taken the folder's place.
    let is_deleted =
        current.map_or(Ok(false), |(_, project)| trash::is_deleted(view.of(project)))?;
    let current = current
        .filter(|_| !is_deleted && linked_root.zip(root).is_none_or(|(then, now)| then == now));
    let (project, outcome, similar) = match (&input.link, current) {
        (Some(given), _) => {
            (super::resolve(view, Some(given), workplace)?, LinkOutcome::Joined, None)
        }
        (None, Some((_, project)))
            if !(input.new || (input.local && view.of(project).is_shared()?)) =>
        {
            let of_clones =
                by_repository(view, source, input.repository.shallow)?.map(|(id, ..)| id);
            (project, LinkOutcome::AlreadyLinked, of_clones.filter(|&id| id != project))
        }
        _ if input.new || input.local => {
            source = FolderOrigin::default();
            (writing.new_id().into(), LinkOutcome::CreatedRandom, None)
        }
        _ => match by_repository(view, source, input.repository.shallow)? {
            Some(found) => found,
            None => (writing.new_id().into(), LinkOutcome::CreatedRandom, None),
        },
    };

    let folder = workplace.root();
    let left = current.filter(|&(top, old)| top == folder && old != project).map(|(_, old)| old);
    if let Some((top, old)) = current.filter(|&(top, _)| top != workplace.folder) {
        if left.is_some() {
            return Err(not_from_inside(view, top, old, "move all of it to another project")?);
        }
        if old == project && operations::is_a_change(&context.in_project(old), &input.edits)? {
            return Err(not_from_inside(
                view,
                top,
                old,
                "change that project's name or objective",
            )?);
        }
    }

    writing.space = project;
    if !matches!(outcome, LinkOutcome::AlreadyLinked | LinkOutcome::Joined) {
        let default = folder.file_name().map_or("project".into(), |name| name.to_string_lossy());
        let name = writing
            .text(RecordId(project.0), &mask(&default).chars().take(MAX_TITLE).collect::<String>());
        writing.fact(&ProjectCreated { name, source, address: None });
        if input.local {
            writing.keep_unshared(project);
        }
    }
    if !matches!(outcome, LinkOutcome::AlreadyLinked) {
        writing.put_local(SpaceId::DEVICE, LINKS, path, &(project, root));
        writing.remove_local(SpaceId::DEVICE, UNLINKED, path);
        note_relinking(context);
        writing.put_local(project, WORKSPACE, (), &folder.display().to_string());
    }
    operations::draft_edits(input.edits, &context.in_project(project), writing)?;
    Ok((outcome, similar, left))
}

pub fn linked_folder(
    context: &Context<'_>,
    (outcome, similar_project_id, previous_project_id): (
        LinkOutcome,
        Option<SpaceId>,
        Option<SpaceId>,
    ),
) -> Result<LinkedFolder> {
    Ok(LinkedFolder {
        project: super::show(context)?,
        outcome,
        similar_project_id,
        previous_project_id,
    })
}

/// The project that every clone of this repository comes to, if the repository settles one.
fn by_repository(
    view: View<'_>,
    source: FolderOrigin,
    shallow: bool,
) -> Result<Option<(SpaceId, LinkOutcome, Option<SpaceId>)>> {
    let sources = |project| -> Result<Vec<FolderOrigin>> {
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
    let same_remote = |known: &FolderOrigin| {
        known.remote.is_some()
            && known.remote == source.remote
            && known.root.zip(source.root).is_none_or(|(a, b)| a == b)
    };
    for project in super::all(view)? {
        if sources(project)?.iter().any(same_remote) {
            return Ok(Some((project, LinkOutcome::Joined, None)));
        }
    }
    if source.root.is_none() {
        return Ok(Some((id(None, source.remote)?, LinkOutcome::CreatedFromRemote, None)));
    }
    let project = id(source.root, None)?;
    let known = sources(project)?;
    Ok(Some(if known.is_empty() {
        (project, LinkOutcome::CreatedFromCommit, None)
    } else if known.iter().any(|known| known.has_other_remote(source)) {
        (id(source.root, source.remote)?, LinkOutcome::CreatedBesideCopy, Some(project))
    } else {
        (project, LinkOutcome::Joined, None)
    }))
}
