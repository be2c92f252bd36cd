//! What two devices that are apart can do to one document, decision, idea, card or task.

use serde_json::{Value, json};

use super::{
    merges::{only_conflict, resolve},
    world::World,
};
use crate::support::{column, list, text};

const BODY: &str = "one\ntwo\nthree\nfour\nfive";

pub fn two() -> World {
    World::with(["laptop", "vps"]).0
}

/// The laptop makes its call, and a second later the VPS, with no word between them.
pub fn apart(world: &mut World, calls: [(&str, Value); 2]) -> [Value; 2] {
    world.separate(0, 1);
    let mut node = 0..;
    let results =
        calls.map(|(operation, arguments)| world.act(node.next().unwrap(), operation, arguments));
    world.reunite();
    world.assert_converged();
    results
}

/// What both devices give for a read.
#[track_caller]
pub fn both(world: &mut World, operation: &str, arguments: Value) -> Value {
    let [here, there] = [0, 1].map(|node| world.ok(node, "reader", operation, arguments.clone()));
    assert_eq!(here, there);
    here
}

pub fn assert_no_conflict(world: &mut World) {
    assert_eq!(both(world, "list_conflicts", json!({}))["items"], json!([]));
}

fn accepted(world: &mut World) -> Value {
    let id =
        world.act(0, "propose_decision", json!({ "title": "Use Postgres", "body": "For orders" }))
            ["id"]
            .take();
    world.act(0, "accept_decision", json!({ "decisionId": id }))["id"].take()
}

#[test]
fn two_revisions_of_a_document_merge_into_one_written_revision_or_conflict() {
    let world = &mut two();
    let id = world.act(0, "create_content", json!({ "title": "Spec", "body": BODY }))["item"]["id"]
        .take();
    let revise =
        |from, to| ("revise_content", json!({ "itemId": id, "body": BODY.replace(from, to) }));
    let [left, right] = apart(world, [revise("one", "ONE"), revise("five", "FIVE")]);
    let document = both(world, "get_content", json!({ "itemId": id }));
    assert_eq!(document["revision"]["body"], "ONE\ntwo\nthree\nfour\nFIVE");
    assert_eq!(column(&document["revisions"], "revision"), json!([1, 2, 2, 3]));
    assert!(
        [left, right]
            .iter()
            .all(|side| list(&document["revision"]["parentIds"]).contains(&side["revision"]["id"]))
    );
    assert_no_conflict(world);

    apart(world, [revise("three", "laptop"), revise("three", "vps")]);
    let conflict = only_conflict(world);
    assert_eq!((&conflict["kind"], &conflict["entityId"]), (&json!("revision"), &id));
    assert!(
        text(&both(world, "get_content", json!({ "itemId": id }))["revision"]["body"])
            .contains("vps")
    );
    resolve(world, &conflict, Some(0));
    let document = both(world, "get_content", json!({ "itemId": id }));
    assert_eq!(
        (text(&document["revision"]["body"]), list(&document["revisions"]).len()),
        ("one\ntwo\nlaptop\nfour\nfive", 7)
    );
}

const DEVICES: usize = 4;

/// A document with a line for each device.
fn body(changed: &[usize]) -> String {
    let line = |node| if changed.contains(&node) { "new" } else { "old" };
    Vec::from_iter((0..DEVICES).map(|node| format!("{node} {}\nbetween", line(node)))).join("\n")
}

#[test]
fn two_merges_are_merged_though_every_device_stopped_while_they_waited() {
    let (mut world, nodes) = World::with(["laptop", "vps", "desktop", "builder"]);
    let created = world.act(0, "create_content", json!({ "title": "Spec", "body": body(&[]) }));
    let item = &created["item"]["id"];
    let shown = |world: &mut World| {
        world.ok(0, "reader", "get_content", json!({ "itemId": item }))["revision"]["body"].take()
    };
    world.reunite();
    for [a, b] in [[0, 2], [0, 3], [1, 2], [1, 3]] {
        world.separate(a, b);
    }
    for node in nodes {
        let revision = json!({ "itemId": item, "body": body(&[node]) });
        world.begin(node, "claude", "revise_content", revision, None);
    }
    world.settle();
    let apart = world.entries(0);
    world.network.mend();
    while world.entries(0) == apart {
        world.pass(1);
    }
    world.settle();
    assert_ne!(shown(&mut world), body(&nodes));
    nodes.into_iter().for_each(|node| world.cut_power(node));
    nodes.into_iter().for_each(|node| world.boot(node));
    world.pass(20);
    assert_eq!(shown(&mut world), body(&nodes));
}

#[test]
fn revisions_from_many_devices_merge_into_one_and_then_nobody_writes() {
    for longest_delay in [2, 30, 100, 300] {
        let (mut world, nodes) = World::with(["laptop", "vps", "desktop", "builder"]);
        let created = world.act(0, "create_content", json!({ "title": "Spec", "body": body(&[]) }));
        let item = &created["item"]["id"];
        world.reunite();
        world.network.longest_delay = longest_delay;
        // Each writes before it can have heard of another.
        for node in nodes {
            let revision = json!({ "itemId": item, "body": body(&[node]) });
            world.begin(node, "claude", "revise_content", revision, None);
        }
        world.pass(20);
        let entries = world.entries(0);
        world.pass(20);
        assert_eq!(nodes.map(|node| world.entries(node)), [entries; DEVICES]);
        let document = world.ok(0, "reader", "get_content", json!({ "itemId": item }));
        assert_eq!(document["revision"]["body"], body(&nodes));
        assert!(list(&document["revisions"]).len() < 30, "{document:#}");
        assert_no_conflict(&mut world);
        world.assert_converged();
    }
}

#[test]
fn two_revisions_of_the_charter_merge_by_part_or_conflict() {
    let world = &mut two();
    let set = |part: &str, words: &str| ("set_charter", json!({ part: words }));
    apart(world, [set("scope", "Beans"), set("risks", "Frost")]);
    let charter = both(world, "get_charter", json!({}));
    assert_eq!(
        ["body", "scope", "risks"].map(|part| text(&charter[part])),
        ["Sell coffee", "Beans", "Frost"]
    );
    assert_no_conflict(world);

    apart(world, [set("body", "Sell tea"), set("body", "Sell cocoa")]);
    let conflict = only_conflict(world);
    resolve(world, &conflict, Some(0));
    assert_eq!(both(world, "get_charter", json!({}))["body"], "Sell tea");
    assert_eq!(world.ok(1, "reader", "list_projects", json!({}))[0]["objective"], "Sell tea");
}

#[test]
fn an_approval_granted_twice_makes_one_revision_and_one_granted_and_refused_stays_granted() {
    let world = &mut two();
    let ask = |world: &mut World, body| {
        json!({
            "approvalId": world.act(0, "save_charter", json!({ "body": body }))["approval"]["id"]
        })
    };
    let first = ask(world, "Sell tea");
    apart(world, [("approve_approval", first.clone()), ("approve_approval", first)]);
    assert_eq!(both(world, "get_charter_history", json!({}))["total"], 2);
    assert_no_conflict(world);

    let second = ask(world, "Sell cocoa");
    apart(world, [("approve_approval", second.clone()), ("reject_approval", second.clone())]);
    assert_eq!(both(world, "get_approval", second)["status"], "approved");
    assert_eq!(both(world, "get_charter", json!({}))["body"], "Sell cocoa");
    let conflict = only_conflict(world);
    resolve(world, &conflict, None);
}

#[test]
fn a_decision_accepted_here_and_revoked_there_is_revoked_until_someone_chooses() {
    let world = &mut two();
    let target = json!({
        "decisionId": world.act(
            0,
            "propose_decision",
            json!({ "title": "Use Postgres", "body": "For orders" }),
        )["id"]
    });
    world.separate(0, 1);
    world.act(0, "accept_decision", target.clone());
    apart(world, [("revoke_decision", target.clone()), ("accept_decision", target.clone())]);
    assert_eq!(both(world, "get_decision", target.clone())["status"], "revoked");
    let conflict = only_conflict(world);
    let keep =
        list(&conflict["versions"]).iter().position(|version| version["value"] == "accepted");
    resolve(world, &conflict, Some(keep.unwrap()));
    assert_eq!(column(&both(world, "get_decisions", json!({})), "title"), json!(["Use Postgres"]));
    assert_eq!(
        column(&both(world, "get_decision_timeline", target)["events"], "transition"),
        json!(["proposed", "accepted", "revoked", "accepted", "settled"])
    );
}

#[test]
fn a_decision_superseded_twice_keeps_both_successors_until_one_is_chosen() {
    let world = &mut two();
    let old = accepted(world);
    let by =
        |title| ("supersede_decision", json!({ "decisionId": old, "title": title, "body": title }));
    let [kept, _] = apart(world, [by("SQLite"), by("MariaDB")]);
    assert_eq!(
        column(&both(world, "get_decisions", json!({})), "title"),
        json!(["SQLite", "MariaDB"])
    );
    assert_eq!(
        world.ok(0, "reader", "detect_decision_conflicts", json!({}))["conflicts"][0]["type"],
        "unresolved_supersession"
    );
    let conflict = only_conflict(world);
    resolve(world, &conflict, Some(0));
    let all = both(world, "get_decisions", json!({ "includeHistory": true }));
    assert_eq!(
        (column(&all, "status"), column(&all, "supersededById")),
        (json!(["superseded", "accepted", "superseded"]), json!([kept["id"], null, kept["id"]]))
    );
    assert_eq!(world.ok(0, "reader", "detect_decision_conflicts", json!({}))["conflictCount"], 0);
}

#[test]
fn a_blocker_resolved_here_and_reopened_there_stays_open() {
    let world = &mut two();
    let target = json!({
        "blockerId": world.act(
            0,
            "open_blocker",
            json!({ "title": "No key", "body": "Ask" }),
        )["id"],
        "note": "Why",
    });
    apart(world, [("resolve_blocker", target.clone()), ("resolve_blocker", target.clone())]);
    assert_no_conflict(world);
    world.act(0, "reopen_blocker", target.clone());
    world.act(0, "mitigate_blocker", target.clone());
    apart(world, [("reopen_blocker", target.clone()), ("resolve_blocker", target.clone())]);
    assert_eq!(
        (both(world, "get_blocker", target)["status"].take(), only_conflict(world)["kind"].take()),
        (json!("open"), json!("status"))
    );
}

#[test]
fn an_idea_promoted_twice_is_one_task_and_a_promotion_beats_an_archiving() {
    let world = &mut two();
    let idea = |world: &mut World| {
        json!({
            "itemId": world.act(
                0,
                "create_backlog_item",
                json!({ "title": "Gift cards", "description": "For December", "priority": "high" }),
            )["id"]
        })
    };
    let first = idea(world);
    let [here, there] =
        apart(world, [("promote_backlog_item", first.clone()), ("promote_backlog_item", first)]);
    assert_eq!(here["task"]["id"], there["task"]["id"]);
    assert_eq!(
        column(&both(world, "list_tasks", json!({}))["items"], "description"),
        json!(["For December"])
    );
    assert_no_conflict(world);

    let second = idea(world);
    apart(world, [("promote_backlog_item", second.clone()), ("archive_backlog_item", second)]);
    assert_eq!(
        column(&both(world, "get_backlog", json!({ "includeClosed": true })), "stage"),
        json!(["promoted", "promoted"])
    );
    let conflict = only_conflict(world);
    resolve(world, &conflict, None);
}

#[test]
fn a_card_moved_to_two_columns_is_in_one_and_an_edit_outlives_a_deletion() {
    let world = &mut two();
    let card = world.act(0, "create_board_card", json!({ "title": "Logo" }))["id"].take();
    let to = |column| ("move_board_card", json!({ "cardId": card, "column": column }));
    let columns =
        |world: &mut World| column(&both(world, "get_board", json!({}))["cards"], "column");
    apart(world, [to("testing"), to("blocked")]);
    assert_eq!(columns(world), json!(["blocked"]));
    let conflict = only_conflict(world);
    assert_eq!(column(&conflict["versions"], "value"), json!(["testing", "blocked"]));
    resolve(world, &conflict, Some(0));
    assert_eq!(columns(world), json!(["testing"]));

    apart(
        world,
        [
            ("update_board_card", json!({ "cardId": card, "title": "New logo" })),
            ("delete_board_card", json!({ "cardId": card })),
        ],
    );
    assert_eq!(column(&both(world, "get_board", json!({}))["cards"], "title"), json!(["New logo"]));
    world.act(1, "delete_board_card", json!({ "cardId": card }));
    assert_eq!(columns(world), json!([]));
}

#[test]
fn a_task_done_here_and_cancelled_there_is_done_whichever_came_first() {
    for finisher in [0, 1] {
        let world = &mut two();
        let task = world.add_task("Work");
        world.act(finisher, "claim_task", json!({ "taskId": task }));
        let mut calls = [
            (
                "finalize_work",
                json!({
                    "taskId": task,
                    "summary": "s",
                    "nextStep": "n",
                    "taskTransition": { "kind": "declare_done" },
                }),
            ),
            ("cancel_task", json!({ "taskId": task, "reason": "Not needed" })),
        ];
        calls.rotate_left(finisher);
        apart(world, calls);
        assert_eq!(both(world, "get_task", json!({ "taskId": task }))["status"], "done");
        let conflict = only_conflict(world);
        assert!(list(&column(&conflict["versions"], "value")).contains(&json!("cancelled")));
        resolve(world, &conflict, None);
    }
}

#[test]
fn review_and_cancelling_end_the_lease_and_each_reopening_is_on_record() {
    let world = &mut two();
    let task = world.add_task("Work");
    let target =
        json!({ "taskId": task, "reason": "Because", "note": "Again", "reviewer": "codex" });
    world.ok(0, "claude", "claim_task", json!({ "taskId": task }));
    assert_eq!(world.refusal(0, "codex", "request_review", target.clone()), "lease_required");
    let sent = world.ok(0, "claude", "request_review", target.clone());
    assert_eq!(
        ["status", "closedBy", "statusReason", "reviewer", "lease"]
            .map(|field| sent[field].as_str()),
        [Some("in_review"), Some("claude"), Some("Because"), Some("codex"), None]
    );
    assert_eq!(world.refusal(0, "codex", "claim_task", json!({ "taskId": task })), "task_closed");
    world.ok(0, "codex", "reopen_task", target.clone());
    assert_eq!(world.refusal(0, "codex", "approve_task", target.clone()), "task_not_in_review");
    world.ok(0, "claude", "claim_task", json!({ "taskId": task }));
    world.settle();
    assert_eq!(world.act(1, "cancel_task", target.clone())["lease"], Value::Null);
    assert!(world.reply(0, "claude", "list_tasks", json!({})).notes[0].contains("cancelled"));
    world.act(1, "reopen_task", target.clone());
    let events = both(world, "get_task_events", target);
    assert_eq!(
        (column(&events, "toStatus"), column(&events, "agent")),
        (
            json!(["in_review", "todo", "cancelled", "todo"]),
            json!(["claude", "codex", "operator", "operator"])
        )
    );
}

#[test]
fn a_required_input_stops_a_claim_while_it_is_missing_or_archived_and_reaches_the_brief() {
    let world = &mut two();
    let task = json!({
        "taskId": world.act(
            0,
            "create_task",
            json!({ "title": "Work", "requiredInputs": ["API spec"] }),
        )["id"]
    });
    let is_stopped = |world: &mut World| {
        let is_ready = both(world, "list_tasks", json!({ "ready": true }))["total"] == 1;
        !is_ready
            && world.refusal(1, "codex", "claim_task", task.clone()) == "required_input_missing"
    };
    assert!(is_stopped(world));
    let item = json!({
        "itemId": world.act(
            0,
            "create_content",
            json!({ "title": "api SPEC", "body": "Prices are in cents" }),
        )["item"]["id"]
    });
    assert!(!is_stopped(world));
    let renamed = json!({
        "itemId": item["itemId"],
        "title": "Renamed",
        "body": "\n  Prices are in cents\nalways\n",
    });
    assert_eq!(
        world.act(0, "revise_content", renamed)["revision"]["body"],
        "  Prices are in cents\nalways"
    );
    assert!(!is_stopped(world));
    world.act(0, "archive_content", item.clone());
    assert!(is_stopped(world));
    world.act(0, "restore_content", item);
    world.ok(1, "codex", "claim_task", task);

    accepted(world);
    world.act(0, "open_blocker", json!({ "title": "No API key", "body": "Ask finance" }));
    world.act(0, "set_charter", json!({ "constraints": ["No new services"] }));
    let brief = world.brief(1, "codex");
    for words in ["Prices are in cents", "Use Postgres", "No API key", "No new services"] {
        assert!(brief.contains(words), "{words} is not in {brief}");
    }
    for index in 0..60 {
        world.ok(
            1,
            "codex",
            "open_blocker",
            json!({ "title": format!("Blocker {index}"), "body": "Long. ".repeat(300) }),
        );
    }
    let brief = world.brief(1, "codex");
    assert!(
        brief.chars().count() <= 8000
            && ["Prices are in cents", "Use Postgres", "No new services", "list_blockers"]
                .iter()
                .all(|words| brief.contains(words)),
        "{brief}"
    );
}

#[test]
fn lessons_for_every_project_do_not_reach_a_device_that_is_limited_to_one() {
    let world = &mut two();
    let guest = world.add("guest");
    world.pair(0, guest, json!({ "only": [world.project] }));
    world.act(0, "record_lesson", json!({ "text": "Here" }));
    world.act(0, "record_lesson", json!({ "text": "Everywhere", "global": true }));
    assert_eq!(
        column(&both(world, "list_lessons", json!({})), "texto"),
        json!(["Here", "Everywhere"])
    );
    assert_eq!(
        column(&world.ok(guest, "reader", "list_lessons", json!({})), "texto"),
        json!(["Here"])
    );
    assert!(!world.machines[guest].disk.holds("Everywhere"));
}
