use std::fs;

use super::{folder_with, read_only, reported_lines};
use crate::{Format, find, text};

const ISSUE: &str = r#"{"id":"a","title":"A","status":"open"}"#;

#[test]
fn a_file_is_known_by_its_content() {
    let folder = folder_with(&[
        ("a", r#"{"bundle":{"version":1,"format":"axon-project","pro"#),
        ("b", "PK\x03\x04"),
        ("c", ISSUE),
        ("memory.json", r#"[{"role":"user","name":"ana","content":"hi"}]"#),
    ]);
    let format = |name| find(&folder.path().join(name)).ok().map(|it| it[0].format);
    assert_eq!(
        ["a", "b", "c"].map(format),
        [Format::AxonBundle, Format::Archive, Format::Beads].map(Some)
    );
    assert_eq!(["memory.json", "."].map(format), [None; 2]);
}

#[test]
fn any_path_to_the_same_files_gives_the_same_reading() {
    for file in [".beads/issues.jsonl", ".agent-context/HANDOFF.md"] {
        let folder = folder_with(&[(file, ISSUE)]);
        for path in folder.path().join(file).ancestors().take(2) {
            assert_eq!(read_only(path), read_only(folder.path()));
        }
    }
}

#[test]
fn a_line_with_undecodable_bytes_is_skipped() {
    let folder = folder_with(&[]);
    let path = folder.path().join("issues.jsonl");
    fs::write(&path, [ISSUE.as_bytes(), b"\n{\"id\":\"b\",\"title\":\"caf\xe9\"}"].concat())
        .unwrap();
    let it = read_only(&path);
    assert_eq!((it.tasks.len(), reported_lines(&it)), (1, vec![2]));
    assert_eq!(text(&path).unwrap_err().line, Some(2));
}

#[cfg(unix)]
#[test]
fn links_out_of_the_folder_are_reported_and_not_followed() {
    let outside = folder_with(&[("note.md", "private")]);
    let folder = folder_with(&[(".agent-context/HANDOFF.md", "Hello")]);
    for name in [".agent-context/note.md", "INFRA.md", ".beads"] {
        std::os::unix::fs::symlink(outside.path().join("note.md"), folder.path().join(name))
            .unwrap();
    }
    for found in find(folder.path()).unwrap() {
        let it = crate::read(&found).unwrap();
        assert!(it.skipped.len() == 1 && !format!("{it:?}").contains("private"), "{it:?}");
    }
    drop(outside);
    assert!(crate::read(&find(folder.path()).unwrap()[0]).is_err());
}

#[test]
fn a_file_that_cannot_be_read_is_told_why() {
    let bundle = format!(r#"{{"format":"axon-project","project":{{"tasks":[{ISSUE}]}}}}"#);
    let folder = folder_with(&[
        ("fenced.json", &format!("```json\n{bundle}\n```")),
        ("issues.jsonl", r#"{"id":"a","tit"#),
        ("memory.jsonl", "\n"),
        ("backlog/tasks/task-1.md", "---\nid: task-1\ntitle: A\n---\n"),
    ]);
    let found = |name| find(&folder.path().join(name));
    assert_eq!(found("fenced.json").unwrap()[0].format, Format::AxonBundle);
    for (name, cause) in [
        ("issues.jsonl", "not valid JSON"),
        ("memory.jsonl", "is empty"),
        ("backlog/tasks/task-1.md", "import its folder"),
    ] {
        let error = found(name).unwrap_err();
        assert!(error.cause.contains(cause), "{error}");
    }
    fs::write(folder.path().join("HANDOFF.md"), b"# Handoff\n\ncaf\xe9").unwrap();
    assert_eq!(crate::read(&found("HANDOFF.md").unwrap()[0]).unwrap_err().line, Some(3));
}
