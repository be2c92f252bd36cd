//! What differs between two texts.

use std::time::Duration;

use maud::{Markup, html};
use similar::{ChangeTag, TextDiff};

use super::super::page::Page;
use crate::{fit, language::say};

/// After this a diff is coarser, and still right.
const PATIENCE: Duration = Duration::from_millis(20);
const LONGEST_LINE: usize = 1000;

/// Where a hunk such as `@@ -3,4 +3,6 @@` begins on each side.
fn starts(heading: &str) -> Option<[usize; 2]> {
    let mut ranges =
        heading.split(' ').skip(1).map(|range| range.get(1..)?.split(',').next()?.parse().ok());
    Some([ranges.next()??, ranges.next()??])
}

/// The lines from the first hunk on; or all of them, for a note in the place of a diff.
fn body(diff: &str) -> impl Iterator<Item = &str> {
    diff.lines().skip(if diff.starts_with("--- ") { 2 } else { 0 })
}

/// How many lines a unified diff adds and removes.
pub(crate) fn tally(diff: &str) -> Markup {
    let [added, removed] =
        ['+', '-'].map(|sign| body(diff).filter(|line| line.starts_with(sign)).count());
    html! { span.tally { span.good { "+" (added) } span.bad { "−" (removed) } } }
}

/// The first `most` lines of a unified diff. `whole` leads to the rest.
pub(crate) fn unified(p: &Page, diff: &str, most: usize, whole: Option<String>) -> Markup {
    let (mut next, left) = ([0usize; 2], body(diff).count().saturating_sub(most));
    let lines = body(diff).take(most).map(|line| {
        let (class, sides) = match line.as_bytes().first() {
            Some(b'+') => ("add", [false, true]),
            Some(b'-') => ("cut", [true, false]),
            Some(b' ') | None => ("same", [true, true]),
            _ => ("hunk", [false, false]),
        };
        next = starts(line).filter(|_| class == "hunk").unwrap_or(next);
        let [old, new] = [0, 1].map(|side| sides[side].then(|| {
            next[side] = next[side].saturating_add(1);
            next[side] - 1
        }));
        html! { .(class) data-old=[old] data-new=[new] { code { (fit::clip(line, LONGEST_LINE)) } } }
    });
    let lines: Vec<_> = lines.collect();
    let rest = say!(p.language, "{left} more lines", "mais {left} linhas");
    html! {
        .diff {
            @for line in lines { (line) }
            @if left > 0 { p { @if let Some(url) = whole { a href=(url) { (rest) } } @else { (rest) } } }
        }
    }
}

pub(crate) fn between(p: &Page, old: &str, new: &str, most: usize) -> Markup {
    let [old, new] =
        [old, new].map(|text| text.lines().flat_map(|line| [line, "\n"]).collect::<String>());
    match TextDiff::configure().timeout(PATIENCE).diff_lines(&old, &new).unified_diff().to_string()
    {
        same if same.is_empty() => {
            html! { p.none { (p.t("The text is the same.", "O texto é o mesmo.")) } }
        }
        diff => unified(p, &diff, most, None),
    }
}

/// A text with the words marked that its rival lacks.
pub(crate) fn against(rival: &str, text: &str) -> Markup {
    let diff = TextDiff::configure().timeout(PATIENCE).diff_words(rival, text);
    let own: Vec<_> =
        diff.iter_all_changes().filter(|word| word.tag() != ChangeTag::Delete).collect();
    html! {
        @for run in own.chunk_by(|a, b| a.tag() == b.tag()) {
            @let words = run.iter().map(|word| word.value()).collect::<String>();
            @if run[0].tag() == ChangeTag::Insert { mark { (words) } } @else { (words) }
        }
    }
}
