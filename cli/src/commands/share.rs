use clap::Args;
use serde_json::{Value, json};

use crate::{
    outcome::{Result, shown},
    render::{DIM, GOOD, count, id, line, paint},
    session::Session,
};

#[derive(Args)]
pub struct Share {
    /// The line of work: its id, device, branch or device:branch
    line: String,
    /// The device that gets it: its name or id
    device: String,
}

/// On a device that is not sent the others' work, which would otherwise seem not to exist.
pub async fn why_work_is_missing(session: &Session) -> Option<String> {
    let status = session.reply("get_status", json!({})).await.result.ok()?;
    let name = line(&status["device"]["name"]);
    let name = shell_words::quote(&name);
    (status["withWork"] == false).then(|| {
        format!(
            "This device is not sent the others' work. There, `malote share LINE {name}` hands it \
             one line, and `malote devices set {name} --with-work` all."
        )
    })
}

fn describe(shared: &Value) -> String {
    let work = id(&shared["id"]);
    let device = line(&shared["device"]);
    if shared["created"] != true {
        return format!("{device} gets line {work} anyway.");
    }
    let snapshot = shared["snapshot"].as_object().map(|snapshot| {
        let number = |field: &str| snapshot[field].as_u64().unwrap_or(0);
        format!(
            "its snapshot of {} and {}",
            count(number("files"), "file", "files"),
            count(number("commits"), "unpushed commit", "unpushed commits")
        )
    });
    let trail = (shared["trail"] == true).then(|| "its trail so far, prompts included".to_owned());
    let parts = trail.into_iter().chain(snapshot).collect::<Vec<_>>().join(", and ");
    let mut text = format!("{} line {work} with {device}: {parts}.\n", paint(GOOD, "Shared"));
    if shared["tookUp"].is_string() {
        let source = id(&shared["tookUp"]);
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

impl Share {
    pub async fn run(self, session: &Session) -> Result {
        session.catch_up().await;
        let arguments = json!({ "lineId": self.line, "device": self.device });
        let shared = session.call("share_line", arguments).await?;
        let text = describe(&shared);
        shown(shared, text)
    }
}
