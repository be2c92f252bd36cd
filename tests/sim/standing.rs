//! On awkward states, every report names the same facts.

use serde_json::{Value, json};

use super::{
    lines::{linked, report_as},
    network::Node,
    world::World,
};
use crate::support::{column, list, text, work::assert_holds};

/// What each report says, to an agent that holds nothing.
struct Reports {
    markdown: String,
    brief: Value,
    envelope: Value,
    handoff: Value,
    handover: Value,
    standing: Value,
    insights: Value,
    letter: Value,
    agent_handoff: Value,
    project_context: Value,
}

impl Reports {
    fn of(world: &mut World, node: Node) -> Self {
        world.settle();
        // The first brief also lists what has changed, which is history.
        world.brief(node, "reader");
        let markdown = world.brief(node, "reader");
        let brief = world.ok(node, "reader", "get_resume_brief", json!({ "format": "json" }));
        let mut call = |operation| world.ok(node, "reader", operation, json!({}));
        Self {
            markdown,
            brief,
            envelope: call("compile_context"),
            handoff: call("get_handoff"),
            handover: call("get_handover"),
            standing: call("get_standing"),
            insights: call("get_project_insights"),
            letter: call("get_where_we_stopped"),
            agent_handoff: call("agent_handoff"),
            project_context: call("project_context"),
        }
    }

    /// The items of the envelope's section of this kind, if it has one.
    fn section(&self, kind: &str) -> Value {
        let found = list(&self.envelope["sections"]).iter().find(|it| it["kind"] == kind);
        found.map_or(json!([]), |section| section["items"].clone())
    }

    #[track_caller]
    fn assert_next_step(&self, step: &str) {
        let given = [
            &self.brief["latestCheckpoint"]["nextStep"],
            &self.handover["context"]["next_step"],
            &self.agent_handoff["last_checkpoint"]["next_step"],
        ];
        assert_eq!(given, [step; 3]);
        assert_holds(text(&self.section("checkpoint")[0]["body"]), &[step]);
        for page in [self.markdown.as_str(), text(&self.handoff["markdown"])] {
            let (_, after) = page.split_once("## Next step").unwrap();
            assert_holds(after.split("\n## ").next().unwrap(), &[step]);
        }
    }

    #[track_caller]
    fn assert_ready(&self, tasks: &[&Value]) {
        assert_eq!(column(&self.brief["availableTasks"], "id"), json!(tasks));
        assert_eq!(column(&self.letter["proximoPronto"], "id"), json!(tasks));
    }
}

fn finalize(world: &mut World, node: Node, task: &Value, kind: &str, next: &str, to: &str) {
    world.ok(node, "claude", "claim_task", json!({ "taskId": task }));
    let work = json!({
        "taskId": task, "summary": "Worked", "nextStep": next,
        "taskTransition": { "kind": kind }, "delivery": { "to": to },
    });
    world.ok(node, "claude", "finalize_work", work);
    world.pass(1);
}

#[test]
fn a_task_whose_lease_expired_is_ready_and_one_that_waits_is_not() {
    let (mut world, [node]) = World::with(["laptop"]);
    let [dropped, stuck, held] = ["Dropped", "Stuck", "Held"].map(|title| world.add_task(title));
    let waits = json!({ "title": "Waits", "dependencyTaskIds": [held] });
    world.act(node, "create_task", waits);
    for task in [&dropped, &stuck] {
        world.ok(node, "claude", "claim_task", json!({ "taskId": task, "leaseSeconds": 60 }));
    }
    let rewired = json!({ "taskId": stuck, "dependencyTaskIds": [held] });
    world.act(node, "update_task_contract", rewired);
    world.pass(600);
    world.ok(node, "codex", "claim_task", json!({ "taskId": held }));

    let reports = Reports::of(&mut world, node);
    reports.assert_ready(&[&dropped]);
    let listed = world.ok(node, "reader", "list_tasks", json!({ "ready": true }));
    assert_eq!(column(&listed["items"], "id"), json!([dropped]));
    assert_eq!(column(&reports.standing["tasks"], "id"), json!([held]));
    assert_eq!(column(&reports.insights["stalledTasks"], "taskId"), json!([dropped, stuck]));
    let in_progress = column(&reports.letter["falta"]["em_andamento"], "id");
    assert_eq!(in_progress, json!([held, stuck, dropped]));
    for page in [reports.markdown.as_str(), text(&reports.handover["handoff"])] {
        assert_holds(page, &["Dropped", "Stuck", "Held"]);
    }
}

#[test]
fn a_reopened_task_is_not_finished_and_its_note_is_the_next_step() {
    let (mut world, [node]) = World::with(["laptop"]);
    let task = world.add_task("Refunds");
    finalize(&mut world, node, &task, "declare_done", "Announce it", "codex");
    let reports = Reports::of(&mut world, node);
    assert_eq!(column(&reports.letter["feitoRecente"], "id"), json!([task]));
    assert_eq!(column(&reports.agent_handoff["recent_completed_tasks"], "id"), json!([task]));
    assert_eq!(reports.insights["momentum"]["tasksCompletedLast24h"], 1);

    world.act(node, "reopen_task", json!({ "taskId": task, "note": "It rounds wrongly" }));
    let reports = Reports::of(&mut world, node);
    reports.assert_next_step("Reopened by operator: It rounds wrongly");
    reports.assert_ready(&[&task]);
    assert_eq!(reports.letter["feitoRecente"], json!([]));
    assert_eq!(reports.agent_handoff["recent_completed_tasks"], json!([]));
    assert_eq!(reports.insights["momentum"]["tasksCompletedLast24h"], 0);
}

#[test]
fn open_work_goes_before_the_follow_up_of_a_finished_task() {
    let (mut world, [node]) = World::with(["laptop"]);
    let [open, done] = ["Refunds", "Typo"].map(|title| world.add_task(title));
    finalize(&mut world, node, &open, "release", "Send a key", "codex");
    finalize(&mut world, node, &done, "declare_done", "Announce it", "codex");
    Reports::of(&mut world, node).assert_next_step("Send a key");
}

#[test]
fn a_contested_checkpoint_does_not_give_the_next_step() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    let task = world.add_task("Refunds");
    let saved = |next| json!({ "taskId": task, "summary": "Worked", "nextStep": next });
    world.separate(laptop, vps);
    world.act(laptop, "claim_task", json!({ "taskId": task }));
    world.act(vps, "claim_task", json!({ "taskId": task }));
    world.act(vps, "save_checkpoint", saved("Go on"));
    world.act(laptop, "save_checkpoint", saved("Start over"));
    world.reunite();

    let reports = Reports::of(&mut world, vps);
    assert_eq!(reports.brief["latestProjectCheckpoint"]["contested"], true);
    reports.assert_next_step("Go on");
}

#[test]
fn a_handoff_whose_task_another_finished_waits_for_nobody() {
    let (mut world, [node]) = World::with(["laptop"]);
    let task = world.add_task("Refunds");
    let waiting = |world: &mut World| {
        let reports = Reports::of(world, node);
        let among = |items: &Value| list(items).iter().any(|it| it["kind"] == "handoff");
        [
            reports.markdown.contains("acknowledge_handoff_delivery"),
            among(&reports.brief["attention"]),
            among(&reports.standing["needsYou"]),
            reports.section("deliveries") != json!([]),
            reports.insights["signals"]["unreadHandoffs"]["count"] != 0,
        ]
    };
    finalize(&mut world, node, &task, "release", "Send a key", "reader");
    assert_eq!(waiting(&mut world), [true; 5]);
    world.ok(node, "claude", "finish_task", json!({ "taskId": task, "summary": "Done" }));
    assert_eq!(waiting(&mut world), [false; 5]);
}

#[test]
fn a_superseded_decision_gives_way_to_its_successor() {
    let (mut world, [node]) = World::with(["laptop"]);
    let decided = json!({ "title": "Use Kafka", "decision": "For order" });
    let old = world.act(node, "record_decision", decided)["id"].take();
    let successor = json!({ "decisionId": old, "title": "Use Postgres", "body": "It is here" });
    world.act(node, "supersede_decision", successor);

    let reports = Reports::of(&mut world, node);
    for decisions in [
        &reports.brief["decisions"],
        &reports.section("decisions"),
        &reports.agent_handoff["important_decisions"],
        &reports.project_context["decisions"],
    ] {
        assert_eq!(column(decisions, "title"), json!(["Use Postgres"]));
    }
    let handoff = text(&reports.handoff["markdown"]);
    for page in [reports.markdown.as_str(), handoff, text(&reports.handover["decisions"])] {
        assert!(page.contains("Use Postgres") && !page.contains("Kafka"), "{page}");
    }
}

#[test]
fn an_agent_is_cut_off_until_its_line_is_taken_up() {
    let (mut world, [laptop, vps]) = linked(["laptop", "vps"]);
    let cut_off = |world: &mut World| {
        let reports = Reports::of(world, laptop);
        let overview = world.ok(laptop, "reader", "get_overview", json!({}));
        [
            reports.markdown.contains("If asked to continue"),
            reports.letter["avisos"].to_string().contains("claude on laptop was cut off"),
            reports.standing["cutOff"][0]["agent"] == "claude",
            overview["projects"][0]["cutOff"][0]["agent"] == "claude",
        ]
    };
    report_as(&mut world, laptop, "claude", "1", "request", json!({ "text": "Add refunds" }));
    assert_eq!(cut_off(&mut world), [false; 4]);
    report_as(&mut world, laptop, "claude", "1", "usage_limit", json!({}));
    assert_eq!(cut_off(&mut world), [true; 4]);

    world.settle();
    let line = world.ok(vps, "codex", "list_lines", json!({}))["items"][0]["id"].take();
    world.ok(vps, "codex", "record_resume", json!({ "lineId": line }));
    assert_eq!(cut_off(&mut world), [false; 4]);
}
