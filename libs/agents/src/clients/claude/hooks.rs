//! What Claude Code's hooks send. Its transcript's calls go through the same readers.

use std::path::Path;

use malote_base::Timestamp;
use serde_json::Value;

use super::{
    limits::{is_limit_notice, usage_limit},
    prompts::{self, Notice},
};
use crate::{
    hooks::{
        CommandOutcome, Delegation, Hook, HookMoment, HookReader, PlanItem, QuestionAnswered, Step,
        ToolReader, field, head, usual,
    },
    transcripts::end_of_file,
};

pub const EVENTS: &[(&str, HookReader)] = &[
    ("SessionStart", usual::session_start),
    ("UserPromptSubmit", request),
    ("PostToolUse", usual::tool_call),
    ("PostToolUseFailure", usual::tool_call),
    ("Stop", usual::turn_end),
    ("StopFailure", failed_request),
    ("SessionEnd", session_end),
];

pub const TOOLS: &[(&str, ToolReader)] = &[
    ("Bash", usual::command),
    ("PowerShell", usual::command),
    ("Write", |hook| usual::edit(hook, "file_path")),
    ("Edit", |hook| usual::edit(hook, "file_path")),
    ("MultiEdit", |hook| usual::edit(hook, "file_path")),
    ("NotebookEdit", |hook| usual::edit(hook, "notebook_path")),
    ("TodoWrite", |hook| usual::plan(hook, "todos", &["content"])),
    ("TaskCreate", task),
    ("TaskUpdate", task),
    ("ExitPlanMode", approved_plan),
    ("AskUserQuestion", answers),
    ("Task", delegation),
    ("Agent", delegation),
    ("Workflow", delegation),
];

/// It sends its own notices as prompts too.
fn request(hook: &Hook) -> Option<Step> {
    let prompt = hook.text("prompt")?;
    let found = Notice::all_in(prompt).next().and_then(|notice| notice.delegation());
    found.or_else(|| prompts::request(prompt, false))
}

/// The id that the transcript gives a notice too.
pub fn notice_id(hook: &Hook) -> Option<String> {
    let notice = Notice::all_in(hook.text("prompt")?).next()?;
    notice.delegation().and(notice.id())
}

fn failed_request(hook: &Hook) -> Option<Step> {
    let text = field(&hook.payload, &["last_assistant_message", "error_details"]);
    usage_limit(&hook.payload, text.unwrap_or_default(), Timestamp::now())
}

fn session_end(hook: &Hook) -> Option<Step> {
    if hook.text("reason") == Some("clear") {
        return Some(Step::at(HookMoment::Clear));
    }
    // It does not wait for its failure hook, which may thus never finish.
    let is_reply = |line: &Value| line["type"] == "assistant" && line["isSidechain"] != true;
    let reply = hook.transcript_end().last("\"assistant\"", is_reply);
    let failure = reply.filter(|it| it["isApiErrorMessage"] == true || it["error"].is_string());
    let limit = failure.and_then(|failure| {
        let text = field(&failure["message"]["content"][0], &["text"]).unwrap_or_default();
        let at = serde_json::from_value(failure["timestamp"].clone());
        usage_limit(&failure, text, at.unwrap_or_else(|_| Timestamp::now()))
    });
    Some(limit.unwrap_or(Step::at(HookMoment::End)))
}

/// A command that fails comes with an error, so one that has ended without any exited with 0.
pub fn command_outcome(hook: &Hook) -> CommandOutcome {
    let response = hook.tool_response();
    if response["interrupted"] == true || !response["backgroundTaskId"].is_null() {
        return CommandOutcome::default();
    }
    // It takes some other codes for no error, such as that of a search which found nothing.
    let code = response["returnCodeInterpretation"].is_null().then_some(0);
    CommandOutcome::exited(code, &saved_output(response).unwrap_or_else(|| output(response)))
}

pub fn output(response: &Value) -> String {
    let streams = ["stdout", "stderr"].iter().filter_map(|name| field(response, &[name]));
    streams.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}

/// Of a long output it sends only the start, and a check's summary is at the end.
fn saved_output(response: &Value) -> Option<String> {
    let path = Path::new(field(response, &["persistedOutputPath"])?);
    path.parent()?.ends_with("tool-results").then(|| end_of_file(path))?
}

/// One item of the plan, new or changed.
fn task(hook: &Hook) -> Step {
    let input = hook.tool_input();
    let id = field(&hook.tool_response()["task"], &["id"]).or(field(input, &["taskId"]));
    let Some(id) = id else { return Step::default() };
    Step::planning([PlanItem { id: head(id), ..usual::plan_item(input, &["subject"]) }])
}

/// The call ends without an error only if the person approved.
fn approved_plan(hook: &Hook) -> Step {
    let plan = field(hook.tool_response(), &["plan"]).or(field(hook.tool_input(), &["plan"]));
    Step::saying(HookMoment::Tool, plan)
}

fn answers(hook: &Hook) -> Step {
    let response = hook.tool_response();
    let given = response["answers"].as_object().or(hook.tool_input()["answers"].as_object());
    let answers = given.into_iter().flatten().filter_map(|(question, answer)| {
        let choices = answer.as_array().map_or(std::slice::from_ref(answer), Vec::as_slice);
        let mut answer = choices.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ");
        let note = field(&response["annotations"][question], &["notes"]).unwrap_or_default();
        if !answer.contains(note.trim()) {
            answer = format!("{answer}\n{note}");
        }
        Some(QuestionAnswered { question: head(question)?, answer: head(&answer)? })
    });
    Step { answers: answers.collect(), ..Step::default() }
}

fn delegation(hook: &Hook) -> Step {
    let input = hook.tool_input();
    let response = hook.tool_response();
    let title = field(input, &["description"]).or(field(response, &["summary"]));
    let asked: Vec<_> = title.into_iter().chain(field(input, &["prompt"])).collect();
    let report = response["content"].as_array().into_iter().flatten();
    let report: Vec<_> = report.filter_map(|block| field(block, &["text"])).collect();
    let id = field(response, &["agentId", "agent_id", "taskId"]).or(hook.text("tool_use_id"));
    let delegation = Delegation {
        id: id.and_then(head),
        asked: head(&asked.join(": ")),
        found: head(&report.join("\n")).filter(|found| !is_limit_notice(found)),
    };
    let is_known = delegation.asked.is_some() || delegation.found.is_some();
    Step { delegation: is_known.then_some(delegation), ..Step::default() }
}
