//! Where `malote run` leaves its record in a client's sandbox, for the next hook to deliver.
//!
//! A command there can write only in the project, so the folder is in the work tree, hidden from
//! git, until it is empty. A record is sealed with the device's key: one that came with a clone
//! or a snapshot must not become this device's own observation.

use std::{fs, io, path::Path};

use malote_api::{Client, Home, detector_for, evidence::RecordRun};
use malote_base::BestEffort;
use malote_worktree::{OUTBOX, Workplace};
use serde::{Deserialize, Serialize};

use super::spool;

#[derive(Serialize, Deserialize)]
struct PendingRun {
    /// If the command was given one.
    agent: Option<String>,
    run: RecordRun,
}

/// From the workplace's folder up to its work tree's root.
fn folders(workplace: &Workplace) -> impl Iterator<Item = &Path> {
    let root = workplace.worktree.as_deref().unwrap_or(&workplace.folder);
    workplace.folder.ancestors().take_while(move |folder| folder.starts_with(root))
}

/// The sandbox opens the folder where the client started, which is where its hooks look.
pub fn leave(
    home: &Home,
    workplace: &Workplace,
    agent: Option<&str>,
    mut run: RecordRun,
) -> io::Result<()> {
    let detector = detector_for(home, workplace, None).unwrap_or_default();
    run.command = detector.mask(&run.command).into_owned();
    run.output = detector.mask(&run.output).into_owned();
    let record = PendingRun { agent: agent.map(str::to_owned), run };
    let bytes = serde_json::to_vec(&record)?;
    let name = format!("{}-{}", record.run.key, home.seal(&bytes)?);
    let write = |folder: &Path| {
        let outbox = folder.join(OUTBOX);
        fs::create_dir_all(&outbox)?;
        fs::write(outbox.join(".gitignore"), "*\n")?;
        fs::write(outbox.join(&name), &bytes)
    };
    let outer: Vec<_> = folders(workplace).skip(1).collect();
    if outer.into_iter().rev().any(|folder| write(folder).is_ok()) {
        Ok(())
    } else {
        write(&workplace.folder)
    }
}

pub async fn deliver(home: &Home, workplace: &Workplace, client: &Client, agent: &str) {
    for outbox in folders(workplace)
        .map(|folder| folder.join(OUTBOX))
        .filter(|outbox| outbox.symlink_metadata().is_ok_and(|found| found.is_dir()))
    {
        let mut files: Vec<_> = fs::read_dir(&outbox)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|file| file.file_name() != ".gitignore")
            .collect();
        files.sort_by_key(fs::DirEntry::file_name);
        let mut left = files.len();
        for file in files.iter().filter(|file| file.file_type().is_ok_and(|kind| kind.is_file())) {
            let is_sealed = |bytes: &Vec<u8>| {
                home.seal(bytes)
                    .is_ok_and(|seal| file.file_name().to_string_lossy().ends_with(&seal))
            };
            let Some(record) = fs::read(file.path())
                .ok()
                .filter(is_sealed)
                .and_then(|bytes| serde_json::from_slice::<PendingRun>(&bytes).ok())
            else {
                continue;
            };
            let delivered = client
                .call_typed(record.agent.as_deref().unwrap_or(agent), &record.run)
                .await
                .result;
            if !delivered.is_err_and(|error| spool::is_passing(&error))
                && fs::remove_file(file.path()).is_ok()
            {
                left -= 1;
            }
        }
        if left == 0 && !files.is_empty() {
            fs::remove_file(outbox.join(".gitignore"))
                .and_then(|()| fs::remove_dir(&outbox))
                .best_effort();
        }
    }
}
