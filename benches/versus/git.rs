//! From a write on one device to a read on another: two paired nodes, and two clones of a bare
//! repository on the same disk.

use std::fs;

use serde_json::json;

use super::{records::Records, report::Timing};
use crate::{
    measure::{Samples, call_all},
    support::{git, paired},
};

const HELD: usize = 1000;
const ROUNDS: usize = 200;

pub fn race() -> Timing {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let mut writer = laptop.mcp("claude");
    let mut reader = vps.mcp("codex");
    let root = laptop.scratch.path();
    let mut records = Records::new(HELD);
    git(root, &["init", "--quiet", "--bare", "origin"]);
    let [here, there] = ["here", "there"].map(|name| root.join(name));
    git(root, &["clone", "--quiet", "origin", "here"]);
    for (number, record) in records.stored.iter().enumerate() {
        fs::write(here.join(format!("{number}.md")), &record.body).unwrap();
    }
    let publish = |path: &str| {
        git(&here, &["add", path]);
        git(&here, &["commit", "--quiet", "--message", "Add"]);
        git(&here, &["push", "--quiet", "origin", "HEAD"]);
    };
    publish(".");
    git(root, &["clone", "--quiet", "origin", "there"]);
    let task = |title: &str, body: &str| json!({ "title": title, "description": body });
    call_all(
        &mut writer,
        records.stored.iter().map(|it| ("create_task", task(&it.title, &it.body))),
    );
    laptop.json(&["sync"]);

    let [mut malote, mut by_git]: [Samples; 2] = Default::default();
    for number in HELD..HELD + ROUNDS {
        let record = records.next();
        let name = format!("{number}.md");
        malote.time(|| {
            let id = writer.call("create_task", task(&record.title, &record.body))["id"].take();
            while reader.attempt("get_task", json!({ "taskId": id })).is_err() {}
        });
        by_git.time(|| {
            fs::write(here.join(&name), &record.body).unwrap();
            publish(&name);
            git(&there, &["pull", "--quiet", "--ff-only"]);
            assert_eq!(fs::read_to_string(there.join(&name)).unwrap(), record.body);
        });
    }
    let name = "1,000 tasks, a write visible on a peer".into();
    Timing { name, samples: vec![("Malote", malote), ("git", by_git)] }
}
