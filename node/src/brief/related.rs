//! The errors, decisions and memories that bear on the work in hand, by its words and its files.

use malote_store::{RecordId, View};

use super::featured::Featured;
use crate::{
    context::Context,
    error::Result,
    features::{
        memory::{self, Kind, Memory, Trouble},
        tasks::Task,
    },
    search,
};

const MOST_FILES: usize = 20;
const MOST_OF_A_KIND: usize = 5;

#[derive(Default)]
pub(super) struct Related {
    pub errors: Vec<Trouble>,
    pub memories: Vec<Memory>,
    pub decisions: Vec<RecordId>,
}

/// Whether a project has anything for the search index to find.
pub(crate) fn is_worth_searching(view: View<'_>) -> Result<bool> {
    let count = |kind| memory::count(view, kind, None);
    Ok(count(Kind::Error)? + count(Kind::Memory)? > 0 || count(Kind::Decision)? > 1)
}

/// The work's headline, its other words, and its files.
fn work(task: Option<&Task>, line: Option<&Featured>) -> (String, Vec<String>, Vec<String>) {
    let (mut words, mut files) = (Vec::new(), Vec::new());
    if let Some(Task { contract, work_intent, .. }) = task {
        words.extend(contract.description.clone());
        words.extend(contract.acceptance_criteria.iter().map(|it| it.description.clone()));
        files.extend(contract.expected_outputs.iter().filter_map(|output| output.locator.clone()));
        files.extend(work_intent.iter().flat_map(|intent| intent.paths()));
        let named =
            [&contract.title].into_iter().chain(&words).flat_map(|text| text.split_whitespace());
        let named = named.map(|word| word.trim_matches(|letter: char| !letter.is_alphanumeric()));
        files.extend(named.filter(|word| word.contains(['/', '.'])).map(str::to_owned));
    }
    if let Some(Featured { trail, .. }) = line {
        files.extend(trail.files.iter().cloned());
        words.extend(trail.requests.last().filter(|_| task.is_none()).map(|it| it.text.clone()));
    }
    (task.map(|task| task.contract.title.clone()).unwrap_or_default(), words, files)
}

pub(super) fn gather(
    context: &Context<'_>,
    task: Option<&Task>,
    line: Option<&Featured>,
) -> Result<Related> {
    let view = context.view;
    if !is_worth_searching(view)? {
        return Ok(Related::default());
    }
    let line =
        line.filter(|it| task.is_none_or(|task| it.line.task_id.is_none_or(|id| id == task.id)));
    let ((title, words, files), mut by_file) = (work(task, line), Vec::new());
    for path in files.iter().take(MOST_FILES) {
        for row in memory::affecting(context, path, MOST_OF_A_KIND)?
            .into_iter()
            .map(|id| memory::row(view, id))
        {
            by_file.extend(row?.map(|row| match (row.noted.kind, row.noted.links.about) {
                (Kind::Solution, Some(error)) => (Kind::Error, error),
                (kind, _) => (kind, row.noted.id),
            }));
        }
    }
    let failed =
        line.iter().flat_map(|it| &it.trail.commands).find(|step| step.failed == Some(true));
    let solved = failed.map(|step| search::solved_before(context, &step.output)).transpose()?;
    by_file.splice(..0, solved.into_iter().flatten().map(|error| (Kind::Error, error.head.id)));

    let bearing = |kind, name| -> Result<Vec<RecordId>> {
        let mut all = Vec::new();
        if let Some(task) = task {
            all = memory::newest_ids(view, kind, Some(task.id))?
                .take(MOST_OF_A_KIND)
                .collect::<Result<_, _>>()?;
        }
        all.extend(by_file.iter().filter(|it| it.0 == kind).map(|it| it.1));
        all.extend(search::bearing_on(context, name, &title, &words.join("\n"))?);
        let mut ids = Vec::new();
        for id in all {
            let is_retired =
                memory::row(view, id)?.map(|row| row.is_retired(view)).transpose()? == Some(true);
            ids.extend(
                (!is_retired && ids.len() < MOST_OF_A_KIND && !ids.contains(&id)).then_some(id),
            );
        }
        Ok(ids)
    };
    let errors = bearing(Kind::Error, "error")?
        .into_iter()
        .filter_map(|id| memory::error(context, id).transpose());
    let is_aimless = title.is_empty() && words.is_empty() && files.is_empty();
    let memories = match is_aimless {
        true => memory::most_important(view, None).take(MOST_OF_A_KIND)?,
        false => bearing(Kind::Memory, "memory")?,
    };
    let memories = memories.into_iter().filter_map(|id| memory::memory(context, id).transpose());
    Ok(Related {
        errors: errors.collect::<Result<_>>()?,
        memories: memories.collect::<Result<_>>()?,
        decisions: bearing(Kind::Decision, "decision")?,
    })
}
