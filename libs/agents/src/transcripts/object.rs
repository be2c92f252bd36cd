//! Reading a record of which only a few fields matter, and any may have another type tomorrow.

use std::{
    borrow::{Borrow, Cow},
    collections::BTreeMap,
};

use serde::Deserialize;
use serde_json::value::RawValue;

/// A JSON object whose values are parsed only when asked for. One of the wrong type is absent.
#[derive(Default, Deserialize)]
pub(crate) struct LazyObject<'a>(#[serde(borrow)] BTreeMap<Name<'a>, &'a RawValue>);

/// It is copied only if it has escapes.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(transparent)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl Borrow<str> for Name<'_> {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl<'a> LazyObject<'a> {
    /// Empty unless the text is an object.
    pub fn of(json: &'a str) -> Self {
        serde_json::from_str(json).unwrap_or_default()
    }

    /// The value as it is written; none for `null`.
    pub fn raw(&self, name: &str) -> Option<&'a str> {
        self.0.get(name).map(|value| value.get()).filter(|json| *json != "null")
    }

    pub fn get<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.raw(name)?).ok()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name)
    }

    /// A tag or an id, which needs no escapes; or else nothing.
    pub fn word(&self, name: &str) -> &'a str {
        self.get(name).unwrap_or_default()
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.raw(name) == Some("true")
    }

    pub fn object(&self, name: &str) -> Self {
        self.get(name).unwrap_or_default()
    }

    pub fn objects(&self, name: &str) -> Vec<Self> {
        let items: Vec<&RawValue> = self.get(name).unwrap_or_default();
        items.into_iter().map(|item| Self::of(item.get())).collect()
    }

    /// A content that is one text, or a list of parts of which some have a `text`.
    pub fn texts(&self, name: &str) -> Vec<String> {
        let of_parts = || self.objects(name).iter().filter_map(|part| part.text("text")).collect();
        self.text(name).map_or_else(of_parts, |text| vec![text])
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(Name::borrow)
    }
}
