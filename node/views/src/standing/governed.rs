//! Reading decisions, blockers and approvals by their status.

use malote_api::Result;
use malote_records::{
    Context,
    governance::{GovernedKind, GovernedShelf},
};
use malote_store::RecordId;

use super::Sample;

/// The newest live records, with those of `first` that are live before them.
pub(super) fn live<T>(
    context: &Context<'_>,
    kind: GovernedKind,
    first: Vec<RecordId>,
    most: usize,
    show: fn(&Context<'_>, RecordId) -> Result<T>,
) -> Result<Sample<T>> {
    let view = context.view;
    let most = most.max(first.len().min(3 * most));
    let mut ids = Vec::new();
    for id in first {
        if ids.len() < most
            && !ids.contains(&id)
            && kind.get(view, id)?.is_some_and(|record| record.status().is_live())
        {
            ids.push(id);
        }
    }
    for id in kind.scan(view, GovernedShelf::Live).backwards().take(most)? {
        if ids.len() < most && !ids.contains(&id) {
            ids.push(id);
        }
    }
    Ok(Sample {
        total: kind.count(view, GovernedShelf::Live)?,
        items: ids.into_iter().map(|id| show(context, id)).collect::<Result<_>>()?,
    })
}
