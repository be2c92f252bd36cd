//! Where a value ends, in whatever language it is written.

use std::ops::Range;

use crate::{
    bytes::{is_at, is_line_break, is_quote, skip, skip_blanks},
    words::looks_random,
};

/// A value that is longer is judged by its start, and then read on to its end.
pub const LONGEST: usize = 160;

pub struct Literal {
    pub range: Range<usize>,
    pub is_quoted: bool,
}

/// The quote that opens a string at `at`, and where its content starts. The quote may be escaped,
/// as in JSON within JSON, and may follow a prefix such as Python's `b`.
fn opening(text: &[u8], at: usize) -> Option<(&[u8], usize)> {
    let at = at + usize::from(is_at(text, at, b"bfruLN@"));
    let at = skip(text, at, 2, |byte| byte == b'#');
    if text[at..].starts_with(b"&quot;") {
        return Some((b"&quot;", at + 6));
    }
    let quote = skip(text, at, 3, |byte| byte == b'\\');
    let mark = *text.get(quote).filter(|&&byte| is_quote(byte))?;
    let end = if text[quote..].starts_with(&[mark; 3]) { quote + 3 } else { quote + 1 };
    Some((&text[at..end], end))
}

pub fn is_quoted(text: &[u8], at: usize) -> bool {
    opening(text, at).is_some()
}

fn quoted(text: &[u8], quote: &[u8], start: usize, most: usize) -> Option<Range<usize>> {
    let mut end = start;
    while end < text.len() && end - start < most && !is_line_break(text[end]) {
        if text[end..].starts_with(quote) {
            return Some(start..end);
        }
        let is_escape = text[end] == b'\\' && quote == b"\"";
        end += if is_escape { 2 } else { 1 };
    }
    // One with no end was cut short, or the quote closed a string, as in `"password=" + password`.
    let end = end.min(text.len());
    let is_one_word = !text[start..end].iter().any(|byte| b" ),;]".contains(byte));
    is_one_word.then_some(start..end)
}

/// Whether another setting starts here, as `User Id=` does in a connection string.
fn starts_setting(text: &[u8], at: usize) -> bool {
    let end = skip(text, at, 30, |byte| byte.is_ascii_alphabetic() || b"_ ".contains(&byte));
    end >= at + 3 && is_at(text, end, b"=") && (end < at + 6 || !looks_random(&text[at..end]))
}

fn bare(text: &[u8], start: usize, most: usize) -> Range<usize> {
    let mut end = start;
    while end < text.len() && end - start < most {
        let is_last = match text[end] {
            b';' | b'&' | b',' => starts_setting(text, end + 1),
            b'\\' => is_at(text, end + 1, b"nr\"\\"),
            b'<' => is_at(text, end + 1, b"/"),
            // One between letters closes no string.
            byte if is_quote(byte) => {
                let is_letter = |at: usize| text.get(at).is_some_and(u8::is_ascii_alphanumeric);
                !(end >= start + 2 && is_letter(end - 1) && is_letter(end + 1))
            }
            byte => byte <= b' ',
        };
        if is_last {
            break;
        }
        end += 1;
    }
    // What closes the sentence, the call or the list is not a part of it.
    while end > start {
        let is_unopened = |opener: u8| !text[start..end.min(start + LONGEST)].contains(&opener);
        let is_outside = match text[end - 1] {
            b',' | b';' | b':' => true,
            b'.' => !text[start..end].ends_with(b".."),
            b')' => is_unopened(b'('),
            b']' => is_unopened(b'['),
            b'}' => is_unopened(b'{'),
            _ => false,
        };
        if !is_outside {
            break;
        }
        end -= 1;
    }
    start..end
}

fn read_at_most(text: &[u8], at: usize, most: usize) -> Option<Literal> {
    match opening(text, at) {
        Some((quote, start)) => {
            quoted(text, quote, start, most).map(|range| Literal { range, is_quoted: true })
        }
        None => Some(Literal { range: bare(text, at, most), is_quoted: false }),
    }
}

/// Enough of the value at `at` to judge it.
pub fn read(text: &[u8], at: usize) -> Option<Literal> {
    read_at_most(text, at, LONGEST)
}

impl Literal {
    /// All of the value, which was read at `at`.
    pub fn whole(self, text: &[u8], at: usize) -> Range<usize> {
        if self.range.len() < LONGEST / 2 {
            return self.range;
        }
        let rest_of_word = || bare(text, self.range.start, usize::MAX);
        match opening(text, at) {
            Some((quote, start)) => {
                quoted(text, quote, start, 16 << 10).unwrap_or_else(rest_of_word)
            }
            None => rest_of_word(),
        }
    }
}

/// Whether nothing but a comment follows on the line.
pub fn ends_line(text: &[u8], at: usize) -> bool {
    let next = skip_blanks(text, at);
    next == text.len()
        || is_line_break(text[next])
        || text[next..].starts_with(b"\\n")
        || (next > at && is_at(text, next, b"#;"))
}

/// From `start` to the end of its line or to a comment.
pub fn rest_of_line(text: &[u8], start: usize) -> Range<usize> {
    let most = text.len().min(start + LONGEST);
    let is_end = |&at: &usize| text[at].is_ascii_whitespace() && ends_line(text, at);
    start..(start..most).find(is_end).unwrap_or(most)
}
