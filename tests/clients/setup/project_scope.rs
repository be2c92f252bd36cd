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

/// The hashes are Codex 0.177.3's. If the hooks change, every user has to trust them again.
#[test]
fn codex_hooks_count_as_trusted_only_as_they_stand() {
    let hashes = [
        ("post_model_request", "361c412d21bbf5415eabc0fb98f8d3eb25138a57f650d1efe4dd21956f653054"),
        ("post_tool_use", "500bce88fe25987a9dc76348d64df438227f3a12693ff5832dc2978c9d5c277b"),
        ("session_start", "80514fde1c8f26c67b7a19f2423f2c31e4274d480d1e2af831a6318ad78ed827"),
        ("session_end", "039e4e795b0dde99c79f6781cac57cefb2c7590d5ea9dcd14e6089cb356846ba"),
        ("user_prompt_submit", "5af2c731cc6c99450d10085f50b8af16a1219b98e47510d770ce730d35510758"),
        ("stop", "b5cd962c02fca8c8dcae22e4197cdf8b8aa70d416867e96a90889bf1d4f96d6f"),
    ];
    let user = User::new();
    let root = user.device.folder.display();
    let mut config = format!("[projects.'{root}']\ntrust_level = 'trusted'\n");
    for (event, hash) in hashes {
        config += &format!("[hooks.state.'{root}/.codex/hooks.json:{event}:0:0']\n");
        config += &format!("trusted_hash = 'sha256:{hash}'\n");
    }
    user.write(".codex/config.toml", config);
    let asks_for_trust =
        || user.setup(&in_project(&["codex"]))["next"].to_string().contains("trust");
    assert!(!asks_for_trust());
    user.rewrite("shop/.codex/hooks.json", |file| {
        file["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 9.into();
    });
    assert!(asks_for_trust());
}
