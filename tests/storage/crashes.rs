//! Nodes that are killed while they write and sync.

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering},
    thread,
};

use rand::{RngExt, SeedableRng, rngs::ChaCha20Rng};
use serde_json::json;

use crate::support::{Device, eventually, list, paired, quick_or_full, text};

#[test]
fn every_write_is_answered_and_done_once_while_the_node_is_killed() {
    const WRITERS: usize = 8;
    const EACH: usize = 200;
    let laptop = Device::with_project("laptop");
    laptop.json(&["node", "stop"]);

    let written = AtomicUsize::new(0);
    let kills = AtomicUsize::new(0);
    let write = |writer: usize| {
        let mut agent = laptop.mcp(&format!("agent-{writer}"));
        let record = |index: usize| {
            // However fast the writers are, each kill comes while they have work left.
            eventually("the killer kept up", || {
                index < 60 * (kills.load(Ordering::SeqCst) + 1) + 20
            });
            let id = agent.create_task(&format!("Record {writer}-{index}"));
            written.fetch_add(1, Ordering::SeqCst);
            text(&id).to_owned()
        };
        (0..EACH).map(record).collect::<Vec<_>>()
    };
    let (acknowledged, pids) = thread::scope(|scope| {
        let writers: Vec<_> =
            (0..WRITERS).map(|writer| scope.spawn(move || write(writer))).collect();
        let mut pids = BTreeSet::new();
        for round in 1..=3 {
            eventually("more was written", || {
                written.load(Ordering::SeqCst) >= round * 40 * WRITERS
            });
            pids.insert(laptop.pid());
            laptop.kill_node();
            kills.fetch_add(1, Ordering::SeqCst);
        }
        (
            writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect::<BTreeSet<_>>(),
            pids,
        )
    });
    assert_eq!(pids.len(), 3);

    let tasks = laptop.json(&["task", "list"]);
    assert_eq!(tasks["total"], WRITERS * EACH);
    let field = |name: &str| {
        list(&tasks["items"])
            .iter()
            .map(|task| text(&task[name]).to_owned())
            .collect::<BTreeSet<_>>()
    };
    assert_eq!(field("id"), acknowledged);
    assert_eq!(field("title").len(), WRITERS * EACH);
    assert_eq!(laptop.json(&["verify"])["entries"], json!(WRITERS * EACH + 1));
}

/// `MALOTE_KILL_ROUNDS` sets how many.
#[test]
fn nothing_is_lost_when_either_of_two_syncing_nodes_is_killed() {
    let rounds: usize = std::env::var("MALOTE_KILL_ROUNDS")
        .map_or(quick_or_full(4, 10), |rounds| rounds.parse().unwrap());
    let devices = paired(["laptop", "vps"]);
    let killing = AtomicBool::new(true);
    let written = [AtomicUsize::new(0), AtomicUsize::new(0)];
    let write = |side: usize| {
        let mut agent = devices[side].mcp("writer");
        let titles = (0..)
            .map(|index| format!("{side}-{index}"))
            .take_while(|_| killing.load(Ordering::SeqCst));
        let record = |title: String| {
            let id = agent.create_task(&title);
            written[side].fetch_add(1, Ordering::SeqCst);
            (text(&id).to_owned(), title)
        };
        titles.map(record).collect::<Vec<_>>()
    };
    let acknowledged: BTreeSet<_> = thread::scope(|scope| {
        let writers = [0, 1].map(|side| scope.spawn(move || write(side)));
        let mut rng = ChaCha20Rng::seed_from_u64(9);
        for _ in 0..rounds {
            let side = rng.random_range(0..2);
            let more = written[side].load(Ordering::SeqCst) + rng.random_range(2..10);
            eventually("the victim was writing and syncing", || {
                written[side].load(Ordering::SeqCst) >= more
                    && devices[side].json(&["status"])["peers"][0]["connected"] == true
            });
            devices[side].kill_node();
        }
        killing.store(false, Ordering::SeqCst);
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    // The last victim may have had no call left to start it again.
    for command in ["status", "sync"] {
        devices.iter().for_each(|device| drop(device.json(&[command])));
    }
    for device in &devices {
        let tasks = device.json(&["task", "list"]);
        let held: BTreeSet<_> = list(&tasks["items"])
            .iter()
            .map(|task| (text(&task["id"]).to_owned(), text(&task["title"]).to_owned()))
            .collect();
        assert!(
            held == acknowledged,
            "{} tasks of {} acknowledged",
            held.len(),
            acknowledged.len()
        );
    }
    assert_eq!(devices[0].digest(), devices[1].digest());
    println!("{rounds} kills, {} writes", acknowledged.len());
}
