//! Making, listing, drilling and deleting backups, and the first half of a restore.

use std::sync::Arc;

use malote_api::{
    Code, OpError, Result,
    backups::{
        BackupManifest, BackupStatus, CreateBackup, CreatedBackup, DeleteBackup, Drill,
        DrillStatus, GetBackup, GetBackupDrills, ListBackups, RestoreBackup, RestoredBackup,
        RunRecoveryDrill, SpaceHeads, SwitchedOff,
    },
    hint,
    input::clean_name,
};
use malote_records::{Context, projects};
use malote_store::{Local, SpaceId, Table, View};
use rand::RngExt;

use super::{BackupWork, outsiders, packing, restore, shelf};
use crate::{CallScope, Later, Machine, recorder};

/// In the device's space, by time and id.
const DRILLS: Table<Drill, Local> = Table::new("backups.drills");
const MOST_DRILLS: usize = 100;
const SHORTEST_PASSPHRASE: usize = 8;

fn heads(machine: &Machine) -> Result<SpaceHeads> {
    Ok(machine
        .store
        .view(SpaceId::DEVICE)
        .spaces()?
        .into_iter()
        .map(|space| (space.id, space.heads))
        .collect())
}

fn new_id(machine: &mut Machine) -> String {
    format!(
        "{:.15}-{:.8}",
        machine.now.to_string().replace(['-', ':'], ""),
        machine.draft().new_id()
    )
}

/// Takes the store as it is now, and returns the slow part.
fn snapshot(
    machine: &mut Machine,
    backup_id: String,
    label: Option<String>,
    passphrase: Option<String>,
) -> Result<impl FnOnce() -> Result<BackupManifest> + use<>> {
    // A step that still waited would be under a line that a new device does not have.
    recorder::write_trails(machine)?;
    let settings = machine.backups.settings()?;
    let seal =
        settings.passphrase(passphrase)?.map(|passphrase| (passphrase, machine.host.rng.random()));
    let file_name = format!("{backup_id}.{}", shelf::extension(seal.is_some()));
    let manifest = BackupManifest {
        backup_id,
        created_at: machine.now,
        path: settings.folder.join(&file_name),
        file_name,
        size_bytes: 0,
        sha256: String::new(),
        project_count: projects::all(machine.store.view(SpaceId::DEVICE))?.len(),
        status: BackupStatus::Ready,
        encrypted: seal.is_some(),
        version: 3,
        // Like the size and the hash, these two are known once the file is written.
        format: 0,
        holds_device_key: false,
        label,
        device_id: machine.store.device(),
        missing_files: 0,
        holds_erased: false,
        heads: heads(machine)?,
    };
    let snapshot = machine.store.verification()?;
    Ok(move || packing::pack(snapshot, &settings.home, manifest, seal))
}

pub(super) fn create(
    machine: &mut Machine,
    label: Option<String>,
    passphrase: Option<String>,
) -> Result<Later<CreatedBackup>> {
    let id = new_id(machine);
    let heads = heads(machine)?;
    let settings = machine.backups.settings()?;
    let work = machine.backups.begin(BackupWork::Backup(id.clone(), heads))?;
    let pack = snapshot(machine, id, label, passphrase)?;
    Ok(Later::job(move || {
        let manifest = pack()?;
        let deleted = shelf::prune(&settings.folder, &manifest, settings.keep);
        Ok(move |machine: &mut Machine| {
            machine.backups.last = Some(manifest.created_at);
            machine.backups.fault = None;
            drop(work);
            Ok(CreatedBackup { manifest: manifest.shown(), deleted })
        })
    }))
}

pub fn create_backup(machine: &mut Machine, input: CreateBackup) -> Result<Later<CreatedBackup>> {
    if input.passphrase.as_ref().is_some_and(|given| given.chars().count() < SHORTEST_PASSPHRASE) {
        return Err(OpError::invalid(
            "passphrase",
            format!("must have at least {SHORTEST_PASSPHRASE} characters"),
        ));
    }
    create(
        machine,
        input.label.map(|label| clean_name(&label, "label", 100)).transpose()?,
        input.passphrase,
    )
}

pub fn list_backups(
    machine: &mut Machine,
    scope: CallScope,
    input: ListBackups,
) -> Result<Later<Vec<BackupManifest>>> {
    let all = shelf::all(&machine.backups.settings()?.folder).into_iter().map(Ok);
    let listed = |context: &Context<'_>| {
        input.window.list(context, all, |manifest| {
            let holds_erased = super::holds_erased(context.view, &manifest)?;
            Ok(BackupManifest { holds_erased, ..manifest.shown() })
        })
    };
    machine.within(&scope, listed).map(Later::Now)
}

pub fn get_backup(machine: &mut Machine, input: GetBackup) -> Result<Later<BackupManifest>> {
    Ok(Later::Now(shelf::find(&machine.backups.settings()?.folder, &input.backup_id)?.shown()))
}

pub fn delete_backup(machine: &mut Machine, input: DeleteBackup) -> Result<Later<DeleteBackup>> {
    let folder = machine.backups.settings()?.folder;
    let me = machine.store.device();
    let files = shelf::files(&folder, &input.backup_id)?;
    let work = machine.backups.begin(BackupWork::Delete)?;
    Ok(Later::job(move || {
        files
            .iter()
            .try_for_each(|path| std::fs::remove_file(path).map_err(packing::failed(path)))?;
        let last = shelf::newest(&folder, me).map(|manifest| manifest.created_at);
        Ok(move |machine: &mut Machine| {
            machine.backups.last = last;
            drop(work);
            Ok(input)
        })
    }))
}

/// A mistyped passphrase says nothing of a backup.
pub(super) fn last_drill(view: View<'_>) -> Result<Option<Drill>> {
    let is_mistyped = |it: &Drill| {
        !it.scheduled && it.error_code.as_ref().is_some_and(|code| code.contains("passphrase"))
    };
    Ok(view.scan(DRILLS, ()).backwards().all()?.into_iter().find(|it| !is_mistyped(it)))
}

/// The `malote` command may also give a path.
fn named(machine: &Machine, scope: &CallScope, backup_id: &str) -> Result<BackupManifest> {
    match scope.caller.door() == "cli" && backup_id.contains(['/', '.']) {
        true => shelf::read_manifest(&scope.caller.workplace.folder.join(backup_id)),
        false => shelf::find(&machine.backups.settings()?.folder, backup_id),
    }
}

pub(super) fn drill(
    machine: &mut Machine,
    manifest: Option<BackupManifest>,
    passphrase: Option<String>,
    scheduled: bool,
) -> Result<Later<Drill>> {
    let settings = machine.backups.settings()?;
    let started_at = machine.now;
    let none = || {
        OpError::new(
            Code::NoReadyBackup,
            "this node has no backup",
            hint!("Make one with {}.", CreateBackup),
        )
    };
    let newest = || shelf::newest(&settings.folder, machine.store.device());
    let manifest = manifest.or_else(newest).ok_or_else(none)?;
    let work = machine.backups.begin(BackupWork::Drill)?;
    let passphrase = settings.passphrase(passphrase)?;
    Ok(Later::job(move || {
        let proven = packing::prove(&manifest, &settings.home, passphrase.as_deref(), false);
        let proven = proven.map(|it| {
            (it.projects, format!("{} entries and {} files were checked", it.entries, it.blobs))
        });
        Ok(move |machine: &mut Machine| {
            let check = if proven.is_ok() { "ok" } else { "failed" };
            let drill = Drill {
                drill_id: machine.draft().new_id(),
                backup_id: manifest.backup_id,
                status: if proven.is_ok() { DrillStatus::Passed } else { DrillStatus::Failed },
                started_at,
                completed_at: machine.now,
                duration_ms: machine.now.0.saturating_sub(started_at.0),
                integrity_check: check.into(),
                foreign_key_check: check.into(),
                verified_project_count: proven.as_ref().map_or(0, |it| it.0),
                error_code: proven.as_ref().err().map(|error| error.code.to_string()),
                errors: Vec::from_iter(proven.as_ref().err().map(ToString::to_string)),
                details: proven.ok().map(|it| it.1),
                scheduled,
            };
            let all = machine.store.view(SpaceId::DEVICE).scan(DRILLS, ()).backwards().all()?;
            machine.write_local(|draft| {
                draft.put_local(SpaceId::DEVICE, DRILLS, (started_at, drill.drill_id), &drill);
                all.iter().skip(MOST_DRILLS - 1).for_each(|old| {
                    draft.remove_local(SpaceId::DEVICE, DRILLS, (old.started_at, old.drill_id))
                });
            })?;
            drop(work);
            Ok(drill)
        })
    }))
}

pub fn run_recovery_drill(
    machine: &mut Machine,
    scope: CallScope,
    input: RunRecoveryDrill,
) -> Result<Later<Drill>> {
    let manifest = input.backup_id.map(|id| named(machine, &scope, &id)).transpose()?;
    drill(machine, manifest, input.passphrase, false)
}

pub fn get_backup_drills(context: &Context<'_>, input: GetBackupDrills) -> Result<Vec<Drill>> {
    input.window.list(context, context.view.scan(DRILLS, ()).backwards().values()?, Ok)
}

/// A device's entries are valid only under its key, so another's backup needs an empty node.
fn check_fits(machine: &Machine, manifest: &BackupManifest) -> Result<()> {
    if manifest.device_id == machine.store.device() || heads(machine)?.is_empty() {
        return Ok(());
    }
    let message =
        format!("backup {} is of another device, and this one is not empty", manifest.backup_id);
    Err(OpError::new(
        Code::BackupOfAnotherDevice,
        message,
        "Restore it into a new data folder (MALOTE_HOME).",
    ))
}

pub fn restore_backup(
    machine: &mut Machine,
    scope: CallScope,
    input: RestoreBackup,
) -> Result<Later<RestoredBackup>> {
    if !input.confirm {
        return Err(OpError::new(
            Code::ConfirmRequired,
            "confirm must be true",
            "A restore takes back all that was written since the backup.",
        ));
    }
    let settings = machine.backups.settings()?;
    let manifest = named(machine, &scope, &input.backup_id)?;
    check_fits(machine, &manifest)?;
    outsiders::check_restore(machine, &scope.caller, &manifest)?;
    let work = machine.backups.begin(BackupWork::Restore)?;
    let passphrase = settings.passphrase(input.passphrase)?;
    Ok(Later::chain(move || {
        let mut proven = packing::prove(&manifest, &settings.home, passphrase.as_deref(), true)?;
        Ok(move |machine: &mut Machine| {
            outsiders::check_restore(machine, &scope.caller, &manifest)?;
            let frozen = Arc::new(());
            let id = new_id(machine);
            machine.backups.frozen = Arc::downgrade(&frozen);
            let pack = snapshot(
                machine,
                id,
                Some(format!("before restoring {}", manifest.backup_id)),
                passphrase,
            )?;
            Ok(Later::job(move || {
                let safety = pack()?;
                Ok(move |machine: &mut Machine| {
                    check_fits(machine, &manifest)?;
                    let project_count = proven.projects;
                    let maker = manifest.device_id;
                    let switched_off = match restore::is_later_state(&machine.store, maker)? {
                        true => SwitchedOff::default(),
                        false => std::mem::take(&mut proven.credentials),
                    };
                    restore::stage(proven, &manifest.backup_id, &settings.home)?;
                    machine.backups.must_restart = Some(frozen);
                    drop(work);
                    Ok(RestoredBackup {
                        backup_id: manifest.backup_id,
                        restored_at: machine.now,
                        project_count,
                        safety_backup_id: safety.backup_id,
                        pre_restore_backup_path: safety.path,
                        new_device: !manifest.holds_device_key && maker != machine.store.device(),
                        backup_device_id: maker,
                        switched_off,
                    })
                })
            }))
        })
    }))
}
