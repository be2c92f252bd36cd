//! Finding sessions: the latest, those of a line or a task, and one by its id. Each is given as its
//! line stands for it.

use std::{cmp::Reverse, collections::BTreeMap};

use malote_agents::clients;
use malote_api::{
    Code, OpError, Result,
    work::lines::{Line, LineStatus, ListWorkSessions, WorkSession, WorkSessions},
};
use malote_store::{DeviceId, RecordId, View};

use super::{
    both,
    facts::{CHOICES, LINES_IN, SESSIONS_ON, SessionStage},
    lines::show_as,
    listing::{SHORT_ID, all_ids},
    sessions::{self, LineSession},
    succession::Succession,
};
use crate::Context;

const MOST_LISTED: usize = 50;
const SHORTEST_PREFIX: usize = 4;

/// None if its trail cannot be read here.
fn show(context: &Context<'_>, session: &LineSession<'_>) -> Result<Option<Line>> {
    let line = show_as(context, session.line, Some(session.id()))?;
    Ok(line.filter(|line| line.session.is_some()))
}

/// By a session's id: where it was last active. Each of its parts has that id or names it.
#[derive(Default)]
struct LastParts<'a>(BTreeMap<RecordId, LineSession<'a>>);

impl<'a> LastParts<'a> {
    fn add(&mut self, part: LineSession<'a>) {
        let rank = |it: &LineSession<'_>| (it.stopped, it.stage() != SessionStage::Moved);
        if self.0.get(&part.root()).is_none_or(|known| rank(known) < rank(&part)) {
            self.0.insert(part.root(), part);
        }
    }

    fn newest_first(self) -> Vec<LineSession<'a>> {
        let mut all: Vec<_> = self.0.into_values().collect();
        all.sort_by_key(|session| Reverse(session.stopped));
        all
    }
}

/// On whichever line; with `device`, only on that one's.
pub fn last_part(
    view: View<'_>,
    id: RecordId,
    device: Option<DeviceId>,
) -> Result<Option<LineSession<'_>>> {
    let is_there = |part: &LineSession<'_>| device.is_none_or(|it| it == part.last.1.device);
    let mut parts = LastParts::default();
    for holder in both(view) {
        for (line, part) in holder.scan(LINES_IN, id).all()? {
            if let Some(part) = sessions::get(view, line, part)?.filter(is_there) {
                parts.add(part);
            }
        }
    }
    Ok(parts.newest_first().into_iter().next())
}

/// The last part that a session has on one line.
pub fn last_part_on(
    view: View<'_>,
    id: RecordId,
    line: RecordId,
) -> Result<Option<LineSession<'_>>> {
    let mut parts = Vec::new();
    for holder in both(view) {
        for (_, part) in holder.scan(LINES_IN, (id, line)).all()? {
            parts.extend(sessions::get(view, line, part)?);
        }
    }
    Ok(parts.into_iter().max_by_key(|part| part.stopped))
}

pub fn line_of_session(context: &Context<'_>, id: RecordId) -> Result<Option<Line>> {
    last_part(context.view, id, None)?.map_or(Ok(None), |session| show(context, &session))
}

/// Whether the person chose to go on with the session that a line tells of, after it had stopped.
pub fn is_chosen(view: View<'_>, line: &Line) -> Result<bool> {
    let Some(session) = sessions::of_line(view, line)? else { return Ok(false) };
    let mut last = None;
    for holder in both(view) {
        last = last.max(holder.scan(CHOICES, line.id).backwards().first()?);
    }
    Ok(last.is_some_and(|(order, id)| id == session.id() && order > session.stopped))
}

/// The last active first.
pub fn sessions_on(view: View<'_>, task: RecordId) -> Result<Vec<LineSession<'_>>> {
    let mut found = Vec::new();
    for holder in both(view) {
        for (line, id) in holder.scan(SESSIONS_ON, task).all()? {
            found.extend(sessions::get(view, line, id)?.filter(|it| it.task() == Some(task)));
        }
    }
    found.sort_by_key(|session| Reverse(session.stopped));
    Ok(found)
}

/// Where the work on a task last stood, though its branch may have gone on to another.
pub fn line_of_task(context: &Context<'_>, task: RecordId) -> Result<Option<Line>> {
    let all = sessions_on(context.view, task)?;
    // One that only looked around has the task by its agent's name.
    let last = all.iter().find(|it| it.edited.is_some() || it.is_unfinished()).or(all.first());
    last.map_or(Ok(None), |session| show(context, session))
}

/// A line, and then each other session there that is live or has stopped short.
pub fn with_others(context: &Context<'_>, line: Line) -> Result<Vec<Line>> {
    let succession = Succession::of(context.view, line.id, None)?;
    let shown = line.session.as_ref().and_then(|session| session.part);
    let mut lines = vec![line];
    for session in succession.sessions().iter().filter(|it| Some(it.id()) != shown) {
        let status = session.status(context.now)?;
        let is_live = matches!(status, LineStatus::Working | LineStatus::Waiting);
        if is_live || succession.is_open(session.id()) {
            lines.extend(show(context, session)?);
        }
    }
    for session in succession.set_aside()?.iter().filter(|it| Some(it.id()) != shown) {
        lines.extend(show(context, session)?);
    }
    let shares_line = lines.len() > 1;
    lines.iter_mut().flat_map(|it| &mut it.session).for_each(|it| it.shares_line = shares_line);
    Ok(lines)
}

/// The session whose id, in Malote or in its client, is this or begins so.
pub(super) fn find(context: &Context<'_>, given: &str) -> Result<Option<Line>> {
    let in_clients = clients::all().map(|client| WorkSession::id_of(client.name(), given));
    for id in in_clients.chain(given.parse().ok()) {
        if let Some(line) = line_of_session(context, id)? {
            return Ok(Some(line));
        }
    }
    if given.len() < SHORTEST_PREFIX {
        return Ok(None);
    }
    let mut parts = LastParts::default();
    for row in all_ids(context)? {
        let (.., line) = row?;
        for session in sessions::newest_first(context.view, line, None)? {
            let session = session?;
            let (holder, _, traced) = &session.last;
            let client_id = holder.read(traced.label)?.and_then(|label| label.client_id);
            let is_own_id =
                given.len() >= SHORT_ID && session.root().to_string().starts_with(given);
            if is_own_id || client_id.is_some_and(|id| id.starts_with(given)) {
                parts.add(session);
            }
        }
    }
    match &parts.newest_first()[..] {
        [] => Ok(None),
        [only] => show(context, only),
        several => Err(OpError::new(
            Code::AmbiguousId,
            format!("{given:.64} begins the ids of {} sessions", several.len()),
            "Give more of the id.",
        )),
    }
}

pub fn list_work_sessions(context: &Context<'_>, input: ListWorkSessions) -> Result<WorkSessions> {
    if let Some(id) = input.session_id {
        let items = Vec::from_iter(line_of_session(context, id)?);
        return Ok(WorkSessions { items, is_cut: false });
    }
    let mut latest: Vec<LineSession<'_>> = Vec::new();
    for row in all_ids(context)? {
        let (_, recorded, line) = row?;
        if latest.get(MOST_LISTED).is_some_and(|oldest| oldest.stopped > recorded) {
            break;
        }
        let mut parts = LastParts::default();
        latest.into_iter().for_each(|part| parts.add(part));
        for session in sessions::newest_first(context.view, line, None)?.take(2 * MOST_LISTED) {
            parts.add(session?);
        }
        latest = parts.newest_first();
        latest.truncate(MOST_LISTED + 1);
    }
    let shown = latest.iter().take(MOST_LISTED).filter_map(|it| show(context, it).transpose());
    Ok(WorkSessions { items: shown.collect::<Result<_>>()?, is_cut: latest.len() > MOST_LISTED })
}
