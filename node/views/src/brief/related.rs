//! The errors, decisions and memories that bear on the work in hand, by its words and its files.

use std::{cmp::Reverse, collections::BTreeSet};

use malote_api::{
    Result,
    kinds::RecordKind,
    memory::shapes::{Memory, RecordedError},
    tasks::Task,
};
use malote_records::{
    Context,
    governance::{self, GovernedKind},
    memory::{self, MemoryKind},
};
use malote_store::{RecordId, View};

use crate::{search, standing::featured::FeaturedLine};

const MOST_FILES: usize = 20;
const MOST_REQUESTS: usize = 16;
const MOST_OF_A_KIND: usize = 5;
/// Those that are linked to the task come on top of that.
const MOST_LINKED: usize = 15;
const MOST_FAILURES: usize = 3;
/// How many decisions are taken for sharing words with the work's headline.
const MOST_BY_HEADLINE: usize = 2;

#[derive(Default)]
pub struct RelatedMemory {
    pub errors: Vec<RecordedError>,
    /// How many of the first were met in this very work.
    pub close_errors: usize,
    pub memories: Vec<Memory>,
    pub decisions: Bearing,
}

#[derive(Default)]
pub struct Bearing {
    pub ids: Vec<RecordId>,
    /// How many of the first are tied to the work by more than scattered words.
    pub close: usize,
}

impl Bearing {
    /// Adds up to `most` that it lacks, and that still hold.
    fn extend(&mut self, view: View<'_>, ids: &[RecordId], most: usize) -> Result<()> {
        let full = self.ids.len() + most;
        for &id in ids {
            if self.ids.len() < full && !self.ids.contains(&id) && !memory::is_forgotten(view, id)?
            {
                self.ids.push(id);
            }
        }
        Ok(())
    }
}

/// Whether a project has anything for the search index to find.
pub fn is_worth_searching(view: View<'_>) -> Result<bool> {
    let count = |kind| memory::count(view, kind, None);
    Ok(count(MemoryKind::Error)? + count(MemoryKind::Memory)? > 0
        || count(MemoryKind::Decision)? > 1)
}

/// The work's headline, its other words, and its files.
fn work(task: Option<&Task>, line: Option<&FeaturedLine>) -> (String, Vec<String>, Vec<String>) {
    let mut words = Vec::new();
    let mut files = Vec::new();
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
    let mut headline = task.map(|task| task.contract.title.clone());
    if let Some(FeaturedLine { trail, .. }) = line {
        files.extend(trail.files.iter().cloned());
        let asked = trail.requests.iter().filter(|it| !it.earlier && task.is_none());
        let asked = Vec::from_iter(asked.map(|it| it.text.clone()));
        // A search costs by its words, so it has those of the first request and the latest.
        let latest = asked.len().saturating_sub(MOST_REQUESTS).max(1);
        words.extend(asked.iter().take(1).chain(asked.iter().skip(latest)).cloned());
        // With no title, the folders that it edits say best what the work is about.
        let folders = trail.files.iter().filter_map(|path| Some(path.rsplit_once('/')?.0));
        headline.get_or_insert_with(|| {
            Vec::from_iter(folders.take(MOST_FILES)).join(" ").replace('/', " ")
        });
    }
    (headline.unwrap_or_default(), words, files)
}

/// The decisions whose titles have the most of a headline's longer words: the best, and any with
/// two.
fn by_title(context: &Context<'_>, headline: &str, ids: Vec<RecordId>) -> Result<Vec<RecordId>> {
    let words = |text: &str| -> BTreeSet<String> {
        let all = text.split(|letter: char| !letter.is_alphanumeric());
        all.filter(|word| word.len() > 3).map(str::to_lowercase).collect()
    };
    let headline = words(headline);
    let mut ranked = Vec::new();
    for id in ids {
        let title = words(&governance::title(context, GovernedKind::Decision, id)?);
        ranked.push((Reverse(title.intersection(&headline).count()), id));
    }
    ranked.sort_by_key(|&(shared, _)| shared);
    let close = ranked.iter().filter(|(shared, _)| shared.0 >= 2).count().max(1);
    Ok(ranked.into_iter().take(close).map(|(_, id)| id).collect())
}

pub(super) fn gather(
    context: &Context<'_>,
    task: Option<&Task>,
    line: Option<&FeaturedLine>,
) -> Result<RelatedMemory> {
    let view = context.view;
    if !is_worth_searching(view)? {
        return Ok(RelatedMemory::default());
    }
    let (title, words, files) = work(task, line);
    let mut by_file = Vec::new();
    for path in files.iter().take(MOST_FILES) {
        for row in memory::affecting(context, path, MOST_OF_A_KIND)?
            .into_iter()
            .map(|id| memory::row(view, id))
        {
            by_file.extend(row?.map(|row| match (row.noted.kind, row.noted.links.about) {
                (MemoryKind::Solution, Some(error)) => (MemoryKind::Error, error),
                (kind, _) => (kind, row.noted.id),
            }));
        }
    }
    let mut solved = Vec::new();
    for failure in line.iter().flat_map(|it| &it.trail.failing).take(MOST_FAILURES) {
        solved.extend(search::solved_before(context, &failure.output)?.iter().map(|it| it.head.id));
    }

    let bearing = |kind, searched, certain: &[RecordId]| -> Result<Bearing> {
        let mut bearing = Bearing::default();
        let mut linked = Vec::new();
        if let Some(task) = task {
            let ids = memory::newest_ids(view, kind, Some(task.id))?;
            linked = ids.take(MOST_LINKED).collect::<Result<_, _>>()?;
        }
        bearing.extend(view, &[certain, &linked].concat(), MOST_LINKED)?;
        let mut likely: Vec<_> = by_file.iter().filter(|it| it.0 == kind).map(|it| it.1).collect();
        let by_words = search::bearing_on(context, searched, &title, &words.join("\n"))?;
        if kind == MemoryKind::Decision {
            bearing.extend(view, &likely, MOST_OF_A_KIND)?;
            // Among many, a long text matches too much to put the right one first.
            let is_crowded = by_words.len() > MOST_BY_HEADLINE && !title.is_empty();
            let closest = match is_crowded {
                true => {
                    by_title(context, &title, search::bearing_on(context, searched, &title, "")?)?
                }
                false => by_words.clone(),
            };
            bearing.extend(view, &closest, MOST_BY_HEADLINE)?;
        }
        bearing.close = bearing.ids.len();
        likely.extend(by_words);
        bearing.extend(view, &likely, MOST_OF_A_KIND.saturating_sub(bearing.close))?;
        Ok(bearing)
    };
    let Bearing { ids, close: close_errors } =
        bearing(MemoryKind::Error, RecordKind::Error, &solved)?;
    let errors = ids.into_iter().filter_map(|id| memory::error(context, id).transpose());
    let is_aimless = title.is_empty() && words.is_empty() && files.is_empty();
    let memories = match is_aimless {
        true => memory::most_important(view, None).take(MOST_OF_A_KIND)?,
        false => bearing(MemoryKind::Memory, RecordKind::Memory, &[])?.ids,
    };
    let memories = memories.into_iter().filter_map(|id| memory::memory(context, id).transpose());
    Ok(RelatedMemory {
        errors: errors.collect::<Result<_>>()?,
        memories: memories.collect::<Result<_>>()?,
        decisions: bearing(MemoryKind::Decision, RecordKind::Decision, &[])?,
        close_errors,
    })
}
