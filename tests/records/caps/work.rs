//! Checks, stages and next steps are found behind many newer records.

use serde_json::{Value, json};

use super::{claim, finish, handover, json_brief, page, task, tasks};
use crate::support::{
    Device, column, list, text,
    work::{assert_holds, clones, write},
};

/// Records passes of commands, as `malote run` does.
fn run(device: &Device, count: usize, command: impl Fn(usize) -> String) {
    device.make("claude", "record_run", count, |at| {
        let command = command(at);
        json!({
            "key": format!("{command} {at}"), "command": command,
            "exitCode": 0, "durationMs": 1, "output": "",
        })
    });
}

#[test]
fn the_last_run_of_a_required_command_decides_after_any_number_of_others() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    let flag = laptop.scratch.path().join("flag");
    let check = ["test", "-e", flag.to_str().unwrap()];
    laptop.json(&[&["gate", "require", "--"], &check[..]].concat());
    let run_check = || laptop.run(&[&["run", "--"], &check[..]].concat()).code;
    let [first, second] = <[Value; 2]>::try_from(tasks(&laptop, 2)).unwrap();
    let done = |task| laptop.run(&["--json", "task", "done", text(task), "It works"]);

    write(laptop.scratch.path(), "flag", "");
    assert_eq!(run_check(), 0);
    run(&laptop, 510, |_| "make lint".into());
    done(&first).succeeded();

    std::fs::remove_file(&flag).unwrap();
    assert_eq!(run_check(), 1);
    run(&laptop, 30, |_| "make format".into());
    assert_eq!(done(&second).error()["code"], "evidence_required");
    assert_holds(&laptop.brief(), &["FAILED: \"test -e"]);
}

#[test]
fn checks_that_were_not_looked_at_are_counted() {
    let laptop = Device::with_project("laptop");
    run(&laptop, 103, |at| format!("make {at}"));
    assert_eq!(json_brief(&laptop, "codex")["omitted"]["evidence"], 3);
    assert_holds(&laptop.brief(), &["older checks: 83 (list_evidence)"]);
    assert_holds(&page(&laptop, ""), &["Older checks, not compared with the code: 93"]);
}

#[test]
fn insights_and_the_letter_reach_the_oldest_of_over_five_thousand_tasks() {
    let laptop = Device::with_project("laptop");
    let urgent = task(&laptop, json!({ "title": "Ship", "priority": "urgent" }));
    laptop.call("open_blocker", json!({ "title": "No host", "body": "b", "taskId": urgent }));
    let build = task(
        &laptop,
        json!({ "title": "Build", "acceptanceCriteria": [{ "description": "It builds" }] }),
    );
    tasks(&laptop, 5000);
    let next = task(&laptop, json!({ "title": "Test", "dependencyTaskIds": [build] }));
    finish(&laptop, "codex", &[build]);

    let insights = laptop.call("get_project_insights", json!({}));
    assert_eq!(column(&insights["nextActions"], "taskId"), json!([urgent, next]));
    assert_eq!(insights["momentum"]["tasksCompletedLast24h"], 1);
    assert_eq!(insights["agentActivity"][0]["tasksCompleted"], 1);
    assert_eq!(insights["signals"]["doneTasksWithoutMarkedCriteria"]["count"], 1);

    let letter = laptop.call("get_where_we_stopped", json!({}));
    assert_eq!(letter["omitted"], json!({ "todo": 4902 }));
    assert!(list(&letter["feitoRecente"]).iter().any(|it| it["texto"] == "Build"));
}

#[test]
fn the_brief_offers_a_ready_task_behind_many_that_lack_an_input() {
    let laptop = Device::with_project("laptop");
    let lacking =
        |_| json!({ "title": "Waits", "priority": "urgent", "requiredInputs": ["The plan"] });
    laptop.make("claude", "create_task", 55, lacking);
    let ready = tasks(&laptop, 1);
    let brief = json_brief(&laptop, "codex");
    assert_eq!(column(&brief["availableTasks"], "id"), json!(ready));
    assert_eq!(brief["omitted"]["availableTasks"], Value::Null);
}

#[test]
fn an_overlap_is_found_behind_many_other_claims_and_a_cut_list_of_them_says_so() {
    let laptop = Device::with_project("laptop");
    let all = tasks(&laptop, 213);
    let writing = |agent, task: &Value, files: usize| {
        let area =
            |at| json!({ "kind": "file_path", "locator": format!("{at}.rs"), "access": "write" });
        let intent = json!({ "objective": "Edit", "areas": Vec::from_iter((0..files).map(area)) });
        laptop.call("claim_task", json!({ "agent": agent, "taskId": task, "intent": intent }))
    };
    writing("claude", &all[0], 60);
    claim(&laptop, "gemini", &all[3..]);
    assert_eq!(column(&writing("codex", &all[1], 1)["overlaps"], "otherTaskId"), json!([all[0]]));
    assert_holds(
        text(&writing("codex", &all[2], 60)["notices"][0]),
        &["more overlaps than the 50"],
    );
}

#[test]
fn a_completed_stage_stays_completed_after_any_number_of_steps() {
    let laptop = Device::with_project("laptop");
    let step = |kind, stage| json!({ "move": kind, "stage": stage });
    laptop.call("record_workflow_step", step("completed", "product"));
    laptop.make("claude", "record_workflow_step", 2010, |_| step("failed", "dev"));
    laptop.make("claude", "record_workflow_step", 2, |_| step("healed", "dev"));
    let flow = laptop.call("get_workflow", json!({}));
    assert_eq!((&flow["completed"], &flow["heals"]["dev"]), (&json!(["product"]), &json!(2)));
    assert_eq!(laptop.json(&["workflow", "harden", "--dry-run"])["errorsScanned"], 2010);
}

#[test]
fn the_handover_keeps_its_next_step_after_many_compactions() {
    let laptop = Device::with_project("laptop");
    laptop.call("save_checkpoint", json!({ "summary": "Did", "nextStep": "Ship the cart" }));
    let notes = json!({
        "summary": "So far", "nextStep": "Go on", "humanSummary": "Half",
        "ownerRequests": ["A cart"], "pendingWork": ["Totals"],
    });
    laptop.make("claude", "save_compaction_snapshot", 31, |_| notes.clone());
    assert_holds(&handover(&laptop), &["Ship the cart"]);
}

#[test]
fn work_on_no_task_keeps_its_next_step_after_many_checkpoints_on_tasks() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    laptop.call("save_checkpoint", json!({ "summary": "Did", "nextStep": "Ship the cart" }));
    finish(&laptop, "gemini", &tasks(&laptop, 12));
    laptop.hook("claude", "UserPromptSubmit", json!({ "prompt": "Carry on" }));
    laptop.edit("a.txt", "b\n");
    laptop.hook("claude", "StopFailure", json!({ "error": "rate_limit" }));
    assert_holds(&laptop.brief(), &["Ship the cart"]);
}

#[test]
fn commands_say_when_there_is_more() {
    let laptop = Device::with_project("laptop");
    let same = |_| json!({ "title": "Keep orders in Redis", "decision": "So" });
    laptop.make("claude", "record_decision", 46, same);
    assert_holds(&laptop.run(&["decision", "check"]).out, &["and 35 more"]);

    laptop.token(&["first"]);
    laptop.token(&["second"]);
    assert_holds(&laptop.run(&["audit", "--limit", "1"]).out, &["There are older events"]);
    assert_eq!(laptop.json(&["audit"])["truncated"], false);
}
