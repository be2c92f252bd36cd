//! A day of three agents on two machines, which ends with several things waiting for the person.

use std::{fs, io};

use serde_json::{Value, json};

use super::{
    device::{CLAUDE, Device, git},
    records::{self, Tasks},
};

pub(super) const PERSON: &str = "operator";
pub(super) const CODEX: &str = "codex";
pub(super) const GEMINI: &str = "gemini";

const REFUND: &str = "from ledger import Ledger
from retry import retry


def refund(order, cents):
    left = order.total - Ledger.refunded(order)
    if cents > left:
        raise ValueError(f\"only {left} cents are left to refund\")
    entry = Ledger.add(order, -cents)
    return retry(lambda: gateway.refund(order, cents))
";
const RETRY: &str = "import time\n\n\ndef retry(call, tries=3):\n    for attempt in range(tries):\n        try:\n            return call()\n        except TimeoutError:\n            time.sleep(2**attempt)\n";
const REFUND_TEST: &str =
    "grep -q key= refund.py || { echo 'a retried refund paid twice'; exit 1; }\n";

fn claim(device: &Device, agent: &str, task: &Value) -> io::Result<()> {
    device.call(agent, "claim_task", json!({ "taskId": task, "leaseSeconds": 3600 })).map(drop)
}

/// One task goes to review, one is blocked, and one is handed from the laptop to the VPS.
fn morning(laptop: &Device, vps: &Device, tasks: &Tasks) -> io::Result<()> {
    claim(vps, GEMINI, &tasks.rounding)?;
    vps.call(GEMINI, "finalize_work", json!({
        "taskId": tasks.rounding, "summary": "The page and the receipt now round each line.", "nextStep": "Check an order of three bags.",
        "taskTransition": { "kind": "request_review", "reason": "Totals of old orders change by up to two cents." },
    }))?;
    vps.call(GEMINI, "open_blocker", json!({
        "taskId": tasks.receipts, "title": "The mail domain is not verified", "body": "The provider wants a DNS record, which only you can add.",
    }))?;
    claim(laptop, CLAUDE, &tasks.webhooks)?;
    let handoff = laptop.call(CLAUDE, "finalize_work", json!({
        "taskId": tasks.webhooks, "summary": "Signatures are checked over the raw body.", "nextStep": "Ignore events that were seen before.",
        "taskTransition": { "kind": "release" }, "delivery": { "to": CODEX, "message": "The VPS has the public address to test with." },
    }))?;
    laptop.json(&["sync"])?;
    vps.call(
        CODEX,
        "acknowledge_handoff_delivery",
        json!({ "deliveryId": handoff["delivery"]["id"] }),
    )?;
    claim(vps, CODEX, &tasks.webhooks)?;
    vps.call(CODEX, "send_message", json!({ "to": CLAUDE, "body": "Settlements now come by webhook, so refunds need not poll." })).map(drop)
}

fn edit_while_apart(laptop: &Device, vps: &Device, task: &Value) -> io::Result<()> {
    laptop.json(&["sync", "--pause"])?;
    for (device, agent, day) in [
        (laptop, CLAUDE, "on the first of each month"),
        (vps, CODEX, "on the day that they signed up"),
    ] {
        let description = format!(
            "Charge each subscriber {day}, and try a failed charge again after three days."
        );
        device.call(
            agent,
            "update_task_contract",
            json!({ "taskId": task, "description": description }),
        )?;
    }
    laptop.json(&["sync", "--resume"])?;
    laptop.json(&["sync"]).map(drop)
}

fn refunds_until_cut_off(laptop: &Device, task: &Value) -> io::Result<()> {
    let report = |event, mut payload: Value| {
        payload["session_id"] = "afternoon".into();
        laptop.report(["claude", CLAUDE], event, payload)
    };
    git(&laptop.shop(), &["checkout", "--quiet", "-b", "refunds"])?;
    git(&laptop.shop(), &["add", "."])?;
    git(&laptop.shop(), &["commit", "--quiet", "--message", "Retry payments with a key"])?;
    claim(laptop, CLAUDE, task)?;
    report(
        "UserPromptSubmit",
        json!({ "prompt": "Add partial refunds, as the specification has them." }),
    )?;
    let plan = [
        ("Write the ledger entry", "completed"),
        ("Call the gateway with a key", "in_progress"),
        ("Tell the customer", "pending"),
    ];
    let todos = plan.map(|(content, status)| json!({ "content": content, "status": status }));
    report("PostToolUse", json!({ "tool_name": "TodoWrite", "tool_input": { "todos": todos } }))?;
    for (file, content) in
        [("refund.py", REFUND), ("retry.py", RETRY), ("test_refund.sh", REFUND_TEST)]
    {
        fs::write(laptop.shop().join(file), content)?;
        report(
            "PostToolUse",
            json!({ "tool_name": "Write", "tool_input": { "file_path": file } }),
        )?;
    }
    laptop.json(&["--agent", CLAUDE, "run", "--", "grep", "-q", "Ledger.add", "refund.py"])?;
    laptop.attempt(&["--agent", CLAUDE, "run", "--", "sh", "test_refund.sh"])?;
    laptop.call(CLAUDE, "save_checkpoint", json!({
        "taskId": task, "summary": "Refunds are written to the ledger, and capped at what is left of the order.",
        "nextStep": "Send an idempotency key with each refund.", "decisions": ["The ledger's entry is negative."],
        "evidence": [{ "command": "pytest tests/ledger", "outcome": "passed", "details": "14 passed" }],
    }))?;
    report(
        "PostToolUseFailure",
        json!({
            "tool_name": "Bash", "tool_input": { "command": "sh test_refund.sh" }, "error": "Exit code 1\na retried refund paid twice",
        }),
    )?;
    report("StopFailure", json!({ "error": "rate_limit" }))?;
    laptop.json(&["--agent", CLAUDE, "snapshot", task.as_str().unwrap_or_default()]).map(drop)
}

fn evening(vps: &Device, tasks: &Tasks) -> io::Result<()> {
    vps.call(CODEX, "send_message", json!({ "to": PERSON, "kind": "question", "body": "Should a refund also return the delivery fee?" }))?;
    vps.call(GEMINI, "save_charter", json!({
        "scope": "Checkout, payments, refunds, receipts and subscriptions.", "rationale": "Subscriptions are planned, and are not in the scope.",
    }))?;
    vps.call(CODEX, "propose_decision", json!({ "title": "Keep webhook events for 30 days", "body": "The gateway resends for three days; the rest is for disputes." }))?;
    git(&vps.shop(), &["checkout", "--quiet", "-b", "webhooks"])?;
    vps.report(
        ["codex", CODEX],
        "UserPromptSubmit",
        json!({ "session_id": "evening", "prompt": "Ignore replayed webhook events." }),
    )?;
    claim(vps, GEMINI, &tasks.subscriptions)?;
    vps.call(CODEX, "save_checkpoint", json!({
        "taskId": tasks.webhooks, "summary": "Forged events are refused, and each event's id is stored. A replay still settles the order a second time.",
        "nextStep": "Look the id up before settling, in the same transaction.",
    }))?;
    vps.json(&["lines"])?;
    vps.json(&["sync"]).map(drop)
}

pub(super) fn play(laptop: &Device, vps: &Device) -> io::Result<()> {
    laptop.call(PERSON, "update_project", json!({ "name": "Coffee shop" }))?;
    let tasks = records::write(laptop)?;
    let pipeline = "commands = [\"sh test_refund.sh\"]\n";
    fs::create_dir_all(laptop.shop().join(".malote"))?;
    fs::write(laptop.shop().join(".malote/pipeline.toml"), pipeline)?;
    laptop.json(&["--agent", CLAUDE, "workflow", "next"])?;
    laptop.json(&["sync"])?;
    edit_while_apart(laptop, vps, &tasks.subscriptions)?;
    morning(laptop, vps, &tasks)?;
    vps.json(&["sync"])?;
    refunds_until_cut_off(laptop, &tasks.refunds)?;
    laptop.attempt(&["--agent", CLAUDE, "workflow", "next", "--complete"])?;
    laptop.json(&["sync"])?;
    evening(vps, &tasks)?;
    laptop.json(&[
        "token",
        "create",
        "cloud-agent",
        "--role",
        "collaborator",
        "--only",
        "Coffee shop",
    ])?;
    laptop.json(&["backup", "create"])?;
    laptop.json(&["backup", "drill"]).map(drop)
}
