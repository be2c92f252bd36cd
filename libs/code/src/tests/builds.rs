use std::{
    fs::{self, File},
    sync::Arc,
    time::{Duration, SystemTime},
};

use super::{Project, edges, ids};
use crate::{
    Graph, Relation,
    language::Format,
    scan::Found,
    source::{Source, Stamp},
};

const FILES: [(&str, &str); 2] =
    [("a.py", "from b import *\ndef a(): one()\n"), ("b.py", "def one(): pass\n")];

#[test]
fn an_incremental_build_equals_one_from_scratch() {
    let project = Project::with(&FILES);
    let root = project.root();
    let changes: [&dyn Fn(); 5] = [
        &|| project.write("b.py", "from c import *\n"),
        &|| project.write("c.py", "\ndef one(): pass\n"),
        &|| project.write("c.py", "def one(: pass\n"),
        &|| fs::rename(root.join("c.py"), root.join("b.py")).unwrap(),
        &|| fs::remove_file(root.join("b.py")).unwrap(),
    ];
    let mut graph = project.graph();
    for change in changes {
        change();
        assert!(!graph.is_current(root));
        let next = Graph::build(root, Some(&graph)).unwrap();
        let fresh = project.graph();
        assert_eq!((next.everything(), next.summary()), (fresh.everything(), fresh.summary()));
        assert_ne!(next.everything(), graph.everything());
        assert!(
            Arc::ptr_eq(&next.sources[0].outline, &graph.sources[0].outline),
            "a.py was parsed"
        );
        assert!(next.is_current(root));
        graph = next;
    }
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let project = Project::with(&FILES);
    let path = project.root().join("b.py");
    let before = project.graph();
    let modified = fs::metadata(&path).unwrap().modified().unwrap();

    project.write("b.py", "def two(): pass\n");
    File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();

    assert!(!before.is_current(project.root()));
    let after = Graph::build(project.root(), Some(&before)).unwrap();
    assert_eq!(ids(&after), ["a.py", "a.py#a", "b.py", "b.py#two"]);
}

#[test]
fn metadata_is_trusted_only_once_the_clock_has_moved_on() {
    let project = Project::with(&FILES);
    let metadata = fs::metadata(project.root().join("a.py")).unwrap();
    assert_eq!(Stamp::settled(&metadata, metadata.modified().unwrap()), None);
    assert!(Stamp::settled(&metadata, SystemTime::now() + Duration::from_secs(3)).is_some());
}

#[test]
fn a_file_with_trusted_metadata_is_opened_only_when_that_changes() {
    let project = Project::with(&FILES);
    let found = || {
        let metadata = fs::metadata(project.root().join("b.py")).unwrap();
        let stamp = Stamp::settled(&metadata, SystemTime::now() + Duration::from_secs(3));
        Found { path: "b.py".into(), format: Format::of("b.py").unwrap(), stamp }
    };
    let first = Source::read(project.root(), found(), None);
    let nowhere = project.root().join("no");
    assert!(first.is_current(&nowhere, &found()));
    assert_eq!(Source::read(&nowhere, found(), Some(&first)).node_count(), 2);

    project.write("b.py", "");
    assert!(!first.is_current(project.root(), &found()));
    assert_eq!(Source::read(project.root(), found(), Some(&first)).node_count(), 1);
}

#[test]
fn rewriting_the_same_bytes_or_other_files_keeps_the_graph_current() {
    let project = Project::with(&FILES);
    let graph = project.graph();
    project.write(FILES[0].0, FILES[0].1);
    project.write("README.md", "Hello");
    assert!(graph.is_current(project.root()));
}

#[test]
fn ignored_files_are_skipped_with_or_without_git() {
    let project = Project::with(&[
        (".gitignore", "*\n"),
        ("repo/.gitignore", "build/\n"),
        ("repo/kept.py", ""),
        ("repo/build/made.py", ""),
        ("repo/.venv/hidden.py", ""),
        ("repo/node_modules/a/index.js", ""),
    ]);
    let build = || Graph::build(&project.root().join("repo"), None).unwrap();
    assert_eq!(ids(&build()), ["kept.py"]);

    project.write("repo/.git/info/exclude", "private.py\n");
    project.write("repo/private.py", "");
    assert_eq!(ids(&build()), ["kept.py"]);
}

#[test]
fn a_saved_graph_replaces_the_old_one_and_serves_the_next_build() {
    let project = Project::with(&FILES[..1]);
    let data = Project::with(&[]);
    let path = data.root().join("graphs/one");
    project.graph().save(&path).unwrap();
    project.write(FILES[1].0, FILES[1].1);
    project.graph().save(&path).unwrap();

    let loaded = Graph::load(&path).unwrap();
    assert_eq!(fs::read_dir(data.root().join("graphs")).unwrap().count(), 1);
    assert_eq!(loaded.everything(), project.graph().everything());
    assert!(loaded.is_current(project.root()));
    let next = Graph::build(project.root(), Some(&loaded)).unwrap();
    assert_eq!(edges(&next, Relation::Calls), ["a.py#a -> b.py#one"]);
}
