//! The search index on disk.

use std::{collections::BTreeSet, fs, path::PathBuf};

use serde_json::{Value, json};

use crate::support::{Device, column, eventually, paired, text};

fn found(device: &Device, query: &str) -> Value {
    column(&device.json(&["search", query])["items"], "title")
}

fn index_files(device: &Device) -> Vec<PathBuf> {
    fs::read_dir(device.home.join("search")).unwrap().map(|file| file.unwrap().path()).collect()
}

/// Every term of the index, those of deleted records too. None if the node is just changing it.
fn terms(device: &Device) -> Option<BTreeSet<String>> {
    let copy = tempfile::tempdir().unwrap();
    let mut terms = BTreeSet::new();
    for file in index_files(device) {
        fs::copy(&file, copy.path().join(file.file_name()?)).ok()?;
    }
    let index = tantivy::Index::open_in_dir(copy.path()).ok()?;
    let segments = index.searchable_segment_ids().ok()?;
    let is_left_over = |file: &PathBuf| {
        file.extension().is_some_and(|ending| ending == "term")
            && !segments
                .iter()
                .any(|segment| file.file_stem().is_some_and(|stem| *stem == *segment.uuid_string()))
    };
    for segment in index.reader().ok()?.searcher().segment_readers() {
        let words = segment.inverted_index(index.schema().get_field("text").unwrap()).ok()?;
        let mut stream = words.terms().stream().ok()?;
        while let Some((term, _)) = stream.next() {
            terms.insert(String::from_utf8_lossy(term).into_owned());
        }
    }
    (!index_files(device).iter().any(is_left_over)).then_some(terms)
}

#[test]
fn an_erased_word_leaves_the_terms_of_every_index() {
    let [laptop, vps] = paired(["laptop", "vps"]);
    let item = laptop.json(&["library", "add", "Notes", "First xylophone"])["item"]["id"].take();
    laptop.json(&["task", "add", "Keep marimba"]);
    for revise in [false, true] {
        if revise {
            laptop.json(&["library", "revise", text(&item), "Second zither"]);
        }
        laptop.json(&["sync"]);
        for device in [&laptop, &vps] {
            let word = if revise { "zither" } else { "xylophone" };
            assert_eq!(found(device, word), json!(["Notes"]));
            eventually("the word is a term", || {
                terms(device).is_some_and(|terms| terms.contains(word))
            });
        }
    }
    laptop.json(&["erase", text(&item), "--yes"]);
    laptop.json(&["sync"]);
    for device in [&laptop, &vps] {
        eventually("both revisions' words are gone", || {
            terms(device).is_some_and(|terms| {
                terms.contains("marimba")
                    && !terms
                        .iter()
                        .any(|term| term.starts_with("xylo") || term.starts_with("zith"))
            })
        });
        assert_eq!(
            (found(device, "zither"), found(device, "marimba")),
            (json!([]), json!(["Keep marimba"]))
        );
    }
}

#[test]
fn an_index_that_is_lost_damaged_or_old_is_rebuilt() {
    let device = Device::with_project("laptop");
    let old = device.scratch.path().join("old");
    let rewrite = |ending: &str, change: fn(Vec<u8>) -> Vec<u8>| {
        for file in
            index_files(&device).into_iter().filter(|file| file.to_string_lossy().ends_with(ending))
        {
            fs::write(&file, change(fs::read(&file).unwrap())).unwrap();
        }
    };
    let harms: [&dyn Fn(); 6] = [
        &|| fs::rename(device.home.join("search"), &old).unwrap(),
        &|| rewrite("meta.json", |_| b"{".into()),
        &|| rewrite(".term", |bytes| bytes[..bytes.len() / 2].into()),
        &|| rewrite(".idx", |bytes| [vec![0xff; 4], bytes[4..].into()].concat()),
        &|| {
            fs::remove_dir_all(device.home.join("search"))
                .and_then(|()| fs::rename(&old, device.home.join("search")))
                .unwrap()
        },
        &|| {
            fs::remove_dir_all(device.home.join("search"))
                .and_then(|()| fs::write(device.home.join("search"), ""))
                .unwrap()
        },
    ];
    for (count, harm) in (1..).zip(harms) {
        device.json(&["task", "add", "Marimba"]);
        assert_eq!(device.json(&["search", "marimba"])["total"], count);
        device.json(&["node", "stop"]);
        harm();
        assert_eq!(device.json(&["search", "marimba"])["total"], count);
    }
    fs::remove_dir_all(device.home.join("search")).unwrap();
    device.json(&["task", "add", "Marimba"]);
    assert_eq!(device.json(&["search", "marimba"])["total"], 7, "lost under a running node");
    device.json(&["task", "add", "Marimba"]);
    device.kill_node();
    assert_eq!(device.json(&["search", "marimba"])["total"], 8, "killed before it was indexed");
}
