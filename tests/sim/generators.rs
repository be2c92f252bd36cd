//! For each operation that writes, arguments that suit a device's present state.

use rand::{
    RngExt,
    seq::{IndexedRandom, IteratorRandom},
};
use serde_json::{Value, json};

use super::{network::Node, seeds::Run, world::World};

const AGENTS: [&str; 2] = ["claude", "codex"];

pub struct Generated {
    pub node: Node,
    pub agent: String,
    pub arguments: Value,
}

/// How often an operation is tried, against the others.
pub fn weight(operation: &str) -> u32 {
    match operation {
        "create_task"
        | "claim_task"
        | "update_task_contract"
        | "finalize_work"
        | "record_activity" => 21,
        "send_message" | "save_checkpoint" | "save_work_draft" | "resolve_conflict"
        | "revise_content" | "create_ticket" | "claim_resource" | "release_resource" => 10,
        "join_circle" | "share_line" | "take_snapshot" => 15,
        "create_project" | "set_capture" | "recover_circle" | "delete_project" | "pause_sync"
        | "sync_now" => 3,
        "unlink_folder" | "set_default_capture" => 1,
        "project_select" | "project_create" => 2,
        _ => 5,
    }
}

/// Whether a second device may be made to do the same. The model follows the circle one call at a
/// time.
pub fn may_have_rival(operation: &str) -> bool {
    !["circle", "device", "ticket", "erase", "redact", "project", "folder"]
        .iter()
        .any(|word| operation.contains(word))
}

/// A random item of what a read lists; null if there is none.
pub fn pick(run: &mut Run, node: Node, read: &str, arguments: Value) -> Value {
    let listed = run.world.call(node, "operator", read, arguments).unwrap_or_default();
    let items = listed.as_array().or(listed["items"].as_array()).cloned().unwrap_or_default();
    items.choose(&mut run.world.rng).cloned().unwrap_or_default()
}

pub fn one_of(run: &mut Run, choices: &[&str]) -> Value {
    json!(choices.choose(&mut run.world.rng))
}

/// Whether a device is to get the others' work; mostly that is left to its role.
pub fn work_choice(world: &mut World) -> Option<bool> {
    [None, None, None, Some(true), Some(false)][world.rng.random_range(0..5)]
}

fn access(run: &mut Run) -> Value {
    let only = run.world.rng.random_bool(0.35).then(|| json!([run.world.project]));
    let role = one_of(run, &["owner", "collaborator", "observer"]);
    let with_work = work_choice(&mut run.world);
    json!({ "role": role, "allProjects": only.is_none(), "only": only, "withWork": with_work })
}

fn node_of(run: &Run, device: &Value) -> Option<Node> {
    run.world.machines.iter().position(|machine| *device == machine.key.id().to_string())
}

/// None if the state gives the operation nothing to do. A new operation must be added here.
pub fn generate(run: &mut Run, mut node: Node, operation: &str) -> Option<Generated> {
    let mut agent = *AGENTS.choose(&mut run.world.rng)?;
    let words = format!("words-{:016x}", run.world.rng.random::<u64>());
    let coin: bool = run.world.rng.random();
    let id = |run: &mut Run, read: &str, arguments: Value| {
        Some(pick(run, node, read, arguments)["id"].take()).filter(Value::is_string)
    };
    // Mostly one of the oldest few, so that devices get in each other's way.
    let few = run.world.rng.random_bool(0.7).then_some(2);
    let task = |run: &mut Run| id(run, "list_tasks", json!({ "limit": few }));
    let held = |run: &mut Run, agent: &mut &str| {
        let mut by = AGENTS.into_iter().filter_map(|name| {
            Some((name, id(run, "list_tasks", json!({ "mine": true, "agent": name }))?))
        });
        by.next().map(|(name, task)| {
            *agent = name;
            task
        })
    };
    let message = |run: &mut Run| {
        Some(pick(run, node, "get_inbox", json!({ "agent": agent }))["message"]["id"].take())
            .filter(Value::is_string)
    };
    let device = |run: &mut Run| id(run, "list_devices", json!({}));

    let arguments = match operation {
        "create_project" => json!({ "name": words, "objective": words }),
        "update_project" => json!({ if coin { "name" } else { "objective" }: words }),
        "link_folder" => {
            json!({
                "repository": { "rootCommit": "c0ffee" },
                "local": run.world.rng.random_bool(0.2),
            })
        }
        "delete_project" => {
            json!({
                "confirmation": run.world.call(
                    node,
                    agent,
                    "get_project",
                    json!({}),
                ).ok()?["project"]["name"]
            })
        }
        "restore_project" => json!({ "projectId": id(run, "list_trash", json!({}))? }),

        "create_task" => {
            json!({
                "title": words,
                "dependencyTaskIds": Vec::from_iter(
                    task(run).filter(|_| run.world.rng.random_bool(0.2))
                ),
            })
        }
        "update_task_contract" => match run.world.rng.random_range(0..4) {
            3 => {
                json!({
                    "taskId": task(run)?,
                    "requiredInputs": Vec::from_iter(coin.then_some("Document")),
                })
            }
            0 => json!({ "taskId": task(run)?, "title": words }),
            1 => {
                json!({
                    "taskId": task(run)?,
                    "priority": one_of(run, &["urgent", "low"]),
                    "description": words,
                })
            }
            _ => {
                json!({
                    "taskId": task(run)?,
                    "dependencyTaskIds": Vec::from_iter(task(run).filter(|_| coin)),
                })
            }
        },
        "claim_task" => {
            json!({
                "taskId": task(run)?,
                "leaseSeconds": run.world.rng.random_range(30..300),
                "takeover": coin,
                "reason": words,
                "intent": { "objective": words },
            })
        }
        "release_task" => json!({ "taskId": held(run, &mut agent)? }),
        "reopen_task" => {
            let status = one_of(run, &["done", "blocked", "in_review", "cancelled"]);
            json!({ "taskId": id(run, "list_tasks", json!({ "status": status }))?, "note": words })
        }

        "request_review" => json!({ "taskId": held(run, &mut agent)?, "reason": words }),
        "approve_task" => {
            json!({
                "taskId": id(run, "list_tasks", json!({ "status": "in_review" }))?,
                "note": words,
            })
        }
        "cancel_task" => json!({ "taskId": task(run)?, "reason": words }),

        "save_checkpoint" if coin => {
            json!({
                "summary": "Twin",
                "nextStep": "Twin",
                "evidence": [{ "command": "twin", "outcome": "failed" }],
                "idempotencyKey": one_of(run, &["a", "b"]),
            })
        }
        "save_checkpoint" => {
            json!({
                "taskId": held(run, &mut agent),
                "summary": words,
                "nextStep": words,
                "evidence": [{ "command": words, "outcome": "passed" }],
            })
        }
        "finalize_work" => {
            let kind = one_of(
                run,
                &["keep_claimed", "release", "declare_blocked", "declare_done", "request_review"],
            );
            let transition = json!({ "kind": kind, "reason": words, "retainLease": coin });
            json!({
                "taskId": held(run, &mut agent)?,
                "summary": words,
                "nextStep": words,
                "taskTransition": transition,
                "delivery": { "to": "*" },
            })
        }
        "save_work_draft" => {
            json!({ "taskId": task(run).filter(|_| coin), "summary": words, "nextAction": words })
        }
        "discard_work_draft" => {
            json!({
                "taskId": pick(run, node, "get_work_drafts", json!({ "agent": agent }))["taskId"]
            })
        }

        "send_message" => {
            json!({
                "to": one_of(run, &["*", "claude"]),
                "kind": one_of(run, &["note", "question"]),
                "body": words,
            })
        }
        "acknowledge_message" => json!({ "messageId": message(run)? }),
        "resolve_message_attention" => {
            let inbox = run.world.call(node, agent, "get_inbox", json!({})).ok()?;
            let messages = inbox.as_array()?.iter().map(|item| &item["message"]);
            let question =
                messages.filter(|it| it["kind"] == "question").choose(&mut run.world.rng);
            json!({ "messageId": question?["id"], "note": words })
        }
        "create_handoff_delivery" => {
            let checkpoint = pick(run, node, "list_checkpoints", json!({}));
            json!({
                "checkpointId": checkpoint["id"].as_str()?,
                "from": checkpoint["agent"],
                "to": "codex",
                "message": words,
            })
        }
        "acknowledge_handoff_delivery" => {
            json!({ "deliveryId": id(run, "get_handoff_deliveries", json!({ "agent": agent }))? })
        }
        "attach_file" => {
            json!({ "name": words, "content": if coin { &words } else { "The same bytes" } })
        }
        "resolve_conflict" => {
            json!({
                "conflictId": id(run, "list_conflicts", json!({}))?,
                "keep": coin.then_some(0),
            })
        }
        "call_tool" => {
            json!({
                "name": "create_task",
                "arguments": { "title": words, "projectId": run.world.project },
            })
        }

        "erase_record" => {
            json!({
                "id": if coin { message(run)? } else {
                    id(run, "list_attachments", json!({})).or_else(|| task(run))?
                }
            })
        }
        "erase_matching" => {
            json!({ "text": pick(run, node, "get_inbox", json!({}))["message"]["body"].as_str()? })
        }

        "save_compaction_snapshot" => {
            json!({
                "summary": words,
                "nextStep": words,
                "humanSummary": words,
                "pedidosDoDono": [words],
                "pendencias": [],
            })
        }
        "redact_checkpoint" | "redact_checkpoint_excerpt" => {
            let checkpoint = pick(run, node, "list_checkpoints", json!({}));
            json!({
                "checkpointId": checkpoint["id"].as_str()?,
                "trecho": checkpoint["summary"],
                "pedidoDoDono": words,
                "confirmar": true,
            })
        }
        "register_evidence_artifacts" => {
            let artifact =
                json!({ "path": "pay.rs", "sha256": if coin { "a" } else { "b" }.repeat(64) });
            json!({ "evidenceId": id(run, "list_evidence", json!({}))?, "artifacts": [artifact] })
        }
        "cross_check_evidence" => {
            json!({ "evidenceId": id(run, "list_evidence", json!({}))?, "note": words })
        }
        "record_run" => {
            json!({
                "key": words,
                "command": words,
                "exitCode": u8::from(coin),
                "durationMs": 1,
                "output": words,
            })
        }
        "record_activity" => {
            let moment = one_of(
                run,
                &["start", "request", "tool", "tool", "turn_end", "usage_limit", "end"],
            );
            let ran = json!({ "command": words, "failed": coin, "output": words });
            json!({
                "client": agent,
                "session": few.unwrap_or(0).to_string(),
                "moment": moment,
                "text": words,
                "ran": ran,
                "files": ["/shop/pay.rs"],
                "listening": coin,
            })
        }
        "record_session" => {
            let count = run.world.rng.random_range(1..8);
            let mut at = run.world.now - run.world.rng.random_range(0..3_600_000);
            let mut step = |number: usize| {
                let moments = "request tool tool remark compaction quota turn_end abort \
                    usage_limit clear";
                let moment = one_of(run, &Vec::from_iter(moments.split_whitespace()));
                at += run.world.rng.random_range(0..2000);
                let is_delegated = run.world.rng.random_bool(0.2);
                json!({
                    "client": agent,
                    "session": few.unwrap_or(0).to_string(),
                    "subagent": is_delegated.then_some("helper"),
                    "eventId": format!("{words}-{number}"),
                    "at": malote_store::Timestamp(at),
                    "moment": moment,
                    "text": words,
                    "files": if moment == "tool" { vec!["/shop/pay.rs"] } else { Vec::new() },
                    "delegation": is_delegated.then(|| json!({ "id": "1", "found": words })),
                    "quota": { "usedPercent": 90 },
                })
            };
            json!({ "steps": Vec::from_iter((0..count).map(&mut step)), "fromStart": coin })
        }
        "take_snapshot" => json!({ "taskId": task(run) }),
        "record_resume" => {
            let line = pick(run, node, "list_lines", json!({}));
            json!({
                "lineId": line["id"].as_str()?,
                "snapshotId": line["snapshot"]["id"],
                "undone": run.world.rng.random_bool(0.2),
            })
        }
        "dismiss_line" => {
            json!({ "lineId": id(run, "list_lines", json!({ "all": true }))?, "undo": coin })
        }
        "share_line" => {
            let line = id(run, "list_lines", json!({}))?;
            let devices = run.world.call(node, agent, "list_devices", json!({})).ok()?;
            let guests = devices["items"].as_array()?.iter().filter(|it| it["withWork"] == false);
            let guest = guests.choose(&mut run.world.rng)?;
            run.model.give_work(node_of(run, &guest["id"])?);
            json!({ "lineId": line, "device": guest["id"] })
        }
        "set_default_capture" => json!({ "output": coin }),
        "set_capture" => {
            json!({
                if coin { "trail" } else { "snapshots" }: one_of(
                    run,
                    &["off", "local", "synced", "synced"],
                )
            })
        }
        "record_workflow_step" => {
            let moves = [
                "activated",
                "completed",
                "skipped",
                "forced",
                "passed",
                "failed",
                "healed",
                "reviewed",
            ];
            let kind = one_of(run, &moves);
            let stage = one_of(run, &["dev", "qa"]);
            json!({
                "move": kind,
                "stage": stage,
                "reopens": [stage],
                "feature": coin.then_some("pay"),
                "particulars": { "text": words, "tree": "t" },
            })
        }
        // Seldom, as no simulated task can meet the rule.
        "require_evidence" => {
            json!({ "commands": Vec::from_iter(run.world.rng.random_bool(0.1).then_some(&words)) })
        }
        "claim_resource" | "release_resource" => {
            json!({ "kind": "port", "name": one_of(run, &["80", "443"]), "note": words })
        }
        "unlink_folder" | "sync_now" => json!({}),
        "pause_sync" => json!({ "paused": run.world.rng.random_bool(0.3) }),
        "create_ticket" => access(run),
        "join_circle" => {
            let (ticket, terms) = run.ticket.clone()?;
            node = if coin { node } else { *run.running().last()? };
            // Its answer may be lost, so it counts as granted from the first try.
            run.model.grant(node, &terms);
            json!({ "ticket": ticket })
        }
        "rename_device" => json!({ "device": device(run).filter(|_| coin), "name": words }),
        "set_device_access" | "revoke_device" | "recover_circle" if !run.stormy => return None,
        "set_device_access" => {
            let mut arguments = access(run);
            arguments["device"] = device(run)?;
            run.model.grant(node_of(run, &arguments["device"])?, &arguments);
            arguments
        }
        "revoke_device" => json!({ "device": device(run)? }),
        "recover_circle" => {
            run.model.grant(node, &Value::Null);
            json!({ "code": run.world.recovery_code })
        }
        other => match super::memory_generators::generate(run, node, other, &words) {
            Some(arguments) => arguments?,
            None => super::record_generators::generate(run, node, other, &mut agent, words)?,
        },
    };
    Some(Generated { node, agent: agent.to_owned(), arguments })
}
