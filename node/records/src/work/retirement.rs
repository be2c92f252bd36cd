//! Lines whose work is over: it landed, was dropped, or was dismissed by a person.
//!
//! Invariant: a retirement covers only the work that its author had seen. Any other work, later or
//! concurrent, opens the line again; the sessions that it covered stay over.

use malote_api::{
    Result,
    work::retirement::{LineEnding, Retirement},
};
use malote_base::{Language, say};
use malote_store::{
    Applied, Entry, Fact, Order, Origin, Projection, RecordId, Table, Timestamp, View,
};
use malote_worktree::Staleness;
use serde::{Deserialize, Serialize};

use super::{both, facts::LAST};
use crate::{Context, sorted_rows::SortedRows};

/// The kind of an entry in which the node says what it found in git.
pub const FINDING: &str = "judge_line";
/// By line and order.
const MARKS: Table<(Origin, LineRetired)> = Table::new("line.retirements");
const STALE: Table<(Order, Staleness)> = Table::new("line.outdated");
/// By line: its last entry that holds any work, and does not only tell of a session's end.
const WORKED: Table<Order> = Table::new("line.worked");
/// The lines that are not retired, by the order of their last entry.
pub(super) const OPEN: SortedRows<(Order, RecordId)> =
    SortedRows::new("line.open", "line.open_count");

/// A line's work is over; or that is taken back.
#[derive(Clone, Serialize, Deserialize)]
pub struct LineRetired {
    pub line: RecordId,
    pub reason: LineEnding,
    pub undone: bool,
}

impl Fact for LineRetired {
    const KIND: &'static str = "line.retired";
}

/// A line's newest snapshot is behind what git has.
#[derive(Serialize, Deserialize)]
pub struct Outdated {
    pub line: RecordId,
    pub reason: Staleness,
}

impl Fact for Outdated {
    const KIND: &'static str = "line.outdated";
}

fn last_mark(
    view: View<'_>,
    line: RecordId,
) -> malote_store::Result<Option<(Origin, LineRetired)>> {
    view.scan(MARKS, line).backwards().first()
}

/// Keeps a line's row of `OPEN` right. `before` is what `LAST` had for it until now.
pub(super) fn refile(
    state: &mut Projection<'_>,
    line: RecordId,
    before: Option<Order>,
) -> malote_store::Result<()> {
    if let Some(before) = before {
        OPEN.remove(state, (), (before, line))?;
    }
    let view = state.view();
    let Some((last, _)) = view.get(LAST, line)? else { return Ok(()) };
    let is_retired = match (last_mark(view, line)?, view.get(WORKED, line)?) {
        (Some((by, mark)), Some(work)) => !mark.undone && view.saw(by.order, work)?,
        (mark, _) => mark.is_some_and(|(_, mark)| !mark.undone),
    };
    match is_retired {
        true => OPEN.remove(state, (), (last, line)),
        false => OPEN.put(state, (), (last, line), &(last, line)),
    }
}

pub(super) fn note_work(
    state: &mut Projection<'_>,
    line: RecordId,
    order: Order,
) -> malote_store::Result<()> {
    if state.view().get(WORKED, line)? < Some(order) {
        state.put(WORKED, line, &order);
    }
    refile(state, line, None)
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) -> malote_store::Result<()> {
    let origin = &applied.origin;
    let order = applied.origin.order;
    for retired in applied.entry.facts::<LineRetired>().filter(|_| !applied.late) {
        let line = retired.line;
        state.put(MARKS, (line, order), &(origin.clone(), retired));
        refile(state, line, None)?;
    }
    for Outdated { line, reason } in applied.entry.facts().filter(|_| !applied.late) {
        state.put(STALE, (line, order), &(order, reason));
    }
    Ok(())
}

/// The latest word on whether a line's work is over.
pub struct RetirementMark<'a> {
    view: View<'a>,
    pub origin: Origin,
    pub retired: LineRetired,
}

/// Whether the entry `later` of one space came after `earlier` of the same or of another.
fn follows(later: (View<'_>, Order), earlier: (View<'_>, Order)) -> Result<bool> {
    match later.0.space() == earlier.0.space() {
        true => Ok(later.0.saw(later.1, earlier.1)?),
        false => Ok(later.0.born(later.1)? >= earlier.0.born(earlier.1)?),
    }
}

impl<'a> RetirementMark<'a> {
    pub fn of(view: View<'a>, line: RecordId) -> Result<Option<Self>> {
        let mut marks = Vec::new();
        for view in both(view) {
            let mark = last_mark(view, line)?;
            marks.extend(mark.map(|(origin, retired)| Self { view, origin, retired }));
        }
        Ok(marks.into_iter().max_by_key(|mark| mark.origin.order))
    }

    /// Whether its author had seen an entry of `view`.
    pub fn covers(&self, view: View<'_>, entry: Order) -> Result<bool> {
        follows((self.view, self.origin.order), (view, entry))
    }

    /// Whether no work has come since. `view` is the project's.
    pub fn is_current(&self, view: View<'_>) -> Result<bool> {
        for view in both(view) {
            if let Some(work) = view.get(WORKED, self.retired.line)?
                && !self.covers(view, work)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// When it was written, by this device's clock.
    pub fn born(&self) -> Result<Timestamp> {
        Ok(self.view.born(self.origin.order)?)
    }

    fn retiring(view: View<'a>, line: RecordId, is_current: bool) -> Result<Option<Self>> {
        match Self::of(view, line)? {
            Some(mark) if !mark.retired.undone && mark.is_current(view)? == is_current => {
                Ok(Some(mark))
            }
            _ => Ok(None),
        }
    }

    /// If the line is retired now.
    pub fn in_force(view: View<'a>, line: RecordId) -> Result<Option<Self>> {
        Self::retiring(view, line, true)
    }

    /// If the line was retired, and has new work: where that begins.
    pub(crate) fn before_revival(view: View<'a>, line: RecordId) -> Result<Option<Self>> {
        Self::retiring(view, line, false)
    }
}

pub(super) fn retirement(context: &Context<'_>, line: RecordId) -> Result<Option<Retirement>> {
    let Some(RetirementMark { origin, retired, .. }) =
        RetirementMark::in_force(context.view, line)?
    else {
        return Ok(None);
    };
    let device = context.device_name(origin.device)?;
    Ok(Some(Retirement { reason: retired.reason, device, at: origin.time }))
}

/// Whether a person has overruled what the node found, and no work has come since.
pub fn is_overruled(view: View<'_>, line: RecordId) -> Result<bool> {
    match RetirementMark::of(view, line)? {
        Some(mark) if mark.retired.undone && mark.retired.reason != LineEnding::Dismissed => {
            mark.is_current(view)
        }
        _ => Ok(false),
    }
}

/// It lasts until the line's next work, or its next snapshot, which is `snapshot` or later.
pub(super) fn staleness(
    view: View<'_>,
    line: RecordId,
    snapshot: Option<(View<'_>, Order)>,
) -> Result<Option<Staleness>> {
    let [shared, private] = both(view);
    for holder in [shared, private] {
        let Some((found, reason)) = holder.scan(STALE, line).backwards().first()? else { continue };
        let mut is_current = !is_overruled(view, line)?;
        let work = [(shared, shared.get(WORKED, line)?), (private, private.get(WORKED, line)?)];
        let work = work.into_iter().filter_map(|(view, order)| Some((view, order?)));
        for entry in work.chain(snapshot) {
            is_current &= follows((holder, found), entry)?;
        }
        if is_current {
            return Ok(Some(reason));
        }
    }
    Ok(None)
}

pub(super) fn describe(language: Language, entry: &Entry) -> Option<String> {
    let retired = entry.facts().map(|LineRetired { line, reason, undone }| match undone {
        true => say!(language, "opened line {line:.8} again", "reabriu a linha {line:.8}"),
        false => say!(
            language,
            "retired line {line:.8}: {}",
            "encerrou a linha {line:.8}: {}",
            reason.words(language)
        ),
    });
    let outdated = entry.facts().map(|Outdated { line, reason }| {
        say!(
            language,
            "found line {line:.8} outdated: {}",
            "achou a linha {line:.8} desatualizada: {}",
            reason.words(language)
        )
    });
    retired.chain(outdated).next()
}
