//! Work that has landed or was thrown away is retired on every device.

use serde_json::json;

use super::{
    BROKEN, FILES, FINISHED, REQUEST, START, assert_not_taken, assert_retired, carry_on,
    cut_off_on, pay_file, run_git, session, standing,
};
use crate::support::{
    column, eventually, list, one_in, text,
    work::{assert_holds, clones, commit, write},
};

#[test]
fn a_branch_that_is_finished_by_hand_and_merged_in_any_way_is_retired_everywhere() {
    let merges = [
        "switch main; merge --no-ff --no-edit refunds; branch -d refunds",
        "switch main; merge --squash refunds; commit -m Squash; branch -D refunds",
        "rebase main; switch main; merge --ff-only refunds; branch -d refunds",
        "switch main; merge --no-edit refunds",
        "switch main; merge --squash refunds; commit -m Squash",
    ];
    for merge in one_in(4, merges) {
        let devices = cut_off_on("refunds");
        let root = &devices[0].folder;
        commit(root, &[("pay.rs", FINISHED)]);
        run_git(root, "switch main");
        commit(root, &[("pay.rs", &START.replace("one", "ONE"))]);
        run_git(root, &format!("switch refunds; {merge}"));
        assert_retired(&devices, "landed");
    }
}

#[test]
fn a_branch_that_is_squashed_on_the_remote_is_retired_once_that_is_pulled() {
    let devices = cut_off_on("refunds");
    let [laptop, vps] = &devices;
    commit(&laptop.folder, &[("pay.rs", FINISHED)]);
    run_git(&laptop.folder, "push origin refunds; switch main; branch -D refunds");
    assert_eq!(standing(laptop, "laptop"), "outdated");
    run_git(&vps.folder, "fetch; merge --squash origin/refunds; commit -m Squash");
    run_git(&vps.folder, "push origin main :refunds");
    run_git(&laptop.folder, "pull");
    assert_retired(&devices, "landed");
}

#[test]
fn work_that_is_thrown_away_is_retired_and_can_still_be_asked_for() {
    for (branch, script) in
        [("refunds", "switch --force main; branch -D refunds"), ("main", "restore .")]
    {
        let devices = cut_off_on(branch);
        run_git(&devices[0].folder, script);
        assert_retired(&devices, "dropped");
        let vps = &devices[1];
        let by_device = vps.run(&["--json", "continue", "codex", "--no-open", "--from", "laptop"]);
        assert_eq!(by_device.error()["code"], "stale_work");
        carry_on(vps, &["--from", &format!("laptop:{branch}")]);
        assert_eq!(pay_file(vps), BROKEN);
        assert_holds(&vps.brief(), &[REQUEST]);
    }
}

#[test]
fn work_on_main_that_is_committed_by_hand_is_retired_and_new_work_opens_the_line_again() {
    let devices = clones(["laptop", "vps"], &FILES);
    let [laptop, vps] = &devices;
    write(&laptop.folder, "lying-around.txt", "not the agent's");
    session(laptop, &laptop.folder, REQUEST, &[("pay.rs", BROKEN)], "limit");
    write(&laptop.folder, "pay.rs", FINISHED);
    run_git(&laptop.folder, "commit --all -m Finish");
    assert_retired(&devices, "landed");

    session(laptop, &laptop.folder, "Print receipts", &[("other.rs", "half")], "limit");
    assert_eq!(column(&vps.json(&["lines"])["items"], "request"), json!(["Print receipts"]));
    carry_on(vps, &[]);
    assert_eq!(pay_file(vps), FINISHED);
    assert!([laptop, vps].iter().all(|device| !device.brief().contains(REQUEST)));
    vps.json(&["sync"]);
    assert_eq!(laptop.digest(), vps.digest());
}

#[test]
fn the_node_notices_with_no_command_and_also_when_the_work_tree_is_gone() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    let beside = laptop.folder.with_file_name("beside");
    run_git(&laptop.folder, "worktree add -b refunds ../beside");
    session(&laptop, &beside, REQUEST, &[("pay.rs", BROKEN)], "limit");
    commit(&beside, &[("pay.rs", FINISHED)]);
    run_git(&laptop.folder, "merge refunds; worktree remove ../beside; branch -d refunds");
    eventually("the line was retired", || standing(&vps, "laptop") == "landed");
}

#[test]
fn another_clone_finds_the_work_in_its_trunk_while_the_first_device_is_off() {
    for (content, expected) in [(BROKEN, "landed"), (FINISHED, "outdated")] {
        let [laptop, vps] = clones(["laptop", "vps"], &FILES);
        run_git(&laptop.folder, "switch -c refunds");
        commit(&laptop.folder, &[("unpushed.rs", "by the agent\n")]);
        session(&laptop, &laptop.folder, REQUEST, &[("pay.rs", BROKEN)], "limit");
        laptop.json(&["node", "stop"]);
        commit(&laptop.folder, &[("pay.rs", content)]);
        run_git(&laptop.folder, "switch main; merge --squash refunds; commit -m Squash; push");
        run_git(&vps.folder, "pull");

        assert_not_taken(&vps);
        assert!(!vps.brief().contains("If asked to continue"));
        assert_holds(&vps.run(&["lines", "--all"]).out, &[expected]);
        run_git(&laptop.folder, "branch -D refunds");
        assert_retired(&[laptop, vps], "landed");
    }
}

#[test]
fn work_that_lands_on_the_device_that_took_it_up_retires_both_lines() {
    let [laptop, vps] = cut_off_on("refunds");
    carry_on(&vps, &[]);
    commit(&vps.folder, &[("pay.rs", FINISHED)]);
    run_git(&vps.folder, "switch main; merge refunds; branch -d refunds");
    let devices = [vps, laptop];
    assert_retired(&devices, "landed");
    let all = devices[1].json(&["lines", "--all"]);
    assert!(list(&all["items"]).iter().all(|line| text(&line["retired"]["device"]) == "vps"));
    assert_eq!(all["total"], 2);
}
