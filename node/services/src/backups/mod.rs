//! Backups of the whole node while it runs, drills that prove them, and restoring one.

mod newest;
pub mod operations;
pub mod outsiders;
mod packing;
mod restore;
mod sealing;
mod shelf;

use std::{
    path::Path,
    sync::{Arc, Weak},
    time::Duration,
};

use malote_api::{
    Code, Config, Home, OpError, Result,
    audit::AuditEvent,
    backups::{BackupHealth, BackupManifest, SpaceHeads},
    config::backups::BackupSettings,
};
use malote_store::{Erasure, SpaceId, Timestamp, View};
pub(crate) use newest::unpack_newest;
pub(crate) use packing::{DATABASE, Scratch, failed, open_store};
pub(crate) use restore::TICKETS;
pub use restore::{complete_restore, sign_inherited};
use serde_json::Value;

use crate::{Later, Machine, audit::events};

/// How the names of its tables begin.
const TABLES: &str = "backups.";
/// How soon what failed on schedule is tried again.
const RETRY_AFTER: Duration = Duration::from_secs(3600);

/// What is under way. It ends when its job drops it, however that ends.
enum BackupWork {
    Backup(String, SpaceHeads),
    Delete,
    Drill,
    Restore,
}

#[derive(Default)]
pub struct Backups {
    /// None for a node with no data folder.
    settings: Option<BackupSettings>,
    work: Weak<BackupWork>,
    /// Held from a restore's safety copy on, since a later write would be in neither.
    frozen: Weak<()>,
    /// Set once a restore waits for the next start.
    pub must_restart: Option<Arc<()>>,
    last: Option<Timestamp>,
    /// Why the last scheduled backup failed.
    fault: Option<String>,
    /// When the next backup and the next drill are due.
    due: [Option<Timestamp>; 2],
}

impl Backups {
    pub fn open(folder: Option<&Path>, store: &malote_store::Store) -> Result<Self> {
        let Some(folder) = folder else { return Ok(Self::default()) };
        let settings = BackupSettings::of(&Config::read(&Home::at(folder.into()))?, folder)?;
        let own = shelf::newest(&settings.folder, store.device());
        let drilled =
            operations::last_drill(store.view(SpaceId::DEVICE))?.map(|drill| drill.started_at);
        let last = own.map(|manifest| manifest.created_at);
        let due = [(settings.every, last), (settings.drill_every, drilled)]
            .map(|(every, last)| Some(last.unwrap_or_default() + every?));
        Ok(Self { settings: Some(settings), last, due, ..Self::default() })
    }

    fn settings(&self) -> Result<BackupSettings> {
        let missing = || {
            OpError::new(Code::StorageError, "this node has no data folder", "Use one that has.")
        };
        self.settings.clone().ok_or_else(missing)
    }

    fn begin(&mut self, work: BackupWork) -> Result<Arc<BackupWork>> {
        if self.work.upgrade().is_some() || self.must_restart.is_some() {
            let code = if matches!(work, BackupWork::Backup(..)) {
                Code::BackupBusy
            } else {
                Code::OperationInProgress
            };
            return Err(OpError::new(
                code,
                "a backup, a drill or a restore is under way",
                "Try again when it has ended.",
            ));
        }
        let work = Arc::new(work);
        self.work = Arc::downgrade(&work);
        Ok(work)
    }

    pub fn check_not_restoring(&self) -> Result<()> {
        match self.frozen.strong_count() {
            0 => Ok(()),
            _ => Err(OpError::new(
                Code::OperationInProgress,
                "a backup is being restored",
                "Try again in a moment; nothing was written.",
            )),
        }
    }

    pub fn is_scheduled(&self) -> bool {
        self.due[0].is_some()
    }

    /// None while one is under way, whose end wakes the core.
    pub fn next_look(&self) -> Option<Timestamp> {
        let drill = self.due[1].filter(|_| self.last.is_some());
        self.due[0].into_iter().chain(drill).min().filter(|_| self.work.strong_count() == 0)
    }
}

/// The backup or the drill that is due.
pub fn chores(machine: &mut Machine) -> Result<Option<Later<Value>>> {
    let now = machine.now;
    let backups = &mut machine.backups;
    if backups.next_look().is_none_or(|due| now < due) {
        return Ok(None);
    }
    let settings = backups.settings()?;
    let is_backup = backups.due[0].is_some_and(|due| due <= now);
    let (slot, every) = if is_backup { (0, settings.every) } else { (1, settings.drill_every) };
    backups.due[slot] = every.map(|every| now + every.min(RETRY_AFTER));
    let (action, work) = match is_backup {
        true => (
            "backup.created",
            operations::create(machine, Some(shelf::SCHEDULED.into()), None)
                .and_then(|it| it.into_json(machine)),
        ),
        false => (
            "backup.drilled",
            operations::drill(machine, None, None, true).and_then(|it| it.into_json(machine)),
        ),
    };
    let ended = move |machine: &mut Machine, result: Result<Value>| {
        match &result {
            Ok(_) => machine.backups.due[slot] = every.map(|every| now + every),
            Err(error) => tracing::warn!(%error, action, "a scheduled backup or drill failed"),
        }
        if is_backup {
            machine.backups.fault = result.as_ref().err().map(ToString::to_string);
        }
        let event = AuditEvent::by_the_node(action, machine.now);
        events::record_event(machine, event.with_outcome("", result.as_ref()))?;
        Ok(Later::Now(Value::Null))
    };
    match work {
        Ok(Later::Job(job)) => Ok(Some(Later::chain(move || {
            let sequel = job();
            Ok(move |machine: &mut Machine| match sequel.and_then(|sequel| sequel(machine)) {
                Ok(later) => later.then(machine, move |machine, value| ended(machine, Ok(value))),
                Err(error) => ended(machine, Err(error)),
            })
        }))),
        Ok(later) => Ok(Some(later)),
        Err(error) => ended(machine, Err(error)).map(Some),
    }
}

fn holds_erased(view: View<'_>, manifest: &BackupManifest) -> Result<bool> {
    for (space, heads) in manifest.heads.iter().filter(|_| manifest.is_ready()) {
        if view.of(*space).copy_holds_erased(heads)? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(crate) fn health(machine: &Machine) -> Result<BackupHealth> {
    let backups = &machine.backups;
    let drill = operations::last_drill(machine.store.view(SpaceId::DEVICE))?;
    let mut holding_erased = Vec::new();
    for manifest in backups.settings.iter().flat_map(|settings| shelf::all(&settings.folder)) {
        if holds_erased(machine.store.view(SpaceId::DEVICE), &manifest)? {
            holding_erased.push(manifest.backup_id);
        }
    }
    let circle = machine.store.view(SpaceId::CIRCLE);
    Ok(BackupHealth {
        must_pair: circle.circle()?.is_some() && circle.device(machine.store.device())?.is_none(),
        holding_erased,
        scheduled: backups.is_scheduled(),
        last_backup_at: backups.last,
        last_drill_at: drill.as_ref().map(|drill| drill.started_at),
        fault: backups.fault.clone().or(drill.and_then(|drill| drill.errors.into_iter().next())),
    })
}

/// The backups in the folder, or being made, that hold something of what these erasures take.
pub(crate) fn holding<'a>(
    machine: &Machine,
    erasures: impl Iterator<Item = (SpaceId, &'a Erasure)> + Clone,
) -> Result<Vec<String>> {
    let folder = machine.backups.settings.iter().flat_map(|settings| shelf::all(&settings.folder));
    let mut all: Vec<_> = folder
        .filter(|it| it.is_ready())
        .map(|BackupManifest { backup_id, heads, .. }| (backup_id, heads))
        .collect();
    if let Some(BackupWork::Backup(id, heads)) = machine.backups.work.upgrade().as_deref() {
        all.insert(0, (id.clone(), heads.clone()));
    }
    let mut holding = Vec::new();
    for (id, heads) in all {
        for (space, erasure) in erasures.clone() {
            let Some((_, heads)) = heads.iter().find(|(of, _)| *of == space) else { continue };
            if machine.store.view(space).copy_holds(heads, erasure)? && !holding.contains(&id) {
                holding.push(id.clone());
            }
        }
    }
    let strays = machine.backups.settings.iter().flat_map(|it| shelf::strays(&it.folder));
    holding.extend(strays.filter(|_| erasures.clone().next().is_some()));
    Ok(holding)
}
