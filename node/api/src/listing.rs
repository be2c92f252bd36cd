//! One way to page through any kind of record.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    Op, OpError, Result,
    attachments::Attachment,
    board::Card,
    evidence::Evidence,
    governance::{approvals::Approval, blockers::Blocker, decisions::Decision},
    input::Id,
    mail::{Delivery, PostedMessage},
    memory::shapes::{MemorySession, RecordedError},
    page::{ListPage, Paging},
    tasks::Task,
};

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ListedKind {
    Task,
    Decision,
    Blocker,
    Approval,
    BoardCard,
    Message,
    Handoff,
    Evidence,
    Attachment,
    Error,
    Session,
}

/// What [`ListRecords`] gives for a kind, so that its result can be read as a `ListPage<Self>`.
pub trait Listed: Serialize + DeserializeOwned {
    const KIND: ListedKind;
}

macro_rules! listed {
    ($($kind:ident => $record:ty,)*) => {
        $(impl Listed for $record {
            const KIND: ListedKind = ListedKind::$kind;
        })*
    };
}

listed! {
    Task => Task,
    Decision => Decision,
    Blocker => Blocker,
    Approval => Approval,
    BoardCard => Card,
    Message => PostedMessage,
    Handoff => Delivery,
    Evidence => Evidence,
    Attachment => Attachment,
    Error => RecordedError,
    Session => MemorySession,
}

/// List the records of one kind, newest first, each as its own operations give it. Cards come in
/// their column's order.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListRecords {
    pub kind: ListedKind,
    /// For tasks, decisions, blockers and approvals. For cards it is their column, and is required.
    pub status: Option<String>,
    /// For evidence and attachments.
    pub task_id: Option<Id>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListRecords {
    const NAME: &str = "list_records";
    type Output = ListPage<Value>;
}

impl ListRecords {
    pub fn status<S: DeserializeOwned>(&self) -> Result<Option<S>> {
        serde_json::from_value(json!(self.status))
            .map_err(|error| OpError::invalid("status", format!("is wrong: {error}")))
    }
}
