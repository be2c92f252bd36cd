//! Claude Code's status line, with Malote before the user's own command.

use std::{fs, process::Command};

use serde_json::{Value, json};

use crate::support::{
    Device, Ran, text,
    work::{ask, assert_holds, write},
};

const SETTINGS: &str = ".claude/settings.json";

#[test]
fn the_users_line_is_drawn_as_before_and_the_agent_hears_once_of_a_low_quota() {
    let laptop = Device::with_project("laptop");
    let own = json!({ "statusLine": { "type": "command", "command": "cat; exit 3 # mine" } });
    write(laptop.scratch.path(), SETTINGS, own.to_string());
    let settings = || fs::read_to_string(laptop.scratch.path().join(SETTINGS)).unwrap();
    laptop.json(&["setup", "claude", "--status-line"]);
    let wrapped = serde_json::from_str::<Value>(&settings()).unwrap();
    let command = text(&wrapped["statusLine"]["command"]);
    let draw = |command: &str, input: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", command]).env("MALOTE_HOME", &laptop.home);
        let ran = Ran::of(&mut shell, input.as_bytes());
        assert_eq!((ran.code, ran.out.as_str(), ran.err.as_str()), (3, input, ""));
    };
    let input = |used: u8| {
        let limits = json!({ "five_hour": { "used_percentage": used, "resets_at": 4e9 } });
        json!({ "session_id": "one", "cwd": laptop.folder, "rate_limits": limits }).to_string()
    };
    draw(command, "not JSON \u{1b}[1m");
    draw(&command.replace(env!("CARGO_BIN_EXE_malote"), "/gone/malote"), &input(99));
    draw(command, &input(20));
    assert_eq!(ask(&laptop, "Begin"), "");
    draw(command, &input(96));
    assert_holds(&ask(&laptop, "Go on"), &["96", "checkpoint"]);
    draw(command, &input(96));
    assert_eq!(fs::read_dir(laptop.home.join("spool")).unwrap().count(), 0, "it has not changed");
    assert_eq!(ask(&laptop, "And on"), "");

    laptop.json(&["setup", "--undo"]);
    assert_eq!(settings(), own.to_string());
    let refused = laptop.run(&["--json", "setup", "codex", "--status-line"]).error();
    assert_holds(text(&refused["message"]), &["is for Claude Code"]);
}
