//! What no longer holds: forgotten, superseded, revoked, rejected, archived or deleted. The log keeps its
//! words, and gives them to whoever asks for the past. An agent that did not ask must not be told them.

use malote_store::{RecordId, View};

use super::{governance, library::lessons, memory, records};
use crate::{Language, error::Result};

/// Whether the words of a retired record are given.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RetiredText {
    Quoted,
    Withheld,
}

impl RetiredText {
    pub fn withholds(self, view: View<'_>, record: RecordId) -> Result<bool> {
        Ok(self == Self::Withheld && is_retired(view, record)?)
    }
}

/// Of a record of any kind.
pub(crate) fn is_retired(view: View<'_>, id: RecordId) -> Result<bool> {
    Ok(memory::is_forgotten(view, id)?
        || governance::is_retired(view, id)?
        || lessons::is_retired(view, id)?
        || records::is_retired(view, id)?)
}

/// What stands in place of its words.
pub(crate) fn placeholder(language: Language) -> &'static str {
    language.pick("(no longer holds)", "(não vale mais)")
}
