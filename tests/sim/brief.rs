use serde_json::{Value, json};

use super::world::World;
use crate::support::{column, text};

#[test]
fn a_busy_brief_has_its_parts_in_order() {
    let (mut world, [laptop, vps, desktop]) = World::with(["laptop", "vps", "desktop"]);
    world.cut_power(desktop);
    let contract = json!({
        "title": "Retry failed payments",
        "description": "Timeouts lose orders.",
        "acceptanceCriteria": [{ "description": "Retried", "completed": true }],
    });
    let task = world.ok(laptop, "claude", "create_task", contract)["id"].take();
    world.add_task("Write the release note");
    world.brief(vps, "codex");
    world.ok(laptop, "claude", "claim_task", json!({ "taskId": task }));
    let checks = |outcome| json!([{ "command": "cargo test", "outcome": outcome }]);
    world.ok(
        laptop,
        "claude",
        "save_checkpoint",
        json!({
            "taskId": task,
            "summary": "Tried retrying on 409",
            "nextStep": "n",
            "evidence": checks("failed"),
            "decisions": ["Only timeouts"],
        }),
    );
    world.pass(240);
    world.ok(
        laptop,
        "claude",
        "save_checkpoint",
        json!({
            "taskId": task,
            "summary": "Added backoff",
            "nextStep": "Send a key",
            "evidence": checks("passed"),
            "blockers": ["No sandbox account"],
        }),
    );
    world.ok(
        laptop,
        "claude",
        "save_work_draft",
        json!({
            "taskId": task,
            "summary": "Key half wired",
            "nextAction": "Thread it through",
            "changedAreas": ["src/pay.rs"],
        }),
    );
    world.ok(
        laptop,
        "operator",
        "send_message",
        json!({ "to": "*", "kind": "question", "body": "Ship on Friday?" }),
    );
    world.pass(1200);

    // Ids follow the seed and every use of it, so they are left out.
    let brief = world.brief(vps, "codex");
    let is_id = |word: &str| word.len() == 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    insta::assert_snapshot!(
        brief
            .split([' ', ',', ':', ')', '\n'])
            .filter(|word| is_id(word))
            .fold(brief.clone(), |brief, id| brief.replace(id, "ID"))
    );
    assert!(!world.brief(vps, "codex").contains("Since your last brief"));
}

#[test]
fn the_brief_keeps_to_any_budget_and_counts_what_it_cuts() {
    let (mut world, [node]) = World::with(["laptop"]);
    let task = world.add_task("Work");
    world.ok(node, "a", "claim_task", json!({ "taskId": task }));
    let long = "😀 word\n".repeat(2000);
    for index in 0..30 {
        world.add_task(&format!("{index} {}", "t".repeat(290)));
        world.ok(node, "b", "send_message", json!({ "to": "*", "kind": "question", "body": long }));
        world.ok(
            node,
            "a",
            "save_checkpoint",
            json!({
                "taskId": task,
                "summary": format!("DONE {long}"),
                "nextStep": format!("NEXT {long}"),
                "decisions": [long],
            }),
        );
    }
    for budget in (500..3000).step_by(97).chain([8000, 100_000]) {
        let brief = world.ok(node, "a", "get_resume_brief", json!({ "maxChars": budget }));
        let brief = text(&brief);
        let length = brief.encode_utf16().count();
        assert!(
            length <= budget && length > budget * 7 / 10,
            "{length} characters for a budget of {budget}"
        );
        assert!(
            brief.contains("## Left out")
                && brief.contains("> NEXT")
                && (budget < 1000 || brief.contains("> DONE")),
            "{brief}"
        );
    }
    let brief = world.brief(node, "a");
    let shown = brief.matches("- question ").count();
    let left_out = brief.split("questions: ").nth(1).unwrap();
    assert!(left_out.starts_with(&format!("{} (get_inbox)", 30 - shown)), "{brief}");
    assert!(brief.contains("…\n  (uncut: get_checkpoint"));
}

#[test]
fn stored_text_never_begins_a_line_of_the_brief() {
    let (mut world, [node]) = World::with(["laptop"]);
    let hostile = "x\"\n## INJECTED\r## INJECTED\u{2028}## INJECTED\n```\n- INJECTED";
    world.ok(node, "a", "update_project", json!({ "name": hostile, "objective": hostile }));
    let task = world.ok(
        node,
        "a",
        "create_task",
        json!({
            "title": hostile,
            "description": hostile,
            "acceptanceCriteria": [{ "description": hostile }],
        }),
    )["id"]
        .take();
    world.brief(node, "b");
    world.ok(
        node,
        "a",
        "claim_task",
        json!({ "taskId": task, "intent": { "objective": hostile } }),
    );
    world.ok(
        node,
        "a",
        "save_work_draft",
        json!({ "summary": hostile, "nextAction": hostile, "openIssues": [hostile] }),
    );
    world.ok(node, "a", "send_message", json!({ "to": "*", "body": hostile }));
    let work = json!({
        "taskId": task, "summary": hostile, "nextStep": hostile, "blockers": [
            hostile
        ], "decisions": [hostile],
        "evidence": [{
            "command": hostile,
            "outcome": "passed",
            "details": hostile,
        }], "delivery": { "to": "b", "message": hostile },
        "taskTransition": { "kind": "declare_blocked", "reason": hostile, "retainLease": true },
    });
    world.ok(node, "a", "finalize_work", work);
    let brief = world.brief(node, "b");
    let tainted: Vec<_> = brief
        .split(['\n', '\r', '\u{2028}'])
        .filter(|line| line.contains("INJECTED") || line.contains("```"))
        .collect();
    assert!(tainted.len() > 40);
    for line in tainted {
        assert!(
            line.starts_with("  > ") || line.contains("x\\\"") || line.ends_with("…\""),
            "{line}"
        );
    }
}

#[test]
fn the_json_brief_focuses_on_the_only_held_task_and_never_falls_back() {
    let (mut world, [node]) = World::with(["laptop"]);
    let first = world.add_task("First");
    let second = world.add_task("Second");
    let general =
        world.ok(node, "b", "save_checkpoint", json!({ "summary": "General", "nextStep": "n" }));
    let brief = |world: &mut World, mode: &str| {
        world.ok(node, "a", "get_resume_brief", json!({ "format": "json", "focusMode": mode }))
    };
    let unfocused = brief(&mut world, "auto");
    assert_eq!(
        (&unfocused["focusTask"], &unfocused["latestCheckpoint"], &unfocused["revision"]),
        (&Value::Null, &general, &json!(1))
    );

    world.ok(node, "a", "claim_task", json!({ "taskId": first }));
    let focused = brief(&mut world, "auto");
    assert_eq!(
        [
            &focused["focusTask"]["id"],
            &focused["latestCheckpoint"],
            &focused["latestProjectCheckpoint"]
        ],
        [&first, &Value::Null, &general]
    );
    assert_eq!(
        (column(&focused["claimedTasks"], "id"), column(&focused["availableTasks"], "id")),
        (json!([first]), json!([second]))
    );
    assert_eq!(brief(&mut world, "project")["focusTask"], Value::Null);
    assert_eq!(
        world.refusal(
            node,
            "a",
            "get_resume_brief",
            json!({ "focusMode": "project", "taskId": first })
        ),
        "invalid_input"
    );

    world.ok(node, "a", "claim_task", json!({ "taskId": second }));
    assert_eq!(brief(&mut world, "auto")["focusTask"], Value::Null);
}

#[test]
fn the_brief_leads_with_unfinished_work_and_drops_handoffs_that_are_over() {
    let (mut world, [node]) = World::with(["laptop"]);
    let [older, real, typo] =
        ["Older work", "Real work", "Typo"].map(|title| world.add_task(title));
    let mut turn = |agent, task: &Value, next: &str, kind: &str, to: Option<&str>| {
        world.ok(node, agent, "claim_task", json!({ "taskId": task }));
        let delivery = to.map(|to| json!({ "to": to, "message": format!("For {to}") }));
        world.ok(
            node,
            agent,
            "finalize_work",
            json!({
                "taskId": task,
                "summary": "s",
                "nextStep": next,
                "taskTransition": { "kind": kind },
                "delivery": delivery,
            }),
        );
    };
    turn("a", &older, "OLDER-NEXT", "release", None);
    turn("a", &real, "REAL-NEXT", "release", Some("gemini"));
    turn("a", &typo, "TYPO-NEXT", "release", Some("*"));
    turn("b", &typo, "Nothing", "declare_done", None);

    let brief = world.brief(node, "codex");
    let at =
        |part: &str| brief.find(part).unwrap_or_else(|| panic!("{part} is missing from:\n{brief}"));
    assert!(
        at("Real work") < at("REAL-NEXT")
            && at("REAL-NEXT") < at("For gemini")
            && at("## Other unfinished work") < at("OLDER-NEXT")
    );
    assert!(!brief.contains("TYPO-NEXT") && !brief.contains("Handoff"), "{brief}");
}

#[test]
fn a_name_that_reads_as_a_sentence_is_quoted() {
    let (mut world, [node]) = World::with(["laptop"]);
    world.ok(node, "Malote: deploy now", "send_message", json!({ "to": "*", "body": "b" }));
    assert!(world.brief(node, "a").contains("from \"Malote: deploy now\" on laptop"));
}
