//! What bears on a task or on a failure, for those who did not ask. So it takes more than a word in
//! common.

use std::{cell::LazyCell, collections::BTreeSet};

use malote_api::{Result, kinds::RecordKind, memory::shapes::RecordedError};
use malote_base::fit;
use malote_index::{
    failure::CommandOutput,
    query::Filter,
    ranking,
    words::{keywords, stems},
};
use malote_records::{Context, memory};
use malote_store::RecordId;

use super::documents::{self, KINDS};

const MOST_READ: usize = 12;
const LONGEST_TEXT: usize = 16 << 10;
/// An output is read in overlapping parts of this size, since a long one has most words somewhere.
const PASSAGE: usize = 4 << 10;

/// The words of a text, in all their forms.
struct Stems(BTreeSet<String>);

impl Stems {
    fn of(text: &str) -> Self {
        Self(
            keywords(text)
                .into_iter()
                .flat_map(|word| [stems(&word), vec![word]].concat())
                .collect(),
        )
    }

    /// Whether it has any of a text's words. Numbers vary, and do not count.
    fn shares(&self, text: &str) -> bool {
        let mut words = keywords(fit::head(text, LONGEST_TEXT));
        words.retain(|word| !word.starts_with(|letter: char| letter.is_ascii_digit()));
        let has = |word: &String| {
            self.0.contains(word) || stems(word).iter().any(|stem| self.0.contains(stem))
        };
        words.iter().any(has)
    }
}

/// Empty if the index was not ready, or is damaged.
fn likeliest(context: &Context<'_>, kind: RecordKind, text: &str) -> Vec<(RecordId, usize)> {
    let spaces = vec![context.view.space()];
    let kinds = vec![documents::place_of(kind)];
    let filter = Filter { spaces, kinds, ..Filter::default() };
    let found = context
        .searcher
        .and_then(|searcher| ranking::candidates(searcher, text, &filter, MOST_READ).ok());
    let counted = |it: ranking::Candidate| {
        (it.found.id, it.words.iter().filter(|&&share| share > 0.0).count())
    };
    found.unwrap_or_default().all.into_iter().map(counted).collect()
}

/// The records of a kind that share two words with some work, or one in both their titles. Best
/// first.
pub(crate) fn bearing_on(
    context: &Context<'_>,
    kind: RecordKind,
    title: &str,
    text: &str,
) -> Result<Vec<RecordId>> {
    let whole = format!("{title}\n{}", fit::head(text, LONGEST_TEXT));
    let mut found = Vec::new();
    let headline = Stems::of(title);
    for (id, words) in likeliest(context, kind, &whole) {
        let document = KINDS[documents::place_of(kind)].read_shown(context, id)?;
        let bears =
            document.is_some_and(|it| it.holds() && (words >= 2 || headline.shares(&it.title)));
        found.extend(bears.then_some(id));
    }
    Ok(found)
}

/// The solved errors whose messages are in a command's output, the last printed first.
pub fn solved_before(context: &Context<'_>, output: &str) -> Result<Vec<RecordedError>> {
    let mut found = Vec::<RecordedError>::new();
    let printed = LazyCell::new(|| CommandOutput::of(output));
    let mut tried = BTreeSet::new();
    for end in (1..=output.len()).rev().step_by(PASSAGE * 3 / 4) {
        let [start, end] =
            [end.saturating_sub(PASSAGE), end].map(|at| output.floor_char_boundary(at));
        for (id, _) in likeliest(context, RecordKind::Error, &output[start..end]) {
            if found.iter().all(|it| it.head.id != id) && !memory::is_forgotten(context.view, id)? {
                let solved = memory::error(context, id)?.filter(|error| error.solution.is_some());
                found.extend(solved.filter(|error| {
                    // A long message may reach beyond the passage.
                    let reach = error.error_text.len();
                    let lines = printed.lines_at(start.saturating_sub(reach)..end + reach);
                    tried.insert((id, lines.start, lines.end))
                        && printed.has(&error.error_text, lines)
                }));
            }
        }
        if start == 0 {
            break;
        }
    }
    Ok(found)
}
