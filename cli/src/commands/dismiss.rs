use clap::Args;
use serde_json::json;

use crate::{
    outcome::{Result, shown},
    render::{DIM, GOOD, id, line, paint, who},
    session::Session,
};

#[derive(Args)]
pub struct Dismiss {
    /// The line of work: its id, device, branch or device:branch
    line: String,
    /// Open it again, also if Malote itself found it landed, dropped or outdated
    #[arg(long)]
    undo: bool,
}

impl Dismiss {
    pub async fn run(self, session: &Session) -> Result {
        session.catch_up().await;
        let arguments = json!({ "lineId": self.line, "undo": self.undo });
        let work = session.call("dismiss_line", arguments).await?;
        let place = if work["branch"].is_null() { &work["worktree"] } else { &work["branch"] };
        let short = id(&work["id"]);
        let name = format!("{short} ({}, {})", who(&work["agent"], &work["device"]), line(place));
        let text = match (self.undo, work["changed"] == true) {
            (false, true) => {
                let next = format_args!(
                    "No file was changed. Its snapshots expire in 30 days; \
                     `malote dismiss {short} --undo` takes this back."
                );
                format!("{} line {name}.\n{}", paint(GOOD, "Dismissed"), paint(DIM, next))
            }
            (false, false) => {
                format!("Line {name} is retired already: {}.", line(&work["retired"]["reason"]))
            }
            (true, true) => format!("Line {name} is open again."),
            (true, false) => format!("Line {name} is open already."),
        };
        shown(work, text)
    }
}
