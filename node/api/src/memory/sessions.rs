//! An agent's stretch of work, with its notes.

use malote_store::{RecordId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{JsonObject, reach::MemoryReach, shapes::MemorySession};
use crate::{
    Op,
    input::Id,
    page::{ListPage, Paging},
};

/// Begin a session. Memories that name it are found along with those before and after them.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct SessionStart {
    pub title: Option<String>,
    #[serde(default)]
    pub metadata: JsonObject,
    #[serde(flatten)]
    pub reach: MemoryReach,
}

impl Op for SessionStart {
    const NAME: &str = "session_start";
    type Output = MemorySession;
}

/// Get one session, with its title, status and metadata.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetSession {
    pub session_id: Id,
}

impl Op for GetSession {
    const NAME: &str = "get_session";
    type Output = MemorySession;
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    User,
    Assistant,
    System,
    Tool,
    Agent,
}

/// Keep a raw note in a session. It never becomes a memory, and is not searched.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionNote {
    pub session_id: Id,
    pub role: Speaker,
    pub content: String,
    #[serde(default)]
    pub metadata: JsonObject,
}

impl Op for SessionNote {
    const NAME: &str = "session_note";
    type Output = SessionNoteRecord;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SessionNoteRecord {
    pub id: RecordId,
    pub session_id: Option<RecordId>,
    pub role: Option<String>,
    /// These two are only in a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<JsonObject>,
    pub created_at: Timestamp,
}

/// List a session's raw notes, oldest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListSessionNotes {
    pub session_id: Id,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListSessionNotes {
    const NAME: &str = "list_session_notes";
    type Output = ListPage<SessionNoteRecord>;
}

/// End a session. By default its summary becomes a memory.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionFinish {
    pub session_id: Id,
    pub summary: String,
    pub promote_to_memory: Option<bool>,
    /// Defaults to 6.
    #[schemars(range(min = 1, max = 10))]
    pub importance: Option<u8>,
    pub tags: Option<Vec<String>>,
    #[serde(default)]
    pub pending: Vec<String>,
    pub checkpoint_id: Option<Id>,
}

impl Op for SessionFinish {
    const NAME: &str = "session_finish";
    type Output = MemorySession;
}
