//! Reading and writing a record's fields in the project's document.

use malote_api::Result;
use malote_store::{Draft, Field, Prose, Record, RecordId, View};
use serde::{Serialize, de::DeserializeOwned};

use crate::context::ERASED;

pub(crate) const TITLE: &str = "title";

/// A field that holds the name of a text.
pub(crate) fn text<T: DeserializeOwned>(
    view: View<'_>,
    record: &Record,
    name: &str,
) -> Result<Option<T>> {
    Ok(record.get::<Prose<T>>(name).map(|prose| view.read(prose)).transpose()?.flatten())
}

/// Whether a field names a text that was erased, or has not arrived.
pub(crate) fn is_unreadable<T: DeserializeOwned>(
    view: View<'_>,
    record: &Record,
    name: &str,
) -> Result<bool> {
    Ok(record.get::<Prose<T>>(name).is_some() && text::<T>(view, record, name)?.is_none())
}

pub fn title(view: View<'_>, record: &Record) -> Result<String> {
    Ok(text(view, record, TITLE)?.unwrap_or_else(|| ERASED.to_owned()))
}

/// Writes only what differs, so that naming a field does not make it a conflict.
pub(crate) struct Editor<'a> {
    view: View<'a>,
    draft: &'a mut Draft,
    kind: &'static str,
    id: RecordId,
    record: Record,
    pub edited: Vec<&'static str>,
}

impl<'a> Editor<'a> {
    pub fn new(
        view: View<'a>,
        draft: &'a mut Draft,
        kind: &'static str,
        id: RecordId,
    ) -> Result<Self> {
        Ok(Self { view, draft, kind, id, record: view.record(id)?, edited: Vec::new() })
    }

    fn differs<T: PartialEq + Default>(&self, name: &str, held: Option<T>, given: &T) -> bool {
        self.record.is_disputed(name) || held.unwrap_or_default() != *given
    }

    fn set(&mut self, name: &'static str, value: &impl Serialize) {
        self.draft.set(Field::new(self.kind, self.id, name), value);
        self.edited.push(name);
    }

    pub fn plain<T: Serialize + DeserializeOwned + PartialEq + Default>(
        &mut self,
        name: &'static str,
        given: Option<T>,
    ) {
        if let Some(given) = given.filter(|given| self.differs(name, self.record.get(name), given))
        {
            self.set(name, &given);
        }
    }

    pub fn text<T: Serialize + DeserializeOwned + PartialEq + Default>(
        &mut self,
        name: &'static str,
        given: Option<T>,
    ) -> Result<()> {
        if let Some(given) = given
            && (self.differs(name, text(self.view, &self.record, name)?, &given)
                || is_unreadable::<T>(self.view, &self.record, name)?)
        {
            let prose = self.draft.text(self.id, &given);
            self.set(name, &prose);
        }
        Ok(())
    }
}
