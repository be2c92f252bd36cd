//! Reviews, whose verdicts hold for the exact bytes that were reviewed.

use std::path::Path;

use malote_api::{
    Code, OpError,
    workflow::{HashedFile, StepDetails, StepStamp, WorkflowMove},
};
use serde_json::{Value, json};

use super::{
    WorkflowRun,
    documents::{self, WorkflowDocument},
};
use crate::{files, outcome::Result};

pub const VERDICTS: [&str; 4] = ["pass", "blocked", "decision_required", "unverified"];
/// What a review relies on, where it exists.
const BACKGROUND: [&str; 3] = ["briefing.md", "prototype.html", "project.context.md"];

/// Those of its files that are no longer as they were.
pub fn changed(workflow: &WorkflowRun, stamp: &StepStamp) -> Vec<String> {
    let is_same = |it: &&HashedFile| {
        let is_inside = Path::new(&it.path)
            .components()
            .all(|part| matches!(part, std::path::Component::Normal(_)));
        is_inside && documents::sha256(&workflow.file(&it.path)).is_ok_and(|now| now == it.sha256)
    };
    stamp.particulars.files.iter().filter(|it| !is_same(it)).map(|it| it.path.clone()).collect()
}

/// Whether its text was erased, or has not arrived. Every review names at least its document.
pub fn is_unreadable(stamp: &StepStamp) -> bool {
    stamp.particulars.files.is_empty()
}

/// Why a document has no PASS that holds. Every reviewer's last word on its present bytes counts.
pub fn objection(workflow: &WorkflowRun, path: &str) -> Option<String> {
    // It may be an objection to this very document.
    if let Some(stamp) = workflow.progress.reviews.values().find(|stamp| is_unreadable(stamp)) {
        return Some(format!(
            "the verdict of @{0} cannot be read; renew it with `malote review prepare --role {0}`",
            stamp.stage
        ));
    }
    let about =
        |stamp: &&StepStamp| stamp.particulars.files.first().is_some_and(|it| it.path == path);
    let reviews = workflow.progress.reviews.values().filter(about);
    let (current, stale): (Vec<_>, Vec<_>) =
        reviews.partition(|stamp| changed(workflow, stamp).is_empty());
    let verdict = |stamp: &StepStamp| stamp.particulars.kind.clone().unwrap_or_default();
    match (
        current.iter().find(|stamp| verdict(stamp) != "pass"),
        stale.iter().max_by_key(|stamp| stamp.at),
    ) {
        (Some(stamp), _) => {
            Some(format!("the verdict of @{} on {path} is {}", stamp.stage, verdict(stamp)))
        }
        _ if !current.is_empty() => None,
        (_, Some(stamp)) => Some(format!(
            "the review by @{} is stale: {} changed since",
            stamp.stage,
            changed(workflow, stamp).join(", ")
        )),
        _ => Some(format!("{path} has no review; run `malote review prepare`")),
    }
}

/// As it is named from the root. It may also be given from there, or from the folder of artifacts.
fn locate(workflow: &WorkflowRun, given: &Path) -> Result<String> {
    let bases = [
        workflow.session.folder.clone(),
        workflow.root.clone(),
        workflow.file(&workflow.pipeline.folder),
    ];
    let found = bases.iter().find_map(|base| base.join(given).canonicalize().ok());
    let found = found.ok_or_else(|| {
        OpError::new(
            Code::NotFound,
            format!("missing artifact: {}", given.display()),
            "Write it first.",
        )
    })?;
    let inside = found.strip_prefix(&workflow.root).ok().and_then(Path::to_str);
    inside
        .map(str::to_owned)
        .ok_or_else(|| OpError::invalid(given.display(), "is outside the project"))
}

pub fn hashed(workflow: &WorkflowRun, path: String) -> Result<HashedFile> {
    let sha256 = documents::sha256(&workflow.file(&path));
    Ok(HashedFile {
        sha256: sha256
            .map_err(|error| OpError::invalid(&path, format!("cannot be read: {error}")))?,
        path,
    })
}

fn report_path(workflow: &WorkflowRun, reviewer: &str) -> String {
    workflow.artifact(&format!("features/{{slug}}/reviews/{reviewer}.json"))
}

/// A review that waits for its verdict.
pub struct PreparedReview {
    pub artifact: HashedFile,
    /// Where the report is.
    pub path: String,
    pub report: Value,
}

/// Notes what is to be reviewed, and leaves a report to fill in.
pub async fn prepare(
    workflow: &mut WorkflowRun,
    reviewer: &str,
    artifact: Option<&Path>,
    relied_on: &[std::path::PathBuf],
) -> Result<PreparedReview> {
    let reviewed = workflow
        .pipeline
        .stages
        .iter()
        .find(|stage| stage.review)
        .and_then(|stage| stage.artifact.as_deref());
    let usual = workflow.artifact(reviewed.unwrap_or("prd-{slug}.md"));
    let mut paths = vec![locate(workflow, artifact.unwrap_or(usual.as_ref()))?];
    paths.extend(
        BACKGROUND
            .map(|name| workflow.artifact(name))
            .into_iter()
            .filter(|path| workflow.file(path).is_file()),
    );
    paths.extend(relied_on.iter().map(|path| locate(workflow, path)).collect::<Result<Vec<_>>>()?);
    let mut hashes = Vec::<HashedFile>::new();
    for path in paths {
        if hashes.iter().all(|known| known.path != path) {
            hashes.push(hashed(workflow, path)?);
        }
    }
    let path = report_path(workflow, reviewer);
    let artifact = hashes[0].clone();
    let old = documents::read(&workflow.file(&path))
        .ok()
        .and_then(|text| serde_json::from_str::<Value>(&text).ok());
    let findings =
        old.and_then(|mut old| old.get_mut("findings").map(Value::take)).unwrap_or(json!([]));
    let report = json!({
        "reviewer": reviewer,
        "artifact": artifact.path,
        "sha256": artifact.sha256,
        "reliedOn": hashes[1..],
        "verdict": "unverified",
        "findings": findings,
    });
    workflow
        .record(
            WorkflowMove::ReviewPrepared,
            Some(reviewer),
            StepDetails { files: hashes, ..StepDetails::default() },
        )
        .await?;
    files::write(&workflow.root, [(path.as_str(), format!("{report:#}\n"))])?;
    Ok(PreparedReview { artifact, path, report })
}

/// A report's verdict, and the hash that it says it is about.
fn read_report(workflow: &WorkflowRun, given: &Path) -> Result<(Option<String>, Option<String>)> {
    let path = workflow.session.folder.join(given);
    let path = if path.exists() { path } else { workflow.file(given) };
    let bad = |cause: String| OpError::invalid(given.display(), cause);
    let text = documents::read(&path).map_err(|error| bad(format!("cannot be read: {error}")))?;
    if text.trim_start().starts_with('{') {
        let report: Value =
            serde_json::from_str(&text).map_err(|error| bad(format!("is not JSON: {error}")))?;
        let field = |key: &str| report[key].as_str().map(|text| text.trim().to_lowercase());
        return Ok((field("verdict"), field("sha256")));
    }
    let report = WorkflowDocument::parse("report.md", &text)
        .map_err(|cause| bad(format!("cannot be used: {cause}")))?;
    Ok((report.value("verdict"), report.value("sha256")))
}

/// Records the verdict of the review that was prepared, if its files are still as they were.
pub async fn check(
    workflow: &mut WorkflowRun,
    reviewer: &str,
    report: Option<&Path>,
    verdict: Option<String>,
) -> Result<StepStamp> {
    let again = "Run `malote review prepare`, and review what it names.";
    let Some(prepared) = workflow
        .progress
        .prepared
        .get(reviewer)
        .filter(|it| !it.particulars.files.is_empty())
        .cloned()
    else {
        return Err(OpError::new(
            Code::ReviewStale,
            format!("@{reviewer} has prepared no review"),
            again,
        ));
    };
    let (verdict, about) = match verdict {
        Some(verdict) => (Some(verdict), None),
        None => read_report(workflow, report.unwrap_or(report_path(workflow, reviewer).as_ref()))?,
    };
    let Some(verdict) = verdict.filter(|verdict| VERDICTS.contains(&verdict.as_str())) else {
        return Err(OpError::invalid(
            "the report",
            format!("needs a verdict that is one of: {}", VERDICTS.join(", ")),
        ));
    };
    let mut stale = changed(workflow, &prepared);
    let first = &prepared.particulars.files[0];
    stale.extend(
        about.filter(|hash| stale.is_empty() && *hash != first.sha256).map(|_| first.path.clone()),
    );
    if !stale.is_empty() {
        return Err(OpError::new(
            Code::ReviewStale,
            format!("the review is stale: {} changed since it was prepared", stale.join(", ")),
            again,
        ));
    }
    let particulars = StepDetails { kind: Some(verdict), ..prepared.particulars.clone() };
    workflow.record(WorkflowMove::Reviewed, Some(reviewer), particulars.clone()).await?;
    Ok(StepStamp { particulars, ..prepared })
}
