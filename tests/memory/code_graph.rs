//! The code graph, through the binary.

use std::{collections::BTreeSet, fs, os::unix::fs::symlink};

use serde_json::json;

use crate::support::{
    Device, Ran, column, is, list, text,
    work::{assert_holds, clones, commit, write},
};

#[test]
fn impact_names_the_real_callers_in_malotes_own_source() {
    let device = Device::new("laptop");
    let source = &crate::support::checkout();
    let run =
        |arguments: &[&str]| Ran::of(&mut device.command_in(source, arguments), b"").succeeded();
    run(&["init", "--new"]);
    assert_eq!(run(&["call", "graph_index"]).json()["status"], "READY");
    let impact = run(&["call", "graph_impact", r#"{"entity": "check_depth"}"#]).json();
    let calls = list(&impact["edges"]).iter().filter(|edge| edge["relation"] == "calls");
    assert_eq!(
        calls.map(|edge| text(&edge["source"])).collect::<Vec<_>>(),
        [
            "node/engine/src/core/dispatch.rs#object",
            "node/api/src/input/tests.rs#arguments_nest_as_deep_as_the_limit_and_no_deeper",
        ]
    );

    let impact = run(&["--json", "graph", "impact", "required_slug"]).json();
    let calls = list(&impact["edges"]).iter().filter(|edge| edge["relation"] == "calls");
    let callers: BTreeSet<_> =
        calls.map(|edge| text(&edge["source"]).rsplit('#').next().unwrap()).collect();
    assert_eq!(callers, ["project_create", "repository_add"].into());
}

#[test]
fn bad_sources_are_named_and_the_rest_is_indexed() {
    let files = [
        (".gitignore", "built/\n"),
        ("ok.go", "package ok\nfunc Ping() {}\nfunc main() { Ping() }\n"),
    ];
    let [device] = clones(["laptop"], &files);
    let root = &device.folder;
    write(root, "built/skipped.py", "def skipped(): pass\n");
    write(root, "broken.rs", "fn broken( {{{\n");
    write(root, "bundle.js", "function a(){b()};".repeat(5000));
    write(root, "huge.java", "class A {}\n".repeat(500_000));
    symlink("loop.py", root.join("loop.py")).unwrap();
    let built = device.json(&["graph", "index"]);
    assert_eq!(built["status"], "READY");
    assert_eq!(
        (column(&built["warnings"], "file"), column(&built["warnings"], "code")),
        (
            json!(["broken.rs", "bundle.js", "huge.java", "loop.py"]),
            json!(["syntax_error", "minified", "too_large", "symlink_loop"])
        )
    );
    assert_holds(
        &device.run(&["graph", "impact", "Ping"]).succeeded().out,
        &["main ok.go:3", "calls"],
    );
    assert_eq!(device.call("graph_query", json!({ "entity": "skipped" }))["nodes"], json!([]));
}

#[test]
fn a_snapshot_outlasts_the_node_goes_stale_and_is_replaced_when_damaged() {
    let [device] = clones(["laptop"], &[("a.py", "def a(): pass\n")]);
    let status = || device.call("graph_status", json!({}));
    let snapshots = || {
        let files =
            fs::read_dir(device.home.join("code")).unwrap().map(|file| file.unwrap().path());
        files.filter(|path| path.extension().is_some_and(|it| it == "graph")).collect::<Vec<_>>()
    };
    let other = device.scratch.path().join("other");
    write(&other, "b.py", "def b(): pass\n");
    device.call("repository_add", json!({ "name": "other", "path": other }));
    assert_eq!(device.call("graph_index", json!({ "repositoryId": "other" }))["files_count"], 1);
    fs::remove_dir_all(other).unwrap();
    assert_eq!(device.call("graph_status", json!({ "repositoryId": "other" }))["status"], "ERROR");

    device.json(&["graph", "index"]);
    device.json(&["node", "stop"]);
    assert_eq!((status()["status"].take(), snapshots().len()), (json!("READY"), 1));
    commit(&device.folder, &[("notes.txt", "Only the commit moves")]);
    assert_eq!(status()["status"], "STALE");
    device.json(&["node", "stop"]);
    fs::write(&snapshots()[0], "damaged").unwrap();
    is(&status(), json!({ "status": "ERROR", "error_code": "GRAPH_UNAVAILABLE" }));
    device.json(&["remember", "Memory keeps working"]);
    is(&device.json(&["graph", "index"]), json!({ "status": "READY", "nodes_count": 2 }));
}
