//! Two paired nodes on loopback.

use std::{
    thread,
    time::{Duration, Instant},
};

use serde_json::json;

use crate::{
    measure::{Samples, call_all, claimed_task, cpu_time, fill, megabytes, show, target},
    support::{noise, paired},
};

pub fn visibility() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let mut writer = laptop.mcp("claude");
    let mut reader = vps.mcp("codex");
    let [mut visible, mut claim]: [Samples; 2] = Default::default();
    for index in 0..1000 {
        let task = visible.time(|| {
            let task = json!({ "taskId": writer.create_task(&format!("Task {index}")) });
            while reader.attempt("get_task", task.clone()).is_err() {}
            task
        });
        assert_eq!(
            claim.time(|| writer.call("claim_task", task.clone()))["lease"]["status"],
            "confirmed"
        );
        writer.call("release_task", task);
    }
    visible.print("from the call to a read on the peer");
    claim.print("a claim, confirmed by the peer");
    target("visible on the peer", visible.median_ms(), " ms", 10.0);
}

pub fn idle() {
    const WATCHED: Duration = Duration::from_secs(30);
    let [laptop, vps] = paired(["laptop", "vps"]);
    let mut agent = laptop.mcp("claude");
    let task = claimed_task(&mut agent);
    fill(&mut agent, &task, 1000);
    for index in 1..100 {
        let project = json!({ "name": format!("Project {index}"), "objective": "Ship it." });
        let id = agent.call("create_project", project)["id"].take();
        let task = |index| json!({ "projectId": id, "title": format!("Task {index}") });
        call_all(&mut agent, (0..10).map(|index| ("create_task", task(index))));
    }
    laptop.json(&["sync"]);
    let pids = [laptop.pid(), vps.pid()];
    // By then a node has indexed its records, and closed its documents.
    thread::sleep(Duration::from_secs(65));
    let before = pids.map(cpu_time);
    thread::sleep(WATCHED);
    let most = |of: &dyn Fn(usize) -> f64| of(0).max(of(1));
    let memory = |field| most(&|at| megabytes(pids[at], field));
    target("resident memory with 100 projects", memory("VmRSS"), " MB", 60.0);
    show("of which its own", format_args!("{:.0} MB", memory("RssAnon")));
    let share = most(&|at| cpu_time(pids[at]).saturating_sub(before[at]).div_duration_f64(WATCHED));
    target("share of a core", 100.0 * share, "%", 0.5);
}

pub fn claims_during_a_blob() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let mut agent = laptop.mcp("claude");
    let mut receiver = vps.mcp("codex");
    let task = json!({ "taskId": agent.create_task("Claimed again and again") });
    let mut claim = |samples: &mut Samples| {
        assert_eq!(
            samples.time(|| agent.call("claim_task", task.clone()))["lease"]["status"],
            "confirmed"
        );
        agent.call("release_task", task.clone());
        thread::sleep(Duration::from_millis(10));
    };
    let [mut usual, mut during]: [Samples; 2] = Default::default();
    (0..300).for_each(|_| claim(&mut usual));

    let file = laptop.folder.join("large.bin");
    std::fs::write(&file, noise(200_000_000))
        .and_then(|()| std::fs::File::open(&file)?.sync_all())
        .unwrap();
    let attachment = json!({
        "attachmentId": laptop.json(&["attachment", "add", "large.bin"])["id"],
        "length": 0,
    });
    let started = Instant::now();
    while !receiver
        .attempt("get_attachment", attachment.clone())
        .is_ok_and(|found| found["available"] == true)
    {
        claim(&mut during);
    }
    println!("  {:44} {:.1} s", "the transfer of 200 MB", started.elapsed().as_secs_f64());
    usual.print("a claim, as usual");
    during.print("a claim, during the transfer");
    target("during against usual", during.median_ms() / usual.median_ms(), "x", 3.0);
}
