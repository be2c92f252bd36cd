mod folders;
mod notes;
mod samples;
mod trackers;

use std::fs;

use tempfile::TempDir;

use crate::{Reading, find, read};

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn read_only(path: &std::path::Path) -> Reading {
    let found = find(path).unwrap();
    assert_eq!(found.len(), 1, "{found:?}");
    read(&found[0]).unwrap()
}

fn reading_of(files: &[(&str, &str)]) -> Reading {
    read_only(folder_with(files).path())
}

fn reported_lines(reading: &Reading) -> Vec<usize> {
    reading.skipped.iter().filter_map(|it| it.line).collect()
}
