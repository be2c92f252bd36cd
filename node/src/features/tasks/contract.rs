//! What a task asks for: its fields in the project's document.

use malote_store::{Draft, Field, Prose, Record, RecordId, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{cycles, find};
use crate::{
    OpError,
    context::{Context, ERASED},
    error::Result,
    input::{Id, MAX_TITLE, nullable, short},
};

pub(super) const KIND: &str = "task";
const TITLE: &str = "title";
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

/// A field that holds the name of a text.
fn text<T: DeserializeOwned>(view: View<'_>, record: &Record, name: &str) -> Result<Option<T>> {
    Ok(record.get::<Prose<T>>(name).map(|prose| view.read(prose)).transpose()?.flatten())
}

pub(super) fn title(view: View<'_>, record: &Record) -> Result<String> {
    Ok(text(view, record, TITLE)?.unwrap_or_else(|| ERASED.to_owned()))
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

/// The arguments that set a contract, but for its title.
#[derive(Deserialize, JsonSchema)]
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
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub(super) struct Title(#[schemars(length(max = MAX_TITLE))] pub String);

/// Writes only what differs, so that naming a field does not make it a conflict.
struct Editor<'a> {
    view: View<'a>,
    draft: &'a mut Draft,
    task: RecordId,
    record: Record,
    edited: bool,
}

impl Editor<'_> {
    fn differs<T: PartialEq + Default>(&self, name: &str, held: Option<T>, given: &T) -> bool {
        self.record.values(name).len() > 1 || held.unwrap_or_default() != *given
    }

    fn set(&mut self, name: &str, value: &impl Serialize) {
        self.draft.set(Field::new(KIND, self.task, name), value);
        self.edited = true;
    }

    fn plain<T: Serialize + DeserializeOwned + PartialEq + Default>(
        &mut self,
        name: &str,
        given: Option<T>,
    ) {
        if let Some(given) = given.filter(|given| self.differs(name, self.record.get(name), given))
        {
            self.set(name, &given);
        }
    }

    fn text<T: Serialize + DeserializeOwned + PartialEq + Default>(
        &mut self,
        name: &str,
        given: Option<T>,
    ) -> Result<()> {
        if let Some(given) = given
            && self.differs(name, text(self.view, &self.record, name)?, &given)
        {
            let prose = self.draft.text(self.task, &given);
            self.set(name, &prose);
        }
        Ok(())
    }
}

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

        let mut editor = Editor { view, draft, task, record: view.record(task)?, edited: false };
        editor.text(TITLE, title.map(|title| title.0))?;
        editor.text(DESCRIPTION, self.description.map(Option::unwrap_or_default))?;
        editor.plain(PRIORITY, self.priority);
        editor.text(CRITERIA, self.acceptance_criteria)?;
        editor.plain(DEPENDENCIES, dependencies);
        editor.text(OUTPUTS, self.expected_outputs)?;
        Ok(editor.edited)
    }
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
