//! What a task asks for.

use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{
    input::{Id, MAX_TITLE, nullable},
    words::words,
};

impl Priority {
    /// From 1 to 10, where 10 is the most urgent.
    pub fn of_number(number: u8) -> Self {
        match number {
            9.. => Self::Urgent,
            7..9 => Self::High,
            4..7 => Self::Medium,
            ..4 => Self::Low,
        }
    }

    pub fn number(self) -> u8 {
        [10, 8, 5, 2][self as usize]
    }
}

words! {
    #[derive(Default, PartialOrd, Ord, VariantArray)]
    pub enum Priority {
        Urgent,
        High,
        #[default]
        Medium,
        Low,
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Criterion {
    // A new one is sent with no id, as the node refuses an empty text.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(!skip_serializing_if)]
    pub id: String,
    pub description: String,
    #[serde(default)]
    pub completed: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExpectedOutput {
    // A new one is sent with no id, as the node refuses an empty text.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(!skip_serializing_if)]
    pub id: String,
    pub title: String,
    #[serde(default)]
    pub kind: OutputKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locator: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OutputKind {
    #[default]
    FilePath,
    ContentItem,
    Artifact,
    DesignAsset,
    Dataset,
    Other,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Contract {
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub priority: Priority,
    pub acceptance_criteria: Vec<Criterion>,
    pub dependency_task_ids: Vec<RecordId>,
    pub expected_outputs: Vec<ExpectedOutput>,
}

/// The arguments that set a contract, but for its title.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TaskTerms {
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 0), extend("x-null" = true))]
    pub description: Option<Option<String>>,
    pub priority: Option<Priority>,
    pub acceptance_criteria: Option<Vec<Criterion>>,
    /// Tasks that must be done first.
    pub dependency_task_ids: Option<Vec<Id>>,
    pub expected_outputs: Option<Vec<ExpectedOutput>>,
    /// Library items, by id or title.
    pub required_inputs: Option<Vec<String>>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Title(#[schemars(length(max = MAX_TITLE))] pub String);
