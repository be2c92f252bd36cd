//! What was finished lately, and by whom. A task that was opened again is not finished.

use std::time::Duration;

use malote_api::Result;
use malote_records::{
    Context,
    tasks::{self, FinishedTask},
};

/// The last to be finished first.
pub fn tasks<'a>(
    context: &Context<'a>,
) -> Result<impl Iterator<Item = malote_store::Result<FinishedTask>> + use<'a>> {
    Ok(tasks::finished(context.view)?)
}

/// Those that were finished less than `span` ago.
pub fn tasks_within(context: &Context<'_>, span: Duration) -> Result<Vec<FinishedTask>> {
    let is_older = |finished: &FinishedTask| context.now.since(finished.at) >= span;
    let recent = tasks(context)?.take_while(|it| !it.as_ref().is_ok_and(is_older));
    Ok(recent.collect::<malote_store::Result<_>>()?)
}
