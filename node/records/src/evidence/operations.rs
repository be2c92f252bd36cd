//! Recording runs, tying files to evidence, cross-checking it and reading it.

use malote_api::{
    Code, OpError, OpName, Result,
    checkpoints::{CheckOutcome, ReportedCheck},
    evidence::{
        CrossCheckEvidence, Evidence, Freshness, GetEvidence, ListEvidence, RecordRun,
        RegisterEvidenceArtifacts,
    },
    input::Id,
};
use malote_base::fit;
use malote_checks::{Ending, Judgement, Line, Place, Verdict};
use malote_store::RecordId;

use super::{
    ArtifactsBound, CrossChecked, EVIDENCE, EvidenceRow, LISTS, Observed, RunResult, declared,
    id_of, runs::Digests, show, show_id, verifications,
};
use crate::{Context, Writing, checkpoints, projects, tasks};

const LONGEST_OUTPUT: usize = 2000;
const LONGEST_COMMAND: usize = 2000;

fn find(context: &Context<'_>, id: &Id) -> Result<EvidenceRow> {
    id.find(context.view, EVIDENCE, "evidenceId", OpName::of::<ListEvidence>())
}

pub fn list_evidence(context: &Context<'_>, input: ListEvidence) -> Result<Vec<Evidence>> {
    let view = context.view;
    let task = tasks::find_id(context.view, input.task_id.as_ref())?;
    let ids: Box<dyn Iterator<Item = malote_store::Result<RecordId>>> = match &input.checkpoint_id {
        Some(id) => {
            let saved = checkpoints::find(view, id)?.saved;
            let count = if task.is_none_or(|task| saved.task == Some(task)) {
                saved.checks.min(super::MOST_CHECKS)
            } else {
                0
            };
            Box::new((0..count).map(move |position| Ok(id_of(saved.id, position))))
        }
        None => Box::new(LISTS.scan(view, task).values()?),
    };
    if !input.stale_only {
        return input.window.list(context, ids, |id| show_id(context, id));
    }
    let mut stale = Vec::new();
    for id in ids {
        stale.extend(
            Some(show_id(context, id?)?).filter(|evidence| evidence.freshness == Freshness::Stale),
        );
    }
    input.window.list(context, stale.into_iter().map(Ok), Ok)
}

pub fn get_evidence(context: &Context<'_>, input: GetEvidence) -> Result<Evidence> {
    show(context, find(context, &input.evidence_id)?)
}

pub fn register_evidence_artifacts(
    context: &Context<'_>,
    writing: &mut Writing,
    input: RegisterEvidenceArtifacts,
) -> Result<RecordId> {
    if input.artifacts.is_empty() {
        return Err(OpError::invalid("artifacts", "must have at least one item"));
    }
    let evidence = find(context, &input.evidence_id)?.id;
    let mut all: Vec<_> =
        declared(context, evidence)?.into_iter().map(|(artifact, _)| artifact).collect();
    let known = all.len();
    for (index, mut artifact) in input.artifacts.into_iter().enumerate() {
        artifact.sha256.make_ascii_lowercase();
        if artifact.sha256.len() != 64
            || !artifact.sha256.bytes().all(|digit| digit.is_ascii_hexdigit())
        {
            return Err(OpError::invalid(
                format!("artifacts[{index}].sha256"),
                "must be 64 hexadecimal digits",
            ));
        }
        if artifact.path.starts_with(['/', '\\']) {
            return Err(OpError::invalid(
                format!("artifacts[{index}].path"),
                "must be relative to the project's folder",
            ));
        }
        let hashes: Vec<_> = all
            .iter()
            .filter(|other| other.path == artifact.path)
            .map(|other| &other.sha256)
            .collect();
        if hashes.is_empty() {
            all.push(artifact);
        } else if !hashes.contains(&&artifact.sha256) {
            let message = format!("{} is tied to this evidence with another hash", artifact.path);
            return Err(OpError::new(
                Code::ArtifactConflict,
                message,
                "Run the check again, and record it as new evidence.",
            ));
        }
    }
    if all.len() > known {
        let artifacts = writing.text(evidence, &all.split_off(known));
        writing.fact(&ArtifactsBound { evidence, artifacts });
    }
    Ok(evidence)
}

pub fn cross_check_evidence(
    context: &Context<'_>,
    writing: &mut Writing,
    input: CrossCheckEvidence,
) -> Result<RecordId> {
    let row = find(context, &input.evidence_id)?;
    if row.origin.agent == context.agent {
        let message =
            format!("{} reported this evidence, and cannot also cross-check it", context.agent);
        return Err(OpError::new(
            Code::SelfVerificationRejected,
            message,
            "Ask another agent, or run the check with `malote run`.",
        ));
    }
    if !verifications(context, &row)?
        .iter()
        .any(|known| known.verified_by == context.agent && known.note == input.note)
    {
        let note = writing.text(row.id, &input.note);
        writing.fact(&CrossChecked { evidence: row.id, note });
    }
    Ok(row.id)
}

/// A run's command begins at the top of its work tree.
fn judge(context: &Context<'_>, run: &RecordRun) -> Result<Judgement> {
    let root = projects::checkout(context)?.map(|it| it.root.display().to_string());
    let root = root.as_deref().unwrap_or_default();
    let ending = Ending {
        is_partly_unread: run.is_partly_unread,
        ..Ending::exited(run.exit_code, &run.output)
    };
    Ok(Line::read(&run.command, Place { root, start: root }).judge(ending, 0))
}

pub fn record_run(
    context: &Context<'_>,
    writing: &mut Writing,
    run: RecordRun,
) -> Result<RecordId> {
    let id = RecordId::derived("run", &(context.device, &run.key));
    if context.view.get(EVIDENCE, id)?.is_none() {
        let named = tasks::find_id(context.view, run.task_id.as_deref().map(Id::new).as_ref())?;
        let task = named.or(tasks::held_tasks(context)?.last().map(|task| task.id));
        let Judgement { verdict, checks, .. } = judge(context, &run)?;
        let outcome = match verdict {
            Verdict::Passed => CheckOutcome::Passed,
            Verdict::Failed => CheckOutcome::Failed,
            Verdict::Unknown => CheckOutcome::Unknown,
        };
        let check = ReportedCheck {
            command: fit::clip(&run.command, LONGEST_COMMAND),
            outcome,
            details: fit::tail(&run.output, LONGEST_OUTPUT),
        };
        let tree = run.tree.as_ref().map(|(_, hash)| hash.as_str());
        let digests = Some(Digests::of(&check.command, tree, checks.iter().map(|it| &it.check)));
        let seen = writing.text(
            id,
            &RunResult {
                check,
                exit_code: run.exit_code,
                duration_ms: run.duration_ms,
                tree: run.tree,
                checks,
            },
        );
        writing.fact(&Observed { id, task, seen, digests });
    }
    Ok(id)
}
