//! Sessions as Claude Code writes them to disk.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use malote_base::Timestamp;
use serde_json::{Value, json};

use super::{Device, list, work::write};

pub struct ClaudeSession {
    pub path: PathBuf,
    id: String,
    folder: PathBuf,
    file: File,
    records: usize,
    /// How long before now its next records were written.
    age: Duration,
}

impl ClaudeSession {
    pub fn new(device: &Device, id: &str) -> Self {
        Self::in_folder(device, &device.folder, id)
    }

    pub fn in_folder(device: &Device, folder: &Path, id: &str) -> Self {
        let name = folder.to_str().unwrap().replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        let sessions = device.scratch.path().join(".claude/projects").join(name);
        fs::create_dir_all(&sessions).unwrap();
        let path = sessions.join(format!("{id}.jsonl"));
        let file = File::create(&path).unwrap();
        Self { path, id: id.into(), folder: folder.into(), file, records: 0, age: Duration::ZERO }
    }

    pub fn minutes_ago(&mut self, minutes: u64) -> &mut Self {
        self.age = Duration::from_secs(minutes * 60);
        self
    }

    pub fn go_to(&mut self, folder: &Path) -> &mut Self {
        self.folder = folder.into();
        self
    }

    pub fn raw(&mut self, line: &str) -> &mut Self {
        self.file.write_all(format!("{line}\n").as_bytes()).unwrap();
        let written = Timestamp::now() - self.age;
        self.file.set_modified(UNIX_EPOCH + Duration::from_millis(written.0)).unwrap();
        self
    }

    fn record(&mut self, role: &str, content: Value, mut record: Value) -> &mut Self {
        self.records += 1;
        record["type"] = role.into();
        record["uuid"] = format!("{}-{}", self.id, self.records).into();
        record["sessionId"] = json!(self.id);
        record["timestamp"] = json!(Timestamp::now() - self.age);
        record["cwd"] = json!(self.folder);
        record["gitBranch"] = "main".into();
        record["message"]["role"] = role.into();
        record["message"]["content"] = content;
        self.raw(&record.to_string())
    }

    fn answer(&mut self, block: Value, stop: &str) -> &mut Self {
        self.record("assistant", json!([block]), json!({ "message": { "stop_reason": stop } }))
    }

    pub fn ask(&mut self, request: &str) -> &mut Self {
        self.record("user", request.into(), json!({}))
    }

    /// Between two tools.
    pub fn say(&mut self, words: &str) -> &mut Self {
        self.answer(json!({ "type": "text", "text": words }), "tool_use")
    }

    pub fn finish(&mut self, words: &str) -> &mut Self {
        self.answer(json!({ "type": "text", "text": words }), "end_turn")
    }

    /// Returns the call's id.
    pub fn begin_call(&mut self, tool: &str, input: &Value) -> String {
        let id = format!("call-{}", self.records);
        self.answer(
            json!({ "type": "tool_use", "id": id, "name": tool, "input": input }),
            "tool_use",
        );
        id
    }

    pub fn end_call(&mut self, id: &str, output: &str) -> &mut Self {
        let result = json!({ "type": "tool_result", "tool_use_id": id, "content": output });
        self.record("user", json!([result]), json!({ "toolUseResult": { "stdout": output } }))
    }

    /// Ends the call of a sub-agent.
    pub fn end_report(&mut self, id: &str, report: &str) -> &mut Self {
        let result = json!({ "type": "tool_result", "tool_use_id": id, "content": report });
        let whole =
            json!({ "status": "completed", "content": [{ "type": "text", "text": report }] });
        self.record("user", json!([result]), json!({ "toolUseResult": whole }))
    }

    pub fn run(&mut self, command: &str, output: &str) -> &mut Self {
        let id = self.begin_call("Bash", &json!({ "command": command }));
        self.end_call(&id, output)
    }

    /// It writes the file too.
    pub fn edit(&mut self, path: &str) -> &mut Self {
        write(&self.folder, path, &self.id);
        let id = self.begin_call("Write", &json!({ "file_path": self.folder.join(path) }));
        self.end_call(&id, "Written.")
    }

    pub fn hit_limit(&mut self) -> &mut Self {
        self.hit_limit_saying("You've hit your limit")
    }

    pub fn hit_limit_saying(&mut self, text: &str) -> &mut Self {
        let words = json!([{ "type": "text", "text": text }]);
        self.record("assistant", words, json!({ "isApiErrorMessage": true, "error": "rate_limit" }))
    }

    /// Runs one of its hooks, and returns what that tells the agent.
    #[track_caller]
    pub fn hook(&self, device: &Device, event: &str, mut payload: Value) -> String {
        payload["session_id"] = json!(self.id);
        payload["transcript_path"] = json!(self.path);
        device.hook_in(&self.folder, "claude", event, payload)
    }
}

/// The texts of the steps on a device's latest line, oldest first.
pub fn trail_texts(device: &Device) -> Vec<String> {
    let line = device.json(&["lines"])["items"][0]["id"].take();
    let batches = device.call("get_trail", json!({ "lineId": line, "limit": 1000 }));
    let steps = list(&batches["items"]).iter().rev().flat_map(|batch| list(&batch["steps"]));
    steps.filter_map(|step| step["text"].as_str().map(str::to_owned)).collect()
}
