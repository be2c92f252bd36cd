//! Lines of work as callers see them.

use malote_store::{DeviceId, Key, Order, Origin, RecordId, Row, SpaceId, Table, Timestamp, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Digest, LeftBehind, Step, both, digest,
    facts::{BATCHES, LAST, Label, Resumed, SOURCES, Stage, TAKEN_UP},
    find_line,
    retirement::{self, Mark, Retirement},
    sessions,
    sharing::shared_end,
    snapshots::{self, Stored, Summary},
};
use crate::{
    OpError,
    context::Context,
    error::Result,
    features::projects,
    page::{Page, Paging},
    worktree::Staleness,
};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LineStatus {
    Working,
    Waiting,
    Silent,
    Interrupted,
    CutOff,
    Ended,
    Moved,
    Saved,
}

impl LineStatus {
    /// Whether its agent stopped in the middle of the work.
    pub fn is_unfinished(self) -> bool {
        matches!(self, Self::CutOff | Self::Interrupted | Self::Silent)
    }
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Line {
    pub id: RecordId,
    project_id: SpaceId,
    pub device: String,
    pub worktree: String,
    pub branch: Option<String>,
    /// Whether it is the caller's.
    pub here: bool,
    pub agent: String,
    pub status: LineStatus,
    pub task_id: Option<RecordId>,
    pub updated_at: Timestamp,
    /// The one that its work began with.
    pub request: Option<String>,
    pub snapshot: Option<Summary>,
    pub resumed_by: Option<Successor>,
    /// Set while its work is over. `status` still says how its agent stopped.
    pub retired: Option<Retirement>,
    /// Why its snapshot is behind what git has, and is laid down only if asked for.
    pub outdated: Option<Staleness>,
    /// Whether its device was being revoked when it was written.
    pub late: bool,
    /// Whether this device has it by a share, and more was recorded on it since.
    pub has_unshared_work: bool,
    #[serde(skip)]
    pub order: Order,
    #[serde(skip)]
    pub device_id: DeviceId,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Successor {
    pub line_id: RecordId,
    pub here: bool,
    pub device: String,
    pub at: Timestamp,
}

impl Line {
    /// Whether its work was left in the middle, and nobody has taken it up or ended it.
    pub fn is_abandoned(&self) -> bool {
        self.status.is_unfinished() && self.resumed_by.is_none() && self.retired.is_none()
    }
}

/// The latest resuming that a table has for a line, or had before `until`; unless it was undone.
pub(super) fn resuming(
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
pub(super) fn has_moved_on(view: View<'_>, line: RecordId, session: RecordId) -> Result<bool> {
    let Some((_, last, traced)) = sessions::batches(view, line, 1)?.pop() else { return Ok(false) };
    Ok(traced.session != session
        || Mark::in_force(view, line)?.is_some()
        || resuming(view, TAKEN_UP, line, None)?.is_some_and(|(by, _)| by.order > last.order))
}

/// The line whose work this one took up.
pub(crate) fn source_of(context: &Context<'_>, line: RecordId) -> Result<Option<Line>> {
    let over = Mark::of(context.view, line)?.filter(|mark| !mark.retired.undone);
    resuming(context.view, SOURCES, line, None)?
        .filter(|(by, _)| over.is_none_or(|over| over.origin.order < by.order))
        .map_or(Ok(None), |(_, resumed)| show(context, resumed.from))
}

pub(crate) fn own_id(context: &Context<'_>) -> Result<Option<RecordId>> {
    Ok(projects::checkout(context)?
        .map(|checkout| Label::of(&checkout.root).place().line(context.device)))
}

/// What a line is told by, which is cheap to read.
pub(super) struct Glance<'a> {
    holder: View<'a>,
    pub origin: Origin,
    pub label: Label,
    status: LineStatus,
    pub task: Option<RecordId>,
    snapshot: Option<Stored<'a>>,
    /// The session that its work began with.
    first: Option<RecordId>,
}

impl<'a> Glance<'a> {
    /// None if nothing of the line is left to show.
    pub fn at(context: &Context<'a>, id: RecordId) -> Result<Option<Self>> {
        let (view, mut snapshot) = (context.view, snapshots::newest(context.view, id, 1)?.pop());
        // A line that was retired may have outlived its snapshots.
        if let Some(stored) = &snapshot
            && Mark::of(view, id)?.is_some()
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
                    Stage::Working if is_recent => LineStatus::Working,
                    Stage::Working => LineStatus::Silent,
                    Stage::Waiting if is_recent => LineStatus::Waiting,
                    Stage::Waiting | Stage::Ended => LineStatus::Ended,
                    Stage::Interrupted => LineStatus::Interrupted,
                    Stage::CutOff => LineStatus::CutOff,
                    Stage::Moved => LineStatus::Moved,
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
            (_, Some(Stored { view, origin, taken })) => match view.read(taken.label)? {
                Some(label) => (*view, origin.clone(), label, LineStatus::Saved, taken.task),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        Ok(Some(Self { holder, origin, label, status, task, snapshot, first }))
    }
}

/// None if nothing of it is left to show.
pub(crate) fn show(context: &Context<'_>, id: RecordId) -> Result<Option<Line>> {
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
        snapshot: snapshot.as_ref().map(Stored::summary),
        resumed_by: taken_up.filter(|_| !had_less).map(successor).transpose()?,
        outdated: retirement::staleness(view, id, saved)?.filter(|_| retired.is_none()),
        retired,
        device_id: origin.device,
        has_unshared_work: match view.received_until(id)? {
            Some(until) => view.get(LAST, id)?.is_some_and(|(last, _)| last > until),
            None => false,
        },
        late: holder.is_late(origin.order)?,
        agent: origin.agent,
    }))
}

/// Get a line of work: what was asked, the files edited, the commands and their outcome, the
/// agent's plan, and its snapshots.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetLine {
    /// Its id, its device, its branch, or device:branch.
    line_id: String,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct WholeLine {
    #[serde(flatten)]
    line: Line,
    /// The files that taking it up does not bring.
    #[serde(rename = "leftBehind")]
    left_behind: Vec<LeftBehind>,
    trail: Digest,
    /// Newest first.
    snapshots: Vec<Summary>,
}

pub(super) fn get_line(context: &Context<'_>, input: GetLine) -> Result<WholeLine> {
    let line = find_line(context, &input.line_id)?;
    let mut snapshots = Vec::new();
    for stored in snapshots::newest(context.view, line.id, snapshots::KEPT)? {
        snapshots.extend(stored.view.read(stored.taken.label)?.map(|_| stored.summary()));
    }
    let left_behind = LeftBehind::of_line(context, &line)?;
    Ok(WholeLine { left_behind, trail: digest(context, line.id)?, snapshots, line })
}

/// List every recorded step of a line of work, in batches, the newest batch first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetTrail {
    line_id: String,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ShownBatch {
    agent: String,
    session_id: RecordId,
    created_at: Timestamp,
    /// Empty once they have expired or were erased.
    steps: Vec<Step>,
}

pub(super) fn get_trail(
    context: &Context<'_>,
    GetTrail { line_id, paging }: GetTrail,
) -> Result<Page<ShownBatch>> {
    let (line, after) = (find_line(context, &line_id)?.id, paging.after()?);
    let (mut rows, mut total) = (Vec::new(), 0);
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
        Ok(ShownBatch {
            agent: origin.agent,
            session_id: traced.session,
            created_at: origin.time,
            steps,
        })
    })
}
