//! A task's past, as an import tells it.

use malote_store::{Draft, RecordId};

use super::{
    Status,
    facts::{Action, Created, Edited, Stepped},
};

pub(crate) fn created(draft: &mut Draft, task: RecordId) {
    draft.fact(&Created { task });
}

pub(crate) fn edited(draft: &mut Draft, task: RecordId) {
    draft.fact(&Edited { task });
}

/// A claim that has expired by the time anyone sees it, if its entry is a minute old.
pub(crate) fn started(draft: &mut Draft, task: RecordId) {
    let (claim, worktree) = (draft.new_id(), RecordId([0; 16]));
    let action =
        Action::Claim { claim, worktree, seconds: 0, intent: None, takeover: None, reopens: false };
    draft.fact(&Stepped { task, action });
}

#[derive(Default)]
pub(crate) struct Turn {
    pub event: Option<RecordId>,
    /// None if the source has only the outcome, and no event.
    pub from: Option<Status>,
    pub to: Status,
    pub note: Option<String>,
    pub checkpoint: Option<RecordId>,
    pub reviewer: Option<String>,
}

impl Turn {
    pub fn write(self, draft: &mut Draft, task: RecordId) {
        let Self { event, from, to, note, checkpoint, reviewer } = self;
        let note = note.map(|note| draft.text(task, &note));
        draft.fact(&Stepped {
            task,
            action: Action::Restore { event, from, to, note, checkpoint, reviewer },
        });
    }
}
