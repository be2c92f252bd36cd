use std::{path::PathBuf, sync::Arc};

use malote_store::{DeviceId, Local, RecordId, Role, SpaceId, Table, Timestamp, View};
use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Work, outsiders, packing, restore,
    shelf::{self, Heads, Manifest},
};
use crate::{
    OpError, Operation,
    context::Context,
    core::{Machine, Scope},
    error::Result,
    features::{access::SwitchedOff, projects, work},
    input::clean_name,
    operation::Later,
    page::Window,
};

/// In the device's space, by time and id.
const DRILLS: Table<Drill, Local> = Table::new("backups.drills");
const MOST_DRILLS: usize = 100;
const SHORTEST_PASSPHRASE: usize = 8;

pub(crate) fn operations() -> Vec<Operation> {
    let all = [
        Operation::control("create_backup", Role::Owner, create_backup)
            .after_trails()
            .audited("backup.created", ""),
        Operation::act("list_backups", Role::Observer, list_backups),
        Operation::control("get_backup", Role::Observer, get_backup),
        Operation::control("delete_backup", Role::Owner, delete_backup)
            .destructive()
            .audited("backup.deleted", ""),
        Operation::act("run_recovery_drill", Role::Owner, run_recovery_drill)
            .audited("backup.drilled", ""),
        Operation::read("get_backup_drills", get_backup_drills),
        Operation::act("restore_backup", Role::Owner, restore_backup)
            .destructive()
            .after_trails()
            .audited("backup.restored", ""),
    ];
    all.map(|operation| operation.without_project().for_owner().censored(outsiders::censor)).into()
}

fn heads(machine: &Machine) -> Result<Heads> {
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
) -> Result<impl FnOnce() -> Result<Manifest> + use<>> {
    // A step that still waited would be under a line that a new device does not have.
    work::write_trails(machine)?;
    let settings = machine.backups.settings()?;
    let seal =
        settings.passphrase(passphrase)?.map(|passphrase| (passphrase, machine.host.rng.random()));
    let file_name = format!("{backup_id}.{}", shelf::extension(seal.is_some()));
    let manifest = Manifest {
        backup_id,
        created_at: machine.now,
        path: settings.folder.join(&file_name),
        file_name,
        size_bytes: 0,
        sha256: String::new(),
        project_count: projects::all(machine.store.view(SpaceId::DEVICE))?.len(),
        status: shelf::READY.into(),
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

#[derive(Serialize, JsonSchema)]
pub(super) struct Created {
    #[serde(flatten)]
    manifest: Manifest,
    /// The ids of the oldest backups with no label of their own, which this one took the place of.
    deleted: Vec<String>,
}

pub(super) fn create(
    machine: &mut Machine,
    label: Option<String>,
    passphrase: Option<String>,
) -> Result<Later<Created>> {
    let (id, heads, settings) = (new_id(machine), heads(machine)?, machine.backups.settings()?);
    let work = machine.backups.begin(Work::Backup(id.clone(), heads))?;
    let pack = snapshot(machine, id, label, passphrase)?;
    Ok(Later::job(move || {
        let manifest = pack()?;
        let deleted = shelf::prune(&settings.folder, &manifest, settings.keep);
        Ok(move |machine: &mut Machine| {
            (machine.backups.last, machine.backups.fault) = (Some(manifest.created_at), None);
            drop(work);
            Ok(Created { manifest: manifest.shown(), deleted })
        })
    }))
}

/// Back up the whole node while it runs: every project, attached file and credential. It has the device's key
/// only if it is encrypted, or stays in the data folder.
#[derive(Deserialize, JsonSchema)]
struct CreateBackup {
    /// A backup with a label stays until it is deleted. Of the others, the newest backup_keep do.
    #[schemars(length(max = 100))]
    label: Option<String>,
    /// Encrypts it; at least 8 characters. Defaults to that of backup_passphrase_file. It is not stored.
    #[schemars(length(max = 1024))]
    passphrase: Option<String>,
}

fn create_backup(machine: &mut Machine, input: CreateBackup) -> Result<Later<Created>> {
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

/// List the backups in this node's folder for them, newest first.
#[derive(Deserialize, JsonSchema)]
struct ListBackups {
    #[serde(flatten)]
    window: Window,
}

fn list_backups(
    machine: &mut Machine,
    scope: Scope,
    input: ListBackups,
) -> Result<Later<Vec<Manifest>>> {
    let all = shelf::all(&machine.backups.settings()?.folder).into_iter().map(Ok);
    let listed = |context: &Context<'_>| {
        input.window.list(context, all, |manifest| {
            let holds_erased = super::holds_erased(context.view, &manifest)?;
            Ok(Manifest { holds_erased, ..manifest.shown() })
        })
    };
    machine.within(&scope, listed).map(Later::Now)
}

/// Get one backup's manifest.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GetBackup {
    backup_id: String,
}

fn get_backup(machine: &mut Machine, input: GetBackup) -> Result<Later<Manifest>> {
    Ok(Later::Now(shelf::find(&machine.backups.settings()?.folder, &input.backup_id)?.shown()))
}

/// Delete a backup from this node's folder.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DeleteBackup {
    backup_id: String,
}

fn delete_backup(machine: &mut Machine, input: DeleteBackup) -> Result<Later<DeleteBackup>> {
    let (folder, me) = (machine.backups.settings()?.folder, machine.store.device());
    let files = shelf::files(&folder, &input.backup_id)?;
    let work = machine.backups.begin(Work::Delete)?;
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

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Drill {
    drill_id: RecordId,
    backup_id: String,
    /// Either passed or failed.
    status: String,
    pub started_at: Timestamp,
    completed_at: Timestamp,
    duration_ms: u64,
    /// Either ok or failed, both: of hashes and signatures, and of links and rights.
    integrity_check: String,
    foreign_key_check: String,
    verified_project_count: usize,
    details: Option<String>,
    error_code: Option<String>,
    pub errors: Vec<String>,
    scheduled: bool,
}

/// A mistyped passphrase says nothing of a backup.
pub(super) fn last_drill(view: View<'_>) -> Result<Option<Drill>> {
    let is_mistyped = |it: &Drill| {
        !it.scheduled && it.error_code.as_ref().is_some_and(|code| code.contains("passphrase"))
    };
    Ok(view.scan(DRILLS, ()).backwards().all()?.into_iter().find(|it| !is_mistyped(it)))
}

/// The `malote` command may also give a path.
fn named(machine: &Machine, scope: &Scope, backup_id: &str) -> Result<Manifest> {
    match scope.caller.door() == "cli" && backup_id.contains(['/', '.']) {
        true => Manifest::read(&scope.caller.workplace.folder.join(backup_id)),
        false => shelf::find(&machine.backups.settings()?.folder, backup_id),
    }
}

pub(super) fn drill(
    machine: &mut Machine,
    manifest: Option<Manifest>,
    passphrase: Option<String>,
    scheduled: bool,
) -> Result<Later<Drill>> {
    let (settings, started_at) = (machine.backups.settings()?, machine.now);
    let none = || {
        OpError::new("no_ready_backup", "this node has no backup", "Make one with `create_backup`.")
    };
    let newest = || shelf::newest(&settings.folder, machine.store.device());
    let manifest = manifest.or_else(newest).ok_or_else(none)?;
    let (work, passphrase) =
        (machine.backups.begin(Work::Drill)?, settings.passphrase(passphrase)?);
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
                status: if proven.is_ok() { "passed" } else { "failed" }.into(),
                started_at,
                completed_at: machine.now,
                duration_ms: machine.now.0.saturating_sub(started_at.0),
                integrity_check: check.into(),
                foreign_key_check: check.into(),
                verified_project_count: proven.as_ref().map_or(0, |it| it.0),
                error_code: proven.as_ref().err().map(|error| error.code.clone()),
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

/// Prove that a backup can be restored: check its hash, decrypt it, and verify every project on a scratch copy.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RunRecoveryDrill {
    /// Defaults to the newest. For the `malote` command, also the path of a backup.
    #[schemars(length(max = 4096))]
    backup_id: Option<String>,
    /// Defaults to that of backup_passphrase_file.
    #[schemars(length(max = 1024))]
    passphrase: Option<String>,
}

fn run_recovery_drill(
    machine: &mut Machine,
    scope: Scope,
    input: RunRecoveryDrill,
) -> Result<Later<Drill>> {
    let manifest = input.backup_id.map(|id| named(machine, &scope, &id)).transpose()?;
    drill(machine, manifest, input.passphrase, false)
}

/// List the reports of the last 100 drills, newest first.
#[derive(Deserialize, JsonSchema)]
struct GetBackupDrills {
    #[serde(flatten)]
    window: Window,
}

fn get_backup_drills(context: &Context<'_>, input: GetBackupDrills) -> Result<Vec<Drill>> {
    input.window.list(context, context.view.scan(DRILLS, ()).backwards().values()?, Ok)
}

/// Take the whole node back to a backup, after a drill and a safety copy, and restart it. Revocations,
/// erasures, credentials and the audit log stay as they are. Paired devices send their newer entries again.
/// On an empty node, the backup's tokens, sessions and accounts come back switched off.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RestoreBackup {
    /// For the `malote` command, also the path of a backup.
    #[schemars(length(max = 4096))]
    backup_id: String,
    /// Must be true.
    #[serde(default)]
    confirm: bool,
    /// Defaults to that of backup_passphrase_file. The safety copy gets it too.
    #[schemars(length(max = 1024))]
    passphrase: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Restored {
    backup_id: String,
    restored_at: Timestamp,
    project_count: usize,
    /// A backup of the node as it was just before.
    safety_backup_id: String,
    pre_restore_backup_path: PathBuf,
    /// Whether the node is not the device that made the backup, as that has no key. It must pair again.
    new_device: bool,
    /// The device that made the backup.
    backup_device_id: DeviceId,
    switched_off: SwitchedOff,
}

/// A device's entries are valid only under its key, so another's backup needs an empty node.
fn check_fits(machine: &Machine, manifest: &Manifest) -> Result<()> {
    if manifest.device_id == machine.store.device() || heads(machine)?.is_empty() {
        return Ok(());
    }
    let message =
        format!("backup {} is of another device, and this one is not empty", manifest.backup_id);
    Err(OpError::new(
        "backup_of_another_device",
        message,
        "Restore it into a new data folder (MALOTE_HOME).",
    ))
}

fn restore_backup(
    machine: &mut Machine,
    scope: Scope,
    input: RestoreBackup,
) -> Result<Later<Restored>> {
    if !input.confirm {
        return Err(OpError::new(
            "confirm_required",
            "confirm must be true",
            "A restore takes back all that was written since the backup.",
        ));
    }
    let settings = machine.backups.settings()?;
    let manifest = named(machine, &scope, &input.backup_id)?;
    check_fits(machine, &manifest)?;
    outsiders::check_restore(machine, &scope.caller, &manifest)?;
    let (work, passphrase) =
        (machine.backups.begin(Work::Restore)?, settings.passphrase(input.passphrase)?);
    Ok(Later::chain(move || {
        let mut proven = packing::prove(&manifest, &settings.home, passphrase.as_deref(), true)?;
        Ok(move |machine: &mut Machine| {
            outsiders::check_restore(machine, &scope.caller, &manifest)?;
            let (frozen, id) = (Arc::new(()), new_id(machine));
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
                    Ok(Restored {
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
