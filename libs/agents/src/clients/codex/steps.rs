//! The steps that Codex's hooks and its transcript both tell of, read in one way for both.

use std::path::Path;

use serde_json::Value;

use crate::hooks::{Delegation, HookMoment, QuestionAnswered, Step, field, head, usual};

const PATCH_MARKS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
/// An editor or the app puts open files, selections and attachments before one of these.
const REQUEST_HEADINGS: [&str; 2] = ["\n## My request for Codex:", "\n## My request:"];
const ANSWERS_OPEN: &str = "<send_user_message_question_reply>";
const ANSWERS_CLOSE: &str = "</send_user_message_question_reply>";

pub fn request(prompt: &str) -> Step {
    let prompt = prompt.trim();
    if let Some(answers) = later_answers(prompt) {
        return Step { answers, ..Step::at(HookMoment::Request) };
    }
    let is_prefaced = prompt.starts_with(['#', '<']);
    let typed = REQUEST_HEADINGS.iter().find_map(|heading| prompt.rsplit_once(heading));
    Step::request(typed.filter(|_| is_prefaced).map_or(prompt, |(_, typed)| typed))
}

/// The answers to a question for which the agent did not wait come as a prompt.
fn later_answers(prompt: &str) -> Option<Vec<QuestionAnswered>> {
    let json = prompt.strip_prefix(ANSWERS_OPEN)?.strip_suffix(ANSWERS_CLOSE)?;
    let replies = match serde_json::from_str(json).ok()? {
        Value::Array(replies) => replies,
        reply => vec![reply],
    };
    let read = |reply: &Value| {
        let question = field(reply, &["question"]).and_then(head).unwrap_or_default();
        Some(QuestionAnswered { question, answer: head(field(reply, &["answer"])?)? })
    };
    Some(replies.iter().filter_map(read).collect())
}

/// The agent's words, without the lines that only tell the app which buttons to show.
pub fn words(moment: HookMoment, text: &str) -> Step {
    let is_directive = |line: &&str| line.starts_with("::git-") && line.trim_end().ends_with('}');
    let text: String = text.split_inclusive('\n').filter(|line| !is_directive(line)).collect();
    Step::saying(moment, Some(&text))
}

pub fn patch(folder: &Path, patch: &str) -> Step {
    let names = patch
        .lines()
        .filter_map(|line| PATCH_MARKS.iter().find_map(|mark| line.strip_prefix(mark)));
    edit(folder, names)
}

/// In order of name, as only a hook has them in the patch's order.
pub fn edit<'a>(folder: &Path, names: impl IntoIterator<Item = &'a str>) -> Step {
    let mut step = Step::edit(folder, names);
    step.files.sort();
    step.files.dedup();
    step
}

pub fn plan(input: &Value) -> Step {
    let Some(items) = input["plan"].as_array() else { return Step::default() };
    Step::planning(items.iter().map(|item| usual::plan_item(item, &["step"])))
}

/// The result of `request_user_input` has the answers by each question's id.
pub fn answers(input: &Value, result: &str) -> Step {
    let result: Value = serde_json::from_str(result).unwrap_or_default();
    let read = |asked: &Value| {
        let chosen = result["answers"][field(asked, &["id"])?]["answers"].as_array()?;
        let chosen: Vec<_> = chosen
            .iter()
            .filter_map(Value::as_str)
            .map(|answer| answer.strip_prefix("user_note: ").unwrap_or(answer))
            .collect();
        let question = head(field(asked, &["question"])?)?;
        Some(QuestionAnswered { question, answer: head(&chosen.join("; "))? })
    };
    let questions = input["questions"].as_array().into_iter().flatten();
    Step { answers: questions.filter_map(read).collect(), ..Step::default() }
}

/// A call of `spawn_agent`, whose result names the sub-agent if there is one.
pub fn spawn(input: &Value, result: &str) -> Step {
    let result: Value = serde_json::from_str(result).unwrap_or_default();
    let Some(id) = field(&result, &["task_name", "agent_id"]) else { return Step::default() };
    // Where a task has a name, its message is usually encrypted, and thus one long word.
    let message = field(input, &["message"]);
    let readable = message.filter(|message| message.contains(char::is_whitespace));
    let asked = readable.or(field(input, &["task_name"])).or(message).and_then(head);
    Step { delegation: Some(Delegation { id: head(id), asked, found: None }), ..Step::default() }
}
