//! The whole project as one text, to paste into a chat that has no MCP.

use malote_api::{
    Result,
    brief::{FocusMode, GetHandoff, HandoffText},
    mail::{Delivery, Message},
    tasks::{Task, TaskStatus},
};
use malote_records::{
    Context, mail, served,
    tasks::{self, TaskShelf},
};

use super::{
    gather::{self, Sample},
    markdown,
};

const DEFAULT_CHARS: usize = 20_000;
const MOST_MESSAGES: usize = 25;
const MOST_OF_A_KIND: usize = 100;

/// What a handoff has beyond a brief.
pub(super) struct HandoffMail {
    pub tasks: Sample<Task>,
    pub deliveries: Sample<Delivery>,
    pub messages: Sample<Message>,
}

pub fn get_handoff(context: &Context<'_>, input: GetHandoff) -> Result<HandoffText> {
    let state = gather::gather(context, None, None, FocusMode::Project, MOST_OF_A_KIND)?;
    let mut listed = Vec::new();
    for status in [
        TaskStatus::InProgress,
        TaskStatus::InReview,
        TaskStatus::Blocked,
        TaskStatus::Todo,
        TaskStatus::Done,
        TaskStatus::Cancelled,
    ] {
        listed.extend(tasks::newest_on(
            context,
            TaskShelf::Status(status),
            MOST_OF_A_KIND - listed.len(),
        )?);
    }
    let (total, messages) = mail::newest_first(context)?;
    let mail = HandoffMail {
        tasks: Sample { total: TaskShelf::All.count(context.view)?, items: listed },
        deliveries: mail::latest_deliveries(context, MOST_MESSAGES)?.into(),
        messages: Sample { total, items: messages.take(MOST_MESSAGES).collect::<Result<_>>()? },
    };
    let rendered = markdown::handoff(context, &state, &mail)
        .render_within(input.max_chars.unwrap_or(DEFAULT_CHARS), context.room() / 2);
    served::note(
        context,
        "get_handoff",
        &rendered.text,
        Some(rendered.carried),
        None,
        state.effective().map(|checkpoint| checkpoint.id),
    )?;
    let truncated =
        !rendered.is_whole || state.checkpoints.total > state.checkpoints.items.len() as u64;
    Ok(HandoffText {
        markdown: rendered.text,
        revision: state.project.revision,
        truncated,
        generated_at: context.now,
    })
}
