//! The brief: all that an agent needs in order to carry on, within a budget.
//!
//! Every read here is bounded, so but for one search a brief costs the same in any history.

mod budget;
pub mod envelope;
mod featured;
mod gather;
mod governing;
pub mod handoff;
pub mod handover;
mod json;
mod markdown;
pub mod related;
mod sources;

use gather::BriefState;
use malote_api::{
    OpError, Profile, Result,
    brief::{Brief, BriefFormat, Focus, FocusMode, GetResumeBrief},
};
use malote_records::{
    Context, served,
    tasks::{self, TaskRow},
    work,
};

use crate::history;

const DEFAULT_CHARS: usize = 8000;
/// Clients cut what a hook injects at 10,000, and some notices may come before it.
const HOOK_BYTES: usize = 8800;
/// How many of each kind of thing are read.
const MOST_IN_MARKDOWN: usize = 10;
const MOST_IN_JSON: usize = 50;

fn focused_task(focus: &Focus, context: &Context<'_>) -> Result<Option<TaskRow>> {
    if focus.focus_mode == FocusMode::Project && focus.task_id.is_some() {
        return Err(OpError::invalid("taskId", "cannot be combined with focusMode project"));
    }
    focus.task_id.as_ref().map(|id| tasks::find(context.view, id, "taskId")).transpose()
}

fn write(
    context: &Context<'_>,
    by: &str,
    state: &BriefState,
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

pub fn for_hook(context: &Context<'_>) -> Result<String> {
    let mut state = gather::gather(context, None, None, FocusMode::Auto, MOST_IN_MARKDOWN)?;
    state.changes = history::since_last_look(context, MOST_IN_MARKDOWN)?.into();
    write(context, "hook", &state, DEFAULT_CHARS, HOOK_BYTES)
}

pub fn brief(context: &Context<'_>, input: &GetResumeBrief) -> Result<Brief> {
    let by_profile = if context.caller.profile == Profile::Core {
        BriefFormat::Markdown
    } else {
        BriefFormat::Json
    };
    let format = input.format.unwrap_or(by_profile);
    let (most, room) = match format {
        BriefFormat::Markdown => (MOST_IN_MARKDOWN, context.room()),
        BriefFormat::Json => (MOST_IN_JSON, context.room() / 2),
    };
    let task = focused_task(&input.focus, context)?;
    let line = input.line_id.as_ref().map(|given| work::find_line(context, given)).transpose()?;
    let mut state = gather::gather(context, task, line, input.focus.focus_mode, most)?;
    state.changes = history::since_last_look(context, most)?.into();
    let text =
        write(context, "get_resume_brief", &state, input.max_chars.unwrap_or(DEFAULT_CHARS), room)?;
    match format {
        BriefFormat::Markdown => Ok(Brief::Markdown(text)),
        BriefFormat::Json => Ok(Brief::Json(Box::new(json::brief(context, state, text)?))),
    }
}
