//! A record's fields, however their names and values are spelled. What is not taken is metadata.

use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::{
    Reading, Skipped, Source,
    dates::{self, Order},
    limits,
    words::{composed, one_line},
};

/// `issue_type`, `issueType` and `Issue Type` are one name. A leading `_` counts.
pub(crate) fn same_name(written: &str, wanted: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|it| !b"_- ".contains(it)).map(|it| it.to_ascii_lowercase())
    }
    written.starts_with('_') == wanted.starts_with('_') && letters(written).eq(letters(wanted))
}

pub(crate) fn get<'a>(object: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    object.iter().find(|(key, value)| same_name(key, name) && !value.is_null()).map(|it| it.1)
}

/// A string, number or boolean that is not blank.
pub(crate) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if text.trim().is_empty() => None,
        Value::String(text) => {
            let text = composed(text.trim());
            Some(if text.contains('\r') { text.replace("\r\n", "\n") } else { text })
        }
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn is_absent(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}

#[derive(Default)]
pub(crate) struct Fields {
    left: Vec<(String, Value)>,
    kept: Map<String, Value>,
    problems: Vec<String>,
    pub order: Order,
}

impl Fields {
    pub fn new(object: Map<String, Value>) -> Self {
        Self {
            left: object.into_iter().filter(|it| !is_absent(&it.1)).collect(),
            ..Self::default()
        }
    }

    pub fn take(&mut self, name: &str) -> Option<Value> {
        let at = self.left.iter().position(|(key, _)| same_name(key, name))?;
        Some(self.left.remove(at).1)
    }

    pub fn discard(&mut self, is_bookkeeping: impl Fn(&str) -> bool) {
        self.left.retain(|(key, _)| !is_bookkeeping(key));
    }

    pub fn keep(&mut self, name: &str, value: impl Into<Value>) {
        let value = value.into();
        if !is_absent(&value) {
            keep(&mut self.kept, name, value);
        }
    }

    /// Keeps a value that was not understood, and says so.
    pub fn refuse(&mut self, name: &str, value: impl Into<Value>, why: &str) {
        self.keep(name, value);
        self.problems.push(format!("`{name}` {why}; it is kept as metadata"));
    }

    pub fn text(&mut self, name: &str) -> Option<String> {
        let value = self.take(name)?;
        let text = scalar(&value);
        if text.is_none() {
            self.refuse(name, value, "is not a text");
        }
        text
    }

    /// A text that is interpreted, and also kept as it was written.
    pub fn word(&mut self, name: &str) -> Option<String> {
        self.text(name).inspect(|word| self.keep(name, word.as_str()))
    }

    /// A list's items, or a value that stands for a list of one.
    pub fn items(&mut self, name: &str) -> Vec<Value> {
        match self.take(name) {
            Some(Value::Array(items)) => items.into_iter().filter(|it| !is_absent(it)).collect(),
            other => other.into_iter().collect(),
        }
    }

    /// A list of short texts, or one text with commas.
    pub fn list(&mut self, name: &str) -> Vec<String> {
        let items = match self.take(name) {
            Some(Value::String(text)) => text.split(',').map(Value::from).collect(),
            Some(Value::Array(items)) => items,
            other => other.into_iter().collect(),
        };
        let (texts, others): (Vec<_>, Vec<_>) =
            items.into_iter().filter(|it| !is_absent(it)).partition(|it| scalar(it).is_some());
        if !others.is_empty() {
            self.refuse(name, others, "has items that are not texts");
        }
        texts.iter().filter_map(scalar).map(|text| one_line(&text)).collect()
    }

    pub fn time(&mut self, name: &str) -> Option<Timestamp> {
        let text = self.text(name)?;
        self.time_in(name, &text)
    }

    pub fn time_in(&mut self, name: &str, text: &str) -> Option<Timestamp> {
        // Go writes this for a time that was never set.
        if text.starts_with("0001-01-01") {
            return None;
        }
        let time = dates::in_order(text, self.order);
        match (time, || dates::in_order(text, Order::DayFirst)) {
            (Some(_), _) => {}
            (_, guess) if guess().is_some() => {
                self.refuse(name, text, "could be day/month or month/day (write it as YYYY-MM-DD)");
            }
            _ => self.refuse(name, text, "is not a date"),
        }
        time
    }

    /// Keeps times that the model has no place for, in one spelling.
    pub fn keep_times(&mut self, names: &[&str]) {
        for name in names {
            if let Some(time) = self.time(name) {
                self.keep(name, time.to_string());
            }
        }
    }

    pub fn person(&mut self, name: &str) -> Option<String> {
        let text = self.text(name)?;
        self.person_in(name, &text)
    }

    pub fn person_in(&mut self, name: &str, text: &str) -> Option<String> {
        let person = limits::name(text);
        if person.as_deref() != Some(text.trim_start_matches('@')) {
            self.keep(name, text);
        }
        person
    }

    /// Takes over a nested record's problems, and returns what was left of it.
    pub fn absorb(&mut self, mut inner: Self) -> Map<String, Value> {
        self.problems.append(&mut inner.problems);
        inner.rest()
    }

    fn rest(mut self) -> Map<String, Value> {
        for (name, value) in self.left {
            keep(&mut self.kept, &composed(name.trim()), value);
        }
        self.kept
    }

    pub fn finish(mut self, source: &mut Source, reading: &mut Reading) {
        for problem in self.problems.drain(..) {
            reading.skipped.push(source.report(&problem));
        }
        source.metadata = self.rest();
        source.metadata.sort_keys();
    }
}

/// Adds to metadata. A second value under one name makes a list.
pub(crate) fn keep(metadata: &mut Map<String, Value>, name: &str, value: Value) {
    match metadata.get_mut(name) {
        Some(Value::Array(held)) => held.push(value),
        Some(held) => *held = Value::Array(vec![held.take(), value]),
        None => drop(metadata.insert(name.to_owned(), value)),
    }
}

impl Source {
    pub(crate) fn at(key: String, file: &str, line: usize) -> Self {
        Self { key, file: file.to_owned(), line: Some(line), ..Self::default() }
    }

    pub(crate) fn report(&self, reason: &str) -> Skipped {
        let reason = match &self.id {
            Some(id) => format!("{}: {reason}", limits::quotable(id)),
            None => reason.to_owned(),
        };
        Skipped { file: self.file.clone(), line: self.line, reason }
    }
}

impl Reading {
    pub(crate) fn skip(&mut self, file: &str, line: Option<usize>, reason: impl Into<String>) {
        self.skipped.push(Skipped { file: file.to_owned(), line, reason: reason.into() });
    }
}
