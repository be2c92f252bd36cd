//! Readers of the payloads that several clients send alike.

use serde_json::Value;

use super::{CommandOutcome, Hook, HookMoment, PlanItem, Step, code_after, field, head};

pub fn session_start(_: &Hook) -> Option<Step> {
    Some(Step::at(HookMoment::Start))
}

pub fn request(hook: &Hook) -> Option<Step> {
    Some(Step::request(hook.text("prompt")?))
}

pub fn turn_end(hook: &Hook) -> Option<Step> {
    Some(Step::saying(HookMoment::TurnEnd, hook.text("last_assistant_message")))
}

/// A call of any tool. A command counts though it failed; an edit or a plan does not.
pub fn tool_call(hook: &Hook) -> Option<Step> {
    let has_failed = !hook.payload["error"].is_null() || !hook.tool_response()["error"].is_null();
    let step = hook.tool_reader(hook.text("tool_name")?).map(|read| read(hook));
    Some(step.filter(|step| step.ran.is_some() || !has_failed).unwrap_or_default())
}

pub fn command(hook: &Hook) -> Step {
    command_in(hook, &[])
}

/// A shell command, whose input may name its folder in one of these fields.
pub fn command_in(hook: &Hook, folder_fields: &[&str]) -> Step {
    let input = hook.tool_input();
    let line = field(input, &["command"]).unwrap_or_default();
    let mut start = hook.folder.clone();
    start.extend(field(input, folder_fields).filter(|folder| !folder.is_empty()));
    Step::command(line, &start, &hook.folder, outcome(hook))
}

fn outcome(hook: &Hook) -> CommandOutcome {
    let Some(error) = hook.text("error") else {
        return hook.sender.map(|client| client.command_outcome(hook)).unwrap_or_default();
    };
    if hook.payload["is_interrupt"] == true {
        return CommandOutcome::default();
    }
    let (first, rest) = error.split_once('\n').unwrap_or((error, ""));
    let code = code_after(first, "Exit code ");
    CommandOutcome::failed(code, if code.is_some() { rest } else { error })
}

/// An edit of the file that this field of the input names.
pub fn edit(hook: &Hook, path_field: &str) -> Step {
    Step::edit(&hook.folder, field(hook.tool_input(), &[path_field]))
}

/// A whole plan, as a list in the input.
pub fn plan(hook: &Hook, list_field: &str, text_fields: &[&str]) -> Step {
    let Some(items) = hook.tool_input()[list_field].as_array() else { return Step::default() };
    Step::planning(items.iter().map(|item| plan_item(item, text_fields)))
}

pub fn plan_item(item: &Value, text_fields: &[&str]) -> PlanItem {
    PlanItem {
        id: None,
        text: field(item, text_fields).and_then(head),
        status: field(item, &["status"]).and_then(head),
    }
}
