//! A backup's file: a tar of the database's durable rows, the blobs, and the device's key or its
//! id.

use std::{
    collections::BTreeSet,
    fs,
    fs::File,
    io,
    io::{BufReader, BufWriter, ErrorKind, Read, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use malote_api::{
    Code, Home, OpError, Result,
    backups::{BackupManifest, SwitchedOff},
};
use malote_base::{BestEffort, ignore_missing, measured::Hashing, platform::files::volume};
use malote_records::{folds::RecordProjector, projects};
use malote_store::{
    BlobId, Blobs, DeviceId, Draft, FileStorage, Folder, SpaceId, Store, Timestamp, Verification,
};
use rand::{SeedableRng, rngs::ChaCha20Rng};

use super::{
    sealing::{Header, Opener, Sealer},
    shelf,
    shelf::corrupted,
};
use crate::access;

pub(crate) const DATABASE: &str = "malote.redb";
pub(super) const KEY: &str = "device.key";
/// Stands in for the key.
const DEVICE_ID: &str = "device.id";
const FILES: [&str; 4] = ["FORMAT", KEY, DEVICE_ID, DATABASE];
const BUFFER: usize = 1 << 18;
/// A large unsynced file would slow the log's own syncs, which share the disk's journal.
const SYNC_EVERY: usize = 4 << 20;

pub(crate) fn failed(path: &Path) -> impl Fn(io::Error) -> OpError {
    move |source| malote_store::Error::File { path: path.into(), source }.into()
}

/// An empty folder in the data folder, which goes when this is dropped, or else at the next start.
pub(crate) struct Scratch(pub PathBuf);

impl Scratch {
    pub const NAMES: [&str; 3] = ["packing", "unpacked", "repairing"];

    pub fn new(home: &Path, name: &str) -> Result<Self> {
        let scratch = Self(home.join(name));
        ignore_missing(fs::remove_dir_all(&scratch.0)).map_err(failed(&scratch.0))?;
        fs::create_dir_all(scratch.0.join("blobs")).map_err(failed(&scratch.0))?;
        Ok(scratch)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0).best_effort();
    }
}

struct SyncingFile {
    file: File,
    unsynced: usize,
}

impl SyncingFile {
    fn create(path: &Path) -> io::Result<Self> {
        Ok(Self { file: File::create(path)?, unsynced: 0 })
    }
}

impl Write for SyncingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unsynced > SYNC_EVERY {
            self.flush()?;
        }
        self.file.write(bytes).inspect(|written| self.unsynced += written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unsynced = 0;
        self.file.sync_all()
    }
}

fn write_tar(out: &mut impl Write, files: &[(String, PathBuf)]) -> io::Result<()> {
    let mut tar = tar::Builder::new(out);
    tar.sparse(false);
    files.iter().try_for_each(|(name, path)| tar.append_path_with_name(path, name))?;
    tar.finish()
}

fn files_of(manifest: &BackupManifest) -> [&'static str; 3] {
    ["FORMAT", if manifest.holds_device_key { KEY } else { DEVICE_ID }, DATABASE]
}

/// Whether a folder is in the data folder in fact: not behind a link or a mount that leads out of
/// it.
fn is_inside(folder: &Path, home: &Path) -> io::Result<bool> {
    Ok(folder.canonicalize()?.starts_with(home.canonicalize()?)
        && volume(&fs::metadata(folder)?) == volume(&fs::metadata(home)?))
}

/// Writes the file that the manifest names, and then the manifest, with its size and hash.
pub(super) fn pack(
    snapshot: Verification,
    home: &Path,
    mut manifest: BackupManifest,
    seal: Option<(String, Header)>,
) -> Result<BackupManifest> {
    let scratch = Scratch::new(home, Scratch::NAMES[0])?;
    let blobs = Blobs::at(home.join("blobs"));
    snapshot.copy_to(&FileStorage(scratch.0.join(DATABASE)))?;
    let used = snapshot.view(SpaceId::DEVICE).blobs(None)?.into_iter().map(|(blob, ..)| blob);
    let (held, missing): (BTreeSet<_>, BTreeSet<_>) = used.partition(|&blob| blobs.has(blob));
    // An open snapshot keeps the database from using its freed pages again.
    drop(snapshot);
    held.iter().try_for_each(|&blob| blobs.check(blob))?;
    let path = manifest.path.clone();
    let folder = path.parent().unwrap_or(home);
    let is_inside = fs::create_dir_all(folder).and_then(|()| is_inside(folder, home));
    manifest.holds_device_key = is_inside.map_err(failed(&path))? || seal.is_some();
    manifest.format = shelf::format(manifest.holds_device_key);
    fs::write(scratch.0.join(DEVICE_ID), format!("{}\n", manifest.device_id))
        .map_err(failed(&scratch.0))?;
    let files = files_of(&manifest).map(|name| {
        let source = if [DATABASE, DEVICE_ID].contains(&name) { &scratch.0 } else { home };
        (name.to_owned(), source.join(name))
    });
    let files: Vec<_> = files
        .into_iter()
        .chain(held.iter().map(|&blob| (format!("blobs/{blob}"), blobs.path(blob))))
        .collect();
    // One name for each device, so that what a killed backup left goes with the next.
    let partial = path.with_file_name(format!("{:.8}.partial", manifest.device_id));
    let write = || {
        // A link of that name would be followed.
        ignore_missing(fs::remove_file(&partial))?;
        let mut out =
            BufWriter::with_capacity(BUFFER, Hashing::new(SyncingFile::create(&partial)?));
        match seal {
            None => write_tar(&mut out, &files)?,
            Some((passphrase, header)) => {
                let mut sealer = Sealer::new(&mut out, &passphrase, header)?;
                write_tar(&mut sealer, &files).and_then(|()| sealer.finish())?;
            }
        }
        out.flush()?;
        (manifest.size_bytes, manifest.sha256) = out.into_inner()?.size_and_sha256();
        manifest.missing_files = missing.len();
        fs::rename(&partial, &path)?;
        shelf::write_manifest(&manifest).map(|()| manifest)
    };
    write()
        .inspect_err(|_| {
            [&partial, &path].into_iter().for_each(|file| fs::remove_file(file).best_effort())
        })
        .map_err(failed(&path))
}

fn check_hash(manifest: &BackupManifest) -> Result<()> {
    let unreadable = |error| corrupted(&manifest.path, format!("cannot be read: {error}"));
    let mut input = Hashing::new(File::open(&manifest.path).map_err(unreadable)?);
    io::copy(&mut BufReader::with_capacity(BUFFER, &mut input), &mut io::sink())
        .map_err(unreadable)?;
    match input.size_and_sha256() {
        (size, _) if size != manifest.size_bytes => Err(corrupted(
            &manifest.path,
            format!(
                "is truncated or altered: it has {size} bytes, and its manifest says {}",
                manifest.size_bytes
            ),
        )),
        (_, hash) if hash != manifest.sha256 => {
            Err(corrupted(&manifest.path, "was altered: its SHA-256 is not its manifest's"))
        }
        _ => Ok(()),
    }
}

fn opened(manifest: &BackupManifest, passphrase: Option<&str>) -> Result<Box<dyn Read>> {
    let file = BufReader::with_capacity(
        BUFFER,
        File::open(&manifest.path).map_err(failed(&manifest.path))?,
    );
    let refusal = |code, problem| {
        OpError::new(
            code,
            format!("backup {} {problem}", manifest.backup_id),
            "Nothing was changed. Give the passphrase that it was made with.",
        )
    };
    match (manifest.encrypted, passphrase) {
        (false, _) => Ok(Box::new(file)),
        (true, None) => {
            Err(refusal(Code::PassphraseRequired, "is encrypted, and no passphrase was given"))
        }
        (true, Some(passphrase)) => match Opener::new(file, passphrase) {
            Ok(opener) => Ok(Box::new(opener)),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                Err(refusal(Code::WrongPassphrase, "does not open with this passphrase"))
            }
            Err(error) => Err(corrupted(&manifest.path, format!("cannot be read: {error}"))),
        },
    }
}

/// Takes only the names that a backup has, and checks each blob. Returns those.
fn unpack(input: impl Read, to: &Path, keeps_blobs: bool) -> io::Result<BTreeSet<BlobId>> {
    let mut tar = tar::Archive::new(input);
    let mut blobs = BTreeSet::new();
    for file in tar.entries()? {
        let mut file = file?;
        let name = String::from_utf8_lossy(&file.path_bytes()).into_owned();
        if FILES.contains(&name.as_str()) {
            let mut out = BufWriter::with_capacity(BUFFER, SyncingFile::create(&to.join(name))?);
            io::copy(&mut file, &mut out).and_then(|_| out.flush())?;
            continue;
        }
        let blob = match keeps_blobs {
            true => Blobs::at(to.join("blobs")).add("unpacked", file)?.0,
            false => BlobId(blake3::Hasher::new().update_reader(file)?.finalize().into()),
        };
        if name != format!("blobs/{blob}") {
            return Err(io::Error::other(format!(
                "{name:.100} does not have the hash that is its name"
            )));
        }
        blobs.insert(blob);
    }
    // So that a sealed file's last chunk is checked too.
    io::copy(&mut tar.into_inner(), &mut io::sink()).map(|_| blobs)
}

/// A data folder's store, with no node around it.
pub(crate) fn open_store(folder: &Path) -> Result<Store> {
    let folder = Folder::open(folder)?;
    let key = folder.device_key(rand::random())?;
    Ok(Store::open(
        Box::new(folder.storage()?),
        key,
        Arc::new(RecordProjector),
        &mut ChaCha20Rng::from_seed(rand::random()),
    )?)
}

/// The device that made an unpacked backup, if that has no key.
pub(super) fn keyless_device(folder: &Path) -> Result<Option<DeviceId>> {
    let path = folder.join(DEVICE_ID);
    match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => {
            let parsed = read.and_then(|text| text.trim().parse().map_err(io::Error::other));
            parsed.map(Some).map_err(failed(&path))
        }
    }
}

/// A backup with no key takes this node's, and so is another device's log unless this node made it.
/// Returns the device that did.
fn open_unpacked(folder: &Path, home: &Path) -> Result<(DeviceId, Store)> {
    let Some(maker) = keyless_device(folder)? else {
        return open_store(folder).map(|store| (store.device(), store));
    };
    let key = fs::read(home.join(KEY)).map_err(failed(home))?;
    Home::at(folder.into()).replace(KEY, &key).map_err(failed(folder))?;
    let mut store = open_store(folder)?;
    if maker != store.device() {
        store.inherit_from(maker)?;
    }
    Ok((maker, store))
}

/// A backup that has passed every check, as a data folder.
pub(super) struct Proven {
    pub folder: Scratch,
    pub projects: usize,
    pub entries: u64,
    pub blobs: usize,
    /// What a restore switches off, unless the node knows better.
    pub credentials: SwitchedOff,
}

pub(super) fn prove(
    manifest: &BackupManifest,
    home: &Path,
    passphrase: Option<&str>,
    keeps_blobs: bool,
) -> Result<Proven> {
    check_hash(manifest)?;
    let input = opened(manifest, passphrase)?;
    let folder = Scratch::new(home, Scratch::NAMES[1])?;
    let faulty = |fault: &dyn std::fmt::Display| {
        corrupted(&manifest.path, format!("fails its check: {fault}"))
    };
    let blobs = unpack(input, &folder.0, keeps_blobs).map_err(|error| match error.kind() {
        ErrorKind::StorageFull => failed(&folder.0)(error),
        _ => faulty(&error),
    })?;
    if let Some(name) = files_of(manifest).iter().find(|name| !folder.0.join(name).exists()) {
        return Err(faulty(&format!("it has no {name}")));
    }
    let (maker, mut store) = open_unpacked(&folder.0, home).map_err(|error| faulty(&error))?;
    let rebuild = tempfile::tempfile_in(&folder.0).map_err(failed(&folder.0))?;
    let reports = store
        .verification()
        .and_then(|it| it.run(Box::new(rebuild)))
        .map_err(|error| faulty(&error))?;
    reports
        .iter()
        .find_map(|report| report.fault.as_ref())
        .map_or(Ok(()), |fault| Err(faulty(fault)))?;
    let view = store.view(SpaceId::DEVICE);
    let used: BTreeSet<_> = view.blobs(None)?.into_iter().map(|(blob, ..)| blob).collect();
    let heads: Vec<_> = view.spaces()?.into_iter().map(|space| (space.id, space.heads)).collect();
    if (maker, heads) != (manifest.device_id, manifest.heads.clone())
        || used.difference(&blobs).count() > manifest.missing_files
    {
        return Err(faulty(&"it does not hold what its manifest says"));
    }
    Ok(Proven {
        projects: projects::all(view)?.len(),
        entries: reports.iter().map(|report| report.entries).sum(),
        blobs: blobs.len(),
        // The draft is dropped: the restore's second half writes that.
        credentials: access::switch_off(view, &mut Draft::new(&mut rand::rng()), Timestamp::now())?,
        folder,
    })
}
