//! Numbers in a summary.

use crate::words::is_in;

/// Each word with its number, as in `1 failed, 2 passed`.
pub(super) struct Counts<'a>(Vec<(&'a str, u32)>);

impl<'a> Counts<'a> {
    /// None unless every part of the text is a number and then a word.
    pub fn of(text: &'a str) -> Option<Self> {
        let part = |part: &'a str| {
            let (number, word) = part.trim().split_once(' ')?;
            let word = word.split(" (").next()?.trim_end_matches(['.', ':']);
            let is_short = word.split(' ').count() <= 2;
            Some((word, number.parse().ok()?)).filter(|_| is_short)
        };
        text.split([',', ';', '|']).map(part).collect::<Option<_>>().map(Self)
    }

    pub fn has(&self, words: &str) -> bool {
        self.0.iter().any(|(word, _)| is_in(words, word))
    }

    pub fn sum(&self, words: &str) -> u32 {
        let counted = self.0.iter().filter(|(word, _)| is_in(words, word));
        counted.fold(0, |sum, (_, number)| sum.saturating_add(*number))
    }
}

/// The number that a text begins with.
pub(super) fn leading(text: &str) -> Option<u32> {
    text.trim_start().split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
}

/// The number after a label, as in `Failures: 2`.
pub(super) fn labelled(text: &str, label: &str) -> Option<u32> {
    leading(text.split_once(label)?.1)
}

/// The text after a number and `sign`, as in `1) name`.
pub(super) fn after_number<'a>(text: &'a str, sign: &str) -> Option<&'a str> {
    leading(text)?;
    text.trim_start_matches(|it: char| it.is_ascii_digit()).strip_prefix(sign)
}

/// Without a time in brackets at its end.
pub(super) fn untimed(text: &str) -> &str {
    let is_time = |it: &str| {
        it.starts_with(|it: char| it.is_ascii_digit() || it == '<')
            && it.trim_end_matches([')', ']']).ends_with(['s', 'm'])
            && it.len() < 16
    };
    let cut =
        [" (", " [", " "].iter().find_map(|it| text.rsplit_once(it).filter(|it| is_time(it.1)));
    cut.map_or(text, |(name, _)| name)
}
