//! `malote continue` on real transcripts, each repeated until it is long.

use std::{
    env,
    fs::{self, File},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use malote_base::Timestamp;
use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::{
    measure::{setting, show, target},
    support::{Device, samples::Sample, transcripts::ClaudeSession},
};

const SESSION: &str = "long";
const SECONDS_A_MEGABYTE: f64 = 0.03;
/// What the samples have in the place of files' contents, edits and reasoning.
const REMOVED: &str = r#""(removed)""#;
/// How many times as large their originals were.
const ORIGINAL_SIZE: usize = 3;
const FILLER: &str = r#"    let total = items.iter().map(|item| item.price(\"eur\")).sum();\n"#;

fn padded(records: Vec<String>) -> Vec<String> {
    let bytes: usize = records.iter().map(String::len).sum();
    let gaps: usize = records.iter().map(|record| record.matches(REMOVED).count()).sum();
    let lines = bytes * (ORIGINAL_SIZE - 1) / gaps.max(1) / FILLER.len();
    let filler = format!("\"{}\"", FILLER.repeat(lines));
    records.iter().map(|record| record.replace(REMOVED, &filler)).collect()
}

fn path_of(device: &Device, sample: &Sample) -> PathBuf {
    let rollout = format!(".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{SESSION}.jsonl");
    match sample.client() {
        "codex" => device.scratch.path().join(rollout),
        _ => ClaudeSession::new(device, SESSION).path,
    }
}

/// Each round has ids of its own, and the last ends an hour ago.
fn write_repeated(path: &Path, records: &[String], bytes: usize) {
    let id = r#""(?:\w*[uU]uid|call_id|tool_use_id|turn_id|id)": ?"[^"]{12,}"#;
    let varied = Regex::new(&format!(r#"({id})|"timestamp": ?"[^"]+""#)).unwrap();
    let end = Timestamp::now() - Duration::from_secs(3600);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = BufWriter::new(File::create(path).unwrap());
    let mut written = 0;
    let rounds = (0..).flat_map(|round| records.iter().map(move |record| (round, record)));
    for (round, record) in rounds.filter(|(round, it)| *round == 0 || !it.contains("session_meta"))
    {
        let Some(left) = bytes.checked_sub(written) else { break };
        let at = json!(end - Duration::from_millis(left as u64 / 10));
        let line = varied.replace_all(record, |found: &Captures<'_>| match found.get(1) {
            Some(id) => format!("{}-{round}", id.as_str()),
            None => format!(r#""timestamp":{at}"#),
        });
        writeln!(file, "{line}").unwrap();
        written += line.len() + 1;
    }
    file.into_inner().unwrap().sync_all().unwrap();
}

/// With no node and no project.
fn take_up(sample: &Sample, is_padded: bool, bytes: usize) -> Duration {
    let laptop = Device::new("laptop");
    laptop.make_repository();
    let mut records = sample.records(&laptop.folder).all;
    if sample.client() == "codex" {
        let mut header: Value = serde_json::from_str(&records[0]).unwrap();
        header["payload"]["id"] = SESSION.into();
        // One sample is a sub-agent's, which nobody takes up.
        header["payload"]["source"] = "cli".into();
        records[0] = header.to_string();
    }
    let records = if is_padded { padded(records) } else { records };
    write_repeated(&path_of(&laptop, sample), &records, bytes);

    let started = Instant::now();
    let taken = laptop.json(&["continue", "codex", "--no-open", "--from", SESSION]);
    let took = started.elapsed();
    assert_eq!(taken["sessionId"], SESSION, "{}: {taken}", sample.name);
    took
}

pub fn run() {
    let folder = env::var_os("MALOTE_TEST_SAMPLES").expect("this needs MALOTE_TEST_SAMPLES");
    let mut samples = Sample::all(&Path::new(&folder).join("transcripts"));
    samples.retain(|sample| sample.name.ends_with(".jsonl"));
    let megabytes = setting("MEGABYTES", 100);
    for (name, is_padded) in [("at their original density", true), ("with no bulk", false)] {
        let time = |it: &Sample| take_up(it, is_padded, megabytes * 1_000_000).as_secs_f64();
        let mut times = Vec::from_iter(samples.iter().map(|it| (time(it), &it.name)));
        times.sort_by(|one, other| one.0.total_cmp(&other.0));
        let limit = megabytes as f64 * SECONDS_A_MEGABYTE;
        let in_time = times.partition_point(|&(took, _)| took <= limit);
        show(name, format_args!("{in_time} of {} in time, at {megabytes} MB", times.len()));
        target("  the median", times[times.len() / 2].0, " s", limit);
        let (took, slowest) = times[times.len() - 1];
        target(&format!("  the slowest, {slowest}"), took, " s", limit);
    }
}
