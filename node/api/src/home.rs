//! The data folder, and the files by which processes find the node.

use std::{
    env,
    fs::{self, File},
    io,
    path::{self, Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use etcetera::BaseStrategy;
use malote_base::platform::{self, NODE_LOCK, WithMode};
use malote_store::Folder;

use crate::{Code, OpError, Result};

/// Held by a client while it starts or replaces the node.
pub(crate) const START_LOCK: &str = "start.lock";
pub(crate) const NODE_LOG: &str = "node.log";
/// A client that looks whether a node runs holds the lock for an instant.
const LOCK_PATIENCE: Duration = Duration::from_millis(300);

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// `MALOTE_HOME`, or else the platform's data folder.
    pub fn from_environment() -> Result<Self> {
        let unknown = |cause: String| {
            OpError::new(
                Code::InvalidConfig,
                format!("there is no data folder: {cause}"),
                "Set MALOTE_HOME.",
            )
        };
        let path = match env::var_os("MALOTE_HOME").filter(|path| !path.is_empty()) {
            Some(path) => path.into(),
            None => etcetera::base_strategy::choose_native_strategy()
                .map_err(|error| unknown(error.to_string()))?
                .data_dir()
                .join("malote"),
        };
        path::absolute(path).map(Self).map_err(|error| unknown(error.to_string()))
    }

    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Makes the folder if need be, and checks that this version can use it.
    pub fn open(&self) -> Result<Folder> {
        Ok(Folder::open(&self.0)?)
    }

    /// Opens a file that only its user can read, making it if need be.
    pub fn file(&self, name: &str) -> Result<File> {
        let folder = self.open()?;
        let path = self.0.join(name);
        Ok(File::options()
            // Windows locks no file that is only appended to.
            .read(true)
            .append(true)
            .create(true)
            .with_mode(0o600)
            .open(&path)
            .map_err(|error| folder.fault(&path, error))?)
    }

    /// Replaces a file of the data folder in one step.
    pub fn replace(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut aside = tempfile::NamedTempFile::new_in(&self.0)?;
        io::Write::write_all(&mut aside, bytes)?;
        aside.as_file().sync_all()?;
        aside.persist(self.0.join(name)).map(drop).map_err(|failed| failed.error)
    }

    /// A seal on some bytes that only a reader of this data folder can make.
    pub fn seal(&self, bytes: &[u8]) -> io::Result<String> {
        let key = blake3::derive_key("malote seal", &fs::read(self.0.join("device.key"))?);
        Ok(blake3::keyed_hash(&key, bytes).to_string())
    }

    pub fn log(&self) -> PathBuf {
        self.0.join(NODE_LOG)
    }

    /// Takes the folder for a node, for as long as the file is open.
    pub fn lock(&self) -> Result<File> {
        let file = self.file(NODE_LOCK)?;
        let started = Instant::now();
        while file.try_lock().is_err() {
            if started.elapsed() > LOCK_PATIENCE {
                let message = format!("a node is already running for {}", self.path().display());
                return Err(OpError::new(
                    Code::NodeRunning,
                    message,
                    "Stop it first, with `malote node stop`.",
                ));
            }
            thread::sleep(Duration::from_millis(5));
        }
        Ok(file)
    }

    /// Whether a node holds the folder.
    pub fn has_node(&self) -> bool {
        platform::has_node(&self.0)
    }
}
