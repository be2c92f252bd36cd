//! Errors, and what solved them.

use malote_store::RecordId;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    reach::{Linking, files},
    records::{self, Details, Kind, Links},
    shapes::{self, Solution, Trouble, required},
};
use crate::{
    context::{Context, Writing},
    error::Result,
    input::{Id, MAX_NAME},
};

/// Record an error, with its cause and its solution if they are known. An agent whose command later
/// fails with the same words is told the solution.
#[derive(Deserialize, JsonSchema)]
pub(super) struct RecordError {
    title: String,
    /// The message, as it was printed.
    error: String,
    cause: Option<String>,
    solution: Option<String>,
    /// Defaults to open, or with a solution to resolved.
    #[schemars(length(max = MAX_NAME))]
    status: Option<String>,
    #[serde(default)]
    files: Vec<String>,
    #[serde(flatten)]
    linking: Linking,
}

pub(super) fn record_error(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RecordError,
) -> Result<RecordId> {
    let (links, files) = (input.linking.links(context)?, files(context, input.files));
    let details = Details {
        title: Some(input.title),
        text: input.error,
        cause: input.cause,
        label: input.status,
        files: files.clone(),
        ..Details::default()
    };
    let id = records::add(context, writing, Kind::Error, links, &details);
    if let Some(text) = input.solution {
        let details = Details { text, files, ..Details::default() };
        records::add(
            context,
            writing,
            Kind::Solution,
            Links { about: Some(id), ..links },
            &details,
        );
    }
    Ok(id)
}

pub(super) fn error(context: &Context<'_>, id: RecordId) -> Result<Trouble> {
    required(shapes::error(context, id))
}

/// Record what solved an error, which then counts as resolved.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct RecordSolution {
    error_id: Id,
    solution: String,
    result: Option<String>,
    #[serde(default)]
    files: Vec<String>,
    #[serde(flatten)]
    linking: Linking,
}

pub(super) fn record_solution(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RecordSolution,
) -> Result<RecordId> {
    let error = records::find(context.view, &input.error_id, "errorId", &[Kind::Error])?.noted;
    let links = input.linking.links(context)?.beside(context, error.id, "errorId")?;
    let links = Links { about: Some(error.id), task: links.task.or(error.links.task), ..links };
    let details = Details {
        text: input.solution,
        effect: input.result,
        files: files(context, input.files),
        ..Details::default()
    };
    Ok(records::add(context, writing, Kind::Solution, links, &details))
}

pub(super) fn solution(context: &Context<'_>, id: RecordId) -> Result<Solution> {
    required(shapes::solution(context, id))
}
