//! `init` inside a repository that is linked.

use std::{fs, path::Path};

use crate::support::{Device, Ran, git, list, text, work::assert_holds};

#[test]
fn init_in_a_package_or_a_work_tree_leaves_the_repository_where_it_is() {
    let laptop = Device::new("laptop");
    laptop.make_repository();
    let package = laptop.folder.join("packages/web");
    let worktree = laptop.scratch.path().join("fix");
    fs::create_dir_all(&package).unwrap();
    git(&laptop.folder, &["worktree", "add", "--quiet", worktree.to_str().unwrap()]);
    let init = |folder: &Path, flags: &[&str]| {
        Ran::of(laptop.command_in(folder, &["init"]).args(flags), b"")
    };
    let top = laptop.folder.to_str().unwrap();
    assert_holds(&init(&package, &[]).succeeded().out, &["the whole repository", top]);
    laptop.json(&["task", "add", "Kept"]);
    laptop.call("create_project", serde_json::json!({ "name": "Other", "objective": "Else" }));

    let refused: [&[&str]; 5] = [
        &["--new"],
        &["--local"],
        &["--link", "Other"],
        &["--name", "web"],
        &["--objective", "A site"],
    ];
    for folder in [&package, &worktree] {
        for flags in refused {
            let error = init(folder, &[flags, &["--json"]].concat()).error();
            assert_eq!(error["code"], "inside_project");
            assert_holds(text(&error["hint"]), &[top]);
        }
        init(folder, &["--link", "shop", "--name", "shop"]).succeeded();
    }
    assert_eq!(list(&laptop.json(&["status"])["projects"]).len(), 2);
    assert_eq!(laptop.titles()[0], "Kept");

    let moved = init(&laptop.folder, &["--new"]).succeeded().out;
    let way_back = moved.split('`').find(|part| part.starts_with("malote init --link ")).unwrap();
    laptop.json(&Vec::from_iter(way_back.split(' ').skip(1)));
    assert_eq!(laptop.titles()[0], "Kept");
}
