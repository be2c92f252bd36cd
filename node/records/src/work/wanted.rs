//! Asking for a snapshot.

use malote_api::{Result, work::settings::Sharing};
use malote_store::RecordId;

use super::settings;
use crate::{
    Context,
    context::{DeferredAction, SnapshotRequest},
    projects,
};

/// Asks for a snapshot of the caller's work tree: at once, or when its edits pause.
pub fn want_snapshot(context: &Context<'_>, task: Option<RecordId>, at_once: bool) -> Result<()> {
    let Some(root) = projects::checkout(context)?
        .filter(|checkout| checkout.is_git)
        .map(|checkout| checkout.root)
    else {
        return Ok(());
    };
    if settings::capture_of(context.view)?.snapshots == Sharing::Off {
        return Ok(());
    }
    let request = SnapshotRequest {
        project: context.view.space(),
        root,
        agent: context.agent.to_owned(),
        task,
    };
    context.afterwards(DeferredAction::TakeSnapshot { request, at_once });
    Ok(())
}
