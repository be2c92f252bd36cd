//! What a transcript tells of how its session stands, before any of it is recorded.

use std::{collections::BTreeSet, io, path::Path, time::Duration};

use malote_agents::{
    hooks::{HookMoment, SessionEvent},
    launch::OPENING,
    transcripts::{Bookmark, Transcript},
};
use malote_api::work::lines::LineStatus;
use malote_base::Timestamp;
use malote_worktree::{Aftermath, UnrecordedWork};

use super::finding::is_client_open;
use crate::hooks::rest::ReadAhead;

/// A session that is quiet for longer has stopped: with its client open, and if that is not known.
const QUIET_IF_OPEN: Duration = Duration::from_secs(15 * 60);
const QUIET: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Survey {
    pub began: Option<Timestamp>,
    pub stopped: Option<Timestamp>,
    /// The first, as it was typed: not masked.
    pub request: Option<String>,
    /// The last that changed its state. None if nothing was asked or done.
    pub last: Option<HookMoment>,
    edited: BTreeSet<String>,
    pub last_edited: Option<String>,
    pub broken_lines: u64,
    /// Its events, if there was room for them. They then need not be read again to be recorded.
    pub ahead: Option<ReadAhead>,
}

pub fn may_be_alive(transcript: &Transcript) -> bool {
    let quiet = Timestamp::now().since(transcript.modified);
    quiet < QUIET_IF_OPEN && is_client_open(transcript).unwrap_or(quiet < QUIET)
}

/// About what an event takes in memory.
fn weight(event: &SessionEvent) -> usize {
    let ran = event.step.ran.iter().flat_map(|ran| ran.output.iter().chain([&ran.command]));
    2 * size_of::<SessionEvent>()
        + event.step.text.iter().chain(ran).map(String::len).sum::<usize>()
}

impl Survey {
    /// The events that it keeps are taken off `room`, which is in bytes.
    pub fn of(transcript: &Transcript, room: &mut usize) -> io::Result<Self> {
        let mut survey = Self::default();
        let mut bookmark = Bookmark::default();
        let mut kept = Some(Vec::new());
        let reading = transcript.read(&mut bookmark, &mut |event| {
            survey.add(&event);
            *room = room.saturating_sub(weight(&event));
            match &mut kept {
                Some(events) if *room > 0 => events.push(event),
                _ => kept = None,
            }
        })?;
        let ahead = kept.map(|events| ReadAhead { events, bookmark });
        Ok(Self { broken_lines: reading.broken_lines, ahead, ..survey })
    }

    fn add(&mut self, SessionEvent { at, step, subagent, .. }: &SessionEvent) {
        use HookMoment::{Clear, Compaction, End, Quota, Request, Start};
        let is_aside = matches!(step.moment, Start | Compaction | Quota | End);
        // A session that begins by clearing the last has done nothing yet.
        if is_aside || (step.moment == Clear && self.last.is_none()) {
            return;
        }
        if subagent.is_none() {
            self.last = Some(step.moment);
            self.began = self.began.or(*at);
            self.stopped = self.stopped.max(*at);
            self.last_edited = step.files.last().cloned().or(self.last_edited.take());
        }
        if step.moment == Request && self.request.is_none() {
            self.request = step.text.clone().filter(|text| text != OPENING);
        }
        self.edited.extend(step.files.iter().cloned());
    }

    pub fn status(&self, may_be_alive: bool) -> LineStatus {
        let is_between_turns =
            matches!(self.last, Some(HookMoment::TurnEnd | HookMoment::Abort | HookMoment::Clear));
        match (is_between_turns, may_be_alive) {
            _ if self.last == Some(HookMoment::UsageLimit) => LineStatus::CutOff,
            (true, true) => LineStatus::Waiting,
            (true, false) => LineStatus::Ended,
            (false, true) => LineStatus::Working,
            (false, false) => LineStatus::Interrupted,
        }
    }

    pub fn edited_in(&self, root: &Path) -> BTreeSet<String> {
        let inside = |file: &String| {
            let path = Path::new(file).strip_prefix(root).ok()?.to_str()?;
            Some(path.replace(std::path::MAIN_SEPARATOR, "/"))
        };
        self.edited.iter().filter_map(inside).collect()
    }

    /// What git shows of its work. With no git, nothing tells that it is over.
    pub fn aftermath(&self, transcript: &Transcript, root: &Path) -> Aftermath {
        let stopped = self.stopped.unwrap_or(transcript.modified);
        let work = UnrecordedWork {
            edited: self.edited_in(root),
            began: self.began.unwrap_or(stopped),
            stopped,
            written: transcript.modified,
        };
        let has_git = root.join(".git").exists() && !work.edited.is_empty();
        has_git.then(|| work.aftermath(root).ok()).flatten().unwrap_or(Aftermath::Here)
    }
}
