//! The whole project as one text, to paste into a chat that has no MCP.

use malote_api::{
    Result,
    brief::FocusMode,
    mail::{Delivery, MailMessage},
    tasks::Task,
};
use malote_records::{Context, mail, served};

use super::{gather, markdown};
use crate::standing::{Sample, in_hand::Asked, tasks};

const MOST_MESSAGES: usize = 25;
const MOST_OF_A_KIND: usize = 100;

/// What it has beyond a brief.
pub(super) struct ProjectLists {
    pub tasks: Sample<Task>,
    pub deliveries: Sample<Delivery>,
    pub messages: Sample<MailMessage>,
}

pub struct ProjectText {
    pub markdown: String,
    pub revision: u64,
    pub is_cut: bool,
}

/// In at most `chars` characters. `call` is the operation that gives it.
pub fn write(context: &Context<'_>, call: &'static str, chars: usize) -> Result<ProjectText> {
    let asked = Asked { mode: FocusMode::Project, ..Asked::default() };
    let state = gather::gather(context, asked, MOST_OF_A_KIND)?;
    let (total, messages) = mail::newest_first(context)?;
    let lists = ProjectLists {
        tasks: tasks::all(context, MOST_OF_A_KIND)?,
        deliveries: mail::latest_deliveries(context, MOST_MESSAGES)?.into(),
        messages: Sample { total, items: messages.take(MOST_MESSAGES).collect::<Result<_>>()? },
    };
    let rendered = markdown::whole_project(context, &state, &lists, call)
        .render_within(chars, context.room() / 2);
    served::note(
        context,
        call,
        &rendered.text,
        Some(rendered.carried),
        None,
        state.work.checkpoint.as_ref().map(|checkpoint| checkpoint.id),
    )?;
    let is_cut = !rendered.is_whole || state.work.checkpoints.left_out() > 0;
    Ok(ProjectText { markdown: rendered.text, revision: state.project.revision, is_cut })
}
