//! Commands take one id and then some words, so `task done A B` would store B's id as A's summary.

use malote_api::{
    Code, OpError,
    governance::{approvals::GetApproval, blockers::GetBlocker, decisions::GetDecision},
    input::Id,
    library::{GetContent, lessons::ListLessons},
    memory::memories::GetMemory,
    tasks::GetTask,
};

use crate::{outcome::Result, session::Session};

/// A shorter word may be a prefix of some id by chance.
const SHORTEST_ID: usize = 4;

#[derive(Clone, Copy)]
pub enum RecordKind {
    Task,
    Decision,
    Blocker,
    Approval,
    Memory,
    Document,
    Lesson,
}

impl RecordKind {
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
        let id = Id::new(id);
        let found = match self {
            Self::Task => session.call_for_json(&GetTask { task_id: id }).await,
            Self::Decision => session.call_for_json(&GetDecision { decision_id: id }).await,
            Self::Blocker => session.call_for_json(&GetBlocker { blocker_id: id }).await,
            Self::Approval => session.call_for_json(&GetApproval { approval_id: id }).await,
            Self::Memory => session.call_for_json(&GetMemory { memory_id: id }).await,
            Self::Document => session.call_for_json(&GetContent { item_id: id }).await,
            Self::Lesson => {
                let all = ListLessons { incluir_aposentadas: true, ..Default::default() };
                let lessons = session.call(&all).await;
                return lessons.is_ok_and(|all| all.iter().any(|it| id.matches(&it.id.0)));
            }
        };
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
                    "Nothing was written. Run the command once for each id; to refer to another \
                     record, say so in words.",
                ))
            }
            _ => Ok(()),
        }
    }
}
