//! What bears on a task or on a failure, for those who did not ask. So it takes more than a word in common.

use std::{collections::BTreeSet, sync::LazyLock};

use malote_store::RecordId;
use regex::Regex;

use super::{
    documents::{self, KINDS},
    query::Filter,
    ranking,
    words::{forms, keywords, stems},
};
use crate::{context::Context, error::Result, features::memory, fit};

const MOST_READ: usize = 12;
const LONGEST_TEXT: usize = 16 << 10;
/// An output is read in overlapping parts of this size, since a long one has most words somewhere.
const PASSAGE: usize = 4 << 10;
/// How much of an error's message an output must have.
const SAME_FAILURE: f32 = 0.7;

/// The words of a text, in all their forms.
struct Vocabulary(BTreeSet<String>);

impl Vocabulary {
    fn of(text: &str) -> Self {
        Self(
            keywords(text)
                .into_iter()
                .flat_map(|word| [stems(&word), vec![word]].concat())
                .collect(),
        )
    }

    /// How many of a text's words it has, and how many those are in all. Numbers vary, and do not count.
    fn shares(&self, text: &str) -> (usize, usize) {
        let mut words = keywords(fit::head(text, LONGEST_TEXT));
        words.retain(|word| !word.starts_with(|letter: char| letter.is_ascii_digit()));
        let has = |word: &&String| {
            self.0.contains(*word) || stems(word).iter().any(|stem| self.0.contains(stem))
        };
        (words.iter().filter(has).count(), words.len())
    }
}

/// Empty if the index was not ready, or is damaged.
fn likeliest(context: &Context<'_>, kind: &str, text: &str) -> Vec<(RecordId, usize)> {
    let (spaces, kinds) = (vec![context.view.space()], vec![documents::place_of(kind)]);
    let filter = Filter { spaces, kinds, ..Filter::default() };
    let found = context
        .searcher
        .and_then(|searcher| ranking::candidates(searcher, text, &filter, MOST_READ).ok());
    let counted = |it: ranking::Candidate| {
        (it.found.id, it.words.iter().filter(|&&share| share > 0.0).count())
    };
    found.unwrap_or_default().all.into_iter().map(counted).collect()
}

/// The records of a kind that share two words with some work, or one in both their titles. Best first.
pub(crate) fn bearing_on(
    context: &Context<'_>,
    kind: &str,
    title: &str,
    text: &str,
) -> Result<Vec<RecordId>> {
    let (whole, mut found) = (format!("{title}\n{}", fit::head(text, LONGEST_TEXT)), Vec::new());
    let headline = Vocabulary::of(title);
    for (id, words) in likeliest(context, kind, &whole) {
        let document = KINDS[documents::place_of(kind)].read_shown(context, id)?;
        let bears = document
            .is_some_and(|it| it.holds() && (words >= 2 || headline.shares(&it.title).0 > 0));
        found.extend(bears.then_some(id));
    }
    Ok(found)
}

/// What tells a message from others of its kind: the names that it quotes, less their folders, and
/// its codes.
fn particulars(message: &str) -> impl Iterator<Item = String> {
    static PARTICULAR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)\B['"`‘](?:[^\s'"`]*/)?([^\s'"`’/]+)['"`’]\B|\b(?:code|status|http|error|errno)[ :=]+([0-9]+)\b|\b([a-z]{1,3}[0-9]{4})\b"#)
            .expect("the pattern is valid")
    });
    PARTICULAR.captures_iter(message).flat_map(|found| keywords(found.extract::<1>().1[0]))
}

fn is_printed(message: &str, passage: &str) -> bool {
    let (shared, all) = Vocabulary::of(passage).shares(message);
    let printed: BTreeSet<_> = forms(passage).collect();
    // One word will do if it is a code, such as EADDRINUSE.
    (shared >= 2 || (shared == 1 && message.len() >= 10))
        && shared as f32 >= SAME_FAILURE * all as f32
        && particulars(message).all(|word| printed.contains(&word))
}

/// The solved errors whose messages are in a command's output, the last printed first.
pub(crate) fn solved_before(context: &Context<'_>, output: &str) -> Result<Vec<memory::Trouble>> {
    let mut found = Vec::<memory::Trouble>::new();
    for end in (1..=output.len()).rev().step_by(PASSAGE * 3 / 4) {
        let [start, end] =
            [end.saturating_sub(PASSAGE), end].map(|at| output.floor_char_boundary(at));
        for (id, _) in likeliest(context, "error", &output[start..end]) {
            if found.iter().all(|it| it.head.id != id) && !memory::is_forgotten(context.view, id)? {
                let solved = memory::error(context, id)?.filter(|error| error.solution.is_some());
                found.extend(
                    solved.filter(|error| is_printed(&error.error_text, &output[start..end])),
                );
            }
        }
        if start == 0 {
            break;
        }
    }
    Ok(found)
}
