//! What is staged for the next commit, and the credentials in it.

use malote_secrets::Suspect;
use rayon::prelude::*;

use crate::{error::Result, git::Git, secrets, status::GitObject};

/// A larger file is not searched.
const LARGEST_SEARCHED: u64 = 64 << 20;

pub struct StagedFile {
    pub path: String,
    /// None for a deletion.
    object: Option<GitObject>,
    pub suspects: Vec<Suspect>,
    pub is_too_large: bool,
}

impl StagedFile {
    pub fn is_deletion(&self) -> bool {
        self.object.is_none()
    }

    pub fn list(git: &Git) -> Result<Vec<Self>> {
        let arguments = [
            "diff",
            "--cached",
            "--raw",
            "-z",
            "--no-abbrev",
            "--no-renames",
            "--no-relative",
            "--no-ext-diff",
        ];
        let output = git.feed(&arguments, b"")?;
        let output = String::from_utf8_lossy(&output);
        let fields: Vec<_> = output.split('\0').collect();
        let staged = |pair: &[&str]| {
            let [_, mode, _, id, _] = pair[0].split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(Self {
                path: pair[1].into(),
                object: GitObject::new(mode, id),
                suspects: Vec::new(),
                is_too_large: false,
            })
        };
        Ok(fields.chunks_exact(2).filter_map(staged).collect())
    }

    /// Fills in `suspects`, from the index and not from the work tree.
    pub fn search(git: &Git, all: &mut [Self]) -> Result<()> {
        let mut files: Vec<_> = all
            .iter_mut()
            .filter_map(|file| {
                Some((file.object.clone().filter(|it| it.mode != GitObject::SUBMODULE)?.id, file))
            })
            .collect();
        let ids: String = files.iter().map(|(id, _)| format!("{id}\n")).collect();
        let sizes = git.feed(&["cat-file", "--batch-check=%(objectsize)"], ids.as_bytes())?;
        let mut batches = Vec::<Vec<_>>::new();
        let mut room = 0;
        for ((id, file), size) in files.iter_mut().zip(String::from_utf8_lossy(&sizes).lines()) {
            let size = size.parse().unwrap_or(0);
            if size > LARGEST_SEARCHED {
                file.is_too_large = true;
                continue;
            }
            match batches.last_mut().filter(|_| size <= room) {
                Some(batch) => batch.push((id.as_str(), file)),
                None => {
                    batches.push(vec![(id.as_str(), file)]);
                    room = LARGEST_SEARCHED;
                }
            }
            room -= size;
        }
        let detector = secrets::detector_at(git.root());
        for batch in batches {
            let contents = git.blobs(&batch.iter().map(|(id, _)| *id).collect::<Vec<_>>())?;
            batch.into_par_iter().zip(contents).for_each(|((_, file), content)| {
                file.suspects = detector.suspects(&file.path, &content.unwrap_or_default());
            });
        }
        Ok(())
    }
}
