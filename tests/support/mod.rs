//! Devices made of the built binary, each in a scratch folder and on loopback.

pub mod archives;
mod device;
pub mod embeddings;
pub mod fixtures;
mod http;
mod mcp;
pub mod records;
pub mod root;
pub mod samples;
mod socket;
mod store;
mod terminal;
mod tour;
pub mod transcripts;
pub mod work;

use std::{
    env,
    io::Write,
    ops::Range,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

pub use device::{Device, Ran};
pub use http::{Answer, Http};
use malote_base::BestEffort;
pub use mcp::Mcp;
use serde_json::Value;
pub use store::store_of;
pub use terminal::Terminal;
pub use tour::{Tour, has, is, with};

/// Long, since tests share few cores; only a failure waits this out.
const PATIENCE: Duration = Duration::from_secs(60);
const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Malote's own sources. It is found at run time, since checkouts may share a build folder.
pub fn checkout() -> PathBuf {
    std::fs::canonicalize("..").unwrap()
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    let mut asked = started;
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "it never happened that {what}");
        // A question that starts a process would otherwise take a core from the other tests.
        thread::sleep((asked.elapsed() * 3).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        asked = Instant::now();
    }
}

#[track_caller]
pub fn git(folder: &Path, arguments: &[&str]) -> String {
    // With the whole path it is spawned. By its name, this large process would be forked first.
    static GIT: LazyLock<PathBuf> = LazyLock::new(|| which::which("git").unwrap());
    let mut git = Command::new(&*GIT);
    git.env_clear()
        .envs(env::var_os("PATH").map(|path| ("PATH", path)))
        .env("GIT_CONFIG_NOSYSTEM", "1");
    let output = git
        .current_dir(folder)
        .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
        .args(["-c", "maintenance.auto=false"])
        .args(arguments)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "git {arguments:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

/// One field of each item of a list.
#[track_caller]
pub fn column(items: &Value, field: &str) -> Value {
    list(items).iter().map(|item| item[field].clone()).collect()
}

/// Devices with clones of one repository, each in its project and paired with the first.
pub fn paired<const N: usize>(names: [&str; N]) -> [Device; N] {
    let devices = names.map(Device::new);
    devices[0].make_repository();
    for device in &devices[1..] {
        device.clone_from_device(&devices[0]);
    }
    for device in &devices {
        device.json(&["init"]);
    }
    for device in &devices[1..] {
        device.join(&devices[0]);
    }
    devices
}

/// Bytes that no file system or network can shorten.
pub fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new().finalize_xof().fill(&mut bytes);
    bytes
}

fn is_full_run() -> bool {
    env::var_os("MALOTE_TEST_ALL").is_some()
}

/// The size of a bulk test: the second with `MALOTE_TEST_ALL`, and otherwise the first.
pub fn quick_or_full<T>(quick: T, full: T) -> T {
    if is_full_run() { full } else { quick }
}

/// Every case with `MALOTE_TEST_ALL`, and otherwise the first of each `stride`.
pub fn one_in<T>(stride: usize, cases: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    cases.into_iter().step_by(quick_or_full(stride, 1))
}

/// Whether a test must be skipped for want of something, which `MALOTE_TEST_ALL` forbids.
pub fn lacks(what: &str, available: bool) -> bool {
    assert!(available || !is_full_run(), "this test needs {what}");
    if !available {
        // Straight to the terminal, past the test harness.
        let test = thread::current().name().unwrap_or_default().to_owned();
        writeln!(std::io::stderr(), "skipped {test}: it needs {what}").best_effort();
    }
    !available
}

/// The seeds that a variable names, such as `0..300`, or else the default ones.
pub fn seeds_in(variable: &str, default: Range<u64>) -> Range<u64> {
    let Ok(range) = env::var(variable) else { return default };
    let (first, end) =
        range.split_once("..").unwrap_or_else(|| panic!("{variable} is like 0..300"));
    first.parse().unwrap()..end.parse().unwrap()
}
