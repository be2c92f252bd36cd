//! A decision's or a blocker's past, as an import tells it.

use malote_store::{Draft, RecordId};
use serde::Deserialize;

use super::{
    Kind, Status,
    lifecycle::{Moved, Opened, Words},
};

pub(crate) struct Opening {
    pub kind: Kind,
    pub id: RecordId,
    /// A blocker's task, or the decision that this one supersedes.
    pub about: Option<RecordId>,
    pub checkpoint: Option<RecordId>,
    /// How many of its changes of status the source has no event for.
    pub untold: u64,
    pub words: Words,
}

impl Opening {
    pub fn write(self, draft: &mut Draft) {
        let Self { kind, id, about, checkpoint, untold, words } = self;
        let words = draft.text(id, &words);
        draft.fact(&Opened { kind, id, about, checkpoint, words, untold });
    }
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Event {
    /// None if the source has only the outcome, and no event.
    pub transition: Option<String>,
    pub from_status: Option<Status>,
    pub to_status: Status,
    pub note: Option<String>,
    pub related_decision_id: Option<RecordId>,
}

impl Event {
    pub fn implied(to_status: Status) -> Self {
        Self {
            transition: None,
            from_status: None,
            to_status,
            note: None,
            related_decision_id: None,
        }
    }

    pub fn write(self, draft: &mut Draft, kind: Kind, record: RecordId) {
        let (note, to) = (self.note.map(|note| draft.text(record, &note)), self.to_status);
        draft.fact(&Moved {
            kind,
            record,
            is_implied: self.transition.is_none(),
            transition: self.transition.unwrap_or_else(|| to.name().into()),
            from: self.from_status,
            to,
            note,
            related: self.related_decision_id,
        });
    }
}
