//! The kinds of record, as search, the changelog and links name them.

use strum::EnumString;

use crate::{graph::NodeType, library::relations::TargetType, words::words};

words! {
    #[derive(EnumString)]
    pub enum RecordKind {
        Project,
        Task,
        Checkpoint,
        Message,
        Content,
        Decision,
        Blocker,
        Approval,
        Charter,
        Lesson,
        BacklogItem,
        BoardCard,
        Handoff,
        Draft,
        Evidence,
        Attachment,
        Line,
        Memory,
        Error,
        Solution,
        Session,
        Conflict,
    }
}

impl From<NodeType> for RecordKind {
    fn from(kind: NodeType) -> Self {
        match kind {
            NodeType::Decision => Self::Decision,
            NodeType::Content => Self::Content,
            NodeType::Task => Self::Task,
            NodeType::Blocker => Self::Blocker,
        }
    }
}

impl From<TargetType> for RecordKind {
    fn from(kind: TargetType) -> Self {
        match kind {
            TargetType::Task => Self::Task,
            TargetType::Decision => Self::Decision,
            TargetType::Blocker => Self::Blocker,
            TargetType::Content => Self::Content,
            TargetType::Checkpoint => Self::Checkpoint,
        }
    }
}
