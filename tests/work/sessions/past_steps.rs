//! Steps that are read from a transcript, long after they were taken or for a second time.

use serde_json::{Value, json};

use super::{
    Agent, RECEIPTS, REFUNDS, carry_on, claude, codex, devices, line, now, standing, steps, story,
    sync,
};
use crate::support::{column, text, work::assert_holds};

const HOUR: u64 = 3600;

fn said(words: &str) -> Value {
    json!({ "text": words })
}

/// A session that was asked, edited a file, and met its limit so long ago.
fn old_session(agent: Agent<'_>, seconds_ago: u64) -> Vec<Value> {
    let edit = json!({ "files": [agent.device.folder.join("pay.rs")] });
    vec![
        agent.step(seconds_ago + 30, "request", said(REFUNDS)),
        agent.step(seconds_ago + 20, "tool", edit),
        agent.step(seconds_ago + 10, "remark", said("Now the test.")),
        agent.step(seconds_ago, "usage_limit", json!({})),
    ]
}

#[test]
fn an_old_session_shows_when_it_stopped_and_is_not_working() {
    let [laptop] = devices(["laptop"]);
    let agent = claude(&laptop, "old");
    let all = old_session(agent, 3 * HOUR);
    agent.record(&all[..3], true);
    assert_eq!(standing(&laptop), ["silent", REFUNDS]);
    agent.record(&all[3..], false);
    laptop.json(&["snapshot"]);

    assert_eq!(standing(&laptop), ["cut_off", REFUNDS]);
    assert_eq!(line(&laptop, "main")["updatedAt"], all[3]["at"]);
    for shown in [laptop.run(&["lines"]).out, laptop.run(&["now"]).out, laptop.brief()] {
        assert_holds(&shown, &["3 h ago"]);
    }
    assert_eq!(laptop.call("get_recording_status", json!({}))["clients"], json!([]));
}

#[test]
fn past_steps_release_no_lease_and_cause_no_notice() {
    let [laptop] = devices(["laptop"]);
    let task = laptop.json(&["task", "add", "Work"])["id"].take();
    laptop.json(&["--agent", "claude-code", "task", "claim", text(&task)]);
    let agent = claude(&laptop, "old");
    let mut all = vec![agent.step(3 * HOUR, "start", json!({}))];
    all.extend(old_session(agent, 2 * HOUR));
    all.push(agent.step(HOUR + 9, "compaction", said("So far, refunds.")));
    all.push(agent.step(HOUR + 5, "request", said("continue")));
    all.push(agent.step(HOUR, "usage_limit", json!({ "listening": true })));
    assert!(agent.record(&all, true)["context"].is_null());

    assert_eq!(laptop.call("get_task", json!({ "taskId": task }))["status"], "in_progress");
    assert!(line(&laptop, "main")["taskId"].is_null());
    assert_eq!(codex(&laptop, "other").edit("pay.rs") + &agent.read(), "");
}

#[test]
fn an_old_session_does_not_outrank_newer_work_here_or_elsewhere() {
    let [laptop, desk, vps] = devices(["laptop", "desk", "vps"]);
    claude(&desk, "newer").is_cut_off(RECEIPTS, "print.rs");
    sync(&[&desk, &laptop]);
    let recent = claude(&laptop, "recent");
    recent.edit("notes.md");
    recent.reply("Noted.");
    let old = claude(&laptop, "older");
    old.record(&old_session(old, 2 * HOUR), true);
    assert_eq!(standing(&laptop)[0], "waiting");
    assert_eq!(now(&laptop, "cutOff"), [RECEIPTS]);
    assert_eq!(line(&laptop, "older")["session"]["isOvertaken"], true);

    let old = claude(&vps, "old");
    sync(&[&laptop, &vps]);
    old.record(&old_session(old, HOUR), true);
    let lines = vps.json(&["lines"]);
    assert_eq!(column(&lines["items"], "device"), json!(["laptop", "desk", "vps"]));
    assert_eq!(now(&vps, "cutOff"), [RECEIPTS, REFUNDS]);
    sync(&[&vps, &laptop, &desk]);
    assert_eq!(carry_on(&desk, &[])["device"], "desk");
}

#[test]
fn a_step_is_recorded_once_however_often_it_is_sent() {
    let [laptop] = devices(["laptop"]);
    let agent = claude(&laptop, "one");
    let all = old_session(agent, 60);
    agent.record(&all[..2], true);
    agent.record(&all[..2], false);
    laptop.json(&["node", "stop"]);
    agent.record(&all[..3], false);
    agent.record(&all[..1], true);
    agent.record(&all[1..], false);
    let once = [&format!("request {REFUNDS}"), "edit pay.rs", "remark Now the test.", "cut_off"];
    assert_eq!(story(&laptop), once);
}

#[test]
fn a_reading_from_the_start_adds_only_what_the_hooks_had_not_reported() {
    let [laptop] = devices(["laptop"]);
    let agent = claude(&laptop, "one");
    let mut all = vec![agent.step(0, "request", said(REFUNDS))];
    agent.ask(REFUNDS);
    agent.run("make");
    // The client writes a tool's result only after its hook has run.
    all.push(agent.step(0, "tool", json!({ "ran": { "command": "make" } })));
    all.push(agent.step(0, "remark", said("It builds.")));
    agent.record(&all, true);
    assert_eq!(
        story(&laptop),
        [&format!("request {REFUNDS}"), "command make", "remark It builds."]
    );
}

#[test]
fn last_words_are_one_reply_and_a_late_remark_wakes_nobody() {
    let [laptop] = devices(["laptop"]);
    let agent = claude(&laptop, "one");
    let remark = |words: &str| agent.record(&[agent.step(0, "remark", said(words))], false);
    agent.ask("First");
    remark("One");
    agent.reply("One");
    agent.ask("Second");
    agent.reply("Two");
    remark("Two");
    assert_eq!(standing(&laptop)[0], "waiting");
    assert_eq!(story(&laptop), ["request First", "reply One", "request Second", "reply Two"]);
    agent.ask("Third");
    agent.hit_limit();
    remark("Three");
    assert_eq!(standing(&laptop)[0], "cut_off");
    assert_eq!(story(&laptop).pop().unwrap(), "remark Three");
}

#[test]
fn each_kind_of_step_is_masked_keeps_its_end_and_obeys_capture() {
    const SECRET: &str = "DB_PASSWORD=hunter2";
    let long = format!("{SECRET}\n{}The end.", "Many words in a row. ".repeat(900));
    let cases = [
        ("output", "request plan remark summary answer delegation"),
        ("requests", "plan remark delegation"),
        ("replies", "request plan answer"),
        ("plans", "request remark summary answer delegation"),
    ];
    for (off, kinds) in cases {
        let [laptop] = devices(["laptop"]);
        laptop.json(&["capture", off, "off"]);
        let agent = claude(&laptop, SECRET);
        let answers = json!({ "answers": [{ "question": SECRET, "answer": long }] });
        let delegation = json!({ "delegation": { "id": SECRET, "asked": SECRET, "found": long } });
        let mut all = vec![
            agent.step(9, "request", said(&long)),
            agent.step(8, "tool", said(&long)),
            agent.step(7, "remark", said(&long)),
            agent.step(6, "compaction", said(&long)),
            agent.step(5, "tool", answers),
            agent.step(4, "tool", delegation),
        ];
        all.iter_mut().for_each(|step| step["branch"] = SECRET.into());
        let call = json!({ "steps": all });
        laptop.call("record_session", call);

        let kept = steps(&laptop);
        assert_eq!(Vec::from_iter(kept.iter().map(|step| text(&step["kind"]))).join(" "), kinds);
        for words in kept.iter().map(|step| text(&step["text"])) {
            assert!(words.starts_with("DB_PASSWORD=***") && words.ends_with("The end."), "{words}");
            assert!(words.len() < 8100);
        }
        laptop.json(&["node", "stop"]);
        assert!(laptop.traces(&["hunter2"]).is_empty());
    }
}

#[test]
fn a_long_session_takes_few_entries_and_keeps_its_first_request() {
    let [laptop] = devices(["laptop"]);
    let agent = claude(&laptop, "long");
    let before = laptop.entries();
    let step = |number: u64| match number % 4 {
        0 => agent.step(HOUR - number, "request", said(&format!("Request {number}"))),
        1 => agent.step(HOUR - number, "tool", json!({ "ran": { "command": "make" } })),
        2 => agent.step(HOUR - number, "usage_limit", json!({})),
        _ => agent.step(HOUR - number, "turn_end", said(&format!("Reply {number}"))),
    };
    for first in [0, 1000] {
        let steps = Vec::from_iter((first..first + 1000).map(step));
        laptop.call("record_session", json!({ "steps": steps, "fromStart": first == 0 }));
    }
    assert_eq!(standing(&laptop), ["ended", "Request 0"]);
    assert_eq!(steps(&laptop).len(), 2000);
    assert!(laptop.entries() - before < 30);
}
