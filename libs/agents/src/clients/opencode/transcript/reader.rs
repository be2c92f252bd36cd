//! From a session's messages to events. Each step is given once, when its part is finished.

use std::{io, path::PathBuf, time::Duration};

use malote_base::Timestamp;

use super::{Record, Store, tools};
use crate::{
    hooks::{HookMoment, Quota, SessionEvent, Step, head},
    transcripts::{EventSink, LazyObject, Seen, Transcript},
};

/// How providers word a limit that lasts, in lower case and with spaces for underscores.
const LIMIT_SIGNS: [&str; 9] = [
    "usage limit",
    "usagelimit",
    "insufficient quota",
    "quota exceeded",
    "exceeded your current quota",
    "credit balance",
    "insufficient balance",
    "insufficient credits",
    "out of extra usage",
];
/// A refusal that is lifted sooner only slows the agent down.
const SHORTEST_LIMIT: Duration = Duration::from_secs(300);
/// Of sub-agents that start sub-agents.
const DEEPEST: usize = 4;

/// Whose a message is, and when and where it was written.
struct Setting<'a> {
    id: &'a str,
    at: Option<Timestamp>,
    folder: PathBuf,
}

pub struct Reader<'a> {
    transcript: &'a Transcript,
    store: &'a dyn Store,
    pub seen: Seen,
    /// The messages and parts that are not JSON.
    pub broken: u64,
    /// The sub-agents whose sessions are being read, outermost first.
    subagents: Vec<String>,
    /// The time of the session's own message that is being read.
    time: Option<Timestamp>,
    /// The files that a tool has edited in that message.
    edited: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(transcript: &'a Transcript, store: &'a dyn Store, seen: Seen) -> Self {
        let (subagents, edited) = Default::default();
        Self { transcript, store, seen, broken: 0, subagents, time: None, edited }
    }

    pub fn session(&mut self, sink: EventSink<'_>) -> io::Result<()> {
        let (store, session) = (self.store, &self.transcript.session);
        let revert = store.revert(session).unwrap_or_default();
        let revert = LazyObject::of(&revert);
        let mut is_undone = false;
        store.messages(session, &mut |message, parts| {
            let is_reverted = revert.text("messageID").is_some_and(|id| id == message.id);
            is_undone |= is_reverted && revert.raw("partID").is_none();
            let read = if is_undone { Ok(()) } else { self.message(&message, &parts, sink) };
            is_undone |= is_reverted;
            read
        })
    }

    fn give(&mut self, key: &[&str], step: Step, setting: &Setting, sink: EventSink<'_>) {
        let subagent = self.subagents.first().cloned();
        let is_work = step.ran.is_some() || !step.files.is_empty();
        self.edited.extend(step.files.iter().cloned());
        if step == Step::default() || (subagent.is_some() && !is_work) {
            return;
        }
        if self.seen.is_new(key, self.time) {
            let id = head(&key.join("-")).filter(|_| step.moment == HookMoment::Tool);
            let (at, folder) = (setting.at, setting.folder.clone());
            sink(SessionEvent { id, subagent, at, folder, ..self.transcript.event(step) });
        }
    }

    fn message(
        &mut self,
        record: &Record,
        parts: &[Record],
        sink: EventSink<'_>,
    ) -> io::Result<()> {
        let Ok(message) = serde_json::from_str::<LazyObject>(&record.json) else {
            self.broken += 1;
            return Ok(());
        };
        let at = message.object("time").get("created").map(Timestamp);
        let folder = message.object("path").text("cwd").map(PathBuf::from);
        let folder = folder.unwrap_or_else(|| self.transcript.folder.clone());
        let setting = Setting { id: &record.id, at, folder };
        if self.subagents.is_empty() {
            if self.seen.is_past(at) {
                return Ok(());
            }
            self.time = at;
            self.edited.clear();
            if self.seen.is_new(&["start"], None) {
                sink(SessionEvent { at, ..self.transcript.event(Step::at(HookMoment::Start)) });
            }
        }
        let whole: Vec<(&str, LazyObject)> = parts
            .iter()
            .filter_map(|part| Some((&*part.id, serde_json::from_str(&part.json).ok()?)))
            .collect();
        self.broken += (parts.len() - whole.len()) as u64;
        match message.word("role") {
            "user" => self.prompt(&whole, &setting, sink),
            "assistant" => self.reply(&message, &whole, setting, sink)?,
            _ => {}
        }
        Ok(())
    }

    fn prompt(&mut self, parts: &[(&str, LazyObject)], setting: &Setting, sink: EventSink<'_>) {
        let typed = |(_, part): &(&str, LazyObject)| match part.word("type") {
            "text" if !part.is_set("synthetic") && !part.is_set("ignored") => part.text("text"),
            "subtask" => part.text("prompt"),
            _ => None,
        };
        let texts: Vec<_> = parts.iter().filter_map(typed).collect();
        if !texts.is_empty() {
            self.give(&[setting.id], Step::request(&texts.join("\n")), setting, sink);
        }
    }

    fn reply(
        &mut self,
        message: &LazyObject,
        parts: &[(&str, LazyObject)],
        mut setting: Setting,
        sink: EventSink<'_>,
    ) -> io::Result<()> {
        let completed = message.object("time").get("completed").map(Timestamp);
        let is_summary = message.is_set("summary");
        let is_deed = |part: &LazyObject| matches!(part.word("type"), "text" | "tool");
        let last = parts.iter().rfind(|(_, part)| is_deed(part));
        let ends_turn = completed.is_some()
            && message.raw("error").is_none()
            && !matches!(message.word("finish"), "tool-calls" | "unknown")
            && last.is_none_or(|(_, part)| part.word("type") == "text");
        let mut last_words = None;
        for (id, part) in parts {
            let times = [part.object("time"), part.object("state").object("time")];
            let end = times.iter().find_map(|time| time.get("end")).map(Timestamp);
            setting.at = setting.at.max(end);
            match part.word("type") {
                "text" if (end.is_some() || completed.is_some()) && !part.is_set("synthetic") => {
                    let step = Step::saying(HookMoment::Remark, part.text("text").as_deref());
                    if is_summary || (ends_turn && last.is_some_and(|(last, _)| last == id)) {
                        last_words = step.text.map(|text| (id, text));
                    } else if step.text.is_some() {
                        self.give(&[id], step, &setting, sink);
                    }
                }
                "tool" => self.call(id, part, &setting, sink)?,
                _ => {}
            }
        }
        if completed.is_some() {
            self.other_edits(parts, &setting, sink);
        }
        setting.at = setting.at.max(completed);
        let step = if ends_turn {
            let moment = if is_summary { HookMoment::Compaction } else { HookMoment::TurnEnd };
            // An earlier reading may have given them already, as a remark.
            let words = last_words.filter(|(id, _)| self.seen.is_new(&[id], self.time));
            Some(Step { text: words.map(|(_, text)| text), ..Step::at(moment) })
        } else {
            stopped_by(&message.object("error"), setting.at)
        };
        self.give(&[setting.id], step.unwrap_or_default(), &setting, sink);
        Ok(())
    }

    fn call(
        &mut self,
        id: &str,
        part: &LazyObject,
        setting: &Setting,
        sink: EventSink<'_>,
    ) -> io::Result<()> {
        let state = part.object("state");
        let child = state.object("metadata").text("sessionId");
        if let Some(child) = child.filter(|_| part.word("tool") == "task") {
            if state.word("status") != "completed" {
                self.give(&[id, "asked"], tools::delegation(&state, None), setting, sink);
            }
            if self.subagents.len() < DEEPEST && child != self.transcript.session {
                self.subagents.push(child.clone());
                let store = self.store;
                store
                    .messages(&child, &mut |message, parts| self.message(&message, &parts, sink))?;
                self.subagents.pop();
            }
        }
        if matches!(state.word("status"), "completed" | "error") {
            let step = tools::step(part.word("tool"), &state, &setting.folder);
            self.give(&[id], step.unwrap_or_default(), setting, sink);
        }
        Ok(())
    }

    /// OpenCode compares the work tree before and after a message, so it knows what commands wrote.
    fn other_edits(&mut self, parts: &[(&str, LazyObject)], to: &Setting, sink: EventSink<'_>) {
        // With no command or sub-agent, a change that no tool made is someone else's.
        let may_write = |part: &LazyObject| matches!(part.word("tool"), "bash" | "shell" | "task");
        if !parts.iter().any(|(_, part)| may_write(part)) {
            return;
        }
        for (id, part) in parts.iter().filter(|(_, part)| part.word("type") == "patch") {
            let names: Vec<String> = part.get("files").unwrap_or_default();
            let mut step = Step::edit(&to.folder, names.iter().map(String::as_str));
            step.files.retain(|file| !self.edited.contains(file));
            self.give(&[id], step, to, sink);
        }
    }
}

/// Any other error leaves the turn unfinished.
fn stopped_by(error: &LazyObject, at: Option<Timestamp>) -> Option<Step> {
    if error.word("name") == "MessageAbortedError" {
        return Some(Step::at(HookMoment::Abort));
    }
    let data = error.object("data");
    let body = data.text("responseBody").unwrap_or_default();
    let words = format!("{} {body}", data.text("message")?).to_lowercase().replace('_', " ");
    let wait = data.object("responseHeaders").word("retry-after").parse().ok();
    let wait = wait.map(Duration::from_secs);
    let is_limit = match wait.filter(|_| data.get("statusCode") == Some(429)) {
        Some(wait) => wait >= SHORTEST_LIMIT,
        None => LIMIT_SIGNS.iter().any(|sign| words.contains(sign)) && !words.contains("per min"),
    };
    let reset: Option<u64> = LazyObject::of(&body).object("error").get("resets_at");
    let resets_at =
        reset.map(|seconds| Timestamp(seconds.saturating_mul(1000))).or_else(|| Some(at? + wait?));
    let quota = resets_at.map(|_| Quota { used_percent: None, resets_at });
    is_limit.then(|| Step { quota, ..Step::at(HookMoment::UsageLimit) })
}
