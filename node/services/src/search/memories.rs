//! `recall`: the records that best answer a question, each as a memory.

use malote_api::{
    Result,
    kinds::RecordKind,
    memory::{
        recall::{Recall, RecallHit},
        shapes::MemoryHead,
    },
};
use malote_records::{
    Context,
    memory::{self, MemoryKind, reach, reach::MemoryArea, shapes},
    projects::workspaces,
    tasks,
};

use super::recall::{self, RecallQuestion, Recalled};
use crate::{CallScope, Later, Machine};

pub fn hit(context: &Context<'_>, query: &str, found: &Recalled) -> Result<RecallHit> {
    let context = &context.in_project(found.space);
    let id = found.id;
    let document = &found.document;
    let row = memory::row(context.view, id)?;
    let memory = memory::memory(context, id)?;
    let links = row.as_ref().map(|row| row.noted.links).unwrap_or_default();
    let is_solution = row.as_ref().is_some_and(|row| row.noted.kind == MemoryKind::Solution);
    let error = memory::error(context, links.about.filter(|_| is_solution).unwrap_or(id))?;
    let project =
        found.space.is_project().then(|| workspaces::address(context.view)).transpose()?;
    let title = error.as_ref().map_or(&document.title, |error| &error.title);
    let (tags, source) = memory.map(|memory| (memory.tags, memory.source)).unzip();
    let status = match found.kind {
        RecordKind::Task => {
            let task = tasks::row(context.view, id)?;
            task.map(|task| shapes::task_status(context, &task))
                .transpose()?
                .map(|status| status.name().to_owned())
        }
        RecordKind::Decision => shapes::decision(context, id)?.map(|decision| decision.status),
        _ => error.as_ref().map(|error| error.status.clone()),
    };
    Ok(RecallHit {
        head: MemoryHead {
            agent_key: row.map(|row| row.noted.worker.unwrap_or(row.origin.agent)),
            ..shapes::new_head(context, id, links, document.time)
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
        recency: recall::recency(context.now, document.time),
        score: found.score,
    })
}

pub fn recall(
    machine: &mut Machine,
    scope: CallScope,
    input: Recall,
) -> Result<Later<Vec<RecallHit>>> {
    let area = machine.within(&scope, |context| reach::area_of(&input.reach, context))?;
    let most = input.limit.unwrap_or(8).min(input.max_items.unwrap_or(usize::MAX));
    let skipped = input.offset.unwrap_or(0);
    let question = question(&input.query, &area, skipped + most).of_type(input.r#type.as_deref());
    recall::recall(machine, scope.clone(), question)?.then(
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

pub fn question(text: &str, area: &MemoryArea, most: usize) -> RecallQuestion {
    RecallQuestion::new(text, &area.projects, most).in_repository(area.repository)
}
