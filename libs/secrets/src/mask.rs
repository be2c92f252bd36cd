//! Hiding the credentials in a text. Masking twice changes no more than masking once.

use std::borrow::Cow;

use serde_json::Value;

use crate::{
    Detector,
    names::role_of,
    paths::Kind,
    values::{Position, judge},
};

/// How much of a text a cut may give up, so as to fall between lines or words.
const LONGEST_SHED: usize = 4 << 10;
/// Where a cut may fall, the best first.
const BREAKS: [&[char]; 3] = [&['\n'], &[' ', '\t'], &['"', '\'', ',', ';']];

impl Detector {
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.mask_as(Kind::Text, text)
    }

    /// The same for a file's text, which is read as its path suggests.
    pub fn mask_file<'a>(&self, path: &str, text: &'a str) -> Cow<'a, str> {
        self.mask_as(Kind::of(path), text)
    }

    fn mask_as<'a>(&self, kind: Kind, text: &'a str) -> Cow<'a, str> {
        let found = self.find(text.as_bytes(), kind);
        if found.is_empty() {
            return Cow::Borrowed(text);
        }
        let mut masked = String::with_capacity(text.len());
        let mut done = 0;
        for finding in found {
            let start = text.floor_char_boundary(finding.range.start);
            if start >= done {
                masked.push_str(&text[done..start]);
                masked.push_str(finding.cover);
            }
            done = done.max(text.ceil_char_boundary(finding.range.end));
        }
        Cow::Owned(masked + &text[done..])
    }

    /// Masks every text in a value, which stands under `name`.
    pub fn mask_json(&self, name: &str, value: &Value) -> Value {
        match value {
            Value::String(text) => {
                let judged = |role| judge(text.as_bytes(), role, Position::Quoted, Kind::Text);
                match role_of(name.as_bytes()).and_then(judged) {
                    Some(_) => "***".into(),
                    None => self.mask(text).into(),
                }
            }
            Value::Array(items) => items.iter().map(|item| self.mask_json(name, item)).collect(),
            Value::Object(fields) => fields
                .iter()
                .map(|(name, value)| (self.mask(name), self.mask_json(name, value)))
                .collect(),
            other => other.clone(),
        }
    }
}

/// The start of a text that is yet to be masked. Half a credential would not be found, so the cut
/// falls at the end of a line, or else of a word.
pub fn head(text: &str, most: usize) -> &str {
    if text.len() <= most {
        return text;
    }
    let kept = &text[..text.floor_char_boundary(most)];
    let near = |breaks: &&[char]| kept.rfind(*breaks).filter(|at| most - at <= LONGEST_SHED);
    &kept[..BREAKS.iter().find_map(near).unwrap_or(kept.len())]
}

/// The end of such a text, from the start of a line, or else of a word.
pub fn tail(text: &str, most: usize) -> &str {
    if text.len() <= most {
        return text;
    }
    let kept = &text[text.ceil_char_boundary(text.len() - most)..];
    let near = |breaks: &&[char]| kept.find(*breaks).filter(|&at| at <= LONGEST_SHED);
    &kept[BREAKS.iter().find_map(near).map_or(0, |at| at + 1)..]
}
