//! Reading a ZIP file without Malote.

use std::{collections::BTreeMap, fs::File, io::Read, path::Path};

use zip::ZipArchive;

pub type Files = BTreeMap<String, Vec<u8>>;

pub fn unzip(path: &Path) -> Files {
    let mut zip = ZipArchive::new(File::open(path).unwrap()).unwrap();
    let count = zip.len();
    let read = |index| {
        let mut file = zip.by_index(index).unwrap();
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).unwrap();
        (String::from_utf8_lossy(file.name_raw()).into_owned(), bytes)
    };
    (0..count).map(read).collect()
}
