//! Real files, from the folder that `MALOTE_TEST_SAMPLES` names. Without it these say so and pass,
//! unless `MALOTE_TEST_ALL` is set.

use std::{
    env, fs,
    io::{self, Write},
    path::PathBuf,
    thread,
};

use super::{folder_with, read_only};
use crate::{Format, Priority, Reading, Status, Task, find, words::pattern};

fn samples() -> Option<PathBuf> {
    let folder = env::var_os("MALOTE_TEST_SAMPLES").map(PathBuf::from);
    if folder.is_none() {
        assert!(env::var_os("MALOTE_TEST_ALL").is_none(), "this test needs MALOTE_TEST_SAMPLES");
        // Straight to the terminal, past the test harness.
        let test = thread::current().name().unwrap_or_default().to_owned();
        writeln!(io::stderr(), "skipped {test}: it needs MALOTE_TEST_SAMPLES").unwrap();
    }
    folder
}

fn count(reading: &Reading, each: impl Fn(&Task) -> bool) -> usize {
    reading.tasks.iter().filter(|it| each(it)).count()
}

#[test]
fn trackers_have_their_counts() {
    let Some(samples) = samples() else { return };
    // Statuses; priorities; dependencies, parents, comments, documents, withdrawn and skipped.
    for (name, statuses, priorities, others) in [
        ("beads/1", [17, 0, 18], [0, 35, 0, 0], [34, 11, 0, 0, 0, 0]),
        // One task has three of its 48 parent links.
        ("beads/2", [5, 1, 51], [2, 14, 29, 12], [0, 46, 0, 0, 0, 1]),
        ("backlog-md/1", [14, 1, 14], [0, 15, 12, 2], [17, 0, 0, 1, 0, 0]),
        ("backlog-md/2", [1, 0, 55], [0, 1, 54, 1], [6, 10, 12, 0, 4, 4]),
    ] {
        let it = read_only(&samples.join(name));
        let all = [Status::Todo, Status::InProgress, Status::Done];
        assert_eq!(all.map(|status| count(&it, |task| task.status == status)), statuses, "{name}");
        let all = [Priority::Urgent, Priority::High, Priority::Medium, Priority::Low];
        assert_eq!(
            all.map(|level| count(&it, |task| task.priority == level)),
            priorities,
            "{name}"
        );
        let dependencies = it.tasks.iter().map(|task| task.dependencies.len()).sum();
        let comments = it.tasks.iter().map(|task| task.comments.len()).sum();
        let parents = count(&it, |task| task.parent.is_some());
        let found = [
            dependencies,
            parents,
            comments,
            it.documents.len(),
            it.withdrawn.len(),
            it.skipped.len(),
        ];
        assert_eq!(found, others, "{name}: {:?}", it.skipped);
    }
    let [first, second, backlog] =
        ["beads/1", "beads/2", "backlog-md/2"].map(|it| read_only(&samples.join(it)));
    let epics = |it| count(it, |task| task.source.metadata["issue_type"] == "epic");
    assert_eq!([epics(&first), epics(&second)], [4, 15]);
    let is_open =
        |key: &String| count(&first, |it| it.source.key == *key && it.status != Status::Done) > 0;
    assert_eq!(
        count(&first, |it| it.status == Status::Todo && it.dependencies.iter().any(is_open)),
        16
    );
    assert_eq!(count(&backlog, |it| !it.comments.is_empty()), 10);
    assert_eq!(
        count(&backlog, |it| it.title.starts_with('>') || it.description.contains(":BEGIN")),
        0
    );
}

#[test]
fn memories_handovers_and_bundles_have_their_counts() {
    let Some(samples) = samples() else { return };
    for (name, entities, memories, relations) in [("1", 18, 135, 23), ("2", 5, 18, 1)] {
        let it = read_only(&samples.join("server-memory").join(name));
        assert_eq!(it.also, [("entities", entities), ("relations", relations)]);
        assert_eq!((it.memories.len(), it.documents.len()), (memories, 1));
    }
    for (name, files, decisions, start, next) in
        [("1", 7, 12, "## Objective", "Finish"), ("2", 2, 9, "Use this", "1. Align")]
    {
        let it = read_only(&samples.join("agent-context").join(name));
        assert_eq!(
            (it.documents.len(), it.decisions.len(), it.handoffs.len()),
            (files, decisions, 1)
        );
        let handoff = &it.handoffs[0];
        assert!(
            handoff.summary.starts_with(start) && !handoff.summary.contains("Template"),
            "{handoff:?}"
        );
        assert!(handoff.next_step.starts_with(next), "{handoff:?}");
    }
    for name in ["v1.json", "v2.json", "v3.json"] {
        assert_eq!(
            find(&samples.join("axon-bundle").join(name)).unwrap()[0].format,
            Format::AxonBundle
        );
    }
}

#[test]
fn each_sample_saved_another_way_reads_the_same() {
    let Some(samples) = samples() else { return };
    let ways: [fn(&str) -> Vec<u8>; 5] = [
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.replace('\n', " \r\n").into(),
        |text| {
            format!("\n\n{}\n\n", text.replace("}\n{", "}\n\n{").replace("\n\n## ", "\n\n\n## "))
                .into()
        },
    ];
    let shown = |it: Reading| {
        pattern!(r"line: Some\(\d+\)").replace_all(&format!("{it:?}"), "").into_owned()
    };
    for format in ["beads", "backlog-md", "server-memory", "agent-context"] {
        for sample in ["1", "2"].map(|it| samples.join(format).join(it)) {
            let clean = shown(read_only(&sample));
            for (index, save) in ways.iter().enumerate() {
                let copy = folder_with(&[]);
                for entry in walkdir::WalkDir::new(&sample).into_iter().flatten() {
                    let path = copy.path().join(entry.path().strip_prefix(&sample).unwrap());
                    match fs::read_to_string(entry.path()) {
                        Ok(text) => fs::write(path, save(&text)).unwrap(),
                        Err(_) => fs::create_dir_all(path).unwrap(),
                    }
                }
                assert!(shown(read_only(copy.path())) == clean, "{sample:?}, way {index}");
            }
        }
    }
}
