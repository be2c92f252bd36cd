//! What a tool call did: the command and its outcome, the files edited, or the plan.

use std::path::{Path, PathBuf};

use malote_api::work::{
    activity::{CommandRun, RecordActivity},
    trail::PlanItem,
};
use serde_json::Value;

use super::{
    payload::{field, head, tail},
    shell::{Effects, Visit},
    transcript::Transcript,
};

const PATCH_MARKS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
const MOST_ITEMS: usize = 200;

/// The number after `mark` at the start of a line, the last time that it stands there.
fn code_after(text: &str, mark: &str) -> Option<u32> {
    text.lines().rev().find_map(|line| line.strip_prefix(mark)?.trim().parse().ok())
}

fn command(client: &str, payload: &Value, transcript: &Transcript) -> Option<CommandRun> {
    let response = &payload["tool_response"];
    let ended = |code: Option<u32>, output: &str| (code.map(|code| code != 0), code, tail(output));
    let (failed, exit_code, output) = match (client, field(payload, &["error"])) {
        (_, Some(_)) if payload["is_interrupt"] == true => (None, None, None),
        (_, Some(error)) => {
            let (first, rest) = error.split_once('\n').unwrap_or((error, ""));
            let code = code_after(first, "Exit code ");
            (Some(true), code, tail(if code.is_some() { rest } else { error }))
        }
        ("codex", _) => {
            match transcript.execution(field(payload, &["tool_use_id"]).unwrap_or_default()) {
                Some(item) => ended(
                    item["exit_code"].as_i64().map(|code| code as u32),
                    field(&item, &["aggregated_output"]).unwrap_or_default(),
                ),
                None => (None, None, None),
            }
        }
        ("gemini", _) => {
            let told = field(response, &["llmContent"]).unwrap_or_default();
            let shown = field(response, &["returnDisplay"]).unwrap_or_default();
            // The line comes after the output, which may hold one like it.
            let after_output = shown
                .lines()
                .next_back()
                .and_then(|last| told.rsplit_once(last))
                .filter(|(_, rest)| rest.contains("PGID"))
                .map_or(told, |(_, rest)| rest);
            match code_after(after_output, "Exit Code: ") {
                None if !response["error"].is_null() || after_output.contains("\nSignal: ") => {
                    (Some(true), None, tail(shown))
                }
                code => ended(code.or(Some(0)), shown),
            }
        }
        ("claude", _)
            if response["interrupted"] != true && response["backgroundTaskId"].is_null() =>
        {
            (Some(false), None, None)
        }
        _ => (None, None, None),
    };
    Some(CommandRun {
        command: field(&payload["tool_input"], &["command"]).and_then(head)?,
        failed,
        exit_code,
        output,
    })
}

/// With its links followed, as a write follows them, and as the node knows the work tree.
fn absolute(path: &Path) -> Option<String> {
    let (known, mut real) = path.ancestors().find_map(|it| Some((it, it.canonicalize().ok()?)))?;
    real.extend(path.strip_prefix(known).ok()?);
    head(&real.to_string_lossy())
}

fn patched(patch: &str, folder: &Path) -> Vec<PathBuf> {
    let names = patch
        .lines()
        .filter_map(|line| PATCH_MARKS.iter().find_map(|mark| line.strip_prefix(mark)));
    names.map(|name| folder.join(name.trim())).collect()
}

fn plan_item(item: &Value, id: Option<&str>) -> PlanItem {
    PlanItem {
        id: id.and_then(head),
        text: field(item, &["content", "step", "subject"])
            .or(field(item, &["description"]).filter(|_| id.is_none()))
            .and_then(head),
        status: field(item, &["status"]).and_then(head),
    }
}

pub(super) fn read(
    client: &str,
    payload: &Value,
    folder: &Path,
    transcript: &Transcript,
    mut activity: RecordActivity,
    visit: &mut Option<Visit>,
) -> Option<RecordActivity> {
    let input = &payload["tool_input"];
    let response = &payload["tool_response"];
    let has_failed = !payload["error"].is_null() || !response["error"].is_null();
    let mut files = Vec::new();
    match field(payload, &["tool_name"])? {
        "Bash" | "PowerShell" | "Shell" | "run_shell_command" | "run_in_terminal" => {
            activity.ran = command(client, payload, transcript);
            let start =
                folder.join(field(input, &["workdir", "dir_path", "directory"]).unwrap_or(""));
            let effects =
                Effects::of(field(input, &["command"]).unwrap_or_default(), &start, folder);
            files = effects.files;
            *visit = effects.visit;
        }
        _ if has_failed => {}
        "Write"
        | "Edit"
        | "MultiEdit"
        | "NotebookEdit"
        | "write_file"
        | "replace"
        | "create_file"
        | "replace_string_in_file" => {
            files.extend(
                field(&response["returnDisplay"], &["filePath"])
                    .or(field(input, &["file_path", "notebook_path", "filePath"]))
                    .map(|file| folder.join(file.trim())),
            );
        }
        "apply_patch"
            if response.as_str().and_then(|text| code_after(text, "Exit code: ")).unwrap_or(0)
                == 0 =>
        {
            files = patched(field(input, &["command", "input"]).unwrap_or_default(), folder);
        }
        "TodoWrite" | "write_todos" | "update_plan" => {
            let items = input["todos"].as_array().or(input["plan"].as_array());
            activity.plan = items.map(|items| {
                items.iter().take(MOST_ITEMS).map(|item| plan_item(item, None)).collect()
            });
        }
        "TaskCreate" | "TaskUpdate" => {
            let id = field(&response["task"], &["id"]).or(field(input, &["taskId"]));
            activity.plan = id.map(|id| vec![plan_item(input, Some(id))]);
        }
        "ExitPlanMode" => {
            activity.text = field(response, &["plan"]).or(field(input, &["plan"])).and_then(head)
        }
        _ => {}
    }
    activity.files = files.iter().filter_map(|file| absolute(file)).collect();
    Some(activity)
}
