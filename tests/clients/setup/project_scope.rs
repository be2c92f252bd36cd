//! Setting up clients in a project's own files, which teammates share.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use super::{ALL, BINARY, User, hook_command, shell};
use crate::support::{Ran, git, list, text};

const PROJECT: [&str; 2] = ["--scope", "project"];

fn in_project<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    [&PROJECT, arguments].concat()
}

#[test]
fn committed_files_suit_a_teammate_who_can_undo_them() {
    let author = User::new();
    let teammate = User::new();
    author.write("shop/AGENTS.md", "# Rules\n");
    author.write("shop/.claude/settings.json", "{\n  \"model\": \"opus\"\n}\n");
    author.write("shop/src/main.rs", "");
    author.device.make_repository();
    let report =
        Ran::of(&mut author.command("shop/src", &in_project(&ALL)), b"").succeeded().json();
    assert!(text(&report["notes"][0]).starts_with("Cline has no project-level"));
    for path in list(&report["changed"]).iter().map(text) {
        let content = author.read(path);
        assert!(!content.contains(BINARY) && !content.contains(author.home.to_str().unwrap()));
    }
    git(&author.device.folder, &["add", "."]);
    git(&author.device.folder, &["commit", "--quiet", "--message", "Connect Malote"]);
    teammate.device.clone_from_device(&author.device);

    let hooks = teammate.json("shop/.codex/hooks.json");
    let bin = teammate.home.join("bin");
    let without_malote = shell(hook_command(&hooks, "Stop"), &bin).succeeded();
    assert_eq!(without_malote.out + &without_malote.err, "");
    let mut with_malote = std::process::Command::new("/bin/sh");
    with_malote
        .args(["-c", &format!("malote() {{ echo \"$@\"; }}; {}", hook_command(&hooks, "Stop"))]);
    assert_eq!(Ran::of(&mut with_malote, b"").out, "hook codex Stop\n");

    assert_eq!(teammate.setup(&in_project(&["claude", "codex", "gemini"]))["changed"], json!([]));
    teammate.setup(&in_project(&["--undo"]));
    assert_eq!(git(&teammate.device.folder, &["diff", "HEAD~"]), "");
    assert!(!teammate.home.join("shop/.codex").exists());
}

#[test]
fn the_block_is_reached_once_however_the_files_are_linked() {
    let user = User::new();
    user.write("shop/CLAUDE.md", "# Rules\n");
    symlink("CLAUDE.md", user.home.join("shop/AGENTS.md")).unwrap();
    user.write("shop/GEMINI.md", "See @./AGENTS.md\n");
    let before = user.tree();
    user.setup(&in_project(&["claude", "gemini"]));
    let shared = user.read("shop/CLAUDE.md");
    assert_eq!(shared.matches("get_resume_brief").count(), 1);
    assert!(!shared.contains("@AGENTS.md"));
    assert_eq!(user.read("shop/GEMINI.md"), "See @./AGENTS.md\n");
    user.setup(&in_project(&["--undo"]));
    assert_eq!(user.tree(), before);
}

#[test]
fn the_block_stays_until_its_last_client_goes() {
    let user = User::new();
    let before = user.tree();
    user.setup(&in_project(&["claude", "gemini"]));
    user.setup(&in_project(&["claude", "--undo"]));
    assert!(!user.home.join("shop/CLAUDE.md").exists());
    assert!(user.read("shop/GEMINI.md").contains("@AGENTS.md"));
    assert!(user.read("shop/AGENTS.md").contains("claim_task"));
    user.setup(&in_project(&["gemini", "--undo"]));
    assert_eq!(user.tree(), before);
}

#[test]
fn a_block_with_no_end_and_the_home_folder_are_refused() {
    let user = User::new();
    user.write("shop/AGENTS.md", "<!-- malote:begin -->\nMy own rules\n");
    let before = user.tree();
    assert_eq!(user.run(&in_project(&["codex"])).error()["code"], "invalid_client_config");
    let at_home = Ran::of(&mut user.command("", &in_project(&["codex"])), b"");
    assert!(text(&at_home.error()["message"]).contains("home folder"));
    assert_eq!(user.tree(), before);
    fs::remove_file(user.home.join("shop/AGENTS.md")).unwrap();
    assert!(user.setup(&in_project(&["codex"]))["next"].to_string().contains("trust the folder"));
}
