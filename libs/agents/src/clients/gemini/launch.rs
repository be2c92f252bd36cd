//! Giving Gemini CLI the brief when it has no hooks. It takes none for one run, as it reads a
//! further file of settings only if root owns that. But it can import a session to go on from.

use std::io;

use malote_base::Timestamp;
use serde_json::json;

use crate::launch::Launch;

const FILE: &str = "brief.json";

/// At a terminal, it sends its first prompt before it has loaded the session.
pub fn takes_brief(launch: &Launch) -> bool {
    launch.has_flag(&["-p", "--prompt"])
        && !launch.has_flag(&["-r", "--resume", "--session-id", "--session-file"])
}

pub fn give_brief(brief: &str, launch: &mut Launch) -> io::Result<()> {
    // The tags keep it from being read back as the person's words, so none may end them early.
    let content = format!("<system-reminder>\n{}\n</system-reminder>", brief.replace('<', "&lt;"));
    let message =
        json!({ "id": "brief", "type": "user", "timestamp": Timestamp::now(), "content": content });
    let session = json!({ "sessionId": "brief", "projectHash": "brief", "messages": [message] });
    let file = launch.write(FILE, &session.to_string())?.join(FILE);
    launch.lent.extend(["--session-file".into(), file.into()]);
    Ok(())
}
