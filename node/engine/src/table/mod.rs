//! The table of operations, which drives every door.

mod knowledge;
mod node;
mod records;
pub mod row;
pub(crate) mod shared;
mod work;

use std::sync::LazyLock;

use malote_api::{
    Code, OpError, Operation, Profile, Result, hint, http::routes::Route, tools::FindTools,
};
use malote_compat::{axon, jatoba};
use row::OperationRow;
use serde_json::Value;

/// Under the headings of the reference page.
static TABLE: LazyLock<Vec<(&str, Vec<OperationRow>)>> = LazyLock::new(|| {
    vec![
        ("The brief", work::brief()),
        ("The resume lab", work::lab()),
        ("Projects", records::projects()),
        ("Tasks and leases", records::tasks()),
        ("Checkpoints", records::checkpoints()),
        ("Evidence", work::evidence()),
        ("Lines of work", work::lines()),
        ("Drafts", records::drafts()),
        ("Messages and handoffs", records::mail()),
        ("The charter and approvals", records::charter()),
        ("Blockers and decisions", records::decisions()),
        ("The library", records::library()),
        ("The backlog", records::backlog()),
        ("The board", records::board()),
        ("Search", knowledge::search()),
        ("Memory", knowledge::memory()),
        ("The code graph", work::code_graph()),
        ("The workflow", work::workflow()),
        ("Ports and domains", records::resources()),
        ("The graph", knowledge::graph()),
        ("Reports", knowledge::reports()),
        ("Attachments", records::attachments()),
        ("Import and export", knowledge::interchange()),
        ("Conflicts", records::conflicts()),
        ("History", knowledge::history()),
        ("Status and sync", node::status()),
        ("Tokens, accounts and members", node::access()),
        ("Backups", node::backups()),
        ("The circle", node::circle()),
        ("Pairing", node::pairing()),
        ("Erasure", node::erasure()),
        ("Finding tools", node::tools()),
    ]
});

/// Each heading of the reference page, with its operations.
pub fn groups() -> impl Iterator<Item = (&'static str, impl Iterator<Item = &'static Operation>)> {
    TABLE.iter().map(|(heading, rows)| (*heading, rows.iter().map(|row| &row.operation)))
}

pub fn operations() -> impl Iterator<Item = &'static Operation> {
    groups().flat_map(|(_, operations)| operations)
}

pub fn operation(name: &str) -> Result<&'static Operation> {
    row(name).map(|row| &row.operation)
}

pub(crate) fn row(name: &str) -> Result<&'static OperationRow> {
    let mut rows = TABLE.iter().flat_map(|(_, rows)| rows);
    rows.find(|row| row.operation.name == name).ok_or_else(|| {
        let message = format!("there is no operation named {:?}", format!("{name:.64}"));
        OpError::new(
            Code::UnknownOperation,
            message,
            hint!("{} searches the operations.", FindTools),
        )
    })
}

/// Whether an MCP client with this profile is shown the operation.
pub fn is_listed(profile: Profile, operation: &Operation) -> bool {
    match profile {
        Profile::Core => operation.daily,
        Profile::Essential => axon::profile::ESSENTIAL.contains(&operation.name),
        Profile::Memory => {
            jatoba::profile::MEMORY.split_whitespace().any(|name| name == operation.name)
        }
        Profile::Full => true,
    }
}

/// The HTTP routes that reach an operation by another path than its name.
pub fn routes() -> impl Iterator<Item = Route> {
    axon::routes::all()
}

/// Whether a result is of no use but whole.
pub(crate) fn is_never_cut(result: &Value) -> bool {
    axon::bundle::is_bundle(result)
}
