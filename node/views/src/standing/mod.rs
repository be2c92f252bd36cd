//! Where the work stands: the one place that decides it.
//!
//! The brief, the handover files, the overview and the replaced tools' reports all render what this
//! gives. They choose the words and how many to show, and nothing else. Each part is read by
//! itself, so a report pays only for what it shows.
//!
//! | Module | Decides |
//! |---|---|
//! | `in_hand` | the task and the line of work that a caller has come for |
//! | `featured`, `lines` | which lines to tell; who is working, and who was cut off |
//! | `checkpoints` | the checkpoint to go on from |
//! | `tasks` | which tasks are open, held, ready or stalled, and their order |
//! | `obstacles` | what is in the way |
//! | `mail`, `waiting` | what waits for an agent, and for the person |
//! | `decisions` | which decisions hold |
//! | `finished` | what was finished lately |
//! | `concerns` | what calls for a step |
//!
//! The last activity is the project's `updated_at`, which its fold keeps.

pub mod checkpoints;
pub mod concerns;
pub mod decisions;
pub mod featured;
pub mod finished;
mod governed;
pub mod in_hand;
pub mod lines;
pub mod mail;
pub mod obstacles;
pub mod tasks;
pub mod waiting;

use std::time::Duration;

pub const DAY: Duration = Duration::from_secs(24 * 3600);

/// Some of a list, and how long the whole is.
pub struct Sample<T> {
    pub total: u64,
    pub items: Vec<T>,
}

impl<T> From<(u64, Vec<T>)> for Sample<T> {
    fn from((total, items): (u64, Vec<T>)) -> Self {
        Self { total, items }
    }
}

impl<T> Sample<T> {
    /// How many of the whole it lacks.
    pub fn left_out(&self) -> u64 {
        self.total.saturating_sub(self.items.len() as u64)
    }

    /// Without the items that are not wanted. Those that were not read still count.
    fn only(mut self, is_wanted: impl FnMut(&T) -> bool) -> Self {
        let left_out = self.left_out();
        self.items.retain(is_wanted);
        Self { total: left_out + self.items.len() as u64, items: self.items }
    }
}
