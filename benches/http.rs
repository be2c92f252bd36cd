//! The HTTP door under 32 clients, and a backup beside writes.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::{
    interchange::with_a_gigabyte,
    measure::{checkpoint, megabytes, target},
    support::{Device, Http},
};

const CLIENTS: usize = 32;
const LASTING: Duration = Duration::from_secs(5);

/// How many calls were answered.
fn load(address: &str, tokens: &[String], operation: &str, arguments: &Value) -> usize {
    let end = Instant::now() + LASTING;
    let client = |token: &String| {
        let mut http = Http::bearing(address, token);
        (0..)
            .take_while(|_| Instant::now() < end)
            .map(|_| assert_eq!(http.attempt(operation, arguments.clone()).status, 200))
            .count()
    };
    thread::scope(|scope| {
        let clients: Vec<_> =
            tokens.iter().map(|token| scope.spawn(move || client(token))).collect();
        clients.into_iter().map(|client| client.join().unwrap()).sum()
    })
}

fn at_least(name: &str, calls: usize, least: f64) {
    let rate = calls as f64 / LASTING.as_secs_f64();
    println!(
        "  {name:44} {rate:.0} a second; target {least}: {}",
        if rate >= least { "met" } else { "MISSED" }
    );
}

pub fn run() {
    let vps = Device::with_project("vps");
    let task = vps.call("create_task", json!({ "title": "Refunds" }))["id"].take();
    let address = vps.serve(&["--rate", "100000"]);
    let tokens: Vec<_> = (0..CLIENTS)
        .map(|index| vps.token(&[&format!("agent-{index}"), "--only", "shop"]))
        .collect();
    at_least("get_task", load(&address, &tokens, "get_task", &json!({ "taskId": task })), 5000.0);
    let written = load(&address, &tokens, "save_checkpoint", &checkpoint(&Value::Null, 0));
    at_least("save_checkpoint", written, 2000.0);
    vps.kill_node();
    assert_eq!(vps.call("list_checkpoints", json!({ "limit": 1 }))["total"], written);
}

pub fn backup() {
    let vps = with_a_gigabyte();
    let is_done = AtomicBool::new(false);
    let mut agent = vps.mcp("claude");
    let mut write = || {
        let started = Instant::now();
        agent.call("save_checkpoint", checkpoint(&Value::Null, 0));
        started.elapsed()
    };
    write();
    let before = megabytes(vps.pid(), "VmRSS");
    let started = Instant::now();
    let longest = thread::scope(|scope| {
        scope.spawn(|| {
            vps.call("create_backup", json!({ "passphrase": "correct horse" }));
            is_done.store(true, Ordering::Relaxed);
        });
        let paced =
            std::iter::repeat_with(write).inspect(|_| thread::sleep(Duration::from_millis(10)));
        paced.take_while(|_| !is_done.load(Ordering::Relaxed)).max().unwrap()
    });
    println!("  {:44} {:.1} s", "an encrypted backup of 1 GB", started.elapsed().as_secs_f64());
    target("its extra memory", megabytes(vps.pid(), "VmHWM") - before, " MB", 100.0);
    target("the longest write meanwhile", longest.as_secs_f64() * 1000.0, " ms", 1000.0);
}
