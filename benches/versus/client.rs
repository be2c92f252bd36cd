//! An MCP client of any server. Its clock stops when the reply's line has arrived, so that no tool
//! pays for the parsing of a long one.

use std::{
    io::{BufRead, BufReader, Write},
    os::unix::process::CommandExt,
    process::{Child, ChildStdout, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use malote_base::BestEffort;
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

/// For a server to finish its writes and exit, once its input has ended.
const FAREWELL: Duration = Duration::from_secs(20);

pub struct Client {
    server: Child,
    output: BufReader<ChildStdout>,
    requests: u64,
}

impl Client {
    pub fn start(command: &mut Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0);
        let mut server = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let output = BufReader::with_capacity(1 << 16, server.stdout.take().unwrap());
        let mut client = Self { server, output, requests: 0 };
        let me = json!({ "name": "benchmark", "version": "1" });
        client.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": me }),
        );
        client.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    pub fn pid(&self) -> i32 {
        self.server.id() as i32
    }

    /// Returns when it was sent.
    fn send(&mut self, message: &Value) -> Instant {
        let line = format!("{message}\n");
        let sent = Instant::now();
        self.server.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
        sent
    }

    /// How long it took, and its result; null for an error of the protocol.
    pub fn request(&mut self, method: &str, params: Value) -> (Duration, Value) {
        self.requests += 1;
        let id = self.requests;
        let sent =
            self.send(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        loop {
            let mut line = Vec::new();
            assert_ne!(
                self.output.read_until(b'\n', &mut line).unwrap(),
                0,
                "the server has ended"
            );
            let took = sent.elapsed();
            let mut message: Value = serde_json::from_slice(&line).unwrap();
            if message["id"] == id && message["method"].is_null() {
                return (took, message["result"].take());
            }
        }
    }

    /// How long a tool took, and its text; or else all that it said.
    pub fn call(&mut self, (name, arguments): (&str, Value)) -> Result<(Duration, String), Value> {
        let (took, result) =
            self.request("tools/call", json!({ "name": name, "arguments": arguments }));
        match result["content"][0]["text"].as_str() {
            Some(text) if result["isError"] != true => Ok((took, text.to_owned())),
            _ => Err(result),
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.stdin = None;
        let asked = Instant::now();
        while self.server.try_wait().is_ok_and(|status| status.is_none()) {
            if asked.elapsed() > FAREWELL {
                kill_process_group(Pid::from_child(&self.server), Signal::KILL).best_effort();
            }
            thread::sleep(Duration::from_millis(10));
        }
    }
}
