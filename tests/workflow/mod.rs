//! Stages and their gates, the commit guard, the handover files, and live sessions.

mod checks;
mod commit_guard;
mod contracts;
mod gates;
mod handover;
mod live_sessions;
mod stages;
mod unreadable_rules;

use std::{env, path::Path};

use serde_json::Value;

use crate::support::{Device, Ran, column};

/// With the toolchain that built this test on `PATH`, since rustup finds none in a scratch home.
fn run(device: &Device, line: &str) -> Ran {
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().to_owned();
    let rest = env::var_os("PATH").unwrap();
    let path = env::join_paths([toolchain].into_iter().chain(env::split_paths(&rest))).unwrap();
    Ran::of(device.command(&Vec::from_iter(line.split(' '))).env("PATH", path), b"")
}

#[track_caller]
fn passes(device: &Device, line: &str) -> String {
    run(device, line).succeeded().out
}

#[track_caller]
fn blocked(device: &Device, line: &str) -> String {
    let ran = run(device, line);
    assert_eq!(ran.code, 1, "{ran:?}");
    ran.err
}

fn statuses(device: &Device) -> Value {
    column(&device.json(&["workflow", "status"])["stages"], "status")
}
