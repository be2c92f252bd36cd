//! A graph on disk: a header line, a BLAKE3 checksum, and the graph in postcard.

use std::{fs, io::Write, path::Path};

use tempfile::NamedTempFile;

use crate::{Error, Graph};

const MAGIC: &str = "malote code graph ";
/// Raise the number when the layout changes, or what an outline holds: old outlines are reused.
const VERSION: &str = concat!("1 ", env!("CARGO_PKG_VERSION"), "\n");

impl Graph {
    /// Replaces the file in one step, and makes its folder if need be.
    ///
    /// It does not wait for the disk. If power fails, [`Graph::load`] finds the damage.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let body = postcard::to_allocvec(self).expect("a graph has only sequences of known length");
        let checksum = blake3::hash(&body);
        let write = || {
            let folder = path.parent().unwrap_or(path);
            fs::create_dir_all(folder)?;
            let mut file = NamedTempFile::new_in(folder)?;
            for part in [MAGIC.as_bytes(), VERSION.as_bytes(), checksum.as_bytes(), &body] {
                file.write_all(part)?;
            }
            file.persist(path)?;
            Ok(())
        };
        write().map_err(Error::at(path))
    }

    pub fn load(path: &Path) -> Result<Self, Error> {
        let damaged = || Error::Damaged(path.to_owned());
        let bytes = fs::read(path).map_err(Error::at(path))?;
        let (checksum, body) = bytes
            .strip_prefix(MAGIC.as_bytes())
            .ok_or_else(damaged)?
            .strip_prefix(VERSION.as_bytes())
            .ok_or_else(|| Error::OtherVersion(path.to_owned()))?
            .split_first_chunk()
            .ok_or_else(damaged)?;
        if blake3::hash(body) != *checksum {
            return Err(damaged());
        }
        postcard::from_bytes(body).map_err(|_| damaged())
    }
}
