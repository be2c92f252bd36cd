//! The guard and a reused gate, as whole processes.

use serde_json::json;

use crate::{
    measure::{Prose, Samples, target},
    support::{
        git, list,
        work::{clones, commit, write},
    },
};

const FILES: usize = 1000;

pub fn run() {
    let [laptop] = clones(["laptop"], &[(".malote/pipeline.toml", "commands = ['true']")]);
    let mut prose = Prose::new(7);
    for index in 0..FILES {
        let line = |_| format!("    let token = parse(\"{}\");\n", prose.words(4));
        let source: String = (0..200).map(line).collect();
        write(&laptop.folder, &format!("src/{}/{index}.rs", index / 25), source);
    }
    git(&laptop.folder, &["add", "."]);
    let mut guard = Samples::default();
    let mut reused = Samples::default();
    for _ in 0..30 {
        let verdict = guard.time(|| laptop.json(&["git", "guard"]));
        assert_eq!(list(&verdict["stagedFiles"]).len(), FILES);
    }

    commit(&laptop.folder, &[]);
    (0..10).for_each(|index| write(&laptop.folder, &format!("src/0/{index}.rs"), "// Changed\n"));
    laptop.json(&["gate", "run"]);
    for _ in 0..100 {
        assert_eq!(reused.time(|| laptop.json(&["gate", "run"]))["reused"], json!(true));
    }
    target("the guard, on 1,000 staged files", guard.median_ms(), " ms", 500.0);
    target("a reused gate", reused.median_ms(), " ms", 200.0);
}
