use clap::Args;
use serde_json::json;

use crate::{
    outcome::{Result, shown},
    render::{self, BOLD, paint},
    session::Session,
};

#[derive(Args)]
pub struct Resume {
    /// The task to focus on [default: the one you hold or were handed]
    task: Option<String>,
    /// The brief's budget, in characters [default: 8000]
    #[arg(long)]
    max_chars: Option<u64>,
}

impl Resume {
    pub async fn run(self, session: &Session) -> Result {
        let format = if session.global.json { "json" } else { "markdown" };
        let brief = session
            .call(
                "get_resume_brief",
                json!({ "taskId": self.task, "maxChars": self.max_chars, "format": format }),
            )
            .await?;
        let styled =
            |line: &str| if line.starts_with('#') { paint(BOLD, line) } else { line.to_owned() };
        let text = render::lines(brief.as_str().unwrap_or_default())
            .lines()
            .map(styled)
            .collect::<Vec<_>>()
            .join("\n");
        shown(brief, text)
    }
}
