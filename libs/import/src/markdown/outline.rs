//! The headings and tables of a Markdown text.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::words::{mentions, pattern, plain};

pub(crate) struct Heading {
    pub level: usize,
    pub title: String,
    /// The title's [`plain`] words.
    pub words: String,
    pub start: usize,
    /// What is under it, subsections included.
    pub body: Range<usize>,
}

impl Heading {
    /// Whether it heads a form that is yet to be filled in.
    pub fn is_template(&self) -> bool {
        let blank = pattern!(concat!(
            r"(?i)^\W*(?:\w+\W+)?(?:yyyy|aaaa-mm)[-/ymdhT: ]*\W*$|^\W*(?:yyyy|aaaa-mm)",
            r"|-(?:x{3,}|n{3,}|00[nx])\b|[<\[{](?:title|t[ií]tulo|date|data)[>\]}]",
        ));
        let form = pattern!(concat!(
            r"^(?:(?:\d+|blank|new|handoff|handover|decision|decisions|record|adr|entry|session",
            r"|log) )*(?:template|modelo)",
            r"(?:$| (?:for|copy|para|de (?:decisao|passagem|handoff|entrada))\b)",
        ));
        blank.is_match(&self.title) || form.is_match(&self.words)
    }

    pub fn mentions(&self, phrases: &str) -> bool {
        mentions(&self.words, phrases)
    }

    pub fn whole(&self) -> Range<usize> {
        self.start..self.body.end
    }
}

/// Those outside code, quotes and lists.
pub(crate) fn headings(text: &str) -> Vec<Heading> {
    let mut all = Vec::<Heading>::new();
    let mut open = Vec::<usize>::new();
    let mut depth = 0;
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                depth += 1;
                let level = level as usize;
                let written = text[range.clone()].trim();
                let title = match written.rsplit_once('\n') {
                    // People put a rule straight under a paragraph, and mean no heading.
                    Some((title, _)) if title.contains(['\n', ':']) || title.ends_with('.') => {
                        continue;
                    }
                    Some((title, _)) => title,
                    None => written.trim_start_matches('#'),
                };
                let title = pattern!(r"\s#+$|\*\*").replace_all(title, "").trim().to_owned();
                while let Some(ended) = open.pop_if(|at| all[*at].level >= level) {
                    all[ended].body.end = range.start;
                }
                open.push(all.len());
                let words = plain(&title);
                let body = range.end..text.len();
                all.push(Heading { level, title, words, start: range.start, body });
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    all
}

pub(crate) struct Row {
    pub start: usize,
    /// Without markup.
    pub cells: Vec<String>,
    pub is_struck_out: bool,
}

/// Each table's rows, the header first.
pub(crate) fn tables(text: &str) -> Vec<Vec<Row>> {
    let mut tables = Vec::new();
    let mut rows = Vec::<Row>::new();
    let mut cell = None::<String>;
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        match (event, &mut cell, rows.last_mut()) {
            (Event::Start(Tag::TableHead | Tag::TableRow), ..) => {
                rows.push(Row { start: range.start, cells: Vec::new(), is_struck_out: false });
            }
            (Event::Start(Tag::TableCell), ..) => cell = Some(String::new()),
            (Event::Start(Tag::Strikethrough), Some(cell), Some(row)) => {
                row.is_struck_out |= row.cells.is_empty() && cell.is_empty();
            }
            (Event::InlineHtml(tag), Some(cell), _) if tag.to_lowercase().starts_with("<br") => {
                cell.push('\n');
            }
            (Event::Text(text) | Event::Code(text) | Event::InlineHtml(text), Some(cell), _) => {
                cell.push_str(&text);
            }
            (Event::End(TagEnd::TableCell), _, Some(row)) => {
                row.cells.extend(cell.take().map(|it| it.trim().to_owned()));
            }
            (Event::End(TagEnd::Table), ..) => tables.push(std::mem::take(&mut rows)),
            _ => {}
        }
    }
    tables
}
