//! A process that a hook leaves behind, to read what the hook could not: a long backlog, and the
//! last words and limit that a client writes after its last hook.
//!
//! The node could read them too, but only this has the client's variables, whose secrets must be
//! masked.

use std::{
    env, io,
    path::PathBuf,
    process::{Command, Stdio},
    time::Duration,
};

use malote_agents::{clients, transcripts::Transcript};
use malote_api::Home;
use malote_base::{BestEffort, Timestamp, platform::process::lead_group};
use serde::{Deserialize, Serialize};

use super::{
    rest::{self, Closing},
    spool,
};

/// For a client to finish writing.
const SETTLING: Duration = Duration::from_millis(700);
const LIFETIME: Duration = Duration::from_secs(15 * 60);

#[derive(Serialize, Deserialize)]
struct Errand {
    session: String,
    path: PathBuf,
    folder: PathBuf,
    agent: Option<String>,
    closing: Option<Closing>,
}

pub(super) fn start(
    transcript: Transcript,
    agent: Option<String>,
    closing: Option<Closing>,
) -> io::Result<()> {
    let Transcript { client, session, path, folder, .. } = transcript;
    let errand = serde_json::to_string(&Errand { session, path, folder, agent, closing })?;
    let mut command = Command::new(env::current_exe()?);
    command.args(["hook", client.name(), &errand, "--follow"]);
    // A client waits for its hook's output to close, and kills its hook's group when it ends.
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    lead_group(&mut command).spawn().map(drop)
}

pub fn run(client: &str, errand: &str) -> Option<()> {
    let Errand { session, path, folder, agent, closing } = serde_json::from_str(errand).ok()?;
    let client = clients::named(client)?;
    let transcript = Transcript { client, session, path, folder, modified: Timestamp::now() };
    let home = Home::from_environment().ok()?;
    std::thread::sleep(SETTLING);
    // One that the person has stopped stays so. The next hook, or `malote continue`, reads on.
    let is_closed = closing.is_none_or(|closing| closing.is_recorded);
    if !home.has_node() || (is_closed && !rest::has_unread(&home, &transcript)) {
        return None;
    }
    let reading = async {
        if spool::deliver(&home).await {
            rest::record(&home, &transcript, agent.as_deref(), closing, None, None)
                .await
                .best_effort();
        }
    };
    super::runtime()?.block_on(async { tokio::time::timeout(LIFETIME, reading).await.ok() })
}
