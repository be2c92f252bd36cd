//! What differs between two texts. Whatever is not shown at once is counted, and one click away.

use std::time::{Duration, Instant};

use malote_base::{
    comparison::{Stretch, compare, spelled_out},
    say,
};
use maud::{Markup, html};
use similar::TextDiff;

use super::super::page::Page;

/// After this a diff is coarser, and still right.
const PATIENCE: Duration = Duration::from_millis(20);
/// After this the changed words of further lines are not marked, and those lines are shown whole.
const MARKING_PATIENCE: Duration = Duration::from_millis(200);
/// Of a diff that has a page of its own for the rest.
const MOST_BYTES: usize = 100_000;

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

/// With the changed words marked, and long stretches that are the same in both folded.
fn marked(p: &Page, stretches: &[Stretch<'_>]) -> Markup {
    let folded = |text: &str| {
        let count = text.chars().count();
        say!(p.language, "… {count} unchanged characters …", "… {count} caracteres sem mudança …")
    };
    html! {
        @for stretch in stretches {
            @match stretch {
                Stretch::Same(text) => (spelled_out(text)),
                Stretch::Far(text) => details.far {
                    summary { (folded(text)) } (spelled_out(text))
                },
                Stretch::Changed("") => {},
                Stretch::Changed(text) => mark { (spelled_out(text)) },
            }
        }
    }
}

/// The text of each line. A removed line is compared with the added one that takes its place.
fn texts(p: &Page, lines: &[&str]) -> Vec<Markup> {
    let mut shown: Vec<_> = lines.iter().map(|line| html! { (spelled_out(line)) }).collect();
    let began = Instant::now();
    let run =
        |from: usize, sign| lines[from..].iter().take_while(|it| it.starts_with(sign)).count();
    let mut at = 0;
    while at < lines.len() {
        let removed = run(at, '-');
        // A note on a missing line break may stand between the two.
        let first_added = at + removed + run(at + removed, '\\');
        let pairs = (at..).zip(first_added..).take(removed.min(run(first_added, '+')));
        for (old, new) in pairs.take_while(|_| began.elapsed() < MARKING_PATIENCE) {
            let [before, after] = compare(&lines[old][1..], &lines[new][1..]);
            shown[old] = html! { "-" (marked(p, &before)) };
            shown[new] = html! { "+" (marked(p, &after)) };
        }
        at += removed.max(1);
    }
    shown
}

fn numbered(p: &Page, lines: &[&str]) -> Vec<Markup> {
    let mut next = [0usize; 2];
    let rows = lines.iter().zip(texts(p, lines)).map(|(line, text)| {
        let (class, sides) = match line.as_bytes().first() {
            Some(b'+') => ("add", [false, true]),
            Some(b'-') => ("cut", [true, false]),
            Some(b' ') | None => ("same", [true, true]),
            _ => ("hunk", [false, false]),
        };
        next = starts(line).filter(|_| class == "hunk").unwrap_or(next);
        let [old, new] = [0, 1].map(|side| {
            sides[side].then(|| {
                next[side] = next[side].saturating_add(1);
                next[side] - 1
            })
        });
        html! { .(class) data-old=[old] data-new=[new] { .code { (text) } } }
    });
    rows.collect()
}

/// The first `most` lines of a unified diff. The rest are at `whole`, or else folded below.
pub(crate) fn unified(p: &Page, diff: &str, most: usize, whole: Option<String>) -> Markup {
    let lines: Vec<_> = body(diff).collect();
    let mut bytes = 0;
    let fitting = lines.iter().take(most).take_while(|line| {
        bytes += line.len();
        whole.is_none() || bytes <= MOST_BYTES
    });
    let (shown, rest) = lines.split_at(fitting.count());
    let left = rest.len();
    let more = say!(p.language, "{left} more lines", "mais {left} linhas");
    html! {
        .diff {
            @for line in numbered(p, shown) { (line) }
            @if lines.is_empty() {
                p {
                    (p.t(
                        "No line's text differs. Line endings or the file's mode may.",
                        "O texto de nenhuma linha mudou. As quebras de linha ou o modo podem ter \
                         mudado.",
                    ))
                }
            }
            @if left > 0 {
                @if let Some(url) = whole { p { a href=(url) { (more) } } }
                @else {
                    details.rest { summary { (more) } pre { (spelled_out(&rest.join("\n"))) } }
                }
            }
        }
    }
}

pub(crate) fn between(p: &Page, old: &str, new: &str, most: usize) -> Markup {
    if old == new {
        return html! { p.none { (p.t("The text is the same.", "O texto é o mesmo.")) } };
    }
    let [old, new] =
        [old, new].map(|text| text.lines().flat_map(|line| [line, "\n"]).collect::<String>());
    match TextDiff::configure().timeout(PATIENCE).diff_lines(&old, &new).unified_diff().to_string()
    {
        same if same.is_empty() => {
            let words = p.t("Only the line endings differ.", "Só as quebras de linha mudam.");
            html! { p.none { (words) } }
        }
        diff => unified(p, &diff, most, None),
    }
}

/// A text with the words marked that its rival lacks.
pub(crate) fn against(p: &Page, rival: &str, text: &str) -> Markup {
    let [_, own] = compare(rival, text);
    marked(p, &own)
}
