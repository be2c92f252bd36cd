//! Folders that tools made, and that git was not told to ignore.

use serde_json::json;

use super::{FILES, carry_on, cut_off, first_section, left_behind};
use crate::support::{
    Device, column, git, list, quick_or_full,
    work::{assert_holds, clones, read, write},
};

fn fill(device: &Device, folder: &str, count: usize) {
    (0..count).for_each(|at| write(&device.folder, &format!("{folder}/{at}.js"), "x"));
}

#[test]
fn dependencies_stay_behind_as_one_item_but_for_what_is_tracked_or_edited() {
    let [laptop, vps, desk] =
        clones(["laptop", "vps", "desk"], &[("node_modules/kept/index.js", "old")]);
    fill(&laptop, "node_modules", quick_or_full(100, 12_000));
    write(&laptop.folder, "node_modules/kept/index.js", "new");
    laptop.edit("node_modules/left-pad/fixed.js", "fixed");
    laptop.json(&["snapshot"]);
    laptop.edit("apps/web/src/cart/Total.tsx", "total");
    cut_off(&laptop, &vps);

    assert_eq!(left_behind(&vps, "laptop"), json!({ "node_modules/": "dependencies" }));
    assert_holds(first_section(&vps.brief()), &["node_modules/ (dependencies or build output)"]);
    assert_holds(&carry_on(&vps), &["node_modules/: dependencies", "3 files"]);
    assert_eq!(read(&vps, "apps/web/src/cart/Total.tsx"), "total");
    assert_eq!(read(&vps, "node_modules/kept/index.js"), "new");

    vps.send_snapshot(&desk);
    desk.json(&["resume", "--apply", "--from", "vps"]);
    assert_eq!(read(&desk, "node_modules/left-pad/fixed.js"), "fixed");
}

#[test]
fn a_tools_folder_is_told_from_source_of_the_same_name() {
    let committed = [
        "package.json",
        "api/Cargo.toml",
        "java/build.gradle",
        "java/build/old.txt",
        "fixture/CACHEDIR.TAG",
    ];
    let [laptop] = clones(["laptop"], &committed.map(|path| (path, "")));
    let made = [
        ("api/target/", "debug/api"),
        ("c/build/", "main.o"),
        ("dist/", "index.html"),
        ("staged/node_modules/", "0.js"),
    ];
    let source = [
        "build/webpack.config.js",
        "dist/staged.js",
        "fixture/new.txt",
        "java/build/new.txt",
        "src/build/mod.rs",
    ];
    made.iter().for_each(|(folder, file)| write(&laptop.folder, &format!("{folder}{file}"), "x"));
    source.iter().for_each(|path| write(&laptop.folder, path, "x"));
    fill(&laptop, "staged/node_modules", 1000);
    git(&laptop.folder, &["add", "dist/staged.js", "staged"]);

    let taken = laptop.json(&["snapshot"]);
    assert_eq!(column(&taken["files"], "path"), json!(source));
    assert_eq!(column(&taken["leftOut"], "path"), json!(made.map(|(folder, _)| folder)));
}

#[test]
fn past_the_limit_the_crowd_gives_way_to_what_was_written() {
    let [laptop] = clones(["laptop"], &FILES);
    fill(&laptop, "apps/data", 10_050);
    write(&laptop.folder, "apps/web/src/cart/by_a_script.tsx", "x");
    laptop.edit("apps/data/zz/by_the_agent.js", &"long ".repeat(300_000));

    let taken = laptop.json(&["snapshot"]);
    let paths = column(&taken["files"], "path");
    assert_eq!(
        list(&paths)[9998..],
        ["apps/data/zz/by_the_agent.js", "apps/web/src/cart/by_a_script.tsx"]
    );
    assert_eq!(column(&taken["leftOut"], "reason"), json!(vec!["too_many"; 52]));
}
