//! Connecting clients to Malote, by editing their own configuration files.
//!
//! - `parts` says what goes in each file, and `program` how Malote is named there.
//! - `plan` decides every edit in memory, through `settings` and `instructions`; `files` then
//!   writes all of them or none.
//! - `record` remembers the little that undoing cannot read from a file.
//! - `diagnosis` says what keeps a client from working, and `gaps` what to lend it for one run.

mod diagnosis;
mod files;
mod gaps;
mod instructions;
mod parts;
mod plan;
mod program;
mod record;
mod settings;
mod status_line;
#[cfg(test)]
pub(crate) mod tests;

pub use diagnosis::{Diagnosis, Finding, SettingsFile, Switch, diagnose};
pub use files::{Files, SettingsChange};
pub use gaps::Gaps;
pub(crate) use gaps::START_EVENT;
pub(crate) use parts::FoundHook;
pub use parts::Permission;
pub use plan::SetupPlan;
