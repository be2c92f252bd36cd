//! The ways to drop an error on purpose. Clippy refuses `let _ =` and `.ok();`.
//!
//! An error that could lose data or mislead is returned or reported instead.

use std::{fmt::Display, io, panic::Location};

use tokio::sync::{broadcast, mpsc, oneshot};

/// For a step whose failure does no harm, such as removing a scratch file.
pub trait BestEffort {
    /// Logs a failure with the place of the call, at the level `debug`, which is off by default.
    fn best_effort(self);
}

impl<T, E: Display> BestEffort for Result<T, E> {
    #[track_caller]
    fn best_effort(self) {
        if let Err(error) = self {
            log(&error, Location::caller());
        }
    }
}

/// It is not generic, so that the program holds one copy of the macro's code.
fn log(error: &dyn Display, place: &Location<'_>) {
    tracing::debug!(%error, %place, "a step that may fail did so");
}

/// For a channel whose receiver may rightly be gone, as when a client has left or the node stops.
pub trait SendIfOpen<T> {
    fn send_if_open(self, message: T);
}

impl<T> SendIfOpen<T> for &mpsc::UnboundedSender<T> {
    fn send_if_open(self, message: T) {
        drop(self.send(message));
    }
}

impl<T> SendIfOpen<T> for &broadcast::Sender<T> {
    fn send_if_open(self, message: T) {
        drop(self.send(message));
    }
}

impl<T> SendIfOpen<T> for oneshot::Sender<T> {
    fn send_if_open(self, message: T) {
        drop(self.send(message));
    }
}

/// Takes the result of a removal, which has done its job if nothing was there.
pub fn ignore_missing(removal: io::Result<()>) -> io::Result<()> {
    match removal {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_removal_fails_only_if_something_stays() {
        let folder = tempfile::tempdir().unwrap();
        assert!(ignore_missing(fs::remove_file(folder.path().join("absent"))).is_ok());
        assert!(ignore_missing(fs::remove_file(folder.path())).is_err());
    }
}
