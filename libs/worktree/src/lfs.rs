//! The Git LFS objects of unpushed commits. A commit holds only a pointer, and its object is on no
//! server until the commit is pushed.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
};

use malote_base::BlobId;
use malote_secrets::Detector;

use crate::{
    commits::Unpushed,
    error::Result,
    git::Git,
    manifest::{BlobPart, LeftOut, LfsObject, MOST_BYTES, Manifest, OmissionReason},
    status::differences,
};

/// Git LFS takes no longer file for a pointer.
pub const LONGEST_POINTER: u64 = 1024;
/// Smaller objects share one blob.
const SMALL: u64 = 64 << 10;

/// The hash of the object that a pointer file stands for.
pub fn pointed_at(file: &[u8]) -> Option<&str> {
    let fields = str::from_utf8(file).ok()?.strip_prefix("version https://git-lfs.github.com/")?;
    let hash = fields.lines().find_map(|line| line.strip_prefix("oid sha256:"))?;
    (hash.len() == 64 && hash.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(hash)
}

/// The folder in which a clone keeps its objects.
pub struct LfsFolder(PathBuf);

impl LfsFolder {
    pub fn of(git: &Git) -> Result<Self> {
        let common = git.text(&["rev-parse", "--path-format=absolute", "--git-common-dir"])?;
        let chosen = git.text(&["config", "lfs.storage"]).unwrap_or_else(|_| "lfs".into());
        Ok(Self(PathBuf::from(common).join(chosen).join("objects")))
    }

    pub fn file(&self, hash: &str) -> PathBuf {
        self.0.join(&hash[..2]).join(&hash[2..4]).join(hash)
    }
}

/// Each object's hash with a path for it. Those of the last commit come first; the others are
/// needed only to push.
fn named_by(git: &Git, unpushed: &Unpushed) -> Result<Vec<(String, String)>> {
    let filter = format!("--filter=blob:limit={LONGEST_POINTER}");
    let arguments = ["rev-list", "--stdin", "--objects", "--missing=allow-any", &filter];
    let listed = git.feed(&arguments, unpushed.range().as_bytes())?;
    let listed = String::from_utf8_lossy(&listed);
    let (ids, paths): (Vec<_>, Vec<_>) =
        listed.lines().filter_map(|line| line.split_once(' ')).unzip();
    let base = unpushed.bases.first().map(String::as_str);
    let last = differences(git, base, Some(&unpushed.commits[0].id))?;
    let current: BTreeMap<_, _> = last
        .iter()
        .filter_map(|(path, [_, new])| Some((new.as_ref()?.id.as_str(), path)))
        .collect();
    let mut found = Vec::new();
    let mut earlier = Vec::new();
    for ((id, path), bytes) in ids.iter().zip(paths).zip(git.blobs(&ids)?) {
        let Some(hash) = bytes.as_deref().and_then(pointed_at).map(str::to_owned) else { continue };
        match current.get(id) {
            Some(&path) => found.push((hash, path.clone())),
            None => earlier.push((hash, format!("{path} (an earlier version)"))),
        }
    }
    found.extend(earlier);
    Ok(found)
}

/// Adds the objects that fit in the room that the files have left, and returns the others.
pub(crate) fn carry(
    git: &Git,
    manifest: &mut Manifest,
    held: &BTreeMap<&str, BlobPart>,
    store: impl Fn(&[u8]) -> Result<BlobId>,
    detector: &Detector,
) -> Result<Vec<LeftOut>> {
    let Some(last) = manifest.pack.and(manifest.commits.first()) else { return Ok(Vec::new()) };
    let storage = LfsFolder::of(git)?;
    if !storage.0.exists() {
        return Ok(Vec::new());
    }
    let unpushed = Unpushed::of(git, &last.id, detector)?;
    if unpushed.commits.is_empty() {
        return Ok(Vec::new());
    }
    let mut room = MOST_BYTES.saturating_sub(manifest.size());
    let mut left_out = Vec::new();
    let mut seen = BTreeSet::new();
    let mut small = Vec::new();
    let mut sharing = Vec::new();
    for (hash, path) in named_by(git, &unpushed)? {
        let file = storage.file(&hash);
        // One that was never downloaded is on the server.
        let Some(size) = file.metadata().ok().map(|found| found.len()) else { continue };
        if !seen.insert(hash.clone()) {
            continue;
        }
        let read = || match fs::read(&file) {
            Ok(bytes) if detector.credentials(&path, &bytes).is_empty() => Ok(bytes),
            Ok(_) => Err(OmissionReason::Secret),
            Err(_) => Err(OmissionReason::Unreadable),
        };
        let part = match held.get(hash.as_str()) {
            _ if size > room => Err(OmissionReason::TooLarge),
            Some(&part) if size >= SMALL => Ok(part),
            _ => match read() {
                Ok(bytes) if size >= SMALL => {
                    store(&bytes).map(|blob| Ok(BlobPart { blob, offset: 0, size, hash: blob }))?
                }
                Ok(bytes) => {
                    let offset = small.len() as u64;
                    let hash = BlobId(blake3::hash(&bytes).into());
                    small.extend(bytes);
                    sharing.push(manifest.lfs.len());
                    Ok(BlobPart { blob: hash, offset, size, hash })
                }
                Err(reason) => Err(reason),
            },
        };
        match part {
            Ok(part) => {
                room -= size;
                manifest.lfs.push(LfsObject { hash, part });
            }
            Err(reason) => left_out.push(LeftOut { path, reason }),
        }
    }
    if !sharing.is_empty() {
        let blob = store(&small)?;
        sharing.into_iter().for_each(|number| manifest.lfs[number].part.blob = blob);
    }
    Ok(left_out)
}
