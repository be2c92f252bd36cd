//! What a task asks for: its fields in the project's document.

use malote_store::{Draft, RecordId, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{cycles, facts::Created, find};
use crate::{
    OpError,
    context::Context,
    error::Result,
    features::{
        fields::{Editor, TITLE, text, title},
        library::inputs,
    },
    input::{Id, MAX_TITLE, nullable, short},
};

pub(crate) const KIND: &str = "task";

const DESCRIPTION: &str = "description";
pub(super) const PRIORITY: &str = "priority";
const CRITERIA: &str = "acceptanceCriteria";
pub(super) const DEPENDENCIES: &str = "dependencyTaskIds";
const OUTPUTS: &str = "expectedOutputs";

#[derive(
    Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Priority {
    Urgent,
    High,
    #[default]
    Medium,
    Low,
}

impl Priority {
    pub fn name(self) -> &'static str {
        ["urgent", "high", "medium", "low"][self as usize]
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Criterion {
    #[serde(default)]
    pub id: String,
    pub description: String,
    #[serde(default)]
    pub completed: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct ExpectedOutput {
    #[serde(default)]
    pub id: String,
    pub title: String,
    #[serde(default)]
    kind: OutputKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locator: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OutputKind {
    #[default]
    FilePath,
    ContentItem,
    Artifact,
    DesignAsset,
    Dataset,
    Other,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Contract {
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    pub priority: Priority,
    pub acceptance_criteria: Vec<Criterion>,
    pub dependency_task_ids: Vec<RecordId>,
    pub expected_outputs: Vec<ExpectedOutput>,
}

impl Contract {
    pub(super) fn read(view: View<'_>, task: RecordId) -> Result<Self> {
        let record = view.record(task)?;
        Ok(Self {
            title: title(view, &record)?,
            description: text::<String>(view, &record, DESCRIPTION)?
                .filter(|text| !text.is_empty()),
            priority: record.get(PRIORITY).unwrap_or_default(),
            acceptance_criteria: text(view, &record, CRITERIA)?.unwrap_or_default(),
            dependency_task_ids: record.get(DEPENDENCIES).unwrap_or_default(),
            expected_outputs: text(view, &record, OUTPUTS)?.unwrap_or_default(),
        })
    }
}

pub(crate) fn criteria(view: View<'_>, task: RecordId) -> Result<Vec<Criterion>> {
    Ok(text(view, &view.record(task)?, CRITERIA)?.unwrap_or_default())
}

/// The arguments that set a contract, but for its title.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Terms {
    #[serde(default, deserialize_with = "nullable")]
    #[schemars(length(min = 0), extend("x-null" = true))]
    description: Option<Option<String>>,
    priority: Option<Priority>,
    acceptance_criteria: Option<Vec<Criterion>>,
    /// Tasks that must be done first.
    dependency_task_ids: Option<Vec<Id>>,
    expected_outputs: Option<Vec<ExpectedOutput>>,
    /// Library items, by id or title.
    required_inputs: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub(super) struct Title(#[schemars(length(max = MAX_TITLE))] pub String);

impl Terms {
    /// Returns whether anything changes.
    pub fn draft(
        mut self,
        context: &Context<'_>,
        draft: &mut Draft,
        task: RecordId,
        title: Option<Title>,
    ) -> Result<bool> {
        let view = context.view;
        let dependencies = self
            .dependency_task_ids
            .map(|given| check_dependencies(view, task, &given))
            .transpose()?;
        let criteria =
            self.acceptance_criteria.iter_mut().flatten().map(|criterion| &mut criterion.id);
        let outputs = self.expected_outputs.iter_mut().flatten().map(|output| &mut output.id);
        criteria
            .chain(outputs)
            .filter(|id| id.is_empty())
            .for_each(|id| *id = draft.new_id().to_string());

        check_unique(
            CRITERIA,
            self.acceptance_criteria.iter().flatten().map(|criterion| &criterion.id),
        )?;
        check_unique(OUTPUTS, self.expected_outputs.iter().flatten().map(|output| &output.id))?;

        let required =
            self.required_inputs.map(|names| inputs::resolved(view, names)).transpose()?;
        let fields = Fields {
            title: title.map(|title| title.0),
            description: self.description.map(Option::unwrap_or_default),
            priority: self.priority,
            acceptance_criteria: self.acceptance_criteria,
            dependency_task_ids: dependencies,
            expected_outputs: self.expected_outputs,
            required_inputs: required,
        };
        fields.write(view, draft, task)
    }
}

/// The parts of a contract to set, already checked.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Fields {
    pub title: Option<String>,
    pub description: Option<String>,
    pub priority: Option<Priority>,
    pub acceptance_criteria: Option<Vec<Criterion>>,
    pub dependency_task_ids: Option<Vec<RecordId>>,
    pub expected_outputs: Option<Vec<ExpectedOutput>>,
    pub required_inputs: Option<Vec<String>>,
}

impl Fields {
    /// Returns whether anything changes.
    pub fn write(self, view: View<'_>, draft: &mut Draft, task: RecordId) -> Result<bool> {
        let mut editor = Editor::new(view, draft, KIND, task)?;
        editor.text(TITLE, self.title)?;
        editor.text(DESCRIPTION, self.description)?;
        editor.plain(PRIORITY, self.priority);
        editor.text(CRITERIA, self.acceptance_criteria)?;
        editor.plain(DEPENDENCIES, self.dependency_task_ids);
        editor.text(OUTPUTS, self.expected_outputs)?;
        editor.text(inputs::FIELD, self.required_inputs)?;
        Ok(!editor.edited.is_empty())
    }
}

/// Makes a task under an id that its cause gives it.
pub(crate) fn create(
    context: &Context<'_>,
    draft: &mut Draft,
    task: RecordId,
    title: String,
    description: String,
    priority: Priority,
) -> Result<()> {
    let terms = Terms {
        description: Some(Some(description)),
        priority: Some(priority),
        ..Terms::default()
    };
    terms.draft(context, draft, task, Some(Title(title)))?;
    draft.fact(&Created { task });
    Ok(())
}

fn check_dependencies(view: View<'_>, task: RecordId, given: &[Id]) -> Result<Vec<RecordId>> {
    let (waiting, mut dependencies) = (cycles::dependents(view, task)?, Vec::new());
    for (index, id) in given.iter().enumerate() {
        let field = format!("{DEPENDENCIES}[{index}]");
        let dependency = find(view, id, &field)?.id;
        if dependency == task || waiting.contains(&dependency) {
            let why = if dependency == task {
                "is the task itself"
            } else {
                "already waits for this task"
            };
            let message = format!("{field} would make a cycle: {} {why}", short(dependency));
            return Err(OpError::new(
                "dependency_cycle",
                message,
                "Leave that dependency out, or remove the opposite one first.",
            ));
        }
        if !dependencies.contains(&dependency) {
            dependencies.push(dependency);
        }
    }
    Ok(dependencies)
}

fn check_unique<'a>(list: &str, mut ids: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = std::collections::BTreeSet::new();
    match ids.position(|id| !seen.insert(id)) {
        Some(index) => {
            Err(OpError::invalid(format!("{list}[{index}].id"), "is the id of an earlier item"))
        }
        None => Ok(()),
    }
}
