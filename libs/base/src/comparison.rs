//! Where two texts differ, for a person to read.
//!
//! Invariant: no changed word is left out, and a character that takes no room is spelled out.

use std::time::Duration;

use similar::{DiffTag, TextDiff};

/// After this a comparison is coarser, and still right.
const PATIENCE: Duration = Duration::from_millis(200);
/// The bytes of an unchanged stretch that stay in view beside a change.
const CONTEXT: usize = 160;
const SHORTEST_FAR: usize = 400;

/// A stretch of one text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stretch<'a> {
    Same(&'a str),
    /// The same in both, and far from any change.
    Far(&'a str),
    /// What the other text lacks. It is empty where only the other has something.
    Changed(&'a str),
}

/// The ends that touch a change stay in view, up to a space if they have one.
fn unchanged(text: &str, is_first: bool, is_last: bool) -> [Stretch<'_>; 3] {
    let head = &text[..text.floor_char_boundary(if is_first { 0 } else { CONTEXT })];
    let start = head.rfind(' ').unwrap_or(head.len());
    let tail =
        text.floor_char_boundary(text.len().saturating_sub(if is_last { 0 } else { CONTEXT }));
    let end = tail + text[tail..].find(' ').unwrap_or(0);
    if end < start + SHORTEST_FAR {
        return [Stretch::Same(text), Stretch::Same(""), Stretch::Same("")];
    }
    [Stretch::Same(&text[..start]), Stretch::Far(&text[start..end]), Stretch::Same(&text[end..])]
}

/// `runs` are the lengths of its parts in order, each with whether it changed.
fn stretches<'a>(mut text: &'a str, runs: &[(bool, usize)]) -> Vec<Stretch<'a>> {
    let mut all = Vec::new();
    for (at, &(is_changed, length)) in runs.iter().enumerate() {
        let (part, rest) = text.split_at(length);
        text = rest;
        match is_changed {
            true => all.push(Stretch::Changed(part)),
            false => all.extend(unchanged(part, at == 0, at + 1 == runs.len())),
        }
    }
    all.retain(|stretch| *stretch != Stretch::Same(""));
    all
}

/// Each text in stretches, by words.
pub fn compare<'a>(old: &'a str, new: &'a str) -> [Vec<Stretch<'a>>; 2] {
    if old == new {
        return [vec![Stretch::Same(old)], vec![Stretch::Same(new)]];
    }
    let diff = TextDiff::configure().timeout(PATIENCE).diff_words(old, new);
    let length = |words: &[&str]| words.iter().map(|word| word.len()).sum::<usize>();
    let mut runs: [Vec<(bool, usize)>; 2] = Default::default();
    for (at, step) in diff.ops().iter().enumerate() {
        let words = [&diff.old_slices()[step.old_range()], &diff.new_slices()[step.new_range()]];
        // The space between two changed words is marked with them.
        let is_gap = words[0] == [" "] && at > 0 && at + 1 < diff.ops().len();
        let is_changed = step.tag() != DiffTag::Equal || is_gap;
        for (runs, words) in runs.iter_mut().zip(words) {
            match runs.last_mut().filter(|last| last.0 == is_changed) {
                Some(last) => last.1 += length(words),
                None => runs.push((is_changed, length(words))),
            }
        }
    }
    [stretches(old, &runs[0]), stretches(new, &runs[1])]
}

/// Control characters, those of no width, those that reorder text, and tags, which a model reads
/// and no font shows.
fn is_invisible(letter: char) -> bool {
    (letter.is_control() && !matches!(letter, '\n' | '\t'))
        || matches!(
            letter,
            '\u{ad}'
                | '\u{34f}'
                | '\u{61c}'
                | '\u{115f}'..='\u{1160}'
                | '\u{17b4}'..='\u{17b5}'
                | '\u{180b}'..='\u{180f}'
                | '\u{200b}'..='\u{200f}'
                | '\u{2028}'..='\u{202e}'
                | '\u{2060}'..='\u{206f}'
                | '\u{3164}'
                | '\u{fe00}'..='\u{fe0f}'
                | '\u{feff}'
                | '\u{ffa0}'
                | '\u{fff0}'..='\u{fffb}'
                | '\u{1d173}'..='\u{1d17a}'
                | '\u{e0000}'..='\u{e0fff}'
        )
}

/// With each invisible character as its code, such as `<U+200B>`.
pub fn spelled_out(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        match is_invisible(letter) {
            true => shown += &format!("<U+{:04X}>", u32::from(letter)),
            false => shown.push(letter),
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::{Stretch::*, *};

    #[test]
    fn the_stretches_make_up_each_text_and_only_what_is_the_same_is_far() {
        let filler = "é word ".repeat(300);
        let old = format!("{filler}Never deploy {filler}now");
        let new = format!("{filler}Deploy {filler}now or later");
        let [before, after] = compare(&old, &new);
        for (stretches, text) in [(&before, &old), (&after, &new)] {
            let parts = stretches.iter().map(|&(Same(it) | Far(it) | Changed(it))| it);
            assert_eq!(parts.collect::<String>(), *text);
            assert_eq!(stretches.iter().filter(|it| matches!(it, Far(_))).count(), 2);
        }
        assert!(before.contains(&Changed("Never deploy")) && before.ends_with(&[Changed("")]));
        assert!(after.contains(&Changed("Deploy")) && after.ends_with(&[Changed(" or later")]));
    }
}
