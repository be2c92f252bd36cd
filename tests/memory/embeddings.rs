//! Search by meaning: with the real model, and with an endpoint that misbehaves.

use std::{
    env, fs,
    os::unix::fs::symlink,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use crate::support::{
    Device, Ran, column,
    embeddings::{Mock, endpoint},
    eventually, lacks, list, paired, text,
};

fn enable(device: &Device, timeout_ms: &str) -> Arc<Mutex<Mock>> {
    let (url, mock) = endpoint();
    let mut command = device.command(&[
        "embeddings",
        "enable",
        "--url",
        &url,
        "--model",
        "mock",
        "--timeout-ms",
        timeout_ms,
    ]);
    let said = Ran::of(command.env("MALOTE_EMBEDDINGS_KEY", "sesame-123"), b"").succeeded().out;
    assert!(said.contains("is on") && !said.contains("sesame"), "{said}");
    mock
}

fn until_pending(device: &Device, count: u64) {
    eventually("the vectors were made", || {
        device.json(&["embeddings", "status"])["pending"] == count
    });
}

fn recalled(device: &Device, question: &str) -> Value {
    column(&device.json(&["recall", question]), "content")
}

#[test]
fn a_portuguese_question_finds_an_english_memory_that_shares_no_word() {
    let model = env::var_os("MALOTE_TEST_MODEL").map(PathBuf::from);
    if lacks("MALOTE_TEST_MODEL", model.is_some()) {
        return;
    }
    let [laptop, vps] = paired(["laptop", "vps"]);
    let facts = [
        (
            "Customer passwords are hashed before being saved",
            "Como guardamos as senhas dos clientes?",
        ),
        ("Orders ship from the warehouse every Tuesday", "Em que dia saem as entregas?"),
        (
            "The nightly backup runs at three in the morning",
            "A que horas é feita a cópia de segurança?",
        ),
    ];
    facts.iter().for_each(|(fact, _)| drop(laptop.json(&["remember", fact])));
    laptop.json(&["sync"]);
    assert_eq!(recalled(&vps, facts[0].1), json!([]));

    let folder = vps.scratch.path().join("model");
    fs::create_dir(&folder).unwrap();
    for file in fs::read_dir(model.unwrap()).unwrap().flatten() {
        symlink(file.path().canonicalize().unwrap(), folder.join(file.file_name())).unwrap();
    }
    vps.json(&["embeddings", "enable", "--folder", folder.to_str().unwrap()]);
    assert_eq!(vps.json(&["embeddings", "status", "--wait"])["pending"], 0);
    for (fact, question) in facts {
        let best = vps.json(&["recall", question])[0].take();
        assert_eq!(
            (text(&best["content"]), &best["text_match"], &best["revision"]),
            (fact, &json!(false), &json!(1))
        );
    }
    assert_eq!(laptop.json(&["embeddings", "status"])["enabled"], false);

    vps.json(&["node", "stop"]);
    fs::remove_file(folder.join("tokenizer.json")).unwrap();
    let ran = vps.run(&["recall", "backup"]).succeeded();
    assert!(
        ran.out.contains("nightly") && ran.err.contains("EMBEDDING_MODEL_INCOMPLETE"),
        "{ran:?}"
    );
}

#[test]
fn a_folder_that_is_no_model_is_refused_and_changes_nothing() {
    let device = Device::with_project("laptop");
    let error = device.run(&["--json", "embeddings", "enable", "--folder", "."]).error();
    assert!(text(&error["message"]).contains("EMBEDDING_MODEL_INCOMPLETE"), "{error}");
    assert_eq!(
        device.json(&["embeddings", "status"]),
        json!({
            "enabled": false,
            "model": null,
            "endpoint": null,
            "pending": 0,
            "refused": [],
            "refusedCount": 0,
            "error": null,
        })
    );
    assert_eq!(
        device.mcp("claude").refusal("enable_embeddings", json!({ "folder": "/" })),
        "forbidden"
    );
}

#[test]
fn each_fault_of_an_endpoint_is_named_and_text_search_answers() {
    let device = Device::with_project("laptop");
    let mock = enable(&device, "2000");
    let faults = [
        ("hang", "TIMEOUT"),
        ("429", "RATE_LIMITED"),
        ("short", "WRONG_DIMENSION"),
        ("nan", "INVALID_VECTOR"),
    ];
    for (count, (fault, code)) in (1..).zip(faults) {
        until_pending(&device, 0);
        mock.lock().unwrap().fault = fault;
        device.json(&["remember", &format!("The cat is number {count}")]);
        let ran = device.run(&["--json", "recall", "cat"]).succeeded();
        assert!(
            list(&ran.json()).len() == count && ran.err.contains(&format!("EMBEDDING_{code}")),
            "{ran:?}"
        );
        assert!(device.run(&["doctor"]).out.contains("warn  embeddings: "));
        mock.lock().unwrap().fault = "";
        until_pending(&device, 0);
        assert_eq!(list(&recalled(&device, "feline")).len(), count);
    }
    assert_eq!(device.call("metrics", json!({}))["embedding_fallback_total"], 4);
    assert!(mock.lock().unwrap().headers.contains("Bearer sesame-123"));
}

#[test]
fn vectors_are_made_once_stay_in_their_project_and_go_with_their_record() {
    let device = Device::with_project("laptop");
    let cat = device.json(&["remember", "The cat sleeps on the router"])["id"].take();
    device.call("project_create", json!({ "name": "Other" }));
    device.json(&["--project", "other", "remember", "An invoice is late"]);
    let mock = enable(&device, "30000");
    until_pending(&device, 0);
    assert_eq!(
        (recalled(&device, "feline"), recalled(&device, "money")),
        (json!(["The cat sleeps on the router"]), json!([]))
    );
    assert_eq!(
        column(&device.json(&["recall", "--all", "money"]), "content"),
        json!(["An invoice is late"])
    );

    device.json(&["node", "stop"]);
    mock.lock().unwrap().texts.clear();
    until_pending(&device, 0);
    assert_eq!(mock.lock().unwrap().texts, [""; 0]);
    let key = text(&cat).parse::<malote_store::RecordId>().unwrap().0;
    let has_vector = || {
        fs::read(device.home.join("vectors"))
            .is_ok_and(|it| memchr::memmem::find(&it, &key).is_some())
    };
    assert!(has_vector());
    device.json(&["erase", text(&cat), "--yes"]);
    eventually("its vector is gone", || !has_vector());

    // A text that the endpoint refuses holds up no other.
    let [poison, _] = ["poison", "A new cat"].map(|words| device.json(&["remember", words]));
    until_pending(&device, 0);
    assert_eq!(device.json(&["embeddings", "status"])["refused"], json!([poison["id"]]));
    let token = format!("ghp_{}", "a1B2".repeat(9));
    assert_eq!(recalled(&device, &format!("feline {token}")), json!(["A new cat"]));
    assert!(mock.lock().unwrap().texts.iter().all(|text| !text.contains(&token)));
    // The project's bare name would point the same way as this.
    assert_eq!(recalled(&device, "xyzzy"), json!([]));
    device.json(&["embeddings", "disable"]);
    assert!(!device.home.join("vectors").exists() && device.traces(&["sesame"]).is_empty());
}
