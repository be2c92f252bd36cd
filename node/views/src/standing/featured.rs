//! Which lines of work to tell in full: this work tree's, the one whose work it took up, and the
//! one that the reader has most likely come to take up. One of them has the work in hand.

use std::{collections::BTreeSet, path::PathBuf, time::Duration};

use malote_api::{
    Result,
    work::{
        digest::TrailDigest,
        left_behind::LeftBehind,
        lines::{Line, LineStatus},
        retirement::LineEnding,
    },
};
use malote_records::{
    Context,
    work::{self, Thread, digest, left_behind},
};
use malote_store::{RecordId, Timestamp};
use malote_worktree::Manifest;

use super::{DAY, Sample};

/// After this, work that ended well is only listed.
const RECENT: Duration = Duration::from_secs(7 * 24 * 3600);
/// A silent agent may only be waiting for a slow command, so for this long a stop that its client
/// reported goes first.
const SURE: Duration = Duration::from_secs(12 * 3600);

pub struct FeaturedLine {
    pub line: Line,
    pub left_behind: Vec<LeftBehind>,
    pub trail: TrailDigest,
    /// Its work tree, if its agent went there from the reader's.
    pub moved_to: Option<PathBuf>,
    pub is_on_this_device: bool,
    pub manifest: Option<Manifest>,
    pub reason: FeaturedBecause,
    /// Whether it is the one that has the work in hand.
    pub is_in_hand: bool,
    /// Whether the work is that of the very session that reads it.
    pub is_readers_own: bool,
}

impl FeaturedLine {
    /// Whether it was asked for, taken up, or left in the middle.
    pub fn is_to_go_on(&self) -> bool {
        self.reason < FeaturedBecause::Recent
    }

    /// Whether a session that starts here has most likely come to take it over.
    pub fn awaits_reader(&self, now: Timestamp) -> bool {
        let Self { line, .. } = self;
        let age = now.since(line.updated_at);
        match self.reason {
            FeaturedBecause::Asked | FeaturedBecause::TakenUp => true,
            FeaturedBecause::LeftHere => line.is_abandoned() && age < RECENT,
            FeaturedBecause::LeftElsewhere => age < if line.here { RECENT } else { DAY },
            // It had ended when it was brought here, and nothing has been done since.
            FeaturedBecause::Recent => {
                !line.here && line.resumed_by.as_ref().is_some_and(|by| by.here)
            }
            FeaturedBecause::None => false,
        }
    }
}

/// Why a line may have the work in hand, the best reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FeaturedBecause {
    Asked,
    /// This work tree took it up, or the person chose it here, and it has done nothing since.
    TakenUp,
    /// This work tree was left in the middle of it.
    LeftHere,
    LeftElsewhere,
    Recent,
    /// It went on elsewhere, or is another agent's at this moment.
    None,
}

/// The line with the best reason among those that are not about another task than `task`.
pub(super) fn likeliest(featured: &[FeaturedLine], task: Option<RecordId>) -> Option<usize> {
    let rank = |it: &FeaturedLine| {
        let is_on_task = task.is_some() && it.line.task_id == task;
        let fits = task.is_none() || it.line.task_id.is_none();
        (it.reason == FeaturedBecause::Asked
            || is_on_task
            || (fits && it.reason != FeaturedBecause::None))
            .then(|| {
                (
                    it.reason != FeaturedBecause::Asked,
                    !is_on_task,
                    it.reason,
                    std::cmp::Reverse(it.line.order),
                )
            })
    };
    (0..).zip(featured).filter_map(|(index, it)| Some((rank(it)?, index))).min().map(|it| it.1)
}

/// The one that the reader has most likely come to take up.
fn next<'a>(
    context: &Context<'_>,
    others: &'a [Line],
    own: Option<&Line>,
    task: Option<RecordId>,
) -> Option<&'a Line> {
    let age = |line: &Line| context.now.since(line.updated_at);
    let is_candidate = |line: &&Line| {
        !line.here
            && !line.late
            && line.outdated.is_none()
            && line.resumed_by.is_none()
            && task.is_none_or(|task| line.task_id.is_none_or(|its| its == task))
    };
    let has_moved_on =
        |line: &&Line| age(line) < RECENT && own.is_none_or(|own| own.order < line.order);
    let candidates = || others.iter().filter(is_candidate);
    let abandoned = || candidates().filter(|line| line.is_abandoned());
    let went_to = own.and_then(|own| Some(own.resumed_by.as_ref()?.line_id));
    candidates()
        .find(|line| task.is_some() && line.task_id == task)
        .or(abandoned().find(|line| line.status != LineStatus::Silent && age(line) < SURE))
        .or(abandoned().find(|line| Some(line.id) == went_to && age(line) < RECENT))
        .or(abandoned().find(|line| age(line) < RECENT || own.is_none()))
        .or(candidates().filter(has_moved_on).find(|line| line.status != LineStatus::Working))
        .or(candidates().find(has_moved_on))
}

/// Where the work on a task last stood, if that line has gone on to other work.
fn moved_on_from(context: &Context<'_>, task: RecordId) -> Result<Option<Line>> {
    let Some(line) = work::line_of_task(context, task)? else { return Ok(None) };
    let has_moved_on = Thread::of(context.view, line.id)?.task() != Some(task);
    Ok((has_moved_on && line.retired.is_none()).then_some(line))
}

/// Leaves out this work tree's line if it holds only the code of the one that it took up.
fn drop_copy(featured: &mut Vec<FeaturedLine>) {
    let files = |told: &FeaturedLine| {
        told.manifest.as_ref().map(|manifest| BTreeSet::from_iter(manifest.fingerprints()))
    };
    let source = featured.iter().find(|it| it.line.resumed_by.as_ref().is_some_and(|by| by.here));
    let Some(laid) = source.and_then(files) else { return };
    featured.retain(|told| {
        let is_bare = told.line.status == LineStatus::Saved && told.trail.requests.is_empty();
        let is_copy = told.line.here && is_bare && files(told).as_ref() == Some(&laid);
        !is_copy || told.reason == FeaturedBecause::Asked
    });
}

/// The lines to tell, and those to list. `task` is the one that was asked for or is held, and
/// `session` the reader's own.
pub(super) fn lines(
    context: &Context<'_>,
    asked: Option<Line>,
    session: Option<RecordId>,
    task: Option<RecordId>,
    most: usize,
) -> Result<(Vec<FeaturedLine>, Sample<Line>)> {
    let view = context.view;
    let (total, mut others) = work::recent_lines(context, most)?;
    let is_recent = |line: &Line| context.now.since(line.updated_at) < RECENT;
    let own_id = work::own_id(context)?;
    let own = own_id.map(|id| work::line(context, id)).transpose()?.flatten();
    let is_chosen = own.as_ref().map(|line| work::is_chosen(view, line)).transpose()? == Some(true);
    let is_open = |line: &Line| line.retired.is_none();
    let own = own.filter(|it| is_open(it) && (is_chosen || is_recent(it) || it.is_abandoned()));
    let readers = session.map(|id| work::line_of_session(context, id)).transpose()?.flatten();
    let asked = asked.or(readers.filter(is_open));
    let of_task = task.map(|task| moved_on_from(context, task)).transpose()?.flatten();
    let source = own_id.map(|id| work::source_of(context, id)).transpose()?.flatten();
    let source = source.filter(|line| is_recent(line) || own.as_ref().is_some_and(is_recent));
    // Work that was taken up here goes on, even if its first branch is deleted.
    let has_landed_since = |line: &Line| {
        let landed = line.retired.as_ref().filter(|retired| retired.reason == LineEnding::Landed);
        landed.is_some_and(|it| line.resumed_by.as_ref().is_none_or(|by| by.at < it.at))
    };
    let source = source.filter(|line| !has_landed_since(line));
    let next = next(context, &others, own.as_ref(), task).filter(|_| asked.is_none()).cloned();
    // Of a line with several stops, the one that was taken up here goes before those of its time.
    let was_left_for_source = |next: &Line| {
        let source = source.as_ref().filter(|it| it.id == next.id);
        let taken_at = source.and_then(|it| it.resumed_by.as_ref()).map(|by| by.at);
        next.session.as_ref().is_some_and(|session| Some(session.last_step_at) <= taken_at)
    };
    let with_others =
        asked.clone().or(next.as_ref().filter(|it| was_left_for_source(it)).and(source.clone()));
    let next = next.filter(|next| !was_left_for_source(next));
    let last_work =
        own_id.map(|id| Thread::of(view, id)).transpose()?.and_then(|it| it.last_work());

    // As when its agent had only made a plan.
    let is_newly_taken_up = |line: &Line| {
        let last_step = own.as_ref().and_then(|own| Some(own.session.as_ref()?.last_step_at));
        line.resumed_by.as_ref().is_some_and(|by| by.here && last_step <= Some(by.at))
            && last_work.is_none_or(|(at, _)| Some(at) == own_id)
    };
    let reason = |line: &Line| match last_work.filter(|&(at, _)| at == line.id) {
        _ if asked.as_ref().is_some_and(|asked| asked.id == line.id) => FeaturedBecause::Asked,
        _ if line.here && is_chosen && line.resumed_by.is_none() => FeaturedBecause::TakenUp,
        Some((_, true)) if !line.here => FeaturedBecause::TakenUp,
        _ if line.resumed_by.as_ref().is_some_and(|by| !by.here) => FeaturedBecause::None,
        Some((_, true)) => FeaturedBecause::LeftHere,
        Some(_) if !line.here => FeaturedBecause::Recent,
        _ if line.is_abandoned() => FeaturedBecause::LeftElsewhere,
        _ if is_newly_taken_up(line) && !is_chosen => FeaturedBecause::TakenUp,
        _ if line.resumed_by.is_some() => FeaturedBecause::None,
        None if line.status == LineStatus::Working => FeaturedBecause::None,
        _ => FeaturedBecause::Recent,
    };
    let mut chosen: Vec<(FeaturedLine, Thread<'_>)> = Vec::new();
    let likely = asked.clone().into_iter().chain(of_task).chain(own.clone());
    for mut line in likely.chain(next).chain(source) {
        let reason = reason(&line);
        let is_over = line.resumed_by.is_some() && reason == FeaturedBecause::None && !line.here;
        if is_over || chosen.iter().any(|(told, _)| told.line.id == line.id) {
            continue;
        }
        let thread = Thread::of_line(view, &line)?;
        let is_readers_own = line.session.as_ref().is_some_and(|it| Some(it.id) == session);
        line.task_id = line.task_id.or(thread.task());
        let snapshot = line.snapshot.as_ref();
        let manifest = snapshot.map(|it| work::manifest_of(context, it.id)).transpose()?.flatten();
        let trail = TrailDigest::default();
        let is_on_this_device = line.device == context.device_name(context.device)?;
        let left_behind = Vec::new();
        let moved_to = work::moved_to(context, &line)?;
        chosen.push((
            FeaturedLine {
                line,
                left_behind,
                trail,
                moved_to,
                is_on_this_device,
                manifest,
                reason,
                is_in_hand: false,
                is_readers_own,
            },
            thread,
        ));
    }

    // Lines that took each other up share sessions, which are told once.
    let mut by_reason: Vec<_> = chosen.iter_mut().collect();
    by_reason.sort_by_key(|(featured, _)| featured.reason);
    let mut told = Vec::new();
    let mut named = BTreeSet::new();
    for (featured, thread) in by_reason {
        told.iter().for_each(|&other| thread.subtract(other));
        featured.trail = digest::digest_of(view, thread)?;
        featured.left_behind =
            left_behind::left_by_thread(context, &featured.line, thread, &mut named)?;
        told.push(&*thread);
    }
    let mut featured: Vec<_> = chosen.into_iter().map(|(featured, _)| featured).collect();
    featured.retain(|told| {
        told.line.status != LineStatus::Saved
            || !told.trail.requests.is_empty()
            || told.manifest.as_ref().is_some_and(|manifest| !manifest.is_empty())
    });
    others.retain(|line| featured.iter().all(|told| told.line.id != line.id));
    let open = featured.iter().filter(|told| told.line.retired.is_none());
    let total = total.saturating_sub(open.count() as u64);
    drop_copy(&mut featured);
    // Whoever names or chose a session also hears of the live and stopped ones beside it.
    let beside =
        with_others.map(|line| work::session_listing::with_others(context, line)).transpose()?;
    let beside: Vec<_> = beside.into_iter().flatten().skip(1).collect();
    let total = total + beside.len() as u64;
    Ok((featured, Sample { total, items: [beside, others].concat() }))
}
