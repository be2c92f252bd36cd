//! What a task asks for: its fields in the project's document.

use malote_api::{
    Code, OpError, Result,
    input::{Id, short},
    tasks::contract::{Contract, Criterion, ExpectedOutput, Priority, TaskTerms, Title},
};
use malote_store::{Draft, RecordId, View};
use serde::Deserialize;

use super::{cycles, facts::TaskCreated, fold::find};
use crate::{
    Context,
    fields::{Editor, TITLE, text, title},
    library::inputs,
};

pub const KIND: &str = "task";

const DESCRIPTION: &str = "description";
pub(super) const PRIORITY: &str = "priority";
const CRITERIA: &str = "acceptanceCriteria";
pub(super) const DEPENDENCIES: &str = "dependencyTaskIds";
const OUTPUTS: &str = "expectedOutputs";

pub(super) fn read_contract(view: View<'_>, task: RecordId) -> Result<Contract> {
    let record = view.record(task)?;
    Ok(Contract {
        title: title(view, &record)?,
        description: text::<String>(view, &record, DESCRIPTION)?.filter(|text| !text.is_empty()),
        priority: record.get(PRIORITY).unwrap_or_default(),
        acceptance_criteria: text(view, &record, CRITERIA)?.unwrap_or_default(),
        dependency_task_ids: record.get(DEPENDENCIES).unwrap_or_default(),
        expected_outputs: text(view, &record, OUTPUTS)?.unwrap_or_default(),
    })
}

pub fn criteria(view: View<'_>, task: RecordId) -> Result<Vec<Criterion>> {
    Ok(text(view, &view.record(task)?, CRITERIA)?.unwrap_or_default())
}

/// Returns whether anything changes.
pub(super) fn draft_terms(
    context: &Context<'_>,
    draft: &mut Draft,
    task: RecordId,
    title: Option<Title>,
    mut terms: TaskTerms,
) -> Result<bool> {
    let view = context.view;
    let dependencies = terms
        .dependency_task_ids
        .map(|given| check_dependencies(view, task, &given))
        .transpose()?;
    let criteria =
        terms.acceptance_criteria.iter_mut().flatten().map(|criterion| &mut criterion.id);
    let outputs = terms.expected_outputs.iter_mut().flatten().map(|output| &mut output.id);
    criteria
        .chain(outputs)
        .filter(|id| id.is_empty())
        .for_each(|id| *id = draft.new_id().to_string());

    check_unique(
        CRITERIA,
        terms.acceptance_criteria.iter().flatten().map(|criterion| &criterion.id),
    )?;
    check_unique(OUTPUTS, terms.expected_outputs.iter().flatten().map(|output| &output.id))?;

    let required = terms.required_inputs.map(|names| inputs::resolved(view, names)).transpose()?;
    let fields = TaskFields {
        title: title.map(|title| title.0),
        description: terms.description.map(Option::unwrap_or_default),
        priority: terms.priority,
        acceptance_criteria: terms.acceptance_criteria,
        dependency_task_ids: dependencies,
        expected_outputs: terms.expected_outputs,
        required_inputs: required,
    };
    fields.write(view, draft, task)
}

/// The parts of a contract to set, already checked.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskFields {
    pub title: Option<String>,
    pub description: Option<String>,
    pub priority: Option<Priority>,
    pub acceptance_criteria: Option<Vec<Criterion>>,
    pub dependency_task_ids: Option<Vec<RecordId>>,
    pub expected_outputs: Option<Vec<ExpectedOutput>>,
    pub required_inputs: Option<Vec<String>>,
}

impl TaskFields {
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
    let terms = TaskTerms {
        description: Some(Some(description)),
        priority: Some(priority),
        ..TaskTerms::default()
    };
    draft_terms(context, draft, task, Some(Title(title)), terms)?;
    draft.fact(&TaskCreated { task });
    Ok(())
}

fn check_dependencies(view: View<'_>, task: RecordId, given: &[Id]) -> Result<Vec<RecordId>> {
    let waiting = cycles::dependents(view, task)?;
    let mut dependencies = Vec::new();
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
                Code::DependencyCycle,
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
