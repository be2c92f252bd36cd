//! Where the work stands.

mod needs;
pub mod overview;
pub mod project;
