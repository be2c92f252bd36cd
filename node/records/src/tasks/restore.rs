//! A task's past, as an import tells it.

use malote_api::tasks::TaskStatus;
use malote_store::{Draft, RecordId};

use super::facts::{TaskAction, TaskCreated, TaskEdited, TaskStepped};

pub fn created(draft: &mut Draft, task: RecordId) {
    draft.fact(&TaskCreated { task });
}

pub fn edited(draft: &mut Draft, task: RecordId) {
    draft.fact(&TaskEdited { task });
}

/// A claim that has expired by the time anyone sees it, if its entry is a minute old.
pub fn started(draft: &mut Draft, task: RecordId) {
    let claim = draft.new_id();
    let worktree = RecordId([0; 16]);
    let action = TaskAction::Claim {
        claim,
        worktree,
        seconds: 0,
        intent: None,
        takeover: None,
        reopens: false,
    };
    draft.fact(&TaskStepped { task, action });
}

#[derive(Default)]
pub struct Turn {
    pub event: Option<RecordId>,
    /// None if the source has only the outcome, and no event.
    pub from: Option<TaskStatus>,
    pub to: TaskStatus,
    pub note: Option<String>,
    pub checkpoint: Option<RecordId>,
    pub reviewer: Option<String>,
}

impl Turn {
    pub fn write(self, draft: &mut Draft, task: RecordId) {
        let Self { event, from, to, note, checkpoint, reviewer } = self;
        let note = note.map(|note| draft.text(task, &note));
        draft.fact(&TaskStepped {
            task,
            action: TaskAction::Restore { event, from, to, note, checkpoint, reviewer },
        });
    }
}
