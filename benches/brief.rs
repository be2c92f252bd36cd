//! The brief in a short history and a long one, interleaved.

use std::{thread, time::Duration};

use serde_json::json;

use crate::{
    measure::{Samples, claimed_task, fill, megabytes, target},
    support::{Device, text},
};

pub fn run() {
    let mut sizes = [1000, 100_000].map(|entries| {
        let device = Device::with_project("laptop");
        let mut agent = device.mcp("claude");
        let task = claimed_task(&mut agent);
        fill(&mut agent, &task, entries);
        (entries, agent, Samples::default(), device)
    });
    // Both then read from the file, and not from rows that wait in memory.
    thread::sleep(Duration::from_secs(3));
    for _ in 0..1000 {
        for (_, agent, samples, _) in &mut sizes {
            assert!(
                text(&samples.time(|| agent.call("get_resume_brief", json!({}))))
                    .contains("The task in focus")
            );
        }
    }
    for (entries, _, samples, device) in &sizes {
        samples.print(&format!("get_resume_brief at {entries} entries"));
        let bytes = device.home.join("malote.redb").metadata().unwrap().len();
        println!(
            "  {:44} {:.0} MB resident, {} bytes of file an entry",
            "",
            megabytes(device.pid(), "VmRSS"),
            bytes / *entries as u64
        );
    }
    target("long against short", sizes[1].2.median_ms() / sizes[0].2.median_ms(), "x", 2.0);
}
