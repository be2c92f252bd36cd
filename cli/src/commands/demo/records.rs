//! What the kept project knows: its charter, decisions, documents, plans and memories.

use std::io;

use malote_api::{
    attachments::AttachFile,
    backlog::{BacklogStage, BacklogTerms, CreateBacklogItem},
    board::{CardFields, CardLabel, ChecklistItem, Column, CreateBoardCard},
    governance::{
        charter::{CharterChange, CharterParts, SetCharter},
        decisions::{
            AcceptDecision, DecisionChange, DecisionTarget, DecisionWording, ProposeDecision,
            SupersedeDecision,
        },
    },
    input::Id,
    library::{
        ContentFormat, ContentTarget, CreateContent, ItemKind, LibraryEntry, ReviseContent,
        RevisionText,
        lessons::RecordLesson,
        relations::{AddContentRelation, RelationKind, TargetType},
    },
    memory::{
        memories::Remember,
        sessions::{SessionFinish, SessionNote, SessionStart, Speaker},
        solutions::RecordError,
    },
    projects::{CreateProject, DeleteProject},
    tasks::{
        CreateTask,
        contract::{
            Criterion, ExpectedOutput,
            Priority::{High, Low, Medium, Urgent},
            TaskTerms, Title,
        },
    },
};
use malote_base::RecordId;

use super::{
    device::{CLAUDE, DemoDevice},
    workday::{CODEX, GEMINI},
};
use crate::session::OPERATOR;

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
const FLOW: &str = include_str!("refund-states.svg");

/// The records that the day's work goes on to use.
pub(super) struct Tasks {
    pub refunds: RecordId,
    pub webhooks: RecordId,
    pub receipts: RecordId,
    pub rounding: RecordId,
    pub subscriptions: RecordId,
}

pub(super) fn wording(title: &str, body: &str) -> DecisionWording {
    DecisionWording { title: title.into(), body: body.into(), note: None }
}

/// Returns the decisions about the ledger, and about polling.
fn govern(laptop: &DemoDevice) -> io::Result<[RecordId; 2]> {
    let parts = CharterParts {
        scope: Some("Checkout, payments, refunds and receipts.".into()),
        out_of_scope: Some("Wholesale, and the roastery's stock.".into()),
        constraints: Some(
            "- Card numbers never touch our servers.\n- Money is whole cents, never a float."
                .into(),
        ),
        conventions: Some(
            "- Every change comes with a test.\n- A migration can be run twice.".into(),
        ),
        ..Default::default()
    };
    let body = Some("Sell coffee online, and never charge anyone twice.".into());
    laptop.call(OPERATOR, &SetCharter(CharterChange { body, parts, expected_revision: None }))?;
    let target = |id: RecordId| DecisionTarget { decision_id: id.into(), expected_version: None };
    let decide = |agent, title: &str, body: &str| {
        let id = laptop.call(agent, &ProposeDecision(wording(title, body)))?.id;
        let accept = AcceptDecision(DecisionChange { target: target(id), note: None });
        laptop.call(OPERATOR, &accept).map(|_| id)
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
    let wording = DecisionWording {
        title: "Learn of settlements by webhook".into(),
        body: "Polling ran into the gateway's rate limit at 400 orders a day.".into(),
        note: Some("Seen in the sandbox.".into()),
    };
    laptop.call(CODEX, &SupersedeDecision { target: target(polling), wording })?;
    Ok([ledger, polling])
}

/// Returns the specification of refunds.
fn document(laptop: &DemoDevice, [ledger, polling]: [RecordId; 2]) -> io::Result<RecordId> {
    let markdown = |body: &str| RevisionText {
        body: body.into(),
        format: Some(ContentFormat::Markdown),
        ..Default::default()
    };
    let write = |agent, title: &str, kind, body: &str| {
        laptop.call(agent, &CreateContent { title: title.into(), kind, writ: markdown(body) })
    };
    let support = |written: LibraryEntry, decision: RecordId| {
        let relation = AddContentRelation {
            source_revision_id: written.revision.id.into(),
            target_type: TargetType::Decision,
            target_id: decision.into(),
            kind: RelationKind::Supports,
        };
        laptop.call(CLAUDE, &relation)
    };
    let draft = REFUNDS
        .replace("- Each carries the key `refund:ORDER:N`, so that a retry pays once.\n", "")
        .replace("when the gateway confirms", "at once");
    let id = write(CLAUDE, "How refunds work", ItemKind::Specification, &draft)?.item.id;
    let target = ContentTarget { item_id: id.into(), expected_version: None };
    let revise = ReviseContent { target, title: None, writ: markdown(REFUNDS) };
    support(laptop.call(CODEX, &revise)?, ledger)?;
    let limits = "It allows 25 reads a minute, so polling every 5 s is enough.";
    support(write(GEMINI, "The gateway's rate limits", ItemKind::Research, limits)?, polling)?;
    let steps = "1. Run `sh test.sh`.\n2. Tag the commit.\n3. Watch the first ten orders.";
    write(OPERATOR, "Releasing", ItemKind::Reference, steps)?;
    Ok(id)
}

fn criteria(all: &[(&str, bool)]) -> Option<Vec<Criterion>> {
    let criterion = |&(description, completed): &(&str, bool)| Criterion {
        id: String::new(),
        description: description.into(),
        completed,
    };
    Some(all.iter().map(criterion).collect())
}

fn plan(laptop: &DemoDevice, specification: RecordId) -> io::Result<Tasks> {
    let add = |title: &str, priority, terms: TaskTerms| {
        let terms = TaskTerms { priority: Some(priority), ..terms };
        laptop.call(OPERATOR, &CreateTask { title: Title(title.into()), terms }).map(|task| task.id)
    };
    let plain = TaskTerms::default;
    let after = |tasks: &[RecordId]| TaskTerms {
        dependency_task_ids: Some(tasks.iter().copied().map(Id::from).collect()),
        ..plain()
    };
    let rounding = add("Round taxes for each line, not for the order", Medium, plain())?;
    let description = "A customer who returns one bag of three gets that bag's price back.\n\n\
        Start from `pay.py`, which has the retry logic.";
    let module = ExpectedOutput {
        title: "The refund module".into(),
        locator: Some("refund.py".into()),
        ..Default::default()
    };
    let terms = TaskTerms {
        description: Some(Some(description.into())),
        acceptance_criteria: criteria(&[
            ("A refund is in the ledger before the gateway is called", true),
            ("Two partial refunds cannot pass the order's total", true),
            ("A retried refund pays once", false),
            ("The customer is told when it settles", false),
        ]),
        expected_outputs: Some(vec![module]),
        required_inputs: Some(vec![specification.to_string()]),
        ..plain()
    };
    let refunds = add("Refund part of an order", High, terms)?;
    let acceptance_criteria =
        criteria(&[("A forged event is refused", true), ("A replayed event is ignored", false)]);
    let terms = TaskTerms { acceptance_criteria, ..plain() };
    let webhooks = add("Verify the gateway's webhook signatures", Urgent, terms)?;
    add("Show refunds on the order page", Medium, after(&[refunds]))?;
    add("Reconcile the ledger every night", High, after(&[refunds, webhooks]))?;
    add("Speed up the product list", Low, plain())?;
    let receipts = add("Send receipts by email", Medium, plain())?;
    let subscriptions = add("Charge subscriptions monthly", Medium, plain())?;
    Ok(Tasks { refunds, webhooks, receipts, rounding, subscriptions })
}

fn board(laptop: &DemoDevice) -> io::Result<()> {
    use CardLabel::{Bug, Content, Design, Feature, Improvement, Infra};
    use Column::{Done, Ideas, InProgress, Pending, Testing};
    let plain = CardFields::default;
    let ranked = |priority| CardFields { priority: Some(Some(priority)), ..plain() };
    let steps = [("Ledger entry", true), ("Gateway call", true), ("Email", false)];
    let steps =
        steps.map(|(text, done)| ChecklistItem { id: String::new(), text: text.into(), done });
    let refunds = CardFields {
        description: Some("One bag of three can go back.".into()),
        checklist: Some(steps.into()),
        ..ranked(High)
    };
    for (agent, column, title, label, face) in [
        (OPERATOR, Ideas, "Gift cards", Feature, plain()),
        (GEMINI, Ideas, "A quiz that picks a roast", Design, plain()),
        (OPERATOR, Pending, "Photos of the new beans", Content, plain()),
        (CODEX, Pending, "The cart forgets the grind", Bug, ranked(High)),
        (GEMINI, Pending, "Move images to a CDN", Infra, ranked(Low)),
        (CLAUDE, InProgress, "Partial refunds", Feature, refunds),
        (CODEX, InProgress, "Webhook signatures", Infra, ranked(Urgent)),
        (GEMINI, Testing, "Tax rounding", Bug, plain()),
        (CODEX, Done, "Payment retries", Improvement, plain()),
        (CLAUDE, Done, "Checkout on one page", Design, plain()),
    ] {
        let face = CardFields { labels: Some(vec![label]), ..face };
        laptop.call(agent, &CreateBoardCard { title: title.into(), face, column })?;
    }
    Ok(())
}

fn backlog(laptop: &DemoDevice) -> io::Result<()> {
    use BacklogStage::{Idea, Ready};
    for (agent, stage, priority, title, description) in [
        (
            OPERATOR,
            Ready,
            High,
            "Take Pix payments",
            "Half of the abandoned carts are from Brazil.",
        ),
        (
            CODEX,
            Ready,
            Medium,
            "Remember the delivery address",
            "Returning customers type it every time.",
        ),
        (
            CLAUDE,
            Idea,
            Medium,
            "Warn when a card is about to expire",
            "It would save failed subscription charges.",
        ),
        (GEMINI, Idea, Low, "Show the roast date", "It is in the stock file already."),
    ] {
        let description = Some(description.into());
        let terms = BacklogTerms { description, priority: Some(priority), stage: Some(stage) };
        laptop.call(agent, &CreateBacklogItem { title: title.into(), terms })?;
    }
    Ok(())
}

fn remember(laptop: &DemoDevice) -> io::Result<()> {
    for (agent, content, tag) in [
        (CLAUDE, "The gateway's sandbox forgets idempotency keys after 24 hours.", "gateway"),
        (CODEX, "Webhook bodies must be verified as raw bytes, before any parsing.", "webhooks"),
        (
            GEMINI,
            "Tax tables are in cents per thousand, and change on the first of January.",
            "tax",
        ),
    ] {
        let tags = vec![tag.into()];
        laptop.call(agent, &Remember { content: content.into(), tags, ..Default::default() })?;
    }
    let texto = "Run the payment tests twice: the second run finds what is not idempotent.".into();
    laptop.call(OPERATOR, &RecordLesson { texto, ..Default::default() })?;
    let solved = RecordError {
        title: "A retry charged twice".into(),
        error: "AssertionError: expected 1 charge, found 2".into(),
        cause: Some("Each try made a new request.".into()),
        solution: Some("Send the order's id as the idempotency key.".into()),
        ..Default::default()
    };
    laptop.call(CODEX, &solved)?;
    let unsolved = RecordError {
        title: "The mail sandbox times out".into(),
        error: "SMTPServerDisconnected: timed out after 30 s".into(),
        ..Default::default()
    };
    laptop.call(GEMINI, &unsolved).map(drop)
}

fn trace_the_lost_cent(laptop: &DemoDevice) -> io::Result<()> {
    let title = Some("Tracing the lost cent".into());
    let session = laptop.call(GEMINI, &SessionStart { title, ..Default::default() })?.head.id;
    let note = SessionNote {
        session_id: session.into(),
        role: Speaker::Agent,
        content: "Three bags at 12.90 give 41.41 on the page, and 41.40 on the receipt.".into(),
        metadata: Default::default(),
    };
    laptop.call(GEMINI, &note)?;
    let end = SessionFinish {
        session_id: session.into(),
        summary: "The page rounds the order, and the receipt each line.".into(),
        ..Default::default()
    };
    laptop.call(GEMINI, &end).map(drop)
}

fn attach(laptop: &DemoDevice, refunds: RecordId) -> io::Result<()> {
    let log = "charge.settled  order 1041  200\ncharge.settled  order 1041  200  (replayed)\n";
    for (agent, name, content, task) in
        [(CLAUDE, "refund-states.svg", FLOW, Some(refunds)), (CODEX, "webhook.log", log, None)]
    {
        let file = AttachFile {
            name: Some(name.into()),
            content: Some(content.into()),
            task_id: task.map(Id::from),
            ..Default::default()
        };
        laptop.call(agent, &file)?;
    }
    Ok(())
}

fn other_projects(laptop: &DemoDevice) -> io::Result<()> {
    const STOCK: &str = "Roastery stock";
    const OLD: &str = "Old storefront";
    for (name, objective) in
        [(STOCK, "Know how many kilos of each bean are left."), (OLD, "The first shop.")]
    {
        let project =
            CreateProject { name: name.into(), objective: objective.into(), workspace_path: None };
        laptop.call(OPERATOR, &project)?;
    }
    let title = Title("Import the green coffee invoices".into());
    laptop.call_in(STOCK, &CreateTask { title, ..Default::default() })?;
    laptop.call_in(OLD, &DeleteProject { confirmation: OLD.into() }).map(drop)
}

pub(super) fn write(laptop: &DemoDevice) -> io::Result<Tasks> {
    let tasks = plan(laptop, document(laptop, govern(laptop)?)?)?;
    board(laptop)?;
    backlog(laptop)?;
    remember(laptop)?;
    trace_the_lost_cent(laptop)?;
    attach(laptop, tasks.refunds)?;
    other_projects(laptop)?;
    Ok(tasks)
}
