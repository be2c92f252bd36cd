//! The arguments that say where to look, and what a new record is linked to.

use malote_store::{RecordId, SpaceId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    records::{self, ChangedFile, Kind, Links},
    repositories,
};
use crate::{
    OpError,
    context::Context,
    error::Result,
    features::{projects, tasks},
    input::Id,
};

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Span {
    Project,
    Repository,
    Global,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reach {
    repository_id: Option<String>,
    scope: Option<Span>,
}

/// Where a call looks.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Area {
    pub projects: Vec<SpaceId>,
    pub repository: Option<RecordId>,
}

impl Reach {
    pub fn area(&self, context: &Context<'_>) -> Result<Area> {
        match (self.scope, &self.repository_id) {
            (Some(Span::Global), Some(_)) => {
                Err(OpError::invalid("repositoryId", "cannot be combined with scope global"))
            }
            (Some(Span::Global), None) => {
                Ok(Area { projects: projects::all(context.view)?, repository: None })
            }
            _ => Ok(Area {
                projects: vec![context.view.space()],
                repository: self.repository(context)?,
            }),
        }
    }

    /// For a call that acts in one project.
    pub fn repository(&self, context: &Context<'_>) -> Result<Option<RecordId>> {
        match (self.scope, &self.repository_id) {
            (Some(Span::Global), _) => Err(OpError::invalid("scope", "cannot be global here")),
            (Some(Span::Repository), None) => {
                Err(OpError::invalid("repositoryId", "is required with scope repository"))
            }
            (_, given) => repositories::find(context, given.as_deref()),
        }
    }

    pub fn links(&self, context: &Context<'_>) -> Result<Links> {
        Ok(Links { repository: self.repository(context)?, ..Links::default() })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Linking {
    repository_id: Option<String>,
    task_id: Option<Id>,
    session_id: Option<Id>,
}

impl Linking {
    pub fn links(&self, context: &Context<'_>) -> Result<Links> {
        let repository = repositories::find(context, self.repository_id.as_deref())?;
        Links { repository, ..Links::default() }
            .with_task(context, self.task_id.as_ref())?
            .with_session(context, self.session_id.as_ref())
    }
}

impl Links {
    /// Takes on the repository of a record that it is to be linked to, and refuses another.
    pub(super) fn beside(self, context: &Context<'_>, id: RecordId, field: &str) -> Result<Self> {
        let theirs = records::row(context.view, id)?.and_then(|row| row.noted.links.repository);
        if self.repository.zip(theirs).is_some_and(|(ours, theirs)| ours != theirs) {
            return Err(OpError::invalid(field, "names a record of another repository"));
        }
        Ok(Self { repository: self.repository.or(theirs), ..self })
    }

    pub(super) fn with_task(self, context: &Context<'_>, given: Option<&Id>) -> Result<Self> {
        let Some(task) = tasks::find_id(context.view, given)? else { return Ok(self) };
        Self { task: Some(task), ..self }.beside(context, task, "taskId")
    }

    pub(super) fn with_session(self, context: &Context<'_>, given: Option<&Id>) -> Result<Self> {
        let Some(given) = given else { return Ok(self) };
        let session = records::find(context.view, given, "sessionId", &[Kind::Session])?.noted.id;
        Self { session: Some(session), ..self }.beside(context, session, "sessionId")
    }
}

/// With each path relative to the caller's work tree, so that it is the same on every device.
pub(super) fn relative(context: &Context<'_>, mut files: Vec<ChangedFile>) -> Vec<ChangedFile> {
    let root =
        context.caller.workplace.worktree.as_ref().map(|root| format!("{}/", root.display()));
    for ChangedFile { path, .. } in &mut files {
        let inside = root.as_ref().and_then(|root| path.strip_prefix(root));
        *path = inside.unwrap_or(path).trim_start_matches("./").to_owned();
    }
    files
}

pub(super) fn files(context: &Context<'_>, paths: Vec<String>) -> Vec<ChangedFile> {
    relative(context, paths.into_iter().map(|path| ChangedFile { path, action: None }).collect())
}
