//! Claude Code, Codex and Gemini CLI themselves, against a scripted model and with no network.
//!
//! These need `MALOTE_TEST_CLIENTS`, the folder of their programs, and Python for `driver`.

use std::{env, fs, path::Path, process::Command, thread};

use malote_base::BestEffort;
use serde_json::{Value, json};

use crate::support::{
    Device, Ran, checkout, column, eventually, git, lacks, list, text,
    transcripts::trail_texts,
    work::{assert_holds, clones, commit, tree, write},
};

const FILES: [(&str, &str); 3] =
    [("pay.py", "old\n"), ("cart.py", "old\n"), ("test.sh", "echo 'charged twice'; exit 3\n")];
const REQUEST: &str = "Retry failed payments, without charging twice.";

fn lacks_clients() -> bool {
    lacks("MALOTE_TEST_CLIENTS", env::var_os("MALOTE_TEST_CLIENTS").is_some())
}

fn set_up(device: &Device, client: &str) {
    device.json(&["setup", client]);
}

/// Runs a client in a folder, and returns the driver's report.
fn play(device: &Device, folder: &Path, client: &str, prompt: &str, steps: Value) -> Value {
    drive(device, folder, &[client, "--prompt", prompt], steps)
}

fn drive(device: &Device, folder: &Path, arguments: &[&str], steps: Value) -> Value {
    let script = tempfile::NamedTempFile::new().unwrap();
    fs::write(&script, steps.to_string()).unwrap();
    let programs = Path::new(env!("CARGO_BIN_EXE_malote")).parent().unwrap();
    let mut driver = Command::new("python3");
    driver.arg(checkout().join("tests/clients/driver"));
    driver.args(arguments).args(["--timeout", "300"]);
    driver
        .arg("--home")
        .arg(device.scratch.path())
        .arg("--cwd")
        .arg(folder)
        .arg("--script")
        .arg(script.path());
    driver.arg("--bin-dir").arg(env::var_os("MALOTE_TEST_CLIENTS").unwrap());
    driver.env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()));
    driver.env("MALOTE_HOME", &device.home).env("MALOTE_NETWORK", "loopback");
    Ran::of(&mut driver, b"").succeeded().json()
}

fn first_request(report: &Value) -> String {
    list(&report["first_request_text"]).iter().map(text).collect()
}

fn await_cut_off(device: &Device) {
    eventually("the cut-off and its snapshot arrived", || {
        let line = device.json(&["lines"])["items"][0].take();
        line["status"] == "cut_off" && line["snapshot"]["files"] == 3
    });
}

/// One client is cut off on the laptop, having called no Malote tool, and another starts on the
/// VPS.
fn hand_over(first: &str, second: &str) {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    write(&laptop.folder, "pay.py", "stashed\n");
    git(&laptop.folder, &["stash", "--quiet"]);
    let git_files = || {
        ["index", "HEAD", "logs/refs/stash"]
            .map(|name| fs::read(laptop.folder.join(".git").join(name)).unwrap())
    };
    let entries_and_refs =
        || [git(&laptop.folder, &["ls-files", "--stage"]), git(&laptop.folder, &["for-each-ref"])];
    let before = (entries_and_refs(), git_files()[1..].to_vec());
    set_up(&laptop, first);
    set_up(&vps, second);

    // Claude Code overwrites only a file that it has read, or that is gone.
    let steps = json!([
        { "shell": "rm pay.py cart.py" },
        { "write": "pay.py", "content": "retry\n" },
        { "write": "cart.py", "content": "ação\n" },
        { "write": "lib/retry.py", "content": "new\n" },
        { "shell": "sh test.sh" },
        { "fail": 429 },
    ]);
    assert_eq!(play(&laptop, &laptop.folder, first, REQUEST, steps)["exit_code"], 1);
    await_cut_off(&vps);
    let after_client = git_files();

    let resumed = play(&vps, &vps.folder, second, "Continue the work.", json!([]));
    assert_holds(
        &first_request(&resumed),
        &[
            REQUEST,
            "A lib/retry.py, M cart.py, M pay.py",
            "FAILED (exit 3)",
            "$ sh test.sh",
            "charged twice",
            "CUT OFF",
            "malote resume --apply",
        ],
    );
    vps.json(&["resume", "--apply"]);
    assert_eq!(fs::read_to_string(vps.folder.join("cart.py")).unwrap(), "ação\n");
    assert_eq!(tree(&vps.folder), tree(&laptop.folder));
    laptop.json(&["snapshot"]);
    assert_eq!((entries_and_refs(), git_files()[1..].to_vec()), before);
    assert_eq!(git_files(), after_client, "not even the index's bytes change");

    let steps = json!([
        { "shell": "echo key >> pay.py; rm lib/retry.py" },
        { "write": "keys.py", "content": "key\n" },
    ]);
    play(&vps, &vps.folder, second, "Go on.", steps);
    vps.json(&["sync"]);
    laptop.json(&["sync"]);
    laptop.json(&["resume", "--apply"]);
    fs::remove_dir(vps.folder.join("lib")).best_effort();
    assert_eq!(fs::read_to_string(laptop.folder.join("pay.py")).unwrap(), "retry\nkey\n");
    assert_eq!(tree(&laptop.folder), tree(&vps.folder));
}

#[test]
fn claude_code_is_cut_off_and_codex_carries_on() {
    if !lacks_clients() {
        hand_over("claude", "codex");
    }
}

#[test]
fn codex_is_cut_off_and_gemini_carries_on() {
    if !lacks_clients() {
        hand_over("codex", "gemini");
    }
}

const LAST_WORDS: &str = "The retry sends no key yet, so the gateway charges again.";
const PIPED_TEST: &str = "python3 -m unittest 2>&1 | tail -20";
const TEST: &str = "import unittest\n\nclass Pay(unittest.TestCase):\n    \
                    def test_charges_once(self):\n        self.assertEqual(2, 1)\n";

/// A client that Malote knows nothing of is cut off, after a failing test that exits with 0.
fn cut_off_unseen(first: &str) -> Device {
    let laptop = Device::new("laptop");
    git(&laptop.folder, &["init", "--quiet", "--initial-branch=main"]);
    commit(&laptop.folder, &[("test_pay.py", TEST), (".gitignore", "__pycache__\n")]);
    let steps = json!([
        { "write": "retry.py", "content": "retry\n" },
        { "shell": PIPED_TEST },
        { "shell": "ls", "first": LAST_WORDS },
        { "fail": 429 },
    ]);
    assert_eq!(play(&laptop, &laptop.folder, first, REQUEST, steps)["exit_code"], 1);
    assert!(!laptop.home.exists());
    laptop
}

/// `malote continue` starts the client, which is to trust no hook unless it is Gemini CLI.
#[track_caller]
fn takes_over(device: &Device, client: &str, flags: &[&str], steps: Value) -> Value {
    let trust = if client == "gemini" { &[][..] } else { &["--no-trust"] };
    let report =
        drive(device, &device.folder, &[&[client, "--continue"], trust, flags].concat(), steps);
    let request = first_request(&report);
    assert_holds(&request, &[REQUEST, LAST_WORDS, "test_charges_once"]);
    assert_eq!(request.matches(LAST_WORDS).count(), 1, "the brief comes once: {request}");
    report
}

fn with_nothing_set_up(first: &str, second: &str) {
    let laptop = cut_off_unseen(first);
    let report = takes_over(&laptop, second, &["--interactive"], json!([]));
    assert_holds(&first_request(&report), &["Take over the work that Malote's brief describes"]);
    assert_holds(&laptop.run(&["doctor"]).out, &["not set up"]);
    assert!(!laptop.brief().contains("Take over the work"), "that is not the person's request");

    // The first machine had no hooks, and the second has not even linked its clone.
    let laptop = cut_off_unseen(first);
    let vps = Device::new("vps");
    vps.clone_from_device(&laptop);
    vps.join(&laptop);
    laptop.json(&["continue", "--no-open"]);
    let steps =
        json!([{ "mcp": "create_task", "args": { "title": "Keys" } }, { "shell": "cat retry.py" }]);
    let report = takes_over(&vps, second, &[], steps);
    assert_holds(text(&report["steps"][1]["result"]), &["retry"]);
    assert_eq!(vps.titles(), json!(["Keys"]), "it was lent the server");
    assert_holds(&vps.call("get_trail", json!({ "lineId": "vps" })).to_string(), &["cat retry.py"]);
}

#[test]
fn with_nothing_set_up_codex_takes_over_from_claude_code_here_and_on_a_paired_device() {
    if !lacks_clients() {
        with_nothing_set_up("claude", "codex");
    }
}

#[test]
fn with_nothing_set_up_claude_code_takes_over_from_codex_here_and_on_a_paired_device() {
    if !lacks_clients() {
        with_nothing_set_up("codex", "claude");
    }
}

#[test]
fn a_successor_gets_the_brief_once_however_it_is_connected() {
    if lacks_clients() {
        return;
    }
    let cases: [(&str, &str, bool, &[&str]); 4] = [
        ("claude", "codex", true, &[]),
        ("gemini", "claude", true, &[]),
        ("codex", "claude", false, &["--arg=--settings={}"]),
        ("claude", "gemini", false, &[]),
    ];
    for (first, second, is_set_up, flags) in cases {
        let laptop = cut_off_unseen(first);
        if is_set_up {
            set_up(&laptop, second);
        }
        takes_over(&laptop, second, flags, json!([]));
    }
}

#[test]
fn a_step_that_hooks_and_transcript_both_tell_is_recorded_once() {
    if lacks_clients() {
        return;
    }
    for client in ["claude", "codex", "gemini"] {
        let [laptop] = clones(["laptop"], &FILES);
        set_up(&laptop, client);
        let steps = json!([
            { "shell": "sleep 1", "first": "Looking." },
            { "shell": "sleep 1" },
            { "write": "new.py", "content": "new\n" },
            { "say": "All done." },
        ]);
        play(&laptop, &laptop.folder, client, REQUEST, steps);
        // This reads whatever the hooks have left.
        laptop.json(&["continue", "--no-open"]);
        let expected = [REQUEST, "Looking.", "sleep 1", "sleep 1", "new.py", "All done."];
        assert_eq!(trail_texts(&laptop), expected, "{client}");
        assert_eq!(laptop.json(&["lines"])["items"][0]["status"], "ended", "{client}");
    }
}

#[test]
fn three_agents_in_three_work_trees_call_tools_and_keep_their_own_lines() {
    if lacks_clients() {
        return;
    }
    let [laptop] = clones(["laptop"], &FILES);
    let clients = ["claude", "codex", "gemini"];
    for client in clients {
        set_up(&laptop, client);
        git(&laptop.folder, &["worktree", "add", "--quiet", &format!("../{client}")]);
    }
    thread::scope(|scope| {
        for client in clients {
            let folder = laptop.folder.with_file_name(client);
            let laptop = &laptop;
            scope.spawn(move || {
                let steps = json!([
                    { "mcp": "create_task", "args": { "title": client } },
                    { "write": format!("{client}.txt"), "content": "mine\n" },
                    { "fail": 429 },
                ]);
                let report = play(laptop, &folder, client, &format!("Work for {client}"), steps);
                let tools = list(&report["tools"])
                    .iter()
                    .filter(|tool| text(&tool["name"]).contains("malote"));
                assert_eq!(tools.count(), 16, "{client}");
                assert_holds(text(&report["steps"][0]["result"]), &["todo"]);
            });
        }
    });
    assert_eq!(list(&laptop.titles()).len(), 3);
    for (client, agent, status) in [
        ("claude", "claude-code", "cut_off"),
        ("codex", "codex-mcp-client", "cut_off"),
        ("gemini", "gemini-cli-mcp-client", "interrupted"),
    ] {
        let line = || laptop.call("get_line", json!({ "lineId": client }));
        eventually("its last hook ran", || {
            line()["status"] == status && line()["snapshot"].is_object()
        });
        let line = line();
        let file = json!([format!("{client}.txt")]);
        assert_eq!((text(&line["agent"]), &line["trail"]["files"]), (agent, &file));
        assert_eq!(
            column(&line["trail"]["requests"], "text"),
            json!([format!("Work for {client}")])
        );
        assert_eq!(
            column(&laptop.call("get_snapshot_diff", json!({ "lineId": client }))["items"], "path"),
            file
        );
    }
}

#[test]
fn in_codexs_sandbox_a_run_is_recorded_and_other_commands_point_to_mcp() {
    if lacks_clients() {
        return;
    }
    let [laptop] = clones(["laptop"], &FILES);
    set_up(&laptop, "codex");
    let before = tree(&laptop.folder);
    let steps = json!([{ "shell": "malote run -- sh test.sh" }, { "shell": "malote task list" }]);
    let report = play(&laptop, &laptop.folder, "codex", "Test it.", steps);
    assert_holds(
        text(&report["steps"][0]["result"]),
        &["\"exit_code\":3", "charged twice", "the next hook"],
    );
    assert_holds(text(&report["steps"][1]["result"]), &["sandboxed", "get_resume_brief"]);
    let evidence = laptop.call("list_evidence", json!({}))[0].take();
    let seen =
        ["assertions", "exitCode", "freshness", "reportedBy"].map(|field| evidence[field].clone());
    assert_eq!(json!(seen), json!([["observed"], 3, "covers_current", "codex-mcp-client"]));
    assert_eq!(tree(&laptop.folder), before);
}

#[test]
fn the_brief_comes_again_after_a_compaction_and_a_limit_frees_the_task() {
    if lacks_clients() {
        return;
    }
    for client in ["claude", "codex", "gemini"] {
        let [laptop] = clones(["laptop"], &FILES);
        set_up(&laptop, client);
        let task = laptop.json(&["task", "add", "Retry payments"])["id"].take();
        let mut steps = vec![
            json!({ "mcp": "claim_task", "args": { "taskId": task } }),
            json!({ "shell": "true", "tokens": 990_000 }),
        ];
        // Gemini keeps its history while that is short, and reports the next request's size all the
        // same.
        steps.extend((client != "gemini").then(|| json!({ "say": "A summary." })));
        steps.extend([json!({ "shell": "echo after" }), json!({ "fail": 429 })]);
        play(&laptop, &laptop.folder, client, REQUEST, steps.into());
        let served = laptop.call("list_served_context", json!({}));
        assert_eq!(
            (column(&served["items"], "by"), &served["items"][0]["taskId"]),
            (json!(["hook", "hook"]), &task),
            "{client}"
        );
        // Gemini reports no limit.
        let status = if client == "gemini" { "in_progress" } else { "todo" };
        eventually(status, || {
            laptop.call("get_task", json!({ "taskId": task }))["status"] == status
        });
    }
}
