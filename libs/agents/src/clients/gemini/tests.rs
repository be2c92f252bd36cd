use serde_json::json;

use super::Gemini;
use crate::{
    AgentClient,
    hooks::{
        HookMoment,
        tests::{Session, one_item_plan, ran, said},
    },
    setup::tests::User,
};

#[test]
fn a_request_loses_what_hooks_put_before_it() {
    let session = Session::of("gemini");
    let prompt = "<hook_context>The brief</hook_context>\n\nFix it";
    let request = session.step("BeforeAgent", json!({ "prompt": prompt }));
    assert_eq!(request, said(HookMoment::Request, "Fix it"));
}

#[test]
fn plans_edits_and_last_words_are_kept() {
    let session = Session::of("gemini");
    let tool = |name, input| session.tool("AfterTool", name, input, json!({}));
    let todos = json!({ "todos": [{ "description": "Test", "status": "in_progress" }] });
    assert_eq!(tool("write_todos", todos).plan, one_item_plan(None));
    assert_eq!(tool("replace", json!({ "file_path": "b.txt" })).files, [session.path("b.txt")]);
    let stop = session.step("AfterAgent", json!({ "prompt_response": "Stuck." }));
    assert_eq!(stop, said(HookMoment::TurnEnd, "Stuck."));
}

#[test]
fn the_exit_code_is_the_one_after_the_output() {
    let session = Session::of("gemini");
    let output = "Exit Code: 9\nboom";
    let run = |ending: &str| {
        let told = format!("Output: \n{output}\n{ending}Process Group PGID: 7");
        let response = json!({ "llmContent": told, "returnDisplay": output });
        let input = json!({ "command": "make test" });
        session.tool("AfterTool", "run_shell_command", input, response).ran
    };
    assert_eq!(run("Exit Code: 3\n"), ran(Some(true), Some(3), Some(output)));
    assert_eq!(run("Signal: 9\n"), ran(Some(true), None, Some(output)));
    assert_eq!(run(""), ran(Some(false), Some(0), Some(output)));
}

#[test]
fn a_compaction_is_one_that_was_asked_for_or_shows_in_the_contexts_size() {
    let session = Session::of("gemini");
    let compress = |trigger| session.moment("PreCompress", json!({ "trigger": trigger }));
    assert_eq!(compress("manual"), Some(HookMoment::Compaction));
    assert_eq!(compress("auto"), None);
    session.write_transcript(&[900, 70, 0].map(|size| json!({ "tokens": { "input": size } })));
    let request = session.event("BeforeAgent", json!({ "prompt": "Go" })).unwrap();
    assert_eq!(request.context_tokens, Some(70));
}

#[test]
fn a_folder_that_another_client_made_does_not_mean_that_it_is_installed() {
    let user = User::new();
    user.write(".gemini/other", "");
    assert!(Gemini.has_settings(&user.places));
    user.write(".gemini/antigravity/state", "");
    assert!(!Gemini.has_settings(&user.places));
    user.write(".gemini/settings.json", "{}");
    assert!(Gemini.has_settings(&user.places));
}
