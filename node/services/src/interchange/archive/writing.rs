use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
};

use malote_api::{Code, OpError, Result, interchange::WrittenArchive};
use malote_base::measured::Hashing;
use malote_store::{Blobs, DeviceId, Timestamp, View};
use malote_views::export::records::Records;
use serde::Serialize;
use serde_json::Value;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::{ArchiveManifest, ArchivedFile, BLOBS, BUNDLE, FORMAT, LOG, MANIFEST, VERSION};

const BUFFER: usize = 1 << 16;

struct ArchivePacker<'a> {
    zip: ZipWriter<BufWriter<&'a File>>,
    files: BTreeMap<String, ArchivedFile>,
}

impl ArchivePacker<'_> {
    /// Only JSON is compressed. That is quick, and keeps any real archive far from the limit on
    /// expansion.
    fn add(
        &mut self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let options = SimpleFileOptions::default()
            .large_file(!name.starts_with(BLOBS))
            .unix_permissions(0o600);
        self.zip.start_file(
            name,
            match name.ends_with(".json") {
                true => options
                    .compression_method(CompressionMethod::Deflated)
                    .compression_level(Some(1)),
                false => options.compression_method(CompressionMethod::Stored),
            },
        )?;
        let mut out = BufWriter::with_capacity(BUFFER, Hashing::new(&mut self.zip));
        fill(&mut out)?;
        self.files
            .insert(name.into(), out.into_inner().map_err(|error| error.into_error())?.into());
        Ok(())
    }

    fn add_json(&mut self, name: &str, value: &impl Serialize) -> io::Result<()> {
        self.add(name, |out| Ok(serde_json::to_writer_pretty(out, value)?))
    }
}

fn pack(
    view: View<'_>,
    blobs: &Blobs,
    records: &Records,
    bundle: Option<Value>,
    now: Timestamp,
    file: &File,
) -> io::Result<BTreeMap<String, usize>> {
    let mut packer = ArchivePacker {
        zip: ZipWriter::new(BufWriter::with_capacity(BUFFER, file)),
        files: BTreeMap::new(),
    };
    let mut counts = BTreeMap::from([(
        "entries".to_owned(),
        view.held().map_err(io::Error::other)?.entries() as usize,
    )]);
    for (name, records) in records.as_object().into_iter().flatten() {
        packer.add_json(&format!("records/{name}.json"), records)?;
        counts.extend(
            records.as_array().filter(|all| !all.is_empty()).map(|all| (name.clone(), all.len())),
        );
    }
    if let Some(bundle) = bundle {
        packer.add_json(BUNDLE, &bundle)?;
    }
    packer.add(LOG, |mut out| view.write_log(&mut out).map_err(io::Error::other))?;
    packer.add("document.automerge", |out| {
        out.write_all(&view.saved_document().map_err(io::Error::other)?)
    })?;
    let used = view
        .blobs(None)
        .map_err(io::Error::other)?
        .into_iter()
        .filter(|used| used.2 == view.space());
    let held: BTreeSet<_> = used.map(|(blob, ..)| blob).filter(|&blob| blobs.has(blob)).collect();
    for blob in held {
        blobs.check(blob).map_err(|damage| io::Error::other(malote_store::Error::from(damage)))?;
        packer.add(&format!("{BLOBS}{blob}"), |out| {
            io::copy(&mut File::open(blobs.path(blob))?, out).map(drop)
        })?;
    }
    let manifest = ArchiveManifest {
        format: FORMAT.into(),
        version: VERSION,
        exported_at: now,
        project_id: view.space(),
        name: records["project"]["name"].as_str().unwrap_or_default().into(),
        counts,
        files: std::mem::take(&mut packer.files),
    };
    packer.add_json(MANIFEST, &manifest)?;
    packer.zip.finish()?.flush()?;
    file.sync_all().map(|()| manifest.counts)
}

/// The file appears only once it is whole. `bundle` has the same records, for an import into
/// another project.
pub fn write(
    view: View<'_>,
    device: DeviceId,
    blobs: &Blobs,
    records: &Records,
    bundle: Option<Value>,
    now: Timestamp,
    path: &Path,
) -> Result<WrittenArchive> {
    let lacking = view.wanted_blobs(device, |blob| blobs.has(blob))?.into_iter();
    let lacking = lacking.filter(|&(.., space)| space == view.space()).map(|(blob, ..)| blob);
    let missing_files = lacking.collect::<BTreeSet<_>>().len();
    let written = || {
        // The rename would put a file in the place of a device, a pipe or a link.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        let file = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
        let counts = pack(view, blobs, records, bundle, now, file.as_file())?;
        let bytes = file.persist(&real)?.metadata()?.len();
        Ok(WrittenArchive { path: path.into(), bytes, counts, missing_files })
    };
    let unusable = |cause: &dyn std::fmt::Display| {
        OpError::new(
            Code::FileUnusable,
            format!("{} cannot be written: {cause}", path.display()),
            "Check its folder, and that the disk has room.",
        )
    };
    written().map_err(|error: io::Error| match error.downcast::<malote_store::Error>() {
        Ok(damage @ malote_store::Error::Damaged(_)) => damage.into(),
        Ok(other) => unusable(&other),
        Err(error) => unusable(&error),
    })
}
