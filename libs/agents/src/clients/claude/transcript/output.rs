//! Making events of the steps that a record tells.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::{
    hooks::{HookMoment, SessionEvent, Step, head},
    transcripts::{EventSink, Line, Lines, Transcript},
};

/// A record, and where it stands.
pub struct Source<'a> {
    pub path: &'a Path,
    pub line: Line<'a>,
    pub record: Record<'a>,
    /// The person took back what was said here.
    pub is_withdrawn: bool,
}

/// A line that a later one will need. Only its offset is kept on disk.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct EarlierLine {
    offset: u64,
    #[serde(skip)]
    text: Option<String>,
}

impl EarlierLine {
    pub fn of(source: &Source<'_>) -> Self {
        Self { offset: source.line.offset, text: Some(source.line.text.to_owned()) }
    }

    /// For a line that is seldom needed, and is then read again.
    pub fn at(offset: u64) -> Self {
        Self { offset, text: None }
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn record(&mut self, path: &Path) -> Option<Record<'_>> {
        if self.text.is_none() {
            self.text = Some(Lines::open(path).ok()?.line_at(self.offset).ok()??.to_owned());
        }
        Record::parse(self.text.as_ref()?).ok()
    }
}

pub struct Output<'a> {
    pub transcript: &'a Transcript,
    pub sink: EventSink<'a>,
}

impl Output<'_> {
    pub fn folder_of(&self, record: &Record<'_>) -> PathBuf {
        record.cwd.text().map_or_else(|| self.transcript.folder.clone(), |it| it.as_ref().into())
    }

    pub fn event(&self, record: &Record<'_>, step: Step) -> SessionEvent {
        let Transcript { client, session, .. } = self.transcript;
        let origin = [record.forked_from.inner().session_id, record.session_id];
        let origin = origin.iter().map(|id| id.word()).find(|id| !id.is_empty());
        // It writes `HEAD` when no branch is checked out.
        let branch = record.git_branch.text().filter(|branch| branch != "HEAD");
        SessionEvent {
            client: client.name().to_owned(),
            agent: client.agent_name().to_owned(),
            folder: self.folder_of(record),
            session: session.clone(),
            subagent: record.subagent().and_then(head),
            at: record.at(),
            branch: branch.and_then(|branch| head(&branch)),
            copied_from: origin.filter(|id| id != session).and_then(head),
            step,
            ..SessionEvent::default()
        }
    }

    /// What was withdrawn is no part of the conversation, but what tools did then stays done.
    pub fn give(&mut self, source: &Source<'_>, mut event: SessionEvent) {
        if source.is_withdrawn {
            if event.step.moment != HookMoment::Tool {
                return;
            }
            event.step.text = None;
            event.step.answers.clear();
        }
        (self.sink)(event);
    }

    pub fn step(&mut self, source: &Source<'_>, step: Step) {
        self.give(source, self.event(&source.record, step));
    }
}
