//! Pairing each call of a tool with its result, and reading the two as a hook would be.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    output::{EarlierLine, Output, Source},
    record::{Block, Record, words_of},
};
use crate::{
    clients::claude::{
        Claude, hooks,
        prompts::{Notice, element},
    },
    hooks::{CommandOutcome, Hook, QuestionAnswered, SessionEvent, Step, field, head, usual},
    transcripts::end_of_file,
};

/// Of each kind that waits. A call that was killed never gets its result.
const MOST_WAITING: usize = 128;
const SHELLS: [&str; 2] = ["Bash", "PowerShell"];
const EDITORS: [&str; 4] = ["Write", "Edit", "MultiEdit", "NotebookEdit"];
/// The tools that fetch the output of a command in the background.
const FETCHERS: [&str; 2] = ["TaskOutput", "BashOutput"];
/// How the errors begin of a command that did run. Any other was refused.
const RAN: [&str; 4] = ["Exit code ", "Command timed out", "Command failed", "Command was killed"];
const REJECTED: &str = "The user doesn't want to ";

/// Half of a pair.
#[derive(Serialize, Deserialize)]
struct Waiting {
    id: String,
    /// None for a call of which nothing is read.
    line: Option<EarlierLine>,
}

/// A command that went on in the background.
#[derive(Serialize, Deserialize)]
struct Running {
    task: String,
    id: String,
    call: EarlierLine,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Calls {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calls: Vec<Waiting>,
    /// A quick tool's result is sometimes written before its call.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    results: Vec<Waiting>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    running: Vec<Running>,
}

/// A block, with the record that holds it.
struct Half<'a> {
    record: &'a Record<'a>,
    block: &'a Block<'a>,
}

fn push<T>(list: &mut Vec<T>, item: T) {
    list.drain(..list.len().saturating_sub(MOST_WAITING));
    list.push(item);
}

fn take(list: &mut Vec<Waiting>, id: &str) -> Option<Waiting> {
    Some(list.remove(list.iter().rposition(|waiting| waiting.id == id)?))
}

/// The call or result with this id.
fn block_of<'a>(record: &Record<'a>, id: &str) -> Option<Block<'a>> {
    let mut blocks = record.message.inner().content.blocks().into_iter();
    blocks.find(|block| block.id.word() == id || block.tool_use_id.word() == id)
}

fn is_read(tool: &str) -> bool {
    FETCHERS.contains(&tool) || hooks::TOOLS.iter().any(|(name, _)| *name == tool)
}

impl Calls {
    /// Reads the calls and results among a record's blocks.
    pub fn read(&mut self, source: &Source<'_>, blocks: &[Block<'_>], output: &mut Output<'_>) {
        for block in blocks {
            let here = Half { record: &source.record, block };
            match block.kind.word() {
                "tool_use" => self.read_call(source, &here, output),
                "tool_result" => self.read_result(source, &here, output),
                _ => {}
            }
        }
    }

    fn read_call(&mut self, source: &Source<'_>, call: &Half<'_>, output: &mut Output<'_>) {
        let id = call.block.id.word();
        if let Some(mut line) = take(&mut self.results, id).and_then(|early| early.line)
            && let Some(record) = line.record(source.path)
            && let Some(block) = block_of(&record, id)
        {
            let result = Half { record: &record, block: &block };
            return self.finish(source, (call, source.line.offset), &result, output);
        }
        let line = is_read(call.block.name.word()).then(|| EarlierLine::of(source));
        push(&mut self.calls, Waiting { id: id.to_owned(), line });
    }

    fn read_result(&mut self, source: &Source<'_>, result: &Half<'_>, output: &mut Output<'_>) {
        let id = result.block.tool_use_id.word();
        let Some(Waiting { line, .. }) = take(&mut self.calls, id) else {
            let line = Some(EarlierLine::at(source.line.offset));
            return push(&mut self.results, Waiting { id: id.to_owned(), line });
        };
        if let Some(mut line) = line
            && let offset = line.offset()
            && let Some(record) = line.record(source.path)
            && let Some(block) = block_of(&record, id)
        {
            let call = Half { record: &record, block: &block };
            return self.finish(source, (&call, offset), result, output);
        }
        let event = output.event(result.record, Step::default());
        output.give(source, SessionEvent { id: head(id), ..event });
    }

    /// The call comes with its line's offset.
    fn finish(
        &mut self,
        source: &Source<'_>,
        (call, offset): (&Half<'_>, u64),
        result: &Half<'_>,
        output: &mut Output<'_>,
    ) {
        let id = call.block.id.word();
        let tool = call.block.name.word();
        let mut payload = json!({ "tool_name": tool, "tool_use_id": id });
        payload["tool_input"] = call.block.input.value();
        if result.block.is_error.is_true() {
            let error = result.block.content.words();
            payload["is_interrupt"] = error.contains("[Request interrupted by user").into();
            payload["error"] = error.into();
        } else if !EDITORS.contains(&tool) {
            payload["tool_response"] = response(tool, result);
        }
        if let Some(task) = field(&payload["tool_response"], &["backgroundTaskId"]) {
            let call = EarlierLine::at(offset);
            push(&mut self.running, Running { task: task.to_owned(), id: id.to_owned(), call });
        }

        // A command's paths are relative to where it began.
        let folder = output.folder_of(call.record);
        let hook = Hook::of_call(&Claude, &folder, payload);
        let step = match hook.text("error") {
            Some(error) if tool == "ExitPlanMode" && error.starts_with(REJECTED) => {
                rejected_plan(hook.tool_input())
            }
            Some(error) if !RAN.iter().any(|start| error.starts_with(start)) => Step::default(),
            _ if FETCHERS.contains(&tool) => {
                self.fetched(source, hook.tool_response(), output);
                Step::default()
            }
            _ => usual::tool_call(&hook).unwrap_or_default(),
        };
        let event = output.event(result.record, step);
        output.give(source, SessionEvent { id: head(id), folder, ..event });
    }

    /// The end of the background command that a notice tells of, with the id of that step.
    pub fn ended(
        &mut self,
        path: &Path,
        notice: &Notice<'_>,
        output: &Output<'_>,
    ) -> Option<(String, Step)> {
        let index = self.running.iter().rposition(|running| running.task == notice.task)?;
        let code = notice.exit_code()?;
        let file = notice.output_file().map(Path::new);
        let file = file.filter(|file| file.ends_with(format!("{}.output", notice.task)));
        let text = file.and_then(end_of_file);
        let printed = text.as_deref().unwrap_or_default().trim_end();
        let printed = printed.trim_end_matches(&format!("[exited with code {code}]"));
        let step = self.running[index].end(path, code, printed, output);
        let id = format!("{}:ended", self.running[index].id);
        // If its output is gone, the agent may yet fetch it.
        if text.is_some() {
            self.running.remove(index);
        }
        Some((id, step?))
    }

    fn fetched(&mut self, source: &Source<'_>, response: &Value, output: &mut Output<'_>) {
        let told = response.get("task").unwrap_or(response);
        let task = field(told, &["task_id", "shellId"]);
        let index = self.running.iter().rposition(|running| Some(running.task.as_str()) == task);
        let code = told["exitCode"].as_u64().and_then(|code| u32::try_from(code).ok());
        let Some((index, code)) = index.zip(code) else { return };
        let mut running = self.running.remove(index);
        let text = field(told, &["output"]).map_or_else(|| hooks::output(told), str::to_owned);
        if let Some(step) = running.end(source.path, code, &text, output) {
            let event = output.event(&source.record, step);
            output.give(source, SessionEvent { id: Some(running.id + ":fetched"), ..event });
        }
    }
}

impl Running {
    fn end(&mut self, path: &Path, code: u32, text: &str, output: &Output<'_>) -> Option<Step> {
        let record = self.call.record(path)?;
        let input = block_of(&record, &self.id)?.input.value();
        let folder = output.folder_of(&record);
        let outcome = CommandOutcome::exited(Some(code), text);
        Some(Step::command(field(&input, &["command"])?, &folder, &folder, outcome))
    }
}

/// What a hook gets as the tool's response. A sub-agent's file has only what the model was shown.
fn response(tool: &str, result: &Half<'_>) -> Value {
    let whole = result.record.tool_use_result;
    if whole.json().starts_with('{') {
        return whole.value();
    }
    let shown = result.block.content.words();
    if !SHELLS.contains(&tool) {
        return json!({ "content": [{ "text": shown }] });
    }
    let first = shown.lines().next().unwrap_or_default();
    let task = first.split_once("ID: ").map(|(_, rest)| rest.split(['.', ')']).next());
    let task = task.filter(|_| first.starts_with("Command ") && first.contains("background"));
    let saved = element(&shown, "persisted-output").and_then(|it| it.split_once("saved to: "));
    json!({
        "stdout": if shown.ends_with(" completed with no output)") { "" } else { &shown },
        "backgroundTaskId": task,
        "persistedOutputPath": saved.and_then(|(_, rest)| rest.lines().next()),
    })
}

/// It is told as the person's answer to the plan's title.
fn rejected_plan(input: &Value) -> Step {
    let title = field(input, &["plan"]).and_then(|plan| head(plan.trim().lines().next()?));
    let title = title.as_deref().unwrap_or("this plan").trim_start_matches(['#', ' ']);
    let question = format!("Go ahead with the plan: {title}?");
    let answers = vec![QuestionAnswered { question, answer: "Rejected.".to_owned() }];
    Step { answers, ..Step::default() }
}

/// What the person wrote when they refused a call.
pub fn reason_for_refusal(blocks: &[Block<'_>]) -> Option<String> {
    let errors = blocks.iter().filter(|block| block.is_error.is_true());
    errors.map(|block| words_of(&block.content.blocks())).find_map(|error| {
        let (start, words) = error.split_once(" the user said:\n")?;
        let words = words.split("\n\nNote: The user's next message").next()?;
        let is_refusal = start.starts_with(REJECTED) || start.starts_with("Permission for this");
        // The client puts its own words there for some of a dialog's buttons.
        (is_refusal && !words.starts_with("The user ")).then(|| words.to_owned())
    })
}
