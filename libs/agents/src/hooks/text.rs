//! Taking texts out of a payload.

use std::sync::LazyLock;

use memchr::memmem;
use serde_json::Value;

use crate::prompts::CUT;

/// The node masks a text, and then cuts it far shorter.
const LONGEST_TEXT: usize = 32 << 10;
/// Of each end of a prompt. An instruction may stand anywhere in it, and the node takes 1 MB.
const LONGEST_PROMPT_END: usize = 256 << 10;
/// No private key is longer.
const LONGEST_KEY: usize = 16 << 10;

/// JSON as a clean file would have it: UTF-8, with no byte order mark or space around it, and with
/// no half of an emoji, which JavaScript writes as an escape that stands for no character.
pub fn clean_json(raw: Vec<u8>) -> String {
    let mut text = String::from_utf8(raw)
        .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into_owned());
    // A crash can leave zeros where a file had grown.
    let is_padding = |letter: char| letter.is_ascii_whitespace() || "\u{feff}\0".contains(letter);
    text.truncate(text.trim_end_matches(is_padding).len());
    text.drain(..text.len() - text.trim_start_matches(is_padding).len());

    let halves = lone_surrogates(&text);
    if halves.is_empty() {
        return text;
    }
    let mut mended = String::with_capacity(text.len());
    for at in halves {
        mended.push_str(&text[mended.len()..at]);
        mended.push_str("\\ufffd");
    }
    mended.push_str(&text[mended.len()..]);
    mended
}

/// Where those escapes begin.
fn lone_surrogates(json: &str) -> Vec<usize> {
    static ESCAPE: LazyLock<memmem::Finder> = LazyLock::new(|| memmem::Finder::new("\\u"));
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut lone = Vec::new();
    let mut pair_end = 0;
    for at in ESCAPE.find_iter(json.as_bytes()) {
        let Some(first @ 0xd800..=0xdfff) = unit(at).filter(|_| at >= pair_end) else { continue };
        let backslashes = json[..at].bytes().rev().take_while(|&byte| byte == b'\\').count();
        if backslashes % 2 == 1 {
            continue;
        }
        if first < 0xdc00 && matches!(unit(at + 6), Some(0xdc00..=0xdfff)) {
            pair_end = at + 12;
        } else {
            lone.push(at);
        }
    }
    lone
}

/// Text that the node accepts; none if nothing is left.
fn tidy(text: &str) -> Option<String> {
    let text = text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
    Some(text.replace(char::REPLACEMENT_CHARACTER, "?")).filter(|text| !text.is_empty())
}

pub fn head(text: &str) -> Option<String> {
    tidy(malote_secrets::head(text, LONGEST_TEXT))
}

/// All of a prompt; or, if it is huge, both of its ends.
pub fn both_ends(text: &str) -> Option<String> {
    if text.len() <= 2 * LONGEST_PROMPT_END {
        return tidy(text);
    }
    let mut start = malote_secrets::head(text, LONGEST_PROMPT_END);
    let mut end = malote_secrets::tail(text, LONGEST_PROMPT_END);
    // A private key has many lines, and half of one might not be known for what it is.
    if let Some(at) = start.rfind("-----BEGIN").filter(|at| start.len() - at < LONGEST_KEY) {
        start = &start[..at];
    }
    if let Some(at) = end.find("-----END").filter(|&at| at < LONGEST_KEY) {
        end = &end[at..];
    }
    tidy(&format!("{start}\n{CUT}\n{end}"))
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
