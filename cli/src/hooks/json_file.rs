//! The small files that hooks keep in the data folder. Only their user can read them.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use malote_base::platform::WithMode;
use serde::{Serialize, de::DeserializeOwned};

pub fn read<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

/// Another hook sees all of it or none.
pub fn write(file: &Path, value: &impl Serialize) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::DirBuilder::new().recursive(true).with_mode(0o700).create(folder)?;
    let mut aside = tempfile::NamedTempFile::new_in(folder)?;
    aside.write_all(&serde_json::to_vec(value)?)?;
    Ok(aside.persist(file).map(drop)?)
}
