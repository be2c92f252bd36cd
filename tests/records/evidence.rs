//! Evidence, `malote run`, and freshness against a real checkout.

use std::{fs, os::unix::fs::symlink};

use data_encoding::HEXLOWER;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{
    Device, Ran, column, git, list,
    work::{assert_holds, clones, commit, tree, write},
};

const FILES: [(&str, &str); 2] = [("a.txt", "a\n"), ("b.txt", "b\n")];

fn freshness(device: &Device) -> Value {
    list(&device.call("list_evidence", json!({}))).last().unwrap()["freshness"].clone()
}

#[test]
fn a_pass_goes_stale_with_an_edit_and_is_current_again_without_it() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    write(&laptop.folder, "a.txt", "tested\n");
    let ran = laptop
        .run(&["run", "--", "sh", "-c", "echo out; echo err >&2; date +%N > report"])
        .succeeded();
    assert!(
        ran.out == "out\n" && ran.err.starts_with("err\nmalote: recorded as evidence"),
        "{ran:?}"
    );
    assert_holds(&laptop.brief(), &["- passed: \"sh -c", "(current:", "Observed by malote run"]);

    write(&laptop.folder, "a.txt", "edited\n");
    fs::remove_file(laptop.folder.join("b.txt")).unwrap();
    assert_holds(
        &laptop.brief(),
        &[", but 2 files have changed since (stale: \"a.txt\", \"b.txt\")"],
    );
    write(&laptop.folder, "a.txt", "tested\n");
    write(&laptop.folder, "b.txt", "b\n");
    assert!(laptop.brief().contains("(current:") && !laptop.brief().contains("stale"));
    commit(&laptop.folder, &[]);
    assert_eq!(freshness(&laptop), "covers_current", "a commit changes no content");

    laptop.json(&["run", "--", "true"]);
    laptop.send_snapshot(&vps);
    assert_eq!(freshness(&vps), "stale");
    fs::copy(laptop.folder.join("report"), vps.folder.join("report")).unwrap();
    write(&vps.folder, "a.txt", "tested\n");
    assert_eq!(freshness(&vps), "covers_current", "even where the commit is unknown");
    laptop.json(&["run", "--", "sh", "-c", "echo during >> a.txt"]);
    assert_eq!(freshness(&laptop), "stale");
}

#[test]
fn run_passes_the_outcome_through_whatever_it_is() {
    let [laptop] = clones(["laptop"], &FILES);
    let failed = laptop.run(&[
        "--json",
        "run",
        "--",
        "sh",
        "-c",
        "yes | head -c 3000000; echo TOKEN=s3cr3t; sleep 600 >/dev/null & echo $! > ../pid; exit 3",
    ]);
    let sleeper =
        fs::read_to_string(laptop.folder.with_file_name("pid")).unwrap().trim().parse().unwrap();
    rustix::process::kill_process(
        rustix::process::Pid::from_raw(sleeper).unwrap(),
        rustix::process::Signal::KILL,
    )
    .unwrap();
    let evidence = failed.json();
    assert_eq!((failed.code, failed.err.matches("y\n").count()), (3, 1_500_000));
    assert_eq!(
        json!([evidence["outcome"], evidence["exitCode"], evidence["assertions"]]),
        json!(["failed", 3, ["observed"]])
    );
    assert!(
        evidence["details"]
            .as_str()
            .is_some_and(|details| details.ends_with("y\nTOKEN=***") && details.len() < 2100)
    );

    assert_eq!(Ran::of(&mut laptop.command(&["run", "--", "cat"]), b"typed").out, "typed");
    assert_eq!(
        [&["sh", "-c", "kill -9 $$"][..], &["no-such-program"]]
            .map(|command| laptop.run(&[&["run", "--"], command].concat()).code),
        [137, 127]
    );
    assert_eq!(laptop.run(&["run", "--task", "0000", "--", "touch", "ran"]).code, 1);
    assert!(!laptop.folder.join("ran").exists());
    let outside =
        Ran::of(&mut laptop.command_in(laptop.scratch.path(), &["run", "--", "echo", "fine"]), b"")
            .succeeded();
    assert_holds(&(outside.out + &outside.err), &["fine\n", "not recorded"]);
    assert_eq!(column(&laptop.call("list_evidence", json!({})), "exitCode"), json!([3, 0, 137]));
}

#[test]
fn only_the_command_can_observe_and_only_this_devices_outbox_counts() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    let run =
        json!({ "key": "k", "command": "make test", "exitCode": 0, "durationMs": 1, "output": "" });
    let mut owner = crate::support::Mcp::start(&mut laptop.command(&["mcp", "--role", "owner"]))
        .initialized("a");
    assert_eq!(
        owner.refusal("call_tool", json!({ "name": "record_run", "arguments": run })),
        "forbidden"
    );
    owner.close();

    laptop.json(&["node", "stop"]);
    let confined = |arguments: &[&str]| {
        Ran::of(laptop.command(arguments).env("CODEX_SANDBOX_NETWORK_DISABLED", "1"), b"")
    };
    assert_eq!(confined(&["--json", "task", "list"]).error()["code"], "sandboxed");
    assert_eq!(confined(&["--json", "run", "--", "true"]).succeeded().json()["pending"], true);
    assert_eq!(git(&laptop.folder, &["status", "--porcelain"]), "");
    for (path, _) in
        tree(&laptop.folder).into_iter().filter(|(path, _)| path.starts_with(".malote-outbox/"))
    {
        write(&vps.folder, &path, fs::read(laptop.folder.join(&path)).unwrap());
    }
    assert!(!vps.brief().contains("Evidence"));
    assert_holds(&laptop.brief(), &["passed: \"true\" (current"]);
    assert_eq!(tree(&laptop.folder).len(), 2);
}

#[test]
fn a_report_rises_by_cross_checks_and_artifacts_as_the_spec_says() {
    let [laptop] = clones(["laptop"], &FILES);
    let mut claude = laptop.mcp("claude");
    let mut codex = laptop.mcp("codex");
    let checks = ["unit", "lint", "e2e", "types"]
        .map(|command| json!({ "command": command, "outcome": "passed", "details": "ok" }));
    let checkpoint = claude
        .call("save_checkpoint", json!({ "summary": "s", "nextStep": "n", "evidence": checks }));
    let all = claude.call("list_evidence", json!({ "checkpointId": checkpoint["id"] }));
    assert_eq!(
        (column(&all, "position"), column(&all, "id")),
        (json!([0, 1, 2, 3]), column(&checkpoint["evidence"], "id"))
    );
    assert_eq!(
        json!([
            all[0]["assertions"],
            all[0]["freshness"],
            all[0]["reportedBy"],
            all[0]["provenance"]
        ]),
        json!([["agent_reported"], "no_artifacts", "claude", "agent_report"])
    );

    let check = json!({ "evidenceId": all[0]["id"], "note": "Ran it too" });
    assert_eq!(claude.refusal("cross_check_evidence", check.clone()), "self_verification_rejected");
    codex.call("cross_check_evidence", check.clone());
    assert_eq!(
        column(&codex.call("cross_check_evidence", check)["verifications"], "verifiedBy"),
        json!(["codex"])
    );

    let bind = |index: usize, paths: &[&str], content: &str| {
        let artifacts: Vec<_> = paths
            .iter()
            .map(
                |path| json!({ "path": path, "sha256": HEXLOWER.encode(&Sha256::digest(content)) }),
            )
            .collect();
        json!({ "evidenceId": all[index]["id"], "artifacts": artifacts })
    };
    let mut register = |arguments| {
        claude
            .attempt("register_evidence_artifacts", arguments)
            .unwrap_or_else(|mut error| error["error"]["code"].take())
    };
    register(bind(0, &["a.txt"], "a\n"));
    let bound = register(bind(0, &["a.txt"], "a\n"));
    assert_eq!(
        json!([bound["assertions"], column(&bound["artifacts"], "freshness")]),
        json!([["agent_reported", "cross_checked", "artifact_bound"], ["covers_current"]])
    );
    assert_eq!(
        [bind(0, &["a.txt"], "other"), bind(0, &["/etc/hosts"], ""), bind(0, &[], "")]
            .map(&mut register),
        ["artifact_conflict", "invalid_input", "invalid_input"]
    );
    assert_eq!(register(bind(1, &["a.txt", "gone.txt"], "a\n"))["freshness"], "missing");
    assert_eq!(register(bind(2, &["b.txt", "gone.txt"], "a\n"))["freshness"], "stale");

    write(laptop.scratch.path(), "outside", "a\n");
    write(&laptop.folder, ".env", "a\n");
    symlink(laptop.scratch.path(), laptop.folder.join("out")).unwrap();
    symlink(".env", laptop.folder.join("alias")).unwrap();
    let closed = register(bind(
        3,
        &[
            "../outside",
            "../absent",
            "out/outside",
            "out/absent",
            ".ENV",
            "alias",
            ".git/HEAD",
            ".",
        ],
        "a\n",
    ));
    assert_eq!(
        (column(&closed["artifacts"], "freshness"), column(&closed["artifacts"], "currentSha256")),
        (json!(vec!["unverifiable"; 8]), json!(vec![Value::Null; 8]))
    );
    assert_eq!(
        column(&codex.call("list_evidence", json!({ "staleOnly": true })), "command"),
        json!(["e2e"])
    );
    assert_eq!(
        column(&codex.call("compile_context", json!({}))["sections"], "kind"),
        json!(["checkpoint", "stale_evidence"])
    );
}

#[test]
fn a_pass_holds_on_a_machine_that_lacks_the_unignored_dependencies() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    write(&laptop.folder, "a.txt", "tested\n");
    write(&laptop.folder, "node_modules/left-pad/index.js", "pad");
    laptop.json(&["run", "--", "true"]);
    laptop.send_snapshot(&vps);
    vps.json(&["resume", "--apply"]);
    assert!(!vps.folder.join("node_modules").exists());
    assert_eq!(freshness(&vps), "covers_current");
}
