//! Texts as they are compared, whatever their case, accents and punctuation.

use sha2::{Digest, Sha256};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($text:expr) => {{
        static IT: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("a valid pattern"));
        &*IT
    }};
}
pub(crate) use pattern;

pub(crate) fn composed(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

/// An id or a file's name, as a key.
pub(crate) fn key(id: &str) -> String {
    composed(&id.trim().to_lowercase())
}

/// A key for a record that only its content identifies.
pub(crate) fn digest(parts: &[&str]) -> String {
    let mut hash = Sha256::new();
    for part in parts.iter().map(|part| composed(part)) {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hash.finalize()[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Lower-case words without accents or apostrophes, one space apart.
pub(crate) fn plain(text: &str) -> String {
    let letters = text.nfd().filter(|&it| !is_combining_mark(it) && !"'’".contains(it));
    let lower: String = letters.flat_map(char::to_lowercase).collect();
    let words = lower.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// Whether [`plain`] words hold one of the phrases, which `|` separates.
pub(crate) fn mentions(words: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| {
        words.match_indices(phrase).any(|(at, _)| {
            let before = &words[..at];
            let after = &words[at + phrase.len()..];
            (before.is_empty() || before.ends_with(' '))
                && (after.is_empty() || after.starts_with(' '))
        })
    })
}

pub(crate) fn is_one_of(words: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| phrase == words)
}

pub(crate) fn one_line(text: &str) -> String {
    let words = text.split(|it: char| it.is_whitespace() || it.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// At most so many characters, the last of them `…` if there were more.
pub(crate) fn cut(text: &str, most: usize) -> String {
    if text.len() <= most || text.chars().nth(most).is_none() {
        return text.to_owned();
    }
    text.chars().take(most - 1).chain(['…']).collect()
}

/// Those that are not blank, with a blank line between them.
pub(crate) fn paragraphs<T: AsRef<str>>(parts: impl IntoIterator<Item = T>) -> String {
    let mut text = String::new();
    for part in parts {
        let part = part.as_ref().trim_matches('\n').trim_end();
        if !part.is_empty() {
            text.extend([if text.is_empty() { "" } else { "\n\n" }, part]);
        }
    }
    text
}
