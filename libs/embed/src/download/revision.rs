//! One commit of a model, and the hash of each of its files.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

use data_encoding::HEXLOWER;
use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY, SHA256};
use serde::{Deserialize, Serialize};

use super::Failure;
use crate::local::folder::{CONFIG, MODULES, POOLING, SENTENCE, TOKENIZER, WEIGHTS};

/// In a model's folder.
const RECORD: &str = "revision.json";
const DEFAULT_COMMIT: &str = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42";
const DEFAULT_FILES: [(&str, &str); 6] = [
    (CONFIG, "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e"),
    (MODULES, "8f4b264b80206c830bebbdcae377e137925650a433b689343a63bdc9b3145460"),
    (SENTENCE, "70f4448f31320443fe3557cacea5abf2dcc4915dda8c80646bec9f3bb0aa5a1f"),
    (POOLING, "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23"),
    (TOKENIZER, "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"),
    (WEIGHTS, "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"),
];

/// In hexadecimal. The hub has a large file's SHA-256, and of a small one only its id in git.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Hash {
    Sha256(String),
    GitBlob(String),
}

pub(super) fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

impl Hash {
    pub fn from_etag(etag: &str) -> Option<Self> {
        match etag.trim_start_matches("W/").trim_matches('"').to_lowercase() {
            hash if is_hex(&hash, 64) => Some(Self::Sha256(hash)),
            hash if is_hex(&hash, 40) => Some(Self::GitBlob(hash)),
            _ => None,
        }
    }

    fn check(&self, path: &Path) -> Result<(), Failure> {
        let mut file = File::open(path)?;
        let (expected, mut hasher) = match self {
            Self::Sha256(expected) => (expected, Context::new(&SHA256)),
            Self::GitBlob(expected) => {
                let mut hasher = Context::new(&SHA1_FOR_LEGACY_USE_ONLY);
                hasher.update(format!("blob {}\0", file.metadata()?.len()).as_bytes());
                (expected, hasher)
            }
        };
        let mut buffer = vec![0; 1 << 18];
        while let count @ 1.. = file.read(&mut buffer)? {
            hasher.update(&buffer[..count]);
        }
        match HEXLOWER.encode(hasher.finish().as_ref()) {
            found if found == *expected => Ok(()),
            found => Err(format!("its checksum is {found}, and must be {expected}").into()),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Revision {
    pub commit: String,
    pub files: BTreeMap<String, Hash>,
}

impl Revision {
    pub fn of_default_model() -> Self {
        let files = DEFAULT_FILES.map(|(file, hash)| (file.into(), Hash::Sha256(hash.into())));
        Self { commit: DEFAULT_COMMIT.into(), files: files.into() }
    }

    pub fn saved_in(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(RECORD)).ok()?).ok()
    }

    pub fn save(&self, folder: &Path) -> io::Result<()> {
        fs::write(folder.join(RECORD), serde_json::to_vec_pretty(self)?)
    }

    pub fn has(&self, file: &str) -> bool {
        self.files.contains_key(file)
    }

    /// Whether `path` is as this revision has the file, or lacks it.
    pub fn check(&self, file: &str, path: &Path) -> Result<(), Failure> {
        match self.files.get(file) {
            Some(hash) => hash.check(path),
            None if path.exists() => Err("the revision has no such file".into()),
            None => Ok(()),
        }
    }
}
