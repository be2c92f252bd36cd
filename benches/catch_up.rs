//! A first sync of a long history, and then what it costs to reconnect.

use std::{
    thread,
    time::{Duration, Instant},
};

use serde_json::json;

use crate::{
    measure::{claimed_task, cpu_time, fill, loopback_bytes, megabytes, show, target},
    support::{Device, eventually, text},
};

const ENTRIES: usize = 100_000;

pub fn run() {
    let laptop = Device::with_project("laptop");
    let vps = Device::new("vps");
    let mut agent = laptop.mcp("claude");
    let task = claimed_task(&mut agent);
    fill(&mut agent, &task, ENTRIES);
    // So that the sender is not still indexing its own writes during the sync.
    agent.call("search_records", json!({ "query": "indexed" }));
    drop(agent);
    // A fresh process, so that its peak is that of the sync.
    laptop.json(&["node", "stop"]);
    let ticket = laptop.json(&["pair"])["ticket"].take();

    let started = Instant::now();
    let before = loopback_bytes();
    vps.json(&["pair", text(&ticket)]);
    target("first sync of 100,000 entries", started.elapsed().as_secs_f64(), " s", 15.0);
    let [receiver, sender] = [&vps, &laptop].map(|it| cpu_time(it.pid()).as_secs_f64());
    show("time on a core", format_args!("{receiver:.1} s receiving, {sender:.1} s sending"));
    target("peak memory of the receiver", megabytes(vps.pid(), "VmHWM"), " MB", 300.0);
    target("peak memory of the sender", megabytes(laptop.pid(), "VmHWM"), " MB", 300.0);
    println!("  {:44} {:.0} MB", "on the wire", (loopback_bytes() - before) / 1e6);
    assert_eq!(laptop.entries(), vps.entries());

    laptop.json(&["sync", "--pause"]);
    // The peer is then between two dials, so that one connection is measured and not two.
    thread::sleep(Duration::from_secs(8));
    let before = loopback_bytes();
    laptop.json(&["sync", "--resume"]);
    eventually("they reconnected", || vps.peer("laptop")["connected"] == true);
    thread::sleep(Duration::from_secs(1));
    target("reconnecting, with QUIC's handshake", (loopback_bytes() - before) / 1e3, " KB", 10.0);
}
