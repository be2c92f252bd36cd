//! The brief: all that an agent needs in order to carry on, within a budget.
//!
//! Every read here is bounded, so a brief costs the same in any history.

mod budget;
mod gather;
mod json;
mod markdown;
mod quoting;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use quoting::ago;

use crate::{
    OpError, Operation, Profile, context::Context, error::Result, features::tasks, fit, input::Id,
};

const DEFAULT_CHARS: usize = 8000;
/// How many of each kind of thing are read.
const MOST_IN_MARKDOWN: usize = 10;
const MOST_IN_JSON: usize = 50;

pub(crate) fn operations() -> Vec<Operation> {
    vec![Operation::read("get_resume_brief", get_resume_brief).naming_caller("agent").daily()]
}

/// Call this first. It tells where the work stands on every device: the task, the last
/// checkpoint, the next step, handoffs to you, and what needs attention.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetResumeBrief {
    /// Defaults to the task that you hold or were handed.
    task_id: Option<Id>,
    #[serde(default)]
    focus_mode: FocusMode,
    format: Option<Format>,
    /// Defaults to 8000.
    #[schemars(range(min = 500))]
    max_chars: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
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

fn get_resume_brief(context: &Context<'_>, input: GetResumeBrief) -> Result<Brief> {
    if input.focus_mode == FocusMode::Project && input.task_id.is_some() {
        return Err(OpError::invalid("taskId", "cannot be combined with focusMode project"));
    }
    let asked = input.task_id.map(|id| tasks::find(context.view, &id, "taskId")).transpose()?;
    let by_profile =
        if context.caller.profile == Profile::Core { Format::Markdown } else { Format::Json };
    let (most, room) = match input.format.unwrap_or(by_profile) {
        Format::Markdown => (MOST_IN_MARKDOWN, context.room()),
        Format::Json => (MOST_IN_JSON, context.room() / 2),
    };
    let state = gather::gather(context, asked, input.focus_mode, most)?;
    let outline = markdown::outline(context, &state);

    // The door counts bytes, and a character can take several.
    let mut chars = input.max_chars.unwrap_or(DEFAULT_CHARS).min(room);
    let mut text = outline.render(chars);
    while fit::weight(&text) > room {
        chars = chars * 3 / 4;
        text = outline.render(chars);
    }
    match input.format.unwrap_or(by_profile) {
        Format::Markdown => Ok(Brief::Markdown(text)),
        Format::Json => Ok(Brief::Json(Box::new(json::brief(context, state, text)?))),
    }
}
