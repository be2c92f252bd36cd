//! The steps of the session's own conversation, and where its turns begin and end.

use std::{mem, path::Path, time::Duration};

use malote_base::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    calls::{Calls, reason_for_refusal},
    output::{EarlierLine, Output, Source},
    queue::Queue,
    record::{Block, is_human, words_of},
};
use crate::{
    clients::claude::{
        hooks,
        limits::usage_limit,
        prompts::{self, Notice, element},
    },
    hooks::{CommandOutcome, HookMoment, Quota, SessionEvent, Step},
};

/// A session that has been quiet for so long after some words has ended its turn with them.
const IDLE: Duration = Duration::from_secs(5 * 60);

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Turn {
    #[default]
    NoneYet,
    Going,
    /// The agent has spoken last, in a version that does not say whether that ended the turn.
    MayBeOver,
    Over,
    Aborted,
    /// By an error that is no limit.
    Failed,
    AtLimit(Option<Quota>),
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    turn: Turn,
    calls: Calls,
    /// The prompts that were given when they were queued.
    told: Queue,
    /// Whether a prompt has left the queue, so that the next may be one of those.
    has_dequeued: bool,
    /// Whether the client has said that it ran the next command itself.
    is_local: bool,
    /// The offset of the last record of the conversation, which has the folder and branch.
    last_spoken: Option<u64>,
    /// A command that the person typed after `!`, whose output follows.
    typed_command: Option<EarlierLine>,
}

impl Conversation {
    pub fn read(&mut self, source: &Source<'_>, output: &mut Output<'_>) {
        let record = &source.record;
        if record.subagent().is_some() {
            return self.calls.read(source, &record.message.inner().content.blocks(), output);
        }
        match (record.kind.word(), record.subtype.word()) {
            ("user", _) => self.read_user(source, output),
            ("assistant", _) => self.read_assistant(source, output),
            ("queue-operation", _) => self.read_queue(source, output),
            ("attachment", _) => self.read_attachment(source, output),
            ("system", "turn_duration" | "stop_hook_summary") if self.is_in_turn() => {
                self.give(source, Step::at(HookMoment::TurnEnd), output);
            }
            ("system", "local_command") => self.is_local = false,
            _ => {}
        }
        if record.is_spoken() {
            self.last_spoken = Some(source.line.offset);
        }
    }

    /// Ends a turn whose last words have stood for long.
    pub fn end_if_idle(&mut self, path: &Path, output: &mut Output<'_>) {
        let age = || path.metadata().ok()?.modified().ok()?.elapsed().ok();
        if self.turn == Turn::MayBeOver && age().is_some_and(|age| age > IDLE) {
            self.turn = Turn::Over;
            if let Some(event) = self.after_last_spoken(path, output) {
                (output.sink)(SessionEvent { step: Step::at(HookMoment::TurnEnd), ..event });
            }
        }
    }

    /// A request that was given cannot be left out any more, but it can be told as stopped.
    pub fn stop_earlier_turn(&self, at: Timestamp, path: &Path, output: &mut Output<'_>) {
        if let Some(event) = self.after_last_spoken(path, output) {
            let step = Step::at(HookMoment::Abort);
            (output.sink)(SessionEvent { step, at: Some(at), ..event });
        }
    }

    fn is_in_turn(&self) -> bool {
        matches!(self.turn, Turn::Going | Turn::MayBeOver)
    }

    fn give(&mut self, source: &Source<'_>, step: Step, output: &mut Output<'_>) {
        self.turn = match step.moment {
            HookMoment::Request | HookMoment::Remark => Turn::Going,
            HookMoment::TurnEnd => Turn::Over,
            HookMoment::Abort => Turn::Aborted,
            HookMoment::UsageLimit => Turn::AtLimit(step.quota),
            HookMoment::Clear => Turn::NoneYet,
            _ => self.turn,
        };
        output.step(source, step);
    }

    /// An empty event with the time, folder and branch of the last record that has them.
    fn after_last_spoken(&self, path: &Path, output: &Output<'_>) -> Option<SessionEvent> {
        Some(output.event(&EarlierLine::at(self.last_spoken?).record(path)?, Step::default()))
    }

    fn read_assistant(&mut self, source: &Source<'_>, output: &mut Output<'_>) {
        let record = &source.record;
        let message = record.message.inner();
        let blocks = message.content.blocks();
        let text = words_of(&blocks);
        if record.is_api_error_message.is_true() || !record.error.word().is_empty() {
            return self.read_failure(source, &text, output);
        }
        // The client's own words, such as "No response requested."
        if message.model.word() == "<synthetic>" {
            return;
        }
        self.has_dequeued = false;
        self.is_local = false;
        self.turn = Turn::Going;
        let has_calls = blocks.iter().any(|block| block.kind.word() == "tool_use");
        let stop = message.stop_reason.word();
        let is_last = !has_calls && matches!(stop, "end_turn" | "stop_sequence" | "refusal");
        let moment = if is_last { HookMoment::TurnEnd } else { HookMoment::Remark };
        let step = Step::saying(moment, Some(&text));
        if step.text.is_some() {
            self.give(source, step, output);
            if stop.is_empty() && !has_calls {
                self.turn = Turn::MayBeOver;
            }
        }
        self.calls.read(source, &blocks, output);
    }

    fn read_failure(&mut self, source: &Source<'_>, text: &str, output: &mut Output<'_>) {
        let failure = serde_json::from_str(source.line.text).unwrap_or_default();
        let at = source.record.at().unwrap_or_else(Timestamp::now);
        match usage_limit(&failure, text, at) {
            Some(limit) if self.turn == Turn::AtLimit(limit.quota) => {}
            Some(limit) => self.give(source, limit, output),
            // The turn has stopped short, which is no end to tell of.
            None => self.turn = Turn::Failed,
        }
    }

    fn read_user(&mut self, source: &Source<'_>, output: &mut Output<'_>) {
        let record = &source.record;
        let blocks = record.message.inner().content.blocks();
        let text = words_of(&blocks);
        let text = text.trim_start();
        let is_local = mem::take(&mut self.is_local);
        if blocks.iter().any(|block| block.kind.word() == "tool_result") {
            self.read_results(source, &blocks, text, output);
        } else if record.is_compact_summary.is_true() {
            self.give(
                source,
                Step::saying(HookMoment::Compaction, Some(prompts::summary(text))),
                output,
            );
        } else if text.starts_with("<local-command-caveat>") || text.starts_with("Caveat: The m") {
            self.is_local = true;
        } else if text.starts_with("<bash-input>") {
            self.typed_command = Some(EarlierLine::of(source));
        } else if text.starts_with("<bash-stdout>") || text.starts_with("<bash-stderr>") {
            self.read_typed_command(source, text, output);
        } else if text.starts_with("<command-name>/clear<") {
            // Today's versions begin a new file with it, and it is the last session that is over.
            if self.turn != Turn::NoneYet {
                self.give(source, Step::at(HookMoment::Clear), output);
            }
        } else {
            let is_typed = !record.is_meta.is_true()
                && is_human(record.origin)
                && record.prompt_source.word() != "system";
            self.read_prompt(source, text, is_typed, is_local, output);
        }
        if text.starts_with("[Request interrupted by user") {
            // What still waits is given again, or it would seem to be what the person stopped.
            self.told.clear();
            self.give(source, Step::at(HookMoment::Abort), output);
        }
    }

    fn read_results(
        &mut self,
        source: &Source<'_>,
        blocks: &[Block<'_>],
        beside: &str,
        output: &mut Output<'_>,
    ) {
        // What the person adds when they allow a call stands beside its result. So do the client's
        // notes on tools that need no permission.
        let result = source.record.tool_use_result.json();
        let asks =
            || ["\"stdout\"", "\"filePath\"", "\"plan\""].iter().any(|it| result.contains(it));
        let added = (!beside.is_empty() && asks()).then(|| beside.to_owned());
        self.calls.read(source, blocks, output);
        let words = reason_for_refusal(blocks).or(added).map(|words| Step::request(&words));
        if let Some(step) = words.filter(|step| step.text.is_some()) {
            self.give(source, step, output);
        }
    }

    fn read_prompt(
        &mut self,
        source: &Source<'_>,
        text: &str,
        is_typed: bool,
        is_local: bool,
        output: &mut Output<'_>,
    ) {
        let (told, text) = if self.has_dequeued { self.told.take(text) } else { (vec![], text) };
        let steps = self.steps_of(source.path, text, is_typed, is_local, output);
        if steps.is_empty() && !told.is_empty() && is_typed && !self.is_in_turn() {
            self.give(source, Step::at(HookMoment::Request), output);
        }
        for (id, step) in steps {
            if step.moment == HookMoment::Request && self.turn == Turn::MayBeOver {
                output.step(source, Step::at(HookMoment::TurnEnd));
            }
            self.turn = Turn::Going;
            let event = output.event(&source.record, step);
            output.give(source, SessionEvent { id, ..event });
        }
    }

    /// What a prompt tells, with the id of each step that has one.
    fn steps_of(
        &mut self,
        path: &Path,
        text: &str,
        is_typed: bool,
        is_local: bool,
        output: &Output<'_>,
    ) -> Vec<(Option<String>, Step)> {
        let mut steps = Vec::new();
        for notice in Notice::all_in(text) {
            let found = notice.delegation().map(|step| (notice.id(), step));
            let ended = || self.calls.ended(path, &notice, output).map(|(id, it)| (Some(id), it));
            steps.extend(found.or_else(ended));
        }
        let request = is_typed.then(|| prompts::request(text, is_local)).flatten();
        steps.extend(request.filter(|step| step.text.is_some()).map(|step| (None, step)));
        steps
    }

    /// A prompt that comes in mid-turn is given at once: some versions never write it again, and
    /// the limit may come before the agent has seen it.
    fn read_queue(&mut self, source: &Source<'_>, output: &mut Output<'_>) {
        let text = source.record.content.words();
        match source.record.operation.word() {
            "dequeue" => self.has_dequeued = true,
            "enqueue" if source.is_withdrawn || prompts::command_name(&text).is_some() => {}
            "enqueue" if self.is_in_turn() => {
                self.told.add(&text, source.line.offset);
                for (id, step) in self.steps_of(source.path, &text, true, false, output) {
                    let event = self.after_last_spoken(source.path, output);
                    let event =
                        event.unwrap_or_else(|| output.event(&source.record, Step::default()));
                    output.give(source, SessionEvent { id, step, at: source.record.at(), ..event });
                }
            }
            // An earlier prompt in the same words must not be taken for this one.
            "enqueue" | "popAll" | "popOne" => drop(self.told.take(&text)),
            _ => {}
        }
    }

    fn read_attachment(&mut self, source: &Source<'_>, output: &mut Output<'_>) {
        let attachment = source.record.attachment.inner();
        if attachment.r#type.word() != "queued_command" {
            return;
        }
        let is_typed = matches!(attachment.command_mode.word(), "" | "prompt")
            && is_human(attachment.origin)
            && !attachment.is_meta.is_true();
        let text = attachment.prompt.words();
        let (_, text) = self.told.take(&text);
        for (id, step) in self.steps_of(source.path, text, is_typed, false, output) {
            let event = output.event(&source.record, step);
            output.give(source, SessionEvent { id, ..event });
        }
    }

    /// The transcript has no exit code for such a command.
    fn read_typed_command(&mut self, source: &Source<'_>, text: &str, output: &mut Output<'_>) {
        let Some(mut line) = self.typed_command.take() else { return };
        let Some(record) = line.record(source.path) else { return };
        let typed = record.message.inner().content.words();
        let streams = serde_json::json!({
            "stdout": element(text, "bash-stdout"),
            "stderr": element(text, "bash-stderr"),
        });
        let outcome = CommandOutcome::exited(None, &prompts::unescaped(&hooks::output(&streams)));
        let folder = output.folder_of(&record);
        let command = element(&typed, "bash-input").unwrap_or_default();
        output.step(source, Step::command(command, &folder, &folder, outcome));
        // It begins no turn, whatever a tool's step suggests.
        let as_before = match self.turn {
            Turn::NoneYet | Turn::Over => Step::at(HookMoment::TurnEnd),
            Turn::Aborted => Step::at(HookMoment::Abort),
            Turn::AtLimit(quota) => Step { quota, ..Step::at(HookMoment::UsageLimit) },
            Turn::Going | Turn::MayBeOver | Turn::Failed => return,
        };
        output.step(source, as_before);
    }
}
