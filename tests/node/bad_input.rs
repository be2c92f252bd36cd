//! Bad arguments get a clear error and write nothing; loose ones are accepted.

use serde_json::{Value, json};

use crate::support::{Device, Ran, text};

#[test]
fn bad_arguments_get_a_code_and_their_field_and_write_nothing() {
    let laptop = Device::with_project("laptop");
    let first = laptop.call("create_task", json!({ "title": "First" }))["id"].take();
    let second = laptop
        .call("create_task", json!({ "title": "Second", "dependencyTaskIds": [first] }))["id"]
        .take();
    let deep = (0..70).fold(json!(1), |inner, _| json!([inner]));
    let cases: [(&str, Value, &str, &str); _] = [
        ("create_task", json!({}), "invalid_input", "title is required"),
        (
            "create_task",
            json!({ "title": "t", "dependencyTaskIds": [first, "nope"] }),
            "not_found",
            "dependencyTaskIds[1]",
        ),
        ("create_task", json!({ "title": "t", "agent": 1 }), "invalid_input", "agent must be text"),
        (
            "create_task",
            json!({ "title": "t", "agent": "a\n## b" }),
            "invalid_input",
            "agent must not contain",
        ),
        (
            "create_task",
            json!({ "title": "t", "projectId": "elsewhere" }),
            "not_found",
            "projectId",
        ),
        ("create_task", json!({ "title": "t", "extra": deep }), "invalid_input", "limit of 64"),
        ("create_task", json!([]), "invalid_input", "arguments must be a JSON object"),
        (
            "get_task",
            json!({ "taskId": "00000000-0000-4000-8000-000000000000" }),
            "not_found",
            "taskId",
        ),
        (
            "update_task_contract",
            json!({ "taskId": first, "dependencyTaskIds": [second] }),
            "dependency_cycle",
            "dependencyTaskIds[0]",
        ),
        (
            "update_task_contract",
            json!({ "taskId": first, "title": "t", "dependencyTaskIds": [first] }),
            "dependency_cycle",
            "the task itself",
        ),
        ("list_tasks", json!({ "cursor": "!" }), "invalid_input", "cursor"),
        ("fly", json!({}), "unknown_operation", "fly"),
    ];
    let before = laptop.entries();
    for (operation, arguments, code, cause) in cases {
        let error = Ran::of(
            &mut laptop.command(&["call", operation, "-"]),
            arguments.to_string().as_bytes(),
        )
        .error();
        assert!(
            error["code"] == code && text(&error["message"]).contains(cause),
            "expected {code} and {cause:?}: {error}"
        );
    }

    let huge = format!(r#"{{"title":"{}"}}"#, "x".repeat(9 << 20));
    let raw: [(&[u8], &str, &str); 4] = [
        (b"{\"title\": ", "invalid_input", "not valid JSON"),
        (b"", "invalid_input", "not valid JSON"),
        (b"{\"title\":\"a\xe7\xe3o\"}", "corrupted_text", "title"),
        (huge.as_bytes(), "invalid_input", "8 MB"),
    ];
    for (bytes, code, cause) in raw {
        let error = Ran::of(&mut laptop.command(&["call", "create_task", "-"]), bytes).error();
        assert!(
            error["code"] == code && text(&error["message"]).contains(cause),
            "expected {code} and {cause:?}: {error}"
        );
    }
    assert_eq!(laptop.entries(), before);
}

#[test]
fn what_real_clients_send_is_accepted() {
    let laptop = Device::with_project("laptop");
    let loose = json!({
        "title": "  42  ",
        "description": "[1, 2]",
        "priority": "High",
        "expectedOutputs": null,
        "wait_for_previous": true,
        "acceptanceCriteria": r#"[{"description": "true", "completed": "true"}]"#,
    });
    let saved_by_an_editor = format!("\u{feff}{loose:#}\n").replace('\n', "\r\n");
    let task =
        Ran::of(&mut laptop.command(&["call", "create_task", "-"]), saved_by_an_editor.as_bytes())
            .succeeded()
            .json();
    assert_eq!([&task["title"], &task["description"], &task["priority"]], ["42", "[1, 2]", "high"]);
    assert_eq!(
        (
            &task["acceptanceCriteria"][0]["description"],
            &task["acceptanceCriteria"][0]["completed"]
        ),
        (&json!("true"), &json!(true))
    );
    let prefix = text(&task["id"])[..7].to_uppercase();
    let claimed = laptop.call(
        "claim_task",
        json!({
            "taskId": prefix,
            "leaseSeconds": "60",
            "expectedVersion": 0.0,
            "actor": "gemini",
        }),
    );
    assert_eq!(claimed["assignee"], "gemini");
}

#[test]
fn a_secret_never_reaches_the_disk() {
    let laptop = Device::with_project("laptop");
    let secret = "s3cr3t".repeat(6);
    let checks = json!([{ "command": format!("DB_PASSWORD={secret} make"), "outcome": "passed" }]);
    let saved = laptop.call(
        "save_checkpoint",
        json!({
            "summary": format!("Used ghp_{secret} on marker-1"),
            "nextStep": "n",
            "evidence": checks,
        }),
    );
    assert_eq!(
        [&saved["summary"], &saved["evidence"][0]["command"]],
        ["Used ghp_*** on marker-1", "DB_PASSWORD=*** make"]
    );
    assert!(text(&saved["notices"][0]).contains("credential in summary"));
    laptop.json(&["node", "stop"]);
    for name in ["malote.redb", "malote.journal"] {
        let bytes = std::fs::read(laptop.home.join(name)).unwrap();
        let stored = String::from_utf8_lossy(&bytes);
        assert!(!stored.contains(&secret), "{name}");
        // The journal's record may have been written over.
        assert!(stored.contains("marker-1") || name == "malote.journal");
    }
}
