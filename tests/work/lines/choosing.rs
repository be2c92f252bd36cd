//! What `continue` takes when it is not told.

use serde_json::json;

use super::{
    BROKEN, FILES, FINISHED, REQUEST, START, assert_not_taken, carry_on, cut_off_on, pay_file,
    run_git, session, standing,
};
use crate::support::{
    Device, text,
    work::{assert_holds, clones, commit, state},
};

#[test]
fn newer_work_goes_before_an_older_cut_off_which_is_named() {
    let [laptop, vps] = cut_off_on("refunds");
    run_git(&laptop.folder, "stash; switch -c receipts");
    session(&laptop, &laptop.folder, "Print receipts", &[("other.rs", "newer")], "end");
    let ran = vps.run(&["--json", "continue", "codex", "--no-open"]).succeeded();
    assert_eq!(ran.json()["branch"], "receipts");
    assert_holds(&ran.err, &["branch refunds", "newer work began after it", "--from"]);

    let before = state(&vps.folder);
    assert_holds(text(&carry_on(&vps, &[])["passedOver"]), &["branch refunds"]);
    assert_eq!(state(&vps.folder), before);
    assert_eq!(carry_on(&vps, &["--from", "refunds", "--worktree", "../old"])["branch"], "refunds");
}

#[test]
fn newer_work_here_is_not_left_for_an_older_cut_off_but_a_question_is() {
    let [_laptop, vps] = cut_off_on("refunds");
    session(&vps, &vps.folder, "What is this?", &[], "end");
    assert_eq!(carry_on(&vps, &[])["branch"], "refunds");
    vps.json(&["resume", "--undo"]);
    assert_eq!(carry_on(&vps, &[])["branch"], "refunds");
    vps.json(&["resume", "--undo"]);

    session(&vps, &vps.folder, "Print receipts", &[("other.rs", "newer")], "end");
    assert_holds(text(&carry_on(&vps, &[])["passedOver"]), &["newer work"]);
    assert_eq!(pay_file(&vps), START);
}

#[test]
fn work_that_ran_beside_it_does_not_make_a_cut_off_stale() {
    let [laptop, desk, vps] = clones(["laptop", "desk", "vps"], &FILES);
    desk.edit("other.rs", "beside");
    desk.json(&["lines"]);
    session(&laptop, &laptop.folder, REQUEST, &[("pay.rs", BROKEN)], "limit");
    ["Stop", "SessionEnd"].iter().for_each(|event| drop(desk.hook("claude", event, json!({}))));
    [&desk, &laptop].iter().for_each(|device| drop(device.json(&["sync"])));
    assert_eq!(carry_on(&vps, &[])["device"], "laptop");
}

#[test]
fn a_deleted_branch_or_an_old_file_comes_back_only_if_asked_for() {
    let cases: [fn(&Device, &Device); 3] = [
        |laptop, _| run_git(&laptop.folder, "stash; switch main; branch -D refunds"),
        |_, vps| run_git(&vps.folder, "switch -c refunds; switch main; branch -D refunds"),
        |_, vps| commit(&vps.folder, &[("pay.rs", FINISHED)]),
    ];
    for happen in cases {
        let [laptop, vps] = cut_off_on("refunds");
        happen(&laptop, &vps);
        laptop.json(&["sync"]);
        assert_not_taken(&vps);
        assert_eq!(standing(&vps, "laptop"), "outdated");
        assert_holds(&vps.brief(), &["OUTDATED"]);
        carry_on(&vps, &["--from", "laptop:refunds"]);
        assert_eq!(pay_file(&vps), BROKEN);
    }
}

#[test]
fn the_brief_does_not_say_that_the_new_holder_of_a_task_has_stopped() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    let mut claude = laptop.mcp("claude-code");
    let task = claude.create_task("Refunds");
    claude.call("claim_task", json!({ "taskId": task }));
    session(&laptop, &laptop.folder, REQUEST, &[("pay.rs", BROKEN)], "limit");
    assert_eq!(carry_on(&vps, &[])["task"]["id"], task);
    let brief = vps.run(&["--agent", "gemini", "resume", text(&task)]).succeeded().out;
    assert_holds(&brief, &["Leave it to its holder"]);
}

#[test]
fn a_cut_off_here_is_kept_over_a_later_one_with_no_code_and_is_named_otherwise() {
    let [laptop, vps] = cut_off_on("refunds");
    let carry_on = || laptop.run(&["--json", "continue", "codex", "--no-open"]).succeeded();
    session(&vps, &vps.folder, "Explain the readme", &[], "limit");
    laptop.json(&["sync"]);
    let ran = carry_on();
    assert_eq!(ran.json()["device"], "laptop");
    assert_holds(&ran.err, &["on vps", "it wrote no code", "--from"]);
    assert_holds(&laptop.brief(), &[REQUEST]);

    session(&vps, &vps.folder, "Print receipts", &[("other.rs", "newer")], "limit");
    laptop.json(&["sync"]);
    let ran = carry_on();
    assert_eq!(ran.json()["device"], "vps");
    assert_holds(&ran.err, &["here was cut off too"]);
}
