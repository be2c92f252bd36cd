//! The brief: all that an agent needs in order to carry on, within a budget.
//!
//! Every read here is bounded, so but for one search a brief costs the same in any history.

mod budget;
mod excerpt;
pub mod gather;
pub mod handover;
mod item;
mod markdown;
pub mod related;
pub mod whole_project;

use gather::BriefState;
use malote_api::{
    Op, OpError, Profile, Result,
    brief::{Brief, BriefFormat, Focus, FocusMode, GetResumeBrief},
    memory::JsonObject,
};
use malote_records::{Context, served, tasks, work};
use malote_store::RecordId;

use crate::{history, standing::in_hand::Asked};

pub const DEFAULT_CHARS: usize = 8000;
/// Clients cut what a hook injects at 10,000, and some notices may come before it.
const HOOK_BYTES: usize = 8800;
/// For a session with nothing to take over. With those notices it stays within 1,200.
const NOTE_BYTES: usize = 1000;
/// How many of each kind of thing are read.
const MOST_IN_MARKDOWN: usize = 10;
const MOST_IN_JSON: usize = 50;

/// Gives a brief, and its Markdown, as data.
pub type BriefAsJson = fn(&Context<'_>, BriefState, String) -> Result<JsonObject>;

pub fn asked(context: &Context<'_>, focus: &Focus) -> Result<Asked> {
    if focus.focus_mode == FocusMode::Project && focus.task_id.is_some() {
        return Err(OpError::invalid("taskId", "cannot be combined with focusMode project"));
    }
    let task = focus.task_id.as_ref().map(|id| tasks::find(context.view, id, "taskId"));
    Ok(Asked { task: task.transpose()?, mode: focus.focus_mode, ..Asked::default() })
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
        state.work.subject.as_ref().map(|task| task.id),
        state.work.checkpoint.as_ref().map(|checkpoint| checkpoint.id),
    )?;
    Ok(text)
}

/// What a session is told when it starts, or when it is `compacted`. A new one with nothing to take
/// over gets only a note.
pub fn for_hook(context: &Context<'_>, compacted: Option<RecordId>) -> Result<String> {
    let asked = Asked { session: compacted, ..Asked::default() };
    let mut state = gather::gather(context, asked, MOST_IN_MARKDOWN)?;
    let has_work = state.tasks.held.total > 0
        || state.mail.handoffs().total > 0
        || state.work.featured.iter().any(|featured| featured.awaits_reader(context.now));
    if compacted.is_none() && !has_work {
        let note = markdown::start_note(context, &state).render_within(NOTE_BYTES, NOTE_BYTES);
        served::note(context, "hook", &note.text, None, None, None)?;
        return Ok(note.text);
    }
    state.changes = history::since_last_look(context, MOST_IN_MARKDOWN)?.into();
    write(context, "hook", &state, DEFAULT_CHARS, HOOK_BYTES)
}

/// What a brief is made of, and its Markdown.
fn compose(
    context: &Context<'_>,
    input: &GetResumeBrief,
    most: usize,
    bytes: usize,
) -> Result<(BriefState, String)> {
    let asked = asked(context, &input.focus)?;
    let line = input.line_id.as_ref().map(|given| work::find_line(context, given)).transpose()?;
    let mut state = gather::gather(context, Asked { line, ..asked }, most)?;
    state.changes = history::since_last_look(context, most)?.into();
    let chars = input.max_chars.unwrap_or(DEFAULT_CHARS);
    let text = write(context, GetResumeBrief::NAME, &state, chars, bytes)?;
    Ok((state, text))
}

pub fn in_markdown(context: &Context<'_>, input: &GetResumeBrief) -> Result<Brief> {
    let (_, text) = compose(context, input, MOST_IN_MARKDOWN, context.room())?;
    Ok(Brief::Markdown(text))
}

/// In the format that is asked for, or else in that of the caller's profile.
pub fn brief(context: &Context<'_>, input: &GetResumeBrief, as_json: BriefAsJson) -> Result<Brief> {
    let by_profile = match context.caller.profile {
        Profile::Core => BriefFormat::Markdown,
        _ => BriefFormat::Json,
    };
    match input.format.unwrap_or(by_profile) {
        BriefFormat::Markdown => in_markdown(context, input),
        BriefFormat::Json => {
            let (state, text) = compose(context, input, MOST_IN_JSON, context.room() / 2)?;
            as_json(context, state, text).map(Brief::Json)
        }
    }
}
