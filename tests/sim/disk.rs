//! A disk that can fill up, fail, lose or tear whatever was not synced, and change what was.

use std::{
    io::{self, ErrorKind},
    sync::{Arc, Mutex, MutexGuard},
};

use malote_store::Storage;
use rand::{Rng, RngExt, seq::IndexedRandom};
use redb::{BackendError, StorageBackend};

const SECTOR: usize = 512;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Health {
    #[default]
    Sound,
    /// Only overwriting works.
    Full,
    /// That many more writes and syncs work, and then one fails; if `for_good`, all after it too.
    Failing { after: u32, for_good: bool },
}

#[derive(Debug)]
struct Write {
    offset: usize,
    old: Vec<u8>,
    new: Vec<u8>,
}

#[derive(Debug, Default)]
struct Platter {
    /// As reads see it.
    bytes: Vec<u8>,
    synced_length: usize,
    unsynced: Vec<Write>,
}

/// One file. Its `health` is that of the whole disk, and so shared with the journal and the file
/// aside.
#[derive(Clone, Debug, Default)]
pub struct Disk {
    platter: Arc<Mutex<Platter>>,
    journal: Arc<Mutex<Platter>>,
    aside: Arc<Mutex<Platter>>,
    spare: Arc<Mutex<Option<Vec<u8>>>>,
    health: Arc<Mutex<Health>>,
}

fn overwrite(bytes: &mut Vec<u8>, offset: usize, part: &[u8]) {
    bytes.resize(bytes.len().max(offset + part.len()), 0);
    bytes[offset..][..part.len()].copy_from_slice(part);
}

impl Platter {
    fn after_power_cut(&self, rng: &mut impl Rng) -> Self {
        let kept = [0.0, 0.5, 0.95][rng.random_range(0..3)];
        let mut bytes = self.bytes.clone();
        self.unsynced
            .iter()
            .rev()
            .for_each(|write| overwrite(&mut bytes, write.offset, &write.old));
        for write in &self.unsynced {
            for (index, sector) in
                write.new.chunks(SECTOR).enumerate().filter(|_| rng.random_bool(kept))
            {
                overwrite(&mut bytes, write.offset + index * SECTOR, sector);
            }
        }
        bytes.resize(if rng.random_bool(kept) { self.bytes.len() } else { self.synced_length }, 0);
        Self { synced_length: bytes.len(), bytes, unsynced: Vec::new() }
    }
}

impl Disk {
    fn platter(&self) -> MutexGuard<'_, Platter> {
        self.platter.lock().unwrap()
    }

    pub fn set_health(&self, health: Health) {
        *self.health.lock().unwrap() = health;
    }

    pub fn health(&self) -> Health {
        *self.health.lock().unwrap()
    }

    pub fn holds(&self, text: &str) -> bool {
        let has_it = |bytes: &[u8]| memchr::memmem::find(bytes, text.as_bytes()).is_some();
        [&self.platter, &self.journal].iter().any(|file| has_it(&file.lock().unwrap().bytes))
            || self.spare().is_some_and(|spare| has_it(&spare))
    }

    /// A sound disk with what a power cut would leave: all that was synced, and some sectors of
    /// the rest.
    pub fn after_power_cut(&self, rng: &mut impl Rng) -> Self {
        let [platter, journal] = [&self.platter, &self.journal]
            .map(|file| Arc::new(Mutex::new(file.lock().unwrap().after_power_cut(rng))));
        Self { platter, journal, spare: Arc::new(self.spare().into()), ..Self::default() }
    }

    /// A sound disk with all that was written, as when only the node is killed.
    pub fn after_kill(&self) -> Self {
        let [platter, journal] = [&self.platter, &self.journal].map(|file| {
            let bytes = file.lock().unwrap().bytes.clone();
            Arc::new(Mutex::new(Platter {
                synced_length: bytes.len(),
                bytes,
                unsynced: Vec::new(),
            }))
        });
        Self { platter, journal, spare: Arc::new(self.spare().into()), ..Self::default() }
    }

    /// Flips `count` bits in a row, in the journal or the database, where something was written.
    pub fn flip_bits(&self, in_journal: bool, count: usize, rng: &mut impl Rng) {
        let mut file = if in_journal { &self.journal } else { &self.platter }.lock().unwrap();
        let written: Vec<_> = (0..file.bytes.len()).filter(|&at| file.bytes[at] != 0).collect();
        let Some(at) = written.choose(rng) else { return };
        let first = 8 * at + rng.random_range(0..8);
        for bit in first..(first + count).min(8 * file.bytes.len()) {
            file.bytes[bit / 8] ^= 1 << (bit % 8);
        }
    }

    fn file(&self, platter: &Arc<Mutex<Platter>>) -> Self {
        Self { platter: platter.clone(), health: self.health.clone(), ..Self::default() }
    }

    fn attempt(&self, grows: bool) -> io::Result<()> {
        let mut health = self.health.lock().unwrap();
        match &mut *health {
            Health::Full if grows => return Err(ErrorKind::StorageFull.into()),
            Health::Sound | Health::Full => {}
            Health::Failing { after: 0, for_good } => {
                if !*for_good {
                    *health = Health::Sound;
                }
                return Err(io::Error::other("the disk failed"));
            }
            Health::Failing { after, .. } => *after -= 1,
        }
        Ok(())
    }
}

impl Storage for Disk {
    fn file(&self) -> io::Result<Box<dyn StorageBackend>> {
        Ok(Box::new(self.clone()))
    }

    fn spare(&self) -> Option<Vec<u8>> {
        self.spare.lock().unwrap().clone()
    }

    fn keep_spare(&self, bytes: &[u8]) -> io::Result<()> {
        if self.health() == Health::Full {
            return Err(ErrorKind::StorageFull.into());
        }
        *self.spare.lock().unwrap() = Some(bytes.into());
        Ok(())
    }

    fn journal(&self) -> io::Result<Option<Box<dyn StorageBackend>>> {
        Ok(Some(Box::new(self.file(&self.journal))))
    }

    fn aside(&self) -> io::Result<Box<dyn Storage>> {
        *self.aside.lock().unwrap() = Platter::default();
        Ok(Box::new(self.file(&self.aside)))
    }

    fn settle_aside(&self, adopt: bool) -> io::Result<()> {
        let aside = std::mem::take(&mut *self.aside.lock().unwrap());
        if adopt {
            self.attempt(false)?;
            *self.platter() = aside;
        }
        Ok(())
    }
}

impl StorageBackend for Disk {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.platter().bytes.len() as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let platter = self.platter();
        out.copy_from_slice(
            platter
                .bytes
                .get(offset as usize..offset as usize + out.len())
                .ok_or(io::Error::from(ErrorKind::UnexpectedEof))?,
        );
        Ok(())
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        let mut platter = self.platter();
        let offset = length as usize;
        self.attempt(offset > platter.bytes.len())?;
        let old = platter.bytes.get(offset..).unwrap_or_default().to_vec();
        platter.unsynced.push(Write { offset, old, new: Vec::new() });
        let zeros = vec![0; offset.saturating_sub(platter.bytes.len())];
        platter.bytes.extend_from_slice(&zeros);
        platter.bytes.truncate(offset);
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.attempt(false)?;
        let mut platter = self.platter();
        platter.synced_length = platter.bytes.len();
        platter.unsynced.clear();
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        let mut platter = self.platter();
        let offset = offset as usize;
        let old = platter.bytes[offset..][..data.len()].to_vec();
        // The file is sparse, so a page never written needs room too. A write that fails is torn.
        let outcome =
            self.attempt(self.health() == Health::Full && old.iter().all(|&byte| byte == 0));
        let new = if outcome.is_ok() { data } else { &data[..data.len() / 2 / SECTOR * SECTOR] };
        overwrite(&mut platter.bytes, offset, new);
        platter.unsynced.push(Write { offset, old, new: new.to_vec() });
        Ok(outcome?)
    }
}
