//! The technical gate, on each stack and on commands that misbehave.

use std::fs;

use rustix::process::{Pid, test_kill_process};
use serde_json::json;

use super::{blocked, passes, run, statuses};
use crate::support::{
    Ran, column, eventually, lacks, list, text,
    work::{assert_holds, clones, write},
};

const PIPELINE: &str = ".malote/pipeline.toml";

/// `versions` of the file at `path` do not compile, fail their test, and pass.
fn is_blocked_until_fixed(files: &[(&str, &str)], path: &str, versions: [(&str, &str); 3]) {
    let [laptop] = clones(["laptop"], files);
    passes(&laptop, "workflow:next");
    for (source, complaint) in &versions[..2] {
        write(&laptop.folder, path, source);
        let parts = [
            "[Technical Gate BLOCKED]",
            "Stage: @dev",
            "Reasons:",
            "=== Command output ===",
            complaint,
        ];
        assert_holds(&blocked(&laptop, "workflow:next --complete=dev"), &parts);
        assert_eq!(statuses(&laptop), json!(["active", "pending"]));
    }
    write(&laptop.folder, path, versions[2].0);
    assert_holds(&passes(&laptop, "workflow:next --complete=dev"), &[versions[2].1, "# Stage @qa"]);
    assert_eq!(run(&laptop, "--json gate run").succeeded().json()["reused"], true);
    let evidence = laptop.call("list_evidence", json!({}));
    assert!(
        list(&column(&evidence, "provenance")).iter().all(|level| level == "observed"),
        "{evidence}"
    );
    assert_holds(&laptop.brief(), &["(current"]);
}

#[test]
fn rust_is_blocked_until_it_compiles_and_its_tests_pass() {
    let manifest = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\n\
        doctest = false\n";
    let versions = [
        ("pub fn total() -> u32 { \"3\" }", "error[E0308]: mismatched types"),
        ("#[test] fn adds() { assert_eq!(1 + 1, 3) }", "test adds ... FAILED"),
        ("#[test] fn adds() { assert_eq!(1 + 2, 3) }", "passed: cargo check, cargo test."),
    ];
    is_blocked_until_fixed(
        &[("Cargo.toml", manifest), (".gitignore", "target\n")],
        "src/lib.rs",
        versions,
    );
}

#[test]
fn typescript_is_blocked_until_it_compiles_and_its_tests_pass() {
    if lacks("tsc and npm", which::which("tsc").and(which::which("npm")).is_ok()) {
        return;
    }
    let files = [
        ("tsconfig.json", r#"{ "compilerOptions": { "strict": true, "types": [] } }"#),
        (
            "package.json",
            r#"{ "scripts": { "test": "node check.js", "lint": "echo none; exit 1" } }"#,
        ),
        (
            "check.js",
            "require('assert').match(require('fs').readFileSync('total.ts', 'utf8'), /3/)",
        ),
    ];
    let versions = [
        ("export const total: number = '3';", "error TS2322"),
        ("export const total: number = 4;", "AssertionError"),
        ("export const total: number = 3;", "passed: tsc --noEmit, npm run test."),
    ];
    is_blocked_until_fixed(&files, "total.ts", versions);
}

#[test]
fn python_is_blocked_until_it_compiles_and_its_tests_pass() {
    if lacks("pytest", which::which("pytest").is_ok()) {
        return;
    }
    let files = [
        ("pyproject.toml", ""),
        ("test_shop.py", "from shop import TOTAL\ndef test_total(): assert TOTAL == 3\n"),
    ];
    let versions =
        [("TOTAL = (", "SyntaxError"), ("TOTAL = 4", "assert 4 == 3"), ("TOTAL = 3", "pytest.")];
    is_blocked_until_fixed(&files, "shop.py", versions);
}

#[test]
fn go_is_blocked_until_it_compiles_and_its_tests_pass() {
    if lacks("go", which::which("go").is_ok()) {
        return;
    }
    let test = "package shop\nimport \"testing\"\nfunc TestTotal(t *testing.T) { if Total != 3 \
                { t.Fail() } }\n";
    let versions = [
        ("package shop\nvar Total int = \"3\"\n", "cannot use \"3\""),
        ("package shop\nvar Total = 4\n", "FAIL: TestTotal"),
        ("package shop\nvar Total = 3\n", "go test ./..."),
    ];
    is_blocked_until_fixed(
        &[("go.mod", "module shop\n"), ("shop_test.go", test)],
        "shop.go",
        versions,
    );
}

#[test]
fn no_stack_says_so_and_a_missing_compiler_is_no_pass() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a")]);
    assert_holds(&passes(&laptop, "gate run"), &["No stack was detected"]);
    let programs = laptop.scratch.path().join("only-git");
    fs::create_dir(&programs).unwrap();
    std::os::unix::fs::symlink(which::which("git").unwrap(), programs.join("git")).unwrap();
    for (marker, program) in [("Cargo.toml", "cargo"), ("tsconfig.json", "tsc"), ("go.mod", "go")] {
        write(&laptop.folder, marker, "");
        let error =
            Ran::of(laptop.command(&["--json", "gate", "run"]).env("PATH", &programs), b"").error();
        assert_holds(text(&error["message"]), &[&format!("{program} was not found")]);
    }
}

#[test]
fn a_hanging_command_is_ended_with_its_children_and_a_flood_is_cut() {
    let hanging =
        "timeout_seconds = 2\ncommands = [\"sleep 600 & echo $! > ../child; echo begun; wait\"]";
    let [laptop] = clones(["laptop"], &[(PIPELINE, hanging)]);
    assert_holds(&blocked(&laptop, "gate run"), &["timed out after 2 s", "\nbegun"]);
    let child = fs::read_to_string(laptop.scratch.path().join("child")).unwrap();
    let child = Pid::from_raw(child.trim().parse().unwrap()).unwrap();
    eventually("the child was gone", || test_kill_process(child).is_err());

    write(
        &laptop.folder,
        PIPELINE,
        "commands = ['echo first; yes | head -c 100000000; printf \"\\377last\"; false']",
    );
    let said = blocked(&laptop, "gate run");
    assert_holds(&said, &["\nfirst\n", "bytes left out]", "?last"]);
    assert!(said.len() < 60_000);
}

#[test]
fn a_broken_pipeline_file_names_its_fault_and_runs_nothing() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a")]);
    let entries = laptop.entries();
    write(&laptop.folder, PIPELINE, "[[stage]]\nname = 'a'\ntecnical = true");
    assert_holds(&blocked(&laptop, "workflow next --complete"), &[PIPELINE, "tecnical"]);
    assert_eq!(laptop.mcp("claude").refusal("get_workflow", json!({})), "invalid_pipeline");
    assert_eq!(laptop.entries(), entries);

    let own = "\u{feff}[[stage]]\r\nname = 'draft'\r\nartifact = 'ação 1.md'\r\n\r\n[[stage]]\r\n\
               name = 'ship'\r\n";
    write(&laptop.folder, PIPELINE, own);
    assert_holds(
        &blocked(&laptop, "workflow next --complete"),
        &["missing artifact: .malote/ação 1.md"],
    );
    write(&laptop.folder, ".malote/ação 1.md", "Words");
    assert_holds(&passes(&laptop, "workflow next --complete"), &["# Stage @ship"]);
}
