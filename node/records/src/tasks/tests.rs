//! Claims and leases on one device. The simulator has the races between devices.

use malote_api::{Code, tasks::TaskStatus};
use malote_store::RecordId;
use serde_json::{Value, json};

use super::{
    claims::{claim_task, claimed_task, release_task},
    operations::{create_task, get_task, list_tasks, update_task_contract},
    review::{approve_task, request_review},
};
use crate::test_bench::{TestBench, refusal};

fn add(bench: &mut TestBench, title: &str) -> RecordId {
    bench.write(create_task, json!({ "title": title })).unwrap()
}

fn ready(bench: &TestBench) -> Vec<RecordId> {
    let page = bench.read(list_tasks, json!({ "ready": true })).unwrap();
    page.items.iter().map(|task| task.id).collect()
}

#[test]
fn a_lease_keeps_others_out_until_its_last_renewal_runs_out() {
    let mut bench = TestBench::new();
    let task = add(&mut bench, "Refunds");
    let claim = json!({ "taskId": task, "leaseSeconds": 60 });
    for _ in 0..2 {
        bench.act_as("claude").write(claim_task, claim.clone()).unwrap();
        bench.pass_seconds(59);
        let rival = bench.act_as("codex").write(claim_task, claim.clone());
        assert_eq!(refusal(rival).code, Code::LeaseHeld);
        assert_eq!(ready(&bench), []);
    }
    bench.pass_seconds(1);
    assert_eq!(ready(&bench), [task]);
    bench.write(claim_task, claim).unwrap();
}

#[test]
fn a_takeover_needs_a_reason_and_leaves_the_release_to_the_new_holder() {
    let mut bench = TestBench::new();
    let task = add(&mut bench, "Refunds");
    let named = json!({ "taskId": task });
    bench.act_as("claude").write(claim_task, named.clone()).unwrap();

    let mut takeover = json!({ "taskId": task, "takeover": true });
    let unexplained = bench.act_as("codex").write(claim_task, takeover.clone());
    assert_eq!(refusal(unexplained).code, Code::InvalidInput);
    takeover["reason"] = "It hit its limit".into();
    bench.write(claim_task, takeover).unwrap();

    let ousted = bench.act_as("claude").write(release_task, named.clone());
    assert_eq!(refusal(ousted).code, Code::LeaseInactive);
    bench.act_as("codex").write(release_task, named.clone()).unwrap();
    assert_eq!(bench.read(get_task, named).unwrap().task.status, TaskStatus::Todo);
}

#[test]
fn a_task_is_ready_once_what_it_depends_on_is_done() {
    let mut bench = TestBench::new();
    let first = add(&mut bench, "First");
    let second = add(&mut bench, "Second");
    let depend = |task, on| json!({ "taskId": task, "dependencyTaskIds": [on] });
    bench.write(update_task_contract, depend(second, first)).unwrap();
    let circular = bench.write(update_task_contract, depend(first, second));
    assert_eq!(refusal(circular).code, Code::DependencyCycle);
    let early = bench.write(claim_task, json!({ "taskId": second }));
    assert_eq!(refusal(early).code, Code::DependencyUnmet);
    assert_eq!(ready(&bench), [first]);

    bench.act_as("claude").write(claim_task, json!({ "taskId": first })).unwrap();
    bench.write(request_review, json!({ "taskId": first, "reason": "Look" })).unwrap();
    assert_eq!(ready(&bench), []);
    bench.act_as("codex").write(approve_task, json!({ "taskId": first, "note": "Good" })).unwrap();
    assert_eq!(ready(&bench), [second]);
}

#[test]
fn areas_overlap_if_both_are_written_and_one_path_holds_the_other() {
    let mut bench = TestBench::new();
    let area = |path, access| json!({ "kind": "file_path", "locator": path, "access": access });
    let mut claim = |agent, areas: Value| {
        let task = add(&mut bench, "Work");
        let claim = json!({ "taskId": task, "intent": { "objective": "Edit", "areas": areas } });
        let subject = bench.act_as(agent).write(claim_task, claim).unwrap();
        let claimed = bench.within(|context| claimed_task(context, subject)).unwrap();
        Vec::from_iter(claimed.overlaps.into_iter().map(|overlap| overlap.locator))
    };
    claim("claude", json!([area("src/Auth/", "write"), area("docs", "read")]));
    let areas = json!([
        area("SRC\\auth//login.rs", "write"),
        area("./src", "write"),
        area("src/authors.rs", "write"),
        area("docs", "write"),
        area("src/auth", "read"),
    ]);
    assert_eq!(claim("codex", areas), ["SRC\\auth//login.rs", "./src"]);
}
