//! Private keys in PEM's armour, also in a string, quoted in a diff, or with one end cut off.

use memchr::memmem;

use crate::{
    Certainty, Finding,
    bytes::{is_at, is_line_break, skip, skip_back},
    words::looks_random,
};

/// Far more than the largest key takes.
const LONGEST_BODY: usize = 64 << 10;
const SHORTEST_LINE: usize = 16;

struct Mark {
    start: usize,
    end: usize,
    is_begin: bool,
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}

/// What stands between a key's lines in a file, a string or a comment.
fn is_between_lines(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b"\\\"',#>".contains(&byte)
}

/// The line of armour whose label has `PRIVATE KEY` at `at`.
fn mark(text: &[u8], at: usize) -> Option<Mark> {
    let is_in_label = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ';
    let label = skip_back(text, at, 40, is_in_label)..skip(text, at, 40, is_in_label);
    let start = skip_back(text, label.start, 5, |byte| byte == b'-');
    let end = skip(text, label.end, 5, |byte| byte == b'-');
    let words = text[label.clone()].trim_ascii_start();
    let is_begin = words.starts_with(b"BEGIN ");
    let is_mark = start + 4 <= label.start && (is_begin || words.starts_with(b"END "));
    is_mark.then_some(Mark { start, end, is_begin })
}

fn is_key_line(line: &[u8]) -> bool {
    line.len() >= SHORTEST_LINE && looks_random(line)
}

/// Where the lines of base 64 that follow `from` end.
fn end_of_lines(text: &[u8], from: usize) -> usize {
    let mut end = from;
    loop {
        let start = skip(text, end, 80, is_between_lines);
        let next = skip(text, start, usize::MAX, is_base64);
        // The letter of an escaped line break, or a header such as `Proc-Type: 4,ENCRYPTED`.
        let is_escape = next == start + 1 && is_at(text, start, b"rn");
        let is_header = is_at(text, next, b"-:") && next > start && start - from < 200;
        end = match () {
            () if is_escape || is_key_line(&text[start..next]) => next,
            () if is_header => skip(text, next, 80, |byte| !is_line_break(byte) && byte != b'\\'),
            () => return end,
        };
    }
}

/// Where the lines of base 64 before `end` start. The last of them may be short.
fn start_of_lines(text: &[u8], end: usize) -> usize {
    let mut start = end;
    loop {
        let line_end = skip_back(text, start, 80, is_between_lines);
        let line = skip_back(text, line_end, usize::MAX, is_base64);
        if line == line_end || (start < end && !is_key_line(&text[line..line_end])) {
            return start;
        }
        start = line;
    }
}

pub fn find(text: &[u8], found: &mut Vec<Finding>) {
    let marks = memmem::find_iter(text, b"PRIVATE KEY").filter_map(|at| mark(text, at));
    let mut marks = marks.peekable();
    while let Some(mark) = marks.next() {
        let closes = |next: &Mark| !next.is_begin && next.start - mark.start < LONGEST_BODY;
        let range = match mark.is_begin {
            true => {
                let closing = marks.next_if(closes);
                mark.start..closing.map_or_else(|| end_of_lines(text, mark.end), |it| it.end)
            }
            false => start_of_lines(text, mark.start)..mark.end,
        };
        // Code that reads keys has the armour too, with no key in it.
        if text[range.clone()].split(|&byte| !is_base64(byte)).any(is_key_line) {
            let finding = Finding::new(range, "private_key", Certainty::Certain);
            found.push(Finding { cover: "[private key masked]", ..finding });
        }
    }
}
