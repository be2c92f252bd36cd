use clap::{Args, Subcommand};
use malote_api::{Code, OpError, pipeline::Stage};
use serde_json::json;

use crate::{
    outcome::{Result, aside, extend, shown},
    render::{self, BAD, BOLD, WARN, paint},
    session::Session,
    workflow::{
        WorkflowChoice, WorkflowRun,
        contract::ContractCheck,
        harden,
        transitions::{MOST_HEALS, MoveReport, is_block},
    },
};

#[derive(Subcommand)]
pub enum WorkflowCommand {
    /// Print the open stage's prompt; or complete it, and go on to the next
    Next(Next),
    /// Show the stages, and where the work stands
    Status {
        #[command(flatten)]
        place: WorkflowChoice,
        /// Also say what to do next, and what its contract still lacks
        #[arg(long)]
        suggest: bool,
        #[command(flatten)]
        tool: ToolFlag,
    },
    /// Activate a stage again, with the error that blocked it; three times at most
    Heal {
        #[command(flatten)]
        place: WorkflowChoice,
        #[arg(long)]
        stage: String,
        #[command(flatten)]
        tool: ToolFlag,
    },
    /// Find patterns in the gates' failures, write a report, and make the fixes that are safe
    Harden {
        #[command(flatten)]
        place: WorkflowChoice,
        /// Write nothing
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Args)]
pub struct ToolFlag {
    /// The client that the prompt is for; all get the same
    #[arg(long)]
    tool: Option<String>,
}

#[derive(Args)]
pub struct Next {
    #[command(flatten)]
    place: WorkflowChoice,
    /// Activate this stage or role; also spelled --agent. A completed stage opens again
    #[arg(long, visible_alias = "stage", value_name = "STAGE")]
    role: Option<String>,
    /// Check the open stage's contract and gate, and complete it
    #[arg(long, value_name = "STAGE", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "")]
    complete: Option<String>,
    /// If a gate blocks, print a corrective prompt instead of failing
    #[arg(long)]
    auto_heal: bool,
    /// Pass the technical gate unchecked; that is recorded, and shown in the brief
    #[arg(long)]
    force: bool,
    /// Skip these stages
    #[arg(long, value_name = "STAGES", value_delimiter = ',')]
    skip: Vec<String>,
    /// As `workflow status`
    #[arg(long, conflicts_with_all = ["complete", "skip", "role"])]
    status: bool,
    /// As `workflow status --suggest`
    #[arg(long, conflicts_with_all = ["complete", "skip", "role"])]
    suggest: bool,
    /// Fail unless the workflow is this feature's, or with none no feature's
    #[arg(long, value_name = "SLUG")]
    expect_feature: Option<String>,
    #[command(flatten)]
    tool: ToolFlag,
}

fn status(flow: &WorkflowRun, suggest: bool) -> Result {
    let mut summary = flow.summary();
    let progress = &flow.progress;
    let row = |stage: &Stage| {
        let name = stage.name.as_str();
        let forced =
            progress.forced.iter().any(|it| it.stage == name).then(|| paint(BAD, "gate FORCED"));
        let failed = progress.failures.get(name).map(|it| {
            let heals = progress.heals.get(name).unwrap_or(&0);
            format!(
                "blocked by its {} gate; {heals} of {MOST_HEALS} heals spent",
                render::lines(&it.gate_type)
            )
        });
        [
            format!("@{name}"),
            render::status(flow.status_of(stage)),
            forced.into_iter().chain(failed).collect::<Vec<_>>().join("; "),
        ]
    };
    let feature =
        progress.feature.as_ref().map(|slug| format!(", feature {}", render::lines(slug)));
    let mut text =
        format!("Pipeline {}{}\n", paint(BOLD, &flow.pipeline.name), feature.unwrap_or_default())
            + &render::table(["STAGE", "STATUS", ""], flow.pipeline.sequence().map(row));
    if suggest {
        let stage = flow.current();
        let missing =
            stage.map(|stage| ContractCheck::of(flow, stage, false).missing).unwrap_or_default();
        let command = stage.map(|stage| match progress.current.as_ref() == Some(&stage.name) {
            true => format!("malote workflow next --complete={}", stage.name),
            false => "malote workflow next".to_owned(),
        });
        text.extend(missing.iter().map(|line| format!("Still needed: {}\n", render::lines(line))));
        text += &command
            .as_ref()
            .map_or("The workflow is complete.".into(), |command| format!("Next: {command}"));
        summary["suggestion"] = json!({ "command": command, "missing": missing });
    }
    shown(summary, text)
}

fn told(
    flow: &WorkflowRun,
    report: MoveReport,
    ToolFlag { tool }: ToolFlag,
    auto_healed: bool,
) -> Result {
    report.warnings.iter().for_each(|line| {
        aside(format_args!("{} {}", paint(WARN, "warning:"), render::lines(line)))
    });
    let mut summary = flow.summary();
    let more = json!({
        "ok": true,
        "stage": report.activated,
        "agent": report.activated,
        "completedStage": report.completed,
        "technicalGate": report.gate,
        "autoHealed": auto_healed,
        "attempt": report.attempt,
        "messages": report.lines,
        "warnings": report.warnings,
        "tool": tool,
        "prompt": report.prompt,
    });
    extend(&mut summary, more);
    let ending = "The workflow is complete. Begin another with --feature=SLUG, or go back to a \
        stage with --agent=STAGE.";
    let lines: String = report.lines.iter().map(|line| format!("{line}\n")).collect();
    let gap = if lines.is_empty() { "" } else { "\n" };
    shown(
        summary,
        render::lines(&format!("{lines}{gap}{}", report.prompt.as_deref().unwrap_or(ending))),
    )
}

impl Next {
    /// Returns whether a block was turned into a heal.
    async fn finish(
        &self,
        flow: &mut WorkflowRun,
        stage: &Stage,
        report: &mut MoveReport,
    ) -> Result<bool> {
        match flow.complete(stage, self.force, report).await {
            Err(block) if self.auto_heal && is_block(&block) => {
                if let Err(spent) = flow.may_heal(stage) {
                    return Err(OpError {
                        message: format!("{}\n\n{}", block.message, spent.message),
                        hint: spent.hint,
                        ..block
                    });
                }
                flow.heal(stage, report).await.map(|()| true)
            }
            completed => completed.map(|()| false),
        }
    }

    async fn run(mut self, session: &Session) -> Result {
        // `--complete dev`, with a space.
        if self.complete.as_deref() == Some("")
            && let Some(word) = self.place.path.take_if(|path| !path.is_dir())
        {
            self.complete = Some(word.to_string_lossy().into_owned());
        }
        let mut flow = WorkflowRun::open(session, std::mem::take(&mut self.place)).await?;
        let mut report = MoveReport::default();
        let feature = flow.progress.feature.as_deref().unwrap_or("none");
        if let Some(expected) = self.expect_feature.as_ref().filter(|expected| *expected != feature)
        {
            let message =
                format!("feature {expected} was expected, and the workflow's is {feature}");
            return Err(OpError::new(
                Code::FeatureMismatch,
                message,
                "Nothing was changed; --feature=SLUG moves to another.",
            ));
        }
        if self.status || self.suggest {
            return status(&flow, self.suggest);
        }
        let named = |name: &String| flow.pipeline.stage(name).cloned();
        let wanted = self.role.as_ref().map(named).transpose()?;
        let finished = self.complete.as_ref().filter(|it| !it.is_empty()).map(named).transpose()?;
        flow.skip(&self.skip, &mut report).await?;
        if let Some(stage) =
            self.complete.as_ref().and_then(|_| finished.or(flow.current().cloned()))
            && self.finish(&mut flow, &stage, &mut report).await?
        {
            return told(&flow, report, self.tool, true);
        }
        // `--complete --agent=dev` names the stage that ends, and does not go back to it.
        let wanted =
            wanted.filter(|it| self.complete.is_none() || !flow.progress.is_over(&it.name));
        if let Some(stage) = wanted.or(flow.current().cloned()) {
            let before: String = report.lines.iter().map(|line| format!("{line}\n")).collect();
            let activated = flow.activate(&stage, self.force, &mut report).await;
            activated.map_err(|error| OpError { message: before + &error.message, ..error })?;
        }
        told(&flow, report, self.tool, false)
    }
}

impl WorkflowCommand {
    pub async fn run(self, session: &Session) -> Result {
        match self {
            Self::Next(next) => next.run(session).await,
            Self::Status { place, suggest, .. } => {
                status(&WorkflowRun::open(session, place).await?, suggest)
            }
            Self::Heal { place, stage, tool } => {
                let mut flow = WorkflowRun::open(session, place).await?;
                let mut report = MoveReport::default();
                let stage = flow.pipeline.stage(&stage)?.clone();
                if !stage.heals && !stage.has_technical_gate() {
                    let message = format!("@{} is not a stage that heals", stage.name);
                    return Err(OpError::new(
                        Code::NothingToHeal,
                        message,
                        "`malote workflow status --suggest` lists what it lacks.",
                    ));
                }
                flow.heal(&stage, &mut report).await?;
                told(&flow, report, tool, false)
            }
            Self::Harden { place, dry_run } => {
                let done = harden::run(&WorkflowRun::open(session, place).await?, dry_run).await?;
                let fixes: String = done
                    .fixes
                    .iter()
                    .map(|fix| format!("  {}{fix}\n", if dry_run { "would have " } else { "" }))
                    .collect();
                let top: String = done
                    .patterns
                    .iter()
                    .take(5)
                    .map(|it| {
                        format!("  {} ({}, {}): {}\n", it.id, it.count, it.priority, it.advice)
                    })
                    .collect();
                let text = format!(
                    "Codebase Hardening — {}\nErrors scanned: {}\nPatterns found: {}\n\
                     {top}Auto-fixes applied: {}\n{fixes}Report: {}{}",
                    if dry_run { "DRY RUN" } else { "ACTIVE" },
                    done.errors_scanned,
                    done.patterns.len(),
                    if dry_run { 0 } else { done.fixes.len() },
                    done.report,
                    if dry_run { " (not written)" } else { "" }
                );
                shown(json!(done), text)
            }
        }
    }
}
