//! Two paired nodes on loopback.

use std::{thread, time::Duration};

use serde_json::json;

use crate::{
    measure::{Samples, claimed_task, fill, megabytes, target},
    support::paired,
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
