//! Narrowing a list of records to a repository, a task or an agent.

use malote_api::{
    Result,
    checkpoints::Checkpoint,
    memory::shapes::{
        Memory, MemoryCheckpoint, MemoryDecision, MemoryHead, MemorySession, MemoryTask,
        RecordedError, Solution,
    },
};
use malote_records::{
    Context, checkpoints,
    memory::{MemoryKind, shelves},
};
use malote_store::RecordId;
use malote_views::standing::checkpoints::{best_of, unless_over};
use serde::{Deserialize, Serialize};

use super::shapes::{self, MemoryChange};

pub trait Shape: Serialize {
    fn head(&self) -> &MemoryHead;
}

macro_rules! shapes {
    ($($shape:ty),*) => {$(
        impl Shape for $shape {
            fn head(&self) -> &MemoryHead {
                &self.head
            }
        }
    )*};
}
shapes!(
    Memory,
    RecordedError,
    Solution,
    MemoryTask,
    MemoryDecision,
    MemoryCheckpoint,
    MemorySession,
    MemoryChange
);

/// Which of a project's records are wanted.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Narrowing {
    pub repository: Option<RecordId>,
    pub task: Option<RecordId>,
    pub agent: Option<String>,
}

pub type Show<T> = fn(&Context<'_>, RecordId) -> Result<Option<T>>;

impl Narrowing {
    /// How many records may be passed over in looking for a few.
    const MOST_PASSED: usize = 2000;

    pub fn newest<T: Shape>(
        &self,
        context: &Context<'_>,
        kind: MemoryKind,
        most: usize,
        show: Show<T>,
    ) -> Result<Vec<T>> {
        if let Some(task) = self.task.filter(|_| kind == MemoryKind::Task) {
            return self.first_of(context, kind, [Ok(task)].into_iter(), most, show);
        }
        let ids = shelves::newest_ids(context.view, kind, self.task.or(self.repository))?;
        self.first_of(context, kind, ids, most, show)
    }

    /// The first `most` of these records that are wanted.
    pub fn first_of<T: Shape>(
        &self,
        context: &Context<'_>,
        kind: MemoryKind,
        ids: impl Iterator<Item = malote_store::Result<RecordId>>,
        most: usize,
        show: Show<T>,
    ) -> Result<Vec<T>> {
        self.wanted(context, kind, ids, most, show).take(most).collect()
    }

    /// Those of these records that are wanted, for one who needs `most` of them. The caller is told
    /// if the search gives up.
    fn wanted<T: Shape>(
        &self,
        context: &Context<'_>,
        kind: MemoryKind,
        ids: impl Iterator<Item = malote_store::Result<RecordId>>,
        most: usize,
        show: Show<T>,
    ) -> impl Iterator<Item = Result<T>> {
        let searched = ids.enumerate().map_while(move |(read, id)| {
            if read == most.saturating_add(Self::MOST_PASSED) {
                let kind = format!("{kind:?}").to_lowercase();
                context.note(format!(
                    "Only the newest {read} {kind} records were searched; older ones may match too."
                ));
                return None;
            }
            Some(id)
        });
        searched
            .filter_map(move |id| {
                id.map_err(Into::into).and_then(|id| show(context, id)).transpose()
            })
            .filter(move |found| found.as_ref().map_or(true, |it| self.admits(it.head())))
    }

    fn admits(&self, head: &MemoryHead) -> bool {
        self.repository.is_none_or(|id| head.repository_id == Some(id))
            && self.agent.as_ref().is_none_or(|agent| head.agent_key.as_ref() == Some(agent))
    }

    /// The checkpoint to go on from, among those that are wanted.
    pub fn last_checkpoint(&self, context: &Context<'_>) -> Result<Option<MemoryCheckpoint>> {
        let kind = MemoryKind::Checkpoint;
        let ids = shelves::newest_ids(context.view, kind, self.task.or(self.repository))?;
        let candidates = self.wanted(context, kind, ids, 1, shapes::checkpoint);
        let best =
            best_of(context, candidates.map(|it| checkpoints::show_id(context, it?.head.id)))?;
        let by_agent = |it: &Checkpoint| self.agent.as_ref().is_none_or(|name| *name == it.agent);
        let chosen = match self.task {
            Some(_) => None,
            None => unless_over(context, best.clone(), by_agent)?,
        };
        // The open work may be in another repository, or have only a task's summary.
        for checkpoint in chosen.into_iter().chain(best) {
            let shown = shapes::checkpoint(context, checkpoint.id)?;
            if shown.as_ref().is_some_and(|it| self.admits(&it.head)) {
                return Ok(shown);
            }
        }
        Ok(None)
    }
}
