//! Each session has its own state, whatever else goes on in its folder.

mod around_the_limit;
mod own_state;
mod past_steps;
mod sub_agents;
mod tasks;

use std::time::Duration;

use malote_store::Timestamp;
use serde_json::{Value, json};

use crate::support::{
    Device, list, text, with,
    work::{clones, write},
};

const REFUNDS: &str = "Add refunds to the till";
const RECEIPTS: &str = "Print receipts in colour";

fn devices<const N: usize>(names: [&str; N]) -> [Device; N] {
    clones(names, &[("pay.rs", "pay\n"), ("print.rs", "print\n")])
}

/// One session of a client, or a sub-agent of it. Each method returns what its hook says.
#[derive(Clone, Copy)]
struct Agent<'a> {
    device: &'a Device,
    client: &'a str,
    session: &'a str,
    subagent: Option<&'a str>,
}

fn claude<'a>(device: &'a Device, session: &'a str) -> Agent<'a> {
    Agent { device, client: "claude", session, subagent: None }
}

fn codex<'a>(device: &'a Device, session: &'a str) -> Agent<'a> {
    Agent { client: "codex", ..claude(device, session) }
}

impl Agent<'_> {
    #[track_caller]
    fn hook(self, event: &str, mut payload: Value) -> String {
        payload["session_id"] = self.session.into();
        payload["hook_event_name"] = event.into();
        if let Some(id) = self.subagent {
            payload["agent_id"] = id.into();
            payload["agent_type"] = "general-purpose".into();
        }
        self.device.hook(self.client, event, payload)
    }

    fn start(self, source: &str) -> String {
        self.hook("SessionStart", json!({ "source": source }))
    }

    fn ask(self, prompt: &str) -> String {
        self.hook("UserPromptSubmit", json!({ "prompt": prompt }))
    }

    fn tool(self, name: &str, input: Value, response: Value) -> String {
        let call = json!({ "tool_name": name, "tool_input": input, "tool_response": response });
        self.hook("PostToolUse", call)
    }

    fn read(self) -> String {
        self.tool("Read", json!({ "file_path": "pay.rs" }), json!({}))
    }

    fn run(self, command: &str) -> String {
        self.tool("Bash", json!({ "command": command }), json!({ "stdout": "", "stderr": "" }))
    }

    fn edit(self, path: &str) -> String {
        let file = self.device.folder.join(path);
        let old = std::fs::read_to_string(&file).unwrap_or_default();
        write(&self.device.folder, path, format!("{old}by {}\n", self.session));
        let patch = format!("*** Begin Patch\n*** Update File: {path}\n*** End Patch\n");
        match self.client {
            "codex" => self.tool("apply_patch", json!({ "command": patch }), json!("Success.")),
            _ => self.tool("Edit", json!({ "file_path": file }), json!({})),
        }
    }

    fn plan(self, item: &str) -> String {
        let todos = json!({ "todos": [{ "content": item, "status": "pending" }] });
        self.tool("TodoWrite", todos, json!({}))
    }

    fn reply(self, words: &str) {
        self.hook("Stop", json!({ "last_assistant_message": words }));
    }

    fn end(self, reason: &str) {
        self.hook("SessionEnd", json!({ "reason": reason }));
    }

    fn hit_limit(self) {
        let words = "You've hit your limit · resets 9pm (UTC)";
        self.hook("StopFailure", json!({ "error": "rate_limit", "last_assistant_message": words }));
    }

    /// It is asked, edits a file, and meets its limit.
    fn is_cut_off(self, request: &str, path: &str) {
        self.ask(request);
        self.edit(path);
        self.hit_limit();
    }

    /// A step as a transcript gives it.
    fn step(self, seconds_ago: u64, moment: &str, more: Value) -> Value {
        let step = json!({
            "client": self.client,
            "session": self.session,
            "eventId": format!("{seconds_ago} {moment}"),
            "at": Timestamp::now() - Duration::from_secs(seconds_ago),
            "branch": "main",
            "moment": moment,
        });
        with(&step, more)
    }

    fn record(self, steps: &[Value], from_start: bool) -> Value {
        let call = json!({ "steps": steps, "fromStart": from_start }).to_string();
        let agent = if self.client == "codex" { "codex-mcp-client" } else { "claude-code" };
        self.device.json(&["--agent", agent, "call", "record_session", &call])
    }
}

fn line(device: &Device, name: &str) -> Value {
    device.call("get_line", json!({ "lineId": name }))
}

/// The state and the request of the device's own line.
fn standing(device: &Device) -> [String; 2] {
    let line = line(device, &device.name);
    ["status", "request"].map(|field| line[field].as_str().unwrap_or_default().to_owned())
}

/// The requests in one of the lists of `malote now`.
fn now(device: &Device, kind: &str) -> Vec<String> {
    let all = device.json(&["now"]);
    let lines = all["projects"][0][kind].as_array().into_iter().flatten();
    lines.map(|line| text(&line["request"]).to_owned()).collect()
}

/// Each recorded step of the device's own line, oldest first.
fn steps(device: &Device) -> Vec<Value> {
    let trail = device.call("get_trail", json!({ "lineId": device.name, "limit": 1000 }));
    list(&trail["items"]).iter().rev().flat_map(|batch| list(&batch["steps"])).cloned().collect()
}

/// The same, each as its kind and its text.
fn story(device: &Device) -> Vec<String> {
    let told = |step: &Value| {
        let words = step["text"].as_str().unwrap_or_default();
        format!("{} {words}", text(&step["kind"])).trim().to_owned()
    };
    steps(device).iter().map(told).collect()
}

fn sync(devices: &[&Device]) {
    devices.iter().for_each(|device| drop(device.json(&["sync"])));
}

fn carry_on(device: &Device, flags: &[&str]) -> Value {
    device.json(&[&["continue", "codex", "--no-open"], flags].concat())
}

#[track_caller]
fn assert_lacks(whole: &str, part: &str) {
    assert!(!whole.contains(part), "{part:?} is in:\n{whole}");
}
