//! Where warnings go: to standard error, or for a node in the background to files that take turns.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Write},
    path::PathBuf,
    sync::Mutex,
};

use malote_api::Home;
use malote_base::platform::WithMode;
use tracing_subscriber::EnvFilter;

const DEFAULT_FILTER: &str = "error,malote_=warn";
const FILE_BYTES: u64 = 1 << 20;
const OLD_FILES: usize = 3;

pub fn start(is_in_background: bool) {
    let filter =
        EnvFilter::try_from_env("MALOTE_LOG").unwrap_or_else(|_| EnvFilter::new(DEFAULT_FILTER));
    // Reporting that the log cannot be written, as on a full disk, would panic.
    let log = tracing_subscriber::fmt().with_env_filter(filter).log_internal_errors(false);
    let Some(home) =
        Home::from_environment().ok().filter(|home| is_in_background && home.path().is_dir())
    else {
        return log.with_writer(io::stderr).init();
    };
    log.with_writer(Mutex::new(LogFiles::open(home.log()))).init();
    // Standard error stays with the file that it began in.
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}

/// `node.log`, and the older `node.log.1` and so on. A line is never split between two.
struct LogFiles {
    path: PathBuf,
    /// None if it could not be opened, which the next line tries again.
    newest: Option<File>,
}

impl LogFiles {
    fn open(path: PathBuf) -> Self {
        let mut options = OpenOptions::new();
        let newest = options.create(true).append(true).with_mode(0o600).open(&path).ok();
        Self { path, newest }
    }

    fn rotate(&mut self) -> io::Result<()> {
        let old = |age: usize| self.path.with_added_extension(age.to_string());
        self.newest = None;
        for age in (1..OLD_FILES).rev().filter(|&age| old(age).exists()) {
            fs::rename(old(age), old(age + 1))?;
        }
        fs::rename(&self.path, old(1))
    }
}

impl Write for LogFiles {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if let Some(file) = &self.newest
            && file.metadata()?.len() > FILE_BYTES
        {
            self.rotate()?;
        }
        if self.newest.is_none() {
            *self = Self::open(self.path.clone());
        }
        self.newest.as_ref().ok_or(io::ErrorKind::NotFound)?.write_all(line)?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_log_makes_way_and_three_old_ones_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let mut files = LogFiles::open(folder.path().join("node.log"));
        for letter in *b"abcde" {
            files.write_all(&vec![letter; FILE_BYTES as usize]).unwrap();
            files.write_all(b"\n").unwrap();
        }
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);
        let names = ["node.log", "node.log.1", "node.log.2", "node.log.3"];
        for (name, letter) in names.into_iter().zip(*b"edcb") {
            let log = fs::read(folder.path().join(name)).unwrap();
            assert_eq!(log[0], letter);
            assert_eq!(log.len() as u64, FILE_BYTES + 1);
        }
    }
}
