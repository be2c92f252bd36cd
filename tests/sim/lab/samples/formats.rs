//! The oracle's own reading of each client's records. It shares nothing with the product's readers.

use std::{collections::BTreeMap, path::Path, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use super::facts::Seen;

pub struct Oracle {
    client: String,
    folder: String,
    /// By id: the tool's name and its input.
    calls: BTreeMap<String, (String, Value)>,
    /// By id: the subject, and whether it is open.
    tasks: Vec<(String, String, bool)>,
    /// Codex's commands that still run, by the number of their shell, with their output so far.
    running: BTreeMap<String, (String, String)>,
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(parts) => Vec::from_iter(parts.iter().map(text)).join("\n"),
        Value::Object(part) => part.get("text").map(text).unwrap_or_default(),
        _ => String::new(),
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    text.split_once(start)?.1.split(end).next()
}

fn is_open(status: &Value) -> bool {
    status == "pending" || status == "in_progress"
}

fn to_dos(list: &Value, field: &str) -> Seen {
    let open = items(list).iter().filter(|item| is_open(&item["status"]));
    Seen::ToDos(open.map(|item| text(&item[field])).collect())
}

/// What a person typed. A client's own commands, such as `/model`, ask nothing of the agent.
fn typed(prompt: &str) -> Option<Seen> {
    let prompt = prompt.rsplit("</system-reminder>").next()?.trim();
    if prompt.starts_with("<command-message>") {
        let name = between(prompt, "<command-name>", "<")?;
        let arguments = between(prompt, "<command-args>", "</command-args>").unwrap_or_default();
        return Some(Seen::Prompt(format!("{name} {arguments}")));
    }
    let is_machines = prompt.starts_with('<') || prompt.starts_with("[Request interrupted");
    (!is_machines && !prompt.is_empty()).then(|| Seen::Prompt(prompt.to_owned()))
}

impl Oracle {
    pub fn new(client: &str, folder: &Path) -> Self {
        Self {
            client: client.to_owned(),
            folder: format!("{}/", folder.display()),
            calls: BTreeMap::new(),
            tasks: Vec::new(),
            running: BTreeMap::new(),
        }
    }

    pub fn read(&mut self, record: &str) -> Vec<Seen> {
        let Ok(record) = serde_json::from_str::<Value>(record) else { return Vec::new() };
        match self.client.as_str() {
            "claude-code" => self.claude(&record),
            "codex" => self.codex(&record["payload"]),
            "gemini-cli" => self.gemini(&record),
            _ => self.opencode(&record),
        }
    }

    fn edit(&self, path: &str) -> Seen {
        Seen::Edit(path.strip_prefix(&self.folder).unwrap_or(path).to_owned())
    }

    fn claude(&mut self, record: &Value) -> Vec<Seen> {
        let is_aside = ["isSidechain", "isMeta", "isCompactSummary"].map(|it| record[it] == true);
        if is_aside.contains(&true) || record["message"]["model"] == "<synthetic>" {
            return Vec::new();
        }
        let content = &record["message"]["content"];
        let blocks =
            |kind: &'static str| items(content).iter().filter(move |it| it["type"] == kind);
        match record["type"].as_str().unwrap_or_default() {
            "queue-operation" if record["operation"] == "enqueue" => {
                let prompt = text(&record["content"]);
                typed(&prompt).filter(|_| !prompt.starts_with('/')).into_iter().collect()
            }
            "assistant" => {
                for call in blocks("tool_use") {
                    self.calls
                        .insert(text(&call["id"]), (text(&call["name"]), call["input"].clone()));
                }
                blocks("text").map(|block| Seen::Words(text(block))).collect()
            }
            "user" if blocks("tool_result").next().is_some() => blocks("tool_result")
                .flat_map(|result| self.claude_result(result, &record["toolUseResult"]))
                .collect(),
            "user" if content.is_string() => typed(&text(content)).into_iter().collect(),
            "user" => blocks("text").find_map(|block| typed(&text(block))).into_iter().collect(),
            _ => Vec::new(),
        }
    }

    fn claude_result(&mut self, result: &Value, details: &Value) -> Vec<Seen> {
        let Some((tool, input)) = self.calls.remove(&text(&result["tool_use_id"])) else {
            return Vec::new();
        };
        let is_error = result["is_error"] == true;
        match tool.as_str() {
            "Bash" | "PowerShell" => {
                let is_zero = !is_error && input["run_in_background"] != true;
                let output = text(&result["content"]);
                return vec![Seen::Run { command: text(&input["command"]), output, is_zero }];
            }
            _ if is_error => return Vec::new(),
            "Edit" | "Write" | "MultiEdit" => return vec![self.edit(&text(&input["file_path"]))],
            "TodoWrite" => return vec![to_dos(&input["todos"], "content")],
            "AskUserQuestion" => {
                let answers = details["answers"].as_object().into_iter().flat_map(|it| it.values());
                return answers.map(|answer| Seen::Answer(text(answer))).collect();
            }
            "TaskCreate" => {
                self.tasks.push((text(&details["task"]["id"]), text(&input["subject"]), true));
            }
            "TaskUpdate" => {
                for (id, subject, open) in &mut self.tasks {
                    if input["taskId"] == *id {
                        *subject = input["subject"].as_str().unwrap_or(subject).to_owned();
                        *open = input.get("status").map_or(*open, is_open);
                    }
                }
            }
            _ => return Vec::new(),
        }
        let open = self.tasks.iter().filter(|(.., is_open)| *is_open);
        vec![Seen::ToDos(open.map(|(_, subject, _)| subject.clone()).collect())]
    }

    fn codex(&mut self, payload: &Value) -> Vec<Seen> {
        let id = text(&payload["call_id"]);
        match payload["type"].as_str().unwrap_or_default() {
            "user_message" => {
                let message = text(&payload["message"]);
                let prompt = message.rsplit("## My request for Codex:").next().unwrap();
                typed(prompt).into_iter().collect()
            }
            "agent_message" => vec![Seen::Words(text(&payload["message"]))],
            "patch_apply_end" if payload["success"] == true => {
                let paths = payload["changes"].as_object().into_iter().flat_map(|it| it.keys());
                paths.map(|path| self.edit(path)).collect()
            }
            "function_call" | "custom_tool_call" => {
                let arguments = serde_json::from_str(&text(&payload["arguments"]));
                let input = arguments.unwrap_or_else(|_| payload["input"].clone());
                if payload["name"] == "update_plan" {
                    return vec![to_dos(&input["plan"], "step")];
                }
                self.calls.insert(id, (text(&payload["name"]), input));
                Vec::new()
            }
            "function_call_output" | "custom_tool_call_output" => {
                self.codex_output(&id, &text(&payload["output"])).into_iter().collect()
            }
            _ => Vec::new(),
        }
    }

    fn codex_output(&mut self, id: &str, output: &str) -> Option<Seen> {
        static IN_SCRIPT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"cmd"?: ?("(?:[^"\\]|\\.)*")"#).unwrap());
        let (tool, input) = self.calls.remove(id)?;
        let (command, earlier) = match tool.as_str() {
            "exec_command" => (text(&input["cmd"]), String::new()),
            "shell_command" => (text(&input["command"]), String::new()),
            "write_stdin" => self.running.remove(&input["session_id"].to_string())?,
            "wait" => self.running.remove(&text(&input["cell_id"]))?,
            "exec" => {
                let script = text(&input);
                let commands = IN_SCRIPT.captures_iter(&script);
                let commands =
                    commands.filter_map(|it| serde_json::from_str::<String>(&it[1]).ok());
                let commands = Vec::from_iter(commands);
                let test = commands.iter().rfind(|it| super::facts::test_in(it).is_some());
                (test.or(commands.last())?.clone(), String::new())
            }
            _ => return None,
        };
        let marks = ["Process running with session ID ", "Script running with cell ID "];
        if let Some(shell) = marks.iter().find_map(|mark| between(output, mark, "\n")) {
            self.running.insert(shell.to_owned(), (command, earlier + output));
            return None;
        }
        let is_zero = output.contains("Process exited with code 0");
        Some(Seen::Run { command, output: earlier + output, is_zero })
    }

    fn gemini(&self, message: &Value) -> Vec<Seen> {
        let content = text(&message["content"]);
        let mut seen = match message["type"].as_str() {
            Some("user") => Vec::from_iter(typed(&content)),
            Some("gemini") => vec![Seen::Words(content)],
            _ => Vec::new(),
        };
        for call in items(&message["toolCalls"]).iter().filter(|call| call["status"] == "success") {
            let output = text(&call["result"][0]["functionResponse"]["response"]["output"]);
            seen.extend(match call["name"].as_str().unwrap_or_default() {
                "write_file" | "replace" => Some(self.edit(&text(&call["args"]["file_path"]))),
                "run_shell_command" => {
                    let is_zero = !output.contains("Exit Code: ");
                    Some(Seen::Run { command: text(&call["args"]["command"]), output, is_zero })
                }
                _ => None,
            });
        }
        seen
    }

    fn opencode(&self, message: &Value) -> Vec<Seen> {
        let mut seen = Vec::new();
        for part in items(&message["parts"]).iter().filter(|part| part["synthetic"] != true) {
            let state = &part["state"];
            let input = &state["input"];
            match part["tool"].as_str().or(part["type"].as_str()).unwrap_or_default() {
                "text" if message["info"]["role"] == "user" => seen.extend(typed(&text(part))),
                "text" => seen.push(Seen::Words(text(part))),
                _ if state["status"] != "completed" => {}
                "edit" | "write" => seen.push(self.edit(&text(&input["filePath"]))),
                "apply_patch" => {
                    let patch = text(&input["patchText"]);
                    let paths = patch.lines().filter_map(|line| line.strip_prefix("*** "));
                    let paths = paths.filter_map(|line| line.split_once(" File: "));
                    seen.extend(paths.map(|(_, path)| self.edit(path)));
                }
                "todowrite" => seen.push(to_dos(&input["todos"], "content")),
                "bash" => seen.push(Seen::Run {
                    command: text(&input["command"]),
                    output: text(&state["output"]),
                    is_zero: state["metadata"]["exit"] == 0,
                }),
                _ => {}
            }
        }
        seen
    }
}
