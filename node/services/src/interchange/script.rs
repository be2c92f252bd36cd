//! The entries of one import, all drafted before any is written.
//!
//! Invariant: they are written in one step of the core, and so share one commit.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
};

use malote_api::{IMPORT_PROGRESS_FILE as PROGRESS_FILE, OpError, Result};
use malote_import::Skipped;
use malote_records::imports::{Backfill, ImportFinished};
use malote_store::{Authorship, Draft, RecordId, Refusal, Role, SpaceId, Timestamp};

use crate::Machine;

pub const OPERATOR: &str = "operator";
/// How full an entry of many records' fields gets, in hundredths. Automerge is slow over many small
/// changes.
const BATCH_FULLNESS: usize = 25;

pub(crate) struct ImportProgress {
    file: Option<PathBuf>,
    told: usize,
}

impl ImportProgress {
    pub fn new(folder: Option<&Path>) -> Self {
        Self { file: folder.map(|folder| folder.join(PROGRESS_FILE)), told: 0 }
    }

    pub fn tell(&mut self, hundredths: usize) {
        if std::mem::replace(&mut self.told, hundredths) != hundredths {
            self.file.as_ref().map(|file| fs::write(file, hundredths.to_string()));
        }
    }
}

impl Drop for ImportProgress {
    fn drop(&mut self) {
        self.file.as_ref().map(fs::remove_file);
    }
}

struct ScriptStep {
    /// Steps are written in this order, and then as they were drafted.
    rank: (u8, Timestamp),
    space: SpaceId,
    time: Timestamp,
    agent: String,
    draft: Draft,
}

pub struct Script {
    seed: Draft,
    is_repeatable: bool,
    space: SpaceId,
    agent: String,
    now: Timestamp,
    steps: Vec<ScriptStep>,
    /// By chain: the rank of its last step.
    chains: HashMap<RecordId, Timestamp>,
    /// The steps that take the fields of changed and of new records, and the last step of all.
    batches: [Option<usize>; 2],
    ending: Option<usize>,
    pub counts: BTreeMap<&'static str, usize>,
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub skipped: Vec<Skipped>,
}

impl Script {
    /// One that is repeatable merges with the same import on another device.
    pub fn new(machine: &mut Machine, space: SpaceId, agent: &str, is_repeatable: bool) -> Self {
        Self {
            seed: machine.draft(),
            is_repeatable,
            space,
            agent: agent.into(),
            now: machine.now,
            steps: Vec::new(),
            chains: HashMap::new(),
            batches: [None; 2],
            ending: None,
            counts: BTreeMap::new(),
            added: 0,
            updated: 0,
            unchanged: 0,
            skipped: Vec::new(),
        }
    }

    pub fn count(&mut self, name: &'static str, count: usize) {
        if count > 0 {
            *self.counts.entry(name).or_default() += count;
        }
    }

    pub fn skip(&mut self, file: &str, reason: String) {
        self.skipped.push(Skipped { file: file.into(), line: None, reason });
    }

    /// A date to come would put every later entry out of order, so it counts as now.
    fn push(&mut self, rank: (u8, Timestamp), time: Timestamp, agent: &str) -> usize {
        let draft =
            if self.is_repeatable { self.seed.fork().repeatable() } else { self.seed.fork() };
        self.steps.push(ScriptStep {
            rank,
            space: self.space,
            time: time.min(self.now),
            agent: agent.into(),
            draft,
        });
        self.steps.len() - 1
    }

    pub fn first(&mut self, time: Timestamp) -> &mut Draft {
        let at = self.push((0, time), time, OPERATOR);
        &mut self.steps[at].draft
    }

    /// For records' fields in the document, which come before their stories.
    pub fn fields(&mut self, are_new: bool) -> &mut Draft {
        let open = self.batches[usize::from(are_new)]
            .filter(|&at| self.steps[at].draft.fullness() < BATCH_FULLNESS);
        let at = open.unwrap_or_else(|| {
            let at = self.push((1, Timestamp(0)), self.now, &self.agent.clone());
            are_new.then(|| self.steps[at].draft.fact(&Backfill {}));
            at
        });
        self.batches[usize::from(are_new)] = Some(at);
        &mut self.steps[at].draft
    }

    /// An entry at its own date, but after the others of its chain.
    pub fn entry(&mut self, chain: RecordId, time: Timestamp, agent: &str) -> &mut Draft {
        let rank =
            *self.chains.entry(chain).and_modify(|last| *last = time.max(*last)).or_insert(time);
        let at = self.push((2, rank), time, agent);
        &mut self.steps[at].draft
    }

    /// The same, for the past of a record that this import makes.
    pub fn backfill(&mut self, chain: RecordId, time: Timestamp, agent: &str) -> &mut Draft {
        let draft = self.entry(chain, time, agent);
        draft.fact(&Backfill {});
        draft
    }

    /// An entry for all projects.
    pub fn common(&mut self) -> &mut Draft {
        let at = self.push((2, self.now), self.now, &self.agent.clone());
        self.steps[at].space = SpaceId::COMMON;
        &mut self.steps[at].draft
    }

    pub fn last(&mut self, time: Option<Timestamp>) -> &mut Draft {
        let at = self.ending.unwrap_or_else(|| {
            self.push((3, self.now), time.unwrap_or(self.now), &self.agent.clone())
        });
        self.ending = Some(at);
        &mut self.steps[at].draft
    }

    /// Refuses what could not be written whole.
    pub fn check(&self, machine: &Machine) -> Result<()> {
        let me = machine.store.device();
        for space in self.steps.iter().map(|step| step.space).collect::<BTreeSet<_>>() {
            if !machine.store.view(space).may_write_as(me, Role::Collaborator)? {
                return Err(malote_store::Error::from(Refusal::NoRight(me)).into());
            }
        }
        match self.steps.iter().find(|step| step.draft.fullness() > 95) {
            Some(step) => Err(OpError::invalid(
                format!("the record of {}", step.time),
                "is larger than the limit of 11 MB",
            )),
            None => Ok(()),
        }
    }

    pub fn write(&mut self, machine: &mut Machine, tool: &str) -> Result<()> {
        let records = self.added + self.updated;
        if !self.steps.is_empty() {
            self.last(None).fact(&ImportFinished { tool: tool.into(), records });
        }
        let mut steps = std::mem::take(&mut self.steps);
        steps.sort_by_cached_key(|step| step.rank);
        all_or_nothing(machine, steps, |machine, ScriptStep { space, time, agent, draft, .. }| {
            machine
                .store
                .write(
                    draft,
                    Authorship { space, agent: &agent, kind: "import", time, receipt: None },
                )
                .map(drop)
        })
    }
}

pub(super) fn all_or_nothing<T>(
    machine: &mut Machine,
    all: Vec<T>,
    write: impl Fn(&mut Machine, T) -> malote_store::Result<()>,
) -> Result<()> {
    let mut progress = ImportProgress::new(machine.host.folder.as_deref());
    let total = all.len();
    for (done, one) in all.into_iter().enumerate() {
        progress.tell(100 * done / total);
        write(machine, one).inspect_err(|error| {
            machine.store.distrust(&format!("the import was undone: {error}"))
        })?;
    }
    Ok(())
}
