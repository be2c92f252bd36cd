//! Lines of work as callers see them.

use std::collections::BTreeSet;

use malote_store::{Key, Order, Origin, RecordId, Row, SpaceId, Table, Timestamp, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Digest, LeftBehind, Step, both, digest,
    facts::{BATCHES, LAST, LINES_OF, Label, RECENT, Resumed, SOURCES, Stage, TAKEN_UP},
    sessions,
    sharing::shared_end,
    snapshots::{self, Stored, Summary},
};
use crate::{
    OpError,
    context::Context,
    error::Result,
    features::projects,
    input::Id,
    page::{Page, Paging},
};

/// How many of the newest lines a name is looked for in.
pub(super) const MOST_SEARCHED: usize = 200;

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
    /// Whether its device was being revoked when it was written.
    pub late: bool,
    /// Whether this device has it by a share, and more was recorded on it since.
    pub has_unshared_work: bool,
    #[serde(skip)]
    pub order: Order,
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
    /// Whether its work was left in the middle, and nobody has taken it up.
    pub fn is_abandoned(&self) -> bool {
        self.status.is_unfinished() && self.resumed_by.is_none()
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

/// Whether, since a session's last batch, another has worked on its line or taken that up.
pub(super) fn has_moved_on(view: View<'_>, line: RecordId, session: RecordId) -> Result<bool> {
    let Some((_, last, traced)) = sessions::batches(view, line, 1)?.pop() else { return Ok(false) };
    Ok(traced.session != session
        || resuming(view, TAKEN_UP, line, None)?.is_some_and(|(by, _)| by.order > last.order))
}

/// The line whose work this one took up.
pub(crate) fn source_of(context: &Context<'_>, line: RecordId) -> Result<Option<Line>> {
    resuming(context.view, SOURCES, line, None)?
        .map_or(Ok(None), |(_, resumed)| show(context, resumed.from))
}

pub(crate) fn own_id(context: &Context<'_>) -> Result<Option<RecordId>> {
    Ok(projects::checkout(context)?
        .map(|checkout| Label::of(&checkout.root).place().line(context.device)))
}

/// None if nothing of it is left to show.
pub(crate) fn show(context: &Context<'_>, id: RecordId) -> Result<Option<Line>> {
    let (view, snapshot) = (context.view, snapshots::newest(context.view, id, 1)?.pop());
    let (mut trail, mut requests) = (None, Vec::new());
    if let Some(((view, origin, traced), first)) = sessions::lead(view, id)? {
        trail = view.read(traced.label)?.map(|label| (view, origin, traced, label));
        requests = digest::requests_of(context.view, id, first, 0)?;
    }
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
            (view, origin, label, status, traced.task.or(near.and_then(|stored| stored.taken.task)))
        }
        (_, Some(Stored { view, origin, taken })) => match view.read(taken.label)? {
            Some(label) => (*view, origin.clone(), label, LineStatus::Saved, taken.task),
            None => return Ok(None),
        },
        _ => return Ok(None),
    };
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
        request: requests.into_iter().next().map(|step| step.text),
        snapshot: snapshot.as_ref().map(Stored::summary),
        resumed_by: taken_up.filter(|_| !had_less).map(successor).transpose()?,
        has_unshared_work: match view.received_until(id)? {
            Some(until) => view.get(LAST, id)?.is_some_and(|(last, _)| last > until),
            None => false,
        },
        late: holder.is_late(origin.order)?,
        agent: origin.agent,
    }))
}

/// On a device that does not get the others' work: its own lines, and those shared with it.
fn readable(context: &Context<'_>) -> Result<Vec<(Order, RecordId)>> {
    let mut lines = Vec::new();
    for view in both(context.view) {
        for id in view.scan(LINES_OF, context.device).all()? {
            lines.extend(view.get(LAST, id)?);
        }
    }
    for (id, _) in context.view.received_records()? {
        if context.view.get(LAST, id)?.is_some() {
            lines.extend(context.view.received_until(id)?.map(|last| (last, id)));
        }
    }
    Ok(lines)
}

/// About how many lines there are, and the ids of the newest `most`.
fn newest_ids(context: &Context<'_>, most: usize) -> Result<(u64, Vec<RecordId>)> {
    let is_kept_out = context.view.is_kept_from_work(context.device)?;
    let mut all = if is_kept_out {
        readable(context)?
    } else {
        let [shared, private] =
            both(context.view).map(|view| RECENT.scan(view, ()).backwards().take(most));
        [shared?, private?].concat()
    };
    all.sort();
    let mut seen = BTreeSet::new();
    let mut ids: Vec<_> =
        all.into_iter().rev().map(|(_, id)| id).filter(|&id| seen.insert(id)).collect();
    let [shared, private] = both(context.view).map(|view| RECENT.count(view, ()));
    let total = if is_kept_out { ids.len() as u64 } else { shared?.max(private?) };
    ids.truncate(most);
    Ok((total, ids))
}

pub(super) fn recent_ids(context: &Context<'_>, most: usize) -> Result<Vec<RecordId>> {
    Ok(newest_ids(context, most)?.1)
}

/// About how many lines there are, and the newest `most`.
pub(crate) fn recent_lines(context: &Context<'_>, most: usize) -> Result<(u64, Vec<Line>)> {
    let (total, ids) = newest_ids(context, most)?;
    let lines: Vec<_> =
        ids.iter().filter_map(|&id| show(context, id).transpose()).collect::<Result<_>>()?;
    Ok((lines.len() as u64 + total.saturating_sub(ids.len() as u64), lines))
}

/// The line with this id; or the newest, of another work tree if there is one, that has this
/// device, branch or `device:branch`.
pub(crate) fn find_line(context: &Context<'_>, given: &str) -> Result<Line> {
    let is_named = |line: &Line| {
        let branch = line.branch.as_deref().unwrap_or("HEAD");
        [&line.device, branch, &format!("{}:{branch}", line.device)].contains(&given)
    };
    let named = recent_lines(context, MOST_SEARCHED)?
        .1
        .into_iter()
        .filter(is_named)
        .min_by_key(|line| line.here);
    if let Some(line) = named {
        return Ok(line);
    }
    let id = Id::new(given);
    let [shared, private] =
        both(context.view).map(|view| id.find(view, LAST, "line", "list_lines"));
    let (_, line) = shared.or_else(|error| private.map_err(|_| error))?;
    id.only(Vec::from_iter(show(context, line)?), "line", "list_lines")
}

/// List the lines of work, newest first: each work tree and branch, on any device, where an agent
/// has worked, and whether it was cut off.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ListLines {
    #[serde(flatten)]
    paging: Paging,
}

pub(super) fn list_lines(context: &Context<'_>, input: ListLines) -> Result<Page<Line>> {
    input.paging.page_in_order(context, recent_lines(context, 5 * MOST_SEARCHED)?.1, Ok)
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
