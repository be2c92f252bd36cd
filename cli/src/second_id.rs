//! Commands take one id and then some words, so `task done A B` would store B's id as A's summary.

use malote_api::{Code, OpError};
use serde_json::json;

use crate::{outcome::Result, render::items, session::Session};

/// A shorter word may be a prefix of some id by chance.
const SHORTEST_ID: usize = 4;

#[derive(Clone, Copy)]
pub enum Kind {
    Task,
    Decision,
    Blocker,
    Approval,
    Memory,
    Document,
    Lesson,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Task => "a task",
            Self::Decision => "a decision",
            Self::Blocker => "a blocker",
            Self::Approval => "an approval",
            Self::Memory => "a memory",
            Self::Document => "a document",
            Self::Lesson => "a lesson",
        }
    }

    /// Any fault of the call is left for the command itself to meet.
    async fn has(self, session: &Session, id: &str) -> bool {
        let (operation, field) = match self {
            Self::Task => ("get_task", "taskId"),
            Self::Decision => ("get_decision", "decisionId"),
            Self::Blocker => ("get_blocker", "blockerId"),
            Self::Approval => ("get_approval", "approvalId"),
            Self::Memory => ("get_memory", "memoryId"),
            Self::Document => ("get_content", "itemId"),
            Self::Lesson => {
                let all = session.call("list_lessons", json!({ "includeRetired": true })).await;
                let is_it = |known: &str| known.starts_with(&id.to_ascii_lowercase());
                return all.is_ok_and(|all| {
                    items(&all).iter().any(|it| it["id"].as_str().is_some_and(is_it))
                });
            }
        };
        let found = session.call(operation, json!({ field: id })).await;
        found.map_or_else(|error| error.code == Code::AmbiguousId, |_| true)
    }

    /// Refuses words that are nothing but ids of this kind. A commit's hash is none, and passes.
    pub async fn refuse_as_words(self, session: &Session, words: Option<&str>) -> Result<()> {
        let parts = words.unwrap_or_default().split(|it: char| it == ',' || it.is_whitespace());
        let parts = Vec::from_iter(parts.filter(|part| !part.is_empty()));
        let is_like_id = |part: &&str| {
            part.len() >= SHORTEST_ID && part.chars().all(|it| it.is_ascii_hexdigit() || it == '-')
        };
        match parts.first() {
            Some(id) if parts.iter().all(is_like_id) && self.has(session, id).await => {
                Err(OpError::new(
                    Code::InvalidInput,
                    format!("{id} is the id of {}, where the command takes words", self.name()),
                    "Nothing was written. Run the command once for each id; to refer to another record, say so in words.",
                ))
            }
            _ => Ok(()),
        }
    }
}
