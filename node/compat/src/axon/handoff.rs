//! `get_handoff`: the whole project as one text.

use malote_api::{Op, Result};
use malote_records::Context;
use malote_store::Timestamp;
use malote_views::brief::whole_project;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const DEFAULT_CHARS: usize = 20_000;

/// Get the whole project as Markdown, to paste into a chat that has no MCP.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetHandoff {
    /// Defaults to 20000.
    #[schemars(range(min = 2000))]
    max_chars: Option<usize>,
}

impl Op for GetHandoff {
    const NAME: &str = "get_handoff";
    type Output = HandoffText;
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HandoffText {
    markdown: String,
    revision: u64,
    truncated: bool,
    generated_at: Timestamp,
}

pub fn get_handoff(context: &Context<'_>, input: GetHandoff) -> Result<HandoffText> {
    let chars = input.max_chars.unwrap_or(DEFAULT_CHARS);
    let text = whole_project::write(context, GetHandoff::NAME, chars)?;
    Ok(HandoffText {
        markdown: text.markdown,
        revision: text.revision,
        truncated: text.is_cut,
        generated_at: context.now,
    })
}
