//! The arguments that say where to look, and what a new record is linked to.

use malote_api::{
    OpError, Result,
    input::Id,
    memory::reach::{MemoryLinks, MemoryReach, MemoryScope},
};
use malote_store::{RecordId, SpaceId};
use serde::{Deserialize, Serialize};

use super::{
    records::{self, Links, MemoryKind, NotedFile},
    repositories,
};
use crate::{Context, projects, tasks};

/// Where a call looks.
#[derive(Clone, Serialize, Deserialize)]
pub struct MemoryArea {
    pub projects: Vec<SpaceId>,
    pub repository: Option<RecordId>,
}

pub fn area_of(reach: &MemoryReach, context: &Context<'_>) -> Result<MemoryArea> {
    match (reach.scope, &reach.repository_id) {
        (Some(MemoryScope::Global), Some(_)) => {
            Err(OpError::invalid("repositoryId", "cannot be combined with scope global"))
        }
        (Some(MemoryScope::Global), None) => {
            Ok(MemoryArea { projects: projects::all(context.view)?, repository: None })
        }
        _ => Ok(MemoryArea {
            projects: vec![context.view.space()],
            repository: repository_of(reach, context)?,
        }),
    }
}

/// For a call that acts in one project.
fn repository_of(reach: &MemoryReach, context: &Context<'_>) -> Result<Option<RecordId>> {
    match (reach.scope, &reach.repository_id) {
        (Some(MemoryScope::Global), _) => Err(OpError::invalid("scope", "cannot be global here")),
        (Some(MemoryScope::Repository), None) => {
            Err(OpError::invalid("repositoryId", "is required with scope repository"))
        }
        (_, given) => repositories::find(context, given.as_deref()),
    }
}

pub fn links_within(reach: &MemoryReach, context: &Context<'_>) -> Result<Links> {
    Ok(Links { repository: repository_of(reach, context)?, ..Links::default() })
}

pub fn links_of(linking: &MemoryLinks, context: &Context<'_>) -> Result<Links> {
    let repository = repositories::find(context, linking.repository_id.as_deref())?;
    Links { repository, ..Links::default() }
        .with_task(context, linking.task_id.as_ref())?
        .with_session(context, linking.session_id.as_ref())
}

impl Links {
    /// Takes on the repository of a record that it is to be linked to, and refuses another.
    pub fn beside(self, context: &Context<'_>, id: RecordId, field: &str) -> Result<Self> {
        let theirs = records::row(context.view, id)?.and_then(|row| row.noted.links.repository);
        if self.repository.zip(theirs).is_some_and(|(ours, theirs)| ours != theirs) {
            return Err(OpError::invalid(field, "names a record of another repository"));
        }
        Ok(Self { repository: self.repository.or(theirs), ..self })
    }

    pub fn with_task(self, context: &Context<'_>, given: Option<&Id>) -> Result<Self> {
        let Some(task) = tasks::find_id(context.view, given)? else { return Ok(self) };
        Self { task: Some(task), ..self }.beside(context, task, "taskId")
    }

    pub fn with_session(self, context: &Context<'_>, given: Option<&Id>) -> Result<Self> {
        let Some(given) = given else { return Ok(self) };
        let session =
            records::find(context.view, given, "sessionId", &[MemoryKind::Session])?.noted.id;
        Self { session: Some(session), ..self }.beside(context, session, "sessionId")
    }
}

/// With each path relative to the caller's work tree, so that it is the same on every device.
pub fn relative(context: &Context<'_>, mut files: Vec<NotedFile>) -> Vec<NotedFile> {
    let root =
        context.caller.workplace.worktree.as_ref().map(|root| format!("{}/", root.display()));
    for NotedFile { path, .. } in &mut files {
        let inside = root.as_ref().and_then(|root| path.strip_prefix(root));
        *path = inside.unwrap_or(path).trim_start_matches("./").to_owned();
    }
    files
}

pub fn files(context: &Context<'_>, paths: Vec<String>) -> Vec<NotedFile> {
    relative(context, paths.into_iter().map(|path| NotedFile { path, action: None }).collect())
}
