//! A sub-agent works for its parent's session, and is not that session.

use serde_json::{Value, json};

use super::{Agent, REFUNDS, claude, devices, line, standing, steps};
use crate::support::{column, work::assert_holds};

fn helper_of(parent: Agent<'_>) -> Agent<'_> {
    Agent { subagent: Some("a17"), ..parent }
}

#[test]
fn a_sub_agent_leaves_its_parent_the_plan_the_mail_and_the_brief() {
    let [laptop] = devices(["laptop"]);
    let parent = claude(&laptop, "one");
    let helper = helper_of(parent);
    let task = laptop.json(&["task", "add", "Refunds"])["id"].take();
    let task = task.as_str().unwrap();
    laptop.json(&["--agent", "claude-code", "task", "claim", task]);
    parent.ask(REFUNDS);
    parent.plan("The parent's step");
    laptop.json(&["send", "claude", "Mind the schema"]);
    laptop.json(&["--agent", "gemini", "task", "claim", task, "--takeover", "Urgent"]);

    let told = [helper.start("compact"), helper.plan("The helper's step"), helper.edit("pay.rs")];
    assert_eq!(told.concat() + &helper.run("cargo test"), "");
    assert_holds(&parent.read(), &["Mind the schema", "You lost the lease"]);
    let trail = &line(&laptop, "main")["trail"];
    assert_eq!(column(&trail["plan"]["plan"], "text"), json!(["The parent's step"]));
    assert_eq!(trail["files"], json!(["pay.rs"]));
    assert_eq!(column(&trail["commands"], "text"), json!(["cargo test"]));
}

#[test]
fn a_sub_agent_that_outlives_the_limit_does_not_end_the_cut_off() {
    let [laptop] = devices(["laptop"]);
    let parent = claude(&laptop, "one");
    parent.is_cut_off(REFUNDS, "pay.rs");
    let stopped_at = line(&laptop, "main")["updatedAt"].take();
    helper_of(parent).edit("print.rs");
    helper_of(parent).reply("I am done.");

    assert_eq!(standing(&laptop), ["cut_off", REFUNDS]);
    let line = line(&laptop, "main");
    assert_eq!(line["updatedAt"], stopped_at);
    assert_eq!(line["trail"]["files"], json!(["print.rs", "pay.rs"]));
}

#[test]
fn what_a_sub_agent_found_later_is_kept_with_what_it_was_asked() {
    let [laptop] = devices(["laptop"]);
    let parent = claude(&laptop, "one");
    parent.ask(REFUNDS);
    let input = json!({ "prompt": "Find where cents are rounded" });
    parent.tool("Agent", input, json!({ "status": "async_launched", "agentId": "a17" }));
    parent.hit_limit();
    laptop.json(&["node", "stop"]);
    let found = json!({ "delegation": { "id": "a17", "found": "In round_half_up" } });
    parent.record(&[parent.step(0, "tool", found)], false);

    let last: Value = steps(&laptop).pop().unwrap();
    assert_eq!(last["kind"], "delegation");
    assert_eq!(last["question"], "Find where cents are rounded");
    assert_eq!(last["text"], "In round_half_up");
    assert_eq!(standing(&laptop), ["cut_off", REFUNDS]);
}
