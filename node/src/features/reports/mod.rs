//! Reports that are worked out from the records at each call.

mod actions;
mod changelog;
mod insights;
mod letter;
mod timeline;

use std::time::Duration;

use crate::Operation;

const DAY: Duration = Duration::from_secs(24 * 3600);

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("get_project_insights", insights::get_project_insights),
        Operation::read("get_where_we_stopped", letter::get_where_we_stopped).after_trails(),
        Operation::read("get_changelog", changelog::get_changelog),
        Operation::read("get_timeline", timeline::get_timeline).after_trails(),
    ]
}
