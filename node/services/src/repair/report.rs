//! What a repair kept, fetched and lost.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use malote_api::{Result, backups::SwitchedOff};
use malote_records::projects;
use malote_store::{Blobs, SpaceId, Store};
use serde::Serialize;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RepairReport {
    /// Empty if the store was sound.
    pub faults: Vec<String>,
    /// Whether an earlier run found them, and had to wait for what was missing.
    pub found_earlier: bool,
    /// The folder that has the damaged files.
    pub set_aside: Option<PathBuf>,
    pub kept_entries: u64,
    pub backup_id: Option<String>,
    pub from_backup: Fetched,
    pub from_peers: Fetched,
    /// What a peer or a backup that was out of reach may still have.
    pub missing: Vec<String>,
    pub lost: Vec<String>,
    /// Whether the unreadable part may have had entries that nothing else knows of.
    pub may_have_lost_more: bool,
    /// Whether it had rows that are only this device's, such as its audit log.
    pub lost_local_rows: bool,
    pub switched_off: SwitchedOff,
    /// What to do about whatever was out of reach.
    pub advice: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Fetched {
    pub entries: u64,
    pub texts: usize,
    pub files: usize,
}

/// How many entries a store has, and the texts and files that they name and it lacks.
#[derive(Default)]
pub(super) struct Stock {
    pub entries: u64,
    texts: BTreeSet<(SpaceId, malote_store::TextId)>,
    pub files: BTreeSet<(SpaceId, malote_store::BlobId)>,
}

impl Stock {
    pub fn of(store: &Store, blobs: &Blobs) -> Result<Self> {
        let view = store.view(SpaceId::DEVICE);
        let me = store.device();
        let mut texts = BTreeSet::new();
        for space in view.spaces()?.into_iter().map(|space| space.id) {
            texts.extend(view.of(space).wanted_texts(me)?.into_iter().map(|text| (space, text)));
        }
        let files = view.wanted_blobs(me, |blob| blobs.has(blob))?;
        let files = files.into_iter().map(|(blob, _, space)| (space, blob)).collect();
        Ok(Self { entries: store.count_entries()?, texts, files })
    }

    pub fn is_whole(&self) -> bool {
        self.texts.is_empty() && self.files.is_empty()
    }

    /// The texts and files of the entries that came are not counted.
    pub fn since(&self, earlier: &Self) -> Fetched {
        Fetched {
            entries: self.entries.saturating_sub(earlier.entries),
            texts: earlier.texts.difference(&self.texts).count(),
            files: earlier.files.difference(&self.files).count(),
        }
    }

    /// A line for each space that lacks anything. `entries` is how many of those each lacks.
    pub fn gaps(&self, store: &Store, entries: BTreeMap<SpaceId, u64>) -> Result<Vec<String>> {
        let mut counts = BTreeMap::<_, [u64; 3]>::new();
        entries.into_iter().for_each(|(space, count)| counts.entry(space).or_default()[0] = count);
        self.texts.iter().for_each(|&(space, _)| counts.entry(space).or_default()[1] += 1);
        self.files.iter().for_each(|&(space, _)| counts.entry(space).or_default()[2] += 1);
        let line = |(space, counts): (SpaceId, [u64; 3])| {
            let nouns = [["entry", "entries"], ["text", "texts"], ["file", "files"]];
            let parts = counts.into_iter().zip(nouns).filter(|&(count, _)| count > 0);
            let parts =
                parts.map(|(count, noun)| format!("{count} {}", noun[usize::from(count > 1)]));
            let least = if counts[0] > 0 { "at least " } else { "" };
            Ok(format!("{least}{} of {}", Vec::from_iter(parts).join(", "), name(store, space)?))
        };
        counts.into_iter().map(line).collect()
    }
}

fn name(store: &Store, space: SpaceId) -> Result<String> {
    let view = store.view(space);
    Ok(match space {
        SpaceId::CIRCLE => "the circle".into(),
        _ if !space.is_project() => "what spans projects".into(),
        _ if projects::all(view)?.contains(&space) => format!("project {}", projects::name(view)?),
        _ => format!("project {space:.8}"),
    })
}
