use std::env;

use clap::Args;
use malote_api::OpError;
use malote_doors::repair;
use serde_json::{Value, json};

use super::backup::{PASSPHRASE, switched_off};
use crate::{
    outcome::{Result, shown},
    render::{self, BAD, GOOD, WARN, items, line, paint},
    session::Session,
};

#[derive(Args)]
pub struct Repair {
    /// Read the passphrase of the newest backup from standard input
    #[arg(long)]
    decrypt: bool,
    /// Wait no longer for a peer or a backup that is out of reach, and count what is missing as lost
    #[arg(long)]
    accept_loss: bool,
}

/// None if that is nothing.
fn fetched(counts: &Value) -> Option<String> {
    let nouns = [("entry", "entries"), ("text", "texts"), ("file", "files")];
    let parts = nouns.into_iter().filter_map(|(one, many)| {
        Some(render::count(counts[many].as_u64().filter(|&count| count > 0)?, one, many))
    });
    Some(parts.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
}

fn listed(heading: String, lines: &Value) -> Option<String> {
    let lines: String = items(lines).iter().map(|it| format!("\n  {}", line(it))).collect();
    (!lines.is_empty()).then(|| heading + &lines)
}

fn describe(report: &Value) -> String {
    let kept = render::count(report["keptEntries"].as_u64().unwrap_or(0), "entry", "entries");
    let heading = match report["foundEarlier"] == true {
        true => "This goes on with an earlier repair, which found:",
        false => "The store was damaged:",
    };
    let found = listed(paint(WARN, heading), &report["faults"]);
    let is_damaged = found.is_some();
    let missing = listed(paint(WARN, "Still missing:"), &report["missing"]).map(|list| {
        list + "\nRun `malote repair` again when all is within reach, or give up with --accept-loss."
    });
    let lost = listed(paint(BAD, "Lost:"), &report["lost"]);
    let verdict = match (missing.is_some() || lost.is_some(), report["mayHaveLostMore"] == true) {
        (true, false) => None,
        (true, true) => Some("The unreadable part may have had later entries too.".into()),
        (false, true) => Some(
            "Nothing is known to be lost, but the unreadable part may have had the only copy of recent work. Check `malote log`.".into(),
        ),
        (false, false) => is_damaged.then(|| paint(GOOD, "No entry, text or file was lost.")),
    };
    let local = "This device's own notes may have gaps, such as its audit log. Its unused tickets are void.";
    let parts = [
        Some(match found {
            Some(found) => format!("{found}\nKept {kept}."),
            None => format!(
                "{} {kept}; nothing needed to be set aside.",
                paint(GOOD, "The store is sound:")
            ),
        }),
        fetched(&report["fromBackup"])
            .map(|it| format!("Fetched {it} from backup {}.", line(&report["backupId"]))),
        fetched(&report["fromPeers"]).map(|it| format!("Fetched {it} from peers.")),
        missing,
        lost,
        verdict,
        (report["lostLocalRows"] == true).then(|| local.into()),
        report["setAside"].is_string().then(|| {
            format!(
                "The old files are in {}. Delete that when you no longer need it.",
                line(&report["setAside"])
            )
        }),
    ];
    let lines = parts.into_iter().flatten().chain(items(&report["advice"]).iter().map(line));
    lines.collect::<Vec<_>>().join("\n") + &switched_off(&report["switchedOff"], "in what was lost")
}

/// Why not every peer is level with this device, if so.
async fn sync(session: &Session) -> Option<String> {
    match session.call_with_progress("sync_now", json!({})).await {
        Ok(synced) => Some(render::joined(&synced["unreachable"]))
            .filter(|names| !names.is_empty())
            .map(|names| format!("Not reached: {names}.")),
        Err(error) => Some(format!("The peers have not been heard: {error}.")),
    }
}

impl Repair {
    pub async fn run(self, session: &Session) -> Result {
        let passphrase = match self.decrypt {
            true => Some(session.secret("Passphrase")?),
            false => env::var(PASSPHRASE).ok().filter(|text| !text.is_empty()),
        };
        // As the node trims the one that a backup is made with.
        let is_blank = |letter: char| letter.is_whitespace() || letter == '\u{feff}';
        let passphrase = passphrase.map(|text| text.trim_matches(is_blank).to_owned());
        let repair = repair::Repair::begin(&session.home, passphrase).await?;
        let needs_peers = repair.needs_peers();
        let unheard = if needs_peers { sync(session).await } else { None };
        let report = repair.end(unheard.is_none(), self.accept_loss).await?;
        let mut report = serde_json::to_value(report).map_err(OpError::internal)?;
        // The node starts again, and passes on what was written anew.
        match needs_peers && unheard.is_none() {
            true => drop(sync(session).await),
            false => drop(session.call("get_status", json!({})).await?),
        }
        if let Some(advice) = report["advice"].as_array_mut() {
            advice.extend(unheard.map(Value::from));
        }
        let text = describe(&report);
        shown(report, text)
    }
}
