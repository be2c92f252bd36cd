//! The technical gate: the project compiles and its tests pass, on this very tree.

use std::{
    process,
    time::{Duration, Instant},
};

use malote_api::{
    Code, OpError,
    evidence::RecordRun,
    pipeline::Stage,
    workflow::{HasGatePassed, StepDetails, WorkflowMove},
};
use malote_base::Timestamp;
use malote_checks::{Ending, Line, Place, Verdict};
use malote_worktree::Tree;
use serde::Serialize;

use super::{
    WorkflowRun,
    stacks::{self, StackCheck},
};
use crate::{
    commands::run::UNKNOWN_RESULT,
    outcome::{Result, aside},
    render::{self, DIM, paint},
};

/// As `timeout` and a shell report them.
const TIMED_OUT: u8 = 124;
const NOT_FOUND: u8 = 127;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pass {
    pub commands: Vec<String>,
    /// Whether they had passed on this tree before, and were not run.
    pub reused: bool,
    pub tree_hash: Option<String>,
    pub message: String,
}

pub fn checks(workflow: &WorkflowRun, stage: Option<&Stage>) -> Vec<StackCheck> {
    match stage.and_then(|stage| stage.commands.as_ref()).or(workflow.pipeline.commands.as_ref()) {
        Some(own) => own.iter().map(|it| StackCheck::own(it)).collect(),
        None => stacks::detect(&workflow.root),
    }
}

struct Attempt {
    code: u8,
    /// Why it failed.
    reason: Option<String>,
    output: String,
    took: Duration,
}

/// Why a command has not passed, though it exited with 0.
fn doubt(check: &StackCheck, output: &str) -> Option<String> {
    let line = Line::read(&check.command, Place::default());
    match line.judge(Ending::exited(0, output), 0).verdict {
        Verdict::Passed => None,
        Verdict::Failed => Some("exited with 0, but its output shows a failure".to_owned()),
        Verdict::Unknown => Some(format!("exited with 0, but {UNKNOWN_RESULT}")),
    }
}

async fn attempt(workflow: &WorkflowRun, check: &StackCheck) -> Attempt {
    let started = Instant::now();
    let seconds = workflow.pipeline.timeout_seconds;
    aside(paint(DIM, format_args!("malote: running {}", render::lines(&check.command))));
    let ran = match &check.words {
        Ok(words) => super::process::run(words, &workflow.root, Duration::from_secs(seconds))
            .await
            .map_err(|error| format!("it does not start: {error}")),
        Err(cause) => Err(cause.clone()),
    };
    let (code, reason, output) = match ran {
        Err(cause) => (NOT_FOUND, Some(format!("cannot be run: {cause}")), cause),
        Ok(ran) => match ran.code {
            None => {
                (TIMED_OUT, Some(format!("timed out after {seconds} s, and was ended")), ran.output)
            }
            Some(code) if code == 0 || Some(code) == check.idle_code => {
                (0, doubt(check, &ran.output), ran.output)
            }
            Some(code) => (code, Some(format!("failed with exit code {code}")), ran.output),
        },
    };
    Attempt { code, reason, output, took: started.elapsed() }
}

fn refusal(stage: Option<&str>, failed: &[(&StackCheck, &Attempt)]) -> OpError {
    let reason = |(check, outcome): &(&StackCheck, &Attempt)| {
        format!(
            "\n  - {} ({}) {}",
            check.command,
            check.stack,
            outcome.reason.as_deref().unwrap_or_default()
        )
    };
    let output = |(check, outcome): &(&StackCheck, &Attempt)| {
        format!("\n$ {}\n{}\n", check.command, outcome.output)
    };
    let message = format!(
        "[Technical Gate BLOCKED]\n{}\nReasons:{}\n\n=== Command output ==={}",
        stage.map(|stage| format!("Stage: @{stage}\n")).unwrap_or_default(),
        failed.iter().map(reason).collect::<String>(),
        failed.iter().map(output).collect::<String>()
    );
    OpError::new(
        Code::TechnicalGateBlocked,
        message.trim_end(),
        "Fix that, and try again; `malote workflow heal` gives a corrective prompt.",
    )
}

/// A refusal is logged. `stage` is the one that it is logged under, and whose commands count.
pub async fn run(workflow: &mut WorkflowRun, stage: Option<&Stage>) -> Result<Pass> {
    let checks = checks(workflow, stage);
    let root = workflow.root.clone();
    let name = stage.map(|stage| stage.name.as_str());
    let commands: Vec<_> = checks.iter().map(|check| check.command.clone()).collect();
    if checks.is_empty() {
        let cause = match workflow.file("package.json").exists() {
            true => "No stack was detected with a check to run (scripts with `echo` are ignored)",
            false => "No stack was detected",
        };
        let message = format!(
            "{cause}, so the technical gate checked nothing. Name the project's own commands in \
             .malote/pipeline.toml."
        );
        return Ok(Pass { commands, reused: false, tree_hash: None, message });
    }
    let with_hash = |tree: Tree| tree.hash(&root).ok().map(|hash| (tree, hash));
    let before = Tree::read(&root).ok().and_then(with_hash);
    let known = before.as_ref().map(|(_, hash)| hash.clone());
    let listed = commands.join(", ");
    if let Some(tree) = known.clone()
        && workflow.session.call(&HasGatePassed { tree, commands: commands.clone() }).await?.value
    {
        if workflow.progress.forced.iter().any(|forced| Some(forced.stage.as_str()) == name) {
            workflow.record(WorkflowMove::Passed, name, StepDetails::default()).await?;
        }
        let message = format!("Technical gate passed (reused: {listed} passed on this very tree).");
        return Ok(Pass { commands, reused: true, tree_hash: known, message });
    }

    let mut outcomes = Vec::<(&StackCheck, Attempt)>::new();
    for check in &checks {
        // What does not compile has no tests to run.
        if !outcomes.iter().any(|(done, outcome)| {
            done.stack == check.stack
                && outcome.reason.is_some()
                && !matches!(done.stack, "own" | "node")
        }) {
            outcomes.push((check, attempt(workflow, check).await));
        }
    }
    let tree = before
        .zip(Tree::read(&root).ok())
        .and_then(|((before, _), after)| with_hash(before.with_new_files(after)));
    for (index, (check, outcome)) in outcomes.iter().enumerate() {
        let run = RecordRun {
            key: format!("{:016}-{}-{index}", Timestamp::now().0, process::id()),
            command: check.command.clone(),
            exit_code: outcome.code.into(),
            duration_ms: outcome.took.as_millis() as u64,
            output: outcome.output.clone(),
            is_partly_unread: false,
            task_id: None,
            tree: tree.clone(),
        };
        workflow.session.call(&run).await?;
    }
    let failed: Vec<_> = outcomes
        .iter()
        .filter(|(_, outcome)| outcome.reason.is_some())
        .map(|(check, outcome)| (*check, outcome))
        .collect();
    if !failed.is_empty() {
        return Err(workflow.blocked(name, "technical", refusal(name, &failed)).await);
    }
    let tree_hash = tree.map(|(_, hash)| hash);
    let particulars = StepDetails {
        tree: tree_hash.clone(),
        commands: commands.clone(),
        ..StepDetails::default()
    };
    workflow.record(WorkflowMove::Passed, name, particulars).await?;
    let has_moved = Tree::read(&root).ok().and_then(with_hash).map(|(_, hash)| hash) != tree_hash;
    let caveat = " Files changed while it ran, so the pass does not cover them; have git ignore \
        any that are output.";
    let message =
        format!("Technical gate passed: {listed}.{}", if has_moved { caveat } else { "" });
    Ok(Pass { commands, reused: false, tree_hash, message })
}
