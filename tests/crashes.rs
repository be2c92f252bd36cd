use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

use serde_json::json;

use crate::support::{Device, eventually, list, text};

#[test]
fn every_write_is_answered_and_done_once_while_the_node_is_killed() {
    const WRITERS: usize = 8;
    const EACH: usize = 200;
    let laptop = Device::with_project("laptop");
    laptop.json(&["node", "stop"]);

    let (written, kills) = (AtomicUsize::new(0), AtomicUsize::new(0));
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
