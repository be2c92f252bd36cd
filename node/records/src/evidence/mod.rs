//! Evidence: a check that was run, how that is known, and whether it still covers the code.
//!
//! All its parts merge as a union. Freshness is never stored: each device judges it when it is
//! read, against its own checkout.

mod freshness;
pub mod operations;
pub mod restore;
mod rules;
mod runs;

use malote_api::{
    Result,
    checkpoints::{CheckOutcome, ReportedCheck},
    evidence::{
        Artifact, DeclaredArtifact, Evidence, EvidenceLevel, EvidenceVerification, Freshness,
    },
};
use malote_base::say;
use malote_checks::{CheckRun, Verdict};
use malote_store::{
    Applied, Entry, Fact, Origin, Projection, Prose, RecordId, Table, Timestamp, View,
};
use malote_worktree::Tree;
pub(crate) use rules::has_passed;
use serde::{Deserialize, Serialize};

use crate::{
    Context,
    checkpoints::{self, CheckpointSaved},
    context::ERASED,
    sorted_rows::{CountedScan, TaskLists},
};

/// By id.
const EVIDENCE: Table<EvidenceRow> = Table::new("evidence");
const LISTS: TaskLists = TaskLists::new("evidence.lists", "evidence.counts");
/// What cannot be found by its command: reports, and runs that were recorded without digests.
const UNINDEXED: TaskLists = TaskLists::new("evidence.unindexed", "evidence.unindexed.counts");
/// By order: what `malote run` saw.
const RUNS: Table<RecordId> = Table::new("evidence.runs");
/// By evidence and order.
const BINDINGS: Table<(Origin, Prose<Vec<DeclaredArtifact>>)> = Table::new("evidence.artifacts");
const CROSS_CHECKS: Table<(Origin, Prose<String>)> = Table::new("evidence.cross_checks");
/// No honest checkpoint has more.
const MOST_CHECKS: u32 = 1000;

#[derive(Serialize, Deserialize)]
struct EvidenceRow {
    id: RecordId,
    origin: Origin,
    task: Option<RecordId>,
    position: u32,
    source: EvidenceSource,
}

#[derive(Serialize, Deserialize)]
enum EvidenceSource {
    Checkpoint(RecordId),
    Run(Prose<RunResult>, Option<runs::Digests>),
}

#[derive(Serialize, Deserialize)]
struct RunResult {
    check: ReportedCheck,
    exit_code: u32,
    duration_ms: u64,
    /// The work tree that it ran on, and its hash.
    tree: Option<(Tree, String)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    checks: Vec<CheckRun>,
}

#[derive(Serialize, Deserialize)]
struct Observed {
    id: RecordId,
    task: Option<RecordId>,
    seen: Prose<RunResult>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    digests: Option<runs::Digests>,
}

impl Fact for Observed {
    const KIND: &'static str = "evidence.observed";
}

#[derive(Serialize, Deserialize)]
struct ArtifactsBound {
    evidence: RecordId,
    artifacts: Prose<Vec<DeclaredArtifact>>,
}

impl Fact for ArtifactsBound {
    const KIND: &'static str = "evidence.bound";
}

#[derive(Serialize, Deserialize)]
struct CrossChecked {
    evidence: RecordId,
    note: Prose<String>,
}

impl Fact for CrossChecked {
    const KIND: &'static str = "evidence.cross_checked";
}

pub fn id_of(checkpoint: RecordId, position: u32) -> RecordId {
    RecordId::derived("evidence", &(checkpoint, position))
}

/// Adds a row to every list that it belongs in, or takes it out of them.
fn list(
    state: &mut Projection<'_>,
    row: &EvidenceRow,
    is_present: bool,
) -> malote_store::Result<()> {
    let order = row.origin.order;
    let has_digests = matches!(row.source, EvidenceSource::Run(_, Some(_)));
    for lists in [LISTS].into_iter().chain((!has_digests).then_some(UNINDEXED)) {
        match is_present {
            true => lists.put(state, row.task, (order, row.position), row.id)?,
            false => lists.remove(state, row.task, (order, row.position), row.id)?,
        }
    }
    let EvidenceSource::Run(_, digests) = row.source else { return Ok(()) };
    match is_present {
        true => state.put(RUNS, (order, row.id), &row.id),
        false => state.remove(RUNS, (order, row.id)),
    }
    runs::set(state, digests, (order, row.id), is_present)
}

/// Of twins, the first in order stands.
fn file(state: &mut Projection<'_>, row: EvidenceRow) -> malote_store::Result<()> {
    match state.view().get(EVIDENCE, row.id)? {
        Some(twin) if twin.origin.order <= row.origin.order => return Ok(()),
        Some(twin) => list(state, &twin, false)?,
        None => {}
    }
    list(state, &row, true)?;
    state.put(EVIDENCE, row.id, &row);
    Ok(())
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let entry = applied.entry;
    let origin = &applied.origin;
    for CheckpointSaved { id, task, checks, .. } in entry.facts() {
        for position in 0..checks.min(MOST_CHECKS) {
            file(
                state,
                EvidenceRow {
                    id: id_of(id, position),
                    origin: origin.clone(),
                    task,
                    position,
                    source: EvidenceSource::Checkpoint(id),
                },
            )?;
        }
    }
    for Observed { id, task, seen, digests } in entry.facts() {
        file(
            state,
            EvidenceRow {
                id,
                origin: origin.clone(),
                task,
                position: 0,
                source: EvidenceSource::Run(seen, digests),
            },
        )?;
    }
    for ArtifactsBound { evidence, artifacts } in entry.facts() {
        state.put(BINDINGS, (evidence, origin.order), &(origin.clone(), artifacts));
    }
    for CrossChecked { evidence, note } in entry.facts().filter(|_| !applied.late) {
        state.put(CROSS_CHECKS, (evidence, origin.order), &(origin.clone(), note));
    }
    Ok(())
}

pub fn describe(context: &Context<'_>, entry: &Entry) -> Result<Option<String>> {
    let language = context.language;
    if let Some(Observed { seen, .. }) = entry.facts().next() {
        let seen = context
            .view
            .read(seen)?
            .map(|seen| format!("{} ({})", seen.check.command, seen.check.outcome.word(language)));
        return Ok(Some(say!(
            language,
            "ran {}",
            "executou {}",
            seen.as_deref().unwrap_or(ERASED)
        )));
    }
    let bound = entry.facts().map(|ArtifactsBound { evidence, .. }| {
        say!(
            language,
            "tied files to evidence {evidence:.8}",
            "ligou arquivos à evidência {evidence:.8}"
        )
    });
    let checked = entry.facts().map(|CrossChecked { evidence, .. }| {
        say!(language, "cross-checked evidence {evidence:.8}", "conferiu a evidência {evidence:.8}")
    });
    Ok(bound.chain(checked).next())
}

/// Each with when it was declared. Two devices that gave one file two hashes both count.
fn declared(
    context: &Context<'_>,
    evidence: RecordId,
) -> Result<Vec<(DeclaredArtifact, Timestamp)>> {
    let mut all: Vec<(DeclaredArtifact, Timestamp)> = Vec::new();
    for (origin, artifacts) in context.view.scan(BINDINGS, evidence).all()? {
        for artifact in context.read_or(artifacts, Vec::new)? {
            if !all.iter().any(|(known, _)| {
                (&known.path, &known.sha256) == (&artifact.path, &artifact.sha256)
            }) {
                all.push((artifact, origin.time));
            }
        }
    }
    Ok(all)
}

fn has_unreadable_binding(context: &Context<'_>, evidence: RecordId) -> Result<bool> {
    for (_, artifacts) in context.view.scan(BINDINGS, evidence).all()? {
        if context.view.read(artifacts)?.is_none() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn verifications(context: &Context<'_>, row: &EvidenceRow) -> Result<Vec<EvidenceVerification>> {
    let mut all: Vec<EvidenceVerification> = Vec::new();
    for (origin, note) in context.view.scan(CROSS_CHECKS, row.id).all()? {
        let note = context.text(note)?;
        if origin.agent != row.origin.agent
            && !all.iter().any(|known| (&known.verified_by, &known.note) == (&origin.agent, &note))
        {
            let id = RecordId::derived("verification", &(row.id, origin.order));
            all.push(EvidenceVerification {
                id,
                evidence_id: row.id,
                verified_by: origin.agent,
                note,
                created_at: origin.time,
            });
        }
    }
    Ok(all)
}

fn show(context: &Context<'_>, row: EvidenceRow) -> Result<Evidence> {
    let (checkpoint_id, check, seen) = match row.source {
        EvidenceSource::Checkpoint(id) => {
            (Some(id), checkpoints::check(context, id, row.position)?, None)
        }
        EvidenceSource::Run(seen, _) => {
            let seen = context.view.read(seen)?;
            (None, seen.as_ref().map(|seen| seen.check.clone()), seen)
        }
    };
    let mut artifacts = Vec::new();
    for (declared, observed_at) in declared(context, row.id)? {
        let id = RecordId::derived("artifact", &(row.id, &declared.path, &declared.sha256));
        let finding = freshness::of_file(context, &declared)?;
        artifacts.push(Artifact {
            id,
            evidence_id: row.id,
            declared,
            observed_at,
            checked_at: context.now,
            finding,
        });
    }
    let is_observed = checkpoint_id.is_none();
    let verifications = verifications(context, &row)?;
    let levels = [
        (EvidenceLevel::AgentReported, !is_observed),
        (EvidenceLevel::CrossChecked, !verifications.is_empty()),
        (EvidenceLevel::ArtifactBound, !artifacts.is_empty()),
        (EvidenceLevel::Observed, is_observed),
    ];
    let tree = seen.as_ref().and_then(|seen| seen.tree.as_ref());
    let of_tree = is_observed.then(|| freshness::of_tree(context, tree)).transpose()?;
    let mut verdict = freshness::worst(context.language, of_tree, &artifacts);
    if verdict.freshness == Freshness::CoversCurrent && has_unreadable_binding(context, row.id)? {
        verdict = freshness::of_unknown_files(context.language);
    }
    Ok(Evidence {
        id: row.id,
        project_id: context.view.space(),
        checkpoint_id,
        task_id: row.task,
        position: row.position,
        check: check.unwrap_or_else(|| ReportedCheck {
            command: ERASED.into(),
            outcome: CheckOutcome::NotRun,
            details: ERASED.into(),
        }),
        exit_code: seen.as_ref().map(|seen| seen.exit_code),
        duration_ms: seen.as_ref().map(|seen| seen.duration_ms),
        tree_hash: tree.map(|(_, hash)| hash.clone()),
        device: context.device_name(row.origin.device)?,
        provenance: if is_observed { "observed" } else { "agent_report" }.to_owned(),
        created_at: row.origin.time,
        late: context.view.is_late(row.origin.order)?,
        reported_by: row.origin.agent,
        assertions: levels
            .into_iter()
            .filter_map(|(level, holds)| holds.then_some(level))
            .collect(),
        artifacts,
        verifications,
        freshness: verdict.freshness,
        changed_files: verdict.changed,
        explanation: verdict.explanation,
    })
}

pub fn listed(view: View<'_>, task: Option<RecordId>) -> Result<CountedScan<'_>> {
    Ok((LISTS.count(view, task)?, LISTS.scan(view, task)))
}

pub fn show_id(context: &Context<'_>, id: RecordId) -> Result<Evidence> {
    show(context, context.view.require(EVIDENCE, id)?)
}

/// What bears on a task, or on the project: for each command, the newest record that covers this
/// checkout, or else the newest; but no failure whose check has passed since in another spelling.
/// They are taken from the last `most` reports and runs, and the last run of `most` commands. The
/// number is of the older reports and commands, which were not looked at.
pub fn latest(
    context: &Context<'_>,
    task: Option<RecordId>,
    most: usize,
) -> Result<(u64, Vec<Evidence>)> {
    let view = context.view;
    let (commands, mut ids) = runs::last_of_each(view, most)?;
    let older = [commands, UNINDEXED.count(view, task)?].map(|all| all.saturating_sub(most as u64));
    for scan in [LISTS.scan(view, task), UNINDEXED.scan(view, task), view.scan(RUNS, ())] {
        ids.extend(scan.backwards().take(most)?);
    }
    ids.sort();
    ids.dedup();
    let mut rows = ids
        .into_iter()
        .map(|id| context.view.require(EVIDENCE, id))
        .collect::<malote_store::Result<Vec<_>>>()?;
    rows.sort_by_key(|row| (std::cmp::Reverse(row.origin.order), row.position));
    let mut latest: Vec<Evidence> = Vec::new();
    // Each with whether it was observed, and whether it is stale.
    let mut passes = Vec::<(CheckRun, bool, bool)>::new();
    for row in rows {
        let checks = rules::checks_of(context, &row)?;
        let evidence = show(context, row)?;
        let is_observed = evidence.checkpoint_id.is_none();
        let is_current = evidence.freshness == Freshness::CoversCurrent;
        let weighty = passes.iter().filter(|&&(_, was_observed, is_stale)| {
            (was_observed || !is_observed) && !(is_stale && is_current)
        });
        let is_cleared = rules::are_cleared(&checks, &Vec::from_iter(weighty.map(|it| &it.0)));
        let passed =
            checks.into_iter().filter(|it| it.verdict == Verdict::Passed && !evidence.late);
        passes.extend(passed.map(|it| (it, is_observed, evidence.freshness == Freshness::Stale)));
        if is_cleared {
            continue;
        }
        match latest.iter_mut().find(|newer| newer.check.command == evidence.check.command) {
            None => latest.push(evidence),
            // A report must not hide a run of this very code, nor a run in another work tree.
            Some(newer)
                if evidence.freshness == Freshness::CoversCurrent
                    && newer.freshness == Freshness::Stale =>
            {
                *newer = evidence
            }
            Some(newer) if newer.checkpoint_id.is_some() && evidence.checkpoint_id.is_none() => {
                if !latest.iter().any(|run| {
                    run.checkpoint_id.is_none() && run.check.command == evidence.check.command
                }) {
                    latest.push(evidence);
                }
            }
            Some(_) => {}
        }
    }
    Ok((older.iter().sum(), latest))
}

/// What `malote run` saw, and when.
pub fn run(context: &Context<'_>, id: RecordId) -> Result<Option<(ReportedCheck, Timestamp)>> {
    let Some(EvidenceRow { source: EvidenceSource::Run(seen, _), origin, .. }) =
        context.view.get(EVIDENCE, id)?
    else {
        return Ok(None);
    };
    Ok(context.view.read(seen)?.map(|seen| (seen.check, origin.time)))
}

/// The run that an entry records, with its task.
pub fn observed(
    view: View<'_>,
    entry: &Entry,
) -> Result<Option<(Option<RecordId>, ReportedCheck)>> {
    let Some(Observed { task, seen, .. }) = entry.facts().next() else { return Ok(None) };
    Ok(view.read(seen)?.map(|seen| (task, seen.check)))
}

/// A task's evidence whose named files have changed. A run is left out, as any later work makes it
/// stale.
pub fn stale_on(context: &Context<'_>, task: RecordId) -> Result<Vec<Evidence>> {
    let mut stale = Vec::new();
    for id in LISTS.scan(context.view, Some(task)).all()? {
        if context.view.scan(BINDINGS, id).first()?.is_some() {
            stale.extend(
                Some(show_id(context, id)?)
                    .filter(|evidence| evidence.freshness == Freshness::Stale),
            );
        }
    }
    Ok(stale)
}
