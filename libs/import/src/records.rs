//! The JSON objects of a file, whether it has one a line, an array of them, or an object that
//! holds such arrays. Reading goes on after anything broken.

use std::{collections::BTreeMap, ops::Range, path::Path};

use serde_json::{Deserializer, Map, Value, value::RawValue};

use crate::{
    Error, Reading,
    fields::same_name,
    file::{self, Decoded, UNDECODABLE},
    folder,
    limits::quotable,
    markdown::conflict::{MARKER, is_marker},
    words::pattern,
};

pub(crate) type Object = Map<String, Value>;

const LISTS: [&str; 3] = ["entities", "relations", "issues"];

pub(crate) enum Item {
    Record(Object),
    Problem(String),
}

struct Scan<'a, F> {
    file: &'a Decoded,
    /// Tells a record from an object nested in a broken one.
    is_record: fn(&Object) -> bool,
    each: F,
    /// An offset, and its line.
    counted: (usize, usize),
}

fn object_at(text: &str) -> Option<(Object, usize)> {
    let mut stream = Deserializer::from_str(text).into_iter();
    stream.next()?.ok().map(|object| (object, stream.byte_offset()))
}

fn is_list(name: &str) -> bool {
    LISTS.iter().any(|list| same_name(name, list))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

impl<F: FnMut(usize, Item)> Scan<'_, F> {
    fn emit(&mut self, at: usize, item: Item) {
        let (from, line) = self.counted;
        let bytes = &self.file.text.as_bytes()[from.min(at)..at];
        self.counted = (at.max(from), line + bytes.iter().filter(|&&it| it == b'\n').count());
        (self.each)(self.counted.1, item);
    }

    fn problem(&mut self, at: usize, reason: &str) {
        self.emit(at, Item::Problem(reason.to_owned()));
    }

    fn run(&mut self, range: Range<usize>, may_unwrap: bool) {
        let text = &self.file.text[..range.end];
        let mut at = range.start;
        let mut after_record = false;
        loop {
            let is_gap = |it: char| it.is_whitespace() || "[],\u{feff}\u{1a}\u{1e}".contains(it);
            let rest = text[at..].trim_start_matches(is_gap);
            let start = text.len() - rest.len();
            if rest.is_empty() {
                return;
            }
            let Some((object, length)) = rest.starts_with('{').then(|| object_at(rest)).flatten()
            else {
                let column = text[at..start].rsplit('\n').next().map_or(0, str::len);
                at = self.recover(text, start, column);
                after_record = false;
                continue;
            };
            if after_record && !text[at..start].contains(['\n', ',']) {
                self.problem(start, "two records are joined on one line; both were read");
            }
            at = start + length;
            after_record = true;
            if may_unwrap
                && object.iter().any(|(name, value)| value.is_array() && is_list(name))
                && !(self.is_record)(&object)
            {
                drop(object);
                self.unwrap(start..at);
            } else if self.file.is_damaged(&rest[..length]) {
                self.problem(start, &format!("not imported: the record {UNDECODABLE}"));
            } else {
                self.emit(start, Item::Record(object));
            }
        }
    }

    fn unwrap(&mut self, range: Range<usize>) {
        let text = &self.file.text;
        let fields: BTreeMap<String, &RawValue> =
            serde_json::from_str(&text[range]).unwrap_or_default();
        let mut fields: Vec<_> = fields.iter().map(|(name, raw)| (raw.get(), name)).collect();
        fields.sort_by_key(|(raw, _)| raw.as_ptr());
        for (raw, name) in fields {
            let start = raw.as_ptr().addr() - text.as_ptr().addr();
            if is_list(name) && raw.starts_with('[') {
                self.run(start..start + raw.len(), false);
            } else if raw != "null" {
                self.problem(start, &format!("the field `{}` holds no records", quotable(name)));
            }
        }
    }

    /// Reports what lies between a broken start and the next record, and returns where that is.
    /// The parser's depth limit bounds how often a byte is tried.
    fn recover(&mut self, text: &str, start: usize, column: usize) -> usize {
        let mut starts = text[start..].match_indices('{').map(|(at, _)| start + at);
        let next = starts.find(|&at| {
            at > start
                && object_at(&text[at..]).is_some_and(|(object, _)| (self.is_record)(&object))
        });
        let end = next.unwrap_or(text.len());
        let mut at = start;
        // What is left of a document around its lists, which a trailing comma makes invalid.
        let frame = pattern!(
            r#"(?i)^[\s{}\[\],]*(?:"(?:entities|relations|issues)"\s*:[\s}\[\],]*)+$|^\}\s*$"#
        );
        if frame.is_match(&text[start..end]) {
            return end;
        }
        for line in text[start..end].split_inclusive('\n') {
            let has_content = line.contains(|it: char| !it.is_whitespace() && !"[]},".contains(it));
            if is_marker(line.trim_end()) {
                self.problem(at, MARKER);
            } else if self.file.is_damaged(line) {
                self.problem(at, &format!("not imported: the line {UNDECODABLE}"));
            } else if at == start || (has_content && indent(line) <= column) {
                self.problem(
                    at,
                    "not imported: this is not a whole JSON object; it is cut or broken",
                );
            }
            at += line.len();
        }
        end
    }
}

pub(crate) fn scan(file: &Decoded, is_record: fn(&Object) -> bool, each: impl FnMut(usize, Item)) {
    Scan { file, is_record, each, counted: (0, 1) }.run(0..file.text.len(), true);
}

/// Gives each record to `take`, which says if it is of its format. A file that has content and no
/// such record is an error.
pub(crate) fn read(
    path: &Path,
    expected: &str,
    is_record: fn(&Object) -> bool,
    reading: &mut Reading,
    mut take: impl FnMut(usize, Object, &mut Reading) -> bool,
) -> Result<(), Error> {
    let name = folder::name(path);
    let mut has_any = false;
    scan(&file::decode(path)?, is_record, |line, item| match item {
        Item::Problem(reason) => reading.skip(&name, Some(line), reason),
        Item::Record(object) => {
            if take(line, object, reading) {
                has_any = true;
            } else {
                reading.skip(&name, Some(line), format!("not imported: this is not {expected}"));
            }
        }
    });
    match reading.skipped.first() {
        Some(first) if !has_any => {
            let cause = format!("{}; nothing else in the file can be read", first.reason);
            Err(Error { line: first.line, ..Error::new(path, cause) })
        }
        _ => Ok(()),
    }
}
