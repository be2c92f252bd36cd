//! The brief: all that an agent needs in order to carry on, within a budget.
//!
//! Every read here is bounded, so but for one search a brief costs the same in any history.

mod budget;
mod envelope;
mod featured;
mod gather;
mod governing;
mod handoff;
mod handover;
mod json;
mod markdown;
mod preview;
pub(crate) mod quoting;
mod related;
mod sources;

use malote_store::Role;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use quoting::ago;

use crate::{
    OpError, Operation, Profile,
    context::Context,
    core::{Machine, Scope},
    error::Result,
    features::{
        history, served,
        tasks::{self, TaskRow},
        work,
    },
    input::Id,
    operation::Later,
};

const DEFAULT_CHARS: usize = 8000;
/// Clients cut what a hook injects at 10,000, and some notices may come before it.
const HOOK_BYTES: usize = 8800;
/// How many of each kind of thing are read.
const MOST_IN_MARKDOWN: usize = 10;
const MOST_IN_JSON: usize = 50;

pub(crate) fn operations() -> Vec<Operation> {
    let all = [
        Operation::act("get_resume_brief", Role::Observer, get_resume_brief)
            .naming_caller("agent")
            .daily(),
        Operation::act("preview_brief", Role::Observer, preview::preview_brief),
        Operation::read("compile_context", envelope::compile_context).naming_caller("agent"),
        Operation::read("get_handoff", handoff::get_handoff),
        Operation::read("get_handover", handover::get_handover),
    ];
    all.map(Operation::after_trails).into()
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Focus {
    /// Defaults to the task that you hold or were handed.
    task_id: Option<Id>,
    #[serde(default)]
    focus_mode: FocusMode,
}

impl Focus {
    fn task(&self, context: &Context<'_>) -> Result<Option<TaskRow>> {
        if self.focus_mode == FocusMode::Project && self.task_id.is_some() {
            return Err(OpError::invalid("taskId", "cannot be combined with focusMode project"));
        }
        self.task_id.as_ref().map(|id| tasks::find(context.view, id, "taskId")).transpose()
    }
}

/// Call this first. It tells where the work stands on every device: the task, the last
/// checkpoint, the next step, handoffs to you, and what needs attention.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetResumeBrief {
    #[serde(flatten)]
    focus: Focus,
    line_id: Option<String>,
    format: Option<Format>,
    /// Defaults to 8000.
    #[schemars(range(min = 500))]
    max_chars: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum FocusMode {
    #[default]
    Auto,
    Project,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    Markdown,
    Json,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Brief {
    Json(Box<json::JsonBrief>),
    Markdown(String),
}

fn write(
    context: &Context<'_>,
    by: &str,
    state: &gather::State,
    chars: usize,
    bytes: usize,
) -> Result<String> {
    let budget::Rendered { text, carried, .. } =
        markdown::outline(context, state).render_within(chars, bytes);
    served::note(
        context,
        by,
        &text,
        Some(carried),
        state.subject.as_ref().map(|task| task.id),
        state.effective().map(|checkpoint| checkpoint.id),
    )?;
    Ok(text)
}

pub(crate) fn for_hook(context: &Context<'_>) -> Result<String> {
    let mut state = gather::gather(context, None, None, FocusMode::Auto, MOST_IN_MARKDOWN)?;
    state.changes = history::since_last_look(context, MOST_IN_MARKDOWN)?.into();
    write(context, "hook", &state, DEFAULT_CHARS, HOOK_BYTES)
}

/// Runs a read that gathers a brief, with the search index if that has something to add.
pub(crate) fn consult<T: 'static>(
    machine: &mut Machine,
    scope: Scope,
    read: impl Fn(&Context<'_>) -> Result<T> + Send + 'static,
) -> Result<Later<T>> {
    let is_wanted = related::is_worth_searching(machine.store.view(scope.space))?;
    machine
        .with_index_if_ready(scope, is_wanted)?
        .then(machine, |machine, scope| machine.consult(scope, read))
}

fn get_resume_brief(
    machine: &mut Machine,
    scope: Scope,
    input: GetResumeBrief,
) -> Result<Later<Brief>> {
    consult(machine, scope, move |context| brief(context, &input))
}

fn brief(context: &Context<'_>, input: &GetResumeBrief) -> Result<Brief> {
    let by_profile =
        if context.caller.profile == Profile::Core { Format::Markdown } else { Format::Json };
    let format = input.format.unwrap_or(by_profile);
    let (most, room) = match format {
        Format::Markdown => (MOST_IN_MARKDOWN, context.room()),
        Format::Json => (MOST_IN_JSON, context.room() / 2),
    };
    let (task, line) = (
        input.focus.task(context)?,
        input.line_id.as_ref().map(|given| work::find_line(context, given)).transpose()?,
    );
    let mut state = gather::gather(context, task, line, input.focus.focus_mode, most)?;
    state.changes = history::since_last_look(context, most)?.into();
    let text =
        write(context, "get_resume_brief", &state, input.max_chars.unwrap_or(DEFAULT_CHARS), room)?;
    match format {
        Format::Markdown => Ok(Brief::Markdown(text)),
        Format::Json => Ok(Brief::Json(Box::new(json::brief(context, state, text)?))),
    }
}
