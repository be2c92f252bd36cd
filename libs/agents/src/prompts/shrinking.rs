//! Fitting a prompt in less room, at the cost of its pastes before its instructions.

use std::ops::Range;

use super::{
    CUT,
    pastes::{Kind, Part, parts_of},
};

/// A mark, with the space on both of its sides.
const CUT_BYTES: usize = CUT.len() + 2;
const OPENING_WORDS: usize = 12;
/// Less of a passage says nothing.
const SHORTEST_SHARE: usize = 48;
const LONGEST_ERROR: usize = 240;
/// With this much room, an error gets some even if the instructions do not fit.
const ROOMY: usize = 1000;
const ERROR_SIGNS: [&str; 9] =
    ["Error", "ERROR", "error:", "error[", ": error", "Exception", "panic", "FAIL", "fatal"];

/// At most `bytes` of a masked prompt, with each cut marked. It keeps the first words; then the
/// person's sentences, or the start and end of each passage; then the first error and the last
/// lines of each paste.
pub fn shrink(prompt: &str, bytes: usize) -> String {
    if prompt.len() <= bytes {
        return prompt.to_owned();
    }
    let prompt = prompt.trim();
    if prompt.len() <= bytes {
        return prompt.to_owned();
    }
    let Some(room) = bytes.checked_sub(CUT_BYTES) else { return String::new() };
    let parts = parts_of(prompt);
    let passages = parts.chunk_by(|a, b| (a.kind == Kind::Words) == (b.kind == Kind::Words));
    let (words, pastes): (Vec<_>, Vec<_>) = passages.partition(|it| it[0].kind == Kind::Words);
    let words: Vec<_> = words.into_iter().map(span).collect();
    let errors: Vec<_> = pastes.iter().filter_map(|paste| first_error(prompt, paste)).collect();
    let doubtful = parts.iter().filter(|part| part.kind == Kind::Doubtful);
    let doubtful: Vec<_> = doubtful.map(|part| part.range.clone()).collect();
    let pastes: Vec<_> = pastes.into_iter().map(span).collect();

    let mut kept = Kept { prompt, ranges: Vec::new(), room };
    kept.keep_opening(if words.is_empty() { room } else { room / 2 });
    if bytes >= ROOMY {
        kept.share(&errors, room / 10, Ends::Start);
    }
    kept.share(&words, kept.room, Ends::MostlyStart);
    for lines in [doubtful, errors] {
        kept.share(&lines, kept.room.min(kept.room / 3 + SHORTEST_SHARE), Ends::Start);
    }
    kept.share(&pastes, kept.room, Ends::MostlyEnd);
    kept.text()
}

fn span(parts: &[Part]) -> Range<usize> {
    parts[0].range.start..parts[parts.len() - 1].range.end
}

fn first_error(prompt: &str, paste: &[Part]) -> Option<Range<usize>> {
    paste.iter().find_map(|part| {
        let line = &prompt[part.range.clone()];
        let sign = ERROR_SIGNS.iter().filter_map(|sign| line.find(sign)).min()?;
        let start = if sign < LONGEST_ERROR / 2 { 0 } else { sign };
        let end = line.floor_char_boundary(start + LONGEST_ERROR);
        Some(part.range.start + start..part.range.start + end)
    })
}

/// What is kept of a passage that does not fit.
#[derive(Clone, Copy)]
enum Ends {
    Start,
    MostlyStart,
    MostlyEnd,
}

/// The parts of a prompt that stay.
struct Kept<'a> {
    prompt: &'a str,
    /// In order, and none touches another.
    ranges: Vec<Range<usize>>,
    /// What is left, when each range is counted with one mark.
    room: usize,
}

impl Kept<'_> {
    fn keep_opening(&mut self, most: usize) {
        let words = self.prompt.split_inclusive(char::is_whitespace);
        let mut count = 0;
        let opening = words.take_while(|word| {
            count += usize::from(word.contains(char::is_alphanumeric));
            count <= OPENING_WORDS
        });
        let length = opening.map(str::len).sum::<usize>();
        let start = self.start_of(0..length, most.min(LONGEST_ERROR));
        // The room for its mark was set aside.
        self.room -= start.len();
        self.ranges.push(start);
    }

    /// Gives each passage an equal share of `room`, and what short ones leave to the others. If
    /// there are too many for that, those in the middle get none.
    fn share(&mut self, passages: &[Range<usize>], room: usize, ends: Ends) {
        let passages = passages.iter().map(|passage| self.without_kept_start(passage));
        let passages: Vec<_> = passages.filter(|passage| !passage.is_empty()).collect();
        let mut chosen = Vec::new();
        let mut least = 0;
        for turn in 0..passages.len() {
            let index = if turn % 2 == 0 { passages.len() - 1 - turn / 2 } else { turn / 2 };
            least += passages[index].len().min(SHORTEST_SHARE) + CUT_BYTES;
            if least > room {
                break;
            }
            chosen.push(passages[index].clone());
        }
        chosen.sort_by_key(Range::len);

        let floor = self.room - room;
        let count = chosen.len();
        for (index, passage) in chosen.into_iter().enumerate() {
            let share = self.room.saturating_sub(floor) / (count - index);
            self.keep_within(passage, share, ends);
        }
    }

    fn keep_within(&mut self, passage: Range<usize>, share: usize, ends: Ends) {
        let goes_on = self.ranges.binary_search_by_key(&passage.start, |it| it.end).is_ok();
        let share = if goes_on { share } else { share.saturating_sub(CUT_BYTES) };
        if passage.len() <= share {
            return self.keep(passage);
        }
        let both = share.saturating_sub(CUT_BYTES);
        let is_tight = share < 2 * SHORTEST_SHARE;
        let start_bytes = match ends {
            Ends::Start => return self.keep(self.start_of(passage, share)),
            Ends::MostlyStart if is_tight && !goes_on && passage.end < self.prompt.len() => {
                return self.keep(self.start_of(passage, share));
            }
            _ if is_tight => 0,
            Ends::MostlyStart if goes_on && share < ROOMY => both * 2 / 5,
            Ends::MostlyStart => both * 3 / 5,
            Ends::MostlyEnd => both / 4,
        };
        let start = self.start_of(passage.clone(), start_bytes);
        let end = self.end_of(start.end..passage.end, both - start.len());
        self.keep(start);
        self.keep(end);
    }

    fn without_kept_start(&self, passage: &Range<usize>) -> Range<usize> {
        let next = self.ranges.partition_point(|kept| kept.end < passage.start);
        let kept = self.ranges.get(next).filter(|kept| kept.start <= passage.start);
        kept.map_or(passage.start, |kept| kept.end)..passage.end
    }

    /// At most `bytes`, up to the end of a line or else a word, if one is near.
    fn start_of(&self, range: Range<usize>, bytes: usize) -> Range<usize> {
        if range.len() <= bytes {
            return range;
        }
        let text = &self.prompt[range.clone()];
        let text = &text[..text.floor_char_boundary(bytes)];
        let near = |sign| text.rfind(sign).filter(|&at| at >= bytes * 3 / 4);
        range.start..range.start + near('\n').or_else(|| near(' ')).unwrap_or(text.len())
    }

    /// At most `bytes`, from the start of a line or else a word, if one is near.
    fn end_of(&self, range: Range<usize>, bytes: usize) -> Range<usize> {
        if range.len() <= bytes {
            return range;
        }
        let start = self.prompt.ceil_char_boundary(range.end - bytes);
        let text = &self.prompt[start..range.end];
        let near = |sign, most| text.find(sign).filter(|&at| at <= most).map(|at| at + 1);
        start + near('\n', bytes / 3).or_else(|| near(' ', bytes / 4)).unwrap_or(0)..range.end
    }

    fn keep(&mut self, range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        let first = self.ranges.partition_point(|kept| kept.end < range.start);
        let after = self.ranges.partition_point(|kept| kept.start <= range.end);
        let touched = &self.ranges[first..after];
        let start = touched.first().map_or(range.start, |kept| kept.start.min(range.start));
        let end = touched.last().map_or(range.end, |kept| kept.end.max(range.end));
        let freed: usize = touched.iter().map(|kept| kept.len() + CUT_BYTES).sum();
        if let Some(room) = (self.room + freed).checked_sub(end - start + CUT_BYTES) {
            self.room = room;
            self.ranges.splice(first..after, std::iter::once(start..end));
        }
    }

    fn text(&self) -> String {
        let mut text = String::new();
        for (index, range) in self.ranges.iter().enumerate() {
            text.push_str(&self.prompt[range.clone()]);
            let next = self.ranges.get(index + 1).map_or(self.prompt.len(), |next| next.start);
            let gap = &self.prompt[range.end..next];
            if gap.len() <= CUT_BYTES {
                text.push_str(gap);
                continue;
            }
            let ends_line = gap.starts_with(['\n', '\r']) || text.ends_with('\n');
            text.truncate(text.trim_end().len());
            // One mark stands for an earlier cut too.
            let is_marked =
                text.ends_with(CUT) || self.prompt[next..].trim_start().starts_with(CUT);
            if !is_marked && !gap.trim().is_empty() {
                text.push(if ends_line { '\n' } else { ' ' });
                text.push_str(CUT);
            }
            text.push(if gap.trim_end_matches(' ').ends_with('\n') { '\n' } else { ' ' });
        }
        text.trim().to_owned()
    }
}
