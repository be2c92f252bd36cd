//! The steps that Gemini CLI's hooks and its transcript both tell of, read in one way for both.

use std::{io::Read, path::Path};

use serde_json::Value;

use super::shell;
use crate::{
    hooks::{Delegation, Hook, HookMoment, QuestionAnswered, Step, field, head, usual},
    transcripts::{key_of, open_file},
};

const LONGEST_PLAN: u64 = 1 << 20;
/// What it tells the model in the person's place.
const NUDGES: [&str; 3] =
    ["System: Please continue.", "System: Potential loop", "I ran the following shell command:\n"];

/// What a tool gave back.
pub struct ToolResult<'a> {
    /// To the model, without what hooks added.
    pub told: &'a str,
    /// To the person.
    pub shown: &'a Value,
    pub is_error: bool,
}

impl<'a> ToolResult<'a> {
    pub fn of_hook(hook: &'a Hook) -> Self {
        let response = hook.tool_response();
        let content = &response["llmContent"];
        let told = content.as_str().or(field(&content[0], &["text"])).unwrap_or_default();
        let told = without_hook_context(told);
        let told = told.strip_prefix("<untrusted_context>").unwrap_or(told);
        let told = told.strip_suffix("</untrusted_context>").unwrap_or(told).trim();
        Self { told, shown: &response["returnDisplay"], is_error: !response["error"].is_null() }
    }
}

/// Its hooks have no id, so a call is known by what it was given, and a command by its process.
pub fn call_id(tool: &str, input: &Value, result: &ToolResult) -> String {
    let given = |name| input[name].to_string();
    let mut parts = vec![tool.to_owned()];
    match tool {
        "run_shell_command" => parts.extend([given("command"), shell::mark(result).to_owned()]),
        "write_file" | "replace" => {
            parts.extend(["file_path", "content", "old_string", "new_string"].map(given));
        }
        _ => parts.extend([given("todos"), given("questions"), result.told.to_owned()]),
    }
    format!("call-{:x}", key_of(&parts.iter().map(String::as_str).collect::<Vec<_>>()))
}

/// What hooks add stands before or after a text.
fn without_hook_context(text: &str) -> &str {
    let mut text = text.trim();
    loop {
        let opened = text.strip_prefix("<hook_context>");
        let closed = text.strip_suffix("</hook_context>");
        let after = opened.and_then(|it| Some(it.split_once("</hook_context>")?.1));
        match after.or_else(|| Some(closed?.rsplit_once("<hook_context>")?.0)) {
            Some(rest) => text = rest.trim(),
            None => return text,
        }
    }
}

pub fn request(prompt: &str) -> Step {
    let prompt = without_hook_context(prompt);
    let files = prompt.split_once("--- Content from referenced files ---");
    let typed = files.map_or(prompt, |(typed, _)| typed);
    if typed == "Please continue." || NUDGES.iter().any(|nudge| typed.starts_with(nudge)) {
        return Step::at(HookMoment::Request);
    }
    Step::request(steering(typed).unwrap_or(typed))
}

/// What the person typed while the agent worked.
pub fn steering(text: &str) -> Option<&str> {
    let wrapped = text.strip_prefix("User steering update:\n<user_input>")?;
    Some(wrapped.rsplit_once("</user_input>")?.0)
}

pub fn edit(hook: &Hook) -> Step {
    let written = field(&hook.tool_response()["returnDisplay"], &["filePath"]);
    Step::edit(&hook.folder, written.or(field(hook.tool_input(), &["file_path"])))
}

/// Each change of a task shows them all.
pub fn tracked_tasks(hook: &Hook) -> Step {
    let todos = hook.tool_response()["returnDisplay"]["todos"].as_array();
    let item = |todo| usual::plan_item(todo, &["description"]);
    todos.map(|todos| Step::planning(todos.iter().map(item))).unwrap_or_default()
}

/// The answers go by each question's place in the list.
pub fn answers(input: &Value, result: &ToolResult) -> Step {
    let result: Value = serde_json::from_str(result.told).unwrap_or_default();
    let read = |(place, asked): (usize, &Value)| {
        let answer = head(result["answers"][place.to_string()].as_str()?)?;
        Some(QuestionAnswered { question: head(field(asked, &["question"])?)?, answer })
    };
    let questions = input["questions"].as_array().into_iter().flatten();
    Step { answers: questions.enumerate().filter_map(read).collect(), ..Step::default() }
}

/// The plan itself is only in a file.
pub fn judged_plan(result: &ToolResult) -> Step {
    let shown = result.shown.as_str().unwrap_or_default();
    if let Some(reason) = shown.strip_prefix("Feedback: ") {
        let answer = head(&format!("No. {reason}")).unwrap_or_default();
        let answers = vec![QuestionAnswered { question: "Is the plan approved?".into(), answer }];
        return Step { answers, ..Step::default() };
    }
    let plan =
        shown.strip_prefix("Plan approved: ").filter(|it| it.ends_with(".md")).and_then(|it| {
            let mut plan = Vec::new();
            open_file(Path::new(it)).ok()?.take(LONGEST_PLAN).read_to_end(&mut plan).ok()?;
            Some(String::from_utf8_lossy(&plan).into_owned())
        });
    Step::saying(HookMoment::Tool, plan.as_deref())
}

pub fn delegation(input: &Value, result: &ToolResult) -> Step {
    let asked = field(input, &["prompt", "objective", "request"]).and_then(head);
    let found = result.told.split_once("\nResult:\n").map_or(result.told, |(_, found)| found);
    Step { delegation: Some(Delegation { id: None, asked, found: head(found) }), ..Step::default() }
}
