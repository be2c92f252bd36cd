//! A project's rule that no task is done until some commands have been seen to pass on the code.

use malote_api::{Code, OpError, Result, workflow::RequireEvidence};
use malote_base::Language;
use malote_store::{Applied, Entry, Fact, Projection, Prose, Table, View};
use serde::{Deserialize, Serialize};

use crate::{Context, Writing, context::ERASED, evidence};

/// By order; the last stands.
const RULES: Table<Required> = Table::new("workflow.required_evidence");

#[derive(Serialize, Deserialize)]
struct Required {
    /// None lifts the rule.
    commands: Option<Prose<Vec<String>>>,
    /// Whether they are the technical gate's.
    is_gate: bool,
}

impl Fact for Required {
    const KIND: &'static str = "owner.required_evidence";
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) {
    for rule in applied.entry.facts::<Required>().filter(|_| !applied.late) {
        state.put(RULES, applied.origin.order, &rule);
    }
}

pub(super) fn describe(language: Language, entry: &Entry) -> Option<String> {
    let words = match entry.facts::<Required>().next()?.commands {
        Some(_) => language.pick(
            "required evidence before a task is done",
            "passou a exigir evidência para concluir tarefas",
        ),
        None => language.pick("stopped requiring evidence", "deixou de exigir evidência"),
    };
    Some(words.to_owned())
}

fn rule(view: View<'_>) -> Result<Option<(Prose<Vec<String>>, bool)>> {
    Ok(view
        .scan(RULES, ())
        .backwards()
        .first()?
        .and_then(|rule| Some((rule.commands?, rule.is_gate))))
}

pub fn is_required(view: View<'_>) -> Result<bool> {
    Ok(rule(view)?.is_some())
}

/// A rule that cannot be read is listed as erased, so that it does not look lifted.
pub fn commands(context: &Context<'_>) -> Result<Vec<String>> {
    let Some((commands, _)) = rule(context.view)? else { return Ok(Vec::new()) };
    context.read_or(commands, || vec![ERASED.to_owned()])
}

pub fn require_evidence(
    _: &Context<'_>,
    writing: &mut Writing,
    input: RequireEvidence,
) -> Result<()> {
    let id = writing.new_id();
    let commands = (!input.commands.is_empty()).then(|| writing.text(id, &input.commands));
    writing.fact(&Required { commands, is_gate: input.is_gate });
    Ok(())
}

/// Refuses unless the last run of each required command on the caller's tree has passed.
pub(crate) fn check_done(context: &Context<'_>) -> Result<()> {
    let Some((commands, is_gate)) = rule(context.view)? else { return Ok(()) };
    let Some(commands) = context.view.read(commands)? else {
        return Err(OpError::new(
            Code::EvidenceRequired,
            "the project requires evidence before a task is done, and that rule cannot be read: \
             its text was erased, or has not reached this device",
            "Run `malote sync`. If it was erased, the person sets it again with `malote gate \
             require -- COMMAND`, or lifts it with `malote gate require --off`.",
        ));
    };
    let mut lacking = Vec::new();
    for command in commands {
        let passed =
            context.tree.map(|tree| evidence::has_passed(context, &command, tree)).transpose()?;
        lacking.extend((passed.flatten() != Some(true)).then_some(command));
    }
    if lacking.is_empty() {
        return Ok(());
    }
    let runs: Vec<_> = lacking.iter().map(|command| format!("`malote run -- {command}`")).collect();
    let runs = if is_gate { "`malote gate run`".to_owned() } else { runs.join(" and ") };
    let place = if context.tree.is_some() { "" } else { ", in a git work tree of the project" };
    Err(OpError::new(
        Code::EvidenceRequired,
        format!(
            "a task is done only once the code as it is now has passed {lacking:?}; run \
             {runs}{place}"
        ),
        "Then try again, with no edit in between. If the gate no longer runs that, the person \
         renews the rule with `malote gate require`.",
    ))
}

pub fn required(context: &Context<'_>, (): ()) -> Result<Vec<String>> {
    commands(context)
}
