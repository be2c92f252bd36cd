pub mod files;
pub mod process;
pub(crate) mod socket;
