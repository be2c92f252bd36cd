use std::path::Path;

use serde_json::json;

use crate::hooks::tests::{hook, ran};

#[test]
fn it_is_known_and_answered_through_another_clients_hook() {
    let payload = json!({
        "cursor_version": "2.4",
        "conversation_id": "one",
        "workspace_roots": ["/shop"],
        "tool_name": "Shell",
        "tool_input": { "command": "make test" },
    });
    let hook = hook("claude", "PostToolUse", &payload);
    let event = hook.read().unwrap();
    assert_eq!([event.client, event.agent, event.session], ["cursor", "cursor-vscode", "one"]);
    assert_eq!(event.folder, Path::new("/shop"));
    assert_eq!(event.step.ran, ran(None, None, None));
    assert_eq!(hook.reply("Hello"), json!({ "additional_context": "Hello" }));
}
