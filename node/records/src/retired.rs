//! What no longer holds: forgotten, superseded, revoked, rejected, archived or deleted. The log
//! keeps its words, and gives them to whoever asks for the past. An agent that did not ask must not
//! be told them.

use malote_api::Result;
use malote_base::Language;
use malote_store::{RecordId, View};

use crate::{governance, items, library::lessons, memory};

/// Whether the words of a retired record are given.
#[derive(Clone, Copy, PartialEq)]
pub enum RetiredText {
    Quoted,
    Withheld,
}

impl RetiredText {
    pub fn withholds(self, view: View<'_>, record: RecordId) -> Result<bool> {
        Ok(self == Self::Withheld && is_retired(view, record)?)
    }
}

/// Of a record of any kind.
pub fn is_retired(view: View<'_>, id: RecordId) -> Result<bool> {
    Ok(memory::is_forgotten(view, id)?
        || governance::is_retired(view, id)?
        || lessons::is_retired(view, id)?
        || items::is_retired(view, id)?)
}

/// What stands in place of its words.
pub fn placeholder(language: Language) -> &'static str {
    language.pick("(no longer holds)", "(não vale mais)")
}
