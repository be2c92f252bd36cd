//! Checks whose exit code is lost in a pipe: in evidence, rules, gates and trails.

use serde_json::{Value, json};

use super::{blocked, passes};
use crate::support::{
    Device, Ran, lacks, list, text,
    work::{ask, assert_holds, clones, script, write},
};

const FAILURE: &str = "E   KeyError: 'ledger_total'\nFAILED pay.py::test_total\n1 failed in 0.1s\n";
const PASS: &str = "2 passed in 0.1s\n";

/// With a stand-in for pytest beside the work tree, which fails with `../report` unless that tells
/// of a pass.
fn shop(files: &[(&str, &str)]) -> Device {
    let [laptop] = clones(["laptop"], &[&[("pay.py", "")], files].concat());
    script(&laptop.folder, "../pytest", "#!/bin/sh\ncat ../report; grep -q passed ../report\n");
    laptop
}

fn last_evidence(device: &Device) -> Value {
    list(&device.call("list_evidence", json!({}))).last().unwrap().clone()
}

fn outcome(device: &Device, report: &str, line: &str) -> Value {
    write(&device.folder, "../report", report);
    device.json(&["run", "--", "sh", "-c", line])["outcome"].take()
}

#[test]
fn a_piped_check_meets_a_rule_only_if_it_is_seen_to_pass_whole() {
    let laptop = shop(&[]);
    passes(&laptop, "gate require -- pytest");
    let task = laptop.json(&["task", "add", "Ship"])["id"].take();
    let finish = format!("task done {}", text(&task));
    let refused = [
        (FAILURE, "../pytest | tail -1", "failed"),
        (PASS, "../pytest | wc -l", "unknown"),
        (PASS, "../pytest -k total", "passed"),
    ];
    for (report, line, expected) in refused {
        assert_eq!(outcome(&laptop, report, line), expected, "{line}");
        assert_eq!(last_evidence(&laptop)["exitCode"], 0);
        assert_holds(&blocked(&laptop, &finish), &["malote run -- pytest"]);
    }
    assert_holds(&laptop.brief(), &["FAILED: \"sh -c '../pytest | tail -1'"]);

    let whole = "cd . && ../pytest -q 2>&1 | tail";
    assert_eq!(outcome(&laptop, PASS, whole), "passed");
    assert!(!laptop.brief().contains("FAILED"), "{}", laptop.brief());
    assert_eq!(outcome(&laptop, FAILURE, "../pytest pay.py | tail"), "failed");
    blocked(&laptop, &finish);
    outcome(&laptop, PASS, whole);
    passes(&laptop, &finish);
}

#[test]
fn a_terminal_does_not_hide_a_failure_behind_a_pass() {
    if lacks("script", cfg!(target_os = "linux") && which::which("script").is_ok()) {
        return;
    }
    let laptop = shop(&[]);
    write(&laptop.folder, "../report", FAILURE);
    for (line, expected) in [("../pytest | tail -1", "failed"), ("../pytest; true", "unknown")] {
        let malote = env!("CARGO_BIN_EXE_malote");
        let command = format!("{malote} run -- sh -c '{line}'");
        let Ran { out, .. } = laptop.tool("script", &["-qec", &command, "/dev/null"]).succeeded();
        assert_holds(&out, &["1 failed in 0.1s"]);
        assert_eq!(last_evidence(&laptop)["outcome"], expected, "{line}");
    }
}

#[test]
fn a_gate_is_not_opened_by_the_exit_code_of_a_filter() {
    let laptop = shop(&[(".malote/pipeline.toml", "commands = ['../pytest | tail -1']")]);
    for (report, reason) in [(FAILURE, "its output shows a failure"), ("Killed", "neither")] {
        write(&laptop.folder, "../report", report);
        assert_holds(&blocked(&laptop, "gate run"), &["exited with 0, but", reason]);
    }
    write(&laptop.folder, "../report", PASS);
    passes(&laptop, "gate run");
}

fn shell(device: &Device, command: &str, stdout: &str) -> String {
    let payload = json!({
        "tool_name": "Bash",
        "tool_input": { "command": command },
        "tool_response": { "stdout": stdout, "stderr": "", "interrupted": false },
    });
    device.hook("claude", "PostToolUse", payload)
}

#[test]
fn a_trail_keeps_a_piped_failure_until_it_passes_in_any_spelling() {
    let laptop = shop(&[]);
    ask(&laptop, "Fix the total");
    let document = "a line of the new file\n".repeat(40);
    let line = format!("cat > pay.py <<'E'\n{document}E\npython -m pytest -q 2>&1 | tail -3");
    shell(&laptop, &line, FAILURE);
    shell(&laptop, "ls", "pay.py");
    assert_holds(
        &laptop.brief(),
        &["python -m pytest -q", "KeyError: 'ledger_total'", "test_total"],
    );
    let root = laptop.folder.canonicalize().unwrap();
    shell(&laptop, &format!("cd {} && pytest | tail -1", root.display()), PASS);
    assert!(!laptop.brief().contains("KeyError"), "{}", laptop.brief());

    laptop.json(&["capture", "output", "off"]);
    shell(&laptop, "pytest | tail", "FAILED pay.py::test_private\n1 failed in 0.1s");
    assert!(!laptop.brief().contains("test_private"));
    assert!(laptop.traces(&["test_private"]).is_empty());
}

#[test]
fn a_piped_failure_brings_its_known_solution() {
    let laptop = shop(&[]);
    let error = "KeyError: 'ledger_total'";
    laptop.call(
        "record_error",
        json!({ "title": "No total", "error": error, "solution": "Load the ledger first" }),
    );
    ask(&laptop, "Fix the total");
    crate::support::eventually("the solution is offered", || {
        shell(&laptop, "pytest | tail", FAILURE).contains("Load the ledger first")
    });
}
