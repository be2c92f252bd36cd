//! Events that the node did not take in time. They wait in the data folder, masked, for the next
//! hook or command.

use std::{fs, io::Write, path::PathBuf, time::Instant};

use malote_node::{
    Activity, Client, Home, Moment, OpError, Profile, Timestamp, Workplace, detector_for,
    platform::WithMode,
};
use serde_json::json;

use super::payload::Event;

const MOST_EVENTS: usize = 500;

fn folder(home: &Home) -> PathBuf {
    home.path().join("spool")
}

/// Oldest first.
fn waiting(home: &Home) -> Vec<PathBuf> {
    let files = fs::read_dir(folder(home)).into_iter().flatten().flatten().map(|file| file.path());
    let mut files: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|ending| ending == "json")).collect();
    files.sort();
    files
}

/// Whether the same call may work later.
pub(super) fn is_passing(error: &OpError) -> bool {
    ["node_failed", "node_unresponsive", "storage_error", "sandboxed"]
        .contains(&error.code.as_str())
}

pub(super) fn keep(home: &Home, workplace: &Workplace, mut event: Event, deadline: Instant) {
    if event.activity.moment == Moment::Start || waiting(home).len() >= MOST_EVENTS {
        return;
    }
    event.activity = Activity {
        listening: false,
        at: Some(Timestamp::now()),
        branch: workplace.branch(),
        ..event.activity
    };
    // Only the node knows which parts are off, and no text is kept before the env files are read.
    match home.records_all(workplace).then(|| detector_for(home, workplace, Some(deadline))) {
        Some(Some(detector)) => {
            event.activity.mask(&detector);
            event.activity.files.retain(|path| detector.mask(path) == path.as_str());
        }
        _ => {
            event.activity =
                Activity { text: None, files: Vec::new(), ran: None, plan: None, ..event.activity }
        }
    }
    let write = || {
        let event = serde_json::to_value(&event)?;
        fs::DirBuilder::new().recursive(true).with_mode(0o700).create(folder(home))?;
        let mut file = tempfile::NamedTempFile::new_in(folder(home))?;
        file.write_all(event.to_string().as_bytes())?;
        file.persist(folder(home).join(format!(
            "{:016}-{}.json",
            Timestamp::now().0,
            std::process::id()
        )))?;
        std::io::Result::Ok(())
    };
    // On a full disk there is nowhere left to put it.
    let _ = write();
}

pub async fn deliver(home: &Home) {
    for file in waiting(home) {
        if let Some(event) =
            fs::read(&file).ok().and_then(|bytes| serde_json::from_slice::<Event>(&bytes).ok())
        {
            let client = Client::for_command(home.clone(), &event.folder, Profile::Core);
            if client
                .call(&event.agent, "record_activity", &json!(event.activity))
                .await
                .result
                .is_err_and(|error| is_passing(&error))
            {
                return;
            }
        }
        let _ = fs::remove_file(file);
    }
}
