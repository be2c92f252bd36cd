//! An edit belongs to the work tree that holds the file.

use serde_json::{Value, json};

use super::{FILES, carry_on, cut_off, first_section, hit_limit, left_behind, shell};
use crate::support::{
    Device, Ran, git,
    work::{ask, assert_holds, clones, read, write},
};

const ADD: &str = "git worktree add --quiet ../x -b feature";

fn line(device: &Device, name: &str) -> Value {
    device.call("get_line", json!({ "lineId": name }))
}

#[test]
fn the_session_follows_its_edits_and_so_does_the_next_agent() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    let beside = laptop.folder.with_file_name("x");
    ask(&laptop, "Build it in a work tree");
    laptop.edit("notes.md", "in the first");
    shell(&laptop, ADD);
    laptop.edit("../x/src/new.rs", "in the second");
    shell(&laptop, "true");
    laptop.kill_node();
    cut_off(&laptop, &vps);

    let feature = line(&vps, "feature");
    let main = line(&vps, "main");
    assert_eq!([&feature["status"], &main["status"]], ["cut_off", "moved"]);
    assert_eq!(feature["request"], "Build it in a work tree");
    assert_eq!(feature["trail"]["files"], json!(["src/new.rs"]));
    let notes = laptop.folder.join("notes.md").display().to_string();
    assert_eq!(left_behind(&vps, "feature"), json!({ &notes: "other_work_tree" }));

    // On its own machine the code stays where it is.
    assert_holds(&laptop.brief(), &[&format!("is in the work tree {beside:?}")]);
    assert_eq!(laptop.json(&["continue", "codex", "--no-open"])["worktree"], json!(beside));
    assert!(!laptop.folder.join("src").exists());

    let id = &main["id"].as_str().unwrap()[..8];
    assert_holds(first_section(&vps.brief()), &[&notes, &format!("--from {id}")]);
    assert_holds(&carry_on(&vps), &[&notes, "branch feature"]);
    assert_eq!(read(&vps, "src/new.rs"), "in the second");
    vps.json(&["resume", "--apply", "--from", id, "--worktree", "../first"]);
    assert_eq!(read(&vps, "../first/notes.md"), "in the first");
}

#[test]
fn a_command_moves_the_session_only_if_it_works_there() {
    for command in [
        "cd ../x && echo new > new.txt",
        "(cd ../x; sh -c 'echo new > new.txt')",
        "cd ../x && sh -c 'echo new > new.txt' && git add -A && git commit -qm New",
    ] {
        let [laptop, vps] = clones(["laptop", "vps"], &FILES);
        ask(&laptop, "Work");
        shell(&laptop, ADD);
        shell(&laptop, "cd ../x && git status && ls && true");
        assert_eq!(line(&laptop, "main")["status"], "working");
        shell(&laptop, command);
        cut_off(&laptop, &vps);
        assert_holds(&carry_on(&vps), &["branch feature"]);
        assert_eq!(read(&vps, "new.txt"), "new\n", "{command}");
    }
}

#[test]
fn one_patch_may_span_work_trees_and_a_session_may_come_back() {
    let [laptop] = clones(["laptop"], &FILES);
    shell(&laptop, "git worktree add --quiet cache/x -b feature");
    ["one.txt", "cache/x/two.txt"].iter().for_each(|path| write(&laptop.folder, path, "x"));
    let patch = "*** Add File: one.txt\n*** Add File: cache/x/two.txt\n";
    let payload = json!({ "tool_name": "apply_patch", "tool_input": { "command": patch } });
    laptop.hook("claude", "PostToolUse", payload);
    laptop.edit("three.txt", "x");
    hit_limit(&laptop);
    laptop.json(&["sync"]);

    let main = line(&laptop, "main");
    let feature = line(&laptop, "feature");
    assert_eq!([&main["status"], &feature["status"]], ["cut_off", "moved"]);
    assert_eq!(main["trail"]["files"], json!(["three.txt", "one.txt"]));
    assert_eq!(feature["trail"]["files"], json!(["two.txt"]));
    assert_eq!(feature["snapshot"]["files"], 1);
    assert_holds(first_section(&laptop.brief()), &["cache/x/two.txt (in another work tree"]);
}

#[test]
fn another_project_gets_its_edits_and_none_of_the_sessions_words() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    let unlinked = laptop.folder.parent().unwrap();
    let blog = laptop.folder.with_file_name("blog");
    write(&blog, "post.md", "");
    git(&blog, &["init", "--quiet"]);
    Ran::of(&mut laptop.command_in(&blog, &["init", "--new"]), b"").succeeded();
    for (folder, file) in [(unlinked, "one.txt"), (&blog, "two.txt")] {
        write(&laptop.folder, file, "x");
        let edit = json!({ "file_path": laptop.folder.join(file) });
        for (event, mut payload) in [
            ("UserPromptSubmit", json!({ "prompt": "Words of other work" })),
            ("PostToolUse", json!({ "tool_name": "Write", "tool_input": edit })),
            ("StopFailure", json!({ "error": "rate_limit" })),
        ] {
            payload["session_id"] = file.into();
            assert_eq!(laptop.hook_in(folder, "claude", event, payload), "");
        }
        laptop.json(&["sync"]);
        vps.json(&["sync"]);
        assert_eq!(line(&vps, "laptop")["status"], "cut_off");
        assert!(!vps.brief().contains("Words of other work"));
        carry_on(&vps);
        assert_eq!(read(&vps, file), "x");
    }
}

#[test]
fn a_work_tree_whose_line_is_retired_has_left_nothing_behind() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    laptop.edit("notes.md", "broken");
    shell(&laptop, ADD);
    laptop.edit("../x/new.rs", "in the second");
    cut_off(&laptop, &vps);
    assert_ne!(left_behind(&vps, "feature"), json!({}));
    vps.json(&["dismiss", "laptop:main"]);
    assert_eq!(left_behind(&vps, "feature"), json!({}));
}
