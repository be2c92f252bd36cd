//! Work that is still wanted is never retired.

use std::fs;

use serde_json::json;

use super::{
    BROKEN, FILES, FINISHED, REQUEST, START, carry_on, cut_off_on, pay_file, run_git, session,
    standing,
};
use crate::support::{
    one_in,
    work::{assert_holds, clones, commit, state},
};

#[test]
fn a_stash_a_rename_a_switch_or_other_commits_leave_the_work_to_be_continued() {
    let cases = [
        ("refunds", "stash"),
        ("main", "stash; commit --allow-empty -m Other"),
        ("refunds", "stash; switch main"),
        ("refunds", "switch main"),
        ("refunds", "switch --force main"),
        ("refunds", "branch --move refunds-2; branch --move refunds-3"),
        ("refunds", "switch -c heir; branch -D refunds"),
        ("refunds", "commit --all -m WIP; switch main"),
    ];
    for (branch, script) in one_in(3, cases) {
        let [laptop, vps] = cut_off_on(branch);
        run_git(&laptop.folder, script);
        // Another line of the same file, on a clone that never had the branch.
        commit(&vps.folder, &[("pay.rs", &START.replace("one", "ONE"))]);
        assert_eq!(
            [standing(&laptop, "laptop"), standing(&vps, "laptop")],
            ["open"; 2],
            "{script}"
        );
        run_git(&vps.folder, "reset --hard origin/main");
        carry_on(&vps, &[]);
        assert_eq!(pay_file(&vps), BROKEN, "{script}");
    }
}

#[test]
fn a_branch_that_was_renamed_is_not_made_again_under_its_old_name() {
    let [laptop, _vps] = cut_off_on("refunds");
    run_git(&laptop.folder, "branch --move better");
    let before = state(&laptop.folder);
    assert_eq!(carry_on(&laptop, &[])["branch"], "better");
    assert_eq!(state(&laptop.folder), before);
}

#[test]
fn a_new_clone_in_the_same_folder_gets_the_work_back() {
    for branch in ["refunds", "main"] {
        let [laptop, vps] = cut_off_on(branch);
        laptop.json(&["node", "stop"]);
        fs::remove_dir_all(&laptop.folder).unwrap();
        run_git(laptop.scratch.path(), "clone origin.git shop");
        assert_eq!(standing(&laptop, "laptop"), "open");
        carry_on(&vps, &[]);
        assert_eq!(pay_file(&vps), BROKEN);
    }
}

#[test]
fn an_agent_that_committed_and_pushed_before_its_limit_is_still_cut_off() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    laptop.hook("claude", "UserPromptSubmit", json!({ "prompt": REQUEST }));
    laptop.edit("pay.rs", BROKEN);
    laptop.json(&["snapshot"]);
    run_git(&laptop.folder, "commit --all -m Half");
    laptop.hook("claude", "StopFailure", json!({ "error": "rate_limit" }));
    laptop.json(&["sync"]);
    run_git(&laptop.folder, "push");
    run_git(&vps.folder, "pull");
    assert_eq!([standing(&laptop, "laptop"), standing(&vps, "laptop")], ["open"; 2]);
    assert_eq!(vps.json(&["now"])["projects"][0]["cutOff"][0]["request"], REQUEST);
}

#[test]
fn what_a_person_commits_on_the_branch_travels_in_place_of_the_broken_file() {
    let [laptop, vps] = cut_off_on("refunds");
    commit(&laptop.folder, &[("pay.rs", FINISHED)]);
    laptop.json(&["sync"]);
    carry_on(&vps, &[]);
    assert_eq!(pay_file(&vps), FINISHED);
    assert_holds(&vps.brief(), &[REQUEST]);
}

#[test]
fn work_that_was_taken_up_goes_on_when_its_first_branch_is_deleted() {
    let [laptop, vps] = cut_off_on("refunds");
    carry_on(&vps, &[]);
    run_git(&laptop.folder, "switch --force main; branch -D refunds");
    assert_eq!([standing(&laptop, "laptop"), standing(&vps, "vps")], ["dropped", "open"]);
    assert_holds(&vps.brief(), &[REQUEST, "If asked to continue"]);
}

#[test]
fn a_file_that_outlives_its_merged_branch_keeps_the_line_open_until_it_is_committed() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    run_git(&laptop.folder, "switch -c refunds");
    commit(&laptop.folder, &[("other.rs", "the first half")]);
    session(&laptop, &laptop.folder, REQUEST, &[("new.rs", "the second half")], "limit");
    run_git(&laptop.folder, "switch main; merge refunds; branch -d refunds");
    assert_eq!([standing(&laptop, "refunds"), standing(&vps, "refunds")], ["outdated"; 2]);
    assert_holds(&vps.brief(), &[REQUEST]);
    run_git(&laptop.folder, "add new.rs; commit -m Finish");
    assert_eq!(standing(&laptop, "refunds"), "landed");
}

#[test]
fn an_apply_of_a_pushed_branch_that_was_undone_can_be_done_again() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    run_git(&laptop.folder, "switch -c refunds");
    commit(&laptop.folder, &[("other.rs", "pushed")]);
    run_git(&laptop.folder, "push origin refunds");
    session(&laptop, &laptop.folder, REQUEST, &[("pay.rs", BROKEN)], "limit");
    for _ in 0..2 {
        vps.json(&["sync"]);
        assert_eq!(vps.json(&["resume", "--apply"])["device"], "laptop");
        vps.json(&["resume", "--undo"]);
        assert!(!vps.brief().contains("OUTDATED"));
    }
}
