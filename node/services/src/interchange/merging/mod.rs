//! Merging what another tool's files hold into a project.
//!
//! A record's id follows from its key there, so that importing twice, or on two devices, makes one.
//! A later import sets only the parts that have changed there since the last, and so keeps edits
//! made here.

mod kinds;
mod origin;

use std::collections::{BTreeMap, BTreeSet};

use malote_api::{
    Result,
    imports::{ImportDetails, ImportMark},
    tasks::TaskStatus,
};
use malote_import as import;
use malote_import::{Format, Reading, Skipped};
use malote_records::{
    Context,
    governance::{self, GovernedKind, GovernedShelf},
    imports::{self, KeptImport},
    items::{ItemType, Touch},
    library, memory,
    tasks::{self, restore::Turn},
};
use malote_store::{RecordId, Timestamp};
use serde::Serialize;

use super::script::{OPERATOR, Script};

struct Merger<'a> {
    context: &'a Context<'a>,
    script: &'a mut Script,
    tool: &'static str,
    /// Of the reading in hand; the group of all its records.
    origin: RecordId,
    /// The origins of the readings so far, each with its tool.
    origins: BTreeMap<RecordId, &'static str>,
    /// The keys that they have, and the wholes of which they have every part.
    keys: BTreeSet<RecordId>,
    wholes: BTreeSet<RecordId>,
    /// The keys that end, unless one of the readings has them; each with its tool.
    gone: BTreeMap<RecordId, &'static str>,
}

/// A record that is new, or has changed there.
struct ImportChange {
    id: RecordId,
    key: RecordId,
    kept: KeptImport,
    /// The digests of the last import; none if it is new.
    before: Option<Vec<RecordId>>,
    agent: String,
    /// When it was made, or changed.
    time: Timestamp,
}

impl ImportChange {
    fn is_new(&self) -> bool {
        self.before.is_none()
    }

    fn touches(&self, part: usize) -> bool {
        self.before.as_ref().is_none_or(|before| before.get(part) != self.kept.digests.get(part))
    }

    fn part<T>(&self, part: usize, value: T) -> Option<T> {
        self.touches(part).then_some(value)
    }

    /// For a record that never changes: the id of the one that takes its place.
    fn successor(&self) -> RecordId {
        RecordId::derived("imported again", &(self.id, &self.kept.digests))
    }
}

fn digest(part: &impl Serialize) -> RecordId {
    RecordId::derived("imported part", part)
}

impl<'a> Merger<'a> {
    fn masker(&self) -> impl Fn(&str) -> String + Copy + use<'a> {
        let detector = &self.context.caller.detector;
        move |text| detector.mask(text).into_owned()
    }

    fn key(&self, kind: &str, key: &str) -> RecordId {
        RecordId::derived("imported", &(self.context.view.space().lineage(), self.tool, kind, key))
    }

    fn report(&mut self, source: &import::Source, reason: impl Into<String>) {
        self.script.skipped.push(Skipped {
            file: source.file.clone(),
            line: source.line,
            reason: reason.into(),
        });
    }

    /// None if there is nothing to write.
    fn compare(
        &mut self,
        kind: &str,
        (source, title): (&import::Source, &str),
        whole: Option<&str>,
        own: ImportDetails,
        digests: Vec<RecordId>,
    ) -> Result<Option<ImportChange>> {
        let masked = self.masker();
        let whole = whole.map(|name| self.key(kind, name));
        self.wholes.extend(whole);
        let view = self.context.view;
        let key = self.key(kind, &source.key);
        let author = source.author.as_deref().map(masked);
        let given = source.metadata.iter().map(|(name, value)| {
            (masked(name), self.context.caller.detector.mask_json(name, value))
        });
        let metadata = given.chain(own.metadata.clone()).collect();
        let kept = KeptImport {
            mark: ImportMark {
                tool: self.tool.into(),
                id: source.id.as_deref().map(masked),
                labels: source.labels.iter().map(|it| masked(it)).collect(),
            },
            particulars: ImportDetails {
                file: Some(masked(&source.file)),
                author: author.clone(),
                updated_at: source.updated_at.map(Into::into),
                metadata,
                ..own
            },
            digests,
            birth: origin::birth(source, title),
            whole,
        };
        if !self.keys.insert(key) {
            self.report(source, "an earlier file of this import has it too");
            return Ok(None);
        }
        let (id, before, time) = match imports::by_key(view, key)?
            .map(|marked| marked.kept(view).map(|kept| (marked.record, kept)))
            .transpose()?
        {
            None => (key, None, source.created_at.or(source.updated_at)),
            Some((id, None)) => {
                self.report(source, format!("it was imported as {id:.8}, which was erased"));
                return Ok(None);
            }
            // A file that has only moved is no change.
            Some((_, Some(old)))
                if KeptImport {
                    particulars: ImportDetails {
                        file: kept.particulars.file.clone(),
                        ..old.particulars.clone()
                    },
                    ..old.clone()
                } == kept =>
            {
                self.script.unchanged += 1;
                return Ok(None);
            }
            Some((_, Some(old)))
                if kept
                    .particulars
                    .updated_at
                    .is_some_and(|time| Some(time) < old.particulars.updated_at) =>
            {
                self.report(source, "not imported, since a later state of it was");
                return Ok(None);
            }
            Some((id, Some(old))) => (id, Some(old.digests), source.updated_at),
        };
        *if before.is_none() { &mut self.script.added } else { &mut self.script.updated } += 1;
        let agent = author.filter(|_| before.is_none()).unwrap_or_else(|| OPERATOR.into());
        Ok(Some(ImportChange {
            id,
            key,
            kept,
            before,
            agent,
            time: time.map_or(self.context.now, Into::into),
        }))
    }

    /// The entry that marks it, under the id that it now has.
    fn entry(&mut self, change: &ImportChange, id: RecordId) -> &mut malote_store::Draft {
        let draft = match change.is_new() {
            true => self.script.backfill(change.id, change.time, &change.agent),
            false => self.script.entry(change.id, change.time, &change.agent),
        };
        change.kept.write(draft, id, [Some(change.key), Some(self.origin)]);
        draft
    }

    /// Ends the record of a key that the source no longer has.
    fn withdraw(&mut self, key: RecordId, tool: &str) -> Result<()> {
        let view = self.context.view;
        let Some(marked) = imports::by_key(view, key)?.filter(|_| !self.keys.contains(&key)) else {
            return Ok(());
        };
        let Some(kept) = marked.kept(view)?.filter(|kept| !kept.digests.is_empty()) else {
            return Ok(());
        };
        let id = marked.record;
        let reason = Some(format!("It is no longer in {tool}."));
        self.script.updated += 1;
        let draft = self.script.entry(id, self.context.now, OPERATOR);
        KeptImport { digests: Vec::new(), ..kept }.write(draft, id, [marked.key, marked.group]);
        if let Some(task) = tasks::row(view, id)? {
            let turn = Turn {
                from: Some(task.life.status),
                to: TaskStatus::Cancelled,
                note: reason,
                ..Turn::default()
            };
            (!task.life.status.is_over()).then(|| turn.write(draft, id));
        } else if ItemType::Content.row(view, id)?.is_some() {
            library::set_item(view, draft, id, None, None, true)?;
            ItemType::Content.touch(draft, id, Touch::Archived);
        } else {
            memory::retire_one(draft, id, None, &reason);
        }
        Ok(())
    }

    /// The titles of the decisions that were made here, which a handover file may only repeat.
    fn own_decisions(&self) -> Result<BTreeSet<String>> {
        let (_, all) = governance::newest(
            self.context,
            GovernedKind::Decision,
            GovernedShelf::All,
            usize::MAX,
            governance::decision,
        )?;
        Ok(all
            .into_iter()
            .filter(|it| it.imported.as_ref().is_none_or(|mark| mark.tool != self.tool))
            .map(|it| it.title)
            .collect())
    }
}

pub(super) fn merge(
    context: &Context<'_>,
    script: &mut Script,
    readings: Vec<(Format, Reading)>,
) -> Result<()> {
    let mut merger = Merger {
        context,
        script,
        tool: "",
        origin: RecordId([0; 16]),
        origins: BTreeMap::new(),
        keys: BTreeSet::new(),
        wholes: BTreeSet::new(),
        gone: BTreeMap::new(),
    };
    for (format, mut reading) in readings {
        merger.tool = format.name();
        merger.place(format, &mut reading)?;
        merge_one(&mut merger, reading)?;
    }
    merger.find_absent()?;
    std::mem::take(&mut merger.gone)
        .into_iter()
        .try_for_each(|(key, tool)| merger.withdraw(key, tool))
}

fn merge_one(merger: &mut Merger<'_>, reading: Reading) -> Result<()> {
    let sum = |count: fn(&import::Task) -> usize| reading.tasks.iter().map(count).sum();
    let counts = [
        ("tasks", reading.tasks.len()),
        ("dependencies", sum(|task| task.dependencies.len())),
        ("parentLinks", sum(|task| task.parent.iter().len())),
        ("comments", sum(|task| task.comments.len())),
        ("backlogItems", reading.ideas.len()),
        ("memories", reading.memories.len()),
        ("decisions", reading.decisions.len()),
        ("documents", reading.documents.len()),
        ("handoffs", reading.handoffs.len()),
        ("resources", reading.resources.len()),
    ];
    counts
        .into_iter()
        .chain(reading.also)
        .for_each(|(name, count)| merger.script.count(name, count));
    merger.script.skipped.extend(reading.skipped);
    reading.tasks.into_iter().try_for_each(|it| merger.task(&it))?;
    reading.ideas.iter().try_for_each(|it| merger.idea(it))?;
    reading.memories.iter().try_for_each(|it| merger.memory(it))?;
    reading.documents.iter().try_for_each(|it| merger.document(it))?;
    reading.handoffs.iter().try_for_each(|it| merger.handoff(it))?;
    reading.resources.iter().try_for_each(|it| merger.resource(it))?;
    let own =
        if reading.decisions.is_empty() { BTreeSet::new() } else { merger.own_decisions()? };
    for decision in &reading.decisions {
        match own.contains(&decision.title) {
            true => merger
                .report(&decision.source, "the project has a decision with this title already"),
            false => merger.decision(decision)?,
        }
    }
    // A task that has become a draft is no task any more.
    for task in reading.withdrawn.iter().chain(&reading.ideas) {
        merger.gone.insert(merger.key("task", &task.source.key), merger.tool);
    }
    Ok(())
}
