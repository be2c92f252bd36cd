//! Importing a large tracker, and the memory that a large archive takes.

use std::{fs, time::Instant};

use serde_json::json;

use crate::{
    measure::{Prose, megabytes, target},
    support::{Device, noise, work::write},
};

fn seconds_to_import(issues: usize) -> f64 {
    let laptop = Device::with_project("laptop");
    let mut prose = Prose::new(7);
    let line = |index: usize| {
        let after = (index % 3 == 1)
            .then(|| json!({ "depends_on_id": format!("b-{}", index - 1), "type": "blocks" }));
        let issue = json!({
            "id": format!("b-{index}"),
            "title": prose.words(6),
            "description": prose.words(60),
            "priority": index % 5,
            "status": (["open", "closed"][index % 2]),
            "labels": ["api"],
            "dependencies": Vec::from_iter(after),
            "created_at": malote_store::Timestamp(1_700_000_000_000 + 60_000 * index as u64),
        });
        format!("{issue}\n")
    };
    write(&laptop.folder, "issues.jsonl", (0..issues).map(line).collect::<String>());
    let started = Instant::now();
    assert_eq!(laptop.json(&["import", "issues.jsonl"])["added"], issues);
    let seconds = started.elapsed().as_secs_f64();
    println!(
        "  {issues} issues: {seconds:.1} s, at most {:.0} MB",
        megabytes(laptop.pid(), "VmHWM")
    );
    seconds
}

/// A project with five attachments of 200 MB, and a node that has just started.
pub fn with_a_gigabyte() -> Device {
    let laptop = Device::with_project("laptop");
    let mut bytes = noise(200_000_000);
    for index in 0..5 {
        bytes[0] = index;
        fs::write(laptop.folder.join("video.bin"), &bytes).unwrap();
        laptop.call("attach_file", json!({ "path": "video.bin" }));
    }
    laptop.json(&["node", "stop"]);
    laptop
}

pub fn run() {
    let few = seconds_to_import(10_000);
    target("10,000 beads issues", few, " s", 10.0);
    target("100,000, against that", seconds_to_import(100_000) / few, " times", 12.0);

    let laptop = with_a_gigabyte();
    let stranger = Device::new("stranger");
    let path = laptop.json(&["export"])["path"].take();
    target("peak memory to export 1 GB", megabytes(laptop.pid(), "VmHWM"), " MB", 150.0);
    assert_eq!(stranger.json(&["import", path.as_str().unwrap()])["counts"]["attachments"], 5);
    target("peak memory to import it", megabytes(stranger.pid(), "VmHWM"), " MB", 150.0);
}
