//! Repairing a data folder, with its node stopped.
//!
//! Invariant: until one rename puts the new database in its place, the old files are as they were,
//! and after it the new store knows that its repair has not ended. So a repair that is interrupted
//! can be run again.

mod aside;
mod report;

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use aside::{losses_of, set_aside};
use malote_api::{Code, Home, Result, client::launcher};
use malote_base::platform::{files::sync_folder, process};
use malote_records::folds::RecordProjector;
use malote_store::{
    Authorship, BlobId, Blobs, DeviceKey, Draft, FileStorage, Projector, Salvage, SpaceId, Store,
    Timestamp,
};
use report::Stock;
pub use report::{Fetched, RepairReport};

use crate::{
    access, audit,
    backups::{self, DATABASE, Scratch, failed, open_store},
};

const NO_SETTINGS: &str = "this device's links, settings and tokens that were in the damaged part";

/// The folds that a node's store is opened with.
pub fn projector() -> Arc<dyn Projector> {
    Arc::new(RecordProjector)
}

/// A repair between its two halves, while the node runs and its peers fill it.
pub struct RunningRepair {
    home: Home,
    report: RepairReport,
    stock: Stock,
    /// Whether peers may have something that the store lacks.
    is_lacking: bool,
    /// Whether a backup or a circle that may have it is out of reach.
    must_wait: bool,
}

/// Stops the node. None starts while the files that this returns are open.
async fn keep_node_out(home: &Home) -> Result<[File; 2]> {
    process::keep_files_private();
    let turn = launcher::stop_and_keep_out(home).await?;
    Ok([home.lock()?, turn])
}

fn all_blobs(blobs: &Blobs) -> Vec<BlobId> {
    let files = fs::read_dir(blobs.folder()).into_iter().flatten().flatten();
    files.filter_map(|file| file.file_name().to_str()?.parse().ok()).collect()
}

/// Copies the files that the store lacks from another data folder, where they are sound.
fn take_files(store: &Store, blobs: &Blobs, from: &Path) -> Result<()> {
    let source = Blobs::at(from.join("blobs"));
    for (_, blob) in Stock::of(store, blobs)?.files {
        if source.is_intact(blob).unwrap_or(false) {
            let file = File::open(source.path(blob));
            file.and_then(|file| blobs.add("repair", file)).map_err(failed(blobs.folder()))?;
        }
    }
    Ok(())
}

fn write_local(store: &mut Store, draft: Draft) -> Result<()> {
    let time = Timestamp::now();
    let by =
        Authorship { space: SpaceId::DEVICE, agent: "malote", kind: "local", time, receipt: None };
    store.write(draft, by)?;
    Ok(store.commit().map(drop)?)
}

/// Leaves nothing in memory or in the journal, and no erased bytes in the file.
fn close(mut store: Store) -> Result<()> {
    store.rest()?;
    Ok(if store.must_scrub() { store.scrub() } else { Ok(()) }?)
}

fn move_in(home: &Path, new: &Path) -> io::Result<()> {
    // They may have been made from what was damaged, and are made again.
    crate::search::remove_index_and_vectors(home)?;
    // The database first: the old one must never be there without its journal.
    fs::rename(new.join(DATABASE), home.join(DATABASE))?;
    sync_folder(home)?;
    fs::remove_file(home.join(DATABASE).with_extension("journal"))?;
    sync_folder(home)
}

impl RunningRepair {
    /// Does all that needs no peer, and leaves the node stopped.
    pub async fn begin(home: &Home, passphrase: Option<String>) -> Result<Self> {
        let _locks = keep_node_out(home).await?;
        let mut repair = Self {
            home: home.clone(),
            report: RepairReport::default(),
            stock: Stock::default(),
            is_lacking: false,
            must_wait: false,
        };
        let folder = home.open()?;
        let path = home.path();
        let key = folder.device_key(rand::random())?;
        let scratch = Box::new(tempfile::tempfile_in(path).map_err(failed(path))?);
        let storage = Box::new(FileStorage(folder.database()));
        let salvage = Salvage::if_damaged(storage, scratch, key.clone(), projector())?;
        repair.put_aside(salvage.is_some())?;
        match salvage {
            Some(salvage) => repair.rebuild(salvage, key, passphrase)?,
            None => {
                let mut store = open_store(path)?;
                repair.fill(&mut store, false, passphrase)?;
                close(store)?;
            }
        }
        Ok(repair)
    }

    fn put_aside(&mut self, is_store_damaged: bool) -> Result<()> {
        let home = self.home.path();
        let blobs = self.home.open()?.blobs();
        let mut kept = Vec::new();
        let mut damaged = Vec::<PathBuf>::new();
        for blob in all_blobs(&blobs) {
            if let Err(malote_base::DamagedBlob(fault)) = blobs.check(blob) {
                self.report.faults.push(fault);
                damaged.push(blobs.path(blob));
            } else if is_store_damaged {
                // The node deletes a file whose entry has yet to come back.
                kept.push(blobs.path(blob));
            }
        }
        let store = ["redb", "journal", "spare"].map(|it| home.join(DATABASE).with_extension(it));
        kept.extend(store.into_iter().filter(|_| is_store_damaged).chain(damaged.clone()));
        if !kept.is_empty() {
            aside::keep(home, &kept).map_err(failed(home))?;
        }
        damaged.iter().try_for_each(|file| fs::remove_file(file).map_err(failed(file)))
    }

    fn rebuild(
        &mut self,
        salvage: Salvage,
        key: DeviceKey,
        passphrase: Option<String>,
    ) -> Result<()> {
        let new = Scratch::new(self.home.path(), Scratch::NAMES[2])?;
        let storage = Box::new(FileStorage(new.0.join(DATABASE)));
        let mut store = Store::open(storage, key, projector(), &mut rand::rng())?;
        store.take_salvage(salvage)?;
        self.fill(&mut store, true, passphrase)?;
        close(store)?;
        move_in(self.home.path(), &new.0).map_err(failed(self.home.path()))
    }

    /// The row that revoked a token, or spent a ticket, may be among those that are lost.
    fn distrust_credentials(&mut self, store: &mut Store) -> Result<()> {
        let mut draft = Draft::new(&mut rand::rng());
        store.drop_tables(backups::TICKETS)?;
        self.report.switched_off =
            access::switch_off(store.view(SpaceId::DEVICE), &mut draft, Timestamp::now())?;
        write_local(store, draft)
    }

    /// Takes what the store lacks from the newest backup. A store `is_new` if this run has made it.
    fn fill(&mut self, store: &mut Store, is_new: bool, passphrase: Option<String>) -> Result<()> {
        let blobs = self.home.open()?.blobs();
        let repair = store.repair()?;
        let is_under_way = repair.is_some();
        self.report.found_earlier = is_under_way && !is_new && self.report.faults.is_empty();
        let repair = repair.unwrap_or_default();
        self.take_files_set_aside(store)?;
        let kept = Stock::of(store, &blobs)?;
        if repair.lacks_entries || repair.lacks_local || !kept.is_whole() {
            let (backup, failures) =
                backups::unpack_newest(&self.home, store.device(), passphrase)?;
            for error in failures {
                let is_locked =
                    error.code.is_about_passphrase() || error.code == Code::FileUnusable;
                let step =
                    if is_locked { " `malote repair --decrypt` reads its passphrase." } else { "" };
                self.report.advice.push(format!("A backup was not used: {error}.{step}"));
                self.must_wait |= is_locked;
            }
            if let Some(backup) = backup {
                let salvage = Salvage::read(&FileStorage(backup.folder.0.join(DATABASE)))?;
                store.take_backup(salvage, audit::TABLES)?;
                take_files(store, &blobs, &backup.folder.0)?;
                self.report.backup_id = Some(backup.backup_id);
            }
        }
        if repair.lacks_local && (is_new || repair.lacks_settings) {
            self.distrust_credentials(store)?;
        }
        if store.awaits_circle()? {
            let advice = "This device has lost its circle. Pair it again, and run `malote repair` \
                          once more.";
            self.report.advice.push(advice.into());
            self.must_wait = true;
        }
        self.stock = Stock::of(store, &blobs)?;
        self.report.faults.extend(repair.faults);
        self.report.kept_entries = kept.entries;
        self.report.from_backup = self.stock.since(&kept);
        self.is_lacking = is_under_way || !self.stock.is_whole();
        if !self.report.faults.is_empty() {
            self.report.set_aside = set_aside(self.home.path()).pop();
        }
        Ok(())
    }

    fn take_files_set_aside(&self, store: &Store) -> Result<()> {
        let blobs = self.home.open()?.blobs();
        set_aside(self.home.path()).iter().try_for_each(|folder| take_files(store, &blobs, folder))
    }

    /// Whether the node should sync before `end`.
    pub fn needs_peers(&self) -> bool {
        self.is_lacking
    }

    /// Counts what the peers sent, and leaves the node stopped. What is still missing counts as
    /// lost if every peer and backup was heard, or if the person `gives_up`.
    pub async fn end(self, has_heard_all: bool, gives_up: bool) -> Result<RepairReport> {
        if !self.is_lacking {
            return Ok(self.report);
        }
        let _locks = keep_node_out(&self.home).await?;
        let mut store = open_store(self.home.path())?;
        let blobs = self.home.open()?.blobs();
        self.take_files_set_aside(&store)?;
        let stock = Stock::of(&store, &blobs)?;
        let repair = store.repair()?.unwrap_or_default();
        let mut report = self.report;
        report.from_peers = stock.since(&self.stock);
        report.may_have_lost_more = repair.lacks_entries;
        report.lost_local_rows = repair.lacks_local;
        if gives_up || (has_heard_all && !self.must_wait) {
            let entries = store.end_repair(&mut Draft::new(&mut rand::rng()))?;
            report.lost = Stock::of(&store, &blobs)?.gaps(&store, entries)?;
            report.lost.extend(
                (repair.lacks_settings && report.backup_id.is_none()).then(|| NO_SETTINGS.into()),
            );
            if let Some(folder) = report.set_aside.as_ref().filter(|_| !report.lost.is_empty()) {
                aside::note_losses(folder, &report.lost).map_err(failed(folder))?;
            }
        } else {
            report.missing = stock.gaps(&store, store.shortfall()?)?;
        }
        close(store).map(|()| report)
    }
}
