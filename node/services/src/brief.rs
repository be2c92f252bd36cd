//! The brief's operations, which first wait for the snapshots in hand and for the index.

use std::sync::Arc;

use malote_api::{
    Result,
    brief::{Brief, GetResumeBrief, PreviewBrief},
    input::{MAX_NAME, clean_name},
};
use malote_records::{Context, projects};
use malote_views::brief::{self, BriefAsJson, related};
use malote_worktree::Workplace;

use crate::{CallScope, Later, Machine};

/// Runs a read that gathers a brief, with the search index if that has something to add.
pub(crate) fn consult<T: 'static>(
    machine: &mut Machine,
    scope: CallScope,
    read: impl Fn(&Context<'_>) -> Result<T> + Send + 'static,
) -> Result<Later<T>> {
    let is_wanted = related::is_worth_searching(machine.store.view(scope.space))?;
    machine
        .with_index_if_ready(scope, is_wanted)?
        .then(machine, |machine, scope| machine.consult(scope, read))
}

pub fn get_resume_brief(
    machine: &mut Machine,
    scope: CallScope,
    input: GetResumeBrief,
    as_json: BriefAsJson,
) -> Result<Later<Brief>> {
    consult(machine, scope, move |context| brief::brief(context, &input, as_json))
}

pub fn preview_brief(
    machine: &mut Machine,
    mut scope: CallScope,
    PreviewBrief { reader, focus }: PreviewBrief,
) -> Result<Later<Brief>> {
    scope.agent = clean_name(&reader, "reader", MAX_NAME)?;
    let checkout = machine.within(&scope, projects::checkout_here)?;
    let caller = Arc::make_mut(&mut scope.caller);
    caller.workplace = Arc::new(checkout.map(|it| Workplace::of(&it.root)).unwrap_or_default());
    caller.mcp = None;
    caller.language = None;
    let asked = GetResumeBrief { focus, ..GetResumeBrief::default() };
    consult(machine, scope, move |context| {
        let brief = brief::in_markdown(context, &asked);
        context.asides.borrow_mut().deferred.clear();
        brief
    })
}
