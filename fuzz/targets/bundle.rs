//! Any bytes as an Axon Works bundle.

#![no_main]

use malote_fuzz::{
    node::{Node, import},
    plant,
};
use serde_json::json;

libfuzzer_sys::fuzz_target!(
    init: {
        let mut node = Node::with_records();
        let bundles =
            (1..=4).map(|version| node.ok("export_project_bundle", json!({ "version": version })));
        plant("bundle", bundles.map(|bundle| bundle.to_string().into_bytes()));
    },
    |bytes: &[u8]| import(bytes, bytes.len() % 2 == 1)
);
