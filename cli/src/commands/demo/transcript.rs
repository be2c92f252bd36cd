//! A session's transcript, as Claude Code writes it.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use malote_base::Timestamp;
use serde_json::{Value, json};

const SESSION: &str = "3f6c1a52-7d0e-4b9a-9c41-5e2d8b7a6f10";

pub(super) struct PlayedSession {
    file: File,
    folder: PathBuf,
    records: usize,
}

impl PlayedSession {
    /// Of an agent that works in `folder`.
    pub fn begin(sessions: &Path, folder: PathBuf) -> io::Result<Self> {
        fs::create_dir_all(sessions)?;
        let file = File::create(sessions.join(SESSION).with_extension("jsonl"))?;
        Ok(Self { file, folder, records: 0 })
    }

    fn write(&mut self, role: &str, content: Value, mut record: Value) -> io::Result<()> {
        self.records += 1;
        let common = json!({
            "type": role,
            "uuid": self.records.to_string(),
            "sessionId": SESSION,
            "timestamp": Timestamp::now(),
            "cwd": self.folder,
            "message": { "role": role, "content": content, "stop_reason": "tool_use" },
        });
        crate::outcome::extend(&mut record, common);
        writeln!(self.file, "{record}")
    }

    pub fn ask(&mut self, request: &str) -> io::Result<()> {
        self.write("user", request.into(), json!({}))
    }

    pub fn say(&mut self, words: &str) -> io::Result<()> {
        self.write("assistant", json!([{ "type": "text", "text": words }]), json!({}))
    }

    pub fn call(&mut self, tool: &str, input: Value, output: &str) -> io::Result<()> {
        let id = format!("call-{}", self.records);
        let call = json!({ "type": "tool_use", "id": id, "name": tool, "input": input });
        self.write("assistant", json!([call]), json!({}))?;
        let result = json!({ "type": "tool_result", "tool_use_id": id, "content": output });
        self.write("user", json!([result]), json!({ "toolUseResult": { "stdout": output } }))
    }

    pub fn hit_limit(&mut self) -> io::Result<()> {
        let words = json!([{ "type": "text", "text": "You've hit your limit" }]);
        self.write("assistant", words, json!({ "isApiErrorMessage": true, "error": "rate_limit" }))
    }
}
