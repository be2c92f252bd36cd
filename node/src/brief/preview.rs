//! The brief as another agent would get it, for the person to read.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Brief, Focus, Format, GetResumeBrief};
use crate::{
    Workplace,
    core::{Machine, Scope},
    error::Result,
    features::projects,
    input::{MAX_NAME, clean_name},
    operation::Later,
};

/// Get the Markdown brief that an agent would get now, in the project's folder on this device.
/// Nothing is marked as served or seen, so that agent still gets the same.
#[derive(Deserialize, JsonSchema)]
pub(super) struct PreviewBrief {
    /// The agent's name.
    reader: String,
    #[serde(flatten)]
    focus: Focus,
}

pub(super) fn preview_brief(
    machine: &mut Machine,
    mut scope: Scope,
    PreviewBrief { reader, focus }: PreviewBrief,
) -> Result<Later<Brief>> {
    scope.agent = clean_name(&reader, "reader", MAX_NAME)?;
    let checkout = machine.within(&scope, projects::checkout_here)?;
    let caller = Arc::make_mut(&mut scope.caller);
    caller.workplace = Arc::new(checkout.map(|it| Workplace::of(&it.root)).unwrap_or_default());
    (caller.mcp, caller.language) = (None, None);
    let format = Some(Format::Markdown);
    let asked = GetResumeBrief { focus, line_id: None, format, max_chars: None };
    super::consult(machine, scope, move |context| {
        let brief = super::brief(context, &asked);
        context.asides.borrow_mut().afterthoughts.clear();
        brief
    })
}
