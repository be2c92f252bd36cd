//! Many lines, and lines that cannot be read here.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{BROKEN, FILES, REQUEST, run_git, session};
use crate::support::{
    Device, column, list, text,
    work::{assert_holds, clones},
};

#[test]
fn the_oldest_of_over_a_thousand_lines_is_counted_paged_to_named_and_still_cut_off() {
    const LATER: usize = 1050;
    let [laptop] = clones(["laptop"], &FILES);
    laptop.json(&["capture", "snapshots", "off"]);
    // An event that had to wait names its branch.
    let at = malote_store::Timestamp::now();
    let report = |number: usize, moment: &str| {
        let name = format!("branch-{number}");
        let client = "claude";
        json!({ "client": client, "session": name, "moment": moment, "at": at, "branch": name })
    };
    laptop.call("record_activity", report(0, "usage_limit"));
    laptop.make("operator", "record_activity", LATER, |index| report(index + 1, "turn_end"));

    let first = laptop.call("list_lines", json!({ "limit": 1000 }));
    laptop.call("record_activity", report(LATER + 1, "turn_end"));
    let rest = laptop.call("list_lines", json!({ "cursor": first["nextCursor"] }));
    assert_eq!((&first["total"], &rest["nextCursor"]), (&json!(LATER + 1), &Value::Null));
    let both = list(&first["items"]).iter().chain(list(&rest["items"]));
    let branches: Vec<_> = both.map(|line| text(&line["branch"])).collect();
    assert_eq!((branches.len(), BTreeSet::from_iter(&branches).len()), (LATER + 1, LATER + 1));
    assert_eq!(laptop.call("get_line", json!({ "lineId": "branch-0" }))["status"], "cut_off");
    assert_eq!(
        column(&laptop.json(&["now"])["projects"][0]["cutOff"], "branch"),
        json!(["branch-0"])
    );
}

#[test]
fn a_line_that_stays_with_a_guest_is_not_counted_as_left_out() {
    let [laptop] = clones(["laptop"], &FILES);
    let guest = Device::new("guest");
    guest.clone_from_device(&laptop);
    guest.json(&["init"]);
    guest.hook("claude", "UserPromptSubmit", json!({ "prompt": "Before pairing" }));
    guest.hook("claude", "StopFailure", json!({ "error": "rate_limit" }));
    guest.join_as(&laptop, &["--only", "shop"]);
    guest.json(&["sync"]);
    assert_eq!(laptop.json(&["lines", "--all"])["total"], 0);
    assert!(!laptop.brief().contains("lines of work"));

    run_git(&guest.folder, "switch -c refunds");
    session(&guest, &guest.folder, REQUEST, &[("pay.rs", BROKEN)], "limit");
    assert_eq!(column(&laptop.json(&["lines"])["items"], "request"), json!([REQUEST]));
    assert_holds(&laptop.brief(), &[REQUEST]);
}
