//! A Markdown file, tidied so that the ways of saving it make no difference.

pub(crate) mod conflict;
pub(crate) mod front_matter;
pub(crate) mod outline;
pub(crate) mod parts;

use std::path::Path;

use self::conflict::Side;
use crate::{
    Error, Reading, Source,
    dates::Order,
    fields::Fields,
    file::{self, UNDECODABLE},
    limits,
    records::Object,
    words::{composed, is_one_of, pattern, plain},
};

pub(crate) struct Page {
    pub file: String,
    /// Without conflict markers, trailing spaces, or repeated blank lines outside code.
    pub text: String,
    pub front: Option<Object>,
    /// Where the text after the front matter begins.
    pub start: usize,
    /// Each line's offset in `text`, and its number in the file.
    lines: Vec<(usize, usize)>,
}

pub(crate) struct Line<'a> {
    number: usize,
    text: &'a str,
    side: Side,
    is_code: bool,
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let mut fence = None::<&str>;
    let numbered = text.split('\n').map(str::trim_end).zip(1..);
    let line = |(text, number)| {
        let mark = pattern!(r"^\s*(`{3,}|~{3,})([^`]*)$").captures(text).map(|it| it.extract().1);
        match (fence, mark) {
            (None, Some([mark, _])) => fence = Some(mark),
            (Some(open), Some([mark, ""])) if mark.starts_with(open) => fence = None,
            _ => {}
        }
        Line { number, text, side: Side::Both, is_code: fence.is_some() }
    };
    numbered.map(line).collect()
}

impl Page {
    pub fn open(path: &Path, name: &str, reading: &mut Reading) -> Result<Self, Error> {
        let decoded = file::decode(path)?;
        if decoded.text.matches('\0').count() > decoded.text.len() / 10 {
            return Err(Error::new(path, "is not text, or is UTF-16 without a byte order mark"));
        }
        if let Some(line) = decoded.first_damaged_line() {
            return Err(Error { line: Some(line), ..Error::new(path, UNDECODABLE) });
        }
        // After `##` or `-`, a no-break space would undo the heading or the list.
        let text = composed(&decoded.text).replace('\u{a0}', " ").replace('\0', "");
        let mut lines = conflict::without_markers(lines(&text), name, reading);
        lines.drain(..lines.iter().take_while(|line| line.text.is_empty()).count());
        let (front, length) = front_matter::read(&lines, name, reading).unzip();
        let file = name.to_owned();
        let text = String::new();
        let mut page = Self { file, text, front, start: 0, lines: Vec::new() };
        for (index, line) in lines.iter().enumerate() {
            if !line.text.is_empty() || line.is_code || !page.text.ends_with("\n\n") {
                page.lines.push((page.text.len(), line.number));
                page.text.extend([line.text, "\n"]);
            }
            if Some(index + 1) == length {
                page.start = page.text.len();
            }
        }
        Ok(page)
    }

    /// One of many, which is reported if it cannot be read.
    pub fn open_or_skip(path: &Path, name: &str, reading: &mut Reading) -> Option<Self> {
        let page = Self::open(path, name, reading);
        page.map_err(|it| reading.skip(name, it.line, format!("not read: {}", it.cause))).ok()
    }

    pub fn body(&self) -> &str {
        &self.text[self.start..]
    }

    /// The file's line for an offset in `text`.
    pub fn line(&self, at: usize) -> usize {
        let after = self.lines.partition_point(|&(start, _)| start <= at);
        self.lines[..after].last().map_or(1, |&(_, number)| number)
    }

    pub fn fields(&self, order: Order) -> Fields {
        let mut fields = Fields::new(self.front.clone().unwrap_or_default());
        fields.order = order;
        fields
    }

    /// Its opening heading, or else its name.
    pub fn title(&self) -> String {
        let first = outline::headings(self.body()).into_iter().next().filter(|it| it.level == 1);
        let name = Path::new(&self.file).file_stem().unwrap_or_default();
        first.map_or_else(|| name.to_string_lossy().into_owned(), |it| it.title)
    }

    /// Adds the whole file, with its front matter, to the documents.
    pub fn keep_whole(&self, key: String, order: Order, reading: &mut Reading) {
        let mut fields = self.fields(order);
        let mut source = Source::at(key, &self.file, 1);
        source.id = fields.text("id");
        source.created_at = fields.time("created_date");
        source.updated_at = fields.time("updated_date");
        source.labels = [fields.list("labels"), fields.list("tags")].concat();
        let title = fields.text("title").unwrap_or_else(|| self.title());
        fields.finish(&mut source, reading);
        if self.text.trim().is_empty() {
            reading.skip(&self.file, None, "is empty");
        }
        reading
            .documents
            .extend(parts::documents(source, &title, &self.text, |at| Some(self.line(at))));
    }
}

/// The value of the first line such as `- **Status:** accepted` that has one of these labels.
pub(crate) fn labelled<'a>(text: &'a str, labels: &str) -> Option<&'a str> {
    let line = pattern!(r"(?m)^[-*+_> ]*([^:*_\n]{2,30})[*_]*:[*_]* *(\S.*)$");
    let mut pairs = line.captures_iter(text).map(|it| it.extract().1);
    pairs.find(|[label, _]| is_one_of(&plain(label), labels)).map(|[_, value]| value)
}

pub(crate) fn labelled_person(text: &str, labels: &str) -> Option<String> {
    limits::name(labelled(text, labels)?.trim_matches(['`', '*']))
}

/// Whether Malote wrote a part of it, and so quoted the stored texts there.
pub(crate) fn is_published(text: &str) -> bool {
    text.contains("<!-- malote:generated")
}

pub(crate) fn unquoted(text: &str) -> String {
    let text =
        pattern!(r"(?m)^ {0,3}> ?|^<!-- (?:malote:|An earlier generated).*$").replace_all(text, "");
    text.replace("&lt;", "<")
}
