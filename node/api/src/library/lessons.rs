//! Lessons of one sentence each.

use malote_store::{RecordId, SpaceId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Op, input::Id, page::Window};

const LONGEST: usize = 5000;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Lesson {
    pub id: RecordId,
    /// Null for one that holds in every project.
    pub project_id: Option<SpaceId>,
    pub texto: String,
    /// The agent that recorded it.
    pub origem: String,
    pub criada_em: Timestamp,
    pub aposentada_em: Option<Timestamp>,
    pub motivo_aposentadoria: Option<String>,
}

/// Record a lesson in one sentence, for this project or for all. The same active text is kept once.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecordLesson {
    /// Also called text.
    #[schemars(length(max = LONGEST), extend("x-alias" = "text"))]
    pub texto: String,
    /// For every project.
    #[serde(default)]
    pub global: bool,
    pub project_id: Option<String>,
    #[schemars(extend("x-hidden" = true))]
    pub project: Option<String>,
}

impl Op for RecordLesson {
    const NAME: &str = "record_lesson";
    type Output = Lesson;
}

/// List the project's lessons and then those for every project, oldest first.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListLessons {
    /// Also those that were retired; also called includeRetired.
    #[serde(default)]
    #[schemars(extend("x-alias" = "includeRetired"))]
    pub incluir_aposentadas: bool,
    #[serde(flatten)]
    pub window: Window,
}

impl Op for ListLessons {
    const NAME: &str = "list_lessons";
    type Output = Vec<Lesson>;
}

/// Retire a lesson that no longer holds.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RetireLesson {
    pub lesson_id: Id,
    /// Why; also called reason.
    #[schemars(length(max = LONGEST), extend("x-alias" = "reason"))]
    pub motivo: String,
}

impl Op for RetireLesson {
    const NAME: &str = "retire_lesson";
    type Output = Lesson;
}
