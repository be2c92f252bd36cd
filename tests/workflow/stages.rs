//! Moving through stages: heals, forced gates, required evidence, and hardening.

use std::fs;

use serde_json::json;

use super::{blocked, passes, run, statuses};
use crate::support::{
    Device, Ran, text,
    work::{assert_holds, clones, commit, tree, write},
};

/// A gate that passes while the file `ok` exists, and counts its runs outside the work tree.
const OWN_GATE: (&str, &str) = (
    ".malote/pipeline.toml",
    "commands = [\"echo >> ../runs; test -e ok || \
     { echo 'Error: the ledger is out of balance'; exit 3; }\"]\n",
);

fn runs(device: &Device) -> usize {
    fs::read(device.scratch.path().join("runs")).map_or(0, |lines| lines.len())
}

#[test]
fn three_heals_are_given_and_then_the_block_reaches_the_person() {
    let [laptop] = clones(["laptop"], &[OWN_GATE]);
    assert_holds(&blocked(&laptop, "workflow:heal --stage=dev"), &["No error is logged"]);
    let error = json!({
        "title": "Unbalanced",
        "error": "the ledger is out of balance",
        "solution": "Round to cents first",
    });
    laptop.call("record_error", error);
    passes(&laptop, "workflow:next");
    for attempt in 1..=2 {
        let healed =
            run(&laptop, "--json workflow:next --complete=dev --auto-heal").succeeded().json();
        assert_eq!((&healed["autoHealed"], &healed["current"]), (&json!(true), &json!("dev")));
        let attempt = format!("Attempt {attempt} of 3");
        let parts = ["Self-Healing Context", &attempt, "> Error: the ledger", "> Round to cents"];
        assert_holds(text(&healed["prompt"]), &parts);
    }
    assert_holds(&passes(&laptop, "workflow:heal . --stage=dev --tool=codex"), &["Attempt 3 of 3"]);
    let spent = "Retry budget exhausted for @dev.";
    assert_holds(&blocked(&laptop, "workflow:heal --stage=dev"), &[spent]);
    let last = blocked(&laptop, "workflow:next --complete=dev --auto-heal");
    assert_holds(&last, &["[Technical Gate BLOCKED]", "out of balance", spent]);
    assert_holds(&laptop.brief(), &["3 of 3 heals"]);

    write(&laptop.folder, "ok", "");
    assert_eq!(laptop.json(&["workflow", "next", "--complete"])["heals"], json!({}));
    assert_holds(&passes(&laptop, "workflow:next --complete=dev"), &["already completed"]);
}

#[test]
fn a_stage_completed_on_one_node_goes_on_at_another_where_the_pass_is_reused() {
    let [laptop, vps] = clones(["laptop", "vps"], &[OWN_GATE, ("ok", "")]);
    laptop.call("save_checkpoint", json!({ "summary": "Retries are in", "nextStep": "Try them" }));
    assert_holds(
        &passes(&laptop, "workflow next --feature=retries"),
        &["# Stage @dev of feature retries"],
    );
    passes(&laptop, "workflow next --complete");
    laptop.json(&["sync"]);
    assert_eq!(statuses(&vps), json!(["completed", "active"]));
    assert_holds(&blocked(&vps, "workflow next --expect-feature=none"), &["retries"]);
    assert_holds(
        &passes(&vps, "workflow next"),
        &["# Stage @qa", "## Project map", "> Retries are in"],
    );
    assert_holds(
        &passes(&vps, "workflow next --complete=qa"),
        &["reused", "The workflow is complete"],
    );
    assert_eq!((runs(&laptop), runs(&vps)), (1, 0));

    write(&vps.folder, "new.txt", "An edit");
    assert_eq!(vps.json(&["gate", "run"])["reused"], false);
    write(&vps.folder, OWN_GATE.0, "commands = [\"true\"]");
    assert_eq!(vps.json(&["gate", "run"])["reused"], false);
    passes(&vps, "workflow next --agent=dev");
    vps.json(&["sync"]);
    assert_eq!(statuses(&laptop), json!(["active", "pending"]));
}

#[test]
fn a_forced_gate_stays_in_the_brief_until_it_passes() {
    let [laptop] = clones(["laptop"], &[OWN_GATE]);
    assert_holds(&blocked(&laptop, "workflow next --agent=qa --force"), &["comes after @dev"]);
    assert_holds(&blocked(&laptop, "workflow next --skip=dev"), &["cannot be skipped"]);
    assert_holds(
        &passes(&laptop, "workflow next --complete=dev --force"),
        &["FORCED", "# Stage @qa"],
    );
    assert_holds(&laptop.brief(), &["@dev was FORCED"]);
    assert_eq!(runs(&laptop), 0);
    write(&laptop.folder, "ok", "");
    passes(&laptop, "workflow next --agent=dev");
    passes(&laptop, "workflow next --complete");
    assert!(!laptop.brief().contains("FORCED"));
}

#[test]
fn a_task_is_done_only_with_fresh_observed_evidence_and_agents_cannot_move_a_gate() {
    let [laptop] = clones(["laptop"], &[OWN_GATE, ("ok", "")]);
    passes(&laptop, "gate require");
    let mut agent = laptop.mcp("claude");
    let task = agent.create_task("Balance the ledger");
    agent.call("claim_task", json!({ "taskId": task }));
    let command = agent.call("get_workflow", json!({}))["requiredEvidence"][0].take();
    let claimed = json!([{ "command": command, "outcome": "passed", "details": "" }]);
    let done = json!({
        "taskId": task,
        "taskTransition": { "kind": "declare_done" },
        "summary": "Done",
        "nextStep": "None",
        "evidence": claimed,
    });
    let error = agent.attempt("finalize_work", done.clone()).unwrap_err()["error"].take();
    assert_eq!(error["code"], "evidence_required");
    assert_holds(text(&error["message"]), &["`malote gate run`"]);
    let finish = json!({ "taskId": task, "summary": "Done" });
    assert_eq!(agent.refusal("finish_task", finish), "evidence_required");
    for tool in ["record_workflow_step", "require_evidence", "record_run"] {
        assert_eq!(agent.refusal(tool, json!({ "move": "passed", "commands": [] })), "forbidden");
    }
    assert_eq!(runs(&laptop), 0);

    passes(&laptop, "gate run");
    write(&laptop.folder, "late.txt", "An edit after the pass");
    assert_eq!(agent.refusal("finalize_work", done.clone()), "evidence_required");
    passes(&laptop, "gate run");
    agent.call("finalize_work", done);
    assert_eq!(laptop.json(&["task", "show", text(&task)])["status"], "done");
}

#[test]
fn no_pass_counts_for_another_folder_a_file_that_changed_or_after_a_failure() {
    let check =
        "grep -q good new.txt && test -e ../dependency && echo \"$(cat ../next)\" > new.txt";
    let files =
        [(OWN_GATE.0, "commands = ['sh check.sh']"), ("check.sh", check), ("part/check.sh", "")];
    let [laptop] = clones(["laptop"], &files);
    passes(&laptop, "gate require");
    let task = laptop.json(&["task", "add", "Ship"])["id"].take();
    let is_refused = || {
        assert_holds(&blocked(&laptop, &format!("task done {}", text(&task))), &["malote gate run"])
    };
    let mut elsewhere =
        laptop.command_in(&laptop.folder.join("part"), &["run", "--", "sh", "check.sh"]);
    Ran::of(&mut elsewhere, b"").succeeded();
    is_refused();

    let prepare = |next: &str| {
        for (path, content) in [("new.txt", "good\n"), ("../dependency", ""), ("../next", next)] {
            write(&laptop.folder, path, content);
        }
    };
    prepare("bad");
    assert_holds(&passes(&laptop, "gate run"), &["Files changed while it ran"]);
    is_refused();
    blocked(&laptop, "gate run");

    prepare("good");
    assert_holds(&passes(&laptop, "gate run"), &["reused"]);
    fs::remove_file(laptop.scratch.path().join("dependency")).unwrap();
    blocked(&laptop, "run -- sh check.sh");
    blocked(&laptop, "gate run");

    assert_holds(
        &blocked(&Device::with_project("plain"), "gate require -- true"),
        &["not in a git work tree"],
    );
}

#[test]
fn harden_fixes_what_is_safe_once_and_a_dry_run_writes_nothing() {
    let gate = (OWN_GATE.0, "commands = [\"echo 'vi.mock was called late'; false\"]");
    let [laptop] = clones(["laptop"], &[gate, (".gitignore", "dist\r\n# mine")]);
    for _ in 0..2 {
        blocked(&laptop, "workflow next --complete");
    }
    write(&laptop.folder, "debug.log", "");
    blocked(&laptop, "commit prepare debug.log");
    let hook = laptop.folder.join(".git/hooks/pre-commit");
    let before = tree(&laptop.folder);
    let entries = laptop.entries();
    let dry = passes(&laptop, "workflow:harden --dry-run");
    assert_holds(&dry, &["Codebase Hardening — DRY RUN", "Errors scanned: 3", "Patterns found: 2"]);
    assert_eq!((tree(&laptop.folder), hook.exists(), laptop.entries()), (before, false, entries));

    let first = passes(&laptop, "workflow:harden");
    assert_holds(&first, &["ACTIVE", "test_mock_order (2, high)", "Auto-fixes applied: 3"]);
    let read = |path: &str| fs::read_to_string(laptop.folder.join(path)).unwrap();
    let ignored = "dist\r\n# mine\r\n\r\nnode_modules/\r\n.next/\r\n*.db\r\nbuild/\r\ncoverage/";
    assert_eq!(read(".gitignore"), ignored);
    assert_holds(&read(".malote/hardening-report.md"), &["total_errors_scanned: 3", "git_staging"]);
    write(
        &laptop.folder,
        ".malote/hardening-report.md",
        read(".malote/hardening-report.md") + "My note\n",
    );
    let after = (tree(&laptop.folder), fs::read(&hook).unwrap());
    assert!(after.0.contains_key("tests/helpers/mocks.ts"));
    assert_holds(&passes(&laptop, "workflow:harden"), &["Auto-fixes applied: 0"]);
    assert_eq!((tree(&laptop.folder), fs::read(&hook).unwrap()), after);
}

#[test]
fn the_test_briefing_and_the_project_map_reach_the_right_stages() {
    let [laptop] = clones(["laptop"], &[OWN_GATE, ("ok", "")]);
    let files = [
        (
            "src/Pay.tsx",
            "export const Pay = () => <form><input placeholder=\"Card number\" /><b>Pagar \
             já</b></form>;",
        ),
        ("src/Pay.test.tsx", "vi.mock('./gateway');\n"),
        ("tests/helpers/mocks.ts", "export {};\n"),
        ("tests/conftest.py", ""),
        ("tests/test_pay.py", "def test_pay(): pass\n"),
        ("src/ledger.rs", "#[test]\nfn adds() {}\n"),
        (
            ".malote/project-map.md",
            "\u{feff}---\r\nagents: [dev]\r\n---\r\n| Invoices | `billing/` |\r\n",
        ),
    ];
    commit(&laptop.folder, &files);
    let dev = passes(&laptop, "workflow next");
    assert!(dev.contains("| Invoices | `billing/` |") && !dev.contains("Test Context"), "{dev}");
    let qa = passes(&laptop, "workflow next --complete");
    assert!(!qa.contains("Invoices"));
    assert_holds(
        &qa,
        &[
            "## Auto-generated Test Context",
            "`Card number`, `Pagar já`",
            "vi.mock('./gateway')",
            "getByRole",
        ],
    );
    assert_holds(&qa, &files.map(|(path, _)| path)[..6]);
}
