//! One file of the repository, and whether it has changed.

use std::{
    fs::{File, Metadata},
    io::Read,
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use serde::{Deserialize, Serialize};

use crate::{Problem, language::Format, outline::Outline, read, scan::Found};

pub const MAX_FILE_BYTES: u64 = 1 << 20;
/// The coarsest file times in use, FAT's, step by two seconds.
const CLOCK_STEP: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    pub path: String,
    pub format: Format,
    pub outline: Arc<Outline>,
    pub problem: Option<Problem>,
    stamp: Option<Stamp>,
    /// The hash of the bytes, or why there are none.
    content: Result<[u8; 32], Problem>,
}

/// Metadata that any later write changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    size: u64,
    modified: Duration,
    status_changed: Duration,
}

impl Stamp {
    /// `None` for a file so fresh that another write could get the same times.
    pub fn settled(metadata: &Metadata, now: SystemTime) -> Option<Self> {
        let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        // Tools that restore a file's modification time cannot restore this one.
        #[cfg(unix)]
        let status_changed = {
            use std::os::unix::fs::MetadataExt;
            Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec() as u32)
        };
        #[cfg(not(unix))]
        let status_changed = modified;
        let age = now.duration_since(UNIX_EPOCH).ok()?.checked_sub(modified.max(status_changed))?;
        (age > CLOCK_STEP).then_some(Self { size: metadata.len(), modified, status_changed })
    }
}

impl Source {
    /// Parses the file only if its bytes differ from those of `previous`.
    pub fn read(root: &Path, found: Found, previous: Option<&Self>) -> Self {
        if let Some(previous) = previous.filter(|previous| previous.has_stamp_of(&found)) {
            return previous.clone();
        }
        let Found { path, format, stamp } = found;
        let bytes = read_bytes(&root.join(&path));
        let content = hash(&bytes);
        if let Some(previous) = previous.filter(|previous| previous.content == content) {
            return Self { stamp, ..previous.clone() };
        }
        let (outline, problem) = bytes
            .and_then(|bytes| read::outline(&path, format, &bytes))
            .unwrap_or_else(|problem| (Outline::default(), Some(problem)));
        Self { path, format, outline: Arc::new(outline), problem, stamp, content }
    }

    pub fn is_current(&self, root: &Path, found: &Found) -> bool {
        self.path == found.path
            && (self.has_stamp_of(found)
                || self.content == hash(&read_bytes(&root.join(&self.path))))
    }

    pub fn node_count(&self) -> usize {
        match self.format {
            Format::Source(_) => 1 + self.outline.definitions.len(),
            Format::Manifest(_) => 0,
        }
    }

    fn has_stamp_of(&self, found: &Found) -> bool {
        // A read can fail for reasons that pass without touching the file.
        self.stamp.is_some()
            && self.stamp == found.stamp
            && self.content != Err(Problem::Unreadable)
    }
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|_| Problem::Unreadable)?;
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(Problem::TooLarge) } else { Ok(bytes) }
}

fn hash(bytes: &Result<Vec<u8>, Problem>) -> Result<[u8; 32], Problem> {
    bytes.as_ref().map(|bytes| blake3::hash(bytes).into()).map_err(|problem| *problem)
}
