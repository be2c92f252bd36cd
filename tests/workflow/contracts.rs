//! AIOSON's nine stages, with their artifacts and verdicts.

use serde_json::json;

use super::{blocked, passes, statuses};
use crate::support::{
    Device, column,
    work::{assert_holds, clones, write},
};

const PRD: &str = "\u{feff}---\r\nproduct_scope: Approved\r\nprd_ready: \"approved\"\r\n\
    sheldon_review: approved\r\n---\r\nCAP-01: pay\r\nAC-01: a receipt\r\n";

fn deliver(device: &Device, name: &str, content: &str) {
    write(&device.folder, &format!(".aioson/context/{name}"), content);
}

fn review(device: &Device, verdict: &str) -> i32 {
    passes(device, "review:prepare . --feature=pay --agent=sheldon");
    write(device.scratch.path(), "report.md", format!("# Review\n\n**Verdict:** {verdict}\n"));
    super::run(device, "review:check --agent=sheldon --report=../report.md").code
}

#[test]
fn each_of_the_nine_stages_is_held_to_its_contract() {
    let [laptop] = clones(["laptop"], &[(".aioson/context/project.context.md", "A shop")]);
    let is_refused = |lacking: &str| {
        let parts = ["[Handoff Contract BLOCKED]", "Missing deliverables:", lacking];
        assert_holds(&blocked(&laptop, "workflow:next --complete --force"), &parts);
    };
    let goes_on_to =
        |next: &str| assert_holds(&passes(&laptop, "workflow:next --complete"), &[next]);
    passes(&laptop, "workflow:next --feature=pay");
    is_refused("missing artifact: .aioson/context/briefing.md");
    deliver(&laptop, "briefing.md", "PROM-01, from the source: a call");
    goes_on_to("@briefing-refiner");
    deliver(&laptop, "prototype.html", "<!-- prototype_status: stale -->");
    is_refused("needs prototype_status: current");
    deliver(&laptop, "prototype.html", "<!-- prototype_status: current -->");
    goes_on_to("@product");
    deliver(&laptop, "prd-pay.md", "---\nprd_ready: [\n---\n");
    is_refused("front matter is not YAML");
    deliver(&laptop, "prd-pay.md", PRD);
    goes_on_to("@sheldon");
    assert_eq!(review(&laptop, "BLOCKED"), 1);
    is_refused("gate B not approved");
    assert_eq!(review(&laptop, "PASS"), 0);
    goes_on_to("@planner");
    deliver(&laptop, "implementation-plan-pay.md", "---\nstatus: draft\n---\nOne slice");
    is_refused("gate C not approved");
    passes(&laptop, "gate:approve --feature=pay --gate=C");
    passes(&laptop, "gate:check --gate=c");
    goes_on_to("@dev");
    goes_on_to("@qa");

    deliver(&laptop, "qa-report-pay.md", "CAP-01 and AC-01 work.\n\nVerdict: PASS or FAIL? FAIL\n");
    is_refused("gate D not approved (no test names AC-01)");
    write(&laptop.folder, "tests/pay.sh", "test_ac_01() { :; }");
    blocked(&laptop, "gate:approve --gate=D");
    deliver(&laptop, "qa-report-pay.md", "CAP-01 and AC-01 work.\n\nVerdict: PASS\n");
    let findings = |status| {
        json!({
            "findings": [{ "id": "SF-1", "severity": "High", "blocking": true, "status": status }]
        })
    };
    deliver(&laptop, "security-findings-pay.json", &findings("open").to_string());
    is_refused("SF-1 is unresolved");
    deliver(&laptop, "security-findings-pay.json", &findings("fixed").to_string());
    goes_on_to("@tester");
    passes(&laptop, "workflow:next --skip=tester");
    goes_on_to("The workflow is complete");
    assert_eq!(statuses(&laptop)[7], "skipped");

    let read = laptop.mcp("claude").call("get_workflow", json!({}));
    assert_eq!(column(&read["pipeline"]["stages"], "gate")[4], "C");
}

#[test]
fn one_edit_makes_a_pass_stale_on_every_device() {
    let files = [(".aioson/context/prd-pay.md", PRD), (".aioson/context/briefing.md", "PROM-01")];
    let [laptop, vps] = clones(["laptop", "vps"], &files);
    passes(&laptop, "workflow:next --feature=pay --skip=briefing,refiner --complete=product");
    assert_eq!(review(&laptop, "pass"), 0);
    laptop.json(&["sync"]);
    let state = || vps.json(&["review:status", "--feature=pay"])["reviews"][0]["status"].take();
    assert_eq!(state(), "current");
    for (path, original) in files {
        write(&vps.folder, path, format!("{original} "));
        assert_eq!(state(), "stale");
        assert_holds(&blocked(&vps, "workflow:next --complete=sheldon"), &["stale", path]);
        assert_holds(&blocked(&vps, "review:check --verdict=pass"), &["stale"]);
        write(&vps.folder, path, original);
    }
    passes(&vps, "workflow:next --complete=sheldon");

    deliver(&vps, "implementation-plan-pay.md", "---\nstatus: approved\n---\nOne slice");
    deliver(&vps, "prd-pay.md", &PRD.replace("receipt", "refund"));
    assert_holds(&blocked(&vps, "workflow:next --complete=planner"), &["stale"]);
    passes(&vps, "workflow:next --skip=planner");
    assert_holds(&blocked(&vps, "workflow:next --complete=dev"), &["stale"]);
}
