//! Telling the person's own sentences in a prompt from the logs, data and code that they pasted.

use std::{collections::HashMap, ops::Range};

use super::CUT;

/// A longer line may hold both a paste and an instruction.
const LONGEST_PLAIN_LINE: usize = 300;
/// So many plain words in a row make a sentence within such a line.
const FEWEST_WORDS_IN_A_RUN: usize = 4;
/// A command, a path or the like between two sentences is a part of what they say.
const LONGEST_ASIDE: usize = 160;
const MOST_STRAYS: usize = 4;
/// How often lines must be alike to be a program's: in all but their numbers, or in their start.
const FEWEST_REPEATS: usize = 3;
const FEWEST_LIKE_STARTS: usize = 8;

/// Words that people use, and programs seldom do. In order, for a binary search.
pub(super) const PERSONAL_WORDS: &[&str] = &[
    "also", "always", "don't", "dont", "favor", "faça", "fix", "how", "i", "i'd", "i'm", "i've",
    "instead", "it's", "keep", "let's", "me", "my", "never", "nunca", "não", "our", "please",
    "pls", "quero", "thanks", "você", "we", "what", "why",
];
/// First words of an order, or of a sentence that goes on from another.
const OPENERS: &str = "
    add after and avoid before but can change check could delete do ensure here ignore implement
    leave look make move note now ok only remove rename replace revert rewrite skip so stop then
    this try update use write";
/// First words of a program's line.
const LOG_WORDS: &str = "
    DEBUG INFO WARN WARNING ERROR FATAL TRACE FAIL FAILED PASS PASSED E Traceback Caused npm
    error: Error: warning: Warning: fatal: hint: note: help: remote: panic: thread diff index";
const LOG_STARTS: [&str; 19] = [
    "+", "@@", "---", "===", "___", "{", "}", "]", "\"", "//", "/*", "$ ", "|", "<", "```", "✓",
    "✗", "# ", "error[",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Words,
    /// It reads like a sentence, but may well be a line of the paste around it.
    Doubtful,
    Pasted,
}

/// A line that is not blank, or a part of a long one.
pub(super) struct Part {
    pub range: Range<usize>,
    pub kind: Kind,
}

/// All of a prompt but its blank lines and the marks of earlier cuts, in order.
pub(super) fn parts_of(prompt: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    // A cut may have taken one of a block's two fences.
    let heeds_fences = !prompt.contains(CUT);
    let last_fence = prompt.rfind("\n```").filter(|_| heeds_fences).map_or(0, |at| at + 1);
    let mut is_fenced = false;
    for line in prompt.lines() {
        let range = range_in(prompt, line.trim_end());
        let is_fence = line.starts_with("```") && !line[3..].contains("```");
        if is_fence {
            is_fenced = !is_fenced && range.start < last_fence;
        }
        if range.is_empty() {
            continue;
        }
        if is_fenced || is_fence {
            parts.push(Part { range, kind: Kind::Pasted });
            continue;
        }
        for text in line.split(CUT).map(str::trim_end).filter(|text| !text.is_empty()) {
            add_line(prompt, text, &mut parts);
        }
    }
    discount_repeats(prompt, &mut parts);
    settle_doubts(prompt, &mut parts);
    take_in_strays(prompt, &mut parts);
    take_in_asides(prompt, &mut parts);
    parts
}

fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

fn add_line(prompt: &str, line: &str, parts: &mut Vec<Part>) {
    let range = range_in(prompt, line);
    let kind = kind_of(line);
    let is_whole = match line.len() <= LONGEST_PLAIN_LINE {
        true => kind != Kind::Pasted || range.start > 0 || !opens_with_sentence(line),
        false => kind != Kind::Pasted && !has_long_token(line),
    };
    if is_whole {
        parts.push(Part { range, kind });
        return;
    }
    let mut done = range.start;
    let mut is_quoted = false;
    for run in sentences_in(line) {
        let run = range.start + run.start..range.start + run.end;
        if done < run.start {
            parts.push(Part { range: done..run.start, kind: Kind::Pasted });
        }
        let before = &prompt[done..run.start];
        is_quoted ^= (before.matches('"').count() - before.matches("\\\"").count()) % 2 == 1;
        let is_at_an_end = run.start == range.start || run.end == range.end;
        let kind = match kind_of(&prompt[run.clone()]) {
            Kind::Doubtful if is_at_an_end => Kind::Words,
            // A value in a log, which may well quote some other prompt.
            _ if is_quoted && !is_at_an_end => Kind::Pasted,
            kind => kind,
        };
        done = run.end;
        parts.push(Part { range: run, kind });
    }
    if done < range.end {
        parts.push(Part { range: done..range.end, kind: Kind::Pasted });
    }
}

/// As when a paste begins on the line of the words that introduce it.
fn opens_with_sentence(line: &str) -> bool {
    let first = sentences_in(line).into_iter().next().filter(|run| run.start == 0);
    first.is_some_and(|run| kind_of(&line[run]) != Kind::Pasted)
}

fn has_long_token(line: &str) -> bool {
    line.split(' ').any(|token| token.len() > LONGEST_PLAIN_LINE && token.is_ascii())
}

/// The runs of plain words in a line. One name or number does not end a run.
fn sentences_in(line: &str) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut run: Option<Range<usize>> = None;
    let mut words = 0;
    let mut was_plain = false;
    for token in line.split_ascii_whitespace() {
        let range = range_in(line, token);
        let is_plain = plain_word(token).is_some();
        let is_name = was_plain && token.len() < 60 && !token.contains(['{', '}', '"', '=']);
        if is_plain || is_name {
            run.get_or_insert(range.clone()).end = range.end;
            words += usize::from(is_plain);
        } else {
            runs.extend(run.take().filter(|_| words >= FEWEST_WORDS_IN_A_RUN));
            words = 0;
        }
        was_plain = is_plain;
    }
    runs.extend(run.filter(|_| words >= FEWEST_WORDS_IN_A_RUN));
    runs
}

/// Without the punctuation around it, if it is a word of some language.
fn plain_word(token: &str) -> Option<&str> {
    let word = token.trim_start_matches(['(', '*', '“', '¿', '¡']);
    let word = word.trim_end_matches([',', '.', ':', ';', '?', '!', ')', '*', '”']);
    let is_in_word = |letter: char| {
        letter.is_alphabetic() || matches!(letter, '\'' | '’' | '-' | '、' | '。' | '！'..='？')
    };
    (word.starts_with(char::is_alphabetic) && word.chars().all(is_in_word)).then_some(word)
}

fn is_personal(word: &str) -> bool {
    let lower = || word.bytes().map(|byte| byte.to_ascii_lowercase());
    // A lone `i` is more often a variable.
    word != "i" && PERSONAL_WORDS.binary_search_by(|known| known.bytes().cmp(lower())).is_ok()
}

/// Without the mark that makes it an item of a list or a heading, if it has one.
fn list_item(line: &str) -> Option<&str> {
    let (mark, text) = line.trim_start().split_once(' ')?;
    let number = mark.strip_suffix(['.', ')']).filter(|it| it.parse::<u8>().is_ok());
    let is_mark = number.is_some() || ["-", "*", "•", "##", "###", "####"].contains(&mark);
    (is_mark && !text.starts_with(' ')).then_some(text)
}

fn is_indented(line: &str) -> bool {
    line.starts_with('\t') || line.starts_with("   ")
}

/// As far as the line tells by itself.
fn kind_of(line: &str) -> Kind {
    let item = list_item(line);
    let text = item.unwrap_or(line).trim_start();
    if is_a_programs(text, item.is_some()) {
        return Kind::Pasted;
    }
    let mut tokens = 0;
    let mut words = 0;
    let mut has_personal_word = text.ends_with('?');
    for token in text.split_ascii_whitespace().filter(|token| !token.starts_with('`')) {
        let word = plain_word(token);
        tokens += 1;
        words += usize::from(word.is_some());
        has_personal_word |= word.is_some_and(is_personal);
    }
    let first = text.split([' ', ',']).next().unwrap_or_default();
    has_personal_word |= words >= FEWEST_WORDS_IN_A_RUN
        && OPENERS.split_ascii_whitespace().any(|opener| opener.eq_ignore_ascii_case(first));
    let is_indented = item.is_none() && is_indented(line);
    let fewest_in_ten = if has_personal_word { 4 } else { 6 };
    let is_wordy = words > 0 && words * 10 >= tokens * fewest_in_ten;
    match is_wordy {
        true if has_personal_word && !is_indented => Kind::Words,
        true if has_personal_word || !is_indented => Kind::Doubtful,
        _ => Kind::Pasted,
    }
}

fn is_a_programs(text: &str, is_item: bool) -> bool {
    let first = text.split(' ').next().unwrap_or_default();
    let digits = first.bytes().filter(u8::is_ascii_digit).count();
    // A time, or a file with a line's number.
    let has_a_place = digits >= 4 && first.contains([':', '-', '/'])
        || digits > 0 && first.ends_with(':') && first.contains('.');
    let is_in_a_diff = !is_item && text.starts_with('-');
    let is_quotation = text.starts_with('"')
        && !text.starts_with("\"\"")
        && !text.contains("\":")
        && !text.ends_with(',');
    let is_short = text.split(' ').nth(FEWEST_WORDS_IN_A_RUN).is_none();
    has_a_place
        || is_in_a_diff
        || text.ends_with(['{', '}', '[', '('])
        || text.ends_with(';') && !is_item && (text.contains(['(', '=', ':']) || is_short)
        || first.ends_with("Error:")
        || first.starts_with('[') && first != "[Image" && !is_item
        || LOG_STARTS.iter().any(|start| text.starts_with(start)) && !is_quotation
        || LOG_WORDS.split_ascii_whitespace().any(|word| word == first)
}

/// People do not write one line many times over.
fn discount_repeats(prompt: &str, parts: &mut [Part]) {
    let forms = |part: &Part| {
        let line = &prompt[part.range.clone()];
        let words = line.split_ascii_whitespace();
        let words = words.filter(|word| !word.bytes().any(|byte| byte.is_ascii_digit()));
        let words: Vec<_> = words.collect();
        let start = words.first().copied().filter(|_| list_item(line).is_none());
        (words, start)
    };
    let mut repeats = HashMap::<_, usize>::new();
    let mut starts = HashMap::<_, usize>::new();
    for part in parts.iter().filter(|part| part.kind != Kind::Pasted) {
        let (words, start) = forms(part);
        *repeats.entry(words).or_default() += 1;
        *starts.entry(start).or_default() += 1;
    }
    for part in parts.iter_mut().filter(|part| part.kind != Kind::Pasted) {
        let (words, start) = forms(part);
        let starts_alike = start.is_some() && starts[&start] >= FEWEST_LIKE_STARTS;
        let is_doubtful = part.kind == Kind::Doubtful && !is_sentence(&prompt[part.range.clone()]);
        if repeats[&words] >= FEWEST_REPEATS || starts_alike && is_doubtful {
            part.kind = Kind::Pasted;
        }
    }
}

fn is_sentence(line: &str) -> bool {
    let line = list_item(line).unwrap_or(line).trim_start();
    !line.starts_with(char::is_lowercase)
        && line.ends_with(['.', '!', '。'])
        && !line.ends_with("...")
        && (line.split(' ').nth(2).is_some() || !line.is_ascii())
}

/// Doubtful lines are the person's if they begin or end the prompt, make a paragraph of their own,
/// are whole sentences, or stand beside such lines.
fn settle_doubts(prompt: &str, parts: &mut [Part]) {
    let is_apart = |before: &str, after: &str| {
        let is_blank = |lines: &mut dyn Iterator<Item = &str>| {
            lines.nth(1).is_none_or(|line| line.trim().is_empty() || line == CUT)
        };
        is_blank(&mut before.rsplit('\n')) && is_blank(&mut after.split('\n'))
    };
    let count = parts.len();
    let mut seen = 0;
    for run in parts.chunk_by_mut(|a, b| (a.kind == Kind::Pasted) == (b.kind == Kind::Pasted)) {
        let is_at_an_end = seen == 0 || seen + run.len() == count;
        seen += run.len();
        if run[0].kind == Kind::Pasted {
            continue;
        }
        let is_sure =
            |part: &Part| part.kind == Kind::Words || is_sentence(&prompt[part.range.clone()]);
        let before = &prompt[..run[0].range.start];
        let after = &prompt[run[run.len() - 1].range.end..];
        let has_own_lines = before.ends_with('\n') && after.starts_with(['\n', '\r']);
        if is_at_an_end || run.iter().any(is_sure) || has_own_lines && is_apart(before, after) {
            run.iter_mut().for_each(|part| part.kind = Kind::Words);
        }
    }
}

/// Where pastes have hardly any line that reads like a sentence, the few may well be the person's.
fn take_in_strays(prompt: &str, parts: &mut [Part]) {
    let is_stray = |part: &&mut Part| {
        let line = &prompt[part.range.clone()];
        let mut words = line.split_ascii_whitespace();
        part.kind == Kind::Doubtful
            && !is_indented(line)
            && words.nth(FEWEST_WORDS_IN_A_RUN - 1).is_some()
    };
    let strays: Vec<_> = parts.iter_mut().filter(is_stray).collect();
    if strays.len() <= MOST_STRAYS {
        strays.into_iter().for_each(|part| part.kind = Kind::Words);
    }
}

fn take_in_asides(prompt: &str, parts: &mut [Part]) {
    for run in parts.chunk_by_mut(|a, b| (a.kind == Kind::Words) == (b.kind == Kind::Words)) {
        let range = run[0].range.start..run[run.len() - 1].range.end;
        let is_rest_of_a_paste = prompt[..range.start].trim_end().ends_with(CUT)
            || prompt[range.end..].trim_start().starts_with(CUT)
            || prompt[range.clone()].contains(CUT);
        if range.len() <= LONGEST_ASIDE && !is_rest_of_a_paste {
            run.iter_mut().for_each(|part| part.kind = Kind::Words);
        }
    }
}
