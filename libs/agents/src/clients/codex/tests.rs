use serde_json::{Value, json};

use super::Codex;
use crate::{
    hooks::{
        HookMoment,
        tests::{Session, one_item_plan, ran, said},
    },
    setup::tests::User,
};

#[test]
fn requests_plans_and_last_words_are_kept() {
    let session = Session::of("codex");
    let request = session.step("UserPromptSubmit", json!({ "prompt": "Fix it" }));
    assert_eq!(request, said(HookMoment::Request, "Fix it"));
    let plan = json!({ "plan": [{ "step": "Test", "status": "in_progress" }] });
    assert_eq!(
        session.tool("PostToolUse", "update_plan", plan, json!("")).plan,
        one_item_plan(None)
    );
    let stop = session.step("Stop", json!({ "last_assistant_message": "Stuck." }));
    assert_eq!(stop, said(HookMoment::TurnEnd, "Stuck."));
}

#[test]
fn a_patch_edits_the_files_that_it_names_if_it_applied() {
    let session = Session::of("codex");
    let patch = "*** Begin Patch\n*** Update File: b.txt\n*** Move to: c.txt\n+x\n*** End Patch";
    let apply = |response| {
        session.tool("PostToolUse", "apply_patch", json!({ "command": patch }), response).files
    };
    assert_eq!(apply(json!("Exit code: 0\n")), [session.path("b.txt"), session.path("c.txt")]);
    assert!(apply(json!("Exit code: 1\n")).is_empty());
}

#[test]
fn a_commands_end_is_known_only_from_the_transcript() {
    let session = Session::of("codex");
    let execution = |id, code| {
        let item = json!({
            "type": "CommandExecution", "id": id, "exit_code": code, "aggregated_output": "boom",
        });
        json!({ "payload": { "item": item } })
    };
    let run =
        || session.tool("PostToolUse", "Bash", json!({ "command": "make test" }), json!("")).ran;
    assert_eq!(run(), ran(None, None, None));
    session.write_transcript(&[execution("1", 3), execution("2", 0)]);
    assert_eq!(run(), ran(Some(true), Some(3), Some("boom")));
    session.write_transcript(&[execution("1", 0)]);
    assert_eq!(run(), ran(Some(false), Some(0), Some("boom")));
}

#[test]
fn a_limit_is_known_from_a_failed_request_or_else_from_the_transcript() {
    let session = Session::of("codex");
    let fail =
        |error| session.moment("PostModelRequest", json!({ "status": "failed", "error": error }));
    assert_eq!(fail("You've hit your usage limit."), Some(HookMoment::UsageLimit));
    assert_eq!(fail("Connection reset"), None);

    let error = json!({ "codex_error_info": "usage_limit_exceeded" });
    let limit = json!({ "payload": { "type": "task_complete", "error": error } });
    let started = json!({ "payload": { "type": "task_started" } });
    session.write_transcript(&[started.clone(), limit.clone()]);
    assert_eq!(session.moment("SessionEnd", json!({})), Some(HookMoment::UsageLimit));
    session.write_transcript(&[limit, started]);
    assert_eq!(session.moment("SessionEnd", json!({})), Some(HookMoment::End));
}

/// The hashes are Codex 0.177.3's. If the hooks change, every user has to trust them again.
#[test]
fn hooks_count_as_trusted_only_as_they_stand() {
    let hashes = [
        ("post_model_request", "361c412d21bbf5415eabc0fb98f8d3eb25138a57f650d1efe4dd21956f653054"),
        ("post_tool_use", "500bce88fe25987a9dc76348d64df438227f3a12693ff5832dc2978c9d5c277b"),
        ("session_start", "80514fde1c8f26c67b7a19f2423f2c31e4274d480d1e2af831a6318ad78ed827"),
        ("session_end", "039e4e795b0dde99c79f6781cac57cefb2c7590d5ea9dcd14e6089cb356846ba"),
        ("user_prompt_submit", "5af2c731cc6c99450d10085f50b8af16a1219b98e47510d770ce730d35510758"),
        ("stop", "b5cd962c02fca8c8dcae22e4197cdf8b8aa70d416867e96a90889bf1d4f96d6f"),
    ];
    let user = User::new();
    let root = user.places.project.display();
    let mut config = format!("[projects.'{root}']\ntrust_level = 'trusted'\n");
    for (event, hash) in hashes {
        let key = format!("{}:{event}:0:0", user.path("shop/.codex/hooks.json").display());
        config += &format!("[hooks.state.'{key}']\ntrusted_hash = 'sha256:{hash}'\n");
    }
    user.set_up_project(&["codex"]).unwrap();
    assert!(user.problem(&Codex).contains("this folder is not trusted"));
    user.write(".codex/config.toml", config);
    assert!(!user.problem(&Codex).contains("trusted"));

    let mut hooks: Value = serde_json::from_str(&user.read("shop/.codex/hooks.json")).unwrap();
    hooks["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 9.into();
    user.write("shop/.codex/hooks.json", hooks.to_string());
    assert!(user.problem(&Codex).contains("hooks are not trusted"));
}
