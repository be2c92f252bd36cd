//! Which project a folder belongs to.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::support::{Device, Ran, git, text};

fn json_in(device: &Device, folder: &Path, arguments: &[&str]) -> Value {
    Ran::of(device.command_in(folder, arguments).arg("--json"), b"").succeeded().json()
}

#[test]
fn worktrees_and_subfolders_belong_to_their_project() {
    let laptop = Device::new("laptop");
    laptop.make_repository();
    let deep = laptop.folder.join("src/deep");
    let worktree = laptop.scratch.path().join("feature");
    fs::create_dir_all(&deep).unwrap();
    git(&laptop.folder, &["worktree", "add", "--quiet", worktree.to_str().unwrap()]);

    let made = json_in(&laptop, &worktree, &["init"]);
    assert_eq!([&made["outcome"], &made["project"]["name"]], ["created_from_commit", "shop"]);
    assert_eq!(json_in(&laptop, &deep, &["init"])["outcome"], "already_linked");
    let task = json_in(&laptop, &deep, &["task", "add", "One task"]);
    let id = text(&task["id"]);

    // A holder is a name in one worktree, whichever folder of it.
    json_in(&laptop, &deep, &["task", "claim", id]);
    laptop.json(&["task", "claim", id]);
    assert_eq!(
        Ran::of(&mut laptop.command_in(&worktree, &["task", "claim", id, "--json"]), b"",).error()
            ["code"],
        "lease_held"
    );
}

#[test]
fn a_folder_with_no_git_gets_a_project_and_one_with_no_project_a_hint() {
    let laptop = Device::new("laptop");
    let error = laptop.run(&["task", "list", "--json"]).error();
    assert!(
        error["code"] == "no_project" && text(&error["hint"]).contains("malote init"),
        "{error}"
    );

    let made =
        Ran::of(laptop.command(&["init", "--name", "Café Shop", "--json"]).env("PATH", ""), b"")
            .succeeded()
            .json();
    assert_eq!(made["outcome"], "created_random");
    assert_eq!(laptop.folder.read_dir().unwrap().count(), 0);
    let id = text(&made["project"]["id"]);
    let inside = laptop.folder.join("inside");
    fs::create_dir(&inside).unwrap();
    json_in(&laptop, &inside, &["task", "add", "Found from below"]);
    for name in [id, &id[..8], "Café Shop", "café-shop"] {
        assert_eq!(
            json_in(&laptop, laptop.scratch.path(), &["task", "list", "--project", name])["total"],
            1
        );
    }
    let with_null = ["call", "list_tasks", r#"{"project": null}"#, "--project", id];
    assert_eq!(json_in(&laptop, laptop.scratch.path(), &with_null)["total"], 1);

    git(&inside, &["init", "--quiet"]);
    let nested = json_in(&laptop, &inside, &["init"]);
    assert!(
        nested["outcome"] == "created_random" && nested["project"]["id"] != id,
        "a repository with no commit: {nested}"
    );
}

#[test]
fn clones_join_their_project_and_a_copied_template_does_not() {
    let laptop = Device::new("laptop");
    laptop.make_repository();
    git(&laptop.folder, &["commit", "--quiet", "--allow-empty", "--message", "Second"]);
    git(&laptop.folder, &["remote", "add", "origin", "git@example.com:team/shop.git"]);
    let project = laptop.json(&["init"])["project"]["id"].take();
    let clone = |name: &str, depth: &str, remote: Option<&str>| {
        let folder = laptop.scratch.path().join(name);
        git(
            laptop.scratch.path(),
            &[
                "clone",
                "--quiet",
                "--depth",
                depth,
                &format!("file://{}", laptop.folder.display()),
                name,
            ],
        );
        remote.map(|remote| git(&folder, &["remote", "set-url", "origin", remote]));
        (json_in(&laptop, &folder, &["init"]), folder)
    };
    let https = Some("https://example.com/team/shop");
    for (name, depth, remote) in [
        ("whole", "9", https),
        ("shallow", "1", https),
        ("local", "9", None),
        ("shallow-local", "1", None),
    ] {
        let (linked, _) = clone(name, depth, remote);
        assert_eq!(
            (&linked["outcome"], &linked["project"]["id"]),
            (&json!("joined"), &project),
            "{name}"
        );
    }

    let (copy, folder) = clone("copy", "9", Some("https://example.com/team/other"));
    assert_eq!(
        (&copy["outcome"], &copy["similarProjectId"]),
        (&json!("created_beside_copy"), &project)
    );
    assert_ne!(copy["project"]["id"], project);
    assert_eq!(
        json_in(&laptop, &folder, &["init", "--link", text(&project)])["project"]["id"],
        project
    );
    assert_ne!(laptop.json(&["init", "--new"])["project"]["id"], project);
}

#[test]
fn another_repository_in_a_linked_folder_gets_its_own_project() {
    let laptop = Device::new("laptop");
    laptop.make_repository();
    let first = laptop.json(&["init"])["project"]["id"].take();
    git(&laptop.folder, &["commit", "--quiet", "--amend", "--message", "Another history"]);
    let second = laptop.json(&["init"]);
    assert!(
        second["outcome"] == "created_from_commit" && second["project"]["id"] != first,
        "{second}"
    );
}
