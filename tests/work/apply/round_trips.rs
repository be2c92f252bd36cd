//! Work is taken in one clone, applied in another, and undone.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use super::{FILES, apply_and_undo, head, refused};
use crate::support::{
    Ran, column, git, list, noise, text,
    work::{assert_holds, clones, commit, make_executable, read, state, tree, write},
};

#[test]
fn every_kind_of_change_travels_and_can_be_undone() {
    let files = [
        &FILES[..],
        &[
            ("run.sh", "true\n"),
            ("becomes-folder", "f\n"),
            ("becomes-file/x", "x\n"),
            ("becomes-link/y", "y\n"),
        ],
    ]
    .concat();
    let [laptop, vps] = clones(["laptop", "vps"], &files);
    let root = &laptop.folder;
    write(root, "a.txt", "one\nTWO\n");
    git(root, &["mv", "b.txt", "renamed.txt"]);
    fs::remove_file(root.join("becomes-folder")).unwrap();
    ["dir", "becomes-file", "becomes-link"]
        .iter()
        .for_each(|folder| fs::remove_dir_all(root.join(folder)).unwrap());
    for name in [
        "becomes-folder/in",
        "becomes-file",
        "com espaço/ação \"x\".txt",
        "-dash",
        "new\nline",
        ":(glob)*",
    ] {
        write(root, name, name);
    }
    write(root, "empty", "");
    write(root, "large.bin", noise(300_000));
    make_executable(&root.join("run.sh"));
    symlink("/nowhere", root.join("link")).unwrap();
    symlink("becomes-folder", root.join("becomes-link")).unwrap();

    let source = (state(root), fs::read(root.join(".git/index")).unwrap());
    let before = state(&vps.folder);
    let taken = laptop.send_snapshot(&vps);
    assert_eq!((list(&taken["files"]).len(), &taken["leftOut"]), (18, &json!([])));
    assert_eq!((state(root), fs::read(root.join(".git/index")).unwrap()), source);
    assert_eq!(
        laptop.json(&["snapshot"])["id"],
        taken["id"],
        "the same content is not stored twice"
    );
    assert_holds(
        &vps.run(&["resume", "--diff"]).succeeded().out,
        &[
            "--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+TWO\n",
            "--- a/b.txt\n+++ /dev/null",
            "Binary or large files /dev/null and b/large.bin",
        ],
    );

    vps.json(&["resume", "--apply"]);
    assert_eq!(tree(&vps.folder), tree(root));
    assert_eq!(vps.json(&["resume", "--apply"])["files"], json!([]));
    write(&vps.folder, "a.txt", "edited since");
    assert_holds(text(&refused(&vps, &["--undo"])["message"]), &["a.txt"]);
    write(&vps.folder, "a.txt", "one\nTWO\n");
    vps.json(&["resume", "--undo"]);
    assert_eq!(state(&vps.folder), before);
    assert_eq!(refused(&vps, &["--undo"])["code"], "nothing_to_undo");
}

#[test]
fn what_cannot_travel_is_left_out_and_named() {
    let fixture = format!("key = 'AKIA{}'\n", "B2".repeat(8));
    let [laptop, vps] =
        clones(["laptop", "vps"], &[(".gitignore", "build/\n"), ("fixture.py", &fixture)]);
    let root = &laptop.folder;
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    write(root, "build/out", "x");
    write(root, ".env", "PORT=1");
    write(root, ".env.example", "PORT=");
    write(root, "client.py", format!("TOKEN = '{secret}'"));
    write(root, "auth.py", "login(token=token, password=password)");
    write(root, "fixture.py", fixture + "more\n");
    fs::File::create(root.join("huge.bin")).unwrap().set_len(65 << 20).unwrap();
    git(root, &["init", "--quiet", "nested"]);

    let taken = laptop.send_snapshot(&vps);
    assert_eq!(column(&taken["files"], "path"), json!([".env.example", "auth.py", "fixture.py"]));
    assert_eq!(
        column(&taken["leftOut"], "path"),
        json!([".env", "client.py", "nested", "huge.bin", "build/"])
    );
    assert_eq!(
        column(&taken["leftOut"], "reason"),
        json!(["secret", "secret", "nested_repository", "too_large", "ignored"])
    );
    assert_holds(
        &vps.brief(),
        &["client.py (holds a credential)", "huge.bin (past the size limit)"],
    );
    assert_holds(
        &vps.run(&["resume", "--apply"]).succeeded().out,
        &["Left out:", "client.py: holds a credential", "build/: ignored by git"],
    );
    assert!([&laptop, &vps].iter().all(|device| device.traces(&[&secret]).is_empty()));
}

#[test]
fn line_endings_are_kept_and_a_filtered_file_arrives_as_git_would_check_it_out() {
    let [laptop, vps] = clones(
        ["laptop", "vps"],
        &[
            (".gitattributes", "*.up filter=upper\n"),
            ("a.txt", "one\n"),
            ("b.txt", "b\n"),
            ("c.up", "QUIET\n"),
        ],
    );
    for device in [&laptop, &vps] {
        for setting in [
            ["core.autocrlf", "true"],
            ["filter.upper.clean", "tr a-z A-Z"],
            ["filter.upper.smudge", "tr A-Z a-z"],
        ] {
            git(&device.folder, &[&["config"], &setting[..]].concat());
        }
        ["a.txt", "b.txt", "c.up"]
            .iter()
            .for_each(|file| fs::remove_file(device.folder.join(file)).unwrap());
        git(&device.folder, &["checkout", "--quiet", "--", "."]);
    }
    commit(&laptop.folder, &[("b.txt", "committed\r\n"), ("d.up", "loud\r\n")]);
    write(&laptop.folder, "a.txt", "one\r\nmixed\nendings\r\n");
    write(&laptop.folder, "c.up", "MiXed\n");
    assert_eq!(column(&laptop.send_snapshot(&vps)["files"], "path"), json!(["a.txt", "c.up"]));
    laptop.json(&["run", "--", "true"]);
    laptop.json(&["sync"]);
    vps.json(&["resume", "--apply"]);
    write(&laptop.folder, "c.up", "mixed\r\n");
    assert_eq!(tree(&vps.folder), tree(&laptop.folder));
    assert_eq!(vps.call("list_evidence", json!({}))[0]["freshness"], "covers_current");
}

#[test]
fn a_clone_that_is_behind_gets_the_branch_and_its_commits_and_runs_no_hook() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    commit(&laptop.folder, &[("b.txt", "pushed\n")]);
    git(&laptop.folder, &["push", "--quiet"]);
    git(&laptop.folder, &["switch", "--quiet", "--create", "feature/ação"]);
    commit(&laptop.folder, &[("dir/d.txt", "unpushed\n")]);
    write(&laptop.folder, "a.txt", "uncommitted\n");
    assert_eq!(column(&laptop.send_snapshot(&vps)["commits"], "subject"), json!(["Change 1"]));
    for hook in ["post-checkout", "reference-transaction", "post-index-change"] {
        write(
            &vps.folder,
            &format!(".git/hooks/{hook}"),
            "#!/bin/sh\ntouch \"$(git rev-parse --git-dir)/ran\"\n",
        );
        make_executable(&vps.folder.join(".git/hooks").join(hook));
    }

    let before = state(&vps.folder);
    assert_eq!(vps.json(&["resume", "--apply"])["fetched"], true);
    assert!(!vps.folder.join(".git/ran").exists());
    assert_eq!(
        (tree(&vps.folder), head(&vps.folder)),
        (tree(&laptop.folder), head(&laptop.folder))
    );
    assert_eq!(git(&vps.folder, &["status", "--porcelain"]), " M a.txt\n");
    vps.json(&["resume", "--undo"]);
    assert_eq!(state(&vps.folder), before);
}

#[test]
fn a_clone_that_is_ahead_keeps_its_commits_and_one_that_diverged_gets_a_work_tree() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    commit(&vps.folder, &[("b.txt", "ahead\n")]);
    write(&laptop.folder, "a.txt", "work\n");
    laptop.send_snapshot(&vps);
    let ahead = head(&vps.folder);
    vps.json(&["resume", "--apply"]);
    assert_eq!(
        (read(&vps, "a.txt"), read(&vps, "b.txt"), head(&vps.folder)),
        ("work\n".into(), "ahead\n".into(), ahead)
    );

    write(&laptop.folder, "b.txt", "would undo that commit\n");
    laptop.send_snapshot(&vps);
    assert_holds(text(&refused(&vps, &["--apply"])["message"]), &["b.txt"]);
    commit(&laptop.folder, &[]);
    write(&laptop.folder, "new.txt", "new\n");
    laptop.send_snapshot(&vps);
    assert_eq!(refused(&vps, &["--apply"])["code"], "branch_diverged");

    let before = tree(&vps.folder);
    assert_eq!(
        vps.json(&["resume", "--apply", "--worktree", "../beside"])["branch"],
        "main-resumed"
    );
    assert_eq!(
        (tree(&vps.folder.with_file_name("beside")), tree(&vps.folder)),
        (tree(&laptop.folder), before)
    );
    let mut undo =
        vps.command_in(&vps.folder.with_file_name("beside"), &["--json", "resume", "--undo"]);
    assert_eq!(Ran::of(&mut undo, b"").error()["code"], "nothing_to_undo");
}

#[test]
fn a_rebase_that_stopped_halfway_is_named() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    git(&laptop.folder, &["branch", "feature"]);
    commit(&laptop.folder, &[("a.txt", "main\n")]);
    git(&laptop.folder, &["switch", "--quiet", "feature"]);
    commit(&laptop.folder, &[("a.txt", "feature\n")]);
    let mut rebase = std::process::Command::new("git");
    rebase.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "rebase", "main"]);
    assert!(!rebase.current_dir(&laptop.folder).output().unwrap().status.success());
    laptop.send_snapshot(&vps);
    assert_holds(&vps.brief(), &["git rebase of feature"]);
    assert_holds(
        &vps.run(&["resume", "--apply"]).succeeded().out,
        &["git rebase of feature", "stopped halfway"],
    );
}

#[test]
fn local_changes_are_kept_or_named_and_never_lost() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    ["a.txt", "new.txt", "folder/in.txt", "file", "ignored-there"]
        .iter()
        .for_each(|path| write(&laptop.folder, path, "theirs\n"));
    laptop.send_snapshot(&vps);
    write(&vps.folder, ".git/info/exclude", "ignored-there\n");
    ["a.txt", "b.txt", "new.txt", "folder", "file/inside", "ignored-there"]
        .iter()
        .for_each(|path| write(&vps.folder, path, "mine\n"));

    let error = refused(&vps, &["--apply"]);
    assert_eq!(
        text(&error["message"]).lines().skip(1).map(str::trim).collect::<Vec<_>>(),
        ["a.txt", "file/inside", "folder", "ignored-there", "new.txt"]
    );
    assert_holds(text(&error["hint"]), &["--worktree"]);
    git(&vps.folder, &["checkout", "--quiet", "a.txt"]);
    git(&vps.folder, &["clean", "--quiet", "-fdx"]);
    assert_eq!(vps.json(&["resume", "--apply"])["kept"], json!(["b.txt"]));
    assert_eq!((read(&vps, "a.txt"), read(&vps, "b.txt")), ("theirs\n".into(), "mine\n".into()));
}

#[test]
fn work_comes_home_over_the_edits_that_it_grew_from() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    commit(&laptop.folder, &[("first.txt", "unpushed\n")]);
    ["a.txt", "b.txt", "scratch.txt"]
        .iter()
        .for_each(|path| write(&laptop.folder, path, "laptop\n"));
    git(&laptop.folder, &["add", "a.txt"]);
    laptop.send_snapshot(&vps);
    vps.json(&["resume", "--apply"]);

    git(&vps.folder, &["checkout", "--quiet", "b.txt"]);
    fs::remove_file(vps.folder.join("scratch.txt")).unwrap();
    git(&vps.folder, &["commit", "--quiet", "--all", "--amend", "--no-edit"]);
    // More than a line keeps, so that the way back leads through pruned ones.
    for round in 0..8 {
        write(&vps.folder, "a.txt", format!("round {round}\n"));
        vps.send_snapshot(&laptop);
    }
    assert_eq!(list(&laptop.call("get_line", json!({ "lineId": "vps" }))["snapshots"]).len(), 5);
    laptop.json(&["resume", "--apply"]);
    assert_eq!(state(&laptop.folder), state(&vps.folder));

    // The VPS's copy of a snapshot outlives its author's.
    vps.json(&["capture", "snapshots", "off"]);
    for round in 0..14 {
        write(&laptop.folder, "a.txt", format!("again {round}\n"));
        laptop.send_snapshot(&vps);
        if round % 7 == 6 {
            vps.json(&["resume", "--apply"]);
            assert_eq!(tree(&vps.folder), tree(&laptop.folder));
        }
    }
    assert_eq!(laptop.digest(), vps.digest());
}

#[test]
fn commits_with_a_credential_stay_behind_and_their_other_changes_travel() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    let secret = format!("AKIA{}", "C3".repeat(8));
    commit(&laptop.folder, &[("a.txt", "committed\n"), ("keys.py", &secret)]);
    let taken = laptop.send_snapshot(&vps);
    assert_eq!(
        (text(&taken["commitsLeftOut"]), column(&taken["files"], "path")),
        ("secret", json!(["a.txt"]))
    );
    vps.json(&["resume", "--apply"]);
    assert_eq!((read(&vps, "a.txt"), vps.traces(&[&secret]).len()), ("committed\n".into(), 0));

    write(&vps.folder, "a.txt", "further\n");
    vps.send_snapshot(&laptop);
    let before = head(&laptop.folder);
    laptop.json(&["resume", "--apply"]);
    assert_eq!(
        (read(&laptop, "a.txt"), read(&laptop, "keys.py"), head(&laptop.folder)),
        ("further\n".into(), secret, before)
    );
}

#[test]
fn a_failure_or_a_death_half_way_is_taken_back() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    commit(
        &laptop.folder,
        &[(".gitattributes", "*.dat filter=fragile\n"), ("z.dat", "data\n"), ("b.txt", "new\n")],
    );
    write(&laptop.folder, "a.txt", "work\n");
    laptop.send_snapshot(&vps);
    let smudge = |command: &str| git(&vps.folder, &["config", "filter.fragile.smudge", command]);
    git(&vps.folder, &["config", "filter.fragile.required", "true"]);
    git(&vps.folder, &["config", "filter.fragile.clean", "cat"]);
    smudge("false");
    assert_eq!(refused(&vps, &["--apply"])["code"], "git_failed");

    // The filter runs in the middle of the change, and kills the command that this test started.
    let before = state(&vps.folder);
    let pid = vps.scratch.path().join("pid");
    smudge(&format!(
        "until [ -s {0} ]; do sleep 0.05; done; kill -9 $(cat {0}); cat",
        pid.display()
    ));
    let mut applying = vps.command(&["resume", "--apply"]).spawn().unwrap();
    fs::write(&pid, applying.id().to_string()).unwrap();
    assert_eq!(applying.wait().unwrap().code(), None);
    smudge("cat");
    crate::support::eventually("git finished", || !vps.folder.join(".git/index.lock").exists());
    assert_ne!(state(&vps.folder), before);
    vps.json(&["resume", "--undo"]);
    assert_eq!(state(&vps.folder), before);
    vps.json(&["resume", "--apply"]);
    assert_eq!(tree(&vps.folder), tree(&laptop.folder));
}

#[test]
fn the_newest_snapshot_is_the_default_and_a_task_or_a_line_picks_another() {
    let [laptop, desk, vps] = clones(["laptop", "desk", "vps"], &FILES);
    assert_eq!(refused(&vps, &["--apply"])["code"], "no_snapshot");
    let task = laptop.json(&["task", "add", "Work"])["id"].take();
    laptop.json(&["task", "claim", text(&task)]);
    write(&laptop.folder, "a.txt", "laptop\n");
    laptop.json(&["checkpoint", "Half done", "--next", "The rest"]);
    laptop.json(&["sync"]);
    write(&desk.folder, "a.txt", "desk\n");
    desk.send_snapshot(&vps);
    for (arguments, whose) in [
        (&[][..], "desk\n"),
        (&[text(&task)], "laptop\n"),
        (&["--from", "laptop:main"], "laptop\n"),
        (&[], "desk\n"),
    ] {
        vps.json(&[&["resume", "--apply"], arguments].concat());
        assert_eq!(read(&vps, "a.txt"), whose);
        vps.json(&["resume", "--undo"]);
    }
    assert_eq!(refused(&vps, &["--apply", "--from", "nobody"])["code"], "not_found");
}

#[test]
fn continue_brings_the_code_takes_over_the_task_and_opens_the_client() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    let mut gemini = laptop.mcp("gemini-cli-mcp-client");
    let task = gemini.create_task("Work");
    gemini.call("claim_task", json!({ "taskId": task }));
    laptop.hook("gemini", "BeforeAgent", json!({ "prompt": "Do the work" }));
    write(&laptop.folder, "a.txt", "half\n");
    laptop.hook("gemini", "SessionEnd", json!({}));
    laptop.json(&["sync"]);
    let now = vps.json(&["now"])["projects"][0].take();
    assert_eq!(
        (text(&now["cutOff"][0]["request"]), &now["tasks"][0]["id"]),
        ("Do the work", &task)
    );

    let programs = vps.scratch.path().join("bin");
    fs::create_dir(&programs).unwrap();
    symlink(which::which("git").unwrap(), programs.join("git")).unwrap();
    let carry_on = || {
        Ran::of(vps.command(&["continue", "codex", "--", "-m", "a b"]).env("PATH", &programs), b"")
    };
    assert_holds(&carry_on().err, &["client_missing"]);
    assert_eq!(read(&vps, "a.txt"), FILES[0].1);
    write(&programs, "codex", "#!/bin/sh\nread line < a.txt; echo \"$line|$2\"; exit 7\n");
    make_executable(&programs.join("codex"));
    let opened = carry_on();
    assert_eq!((opened.code, opened.out.as_str()), (7, "half|a b\n"), "{opened:?}");

    let mut codex = vps.mcp("codex-mcp-client");
    assert_holds(
        text(&codex.call("get_resume_brief", json!({}))),
        &["held by you", "Do the work", "taken up here"],
    );
    codex.call("save_checkpoint", json!({ "taskId": task, "summary": "s", "nextStep": "n" }));
    assert_eq!(vps.json(&["now"])["projects"][0]["cutOff"], json!([]));
}

#[test]
fn a_folder_that_became_a_link_to_itself_arrives_as_that() {
    let [laptop, vps] = clones(["laptop", "vps"], &[("lib/a.rs", "a\n")]);
    fs::remove_dir_all(laptop.folder.join("lib")).unwrap();
    symlink("lib", laptop.folder.join("lib")).unwrap();
    laptop.send_snapshot(&vps);
    apply_and_undo(&vps, |_| assert_eq!(tree(&vps.folder), tree(&laptop.folder)));
}
