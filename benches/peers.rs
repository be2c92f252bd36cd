//! Two paired nodes on loopback.

use std::{
    thread,
    time::{Duration, Instant},
};

use serde_json::json;

use crate::{
    measure::{Samples, claimed_task, fill, megabytes, target},
    support::{noise, paired},
};

pub fn visibility() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let (mut writer, mut reader) = (laptop.mcp("claude"), vps.mcp("codex"));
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
    let [laptop, vps] = paired(["laptop", "vps"]);
    let mut agent = laptop.mcp("claude");
    let task = claimed_task(&mut agent);
    fill(&mut agent, &task, 1000);
    laptop.json(&["sync"]);
    let pids = [laptop.pid(), vps.pid()];
    thread::sleep(Duration::from_secs(5));
    let most = pids.map(|pid| megabytes(pid, "VmRSS")).into_iter().fold(0.0, f64::max);
    target("resident memory after 1,000 entries", most, " MB", 60.0);
}

pub fn claims_during_a_blob() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let (mut agent, mut receiver) = (laptop.mcp("claude"), vps.mcp("codex"));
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
    let attachment = json!({ "attachmentId": laptop.json(&["attachment", "add", "large.bin"])["id"], "length": 0 });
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
