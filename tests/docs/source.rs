//! The source keeps the shape that `docs/design.md` describes.

use std::{
    fs,
    path::{Path, PathBuf},
};

use toml_edit::{DocumentMut, Item};
use walkdir::{DirEntry, WalkDir};

const WIDEST_LINE: usize = 100;
const MOST_LINES_IN_A_CRATE: usize = 25_000;
const ALL_DEPENDENCIES: [&str; 3] = ["dependencies", "build-dependencies", "dev-dependencies"];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The path and text of each Rust file under one of the repository's folders.
fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let is_source = |entry: &DirEntry| entry.file_name() != "target";
    let entries = WalkDir::new(root().join(folder)).into_iter().filter_entry(is_source);
    let sources: Vec<_> = entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|it| it == "rs"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect();
    assert!(!sources.is_empty(), "{folder} has no Rust files");
    sources
}

fn manifest(folder: &str) -> DocumentMut {
    fs::read_to_string(root().join(folder).join("Cargo.toml")).unwrap().parse().unwrap()
}

/// The folder of each crate, such as `node/api`.
fn crates() -> Vec<String> {
    let mut folders = Vec::new();
    for member in manifest("")["workspace"]["members"].as_array().unwrap() {
        let member = member.as_str().unwrap();
        let Some(parent) = member.strip_suffix("/*") else {
            folders.push(member.to_owned());
            continue;
        };
        for entry in fs::read_dir(root().join(parent)).unwrap() {
            folders.push(format!("{parent}/{}", entry.unwrap().file_name().display()));
        }
    }
    folders.retain(|folder| root().join(folder).is_dir());
    folders
}

/// The folders of the crates that a manifest names in some of its tables, on any platform.
fn dependencies(folder: &str, tables: &[&str]) -> Vec<String> {
    let workspace = manifest("");
    let manifest = manifest(folder);
    let platforms = manifest.get("target").and_then(Item::as_table_like);
    let platforms = platforms.into_iter().flat_map(|it| it.iter()).map(|(_, section)| section);
    let mut folders = Vec::new();
    for section in platforms.chain([manifest.as_item()]) {
        let tables = tables.iter().filter_map(|table| section.get(table)?.as_table_like());
        for (name, dependency) in tables.flat_map(|table| table.iter()) {
            assert!(
                dependency.get("path").is_none(),
                "{folder} must take {name} from the workspace"
            );
            let shared = workspace["workspace"]["dependencies"].get(name);
            folders.extend(shared.and_then(|it| it.get("path")?.as_str()).map(str::to_owned));
        }
    }
    folders
}

/// The node crates among a crate's dependencies, in order.
fn node_dependencies(folder: &str, tables: &[&str]) -> Vec<String> {
    let mut folders = dependencies(folder, tables);
    folders.retain(|it| it.starts_with("node/"));
    folders.sort();
    folders.dedup();
    folders
}

#[test]
fn no_line_is_wider_than_the_formatter_allows() {
    let mut too_wide = Vec::new();
    for folder in crates().iter().map(String::as_str).chain(["benches", "fuzz", "tests"]) {
        for (path, text) in sources(folder) {
            for (line, number) in text.lines().zip(1..) {
                if line.chars().count() > WIDEST_LINE {
                    too_wide.push(format!("{}:{number}", path.display()));
                }
            }
        }
    }
    assert!(too_wide.is_empty(), "over {WIDEST_LINE} characters:\n{}", too_wide.join("\n"));
}

#[test]
fn no_crate_is_too_long() {
    for folder in crates() {
        let lines: usize = sources(&folder).iter().map(|(_, text)| text.lines().count()).sum();
        assert!(lines <= MOST_LINES_IN_A_CRATE, "{folder} has {lines} lines");
    }
}

#[test]
fn libraries_depend_only_on_libraries() {
    for folder in crates().iter().filter(|it| it.starts_with("libs/")) {
        for dependency in dependencies(folder, &ALL_DEPENDENCIES) {
            assert!(dependency.starts_with("libs/"), "{folder} depends on {dependency}");
        }
    }
}

#[test]
fn the_dashboard_and_the_cli_reach_the_node_through_its_api() {
    assert_eq!(node_dependencies("node/dashboard", &ALL_DEPENDENCIES), ["node/api"]);
    // The CLI's binary is also the node's process, which `doors` runs.
    assert_eq!(node_dependencies("cli", &["dependencies"]), ["node/api", "node/doors"]);
}

#[test]
fn only_the_engine_knows_the_replaced_tools() {
    let mut users = crates();
    users.retain(|it| dependencies(it, &ALL_DEPENDENCIES).contains(&"node/compat".to_owned()));
    assert_eq!(users, ["node/engine"]);
}
