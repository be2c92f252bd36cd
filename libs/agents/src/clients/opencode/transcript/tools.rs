//! What a call of one of OpenCode's tools did.

use std::path::Path;

use serde_json::Value;

use crate::{
    hooks::{CommandOutcome, Delegation, QuestionAnswered, Step, field, head, usual},
    transcripts::LazyObject,
};

const PATCH_MARKS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

/// Of a call that has ended. A command counts though it failed; nothing else does.
pub fn step(tool: &str, state: &LazyObject, folder: &Path) -> Option<Step> {
    let input = state.object("input");
    if matches!(tool, "bash" | "shell") {
        let start = folder.join(input.text("workdir").unwrap_or_default());
        return Some(Step::command(&input.text("command")?, &start, folder, outcome(state)));
    }
    if state.word("status") != "completed" {
        return None;
    }
    Some(match tool {
        "edit" | "multiedit" | "write" => Step::edit(folder, input.text("filePath").as_deref()),
        "apply_patch" | "patch" => {
            let patch = input.text("patchText")?;
            let named = |line| PATCH_MARKS.iter().find_map(|mark| str::strip_prefix(line, mark));
            Step::edit(folder, patch.lines().filter_map(named))
        }
        "todowrite" => {
            let todos: Vec<Value> = input.get("todos")?;
            Step::planning(todos.iter().map(|todo| usual::plan_item(todo, &["content"])))
        }
        "question" => answers(input.get("questions")?, state.object("metadata").get("answers")?),
        "task" => delegation(state, head(found(&state.text("output")?))),
        _ => return None,
    })
}

/// A command that timed out or was stopped has `null` for its code; one that the person ran in
/// OpenCode's own shell has none.
fn outcome(state: &LazyObject) -> CommandOutcome {
    let metadata = state.object("metadata");
    let code = metadata.get("exit");
    let was_stopped = code.is_none() && metadata.names().any(|name| name == "exit");
    match state.text("output") {
        Some(output) if !was_stopped => CommandOutcome::exited(code, &output),
        _ => CommandOutcome::default(),
    }
}

fn answers(questions: Vec<Value>, chosen: Vec<Vec<String>>) -> Step {
    let read = |(asked, chosen): (&Value, Vec<String>)| {
        let question = head(field(asked, &["question"])?)?;
        Some(QuestionAnswered { question, answer: head(&chosen.join(", "))? })
    };
    Step { answers: questions.iter().zip(chosen).filter_map(read).collect(), ..Step::default() }
}

pub fn delegation(state: &LazyObject, found: Option<String>) -> Step {
    let id = head(state.object("metadata").word("sessionId"));
    let asked = state.object("input").text("prompt").as_deref().and_then(head);
    Step { delegation: Some(Delegation { id, asked, found }), ..Step::default() }
}

/// Without the lines that tell the model how to go on with the sub-agent.
fn found(output: &str) -> &str {
    let result = output.split_once("<task_result>").map_or(output, |(_, result)| result);
    let ends = ["</task_result>", "<task_metadata>"];
    ends.iter().find_map(|end| result.rsplit_once(end)).map_or(result, |(result, _)| result)
}
