//! Evidence, as a bundle holds it.

use malote_api::{OpError, Result, checkpoints::ReportedCheck, evidence::DeclaredArtifact};
use malote_store::{Draft, RecordId};
use serde::Deserialize;
use serde_json::Value;

use super::{ArtifactsBound, CrossChecked, Observed, RunResult, runs};

/// It names no tree, so it covers no code here.
pub fn run(draft: &mut Draft, id: RecordId, task: Option<RecordId>, record: &Value) -> Result<()> {
    let seen = RunResult {
        check: ReportedCheck::deserialize(record).map_err(OpError::internal)?,
        exit_code: record["exitCode"].as_u64().unwrap_or(0).try_into().unwrap_or(u32::MAX),
        duration_ms: record["durationMs"].as_u64().unwrap_or(0),
        tree: None,
        checks: Vec::new(),
    };
    let digests = Some(runs::Digests::of(&seen.check.command, None, [].into_iter()));
    let seen = draft.text(id, &seen);
    draft.fact(&Observed { id, task, seen, digests });
    Ok(())
}

pub fn artifact(draft: &mut Draft, evidence: RecordId, artifact: &Value) -> Result<()> {
    let artifacts = vec![DeclaredArtifact::deserialize(artifact).map_err(OpError::internal)?];
    let artifacts = draft.text(evidence, &artifacts);
    draft.fact(&ArtifactsBound { evidence, artifacts });
    Ok(())
}

pub fn cross_check(draft: &mut Draft, evidence: RecordId, note: &str) {
    let note = draft.text(evidence, &note.to_owned());
    draft.fact(&CrossChecked { evidence, note });
}
