//! What happened in each feature's workflow, as signed steps. They merge as a union, and a workflow's
//! state is read from them in total order.

mod progress;
mod requirement;

use std::path::PathBuf;

use malote_store::{Applied, Entry, Fact, Order, Origin, Projection, Prose, RecordId, Table};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use progress::read as progress;
pub use progress::{Failure, Progress, Stamp};
pub(crate) use requirement::{check_done, commands as required_commands, is_required};

use super::projects;
use crate::{
    OpError, Operation,
    context::{Context, Writing},
    error::Result,
    fit,
    language::say,
    page::{Page, Paging},
    pipeline::{Pipeline, is_plain_name},
};

/// By feature and kind of step: the last of each kind, and every try at healing.
const STEPS: Table<(Origin, Stepped)> = Table::new("workflow.steps");
/// By order, of all features.
const FAILURES: Table<(Origin, Stepped)> = Table::new("workflow.failures");
/// The last entry that moved any workflow, and its feature.
const CURRENT: Table<(Order, Option<String>)> = Table::new("workflow.current");
/// By the hash of a tree and the commands that passed on it.
const PASSES: Table<()> = Table::new("workflow.passes");
const LONGEST_ERROR: usize = 8000;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("get_workflow", get_workflow),
        Operation::read("list_gate_failures", list_gate_failures),
        Operation::write("record_workflow_step", record_workflow_step, |context, feature| {
            progress(context, Some(feature))
        })
        .for_commands(),
        Operation::read("has_gate_passed", has_gate_passed).for_commands(),
        Operation::write("require_evidence", requirement::require_evidence, |context, ()| {
            requirement::commands(context)
        })
        .for_owner(),
    ]
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Move {
    Activated,
    Completed,
    Skipped,
    Forced,
    Passed,
    Failed,
    Healed,
    Approved,
    ReviewPrepared,
    Reviewed,
    #[default]
    #[serde(other)]
    Unknown,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hashed {
    pub path: String,
    pub sha256: String,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Particulars {
    /// Of a failure: technical, contract or committer. Of a review: its verdict.
    pub kind: Option<String>,
    /// A failure's message.
    pub text: Option<String>,
    /// What was approved or reviewed, and then what the review relied on.
    pub files: Vec<Hashed>,
    /// The hash of the work tree.
    pub tree: Option<String>,
    pub commands: Vec<String>,
}

/// Record a step of a workflow. `malote workflow`, `gate` and `review` call this.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Step {
    pub feature: Option<String>,
    pub r#move: Move,
    pub stage: Option<String>,
    /// For an activation: the stages that count as open again.
    pub reopens: Vec<String>,
    pub particulars: Particulars,
}

#[derive(Clone, Serialize, Deserialize)]
struct Stepped {
    feature: Option<String>,
    r#move: Move,
    stage: Option<String>,
    reopens: Vec<String>,
    pass: Option<RecordId>,
    /// The id under which its particulars are erased.
    id: RecordId,
    particulars: Prose<Particulars>,
}

impl Fact for Stepped {
    const KIND: &'static str = "workflow.stepped";
}

fn pass_key(tree: &str, commands: &[String]) -> RecordId {
    RecordId::derived("gate pass", &(tree, commands))
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    requirement::fold(state, applied);
    // A device that was losing its right completes and passes nothing.
    for step in applied.entry.facts::<Stepped>().take(1).filter(|_| !applied.late) {
        let moves = matches!(step.r#move, Move::Activated | Move::Completed | Move::Skipped);
        if moves && state.view().get(CURRENT, ())?.is_none_or(|(last, _)| last < origin.order) {
            state.put(CURRENT, (), &(origin.order, step.feature.clone()));
        }
        let row = (origin.clone(), step.clone());
        match (step.r#move, step.pass) {
            (Move::Passed, Some(key)) => state.put(PASSES, key, &()),
            (Move::Failed, _) => state.put(FAILURES, origin.order, &row),
            _ => {}
        }
        // A step overrides all that an earlier one of its kind did, but tries at healing are counted.
        let kind = RecordId::derived("step", &(&step.stage, step.r#move, &step.reopens));
        let key = (&step.feature, kind, (step.r#move == Move::Healed).then_some(origin.order));
        let is_newest =
            state.view().get(STEPS, key)?.is_none_or(|(last, _)| last.order < origin.order);
        if step.stage.is_some() && is_newest {
            state.put(STEPS, key, &row);
        }
    }
    Ok(())
}

pub(super) fn describe(context: &Context<'_>, entry: &Entry) -> Result<Option<String>> {
    let language = context.language;
    let Some(step) = entry.facts::<Stepped>().next() else {
        return Ok(requirement::describe(language, entry));
    };
    let what = match step.r#move {
        Move::Activated => language.pick("activated", "ativou"),
        Move::Completed => language.pick("completed", "concluiu"),
        Move::Skipped => language.pick("skipped", "pulou"),
        Move::Forced => {
            language.pick("FORCED past the technical gate", "FORÇOU a passagem pelo gate técnico")
        }
        Move::Passed => language.pick("passed the technical gate", "passou no gate técnico"),
        Move::Failed => language.pick("was blocked by a gate", "foi barrado por um gate"),
        Move::Healed => language.pick("began a repair", "iniciou um reparo"),
        Move::Approved => language.pick("approved the gate", "aprovou o gate"),
        Move::ReviewPrepared => language.pick("began a review", "iniciou uma revisão"),
        Move::Reviewed => language.pick("gave a verdict", "deu um veredito"),
        Move::Unknown => return Ok(None),
    };
    let stage = step.stage.map(|stage| format!(" @{stage}")).unwrap_or_default();
    let feature = step.feature.map(|feature| say!(language, " of {feature}", " de {feature}"));
    Ok(Some(format!("workflow: {what}{stage}{}", feature.unwrap_or_default())))
}

fn record_workflow_step(
    _: &Context<'_>,
    writing: &mut Writing,
    step: Step,
) -> Result<Option<String>> {
    let Step { feature, r#move, stage, reopens, mut particulars } = step;
    if let Some(name) =
        feature.iter().chain(&stage).chain(&reopens).find(|name| !is_plain_name(name))
    {
        return Err(OpError::invalid(
            format!("{name:?}"),
            "must be up to 80 letters, digits and dashes",
        ));
    }
    // A compiler's first error and a test runner's summary both matter.
    if let Some(text) = particulars.text.as_mut().filter(|text| text.len() > LONGEST_ERROR) {
        *text = format!(
            "{}\n{}",
            fit::head(text, LONGEST_ERROR / 2),
            fit::tail(text, LONGEST_ERROR / 2)
        );
    }
    let pass = particulars.tree.as_ref().filter(|_| r#move == Move::Passed);
    let (pass, id) = (pass.map(|tree| pass_key(tree, &particulars.commands)), writing.new_id());
    let particulars = writing.text(id, &particulars);
    writing.fact(&Stepped {
        feature: feature.clone(),
        r#move,
        stage,
        reopens,
        pass,
        id,
        particulars,
    });
    Ok(feature)
}

/// Tell whether these commands have passed as a gate on this very tree, on any device, and have
/// not failed on it since.
#[derive(Deserialize, JsonSchema)]
struct HasGatePassed {
    tree: String,
    commands: Vec<String>,
}

fn has_gate_passed(context: &Context<'_>, input: HasGatePassed) -> Result<bool> {
    // A pass was recorded under its masked commands.
    let commands: Vec<_> =
        input.commands.iter().map(|it| context.caller.detector.mask(it).into_owned()).collect();
    for command in &commands {
        if super::evidence::has_passed(context, command, &input.tree)? == Some(false) {
            return Ok(false);
        }
    }
    Ok(context.view.get(PASSES, pass_key(&input.tree, &commands))?.is_some())
}

/// Get where the workflow stands, and each stage's contract. Only the `malote workflow` command moves it.
#[derive(Deserialize, JsonSchema)]
struct GetWorkflow {
    /// Defaults to the one that moved last; none is the project's own.
    feature: Option<String>,
    /// Defaults to true.
    contracts: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Workflow {
    #[serde(flatten)]
    progress: Progress,
    /// Whether its feature is the one that a call gets by default.
    moved_last: bool,
    /// The checkout on this device.
    root: Option<PathBuf>,
    /// The commands that must have passed on the present code before a task is done.
    required_evidence: Vec<String>,
    /// From that checkout's files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pipeline: Option<Pipeline>,
}

fn get_workflow(context: &Context<'_>, input: GetWorkflow) -> Result<Workflow> {
    let root = projects::checkout_here(context)?.map(|checkout| checkout.root);
    let pipeline = input.contracts.unwrap_or(true).then(|| {
        let root = root.clone();
        context.ask(&"pipeline", move |_| Pipeline::of(root.as_deref()))
    });
    let feature = input.feature.map(|name| Some(name).filter(|name| name != "none"));
    let progress = progress(context, feature)?;
    Ok(Workflow {
        moved_last: context.view.get(CURRENT, ())?.is_none_or(|(_, last)| last == progress.feature),
        progress,
        root,
        required_evidence: requirement::commands(context)?,
        pipeline: pipeline.flatten().transpose()?,
    })
}

/// List the failures of gates, in all features, newest first.
#[derive(Deserialize, JsonSchema)]
struct ListGateFailures {
    #[serde(flatten)]
    paging: Paging,
}

fn list_gate_failures(
    context: &Context<'_>,
    ListGateFailures { paging }: ListGateFailures,
) -> Result<Page<Failure>> {
    let scan = || context.view.scan(FAILURES, ());
    let rows = scan().backwards().after(paging.after()?.as_deref()).rows()?;
    paging.page(context, scan().rows()?.count() as u64, rows, |(origin, step)| {
        Failure::of(context, &origin, step)
    })
}
