//! Files attached to a project or a task.

use malote_store::{BlobId, RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    input::{Id, MAX_TITLE},
    page::{ListPage, Paging},
};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    pub id: RecordId,
    pub project_id: SpaceId,
    pub task_id: Option<RecordId>,
    pub name: String,
    pub size: u64,
    pub blake3: BlobId,
    pub sha256: String,
    /// False while its bytes are on their way here, and once they are erased.
    pub available: bool,
    pub erased: bool,
    pub agent: String,
    pub device: String,
    pub created_at: Timestamp,
}

/// Attach a file, such as a log or a screenshot, to the project or a task. Give one of path,
/// content and contentBase64. It reaches every device that has the project.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AttachFile {
    /// A file of up to 256 MB, stored as it is. Only an owner may name one outside the project's
    /// folder.
    #[schemars(length(max = 4096), extend("x-verbatim" = true))]
    pub path: Option<String>,
    /// Text. Credentials in it are masked.
    #[schemars(extend("x-exact" = true))]
    pub content: Option<String>,
    #[schemars(extend("x-verbatim" = true))]
    pub content_base64: Option<String>,
    /// Defaults to the file's.
    #[schemars(length(max = MAX_TITLE))]
    pub name: Option<String>,
    pub task_id: Option<Id>,
}

impl Op for AttachFile {
    const NAME: &str = "attach_file";
    type Output = Attachment;
}

/// Get an attached file's name, size and hashes, and its bytes, one part at a time.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetAttachment {
    pub attachment_id: Id,
    /// The last part's nextOffset.
    pub offset: Option<u64>,
    /// The most bytes to give; 0 for none.
    pub length: Option<u64>,
}

impl Op for GetAttachment {
    const NAME: &str = "get_attachment";
    type Output = AttachmentContent;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AttachmentContent {
    #[serde(flatten)]
    pub attachment: Attachment,
    /// Where the whole file is on this device. Do not change it.
    pub path: Option<String>,
    /// The part, if it is text; or else as contentBase64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_base64: Option<String>,
    pub next_offset: Option<u64>,
}

/// List the files attached to the project or to one task, oldest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListAttachments {
    pub task_id: Option<Id>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListAttachments {
    const NAME: &str = "list_attachments";
    type Output = ListPage<Attachment>;
}
