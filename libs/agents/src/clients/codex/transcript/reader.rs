//! From a rollout's lines to events. Most things are written twice, once as the model saw them and
//! once as the person did, so each kind is taken from one of the two.

use std::path::PathBuf;

use malote_base::Timestamp;
use serde_json::Value;

use super::{
    calls::{Calls, Deed, Done},
    command::Command,
    output::{Progress, Report},
    subagents,
};
use crate::{
    clients::codex::{limits, steps},
    hooks::{HookMoment, Quota, SessionEvent, Step, head},
    transcripts::{EventSink, LazyObject, LineReader, Transcript},
};

/// What Codex says for the person who accepts a plan.
const APPROVAL: &str = "Implement the plan.";
/// The first line of a summary only tells the model what follows.
const SUMMARY_PREFACE: &str = "Another language model started";

/// Something that a line said, and that later lines depend on.
struct Noted<T> {
    value: T,
    line: u64,
}

pub struct Reader<'a> {
    transcript: &'a Transcript,
    /// Lines from here on are no part of the session.
    end: u64,
    /// Whether an earlier file has the session's start.
    is_sequel: bool,
    /// It has the id of the session that wrote this file.
    header: Option<Noted<String>>,
    /// The length of the shortest record of a script's command.
    itemised: Option<Noted<usize>>,
    /// What the agent has just said, if it is not known to end the turn.
    remark: Option<Noted<String>>,
    subagent: Option<String>,
    /// The session whose file this is, if a fork of it is being read.
    copied_from: Option<String>,
    folder: Option<Noted<PathBuf>>,
    branch: Option<String>,
    branch_lines: Vec<u64>,
    quota: Option<Noted<Quota>>,
    proposed_plan: Option<Noted<String>>,
    goal: Option<Noted<String>>,
    /// Between turns: how the last one ended, unless by an error that is no usage limit.
    ending: Option<Noted<Option<HookMoment>>>,
    calls: Calls,
    line: u64,
    at: Option<Timestamp>,
}

impl LineReader for Reader<'_> {
    fn read(&mut self, line: &[u8], offset: u64, sink: EventSink<'_>) -> serde_json::Result<()> {
        if offset >= self.end {
            return Ok(());
        }
        let record: LazyObject = serde_json::from_slice(line)?;
        self.line = offset;
        self.at = record.get("timestamp");
        let payload = || record.object("payload");
        match record.word("type") {
            "event_msg" => self.event(&payload(), sink),
            "response_item" => self.model_item(&payload(), sink),
            "session_meta" => self.session(&payload(), sink),
            "turn_context" => self.enter(&payload()),
            "compacted" => self.compacted(&payload().text("message").unwrap_or_default(), sink),
            _ => {}
        }
        Ok(())
    }

    fn needed(&self) -> Vec<u64> {
        let noted = [
            self.header.as_ref().map(|it| it.line),
            self.itemised.as_ref().map(|it| it.line),
            self.remark.as_ref().map(|it| it.line),
            self.folder.as_ref().map(|it| it.line),
            self.quota.as_ref().map(|it| it.line),
            self.proposed_plan.as_ref().map(|it| it.line),
            self.goal.as_ref().map(|it| it.line),
            self.ending.as_ref().map(|it| it.line),
        ];
        let branch = self.branch_lines.iter().copied();
        noted.into_iter().flatten().chain(branch).chain(self.calls.needed()).collect()
    }
}

impl<'a> Reader<'a> {
    pub fn new(transcript: &'a Transcript, end: u64, is_sequel: bool) -> Self {
        Self {
            transcript,
            end,
            is_sequel,
            header: None,
            itemised: None,
            remark: None,
            subagent: None,
            copied_from: None,
            folder: None,
            branch: None,
            branch_lines: Vec::new(),
            quota: None,
            proposed_plan: None,
            goal: None,
            ending: None,
            calls: Calls::default(),
            line: 0,
            at: None,
        }
    }

    fn noted<T>(&self, value: T) -> Option<Noted<T>> {
        Some(Noted { value, line: self.line })
    }

    fn folder(&self) -> PathBuf {
        self.folder.as_ref().map_or(&self.transcript.folder, |it| &it.value).clone()
    }

    fn give(&self, id: Option<&str>, step: Step, sink: EventSink<'_>) {
        // A sub-agent's prompts, words and turns are not the session's.
        if step == Step::default() || (self.subagent.is_some() && step.moment != HookMoment::Tool) {
            return;
        }
        sink(SessionEvent {
            folder: self.folder(),
            subagent: self.subagent.clone(),
            copied_from: self.copied_from.clone(),
            id: id.and_then(head),
            at: self.at,
            branch: self.branch.clone(),
            ..self.transcript.event(step)
        });
    }

    /// It is written again when a session is resumed, and a fork has its parent's too.
    fn session(&mut self, meta: &LazyObject, sink: EventSink<'_>) {
        if self.header.as_ref().is_some_and(|header| header.value != meta.word("id")) {
            return;
        }
        self.enter(meta);
        if let Some(branch) = meta.object("git").text("branch").as_deref().and_then(head) {
            self.branch = Some(branch);
            self.branch_lines = vec![self.line];
        }
        if self.header.is_some() {
            return;
        }
        self.header = self.noted(meta.word("id").to_owned());
        if super::is_of_subagent(meta, &self.transcript.session) {
            self.subagent = head(meta.word("id"));
        }
        if self.end < u64::MAX && meta.word("id") != self.transcript.session {
            self.copied_from = head(meta.word("id"));
        }
        if !self.is_sequel {
            self.give(None, Step::at(HookMoment::Start), sink);
        }
    }

    fn enter(&mut self, context: &LazyObject) {
        if let Some(folder) = context.text("cwd").filter(|folder| !folder.is_empty()) {
            self.folder = self.noted(super::local_path(&folder));
        }
    }

    fn compacted(&self, message: &str, sink: EventSink<'_>) {
        let preface = message.split_once('\n').filter(|_| message.starts_with(SUMMARY_PREFACE));
        let summary = preface.map_or(message, |(_, summary)| summary);
        self.give(None, Step::saying(HookMoment::Compaction, Some(summary)), sink);
    }

    fn model_item(&mut self, item: &LazyObject, sink: EventSink<'_>) {
        let done = match item.word("type") {
            "function_call" | "custom_tool_call" => {
                self.ending = None;
                self.calls.called(item, self.at, self.line);
                self.calls.abandoned_by(item)
            }
            "function_call_output" | "custom_tool_call_output" => {
                self.calls.answered(item, self.at, self.line)
            }
            "message" if item.word("role") == "user" => {
                item.texts("content").iter().filter_map(|text| subagents::notified(text)).collect()
            }
            "agent_message" => Vec::from_iter(subagents::messaged(item)),
            _ => return,
        };
        for done in done {
            self.finish(done, sink);
        }
    }

    fn event(&mut self, event: &LazyObject, sink: EventSink<'_>) {
        match event.word("type") {
            "item_completed" => self.item(&event.object("item"), sink),
            "user_message" => self.request(&event.text("message").unwrap_or_default(), sink),
            "agent_message" => self.said(event, &event.text("message").unwrap_or_default(), sink),
            "exec_command_end" => self.command_ended(event.word("call_id"), event, sink),
            "patch_apply_end" => {
                self.patch_ended(event.word("call_id"), event, event.is_set("success"), sink);
            }
            "token_count" => self.counted(&event.object("rate_limits"), sink),
            "thread_goal_updated" => self.goal_set(event, sink),
            "task_started" | "turn_started" => self.ending = None,
            "task_complete" | "turn_complete" if event.raw("error").is_some() => {
                self.failed(&event.object("error"), sink);
            }
            "task_complete" | "turn_complete" if self.ending.is_none() => {
                let said = self.remark.as_ref().map(|it| &it.value);
                let text = event.text("last_agent_message").filter(|text| Some(text) != said);
                let text = text.unwrap_or_default();
                self.end_turn(Some(steps::words(HookMoment::TurnEnd, &text)), sink);
            }
            "error" => self.failed(event, sink),
            "turn_aborted" if event.word("reason") != "replaced" => {
                self.end_turn(Some(Step::at(HookMoment::Abort)), sink);
            }
            "thread_rolled_back" => {
                self.proposed_plan = None;
                self.end_turn(Some(Step::at(HookMoment::Abort)), sink);
            }
            _ => {}
        }
    }

    fn item(&mut self, item: &LazyObject, sink: EventSink<'_>) {
        let id = item.word("id");
        match item.word("type") {
            "UserMessage" => self.request(&item.texts("content").concat(), sink),
            "AgentMessage" => self.said(item, &item.texts("content").concat(), sink),
            "CommandExecution" => {
                let length = item.raw("aggregated_output").map_or(0, str::len);
                let is_shortest = self.itemised.as_ref().is_none_or(|it| length < it.value);
                if id.starts_with("exec-") && is_shortest {
                    self.calls.are_itemised = true;
                    self.itemised = self.noted(length);
                }
                self.command_ended(id, item, sink);
            }
            "FileChange" => self.patch_ended(id, item, item.word("status") == "completed", sink),
            "Plan" => {
                let plan = item.text("text").unwrap_or_default();
                self.said(item, &plan, sink);
                self.proposed_plan = self.noted(plan);
            }
            _ => {}
        }
    }

    fn request(&mut self, prompt: &str, sink: EventSink<'_>) {
        self.ending = None;
        self.give(None, steps::request(prompt), sink);
        if let Some(plan) = self.proposed_plan.take().filter(|_| prompt.trim() == APPROVAL) {
            self.give(None, Step::saying(HookMoment::Tool, Some(&plan.value)), sink);
        }
    }

    /// A goal that is set outside a turn is the person's, and comes with no prompt.
    fn goal_set(&mut self, event: &LazyObject, sink: EventSink<'_>) {
        let Some(objective) = event.object("goal").text("objective") else { return };
        let is_new = self.goal.as_ref().is_none_or(|goal| goal.value != objective);
        if is_new && event.raw("turnId").is_none() {
            self.give(None, Step::request(&objective), sink);
        }
        self.goal = self.noted(objective);
    }

    fn said(&mut self, message: &LazyObject, text: &str, sink: EventSink<'_>) {
        if message.word("phase") == "final_answer" && message.word("delivery") != "async" {
            return self.end_turn(Some(steps::words(HookMoment::TurnEnd, text)), sink);
        }
        let step = steps::words(HookMoment::Remark, text);
        if step.text.is_some() {
            self.ending = None;
            self.remark = self.noted(text.to_owned());
            self.give(None, step, sink);
        }
    }

    fn counted(&mut self, rate_limits: &LazyObject, sink: EventSink<'_>) {
        let Some(quota) = limits::quota(rate_limits) else { return };
        if self.quota.as_ref().is_none_or(|last| last.value.used_percent != quota.used_percent) {
            self.give(None, Step { quota: Some(quota), ..Step::at(HookMoment::Quota) }, sink);
        }
        self.quota = self.noted(quota);
    }

    /// Any other error than a usage limit leaves the turn unfinished, as it does in the hooks.
    fn failed(&mut self, error: &LazyObject, sink: EventSink<'_>) {
        if self.ending.as_ref().is_some_and(|it| it.value == Some(HookMoment::UsageLimit)) {
            return;
        }
        let message = error.text("message").unwrap_or_default();
        let quota = self.quota.as_ref().map(|it| it.value);
        let limit = limits::cut_off(error.word("codex_error_info"), &message, self.at, quota);
        self.end_turn(limit, sink);
    }

    fn end_turn(&mut self, step: Option<Step>, sink: EventSink<'_>) {
        self.ending = None;
        self.remark = None;
        for done in self.calls.give_up() {
            self.finish(done, sink);
        }
        self.ending = self.noted(step.as_ref().map(|step| step.moment));
        self.give(None, step.unwrap_or_default(), sink);
    }

    fn command_ended(&mut self, id: &str, record: &LazyObject, sink: EventSink<'_>) {
        let line: Value = record.get("command").unwrap_or_default();
        let start = super::local_path(&record.text("cwd").unwrap_or_default());
        let Some(command) = Command::of(&line, start) else { return };
        let code: Option<i64> = record.get("exit_code");
        // Codex stops what still runs when it exits.
        let is_leftover = self.ending.is_some() && code.is_none_or(|code| code < 0);
        let is_poll = record.word("source") == "unified_exec_interaction" && code.is_none();
        if is_poll || !self.calls.settle(id, record.word("process_id").parse().ok()) {
            return;
        }
        if is_leftover || record.word("status") == "declined" {
            return;
        }
        let output = record.text("aggregated_output").unwrap_or_default();
        let report =
            Report { progress: code.map_or(Progress::Lost, |_| Progress::Ended(code)), output };
        let deed = Deed::Run(command, report);
        self.finish(Done { id: id.to_owned(), deed, lines: vec![self.line] }, sink);
    }

    fn patch_ended(&mut self, id: &str, record: &LazyObject, applied: bool, sink: EventSink<'_>) {
        self.calls.settle(id, None);
        if !applied {
            return;
        }
        let changes = record.object("changes");
        let moved: Vec<_> =
            changes.names().filter_map(|name| changes.object(name).text("move_path")).collect();
        let names = changes.names().chain(moved.iter().map(String::as_str));
        self.give(Some(id), steps::edit(&self.folder(), names), sink);
    }

    fn finish(&mut self, done: Done, sink: EventSink<'_>) {
        let folder = self.folder();
        let step = match done.deed {
            Deed::Other(step) => *step,
            Deed::Patch(patch) => steps::patch(&folder, &patch),
            Deed::Run(command, report) => {
                let branch = switched_to(&command, &report.output);
                if branch.is_some() && folder.join(&command.start) == folder {
                    self.branch = branch;
                    self.branch_lines = done.lines;
                }
                let outcome = command.outcome(&report);
                Step::command(&command.line, &folder.join(&command.start), &folder, outcome)
            }
        };
        self.give(Some(&done.id), step, sink);
        // What ends after its turn must not make a session that has stopped look busy.
        if let Some(moment) = self.ending.as_ref().and_then(|it| it.value) {
            self.give(None, Step::at(moment), sink);
        }
    }
}

/// Codex writes the branch down only when a session opens, so git's own word is followed.
fn switched_to(command: &Command, output: &str) -> Option<String> {
    let has = |words: &str| command.line.contains(words);
    if !(has("git switch") || has("git checkout") || has("gh pr checkout")) || has("cd ") {
        return None;
    }
    let told = output.lines().rev().find(|line| line.starts_with("Switched to "))?;
    head(told.split_once("branch '")?.1.trim_end().strip_suffix('\'')?)
}
