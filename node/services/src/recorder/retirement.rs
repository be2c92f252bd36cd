//! Dismissing a line.

use malote_api::{
    Result,
    work::{
        retirement::{DismissLine, Dismissal, LineEnding},
        settings::Sharing,
    },
};
use malote_records::{
    Context,
    work::{self, both, facts::LAST, find_line, listing, private_space, retirement::LineRetired},
};
use malote_store::{RecordId, Role, SpaceId};

use super::spaces::space_for;
use crate::{CallScope, Later, Machine};

/// The spaces in which to say something of a line: those that have it. What this device may not
/// tell the others, it keeps for itself.
pub(super) fn spaces_of(
    machine: &mut Machine,
    project: SpaceId,
    line: RecordId,
) -> Result<Vec<SpaceId>> {
    let [shared, private] = both(machine.store.view(project));
    let is_shared = shared.get(LAST, line)?.is_some()
        && shared.may_write_as(machine.store.device(), Role::Collaborator)?;
    let is_private = private.get(LAST, line)?.is_some() || !is_shared;
    let kept = if is_private { space_for(machine, project, Sharing::Local)? } else { None };
    Ok(is_shared.then_some(project).into_iter().chain(kept).collect())
}

/// The line, and what to write unless it already stands so.
fn dismissal(
    context: &Context<'_>,
    input: &DismissLine,
) -> Result<(RecordId, Option<LineRetired>)> {
    let line = match input.undo {
        true => listing::find_retired(context, &input.line_id)?,
        false => find_line(context, &input.line_id)?,
    };
    let reason = match (input.undo, &line.retired) {
        (false, None) => Some(LineEnding::Dismissed),
        (false, Some(_)) => None,
        (true, Some(retired)) => Some(retired.reason),
        (true, None) => line.outdated.map(|_| LineEnding::Dropped),
    };
    Ok((line.id, reason.map(|reason| LineRetired { line: line.id, reason, undone: input.undo })))
}

pub fn dismiss_line(
    machine: &mut Machine,
    scope: CallScope,
    input: DismissLine,
) -> Result<Later<Dismissal>> {
    let (line, retired) = machine.within(&scope, |context| dismissal(context, &input))?;
    if let Some(retired) = &retired {
        let mut spaces = spaces_of(machine, scope.space, line)?;
        let view = machine.view_for(&scope);
        if !view.sees(private_space(scope.space)) {
            spaces = vec![scope.space];
        }
        for space in spaces {
            let mut draft = machine.draft();
            draft.fact(retired);
            machine.write_as(space, &scope.agent, "dismiss_line", draft)?;
        }
        machine.recorder.watch.forget(scope.space, line);
    }
    let line = machine.within(&scope, |context| work::line(context, line))?;
    Ok(Later::Now(Dismissal { changed: retired.is_some(), line }))
}
