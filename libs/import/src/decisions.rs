//! Decisions, from headings, from a table's rows, or from a file each.

use std::{collections::HashSet, path::Path};

use crate::{
    Decision, Reading, Source,
    dates::{self, Order},
    fields::Fields,
    folder,
    markdown::{
        self, Page, labelled, labelled_person,
        outline::{Heading, Row, headings, tables},
    },
    status,
    words::{digest, is_one_of, key, mentions, one_line, paragraphs, pattern, plain},
};

const STATUS: &str = "status|state|estado|situacao";
const DATE: &str = "date|data|decided|decided on|when|quando";
const AUTHOR: &str = "author|by|decided by|decider|deciders|owner|who|autor|autora|quem";
const DECISION: &str = "decision|decisao|choice|escolha";
const TITLE: &str = "title|titulo|topic|tema|subject|assunto";
const SUMMARY: &str = "summary|resumo|description|descricao|what";
const NO_DECISION: &str = "log|changelog|index|contents|format|how to|purpose|notes|references|\
                           open questions|history|historico|indice|formato|notas";

/// A file among decisions that is none itself.
pub(crate) fn is_index(path: &Path) -> bool {
    let name = pattern!(r"^(?:readme|index|(?:(?:0+|adr|decision|dec) )*(?:template|modelo))$");
    name.is_match(&folder::stem(path))
}

/// Such as `DEC-001`, and what follows it.
fn split_id(title: &str) -> Option<(&str, &str)> {
    let id = pattern!(concat!(
        r"(?i)^\W*((?:dec|d|adr|ad|dr|dd|decision|decis[aã]o)[-_ ]?#?[0-9]+(?:[-.][0-9]+)*[a-z]?",
        r"|(?-i:[A-Z]{1,6}-[0-9]{3,}))\b(.*)$",
    ));
    id.captures(title).map(|it| it.extract().1).map(|[id, rest]| (id, rest))
}

fn trimmed(title: &str) -> &str {
    let title = title.trim_start_matches([' ', ':', '-', '–', '—', '|', ']', ')', '·']);
    title.trim_start_matches(". ").trim_end_matches([' ', ':', '-', '–', '—', '|', '(', '['])
}

/// A decision as it is written, in any of the shapes.
#[derive(Default)]
struct Written {
    id: Option<String>,
    title: String,
    body: String,
    date: Option<String>,
    status: Option<String>,
    author: Option<String>,
}

impl Written {
    fn new(heading: &str, body: &str) -> Self {
        let (id, title) = split_id(heading).map_or((None, heading), |(id, rest)| (Some(id), rest));
        let date = dates::within(title);
        let title = match date.and_then(|date| title.split_once(date)) {
            Some((before, after)) if plain(before).is_empty() => after,
            Some((before, after)) if plain(after).is_empty() => before,
            _ => title,
        };
        let sections = headings(body);
        let field = |names| {
            let section = || sections.iter().find(|it| is_one_of(&it.words, names));
            labelled(body, names).or_else(|| body[section()?.body.clone()].trim().lines().next())
        };
        Self {
            id: id.map(str::to_owned),
            title: trimmed(title).to_owned(),
            body: body.trim().to_owned(),
            date: date.or_else(|| field(DATE)).map(|it| dates::within(it).unwrap_or(it).to_owned()),
            status: field(STATUS).map(str::to_owned),
            author: labelled_person(body, AUTHOR),
        }
    }

    /// As Malote writes one: a `status; author` line, then quoted text.
    fn published(heading: &str, body: &str) -> Option<Self> {
        let line = pattern!(r"^\s*([a-z_]+); (.+)").captures(body)?;
        status::standing(&line[1])?;
        let heading = Self::new(&heading.replace("&lt;", "<"), "");
        Some(Self {
            status: Some(line[1].to_owned()),
            author: Some(line[2].trim_matches('"').to_owned()),
            body: markdown::unquoted(&body[line[0].len()..]).trim().to_owned(),
            ..heading
        })
    }

    fn add(self, mut source: Source, mut fields: Fields, reading: &mut Reading) {
        let date = self.date.and_then(|it| fields.time_in("date", &it));
        source.created_at = date;
        source.author = self.author.and_then(|it| fields.person_in("author", &it));
        let standing = self.status.as_deref().and_then(status::standing).unwrap_or_default();
        fields.keep("status", self.status);
        let first_line = || self.body.lines().next().map(|it| trimmed(it).to_owned());
        let title = Some(self.title).filter(|it| !it.is_empty()).or_else(first_line);
        let title = title.unwrap_or_default();
        let day = date.map(|it| it.to_string()).unwrap_or_default();
        source.key += &self.id.as_deref().map_or_else(|| digest(&[&day, &plain(&title)]), key);
        source.id = self.id;
        fields.finish(&mut source, reading);
        reading.decisions.push(Decision { source, title, body: self.body, standing });
    }
}

/// A file that is one decision. Its key begins with `scope`.
pub(crate) fn of_file(page: &Page, scope: &str, order: Order, reading: &mut Reading) {
    let mut fields = page.fields(order);
    let mut written = Written::new(&page.title(), page.body());
    written.id = fields.text("id").or(written.id);
    written.title = fields.text("title").unwrap_or(written.title);
    written.date = fields.text("date").or(written.date);
    written.status = fields.text("status").or(written.status);
    written.author = fields.text("author").or(written.author);
    written.add(Source::at(scope.to_owned(), &page.file, 1), fields, reading);
}

/// A file that lists decisions.
pub(crate) fn of_list(page: &Page, scope: &str, reading: &mut Reading) {
    let text = page.body();
    let all = headings(text);
    let (mut found, mut taken) = marked(text, &all);
    let ids: HashSet<_> = found.iter().filter_map(|(_, it)| it.id.as_deref().map(key)).collect();
    taken.sort_by_key(|it| it.start);
    for table in tables(text) {
        let before = taken.partition_point(|it| it.start <= table[0].start);
        if !taken[..before].last().is_some_and(|it| it.contains(&table[0].start)) {
            let header: Vec<_> = table[0].cells.iter().map(|it| plain(it)).collect();
            let rows = table[1..]
                .iter()
                .filter_map(|row| Some((row.start, of_row(&table[0], &header, row)?)));
            // An index repeats the headings below it.
            found.extend(
                rows.filter(|(_, it)| !it.id.as_deref().is_some_and(|id| ids.contains(&key(id)))),
            );
        }
    }
    let starts: HashSet<_> = found.iter().map(|it| it.0).collect();
    let level = all.iter().find(|it| starts.contains(&it.start)).map(|it| it.level);
    for it in all.iter().filter(|it| Some(it.level) == level && !it.mentions(NO_DECISION)) {
        let before = taken.partition_point(|span| span.start < it.body.end);
        let is_read = taken[..before].last().is_some_and(|span| span.end > it.start);
        let body = text[it.body.clone()].trim();
        if !is_read && !body.is_empty() && !body.starts_with('|') {
            let reason = "the section has no id, date or status, so it is only in the document";
            reading.skip(&page.file, Some(page.line(page.start + it.start)), reason);
        }
    }
    if found.is_empty() {
        let plain =
            all.iter().filter(|it| it.level == 2 && !it.is_template() && !it.mentions(NO_DECISION));
        found.extend(plain.map(|it| (it.start, Written::new(&it.title, &text[it.body.clone()]))));
        found.retain(|(_, it)| !it.body.is_empty());
    }
    for (at, written) in found {
        let source = Source::at(scope.to_owned(), &page.file, page.line(page.start + at));
        written.add(source, Fields::default(), reading);
    }
}

type Spans = Vec<std::ops::Range<usize>>;

/// The sections with an id, a date or a status, and the spans that they and templates take.
fn marked(text: &str, all: &[Heading]) -> (Vec<(usize, Written)>, Spans) {
    let mut found = Vec::new();
    let mut taken = Spans::new();
    let is_published = markdown::is_published(text);
    let mut day = None::<(&Heading, String)>;
    for (index, heading) in all.iter().enumerate() {
        if taken.last().is_some_and(|it| it.contains(&heading.start)) {
            continue;
        }
        if heading.is_template() {
            taken.push(heading.whole());
            continue;
        }
        let child = all.get(index + 1).filter(|it| it.start < heading.body.end);
        let own = &text[heading.body.start..child.map_or(heading.body.end, |it| it.start)];
        let body = &text[heading.body.clone()];
        let published = is_published.then(|| Written::published(&heading.title, body)).flatten();
        let mut written = published.unwrap_or_else(|| Written::new(&heading.title, body));
        let date = dates::within(&heading.title);
        let has_parts = child.is_some_and(|it| is_part(&it.words));
        let is_group = child.is_some_and(|it| split_id(&it.title).is_some())
            || (child.is_some() && !has_parts && (written.title.is_empty() || heading.level == 1));
        day = day.filter(|(group, _)| heading.start < group.body.end);
        if is_group && written.id.is_none() {
            day = date.map(|date| (heading, date.to_owned())).or(day);
            continue;
        }
        let is_labelled = has_parts || labelled(own, DECISION).or(labelled(own, STATUS)).is_some();
        if written.id.is_some()
            || date.is_some()
            || day.is_some()
            || (is_labelled && heading.level > 1)
        {
            written.date = written.date.or_else(|| day.as_ref().map(|it| it.1.clone()));
            found.push((heading.start, written));
            taken.push(heading.whole());
        }
    }
    (found, taken)
}

fn is_part(words: &str) -> bool {
    [DECISION, STATUS, "context|contexto"].iter().any(|names| is_one_of(words, names))
}

fn of_row(header: &Row, words: &[String], row: &Row) -> Option<Written> {
    let cells = || words.iter().zip(&row.cells).filter(|(_, cell)| !plain(cell).is_empty());
    let cell = |names| cells().find(|(name, _)| is_one_of(name, names)).map(|it| it.1.clone());
    let is_id = |cell: &&String| split_id(cell).is_some_and(|(_, rest)| rest.is_empty());
    let id = cell("id").or_else(|| row.cells.iter().take(2).find(is_id).cloned());
    let has_decisions = words.iter().any(|it| mentions(it, DECISION));
    if !has_decisions && id.is_none() && (cell(TITLE).is_none() || cell(STATUS).is_none()) {
        return None;
    }
    let named = [TITLE, DECISION, SUMMARY].into_iter().flat_map(|names| {
        cells().filter(move |(name, _)| mentions(name, names) && !mentions(name, "id|date|data"))
    });
    let title = named.map(|it| it.1).find(|it| Some(*it) != id.as_ref())?;
    let blank = pattern!(r"(?i)^\W*(?:yyyy|aaaa)[-/md]*\W*$|-xxx\b|<title>");
    if [cell(DATE).as_ref(), row.cells.first(), Some(title)]
        .into_iter()
        .flatten()
        .any(|it| blank.is_match(it))
    {
        return None;
    }
    let lines = header.cells.iter().zip(&row.cells).filter(|(_, cell)| !cell.is_empty());
    let written = Written::new(&one_line(title), "");
    Some(Written {
        id: id.or(written.id),
        body: paragraphs(lines.map(|(name, cell)| format!("{name}: {cell}"))),
        date: cell(DATE).or(written.date),
        status: cell(STATUS),
        author: cell(AUTHOR),
        title: written.title,
    })
}
