//! All that differs between Unix and Windows. Each system has the same three modules, with the
//! same names in them; Unix's has their documentation.

pub mod private;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use system::{files, process, socket};
#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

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

/// Held by the node, in its data folder, for as long as it runs.
pub const NODE_LOCK: &str = "node.lock";

/// Whether a node holds this data folder.
pub fn has_node(home: &std::path::Path) -> bool {
    std::fs::File::open(home.join(NODE_LOCK)).is_ok_and(|file| file.try_lock_shared().is_err())
}
