//! The generators for what governs the work, and for the library, the backlog and the board.

use rand::RngExt;
use serde_json::{Value, json};

use super::{
    generators::{one_of, pick},
    network::Node,
    seeds::Run,
    world::World,
};

const LINES: [&str; 7] = ["one", "two", "three", "four", "five", "six", "seven"];

/// Records in each state on the first device, for all devices to quarrel over from the start.
pub fn plant(world: &mut World) {
    let mut make = |operation, arguments| world.ok(0, "claude", operation, arguments);
    let words = json!({
        "title": "Document",
        "body": LINES.join("\n"),
        "kind": "note",
        "rationale": "Why",
        "text": "Lesson",
    });
    let [decision, _, item, _, blocker, _, document, ..] = [
        "propose_decision",
        "propose_decision",
        "create_backlog_item",
        "create_backlog_item",
        "open_blocker",
        "open_blocker",
        "create_content",
        "create_board_card",
        "set_charter",
        "save_charter",
        "record_lesson",
    ]
    .map(|operation| make(operation, words.clone()));
    make("accept_decision", json!({ "decisionId": decision["id"] }));
    make("archive_backlog_item", json!({ "itemId": item["id"] }));
    make("resolve_blocker", json!({ "blockerId": blocker["id"], "note": "Gone" }));
    make(
        "add_content_relation",
        json!({
            "sourceRevisionId": document["revision"]["id"],
            "targetType": "decision",
            "targetId": decision["id"],
            "kind": "supports",
        }),
    );
    let task = make("create_task", json!({ "title": "In review" }))["id"].take();
    make("claim_task", json!({ "taskId": task }));
    make("request_review", json!({ "taskId": task, "reason": "Look" }));

    // A run makes few of these by itself, and several operations need one.
    for body in ["The first planted question", "The second planted question"] {
        make("send_message", json!({ "to": "*", "kind": "question", "body": body }));
    }
    let evidence = json!([{ "command": "planted check", "outcome": "passed" }]);
    make(
        "save_checkpoint",
        json!({ "summary": "A planted summary", "nextStep": "Go on", "evidence": evidence }),
    );
    make("save_work_draft", json!({ "summary": "A planted draft", "nextAction": "Go on" }));
    make("claim_resource", json!({ "kind": "port", "name": "80" }));
}

pub fn generate(
    run: &mut Run,
    node: Node,
    operation: &str,
    agent: &mut &str,
    words: String,
) -> Option<Value> {
    let coin: bool = run.world.rng.random();
    let everything =
        json!({ "includeHistory": true, "includeClosed": true, "includeArchived": true });
    let any = |run: &mut Run, read: &str| {
        Some(pick(run, node, read, everything.clone())).filter(Value::is_object)
    };
    // A few tries at one in a state that suits.
    let suiting = |run: &mut Run, read: &str, states: &[&str]| {
        (0..4)
            .find_map(|_| {
                any(run, read).filter(|it| {
                    states.iter().any(|state| it["status"] == *state || it["stage"] == *state)
                })
            })
            .map(|mut it| it["id"].take())
    };
    let card = |run: &mut Run| {
        let cards = run.world.call(node, "operator", "get_board", json!({})).ok()?["cards"].take();
        Some(
            cards.get(run.world.rng.random_range(0..cards.as_array()?.len().max(1)))?["id"].clone(),
        )
    };
    // With one line changed, so that some revisions merge and some do not.
    let revised = |run: &mut Run, body: &Value| {
        let mut lines: Vec<_> = body.as_str().unwrap_or("None").lines().collect();
        let at = run.world.rng.random_range(0..lines.len().max(1));
        lines.splice(at..(at + 1).min(lines.len()), [words.as_str()]);
        lines.join("\n")
    };
    let column = one_of(run, &["pending", "testing", "done"]);

    Some(match operation {
        "save_charter" | "set_charter" if coin => {
            json!({ one_of(run, &["scope", "risks"]).as_str()?: words })
        }
        "save_charter" | "set_charter" => {
            let charter = run.world.call(node, "operator", "get_charter", json!({})).ok()?;
            json!({ "body": revised(run, &charter["body"]) })
        }
        "propose_approval" => {
            json!({
                "kind": if coin { "note" } else { "charter_change" },
                "title": words,
                "body": words,
                "rationale": words,
            })
        }
        "withdraw_approval" | "approve_approval" | "reject_approval" => {
            *agent = "claude";
            json!({
                "approvalId": suiting(run, "list_approvals", &["pending"])?,
                "decisionNote": words,
            })
        }

        "open_blocker" => {
            json!({
                "title": words,
                "body": words,
                "taskId": pick(run, node, "list_tasks", json!({}))["id"],
            })
        }
        "reopen_blocker" => {
            json!({
                "blockerId": suiting(
                    run,
                    "list_blockers",
                    &["resolved", "mitigated", "accepted_risk"],
                )?,
                "note": words,
            })
        }
        "resolve_blocker" | "mitigate_blocker" | "accept_blocker_risk" => {
            json!({ "blockerId": suiting(run, "list_blockers", &["open"])?, "note": words })
        }
        "propose_decision" | "create_backlog_item" | "create_board_card" => {
            json!({ "title": words, "body": words, "column": column })
        }
        "accept_decision" | "reject_decision" => {
            json!({ "decisionId": suiting(run, "get_decisions", &["proposed"])? })
        }
        "revoke_decision" | "supersede_decision" => {
            json!({
                "decisionId": suiting(run, "get_decisions", &["accepted"])?,
                "title": words,
                "body": words,
                "note": words,
            })
        }

        "create_content" => {
            json!({ "title": if coin { &words } else { "Document" }, "body": LINES.join("\n") })
        }
        "revise_content" => {
            let entry = any(run, "list_content")?;
            json!({
                "itemId": entry["item"]["id"],
                "title": coin.then_some(&words),
                "body": revised(run, &entry["revision"]["body"]),
            })
        }
        "archive_content" | "restore_content" => {
            json!({ "itemId": any(run, "list_content")?["item"]["id"] })
        }
        "add_content_relation" => {
            let (target, read, kind) = if coin {
                ("task", "list_tasks", "required_input")
            } else {
                ("decision", "get_decisions", "contradicts")
            };
            json!({
                "sourceRevisionId": any(run, "list_content")?["revision"]["id"],
                "targetType": target,
                "targetId": any(run, read)?["id"],
                "kind": kind,
            })
        }
        "remove_content_relation" => {
            let item = any(run, "list_content")?["item"]["id"].take();
            json!({
                "relationId": run.world.call(
                    node,
                    "operator",
                    "get_content",
                    json!({ "itemId": item }),
                ).ok()?["relations"][0]["id"].as_str()?
            })
        }
        "record_lesson" => {
            json!({ "text": if run.world.rng.random() { &words } else { "Twin" }, "global": coin })
        }
        "retire_lesson" => json!({ "lessonId": any(run, "list_lessons")?["id"], "reason": words }),

        "update_backlog_item" => {
            json!({
                "itemId": suiting(run, "get_backlog", &["idea", "ready"])?,
                "title": words,
                "stage": coin.then_some("ready"),
            })
        }
        "promote_backlog_item" | "archive_backlog_item" => {
            json!({ "itemId": suiting(run, "get_backlog", &["idea", "ready"])? })
        }
        "delete_backlog_item" => json!({ "itemId": suiting(run, "get_backlog", &["archived"])? }),
        "update_board_card" => {
            json!({
                "cardId": card(run)?,
                "title": words,
                "needsOwner": coin,
                "checklist": [{ "text": words }],
            })
        }
        "move_board_card" => {
            json!({
                "cardId": card(run)?,
                "column": column,
                "beforeCardId": card(run).filter(|_| coin && column == "pending"),
            })
        }
        "delete_board_card" => json!({ "cardId": card(run)? }),
        other => panic!("{other} writes, and the simulator has no generator for it"),
    })
}
