//! The node's threads for slow work.
#![cfg(target_os = "linux")]

use std::{
    env, fs,
    os::unix::{
        fs::{PermissionsExt, chown},
        process::CommandExt,
    },
    path::Path,
    process::{Child, Command, Stdio},
    thread,
};

use malote_base::BestEffort;
use rustix::process::geteuid;
use serde_json::json;

use crate::support::{Device, Ran, eventually, lacks};

const NOBODY: u32 = 65534;
/// `MOST_THREADS` of the node's workers.
const AT_ONCE: usize = 32;

#[test]
fn slow_jobs_take_turns_on_a_bounded_number_of_threads() {
    let laptop = Device::new("laptop");
    laptop.make_repository();
    laptop.json(&["init"]);
    // To say whether it still holds, the node reads the work tree.
    laptop.json(&["run", "--", "true"]);
    laptop.json(&["node", "stop"]);

    // The node's git leaves a mark, and waits for as long as the folder of marks is there.
    let bin = laptop.scratch.path().join("bin");
    let marks = laptop.scratch.path().join("marks");
    let path = env::var("PATH").unwrap();
    let at = marks.display();
    fs::create_dir(&bin).unwrap();
    let script = format!(
        "#!/bin/sh\nPATH='{path}'\n[ -d '{at}' ] && : > '{at}'/$$\nwhile [ -d '{at}' ]; do sleep \
         0.2; done\nexec git \"$@\"\n"
    );
    fs::write(bin.join("git"), script).unwrap();
    fs::set_permissions(bin.join("git"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut start = laptop.command(&["node", "start"]);
    Ran::of(start.env("PATH", format!("{}:{path}", bin.display())), b"").succeeded();

    let mut clients: Vec<_> = (0..AT_ONCE + 16).map(|_| laptop.mcp("codex")).collect();
    fs::create_dir(&marks).unwrap();
    let running = || fs::read_dir(&marks).unwrap().count();
    thread::scope(|scope| {
        for client in &mut clients {
            scope.spawn(|| {
                let listed = client.call("call_tool", json!({ "name": "list_evidence" }));
                assert_eq!(listed[0]["command"], "true", "{listed}");
            });
        }
        eventually("every thread was busy", || running() >= AT_ONCE);
        // What needs no job is still answered, and gives the other calls time to arrive.
        (0..10).for_each(|_| drop(laptop.json(&["task", "add", "Meanwhile"])));
        let most = running();
        fs::remove_dir_all(&marks).unwrap();
        assert_eq!(most, AT_ONCE);
    });
}

struct Node(Child);

impl Drop for Node {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).best_effort();
    }
}

#[test]
fn a_node_that_gets_no_more_threads_goes_on_answering() {
    if lacks("prlimit", which::which("prlimit").is_ok()) {
        return;
    }
    let laptop = Device::new("laptop");
    // No limit on threads binds root, so its commands run as another user, who needs a binary in
    // reach.
    let user = geteuid().is_root().then_some(NOBODY);
    let binary = laptop.scratch.path().join("malote");
    laptop.tool("cp", &[env!("CARGO_BIN_EXE_malote"), binary.to_str().unwrap()]).succeeded();
    for path in [laptop.scratch.path(), &laptop.folder] {
        chown(path, user, user).unwrap();
    }
    let as_user = |program: &Path| {
        let model = laptop.command(&[]);
        let mut command = Command::new(program);
        command.env_clear().envs(model.get_envs().filter_map(|(name, it)| Some((name, it?))));
        if let Some(user) = user {
            command.uid(user).gid(user);
        }
        command
    };
    let command = |arguments: &[&str]| {
        let mut command = as_user(&binary);
        command.current_dir(&laptop.folder).arg("--json").args(arguments);
        command
    };
    let json = |arguments: &[&str]| Ran::of(&mut command(arguments), b"").succeeded().json();
    let node = Node(command(&["node", "run"]).stderr(Stdio::null()).spawn().unwrap());
    eventually("it listened", || laptop.home.join("node.sock").exists());
    json(&["init"]);

    let limit = ["--nproc=1", "--pid", &node.0.id().to_string()];
    Ran::of(as_user("prlimit".as_ref()).args(limit), b"").succeeded();
    json(&["task", "add", "Still served"]);
    for _ in 0..3 {
        assert!(json(&["export", "--format", "axon-v3"]).to_string().contains("Still served"));
    }
    // Its env files are read on a thread too.
    fs::write(laptop.folder.join(".env"), "SHOP_TOKEN=vR7qLm2xKp9wZt4N\n").unwrap();
    assert!(!json(&["task", "add", "Use vR7qLm2xKp9wZt4N"]).to_string().contains("vR7q"));
    assert_eq!(json(&["status"])["pid"], node.0.id());
}
