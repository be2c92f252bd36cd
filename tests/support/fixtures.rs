//! What each released version wrote, in `tests/fixtures/VERSION`. Later versions must still read
//! it.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

/// Reads that give the same at any later time.
const READS: [&str; 5] =
    ["list_tasks", "list_checkpoints", "get_decisions", "list_blockers", "get_charter"];

/// Each version's folder. With `UPDATE_FIXTURES` set, `record` first fills this version's.
pub fn folders(record: impl FnOnce(&Path)) -> Vec<PathBuf> {
    folders_in("tests/fixtures", record)
}

/// The same, for fixtures that are kept in another folder of the checkout.
pub fn folders_in(parent: &str, record: impl FnOnce(&Path)) -> Vec<PathBuf> {
    let all = super::checkout().join(parent);
    if env::var_os("UPDATE_FIXTURES").is_some() {
        let own = all.join(env!("CARGO_PKG_VERSION"));
        fs::create_dir_all(&own).unwrap();
        record(&own);
    }
    let folders = Vec::from_iter(fs::read_dir(all).unwrap().map(|entry| entry.unwrap().path()));
    assert!(!folders.is_empty(), "there are no fixtures");
    folders
}

pub fn load(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

pub fn save(path: &Path, value: &Value) {
    fs::write(path, format!("{value:#}\n")).unwrap();
}

/// Writes records of the main kinds, and returns what each read then gives.
pub fn fill(mut call: impl FnMut(&str, Value) -> Value) -> Value {
    let task = call(
        "create_task",
        json!({
            "title": "Retry payments",
            "acceptanceCriteria": [{ "description": "Três tentativas" }],
        }),
    )["id"]
        .take();
    call("update_task_contract", json!({ "taskId": task, "priority": "high" }));
    call("claim_task", json!({ "taskId": task }));
    call("open_blocker", json!({ "taskId": task, "title": "No sandbox", "body": "Ask the bank" }));
    call(
        "finalize_work",
        json!({
            "taskId": task, "summary": "Added backoff", "nextStep": "Send a key", "decisions": [
                "Only timeouts"
            ],
            "evidence": [{ "command": "make test", "outcome": "passed" }],
            "taskTransition": { "kind": "release" }, "delivery": { "to": "*", "message": "Yours" },
        }),
    );
    call("record_decision", json!({ "title": "Cents", "decision": "Money is an integer" }));
    call("set_charter", json!({ "body": "Sell coffee", "constraints": "No floats" }));
    call("remember", json!({ "content": "Refunds go through the ledger" }));
    READS.into_iter().map(|read| (read.to_owned(), call(read, json!({})))).collect()
}

/// Each read still gives what it gave. It may have gained fields.
pub fn check(reads: &Value, mut call: impl FnMut(&str, Value) -> Value) {
    for read in READS {
        assert_keeps(&call(read, json!({})), &reads[read], read);
    }
    let hits = call("recall", json!({ "query": "refund" }));
    assert_eq!(hits[0]["content"], "Refunds go through the ledger");
}

fn assert_keeps(now: &Value, then: &Value, path: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => fields
            .iter()
            .for_each(|(name, field)| assert_keeps(&now[name], field, &format!("{path}.{name}"))),
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_keeps(now, then, path))
        }
        _ => assert_eq!(now, then, "at {path}"),
    }
}
