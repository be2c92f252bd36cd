//! Three paired nodes at steady work. What they hold must not creep up.

use std::{
    collections::BTreeSet,
    fs, thread,
    time::{Duration, Instant},
};

use serde_json::json;

use crate::{
    measure::{Prose, disk_bytes, megabytes, setting, show, target},
    support::{Device, Mcp, paired},
};

/// Each node does one task in this time.
const TURN: Duration = Duration::from_secs(2);
const MEASURES: [&str; 4] = ["own memory, MB", "resident, MB", "open files", "disk an entry, KB"];

fn do_a_task(agent: &mut Mcp, prose: &mut Prose) {
    let contract = json!({ "title": prose.words(5), "description": prose.words(30) });
    let id = agent.call("create_task", contract)["id"].take();
    agent.call("claim_task", json!({ "taskId": id }));
    agent.call("get_resume_brief", json!({}));
    for _ in 0..12 {
        let report =
            json!({ "taskId": id, "summary": prose.words(30), "nextStep": prose.words(5) });
        agent.call("save_checkpoint", report);
    }
    agent.call("send_message", json!({ "to": "*", "body": prose.words(30) }));
    agent.call("remember", json!({ "content": prose.words(30) }));
    agent.call("search_records", json!({ "query": prose.words(2) }));
    agent.call("release_task", json!({ "taskId": id }));
}

/// Each of `MEASURES`, at the node where it is largest.
fn measure(devices: &[Device]) -> [f64; 4] {
    let of = |device: &Device| {
        let pid = device.pid();
        let files = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count();
        let disk = disk_bytes(&device.home) as f64 / device.entries() as f64 / 1e3;
        [megabytes(pid, "RssAnon"), megabytes(pid, "VmRSS"), files as f64, disk]
    };
    devices.iter().map(of).fold([0.0; 4], |most, it| std::array::from_fn(|at| it[at].max(most[at])))
}

pub fn run() {
    let devices = paired(["laptop", "desktop", "vps"]);
    let minutes = setting("MINUTES", 20).max(4);
    let mut prose = Prose::new(1);
    let mut rows = Vec::new();
    let started = Instant::now();
    // It stays throughout, while the others come and go as sessions do.
    let mut steady = devices[0].mcp("claude");
    for minute in 1..=minutes {
        while started.elapsed().as_secs() < 60 * minute as u64 {
            let turn = Instant::now();
            do_a_task(&mut steady, &mut prose);
            devices[1..].iter().for_each(|it| do_a_task(&mut it.mcp("codex"), &mut prose));
            thread::sleep(TURN.saturating_sub(turn.elapsed()));
        }
        let row = measure(&devices);
        let cells = MEASURES.iter().zip(row).map(|(name, value)| format!("{name} {value:.1}"));
        let name = format!("minute {minute}, {} entries", devices[0].entries());
        show(&name, cells.collect::<Vec<_>>().join("; "));
        rows.push(row);
    }
    // The first half fills the caches.
    let (earlier, later) = rows[minutes / 2..].split_at(minutes.div_ceil(2) / 2);
    for (at, name) in MEASURES.iter().enumerate() {
        let mean =
            |rows: &[[f64; 4]]| rows.iter().map(|row| row[at]).sum::<f64>() / rows.len() as f64;
        let before = mean(earlier);
        let after = mean(later);
        target(&format!("{name}: {before:.1}, then {after:.1}"), after / before, "x", 1.1);
    }
    devices.iter().for_each(|device| drop(device.json(&["sync"])));
    assert_eq!(devices.iter().map(Device::digest).collect::<BTreeSet<_>>().len(), 1);
}
