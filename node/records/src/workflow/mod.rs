//! What happened in each feature's workflow, as signed steps. They merge as a union, and a
//! workflow's state is read from them in total order.

mod progress;
pub mod requirement;

use malote_api::{
    OpError, Result,
    page::ListPage,
    pipeline::{Pipeline, is_plain_name},
    workflow::{
        GateFailure, GetWorkflow, HasGatePassed, ListGateFailures, RecordWorkflowStep, StepDetails,
        Workflow, WorkflowMove, WorkflowProgress,
    },
};
use malote_base::{fit, say};
use malote_store::{Applied, Entry, Fact, Order, Origin, Projection, Prose, RecordId, Table};
pub use progress::read as progress;
pub(crate) use requirement::check_done;
pub use requirement::{commands as required_commands, is_required};
use serde::{Deserialize, Serialize};

use crate::{Context, Writing, evidence, projects};

/// By feature and kind of step: the last of each kind, and every try at healing.
const STEPS: Table<(Origin, WorkflowStepped)> = Table::new("workflow.steps");
/// By order, of all features.
const FAILURES: Table<(Origin, WorkflowStepped)> = Table::new("workflow.failures");
/// The last entry that moved any workflow, and its feature.
const CURRENT: Table<(Order, Option<String>)> = Table::new("workflow.current");
/// By the hash of a tree and the commands that passed on it.
const PASSES: Table<()> = Table::new("workflow.passes");
const LONGEST_ERROR: usize = 8000;

#[derive(Clone, Serialize, Deserialize)]
struct WorkflowStepped {
    feature: Option<String>,
    r#move: WorkflowMove,
    stage: Option<String>,
    reopens: Vec<String>,
    pass: Option<RecordId>,
    /// The id under which its particulars are erased.
    id: RecordId,
    particulars: Prose<StepDetails>,
}

impl Fact for WorkflowStepped {
    const KIND: &'static str = "workflow.stepped";
}

fn pass_key(tree: &str, commands: &[String]) -> RecordId {
    RecordId::derived("gate pass", &(tree, commands))
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    requirement::fold(state, applied);
    // A device that was losing its right completes and passes nothing.
    for step in applied.entry.facts::<WorkflowStepped>().take(1).filter(|_| !applied.late) {
        let moves = matches!(
            step.r#move,
            WorkflowMove::Activated | WorkflowMove::Completed | WorkflowMove::Skipped
        );
        if moves && state.view().get(CURRENT, ())?.is_none_or(|(last, _)| last < origin.order) {
            state.put(CURRENT, (), &(origin.order, step.feature.clone()));
        }
        let row = (origin.clone(), step.clone());
        match (step.r#move, step.pass) {
            (WorkflowMove::Passed, Some(key)) => state.put(PASSES, key, &()),
            (WorkflowMove::Failed, _) => state.put(FAILURES, origin.order, &row),
            _ => {}
        }
        // A step overrides all that an earlier one of its kind did, but tries at healing are
        // counted.
        let kind = RecordId::derived("step", &(&step.stage, step.r#move, &step.reopens));
        let key =
            (&step.feature, kind, (step.r#move == WorkflowMove::Healed).then_some(origin.order));
        let is_newest =
            state.view().get(STEPS, key)?.is_none_or(|(last, _)| last.order < origin.order);
        if step.stage.is_some() && is_newest {
            state.put(STEPS, key, &row);
        }
    }
    Ok(())
}

pub fn describe(context: &Context<'_>, entry: &Entry) -> Result<Option<String>> {
    let language = context.language;
    let Some(step) = entry.facts::<WorkflowStepped>().next() else {
        return Ok(requirement::describe(language, entry));
    };
    let what = match step.r#move {
        WorkflowMove::Activated => language.pick("activated", "ativou"),
        WorkflowMove::Completed => language.pick("completed", "concluiu"),
        WorkflowMove::Skipped => language.pick("skipped", "pulou"),
        WorkflowMove::Forced => {
            language.pick("FORCED past the technical gate", "FORÇOU a passagem pelo gate técnico")
        }
        WorkflowMove::Passed => {
            language.pick("passed the technical gate", "passou no gate técnico")
        }
        WorkflowMove::Failed => language.pick("was blocked by a gate", "foi barrado por um gate"),
        WorkflowMove::Healed => language.pick("began a repair", "iniciou um reparo"),
        WorkflowMove::Approved => language.pick("approved the gate", "aprovou o gate"),
        WorkflowMove::ReviewPrepared => language.pick("began a review", "iniciou uma revisão"),
        WorkflowMove::Reviewed => language.pick("gave a verdict", "deu um veredito"),
        WorkflowMove::Unknown => return Ok(None),
    };
    let stage = step.stage.map(|stage| format!(" @{stage}")).unwrap_or_default();
    let feature = step.feature.map(|feature| say!(language, " of {feature}", " de {feature}"));
    Ok(Some(format!("workflow: {what}{stage}{}", feature.unwrap_or_default())))
}

pub fn record_workflow_step(
    _: &Context<'_>,
    writing: &mut Writing,
    step: RecordWorkflowStep,
) -> Result<Option<String>> {
    let RecordWorkflowStep { feature, r#move, stage, reopens, mut particulars } = step;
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
    let pass = particulars.tree.as_ref().filter(|_| r#move == WorkflowMove::Passed);
    let pass = pass.map(|tree| pass_key(tree, &particulars.commands));
    let id = writing.new_id();
    let particulars = writing.text(id, &particulars);
    writing.fact(&WorkflowStepped {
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

pub fn has_gate_passed(context: &Context<'_>, input: HasGatePassed) -> Result<bool> {
    // A pass was recorded under its masked commands.
    let commands: Vec<_> =
        input.commands.iter().map(|it| context.caller.detector.mask(it).into_owned()).collect();
    for command in &commands {
        if evidence::has_passed(context, command, &input.tree)? == Some(false) {
            return Ok(false);
        }
    }
    Ok(context.view.get(PASSES, pass_key(&input.tree, &commands))?.is_some())
}

pub fn get_workflow(context: &Context<'_>, input: GetWorkflow) -> Result<Workflow> {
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

pub fn list_gate_failures(
    context: &Context<'_>,
    ListGateFailures { paging }: ListGateFailures,
) -> Result<ListPage<GateFailure>> {
    let scan = || context.view.scan(FAILURES, ());
    let rows = scan().backwards().after(paging.after()?.as_deref()).rows()?;
    paging.page(context, scan().rows()?.count() as u64, rows, |(origin, step)| {
        progress::failure_of(context, &origin, step)
    })
}

pub fn recorded_step(context: &Context<'_>, feature: Option<String>) -> Result<WorkflowProgress> {
    progress(context, Some(feature))
}
