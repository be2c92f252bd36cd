use clap::Args;
use malote_api::{
    devices::GetStatus,
    work::sharing::{ShareLine, SharedLine},
};

use crate::{
    outcome::{Result, shown},
    render::{DIM, GOOD, count, id, line, paint},
    session::Session,
};

#[derive(Args)]
pub struct ShareCommand {
    /// The line of work: its id, device, branch or device:branch
    line: String,
    /// The device that gets it: its name or id
    device: String,
}

/// On a device that is not sent the others' work, which would otherwise seem not to exist.
pub async fn why_work_is_missing(session: &Session) -> Option<String> {
    let status = session.call_quietly(&GetStatus {}).await.ok()?;
    let name = line(&status.device.name);
    let name = shell_words::quote(&name);
    (!status.work.with_work).then(|| {
        format!(
            "This device is not sent the others' work. There, `malote share LINE {name}` hands it \
             one line, and `malote devices set {name} --with-work` all."
        )
    })
}

fn describe(shared: &SharedLine) -> String {
    let work = id(shared.id);
    let device = line(&shared.device);
    if !shared.created {
        return format!("{device} gets line {work} anyway.");
    }
    let snapshot = shared.snapshot.as_ref().map(|snapshot| {
        format!(
            "its snapshot of {} and {}",
            count(snapshot.files as u64, "file", "files"),
            count(snapshot.commits as u64, "unpushed commit", "unpushed commits")
        )
    });
    let trail = shared.trail.then(|| "its trail so far, prompts included".to_owned());
    let parts = trail.into_iter().chain(snapshot).collect::<Vec<_>>().join(", and ");
    let mut text = format!("{} line {work} with {device}: {parts}.\n", paint(GOOD, "Shared"));
    if let Some(source) = shared.took_up.map(id) {
        text += &format!(
            "It took up line {source}: those files go with it, and that trail does not.\n"
        );
    }
    let next = format_args!(
        "Later work there stays private until you share it again.\n\
         On {device}, `malote continue CLIENT --from {work}` takes it up."
    );
    text + &paint(DIM, next)
}

impl ShareCommand {
    pub async fn run(self, session: &Session) -> Result {
        session.catch_up().await;
        let shared = session.call(&ShareLine { line_id: self.line, device: self.device }).await?;
        let text = describe(&shared);
        shown(shared.json, text)
    }
}
