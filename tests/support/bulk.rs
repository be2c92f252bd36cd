//! Thousands of calls at once, over one connection to a node's socket.

use std::{
    io::{BufRead, BufReader, Write},
    os::unix::net::UnixStream,
    sync::atomic::{AtomicU64, Ordering},
};

use serde_json::{Value, json};

use super::Device;

/// A request that repeats one of an earlier session's would only get that one's reply.
static SESSIONS: AtomicU64 = AtomicU64::new(1);

impl Device {
    /// Runs an operation as an agent, once for each of the arguments, and gives the results in order.
    #[track_caller]
    pub fn call_each(
        &self,
        agent: &str,
        operation: &str,
        all: impl IntoIterator<Item = Value>,
    ) -> Vec<Value> {
        let session =
            json!({ "pid": std::process::id(), "nonce": SESSIONS.fetch_add(1, Ordering::Relaxed) });
        let hello = json!({
            "build": { "version": env!("CARGO_PKG_VERSION") },
            "folder": self.folder.as_os_str(),
            "role": "owner",
            "profile": "full",
            "session": session,
            "mcp": false,
        });
        let mut socket = UnixStream::connect(self.home.join("node.sock")).expect("a running node");
        writeln!(socket, "{hello}").unwrap();
        let mut results = Vec::new();
        for (id, arguments) in all.into_iter().enumerate() {
            let call =
                json!({ "id": id, "agent": agent, "operation": operation, "arguments": arguments });
            socket.write_all(format!("{}\n", json!({ "call": call })).as_bytes()).unwrap();
            results.push(Value::Null);
        }

        let mut lines = BufReader::new(socket).lines().skip(1);
        for _ in 0..results.len() {
            let mut response: Value =
                serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
            let result = response["reply"]["result"]["Ok"].take();
            assert!(!result.is_null(), "{operation}: {response}");
            results[response["id"].as_u64().unwrap() as usize] = result;
        }
        results
    }

    /// The same for `count` calls, whose arguments are made from their numbers. It gives their ids.
    #[track_caller]
    pub fn make(
        &self,
        agent: &str,
        operation: &str,
        count: usize,
        arguments: impl FnMut(usize) -> Value,
    ) -> Vec<Value> {
        let results = self.call_each(agent, operation, (0..count).map(arguments));
        results.into_iter().map(|mut result| result["id"].take()).collect()
    }
}
