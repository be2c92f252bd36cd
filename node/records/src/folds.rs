//! The folds of all features, which derive the state tables from the log.

use malote_store::{Applied, Projection, Projector};

use crate::{
    attachments, board, checkpoints, conflicts, drafts, evidence, governance, imports, items,
    library, mail, memory, projects, resources, revisions, tasks, work, workflow,
};

/// Raise it whenever a fold or a state table changes, so that stores rebuild.
const PROJECTION_VERSION: u32 = 10;

/// The local tables of which the store keeps a second copy.
const SPARED: [&str; 14] = [
    "access.accounts",
    "access.members",
    "access.passwords",
    "access.port",
    "access.tokens",
    "capture",
    "device.name",
    "links",
    "project.workspace",
    "repository.folders",
    "sync.contacts",
    "sync.paused",
    "sync.port",
    "sync.recovery",
];

/// What a store is opened with.
pub struct RecordProjector;

impl Projector for RecordProjector {
    fn version(&self) -> u32 {
        PROJECTION_VERSION ^ mail::mailboxes_version()
    }

    fn spared(&self) -> &[&str] {
        &SPARED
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
            items::fold,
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
