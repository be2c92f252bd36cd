//! Pairing calls of tools with their results. A script may take several results to end, and a long
//! command several further calls.

use std::{mem, time::Duration};

use malote_base::Timestamp;
use serde_json::{Value, json};

use super::{
    command::{Command, Process},
    output::{self, Progress, Report},
    script::{self, ToolCall},
    subagents,
};
use crate::{
    clients::codex::steps,
    hooks::{Step, field},
    transcripts::LazyObject,
};

const KNOWN_TOOLS: &str = "exec wait exec_command write_stdin shell shell_command apply_patch
    update_plan request_user_input spawn_agent wait_agent";
/// Older ones are forgotten, which keeps down the lines that each reading must go through again.
const MOST_WAITING: usize = 64;
const MOST_PROCESSES: usize = 16;
const MOST_POLLS: usize = 16;
const MOST_ENDED: usize = 8;
/// How long Codex waits for a command to end, unless the call says.
const USUAL_WAIT: u64 = 10_000;
const LONGEST_FIRST_WAIT: u64 = 30_000;
const SHORTEST_EMPTY_POLL: u64 = 5_000;

/// What came of a call.
pub struct Done {
    pub id: String,
    pub deed: Deed,
    /// The lines that tell of it.
    pub lines: Vec<u64>,
}

pub enum Deed {
    Run(Command, Report),
    Patch(String),
    Other(Box<Step>),
}

struct Waiting {
    id: String,
    tool: String,
    input: String,
    at: Option<Timestamp>,
    /// The call whose result comes next: its own, or one that waits for its script.
    answered_by: String,
    cell: Option<String>,
    printed: Vec<String>,
    lines: Vec<u64>,
}

#[derive(Default)]
pub struct Calls {
    /// Whether each command of a script has a record of its own. The header does not tell, since an
    /// old file that Codex has migrated has today's header and no such records.
    pub are_itemised: bool,
    waiting: Vec<Waiting>,
    processes: Vec<Process>,
    /// The last calls whose results told their commands' ends, which a record may tell again.
    ended: Vec<(String, Vec<u64>)>,
}

impl Calls {
    pub fn needed(&self) -> impl Iterator<Item = u64> {
        let waiting = self.waiting.iter().flat_map(|call| call.lines.iter().copied());
        let ended = self.ended.iter().flat_map(|(_, lines)| lines.iter().copied());
        waiting.chain(ended).chain(self.processes.iter().flat_map(Process::lines))
    }

    pub fn called(&mut self, call: &LazyObject, at: Option<Timestamp>, offset: u64) {
        let tool = call.word("name");
        if !KNOWN_TOOLS.split_whitespace().any(|known| known == tool) {
            return;
        }
        let id = call.word("call_id").to_owned();
        let input = call.text("arguments").or_else(|| call.text("input")).unwrap_or_default();
        if tool == "wait" {
            let cell = LazyObject::of(&input).text("cell_id");
            if let Some(script) = self.waiting.iter_mut().rfind(|it| it.cell == cell) {
                script.answered_by = id;
                script.lines.push(offset);
            }
            return;
        }
        let tells_more = ["update_plan", "request_user_input"].iter().any(|it| input.contains(it));
        if tool == "exec" && self.are_itemised && !tells_more {
            return;
        }
        let call = Waiting {
            answered_by: id.clone(),
            id,
            tool: tool.to_owned(),
            input,
            at,
            cell: None,
            printed: Vec::new(),
            lines: vec![offset],
        };
        push_within(&mut self.waiting, call, MOST_WAITING);
    }

    /// Another record has told how this call ended. False if its result had done so already.
    pub fn settle(&mut self, id: &str, process: Option<u64>) -> bool {
        self.waiting.retain(|call| call.id != id);
        self.processes.retain(|it| it.id != id && Some(it.number) != process);
        self.ended.iter().all(|(ended, _)| ended != id)
    }

    /// At the end of a turn: the commands of which no end was told.
    pub fn give_up(&mut self) -> Vec<Done> {
        self.waiting.clear();
        self.ended.clear();
        mem::take(&mut self.processes).into_iter().filter_map(unfinished).collect()
    }

    /// An agent that has seen a check fail often goes on without waiting for its end.
    pub fn abandoned_by(&mut self, call: &LazyObject) -> Vec<Done> {
        let is_poll = matches!(call.word("name"), "write_stdin" | "wait")
            || call.raw("input").is_some_and(|script| script.contains("tools.write_stdin"));
        if is_poll {
            return Vec::new();
        }
        self.processes.extract_if(.., |process| process.has_failed).filter_map(unfinished).collect()
    }

    pub fn answered(&mut self, result: &LazyObject, at: Option<Timestamp>, line: u64) -> Vec<Done> {
        let id = result.word("call_id");
        let Some(place) = self.waiting.iter().rposition(|call| call.answered_by == id) else {
            return Vec::new();
        };
        let mut call = self.waiting.remove(place);
        call.lines.push(line);
        let blocks = result.texts("output");
        if call.tool == "exec" {
            return self.script_answered(call, blocks, at);
        }
        let text = blocks.join("\n");
        let input = serde_json::from_str(&call.input).unwrap_or_else(|_| json!(call.input));
        let deed = match call.tool.as_str() {
            "wait_agent" => return subagents::waited_for(&text),
            "update_plan" if text.starts_with("Plan updated") => other(steps::plan(&input)),
            "update_plan" => return Vec::new(),
            "request_user_input" => other(steps::answers(&input, &text)),
            "spawn_agent" => other(steps::spawn(&input, &text)),
            "apply_patch" if output::of_call(&text).progress == Progress::Ended(Some(0)) => {
                Deed::Patch(input.as_str().or(field(&input, &["input"])).unwrap_or_default().into())
            }
            "apply_patch" => return Vec::new(),
            _ => {
                let report = output::of_call(&text);
                let done = self.ran(&call, call.id.clone(), &input, report, true);
                if let Some(done) = &done {
                    push_within(&mut self.ended, (done.id.clone(), done.lines.clone()), MOST_ENDED);
                }
                return Vec::from_iter(done);
            }
        };
        vec![Done { id: call.id, deed, lines: call.lines }]
    }

    fn script_answered(
        &mut self,
        mut call: Waiting,
        mut blocks: Vec<String>,
        at: Option<Timestamp>,
    ) -> Vec<Done> {
        let first = if blocks.is_empty() { String::new() } else { blocks.remove(0) };
        let (heading, rest) = first.split_once("\nOutput:\n").unwrap_or((&first, ""));
        let has_printed = !rest.is_empty() || !blocks.is_empty();
        call.printed.extend((!rest.is_empty()).then(|| rest.to_owned()));
        call.printed.extend(blocks);
        let state = heading.lines().next().unwrap_or_default();
        if let Some(cell) = state.strip_prefix("Script running with cell ID ") {
            // A wait that brought nothing need not be read again.
            if call.cell.is_some() && !has_printed {
                call.lines.truncate(call.lines.len().saturating_sub(2));
            }
            call.cell = Some(cell.to_owned());
            push_within(&mut self.waiting, call, MOST_WAITING);
            return Vec::new();
        }
        let is_complete = state == "Script completed";
        let mut done = Vec::new();
        let mut commands = Vec::new();
        for ToolCall { tool, input } in script::calls(&call.input) {
            let step = match tool.rsplit("__").next().unwrap_or_default() {
                "update_plan" if is_complete => steps::plan(&input),
                "request_user_input" => {
                    let result = call.printed.iter().find(|block| block.contains("\"answers\""));
                    steps::answers(&input, result.map_or("", String::as_str))
                }
                "exec_command" | "shell_command" if !self.are_itemised => {
                    commands.push(input);
                    continue;
                }
                // With no number, it polls a command of the same script.
                "write_stdin" if !self.are_itemised && input["session_id"].is_u64() => {
                    commands.push(input);
                    continue;
                }
                // A patch has a record of its own, in every version that has scripts.
                _ => continue,
            };
            let id = format!("{}-step-{}", call.id, done.len());
            done.push(Done { id, deed: other(step), lines: call.lines.clone() });
        }
        if !commands.is_empty() {
            let took = at.zip(call.at).map(|(end, start)| end.since(start));
            done.extend(self.script_ran(&call, commands, is_complete, took));
        }
        done
    }

    fn script_ran(
        &mut self,
        call: &Waiting,
        mut inputs: Vec<Value>,
        is_complete: bool,
        took: Option<Duration>,
    ) -> Vec<Done> {
        let lost = || Report { progress: Progress::Lost, output: String::new() };
        let reports = if is_complete {
            output::of_script(&call.input, &call.printed, inputs.len())
        } else {
            Some(inputs.iter().map(|_| lost()).collect())
        };
        // Commands whose outputs cannot be told apart count as the lines of one.
        let reports = reports.unwrap_or_else(|| {
            let lines: Vec<_> = inputs.iter().filter_map(|it| field(it, &["cmd"])).collect();
            let first = &inputs[0];
            let all = json!({
                "cmd": lines.join("\n"),
                "workdir": first["workdir"],
                "yield_time_ms": first["yield_time_ms"],
            });
            inputs = vec![all];
            vec![Report { progress: Progress::Untold, output: call.printed.join("\n") }]
        });
        let is_alone = inputs.len() == 1;
        let mut done = Vec::new();
        for (place, (input, mut report)) in inputs.iter().zip(reports).enumerate() {
            let mut wait = input["yield_time_ms"].as_u64().unwrap_or(USUAL_WAIT);
            if input["session_id"].is_null() {
                wait = wait.min(LONGEST_FIRST_WAIT);
            } else if field(input, &["chars"]).is_none_or(str::is_empty) {
                wait = wait.max(SHORTEST_EMPTY_POLL);
            }
            // Only a command's end makes its call return early.
            let is_early = took.is_some_and(|took| took < Duration::from_millis(wait));
            if report.progress == Progress::Untold && is_early {
                report.progress = Progress::Ended(None);
            }
            done.extend(self.ran(call, format!("{}-{place}", call.id), input, report, is_alone));
        }
        done
    }

    /// The result of a command's call, or of a poll. One of several in a script gets its step at
    /// once, since a later reading could not tell which of them had had theirs.
    fn ran(
        &mut self,
        call: &Waiting,
        id: String,
        input: &Value,
        report: Report,
        is_alone: bool,
    ) -> Option<Done> {
        if let Some(number) = input["session_id"].as_u64() {
            return self.polled(number, id, report, &call.lines);
        }
        let command = Command::called(input)?;
        // An earlier run of it that nobody waited for no longer says anything.
        self.processes.retain(|process| process.command.line != command.line);
        if let Progress::Running(number) = report.progress {
            let process = Process {
                number,
                id: id.clone(),
                command: command.clone(),
                chunks: vec![(report.output.clone(), call.lines.clone())],
                is_told: !is_alone,
                has_failed: command.is_failing(&report.output),
            };
            push_within(&mut self.processes, process, MOST_PROCESSES);
            if is_alone {
                return None;
            }
        }
        Some(Done { id, deed: Deed::Run(command, report), lines: call.lines.clone() })
    }

    fn polled(&mut self, number: u64, id: String, report: Report, lines: &[u64]) -> Option<Done> {
        let place = self.processes.iter().rposition(|process| process.number == number)?;
        let process = &mut self.processes[place];
        let has_ended = matches!(report.progress, Progress::Ended(_));
        if report.progress == Progress::Lost || (report.output.is_empty() && !has_ended) {
            return None;
        }
        if process.chunks.len() > MOST_POLLS {
            process.chunks.remove(1);
        }
        process.chunks.push((report.output, lines.to_vec()));
        if !has_ended {
            process.has_failed = process.command.is_failing(&process.output());
            return None;
        }
        let process = self.processes.remove(place);
        let output = process.output();
        Some(Done {
            lines: process.lines(),
            id: if process.is_told { id } else { process.id },
            deed: Deed::Run(process.command, Report { output, ..report }),
        })
    }
}

/// It has an id of its own, as a record of its end may still come.
fn unfinished(process: Process) -> Option<Done> {
    let report = Report { progress: Progress::Running(process.number), output: process.output() };
    (!process.is_told).then(|| Done {
        id: format!("{}-unfinished", process.id),
        lines: process.lines(),
        deed: Deed::Run(process.command, report),
    })
}

pub fn other(step: Step) -> Deed {
    Deed::Other(Box::new(step))
}

fn push_within<T>(list: &mut Vec<T>, item: T, most: usize) {
    if list.len() == most {
        list.remove(0);
    }
    list.push(item);
}
