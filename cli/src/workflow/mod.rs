//! Moving a workflow from stage to stage. Contracts are checked and gates are run here, from the
//! local checkout; the node only keeps what came of them.

mod briefing;
pub mod contract;
pub mod documents;
pub mod harden;
mod process;
mod prompt;
pub mod review;
mod stacks;
pub mod technical;
pub mod transitions;

use std::path::{Path, PathBuf};

use clap::Args;
use malote_api::{
    OpError,
    pipeline::{Pipeline, Stage, is_plain_name},
    workflow::{RecordWorkflowStep, StepDetails, WorkflowMove, WorkflowProgress},
};

use crate::{
    outcome::Result,
    session::{self, Session},
};

/// Which workflow a command is about.
#[derive(Args, Default)]
pub struct WorkflowChoice {
    /// A folder of the project [default: this one]
    pub path: Option<PathBuf>,
    /// The feature's slug, or none for the project as a whole [default: the one that moved last]
    #[arg(long, value_name = "SLUG")]
    pub feature: Option<String>,
}

/// A workflow, as one command sees it from a checkout.
pub struct WorkflowRun {
    pub session: Session,
    pub root: PathBuf,
    pub pipeline: Pipeline,
    pub progress: WorkflowProgress,
    /// Whether its feature is the one that moved last.
    is_current_feature: bool,
}

impl WorkflowRun {
    pub async fn open(
        session: &Session,
        WorkflowChoice { path, feature }: WorkflowChoice,
    ) -> Result<Self> {
        if feature.as_ref().is_some_and(|slug| !is_plain_name(slug)) {
            return Err(OpError::invalid(
                "--feature",
                "must be up to 80 letters, digits and dashes",
            ));
        }
        let session = session.at(path.as_deref())?;
        let found = session.workflow(feature).await?;
        let root = session::checkout_of(&found)?;
        Ok(Self {
            session,
            pipeline: Pipeline::of(Some(&root))?,
            root,
            progress: found.progress,
            is_current_feature: found.moved_last,
        })
    }

    /// From the root. With no feature, `prd-{slug}.md` is `prd.md`.
    pub fn artifact(&self, name: &str) -> String {
        let name = match &self.progress.feature {
            Some(slug) => name.replace("{slug}", slug),
            None => name.replace("-{slug}", "").replace("{slug}", "project"),
        };
        format!("{}/{name}", self.pipeline.folder)
    }

    pub fn file(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    /// The first stage of the sequence that is neither completed nor skipped.
    pub fn next(&self) -> Option<&Stage> {
        self.pipeline.sequence().find(|stage| !self.progress.is_over(&stage.name))
    }

    /// The active stage, if this pipeline has it; else the next.
    pub fn current(&self) -> Option<&Stage> {
        self.progress
            .current
            .as_ref()
            .and_then(|name| self.pipeline.stage(name).ok())
            .or(self.next())
    }

    pub async fn record(
        &mut self,
        r#move: WorkflowMove,
        stage: Option<&str>,
        particulars: StepDetails,
    ) -> Result<()> {
        self.step(RecordWorkflowStep {
            r#move,
            stage: stage.map(str::to_owned),
            particulars,
            ..RecordWorkflowStep::default()
        })
        .await
    }

    async fn step(&mut self, step: RecordWorkflowStep) -> Result<()> {
        let step = RecordWorkflowStep { feature: self.progress.feature.clone(), ..step };
        self.progress = self.session.call(&step).await?.value;
        Ok(())
    }

    /// Logs a gate's refusal, and returns it.
    pub async fn blocked(&mut self, stage: Option<&str>, gate: &str, error: OpError) -> OpError {
        let particulars = failure(gate, &error.message);
        self.record(WorkflowMove::Failed, stage, particulars).await.err().unwrap_or(error)
    }
}

pub fn failure(gate: &str, message: &str) -> StepDetails {
    let text = Some(message.replace(char::REPLACEMENT_CHARACTER, "?"));
    StepDetails { kind: Some(gate.into()), text, ..StepDetails::default() }
}
