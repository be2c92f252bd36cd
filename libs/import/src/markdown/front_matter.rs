//! YAML front matter. Every scalar is a text, since the id `7.10` is not the number 7.1.

use std::collections::HashMap;

use serde_json::Value;
use yaml_rust2::{
    parser::{Event, Parser},
    scanner::TScalarStyle,
};

use super::{Line, conflict::Side};
use crate::{
    Reading,
    fields::{get, keep, scalar},
    limits::{LARGEST_TEXT, weight},
    records::Object,
    words::{one_line, pattern},
};

const DEEPEST: usize = 32;

struct Loader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    anchors: HashMap<usize, Value>,
    /// How much aliases have copied so far.
    copied: usize,
}

impl Loader<'_> {
    fn event(&mut self) -> Option<Event> {
        Some(self.parser.next_token().ok()?.0)
    }

    fn value(&mut self, event: Event, depth: usize) -> Option<Value> {
        let copied_before = self.copied;
        let (value, anchor) = match event {
            _ if depth > DEEPEST => return None,
            Event::Alias(anchor) => {
                let value = self.anchors.get(&anchor)?;
                self.copied += weight(value);
                return (self.copied <= LARGEST_TEXT).then(|| value.clone());
            }
            Event::Scalar(text, TScalarStyle::Plain, anchor, _)
                if text == "~" || text.eq_ignore_ascii_case("null") =>
            {
                (Value::Null, anchor)
            }
            Event::Scalar(text, _, anchor, _) => (text.into(), anchor),
            Event::SequenceStart(anchor, _) => {
                let mut items = Vec::new();
                while let Some(event) = Some(self.event()?).filter(|it| *it != Event::SequenceEnd) {
                    items.push(self.value(event, depth + 1)?);
                }
                (items.into(), anchor)
            }
            Event::MappingStart(anchor, _) => {
                let mut fields = Object::new();
                while let Some(event) = Some(self.event()?).filter(|it| *it != Event::MappingEnd) {
                    let name = scalar(&self.value(event, depth + 1)?)?;
                    let event = self.event()?;
                    add(&mut fields, &name, self.value(event, depth + 1)?);
                }
                (fields.into(), anchor)
            }
            _ => return None,
        };
        // Aliases of aliases are how a small file grows without bound.
        if anchor != 0 && self.copied == copied_before {
            self.anchors.insert(anchor, value.clone());
        }
        Some(value)
    }
}

/// The first of a repeated field counts.
fn add(fields: &mut Object, name: &str, value: Value) {
    match fields.get(name) {
        None => keep(fields, name, value),
        Some(held) if *held == value => {}
        Some(_) => keep(fields, &format!("{name} (repeated)"), value),
    }
}

fn strict(text: &str) -> Option<Object> {
    if text.len() > LARGEST_TEXT {
        return None;
    }
    let mut loader =
        Loader { parser: Parser::new_from_str(text), anchors: HashMap::new(), copied: 0 };
    let _stream_start = loader.event()?;
    let _document_start = loader.event()?;
    let first = loader.event()?;
    let Value::Object(fields) = loader.value(first, 0)? else { return None };
    (loader.event()? == Event::DocumentEnd).then_some(fields)
}

/// The fields, and the index of each line that begins one that is not YAML. Such a field is read as
/// plain text, and does not spoil the others.
pub(crate) fn parse(lines: &[&str]) -> (Object, Vec<usize>) {
    if let Some(fields) = strict(&lines.join("\n")) {
        return (fields, Vec::new());
    }
    let mut fields = Object::new();
    let mut broken = Vec::new();
    let mut index = 0;
    let goes_on = |line: &str| line.is_empty() || line.starts_with([' ', '\t', '-', '#', ']']);
    for chunk in lines.chunk_by(|_, next| goes_on(next)) {
        let text = chunk.join("\n");
        // Backlog.md itself writes `assignee: @name`.
        let names = pattern!(r"(?m)(^[\w-]+:\s*|^\s*- +|[\[,] *)(@[^,\]\n']*)");
        let repaired = names.replace_all(&text, "$1'$2'").replace('\t', "  ");
        if let Some(found) = strict(&text).or_else(|| strict(&repaired)) {
            found.into_iter().for_each(|(name, value)| add(&mut fields, &name, value));
        } else if chunk.iter().any(|line| !line.is_empty() && !line.starts_with('#')) {
            let (name, value) = text.split_once(':').unwrap_or(("unreadable", &text));
            add(&mut fields, name.trim(), one_line(value).into());
            broken.push(index);
        }
        index += chunk.len();
    }
    (fields, broken)
}

/// The fields, and how many lines they take.
pub(super) fn read(lines: &[Line], file: &str, reading: &mut Reading) -> Option<(Object, usize)> {
    let (first, rest) = lines.split_first().filter(|(first, _)| first.text == "---")?;
    // Else the first line is a rule.
    let opening = rest.iter().find(|it| !it.text.is_empty() && !it.text.starts_with('#'))?;
    pattern!(r#"^\s*["']?[\w -]+["']?:"#).find(opening.text)?;
    let Some(end) = rest.iter().position(|line| line.text == "---" || line.text == "...") else {
        reading.skip(file, Some(first.number), "the front matter has no closing `---`");
        return None;
    };
    let mut read_side = |side| {
        let lines: Vec<_> =
            rest[..end].iter().filter(|it| it.side == Side::Both || it.side == side).collect();
        let (mut fields, broken) = parse(&lines.iter().map(|it| it.text).collect::<Vec<_>>());
        for line in broken.iter().map(|&at| lines[at]) {
            if line.side == side || side == Side::Ours {
                reading.skip(
                    file,
                    Some(line.number),
                    "not valid YAML; the field is read as plain text",
                );
            }
        }
        // To YAML, the end of `title: Fix #12` is a comment.
        let numbered = pattern!(r#"(?i)^(title): +([^'"|>\s].*\s#\S.*)$"#);
        if let Some(found) = lines.iter().find_map(|it| numbered.captures(it.text)) {
            fields.insert(found[1].to_owned(), found[2].into());
        }
        fields
    };
    let mut fields = read_side(Side::Ours);
    if rest[..end].iter().any(|line| line.side == Side::Theirs) {
        fields = merged(fields, read_side(Side::Theirs));
    }
    Some((fields, end + 2))
}

/// The side that was updated later, with what the other says differently.
fn merged(ours: Object, theirs: Object) -> Object {
    let updated = |fields| crate::time(get(fields, "updated_date")?.as_str()?);
    let is_theirs_later = updated(&theirs) > updated(&ours);
    let (mut later, mut other) = if is_theirs_later { (theirs, ours) } else { (ours, theirs) };
    other.retain(|name, value| later.entry(name).or_insert_with(|| value.clone()) != value);
    keep(&mut later, "other_side_of_conflict", other.into());
    later
}
