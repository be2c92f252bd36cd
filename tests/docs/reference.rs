//! The reference page matches the table of operations.

use std::{env, fs};

const GENERATED_FROM_HERE: &str =
    "<!-- The rest is generated: UPDATE_REFERENCE=1 cargo test --workspace reference -->\n";

#[test]
fn the_reference_page_matches_the_table_of_operations() {
    let path = crate::support::checkout().join("docs/reference.md");
    let page = fs::read_to_string(&path).unwrap();
    let (by_hand, _) = page.split_once(GENERATED_FROM_HERE).unwrap();
    let current = [by_hand, GENERATED_FROM_HERE, &malote_engine::reference()].concat();
    if env::var_os("UPDATE_REFERENCE").is_some() {
        fs::write(&path, &current).unwrap();
    }
    assert!(
        fs::read_to_string(&path).unwrap() == current,
        "docs/reference.md is stale. {GENERATED_FROM_HERE}"
    );
}

#[test]
fn every_operation_is_described_and_named_once() {
    let mut names = std::collections::BTreeSet::new();
    for operation in malote_engine::operations() {
        assert!(names.insert(operation.name), "{} is in the table twice", operation.name);
        assert!(operation.description().len() > 20, "{} needs a description", operation.name);
    }
}
