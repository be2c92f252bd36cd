use serde_json::json;

use crate::hooks::tests::Session;

#[test]
fn it_is_known_through_another_clients_hook() {
    let session = Session::of("claude");
    let payload = json!({
        "hookEventName": "PostToolUse",
        "sessionId": "one",
        "tool_name": "create_file",
        "tool_input": { "filePath": "a.txt" },
    });
    let event = session.event("PostToolUse", payload).unwrap();
    assert_eq!([event.client, event.agent, event.session], ["vscode", "Visual Studio Code", "one"]);
    assert_eq!(event.step.files, [session.path("a.txt")]);
}
