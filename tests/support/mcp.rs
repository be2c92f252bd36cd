use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use malote_base::BestEffort;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{list, text};

/// After this a server is killed, so that a test that hangs fails instead. Benchmarks, which are
/// built for release, run for longer.
const LIFETIME: Duration = Duration::from_secs(if cfg!(debug_assertions) { 600 } else { 86_400 });

/// A client of one `malote mcp` process. Every line that it reads must be JSON-RPC.
pub struct Mcp {
    child: Child,
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
    requests: u64,
    _watchdog: mpsc::Sender<()>,
}

impl Mcp {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (watchdog, dropped) = mpsc::channel();
        let pid = Pid::from_child(&child);
        thread::spawn(move || {
            (dropped.recv_timeout(LIFETIME) == Err(mpsc::RecvTimeoutError::Timeout))
                .then(|| kill_process(pid, Signal::KILL))
        });
        Self {
            input: child.stdin.take(),
            output: BufReader::new(child.stdout.take().unwrap()),
            child,
            requests: 0,
            _watchdog: watchdog,
        }
    }

    pub fn initialized(mut self, client: &str) -> Self {
        let info = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": client, "version": "1" },
        });
        assert_eq!(self.request("initialize", info)["result"]["serverInfo"]["name"], "malote");
        self.write_line(br#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        self
    }

    pub fn write_line(&mut self, line: &[u8]) {
        self.input.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    pub fn read_message(&mut self) -> Value {
        let mut line = String::new();
        assert_ne!(self.output.read_line(&mut line).unwrap(), 0, "the server has ended");
        let message: Value =
            serde_json::from_str(&line).unwrap_or_else(|_| panic!("not protocol: {line}"));
        assert_eq!(message["jsonrpc"], "2.0");
        message
    }

    pub fn send(&mut self, method: &str, params: Value) {
        self.requests += 1;
        self.write_line(
            json!({ "jsonrpc": "2.0", "id": self.requests, "method": method, "params": params })
                .to_string()
                .as_bytes(),
        );
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        let response = self.read_message();
        assert_eq!(response["id"], self.requests);
        response
    }

    /// A tool's whole result.
    pub fn result(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments }))["result"].take()
    }

    /// A tool's one text block, as JSON if it is that. An error is its whole object.
    #[track_caller]
    pub fn attempt(&mut self, tool: &str, arguments: Value) -> Result<Value, Value> {
        let result = self.result(tool, arguments);
        let [block] = list(&result["content"]) else { panic!("not one block: {result}") };
        let value =
            serde_json::from_str(text(&block["text"])).unwrap_or_else(|_| block["text"].clone());
        if result["isError"] == true { Err(value) } else { Ok(value) }
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.attempt(tool, arguments).unwrap_or_else(|error| panic!("{tool} failed: {error}"))
    }

    /// The code of a call that must fail.
    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: Value) -> Value {
        self.attempt(tool, arguments).expect_err(tool)["error"]["code"].take()
    }

    #[track_caller]
    pub fn create_task(&mut self, title: &str) -> Value {
        self.call("create_task", json!({ "title": title }))["id"].take()
    }

    /// Closes the server's input, and returns whether it then exited well.
    pub fn close(&mut self) -> bool {
        self.input = None;
        self.child.wait().unwrap().success()
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        self.child.kill().best_effort();
        self.child.wait().best_effort();
    }
}
