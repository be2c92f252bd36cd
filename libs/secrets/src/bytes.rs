//! Small steps through a text. The rules work on bytes, since a file need not be UTF-8, and end
//! what they find next to an ASCII byte, so that no character is cut in two.

/// Where the run of accepted bytes that starts at `from` ends, at most `most` bytes on.
pub fn skip(text: &[u8], from: usize, most: usize, accept: impl Fn(u8) -> bool) -> usize {
    from + text[from..].iter().take(most).take_while(|&&byte| accept(byte)).count()
}

/// Where the run of accepted bytes that ends at `end` starts, at most `most` bytes back.
pub fn skip_back(text: &[u8], end: usize, most: usize, accept: impl Fn(u8) -> bool) -> usize {
    end - text[..end].iter().rev().take(most).take_while(|&&byte| accept(byte)).count()
}

pub fn skip_blanks(text: &[u8], from: usize) -> usize {
    skip(text, from, 200, is_blank)
}

pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

pub fn is_line_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

pub fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

/// Whether the byte at `index` is one of these. There is none beyond the end.
pub fn is_at(text: &[u8], index: usize, choices: &[u8]) -> bool {
    text.get(index).is_some_and(|byte| choices.contains(byte))
}

pub fn is_before(text: &[u8], index: usize, choices: &[u8]) -> bool {
    index > 0 && is_at(text, index - 1, choices)
}

/// Whether a word starts here: after no letter or digit, but for those of `\n` or `%20`.
pub fn starts_word(text: &[u8], index: usize) -> bool {
    match text[..index] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'2' | b'3', _] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

pub fn contains(text: &[u8], part: &str) -> bool {
    let first = part.as_bytes()[0];
    let mut starts =
        memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), text);
    starts.any(|start| starts_with(&text[start..], part))
}

pub fn starts_with(text: &[u8], start: &str) -> bool {
    text.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start.as_bytes()))
}

pub fn ends_with(text: &[u8], end: &str) -> bool {
    text.len() >= end.len() && starts_with(&text[text.len() - end.len()..], end)
}

/// Whether a word, in any case, is in a list that has spaces between its words.
pub fn is_among(word: &[u8], list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| word.eq_ignore_ascii_case(listed.as_bytes()))
}
