//! Errors, and what solved them.

use malote_api::{
    Result,
    memory::{
        shapes::{RecordedError, Solution},
        solutions::{RecordError, RecordSolution},
    },
};
use malote_store::RecordId;

use super::{
    reach::{self, files},
    records::{self, Details, Links, MemoryKind},
    shapes::{self, required},
};
use crate::{Context, Writing};

pub fn record_error(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RecordError,
) -> Result<RecordId> {
    let links = reach::links_of(&input.linking, context)?;
    let files = files(context, input.files);
    let details = Details {
        title: Some(input.title),
        text: input.error,
        cause: input.cause,
        label: input.status,
        files: files.clone(),
        ..Details::default()
    };
    let id = records::add(context, writing, MemoryKind::Error, links, &details);
    if let Some(text) = input.solution {
        let details = Details { text, files, ..Details::default() };
        records::add(
            context,
            writing,
            MemoryKind::Solution,
            Links { about: Some(id), ..links },
            &details,
        );
    }
    Ok(id)
}

pub fn error(context: &Context<'_>, id: RecordId) -> Result<RecordedError> {
    required(shapes::error(context, id))
}

pub fn record_solution(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RecordSolution,
) -> Result<RecordId> {
    let error =
        records::find(context.view, &input.error_id, "errorId", &[MemoryKind::Error])?.noted;
    let links = reach::links_of(&input.linking, context)?.beside(context, error.id, "errorId")?;
    let links = Links { about: Some(error.id), task: links.task.or(error.links.task), ..links };
    let details = Details {
        text: input.solution,
        effect: input.result,
        files: files(context, input.files),
        ..Details::default()
    };
    Ok(records::add(context, writing, MemoryKind::Solution, links, &details))
}

pub fn solution(context: &Context<'_>, id: RecordId) -> Result<Solution> {
    required(shapes::solution(context, id))
}
