//! Any bytes as an archive, or as one part of an archive that is otherwise true. The first byte
//! picks the part.

#![no_main]

use std::{
    collections::BTreeMap,
    fs,
    io::{Cursor, Read, Write},
    sync::LazyLock,
};

use data_encoding::HEXLOWER;
use ed25519_dalek::{Signer, SigningKey};
use malote_fuzz::{
    SECRET,
    node::{Node, import},
    plant,
};
use malote_store::Original;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

const MANIFEST: &str = "manifest.json";
const BUNDLE: &str = "bundle.json";
const LOG: &str = "log.bin";
/// After the whole ZIP, and before the log's entries.
const FILES: [&str; 3] = [MANIFEST, BUNDLE, LOG];
const SIGNATURE_BYTES: usize = 64;

struct Archive {
    zip: Vec<u8>,
    files: BTreeMap<String, Vec<u8>>,
    /// Each entry's bytes, and what follows its signature.
    entries: Vec<(Vec<u8>, Vec<u8>)>,
}

static TRUE: LazyLock<Archive> = LazyLock::new(|| {
    let mut node = Node::with_records();
    let path = node.file("export.zip");
    node.ok("export_archive", json!({ "path": path }));
    let zip = fs::read(path).unwrap();
    let mut opened = ZipArchive::new(Cursor::new(&zip)).unwrap();
    let mut files = BTreeMap::new();
    for index in 0..opened.len() {
        let mut file = opened.by_index(index).unwrap();
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).unwrap();
        files.insert(String::from_utf8_lossy(file.name_raw()).into_owned(), bytes);
    }
    let mut rest = files[LOG].as_slice();
    let mut entries = Vec::new();
    while let Some((size, whole)) = rest.split_first_chunk() {
        Original::read(&mut rest).unwrap();
        let (entry, after) =
            whole[..whole.len() - rest.len()].split_at(u32::from_be_bytes(*size) as usize);
        entries.push((entry.to_vec(), after[SIGNATURE_BYTES..].to_vec()));
    }
    Archive { zip, files, entries }
});

/// The true log up to an entry, and then these bytes, signed, in its place.
fn log_ending_in(position: usize, last: &[u8]) -> Vec<u8> {
    let key = SigningKey::from_bytes(&SECRET);
    let mut log = Vec::new();
    for (at, (entry, after)) in TRUE.entries[..=position].iter().enumerate() {
        let entry = if at == position { last } else { entry };
        let size = (entry.len() as u32).to_be_bytes();
        log.extend([&size, entry, &key.sign(entry).to_bytes(), after].concat());
    }
    log
}

fn zip_with(name: &str, bytes: &[u8]) -> Vec<u8> {
    let mut files = TRUE.files.clone();
    let mut manifest: Value = serde_json::from_slice(&files[MANIFEST]).unwrap();
    manifest["files"][name] =
        json!({ "size": bytes.len(), "sha256": HEXLOWER.encode(&Sha256::digest(bytes)) });
    files.insert(MANIFEST.into(), manifest.to_string().into());
    files.insert(name.into(), bytes.into());
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(
            name,
            SimpleFileOptions::default().compression_method(CompressionMethod::Stored),
        )
        .unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

libfuzzer_sys::fuzz_target!(
    init: {
        // The store catches Automerge's panics. One that escapes still ends the run.
        std::panic::set_hook(Box::new(|panic| eprintln!("{panic}")));
        let files = FILES.iter().map(|&name| &TRUE.files[name]);
        let entries = TRUE.entries.iter().map(|(entry, _)| entry);
        let parts = [&TRUE.zip].into_iter().chain(files).chain(entries);
        plant("archive", parts.zip(0..).map(|(bytes, part)| [&[part], &bytes[..]].concat()));
    },
    |input: &[u8]| {
        let Some((&part, bytes)) = input.split_first() else { return };
        match usize::from(part).checked_sub(1) {
            None => import(bytes, false),
            Some(file) if file < FILES.len() => {
                import(&zip_with(FILES[file], bytes), FILES[file] == BUNDLE)
            }
            Some(part) => {
                let position = (part - FILES.len()) % TRUE.entries.len();
                import(&zip_with(LOG, &log_ending_in(position, bytes)), false)
            }
        }
    }
);
