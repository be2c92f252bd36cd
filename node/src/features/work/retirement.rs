//! Lines whose work is over: it landed, was dropped, or was dismissed by a person.
//!
//! Invariant: a retirement covers only the work that its author had seen. Any other work, later or
//! concurrent, opens the line again; the sessions that it covered stay over.

use malote_store::{
    Applied, Entry, Fact, Order, Origin, Projection, RecordId, Role, SpaceId, Table, Timestamp,
    View,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Line, both, facts::LAST, find_line, lines, private_space, settings::Sharing};
use crate::{
    Language,
    context::Context,
    core::{Machine, Scope},
    error::Result,
    index::Index,
    language::say,
    operation::Later,
    worktree::Staleness,
};

/// The kind of an entry in which the node says what it found in git.
pub(super) const FINDING: &str = "judge_line";
/// By line and order.
const MARKS: Table<(Origin, Retired)> = Table::new("line.retirements");
const STALE: Table<(Order, Staleness)> = Table::new("line.outdated");
/// By line: its last entry that holds any work, and does not only tell of a session's end.
const WORKED: Table<Order> = Table::new("line.worked");
/// The lines that are not retired, by the order of their last entry.
pub(super) const OPEN: Index<(Order, RecordId)> = Index::new("line.open", "line.open_count");

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    Landed,
    Dropped,
    #[serde(other)]
    Dismissed,
}

/// A line's work is over; or that is taken back.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Retired {
    pub line: RecordId,
    pub reason: Ending,
    pub undone: bool,
}

impl Fact for Retired {
    const KIND: &'static str = "line.retired";
}

/// A line's newest snapshot is behind what git has.
#[derive(Serialize, Deserialize)]
pub(super) struct Outdated {
    pub line: RecordId,
    pub reason: Staleness,
}

impl Fact for Outdated {
    const KIND: &'static str = "line.outdated";
}

#[derive(Clone, Serialize, JsonSchema)]
pub(crate) struct Retirement {
    pub reason: Ending,
    /// The one that noticed it, or on which it was dismissed.
    pub device: String,
    pub at: Timestamp,
}

impl Ending {
    pub fn words(self, language: Language) -> &'static str {
        match self {
            Self::Landed => language.pick("its work has landed", "seu trabalho foi integrado"),
            Self::Dropped => language.pick("its work was dropped", "seu trabalho foi descartado"),
            Self::Dismissed => language.pick("it was dismissed", "foi dispensada"),
        }
    }
}

impl Staleness {
    pub fn words(self, language: Language) -> &'static str {
        match self {
            Self::BranchDeleted => {
                language.pick("its branch was deleted", "seu branch foi apagado")
            }
            Self::Overtaken => language.pick(
                "later commits have rewritten its files",
                "commits posteriores reescreveram seus arquivos",
            ),
        }
    }
}

fn last_mark(view: View<'_>, line: RecordId) -> malote_store::Result<Option<(Origin, Retired)>> {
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
    let (origin, order) = (&applied.origin, applied.origin.order);
    for retired in applied.entry.facts::<Retired>().filter(|_| !applied.late) {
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
pub(super) struct Mark<'a> {
    view: View<'a>,
    pub origin: Origin,
    pub retired: Retired,
}

/// Whether the entry `later` of one space came after `earlier` of the same or of another.
fn follows(later: (View<'_>, Order), earlier: (View<'_>, Order)) -> Result<bool> {
    match later.0.space() == earlier.0.space() {
        true => Ok(later.0.saw(later.1, earlier.1)?),
        false => Ok(later.0.born(later.1)? >= earlier.0.born(earlier.1)?),
    }
}

impl<'a> Mark<'a> {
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
    pub fn before_revival(view: View<'a>, line: RecordId) -> Result<Option<Self>> {
        Self::retiring(view, line, false)
    }
}

pub(super) fn retirement(context: &Context<'_>, line: RecordId) -> Result<Option<Retirement>> {
    let Some(Mark { origin, retired, .. }) = Mark::in_force(context.view, line)? else {
        return Ok(None);
    };
    let device = context.device_name(origin.device)?;
    Ok(Some(Retirement { reason: retired.reason, device, at: origin.time }))
}

/// Whether a person has overruled what the node found, and no work has come since.
pub(super) fn is_overruled(view: View<'_>, line: RecordId) -> Result<bool> {
    match Mark::of(view, line)? {
        Some(mark) if mark.retired.undone && mark.retired.reason != Ending::Dismissed => {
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
    let kept = if is_private { Sharing::Local.space(machine, project)? } else { None };
    Ok(is_shared.then_some(project).into_iter().chain(kept).collect())
}

/// Retire a line of work, on every device: it is no longer offered as the work, and its snapshots
/// expire after 30 days. No file or branch is touched, and new work there opens it again.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct DismissLine {
    /// Its id, its device, its branch, or device:branch.
    line_id: String,
    /// Open a retired or outdated line again, whether it was dismissed or Malote found it so.
    #[serde(default)]
    undo: bool,
}

/// The line, and what to write unless it already stands so.
fn dismissal(context: &Context<'_>, input: &DismissLine) -> Result<(RecordId, Option<Retired>)> {
    let line = match input.undo {
        true => super::listing::find_retired(context, &input.line_id)?,
        false => find_line(context, &input.line_id)?,
    };
    let reason = match (input.undo, &line.retired) {
        (false, None) => Some(Ending::Dismissed),
        (false, Some(_)) => None,
        (true, Some(retired)) => Some(retired.reason),
        (true, None) => line.outdated.map(|_| Ending::Dropped),
    };
    Ok((line.id, reason.map(|reason| Retired { line: line.id, reason, undone: input.undo })))
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Dismissal {
    /// False if it stood so already.
    changed: bool,
    #[serde(flatten)]
    line: Option<Line>,
}

pub(super) fn dismiss_line(
    machine: &mut Machine,
    scope: Scope,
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
    let line = machine.within(&scope, |context| lines::show(context, line))?;
    Ok(Later::Now(Dismissal { changed: retired.is_some(), line }))
}

pub(super) fn describe(language: Language, entry: &Entry) -> Option<String> {
    let retired = entry.facts().map(|Retired { line, reason, undone }| match undone {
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
