//! Storing, reading and forgetting a memory.

use malote_store::{RecordId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    JsonObject,
    reach::MemoryLinks,
    shapes::{Memory, RecordedError, Solution},
};
use crate::{
    Op,
    input::{Id, MAX_NAME},
    page::{ListPage, Paging},
};

/// Store a fact that later agents should know. An exact repeat is stored once.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Remember {
    pub content: String,
    /// Such as ARCHITECTURE or TODO.
    #[schemars(length(max = MAX_NAME))]
    pub r#type: Option<String>,
    pub title: Option<String>,
    #[schemars(range(min = 1, max = 10))]
    pub importance: Option<u8>,
    #[serde(default)]
    pub tags: Vec<String>,
    /// The memory that this one makes outdated.
    pub supersedes: Option<Id>,
    pub source: Option<String>,
    #[serde(default)]
    pub metadata: JsonObject,
    #[serde(flatten)]
    pub linking: MemoryLinks,
}

impl Op for Remember {
    const NAME: &str = "remember";
    type Output = Memory;
}

/// Retire a memory, an error or a solution that no longer holds, so that it stops surfacing. Its
/// text stays in the log until the person erases it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Forget {
    pub memory_id: Id,
    pub reason: Option<String>,
}

impl Op for Forget {
    const NAME: &str = "forget";
    type Output = Forgotten;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Forgotten {
    pub id: RecordId,
    pub retired_at: Timestamp,
}

/// Get a memory, an error or a solution in full, even one that was forgotten or superseded.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetMemory {
    pub memory_id: Id,
}

impl Op for GetMemory {
    const NAME: &str = "get_memory";
    type Output = AnyMemory;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum AnyMemory {
    Memory(Memory),
    Error(RecordedError),
    Solution(Solution),
}

/// List the memories in force, newest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListMemories {
    pub repository_id: Option<String>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListMemories {
    const NAME: &str = "list_memories";
    type Output = ListPage<Memory>;
}
