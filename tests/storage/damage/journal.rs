//! Damage to the journal.

use std::{fs, ops::Range};

use serde_json::json;

use super::{
    DATABASE, JOURNAL, add_tasks, assert_damaged, assert_names_repair, crash_after, edit, repair,
    set_aside, stop, titles,
};
use crate::support::{Device, eventually};

const HEADER: usize = 36;

/// Up to the mark, whose length is zero.
fn records(journal: &[u8]) -> Vec<Range<usize>> {
    let after = |start: usize| {
        let length = u32::from_be_bytes(*journal[start..].first_chunk()?) as usize;
        (length > 0).then_some(start..start + HEADER + length)
    };
    std::iter::successors(after(0), |last| after(last.end)).collect()
}

/// The files of a node that was killed with tasks 1 to 30 in its journal.
struct Crash {
    files: [(&'static str, Vec<u8>); 3],
    /// Of each task.
    records: Vec<Range<usize>>,
}

impl Crash {
    fn of(device: &Device) -> Self {
        stop(device);
        let read = || {
            [DATABASE, JOURNAL, "malote.spare"]
                .map(|name| (name, fs::read(device.home.join(name)).unwrap()))
        };
        let mut crash = Self { files: read(), records: Vec::new() };
        // On a busy machine, a quiet second can come between two writes, and empty the journal.
        eventually("the journal had every task", || {
            crash.put_back(device, |_| ());
            crash_after(device, || add_tasks(device, 1..=30));
            let files = read();
            let journal = &files[1].1;
            let has_task = |at: &Range<usize>| {
                memchr::memmem::find(&journal[at.clone()], b"Task number").is_some()
            };
            let records: Vec<_> = records(journal).into_iter().filter(has_task).collect();
            records.len() == 30 && {
                crash = Self { files, records };
                true
            }
        });
        crash
    }

    fn put_back(&self, device: &Device, change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
        stop(device);
        self.files
            .iter()
            .for_each(|(name, bytes)| fs::write(device.home.join(name), bytes).unwrap());
        edit(device, JOURNAL, change)
    }

    fn task(&self, number: usize) -> Range<usize> {
        self.records[number - 1].clone()
    }
}

#[test]
fn one_flipped_bit_in_any_part_of_a_record_costs_nothing_and_is_reported() {
    let laptop = Device::with_project("laptop");
    let crash = Crash::of(&laptop);
    let sixth = crash.task(6);
    let last = crash.task(30);
    let [length, seal, body] = [2, 20, 300].map(|offset| sixth.start + offset);
    for at in [sixth.start, length, seal, body, last.end - 1] {
        crash.put_back(&laptop, |journal| journal[at] ^= 4);
        assert_eq!(laptop.titles(), titles(1..=30), "at {at}");
        stop(&laptop);
        assert_damaged(&laptop);
    }
    assert_eq!(repair(&laptop)["lost"], json!([]));
    assert_eq!(laptop.titles(), titles(1..=30));
}

#[test]
fn a_record_that_is_beyond_mending_is_named_as_lost_and_those_after_it_are_kept() {
    let laptop = Device::with_project("laptop");
    let crash = Crash::of(&laptop);
    // With no mark, as after a power cut or an earlier version.
    for has_mark in [true, false] {
        let damaged = crash.put_back(&laptop, |journal| {
            journal[crash.task(6)].fill(0);
            if !has_mark {
                journal[crash.task(30).end..].fill(0);
            }
        });
        assert_names_repair(&laptop.run(&["--json", "task", "list"]));
        assert_damaged(&laptop);
        let report = repair(&laptop);
        assert_eq!(report["lost"], json!(["at least 1 entry of project shop"]));
        assert!(set_aside(&report, JOURNAL) == damaged);
        assert_eq!(laptop.titles(), titles((1..=30).filter(|&number| number != 6)));
        assert!(laptop.run(&["doctor"]).out.contains("it lost at least 1 entry of project shop"));
    }
}

#[test]
fn a_torn_end_is_no_damage_and_a_changed_or_cut_end_is() {
    let laptop = Device::with_project("laptop");
    let crash = Crash::of(&laptop);
    let last = crash.task(30);
    crash.put_back(&laptop, |journal| journal[last.start + 100..].fill(0));
    assert_eq!(laptop.titles(), titles(1..=29));
    laptop.json(&["verify"]);

    crash.put_back(&laptop, |journal| journal[last.start + 100..last.end].fill(0));
    assert_damaged(&laptop);
    crash.put_back(&laptop, |journal| journal.truncate(crash.task(16).start + 50));
    assert_damaged(&laptop);
    assert_eq!(repair(&laptop)["mayHaveLostMore"], true);
    assert_eq!(laptop.titles(), titles(1..=15));
}
