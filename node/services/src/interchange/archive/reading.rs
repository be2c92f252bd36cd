//! Reading an archive that nobody vouches for. No name in it is ever used as a path.

use std::{
    collections::BTreeSet,
    fmt::Display,
    fs::File,
    io::{self, BufReader, Read},
    path::Path,
};

use malote_api::{Code, OpError, Result};
use malote_base::measured::Hashing;
use malote_records::work;
use malote_store::{Blobs, Copier, Copy, MAX_BLOB_BYTES, Original};
use serde_json::Value;
use zip::ZipArchive;

use super::{ArchiveManifest, BLOBS, BUNDLE, FORMAT, LOG, MANIFEST, VERSION};
use crate::interchange::script::ImportProgress;

/// How many times its own size an archive may expand to, beyond a first few megabytes.
const MOST_EXPANSION: u64 = 100;
const FREE_EXPANSION: u64 = 16 << 20;
/// These are held in memory.
const LARGEST_MANIFEST: u64 = 32 << 20;
const LARGEST_LOG: u64 = 4 << 30;
const LARGEST_BUNDLE: u64 = 1 << 30;

pub(crate) struct Archive {
    zip: ZipArchive<BufReader<File>>,
    pub manifest: ArchiveManifest,
}

fn wrong(file: &str, cause: impl Display) -> OpError {
    OpError::new(
        Code::InvalidArchive,
        format!("{file:.200} {cause}"),
        "Export it again; nothing was written.",
    )
}

fn unreadable(file: &str, cause: impl Display) -> OpError {
    wrong(file, format!("cannot be read: {cause}"))
}

fn check_names(zip: &mut ZipArchive<BufReader<File>>) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for index in 0..zip.len() {
        let file = zip.by_index_raw(index).map_err(|error| unreadable("the ZIP", error))?;
        let name = String::from_utf8_lossy(file.name_raw()).into_owned();
        if name.starts_with('/')
            || name.contains(['\\', ':', '\0'])
            || name.split('/').any(|part| part == "..")
            || file.is_symlink()
        {
            return Err(wrong(&name, "would lead out of the archive's folder"));
        }
        names.extend(file.is_file().then_some(name));
    }
    Ok(names)
}

impl Archive {
    /// Checks all that the directory and the manifest can tell.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| unreadable("the ZIP", error))?;
        let room = FREE_EXPANSION + MOST_EXPANSION * file.metadata().map_or(0, |it| it.len());
        let mut zip = ZipArchive::new(BufReader::with_capacity(1 << 16, file))
            .map_err(|error| unreadable("the ZIP", error))?;
        let names = check_names(&mut zip)?;
        let absurd =
            || wrong("the ZIP", format!("expands to over {MOST_EXPANSION} times its size"));
        zip.decompressed_size()
            .is_none_or(|size| size <= room.into())
            .then_some(())
            .ok_or_else(absurd)?;

        let file = zip.by_name(MANIFEST).map_err(|_| {
            wrong("the ZIP", "has no manifest.json, so it is no archive of Malote's")
        })?;
        let manifest: ArchiveManifest =
            serde_json::from_reader(BufReader::new(file.take(LARGEST_MANIFEST)))
                .map_err(|error| unreadable(MANIFEST, error))?;
        if (manifest.format.as_str(), manifest.version) != (FORMAT, VERSION)
            || !manifest.project_id.is_project()
        {
            return Err(wrong(
                MANIFEST,
                format!("is not of a {FORMAT} of version {VERSION}; a newer Malote may read it"),
            ));
        }
        let listed = manifest.files.keys().cloned().chain([MANIFEST.into()]).collect();
        if let Some(name) = names.symmetric_difference(&listed).next() {
            return Err(wrong(name, "is in only one of the ZIP and its manifest"));
        }
        let size = manifest.files.values().fold(0u64, |sum, file| sum.saturating_add(file.size));
        (size <= room).then_some(Self { zip, manifest }).ok_or_else(absurd)
    }

    /// Runs `read` over a file, and then checks its hash. No more is read than the manifest says it
    /// has.
    fn take<T>(
        &mut self,
        name: &str,
        largest: u64,
        read: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        let listed = self.manifest.files.get(name).ok_or_else(|| wrong(name, "is missing"))?;
        if listed.size > largest {
            return Err(wrong(name, format!("is larger than the limit of {} MB", largest >> 20)));
        }
        let file = self.zip.by_name(name).map_err(|error| unreadable(name, error))?;
        let mut input = Hashing::new(file.take(listed.size + 1));
        let result = read(&mut input)?;
        io::copy(&mut input, &mut io::sink()).map_err(|error| unreadable(name, error))?;
        (*listed == input.into()).then_some(result).ok_or_else(|| {
            wrong(name, "does not have the size and SHA-256 that the manifest gives")
        })
    }

    /// Checks every hash, before anything is taken from it.
    pub fn check(&mut self) -> Result<()> {
        let names: Vec<_> = self.manifest.files.keys().cloned().collect();
        names.iter().try_for_each(|name| self.take(name, u64::MAX, |_| Ok(())))
    }

    pub fn bundle(&mut self) -> Result<Value> {
        self.take(BUNDLE, LARGEST_BUNDLE, |input| {
            serde_json::from_reader(BufReader::new(input))
                .map_err(|error| unreadable(BUNDLE, error))
        })
    }

    /// Its entries, signed anew, and how many were late. With `blobs`, its files go there.
    pub fn copy(
        &mut self,
        mut copier: Copier,
        blobs: Option<&Blobs>,
        scratch: &str,
        mut progress: ImportProgress,
    ) -> Result<(Vec<Copy>, usize)> {
        let mut named = BTreeSet::new();
        let mut late = 0;
        let copies = self.take(LOG, LARGEST_LOG, |input| {
            let mut input = BufReader::with_capacity(1 << 16, input);
            let mut count = 1;
            let refused = |count: usize, cause| {
                wrong(LOG, format!("has a bad entry, number {count}: {cause}"))
            };
            while let Some(mut original) =
                Original::read(&mut input).map_err(|cause| refused(count, cause))?
            {
                original.renames = work::lines_under(original.entry(), copier.device());
                named.extend(original.blobs());
                late += usize::from(original.is_late);
                copier.add(original).map_err(|cause| refused(count, cause))?;
                count += 1;
            }
            copier.finish().map_err(|cause| refused(count, cause))
        })?;
        for (done, &blob) in named.iter().enumerate() {
            let name = format!("{BLOBS}{blob}");
            if let Some(blobs) =
                blobs.filter(|blobs| !blobs.has(blob) && self.manifest.files.contains_key(&name))
            {
                progress.tell(100 * done / named.len());
                let failed =
                    |source| malote_store::Error::File { path: blobs.path(blob), source }.into();
                if self
                    .take(&name, MAX_BLOB_BYTES, |input| blobs.add(scratch, input).map_err(failed))?
                    .0
                    != blob
                {
                    return Err(wrong(&name, "does not have the BLAKE3 hash that is its name"));
                }
            }
        }
        Ok((copies, late))
    }
}
