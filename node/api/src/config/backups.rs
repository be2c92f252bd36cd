//! The settings of backups.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{Code, Config, OpError, Result};

const KEPT: usize = 10;
const DRILL_EVERY: Duration = Duration::from_secs(7 * 86_400);

#[derive(Clone)]
pub struct BackupSettings {
    pub home: PathBuf,
    pub folder: PathBuf,
    pub every: Option<Duration>,
    pub drill_every: Option<Duration>,
    pub keep: usize,
    passphrase_file: Option<PathBuf>,
}

impl BackupSettings {
    pub fn of(config: &Config, home: &Path) -> Result<Self> {
        let every = config.span("backup_every")?;
        Ok(Self {
            home: home.into(),
            folder: config.path("backup_folder")?.unwrap_or_else(|| home.join("backups")),
            every,
            drill_every: config.span("drill_every")?.or(every.and(Some(DRILL_EVERY))),
            keep: config
                .parsed("backup_keep", "a number of 1 or more")?
                .map_or(KEPT, std::num::NonZeroUsize::get),
            passphrase_file: config.path("backup_passphrase_file")?,
        })
    }

    /// The one that is given, or else the file's.
    pub fn passphrase(&self, given: Option<String>) -> Result<Option<String>> {
        let Some(path) = self.passphrase_file.as_ref().filter(|_| given.is_none()) else {
            return Ok(given);
        };
        let unusable = |problem: String| {
            OpError::new(
                Code::FileUnusable,
                format!("backup_passphrase_file, {}, {problem}", path.display()),
                "Correct the file, or the setting.",
            )
        };
        let bytes = fs::read(path).map_err(|error| unusable(format!("cannot be read: {error}")))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        Some(text.trim())
            .filter(|text| !text.is_empty())
            .map(|text| Some(text.into()))
            .ok_or_else(|| unusable("is empty".into()))
    }
}
