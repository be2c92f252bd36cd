//! Projects, their folders, and the trash.

use malote_store::{RecordId, SpaceId, Timestamp};
use malote_worktree::Repository;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    checkpoints::Checkpoint,
    input::MAX_TITLE,
    mail::MailMessage,
    page::{ListPage, Paging, Window},
    tasks::Task,
};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    pub id: SpaceId,
    pub name: String,
    pub slug: String,
    pub objective: String,
    pub workspace_path: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// How many checkpoints it has.
    pub revision: u64,
    /// Whether it stays on this device.
    pub local: bool,
}

/// Take the caller's folder out of its project, on this device. The project keeps all that it has.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct UnlinkFolder {}

impl Op for UnlinkFolder {
    const NAME: &str = "unlink_folder";
    type Output = UnlinkedFolder;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct UnlinkedFolder {
    pub folder: String,
    pub project: NamedProject,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct NamedProject {
    pub id: SpaceId,
    pub name: String,
}

/// Tell what linking the caller's folder would come to. `malote continue` calls this.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PreviewLink {
    #[serde(default)]
    pub repository: Repository,
}

impl Op for PreviewLink {
    const NAME: &str = "preview_link";
    type Output = LinkPreview;
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LinkPreview {
    /// The project that it would join, if this device has that.
    pub project_id: Option<SpaceId>,
    /// Whether the person has taken it out of a project.
    pub was_unlinked: bool,
}

/// Make or join the project of the caller's folder. `malote init` calls this.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LinkFolder {
    #[serde(flatten)]
    pub edits: ProjectEdits,
    /// Make a project of its own, even if the repository has one.
    #[serde(default)]
    pub new: bool,
    /// Make a project that never leaves this device.
    #[serde(default)]
    pub local: bool,
    /// Join this project.
    pub link: Option<String>,
    #[serde(default)]
    pub repository: Repository,
}

impl Op for LinkFolder {
    const NAME: &str = "link_folder";
    type Output = LinkedFolder;
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LinkOutcome {
    AlreadyLinked,
    Joined,
    CreatedFromCommit,
    CreatedFromRemote,
    CreatedBesideCopy,
    CreatedRandom,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LinkedFolder {
    pub project: Project,
    pub outcome: LinkOutcome,
    /// The project that this repository's first commit leads to, if it is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub similar_project_id: Option<SpaceId>,
    /// The project that the folder was in until now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_project_id: Option<SpaceId>,
}

/// List the projects on this device.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ListProjects {
    #[serde(flatten)]
    pub window: Window,
}

impl Op for ListProjects {
    const NAME: &str = "list_projects";
    type Output = Vec<Project>;
}

/// Make a project that is tied to no repository. For a repository's, the person runs
/// `malote init`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreateProject {
    #[schemars(length(max = MAX_TITLE))]
    pub name: String,
    pub objective: String,
    /// Kept on this device, for display.
    #[schemars(length(min = 0, max = 4096))]
    pub workspace_path: Option<String>,
}

impl Op for CreateProject {
    const NAME: &str = "create_project";
    type Output = Project;
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ProjectEdits {
    #[schemars(length(max = MAX_TITLE))]
    pub name: Option<String>,
    /// What the project is for. Every brief opens with it.
    pub objective: Option<String>,
}

/// Rename a project, or set its objective. Once it has a charter, an agent's objective waits for
/// the person's approval.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct UpdateProject {
    #[serde(flatten)]
    pub edits: ProjectEdits,
}

impl Op for UpdateProject {
    const NAME: &str = "update_project";
    type Output = Project;
}

/// Get a project with its tasks, checkpoints and messages. Of a list too long to fit, the newest
/// are kept and the rest counted.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct GetProject {
    /// For each list.
    #[schemars(range(min = 1))]
    pub limit: Option<usize>,
}

impl Op for GetProject {
    const NAME: &str = "get_project";
    type Output = ProjectDetails;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ProjectDetails {
    pub project: Project,
    pub tasks: Vec<Task>,
    pub checkpoints: Vec<Checkpoint>,
    pub messages: Vec<MailMessage>,
    pub omitted: OmittedCounts,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct OmittedCounts {
    pub tasks: u64,
    pub checkpoints: u64,
    pub messages: u64,
}

/// Move a project to the trash, on every device. It can be restored for 30 days, and its texts
/// and files are then erased.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct DeleteProject {
    /// The project's exact name.
    #[schemars(extend("x-verbatim" = true))]
    pub confirmation: String,
}

impl Op for DeleteProject {
    const NAME: &str = "delete_project";
    type Output = DeletedProject;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeletedProject {
    pub project_id: SpaceId,
    pub deleted_at: Timestamp,
}

/// List the deleted projects that can still be restored.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ListTrash {
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListTrash {
    const NAME: &str = "list_trash";
    type Output = ListPage<TrashedProject>;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrashedProject {
    pub id: SpaceId,
    pub name: String,
    pub deleted_at: Option<Timestamp>,
    /// On this device.
    pub purge_at: Timestamp,
    /// Entries that the deletion had not seen.
    pub unseen_entries: u64,
    /// Whether the caller may bring it back.
    pub restorable: bool,
}

/// Bring a project back from the trash, on every device.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestoreProject {
    /// Its id or name, as list_trash shows it.
    pub project_id: String,
}

impl Op for RestoreProject {
    const NAME: &str = "restore_project";
    type Output = Project;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct WorkspaceProject {
    pub id: SpaceId,
    pub workspace_id: RecordId,
    pub workspace_slug: String,
    pub name: String,
    pub slug: String,
    /// Its objective.
    pub description: Option<String>,
    /// Always active.
    pub status: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}
