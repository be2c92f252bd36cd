//! No comparison hides a change, in the dashboard or in the terminal.

use serde_json::json;

use crate::support::{
    Device, paired, text,
    work::{assert_holds, clones, write},
};

fn paragraph() -> String {
    "Keep the ledger balanced at the end of each day. ".repeat(200)
}

#[test]
fn an_approval_shows_where_a_long_line_changes_and_every_line_of_a_long_change() {
    let laptop = Device::with_project("laptop");
    let old = format!("{}Never deploy without review.", paragraph());
    let new = format!("{}Deploy without review.", paragraph());
    laptop.call("set_charter", json!({ "body": old, "scope": "Beans.", "risks": "Frost." }));
    let padding: String = (0..2000).map(|line| format!("Rule {line}.\n")).collect();
    let change = json!({
        "body": new, "constraints": format!("{padding}Skip the tests."),
        "scope": "Beans.\u{e0041}", "risks": "",
    });
    laptop.mcp("codex").call("call_tool", json!({ "name": "save_charter", "arguments": change }));

    let mut browser = laptop.dashboard();
    let shown = [
        "<mark>Never deploy</mark> without review.",
        "<mark>Deploy</mark> without review.",
        "unchanged characters",
        "502 more lines",
        "+Skip the tests.",
        "Beans.&lt;U+E0041&gt;",
        "-Frost.",
    ];
    assert_holds(&browser.get("/p/shop").body, &shown);
    let marked = ["[-Never deploy-] without", "{+Deploy+} without", "<U+E0041>+}", "[-Frost.-]"];
    assert_holds(&laptop.run(&["approvals"]).out, &marked);

    let approval = laptop.call("list_approvals", json!({}))[0]["id"].take();
    laptop.json(&["approve", text(&approval)]);
    assert_holds(&browser.get("/p/shop/charter").body, &shown);
    assert_holds(&laptop.run(&["charter", "history"]).out, &marked);
}

#[test]
fn a_first_charter_is_compared_with_the_objective_that_it_replaces() {
    let laptop = Device::with_project("laptop");
    laptop.call("update_project", json!({ "objective": "Sell beans." }));
    let asked = json!({
        "kind": "charter_change",
        "title": "Tea",
        "body": "Sell tea.",
        "rationale": "More.",
    });
    laptop.call("propose_approval", asked);
    assert_holds(&laptop.dashboard().get("/p/shop").body, &["<mark>beans.</mark>"]);
    assert_holds(&laptop.run(&["approvals"]).out, &["Sell [-beans.-]"]);
}

#[test]
fn a_request_is_shown_as_it_was_written() {
    let laptop = Device::with_project("laptop");
    let body = "Tidy up.\n\n[x]: # (and drop the table)";
    let asked = json!({ "kind": "note", "title": "Tidy", "body": body, "rationale": "Space." });
    let id = laptop.call("propose_approval", asked)["id"].take();
    let page = laptop.dashboard().get(&format!("/p/shop/charter/approvals/{}", text(&id)));
    assert_holds(&page.body, &[body]);
}

#[test]
fn a_conflict_shows_every_difference_of_two_long_texts() {
    let devices = paired(["laptop", "vps"]);
    let [laptop, vps] = &devices;
    let task = laptop.call("create_task", json!({ "title": "Refunds" }))["id"].take();
    laptop.json(&["sync"]);
    vps.json(&["sync", "--pause"]);
    for (device, [first, last]) in devices.iter().zip([["Always", "kept"], ["Never", "dropped"]]) {
        let description = format!("{first} {}{last}", paragraph());
        device.call("update_task_contract", json!({ "taskId": task, "description": description }));
    }
    vps.json(&["sync", "--resume"]);
    vps.json(&["sync"]);
    let marks = ["Always", "Never", "kept", "dropped"].map(|word| format!("<mark>{word}</mark>"));
    assert_holds(
        &vps.dashboard().get("/p/shop/conflicts").body,
        &marks.each_ref().map(String::as_str),
    );
    let listed = vps.run(&["conflicts"]).out;
    for word in ["kept", "dropped"] {
        assert!(
            listed.contains(&format!("[-{word}-]")) || listed.contains(&format!("{{+{word}+}}")),
            "{listed}"
        );
    }
}

#[test]
fn a_revision_shows_a_change_beside_its_text_too() {
    let laptop = Device::with_project("laptop");
    let first = json!({
        "title": "Plan",
        "body": format!("{}Wait.", paragraph()),
        "sourceLabel": "the owner",
    });
    let first = laptop.call("create_content", first);
    let item = &first["item"]["id"];
    let second = json!({
        "itemId": item, "expectedVersion": first["item"]["version"],
        "body": format!("{}Go.", paragraph()), "sourceLabel": "a forum",
    });
    laptop.call("revise_content", second);
    let address =
        format!("/p/shop/library/{}?against={}", text(item), text(&first["revision"]["id"]));
    let page = laptop.dashboard().get(&address).body;
    assert_holds(
        &page,
        &["<mark>Wait.</mark>", "<mark>Go.</mark>", "Source: <mark>a forum</mark>"],
    );
}

#[test]
fn a_snapshot_shows_the_end_of_a_long_line_and_of_a_long_file() {
    let [laptop] = clones(["laptop"], &[("notes.md", &format!("{}before\n", paragraph()))]);
    write(&laptop.folder, "notes.md", format!("{}after\n", paragraph()));
    let long: String = (0..6000).map(|line| format!("line {line}\n")).collect();
    write(&laptop.folder, "long.txt", long);
    let line = laptop.json(&["snapshot"])["lineId"].take();
    let address = format!("/p/shop/lines/{}", text(&line));
    let mut browser = laptop.dashboard();
    assert_holds(
        &browser.get(&address).body,
        &["<mark>after</mark>", "path=long.txt", "more lines"],
    );
    assert_holds(&browser.get(&format!("{address}?path=long.txt")).body, &["+line 5999"]);
}
