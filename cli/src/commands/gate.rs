use clap::{Args, Subcommand};
use malote_api::{
    Code, OpError,
    workflow::{RequireEvidence, StepDetails, WorkflowMove},
};
use serde_json::json;

use crate::{
    outcome::{Result, shown},
    render,
    session::Session,
    workflow::{WorkflowChoice, WorkflowRun, contract::ContractCheck, review, technical},
};

#[derive(Subcommand)]
pub enum GateCommand {
    /// Run the technical gate, unless it has passed on this very tree
    Run(WorkflowChoice),
    /// Tell whether a gate's conditions hold
    Check(Lettered),
    /// Approve a gate's document as it is now; a verdict or a review cannot be given this way
    Approve(Lettered),
    /// Let no task be done until a command has passed on the code [default: the technical gate]
    Require {
        /// Lift the rule
        #[arg(long, conflicts_with = "command")]
        off: bool,
        /// As it will be given to `malote run`
        #[arg(last = true)]
        command: Vec<String>,
    },
}

#[derive(Args)]
pub struct Lettered {
    #[command(flatten)]
    place: WorkflowChoice,
    /// A for the requirements, B for their review, C for the plan, D for QA; or a stage's name
    #[arg(long)]
    gate: String,
}

impl Lettered {
    async fn run(self, session: &Session, approving: bool) -> Result {
        let mut flow = WorkflowRun::open(session, self.place).await?;
        let lettered = flow.pipeline.stages.iter().find(|it| {
            it.gate.as_ref().is_some_and(|letter| letter.eq_ignore_ascii_case(&self.gate))
        });
        let stage = lettered.map_or_else(|| flow.pipeline.stage(&self.gate), Ok).cloned().map_err(
            |error| OpError {
                message: format!("pipeline {} has no gate {}", flow.pipeline.name, self.gate),
                ..error
            },
        )?;
        if let Some(refusal) = ContractCheck::of(&flow, &stage, approving).refusal(&stage.name) {
            return Err(refusal);
        }
        if approving {
            let artifact = stage
                .artifact
                .as_ref()
                .map(|name| flow.artifact(name))
                .filter(|path| flow.file(path).exists());
            let files =
                artifact.map(|path| review::hashed(&flow, path)).transpose()?.into_iter().collect();
            flow.record(
                WorkflowMove::Approved,
                Some(&stage.name),
                StepDetails { files, ..StepDetails::default() },
            )
            .await?;
        }
        let name = stage.gate.as_ref().unwrap_or(&stage.name);
        let text = format!(
            "Gate {name} {}.",
            if approving { "is approved, until its document changes" } else { "passed" }
        );
        shown(
            json!({
                "ok": true,
                "gate": name,
                "stage": stage.name,
                "feature": flow.progress.feature,
                "approved": approving,
            }),
            text,
        )
    }
}

async fn require(session: &Session, off: bool, command: Vec<String>) -> Result {
    if !off {
        // Evidence is tied to a git tree, so without one no task could ever be done.
        session.in_folder(&session.checkout().await?).work_tree()?;
    }
    let is_gate = command.is_empty();
    let commands = match () {
        () if off => Vec::new(),
        () if is_gate => {
            technical::checks(&WorkflowRun::open(session, WorkflowChoice::default()).await?, None)
                .into_iter()
                .map(|it| it.command)
                .collect()
        }
        () => vec![shell_words::join(command)],
    };
    if commands.is_empty() && !off {
        return Err(OpError::new(
            Code::InvalidInput,
            "no stack was detected",
            "Name a command: `malote gate require -- make test`.",
        ));
    }
    let commands = session.call(&RequireEvidence { commands, is_gate }).await?.value;
    let text = match off {
        true => "Tasks can be done with no evidence.".to_owned(),
        false => format!(
            "No task is done until this has passed on the code: {}",
            render::joined(&commands)
        ),
    };
    shown(json!({ "requiredEvidence": commands }), text)
}

impl GateCommand {
    pub async fn run(self, session: &Session) -> Result {
        match self {
            Self::Check(gate) => gate.run(session, false).await,
            Self::Approve(gate) => gate.run(session, true).await,
            Self::Require { off, command } => require(session, off, command).await,
            Self::Run(place) => {
                let mut flow = WorkflowRun::open(session, place).await?;
                let active =
                    flow.progress.current.as_ref().and_then(|name| flow.pipeline.stage(name).ok());
                let stage = active.filter(|stage| stage.has_technical_gate()).cloned();
                let pass = technical::run(&mut flow, stage.as_ref()).await?;
                let text = render::lines(&pass.message);
                shown(json!(pass), text)
            }
        }
    }
}
