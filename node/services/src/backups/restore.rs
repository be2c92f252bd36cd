//! The second half of a restore, which a node does as it starts. Each step can be done twice, so a
//! restore that was acknowledged survives a crash.

use std::{fs, io, path::Path};

use malote_api::{Home, Result, audit::AuditEvent, input::MAX_NAME};
use malote_base::platform::files::sync_folder;
use malote_records::work;
use malote_store::{Authorship, DeviceId, Draft, SpaceId, Store, Timestamp};
use serde_json::json;

use super::packing::{DATABASE, KEY, Proven, Scratch, failed, keyless_device, open_store};
use crate::{
    Machine, access,
    audit::{self, events},
    machine::DEVICE_NAME,
};

/// The proven backup that the next start takes.
const WAITING: &str = "restoring";
const ID_FILE: &str = "backup";
pub(crate) const TICKETS: &str = "sync.tickets";
const PORT: &str = "sync.port";
/// What a restore leaves as it is, so that no token, member or spent ticket comes back, and the
/// node still finds the peers that it has met since.
const KEPT_TABLES: [&str; 6] =
    [access::TABLES, audit::TABLES, super::TABLES, TICKETS, "sync.contacts", PORT];
/// What holds only for the device that made a backup. No trail waits in one that has no key.
const OLD_DEVICES_TABLES: [&str; 4] = ["leases.", "trail.waiting", "snapshot.wanted", PORT];

pub(super) fn stage(proven: Proven, backup_id: &str, home: &Path) -> Result<()> {
    let stage = || {
        fs::write(proven.folder.0.join(ID_FILE), backup_id)?;
        sync_folder(&proven.folder.0)?;
        fs::rename(&proven.folder.0, home.join(WAITING))?;
        sync_folder(home)
    };
    stage().map_err(failed(home))
}

/// Whether a store is a later state of the device that made a backup, and so knows what was revoked
/// since.
pub(super) fn is_later_state(store: &Store, of: DeviceId) -> Result<bool> {
    let view = store.view(SpaceId::DEVICE);
    Ok(store.device() == of && (!view.spaces()?.is_empty() || access::has_any(view)?))
}

/// The empty node's own name, with a number if a member has it: the old device is one until it is
/// revoked.
fn new_name(empty: &Store, restored: &Store) -> Result<String> {
    let own = empty.view(SpaceId::DEVICE).require(DEVICE_NAME, ())?;
    let members = restored.view(SpaceId::CIRCLE).devices()?;
    let mut name = own.clone();
    for number in 2.. {
        if members.iter().all(|member| member.revoked || member.name != name) {
            break;
        }
        let suffix = format!("-{number}");
        name = format!("{own:.*}{suffix}", MAX_NAME - suffix.len());
    }
    Ok(name)
}

fn carry_over(home: &Path, waiting: &Path) -> Result<()> {
    let mut later = open_store(home)?;
    let mut restored = open_store(waiting)?;
    // So that its journal can go first, and no crash leaves that beside the restored database.
    later.flush()?;
    let now = Timestamp::now();
    let mut draft = Draft::new(&mut rand::rng());
    let maker = keyless_device(waiting)?.unwrap_or(restored.device());
    if is_later_state(&later, maker)? {
        restored.keep_losses(&later, &mut draft, now)?;
        KEPT_TABLES.iter().try_for_each(|name| restored.keep_tables(&later, name))?;
    } else {
        restored.drop_tables(TICKETS)?;
        if maker != restored.device() {
            OLD_DEVICES_TABLES.iter().try_for_each(|name| restored.drop_tables(name))?;
            draft.put_local(SpaceId::DEVICE, DEVICE_NAME, (), &new_name(&later, &restored)?);
        }
        let view = restored.view(SpaceId::DEVICE);
        access::switch_off(view, &mut draft, now)?;
        let backup = json!({ "backupId": fs::read_to_string(waiting.join(ID_FILE)).ok() });
        let event = AuditEvent::by_the_node("backup.restored", now).with_details(&backup);
        events::write_event(view, &mut draft, event)?;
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
    crate::search::remove_index_and_vectors(home)?;
    Home::at(home.into()).replace(KEY, &fs::read(waiting.join(KEY))?)?;
    fs::remove_file(home.join(DATABASE).with_extension("journal"))?;
    fs::rename(waiting.join(DATABASE), home.join(DATABASE))?;
    sync_folder(home)
}

/// The caller holds the data folder's lock.
pub fn complete_restore(home: &Path) -> Result<()> {
    let waiting = home.join(WAITING);
    if waiting.join(DATABASE).exists() {
        carry_over(home, &waiting)?;
        move_in(home, &waiting).map_err(failed(home))?;
    }
    Scratch::NAMES.iter().chain(&[WAITING]).for_each(|name| drop(Scratch(home.join(name))));
    Ok(())
}

/// The last step of a restore as a new device, which waits until that is a member of a circle.
pub fn sign_inherited(machine: &mut Machine) -> Result<()> {
    if machine.store.sign_inherited(work::lines_under)? {
        // Each connection counts entries by an index that has just been made anew.
        machine.protocol.handle(&mut machine.store, machine.now, malote_sync::Event::Woke)?;
    }
    Ok(())
}
