//! What cannot be read opens no gate.

use std::fs;

use serde_json::json;

use crate::support::{
    Device, Ran,
    records::{add_task, refused, task},
    work::{assert_holds, clones, write},
};

const PIPELINE: &str = ".malote/pipeline.toml";

fn erase(device: &Device, words: &str) {
    Ran::of(&mut device.command(&["erase", "--matching", "--yes"]), words.as_bytes()).succeeded();
}

#[test]
fn an_erased_rule_refuses_on_every_device_until_it_is_set_again() {
    let [laptop, vps] = clones(["laptop", "vps"], &[("a.txt", "a\n")]);
    let [free, held, reviewed] = ["Free", "Held", "Reviewed"].map(|it| add_task(&laptop, it));
    laptop.json(&["task", "claim", &held]);
    laptop.json(&["task", "review", &reviewed, "Look"]);
    laptop.json(&["gate", "require", "--", "make", "test"]);
    assert_holds(&refused(&laptop, &["task", "done", &free]), &["`malote run -- make test`"]);
    assert_eq!(task(&laptop, &free)["status"], "todo");

    erase(&laptop, "make test");
    laptop.json(&["sync"]);
    let finish = json!({ "taskId": free, "summary": "Done" }).to_string();
    let ways: [(&Device, &[&str]); 5] = [
        (&laptop, &["task", "done", &free]),
        (&laptop, &["task", "done", &held]),
        (&laptop, &["task", "approve", &reviewed]),
        (&laptop, &["call", "finish_task", &finish]),
        (&vps, &["task", "done", &free]),
    ];
    for (device, way) in ways {
        assert_holds(
            &refused(device, way),
            &["cannot be read", "`malote gate require -- COMMAND`"],
        );
    }
    assert_holds(&vps.brief(), &["No task can be done", "malote gate require"]);

    laptop.json(&["gate", "require", "--", "true"]);
    laptop.run(&["run", "--", "true"]).succeeded();
    assert_eq!(laptop.json(&["task", "done", &free])["status"], "done");
}

#[test]
fn erasing_a_failed_run_does_not_bring_back_the_pass_before_it() {
    let check = "test ! -e ../broken || { echo leaked words; exit 1; }\n";
    let [laptop] = clones(["laptop"], &[("check.sh", check)]);
    let id = add_task(&laptop, "Work");
    let broken = laptop.scratch.path().join("broken");
    let run = || laptop.run(&["run", "--", "sh", "check.sh"]).code;
    laptop.json(&["gate", "require", "--", "sh", "check.sh"]);
    assert_eq!(run(), 0);
    fs::write(&broken, "").unwrap();
    assert_eq!(run(), 1);

    erase(&laptop, "leaked words");
    assert_holds(&refused(&laptop, &["task", "done", &id]), &["`malote run -- sh check.sh`"]);
    fs::remove_file(broken).unwrap();
    assert_eq!(run(), 0);
    laptop.json(&["task", "done", &id]);
}

#[test]
fn erased_required_inputs_stop_a_claim_until_they_are_set_again() {
    let laptop = Device::with_project("laptop");
    let id = add_task(&laptop, "Work");
    laptop.json(&["task", "edit", &id, "--requires", "The signed contract"]);
    erase(&laptop, "signed contract");
    assert_holds(&refused(&laptop, &["task", "claim", &id]), &["[erased]", "requiredInputs"]);
    laptop.call("update_task_contract", json!({ "taskId": id, "requiredInputs": [] }));
    laptop.json(&["task", "claim", &id]);
}

#[test]
fn evidence_is_not_current_while_some_of_its_files_are_unknown() {
    const OF_NO_BYTES: &str = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    let [laptop] = clones(["laptop"], &[("kept.txt", ""), ("private.txt", "")]);
    let checks = json!([{ "command": "make", "outcome": "passed" }]);
    let report = json!({ "summary": "s", "nextStep": "n", "evidence": checks });
    let id = laptop.call("save_checkpoint", report)["evidence"][0]["id"].take();
    for path in ["kept.txt", "private.txt"] {
        let artifacts = json!([{ "path": path, "sha256": OF_NO_BYTES }]);
        laptop.call(
            "register_evidence_artifacts",
            json!({ "evidenceId": id, "artifacts": artifacts }),
        );
    }
    let freshness = || laptop.call("get_evidence", json!({ "evidenceId": id }))["freshness"].take();
    assert_eq!(freshness(), "covers_current");
    erase(&laptop, "private.txt");
    assert_eq!(freshness(), "unverifiable");
}

#[test]
fn an_erased_objection_still_closes_its_gate() {
    let pipeline = "[[stage]]\nname = 'spec'\nartifact = 'spec.md'\nreview = true\n";
    let [laptop] = clones(["laptop"], &[(PIPELINE, pipeline), (".malote/spec.md", "Words")]);
    let review = |reviewer: &str, verdict: &str| {
        laptop.json(&["review", "prepare", "--role", reviewer]);
        laptop.run(&["review", "check", "--role", reviewer, "--verdict", verdict]);
    };
    laptop.json(&["workflow", "next"]);
    review("ana", "pass");
    review("bob", "decision_required");
    erase(&laptop, "decision_required");
    let check = ["gate", "check", "--gate", "spec"];
    assert_holds(&refused(&laptop, &check), &["the verdict of @bob cannot be read"]);
    review("bob", "pass");
    laptop.json(&check);
}

#[test]
fn a_stage_does_not_pass_because_the_document_that_it_must_cover_is_gone() {
    let pipeline = "[[stage]]\nname = 'spec'\nartifact = 'spec.md'\n\n[[stage]]\nname = 'qa'\n\
        artifact = 'qa.md'\ncovers = 'spec.md'\n";
    let [laptop] = clones(["laptop"], &[(PIPELINE, pipeline), (".malote/spec.md", "AC-01: pay")]);
    laptop.json(&["workflow", "next"]);
    laptop.json(&["workflow", "next", "--complete"]);
    write(&laptop.folder, ".malote/qa.md", "All is well");
    fs::remove_file(laptop.folder.join(".malote/spec.md")).unwrap();
    let said = refused(&laptop, &["gate", "check", "--gate", "qa"]);
    assert_holds(&said, &["missing artifact: .malote/spec.md"]);
}
