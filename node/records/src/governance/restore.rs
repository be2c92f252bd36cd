//! A decision's or a blocker's past, as an import tells it.

use malote_api::governance::GovernedStatus;
use malote_store::{Draft, RecordId};
use serde::Deserialize;

use super::lifecycle::{GovernedKind, GovernedOpened, GovernedWords, Moved};

pub struct RestoredOpening {
    pub kind: GovernedKind,
    pub id: RecordId,
    /// A blocker's task, or the decision that this one supersedes.
    pub about: Option<RecordId>,
    pub checkpoint: Option<RecordId>,
    /// How many of its changes of status the source has no event for.
    pub untold: u64,
    pub words: GovernedWords,
}

impl RestoredOpening {
    pub fn write(self, draft: &mut Draft) {
        let Self { kind, id, about, checkpoint, untold, words } = self;
        let words = draft.text(id, &words);
        draft.fact(&GovernedOpened { kind, id, about, checkpoint, words, untold });
    }
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RestoredEvent {
    /// None if the source has only the outcome, and no event.
    pub transition: Option<String>,
    pub from_status: Option<GovernedStatus>,
    pub to_status: GovernedStatus,
    pub note: Option<String>,
    pub related_decision_id: Option<RecordId>,
}

impl RestoredEvent {
    pub fn implied(to_status: GovernedStatus) -> Self {
        Self {
            transition: None,
            from_status: None,
            to_status,
            note: None,
            related_decision_id: None,
        }
    }

    pub fn write(self, draft: &mut Draft, kind: GovernedKind, record: RecordId) {
        let note = self.note.map(|note| draft.text(record, &note));
        let to = self.to_status;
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
