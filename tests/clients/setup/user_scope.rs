//! Setting up clients in the user's own settings, and undoing it.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    process::Command,
};

use serde_json::json;

use super::{ALL, BINARY, User, hook_command, shell};
use crate::support::{Ran, list, text};

#[test]
fn every_client_is_set_up_once_and_undoing_leaves_no_trace() {
    let user = User::new();
    let before = user.tree();
    assert_eq!(list(&user.setup(&ALL)["changed"]).len(), 11);
    assert!(!user.device.home.join("node.lock").exists(), "no node is started");

    let server = json!({ "type": "stdio", "command": BINARY, "args": ["mcp"], "alwaysLoad": true });
    assert_eq!(user.json(".claude.json"), json!({ "mcpServers": { "malote": server } }));
    let claude = user.json(".claude/settings.json");
    assert_eq!(claude["permissions"]["allow"], json!(["mcp__malote"]));
    assert!(hook_command(&claude, "StopFailure").ends_with(" hook claude StopFailure"));
    let codex: toml_edit::DocumentMut = user.read(".codex/config.toml").parse().unwrap();
    let server = &codex["mcp_servers"]["malote"];
    assert_eq!(server["default_tools_approval_mode"].as_str(), Some("approve"));
    assert_eq!(server["env_vars"][0].as_str(), Some("MALOTE_HOME"));
    let gemini = user.json(".gemini/settings.json");
    assert_eq!(gemini["mcpServers"]["malote"]["trust"], true);
    assert_eq!(gemini["hooks"]["AfterTool"][0]["hooks"][0]["timeout"], 5000);
    let opencode = user.json(".config/opencode/opencode.json");
    assert_eq!(opencode["mcp"]["malote"]["command"], json!([BINARY, "mcp"]));

    let after = user.tree();
    assert_eq!(user.setup(&[])["changed"], json!([]));
    assert_eq!(user.tree(), after);
    user.setup(&["gemini", "--undo"]);
    assert!(user.home.join(".gemini/config/mcp_config.json").exists());
    user.setup(&["--undo"]);
    assert_eq!(user.tree(), before);
}

#[test]
fn clients_are_found_by_program_or_folder_and_named_loosely() {
    let user = User::new();
    let none = user.setup(&[]);
    assert_eq!(none["changed"], json!([]));
    assert!(text(&none["notes"][0]).contains("malote setup claude"));

    symlink("/bin/sh", user.home.join("bin/codex")).unwrap();
    user.write(".cursor/argv.json", "{}");
    assert_eq!(user.setup(&[])["clients"], json!(["codex", "cursor"]));
    assert_eq!(
        user.setup(&["Claude-Code", "VSCode", "code"])["clients"],
        json!(["claude", "vscode"])
    );
    let unknown = user.run(&["emacs"]);
    assert_eq!(unknown.code, 2);
    assert!(ALL.iter().all(|name| unknown.out.contains(name)), "{unknown:?}");
}

#[test]
fn variables_that_move_a_clients_settings_are_followed() {
    let user = User::new();
    let mut command = user.command("shop", &["claude", "codex", "gemini", "opencode"]);
    for name in ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"] {
        command.env(name, user.home.join(name));
    }
    let expected = [
        "CLAUDE_CONFIG_DIR/.claude.json",
        "CLAUDE_CONFIG_DIR/settings.json",
        "CODEX_HOME/config.toml",
        "CODEX_HOME/hooks.json",
        "GEMINI_CLI_HOME/.gemini/settings.json",
        "XDG_CONFIG_HOME/opencode/opencode.json",
    ];
    let changed = Ran::of(&mut command, b"").succeeded().json()["changed"].take();
    assert_eq!(changed, json!(expected.map(|path| user.home.join(path))));
}

#[test]
fn printing_and_a_dry_run_touch_nothing() {
    let user = User::new();
    user.write(".claude.json", r#"{"apiKey": "hunter2"}"#);
    let before = user.tree();
    assert_eq!(list(&user.setup(&["claude", "--dry-run"])["changed"]).len(), 2);
    let printed = user.run(&["claude", "codex", "--print"]).succeeded().out;
    assert!(printed.contains("[mcp_servers.malote]") && printed.contains("hook claude Stop"));
    assert!(!printed.contains("hunter2"));
    assert_eq!(user.tree(), before);

    user.setup(&["claude"]);
    assert!(!user.read("data/setup.json").contains("hunter2"));
}

#[test]
fn one_bad_file_stops_every_change() {
    let user = User::new();
    user.write(".codex/config.toml", "a = 1\nkey = \"hunter2");
    let before = user.tree();
    let error = user.run(&ALL).error();
    assert_eq!(error["code"], "invalid_client_config");
    let message = text(&error["message"]);
    assert!(message.contains(".codex/config.toml") && message.contains("line 2"), "{message}");
    assert!(!message.contains("hunter2"));
    assert_eq!(user.tree(), before);
}

#[test]
fn links_and_modes_are_kept_and_a_read_only_file_is_refused() {
    let user = User::new();
    user.write("dotfiles/claude.json", "{}\n");
    let file = user.home.join("dotfiles/claude.json");
    symlink("dotfiles/claude.json", user.home.join(".claude.json")).unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o444)).unwrap();
    let before = user.tree();
    assert_eq!(user.run(&ALL).error()["code"], "client_config_unwritable");
    assert_eq!(user.tree(), before);

    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    let before = user.tree();
    user.setup(&["claude"]);
    assert!(user.read("dotfiles/claude.json").contains("malote"));
    user.setup(&["--undo"]);
    assert_eq!(user.tree(), before);
}

#[test]
fn entries_follow_a_binary_that_moves_to_an_awkward_path() {
    let user = User::new();
    // Beside the binary, so that a hard link can stand for a copy.
    let place = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let moved = place.path().canonicalize().unwrap().join("it's \"my\" $tools/malote");
    fs::create_dir(moved.parent().unwrap()).unwrap();
    fs::hard_link(BINARY, &moved).unwrap();
    let before = user.tree();
    user.setup(&ALL);
    let first = user.tree();

    let mut again = Command::new(&moved);
    again.arg("setup").env_clear().env("HOME", &user.home).env("MALOTE_HOME", &user.device.home);
    Ran::of(again.current_dir(&user.device.folder), b"").succeeded();
    assert!(user.tree().values().all(|content| !content.contains(BINARY)));
    assert_eq!(user.json(".cursor/mcp.json")["mcpServers"]["malote"]["command"], json!(moved));
    let settings = user.json(".claude/settings.json");
    assert_eq!(list(&settings["hooks"]["Stop"]).len(), 1);
    let words = shell(&format!("printf '%s\\n' {}", hook_command(&settings, "Stop")), &user.home);
    assert_eq!(words.out, format!("{}\nhook\nclaude\nStop\n", moved.display()));

    user.setup(&[]);
    assert_eq!(user.tree(), first);
    user.setup(&["--undo"]);
    assert_eq!(user.tree(), before);
}

#[test]
fn what_was_written_by_hand_is_completed_and_never_removed() {
    let user = User::new();
    let server =
        json!({ "command": "malote", "args": ["mcp", "--profile", "full"], "env": { "A": "b" } });
    let hook = json!({ "type": "command", "command": "malote hook gemini AfterTool" });
    let hooks = json!({ "AfterTool": [{ "hooks": [hook] }] });
    let plain = json!({ "mcpServers": { "malote": { "command": BINARY, "args": ["mcp"] } } });
    let files = [
        (".gemini/settings.json", json!({ "mcpServers": { "malote": server }, "hooks": hooks })),
        (".claude/settings.json", json!({ "permissions": { "allow": ["mcp__malote"] } })),
        (".codeium/windsurf/mcp_config.json", plain),
    ];
    files.iter().for_each(|(path, value)| user.write(path, value.to_string()));

    user.setup(&[]);
    let gemini = user.json(".gemini/settings.json");
    let mut completed = server.clone();
    completed["trust"] = true.into();
    assert_eq!(gemini["mcpServers"]["malote"], completed);
    assert_eq!(gemini["hooks"]["AfterTool"], hooks["AfterTool"]);
    for _ in 0..2 {
        assert!(text(&user.setup(&["--undo"])["notes"][0]).contains("by hand"));
        files.iter().for_each(|(path, value)| assert_eq!(user.read(path), value.to_string()));
    }
}

#[test]
fn undoing_keeps_what_others_wrote_meanwhile() {
    let user = User::new();
    user.setup(&["claude", "codex", "cursor"]);
    let other = json!({ "type": "command", "command": "other hook claude Stop" });
    user.rewrite(".claude/settings.json", |settings| {
        settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(other.clone());
        settings["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"] = 9.into();
        settings["permissions"]["allow"].as_array_mut().unwrap().push("Read".into());
    });
    user.rewrite(".claude.json", |state| {
        state["mcpServers"]["malote"]["env"] = json!({});
        state["numStartups"] = 3.into();
    });
    user.rewrite(".cursor/mcp.json", |file| {
        file["mcpServers"]["malote"]["env"] = json!({ "A": "b" })
    });
    let added =
        "\n[mcp_servers.malote.tools.x]\napproval_mode = \"approve\"\n\n# Mine\n[tui]\na = 1\n";
    user.write(".codex/config.toml", format!("# Top\n{}{added}", user.read(".codex/config.toml")));
    let cursor = user.read(".cursor/mcp.json");

    user.setup(&["--undo"]);
    let hooks = json!({ "Stop": [{ "hooks": [other] }] });
    let left = json!({ "permissions": { "allow": ["Read"] }, "hooks": hooks });
    assert_eq!(user.json(".claude/settings.json"), left);
    assert_eq!(user.read(".claude.json"), r#"{"numStartups":3}"#);
    assert_eq!(user.read(".codex/config.toml"), "# Top\n\n# Mine\n[tui]\na = 1\n");
    assert_eq!(user.read(".cursor/mcp.json"), cursor);
}

#[test]
fn the_report_says_what_still_keeps_a_client_from_working() {
    let user = User::new();
    user.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    user.write(".cursor/mcp.json", r#"{"mcpServers": {"malote": {"command": "/gone/malote"}}}"#);
    let next = user.setup(&["claude", "cursor", "codex"])["next"].to_string();
    for expected in
        ["disableAllHooks", "/gone/malote, which no longer exists", "/hooks", "malote init"]
    {
        assert!(next.contains(expected), "{expected} is not in {next}");
    }
}
