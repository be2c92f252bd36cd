//! Retiring a line by hand, and taking that back.

use serde_json::json;

use super::{
    BROKEN, FILES, FINISHED, REQUEST, assert_retired, carry_on, cut_off_on, pay_file, run_git,
    session, standing,
};
use crate::support::{
    text,
    work::{assert_holds, clones, commit, state},
};

#[test]
fn a_line_is_dismissed_on_every_device_until_that_is_undone() {
    let devices = cut_off_on("refunds");
    let [laptop, vps] = &devices;
    let before = state(&laptop.folder);
    assert_eq!(vps.run(&["--json", "dismiss", "nothing"]).error()["code"], "not_found");
    assert_holds(&vps.run(&["dismiss", "refunds"]).succeeded().out, &["Dismissed", "--undo"]);
    assert_eq!(vps.json(&["dismiss", "refunds"])["changed"], false);
    // To close the session that was cut off is no new work.
    vps.json(&["sync"]);
    laptop.hook("claude", "SessionEnd", json!({ "session_id": REQUEST }));
    assert_retired(&devices, "dismissed");
    assert_eq!(state(&laptop.folder), before);
    assert_holds(&vps.run(&["lines"]).out, &["1 line is retired"]);

    laptop.json(&["dismiss", "refunds", "--undo"]);
    assert_eq!(standing(laptop, "laptop"), "open");
    carry_on(vps, &[]);
    assert_eq!(pay_file(vps), BROKEN);
}

#[test]
fn a_finding_that_was_undone_is_not_made_again() {
    let [laptop, vps] = cut_off_on("refunds");
    run_git(&laptop.folder, "switch --force main; branch -D refunds");
    assert_eq!(standing(&laptop, "laptop"), "dropped");
    laptop.json(&["dismiss", "refunds", "--undo"]);
    commit(&laptop.folder, &[("other.rs", "later")]);
    assert_eq!(standing(&laptop, "laptop"), "open");
    assert_eq!(carry_on(&vps, &[])["branch"], "refunds");
}

#[test]
fn the_dashboard_dismisses_a_line_and_reopens_it() {
    let [_laptop, vps] = cut_off_on("refunds");
    let line = vps.json(&["lines"])["items"][0]["id"].take();
    let mut browser = vps.dashboard();
    let form = "action=\"/do/dismiss_line\"";
    assert_holds(&browser.get("/p/shop").body, &[REQUEST, form]);

    let mut sent = json!({ "projectId": ["shop"], "lineId": [line] });
    browser.request("POST /do/dismiss_line", sent.clone());
    for page in ["/", "/p/shop", "/p/shop/lines"] {
        assert!(!browser.get(page).body.contains(REQUEST), "{page}");
    }
    assert_holds(&browser.get("/p/shop/lines?show=all").body, &[REQUEST, "Dismissed"]);
    let page = browser.get(&format!("/p/shop/lines/{}", text(&line))).body;
    assert_holds(&page, &["Reopen", "name=\"undo\" value=\"true\""]);
    assert!(!page.contains("malote continue"));

    sent["undo"] = json!(["true"]);
    browser.request("POST /do/dismiss_line", sent);
    assert_holds(&browser.get("/p/shop").body, &[REQUEST]);
}

#[test]
fn a_line_that_is_kept_local_is_retired_without_a_word_to_the_others() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    ["trail", "snapshots"].iter().for_each(|kind| drop(laptop.json(&["capture", kind, "local"])));
    session(&laptop, &laptop.folder, REQUEST, &[("pay.rs", BROKEN)], "limit");
    let entries = vps.entries();
    commit(&laptop.folder, &[("pay.rs", FINISHED)]);
    assert_eq!(standing(&laptop, "laptop"), "landed");
    laptop.json(&["dismiss", "main", "--undo"]);
    assert_eq!((standing(&laptop, "laptop").as_str(), vps.entries()), ("open", entries));
}
