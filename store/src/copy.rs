//! A space's log outside the store, and copying such a log into a new space.
//!
//! No device takes an entry from outside its circle, so a copy is signed anew. It keeps the graph,
//! the times, the agents and the total order, and so folds to the same state.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, Read, Write},
    panic::catch_unwind,
};

use ciborium::Value;
use serde::{Deserialize, Serialize};

use crate::{
    BlobId, DeviceId, DeviceKey, Entry, EntryId, Error, Fact, Parcel, RecordId, Refusal, Result,
    Share, SpaceId, Store, Text, Timestamp, Verified, View,
    circle::Cut,
    decode,
    document::ChangeCopier,
    encode,
    log::{self, Logged, MAX_TEXT_BYTES, RawFact, Signed},
};

/// Beyond so many entries of one time and depth, their order is left to chance.
const MOST_TIED: usize = 256;

/// Marks an entry as a copy.
#[derive(Serialize, Deserialize)]
pub struct Copied {
    /// Of the original.
    pub device: DeviceId,
    /// Picked so that the hash breaks a tie as the original's did.
    nonce: u32,
}

impl Fact for Copied {
    const KIND: &'static str = "copied";
}

fn write_part(out: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    out.write_all(&(bytes.len() as u32).to_be_bytes())?;
    out.write_all(bytes)
}

fn read_array<const N: usize>(input: &mut impl Read) -> Result<[u8; N], Refusal> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes).map_err(|error| malformed(error.to_string()))
}

fn read_part(input: &mut impl Read, limit: usize) -> Result<Vec<u8>, Refusal> {
    let size = u32::from_be_bytes(read_array(input)?) as usize;
    if size > limit {
        return Err(Refusal::TooLarge { size, limit });
    }
    let mut bytes = vec![0; size];
    input.read_exact(&mut bytes).map(|()| bytes).map_err(|error| malformed(error.to_string()))
}

fn malformed(cause: impl Into<String>) -> Refusal {
    Refusal::Malformed(cause.into())
}

impl View<'_> {
    /// Writes the space's entries in total order, as `docs/interchange.md` describes.
    pub fn write_log(self, out: &mut impl Write) -> Result<()> {
        for sequence in log::orders(self).values()? {
            let Parcel { entry, mut texts, .. } = self.parcel(sequence?, Timestamp::default())?;
            let is_late = self.is_late(self.order_of(entry.id())?)?;
            texts.resize(entry.parse()?.texts.len(), None);
            let written = write_part(out, &entry.bytes).and_then(|()| {
                out.write_all(&[&entry.signature[..], &[is_late.into()]].concat())?;
                texts
                    .iter()
                    .try_for_each(|text| write_part(out, text.as_ref().map_or(&[], |it| &it.0)))
            });
            written.map_err(|source| Error::File { path: "the log".into(), source })?;
        }
        Ok(())
    }
}

/// An entry of a written log, with its signature and its texts checked.
pub struct Original {
    verified: Verified,
    pub is_late: bool,
    /// Records that get another id in the copy, from this entry on: old and new.
    pub renames: Vec<[RecordId; 2]>,
}

impl Original {
    /// None at the end.
    pub fn read(input: &mut impl BufRead) -> Result<Option<Self>, Refusal> {
        if input.fill_buf().map_err(|error| malformed(error.to_string()))?.is_empty() {
            return Ok(None);
        }
        let entry =
            Signed { bytes: read_part(input, MAX_TEXT_BYTES)?, signature: read_array(input)? };
        let [is_late] = read_array(input)?;
        let mut texts = Vec::new();
        let mut room = MAX_TEXT_BYTES;
        for _ in entry.parse()?.texts {
            let bytes = read_part(input, room)?;
            room -= bytes.len();
            texts.push((!bytes.is_empty()).then_some(Text(bytes)));
        }
        let verified = Parcel { entry, texts, age: 0 }.verify()?;
        Ok(Some(Self { verified, is_late: is_late != 0, renames: Vec::new() }))
    }

    pub fn entry(&self) -> &Entry {
        &self.verified.entry
    }

    pub fn blobs(&self) -> impl Iterator<Item = BlobId> {
        self.entry().blobs.iter().map(|&(blob, ..)| blob)
    }
}

/// A signed copy, which the store has yet to take.
pub struct Copy(Signed, Vec<Option<Text>>);

/// Makes copies away from the store's thread.
pub struct Copier {
    key: DeviceKey,
    circle: Vec<EntryId>,
    from: SpaceId,
    to: SpaceId,
    renames: Renames,
    changes: ChangeCopier,
    /// By original: the latest time in its past, and its depth.
    ranks: BTreeMap<EntryId, (Timestamp, u64)>,
    /// The last originals, which differ in rank only by their hashes.
    tied: Vec<Original>,
    copies: Vec<Copy>,
    edit_text: fn(&str) -> Option<String>,
}

fn visit(value: &mut Value, change: &mut impl FnMut(&mut Value) -> bool) -> bool {
    let mut any =
        |values: Vec<&mut Value>| values.into_iter().fold(false, |any, it| visit(it, change) | any);
    match value {
        Value::Array(items) => any(items.iter_mut().collect()),
        Value::Map(pairs) => any(pairs.iter_mut().flat_map(|(key, value)| [key, value]).collect()),
        Value::Tag(_, inner) => visit(inner, change),
        leaf => change(leaf),
    }
}

/// The same bytes unless `change` touches a leaf, so that what this version cannot read stays
/// whole.
fn rewritten(bytes: &[u8], mut change: impl FnMut(&mut Value) -> bool) -> Vec<u8> {
    let changed =
        decode(bytes).ok().and_then(|mut value| visit(&mut value, &mut change).then_some(value));
    changed.map_or_else(|| bytes.to_vec(), |value| encode(&value))
}

/// What has another id once entries are signed anew.
#[derive(Default)]
pub(crate) struct Renames {
    /// Of entries and texts.
    pub hashes: BTreeMap<[u8; 32], [u8; 32]>,
    pub records: BTreeMap<[u8; 16], [u8; 16]>,
}

impl Renames {
    fn renamed(&self, bytes: &[u8]) -> Vec<u8> {
        rewritten(bytes, |leaf| {
            let Value::Bytes(bytes) = leaf else { return false };
            let new = match bytes.len() {
                16 => self.records.get(&bytes[..]).map(|id| id.to_vec()),
                _ => self.hashes.get(&bytes[..]).map(|id| id.to_vec()),
            };
            new.map(|new| *bytes = new).is_some()
        })
    }

    /// To all that an entry names, but for its change to the document.
    pub fn apply_to(&self, entry: &mut Entry) {
        let hash = |old: [u8; 32]| self.hashes.get(&old).copied().unwrap_or(old);
        for (id, record) in &mut entry.texts {
            id.0 = hash(id.0);
            record.0 = self.records.get(&record.0).copied().unwrap_or(record.0);
        }
        entry.facts.iter_mut().for_each(|fact| fact.1 = self.renamed(&fact.1).into());
        entry.parents.iter_mut().for_each(|parent| parent.0 = hash(parent.0));
    }
}

impl Copier {
    pub fn device(&self) -> DeviceId {
        self.key.id()
    }

    /// Takes the next entry in total order.
    pub fn add(&mut self, original: Original) -> Result<(), Refusal> {
        let id = original.verified.id;
        let entry = original.entry();
        let mut time = entry.time;
        let mut depth = 0;
        for parent in &entry.parents {
            let rank = self.ranks.get(parent).ok_or(Refusal::MissingParent(*parent))?;
            time = time.max(rank.0);
            depth = depth.max(rank.1);
        }
        let last = self.tied.last().map(|it| (self.ranks[&it.verified.id], it.verified.id));
        if entry.space != self.from {
            return Err(Refusal::WrongSpace);
        } else if entry.depth != depth + 1 {
            return Err(Refusal::WrongDepth);
        } else if last >= Some(((time, entry.depth), id)) {
            return Err(malformed("it is out of order"));
        } else if last.is_some_and(|(rank, _)| rank != (time, entry.depth)) {
            self.sign_tied()?;
        }
        self.ranks.insert(id, (time, depth + 1));
        self.tied.push(original);
        Ok(())
    }

    fn sign_tied(&mut self) -> Result<(), Refusal> {
        let tied = std::mem::take(&mut self.tied);
        let shares = if tied.len() > MOST_TIED { 1 } else { tied.len() };
        for (share, original) in (0..shares).cycle().zip(tied) {
            let id = original.verified.id;
            let device = original.entry().device;
            let (mut entry, texts) = self.rewrite(original);
            for nonce in 0.. {
                entry.facts.push(RawFact::new(&Copied { device, nonce }));
                let signed = entry.sign(&self.key)?;
                if usize::from(signed.id().0[0]) * shares / 256 == share {
                    self.renames.hashes.insert(id.0, signed.id().0);
                    self.copies.push(Copy(signed, texts));
                    break;
                }
                entry.facts.pop();
            }
        }
        Ok(())
    }

    fn rewrite(&mut self, original: Original) -> (Entry, Vec<Option<Text>>) {
        self.renames.records.extend(original.renames.iter().map(|[old, new]| (old.0, new.0)));
        let Verified { mut entry, parcel: Parcel { mut texts, .. }, .. } = original.verified;
        // A late entry loses its facts below, and with them what kept its work from other people.
        if original.is_late && entry.is_work() {
            texts.clear();
            entry.texts.clear();
            entry.blobs.clear();
        }
        let edit = |leaf: &mut Value| {
            leaf.as_text().and_then(self.edit_text).map(|new| *leaf = new.into()).is_some()
        };
        for (text, (id, _)) in texts.iter_mut().zip(&entry.texts) {
            if let Some((salt, value)) = text.as_ref().and_then(Text::parts) {
                let new = text.insert(Text([salt, &rewritten(value, edit)].concat())).id();
                self.renames.hashes.extend((new != *id).then_some((id.0, new.0)));
            }
        }
        // Without its cut a late entry would take effect, so only its change to the document stays.
        let is_kept = |kind: &str| {
            !original.is_late && ![Cut::KIND, Copied::KIND, Share::KIND].contains(&kind)
        };
        entry.facts.retain(|fact| is_kept(&fact.0));
        self.renames.apply_to(&mut entry);
        entry.change = entry.change.map(|bytes| {
            let mut changes = std::mem::take(&mut self.changes);
            let copy = std::panic::AssertUnwindSafe(|| {
                changes.copy(&bytes, [self.from, self.to], |value| self.renames.renamed(value))
            });
            // One that is damaged is quarantined in the copy too.
            let copy = catch_unwind(copy).ok().flatten();
            self.changes = changes;
            copy.map_or(bytes, Into::into)
        });
        (
            Entry { space: self.to, device: self.key.id(), circle: self.circle.clone(), ..entry },
            texts,
        )
    }

    pub fn finish(mut self) -> Result<Vec<Copy>, Refusal> {
        self.sign_tied().map(|()| self.copies)
    }
}

impl Store {
    /// `edit_text` gives what a string of a text becomes, if it changes.
    pub fn copier(
        &self,
        [from, to]: [SpaceId; 2],
        edit_text: fn(&str) -> Option<String>,
    ) -> Result<Copier> {
        Ok(Copier {
            key: self.key.clone(),
            circle: self.view(to).circle_heads_for(self.device())?,
            from,
            to,
            renames: Renames { records: [(from.0, to.0)].into(), ..Renames::default() },
            changes: ChangeCopier::default(),
            ranks: BTreeMap::new(),
            tied: Vec::new(),
            copies: Vec::new(),
            edit_text,
        })
    }

    pub fn take_copy(&mut self, Copy(signed, texts): Copy, now: Timestamp) -> Result<()> {
        self.guarded(|store| {
            let entry = signed.parse()?;
            store.view(entry.space).check_fit(&entry, store.device())?;
            let logged = Logged { entry: signed, born: entry.time.min(now), receipt: None };
            store.append(&logged, &entry, texts).map(drop)
        })
    }
}
