//! The Markdown of a task: its criteria and comments, and the rest as its description.

use std::collections::HashMap;

use crate::{
    Comment, Task, criteria,
    fields::Fields,
    markdown::outline::headings,
    words::{is_one_of, paragraphs, pattern, plain},
};

const DESCRIPTION: &str = "description|descricao";
const CRITERIA: &str = "acceptance criteria|acceptance criteria optional|criterios de aceitacao|\
                        criterios de aceite";
/// Written in one case, whatever the file has.
const USUAL: [&str; 6] = [
    "Acceptance Criteria",
    "Definition of Done",
    "Implementation Plan",
    "Implementation Notes",
    "Comments",
    "Final Summary",
];

#[derive(Default)]
struct Section {
    heading: String,
    words: String,
    texts: Vec<String>,
}

/// The text in pieces, each with the name of the markers around it, if it has any.
fn pieces(text: &str) -> Vec<(Option<String>, &str)> {
    let marker = pattern!(r"(?im)^ *<!-- *([a-z_:]+):(begin|end) *-->$");
    let markers: Vec<_> = marker.captures_iter(text).collect();
    let mut ends = vec![None; markers.len()];
    let mut next_end = HashMap::new();
    for (index, marker) in markers.iter().enumerate().rev() {
        if marker[2].eq_ignore_ascii_case("end") {
            next_end.insert(marker[1].to_lowercase(), marker.get_match());
        } else {
            ends[index] = next_end.get(&marker[1].to_lowercase()).copied();
        }
    }
    let mut pieces = Vec::new();
    let mut at = 0;
    for (marker, end) in markers.iter().zip(ends) {
        let begin = marker.get_match();
        if begin.start() >= at {
            pieces.push((None, &text[at..begin.start()]));
            pieces.extend(
                end.map(|end| (Some(marker[1].to_lowercase()), &text[begin.end()..end.start()])),
            );
            at = end.unwrap_or(begin).end();
        }
    }
    pieces.push((None, &text[at..]));
    pieces
}

pub(super) fn read(text: &str, fields: &mut Fields, task: &mut Task) {
    let mut sections = Vec::new();
    let mut open = Section::default();
    for (marker, piece) in pieces(text) {
        match marker.as_deref() {
            Some("ac") => open.texts.push(take_criteria(piece, task)),
            Some("comments") => open.texts.push(take_comments(piece, fields, task)),
            Some(_) => open.add(piece, task),
            None => {
                let mut at = 0;
                for heading in headings(piece) {
                    if heading.level <= 2
                        || is_one_of(&heading.words, CRITERIA)
                        || open.ends_at(&heading.words)
                    {
                        open.add(&piece[at..heading.start], task);
                        let usual = USUAL.iter().find(|it| plain(it) == heading.words);
                        let title = usual.copied().unwrap_or(&heading.title);
                        let title = format!("{} {title}", "#".repeat(heading.level));
                        let next =
                            Section { heading: title, words: heading.words, texts: Vec::new() };
                        sections.push(std::mem::replace(&mut open, next));
                        at = heading.body.start;
                    }
                }
                open.add(&piece[at..], task);
            }
        }
    }
    task.description = paragraphs(sections.iter().chain([&open]).map(Section::text));
}

impl Section {
    /// Other subheadings only group the criteria.
    fn ends_at(&self, words: &str) -> bool {
        is_one_of(&self.words, CRITERIA)
            && (is_one_of(words, "notes|notas") || USUAL.iter().any(|it| plain(it) == words))
    }

    fn add(&mut self, text: &str, task: &mut Task) {
        let has_criteria = is_one_of(&self.words, CRITERIA);
        self.texts.push(if has_criteria { take_criteria(text, task) } else { text.to_owned() });
    }

    fn text(&self) -> String {
        let text = paragraphs(&self.texts);
        let is_usual =
            is_one_of(&self.words, CRITERIA) || USUAL.iter().any(|it| plain(it) == self.words);
        if is_one_of(&self.words, DESCRIPTION) || (text.is_empty() && is_usual) {
            return text;
        }
        paragraphs([&self.heading, &text])
    }
}

fn take_criteria(text: &str, task: &mut Task) -> String {
    let (criteria, rest) = criteria::listed(text);
    task.criteria.extend(criteria);
    rest
}

/// Returns what is no comment. A comment's own text may have `---` lines.
fn take_comments(text: &str, fields: &mut Fields, task: &mut Task) -> String {
    let text = pattern!(r"(?im)^<!-- *comment:(?:begin|end) *-->$").replace_all(text, "");
    let opening = pattern!(r"(?im)(?:^(?:author|created|index):.*\n+)+---$");
    let openings: Vec<_> = opening.find_iter(&text).collect();
    let ends = openings.iter().skip(1).map(|it| it.start()).chain([text.len()]);
    for (opening, end) in openings.iter().zip(ends) {
        let field = |wanted: &str| {
            let mut pairs = opening.as_str().lines().filter_map(|line| line.split_once(':'));
            let value = pairs.find(|(name, _)| name.eq_ignore_ascii_case(wanted))?.1;
            Some(value.trim().trim_matches(['\'', '"'])).filter(|it| !it.is_empty())
        };
        let written = text[opening.end()..end].trim();
        let text = written.strip_suffix("---").unwrap_or(written).trim_end().to_owned();
        let author = field("author").and_then(|it| fields.person_in("comment_author", it));
        let created_at = field("created").and_then(|it| fields.time_in("comment_created", it));
        task.comments.extend((!text.is_empty()).then_some(Comment { author, created_at, text }));
    }
    text[..openings.first().map_or(text.len(), |it| it.start())].to_owned()
}
