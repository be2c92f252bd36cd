use std::fs;

use super::{Project, edges, ids, warnings};
use crate::{Error, Graph, Problem, Relation, graph::Limits, source::MAX_FILE_BYTES};

const GOOD: (&str, &str) = ("good.py", "def a(): b()\ndef b(): pass\n");

#[test]
fn each_bad_file_gets_a_warning_and_the_rest_is_indexed() {
    let project = Project::with(&[GOOD, ("empty.go", ""), ("Cargo.toml", "[[[")]);
    project.write("broken.rs", "fn whole() {}\nfn broken( {{{ ]");
    project.write("bundle.js", "function f(){};".repeat(200));
    project.write("huge.py", "x = 1\n".repeat(MAX_FILE_BYTES as usize / 5));
    project.write("deep.ts", format!("{}{}", "[\n".repeat(20_000), "]\n".repeat(20_000)));
    project.write("long.py", format!("def {}():\n  pass\n\n", "a".repeat(1001)));
    project.write("utf16.java", b"\xff\xfec\0l\0a\0s\0s\0 \0A\0{\0}\0");
    project.write("latin1.py", b"# caf\xe9\ndef coffee(): pass\n");

    let graph = project.graph();

    assert_eq!(
        warnings(&graph),
        [
            "syntax_error: broken.rs",
            "minified: bundle.js",
            "too_deep: deep.ts",
            "too_large: huge.py",
            "too_deep: long.py",
            "not_text: utf16.java"
        ]
    );
    let definitions: Vec<_> = ids(&graph).into_iter().filter(|id| id.contains('#')).collect();
    assert_eq!(definitions, ["broken.rs#whole", "good.py#a", "good.py#b", "latin1.py#coffee"]);
    assert!(graph.is_current(project.root()));
    for warning in graph.summary().warnings {
        assert_eq!(serde_json::to_value(warning.code).unwrap(), warning.code.as_str());
    }
}

#[test]
fn source_cut_off_anywhere_still_gives_a_graph() {
    let samples = [
        (
            "rs",
            "use a::{b as c, d::*}; impl<T: É> X for &Y { fn f(S { a }: S) { m!(a.b::<c>()); } }",
        ),
        (
            "py",
            "from .a import b as é\n@d\nclass A(B[C]):\n  def f(self, x: 'T'): self.y = [i for i \
             in x]",
        ),
        (
            "tsx",
            "import a, {b} from 'é'; export default class extends B { f = ({x = 1}) => <A b={c}/> \
             }",
        ),
        (
            "go",
            "package a\nimport b \"é\"\ntype S struct{ *b.T }\nfunc (s *S[T]) f() (a, b) { x := \
             y{} }",
        ),
        (
            "java",
            "package a; import b.É.*; class A extends B<C> { A() \
             { super(); for (var x : y) z(A::f); } }",
        ),
    ];
    let project = Project::with(&[]);
    let mut files = 0;
    for (ending, text) in samples {
        for (at, _) in text.char_indices() {
            project.write(&format!("head{at}.{ending}"), &text[..at]);
            project.write(&format!("tail{at}.{ending}"), &text[at..]);
            files += 2;
        }
    }
    let summary = project.graph().summary();
    assert_eq!(summary.files, files);
    assert!(summary.warnings.iter().all(|warning| warning.code == Problem::SyntaxError));
}

#[test]
fn bom_and_crlf_read_like_clean_files() {
    let files = [
        GOOD,
        ("go.mod", "module m\n"),
        ("a/a.go", "package a\n"),
        ("b.go", "package b\nimport \"m/a\"\n"),
    ];
    let windows = Project::with(&[]);
    for (path, text) in files {
        windows.write(path, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    let graph = windows.graph();
    assert_eq!(graph.everything(), Project::with(&files).graph().everything());
    assert_eq!(edges(&graph, Relation::Imports), ["b.go -> a/a.go"]);
    assert_eq!(warnings(&graph), [""; 0]);
}

#[cfg(unix)]
#[test]
fn symlinks_are_not_followed_and_loops_are_named() {
    let project = Project::with(&[("src/a.py", "")]);
    let outside = Project::with(&[GOOD]);
    let link = |target: &std::path::Path, name| {
        std::os::unix::fs::symlink(target, project.root().join(name)).unwrap();
    };
    link(outside.root(), "outside");
    link(&outside.root().join("good.py"), "good.py");
    link("missing.py".as_ref(), "dangling.py");
    link("..".as_ref(), "src/up");
    link("itself.py".as_ref(), "itself.py");

    let graph = project.graph();
    assert_eq!(ids(&graph), ["src/a.py"]);
    assert_eq!(warnings(&graph), ["symlink_loop: itself.py", "symlink_loop: src/up"]);
}

/// Permissions do not stop root, so this file is unreadable by its name, which is not UTF-8.
#[cfg(target_os = "linux")]
#[test]
fn an_unreadable_file_gets_a_warning() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
    let project = Project::with(&[GOOD]);
    fs::write(project.root().join(OsStr::from_bytes(b"caf\xe9.py")), "").unwrap();

    let graph = project.graph();
    assert_eq!(warnings(&graph), ["unreadable: caf\u{fffd}.py"]);
    assert_eq!(edges(&graph, Relation::Calls), ["good.py#a -> good.py#b"]);
}

#[test]
fn what_fits_the_limits_is_kept() {
    let project = Project::with(&[GOOD, ("later.py", GOOD.1)]);
    let build =
        |nodes, edges| Graph::build_within(project.root(), None, Limits { nodes, edges }).unwrap();
    assert_eq!(warnings(&build(6, 6)), [""; 0]);

    let graph = build(5, 6);
    assert_eq!(warnings(&graph), ["node_limit: later.py"]);
    assert_eq!(ids(&graph), ["good.py", "good.py#a", "good.py#b"]);
    assert!(graph.is_current(project.root()));

    let graph = build(6, 4);
    assert_eq!(warnings(&graph), ["edge_limit: later.py"]);
    assert_eq!(graph.summary().edges, 4);
}

#[test]
fn a_root_that_is_no_folder_is_an_error() {
    let project = Project::with(&[GOOD]);
    for root in ["missing", "good.py"].map(|name| project.root().join(name)) {
        assert!(matches!(Graph::build(&root, None), Err(Error::File { .. })));
        assert!(!project.graph().is_current(&root));
    }
}

#[test]
fn a_damaged_or_foreign_snapshot_is_refused() {
    let project = Project::with(&[GOOD]);
    let path = project.root().join("graph");
    project.graph().save(&path).unwrap();
    let whole = fs::read(&path).unwrap();
    let load = |bytes: &[u8]| {
        project.write("graph", bytes);
        Graph::load(&path).unwrap_err()
    };
    let mut flipped = whole.clone();
    *flipped.last_mut().unwrap() ^= 1;
    for bytes in [&flipped, &whole[..whole.len() / 2], b"", b"{}"] {
        assert!(matches!(load(bytes), Error::Damaged(_)));
    }
    assert!(matches!(load(b"malote code graph 0 0.0.1\n"), Error::OtherVersion(_)));
}
