//! Lines of work as callers see them.

use malote_api::{
    OpError, Result,
    page::ListPage,
    work::lines::{GetLine, GetTrail, Line, LineStatus, Successor, TrailBatch, WholeLine},
};
use malote_store::{Key, Order, Origin, RecordId, Row, Table, View};

use super::{
    both,
    digest::{self, digest},
    facts::{BATCHES, LAST, LineLabel, Resumed, SOURCES, SessionStage, TAKEN_UP},
    left_behind,
    listing::find_line,
    retirement::{self, RetirementMark},
    sessions,
    sharing::shared_end,
    snapshots::{self, StoredSnapshot},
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

/// Whether, since a session's last batch, another has worked on its line or taken that up, or the
/// line was retired.
pub fn has_moved_on(view: View<'_>, line: RecordId, session: RecordId) -> Result<bool> {
    let Some((_, last, traced)) = sessions::batches(view, line, 1)?.pop() else { return Ok(false) };
    Ok(traced.session != session
        || RetirementMark::in_force(view, line)?.is_some()
        || resuming(view, TAKEN_UP, line, None)?.is_some_and(|(by, _)| by.order > last.order))
}

/// The line whose work this one took up.
pub fn source_of(context: &Context<'_>, line: RecordId) -> Result<Option<Line>> {
    let over = RetirementMark::of(context.view, line)?.filter(|mark| !mark.retired.undone);
    resuming(context.view, SOURCES, line, None)?
        .filter(|(by, _)| over.is_none_or(|over| over.origin.order < by.order))
        .map_or(Ok(None), |(_, resumed)| show(context, resumed.from))
}

pub fn own_id(context: &Context<'_>) -> Result<Option<RecordId>> {
    Ok(projects::checkout(context)?
        .map(|checkout| LineLabel::of(&checkout.root).place().line(context.device)))
}

/// What a line is told by, which is cheap to read.
pub(super) struct Glance<'a> {
    holder: View<'a>,
    pub origin: Origin,
    pub label: LineLabel,
    status: LineStatus,
    pub task: Option<RecordId>,
    snapshot: Option<StoredSnapshot<'a>>,
    /// The session that its work began with.
    first: Option<RecordId>,
}

impl<'a> Glance<'a> {
    /// None if nothing of the line is left to show.
    pub fn at(context: &Context<'a>, id: RecordId) -> Result<Option<Self>> {
        let view = context.view;
        let mut snapshot = snapshots::newest(context.view, id, 1)?.pop();
        // A line that was retired may have outlived its snapshots.
        if let Some(stored) = &snapshot
            && RetirementMark::of(view, id)?.is_some()
            && stored.view.read(stored.taken.label)?.is_none()
        {
            snapshot = None;
        }
        let (lead, first) = sessions::lead(view, id)?.unzip();
        let trail = match lead {
            Some((view, origin, traced)) => {
                view.read(traced.label)?.map(|label| (view, origin, traced, label))
            }
            None => None,
        };
        // What the line did before it took up another's work is over.
        let took_up = resuming(view, SOURCES, id, None)?.map(|(origin, _)| origin.order);
        let (holder, origin, label, status, task) = match (trail, &snapshot) {
            (Some((view, origin, traced, label)), _)
                if took_up < Some(origin.order) || snapshot.is_none() =>
            {
                let is_recent = context.now.since(view.born(origin.order)?) < digest::LIVE;
                let status = match traced.stage {
                    SessionStage::Working if is_recent => LineStatus::Working,
                    SessionStage::Working => LineStatus::Silent,
                    SessionStage::Waiting if is_recent => LineStatus::Waiting,
                    SessionStage::Waiting | SessionStage::Ended => LineStatus::Ended,
                    SessionStage::Interrupted => LineStatus::Interrupted,
                    SessionStage::CutOff => LineStatus::CutOff,
                    SessionStage::Moved => LineStatus::Moved,
                };
                let near = snapshot
                    .as_ref()
                    .filter(|stored| origin.time.since(stored.origin.time) < digest::LIVE);
                (
                    view,
                    origin,
                    label,
                    status,
                    traced.task.or(near.and_then(|stored| stored.taken.task)),
                )
            }
            (_, Some(StoredSnapshot { view, origin, taken })) => match view.read(taken.label)? {
                Some(label) => (*view, origin.clone(), label, LineStatus::Saved, taken.task),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok(Some(Self { holder, origin, label, status, task, snapshot, first }))
    }
}

/// None if nothing of it is left to show.
pub fn show(context: &Context<'_>, id: RecordId) -> Result<Option<Line>> {
    let (view, Some(glance)) = (context.view, Glance::at(context, id)?) else { return Ok(None) };
    let Glance { holder, origin, label, status, task, snapshot, first } = glance;
    let requests = first.map(|first| digest::requests_of(view, id, first, 0)).transpose()?;
    let retired = retirement::retirement(context, id)?;
    let saved = snapshot.as_ref().map(|stored| (stored.view, stored.origin.order));
    let successor = |(by, resumed): (Origin, Resumed)| {
        let line_id = resumed.place.line(by.device);
        Ok::<_, OpError>(Successor {
            line_id,
            here: own_id(context)? == Some(line_id),
            device: context.device_name(by.device)?,
            at: by.time,
        })
    };

    let taken_up = resuming(view, TAKEN_UP, id, None)?.filter(|(by, _)| by.order > origin.order);
    // A guest has taken up only what was shared with it.
    let shared = taken_up.as_ref().map(|(by, _)| view.shared_until(id, by.device)).transpose()?;
    let had_less = shared.flatten().is_some_and(|until| until < origin.order);

    let latest = snapshot
        .iter()
        .map(|stored| &stored.origin)
        .chain([&origin])
        .max_by_key(|origin| origin.order)
        .unwrap_or(&origin);
    Ok(Some(Line {
        id,
        project_id: view.space(),
        device: context.device_name(origin.device)?,
        worktree: label.worktree,
        branch: label.branch,
        here: origin.device == context.device && own_id(context)? == Some(id),
        status,
        task_id: task,
        updated_at: latest.time,
        order: latest.order,
        request: requests.into_iter().flatten().next().map(|step| step.text),
        snapshot: snapshot.as_ref().map(StoredSnapshot::summary),
        resumed_by: taken_up.filter(|_| !had_less).map(successor).transpose()?,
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

pub fn get_line(context: &Context<'_>, input: GetLine) -> Result<WholeLine> {
    let line = find_line(context, &input.line_id)?;
    let mut snapshots = Vec::new();
    for stored in snapshots::newest(context.view, line.id, snapshots::KEPT)? {
        snapshots.extend(stored.view.read(stored.taken.label)?.map(|_| stored.summary()));
    }
    let left_behind = left_behind::left_by_line(context, &line)?;
    Ok(WholeLine { left_behind, trail: digest(context, line.id)?, snapshots, line })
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
