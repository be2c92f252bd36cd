//! Calls to the node that survive its death.
//!
//! A request stays here until it is answered. If the connection ends first, the client starts
//! the node again and sends the request again, under the same id, so it is done only once.

pub mod launcher;
pub mod typed;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use launcher::Connection;
use malote_base::SendIfOpen;
use malote_store::Role;
use serde::Serialize;
use tokio::{
    io::AsyncWriteExt,
    sync::{mpsc, oneshot},
    time::timeout,
};

use crate::{
    Code, Home, MAX_REQUEST_BYTES, OpError, Profile, Reply,
    wire::{self, Hello, RawReply, Request, Response},
};

/// A request that outlives this many nodes may be what is ending them.
const MOST_SENDS: u32 = 8;
/// How often an idle MCP session looks for a node, to which it must show that it is live.
const LOOK_INTERVAL: Duration = Duration::from_millis(500);

struct PendingCall {
    line: Vec<u8>,
    reply: oneshot::Sender<RawReply>,
    sends: u32,
}

type QueuedCall = (String, String, Box<serde_json::value::RawValue>, oneshot::Sender<RawReply>);

/// Needs a tokio runtime.
#[derive(Clone)]
pub struct Client {
    submissions: mpsc::UnboundedSender<QueuedCall>,
    pub role: Role,
    pub profile: Profile,
}

impl Client {
    /// For a command, which acts as the device's owner.
    pub fn for_command(home: Home, folder: &Path, profile: Profile) -> Self {
        Self::new(home, Hello::new(folder, Role::Owner, profile, false))
    }

    pub fn for_mcp(home: Home, folder: &Path, profile: Profile, role: Role) -> Self {
        Self::new(home, Hello::new(folder, role, profile, true))
    }

    fn new(home: Home, hello: Hello) -> Self {
        let (submissions, queue) = mpsc::unbounded_channel();
        let client = Self { submissions, role: hello.role, profile: hello.profile };
        // Read now: after an upgrade, the system reports this path as deleted.
        let program = std::env::current_exe().unwrap_or_else(|_| "malote".into());
        tokio::spawn(
            ClientTask { home, hello, program, queue, pending: BTreeMap::new(), next_id: 0 }.run(),
        );
        client
    }

    /// `agent` is the caller's name, unless the arguments give another.
    pub async fn call(&self, agent: &str, operation: &str, arguments: &impl Serialize) -> Reply {
        self.call_raw(agent, operation, arguments).await.into()
    }

    pub async fn call_raw(
        &self,
        agent: &str,
        operation: &str,
        arguments: &impl Serialize,
    ) -> RawReply {
        let arguments = match serde_json::value::to_raw_value(arguments) {
            Ok(arguments) => arguments,
            Err(error) => return OpError::internal(error).into(),
        };
        let size = arguments.get().len();
        if size > MAX_REQUEST_BYTES {
            return OpError::invalid(
                "arguments",
                format!("take {size} bytes, and the limit is {MAX_REQUEST_BYTES} (8 MB)"),
            )
            .into();
        }
        let (reply, answered) = oneshot::channel();
        // Whatever is longer is refused by name all the same.
        self.submissions.send_if_open((
            format!("{agent:.1000}"),
            format!("{operation:.1000}"),
            arguments,
            reply,
        ));
        answered.await.unwrap_or_else(|_| OpError::internal("the connection's task ended").into())
    }
}

struct ClientTask {
    home: Home,
    hello: Hello,
    program: PathBuf,
    queue: mpsc::UnboundedReceiver<QueuedCall>,
    pending: BTreeMap<u64, PendingCall>,
    next_id: u64,
}

impl ClientTask {
    async fn run(mut self) {
        loop {
            let connection = if self.pending.is_empty() {
                match timeout(LOOK_INTERVAL, self.queue.recv()).await {
                    Ok(None) => return,
                    Ok(Some(submission)) => self.accept(submission),
                    Err(_) => {}
                }
                if !self.pending.is_empty() || !self.hello.mcp {
                    continue;
                }
                launcher::connect(&self.home, &self.hello)
                    .await
                    .ok()
                    .flatten()
                    .filter(|found| found.is_as_new_as(&self.hello))
            } else {
                let started =
                    launcher::connect_or_start(&self.home, &self.hello, &self.program).await;
                started.map_err(|error| self.fail(&error, 0)).ok()
            };
            if let Some(connection) = connection {
                self.converse(connection).await;
                let hint = "The call may have been done. See node.log in the data folder, and \
                            check before you repeat it.";
                self.fail(
                    &OpError::new(
                        Code::NodeFailed,
                        "the node keeps ending before it answers",
                        hint,
                    ),
                    MOST_SENDS,
                );
            }
        }
    }

    fn accept(&mut self, (agent, operation, arguments, reply): QueuedCall) {
        let id = self.next_id;
        self.next_id += 1;
        self.pending.insert(
            id,
            PendingCall {
                line: wire::line(&Request::Call { id, agent, operation, arguments }),
                reply,
                sends: 0,
            },
        );
    }

    /// Fails the requests that were sent at least `sends` times.
    fn fail(&mut self, error: &OpError, sends: u32) {
        for (_, pending) in self.pending.extract_if(.., |_, pending| pending.sends >= sends) {
            pending.reply.send_if_open(error.clone().into());
        }
    }

    /// Until the connection or the client ends.
    async fn converse(&mut self, Connection { mut read, mut write, .. }: Connection) -> Option<()> {
        let mut unsent = 0;
        let mut partial = Vec::new();
        loop {
            for pending in self.pending.range_mut(unsent..).map(|(_, pending)| pending) {
                pending.sends += 1;
                write.write_all(&pending.line).await.ok()?;
            }
            unsent = self.next_id;
            tokio::select! {
                submission = self.queue.recv() => match submission {
                    Some(submission) => self.accept(submission),
                    None => {
                        self.pending.clear();
                        return None;
                    }
                },
                line = wire::read_line(&mut read, &mut partial, usize::MAX) => {
                    let response: Response<RawReply> = serde_json::from_slice(&line.ok()??).ok()?;
                    let pending = self.pending.remove(&response.id);
                    pending.map(|pending| pending.reply.send(response.into_reply()));
                }
            }
        }
    }
}
