//! Records as the index takes them, and what bears on a task or a failure.

mod bearing;
pub mod documents;

pub(crate) use bearing::bearing_on;
pub use bearing::solved_before;
