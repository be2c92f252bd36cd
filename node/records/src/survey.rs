//! What a read needs to know of the disk, found out off the core's thread.
//!
//! The read runs once, and asks its questions. If it has any, its result is dropped, a job
//! answers them, and it runs again.

use std::{
    any::Any,
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use malote_api::Result;
use malote_store::RecordId;
use malote_worktree::Tree;
use serde::Serialize;

use crate::Context;

pub type DiskAnswer = Box<dyn Any + Send>;
pub type Answers = BTreeMap<RecordId, DiskAnswer>;
pub type DiskQuestion = (RecordId, Box<dyn FnOnce(&mut Survey) -> DiskAnswer + Send>);

/// What the questions of one read share.
#[derive(Default)]
pub struct Survey {
    trees: BTreeMap<PathBuf, Result<Tree>>,
}

impl Survey {
    pub fn answer(questions: Vec<DiskQuestion>) -> Answers {
        let mut survey = Self::default();
        let mut answers = Answers::new();
        for (subject, find_out) in questions {
            answers.entry(subject).or_insert_with(|| find_out(&mut survey));
        }
        answers
    }

    pub fn tree(&mut self, root: &Path) -> &Result<Tree> {
        self.trees.entry(root.to_owned()).or_insert_with(|| Ok(Tree::read(root)?))
    }
}

impl Context<'_> {
    /// The answer about `subject`; none on the first run, or if the subject has only just come.
    pub fn ask<T: Clone + Send + 'static>(
        &self,
        subject: &impl Serialize,
        find_out: impl FnOnce(&mut Survey) -> T + Send + 'static,
    ) -> Option<T> {
        let subject = RecordId::derived("question", subject);
        let known = self.answers.get(&subject).and_then(|answer| answer.downcast_ref::<T>());
        if known.is_none() {
            let find_out = Box::new(|survey: &mut Survey| Box::new(find_out(survey)) as DiskAnswer);
            self.asides.borrow_mut().questions.push((subject, find_out));
        }
        known.cloned()
    }
}
