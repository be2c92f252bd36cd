//! Which work is taken up when none is named.
//!
//! Invariant: never a retired line, nor an outdated one, nor one that the person has moved on from.
//! Work that is passed over is named, with the way to get it.

use std::time::Duration;

use malote_agents::clients::title_of;
use malote_api::{
    Code, OpError, Result, hint,
    input::Id,
    work::{
        ListLines,
        lines::{Line, LineStatus},
        retirement::LineEnding,
    },
};
use malote_base::Language;
use malote_store::{Order, RecordId};

use super::{
    digest::{self, digest},
    facts::{LAST, SOURCES, TAKEN_UP},
    lines,
    listing::{self, find_line},
    retirement::RetirementMark,
    sessions,
    snapshots::{self, StoredSnapshot, ancestry, no_snapshot},
    thread::Thread,
};
use crate::Context;

/// Work that was cut off so long ago is taken only if it is the latest of all.
const OLD: Duration = Duration::from_secs(7 * 24 * 3600);

/// Refuses to pass over newer work that nobody has taken up, and of which only the entries have
/// come: a device that does not get work passes those on without their texts.
fn check_nothing_newer(context: &Context<'_>, chosen: Option<Order>) -> Result<()> {
    let view = context.view;
    for row in listing::open_ids(context)? {
        let (.., line) = row?;
        let Some((last, _)) = view.get(LAST, line)? else { continue };
        let last = view.received_until(line)?.unwrap_or(last);
        if Some(last) <= chosen {
            break;
        }
        let is_taken_up =
            lines::resuming(view, TAKEN_UP, line, None)?.is_some_and(|(by, _)| by.order > last);
        let entry = view.entry(last.entry())?;
        if !is_taken_up && !view.is_late(last)? && view.awaits_texts(context.device, &entry)? {
            let device = context.device_name(entry.device)?;
            return Err(OpError::new(
                Code::SnapshotIncomplete,
                format!(
                    "the latest work, by {} on {device}, has not come yet",
                    title_of(&entry.agent)
                ),
                format!(
                    "Run `malote sync` while {device}, or a device that gets its work, is on. \
                     --from takes up older work."
                ),
            ));
        }
    }
    Ok(())
}

/// Why git has left a line behind, if it has.
pub fn why_stale(line: &Line) -> Option<&'static str> {
    let retired = line.retired.as_ref().map(|retired| retired.reason.words(Language::English));
    retired.or(line.outdated.map(|reason| reason.words(Language::English)))
}

fn passed_over(line: &Line, why: &str) -> OpError {
    let id = line.id;
    let branch = line.branch.as_deref().unwrap_or("HEAD");
    let undo = if line.retired.is_some() { "" } else { ", and `malote dismiss` retires it" };
    OpError::new(
        Code::StaleWork,
        format!(
            "line {id:.8} of {} on {}, branch {branch}, was not taken up: {why}",
            title_of(&line.agent),
            line.device
        ),
        format!("`--from {id:.8}` takes it up all the same{undo}."),
    )
}

/// To name a device is not to ask for what is stale there.
pub fn check_asked_for(line: &Line, from: &str) -> Result<()> {
    match why_stale(line) {
        Some(why) if from == line.device && !line.here => Err(passed_over(line, why)),
        _ => Ok(()),
    }
}

/// Whether a snapshot's work is over, on its own line or on the one that took it up.
fn is_over(context: &Context<'_>, line: &Line, stored: &StoredSnapshot<'_>) -> Result<bool> {
    if let Some(mark) = RetirementMark::in_force(context.view, line.id)? {
        return mark.covers(stored.view, stored.origin.order);
    }
    let successor =
        line.resumed_by.as_ref().map(|by| RetirementMark::in_force(context.view, by.line_id));
    Ok(successor.transpose()?.flatten().is_some())
}

/// The snapshot that `from` names, or that line's newest; or else the newest of another line.
pub fn snapshot<'a>(
    context: &Context<'a>,
    from: Option<&str>,
    task: Option<RecordId>,
) -> Result<StoredSnapshot<'a>> {
    let view = context.view;
    let own = lines::own_id(context)?;
    if let Some(from) = from {
        return match find_line(context, from) {
            Ok(line) => snapshots::newest(view, line.id, 1)?
                .pop()
                .filter(|_| line.snapshot.is_some())
                .ok_or_else(|| no_snapshot(&format!("of line {:.8}", line.id))),
            Err(unknown) => snapshots::find(view, &Id::new(from)).map_err(|_| unknown),
        };
    }
    let mut candidates = Vec::new();
    match task {
        Some(task) => candidates = snapshots::newest(view, task, usize::MAX)?,
        None => {
            for row in listing::all_ids(context)? {
                candidates.extend(snapshots::newest(view, row?.2, 1)?);
            }
        }
    }
    candidates.sort_by_key(|stored| std::cmp::Reverse(stored.origin.order));
    for stored in candidates.into_iter().filter(|stored| Some(stored.line()) != own) {
        if stored.view.is_late(stored.origin.order)?
            || stored.view.read(stored.taken.label)?.is_none()
        {
            continue;
        }
        let Some(line) = lines::show(context, stored.line())? else { continue };
        let is_covered = |mark: RetirementMark<'_>| mark.covers(stored.view, stored.origin.order);
        let is_of_earlier_work = line.snapshot.as_ref().is_some_and(|it| it.id != stored.taken.id)
            && RetirementMark::before_revival(view, line.id)?.map_or(Ok(false), is_covered)?;
        if is_of_earlier_work || is_over(context, &line, &stored)? {
            continue;
        }
        // A clean tree is worth laying only over the work that it has finished.
        if stored.taken.files + stored.taken.commits > 0
            || ancestry(view, stored.taken.id)?.iter().any(|older| Some(older.line()) == own)
        {
            if task.is_none() {
                check_nothing_newer(context, Some(stored.origin.order))?;
            }
            return match line.outdated {
                Some(reason) => Err(passed_over(&line, reason.words(Language::English))),
                None => Ok(stored),
            };
        }
    }
    check_nothing_newer(context, None)?;
    Err(no_snapshot(&task.map_or("from another open line of work".into(), |task| {
        format!("of task {task:.8} from another open line of work")
    })))
}

/// Whether code was written on `line` in work that began after `stop`. Work that went on beside the
/// other, or only looked around, does not make that stale.
fn began_after(context: &Context<'_>, line: &Line, stop: Order) -> Result<bool> {
    let view = context.view;
    let took_up = lines::resuming(view, SOURCES, line.id, None)?;
    if line.here && took_up.as_ref().is_some_and(|(by, _)| by.order > stop) {
        return Ok(true);
    }
    let has_code = !line.here && line.snapshot.as_ref().is_some_and(|it| it.files + it.commits > 0);
    if line.status == LineStatus::Saved {
        return Ok(has_code && took_up.is_none());
    }
    for session in sessions::newest_first(view, line.id, None)? {
        let session = session?;
        if session.has_worked {
            return Ok(session.opened > stop
                && (has_code
                    || !digest::digest_of(view, &Thread::only(session))?.files.is_empty()));
        }
    }
    Ok(false)
}

/// Where a line's agent stopped. Its last entry may be a later snapshot.
fn stop_of(context: &Context<'_>, line: &Line) -> Result<Order> {
    Ok(sessions::of_line(context.view, line)?.map_or(line.order, |session| session.stopped))
}

/// The open line that was cut off last, and where.
fn last_abandoned(context: &Context<'_>) -> Result<Option<(Order, Line)>> {
    let mut found: Option<(Order, Line)> = None;
    for line in listing::open_lines(context)? {
        let line = line?;
        if found.as_ref().is_some_and(|&(stop, _)| line.order < stop) {
            break;
        }
        if line.is_abandoned() && !line.late {
            let stopped = (stop_of(context, &line)?, line);
            found = found.into_iter().chain([stopped]).max_by_key(|&(stop, _)| stop);
        }
    }
    Ok(found)
}

/// The caller's own line, if it was cut off too and `later` has no code to put in its place.
fn own_instead(context: &Context<'_>, later: &Line) -> Result<Option<Line>> {
    let has_code = later.snapshot.as_ref().is_some_and(|it| it.files + it.commits > 0);
    let Some(own) = abandoned_here(context)?.filter(|_| !later.here && !has_code) else {
        return Ok(None);
    };
    let has_edits = |line: &Line| digest(context, line.id).map(|it| !it.files.is_empty());
    Ok((has_edits(&own)? && !has_edits(later)?).then_some(own))
}

pub fn abandoned_here(context: &Context<'_>) -> Result<Option<Line>> {
    let own = lines::own_id(context)?.map(|id| lines::show(context, id)).transpose()?;
    Ok(own.flatten().filter(Line::is_abandoned))
}

/// Why work that was cut off at `stop` is not what the person most likely wants.
fn why_not(context: &Context<'_>, line: &Line, stop: Order) -> Result<Option<String>> {
    if line.here {
        return Ok(None);
    }
    if let Some(why) = why_stale(line) {
        return Ok(Some(why.to_owned()));
    }
    let is_old = context.now.since(line.updated_at) > OLD;
    for newer in listing::all_lines(context)? {
        let newer = newer?;
        if newer.order <= stop {
            break;
        }
        let counts = newer.id != line.id && !newer.late && (is_old || newer.retired.is_none());
        if counts && began_after(context, &newer, stop)? {
            return Ok(Some(format!("newer work began after it, on line {:.8}", newer.id)));
        }
    }
    Ok(None)
}

/// The latest line that was cut off. Failing that, the latest work of all, if it is elsewhere and
/// its agent has stopped: a person who sees a limit coming often quits first.
pub fn line(context: &Context<'_>) -> Result<Line> {
    let mut found = None;
    let mut passed = None;
    if let Some((stop, line)) = last_abandoned(context)? {
        if let Some(own) = own_instead(context, &line)? {
            let OpError { message, hint, .. } =
                passed_over(&line, "it wrote no code, and the work here was cut off too");
            context.note(format!("The later {message}. {hint}"));
            return Ok(own);
        }
        match why_not(context, &line, stop)? {
            Some(why) => passed = Some(passed_over(&line, &why)),
            None => found = Some(line),
        }
    }
    if found.is_none() {
        // An apply that was undone leaves a dropped line with no work of its own.
        let is_void = |line: &Line| {
            let is_dropped =
                line.retired.as_ref().is_some_and(|it| it.reason == LineEnding::Dropped);
            line.late || (is_dropped && line.status == LineStatus::Saved)
        };
        let mut all = listing::all_lines(context)?;
        let latest = all.find(|line| !line.as_ref().is_ok_and(is_void)).transpose()?;
        let latest = latest.filter(|line| !line.here && line.resumed_by.is_none());
        if let Some(line) = latest {
            let has_stopped = matches!(line.status, LineStatus::Ended | LineStatus::Saved);
            match why_stale(&line) {
                Some(why) => passed = passed.or(Some(passed_over(&line, why))),
                None => found = has_stopped.then_some(line),
            }
        }
    }
    if !found.as_ref().is_some_and(|line| line.here) {
        check_nothing_newer(context, found.as_ref().map(|line| line.order))?;
    }
    let none = || {
        OpError::new(
            Code::NoCutOff,
            "no work was cut off",
            hint!("{} shows the lines of work.", ListLines),
        )
    };
    let Some(found) = found else { return Err(passed.unwrap_or_else(none)) };
    if let Some(OpError { message, hint, .. }) = passed {
        context.note(format!("The older {message}. {hint}"));
    }
    Ok(found)
}
