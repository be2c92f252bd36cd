//! The part of a text around what a query matched.

use std::ops::Range;

use crate::words::{Word, stems, words};

/// Beyond this, a text's start stands for it.
const MOST_SCANNED: usize = 200_000;

/// The query as it was typed, in any letter case.
enum Literal {
    /// In lower case. Compiling a pattern would take longer than the rest of a search.
    Ascii(String),
    Other(Option<regex::Regex>),
}

pub struct Finder {
    literal: Literal,
    /// Each word of the query, with its stems.
    wanted: Vec<(String, Vec<String>)>,
}

impl Finder {
    pub fn new(query: &str) -> Self {
        let literal = match query.trim_matches('"') {
            typed if typed.is_ascii() => Literal::Ascii(typed.to_ascii_lowercase()),
            typed => Literal::Other(
                regex::RegexBuilder::new(&regex::escape(typed)).case_insensitive(true).build().ok(),
            ),
        };
        let mut wanted: Vec<_> =
            words(query).map(|word| (word.text.to_string(), stems(&word.text))).collect();
        // The longest says most.
        wanted.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        wanted.truncate(3);
        Self { literal, wanted }
    }

    pub fn has_words(&self) -> bool {
        !self.wanted.is_empty()
    }

    /// Where the query stands as it was typed.
    pub fn literal(&self, text: &str) -> Option<Range<usize>> {
        match &self.literal {
            Literal::Ascii(typed) => {
                text.to_ascii_lowercase().find(typed).map(|at| at..at + typed.len())
            }
            Literal::Other(pattern) => Some(pattern.as_ref()?.find(text)?.range()),
        }
    }

    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        let meets =
            |form: &str, (asked, asked_stems): &(String, Vec<String>)| {
                form.starts_with(asked)
                    || (form.get(..2) == asked.get(..2)
                        && stems(form).iter().map(String::as_str).chain([form]).any(|stem| {
                            stem == asked || asked_stems.iter().any(|other| other == stem)
                        }))
            };
        let is_wanted = |word: &Word<'_>| {
            word.forms().any(|form| self.wanted.iter().any(|wanted| meets(form, wanted)))
        };
        self.literal(text).or_else(|| {
            words(&text[..text.floor_char_boundary(MOST_SCANNED)])
                .find(is_wanted)
                .map(|word| word.span)
        })
    }

    /// The match, with so many characters before and after it, from the first text that has one.
    pub fn around<'a>(&self, texts: [&'a str; 2], before: usize, after: usize) -> Excerpt<'a> {
        let found = texts.iter().find_map(|text| Some((*text, self.find(text)?)));
        let (text, span) = found.unwrap_or((texts[usize::from(texts[0].is_empty())], 0..0));
        let start = text[..span.start]
            .char_indices()
            .rev()
            .take(before)
            .last()
            .map_or(span.start, |(at, _)| at);
        let end =
            text[span.end..].char_indices().nth(after).map_or(text.len(), |(at, _)| span.end + at);
        Excerpt { text: &text[start..end], cuts: [start > 0, end < text.len()] }
    }
}

pub struct Excerpt<'a> {
    pub text: &'a str,
    cuts: [bool; 2],
}

impl Excerpt<'_> {
    /// On one line of at most `most` characters, with its cuts marked.
    pub fn marked(&self, most: usize) -> String {
        let line = self.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let start = if self.cuts[0] { "…" } else { "" };
        let end = if self.cuts[1] || line.chars().count() > most - 2 { "…" } else { "" };
        format!("{start}{line:.*}{end}", most - 2)
    }
}
