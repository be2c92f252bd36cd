//! A project's repositories.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Op, input::MAX_TITLE, page::Window};

#[derive(Serialize, JsonSchema)]
pub struct ProjectRepository {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub name: String,
    pub slug: String,
    /// On this device.
    pub local_path: Option<String>,
    pub remote_url: Option<String>,
    pub default_branch: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// Add a repository to the project, or update the one with that slug. Its path is for this device.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RepositoryAdd {
    #[schemars(length(max = MAX_TITLE))]
    pub name: String,
    #[schemars(length(max = MAX_TITLE))]
    pub slug: Option<String>,
    #[schemars(length(max = 4096))]
    pub path: Option<String>,
    pub remote_url: Option<String>,
    pub default_branch: Option<String>,
}

impl Op for RepositoryAdd {
    const NAME: &str = "repository_add";
    type Output = ProjectRepository;
}

/// List the project's repositories, oldest first.
#[derive(Deserialize, JsonSchema)]
pub struct RepositoryList {
    #[serde(flatten)]
    pub window: Window,
}

impl Op for RepositoryList {
    const NAME: &str = "repository_list";
    type Output = Vec<ProjectRepository>;
}
