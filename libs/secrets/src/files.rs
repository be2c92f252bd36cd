//! The credentials in a file. A file travels whole or not at all, so only what looks real counts.

use std::{borrow::Cow, collections::BTreeSet};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::{Certainty, Detector, Finding, bytes::is_line_break, paths::Kind};

/// As git tells a binary file.
const SNIFFED: usize = 8000;

/// What may be a credential. It never holds the credential itself.
pub struct Suspect {
    pub rule: &'static str,
    pub line: usize,
    /// False for a value that only stands under a secret's name.
    pub is_certain: bool,
}

/// None if it is binary.
fn encoding_of(content: &[u8]) -> Option<&'static Encoding> {
    let start = &content[..content.len().min(SNIFFED)];
    let is_zero_at = |side: usize| {
        let zeros = start.chunks_exact(2).filter(|pair| pair[side] == 0 && pair[1 - side] != 0);
        zeros.count() * 10 >= start.len() * 4
    };
    match Encoding::for_bom(content) {
        Some((encoding, _)) => Some(encoding),
        None if start.contains(&0) && is_zero_at(1) => Some(UTF_16LE),
        None if start.contains(&0) && is_zero_at(0) => Some(UTF_16BE),
        None if start.contains(&0) => None,
        None if str::from_utf8(content).is_ok() => Some(UTF_8),
        None => Some(WINDOWS_1252),
    }
}

/// A file as text; none if it is binary.
pub(crate) fn decode(content: &[u8]) -> Option<Cow<'_, str>> {
    Some(encoding_of(content)?.decode(content).0)
}

impl Detector {
    fn find_in_file<'a>(&self, path: &str, content: &'a [u8]) -> (Cow<'a, [u8]>, Vec<Finding>) {
        let (text, least) = match decode(content) {
            Some(Cow::Borrowed(text)) => (Cow::Borrowed(text.as_bytes()), Certainty::Likely),
            Some(Cow::Owned(text)) => (Cow::Owned(text.into_bytes()), Certainty::Likely),
            // Any bytes may follow a name in a program or an image.
            None => (Cow::Borrowed(content), Certainty::Certain),
        };
        let mut found = self.find(&text, Kind::of(path));
        found.retain(|it| it.certainty >= least);
        (text, found)
    }

    /// The credentials themselves. One of several lines is given as its lines.
    pub fn credentials(&self, path: &str, content: &[u8]) -> BTreeSet<Vec<u8>> {
        let (text, found) = self.find_in_file(path, content);
        let lines =
            found.iter().flat_map(|it| text[it.range.clone()].split(|&it| is_line_break(it)));
        lines.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).map(Vec::from).collect()
    }

    /// The same by their places: the surest of each line.
    pub fn suspects(&self, path: &str, content: &[u8]) -> Vec<Suspect> {
        let (text, found) = self.find_in_file(path, content);
        let mut suspects = Vec::<Suspect>::new();
        let mut line = 1;
        let mut counted = 0;
        for Finding { range, rule, certainty, .. } in found {
            line += memchr::memchr_iter(b'\n', &text[counted..range.start]).count();
            counted = range.start;
            let is_certain = certainty == Certainty::Certain;
            let same_line = || suspects.iter().rev().take_while(|known| known.line == line);
            if same_line().any(|known| known.rule == rule || !is_certain) {
                continue;
            }
            suspects.pop_if(|known| known.line == line && !known.is_certain);
            suspects.push(Suspect { rule, line, is_certain });
        }
        suspects
    }
}
