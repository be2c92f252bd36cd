//! Skipping, completing, activating and healing a stage.

use malote_api::{
    Code, OpError,
    pipeline::Stage,
    workflow::{RecordWorkflowStep, StepDetails, WorkflowMove},
};
use serde_json::{Value, json};

use super::{WorkflowRun, contract::ContractCheck, prompt, technical};
use crate::{
    guard,
    outcome::{Result, extend},
};

pub const MOST_HEALS: u32 = 3;

/// What a command has done so far.
#[derive(Default)]
pub struct MoveReport {
    pub lines: Vec<String>,
    pub warnings: Vec<String>,
    pub gate: Option<technical::Pass>,
    pub completed: Option<String>,
    pub forced: bool,
    pub activated: Option<String>,
    pub prompt: Option<String>,
    /// Which try at healing this is.
    pub attempt: Option<u32>,
}

fn out_of_turn(message: String, hint: &str) -> OpError {
    OpError::new(Code::InvalidTransition, message, hint)
}

pub fn is_block(error: &OpError) -> bool {
    matches!(error.code, Code::ContractBlocked | Code::TechnicalGateBlocked)
}

impl WorkflowRun {
    fn check_turn(&self, stage: &Stage) -> Result<()> {
        match self.next().filter(|next| {
            !stage.on_demand && !self.progress.is_over(&stage.name) && next.name != stage.name
        }) {
            Some(next) => Err(out_of_turn(
                format!("@{} comes after @{}, which is not completed", stage.name, next.name),
                "Complete that with `malote workflow next --complete`, or pass it with --skip.",
            )),
            None => Ok(()),
        }
    }

    /// All of them or none.
    pub async fn skip(&mut self, names: &[String], report: &mut MoveReport) -> Result<()> {
        let stages = names
            .iter()
            .map(|name| self.pipeline.stage(name).cloned())
            .collect::<Result<Vec<_>>>()?;
        if let Some(stage) = stages.iter().find(|stage| stage.required) {
            return Err(out_of_turn(
                format!("@{} cannot be skipped", stage.name),
                "Complete it; nothing was changed.",
            ));
        }
        for stage in stages {
            if !self.progress.is_over(&stage.name) {
                self.record(WorkflowMove::Skipped, Some(&stage.name), StepDetails::default())
                    .await?;
                report.lines.push(format!("Skipped @{}.", stage.name));
            }
        }
        Ok(())
    }

    async fn pass_gate(
        &mut self,
        stage: &Stage,
        force: bool,
        report: &mut MoveReport,
    ) -> Result<()> {
        if force {
            self.record(WorkflowMove::Forced, Some(&stage.name), StepDetails::default()).await?;
            report.forced = true;
            report.lines.push(format!(
                "FORCED past the technical gate of @{}. That is on record, and in the brief.",
                stage.name
            ));
            return Ok(());
        }
        let pass = technical::run(self, Some(stage)).await?;
        // Completing one stage and activating the next may both ask for one gate.
        if report.gate.as_ref().is_none_or(|earlier| earlier.commands != pass.commands) {
            report.lines.push(pass.message.clone());
            report.gate = Some(pass);
        }
        Ok(())
    }

    /// Its contract first, and then its technical gate.
    pub async fn complete(
        &mut self,
        stage: &Stage,
        force: bool,
        report: &mut MoveReport,
    ) -> Result<()> {
        if self.progress.is_over(&stage.name) && self.progress.current.as_ref() != Some(&stage.name)
        {
            report.lines.push(format!("@{} is already completed.", stage.name));
            return Ok(());
        }
        self.check_turn(stage)?;
        let found = ContractCheck::of(self, stage, false);
        if let Some(refusal) = found.refusal(&stage.name) {
            return Err(self.blocked(Some(&stage.name), "contract", refusal).await);
        }
        report.warnings.extend(found.warnings);
        if stage.has_technical_gate() {
            self.pass_gate(stage, force, report).await?;
        }
        let tree = report.gate.as_ref().and_then(|pass| pass.tree_hash.clone());
        self.record(
            WorkflowMove::Completed,
            Some(&stage.name),
            StepDetails { tree, ..StepDetails::default() },
        )
        .await?;
        report.lines.push(format!("Completed @{}.", stage.name));
        report.completed = Some(stage.name.clone());
        Ok(())
    }

    /// Going back to a completed stage opens it again, with all that follow it.
    async fn enter(&mut self, stage: &Stage) -> Result<()> {
        if self.progress.current.as_ref() == Some(&stage.name) && self.is_current_feature {
            return Ok(());
        }
        let later = self
            .pipeline
            .sequence()
            .skip_while(|it| it.name != stage.name)
            .map(|it| it.name.clone());
        let reopens = later
            .chain([stage.name.clone()])
            .filter(|name| self.progress.completed.contains(name))
            .collect();
        self.step(RecordWorkflowStep {
            r#move: WorkflowMove::Activated,
            stage: Some(stage.name.clone()),
            reopens,
            ..RecordWorkflowStep::default()
        })
        .await
    }

    pub async fn activate(
        &mut self,
        stage: &Stage,
        force: bool,
        report: &mut MoveReport,
    ) -> Result<()> {
        self.check_turn(stage)?;
        let is_active = self.progress.current.as_ref() == Some(&stage.name);
        if stage.technical_before && !is_active && !report.forced {
            self.pass_gate(stage, force, report).await?;
        }
        if stage.guard {
            let verdict = guard::Verdict::of(&self.root, &guard::Options::default())?;
            if !verdict.ok {
                let message = format!("[Committer Gate BLOCKED]\n{}", verdict.text());
                let refusal = OpError::new(
                    Code::CommitBlocked,
                    message,
                    "Stage what belongs in the commit, and nothing else.",
                );
                return Err(self.blocked(Some(&stage.name), "committer", refusal).await);
            }
        }
        self.enter(stage).await?;
        report.prompt = Some(prompt::of(self, stage, None).await?);
        report.activated = Some(stage.name.clone());
        Ok(())
    }

    pub fn may_heal(&self, stage: &Stage) -> Result<u32> {
        let name = &stage.name;
        let refuse = |code, message, hint| Err(OpError::new(code, message, hint));
        match self.progress.heals.get(name).copied().unwrap_or(0) {
            _ if !self.progress.failures.contains_key(name) => refuse(
                Code::NothingToHeal,
                format!("No error is logged for @{name}."),
                "A gate that blocks the stage logs one.",
            ),
            spent if spent >= MOST_HEALS => refuse(
                Code::RetryBudgetExhausted,
                format!("Retry budget exhausted for @{name}."),
                "Stop, and tell the person what was tried. Completing the stage clears the count.",
            ),
            spent => Ok(spent + 1),
        }
    }

    pub async fn heal(&mut self, stage: &Stage, report: &mut MoveReport) -> Result<()> {
        let attempt = self.may_heal(stage)?;
        self.check_turn(stage)?;
        self.enter(stage).await?;
        self.record(WorkflowMove::Healed, Some(&stage.name), StepDetails::default()).await?;
        report.prompt = Some(prompt::of(self, stage, Some(attempt)).await?);
        report.activated = Some(stage.name.clone());
        report.attempt = Some(attempt);
        Ok(())
    }

    pub fn status_of(&self, stage: &Stage) -> &'static str {
        match () {
            () if self.progress.completed.contains(&stage.name) => "completed",
            () if self.progress.skipped.contains(&stage.name) => "skipped",
            () if self.progress.current.as_ref() == Some(&stage.name) => "active",
            () => "pending",
        }
    }

    /// Where it stands, for scripts.
    pub fn summary(&self) -> Value {
        let stage = |it: &Stage| json!({ "name": it.name, "status": self.status_of(it) });
        let more = json!({
            "pipeline": self.pipeline.name,
            "stages": self.pipeline.sequence().map(stage).collect::<Vec<_>>(),
            "next": self.next().map(|stage| &stage.name),
            "finished": self.next().is_none(),
        });
        let mut summary = json!(self.progress);
        extend(&mut summary, more);
        summary
    }
}
