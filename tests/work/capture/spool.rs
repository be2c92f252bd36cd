//! What waits for a node that does not answer.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::{FILES, hit_limit, shell};
use crate::support::{
    column, eventually, list,
    work::{ask, assert_holds, clones},
};

#[test]
fn a_full_spool_keeps_the_newest_and_the_important_in_order_and_counts_the_rest() {
    let [laptop, vps] = clones(["laptop", "vps"], &FILES);
    let node = Pid::from_raw(laptop.pid()).unwrap();
    let spool = laptop.home.join("spool");
    kill_process(node, Signal::STOP).unwrap();
    ask(&laptop, "The first request");
    laptop.edit("early.local", "x");
    shell(&laptop, "true 0");
    // Each hook waits for the node, so the rest are copies of the last. Their names lie in the
    // future, as after a clock was turned back.
    let last = fs::read_dir(&spool).unwrap().map(|file| file.unwrap().path()).max().unwrap();
    let event = fs::read_to_string(last).unwrap();
    for number in 1..=2000_u64 {
        let name = format!("{:016}-1.json", 9_000_000_000_000 + number);
        fs::write(spool.join(name), event.replace("true 0", &format!("true {number}"))).unwrap();
    }
    shell(&laptop, "true last");
    hit_limit(&laptop);
    kill_process(node, Signal::CONT).unwrap();

    // Nothing more is typed on the laptop.
    eventually("the limit arrived", || {
        let line = vps.json(&["lines"])["items"][0].clone();
        line["status"] == "cut_off" && line["snapshot"].is_object()
    });
    assert_holds(
        &vps.brief(),
        &["The first request", "early.local (ignored by git)", "did not answer: 201."],
    );
    let batches = vps.call("get_trail", json!({ "lineId": "laptop", "limit": 1000 }));
    let steps: Value =
        list(&batches["items"]).iter().rev().flat_map(|it| list(&it["steps"])).cloned().collect();
    let kinds = column(&steps, "kind");
    let texts = column(&steps, "text");
    assert_eq!(list(&kinds)[..3], ["request", "edit", "gap"]);
    let kept = (201..=2000).map(|number| json!(format!("true {number}")));
    assert_eq!(list(&texts)[3..], Vec::from_iter(kept.chain([json!("true last"), Value::Null])));
}
