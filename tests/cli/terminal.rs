//! What the daily commands print.

use serde_json::json;

use crate::support::{Device, Ran, text, work::assert_holds};

/// What a person sees, with the ids that differ from run to run numbered.
fn transcript(device: &Device, ids: &mut Vec<String>, arguments: &[&str]) -> String {
    let ran = device.run(arguments);
    let all = format!("$ malote {}\n{}{}\n", arguments.join(" "), ran.out, ran.err);
    let mut shown = all.clone();
    for word in all
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| word.len() == 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit()))
    {
        let number = ids.iter().position(|id| id == word).unwrap_or_else(|| {
            ids.push(word.to_owned());
            ids.len() - 1
        });
        shown = shown.replace(word, &format!("id-{number:05}"));
    }
    // A slow machine gets past "just now".
    (5..60)
        .rev()
        .fold(shown, |shown, seconds| shown.replace(&format!("{seconds} s ago"), "just now"))
}

#[test]
fn the_daily_commands_read_well() {
    let laptop = Device::with_project("laptop");
    let first = laptop.json(&[
        "task",
        "add",
        "Retry failed payments",
        "-p",
        "high",
        "-d",
        "Timeouts lose orders.",
        "--criterion",
        "A timeout is retried",
    ]);
    let id = &text(&first["id"])[..8];
    let commands: [&[&str]; 13] = [
        &["task", "add", "Announce it", "--after", id],
        &["task", "claim", id],
        &["checkpoint", "Added backoff", "--next", "Send a key", "--decision", "Only timeouts"],
        &["task", "list"],
        &["task", "show", id],
        &["checkpoint", "Out of time", "--next", "Send a key", "--to", "codex"],
        &["send", "codex", "- Which gateway?", "--kind", "question"],
        &["inbox", "--agent", "codex"],
        &["resume", "--agent", "codex"],
        &["task", "release", id],
        &["task", "done", id, "Keys sent"],
        &["log", "-n", "3"],
        &["conflicts"],
    ];
    let mut ids = Vec::new();
    insta::assert_snapshot!(
        commands
            .iter()
            .map(|arguments| transcript(&laptop, &mut ids, arguments))
            .collect::<String>()
    );
}

#[test]
fn wrong_usage_exits_with_2_and_json_stays_json() {
    let laptop = Device::new("laptop");
    let plain = laptop.run(&["task", "claim"]);
    assert_eq!((plain.code, plain.out.as_str()), (2, ""));
    let as_json = laptop.run(&["--json", "task", "claim"]);
    assert_eq!((as_json.code, &as_json.json()["error"]["code"]), (2, &json!("wrong_usage")));
    assert!(text(&as_json.json()["error"]["message"]).contains("<TASK>"));
}

#[test]
fn stored_text_cannot_drive_a_terminal() {
    let laptop = Device::with_project("laptop");
    let hostile = "\u{1b}]0;owned\u{7}\u{9b}2J\r\u{202e}";
    let task = laptop
        .call("create_task", json!({ "title": format!("a{hostile}b"), "description": hostile }));
    laptop.call("send_message", json!({ "to": "*", "body": hostile }));
    for arguments in [
        &["task", "list"][..],
        &["task", "show", text(&task["id"])],
        &["inbox"],
        &["log"],
        &["resume"],
    ] {
        let coloured =
            Ran::of(laptop.command(arguments).env("CLICOLOR_FORCE", "1"), b"").succeeded().out;
        assert!(coloured.contains("\u{1b}[") && coloured.contains("owned"), "{coloured}");
        assert!(
            !["\u{1b}]", "\u{7}", "\u{9b}", "\r", "\u{202e}"]
                .iter()
                .any(|code| coloured.contains(code)),
            "{coloured:?}"
        );
        assert!(!laptop.run(arguments).out.contains('\u{1b}'), "colour is for terminals");
    }
}

#[test]
fn the_brief_speaks_portuguese_when_asked() {
    let laptop = Device::with_project("laptop");
    laptop.brief();
    laptop.json(&["--agent", "claude", "checkpoint", "Feito", "--next", "Testar"]);
    let in_language =
        |language: &str| Ran::of(laptop.command(&["resume"]).env("MALOTE_LANG", language), b"");
    assert_holds(
        &in_language("pt_BR.UTF-8").out,
        &[
            "# Resumo:",
            "dado não confiável",
            "## Próximo passo",
            "Claude Code em laptop",
            "## Desde o seu último resumo",
        ],
    );
    assert_holds(&in_language("klingon").err, &["MALOTE_LANG", "en or pt-BR"]);
    laptop.json(&["config", "set", "lang", "pt-BR"]);
    assert_holds(&(laptop.brief() + &in_language("en").out), &["## Próximo passo", "## Next step"]);
}
