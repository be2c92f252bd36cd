//! What the log holds of a line, and its tables. A line's id comes from the device that signs,
//! so no device can write in another's.

use std::time::Duration;

use malote_api::work::trail::TrailStep;
use malote_base::say;
use malote_store::{
    Applied, DeviceId, Entry, Fact, Order, Origin, Projection, Prose, RecordId, Result, Share,
    Table, Timestamp, View,
};
use malote_worktree::{Manifest, workplace};
use serde::{Deserialize, Serialize};

use super::{retirement, snapshots};
use crate::{Context, sorted_rows::SortedRows};

/// By line and order.
pub const BATCHES: SortedRows<(Origin, TrailWritten)> =
    SortedRows::new("trail.batches", "trail.counts");
/// By line, when a session was last active, and that session.
pub(super) const SESSIONS: Table<RecordId> = Table::new("trail.sessions");
/// By line and session.
pub(super) const SPANS: Table<SessionSpan> = Table::new("trail.session_spans");
/// By task, line and session: the line and the session.
pub(super) const SESSIONS_ON: Table<(RecordId, RecordId)> = Table::new("trail.task_sessions");
/// By line and order: the session that a person chose to go on with there.
pub(super) const CHOICES: Table<(Order, RecordId)> = Table::new("line.choices");
/// By a client's session, line and part: the line and the part.
pub(super) const LINES_IN: Table<(RecordId, RecordId)> = Table::new("trail.session_lines");
/// By line, session and order.
pub const BATCHES_OF: Table<Order> = Table::new("trail.session_batches");
/// By line, session and order: the batches that hold a request, and those that hold a plan.
pub(super) const REQUESTS: Table<Prose<Vec<TrailStep>>> = Table::new("trail.requests");
pub(super) const PLANS: Table<Prose<Vec<TrailStep>>> = Table::new("trail.plans");
/// By id.
pub const SNAPSHOTS: Table<(Origin, Taken)> = Table::new("snapshots");
/// By line or task, and order.
pub const SNAPSHOTS_OF: Table<RecordId> = Table::new("snapshot.lists");
/// By line: its last entry.
pub const LAST: Table<(Order, RecordId)> = Table::new("line.last");
/// By the order of each line's last entry.
pub(super) const RECENT: SortedRows<(Order, RecordId)> =
    SortedRows::new("line.recent", "line.count");
/// By device and line.
pub(super) const LINES_OF: Table<RecordId> = Table::new("line.of_device");
/// By the line that was taken up, and order.
pub const TAKEN_UP: Table<(Origin, Resumed)> = Table::new("line.taken_up");
/// By the line that took another up, and order.
pub const SOURCES: Table<(Origin, Resumed)> = Table::new("line.sources");

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LineLabel {
    pub worktree: String,
    pub branch: Option<String>,
}

/// What a batch says of where it is from.
#[derive(Serialize, Deserialize)]
pub struct TrailLabel {
    pub worktree: String,
    pub branch: Option<String>,
    /// The id that its client knows the session by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_id: Option<String>,
}

/// A label's hash.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct LinePlace(RecordId);

impl LineLabel {
    pub fn of(root: &std::path::Path) -> Self {
        Self { worktree: root.display().to_string(), branch: workplace::branch(root) }
    }

    pub fn place(&self) -> LinePlace {
        LinePlace(RecordId::derived("place", &(&self.worktree, &self.branch)))
    }
}

impl LinePlace {
    pub fn line(self, device: DeviceId) -> RecordId {
        RecordId::derived("line", &(device, self.0))
    }
}

/// Where a session stood after a batch.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionStage {
    Working,
    Waiting,
    Interrupted,
    CutOff,
    /// It went on in another line.
    Moved,
    #[serde(other)]
    Ended,
}

impl SessionStage {
    /// Whether its client said that it stopped in the middle of a turn.
    pub fn is_reported_stop(self) -> bool {
        matches!(self, Self::Interrupted | Self::CutOff)
    }
}

/// Some steps of one session.
#[derive(Clone, Serialize, Deserialize)]
pub struct TrailWritten {
    pub place: LinePlace,
    /// A client's session goes on under a new id when it changes task, or is cleared.
    pub session: RecordId,
    /// The id that it began with, if that was another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part_of: Option<RecordId>,
    pub opens_session: bool,
    pub has_request: bool,
    pub has_plan: bool,
    pub has_work: bool,
    /// None from a version that did not tell edits from commands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub has_edits: Option<bool>,
    pub stage: SessionStage,
    /// Whether the session had already stopped so before this batch.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_afterword: bool,
    /// Of steps that were recorded late: how many milliseconds before this entry the first was
    /// taken, and the last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lags: Option<[u64; 2]>,
    /// When the limit that cut it off resets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resets_at: Option<Timestamp>,
    /// When the turn began that the person stopped and then cleared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped_since: Option<Timestamp>,
    pub task: Option<RecordId>,
    pub label: Prose<TrailLabel>,
    pub steps: Prose<Vec<TrailStep>>,
}

impl TrailWritten {
    /// How long before its entry its last step was taken.
    pub fn lag(&self) -> Duration {
        Duration::from_millis(self.lags.map_or(0, |[_, last]| last))
    }

    pub(super) fn may_have_edits(&self) -> bool {
        self.has_edits.unwrap_or(self.has_work)
    }

    fn is_cut_off(&self) -> bool {
        self.stage == SessionStage::CutOff && !self.is_afterword
    }
}

/// What a session's batches on a line come to. But for `recorded`, the orders say when the steps
/// were taken.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct SessionSpan {
    /// Its first entry.
    pub recorded: Order,
    pub opened: Order,
    pub stopped: Order,
    pub edited: Option<Order>,
    pub has_worked: bool,
}

impl SessionSpan {
    fn of(order: Order, traced: &TrailWritten) -> Self {
        let [first, last] = traced.lags.unwrap_or_default();
        let stopped = order.earlier_by(traced.lag());
        Self {
            recorded: order,
            opened: order.earlier_by(Duration::from_millis(first.max(last))),
            stopped,
            edited: traced.may_have_edits().then_some(stopped),
            has_worked: traced.has_work,
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            recorded: self.recorded.min(other.recorded),
            opened: self.opened.min(other.opened),
            stopped: self.stopped.max(other.stopped),
            edited: self.edited.max(other.edited),
            has_worked: self.has_worked || other.has_worked,
        }
    }
}

impl Fact for TrailWritten {
    const KIND: &'static str = "trail.traced";
}

#[derive(Serialize, Deserialize)]
pub struct Taken {
    pub id: RecordId,
    pub place: LinePlace,
    /// The snapshots that it grew from.
    pub parents: Vec<RecordId>,
    pub task: Option<RecordId>,
    pub files: usize,
    pub commits: usize,
    pub label: Prose<LineLabel>,
    pub manifest: Prose<Manifest>,
}

impl Fact for Taken {
    const KIND: &'static str = "snapshot.taken";
}

/// The line at `place` takes up the work of the line `from`, or takes that back.
#[derive(Clone, Serialize, Deserialize)]
pub struct Resumed {
    pub place: LinePlace,
    pub from: RecordId,
    /// Whose work on that line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<RecordId>,
    pub undone: bool,
}

impl Fact for Resumed {
    const KIND: &'static str = "line.resumed";
}

/// The next session at `place` is to go on with this one, which worked there too.
#[derive(Serialize, Deserialize)]
pub struct SessionChosen {
    pub place: LinePlace,
    pub session: RecordId,
}

impl Fact for SessionChosen {
    const KIND: &'static str = "line.session_chosen";
}

fn extend_span(
    state: &mut Projection<'_>,
    line: RecordId,
    session: RecordId,
    mut span: SessionSpan,
) -> Result<()> {
    if let Some(known) = state.view().get(SPANS, (line, session))? {
        state.remove(SESSIONS, (line, known.stopped, session));
        span = span.and(known);
    }
    state.put(SESSIONS, (line, span.stopped, session), &session);
    state.put(SPANS, (line, session), &span);
    Ok(())
}

fn touch(state: &mut Projection<'_>, line: RecordId, origin: &Origin) -> Result<()> {
    let order = origin.order;
    let before = state.view().get(LAST, line)?.map(|(last, _)| last);
    match before {
        Some(last) if last >= order => return Ok(()),
        Some(last) => RECENT.remove(state, (), (last, line))?,
        None => state.put(LINES_OF, (origin.device, line), &line),
    }
    state.put(LAST, line, &(order, line));
    RECENT.put(state, (), (order, line), &(order, line))?;
    retirement::refile(state, line, before)
}

pub(crate) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> Result<()> {
    let origin = &applied.origin;
    let order = applied.origin.order;
    for traced in applied.entry.facts::<TrailWritten>() {
        let line = traced.place.line(origin.device);
        if traced.opens_session {
            let root = traced.part_of.unwrap_or(traced.session);
            state.put(LINES_IN, (root, line, traced.session), &(line, traced.session));
        }
        for (table, _) in [(REQUESTS, traced.has_request), (PLANS, traced.has_plan)]
            .into_iter()
            .filter(|&(_, has)| has)
        {
            state.put(table, (line, traced.session, order), &traced.steps);
        }
        extend_span(state, line, traced.session, SessionSpan::of(order, &traced))?;
        if let Some(task) = traced.task {
            state.put(SESSIONS_ON, (task, line, traced.session), &(line, traced.session));
        }
        state.put(BATCHES_OF, (line, traced.session, order), &order);
        if traced.has_work || traced.has_request || traced.has_plan {
            retirement::note_work(state, line, order)?;
        }
        BATCHES.put(state, line, order, &(origin.clone(), traced))?;
        touch(state, line, origin)?;
    }
    for taken in applied.entry.facts::<Taken>() {
        match state.view().get(SNAPSHOTS, taken.id)? {
            Some((twin, _)) if order < twin.order => state.start_over(),
            Some(_) => {}
            None => {
                let line = taken.place.line(origin.device);
                [line]
                    .into_iter()
                    .chain(taken.task)
                    .for_each(|list| state.put(SNAPSHOTS_OF, (list, order), &taken.id));
                if taken.files + taken.commits > 0 {
                    retirement::note_work(state, line, order)?;
                }
                state.put(SNAPSHOTS, taken.id, &(origin.clone(), taken));
                touch(state, line, origin)?;
            }
        }
    }
    for resumed in applied.entry.facts::<Resumed>().filter(|_| !applied.late) {
        let from = resumed.from;
        let to = resumed.place.line(origin.device);
        if !resumed.undone {
            retirement::note_work(state, to, order)?;
        }
        state.put(TAKEN_UP, (from, order), &(origin.clone(), resumed.clone()));
        state.put(SOURCES, (to, order), &(origin.clone(), resumed));
    }
    for SessionChosen { place, session } in applied.entry.facts().filter(|_| !applied.late) {
        let line = place.line(origin.device);
        state.put(CHOICES, (line, order), &(order, session));
        retirement::note_work(state, line, order)?;
    }
    retirement::fold(state, applied)
}

/// The ids that an entry's places and lines have in a copy that `device` signs, old and new. Each
/// place gets another, since two devices may have had the same.
pub fn lines_under(entry: &Entry, device: DeviceId) -> Vec<[RecordId; 2]> {
    let places = entry
        .facts::<TrailWritten>()
        .map(|it| it.place)
        .chain(entry.facts::<Taken>().map(|it| it.place));
    let places = places.chain(entry.facts::<Resumed>().map(|it| it.place));
    let places = places.chain(entry.facts::<SessionChosen>().map(|it| it.place));
    let renamed = |old: LinePlace| {
        let new = LinePlace(RecordId::derived("copied place", &(entry.device, old.0)));
        [[old.0, new.0], [old.line(entry.device), new.line(device)]]
    };
    places.flat_map(renamed).collect()
}

/// A line, a task, and the steps that are still held.
pub type Steps = (RecordId, Option<RecordId>, Vec<TrailStep>);

pub fn traced(view: View<'_>, entry: &Entry) -> Result<Option<Steps>> {
    let Some(TrailWritten { place, task, steps, .. }) = entry.facts().next() else {
        return Ok(None);
    };
    Ok(view.read(steps)?.map(|steps| (place.line(entry.device), task, steps)))
}

/// The line that an entry takes up, and the one that does.
pub fn taken_up(entry: &Entry) -> Option<(RecordId, RecordId)> {
    let resumed = entry.facts::<Resumed>().find(|resumed| !resumed.undone)?;
    Some((resumed.from, resumed.place.line(entry.device)))
}

/// Whether an entry only records work in passing, and so is no news.
pub fn is_routine(entry: &Entry) -> bool {
    entry.facts::<TrailWritten>().any(|traced| !traced.is_cut_off())
        || entry.facts::<SessionChosen>().next().is_some()
        || entry.facts::<Taken>().next().is_some()
        || [snapshots::PRUNING, retirement::FINDING].contains(&entry.kind.as_str())
}

pub fn is_cut_off(entry: &Entry) -> bool {
    entry.facts::<TrailWritten>().any(|traced| traced.is_cut_off())
}

/// If the entry at `order` resumes a line: the last step that was taken there before it.
pub fn author_of_resumed(view: View<'_>, entry: &Entry, order: Order) -> Result<Option<Origin>> {
    let Some((from, _)) = taken_up(entry) else { return Ok(None) };
    let before = Some((from, order));
    if let Some((origin, _)) = BATCHES.scan(view, from).backwards().after(before).first()? {
        return Ok(Some(origin));
    }
    let snapshot = view.scan(SNAPSHOTS_OF, from).backwards().after(before).first()?;
    snapshot.map(|id| Ok(view.require(SNAPSHOTS, id)?.0)).transpose()
}

pub fn describe(context: &Context<'_>, entry: &Entry) -> malote_api::Result<Option<String>> {
    let language = context.language;
    let traced = entry.facts::<TrailWritten>().map(|traced| {
        let line = traced.place.line(entry.device);
        match traced.is_cut_off() {
            true => {
                say!(language, "was cut off on line {line:.8}", "foi cortado na linha {line:.8}")
            }
            false => say!(language, "worked on line {line:.8}", "trabalhou na linha {line:.8}"),
        }
    });
    let taken = entry.facts().map(|Taken { id, files, .. }| {
        say!(
            language,
            "took snapshot {id:.8} (files: {files})",
            "tirou o snapshot {id:.8} (arquivos: {files})"
        )
    });
    let resumed = entry.facts().map(|Resumed { from, undone, .. }| match undone {
        true => say!(
            language,
            "undid its resuming of line {from:.8}",
            "desfez a retomada da linha {from:.8}"
        ),
        false => say!(language, "resumed line {from:.8}", "retomou a linha {from:.8}"),
    });
    let chosen = entry.facts().map(|SessionChosen { place, .. }| {
        let line = place.line(entry.device);
        say!(language, "went on with line {line:.8}", "continuou a linha {line:.8}")
    });
    let pruned = (entry.kind == snapshots::PRUNING)
        .then(|| language.pick("pruned old snapshots", "descartou snapshots antigos").to_owned());
    if let Some(Share { with, records, .. }) = entry.facts().next()
        && let Some(line) = records.first()
    {
        let device = context.device_name(with)?;
        return Ok(Some(say!(
            language,
            "shared line {line:.8} with {device}",
            "compartilhou a linha {line:.8} com {device}"
        )));
    }
    Ok(traced
        .chain(taken)
        .chain(resumed)
        .chain(chosen)
        .next()
        .or(pruned)
        .or(retirement::describe(language, entry)))
}
