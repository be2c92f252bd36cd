//! A store whose files were changed says so, serves nothing false, and is repaired.

mod journal;
mod pages;
mod repairs;

use std::{fs, path::PathBuf};

use serde_json::{Value, json};

use crate::support::{Device, Ran, eventually, text};

const DATABASE: &str = "malote.redb";
const JOURNAL: &str = "malote.journal";
const PAGE: usize = 4096;

fn title(number: usize) -> String {
    format!("Task number {number:02} of the shop")
}

fn titles(numbers: impl IntoIterator<Item = usize>) -> Value {
    numbers.into_iter().map(title).collect()
}

fn add_tasks(device: &Device, numbers: impl IntoIterator<Item = usize>) {
    let mut agent = device.mcp("claude");
    numbers.into_iter().for_each(|number| drop(agent.create_task(&title(number))));
}

fn stop(device: &Device) {
    device.json(&["node", "stop"]);
}

/// Its journal's old records would give a repair a second copy of what a test damages.
fn stop_and_empty_journal(device: &Device) {
    stop(device);
    edit(device, JOURNAL, Vec::clear);
}

fn edit(device: &Device, file: &str, change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = fs::read(device.home.join(file)).unwrap();
    change(&mut bytes);
    fs::write(device.home.join(file), &bytes).unwrap();
    bytes
}

/// Writes over every copy of some bytes.
fn replace(bytes: &mut [u8], old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) {
    let places: Vec<_> = memchr::memmem::find_iter(bytes, &old).collect();
    assert!(!places.is_empty());
    places
        .into_iter()
        .for_each(|at| bytes[at..][..new.as_ref().len()].copy_from_slice(new.as_ref()));
}

fn wipe_pages_with(database: &mut [u8], words: &str) {
    let has_them = |page: &&mut [u8]| memchr::memmem::find(page, words.as_bytes()).is_some();
    assert!(database.chunks_mut(PAGE).filter(has_them).map(|page| page.fill(0)).count() > 0);
}

#[track_caller]
fn assert_names_repair(ran: &Ran) {
    let error = ran.error();
    let says_so = text(&error["message"]).contains("the store is damaged");
    assert!(says_so && text(&error["hint"]).contains("`malote repair`"), "{error}");
}

#[track_caller]
fn assert_damaged(device: &Device) {
    assert_names_repair(&device.run(&["--json", "verify"]));
    let doctor = device.run(&["doctor"]);
    assert!(doctor.code == 1 && doctor.out.contains("`malote repair`"), "{doctor:?}");
}

/// Returns the report of a repair after which the store is sound.
#[track_caller]
fn repair(device: &Device) -> Value {
    let report = device.json(&["repair"]);
    assert_eq!(report["missing"], json!([]), "{report}");
    device.json(&["verify"]);
    report
}

fn set_aside(report: &Value, file: &str) -> Vec<u8> {
    fs::read(PathBuf::from(text(&report["setAside"])).join(file)).unwrap()
}

/// Runs `write`, and kills the node while the journal has the only copy of that.
fn crash_after(device: &Device, write: impl FnOnce()) {
    let pid = rustix::process::Pid::from_raw(device.pid()).unwrap();
    write();
    rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
    eventually("the node was gone", || !device.has_node());
}
