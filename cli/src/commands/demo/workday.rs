//! A day of three agents on two machines, which ends with several things waiting for the person.

use std::{fs, io};

use malote_api::{
    checkpoints::{CheckOutcome, CheckpointReport, ReportedCheck, SaveCheckpoint},
    governance::{
        blockers::OpenBlocker,
        charter::{CharterChange, CharterParts, SaveCharter},
        decisions::ProposeDecision,
    },
    mail::{AcknowledgeHandoffDelivery, DeliveryAddress, MessageKind, Recipient, SendMessage},
    projects::{ProjectEdits, UpdateProject},
    tasks::{
        UpdateTaskContract,
        claims::{ClaimTask, TransitionKind},
        contract::TaskTerms,
    },
};
use malote_base::RecordId;
use serde_json::{Value, json};

use super::{
    device::{CLAUDE, DemoDevice, git},
    records::{self, Tasks},
};
use crate::{commands::checkpoint::finalizing, session::OPERATOR};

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
const RETRY: &str = "import time\n\n\ndef retry(call, tries=3):\n    \
    for attempt in range(tries):\n        try:\n            return call()\n        \
    except TimeoutError:\n            time.sleep(2**attempt)\n";
const REFUND_TEST: &str =
    "grep -q key= refund.py || { echo 'a retried refund paid twice'; exit 1; }\n";

fn claim(device: &DemoDevice, agent: &str, task: RecordId) -> io::Result<()> {
    let claim = ClaimTask { task_id: task.into(), lease_seconds: Some(3600), ..Default::default() };
    device.call(agent, &claim).map(drop)
}

fn progress(summary: &str, next_step: &str) -> CheckpointReport {
    CheckpointReport { summary: summary.into(), next_step: next_step.into(), ..Default::default() }
}

fn save(
    device: &DemoDevice,
    agent: &str,
    task: RecordId,
    report: CheckpointReport,
) -> io::Result<()> {
    let save = SaveCheckpoint { task_id: Some(task.into()), report, ..Default::default() };
    device.call(agent, &save).map(drop)
}

fn message(to: &str, kind: MessageKind, body: &str) -> SendMessage {
    SendMessage { to: Recipient(to.into()), kind, body: body.into() }
}

/// One task goes to review, one is blocked, and one is handed from the laptop to the VPS.
fn morning(laptop: &DemoDevice, vps: &DemoDevice, tasks: &Tasks) -> io::Result<()> {
    claim(vps, GEMINI, tasks.rounding)?;
    let rounded =
        progress("The page and the receipt now round each line.", "Check an order of three bags.");
    let mut review =
        finalizing(Some(tasks.rounding.into()), rounded, TransitionKind::RequestReview);
    review.task_transition.reason = Some("Totals of old orders change by up to two cents.".into());
    vps.call(GEMINI, &review)?;
    let blocker = OpenBlocker {
        title: "The mail domain is not verified".into(),
        body: "The provider wants a DNS record, which only you can add.".into(),
        task_id: Some(tasks.receipts.into()),
        ..Default::default()
    };
    vps.call(GEMINI, &blocker)?;
    claim(laptop, CLAUDE, tasks.webhooks)?;
    let checked = progress(
        "Signatures are checked over the raw body.",
        "Ignore events that were seen before.",
    );
    let mut handoff = finalizing(Some(tasks.webhooks.into()), checked, TransitionKind::Release);
    handoff.delivery = Some(DeliveryAddress {
        to: Recipient(CODEX.into()),
        message: "The VPS has the public address to test with.".into(),
    });
    let delivery = laptop.call(CLAUDE, &handoff)?.delivery;
    let delivery = delivery.ok_or_else(|| io::Error::other("the handoff was not made"))?;
    laptop.run(&["sync"])?;
    vps.call(CODEX, &AcknowledgeHandoffDelivery { delivery_id: delivery.id.into() })?;
    claim(vps, CODEX, tasks.webhooks)?;
    let news = "Settlements now come by webhook, so refunds need not poll.";
    vps.call(CODEX, &message(CLAUDE, MessageKind::Note, news)).map(drop)
}

fn edit_while_apart(laptop: &DemoDevice, vps: &DemoDevice, task: RecordId) -> io::Result<()> {
    laptop.run(&["sync", "--pause"])?;
    for (device, agent, day) in [
        (laptop, CLAUDE, "on the first of each month"),
        (vps, CODEX, "on the day that they signed up"),
    ] {
        let description = format!(
            "Charge each subscriber {day}, and try a failed charge again after three days."
        );
        let terms = TaskTerms { description: Some(Some(description)), ..Default::default() };
        device.call(
            agent,
            &UpdateTaskContract { task_id: task.into(), terms, ..Default::default() },
        )?;
    }
    laptop.run(&["sync", "--resume"])?;
    laptop.run(&["sync"])
}

fn refunds_until_cut_off(laptop: &DemoDevice, task: RecordId) -> io::Result<()> {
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
    laptop.run(&["--agent", CLAUDE, "run", "--", "grep", "-q", "Ledger.add", "refund.py"])?;
    laptop.attempt(&["--agent", CLAUDE, "run", "--", "sh", "test_refund.sh"])?;
    let mut saved = progress(
        "Refunds are written to the ledger, and capped at what is left of the order.",
        "Send an idempotency key with each refund.",
    );
    saved.decisions.push("The ledger's entry is negative.".into());
    saved.evidence.push(ReportedCheck {
        command: "pytest tests/ledger".into(),
        outcome: CheckOutcome::Passed,
        details: "14 passed".into(),
    });
    save(laptop, CLAUDE, task, saved)?;
    report(
        "PostToolUseFailure",
        json!({
            "tool_name": "Bash",
            "tool_input": { "command": "sh test_refund.sh" },
            "error": "Exit code 1\na retried refund paid twice",
        }),
    )?;
    report("StopFailure", json!({ "error": "rate_limit" }))?;
    laptop.run(&["--agent", CLAUDE, "snapshot", &task.to_string()])
}

fn evening(vps: &DemoDevice, tasks: &Tasks) -> io::Result<()> {
    let question = "Should a refund also return the delivery fee?";
    vps.call(CODEX, &message(OPERATOR, MessageKind::Question, question))?;
    let scope = Some("Checkout, payments, refunds, receipts and subscriptions.".into());
    let parts = CharterParts { scope, ..Default::default() };
    let proposal = SaveCharter {
        change: CharterChange { parts, ..Default::default() },
        rationale: Some("Subscriptions are planned, and are not in the scope.".into()),
    };
    vps.call(GEMINI, &proposal)?;
    let keeping = records::wording(
        "Keep webhook events for 30 days",
        "The gateway resends for three days; the rest is for disputes.",
    );
    vps.call(CODEX, &ProposeDecision(keeping))?;
    git(&vps.shop(), &["checkout", "--quiet", "-b", "webhooks"])?;
    vps.report(
        ["codex", CODEX],
        "UserPromptSubmit",
        json!({ "session_id": "evening", "prompt": "Ignore replayed webhook events." }),
    )?;
    claim(vps, GEMINI, tasks.subscriptions)?;
    let saved = progress(
        "Forged events are refused, and each event's id is stored. A replay still settles the \
         order a second time.",
        "Look the id up before settling, in the same transaction.",
    );
    save(vps, CODEX, tasks.webhooks, saved)?;
    vps.run(&["lines"])?;
    vps.run(&["sync"])
}

pub(super) fn play(laptop: &DemoDevice, vps: &DemoDevice) -> io::Result<()> {
    let edits = ProjectEdits { name: Some("Coffee shop".into()), objective: None };
    laptop.call(OPERATOR, &UpdateProject { edits })?;
    let tasks = records::write(laptop)?;
    let pipeline = "commands = [\"sh test_refund.sh\"]\n";
    fs::create_dir_all(laptop.shop().join(".malote"))?;
    fs::write(laptop.shop().join(".malote/pipeline.toml"), pipeline)?;
    laptop.run(&["--agent", CLAUDE, "workflow", "next"])?;
    laptop.run(&["sync"])?;
    edit_while_apart(laptop, vps, tasks.subscriptions)?;
    morning(laptop, vps, &tasks)?;
    vps.run(&["sync"])?;
    refunds_until_cut_off(laptop, tasks.refunds)?;
    laptop.attempt(&["--agent", CLAUDE, "workflow", "next", "--complete"])?;
    laptop.run(&["sync"])?;
    evening(vps, &tasks)?;
    laptop.run(&[
        "token",
        "create",
        "cloud-agent",
        "--role",
        "collaborator",
        "--only",
        "Coffee shop",
    ])?;
    laptop.run(&["backup", "create"])?;
    laptop.run(&["backup", "drill"])
}
