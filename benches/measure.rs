use std::{
    env,
    fmt::Display,
    fs,
    os::unix::fs::MetadataExt,
    path::Path,
    time::{Duration, Instant},
};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use serde_json::{Value, json};

use crate::support::Mcp;

#[derive(Default)]
pub struct Samples(Vec<Duration>);

impl Samples {
    pub fn time<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.0.push(started.elapsed());
        result
    }

    pub fn push(&mut self, took: Duration) {
        self.0.push(took);
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn total(&self) -> Duration {
        self.0.iter().sum()
    }

    fn percentile_ms(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort();
        sorted[sorted.len() * percent / 100].as_secs_f64() * 1000.0
    }

    pub fn median_ms(&self) -> f64 {
        self.percentile_ms(50)
    }

    pub fn p99_ms(&self) -> f64 {
        self.percentile_ms(99)
    }

    pub fn print(&self, name: &str) {
        show(
            name,
            format_args!("median {:7.3} ms   p99 {:7.3} ms", self.median_ms(), self.p99_ms()),
        );
    }
}

pub fn show(name: &str, result: impl Display) {
    println!("  {name:44} {result}");
}

fn judge(name: &str, value: f64, unit: &str, goal: f64, is_met: bool) {
    let verdict = if is_met { "met" } else { "MISSED" };
    show(name, format_args!("{value:.2}{unit}; target {goal}{unit}: {verdict}"));
}

pub fn target(name: &str, value: f64, unit: &str, limit: f64) {
    judge(name, value, unit, limit, value <= limit);
}

pub fn at_least(name: &str, value: f64, unit: &str, least: f64) {
    judge(name, value, unit, least, value >= least);
}

/// A field of `/proc/PID/status`, such as `VmRSS`.
pub fn megabytes(pid: i32, field: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
}

/// Of a process and all that it has started.
pub fn resident_with_children(pid: i32) -> f64 {
    let children =
        fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap_or_default();
    let children = children.split_whitespace().map(|child| child.parse().unwrap());
    megabytes(pid, "VmRSS") + children.map(resident_with_children).sum::<f64>()
}

/// The time that a process's present threads have run.
pub fn cpu_time(pid: i32) -> Duration {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let lines = threads.filter_map(|it| fs::read_to_string(it.path().join("schedstat")).ok());
    Duration::from_nanos(lines.filter_map(|line| line.split(' ').next()?.parse::<u64>().ok()).sum())
}

/// The blocks that a file or a folder takes, as `du` counts them.
pub fn disk_bytes(path: &Path) -> u64 {
    let files = walkdir::WalkDir::new(path).into_iter().flatten();
    files.filter_map(|file| file.metadata().ok()).map(|file| file.blocks() * 512).sum()
}

/// All that has crossed the loopback interface, so nothing else should be using it.
pub fn loopback_bytes() -> f64 {
    fs::read_to_string("/sys/class/net/lo/statistics/tx_bytes").unwrap().trim().parse().unwrap()
}

/// The number in `MALOTE_BENCH_{name}`.
pub fn setting(name: &str, default: usize) -> usize {
    let name = format!("MALOTE_BENCH_{name}");
    env::var(&name)
        .map_or(default, |it| it.parse().unwrap_or_else(|_| panic!("{name} is no number")))
}

/// A checkpoint of a usual size.
pub fn checkpoint(task: &Value, index: usize) -> Value {
    let summary = format!(
        "Step {index}: moved the retry loop into the gateway client, and covered timeouts with a \
         test. "
    )
    .repeat(3);
    json!({
        "taskId": task,
        "summary": summary,
        "nextStep": "Send an idempotency key with each retry, then run the payment tests.",
    })
}

/// Writes `entries` entries: half are checkpoints on `task`, which `agent` holds; the rest are
/// new tasks (one in twenty), messages, and checkpoints on no task.
pub fn fill(agent: &mut Mcp, task: &Value, entries: usize) {
    let call = |index| match index % 20 {
        0 => (
            "create_task",
            json!({
                "title": format!("Task {index}"),
                "description": "What to do, in a sentence.",
            }),
        ),
        1..5 => (
            "send_message",
            json!({ "to": (["*", "claude", "codex"][index % 3]), "body": format!("Note {index}") }),
        ),
        5..10 => ("save_checkpoint", checkpoint(&Value::Null, index)),
        _ => ("save_checkpoint", checkpoint(task, index)),
    };
    call_all(agent, (0..entries).map(call));
}

/// A task that the agent holds.
pub fn claimed_task(agent: &mut Mcp) -> Value {
    let task = agent.create_task("The task in focus");
    agent.call("claim_task", json!({ "taskId": task }));
    task
}

/// Makes calls several at a time, so that they share commits.
pub fn call_all(agent: &mut Mcp, mut calls: impl Iterator<Item = (&'static str, Value)>) {
    // Small enough that the replies fit in a pipe while the requests are being written.
    const AT_ONCE: usize = 20;
    while let batch = Vec::from_iter(calls.by_ref().take(AT_ONCE))
        && !batch.is_empty()
    {
        for (name, arguments) in &batch {
            agent.send("tools/call", json!({ "name": name, "arguments": arguments }));
        }
        for _ in batch {
            let result = &agent.read_message()["result"];
            assert_eq!(result["isError"], false, "{result}");
        }
    }
}

/// Made-up words from a vocabulary of 20,000, each as common as Zipf's law has it.
pub struct Prose(ChaCha8Rng);

impl Prose {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn words(&mut self, count: usize) -> String {
        let mut word = || {
            let rank = 20_000f64.powf(self.0.random()) as usize;
            let syllable = |place: u32| {
                let digit = rank * 7919 / 50usize.pow(place) % 50;
                [b"bdfgklmprt"[digit / 5], b"aeiou"[digit % 5]].map(char::from)
            };
            (0..3).flat_map(syllable).collect::<String>()
        };
        (0..count).map(|_| word()).collect::<Vec<_>>().join(" ")
    }
}
