//! A disk that keeps only what was synced.

use std::sync::{Arc, Mutex, MutexGuard};

use malote_store::Storage;
use redb::{BackendError, Builder, Database, DatabaseError, StorageBackend};

#[derive(Debug, Default)]
struct Platter {
    /// As reads see it.
    bytes: Vec<u8>,
    synced_length: usize,
    /// The writes since the last sync, each with the bytes that it replaced.
    unsynced: Vec<(usize, Vec<u8>)>,
}

#[derive(Clone, Debug, Default)]
pub struct Disk(Arc<Mutex<Platter>>);

impl Disk {
    fn platter(&self) -> MutexGuard<'_, Platter> {
        self.0.lock().unwrap()
    }

    /// The disk as a power cut would leave it.
    pub fn after_power_cut(&self) -> Self {
        let platter = self.platter();
        let mut bytes = platter.bytes.clone();
        bytes.resize(bytes.len().max(platter.synced_length), 0);
        for (offset, old) in platter.unsynced.iter().rev() {
            bytes.resize(bytes.len().max(offset + old.len()), 0);
            bytes[*offset..][..old.len()].copy_from_slice(old);
        }
        bytes.truncate(platter.synced_length);
        Self(Arc::new(Mutex::new(Platter {
            synced_length: bytes.len(),
            bytes,
            unsynced: Vec::new(),
        })))
    }
}

impl Storage for Disk {
    fn open(&self, builder: &Builder) -> Result<Database, DatabaseError> {
        builder.create_with_backend(self.clone())
    }
}

impl StorageBackend for Disk {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.platter().bytes.len() as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        out.copy_from_slice(&self.platter().bytes[offset as usize..][..out.len()]);
        Ok(())
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        let mut platter = self.platter();
        let cut = platter.bytes.get(length as usize..).unwrap_or_default().to_vec();
        platter.unsynced.push((length as usize, cut));
        platter.bytes.resize(length as usize, 0);
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        let mut platter = self.platter();
        platter.synced_length = platter.bytes.len();
        platter.unsynced.clear();
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        let mut platter = self.platter();
        let place = &mut platter.bytes[offset as usize..][..data.len()];
        let old = place.to_vec();
        place.copy_from_slice(data);
        platter.unsynced.push((offset as usize, old));
        Ok(())
    }
}
