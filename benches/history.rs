//! The daily calls in a short history and a long one, in turns; and what the long one takes to
//! start and to store.

use std::{thread, time::Duration};

use serde_json::{Value, json};

use crate::{
    measure::{Prose, Samples, call_all, disk_bytes, megabytes, show, target},
    support::{Device, Mcp, text},
};

const ROUNDS: usize = 500;
/// In any history. The brief reads and weighs a bounded number, so with only a few it would be
/// cheaper.
const DECISIONS: usize = 50;
const FOCUS: &str = "The task in focus";

struct History {
    entries: usize,
    text_bytes: usize,
    task: Value,
    agent: Mcp,
    device: Device,
}

/// One in twenty changes the project's document. Decisions make the brief search the index.
fn entry(prose: &mut Prose, task: &Value, index: usize, of: usize) -> (&'static str, Value, usize) {
    let title = prose.words(5);
    let body = prose.words(30);
    let bytes = title.len() + body.len();
    match index % 20 {
        0 => ("create_task", json!({ "title": title, "description": body }), bytes),
        1 if index % (of / DECISIONS) == 1 => {
            ("propose_decision", json!({ "title": title, "body": body }), bytes)
        }
        1..5 => ("send_message", json!({ "to": "*", "body": body }), body.len()),
        5..10 => ("save_checkpoint", json!({ "summary": body, "nextStep": title }), bytes),
        _ => (
            "save_checkpoint",
            json!({ "taskId": task, "summary": body, "nextStep": title }),
            bytes,
        ),
    }
}

impl History {
    fn of(entries: usize) -> Self {
        let device = Device::with_project("laptop");
        let mut prose = Prose::new(1);
        let mut agent = device.mcp("claude");
        let mut text_bytes = 0;
        let focus = json!({ "title": FOCUS, "description": prose.words(30) });
        let task = agent.call("create_task", focus)["id"].take();
        agent.call("claim_task", json!({ "taskId": task }));
        let calls = (0..entries).map(|index| {
            let (name, arguments, bytes) = entry(&mut prose, &task, index, entries);
            text_bytes += bytes;
            (name, arguments)
        });
        call_all(&mut agent, calls);
        agent.call("search_records", json!({ "query": "indexed" }));
        Self { entries, text_bytes, task, agent, device }
    }

    fn round(&mut self, prose: &mut Prose, [brief, claim, checkpoint]: &mut [Samples; 3]) {
        let agent = &mut self.agent;
        let task = json!({ "taskId": self.task });
        agent.call("release_task", task.clone());
        claim.time(|| agent.call("claim_task", task));
        let (name, report, _) = entry(prose, &self.task, 10, self.entries);
        checkpoint.time(|| agent.call(name, report));
        assert!(text(&brief.time(|| agent.call("get_resume_brief", json!({})))).contains(FOCUS));
    }
}

fn resume(device: &Device, task: &Value) {
    assert!(device.run(&["resume", text(task)]).succeeded().out.contains(FOCUS));
}

pub fn run(entries: usize) {
    let mut histories = [1000, entries].map(History::of);
    // The index's merges end, and waiting rows reach the file.
    thread::sleep(Duration::from_secs(5 + entries as u64 / 40_000));
    let mut prose = Prose::new(2);
    let mut samples = <[[Samples; 3]; 2]>::default();
    for _ in 0..ROUNDS {
        histories.iter_mut().zip(&mut samples).for_each(|(it, of)| it.round(&mut prose, of));
    }
    for (at, name) in ["get_resume_brief", "claim_task", "save_checkpoint"].iter().enumerate() {
        for (history, samples) in histories.iter().zip(&samples) {
            samples[at].print(&format!("{name} at {} entries", history.entries));
        }
        let ratio = samples[1][at].median_ms() / samples[0][at].median_ms();
        target(&format!("{name}, long against short"), ratio, "x", 2.0);
    }

    let [_, History { text_bytes, task, agent, device, .. }] = histories;
    drop(agent);
    show("resident memory", format_args!("{:.0} MB", megabytes(device.pid(), "VmRSS")));
    let [mut running, mut stopped, mut killed]: [Samples; 3] = Default::default();
    (0..200).for_each(|_| running.time(|| resume(&device, &task)));
    running.print("malote resume, the node running");
    target("malote resume, the node running", running.median_ms(), " ms", 15.0);
    for _ in 0..9 {
        device.json(&["node", "stop"]);
        stopped.time(|| resume(&device, &task));
        device.kill_node();
        killed.time(|| resume(&device, &task));
    }
    target("malote resume, the node stopped", stopped.median_ms(), " ms", 300.0);
    show("malote resume, the node killed", format_args!("{:.0} ms", killed.median_ms()));
    let held = device.entries();
    device.json(&["node", "stop"]);
    let beyond = (disk_bytes(&device.home) - text_bytes as u64) / held;
    target("disk for each entry, beyond its text", beyond as f64 / 1e3, " KB", 3.0);
}
