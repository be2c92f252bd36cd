//! Each feature owns its facts, tables, fold, operations and part of the brief.

pub(crate) mod access;
mod advice;
pub(crate) mod attachments;
pub(crate) mod audit;
pub(crate) mod backlog;
pub(crate) mod backups;
pub(crate) mod board;
pub(crate) mod checkpoints;
pub(crate) mod circle;
pub(crate) mod code;
pub(crate) mod conflicts;
pub(crate) mod devices;
pub(crate) mod drafts;
mod erasure;
pub(crate) mod evidence;
pub(crate) mod fields;
mod gauges;
pub(crate) mod governance;
mod graph;
pub(crate) mod history;
pub(crate) mod imports;
mod inspection;
mod lab;
pub(crate) mod library;
mod listing;
pub(crate) mod mail;
pub(crate) mod memory;
mod pairing;
pub(crate) mod projects;
pub(crate) mod records;
pub mod repair;
mod reports;
pub(crate) mod resources;
pub(crate) mod retired;
pub(crate) mod revisions;
pub(crate) mod served;
pub(crate) mod tasks;
pub(crate) mod tools;
pub(crate) mod work;
pub(crate) mod workflow;

use std::sync::LazyLock;

use malote_store::{Applied, Projection, Projector};

use crate::{OpError, Operation, error::Result};

/// Raise it whenever a fold or a state table changes, so that stores rebuild.
const PROJECTION_VERSION: u32 = 8;

/// The folds of all features.
pub(crate) struct Features;

impl Projector for Features {
    fn version(&self) -> u32 {
        PROJECTION_VERSION
    }

    fn spared(&self) -> &[&str] {
        &repair::SPARED
    }

    fn project(
        &self,
        state: &mut Projection<'_>,
        applied: &Applied<'_>,
    ) -> malote_store::Result<()> {
        let folds = [
            projects::fold,
            tasks::fold,
            checkpoints::fold,
            drafts::fold,
            mail::fold,
            conflicts::fold,
            attachments::fold,
            evidence::fold,
            work::fold,
            records::fold,
            revisions::fold,
            governance::fold,
            library::fold,
            board::fold,
            memory::fold,
            workflow::fold,
            resources::fold,
            imports::fold,
        ];
        folds.iter().try_for_each(|fold| fold(state, applied))
    }
}

/// The table of operations, under the headings of the reference page.
static TABLE: LazyLock<Vec<(&str, Vec<Operation>)>> = LazyLock::new(|| {
    vec![
        ("The brief", crate::brief::operations().into_iter().chain(served::operations()).collect()),
        ("The resume lab", lab::operations()),
        ("Projects", projects::operations()),
        ("Tasks and leases", tasks::operations()),
        ("Checkpoints", checkpoints::operations()),
        ("Evidence", evidence::operations()),
        ("Lines of work", work::operations()),
        ("Drafts", drafts::operations()),
        ("Messages and handoffs", mail::operations()),
        ("The charter and approvals", governance::charter_operations()),
        ("Blockers and decisions", governance::operations()),
        ("The library", library::operations()),
        ("The backlog", backlog::operations()),
        ("The board", board::operations()),
        ("Search", crate::search::operations().into_iter().chain(listing::operations()).collect()),
        ("Memory", memory::operations()),
        ("The code graph", code::operations()),
        ("The workflow", workflow::operations()),
        ("Ports and domains", resources::operations()),
        ("The graph", graph::operations()),
        ("Reports", reports::operations().into_iter().chain(inspection::operations()).collect()),
        ("Attachments", attachments::operations()),
        ("Import and export", crate::interchange::operations()),
        ("Conflicts", conflicts::operations()),
        ("History", history::operations().into_iter().chain(audit::operations()).collect()),
        (
            "Status and sync",
            devices::operations().into_iter().chain(gauges::operations()).collect(),
        ),
        ("Tokens, accounts and members", access::operations()),
        ("Backups", backups::operations()),
        ("The circle", circle::operations()),
        ("Pairing", pairing::operations()),
        ("Erasure", erasure::operations()),
        ("Finding tools", tools::operations()),
    ]
});

pub(crate) fn groups() -> &'static [(&'static str, Vec<Operation>)] {
    &TABLE
}

pub fn operations() -> impl Iterator<Item = &'static Operation> {
    TABLE.iter().flat_map(|(_, operations)| operations)
}

pub(crate) fn operation(name: &str) -> Result<&'static Operation> {
    operations().find(|operation| operation.name == name).ok_or_else(|| {
        let message = format!("there is no operation named {:?}", format!("{name:.64}"));
        OpError::new("unknown_operation", message, "`find_tools` searches the operations.")
    })
}
