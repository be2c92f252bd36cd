//! The sessions of a line, each with its own state.

use std::{collections::BTreeSet, time::Duration};

use malote_api::{
    Result,
    work::{
        lines::{Line, LineStatus},
        trail::{PlanItem, StepKind, TrailStep},
    },
};
use malote_store::{Order, Origin, RecordId, Timestamp, View};

use super::{
    both,
    digest::LIVE,
    facts::{
        BATCHES, BATCHES_OF, PLANS, REQUESTS, SESSIONS, SPANS, SessionSpan, SessionStage,
        TrailWritten,
    },
    going_on::says_to_go_on,
    newest_of_both,
    retirement::RetirementMark,
    sharing::shared_end,
};

/// How many of a session's batches, and of their steps, are looked through for its edits.
const MOST_BATCHES: usize = 300;
const MOST_STEPS: usize = 500;
/// For its first request, among those with the person's words; and for its to-do list.
const MOST_TRIED: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum End {
    First,
    Last,
}

/// A batch, and the view that holds it.
pub type HeldBatch<'a> = (View<'a>, Origin, TrailWritten);

/// Its orders say when its steps were taken, which may be long before they were recorded.
#[derive(Clone)]
pub struct LineSession<'a> {
    pub line: RecordId,
    pub opened: Order,
    pub stopped: Order,
    /// When it last edited a file.
    pub edited: Option<Order>,
    /// Its first entry.
    pub(super) recorded: Order,
    pub last: HeldBatch<'a>,
    /// Whether it edited a file or ran a command.
    pub has_worked: bool,
}

impl<'a> LineSession<'a> {
    /// Newest first.
    pub fn batches(&self, view: View<'a>, most: usize) -> Result<Vec<HeldBatch<'a>>> {
        let mut found = Vec::new();
        for view in both(view) {
            let key = (self.line, self.id());
            let end = shared_end(view, self.line, key)?;
            for order in view.scan(BATCHES_OF, key).backwards().after(end).take(most)? {
                let batch = BATCHES.get(view, self.line, order)?;
                found.extend(batch.map(|(origin, traced)| (view, origin, traced)));
            }
        }
        Ok(found)
    }

    /// The first of those that hold the person's words, and the latest. One may come twice.
    pub fn batches_with_requests(&self, view: View<'a>, most: usize) -> Result<Vec<HeldBatch<'a>>> {
        let mut found = Vec::new();
        let key = (self.line, self.id());
        for view in both(view) {
            let first = view.scan(REQUESTS, key).rows()?.take(1);
            for row in first.chain(view.scan(REQUESTS, key).backwards().rows()?.take(most)) {
                // The two tables have the same keys.
                let order = view.require(BATCHES_OF, row?.key.as_slice())?;
                let batch = BATCHES.get(view, self.line, order)?;
                found.extend(batch.map(|(origin, traced)| (view, origin, traced)));
            }
        }
        Ok(found)
    }

    pub fn id(&self) -> RecordId {
        self.last.2.session
    }

    /// The id of the client's session that it is, or is a part of.
    pub fn root(&self) -> RecordId {
        self.last.2.part_of.unwrap_or(self.id())
    }

    pub fn stage(&self) -> SessionStage {
        self.last.2.stage
    }

    pub fn task(&self) -> Option<RecordId> {
        self.last.2.task
    }

    /// By its own device's clock.
    pub fn stopped_at(&self) -> Timestamp {
        self.last.1.time - self.last.2.lag()
    }

    /// How long ago its last step was taken.
    pub fn silence(&self, now: Timestamp) -> Result<Duration> {
        silence(&self.last, now)
    }

    pub fn status(&self, now: Timestamp) -> Result<LineStatus> {
        let is_recent = self.silence(now)? < LIVE;
        Ok(match self.stage() {
            SessionStage::Working if is_recent => LineStatus::Working,
            SessionStage::Working => LineStatus::Silent,
            SessionStage::Waiting if is_recent => LineStatus::Waiting,
            SessionStage::Waiting | SessionStage::Ended => LineStatus::Ended,
            SessionStage::Interrupted => LineStatus::Interrupted,
            SessionStage::CutOff => LineStatus::CutOff,
            SessionStage::Moved => LineStatus::Moved,
        })
    }

    /// Whether the person stopped its last turn, and then cleared it.
    pub fn is_dropped(&self) -> bool {
        self.last.2.dropped_since.is_some()
    }

    /// False for what was asked and said in such a turn. What was done in it stays true.
    pub fn keeps(&self, step: &TrailStep) -> bool {
        matches!(step.kind, StepKind::Edit | StepKind::Command | StepKind::Gap)
            || self.last.2.dropped_since.is_none_or(|since| step.at < since)
    }

    pub(super) fn first_request(&self, view: View<'_>) -> Result<Option<String>> {
        let mut firsts = Vec::new();
        for view in both(view) {
            for prose in view.scan(REQUESTS, (self.line, self.id())).values()?.take(MOST_TRIED) {
                let mut steps = view.read(prose?)?.into_iter().flatten();
                if let Some(first) = steps.find(|step| step.kind == StepKind::Request) {
                    firsts.push(first);
                    break;
                }
            }
        }
        let first = firsts.into_iter().min_by_key(|step| step.at);
        Ok(first.filter(|step| self.keeps(step)).map(|step| step.text))
    }

    /// Whether it was begun in order to go on with other work. With no request to tell by, one that
    /// only ran commands and finished was not.
    pub(super) fn goes_on(&self, view: View<'_>) -> Result<bool> {
        Ok(match self.first_request(view)? {
            Some(request) => says_to_go_on(&request),
            None => {
                !self.is_dropped() && (self.edited.is_some() || self.stage().is_reported_stop())
            }
        })
    }

    /// The files that it edited in the last `span` before `now`.
    pub fn files_edited_within(
        &self,
        view: View<'a>,
        span: Duration,
        now: Timestamp,
    ) -> Result<BTreeSet<String>> {
        let mut files = BTreeSet::new();
        for batch in self.batches(view, MOST_BATCHES)? {
            let (view, origin, traced) = &batch;
            let Some(left) = span.checked_sub(silence(&batch, now)?) else { continue };
            let since = origin.time - traced.lag() - left;
            if traced.may_have_edits() {
                let steps = view.read(traced.steps)?.into_iter().flatten();
                let edits = steps.filter(|step| step.kind == StepKind::Edit && step.at >= since);
                files.extend(edits.map(|step| step.text));
            }
        }
        Ok(files)
    }

    /// Those that it edited among its first steps, or among its last.
    pub(super) fn files_edited_at(&self, view: View<'a>, end: End) -> Result<BTreeSet<String>> {
        let mut files = BTreeSet::new();
        for view in both(view) {
            let mut scan = view.scan(BATCHES_OF, (self.line, self.id()));
            if end == End::Last {
                scan = scan.backwards();
            }
            let mut read = 0;
            for order in scan.values()?.take(MOST_BATCHES) {
                let batch = BATCHES.get(view, self.line, order?)?;
                let Some((_, traced)) = batch.filter(|(_, it)| it.may_have_edits()) else {
                    continue;
                };
                let steps = view.read(traced.steps)?.unwrap_or_default();
                read += steps.len();
                let edits = steps.into_iter().filter(|step| step.kind == StepKind::Edit);
                files.extend(edits.map(|step| step.text));
                if read >= MOST_STEPS {
                    break;
                }
            }
        }
        Ok(files)
    }

    pub fn is_unfinished(&self) -> bool {
        matches!(
            self.stage(),
            SessionStage::Working | SessionStage::Interrupted | SessionStage::CutOff
        )
    }

    /// Whether it closes the work before it. One that only answered a question does not.
    pub(crate) fn is_closing(&self) -> bool {
        self.has_worked && !self.is_unfinished()
    }
}

fn silence((view, origin, traced): &HeldBatch<'_>, now: Timestamp) -> Result<Duration> {
    Ok(now.since(view.born(origin.order)?).saturating_add(traced.lag()))
}

/// Newest first.
pub(super) fn batches(view: View<'_>, line: RecordId, most: usize) -> Result<Vec<HeldBatch<'_>>> {
    let mut found = Vec::new();
    for view in both(view) {
        found.extend(
            BATCHES
                .scan(view, line)
                .backwards()
                .after(shared_end(view, line, line)?)
                .take(most)?
                .into_iter()
                .map(|(origin, traced)| (view, origin, traced)),
        );
    }
    found.sort_by_key(|(_, origin, _)| std::cmp::Reverse(origin.order));
    found.truncate(most);
    Ok(found)
}

pub fn get(view: View<'_>, line: RecordId, id: RecordId) -> Result<Option<LineSession<'_>>> {
    let mut spans = Vec::new();
    let mut lasts = Vec::new();
    for view in both(view) {
        let Some(span) = view.get(SPANS, (line, id))? else { continue };
        let end = shared_end(view, line, (line, id))?;
        if let Some(order) = view.scan(BATCHES_OF, (line, id)).backwards().after(end).first()? {
            spans.push(span);
            lasts.extend(
                BATCHES.get(view, line, order)?.map(|(origin, traced)| (view, origin, traced)),
            );
        }
    }
    let last = lasts.into_iter().max_by_key(|(_, origin, _)| origin.order);
    Ok(last.zip(spans.into_iter().reduce(SessionSpan::and)).map(|(last, span)| LineSession {
        line,
        opened: span.opened,
        // Of a line that was shared, the span may reach beyond what can be read.
        stopped: span.stopped.min(last.1.order),
        edited: span.edited,
        recorded: span.recorded,
        has_worked: span.has_worked,
        last,
    }))
}

/// The one that a line was shown for.
pub(super) fn of_line<'a>(view: View<'a>, line: &Line) -> Result<Option<LineSession<'a>>> {
    let part = line.session.as_ref().and_then(|session| session.part);
    part.map_or(Ok(None), |part| get(view, line.id, part))
}

/// A session's to-do list as the log has it.
pub fn to_dos(view: View<'_>, line: RecordId, id: RecordId) -> Result<Option<Vec<PlanItem>>> {
    let mut lists = Vec::new();
    for view in both(view) {
        for prose in view.scan(PLANS, (line, id)).backwards().take(MOST_TRIED)?.into_iter().rev() {
            let steps = view.read(prose)?.into_iter().flatten();
            lists.extend(steps.filter(TrailStep::is_to_do_list));
        }
    }
    Ok(lists.into_iter().max_by_key(|step| step.at).map(|step| step.plan))
}

/// The last active first. Those that `over` covers are left out.
pub fn newest_first<'a>(
    view: View<'a>,
    line: RecordId,
    over: Option<RetirementMark<'a>>,
) -> Result<impl Iterator<Item = Result<LineSession<'a>>> + use<'a>> {
    let [shared, private] = both(view).map(|view| view.scan(SESSIONS, line).backwards().rows());
    let mut rows = newest_of_both([shared?, private?], |row| row.key.clone());
    let mut seen = BTreeSet::new();
    let mut next = move || -> Result<_> {
        while let Some(row) = rows.next().transpose()? {
            if seen.insert(row.value)
                && let Some(session) = get(view, line, row.value)?
            {
                let is_over = over.as_ref().map(|mark| is_covered(&session, mark)).transpose()?;
                return Ok((is_over != Some(true)).then_some(session));
            }
        }
        Ok(None)
    };
    Ok(std::iter::from_fn(move || next().transpose()).fuse())
}

/// Also one that had stopped before the line was retired, and was only recorded afterwards.
fn is_covered(session: &LineSession<'_>, mark: &RetirementMark<'_>) -> Result<bool> {
    let (view, last, _) = &session.last;
    Ok((session.stopped..last.order).contains(&mark.origin.order)
        || mark.covers(*view, last.order)?)
}
