use std::env;

use clap::Args;
use malote_api::{
    devices::{GetStatus, SyncNow},
    operation::to_json,
};
use malote_base::BestEffort;
use malote_doors::repair::{self, Fetched, RepairReport};

use super::backup::{PASSPHRASE, switched_off};
use crate::{
    outcome::{Result, shown},
    render::{self, BAD, GOOD, WARN, joined, line, optional, paint},
    session::Session,
};

#[derive(Args)]
pub struct RepairCommand {
    /// Read the passphrase of the newest backup from standard input
    #[arg(long)]
    decrypt: bool,
    /// Wait no longer for a peer or a backup that is out of reach, and count what is missing as
    /// lost
    #[arg(long)]
    accept_loss: bool,
}

/// None if that is nothing.
fn fetched(counts: &Fetched) -> Option<String> {
    let parts = [
        (counts.entries, "entry", "entries"),
        (counts.texts as u64, "text", "texts"),
        (counts.files as u64, "file", "files"),
    ];
    let parts = parts.into_iter().filter(|(number, ..)| *number > 0);
    let text = joined(parts.map(|(number, one, many)| render::count(number, one, many)));
    (!text.is_empty()).then_some(text)
}

fn listed(heading: String, lines: &[String]) -> Option<String> {
    let lines: String = lines.iter().map(|it| format!("\n  {}", line(it))).collect();
    (!lines.is_empty()).then(|| heading + &lines)
}

fn describe(report: &RepairReport) -> String {
    let kept = render::count(report.kept_entries, "entry", "entries");
    let heading = match report.found_earlier {
        true => "This goes on with an earlier repair, which found:",
        false => "The store was damaged:",
    };
    let found = listed(paint(WARN, heading), &report.faults);
    let is_damaged = found.is_some();
    let missing = listed(paint(WARN, "Still missing:"), &report.missing).map(|list| {
        list + "\nRun `malote repair` again when all is within reach, or give up with \
            --accept-loss."
    });
    let lost = listed(paint(BAD, "Lost:"), &report.lost);
    let verdict = match (missing.is_some() || lost.is_some(), report.may_have_lost_more) {
        (true, false) => None,
        (true, true) => Some("The unreadable part may have had later entries too.".into()),
        (false, true) => Some(
            "Nothing is known to be lost, but the unreadable part may have had the only copy of \
             recent work. Check `malote log`."
                .into(),
        ),
        (false, false) => is_damaged.then(|| paint(GOOD, "No entry, text or file was lost.")),
    };
    let local = "This device's own notes may have gaps, such as its audit log. Its unused tickets \
        are void.";
    let parts = [
        Some(match found {
            Some(found) => format!("{found}\nKept {kept}."),
            None => format!(
                "{} {kept}; nothing needed to be set aside.",
                paint(GOOD, "The store is sound:")
            ),
        }),
        fetched(&report.from_backup)
            .map(|it| format!("Fetched {it} from backup {}.", optional(&report.backup_id))),
        fetched(&report.from_peers).map(|it| format!("Fetched {it} from peers.")),
        missing,
        lost,
        verdict,
        report.lost_local_rows.then(|| local.into()),
        report.set_aside.as_deref().map(render::path).map(|folder| {
            format!("The old files are in {folder}. Delete that when you no longer need it.")
        }),
    ];
    let lines = parts.into_iter().flatten().chain(report.advice.iter().map(|it| line(it)));
    lines.collect::<Vec<_>>().join("\n") + &switched_off(&report.switched_off, "in what was lost")
}

/// Why not every peer is level with this device, if so.
async fn sync(session: &Session) -> Option<String> {
    match session.call_with_progress(&SyncNow {}).await {
        Ok(synced) => Some(joined(&synced.unreachable))
            .filter(|names| !names.is_empty())
            .map(|names| format!("Not reached: {names}.")),
        Err(error) => Some(format!("The peers have not been heard: {error}.")),
    }
}

impl RepairCommand {
    pub async fn run(self, session: &Session) -> Result {
        let passphrase = match self.decrypt {
            true => Some(session.secret("Passphrase")?),
            false => env::var(PASSPHRASE).ok().filter(|text| !text.is_empty()),
        };
        // As the node trims the one that a backup is made with.
        let is_blank = |letter: char| letter.is_whitespace() || letter == '\u{feff}';
        let passphrase = passphrase.map(|text| text.trim_matches(is_blank).to_owned());
        let repair = repair::RunningRepair::begin(&session.home, passphrase).await?;
        let needs_peers = repair.needs_peers();
        let unheard = if needs_peers { sync(session).await } else { None };
        let mut report = repair.end(unheard.is_none(), self.accept_loss).await?;
        // The node starts again, and passes on what was written anew.
        match needs_peers && unheard.is_none() {
            true => session.call_with_progress(&SyncNow {}).await.best_effort(),
            false => drop(session.call(&GetStatus {}).await?),
        }
        report.advice.extend(unheard);
        shown(to_json(&report)?, describe(&report))
    }
}
