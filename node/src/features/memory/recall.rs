//! `recall`: the records that best answer a question, each as a memory.

use malote_store::RecordId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    reach::{Area, Reach},
    records::{self, Kind},
    shapes::{self, Head},
};
use crate::{
    context::Context,
    core::{Machine, Scope},
    error::Result,
    features::projects::workspaces,
    input::MAX_NAME,
    operation::Later,
    search::{self, Question, Recalled},
};

/// Find what the project knows about something: memories, decisions, errors, checkpoints and all
/// other records. Ask in plain words.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Recall {
    query: String,
    #[schemars(range(min = 1, max = 100))]
    limit: Option<usize>,
    #[schemars(range(min = 1))]
    max_items: Option<usize>,
    #[schemars(range(max = 1000))]
    offset: Option<usize>,
    #[schemars(length(max = MAX_NAME))]
    r#type: Option<String>,
    #[serde(flatten)]
    reach: Reach,
}

#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Hit {
    #[serde(flatten)]
    pub head: Head,
    /// The kind of record, such as memory, decision or content.
    pub kind: &'static str,
    /// Its revision or its version; 1 for one that never changes.
    revision: u64,
    memory_type: String,
    title: Option<String>,
    /// Of a long record that is no memory, the part around the match.
    content: String,
    pub importance: u8,
    tags: Vec<String>,
    /// A memory's own, or else work_record.
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<String>,
    /// An error's latest.
    #[serde(skip_serializing_if = "Option::is_none")]
    solution: Option<String>,
    /// These two are null for a lesson that holds in every project.
    project: Option<String>,
    workspace_id: Option<RecordId>,
    text_match: bool,
    rank: f32,
    similarity: f32,
    recency: f32,
    score: f32,
}

pub(super) fn hit(context: &Context<'_>, query: &str, found: &Recalled) -> Result<Hit> {
    let (context, id, document) = (&context.in_project(found.space), found.id, &found.document);
    let (row, memory) = (records::row(context.view, id)?, shapes::memory(context, id)?);
    let links = row.as_ref().map(|row| row.noted.links).unwrap_or_default();
    let is_solution = row.as_ref().is_some_and(|row| row.noted.kind == Kind::Solution);
    let error = shapes::error(context, links.about.filter(|_| is_solution).unwrap_or(id))?;
    let project =
        found.space.is_project().then(|| workspaces::address(context.view)).transpose()?;
    let title = error.as_ref().map_or(&document.title, |error| &error.title);
    let (tags, source) = memory.map(|memory| (memory.tags, memory.source)).unzip();
    let status = match found.kind {
        "task" => shapes::task(context, id)?.map(|task| task.status.to_owned()),
        "decision" => shapes::decision(context, id)?.map(|decision| decision.status),
        _ => error.as_ref().map(|error| error.status.clone()),
    };
    Ok(Hit {
        head: Head {
            agent_key: row.map(|row| row.noted.worker.unwrap_or(row.origin.agent)),
            ..Head::new(context, id, links, document.time)
        },
        kind: found.kind,
        revision: document.revision.unwrap_or(1),
        memory_type: document.memory_type.clone(),
        title: Some(title.clone()).filter(|title| !title.is_empty()),
        content: if source.is_some() { document.body.clone() } else { found.excerpt(query) },
        importance: document.importance,
        tags: tags.unwrap_or_default(),
        source: source.unwrap_or_else(|| "work_record".into()),
        status: status.or(document.status.map(str::to_owned)),
        solution: error.and_then(|error| error.solution).filter(|_| !is_solution),
        workspace_id: project.as_ref().map(|address| address.workspace_id()),
        project: project.map(|address| address.slug),
        text_match: found.rank > 0.0,
        rank: found.rank,
        similarity: found.similarity,
        recency: search::recency(context.now, document.time),
        score: found.score,
    })
}

pub(super) fn question(text: &str, area: &Area, most: usize) -> Question {
    Question::new(text, &area.projects, most).in_repository(area.repository)
}

pub(super) fn recall(
    machine: &mut Machine,
    scope: Scope,
    input: Recall,
) -> Result<Later<Vec<Hit>>> {
    let area = machine.within(&scope, |context| input.reach.area(context))?;
    let most = input.limit.unwrap_or(8).min(input.max_items.unwrap_or(usize::MAX));
    let skipped = input.offset.unwrap_or(0);
    let question = question(&input.query, &area, skipped + most).of_type(input.r#type.as_deref());
    search::recall(machine, scope.clone(), question)?.then(
        machine,
        move |machine, (found, warnings)| {
            machine.notes.extend(
                warnings
                    .into_iter()
                    .map(|warning| format!("{}: {}", warning.code, warning.message)),
            );
            machine.within(&scope, |context| {
                let hits: Vec<_> = found
                    .iter()
                    .skip(skipped)
                    .map(|found| hit(context, &input.query, found))
                    .collect::<Result<_>>()?;
                Ok(Later::Now(hits))
            })
        },
    )
}
