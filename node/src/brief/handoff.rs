//! The whole project as one text, to paste into a chat that has no MCP.

use malote_store::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    FocusMode,
    gather::{self, Part},
    markdown,
};
use crate::{
    context::Context,
    error::Result,
    features::{
        mail::{self, Delivery, Message},
        served,
        tasks::{self, Shelf, Status, Task},
    },
};

const DEFAULT_CHARS: usize = 20_000;
const MOST_MESSAGES: usize = 25;
const MOST_OF_A_KIND: usize = 100;

/// What a handoff has beyond a brief.
pub(super) struct Mail {
    pub tasks: Part<Task>,
    pub deliveries: Part<Delivery>,
    pub messages: Part<Message>,
}

/// Get the whole project as Markdown, to paste into a chat that has no MCP.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetHandoff {
    /// Defaults to 20000.
    #[schemars(range(min = 2000))]
    max_chars: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Handoff {
    markdown: String,
    revision: u64,
    truncated: bool,
    generated_at: Timestamp,
}

pub(super) fn get_handoff(context: &Context<'_>, input: GetHandoff) -> Result<Handoff> {
    let state = gather::gather(context, None, None, FocusMode::Project, MOST_OF_A_KIND)?;
    let mut listed = Vec::new();
    for status in [
        Status::InProgress,
        Status::InReview,
        Status::Blocked,
        Status::Todo,
        Status::Done,
        Status::Cancelled,
    ] {
        listed.extend(tasks::newest_on(
            context,
            Shelf::Status(status),
            MOST_OF_A_KIND - listed.len(),
        )?);
    }
    let (total, messages) = mail::newest_first(context)?;
    let mail = Mail {
        tasks: Part { total: Shelf::All.count(context.view)?, items: listed },
        deliveries: mail::latest_deliveries(context, MOST_MESSAGES)?.into(),
        messages: Part { total, items: messages.take(MOST_MESSAGES).collect::<Result<_>>()? },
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
    Ok(Handoff {
        markdown: rendered.text,
        revision: state.project.revision,
        truncated,
        generated_at: context.now,
    })
}
