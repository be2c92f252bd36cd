//! What the kept project knows: its charter, decisions, documents, plans and memories.

use std::io;

use serde_json::{Value, json};

use super::{
    device::{CLAUDE, Device},
    workday::{CODEX, GEMINI, PERSON},
};

const REFUNDS: &str = "# Refunds

A refund is a **ledger entry** first, and a call to the gateway second.

## Rules

- A refund is never larger than what is left of its order.
- Each carries the key `refund:ORDER:N`, so that a retry pays once.
- The customer is told when the gateway confirms.

## States

| State | Means |
|---|---|
| `asked` | It is in the ledger |
| `sent` | The gateway has it |
| `settled` | The money has gone back |
";
const FLOW: &str = r##"<svg xmlns="http://www.w3.org/2000/svg" width="520" height="90" font-family="sans-serif" font-size="15" text-anchor="middle">
<path d="M150 45h50M320 45h50" stroke="#5560d8" stroke-width="2"/>
<g fill="#eef0ff" stroke="#5560d8"><rect x="30" y="25" width="120" height="40" rx="8"/><rect x="200" y="25" width="120" height="40" rx="8"/><rect x="370" y="25" width="120" height="40" rx="8"/></g>
<text x="90" y="50">asked</text><text x="260" y="50">sent</text><text x="430" y="50">settled</text></svg>
"##;

/// The records that the day's work goes on to use.
pub(super) struct Tasks {
    pub refunds: Value,
    pub webhooks: Value,
    pub receipts: Value,
    pub rounding: Value,
    pub subscriptions: Value,
}

/// Returns the decisions about the ledger, and about polling.
fn govern(laptop: &Device) -> io::Result<[Value; 2]> {
    laptop.call(PERSON, "set_charter", json!({
        "body": "Sell coffee online, and never charge anyone twice.",
        "scope": "Checkout, payments, refunds and receipts.",
        "outOfScope": "Wholesale, and the roastery's stock.",
        "constraints": ["- Card numbers never touch our servers.", "- Money is whole cents, never a float."],
        "conventions": ["- Every change comes with a test.", "- A migration can be run twice."],
    }))?;
    let decide = |agent, title: &str, body: &str| {
        let id =
            laptop.call(agent, "propose_decision", json!({ "title": title, "body": body }))?["id"]
                .take();
        laptop.call(PERSON, "accept_decision", json!({ "decisionId": id })).map(|_| id)
    };
    decide(CLAUDE, "Keep money as whole cents", "Floats lost a cent on orders of three bags.")?;
    let ledger = decide(
        CODEX,
        "Refunds go through the ledger",
        "The ledger is written first, so a crash can never pay without a record.",
    )?;
    let polling = decide(
        CLAUDE,
        "Poll the gateway for settlements",
        "It is simple, and needs no public address.",
    )?;
    laptop.call(CODEX, "supersede_decision", json!({
        "decisionId": polling, "title": "Learn of settlements by webhook",
        "body": "Polling ran into the gateway's rate limit at 400 orders a day.", "note": "Seen in the sandbox.",
    }))?;
    Ok([ledger, polling])
}

fn document(laptop: &Device, [ledger, polling]: [Value; 2]) -> io::Result<Value> {
    let write = |agent, title: &str, kind: &str, body: &str| {
        laptop.call(
            agent,
            "create_content",
            json!({ "title": title, "kind": kind, "body": body, "format": "markdown" }),
        )
    };
    let support = |written: &Value, decision| {
        let relation = json!(
            {
                "sourceRevisionId": written["revision"]["id"], "targetType": "decision",
                "targetId": decision, "kind": "supports",
            }
        );
        laptop.call(CLAUDE, "add_content_relation", relation)
    };
    let draft = REFUNDS
        .replace("- Each carries the key `refund:ORDER:N`, so that a retry pays once.\n", "")
        .replace("when the gateway confirms", "at once");
    let id = write(CLAUDE, "How refunds work", "specification", &draft)?["item"]["id"].take();
    support(
        &laptop.call(CODEX, "revise_content", json!({ "itemId": id, "body": REFUNDS }))?,
        ledger,
    )?;
    support(
        &write(
            GEMINI,
            "The gateway's rate limits",
            "research",
            "It allows 25 reads a minute, so polling every 5 s is enough.",
        )?,
        polling,
    )?;
    write(
        PERSON,
        "Releasing",
        "reference",
        "1. Run `sh test.sh`.\n2. Tag the commit.\n3. Watch the first ten orders.",
    )?;
    Ok(id)
}

fn plan(laptop: &Device, specification: Value) -> io::Result<Tasks> {
    let add = |title: &str, priority: &str, mut more: Value| {
        more["title"] = title.into();
        more["priority"] = priority.into();
        laptop.call(PERSON, "create_task", more).map(|mut task| task["id"].take())
    };
    let criteria = [
        ("A refund is in the ledger before the gateway is called", true),
        ("Two partial refunds cannot pass the order's total", true),
        ("A retried refund pays once", false),
        ("The customer is told when it settles", false),
    ];
    let rounding = add("Round taxes for each line, not for the order", "medium", json!({}))?;
    let refunds = add(
        "Refund part of an order",
        "high",
        json!({
            "description": "A customer who returns one bag of three gets that bag's price back.\n\nStart from `pay.py`, which has the retry logic.",
            "acceptanceCriteria": criteria.map(|(description, completed)| json!(
                { "description": description, "completed": completed }
            )),
            "expectedOutputs": [{ "title": "The refund module", "locator": "refund.py" }],
            "requiredInputs": [specification],
        }),
    )?;
    let webhooks = add(
        "Verify the gateway's webhook signatures",
        "urgent",
        json!({
            "acceptanceCriteria": [
                { "description": "A forged event is refused", "completed": true },
                { "description": "A replayed event is ignored" },
            ],
        }),
    )?;
    add("Show refunds on the order page", "medium", json!({ "dependencyTaskIds": [refunds] }))?;
    add(
        "Reconcile the ledger every night",
        "high",
        json!({ "dependencyTaskIds": [refunds, webhooks] }),
    )?;
    add("Speed up the product list", "low", json!({}))?;
    let receipts = add("Send receipts by email", "medium", json!({}))?;
    Ok(Tasks {
        subscriptions: add("Charge subscriptions monthly", "medium", json!({}))?,
        refunds,
        webhooks,
        receipts,
        rounding,
    })
}

fn board_and_backlog(laptop: &Device) -> io::Result<()> {
    let checklist = json!(
        [
            { "text": "Ledger entry", "done": true },
            { "text": "Gateway call", "done": true },
            { "text": "Email" },
        ]
    );
    for (agent, column, title, label, mut card) in [
        (PERSON, "ideas", "Gift cards", "feature", json!({})),
        (GEMINI, "ideas", "A quiz that picks a roast", "design", json!({})),
        (PERSON, "pending", "Photos of the new beans", "content", json!({})),
        (CODEX, "pending", "The cart forgets the grind", "bug", json!({ "priority": "high" })),
        (GEMINI, "pending", "Move images to a CDN", "infra", json!({ "priority": "low" })),
        (
            CLAUDE,
            "in_progress",
            "Partial refunds",
            "feature",
            json!(
                {
                    "priority": "high", "checklist": checklist,
                    "description": "One bag of three can go back.",
                }
            ),
        ),
        (CODEX, "in_progress", "Webhook signatures", "infra", json!({ "priority": "urgent" })),
        (GEMINI, "testing", "Tax rounding", "bug", json!({})),
        (CODEX, "done", "Payment retries", "improvement", json!({})),
        (CLAUDE, "done", "Checkout on one page", "design", json!({})),
    ] {
        card["column"] = column.into();
        card["title"] = title.into();
        card["labels"] = json!([label]);
        laptop.call(agent, "create_board_card", card)?;
    }
    for (agent, stage, priority, title, description) in [
        (
            PERSON,
            "ready",
            "high",
            "Take Pix payments",
            "Half of the abandoned carts are from Brazil.",
        ),
        (
            CODEX,
            "ready",
            "medium",
            "Remember the delivery address",
            "Returning customers type it every time.",
        ),
        (
            CLAUDE,
            "idea",
            "medium",
            "Warn when a card is about to expire",
            "It would save failed subscription charges.",
        ),
        (GEMINI, "idea", "low", "Show the roast date", "It is in the stock file already."),
    ] {
        laptop.call(
            agent,
            "create_backlog_item",
            json!({ "stage": stage, "priority": priority, "title": title, "description": description }),
        )?;
    }
    Ok(())
}

fn remember(laptop: &Device) -> io::Result<()> {
    for (agent, content, tag) in [
        (CLAUDE, "The gateway's sandbox forgets idempotency keys after 24 hours.", "gateway"),
        (CODEX, "Webhook bodies must be verified as raw bytes, before any parsing.", "webhooks"),
        (
            GEMINI,
            "Tax tables are in cents per thousand, and change on the first of January.",
            "tax",
        ),
    ] {
        laptop.call(agent, "remember", json!({ "content": content, "tags": [tag] }))?;
    }
    laptop.call(
        PERSON,
        "record_lesson",
        json!({ "texto": "Run the payment tests twice: the second run finds what is not idempotent." }),
    )?;
    laptop.call(CODEX, "record_error", json!({
        "title": "A retry charged twice", "error": "AssertionError: expected 1 charge, found 2",
        "cause": "Each try made a new request.", "solution": "Send the order's id as the idempotency key.",
    }))?;
    laptop.call(
        GEMINI,
        "record_error",
        json!(
            {
                "title": "The mail sandbox times out",
                "error": "SMTPServerDisconnected: timed out after 30 s",
            }
        ),
    )?;
    let session =
        laptop.call(GEMINI, "session_start", json!({ "title": "Tracing the lost cent" }))?["id"]
            .take();
    laptop.call(
        GEMINI,
        "session_note",
        json!(
            {
                "sessionId": session, "role": "agent",
                "content": "Three bags at 12.90 give 41.41 on the page, and 41.40 on the receipt.",
            }
        ),
    )?;
    laptop.call(
        GEMINI,
        "session_finish",
        json!(
            { "sessionId": session, "summary": "The page rounds the order, and the receipt each line." }
        ),
    ).map(drop)
}

pub(super) fn write(laptop: &Device) -> io::Result<Tasks> {
    let tasks = plan(laptop, document(laptop, govern(laptop)?)?)?;
    board_and_backlog(laptop)?;
    remember(laptop)?;
    laptop.call(
        CLAUDE,
        "attach_file",
        json!({ "name": "refund-states.svg", "content": FLOW, "taskId": tasks.refunds }),
    )?;
    laptop.call(
        CODEX,
        "attach_file",
        json!(
            {
                "name": "webhook.log",
                "content": "charge.settled  order 1041  200\ncharge.settled  order 1041  200  (replayed)\n",
            }
        ),
    )?;
    for (name, objective) in [
        ("Roastery stock", "Know how many kilos of each bean are left."),
        ("Old storefront", "The first shop."),
    ] {
        laptop.call(PERSON, "create_project", json!({ "name": name, "objective": objective }))?;
    }
    laptop.call(
        PERSON,
        "create_task",
        json!({ "projectId": "Roastery stock", "title": "Import the green coffee invoices" }),
    )?;
    laptop.call(
        PERSON,
        "delete_project",
        json!({ "projectId": "Old storefront", "confirmation": "Old storefront" }),
    )?;
    Ok(tasks)
}
