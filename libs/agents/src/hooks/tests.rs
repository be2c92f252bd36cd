//! What holds for every client's hooks, and the helpers for each one's own tests.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{CommandRun, Hook, HookMoment, PlanItem, SessionEvent, Step};
use crate::clients;

/// A client at work in a scratch folder.
pub struct Session {
    client: &'static str,
    folder: PathBuf,
    _scratch: TempDir,
}

impl Session {
    pub fn of(client: &'static str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        Self { client, folder: scratch.path().canonicalize().unwrap(), _scratch: scratch }
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.join(name).to_str().unwrap().to_owned()
    }

    pub fn write_transcript(&self, lines: &[Value]) {
        let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
        fs::write(self.path("transcript.jsonl"), text).unwrap();
    }

    pub fn event(&self, event: &str, mut payload: Value) -> Option<SessionEvent> {
        payload["cwd"] = json!(self.folder);
        payload["transcript_path"] = self.path("transcript.jsonl").into();
        hook(self.client, event, &payload).read()
    }

    pub fn step(&self, event: &str, payload: Value) -> Option<Step> {
        self.event(event, payload).map(|event| event.step)
    }

    pub fn moment(&self, event: &str, payload: Value) -> Option<HookMoment> {
        self.step(event, payload).map(|step| step.moment)
    }

    pub fn tool(&self, event: &str, name: &str, input: Value, response: Value) -> Step {
        let payload = json!({
            "tool_name": name,
            "tool_input": input,
            "tool_response": response,
            "tool_use_id": "1",
        });
        self.step(event, payload).unwrap()
    }
}

pub fn hook(client: &str, event: &str, payload: &Value) -> Hook {
    Hook::parse(client, event, payload.to_string().as_bytes()).unwrap()
}

pub fn said(moment: HookMoment, text: &str) -> Option<Step> {
    Some(Step { moment, text: Some(text.to_owned()), ..Step::default() })
}

/// A run of `make test`.
pub fn ran(failed: Option<bool>, code: Option<u32>, output: Option<&str>) -> Option<CommandRun> {
    let output = output.map(str::to_owned);
    Some(CommandRun {
        command: "make test".into(),
        failed,
        exit_code: code,
        output,
        ..Default::default()
    })
}

/// A plan of one item, "Test", which is under way.
pub fn one_item_plan(id: Option<&str>) -> Option<Vec<PlanItem>> {
    let id = id.map(str::to_owned);
    Some(vec![PlanItem { id, text: Some("Test".into()), status: Some("in_progress".into()) }])
}

#[test]
fn input_that_is_no_object_is_no_hook() {
    let deep = "[".repeat(100_000);
    for input in [&b""[..], b"[1]", b"null", b"\xff\x00", deep.as_bytes()] {
        assert!(Hook::parse("claude", "SessionStart", input).is_none());
    }
}

#[test]
fn fields_of_the_wrong_type_record_nothing() {
    let payload = json!({ "cwd": 7, "tool_name": {}, "prompt": [], "error": 1, "session_id": [] });
    for client in clients::all() {
        assert!(hook(client.name(), "Unheard", &payload).read().is_none());
        for (name, _) in client.events() {
            let Some(event) = hook(client.name(), name, &payload).read() else { continue };
            assert!(!matches!(event.step.moment, HookMoment::Request | HookMoment::Tool), "{name}");
            assert_eq!(event.step, Step::at(event.step.moment));
            assert_eq!(event.session, "unknown");
        }
    }
}

#[test]
fn a_byte_order_mark_and_half_an_emoji_do_not_cost_the_request() {
    let input = "\u{feff}{\"prompt\":\"Go\"}".as_bytes();
    let text = |input| Hook::parse("claude", "UserPromptSubmit", input)?.read()?.step.text;
    assert_eq!(text(input).unwrap(), "Go");
    assert!(text(br#"{"prompt":"Half \ud83d"}"#).unwrap().starts_with("Half "));
}

#[test]
fn an_unknown_client_is_read_by_the_names_that_it_borrows_and_never_passes_a_command() {
    let session = Session::of("Stranger");
    let event = session.event("sessionstart", json!({})).unwrap();
    assert_eq!([event.client, event.agent], ["stranger", "stranger"]);
    let edit = session.tool("PostToolUse", "write_file", json!({ "file_path": "a" }), json!({}));
    assert_eq!(edit.files, [session.path("a")]);
    let run = session.tool("PostToolUse", "Bash", json!({ "command": "make test" }), json!({}));
    assert_eq!(run.ran, ran(None, None, None));
}

#[test]
fn a_command_has_edited_the_files_that_it_wrote() {
    let session = Session::of("claude");
    for name in ["a", "b", "c", "out.log"] {
        fs::write(session.path(name), "").unwrap();
    }
    let command = "cat > a <<END\ntouch c\nEND\nmake 2> out.log | tee b; echo > absent";
    let step = session.tool("PostToolUse", "Bash", json!({ "command": command }), json!({}));
    assert_eq!(step.files, [session.path("a"), session.path("b")]);
}
