//! From a chat's records to events. A message is written again whenever it grows, and old ones
//! again in a new list, so each step is given only the first time that it is seen whole.

use std::time::Duration;

use malote_base::{BestEffort, Timestamp};
use serde_json::{Value, json};

use crate::{
    clients::gemini::{Gemini, hooks::TOOLS, steps},
    hooks::{Hook, HookMoment, Quota, SessionEvent, Step, head, usual},
    transcripts::{Bookmark, EventSink, LazyObject, LineReader, Seen, Transcript},
};

/// After a summary, the messages that are kept are written again within this time, with new ids.
const COPYING_TIME: Duration = Duration::from_secs(1);
const LIMIT_SIGNS: [&str; 3] = ["usage limit reached", "daily quota", "exhausted your quota"];
/// A quota that resets sooner only slows the agent down.
const SHORTEST_LIMIT: Duration = Duration::from_secs(300);

/// The agent's words, which end its turn unless tools or more words follow.
struct Words {
    id: String,
    text: String,
    at: Option<Timestamp>,
    line: u64,
}

pub struct Reader<'a> {
    transcript: &'a Transcript,
    pub seen: Seen,
    words: Option<Words>,
    /// The time and line of a summary, while copies may follow it.
    summary: Option<(Option<Timestamp>, u64)>,
    /// The line at which the person stopped this turn.
    abort: Option<u64>,
    line: u64,
}

impl LineReader for Reader<'_> {
    fn read(&mut self, line: &[u8], offset: u64, sink: EventSink<'_>) -> serde_json::Result<()> {
        self.line = offset;
        self.record(&serde_json::from_slice(line)?, sink);
        Ok(())
    }

    fn needed(&self) -> Vec<u64> {
        let words = self.words.as_ref().map(|words| words.line);
        [words, self.summary.map(|(_, line)| line), self.abort].into_iter().flatten().collect()
    }
}

impl<'a> Reader<'a> {
    pub fn new(transcript: &'a Transcript, seen: Seen) -> Self {
        Self { transcript, seen, words: None, summary: None, abort: None, line: 0 }
    }

    /// A line, or the whole document.
    pub fn record(&mut self, record: &LazyObject, sink: EventSink<'_>) {
        if record.raw("type").is_some() {
            return self.message(record, sink);
        }
        let start = record.get("startTime");
        if record.raw("sessionId").is_some() && self.seen.is_new(&["start"], None) {
            self.give(Step::at(HookMoment::Start), start, sink);
        }
        let list = [record.objects("messages"), record.object("$set").objects("messages")];
        for message in list.iter().flatten() {
            if !self.seen.is_past(message.get("timestamp")) {
                self.message(message, sink);
            }
        }
        if record.raw("$patch").is_some() || !list[1].is_empty() {
            self.summary = None;
        }
        // In mid-turn it is the client that takes back a request that failed.
        if record.raw("$rewindTo").is_some() && self.words.is_some() {
            let at = self.words.as_ref().and_then(|words| words.at);
            self.end_turn(sink);
            self.give(Step::at(HookMoment::Abort), at, sink);
        }
    }

    pub fn end_turn(&mut self, sink: EventSink<'_>) {
        self.say(HookMoment::TurnEnd, sink);
    }

    fn give(&self, step: Step, at: Option<Timestamp>, sink: EventSink<'_>) {
        sink(SessionEvent { at, ..self.transcript.event(step) });
    }

    fn say(&mut self, moment: HookMoment, sink: EventSink<'_>) {
        let Some(words) = self.words.take() else { return };
        if self.seen.is_new(&[&words.id, &words.text], words.at) {
            self.give(Step::saying(moment, Some(&words.text)), words.at, sink);
        }
    }

    fn message(&mut self, message: &LazyObject, sink: EventSink<'_>) {
        let at: Option<Timestamp> = message.get("timestamp");
        if let Some((summary_at, _)) = self.summary {
            let is_soon = at.zip(summary_at).is_some_and(|(at, it)| at.since(it) < COPYING_TIME);
            if is_soon && message.raw("model").is_none() {
                self.seen.is_new(&[message.word("id")], at);
                self.seen.is_new(&[message.word("id"), &text_of(message)], at);
                return;
            }
            self.summary = None;
        }
        match message.word("type") {
            "user" => self.prompt(message, at, sink),
            "gemini" => self.reply(message, at, sink),
            _ => self.notice(message, at, sink),
        }
    }

    fn prompt(&mut self, message: &LazyObject, at: Option<Timestamp>, sink: EventSink<'_>) {
        let parts = message.objects("content");
        let text = if parts.iter().any(|part| part.raw("functionResponse").is_some()) {
            let mut texts = message.texts("content").into_iter();
            texts.find(|text| steps::steering(text).is_some()).unwrap_or_default()
        } else {
            text_of(message)
        };
        if text.is_empty() || text.starts_with("<session_context>") {
            return;
        }
        let summary = text.split_once("<state_snapshot>").filter(|(before, _)| {
            before.is_empty() || before.starts_with("```") || before.starts_with("<scratchpad>")
        });
        let step = if let Some((_, summary)) = summary {
            self.summary = Some((at, self.line));
            Step::saying(HookMoment::Compaction, summary.split("</state_snapshot>").next())
        } else {
            self.abort = None;
            steps::request(&text)
        };
        self.end_turn(sink);
        if self.seen.is_new(&[message.word("id")], at) {
            self.give(step, at, sink);
        }
    }

    fn reply(&mut self, message: &LazyObject, at: Option<Timestamp>, sink: EventSink<'_>) {
        let id = message.word("id");
        if self.words.as_ref().is_some_and(|words| words.id != id) {
            self.say(HookMoment::Remark, sink);
        }
        let text = text_of(message);
        self.words = (!text.is_empty()).then(|| Words { id: id.into(), text, at, line: self.line });
        let calls = message.objects("toolCalls");
        if !calls.is_empty() {
            self.say(HookMoment::Remark, sink);
        }
        for call in calls {
            let has_ended = matches!(call.word("status"), "success" | "error");
            let is_known = TOOLS.iter().any(|(name, _)| *name == call.word("name"));
            let key = [id, "call", call.raw("id").unwrap_or_default()];
            if has_ended && is_known && self.seen.is_new(&key, at) {
                self.call(&call, call.get("timestamp").or(at), sink);
            }
        }
    }

    /// It is read as its hook would have been.
    fn call(&self, call: &LazyObject, at: Option<Timestamp>, sink: EventSink<'_>) {
        let result = call.objects("result").into_iter().next().unwrap_or_default();
        let response = result.object("functionResponse").object("response");
        let tool = call.word("name");
        let payload = json!({
            "tool_name": tool,
            "tool_input": call.get::<Value>("args"),
            "tool_response": {
                "llmContent": response.text("output").or_else(|| response.text("error")),
                "returnDisplay": call.get::<Value>("resultDisplay"),
                "error": (call.word("status") == "error").then_some(true),
            },
        });
        let hook = Hook::of_call(&Gemini, &self.transcript.folder, payload);
        self.subagent(call.word("agentId"), sink);
        let Some(step) = usual::tool_call(&hook).filter(|step| *step != Step::default()) else {
            return;
        };
        let id = self.transcript.client.step_id(&hook);
        sink(SessionEvent { id, at, ..self.transcript.event(step) });
        // A call that ended before the person stopped the turn is written down after that.
        if self.abort.is_some() {
            self.give(Step::at(HookMoment::Abort), at, sink);
        }
    }

    /// The edits and commands of a sub-agent that has finished, from its own file.
    fn subagent(&self, id: &str, sink: EventSink<'_>) {
        let is_name = |it: &str| {
            !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        };
        if !is_name(id) || !is_name(&self.transcript.session) {
            return;
        }
        let folder = self.transcript.path.with_file_name(&self.transcript.session);
        let path = folder.join(format!("{id}.jsonl"));
        let mut pass_on = |event: SessionEvent| {
            if event.step.ran.is_some() || !event.step.files.is_empty() {
                sink(SessionEvent { subagent: head(id), ..event });
            }
        };
        let own = Transcript { path, ..self.transcript.clone() };
        super::read(&own, &mut Bookmark::default(), &mut pass_on).best_effort();
    }

    /// What the client told the person.
    fn notice(&mut self, message: &LazyObject, at: Option<Timestamp>, sink: EventSink<'_>) {
        let text = text_of(message);
        let step = match message.word("type") {
            "info" if text == "Request cancelled." => {
                self.abort = Some(self.line);
                Some(Step::at(HookMoment::Abort))
            }
            "error" => usage_limit(&text.to_lowercase(), at),
            _ => None,
        };
        let Some(step) = step else { return };
        self.end_turn(sink);
        if self.seen.is_new(&[message.word("id")], at) {
            self.give(step, at, sink);
        }
    }
}

/// Without the model's thoughts.
fn text_of(message: &LazyObject) -> String {
    let of_parts = || {
        let parts = message.objects("content");
        let spoken = parts.iter().filter(|part| !part.is_set("thought"));
        spoken.filter_map(|part| part.text("text")).collect()
    };
    message.text("content").unwrap_or_else(of_parts).trim().to_owned()
}

/// Such as "your quota will reset after 3h2m1s."
fn usage_limit(error: &str, at: Option<Timestamp>) -> Option<Step> {
    let wait = error.split_once("reset after ").and_then(|(_, rest)| {
        let span = rest.split(|letter: char| !letter.is_ascii_alphanumeric()).next()?;
        Duration::try_from(span.parse::<jiff::SignedDuration>().ok()?).ok()
    });
    let is_named = LIMIT_SIGNS.iter().any(|sign| error.contains(sign));
    let resets_at = at.zip(wait).map(|(at, wait)| at + wait);
    let quota = resets_at.map(|_| Quota { used_percent: None, resets_at });
    wait.map_or(is_named, |wait| wait >= SHORTEST_LIMIT)
        .then(|| Step { quota, ..Step::at(HookMoment::UsageLimit) })
}
