//! Whether a stage has delivered what its contract asks.

use std::{collections::BTreeSet, io::ErrorKind};

use malote_api::{Code, OpError, pipeline::Stage};
use serde_json::Value;

use super::{
    WorkflowRun,
    documents::{self, WorkflowDocument},
    review,
};

/// The value that `malote gate approve` can stand in for.
const APPROVED: &str = "approved";

#[derive(Default)]
pub struct Findings {
    pub missing: Vec<String>,
    pub warnings: Vec<String>,
}

impl Findings {
    pub fn refusal(&self, stage: &str) -> Option<OpError> {
        let lines: String = self.missing.iter().map(|line| format!("\n  - {line}")).collect();
        let message =
            format!("[Handoff Contract BLOCKED]\nStage: @{stage}\n\nMissing deliverables:{lines}");
        (!lines.is_empty()).then(|| {
            OpError::new(
                Code::ContractBlocked,
                message,
                "Deliver those, and complete the stage again.",
            )
        })
    }
}

pub struct ContractCheck<'a> {
    workflow: &'a WorkflowRun,
    /// The stage whose gate is being approved, and so need not be yet.
    approving: Option<&'a str>,
    checked: BTreeSet<&'a str>,
    found: Findings,
}

/// The file's text, or what to say of it.
fn text(workflow: &WorkflowRun, path: &str) -> Result<String, String> {
    match documents::read(&workflow.file(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(format!("missing artifact: {path}"))
        }
        Err(error) => Err(format!("unreadable artifact: {path} ({error})")),
        Ok(text) if text.trim().is_empty() => {
            Err(format!("missing artifact: {path} (it is empty)"))
        }
        Ok(text) => Ok(text),
    }
}

fn unmet(
    workflow: &WorkflowRun,
    stage: &Stage,
    path: &str,
    text: &str,
    is_approved: bool,
) -> Vec<String> {
    let document = match WorkflowDocument::parse(path, text) {
        Ok(document) => document,
        Err(cause) => return vec![format!("{path}: {cause}")],
    };
    let mut unmet = Vec::new();
    for (key, wanted) in
        stage.front_matter.iter().filter(|(_, wanted)| !(is_approved && *wanted == APPROVED))
    {
        match document.value(key) {
            Some(found) if found.eq_ignore_ascii_case(wanted) => {}
            Some(found) => {
                unmet.push(format!("{path} has {key}: {found}, and needs {key}: {wanted}"))
            }
            None => unmet.push(format!("{path} needs {key}: {wanted}")),
        }
    }
    for (what, pattern) in &stage.contains {
        let has_it = regex::Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(text));
        unmet.extend((!has_it).then(|| format!("{path} lacks {what}")));
    }
    if path.ends_with(".json") {
        unmet.extend(
            serde_json::from_str::<Value>(text)
                .err()
                .map(|error| format!("{path} is not JSON: {error}")),
        );
    }
    unmet.extend(stage.review.then(|| review::objection(workflow, path)).flatten());
    let ids = documents::ids(&source(workflow, &stage.covers), "CAP|AC").into_iter();
    unmet.extend(
        ids.filter(|id| !documents::naming(id).is_match(text))
            .map(|id| format!("{path} has no evidence for {id}")),
    );
    unmet
}

/// A document that another stage owes; empty if it cannot be read.
fn source(workflow: &WorkflowRun, name: &Option<String>) -> String {
    name.as_ref().and_then(|name| text(workflow, &workflow.artifact(name)).ok()).unwrap_or_default()
}

/// The documents whose ids a stage must cover, and which are unreadable or gone. One whose own
/// stage was never completed may well be absent.
fn lost_sources(workflow: &WorkflowRun, stage: &Stage) -> BTreeSet<String> {
    let was_delivered = |name: &String| {
        let owes = |it: &&Stage| it.artifact.as_ref() == Some(name) && !it.optional;
        let mut owing = workflow.pipeline.stages.iter().filter(owes);
        owing.any(|it| workflow.progress.completed.contains(&it.name))
    };
    let fault = |name: &String| {
        let path = workflow.artifact(name);
        text(workflow, &path).err().filter(|_| workflow.file(&path).exists() || was_delivered(name))
    };
    stage.covers.iter().chain(&stage.tests_for).filter_map(fault).collect()
}

fn untested(workflow: &WorkflowRun, stage: &Stage) -> Vec<String> {
    let ids = documents::ids(&source(workflow, &stage.tests_for), "AC");
    let mut wanted: Vec<_> = ids.into_iter().map(|id| (documents::naming(&id), id)).collect();
    let files =
        if wanted.is_empty() { Vec::new() } else { documents::project_files(&workflow.root) };
    for path in files.iter().filter(|path| !path.starts_with(&workflow.pipeline.folder)) {
        let read = || documents::read(&workflow.file(path)).unwrap_or_default();
        if documents::is_test(path, read) {
            let text = read();
            wanted.retain(|(id, _)| !id.is_match(&text));
        }
    }
    wanted.into_iter().map(|(_, id)| format!("no test names {id}")).collect()
}

fn blocking_findings(workflow: &WorkflowRun, stage: &Stage) -> Vec<String> {
    let path = stage.findings.as_ref().map(|name| workflow.artifact(name));
    let Some(path) = path.filter(|path| workflow.file(path).exists()) else { return Vec::new() };
    let parsed = text(workflow, &path).and_then(|text| {
        serde_json::from_str::<Value>(&text).map_err(|error| format!("{path} is not JSON: {error}"))
    });
    let all = match parsed {
        Ok(all) => all,
        Err(cause) => return vec![cause],
    };
    let Some(findings) = all.as_array().or(all["findings"].as_array()) else {
        return vec![format!("{path} has no list of findings")];
    };
    let is = |value: &Value, words: &[&str]| {
        words
            .iter()
            .any(|word| value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case(word)))
    };
    let blocks = |it: &&Value| {
        let marks = ["blocking", "recommended_gate_status", "gate"].map(|key| &it[key]);
        marks.iter().any(|mark| **mark == true || is(mark, &["true", "yes", "block", "blocking"]))
            && is(&it["severity"], &["high", "critical"])
            && it["resolved"] != true
            && !is(
                &it["status"],
                &["resolved", "fixed", "closed", "false_positive", "accepted_risk"],
            )
    };
    let name = |it: &Value| {
        ["id", "title"].iter().find_map(|key| it[key].as_str()).unwrap_or("with no id").to_owned()
    };
    findings
        .iter()
        .filter(blocks)
        .map(|it| format!("security finding {} is unresolved and blocking", name(it)))
        .collect()
}

impl<'a> ContractCheck<'a> {
    pub fn of(workflow: &'a WorkflowRun, stage: &'a Stage, approving: bool) -> Findings {
        let approving = approving.then_some(stage.name.as_str());
        let mut check =
            Self { workflow, approving, checked: BTreeSet::new(), found: Findings::default() };
        check.stage(stage);
        check.found
    }

    fn is_approved(&self, stage: &Stage, path: &str) -> bool {
        let approved = self
            .workflow
            .progress
            .approvals
            .get(&stage.name)
            .and_then(|stamp| stamp.particulars.files.first());
        self.approving == Some(&stage.name)
            || approved.is_some_and(|it| {
                it.path == path
                    && documents::sha256(&self.workflow.file(path))
                        .is_ok_and(|now| now == it.sha256)
            })
    }

    fn stage(&mut self, stage: &'a Stage) {
        let workflow = self.workflow;
        let mut reasons = Vec::new();
        let mut missing = Vec::new();
        if !self.checked.insert(&stage.name) {
            return;
        }
        let earlier = stage.recheck.iter().filter_map(|name| workflow.pipeline.stage(name).ok());
        earlier.for_each(|it| self.stage(it));
        if let Some(path) = stage.artifact.as_ref().map(|name| workflow.artifact(name)) {
            match text(workflow, &path) {
                Ok(text) => {
                    reasons = unmet(workflow, stage, &path, &text, self.is_approved(stage, &path))
                }
                Err(absence) if stage.optional => self.found.warnings.push(absence),
                Err(absence) => {
                    missing.push(absence);
                    reasons.extend(stage.gate.as_ref().map(|_| format!("there is no {path}")));
                }
            }
        }
        reasons.extend(lost_sources(workflow, stage));
        reasons.extend(
            untested(workflow, stage).into_iter().chain(blocking_findings(workflow, stage)),
        );
        missing.extend(reasons.into_iter().map(|reason| match &stage.gate {
            Some(letter) => format!("gate {letter} not approved ({reason})"),
            None => reason,
        }));
        missing.retain(|line| !self.found.missing.contains(line));
        self.found.missing.extend(missing);
    }
}

/// A contract in words, for a prompt.
pub fn terms(workflow: &WorkflowRun, stage: &Stage) -> Vec<String> {
    let named = |name: &Option<String>| name.as_ref().map(|name| workflow.artifact(name));
    let mut terms = Vec::from_iter(named(&stage.artifact).map(|path| {
        let keys = stage.front_matter.iter().map(|(key, value)| format!("`{key}: {value}`"));
        let needs: Vec<_> = keys.chain(stage.contains.keys().cloned()).collect();
        let place =
            if stage.front_matter.is_empty() { "" } else { " (keys go in its front matter)" };
        let needs = (!needs.is_empty()).then(|| format!(", with {}{place}", needs.join(", ")));
        format!(
            "{} `{path}`{}",
            if stage.optional { "Keep" } else { "Write" },
            needs.unwrap_or_default()
        )
    }));
    terms.extend(
        stage
            .review
            .then(|| "It needs a review's PASS, which any later edit makes stale".to_owned()),
    );
    terms.extend(
        named(&stage.covers).map(|path| format!("It must name every CAP and AC id of `{path}`")),
    );
    terms.extend(
        named(&stage.tests_for).map(|path| format!("Some test must name each AC id of `{path}`")),
    );
    terms.extend(named(&stage.findings).map(|path| {
        format!("`{path}`, if there, has no unresolved high or critical finding that blocks")
    }));
    terms.extend(
        stage.recheck.iter().map(|name| format!("The contract of @{name} must still hold")),
    );
    terms.extend(
        stage
            .has_technical_gate()
            .then(|| "The technical gate must pass; `malote gate run` tries it".to_owned()),
    );
    terms
}
