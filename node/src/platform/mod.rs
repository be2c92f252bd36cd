//! All that differs between Unix and Windows. Each system has the same three modules, with the
//! same names in them; Unix's has their documentation.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

pub(crate) use system::socket;
pub use system::{files, process};

/// A request to stop, with the number that Unix gives it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Hangup = 1,
    Interrupt = 2,
    Terminate = 15,
}

/// Gives what is about to be made these Unix permissions. On Windows it has its folder's.
pub trait WithMode {
    fn with_mode(&mut self, mode: u32) -> &mut Self;
}
