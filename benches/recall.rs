//! How well and how fast `recall` answers: by text, and with the model in `MALOTE_TEST_MODEL`.

use std::{
    collections::BTreeMap,
    env, thread,
    time::{Duration, Instant},
};

use rand::{SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};
use serde_json::json;

use crate::{
    locomo::{self, Conversation},
    measure::{Samples, call_all, megabytes, target},
    support::{Device, list, text},
};

const MEMORIES: usize = 100_000;

/// Returns how long the vectors took; none with no model.
fn embed(device: &Device) -> Option<Duration> {
    let model = env::var("MALOTE_TEST_MODEL").ok()?;
    let started = Instant::now();
    device.json(&["embeddings", "enable", "--folder", &model]);
    assert_eq!(device.json(&["embeddings", "status", "--wait"])["pending"], 0);
    Some(started.elapsed())
}

/// For each question, the share of its evidence in the top 10: by text, and then with the model.
fn scores(conversation: &Conversation) -> [Vec<f64>; 2] {
    let device = Device::with_project("laptop");
    let mut turns = BTreeMap::new();
    let mut agent = device.mcp("claude");
    for session in &conversation.sessions {
        let id = agent.call("session_start", json!({}))["id"].take();
        for (turn, words) in session {
            let memory = agent.call("remember", json!({ "content": words, "sessionId": id }));
            turns.entry(text(&memory["id"]).to_owned()).or_insert(turn);
        }
    }
    let mut ask = || {
        let score = |(question, evidence): &(String, std::collections::BTreeSet<String>)| {
            let hits = agent.call("recall", json!({ "query": question, "limit": 10 }));
            let found = list(&hits).iter().filter_map(|hit| turns.get(text(&hit["id"])));
            found.filter(|turn| evidence.contains(**turn)).count() as f64 / evidence.len() as f64
        };
        conversation.questions.iter().map(score).collect()
    };
    [ask(), embed(&device).map(|_| ask()).unwrap_or_default()]
}

pub fn quality() {
    let all: Vec<_> = locomo::read().iter().flatten().map(scores).collect();
    for (way, (name, least)) in
        [("by text", 0.72), ("with embeddings", 0.78)].into_iter().enumerate()
    {
        let scores: Vec<_> = all.iter().flat_map(|both| &both[way]).collect();
        if !scores.is_empty() {
            let mean = scores.iter().copied().sum::<f64>() / scores.len() as f64;
            let verdict = if mean >= least { "met" } else { "MISSED" };
            println!(
                "  recall at 10 {name:31} {mean:.3} over {} questions; target {least}: {verdict}",
                scores.len()
            );
        }
    }
}

pub fn speed() {
    let Some(conversations) = locomo::read() else { return };
    let turns = conversations.iter().flat_map(|it| it.sessions.iter().flatten());
    let words: Vec<_> = turns.flat_map(|(_, words)| words.split_whitespace()).collect();
    let device = Device::with_project("laptop");
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut agent = device.mcp("claude");
    for _ in 0..MEMORIES / 100 {
        let session = agent.call("session_start", json!({}))["id"].take();
        let mut content =
            || (0..12).map(|_| *words.choose(&mut rng).unwrap()).collect::<Vec<_>>().join(" ");
        call_all(
            &mut agent,
            (0..100).map(|_| ("remember", json!({ "content": content(), "sessionId": session }))),
        );
    }
    agent.call("recall", json!({ "query": "Is it indexed?" }));
    // The index's merges end, and waiting rows reach the file.
    thread::sleep(Duration::from_secs(5));
    let measure = |name, limit| {
        let mut agent = device.mcp("claude");
        let mut samples = Samples::default();
        for (question, _) in conversations.iter().flat_map(|it| &it.questions) {
            let hits =
                samples.time(|| agent.call("recall", json!({ "query": question, "limit": 10 })));
            assert_eq!(list(&hits).len(), 10);
        }
        samples.print(name);
        target(name, samples.median_ms(), " ms", limit);
    };
    measure("recall by text", 10.0);
    drop(agent);
    device.json(&["node", "stop"]);
    device.json(&["recall", "Where did they travel?"]);
    thread::sleep(Duration::from_secs(5));
    target("idle, after a restart and a recall", megabytes(device.pid(), "VmRSS"), " MB", 60.0);
    if let Some(took) = embed(&device) {
        println!(
            "  {:44} {:.0} a second",
            "embedding them all",
            MEMORIES as f64 / took.as_secs_f64()
        );
        measure("recall with embeddings", 60.0);
        println!("  {:44} {:.0} MB resident", "", megabytes(device.pid(), "VmRSS"));
    }
}
