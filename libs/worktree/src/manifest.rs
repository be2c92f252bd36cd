//! What a work snapshot holds, and the checks of one that came from elsewhere.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io::{self, ErrorKind, Read, Seek, SeekFrom},
    path::Path,
};

use malote_base::{BlobId, Language, RecordId, platform::files};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    OUTBOX,
    error::{Result, WorktreeError},
    inside,
    names::folded,
    written::WrittenFiles,
};

/// Of files and commits together.
pub(crate) const MOST_BYTES: u64 = 64 << 20;
pub(crate) const MOST_FILES: usize = 10_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub branch: Option<String>,
    /// The commit that the files lie on; none in a repository that has none.
    pub head: Option<String>,
    /// Those that no remote has, newest first.
    pub commits: Vec<Commit>,
    /// Their objects, as a git pack.
    pub pack: Option<BlobPart>,
    /// Why there is no pack, though there are commits.
    pub commits_left_out: Option<OmissionReason>,
    /// The Git LFS objects that the commits point to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lfs: Vec<LfsObject>,
    /// Those that were moved on from the commit that `head` has for them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub submodules: Vec<Submodule>,
    pub files: Vec<ChangedFile>,
    pub left_out: Vec<LeftOut>,
    /// How many more were left out than that list holds.
    pub unlisted: u64,
    /// Those of its files, and of those left out, that agents are known to have written.
    #[serde(default, skip_serializing_if = "WrittenFiles::is_empty")]
    pub written: WrittenFiles,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Commit {
    pub id: String,
    pub subject: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LfsObject {
    /// Its SHA-256.
    pub hash: String,
    pub part: BlobPart,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Submodule {
    pub path: String,
    pub commit: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedFile {
    pub path: String,
    /// Whether the commit lacks it.
    pub added: bool,
    /// None if it was deleted.
    pub content: Option<Content>,
    /// Its unified diff, if it is text that the commit has.
    pub patch: Option<BlobPart>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Content {
    pub kind: FileKind,
    /// The file's bytes, or a link's target.
    pub part: BlobPart,
    /// Whether they are as git would commit them, through the file's filter, and not raw.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cleaned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    File,
    Executable,
    Symlink,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileChange {
    Added,
    Modified,
    Deleted,
}

impl FileChange {
    /// As git marks it.
    pub fn letter(self) -> char {
        match self {
            Self::Added => 'A',
            Self::Modified => 'M',
            Self::Deleted => 'D',
        }
    }
}

/// Some bytes of a blob, and their own hash.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BlobPart {
    pub blob: BlobId,
    pub offset: u64,
    pub size: u64,
    pub hash: BlobId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LeftOut {
    pub path: String,
    pub reason: OmissionReason,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum OmissionReason {
    // Its path is a git operation, such as `rebase of main`.
    Unfinished,
    Secret,
    Filtered,
    Unreadable,
    BadName,
    Collision,
    NestedRepository,
    Changing,
    Hidden,
    OtherBranch,
    Outside,
    Dependencies,
    TooLarge,
    TooMany,
    Ignored,
    // These four are in no manifest: they say why a file has none.
    NoGit,
    NotSent,
    Later,
    OtherWorkTree,
    /// Given by a later version.
    #[serde(other)]
    Other,
}

/// What is at a path: a kind of file with the hash of its bytes, or nothing.
pub type FileVersion = Option<(FileKind, BlobId)>;

pub fn version_of(kind: FileKind, bytes: &[u8]) -> FileVersion {
    Some((kind, BlobId(blake3::hash(bytes).into())))
}

/// The fingerprints of all that a snapshot is, or grew from.
pub type KnownVersions = BTreeSet<RecordId>;

/// Stands for a path in a version, or a branch at a commit, and gives neither away.
pub fn fingerprint(name: &str, state: &impl Serialize) -> RecordId {
    RecordId::derived("snapshot part", &(name, state))
}

impl OmissionReason {
    pub fn words(self, language: Language) -> &'static str {
        match self {
            Self::Unfinished => language.pick(
                "stopped halfway; its state and its remaining commits stay on that device",
                "parou no meio; o estado e os commits restantes ficam naquele dispositivo",
            ),
            Self::Secret => language.pick("holds a credential", "contém credencial"),
            Self::Filtered => language.pick(
                "its git filter failed, or is not set up",
                "o filtro do git falhou, ou não está configurado",
            ),
            Self::Unreadable => language.pick("cannot be read", "ilegível"),
            Self::BadName => language.pick("its name cannot travel", "nome inválido"),
            Self::Collision => language.pick(
                "its name collides with another's, but for case or Unicode form",
                "o nome colide com outro, salvo por maiúsculas ou forma Unicode",
            ),
            Self::NestedRepository => language.pick(
                "another repository; its changes and unpushed commits stay on that device",
                "outro repositório; as mudanças e os commits sem push ficam naquele dispositivo",
            ),
            Self::TooLarge => language.pick("past the size limit", "acima do limite"),
            Self::Ignored => language.pick("ignored by git", "ignorado pelo git"),
            Self::Changing => language.pick(
                "still being written; at most an earlier version travels",
                "ainda sendo escrito; vai no máximo uma versão anterior",
            ),
            Self::Hidden => language.pick(
                "marked assume-unchanged or skip-worktree",
                "marcado com assume-unchanged ou skip-worktree",
            ),
            Self::OtherBranch => language.pick(
                "in a stash, or unpushed on another branch",
                "em um stash, ou sem push em outro branch",
            ),
            Self::Outside => language.pick("outside the work tree", "fora da worktree"),
            Self::Dependencies => {
                language.pick("dependencies or build output", "dependências ou saída de build")
            }
            Self::TooMany => {
                language.pick("past the limit of files", "acima do limite de arquivos")
            }
            Self::NoGit => language
                .pick("the folder has no git, so no snapshot", "a pasta não tem git, nem snapshot"),
            Self::NotSent => language.pick(
                "snapshots are off or local there",
                "lá os snapshots são locais ou desligados",
            ),
            Self::Later => language.pick(
                "no snapshot has come since its last edit",
                "nenhum snapshot chegou desde a última edição",
            ),
            Self::OtherWorkTree => language.pick("in another work tree", "em outra worktree"),
            Self::Other => language.pick("another reason", "outro motivo"),
        }
    }
}

impl FileKind {
    /// The kind and the bytes of what is at a path, without following a link there. A folder
    /// counts as nothing.
    pub fn read(path: &Path) -> io::Result<Option<(Self, Vec<u8>)>> {
        match path.symlink_metadata() {
            Ok(found) if found.is_symlink() => Ok(Some((
                Self::Symlink,
                fs::read_link(path)?.into_os_string().into_encoded_bytes(),
            ))),
            Ok(found) if found.is_file() => {
                let kind =
                    if files::mode(&found) & 0o100 == 0 { Self::File } else { Self::Executable };
                Ok(Some((kind, fs::read(path)?)))
            }
            Ok(found) if found.is_dir() => Ok(None),
            Ok(_) => Err(io::Error::other("it is no regular file")),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

impl ChangedFile {
    pub fn version(&self) -> FileVersion {
        self.content.map(|content| (content.kind, content.part.hash))
    }

    pub fn change(&self) -> FileChange {
        match (self.added, self.content) {
            (_, None) => FileChange::Deleted,
            (true, _) => FileChange::Added,
            (false, _) => FileChange::Modified,
        }
    }
}

impl BlobPart {
    /// `blobs` is the folder of the blobs.
    pub fn read(&self, blobs: &Path) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.size.min(MOST_BYTES) as usize];
        let path = blobs.join(self.blob.to_string());
        let read = |mut file: File| {
            file.seek(SeekFrom::Start(self.offset)).and_then(|_| file.read_exact(&mut bytes))
        };
        match File::open(&path).and_then(read) {
            Ok(()) if blake3::hash(&bytes) == self.hash.0 => Ok(bytes),
            Err(source) if source.kind() != ErrorKind::UnexpectedEof => {
                Err(WorktreeError::file(path, source))
            }
            _ => {
                malote_base::Blobs::at(blobs.into()).check(self.blob)?;
                Err(WorktreeError::SnapshotRefused(format!(
                    "a file in {} does not have its hash",
                    path.display()
                )))
            }
        }
    }
}

/// Refuses a path that could lead out of a work tree, or into a repository's own files.
pub fn check_path(path: &str) -> Result<()> {
    let is_private =
        |name: &str| [".git", "git~1", OUTBOX].contains(&folded(name).trim_end_matches(['.', ' ']));
    let fault = match () {
        () if path.starts_with('/') => "is absolute",
        () if path.split('/').any(|name| name == "..") => "leads out by ..",
        () if path.split(['/', '\\']).any(is_private) => "is inside .git or Malote's own folder",
        () if path.split('/').any(|name| matches!(name, "" | ".")) || path.contains('\0') => {
            "is malformed"
        }
        () if cfg!(windows) && path.split('/').any(inside::means_more_on_windows) => {
            "has a name that Windows does not allow"
        }
        () => return Ok(()),
    };
    Err(WorktreeError::SnapshotRefused(format!("the path {path:?} {fault}")))
}

impl Manifest {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.commits.is_empty() && self.submodules.is_empty()
    }

    pub fn blobs(&self) -> BTreeSet<BlobId> {
        let of_files = self.files.iter().flat_map(|file| {
            file.content.map(|content| content.part).into_iter().chain(file.patch)
        });
        let of_commits = self.lfs.iter().map(|object| object.part).chain(self.pack);
        of_files.chain(of_commits).map(|part| part.blob).collect()
    }

    /// Of all that counts towards `MOST_BYTES`.
    pub fn size(&self) -> u64 {
        let files = self.files.iter().filter_map(|file| Some(file.content?.part));
        let parts = files.chain(self.lfs.iter().map(|object| object.part)).chain(self.pack);
        parts.fold(0, |sum, part| sum.saturating_add(part.size))
    }

    /// Of each file's version, and of the branch at its commit.
    pub fn fingerprints(&self) -> impl Iterator<Item = RecordId> {
        let files = self.files.iter().map(|file| fingerprint(&file.path, &file.version()));
        files.chain(
            self.head
                .iter()
                .map(|tip| fingerprint(self.branch.as_deref().unwrap_or_default(), tip)),
        )
    }

    /// Whether a path's absence from the files may only mean that it was left out.
    pub fn may_omit(&self, path: &str) -> bool {
        let covers = |left: &LeftOut| Path::new(path).starts_with(&left.path);
        self.has_unlisted_changes() || self.left_out.iter().any(covers)
    }

    /// Whether the list of what is left out was cut before it came to what git ignores.
    pub fn has_unlisted_changes(&self) -> bool {
        self.unlisted > 0
            && self.left_out.last().is_none_or(|last| last.reason != OmissionReason::Ignored)
    }

    /// Refuses the whole of a manifest that no honest device writes.
    pub fn check(&self) -> Result<()> {
        let is_id = |id: &String| {
            matches!(id.len(), 40 | 64) && id.bytes().all(|digit| digit.is_ascii_hexdigit())
        };
        let commits = self.commits.iter().map(|commit| &commit.id);
        let bumps = self.submodules.iter().map(|submodule| &submodule.commit);
        if !self.head.iter().chain(commits).chain(bumps).all(is_id) {
            return Err(WorktreeError::SnapshotRefused(
                "it names a commit by something other than its id".into(),
            ));
        }
        if self.files.len() > MOST_FILES || self.size() > MOST_BYTES {
            return Err(WorktreeError::SnapshotRefused(format!(
                "it is over the limit of {MOST_FILES} files and 64 MB"
            )));
        }
        let mut paths = BTreeSet::new();
        let mut present = BTreeMap::new();
        for file in &self.files {
            check_path(&file.path)?;
            if !paths.insert(&file.path) {
                return Err(WorktreeError::SnapshotRefused(format!(
                    "it names {:?} twice",
                    file.path
                )));
            }
            // A link also catches the paths that differ from its own in letter case alone.
            present.extend(file.content.map(|content| match content.kind {
                FileKind::Symlink => (folded(&file.path), "symlink"),
                _ => (file.path.clone(), "file"),
            }));
        }
        for file in self.files.iter().filter(|file| file.content.is_some()) {
            for folder in file.path.match_indices('/').map(|(at, _)| &file.path[..at]) {
                let link = present.get(&folded(folder)).filter(|&&kind| kind == "symlink");
                if let Some(kind) = link.or(present.get(folder)) {
                    return Err(WorktreeError::SnapshotRefused(format!(
                        "the path {:?} leads through the {kind} {folder:?}",
                        file.path
                    )));
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::check_path;

    #[test]
    fn a_path_that_would_write_elsewhere_is_refused_with_the_cause() {
        for (path, cause) in [
            ("/etc/passwd", "is absolute"),
            ("dir/../../outside/x", "leads out"),
            (".git/hooks/pre-commit", "inside .git"),
            ("dir/.GI\u{200c}T/config", "inside .git"),
            ("dir\\.git. /config", "inside .git"),
            ("GIT~1/config", "inside .git"),
            (".malote-outbox/record", "Malote's own folder"),
            ("dir//x", "is malformed"),
            ("./x", "is malformed"),
            ("a\0b", "is malformed"),
        ] {
            let error = check_path(path).expect_err(path).to_string();
            assert!(error.contains(cause), "{error}");
        }
        for path in [".gitignore", "dir/.github/ci.yml", "..data/a..b"] {
            assert!(check_path(path).is_ok(), "{path}");
        }
    }
}
