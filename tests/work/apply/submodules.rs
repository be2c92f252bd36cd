//! A submodule's commit is told, and the work inside it is named.

use serde_json::json;

use super::{FILES, apply_and_undo, status};
use crate::support::{
    Device, git, text,
    work::{assert_holds, clones, commit, read, write},
};

/// The laptop has an unpushed commit that adds the submodule `my lib`.
fn with_submodule() -> [Device; 2] {
    let devices = clones(["laptop", "vps"], &FILES);
    let [laptop, vps] = &devices;
    let origin = laptop.scratch.path().join("origin.git");
    let add = ["submodule", "--quiet", "add", origin.to_str().unwrap(), "my lib"];
    git(&laptop.folder, &[&["-c", "protocol.file.allow=always"], &add[..]].concat());
    commit(&laptop.folder, &[]);
    vps.tool("git", &["config", "--global", "protocol.file.allow", "always"]).succeeded();
    devices
}

/// Applies the laptop's work, and runs the command that it is told to.
fn apply_and_update(laptop: &Device, vps: &Device) {
    laptop.send_snapshot(vps);
    let behind = vps.json(&["resume", "--apply"])["submodulesBehind"][0].take();
    vps.tool("sh", &["-c", text(&behind["update"])]).succeeded();
    assert_eq!(vps.json(&["resume", "--apply"])["submodulesBehind"], json!([]));
}

#[test]
fn a_submodule_that_is_behind_is_named_with_the_command_that_updates_it() {
    let [laptop, vps] = with_submodule();
    laptop.send_snapshot(&vps);
    apply_and_undo(&vps, |_| assert_eq!(status(&vps), ""));
    apply_and_update(&laptop, &vps);

    let inside = laptop.folder.join("my lib");
    for bump in ["committed", "uncommitted"] {
        commit(&inside, &[("a.txt", bump)]);
        git(&inside, &["push", "--quiet", "origin", "HEAD:refs/heads/library"]);
        if bump == "committed" {
            commit(&laptop.folder, &[]);
        } else {
            // The bump is then all that the snapshot holds.
            git(&laptop.folder, &["push", "--quiet"]);
        }
        laptop.send_snapshot(&vps);
        let said = vps.run(&["resume", "--apply"]).succeeded().out;
        assert_holds(&said, &["submodule is behind", "git submodule update --init"]);
        apply_and_update(&laptop, &vps);
        assert_eq!(read(&vps, "my lib/a.txt"), bump);
    }
}

#[test]
fn work_inside_a_submodule_is_named_even_if_git_is_told_to_hide_it() {
    let [laptop, vps] = with_submodule();
    let inside = laptop.folder.join("my lib");
    git(&laptop.folder, &["config", "submodule.my lib.ignore", "all"]);
    git(&inside, &["config", "status.showUntrackedFiles", "no"]);
    assert_eq!(laptop.json(&["snapshot"])["leftOut"], json!([]));
    let assert_named = || {
        let left_out = json!([{ "path": "my lib", "reason": "nested_repository" }]);
        assert_eq!(laptop.send_snapshot(&vps)["leftOut"], left_out);
        assert_holds(&vps.brief(), &["my lib (another repository"]);
    };
    write(&inside, "new.txt", "not committed\n");
    assert_named();

    git(&laptop.folder, &["config", "submodule.my lib.ignore", "none"]);
    commit(&inside, &[]);
    commit(&laptop.folder, &[]);
    assert_named();
}
