//! The second half of a restore, which a node does as it starts. Each step can be done twice, so a
//! restore that was acknowledged survives a crash.

use std::{fs, io, path::Path};

use malote_store::{Authorship, Draft, SpaceId, Timestamp};
use serde_json::json;

use super::packing::{DATABASE, KEY, Proven, Scratch, failed, open_store};
use crate::{
    error::Result,
    features::{access, audit},
    platform::files::sync_folder,
};

/// The proven backup that the next start takes.
const WAITING: &str = "restoring";
const ID_FILE: &str = "backup";
/// What a restore leaves as it is, so that no token, member or spent ticket comes back.
const KEPT_TABLES: [&str; 4] = [access::TABLES, audit::TABLES, super::TABLES, "sync.tickets"];

pub(super) fn stage(proven: Proven, backup_id: &str, home: &Path) -> Result<()> {
    let stage = || {
        fs::write(proven.folder.0.join(ID_FILE), backup_id)?;
        sync_folder(&proven.folder.0)?;
        fs::rename(&proven.folder.0, home.join(WAITING))?;
        sync_folder(home)
    };
    stage().map_err(failed(home))
}

fn carry_over(home: &Path, waiting: &Path) -> Result<()> {
    let (mut later, mut restored) = (open_store(home)?, open_store(waiting)?);
    // So that its journal can go first, and no crash leaves that beside the restored database.
    later.flush()?;
    let now = Timestamp::now();
    let (view, mut draft) = (later.view(SpaceId::DEVICE), Draft::new(&mut rand::rng()));
    let is_new = view.spaces()?.is_empty() && !access::has_any(view)?;
    if later.device() == restored.device() && !is_new {
        restored.keep_losses(&later, &mut draft, now)?;
        KEPT_TABLES.iter().try_for_each(|name| restored.keep_tables(&later, name))?;
    } else {
        let backup = json!({ "backupId": fs::read_to_string(waiting.join(ID_FILE)).ok() });
        audit::Event::by_the_node("backup.restored", now)
            .about(&backup)
            .write(restored.view(SpaceId::DEVICE), &mut draft)?;
        restored.write(
            draft,
            Authorship {
                space: SpaceId::DEVICE,
                agent: "malote",
                kind: "local",
                time: now,
                receipt: None,
            },
        )?;
    }
    restored.commit()?;
    Ok(restored.flush()?)
}

fn move_in(home: &Path, waiting: &Path) -> io::Result<()> {
    fs::create_dir_all(home.join("blobs"))?;
    for blob in fs::read_dir(waiting.join("blobs"))? {
        let blob = blob?;
        fs::rename(blob.path(), home.join("blobs").join(blob.file_name()))?;
    }
    sync_folder(&home.join("blobs"))?;
    // They are of the state that goes, and are made again.
    let _ = (fs::remove_dir_all(home.join("search")), fs::remove_file(home.join("vectors")));
    crate::Home::at(home.into()).replace(KEY, &fs::read(waiting.join(KEY))?)?;
    fs::remove_file(home.join(DATABASE).with_extension("journal"))?;
    fs::rename(waiting.join(DATABASE), home.join(DATABASE))?;
    sync_folder(home)
}

/// The caller holds the data folder's lock.
pub(crate) fn complete_restore(home: &Path) -> Result<()> {
    let waiting = home.join(WAITING);
    if waiting.join(DATABASE).exists() {
        carry_over(home, &waiting)?;
        move_in(home, &waiting).map_err(failed(home))?;
    }
    Scratch::NAMES.iter().chain(&[WAITING]).for_each(|name| drop(Scratch(home.join(name))));
    Ok(())
}
