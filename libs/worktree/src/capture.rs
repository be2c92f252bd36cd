//! Taking a work snapshot: the bytes of what differs from the last commit, into blobs.

use std::{collections::BTreeMap, fs, path::Path, time::SystemTime};

use malote_base::{BlobId, Blobs};
use malote_secrets::{Detector, has_secret_name};

use crate::{
    OUTBOX,
    commits::{Unpushed, has_new_credential},
    dependencies::{self, folders_of},
    error::{Result, WorktreeError},
    filters::{Filters, is_encrypted},
    git::Git,
    manifest::{
        BlobPart, ChangedFile, Content, FileKind, LeftOut, MOST_BYTES, MOST_FILES, Manifest,
        OmissionReason, check_path,
    },
    patch,
    status::{GitObject, GitStatus, PathChange, differences},
    stillness::Stillness,
    tracked::Tracked,
    workplace,
    written::{WrittenFiles, account_for},
};

/// Besides the files that agents wrote, which are all listed.
const MOST_LISTED: usize = 1000;
/// From this size a file has a blob of its own, which later snapshots share. Smaller ones share
/// one, since each blob costs two syncs of the disk and a round trip.
const OWN_BLOB: usize = 64 << 10;
/// Larger files are taken last, so that they are the ones left out.
const LARGE: u64 = 1 << 20;
/// Stands for the shared blob until that is whole.
const SHARED: BlobId = BlobId([0; 32]);

struct BlobPacker<'a> {
    blobs: &'a Blobs,
    scratch: &'a str,
    shared: Vec<u8>,
}

impl BlobPacker<'_> {
    fn store(&self, bytes: &[u8]) -> Result<BlobId> {
        let stored = self.blobs.add_bytes(self.scratch, bytes);
        stored.map_err(|source| WorktreeError::file("blobs", source))
    }

    fn alone(&self, bytes: &[u8]) -> Result<BlobPart> {
        self.store(bytes).map(|blob| BlobPart {
            blob,
            offset: 0,
            size: bytes.len() as u64,
            hash: blob,
        })
    }

    fn add(&mut self, bytes: &[u8]) -> Result<BlobPart> {
        if bytes.len() >= OWN_BLOB {
            return self.alone(bytes);
        }
        let offset = self.shared.len() as u64;
        let hash = BlobId(blake3::hash(bytes).into());
        self.shared.extend(bytes);
        Ok(BlobPart { blob: SHARED, offset, size: bytes.len() as u64, hash })
    }

    fn finish(self, files: &mut [ChangedFile]) -> Result<()> {
        let parts = files.iter_mut().flat_map(|file| {
            file.content.iter_mut().map(|content| &mut content.part).chain(&mut file.patch)
        });
        let waiting: Vec<_> = parts.filter(|part| part.blob == SHARED).collect();
        if !waiting.is_empty() {
            let blob = self.store(&self.shared)?;
            waiting.into_iter().for_each(|part| part.blob = blob);
        }
        Ok(())
    }
}

/// `previous` spares packing the same commits again, and stands in for a file that is being
/// written. `scratch` is a name that no other copy has.
pub fn capture(
    root: &Path,
    blobs: &Blobs,
    scratch: &str,
    previous: Option<&Manifest>,
    written: WrittenFiles,
    detector: &Detector,
) -> Result<Manifest> {
    let git = Git::reading(root);
    let mut packer = BlobPacker { blobs, scratch, shared: Vec::new() };
    let tracked = Tracked::new(&git);
    let mut stillness = Stillness::new(root, previous);
    let (status, tool_folders) = loop {
        let listed_at = SystemTime::now();
        let mut status = GitStatus::exact(&git)?;
        let folders = dependencies::take_out(root, &mut status.changes, &written, &tracked);
        // Git says nothing of a new file that an editor has moved away for an instant.
        for file in previous.iter().filter(|it| it.head == status.head).flat_map(|it| &it.files) {
            if file.added {
                status.changes.entry(file.path.clone()).or_default();
            }
        }
        if !stillness.wait(&status.changes, listed_at) {
            break (status, folders);
        }
    };
    let GitStatus { head, branch, mut changes, ignored, unnamable, .. } = status;
    let unpushed = head
        .as_ref()
        .map(|head| Unpushed::of(&git, head, detector))
        .transpose()?
        .unwrap_or_default();
    let mut manifest =
        Manifest { branch, head, commits: unpushed.commits.clone(), ..Manifest::default() };
    let is_whole = |previous: &&Manifest| previous.pack.is_none_or(|pack| blobs.has(pack.blob));
    match previous.filter(|previous| previous.commits == manifest.commits).filter(is_whole) {
        Some(previous) => {
            manifest.pack = previous.pack;
            manifest.commits_left_out = previous.commits_left_out;
        }
        None if manifest.commits.is_empty() => {}
        None => match unpushed.pack(&git, detector)? {
            Ok(pack) => manifest.pack = Some(packer.alone(&pack)?),
            Err(reason) => manifest.commits_left_out = Some(reason),
        },
    }
    let published = unpushed.bases.first().or(manifest.head.as_ref()).cloned();
    // The work of commits that cannot travel still does, as changes to the commit below them.
    if manifest.commits_left_out.is_some() && unpushed.has_remote {
        for (path, [old, new]) in differences(&git, published.as_deref(), manifest.head.as_deref())?
        {
            let nested = old.iter().chain(&new).any(|object| object.mode == GitObject::SUBMODULE);
            changes
                .entry(path)
                .or_insert(PathChange { present: new.is_some(), nested, ..PathChange::default() })
                .committed = old;
        }
        manifest.head.clone_from(&published);
    }

    let ignored = ignored.into_iter().filter(|path| !path.contains(OUTBOX));
    let mut left_out: Vec<_> =
        ignored.map(|path| LeftOut { path, reason: OmissionReason::Ignored }).collect();
    left_out.extend(
        unnamable.into_iter().map(|path| LeftOut { path, reason: OmissionReason::BadName }),
    );
    left_out
        .extend(unfinished(root).map(|path| LeftOut { path, reason: OmissionReason::Unfinished }));
    // One that was taken out of git and is now ignored is still there, and must stay elsewhere.
    changes.retain(|path, change| {
        change.present
            || stillness.is_restless(path)
            || (change.committed.is_some()
                && !left_out.iter().any(|left| {
                    Path::new(path).starts_with(&left.path) && root.join(path).exists()
                }))
    });

    let tool_folders = tool_folders.into_iter();
    left_out
        .extend(tool_folders.map(|path| LeftOut { path, reason: OmissionReason::Dependencies }));

    let mut room = MOST_BYTES - manifest.pack.map_or(0, |pack| pack.size);
    let mut taken = Vec::new();
    let filters = Filters::of(&git, changes.keys())?;
    // On another commit, the last snapshot's version may be older than the committed one.
    let earlier = previous.filter(|previous| previous.head == manifest.head);
    for (path, change, size) in by_importance(root, changes, &written) {
        let found = || match () {
            () if taken.len() >= MOST_FILES => Err(OmissionReason::TooMany),
            () if size > room => Err(OmissionReason::TooLarge),
            () => stillness.read(&path, change.present),
        };
        let mut content =
            read(&git, &filters, &path, &change, found, published.as_deref(), detector);
        if matches!(content, Err(OmissionReason::Changing))
            && let Some(whole) = earlier.and_then(|earlier| version_in(earlier, &path, blobs, room))
        {
            left_out.push(LeftOut { path: path.clone(), reason: OmissionReason::Changing });
            content = Ok(Some(whole));
        }
        match content {
            Ok(content) if content.as_ref().is_none_or(|(_, bytes)| bytes.len() as u64 <= room) => {
                room -= content.as_ref().map_or(0, |(_, bytes)| bytes.len() as u64);
                taken.extend((content.is_some() || change.committed.is_some()).then_some((
                    path,
                    change.committed,
                    content,
                    size,
                )));
            }
            refused => left_out
                .push(LeftOut { path, reason: refused.err().unwrap_or(OmissionReason::TooLarge) }),
        }
    }
    taken.sort_by(|a, b| a.0.cmp(&b.0));

    let is_compared = |size: u64| size <= patch::LONGEST_COMPARED as u64;
    let compared = taken
        .iter()
        .filter(|taken| is_compared(taken.3))
        .filter_map(|taken| Some(taken.1.as_ref()?.id.as_str()));
    let mut originals = git.blobs(&compared.collect::<Vec<_>>())?.into_iter();
    for (path, committed, content, size) in taken {
        let original = if committed.is_some() && is_compared(size) {
            originals.next().flatten()
        } else {
            None
        };
        let now = content.as_ref().map_or(&[][..], |(_, bytes)| bytes);
        let patch = original.and_then(|original| patch::hunks(&path, &original, now, detector));
        let pack = |(kind, bytes): (FileKind, Vec<u8>)| {
            let cleaned = is_cleaned(&filters, &path, kind);
            packer.add(&bytes).map(|part| Content { kind, part, cleaned })
        };
        manifest.files.push(ChangedFile {
            content: content.map(pack).transpose()?,
            path,
            added: committed.is_none(),
            patch: patch.map(|patch| packer.add(patch.as_bytes())).transpose()?,
        });
    }
    packer.finish(&mut manifest.files)?;

    manifest.left_out = left_out;
    account_for(&git, &tracked, written, &mut manifest);
    let Manifest { left_out, written, unlisted, .. } = &mut manifest;
    let is_minor = |left: &LeftOut| !written.contains_key(&left.path);
    left_out.sort_by_cached_key(|left| (is_minor(left), left.reason, left.path.clone()));
    let most = left_out.partition_point(|left| !is_minor(left)) + MOST_LISTED;
    *unlisted = left_out.len().saturating_sub(most) as u64;
    left_out.truncate(most);
    Ok(manifest)
}

/// What a snapshot has for a path, if that fits in `room`.
fn version_in(
    manifest: &Manifest,
    path: &str,
    blobs: &Blobs,
    room: u64,
) -> Option<(FileKind, Vec<u8>)> {
    let at = manifest.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?;
    let content = manifest.files[at].content.filter(|content| content.part.size <= room)?;
    Some((content.kind, content.part.read(blobs.folder()).ok()?))
}

/// The git operation that has stopped halfway in a work tree.
pub(crate) fn unfinished(root: &Path) -> Option<String> {
    const SIGNS: [(&str, &str); 5] = [
        ("rebase-merge", "rebase"),
        ("rebase-apply", "rebase"),
        ("MERGE_HEAD", "merge"),
        ("CHERRY_PICK_HEAD", "cherry-pick"),
        ("REVERT_HEAD", "revert"),
    ];
    let folder = workplace::git_folder(root);
    let (sign, name) = SIGNS.into_iter().find(|(sign, _)| folder.join(sign).exists())?;
    let head = fs::read_to_string(folder.join(sign).join("head-name")).unwrap_or_default();
    let branch = head.trim().strip_prefix("refs/heads/").map(|branch| format!(" of {branch}"));
    Some(format!("git {name}{}", branch.unwrap_or_default()))
}

/// Each with its size. What an agent wrote comes first, then what is tracked, and the files of
/// crowded folders last. A large file comes after the small ones of the next rank.
fn by_importance(
    root: &Path,
    changes: BTreeMap<String, PathChange>,
    written: &WrittenFiles,
) -> Vec<(String, PathChange, u64)> {
    let mut crowds: BTreeMap<String, usize> = BTreeMap::new();
    for folder in changes.keys().flat_map(|path| folders_of(path)) {
        *crowds.entry(folder.to_owned()).or_default() += 1;
    }
    let size = |path: &str| root.join(path).symlink_metadata().map_or(0, |found| found.len());
    let mut sized: Vec<_> = changes
        .into_iter()
        .map(|(path, change)| (if change.present { size(&path) } else { 0 }, path, change))
        .collect();
    sized.sort_by_cached_key(|(size, path, change)| {
        let rank = match () {
            () if written.contains_key(path) => 0,
            () if change.committed.is_some() => 1,
            () => 2,
        };
        let is_large = *size > LARGE;
        let crowds: Vec<_> = folders_of(path).map(|folder| crowds[folder]).collect();
        (rank + u8::from(is_large), is_large, crowds, *size)
    });
    sized.into_iter().map(|(size, path, change)| (path, change, size)).collect()
}

fn is_cleaned(filters: &Filters, path: &str, kind: FileKind) -> bool {
    kind != FileKind::Symlink && !filters.travels_raw(path)
}

/// A changed file's content, none if it was deleted; or why it is left out.
fn read(
    git: &Git,
    filters: &Filters,
    path: &str,
    change: &PathChange,
    found: impl FnOnce() -> Result<Option<(FileKind, Vec<u8>)>, OmissionReason>,
    published: Option<&str>,
    detector: &Detector,
) -> Result<Option<(FileKind, Vec<u8>)>, OmissionReason> {
    let has_secret_name = has_secret_name(Path::new(path));
    match () {
        () if change.nested => return Err(OmissionReason::NestedRepository),
        () if check_path(path).is_err() || path.contains(char::REPLACEMENT_CHARACTER) => {
            return Err(OmissionReason::BadName);
        }
        () if has_secret_name && filters.travels_raw(path) => return Err(OmissionReason::Secret),
        () => {}
    }
    let Some((kind, mut bytes)) = found()? else { return Ok(None) };
    if is_cleaned(filters, path, kind) {
        bytes = filters.clean(path, &bytes).map_err(|_| OmissionReason::Filtered)?;
    }
    if has_secret_name && !is_encrypted(&bytes) {
        return Err(OmissionReason::Secret);
    }
    if has_new_credential(git, detector.credentials(path, &bytes), published, Some(path)) {
        return Err(OmissionReason::Secret);
    }
    Ok(Some((kind, bytes)))
}
