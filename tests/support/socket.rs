//! Calls on a node's socket, for which no process is started.

use std::{
    io::{BufRead, BufReader, Write},
    os::unix::net::UnixStream,
};

use malote_api::{Reply, wire::Response};
use serde_json::{Value, json};

use super::Device;

impl Device {
    /// Sends all the calls over one connection. None if no node runs, or if it ends meanwhile.
    fn exchange(
        &self,
        profile: &str,
        agent: &str,
        operation: &str,
        all: impl IntoIterator<Item = Value>,
    ) -> Option<Vec<Reply>> {
        let hello = json!({
            "build": { "version": env!("CARGO_PKG_VERSION") },
            "folder": self.folder.as_os_str(),
            "role": "owner",
            "profile": profile,
            // A request that repeats one of an earlier session's would only get that one's reply.
            "session": { "pid": std::process::id(), "nonce": rand::random::<u64>() },
            "mcp": false,
        });
        let mut socket = UnixStream::connect(self.home.join("node.sock")).ok()?;
        let mut send = |message: Value| socket.write_all(format!("{message}\n").as_bytes()).ok();
        send(hello)?;
        let mut replies = Vec::new();
        for (id, arguments) in all.into_iter().enumerate() {
            let call =
                json!({ "id": id, "agent": agent, "operation": operation, "arguments": arguments });
            send(json!({ "call": call }))?;
            replies.push(None);
        }

        let mut lines = BufReader::new(socket).lines();
        let _welcome = lines.next()?.ok()?;
        for _ in 0..replies.len() {
            let response: Response = serde_json::from_str(&lines.next()?.ok()?).ok()?;
            replies[response.id as usize] = Some(response.reply);
        }
        replies.into_iter().collect()
    }

    pub(super) fn ask_running_node(&self, operation: &str, arguments: &Value) -> Option<Reply> {
        self.exchange("core", "operator", operation, [arguments.clone()])?.pop()
    }

    /// Runs an operation as an agent, once for each of the arguments. The results are in order.
    #[track_caller]
    pub fn call_each(
        &self,
        agent: &str,
        operation: &str,
        all: impl IntoIterator<Item = Value>,
    ) -> Vec<Value> {
        let replies = self.exchange("full", agent, operation, all).expect("a running node");
        replies.into_iter().map(|reply| reply.result.expect(operation)).collect()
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
