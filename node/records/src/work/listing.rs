//! Finding lines: the open ones, all of them, and one by its name.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use malote_api::{
    OpError, OpName, Result,
    input::Id,
    page::ListPage,
    work::{ListLines, lines::Line},
};
use malote_store::{Key, Order, RecordId, Row, View};

use super::{
    both,
    facts::{LAST, LINES_OF, RECENT},
    glance::Glance,
    lines::{show, show_as},
    newest_of_both,
    retirement::{OPEN, RetirementMark},
    session_listing,
};
use crate::{Context, sorted_rows::SortedRows, tasks};

/// How many digits of an id are shown. So many are sooner an id than a name.
pub(super) const SHORT_ID: usize = 8;

/// A line's last entry, the view that holds that, and the line's id.
pub type ListedLine<'a> = (View<'a>, Order, RecordId);
pub type Ids<'a> = Box<dyn Iterator<Item = Result<ListedLine<'a>>> + 'a>;

/// On a device that does not get the others' work: its own lines, and those shared with it.
fn readable<'a>(context: &Context<'a>) -> Result<Vec<ListedLine<'a>>> {
    let mut lines = Vec::new();
    for view in both(context.view) {
        for id in view.scan(LINES_OF, context.device).all()? {
            lines.extend(view.get(LAST, id)?.map(|(last, _)| (view, last, id)));
        }
    }
    for (id, _) in context.view.received_records()? {
        if context.view.get(LAST, id)?.is_some() {
            lines.extend(context.view.received_until(id)?.map(|last| (context.view, last, id)));
        }
    }
    lines.sort_by_key(|&(_, last, _)| Reverse(last));
    Ok(lines)
}

/// Newest first, and each once.
fn ids<'a>(context: &Context<'a>, index: &SortedRows<(Order, RecordId)>) -> Result<Ids<'a>> {
    let all: Ids<'a> = if context.view.is_kept_from_work(context.device)? {
        Box::new(readable(context)?.into_iter().map(Ok))
    } else {
        let [shared, private] = both(context.view).map(|view| {
            let rows = index.scan(view, ()).backwards().values();
            rows.map(|rows| rows.map(move |row| row.map(|(last, id)| (view, last, id))))
        });
        Box::new(newest_of_both([shared?, private?], |listed| listed.1))
    };
    let mut seen = BTreeSet::new();
    Ok(Box::new(all.filter(move |row| row.as_ref().map_or(true, |it| seen.insert(it.2)))))
}

pub(super) fn all_ids<'a>(context: &Context<'a>) -> Result<Ids<'a>> {
    ids(context, &RECENT)
}

/// It can have retired lines too, where one space has the line and another its retirement.
pub fn open_ids<'a>(context: &Context<'a>) -> Result<Ids<'a>> {
    ids(context, &OPEN)
}

/// The ids come in the order of recording, and a line never changed later than it was recorded. So
/// one waits here until no line that is still to come can be newer.
fn shown<'c>(context: &'c Context<'_>, ids: Ids<'c>) -> impl Iterator<Item = Result<Line>> {
    let mut ids = ids.peekable();
    let mut waiting = BTreeMap::new();
    let mut next = move || -> Result<_> {
        loop {
            let newest = waiting.last_key_value().map(|(&(order, _), _)| order);
            let may_be_newer = |row: &Result<ListedLine<'_>>| {
                row.as_ref().map_or(true, |&(_, last, _)| Some(last) > newest)
            };
            let Some((.., id)) = ids.next_if(may_be_newer).transpose()? else {
                return Ok(waiting.pop_last().map(|(_, line)| line));
            };
            waiting.extend(show(context, id)?.map(|line| ((line.order, id), line)));
        }
    };
    std::iter::from_fn(move || next().transpose())
}

/// The last changed first, as are the open ones.
pub(super) fn all_lines(context: &Context<'_>) -> Result<impl Iterator<Item = Result<Line>>> {
    Ok(shown(context, all_ids(context)?))
}

pub fn open_lines(context: &Context<'_>) -> Result<impl Iterator<Item = Result<Line>>> {
    let is_retired = |line: &Result<Line>| line.as_ref().is_ok_and(|line| line.retired.is_some());
    Ok(shown(context, open_ids(context)?).filter(move |line| !is_retired(line)))
}

/// How many open lines there are, and the newest `most`. If there are more, the count takes in
/// lines of which nothing can be read here.
pub fn recent_lines(context: &Context<'_>, most: usize) -> Result<(u64, Vec<Line>)> {
    let mut passed = 0;
    let mut lines = Vec::new();
    for line in shown(context, open_ids(context)?) {
        match line? {
            line if line.retired.is_some() => passed += 1,
            line => lines.push(line),
        }
        if lines.len() > most {
            break;
        }
    }
    if lines.len() <= most {
        return Ok((lines.len() as u64, lines));
    }
    let [shared, private] = both(context.view).map(|view| OPEN.count(view, ()));
    let listed = match context.view.is_kept_from_work(context.device)? {
        true => open_ids(context)?.count() as u64,
        false => shared?.max(private?),
    };
    let total = listed.saturating_sub(passed).max(lines.len() as u64);
    lines.truncate(most);
    Ok((total, lines))
}

fn by_id(context: &Context<'_>, given: &str) -> Result<Line> {
    let id = Id::new(given);
    let lister = OpName::of::<ListLines>();
    let [shared, private] =
        both(context.view).map(|view| id.find(view, LAST, "line or session", lister));
    let (_, line) = shared.or_else(|error| private.map_err(|_| error))?;
    id.only(Vec::from_iter(show(context, line)?), "line", lister)
}

/// The line with this id; or else, of those with this name, the newest that ranks lowest.
fn find(context: &Context<'_>, given: &str, rank: impl Fn(&Line) -> u8) -> Result<Line> {
    let identified = by_id(context, given);
    if identified.is_ok() && given.len() >= SHORT_ID {
        return identified;
    }
    let mut best: Option<Line> = None;
    for row in all_ids(context)? {
        let (.., id) = row?;
        let Some(Glance { origin, label, .. }) = Glance::at(context, id)? else { continue };
        let device = context.device_name(origin.device)?;
        let branch = label.branch.as_deref().unwrap_or("HEAD");
        if [&device, branch, &format!("{device}:{branch}")].contains(&given) {
            best = best.into_iter().chain(show(context, id)?).min_by_key(&rank);
        }
        if best.as_ref().is_some_and(|line| rank(line) == 0) {
            break;
        }
    }
    match (best, identified) {
        (Some(line), _) | (None, Ok(line)) => Ok(line),
        (None, Err(unknown)) => session_listing::find(context, given)?.ok_or(unknown),
    }
}

/// The line with this id; or the newest that has this device, branch or `device:branch`. An open
/// one goes before a retired one, and one of another work tree before the caller's. Failing
/// those, the line as it stands for the session with this id.
pub fn find_line(context: &Context<'_>, given: &str) -> Result<Line> {
    find(context, given, |line| 2 * u8::from(line.retired.is_some()) + u8::from(line.here))
}

/// The same, where a retired or outdated one goes first.
pub fn find_retired(context: &Context<'_>, given: &str) -> Result<Line> {
    find(context, given, |line| u8::from(line.retired.is_none() && line.outdated.is_none()))
}

pub fn list_lines(context: &Context<'_>, input: ListLines) -> Result<ListPage<Line>> {
    let task = tasks::find_id(context.view, input.task_id.as_ref())?;
    let after = input.paging.after()?;
    let on_task = task.map(|task| session_listing::sessions_on(context.view, task)).transpose()?;
    let mut rows = Vec::new();
    // Whether a line can be read depends on its texts, so no index has the count.
    for row in if input.all { all_ids(context)? } else { open_ids(context)? } {
        let (.., id) = row?;
        let session = on_task.iter().flatten().find(|session| session.line == id);
        let session = session.map(|session| session.id());
        if (input.all || RetirementMark::in_force(context.view, id)?.is_none())
            && let Some(glance) = Glance::as_of(context, id, session)?
            && (task.is_none() || glance.task == task)
        {
            let (_, order) = glance.last_change();
            rows.push(Row { key: (order, id).to_bytes(), value: (id, session) });
        }
    }
    let total = rows.len() as u64;
    rows.retain(|row| after.as_ref().is_none_or(|after| row.key < *after));
    rows.sort_by(|a, b| b.key.cmp(&a.key));
    input.paging.page(context, total, rows.into_iter().map(Ok), |(id, session)| {
        show_as(context, id, session)?
            .ok_or_else(|| OpError::internal("a listed line cannot be shown"))
    })
}
