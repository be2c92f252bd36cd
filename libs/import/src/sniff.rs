//! Which format a file's content is in, from as little of it as will tell.

use std::{cell::Cell, fmt, path::Path};

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

use crate::{
    Error, Format, beads,
    fields::{get, same_name},
    file::{self, Decoded},
    memory_server,
    records::{self, Item, Object},
    words::pattern,
};

const FIRST_LOOK: u64 = 64 << 10;
/// A record may be this large.
const SECOND_LOOK: u64 = 8 << 20;

/// Passes over an object's fields until one is the bundle's `format`.
struct Bundle<'a> {
    is_found: &'a Cell<bool>,
    may_be_wrapped: bool,
}

impl<'de> DeserializeSeed<'de> for Bundle<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Bundle<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(name) = fields.next_key::<String>()? {
            if same_name(&name, "format") {
                self.is_found.set(fields.next_value::<Value>()? == "axon-project");
            } else if same_name(&name, "bundle") && self.may_be_wrapped {
                fields.next_value_seed(Bundle { may_be_wrapped: false, ..self })?;
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
            if self.is_found.get() {
                return Err(de::Error::custom("seen enough"));
            }
        }
        Ok(())
    }
}

/// `None` if the text ends before it tells.
fn is_bundle(text: &str) -> Option<bool> {
    let is_found = Cell::new(false);
    let bundle = Bundle { is_found: &is_found, may_be_wrapped: true };
    match bundle.deserialize(&mut serde_json::Deserializer::from_str(text)) {
        Err(error) if error.is_eof() => None,
        _ => Some(is_found.get()),
    }
}

/// Many things have an id and a title.
fn is_issue(object: &Object) -> bool {
    let telling = ["issue_type", "priority", "status", "dependencies", "_type"];
    let plain = ["id", "title", "description", "created_at", "updated_at"];
    beads::is_record(object)
        && (telling.iter().any(|name| get(object, name).is_some())
            || object.keys().all(|key| plain.iter().any(|name| same_name(key, name))))
}

fn of_records(head: &Decoded) -> Option<Format> {
    let mut format = None;
    // Else prose that quotes a record would count.
    let start = head.text.lines().map(str::trim_start).find(|line| !line.is_empty())?;
    if start.starts_with('#') && head.text.contains("```") {
        return None;
    }
    let is_either = |object: &Object| is_issue(object) || memory_server::is_record(object);
    records::scan(head, is_either, |_, item| match item {
        Item::Record(object) if format.is_none() && is_either(&object) => {
            format = Some(if is_issue(&object) { Format::Beads } else { Format::MemoryServer });
        }
        _ => {}
    });
    format
}

/// Whether it is a ZIP or a bundle.
pub(crate) fn whole_project(path: &Path) -> Result<Option<Format>, Error> {
    for most in [FIRST_LOOK, SECOND_LOOK, file::LARGEST] {
        let head = file::head(path, most)?.text;
        if ["PK\x03\x04", "PK\x05\x06", "PK\x07\x08"].iter().any(|it| head.starts_with(it)) {
            return Ok(Some(Format::Archive));
        }
        match is_bundle(&head) {
            None if (most..=file::LARGEST).contains(&file::size(path)?) => {}
            answer => return Ok((answer == Some(true)).then_some(Format::AxonBundle)),
        }
    }
    Ok(None)
}

/// Whether it was meant as a bundle. Its tasks would else pass for beads' issues.
pub(crate) fn damaged_bundle(path: &Path) -> Result<bool, Error> {
    let mark = pattern!(
        r#"(?i)"format"\s*:\s*"axon-project"|"exportedAt"\s*:\s*"[^"]*"\s*,\s*"project"\s*:\s*\{"#
    );
    Ok(mark.is_match(&file::head(path, SECOND_LOOK)?.text))
}

/// The line and the cause, if it is empty, or begins as JSON and is broken from the start.
pub(crate) fn fault(path: &Path) -> Result<Option<(Option<usize>, String)>, Error> {
    let head = file::head(path, FIRST_LOOK)?;
    let is_whole = file::size(path)? <= FIRST_LOOK;
    let text = head.text.trim_start();
    if text.is_empty() {
        return Ok(Some((None, "is empty".to_owned())));
    }
    let first = serde_json::Deserializer::from_str(&head.text).into_iter::<IgnoredAny>().next();
    let error = first.and_then(Result::err).filter(|it| is_whole || !it.is_eof());
    let error = error.filter(|_| text.starts_with(['{', '[']));
    Ok(error.map(|it| (Some(it.line()), format!("is not valid JSON: {it}"))))
}

/// Whether it has beads' or a memory server's records.
pub(crate) fn records(path: &Path) -> Result<Option<Format>, Error> {
    match of_records(&file::head(path, FIRST_LOOK)?) {
        None if file::size(path)? > FIRST_LOOK => Ok(of_records(&file::head(path, SECOND_LOOK)?)),
        format => Ok(format),
    }
}
