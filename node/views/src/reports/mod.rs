//! Reports that are worked out from the records at each call.

mod actions;
pub mod changelog;
pub mod insights;
pub mod letter;
pub mod timeline;

use std::time::Duration;

const DAY: Duration = Duration::from_secs(24 * 3600);
