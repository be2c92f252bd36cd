//! A node's core, for the targets that import a whole project.

use std::{cell::RefCell, fs, path::PathBuf, sync::Arc};

use malote_api::{Caller, Code, OpError, Profile};
use malote_engine::{Call, Core, Host, Input, Output};
use malote_store::{Blobs, DeviceKey, Role};
use malote_sync::NetworkMode;
use rand::{SeedableRng, rngs::StdRng};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Memory, NOW, SECRET};

const PROJECT: &str = "Shop";

pub struct Node {
    core: Core,
    folder: TempDir,
    requests: u128,
}

impl Node {
    /// With one empty project. The same calls always give the same entries.
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let host = Host {
            pid: 0,
            network: NetworkMode::Loopback,
            device_name: "laptop".into(),
            language: Default::default(),
            rng: Box::new(StdRng::seed_from_u64(0)),
            blobs: Blobs::at(folder.path().into()),
            folder: None,
            stopwatch: Box::new(Default::default),
            scratch: Box::new(|| Ok(Box::new(Memory))),
            may_return: Arc::new(|_| false),
        };
        // A store that undoes an import opens its file again.
        let file = Box::new(tempfile::tempfile().unwrap());
        let core = Core::open(file, DeviceKey::from_secret(SECRET), host, NOW).unwrap();
        let mut node = Self { core, folder, requests: 0 };
        node.ok("create_project", json!({ "name": PROJECT, "objective": "Sell coffee" }));
        node
    }

    /// With records of many kinds, to export seeds from.
    pub fn with_records() -> Self {
        let mut node = Self::new();
        let task = node.ok(
            "create_task",
            json!({ "title": "Refunds", "acceptanceCriteria": [{ "description": "Paid back" }] }),
        )["id"]
            .take();
        let file = node.file("notes.txt");
        fs::write(&file, "Notes").unwrap();
        let calls = [
            ("create_task", json!({ "title": "Announce", "dependencyTaskIds": [task] })),
            ("claim_task", json!({ "taskId": task })),
            (
                "save_checkpoint",
                json!({
                    "taskId": task,
                    "summary": "Added backoff",
                    "nextStep": "Send a key",
                    "decisions": ["Only timeouts"],
                    "blockers": ["No key"],
                    "evidence": [{ "command": "make test", "outcome": "passed" }],
                }),
            ),
            (
                "record_decision",
                json!({ "title": "Gateway", "decision": "Use one", "reason": "It is cheaper" }),
            ),
            ("send_message", json!({ "to": "*", "kind": "question", "body": "Which gateway?" })),
            ("remember", json!({ "content": "The gateway retries" })),
            ("create_content", json!({ "kind": "note", "title": "Plan", "body": "# Plan" })),
            ("attach_file", json!({ "path": file })),
        ];
        for (operation, arguments) in calls {
            node.ok(operation, arguments);
        }
        node
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// In the first project, unless the arguments name another.
    fn call(&mut self, operation: &str, mut arguments: Value) -> Result<Value, OpError> {
        if arguments["project"].is_null() {
            arguments["project"] = PROJECT.into();
        }
        let caller = Arc::new(Caller {
            agent: "operator".into(),
            role: Role::Owner,
            mcp: None,
            profile: Profile::Core,
            language: None,
            workplace: Arc::default(),
            detector: Default::default(),
            remote: None,
        });
        self.requests += 1;
        let call = Call {
            token: 0,
            request: self.requests,
            caller,
            operation: operation.into(),
            arguments,
        };
        let mut inputs = vec![Input::Call(call)];
        let mut result = None;
        // A long import gives way to other calls, and goes on in the next step.
        while !inputs.is_empty() || (result.is_none() && self.core.next_wake(NOW) <= NOW) {
            for output in self.core.step(NOW, std::mem::take(&mut inputs)) {
                match output {
                    Output::Reply { reply, .. } => result = Some(reply.result),
                    Output::Job(job) => inputs.push(job()),
                    _ => {}
                }
            }
        }
        let result = result.unwrap_or_else(|| panic!("{operation} was never answered"));
        assert!(
            result.as_ref().err().is_none_or(|it| it.code != Code::InternalError),
            "{operation}: {result:?}"
        );
        result
    }

    pub fn ok(&mut self, operation: &str, arguments: Value) -> Value {
        self.call(operation, arguments).unwrap_or_else(|error| panic!("{operation}: {error}"))
    }

    fn projects(&mut self) -> Value {
        self.ok("get_status", json!({}))["projects"].take()
    }
}

/// A file is refused and leaves nothing behind, or gives a project that can be verified and read.
pub fn import(bytes: &[u8], into_a_project: bool) {
    thread_local! {
        /// It serves for as long as nothing is written to it.
        static UNTOUCHED: RefCell<Option<Node>> = const { RefCell::new(None) };
    }
    let mut node = UNTOUCHED.take().unwrap_or_else(Node::new);
    let path = node.file("export");
    let before = node.projects();
    fs::write(&path, bytes).unwrap();
    let into = into_a_project.then_some(PROJECT);
    let Ok(imported) = node.call("import_path", json!({ "path": path, "into": into })) else {
        assert_eq!(node.projects(), before);
        return UNTOUCHED.set(Some(node));
    };
    let project = &imported["project"]["id"];
    node.ok("verify_store", json!({}));
    for read in ["get_resume_brief", "export_markdown"] {
        node.ok(read, json!({ "project": project }));
    }
}
