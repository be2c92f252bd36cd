//! Values that are known to be secret, since an env file or the environment says so.
//!
//! Invariant: they are only ever in memory. Nothing here writes, and no type shows one.

mod env_file;
mod tree;
mod variables;
mod watch;

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use data_encoding::BASE64_NOPAD;
pub use env_file::secrets_in_env_file;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
pub use tree::EnvFiles;
pub use variables::Environment;

use crate::{Certainty, Finding, bytes::starts_word, words::is_number};

/// A shorter value would be found in too many words that are not it.
const SHORTEST: usize = 6;
const ESCAPED_IN_URLS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub(crate) struct Known(AhoCorasick);

/// A value as programs print it: bare, in a URL, in JSON, in a shell's quotes, and in base 64.
fn spellings(value: String) -> [String; 7] {
    let json = serde_json::Value::from(value.as_str()).to_string();
    [
        utf8_percent_encode(&value, ESCAPED_IN_URLS).to_string(),
        percent_decode_str(&value).decode_utf8_lossy().into_owned(),
        json[1..json.len() - 1].to_owned(),
        value.replace('\'', r"'\''"),
        value.replace('$', r"\$"),
        BASE64_NOPAD.encode(value.as_bytes()),
        value,
    ]
}

impl Known {
    /// None if there are no values.
    pub fn new(values: impl IntoIterator<Item = String>) -> Option<Self> {
        let all = values.into_iter().flat_map(spellings);
        let all: BTreeSet<_> = all.filter(|it| it.len() >= SHORTEST).collect();
        if all.is_empty() {
            return None;
        }
        // A DFA of long values takes milliseconds to build.
        let built = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(all);
        Some(Self(built.expect("the values are bounded far below the automaton's limits")))
    }

    pub fn find(&self, text: &[u8], found: &mut Vec<Finding>) {
        let mut last = 0..0;
        for hit in self.0.find_overlapping_iter(text) {
            let value = &text[hit.range()];
            // A short word or a number may be a part of another by chance.
            let is_plain =
                value.len() < 12 && (is_number(value) || value.iter().all(u8::is_ascii_alphabetic));
            let is_whole = starts_word(text, hit.start())
                && !text.get(hit.end()).is_some_and(u8::is_ascii_alphanumeric);
            if is_plain && !is_whole {
                continue;
            }
            if hit.start() < last.end {
                found.pop();
                last = last.start.min(hit.start())..hit.end();
            } else {
                last = hit.range();
            }
            found.push(Finding::new(last.clone(), "env_value", Certainty::Certain));
        }
    }
}
