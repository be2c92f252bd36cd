//! Search by meaning: this device's vector for each record, made in the background.
//!
//! The text index passes on each record that it takes in. Whatever fails here, text search answers.

mod model;
pub mod operations;

use std::{collections::BTreeSet, path::Path, sync::Arc, time::Duration};

use malote_api::{Result, kinds::RecordKind};
use malote_embed::Error;
use malote_secrets::Detector;
use malote_store::{Change, SpaceId, Timestamp};
use malote_views::search::documents::{self, KINDS};
use model::{EmbeddedText, Model};
use serde_json::Value;

use super::recall::{RecallQuestion, RecordKey};
use crate::{CallScope, Later, Machine, Poll};

const MOST_AT_ONCE: usize = 64;
/// A question waits this long for the vectors of a few records that were just written.
const PATIENCE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// Trails change all the time, and a file's name says little.
const UNEMBEDDED: [RecordKind; 2] = [RecordKind::Line, RecordKind::Attachment];

#[derive(Clone)]
pub struct MeaningWarning {
    pub code: &'static str,
    pub message: String,
}

#[derive(Default)]
pub struct Meaning {
    /// None while it is off.
    model: Option<Arc<Model>>,
    /// Records that have changed, and those that have yet to be compared with their vectors.
    fresh: BTreeSet<RecordKey>,
    backlog: Vec<RecordKey>,
    has_backlog: bool,
    /// Records whose vectors must leave the disk, until they have.
    erased: Vec<RecordKey>,
    /// A job holds a clone for as long as it lasts, even if it is dropped.
    running: Arc<()>,
    in_hand: Vec<RecordKey>,
    /// Records whose texts the model refuses. They are tried again when they change, and at the
    /// next start.
    refused: BTreeSet<RecordKey>,
    /// The last failure, and how many there were in a row.
    fault: Option<(Error, u32)>,
    paused_until: Timestamp,
    /// How many questions were answered by text alone.
    pub fallbacks: u64,
}

impl Meaning {
    pub fn open(folder: Option<&Path>) -> Self {
        Self { model: folder.and_then(Model::configured).map(Arc::new), ..Self::default() }
    }

    fn is_running(&self) -> bool {
        Arc::strong_count(&self.running) > 1
    }

    fn pending(&self) -> usize {
        self.fresh.len() + self.backlog.len() + self.in_hand.len()
    }

    pub(crate) fn is_erasing(&self) -> bool {
        !self.erased.is_empty()
    }

    fn has_work(&self) -> bool {
        self.model.is_some() && (!self.has_backlog || self.pending() + self.erased.len() > 0)
    }

    pub fn next_look(&self) -> Option<Timestamp> {
        let due = if self.erased.is_empty() { self.paused_until } else { Timestamp(0) };
        (self.has_work() && !self.is_running()).then_some(due)
    }

    /// Takes the records of one of the text index's rounds.
    pub fn note(&mut self, changes: &[Change], has_erasure: bool) {
        let changed = changes.iter().filter(|change| change.2 > 0 && self.model.is_some());
        let changed: Vec<_> = changed.map(|&(space, id, _)| (space, id)).collect();
        self.erased.extend(changed.iter().filter(|_| has_erasure));
        self.fresh.extend(changed);
    }

    /// Vectors that may still be those of erased texts do not outlast the node.
    pub fn close(&self, has_erasure: bool) {
        self.model
            .iter()
            .filter(|_| has_erasure || self.is_erasing())
            .for_each(|model| model.clear());
    }

    fn fail(&mut self, error: Error, now: Timestamp) {
        tracing::warn!(%error, "embedding failed");
        let failures = self.fault.as_ref().map_or(0, |fault| fault.1) + 1;
        self.paused_until = now + LONGEST_PAUSE.min(Duration::from_millis(250 << failures.min(10)));
        self.fault = Some((error, failures));
    }

    fn is_paused(&self, now: Timestamp) -> bool {
        now < self.paused_until && self.paused_until <= now + LONGEST_PAUSE
    }

    fn is_of(&self, model: &Arc<Model>) -> bool {
        self.model.as_ref().is_some_and(|own| Arc::ptr_eq(own, model))
    }
}

/// Whether a space's texts may go to the model. A local project's never leave the device.
fn is_open_to(machine: &Machine, model: &Model, space: SpaceId) -> Result<bool> {
    Ok(model.is_local() || machine.store.view(space).is_shared()?)
}

fn texts(
    machine: &mut Machine,
    model: &Model,
    keys: &[RecordKey],
) -> Result<Vec<(RecordKey, Option<EmbeddedText>)>> {
    let mut all = Vec::new();
    for &(space, id) in keys {
        let found = match is_open_to(machine, model, space)? {
            true => machine.within(&CallScope::of_the_node(), |context| {
                documents::read(&context.in_project(space), id)
            })?,
            false => None,
        };
        let found = found.filter(|(kind, document)| match KINDS[*kind].record {
            // A bare name is a little like every question.
            RecordKind::Project => !document.body.is_empty(),
            other => !UNEMBEDDED.contains(&other),
        });
        all.push(((space, id), found.map(|(kind, document)| EmbeddedText::of(kind, &document))));
    }
    Ok(all)
}

/// Returns the next job, if one is due.
pub(super) fn chores(machine: &mut Machine) -> Result<Option<Later<Value>>> {
    let now = machine.now;
    let meaning = &mut machine.meaning;
    let Some(model) = meaning.model.clone().filter(|_| meaning.has_work() && !meaning.is_running())
    else {
        return Ok(None);
    };
    let running = meaning.running.clone();
    if !meaning.erased.is_empty() {
        let erased = meaning.erased.clone();
        return Ok(Some(Later::job(move || {
            model.erase(&erased);
            Ok(move |machine: &mut Machine| {
                if machine.meaning.is_of(&model) {
                    machine.meaning.erased.drain(..erased.len());
                    machine.meaning.has_backlog &= model.has_vectors();
                }
                drop(running);
                Ok(Value::Null)
            })
        })));
    }
    if meaning.is_paused(now) {
        return Ok(None);
    }
    if !std::mem::replace(&mut meaning.has_backlog, true) {
        let all = machine.store.view(SpaceId::DEVICE).all_records(None, usize::MAX)?;
        meaning.backlog = all.into_iter().map(|(space, id, _)| (space, id)).collect();
    }
    // Ever fewer are tried after a failure, so that a slow endpoint can answer in time.
    let most = MOST_AT_ONCE >> meaning.fault.as_ref().map_or(0, |fault| fault.1.min(6));
    while meaning.in_hand.len() < most
        && let Some(key) = meaning.fresh.pop_first().or_else(|| meaning.backlog.pop())
    {
        meaning.in_hand.push(key);
    }
    let keys = meaning.in_hand.clone();
    let is_last = meaning.backlog.is_empty();
    let texts = texts(machine, &model, &keys)
        .inspect_err(|_| machine.meaning.paused_until = now + LONGEST_PAUSE)?;
    Ok(Some(Later::job(move || {
        let updated = model.update(&texts, is_last);
        Ok(move |machine: &mut Machine| {
            let now = machine.now;
            let meaning = &mut machine.meaning;
            drop(running);
            match updated {
                _ if !meaning.is_of(&model) => {}
                Ok(refused) => {
                    for key in std::mem::take(&mut meaning.in_hand) {
                        meaning.refused.remove(&key);
                    }
                    meaning.fault = meaning.fault.take().filter(|_| refused.is_none());
                    meaning.refused.extend(refused.into_iter().flatten());
                    // Upkeep needs a step with no job.
                    meaning.paused_until = now + Duration::from_millis(1);
                }
                Err(error) => {
                    meaning.backlog.splice(..0, std::mem::take(&mut meaning.in_hand));
                    meaning.fail(error, now);
                }
            }
            Ok(Value::Null)
        })
    })))
}

#[derive(Default)]
pub(super) struct Nearness {
    /// Each with the place of its kind, and its cosine.
    pub all: Vec<(RecordKey, usize, f32)>,
    /// What an unrelated record would have.
    pub floor: f32,
}

/// The `most` nearest records, and those in `also`.
pub(super) fn nearest(
    machine: &mut Machine,
    question: &RecallQuestion,
    detector: &Detector,
    also: Vec<(RecordKey, usize)>,
    most: usize,
) -> Result<Later<(Nearness, Vec<MeaningWarning>)>> {
    let Some(model) = machine.meaning.model.clone() else {
        return Ok(Later::Now(Default::default()));
    };
    let mut filter = question.filter.clone();
    let open =
        filter.spaces.iter().map(|&space| Ok(is_open_to(machine, &model, space)?.then_some(space)));
    filter.spaces = open.filter_map(Result::transpose).collect::<Result<_>>()?;
    if !filter.spaces.iter().any(|space| space.is_project()) {
        return Ok(Later::Now(Default::default()));
    }
    let text = detector.mask(&question.text).into_owned();
    let deadline = machine.now + PATIENCE;
    let caught_up = Later::Wait(Box::new(move |machine| {
        let meaning = &machine.meaning;
        let is_close = meaning.fault.is_none() && (1..=MOST_AT_ONCE).contains(&meaning.pending());
        let has_time = (deadline - PATIENCE..deadline).contains(&machine.now);
        Ok(if is_close && has_time { Poll::Until(deadline) } else { Poll::Ready(()) })
    }));
    caught_up.then(machine, move |machine, ()| {
        let fall_back = |machine: &mut Machine, Error { code, message }| {
            machine.meaning.fallbacks += 1;
            let message = format!("{message}; text search answered alone.");
            (Nearness::default(), vec![MeaningWarning { code, message }])
        };
        if let Some((error, _)) =
            machine.meaning.fault.clone().filter(|_| machine.meaning.is_paused(machine.now))
        {
            return Ok(Later::Now(fall_back(machine, error)));
        }
        Ok(Later::job(move || {
            let found = model.nearest(&text, &filter, &also, most);
            Ok(move |machine: &mut Machine| {
                let now = machine.now;
                let meaning = &mut machine.meaning;
                let pending = meaning.pending();
                Ok(match found {
                    Ok(nearness) => {
                        meaning.fault = meaning.fault.take().filter(|_| pending > 0);
                        let message = format!(
                            "{pending} records may have no vector yet, and are found by their \
                             words alone."
                        );
                        let warning = MeaningWarning { code: "EMBEDDING_PENDING", message };
                        (nearness, Vec::from_iter((pending > 0).then_some(warning)))
                    }
                    Err(error) => {
                        meaning.fail(error.clone(), now);
                        fall_back(machine, error)
                    }
                })
            })
        }))
    })
}
