//! A value a short way after a secret's name, with a type, a default or a few words between them.
//! The place says little, so the value must be unmistakable.

use std::ops::Range;

use super::{GENERIC, literals, service_keys};
use crate::{
    Finding,
    bytes::{is_among, is_at, is_before, is_blank, is_quote, skip, skip_back},
    names::Role,
    paths::Kind,
    values::judge_unnamed,
    words::pieces,
};

/// In bytes, after a name that surely is a secret's.
pub const FAR: usize = 100;
/// After one such as `token`, which has other meanings.
pub const CLOSE: usize = 12;
/// Names that pass a value on to the name before them.
const CARRIERS: &str = "value default defaultvalue body b admin root";
/// Words that announce something else that looks random.
const OTHERS: &str = "id ids sid uuid commit sha hash digest checksum name named user username";

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-!@#$%^&*+~?".contains(&byte)
}

/// The word before a value, and whether it names the value, as in `user=…` and `--user …`.
fn word_before(text: &[u8], at: usize) -> (Range<usize>, bool) {
    let is_between = |byte: u8| is_blank(byte) || is_quote(byte) || b":=>\\".contains(&byte);
    let end = skip_back(text, at, 8, is_between);
    let start = skip_back(text, end, 40, is_in_word);
    let joint = &text[end..at];
    let is_assigned = joint.contains(&b':') || joint.starts_with(b"=") || joint.contains(&b'>');
    (start..end, start < end && (is_assigned || text[start..end].starts_with(b"--")))
}

/// Whether a value belongs to the name that ends at `from`, and to no other.
fn belongs(text: &[u8], from: usize, value: &Range<usize>) -> bool {
    let (word, is_named) = word_before(text, value.start);
    let last = pieces(&text[word.clone()]).last().unwrap_or_default();
    if word.start < from || is_among(last, CARRIERS) {
        return true;
    }
    let Some(line_break) = memchr::memrchr(b'\n', &text[from..value.start]) else {
        return !is_named && !is_among(last, OTHERS);
    };
    // Otherwise it must have the very next line to itself.
    let is_margin = |byte: &u8| byte.is_ascii_whitespace() || b"\"'`-:=([".contains(byte);
    text[from..from + line_break].iter().all(is_margin)
        && text[from + line_break..value.start].iter().all(is_margin)
        && literals::ends_line(text, skip(text, value.end, 3, |byte| b"\"'`,;)".contains(&byte)))
}

/// Whether a word is a part of a path, of an address or of code. In `user/password` it is not.
fn is_part(text: &[u8], word: &Range<usize>) -> bool {
    let goes_on = is_at(text, word.end, b"/([=\\")
        || (is_at(text, word.end, b".:") && text.get(word.end + 1).is_some_and(|&it| it > b' '));
    let is_in_path = is_before(text, word.start, b"/") && {
        let user = skip_back(text, word.start - 1, 24, |byte| byte.is_ascii_alphanumeric());
        user + 1 == word.start || !is_before(text, user, b" =")
    };
    goes_on || is_in_path || is_before(text, word.start, b".\\")
}

/// Whether what was said of the name is over.
fn is_end(text: &[u8], at: usize) -> bool {
    match text[at..] {
        [b'*', b'*', b'*', ..] | [b'.', b' ' | b'\n', ..] | [b'\n', b'\n', ..] => true,
        // But for C#'s `{ get; set; }`.
        [b';', b' ' | b'\n' | b'\r', ..] => {
            !text[..at].ends_with(b"et") && !text[..at].ends_with(b"init")
        }
        _ => false,
    }
}

/// The first such value that starts within `reach` bytes of `from`.
pub fn value_after(
    text: &[u8],
    from: usize,
    reach: usize,
    role: Role,
    kind: Kind,
) -> Option<Finding> {
    let mut at = from;
    while at < text.len().min(from + reach) && !is_end(text, at) {
        let mut word = at..skip(text, at, literals::LONGEST, is_in_word);
        let is_opened = at > from && is_quote(text[at - 1]);
        // Base 64 has more signs than a word.
        let end =
            skip(text, word.end, literals::LONGEST, |it| is_in_word(it) || b"/=".contains(&it));
        let is_quoted = is_opened && is_at(text, end, &[text[at - 1], b'\\']);
        if is_quoted {
            word.end = end;
        }
        at = word.end.max(at + 1);
        let may_be_value = is_quoted || (kind != Kind::Source && !is_part(text, &word));
        let value = &text[word.clone()];
        let Some(certainty) = judge_unnamed(value, role, is_quoted, kind) else { continue };
        if may_be_value && belongs(text, from, &word) {
            // That rule leaves the prefix, which tells whose key it was.
            let mut keys = Vec::new();
            service_keys::find(value, &mut keys);
            return keys.is_empty().then(|| Finding::new(word, GENERIC, certainty));
        }
    }
    None
}
