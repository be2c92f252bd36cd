//! The commit guard, behind real `git commit`s.

use std::fs;

use serde_json::json;

use crate::support::{
    Device, Ran, column, git,
    work::{assert_holds, clones, script, tree, write},
};

const POLICY: &str = ".malote/git-guard.json";

fn private_key() -> String {
    ["BEGIN", "END"]
        .map(|mark| format!("-----{mark} OPENSSH PRIVATE KEY-----\n"))
        .join("b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQ\n")
}

fn stage(device: &Device, path: &str, content: &str) {
    write(&device.folder, path, content);
    git(&device.folder, &["add", "--force", "--", path]);
}

fn try_commit(device: &Device) -> Ran {
    device.tool("git", &["commit", "--quiet", "--message", "Try"])
}

#[test]
fn a_real_commit_is_blocked_for_an_env_file_dependencies_and_a_private_key() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    laptop.json(&["git:guard", "--install-hook"]);
    let head = git(&laptop.folder, &["rev-parse", "HEAD"]);
    let key = private_key();
    let offenders = [
        (".env", "A=1", "env_file"),
        ("web/node_modules/left pad/índice.js", "", "dependencies"),
        ("-notes.txt", &key, "private_key"),
    ];
    for (path, content, rule) in offenders {
        stage(&laptop, path, content);
        // What is staged counts, whatever the file has now.
        write(&laptop.folder, path, "harmless");
        let ran = try_commit(&laptop);
        assert_holds(&ran.err, &["Commit guard blocked this commit.", rule]);
        assert!(ran.code == 1 && !ran.err.contains("b3Blbn"), "{ran:?}");
        let advice = ran.err.lines().find(|line| line.contains("git restore --staged")).unwrap();
        laptop.tool("sh", &["-c", advice]).succeeded();
        assert_eq!(git(&laptop.folder, &["diff", "--cached", "--name-only"]), "");
    }
    write(&laptop.folder, "a.txt", &key);
    assert_eq!(laptop.tool("git", &["commit", "--all", "--message", "All"]).code, 1);
    assert_eq!(git(&laptop.folder, &["rev-parse", "HEAD"]), head);

    stage(&laptop, ".env.example", "A=");
    assert_holds(&try_commit(&laptop).succeeded().err, &["Commit guard passed."]);
    assert_holds(&laptop.run(&["git", "guard"]).err, &["Nothing is staged"]);
}

#[test]
fn whatever_is_masked_as_a_token_is_blocked_and_only_a_staged_policy_excuses_it() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    let guard = |flags: &[&str]| laptop.run(&[&["--json", "git", "guard"], flags].concat());
    let tail = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
    let google = format!("AIza{}", &tail[..35]);
    let tokens =
        ["ghp_", "xoxb-12345-", "sk_live_", "sk-", "npm_"].map(|start| format!("{start}{tail}"));
    for token in tokens.into_iter().chain([google, format!("AKIA{}", "Q7".repeat(8))]) {
        stage(&laptop, "a.txt", &format!("a\nuse {token}\n"));
        assert_eq!(column(&guard(&[]).json()["errors"], "line"), json!([2]), "{token}");
        assert!(!laptop.json(&["remember", &token]).to_string().contains(&token));
    }
    let rule = guard(&[]).json()["errors"][0]["rule"].take();
    let policy = |reason| {
        let exception = json!({ "path": "*.txt", "rules": [rule], "reason": reason });
        json!({
            "version": 1,
            "contentAllowRules": [exception],
            "allowPaths": ["vendor/"],
            "blockExtensions": [".psd"],
        })
    };
    write(&laptop.folder, POLICY, policy("A sample").to_string());
    assert_eq!(guard(&[]).code, 1);
    stage(&laptop, POLICY, &policy(" ").to_string());
    assert_eq!(guard(&[]).error()["code"], "invalid_policy");
    stage(&laptop, POLICY, &format!("\u{feff}{}\r\n", policy("A sample")));
    stage(&laptop, "vendor/lib.go", "");
    guard(&[]).succeeded();

    stage(&laptop, "old.bak", "");
    assert_eq!((guard(&[]).code, guard(&["--allow-warnings"]).code), (1, 0));
    stage(&laptop, "Logo.PSD", "");
    assert_eq!(column(&guard(&[]).json()["errors"], "path"), json!(["Logo.PSD"]));
}

#[test]
fn a_key_in_utf_16_is_found_and_a_translation_and_a_merge_pass() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    git(&laptop.folder, &["switch", "--quiet", "--create", "other"]);
    stage(&laptop, ".vscode/settings.json", "{}");
    try_commit(&laptop).succeeded();
    git(&laptop.folder, &["switch", "--quiet", "main"]);
    git(&laptop.folder, &["merge", "--no-ff", "--no-commit", "other"]);
    stage(&laptop, "de.json", r#"{"token":"Authentifizierungstoken"}"#);
    laptop.json(&["git", "guard"]);

    let wide = format!("\u{feff}{}", private_key());
    write(&laptop.folder, "a.txt", Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes)));
    git(&laptop.folder, &["add", "a.txt"]);
    assert_holds(&laptop.run(&["git", "guard"]).err, &["a.txt:1 [private_key]"]);
}

#[test]
fn the_hook_keeps_the_one_that_is_there_in_any_folder_and_work_tree() {
    let theirs =
        ["#!/bin/sh\necho theirs >&2\n", "#!/usr/bin/awk -f\nBEGIN { print \"theirs\" }\n"];
    for (folder, theirs) in [".git/hooks", "../my hooks"].into_iter().zip(theirs) {
        let [mut laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
        let hooks = laptop.folder.join(folder);
        script(&hooks, "pre-commit", theirs);
        if folder != ".git/hooks" {
            git(&laptop.folder, &["config", "core.hooksPath", hooks.to_str().unwrap()]);
        }
        git(&laptop.folder, &["worktree", "add", "--quiet", "../second"]);
        laptop.folder.set_file_name("second");
        let before = tree(&hooks);
        laptop.json(&["git", "guard", "--install-hook", "--dry-run"]);
        assert_eq!(tree(&hooks), before);
        let changed =
            [(); 2].map(|()| laptop.json(&["git", "guard", "--install-hook"])["changed"].take());
        assert_eq!(changed, [true, false]);

        stage(&laptop, "b.txt", "b");
        assert_holds(&try_commit(&laptop).succeeded().err, &["Commit guard passed.", "theirs"]);
        stage(&laptop, "server.pem", "b");
        assert_eq!(try_commit(&laptop).code, 1);
        laptop.json(&["git", "guard", "--uninstall-hook"]);
        assert_eq!(tree(&hooks), before);
    }
}

#[test]
fn commit_prepare_stages_what_is_named_and_gathers_it_for_the_committer() {
    let [laptop] = clones(["laptop"], &[("a.txt", "a\n")]);
    let committer = || laptop.run(&["workflow:next", "--agent=committer"]);
    assert_holds(&committer().err, &["[Committer Gate BLOCKED]", "Nothing is staged"]);
    for path in ["-um ação.txt", "other.txt", "notes.bak"] {
        write(&laptop.folder, path, "A new line\n");
    }
    let unasked = laptop.run(&["--json", "commit:prepare", ".", "--agent-safe"]);
    assert_eq!(unasked.error()["code"], "unstaged_changes");
    let prepared = laptop.json(&["commit", "prepare", "--", "-um ação.txt"]);
    assert_eq!(
        (&prepared["stagedFiles"], &prepared["ready"]),
        (&json!(["-um ação.txt"]), &json!(true))
    );
    let file = laptop.folder.join(".malote/commit-prep.json");
    assert_holds(&fs::read_to_string(&file).unwrap(), &["+A new line", "Change 1"]);
    assert_eq!(laptop.json(&["commit", "prepare", "--staged-only"])["reused"], true);
    committer().succeeded();

    assert_eq!(laptop.run(&["commit", "prepare", "notes.bak"]).code, 1);
    assert!(!file.exists());
    assert_eq!(
        laptop.json(&["commit", "prepare", "--staged-only", "--mode=trusted"])["reused"],
        false
    );
}
