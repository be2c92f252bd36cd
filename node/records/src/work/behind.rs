//! A work tree whose work was taken up elsewhere, and who has that now.

use malote_api::{
    Result,
    work::{lines::Successor, retirement::LineEnding},
};
use malote_store::{Order, Origin, RecordId, View};

use super::{
    facts::{Resumed, SOURCES, TAKEN_UP},
    glance::Glance,
    lines::{own_id, resuming},
    retirement::RetirementMark,
    trail::LIFETIME,
};
use crate::Context;

pub struct Behind {
    /// When the work left.
    pub since: Order,
    pub holder: Successor,
    /// Whether the holder's code has come to this device.
    pub has_code: bool,
    pub has_landed: bool,
    /// Whether that has landed, or this line was retired since. It then matters only to a session
    /// from before.
    pub is_over: bool,
}

pub(super) fn successor(context: &Context<'_>, by: Origin, resumed: &Resumed) -> Result<Successor> {
    let line_id = resumed.place.line(by.device);
    Ok(Successor {
        line_id,
        here: own_id(context)? == Some(line_id),
        device: context.device_name(by.device)?,
        agent: by.agent,
        at: by.time,
    })
}

/// The line's last taking up, unless it has itself taken work up since. It is cheap to read.
pub fn departure(view: View<'_>, line: RecordId) -> Result<Option<(Origin, Resumed)>> {
    let Some((by, resumed)) = resuming(view, TAKEN_UP, line, None)? else { return Ok(None) };
    let is_back = resuming(view, SOURCES, line, None)?.is_some_and(|(it, _)| it.order >= by.order);
    Ok((!is_back).then_some((by, resumed)))
}

/// None once the work was brought back, or was given up where it went.
pub fn of(context: &Context<'_>, line: RecordId) -> Result<Option<Behind>> {
    let view = context.view;
    let Some(mut last) = departure(view, line)? else { return Ok(None) };
    let since = last.0.order;
    let taker = |(by, resumed): &(Origin, Resumed)| resumed.place.line(by.device);
    while let Some(further) = resuming(view, TAKEN_UP, taker(&last), None)?
        && further.0.order > last.0.order
    {
        last = further;
    }
    let holder = taker(&last);
    let ending = RetirementMark::in_force(view, holder)?.map(|mark| mark.retired.reason);
    let has_landed = ending == Some(LineEnding::Landed);
    let theirs = Glance::at(context, holder)?;
    let (by, resumed) = last;
    let heard = theirs.as_ref().map_or(by.time, |it| it.last_change().0.max(by.time));
    let is_same_tree = |own: Glance<'_>| {
        own.origin.device == by.device
            && theirs.as_ref().is_some_and(|it| it.label.worktree == own.label.worktree)
    };
    if (ending.is_some() && !has_landed)
        || context.now.since(heard) > LIFETIME
        || Glance::at(context, line)?.is_some_and(is_same_tree)
    {
        return Ok(None);
    }
    let retired = RetirementMark::of(view, line)?;
    let is_retired = retired.is_some_and(|mark| !mark.retired.undone && mark.origin.order > since);
    let mut holder = successor(context, by, &resumed)?;
    let has_code = theirs.as_ref().is_some_and(|it| it.snapshot.is_some());
    if let Some(Glance { session: Some(_), origin, .. }) = theirs {
        holder.agent = origin.agent;
    }
    Ok(Some(Behind { since, holder, has_code, has_landed, is_over: has_landed || is_retired }))
}
