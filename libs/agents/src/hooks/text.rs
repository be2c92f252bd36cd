//! Taking texts out of a payload.

use serde_json::Value;

/// The node masks a text, and then cuts it far shorter.
const LONGEST_TEXT: usize = 32 << 10;

/// Text that the node accepts; none if nothing is left.
fn tidy(text: &str) -> Option<String> {
    let text = text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
    Some(text.replace(char::REPLACEMENT_CHARACTER, "?")).filter(|text| !text.is_empty())
}

pub fn head(text: &str) -> Option<String> {
    tidy(malote_secrets::head(text, LONGEST_TEXT))
}

/// The end of a command's output, without the colours of a terminal.
pub fn tail(text: &str) -> Option<String> {
    let end = malote_secrets::tail(text, LONGEST_TEXT);
    tidy(&anstream::adapter::strip_str(end).to_string())
}

/// The first of these fields that holds text.
pub fn field<'a>(object: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|&name| object[name].as_str())
}

/// The number after `mark` at the start of a line, the last time that it stands there.
pub fn code_after(text: &str, mark: &str) -> Option<u32> {
    text.lines().rev().find_map(|line| line.strip_prefix(mark)?.trim().parse().ok())
}
