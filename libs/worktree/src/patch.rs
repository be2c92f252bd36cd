//! A file's changes as a unified diff. It is made with the snapshot, so that a device with no
//! clone can show it.

use std::time::Duration;

use malote_secrets::Detector;
use similar::TextDiff;

use crate::{error::Result, manifest};

pub(crate) const LONGEST_COMPARED: usize = 1 << 20;
/// After this the diff is coarser, and still right.
const PATIENCE: Duration = Duration::from_millis(200);

fn as_text(bytes: &[u8]) -> Option<String> {
    let text = str::from_utf8(bytes)
        .ok()
        .filter(|text| text.len() <= LONGEST_COMPARED && !text.contains('\0'))?;
    Some(text.replace("\r\n", "\n"))
}

/// None if either side is not text, or is too long.
pub(crate) fn hunks(path: &str, old: &[u8], new: &[u8], detector: &Detector) -> Option<String> {
    let old = as_text(old)?;
    let new = as_text(new)?;
    // The old side may hold the very credential that the change takes out. The sides are masked and
    // not their diff, which may show a key's lines without the words that tell what they are.
    if detector.credentials(path, old.as_bytes()).is_empty() {
        return Some(compare(&old, &new));
    }
    Some(compare(&detector.mask_file(path, &old), &detector.mask_file(path, &new)))
}

fn compare(old: &str, new: &str) -> String {
    TextDiff::configure().timeout(PATIENCE).diff_lines(old, new).unified_diff().to_string()
}

impl manifest::ChangedFile {
    /// Its part of the snapshot's diff. `blobs` is the folder of the blobs.
    pub fn diff(&self, blobs: &std::path::Path) -> Result<String> {
        let hunks = match (self.patch, self.content.filter(|_| self.added)) {
            (Some(patch), _) if patch.size <= 4 * LONGEST_COMPARED as u64 => {
                Some(String::from_utf8_lossy(&patch.read(blobs)?).into_owned())
            }
            (None, Some(content)) if content.part.size <= LONGEST_COMPARED as u64 => {
                as_text(&content.part.read(blobs)?).map(|text| compare("", &text))
            }
            _ => None,
        };
        let side = |present: bool, prefix| match present {
            true => format!("{prefix}/{}", self.path.replace(char::is_control, "?")),
            false => "/dev/null".to_owned(),
        };
        let old = side(!self.added, "a");
        let new = side(self.content.is_some(), "b");
        Ok(match hunks {
            Some(hunks) => format!("--- {old}\n+++ {new}\n{hunks}"),
            None => format!("Binary or large files {old} and {new} differ\n"),
        })
    }
}
