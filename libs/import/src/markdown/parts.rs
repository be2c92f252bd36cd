//! A long text as documents that are each small enough to read.

use super::outline::headings;
use crate::{Document, Source, words::cut};

const LARGEST_PART: usize = 32_000;

/// Where the part that begins at `start` ends: at a heading, else a paragraph, a line or a word.
fn end_of_part(text: &str, start: usize, headings: &[usize]) -> usize {
    if text.len() - start <= LARGEST_PART {
        return text.len();
    }
    let limit = text.floor_char_boundary(start + LARGEST_PART);
    let heading = headings[..headings.partition_point(|&at| at <= limit)].last();
    let after = |gap: &&str| Some(start + text[start..limit].rfind(gap)? + gap.len());
    let gap =
        || ["\n\n", "\n", " "].iter().filter_map(after).find(|at| at - start > LARGEST_PART / 2);
    heading.copied().filter(|&at| at > start).or_else(gap).unwrap_or(limit)
}

/// The source's key becomes the group, and the first part's key.
pub(crate) fn documents(
    mut source: Source,
    title: &str,
    text: &str,
    line_at: impl Fn(usize) -> Option<usize>,
) -> Vec<Document> {
    let text = text.trim_end();
    let group = source.key.clone();
    let headings = if text.len() > LARGEST_PART { headings(text) } else { Vec::new() };
    let starts: Vec<_> = headings.iter().map(|it| it.start).collect();
    let mut parts = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let end = end_of_part(text, start, &starts);
        let number = parts.len() + 1;
        let (key, title) = match number {
            1 => (group.clone(), title.to_owned()),
            _ => (format!("{group}#{number}"), format!("{} ({number})", cut(title, 280))),
        };
        let metadata = std::mem::take(&mut source.metadata);
        let source = Source { key, line: line_at(start), metadata, ..source.clone() };
        parts.push(Document {
            source,
            group: group.clone(),
            title,
            body: text[start..end].to_owned(),
        });
        start = end;
    }
    parts
}
