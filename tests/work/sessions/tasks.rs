//! A task's trail stays with it when its branch goes on to the next task.

use serde_json::json;

use super::{RECEIPTS, REFUNDS, assert_lacks, claude, devices, standing};
use crate::support::{column, text, work::assert_holds};

#[test]
fn the_next_task_on_a_branch_has_a_trail_of_its_own() {
    let endings = ["declare_done", "release"];
    for (session, ending) in ["one", "two"].into_iter().flat_map(|it| endings.map(|end| (it, end)))
    {
        let [laptop] = devices(["laptop"]);
        let mut tools = laptop.mcp("claude-code");
        let [refunds, receipts] = ["First", "Second"].map(|title| tools.create_task(title));
        let first = claude(&laptop, "one");
        first.ask(REFUNDS);
        tools.call("claim_task", json!({ "taskId": refunds }));
        first.edit("pay.rs");
        let mut report = json!({ "taskId": refunds, "summary": "Enough", "nextStep": "None" });
        report["taskTransition"] = json!({ "kind": ending });
        tools.call("finalize_work", report);
        first.reply("That is all.");

        let second = claude(&laptop, session);
        second.ask(RECEIPTS);
        tools.call("claim_task", json!({ "taskId": receipts }));
        second.edit("print.rs");
        second.hit_limit();

        assert_eq!(standing(&laptop), ["cut_off", RECEIPTS], "{session} {ending}");
        for (task, own, other) in [(&refunds, REFUNDS, RECEIPTS), (&receipts, RECEIPTS, REFUNDS)] {
            let lines = laptop.call("list_lines", json!({ "taskId": task }));
            assert_eq!(column(&lines["items"], "request"), json!([own]), "{session} {ending}");
            let brief = laptop.run(&["resume", text(task)]).succeeded().out;
            assert_holds(&brief, &[own]);
            assert_lacks(&brief, &format!("> {other}"));
        }
    }
}
