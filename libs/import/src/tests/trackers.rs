use super::{reading_of, reported_lines};
use crate::{Priority, Reading, Status};

fn beads(text: &str) -> Reading {
    reading_of(&[(".beads/issues.jsonl", text)])
}

fn keys(reading: &Reading) -> Vec<&str> {
    reading.tasks.iter().map(|it| it.source.key.as_str()).collect()
}

#[test]
fn broken_lines_and_conflicts_are_reported_and_the_rest_is_read() {
    let it = beads(
        r#"<<<<<<< HEAD
{"id":"a","title":"New","updated_at":"2025-01-01T09:00:00-06:00"}
=======
{"id":"a","title":"Old","updated_at":"2025-01-01T10:00:00Z"}
>>>>>>> other
{"id":"x","title":"secret{"ID":"B","Title":"B","Status":"HOOKED","priority":"3","size":2}
{"id":"c","title":"C","status":"tombstone"}{"_type":"memory","key":"k","value":"v"}"#,
    );
    assert_eq!((keys(&it), reported_lines(&it)), (vec!["a", "b"], vec![1, 3, 4, 5, 6, 7, 7]));
    assert_eq!((it.tasks[0].title.as_str(), it.tasks[0].priority), ("New", Priority::Urgent));
    assert_eq!((it.tasks[1].status, it.tasks[1].priority), (Status::InProgress, Priority::Low));
    assert_eq!(it.tasks[1].source.metadata["size"], 2);
    assert_eq!((it.withdrawn.len(), it.memories.len()), (1, 1));
    assert!(!format!("{:?}", it.skipped).contains("secret"));
}

#[test]
fn a_long_cycle_is_broken_once_and_links_that_cannot_hold_are_reported() {
    let line = |n| format!(r#"{{"id":"{n}","title":"T","dependencies":["{}"]}}"#, (n + 1) % 20_000);
    let it = beads(&(0..20_000).map(line).collect::<Vec<_>>().join("\n"));
    assert_eq!((keys(&it)[0], reported_lines(&it)), ("19999", vec![20_000]));
    let it = beads(
        "[\n {\n \"id\": \"a\", \"title\": \"A\", \"dependencies\": [\"a\", \"gone\"]\n }\n]",
    );
    assert_eq!((it.tasks[0].dependencies.len(), reported_lines(&it)), (0, vec![2, 2]));
}

#[test]
fn long_titles_are_cut_and_huge_texts_are_skipped() {
    let title = "é".repeat(400);
    let huge = "x".repeat(1_100_000);
    let it = beads(&format!(
        r#"{{"id":"a","title":"{title}","assignee":"*"}},{{"id":"b","title":"B","notes":"{huge}"}}"#
    ));
    assert_eq!((keys(&it), it.skipped.len()), (vec!["a"], 1));
    let task = &it.tasks[0];
    assert_eq!(
        (task.title.chars().count(), &task.description, &task.assignee),
        (300, &title, &None)
    );
}

#[test]
fn a_backlog_is_read_by_place_and_by_its_configuration() {
    let it = reading_of(&[
        ("Backlog/config.yml", "statuses: [Inbox, Forge, Live]\ndate_format: dd/mm/yyyy"),
        (
            "Backlog/Tasks/a.md",
            "---\nID: TASK-7.10\ntitle: Fix: it\nstatus: Forge\nassignee: @ana\n\
             dependencies: [7.1]\ncreated_date: 01/02/2024\n---\nText\n## ACCEPTANCE CRITERIA\n\
             - [X] #1 One\n",
        ),
        (
            "Backlog/completed/b.md",
            "---\nid: task-7.1\n<<<<<<< a\ntitle: B\n=======\ntitle: C\n>>>>>>> b\nstatus: To Do\n\
             ---\n",
        ),
        ("Backlog/Tasks/c.md", "---\nid: task-7.1\ntitle: D\nstatus: Won't Do\n---\n"),
        ("Backlog/Tasks/readme.md", "Hello"),
        (
            "Backlog/drafts/d.md",
            "---\nid: draft-1\ntitle: E\na: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]\n---\n",
        ),
        ("Backlog/archive/tasks/e.md", "---\nid: task-9\ntitle: F\n---\n"),
        ("Backlog/decisions/f.md", "---\nid: decision-1\ntitle: G\nstatus: proposed\n---\nWhy"),
    ]);
    let statuses: Vec<_> = it.tasks.iter().map(|it| it.status).collect();
    assert_eq!(statuses, [Status::Done, Status::Cancelled, Status::InProgress]);
    let task = &it.tasks[2];
    assert_eq!(
        [&task.source.key, &task.title, &task.description, &task.dependencies[0]],
        ["task-7.10", "Fix: it", "Text", "task-7.1"]
    );
    assert_eq!(
        (task.assignee.as_deref(), task.source.created_at),
        (Some("ana"), crate::time("2024-02-01"))
    );
    assert!(task.criteria[0].completed && keys(&it)[1].starts_with("task-7.1~"));
    assert_eq!(
        [it.ideas.len(), it.withdrawn.len(), it.decisions.len(), it.documents.len()],
        [1; 4]
    );
}

#[test]
fn an_entity_on_several_lines_has_each_observation_once() {
    let text = r#"{"_type":"entity","name":"Café","entityType":"place","observations":["Open"]}
{"name":"Cafe\u0301","observations":["Open",{"text":"Small","timestamp":"2025-01-01"}]}
{"name":"Bar","entityType":"place"}
{"from":"Bar","to":"Café","relationType":"faces"}"#;
    let it = reading_of(&[(".mcp/memory.json", text)]);
    assert_eq!((it.memories.len(), it.also), (2, vec![("entities", 2), ("relations", 1)]));
    assert!(it.documents[0].body.contains("Bar (place)"));
}

#[test]
fn deleted_archived_and_draft_items_are_no_tasks() {
    let marks = [
        r#""status":"Deleted""#,
        r#""status":"archived""#,
        r#""status":"open","deleted_at":"2025-01-01""#,
        r#""status":"draft""#,
        r#""is_template":true"#,
        r#""is_template":false"#,
    ];
    let lines = marks
        .iter()
        .enumerate()
        .map(|(id, mark)| format!("{{\"id\":\"{id}\",\"title\":\"T\",{mark}}}\r"));
    let it = beads(&lines.collect::<String>());
    assert_eq!((keys(&it), it.ideas.len(), reported_lines(&it)), (vec!["5"], 2, vec![1, 2, 3]));

    let it = reading_of(&[
        ("backlog/tasks/a.md", "---\nid: task-1\ntitle: A\nstatus: Archived\n---\n"),
        ("backlog/tasks/b.md", "---\nid: task-2\ntitle: Fix #12 again\npriority: soonish\n---\n"),
    ]);
    assert_eq!((keys(&it), it.withdrawn.len(), it.skipped.len()), (vec!["task-2"], 1, 2));
    assert_eq!(it.tasks[0].title, "Fix #12 again");
}

#[test]
fn a_trailing_comma_loses_nothing_and_is_not_reported() {
    let text = r#"{
  "entities": [
    {"name": "A", "observations": ["One"]},
  ],
  "relations": [
    {"from": "A", "to": "A", "relationType": "is"},
  ]
}"#;
    let it = reading_of(&[("memory.json", text)]);
    assert_eq!((it.memories.len(), it.documents.len(), it.skipped), (1, 1, Vec::new()));
}
