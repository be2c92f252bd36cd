//! A file that cannot travel is named first, with the reason.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use super::{FILES, carry_on, cut_off, first_section, left_behind, shell};
use crate::support::{
    Device, git,
    work::{ask, assert_holds, clones, commit, read, write},
};

#[test]
fn each_written_file_that_cannot_travel_is_named_first() {
    let [laptop, vps] =
        clones(["laptop", "vps"], &[FILES[0], FILES[1], ("mine.cfg", ""), ("pipe", "")]);
    let root = &laptop.folder;
    let outside = laptop.folder.with_file_name("notes.md");
    git(root, &["init", "--quiet", "nested"]);
    git(root, &["update-index", "--assume-unchanged", "mine.cfg"]);
    symlink(&outside, root.join("link.md")).unwrap();
    write(root, "cache/by-a-tool", "x");
    ask(&laptop, "Write all kinds");
    laptop.edit("stashed.txt", "x");
    shell(&laptop, "git stash --quiet --include-untracked -- stashed.txt");
    for path in ["fine.txt", ".env", "app.local", "cache/deep/by-hand", "nested/in.txt", "mine.cfg"]
    {
        laptop.edit(path, "x");
    }
    for path in ["link.md", ".git/hooks/mine", "huge.bin", "pipe", "passing.txt"] {
        laptop.edit(path, "x");
    }
    fs::File::create(root.join("huge.bin")).unwrap().set_len(65 << 20).unwrap();
    shell(&laptop, "rm pipe passing.txt && mkfifo pipe");
    shell(
        &laptop,
        "cat > 'by shell.local' <<'END'\nit's > cache/by-a-tool\nEND\necho x | tee tee.local \
         >/dev/null 2>&1",
    );
    cut_off(&laptop, &vps);

    let expected = json!({
        ".env": "secret", "app.local": "ignored", "cache/deep/by-hand": "ignored",
        "by shell.local": "ignored", "tee.local": "ignored", "mine.cfg": "hidden",
        "nested": "nested_repository", "nested/in.txt": "nested_repository",
        outside.to_str().unwrap(): "outside", ".git/hooks/mine": "outside",
        "huge.bin": "too_large", "pipe": "unreadable", "stashed.txt": "other_branch",
    });
    assert_eq!(left_behind(&vps, "laptop"), expected);
    let paths: Vec<_> = expected.as_object().unwrap().keys().map(String::as_str).collect();
    assert_holds(first_section(&vps.brief()), &paths);
    let told = carry_on(&vps);
    assert_holds(told.split_once("Applied").unwrap().0, &paths);
    assert_holds(&told, &["Left out:\n  .env: holds a credential\n"]);
    assert_eq!(read(&vps, "fine.txt"), "x");

    // The successor has begun to work, and still needs to know.
    vps.edit("fine.txt", "further");
    let compacted = vps.hook("claude", "SessionStart", json!({ "source": "compact" }));
    assert_holds(first_section(&compacted), &paths[..8]);
}

#[test]
fn the_smallest_brief_names_them_and_continue_names_any_number() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    laptop.call("update_project", json!({ "objective": "A long objective. ".repeat(200) }));
    ask(&laptop, &"A long request. ".repeat(200));
    laptop.edit(".env", "A=1");
    let paths: Vec<_> = (0..1200).map(|number| format!("cache/{number}.txt")).collect();
    paths.iter().for_each(|path| write(&laptop.folder, path, "x"));
    let patch: String = paths.iter().map(|path| format!("*** Add File: {path}\n+x\n")).collect();
    let payload = json!({ "tool_name": "apply_patch", "tool_input": { "command": patch } });
    laptop.hook("claude", "PostToolUse", payload);
    cut_off(&laptop, &vps);

    for budget in [500, 900, 8000] {
        let brief = vps.run(&["resume", "--max-chars", &budget.to_string()]).succeeded().out;
        assert!(brief.trim_end().chars().count() <= budget, "{brief}");
        assert_holds(
            first_section(&brief),
            &[".env (holds a credential)", "(ignored by git)", "(uncut: get_line"],
        );
    }
    let told = carry_on(&vps);
    assert!(paths.iter().all(|path| told.contains(&format!("  {path}: ignored by git\n"))));
}

#[test]
fn what_is_committed_is_not_named_unless_its_branch_was_left() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    laptop.edit("pushed.txt", "x");
    shell(&laptop, "git add -A && git commit -qm Pushed && git push -q");
    cut_off(&laptop, &vps);
    assert_eq!(left_behind(&vps, "laptop"), json!({}));
    carry_on(&vps);
    assert_eq!(read(&vps, "pushed.txt"), "x");

    shell(&laptop, "git switch -qc first");
    laptop.edit("first.txt", "x");
    commit(&laptop.folder, &[]);
    laptop.send_snapshot(&vps);
    assert_eq!(left_behind(&vps, "first"), json!({}));
    shell(&laptop, "git switch -qc second main");
    cut_off(&laptop, &vps);
    assert_eq!(left_behind(&vps, "second"), json!({ "first.txt": "other_branch" }));
}

#[test]
fn a_file_is_named_when_no_snapshot_follows_its_edit() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    // No hook names it, and it is all that has changed.
    write(&laptop.folder, "site.pem", "x");
    ask(&laptop, "Work");
    cut_off(&laptop, &vps);
    assert_eq!(left_behind(&vps, "laptop"), json!({ "site.pem": "secret" }));
    fs::remove_file(laptop.folder.join("site.pem")).unwrap();
    laptop.edit("saved.txt", "x");
    laptop.json(&["snapshot"]);

    let index = fs::read(laptop.folder.join(".git/index")).unwrap();
    write(&laptop.folder, ".git/index", "damaged");
    laptop.edit("late.txt", "x");
    cut_off(&laptop, &vps);
    assert_eq!(left_behind(&vps, "laptop"), json!({ "late.txt": "later" }));
    write(&laptop.folder, ".git/index", index);
    laptop.send_snapshot(&vps);
    assert_eq!(left_behind(&vps, "laptop"), json!({}));

    laptop.json(&["capture", "snapshots", "local"]);
    laptop.edit("private.txt", "x");
    cut_off(&laptop, &vps);
    assert_holds(first_section(&vps.brief()), &["private.txt (snapshots are off or local"]);
}

#[test]
fn a_folder_with_no_git_says_so_and_names_its_files() {
    let laptop = Device::with_project("laptop");
    let vps = Device::new("vps");
    vps.join(&laptop);
    vps.json(&["init", "--link", "shop"]);
    ask(&laptop, "Write the report");
    laptop.edit("report.md", "x");
    shell(&laptop, "mkdir data && echo 1 > data/sums.csv");
    cut_off(&laptop, &vps);

    let said = ["report.md (the folder has no git", "data/sums.csv (the folder has no git"];
    assert_holds(first_section(&vps.brief()), &said);
    let told = carry_on(&vps);
    assert!(told.starts_with("Left out:") && !told.contains("left no code"), "{told}");
    assert_holds(&told, &["report.md: the folder has no git", "data/sums.csv"]);
    assert_holds(&laptop.brief(), &["stays here: the folder has no git", "report.md"]);
}
