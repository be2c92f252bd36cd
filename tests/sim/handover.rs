//! What the brief tells of a session that only hooks recorded.

use serde_json::{Value, json};

use super::{
    lines::{linked, report_as},
    world::World,
};
use crate::support::{text, work::assert_holds};

struct Session(World);

impl Session {
    fn new() -> Self {
        Self(linked(["laptop"]).0)
    }

    fn step(&mut self, moment: &str, activity: Value) -> &mut Self {
        report_as(&mut self.0, 0, "codex-mcp-client", "1", moment, activity);
        self.0.pass(11);
        self
    }

    fn say(&mut self, moment: &str, text: &str) -> &mut Self {
        self.step(moment, json!({ "text": text }))
    }

    fn edit(&mut self, path: &str) -> &mut Self {
        self.step("tool", json!({ "files": [format!("/shop/{path}")] }))
    }

    fn run(&mut self, command: &str, output: &str) -> &mut Self {
        let output = Some(output).filter(|output| !output.is_empty());
        let ran = json!({ "command": command, "failed": false, "exitCode": 0, "output": output });
        self.step("tool", json!({ "ran": ran }))
    }

    fn brief(&mut self, budget: usize) -> String {
        let brief = self.0.ok(0, "claude", "get_resume_brief", json!({ "maxChars": budget }));
        text(&brief).to_owned()
    }

    /// What the hook tells a session at this moment.
    fn hook(&mut self, agent: &str, session: &str, moment: &str) -> String {
        let step =
            json!({ "client": agent, "session": session, "moment": moment, "listening": true });
        text(&self.0.ok(0, agent, "record_activity", step)["context"]).to_owned()
    }
}

#[track_caller]
fn assert_in_order(brief: &str, parts: &[&str]) {
    let mut rest = brief;
    for part in parts {
        let found = rest.split_once(part);
        rest = found.unwrap_or_else(|| panic!("{part:?} is not in its place in:\n{brief}")).1;
    }
}

#[track_caller]
fn assert_lacks(brief: &str, parts: &[&str]) {
    for part in parts {
        assert!(!brief.contains(part), "{part:?} is in:\n{brief}");
    }
}

#[test]
fn a_handover_has_what_is_wanted_how_far_it_got_and_nothing_stale() {
    let mut session = Session::new();
    let answer = json!({ "question": "Which currency?", "answer": "Euros" });
    let plan = json!([
        { "text": "Write the refund", "status": "completed" },
        { "text": "Round the total", "status": "pending" },
    ]);
    session
        .say("request", "Add refunds")
        .step("tool", json!({ "answers": [answer] }))
        .say("tool", "# Refunds\nOne table, and one endpoint.")
        .step("tool", json!({ "plan": plan }))
        .step("tool", json!({ "delegation": { "asked": "Find the callers", "found": "Only two" } }))
        .say("remark", "I'll now write the model.")
        .edit("refund.py")
        .run("ruff check . | tail", "refund.py:1:8: F401 `os` imported but unused\nFound 1 error.")
        .run("ruff check .", "All checks passed!")
        .run("git commit -am 'Add the refund model'", "")
        .say("turn_end", "Where do we round?\n1. For each item\n2. On the total")
        .say("request", "2")
        .edit("total.py")
        .say("remark", "Floats didn't work, as cents got lost.")
        .run("git checkout -- total.py", "")
        .say("turn_end", "It uses decimals. Shall I also convert the old orders to decimals?")
        .say("request", "yes")
        .run(
            "pytest | tail -3",
            "FAILED test_total.py::test_half - assert 2 == 3\n1 failed in 0.1s",
        )
        .say("remark", "Half a cent is rounded down.")
        .say("remark", "Still waiting…")
        .step("usage_limit", json!({}));
    let brief = session.brief(8000);
    assert_in_order(
        &brief,
        &[
            "Codex on laptop",
            "CUT OFF",
            "If asked to continue",
            "> Add refunds",
            "in answer to \"Which currency?\":\n  > Euros",
            "\"Where do we round?\", picking \"2. On the total\":\n  > 2",
            "\"Shall I also convert the old orders to decimals?\":\n  > yes",
            "> One table, and one endpoint.",
            "last words:\n  > Half a cent is rounded down.",
            "FAILED:\n  > $ pytest | tail -3",
            "test_half - assert 2 == 3",
            "> Round the total",
            "> total.py, refund.py",
            "> Add the refund model",
            "> $ git checkout -- total.py\n  > Floats didn't work",
            "\"Find the callers\"",
            "> Only two",
        ],
    );
    let stale = ["Write the refund", "I'll now", "F401", "Still waiting", "mcp-client", "just now"];
    assert_lacks(&brief, &stale);

    session.run("python -m pytest", "1 passed in 0.1s");
    assert_lacks(&session.brief(8000), &["FAILED", "assert 2 == 3"]);
}

#[test]
fn every_instruction_stays_in_order_and_a_small_brief_keeps_the_rules() {
    let mut session = Session::new();
    let log = "2026-01-02T10:00:00Z level=error order=17 code=502\n".repeat(300);
    let mut wanted = Vec::new();
    for number in 0..60 {
        let words = match number {
            7 => "Never touch the ledger's schema.".to_owned(),
            _ => format!("Please add report number {number}."),
        };
        let prompt = if number % 10 == 3 { format!("{log}{words}\n{log}") } else { words.clone() };
        session.say("request", &prompt).say("turn_end", "It is there.");
        session.say("request", "go on").say("turn_end", "It is there.");
        wanted.push(words);
    }
    session.say("request", "continue").step("usage_limit", json!({}));
    let brief = session.brief(8000);
    assert_in_order(&brief, &Vec::from_iter(wanted.iter().map(String::as_str)));
    assert_lacks(&brief, &["> go on"]);
    assert!(brief.matches("level=error").count() < 6, "{brief}");

    let small = session.brief(1200);
    let kept = [&wanted[0], "(8):", &wanted[7], &wanted[59], "> continue", "## Left out"];
    assert_in_order(&small, &kept);
}

#[test]
fn a_session_with_nothing_to_take_over_gets_only_a_note() {
    let mut session = Session::new();
    let long = "日本語 and more. ".repeat(200);
    let world = &mut session.0;
    world.act(0, "update_project", json!({ "objective": long }));
    world.act(
        0,
        "set_charter",
        json!({ "body": long, "constraints": format!("No floats. {long}") }),
    );
    for _ in 0..20 {
        world.act(0, "send_message", json!({ "to": "*", "kind": "question", "body": long }));
        world.add_task("Another task");
    }
    session.say("request", &format!("Add refunds. {long}")).edit("refund.py");
    let assert_note = |note: &str| {
        assert!(note.len() <= 1200, "{} bytes:\n{note}", note.len());
        assert_holds(note, &["> No floats.", "get_resume_brief", "Codex on laptop", "## Mail"]);
        assert_lacks(note, &["refund.py"]);
    };
    assert_note(&session.hook("claude", "beside it", "start"));
    let own = session.hook("codex-mcp-client", "1", "compaction");
    assert_holds(&own, &["your own session", "> Add refunds", "refund.py"]);

    session.say("turn_end", "It is done.");
    assert_note(&session.hook("claude", "after it", "start"));
    assert_holds(&session.brief(8000), &["refund.py"]);

    session.say("request", "Test it").step("usage_limit", json!({}));
    assert_holds(&session.hook("claude", "its successor", "start"), &["> Test it", "refund.py"]);
    report_as(&mut session.0, 0, "claude", "its successor", "request", json!({ "text": "Go on" }));
    assert_holds(&session.brief(8000), &["Codex stopped before it was done", "> Test it"]);
}

#[test]
fn a_finished_session_that_the_person_chose_is_handed_over_whole() {
    let mut session = Session::new();
    session.say("request", "Add refunds").edit("refund.py").say("turn_end", "Half is there.");
    let line = session.0.ok(0, "claude", "list_lines", json!({}))["items"][0].take();
    let choice = json!({ "lineId": line["id"], "sessionId": line["session"]["id"] });
    session.0.ok(0, "claude", "record_resume", choice);
    let brief = session.hook("claude", "its successor", "start");
    assert_holds(&brief, &["If asked to continue", "> Add refunds", "> Half is there."]);
}

#[test]
fn of_two_silent_agents_the_one_that_took_this_trees_work_is_told() {
    let mut world = linked(["laptop"]).0;
    let mut work = |folder: &str, request: &str, taken: Option<Value>| {
        world.folder = folder.into();
        world.ok(0, "operator", "link_folder", json!({ "link": "Shop" }));
        if let Some(line) = taken {
            world.ok(0, "operator", "record_resume", json!({ "lineId": line }));
        }
        report_as(&mut world, 0, "claude", folder, "request", json!({ "text": request }));
        let edit = json!({ "files": [format!("{folder}/pay.rs")] });
        report_as(&mut world, 0, "claude", folder, "tool", edit);
        world.pass(1800);
        world.ok(0, "operator", "list_lines", json!({}))["items"][0]["id"].take()
    };
    let first = work("/shop", "Refund a payment in part", None);
    work("/second", "Go on, and keep the cents", Some(first));
    work("/third", "Print receipts in colour", None);

    world.folder = "/shop".into();
    let brief = Session(world).brief(8000);
    assert_in_order(&brief, &["If asked to continue", "keep the cents", "Other lines", "receipts"]);
}
