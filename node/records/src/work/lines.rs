//! Lines of work as callers see them.

use malote_api::{
    Result,
    page::ListPage,
    work::lines::{GetLine, GetTrail, Line, LineStatus, TrailBatch, WholeLine, WorkSession},
};
use malote_store::{Key, Order, Origin, RecordId, Row, Table, View};

use super::{
    behind::{self, successor},
    both, digest,
    facts::{BATCHES, LAST, LineLabel, Resumed, SOURCES, SessionStage, TAKEN_UP},
    glance::Glance,
    left_behind,
    listing::find_line,
    retirement::{self, RetirementMark},
    sessions::{self, LineSession},
    sharing::shared_end,
    snapshots::{self, StoredSnapshot},
    thread::Thread,
};
use crate::{Context, projects};

/// The latest resuming that a table has for a line, or had before `until`; unless it was undone.
pub fn resuming(
    view: View<'_>,
    table: Table<(Origin, Resumed)>,
    line: RecordId,
    until: Option<Order>,
) -> Result<Option<(Origin, Resumed)>> {
    let start = until.map(|order| (line, order));
    let [shared, private] =
        both(view).map(|view| view.scan(table, line).backwards().after(start).first());
    Ok(shared?
        .into_iter()
        .chain(private?)
        .max_by_key(|(origin, _)| origin.order)
        .filter(|(_, resumed)| !resumed.undone))
}

/// When a line was taken up, of the last `most` times before `until`, oldest first. Those that
/// were undone are left out.
pub(super) fn take_ups(
    view: View<'_>,
    line: RecordId,
    until: Option<Order>,
    most: usize,
) -> Result<Vec<Order>> {
    let mut all = Vec::new();
    for view in both(view) {
        let scan = view.scan(TAKEN_UP, line).backwards();
        all.extend(scan.after(until.map(|order| (line, order))).take(most)?);
    }
    all.sort_by_key(|(by, _)| by.order);
    // By taker and session, as one undo takes back an apply that was repeated.
    let mut standing = Vec::new();
    for (by, resumed) in all {
        let taker = resumed.place.line(by.device);
        if !resumed.undone {
            standing.push((by.order, (taker, resumed.session)));
        } else if let Some(&(_, undone)) = standing.iter().rfind(|(_, (it, _))| *it == taker) {
            standing.retain(|&(_, taken)| taken != undone);
        }
    }
    Ok(standing.into_iter().map(|(order, _)| order).collect())
}

/// Whether a line was taken up since a session's last batch there, or is retired.
pub fn has_moved_on(view: View<'_>, session: &LineSession<'_>) -> Result<bool> {
    let taken_up = resuming(view, TAKEN_UP, session.line, None)?;
    Ok(RetirementMark::in_force(view, session.line)?.is_some()
        || taken_up.is_some_and(|(by, _)| by.order > session.stopped))
}

/// The line whose work this one took up.
pub fn source_of(context: &Context<'_>, line: RecordId) -> Result<Option<Line>> {
    let over = RetirementMark::of(context.view, line)?.filter(|mark| !mark.retired.undone);
    resuming(context.view, SOURCES, line, None)?
        .filter(|(by, _)| over.is_none_or(|over| over.origin.order < by.order))
        .map_or(Ok(None), |(_, resumed)| show_as(context, resumed.from, resumed.session))
}

pub fn own_id(context: &Context<'_>) -> Result<Option<RecordId>> {
    Ok(projects::checkout(context)?
        .map(|checkout| LineLabel::of(&checkout.root).place().line(context.device)))
}

/// None if nothing of it is left to show.
pub fn show(context: &Context<'_>, id: RecordId) -> Result<Option<Line>> {
    show_as(context, id, None)
}

/// As it stands for one of its sessions; or for the one that leads, if it has no such.
pub fn show_as(
    context: &Context<'_>,
    id: RecordId,
    session: Option<RecordId>,
) -> Result<Option<Line>> {
    let view = context.view;
    let Some(glance) = Glance::as_of(context, id, session)? else { return Ok(None) };
    let work = glance.session.clone().map(|it| Thread::leading_to(view, it)).transpose()?;
    let work = work.unwrap_or_default();
    let resumed_by = taking_up(view, id, &glance, &work)?;
    let (updated_at, order) = glance.last_change();
    let Glance {
        holder,
        origin,
        label,
        status,
        task,
        snapshot,
        session,
        is_overtaken,
        is_set_aside,
    } = glance;
    let retired = retirement::retirement(context, id)?;
    let saved = snapshot.as_ref().map(|stored| (stored.view, stored.origin.order));
    let resets_at = session.as_ref().and_then(|session| session.last.2.resets_at);
    let session = session.map(|session| WorkSession {
        shares_line: false,
        id: session.root(),
        client_id: label.client_id,
        is_on_this_device: origin.device == context.device,
        last_step_at: session.stopped_at(),
        is_dropped: session.is_dropped(),
        is_overtaken,
        is_set_aside,
        part: Some(session.id()),
    });
    Ok(Some(Line {
        id,
        project_id: view.space(),
        device: context.device_name(origin.device)?,
        worktree: label.worktree,
        branch: label.branch,
        here: origin.device == context.device && own_id(context)? == Some(id),
        status,
        session,
        resets_at,
        task_id: task,
        updated_at,
        order,
        request: work.request(view)?,
        snapshot: snapshot.as_ref().map(StoredSnapshot::summary),
        resumed_by: resumed_by.map(|(by, resumed)| successor(context, by, &resumed)).transpose()?,
        behind: behind::of(context, id)?.filter(|it| !it.is_over).map(|it| it.holder),
        outdated: retirement::staleness(view, id, saved)?.filter(|_| retired.is_none()),
        retired,
        device_id: Some(origin.device),
        has_unshared_work: match view.received_until(id)? {
            Some(until) => view.get(LAST, id)?.is_some_and(|(last, _)| last > until),
            None => false,
        },
        late: holder.is_late(origin.order)?,
        agent: origin.agent,
    }))
}

/// The taking up of a line, if that still has the `work` which the glance tells of.
fn taking_up(
    view: View<'_>,
    line: RecordId,
    glance: &Glance<'_>,
    work: &Thread<'_>,
) -> Result<Option<(Origin, Resumed)>> {
    let Some((by, resumed)) = resuming(view, TAKEN_UP, line, None)? else { return Ok(None) };
    let stopped = glance.session.as_ref().map_or(glance.origin.order, |session| session.stopped);
    let own: Vec<_> = work.sessions.iter().filter(|session| session.line == line).collect();
    let is_that_work = resumed.session.is_none_or(|id| own.iter().any(|it| it.id() == id));
    let is_taken = match own.last() {
        // A second cut-off in the same folder waits for a successor of its own.
        _ if by.order > stopped => {
            is_that_work || glance.status != LineStatus::CutOff || glance.is_overtaken
        }
        None => false,
        // An agent that wakes here, and has written nothing yet, has not taken it back.
        Some(first) => {
            let took_up = resuming(view, SOURCES, line, None)?;
            took_up.is_none_or(|(back, _)| back.order < by.order)
                && own.iter().all(|session| session.edited < Some(by.order))
                && if first.opened < by.order { is_that_work } else { first.goes_on(view)? }
        }
    };
    // A guest has taken up only what was shared with it.
    let shared = view.shared_until(line, by.device)?;
    let last = sessions::batches(view, line, 1)?.pop().map(|(_, origin, _)| origin.order);
    let had_less = shared.is_some_and(|until| until < last.unwrap_or(glance.origin.order));
    Ok((is_taken && !had_less).then_some((by, resumed)))
}

/// How the session that was last active on a line stands, whichever leads. None if it has none.
pub fn last_status(context: &Context<'_>, line: RecordId) -> Result<Option<LineStatus>> {
    let last = sessions::newest_first(context.view, line, None)?.next().transpose()?;
    let last = last.filter(|session| session.stage() != SessionStage::Moved);
    last.map(|session| session.status(context.now)).transpose()
}

pub fn get_line(context: &Context<'_>, input: GetLine) -> Result<WholeLine> {
    let line = find_line(context, &input.line_id)?;
    let mut snapshots = Vec::new();
    for stored in snapshots::newest(context.view, line.id, snapshots::KEPT)? {
        snapshots.extend(stored.view.read(stored.taken.label)?.map(|_| stored.summary()));
    }
    let left_behind = left_behind::left_by_line(context, &line)?;
    let trail = digest::digest_of(context.view, &Thread::of_line(context.view, &line)?)?;
    Ok(WholeLine { left_behind, trail, snapshots, line })
}

pub fn get_trail(
    context: &Context<'_>,
    GetTrail { line_id, paging }: GetTrail,
) -> Result<ListPage<TrailBatch>> {
    let line = find_line(context, &line_id)?.id;
    let after = paging.after()?;
    let mut rows = Vec::new();
    let mut total = 0;
    for view in both(context.view) {
        total += BATCHES.count(view, line)?;
        let start = after.clone().or(shared_end(view, line, line)?.map(|end| end.to_bytes()));
        let scan = BATCHES.scan(view, line).backwards().after(start.as_deref());
        for row in scan.rows()?.take(paging.limit() + 1) {
            rows.push(row.map(|Row { key, value }| Row { key, value: (view, value) })?);
        }
    }
    rows.sort_by(|a, b| b.key.cmp(&a.key));
    paging.page(context, total, rows.into_iter().map(Ok), |(view, (origin, traced))| {
        let steps = view.read(traced.steps)?.unwrap_or_default();
        Ok(TrailBatch {
            agent: origin.agent,
            session_id: traced.session,
            created_at: origin.time,
            steps,
        })
    })
}
