use clap::Args;
use malote_api::work::retirement::DismissLine;

use crate::{
    outcome::{Result, shown},
    render::{DIM, GOOD, id, line, paint, who, word},
    session::Session,
};

#[derive(Args)]
pub struct DismissCommand {
    /// The line of work: its id, device, branch or device:branch
    line: String,
    /// Open it again, also if Malote itself found it landed, dropped or outdated
    #[arg(long)]
    undo: bool,
}

impl DismissCommand {
    pub async fn run(self, session: &Session) -> Result {
        session.catch_up().await;
        let done =
            session.call(&DismissLine { line_id: self.line.clone(), undo: self.undo }).await?;
        let (short, name) = match &done.line {
            Some(work) => {
                let short = id(work.id);
                let place = line(work.branch.as_ref().unwrap_or(&work.worktree));
                let name = format!("{short} ({}, {place})", who(&work.agent, &work.device));
                (short, name)
            }
            None => (line(&self.line), line(&self.line)),
        };
        let text = match (self.undo, done.changed) {
            (false, true) => {
                let next = format_args!(
                    "No file was changed. Its snapshots expire in 30 days; \
                     `malote dismiss {short} --undo` takes this back."
                );
                format!("{} line {name}.\n{}", paint(GOOD, "Dismissed"), paint(DIM, next))
            }
            (false, false) => {
                let retired = done.line.as_ref().and_then(|work| work.retired.as_ref());
                format!("Line {name} is retired already: {}.", word(retired.map(|it| it.reason)))
            }
            (true, true) => format!("Line {name} is open again."),
            (true, false) => format!("Line {name} is open already."),
        };
        shown(done.json, text)
    }
}
