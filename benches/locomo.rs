//! The LoCoMo conversations, from the file that `MALOTE_BENCH_LOCOMO` names. Their licence keeps
//! them out of this repository.

use std::{collections::BTreeSet, env, fs};

use serde_json::Value;

use crate::support::{list, text};

pub struct Conversation {
    /// Each turn's id, and its words after its speaker's name.
    pub sessions: Vec<Vec<(String, String)>>,
    /// Each with the turns that answer it.
    pub questions: Vec<(String, BTreeSet<String>)>,
}

fn conversation(sample: &Value) -> Conversation {
    let turn = |turn: &Value| {
        (
            text(&turn["dia_id"]).to_owned(),
            format!("{}: {}", text(&turn["speaker"]), text(&turn["text"])),
        )
    };
    let sessions = (1..100)
        .filter_map(|number| sample["conversation"][format!("session_{number}")].as_array());
    let sessions: Vec<Vec<_>> = sessions.map(|turns| turns.iter().map(turn).collect()).collect();
    let exists = |id: &&str| sessions.iter().flatten().any(|turn| turn.0 == *id);
    // The fifth category has trick questions.
    let questions = list(&sample["qa"]).iter().filter(|it| it["category"] != 5).map(|it| {
        let ids = list(&it["evidence"]).iter().flat_map(|ids| text(ids).split([';', ',', ' ']));
        (
            text(&it["question"]).to_owned(),
            ids.filter(exists).map(str::to_owned).collect::<BTreeSet<_>>(),
        )
    });
    let questions = questions.filter(|(_, evidence)| !evidence.is_empty()).collect();
    Conversation { sessions, questions }
}

pub fn read() -> Option<Vec<Conversation>> {
    let Some(path) = env::var_os("MALOTE_BENCH_LOCOMO") else {
        println!("  skipped: MALOTE_BENCH_LOCOMO must name LoCoMo's JSON file");
        return None;
    };
    let samples: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    Some(list(&samples).iter().map(conversation).collect())
}
