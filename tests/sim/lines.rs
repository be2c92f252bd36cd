//! Trails over days and weeks.

use serde_json::{Value, json};

use super::{network::Node, world::World};
use crate::support::{column, work::assert_holds};

const DAY: u64 = 24 * 3600;

pub fn linked<const N: usize>(names: [&str; N]) -> (World, [Node; N]) {
    let (mut world, nodes) = World::with(names);
    nodes.iter().for_each(|&node| drop(world.act(node, "link_folder", json!({ "link": "Shop" }))));
    (world, nodes)
}

pub fn report_as(
    world: &mut World,
    node: Node,
    agent: &str,
    session: &str,
    moment: &str,
    mut activity: Value,
) {
    activity["client"] = agent.into();
    activity["session"] = session.into();
    activity["moment"] = moment.into();
    world.ok(node, agent, "record_activity", activity);
}

fn report(world: &mut World, node: Node, session: &str, moment: &str, activity: Value) {
    report_as(world, node, "claude", session, moment, activity);
}

/// Moves the clocks with nobody awake, which is far quicker than living through it.
fn sleep(world: &mut World, days: u64) {
    world.now += days * DAY * 1000;
    world.reunite();
}

#[test]
fn steps_are_batched_and_the_first_request_outlasts_any_amount_of_work() {
    let (mut world, [laptop, vps, desk]) = linked(["laptop", "vps", "desk"]);
    let before = world.entries(laptop);
    report(&mut world, laptop, "1", "request", json!({ "text": "The original request" }));
    for step in 0..1500 {
        report(
            &mut world,
            laptop,
            "1",
            "tool",
            json!({ "ran": { "command": format!("step {step}"), "failed": false } }),
        );
        if step % 100 == 0 {
            report(&mut world, laptop, "1", "request", json!({ "text": format!("go on {step}") }));
        }
        world.pass(1);
    }
    report(&mut world, laptop, "1", "usage_limit", json!({}));
    assert!(
        (120..200).contains(&(world.entries(laptop) - before)),
        "{} entries",
        world.entries(laptop) - before
    );

    let mut from = laptop;
    for next in [vps, desk] {
        world.settle();
        let line = world.ok(from, "a", "list_lines", json!({}))["items"][0]["id"].take();
        world.ok(next, "a", "record_resume", json!({ "lineId": line }));
        report(&mut world, next, "2", "request", json!({ "text": "Continue" }));
        report(&mut world, next, "2", "usage_limit", json!({}));
        from = next;
    }
    assert_holds(&world.brief(desk, "codex"), &["> The original request", "> Continue"]);
    world.settle();
    assert_eq!(
        column(
            &world.ok(laptop, "a", "get_overview", json!({}))["projects"][0]["cutOff"],
            "device"
        ),
        json!(["desk"])
    );
    world.assert_converged();
}

#[test]
fn each_search_finds_the_steps_that_still_waited_for_their_batch() {
    let (mut world, [laptop]) = linked(["laptop"]);
    for word in ["migrations", "fixtures"] {
        let kinds = |world: &mut World| {
            let found = world.ok(laptop, "codex", "search_records", json!({ "query": word }));
            column(&found["items"], "kind")
        };
        assert_eq!(kinds(&mut world), json!([]));
        let ran = json!({ "command": format!("make {word}"), "failed": false });
        report(&mut world, laptop, "1", "tool", json!({ "ran": ran }));
        assert_eq!(kinds(&mut world), json!(["line"]));
    }
}

#[test]
fn a_line_that_says_nothing_goes_silent_and_a_late_goodbye_changes_nothing() {
    let (mut world, [laptop, vps]) = linked(["laptop", "vps"]);
    let line = |world: &mut World| world.ok(vps, "a", "get_line", json!({ "lineId": "laptop" }));
    report(&mut world, laptop, "1", "request", json!({ "text": "Work" }));
    world.pass(5);
    assert_eq!(line(&mut world)["status"], "working");
    world.pass(1000);
    let silent = line(&mut world);
    assert_eq!(silent["status"], "silent");
    world.act(vps, "record_resume", json!({ "lineId": silent["id"] }));
    report(&mut world, laptop, "1", "end", json!({}));
    world.settle();
    assert_eq!(line(&mut world)["resumedBy"]["device"], "vps");
}

#[test]
fn a_trail_expires_everywhere_after_30_days_and_the_last_snapshot_never() {
    let (mut world, [laptop, vps, away]) = linked(["laptop", "vps", "away"]);
    world.cut_power(away);
    let mut snapshots = Vec::new();
    for title in ["One", "Two"] {
        let task = world.add_task(title);
        snapshots.push(world.act(laptop, "take_snapshot", json!({ "taskId": task }))["id"].take());
    }
    report(&mut world, laptop, "1", "request", json!({ "text": "Old words" }));
    report(&mut world, laptop, "1", "usage_limit", json!({}));
    world.settle();
    let seen = |world: &mut World, node| {
        let kept = snapshots
            .iter()
            .map(|id| {
                world.call(node, "a", "get_snapshot_diff", json!({ "snapshotId": id })).is_ok()
            })
            .collect::<Vec<_>>();
        (world.brief(node, "a").contains("Old words"), kept)
    };
    sleep(&mut world, 29);
    assert_eq!(seen(&mut world, vps), (true, vec![true, true]));
    sleep(&mut world, 2);
    world.boot(away);
    sleep(&mut world, 1);
    for node in [laptop, vps, away] {
        assert_eq!(seen(&mut world, node), (false, vec![false, true]));
        assert_eq!(world.ok(node, "a", "get_status", json!({}))["missingTexts"], 0);
    }
    world.assert_converged();
}

#[test]
fn a_retired_line_loses_its_snapshots_everywhere_after_30_days_unless_it_is_opened_again() {
    for (sharing, is_undone) in [("synced", false), ("local", false), ("synced", true)] {
        let (mut world, [laptop, vps]) = linked(["laptop", "vps"]);
        world.act(laptop, "set_capture", json!({ "snapshots": sharing }));
        let taken = world.act(laptop, "take_snapshot", json!({}));
        let holders = if sharing == "synced" { vec![laptop, vps] } else { vec![laptop] };
        let kept = |world: &mut World| {
            let asked = json!({ "snapshotId": taken["id"] });
            let has =
                |&&node: &&Node| world.call(node, "a", "get_snapshot_diff", asked.clone()).is_ok();
            holders.iter().filter(has).count()
        };
        sleep(&mut world, 40);
        let dismisser = holders[holders.len() - 1];
        world.act(dismisser, "dismiss_line", json!({ "lineId": taken["lineId"] }));
        world.settle();
        sleep(&mut world, 29);
        assert_eq!(kept(&mut world), holders.len());
        world.act(laptop, "dismiss_line", json!({ "lineId": taken["lineId"], "undo": is_undone }));
        sleep(&mut world, 2);
        sleep(&mut world, 1);
        assert_eq!(kept(&mut world), if is_undone { 2 } else { 0 }, "{sharing}");
        for node in holders.iter().filter(|_| !is_undone) {
            let blobs = std::fs::read_dir(world.machines[*node].blobs.path()).unwrap();
            assert_eq!(blobs.filter(|file| file.as_ref().unwrap().path().is_file()).count(), 0);
        }
        world.ok(laptop, "a", "verify_store", json!({}));
    }
}

#[test]
fn a_dismissal_does_not_cover_work_that_its_author_had_not_seen() {
    let (mut world, [laptop, vps]) = linked(["laptop", "vps"]);
    report(&mut world, laptop, "1", "request", json!({ "text": "Old" }));
    report(&mut world, laptop, "1", "usage_limit", json!({}));
    world.settle();
    world.act(vps, "pause_sync", json!({ "paused": true }));
    report(&mut world, laptop, "2", "request", json!({ "text": "New" }));
    report(&mut world, laptop, "2", "usage_limit", json!({}));
    world.pass(60);
    world.act(vps, "dismiss_line", json!({ "lineId": "laptop" }));
    world.act(vps, "pause_sync", json!({ "paused": false }));
    world.reunite();
    for node in [laptop, vps] {
        let open = world.ok(node, "a", "list_lines", json!({}));
        assert_eq!(column(&open["items"], "request"), json!(["New"]));
    }
    world.assert_converged();
}

#[test]
fn neither_retries_nor_a_passing_question_hide_what_was_cut_off() {
    let (mut world, [laptop]) = linked(["laptop"]);
    let mut session = |name: &str, request: &str, command: Option<&str>, ending: &str| {
        report(&mut world, laptop, name, "request", json!({ "text": request }));
        report(
            &mut world,
            laptop,
            name,
            "tool",
            json!({ "ran": command.map(|command| json!({ "command": command, "failed": true })) }),
        );
        report(&mut world, laptop, name, ending, json!({}));
        world.pass(60);
        (
            world.brief(laptop, "codex"),
            world.ok(laptop, "a", "list_lines", json!({}))["items"][0].take(),
        )
    };
    session("0", "Long done", Some("old"), "turn_end");
    session("1", "The big job", Some("make test"), "usage_limit");
    (10..50).for_each(|retry| drop(session(&retry.to_string(), "continue", None, "usage_limit")));
    let (brief, line) = session("8", "What time is it?", None, "turn_end");
    assert_holds(&brief, &["CUT OFF", ":\n  > The big job", "$ make test"]);
    assert!(!brief.contains("Long done"));
    assert_eq!(json!([line["status"], line["request"]]), json!(["cut_off", "The big job"]));
    assert_eq!(session("9", "Finish it", Some("make"), "turn_end").1["status"], "waiting");
}

#[test]
fn a_cut_off_outlasts_other_work_for_a_day_and_a_chain_of_successors_lasts_for_weeks() {
    let (mut world, [laptop]) = linked(["laptop"]);
    let mut session = |name: &str, request: &str, file: &str, ending: &str, hours: u64| {
        world.now += hours * 3600 * 1000;
        world.reunite();
        report(&mut world, laptop, name, "request", json!({ "text": request }));
        report(&mut world, laptop, name, "tool", json!({ "files": [format!("/shop/{file}")] }));
        report(&mut world, laptop, name, ending, json!({}));
        let line = world.ok(laptop, "a", "list_lines", json!({}))["items"][0].take();
        json!([line["status"], line["request"]])
    };
    let cut_off = json!(["cut_off", "The big job"]);
    assert_eq!(session("0", "The big job", "0.rs", "usage_limit", 0), cut_off);
    for name in ["1", "2", "3", "4"] {
        assert_eq!(session(name, "continue", &format!("{name}.rs"), "usage_limit", 100), cut_off);
    }
    assert_eq!(session("5", "Fix a typo", "README", "turn_end", 20), cut_off);
    assert_eq!(session("6", "Another", "README", "turn_end", 5), json!(["waiting", "Another"]));
}
