use std::fs;

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::{
    clients::{
        opencode::OpenCode,
        playback::{found, play, read_both_ways, read_on, told},
    },
    setup::tests::User,
    transcripts::Bookmark,
};

const HOME: &str = ".local/share/opencode";

fn message(number: u64, role: &str, mut info: Value, mut parts: Vec<Value>) -> Value {
    info["id"] = format!("msg_{number}").into();
    info["role"] = role.into();
    info["time"]["created"] = number.into();
    info["path"]["cwd"] = "/shop".into();
    for (place, part) in parts.iter_mut().enumerate() {
        part["id"] = format!("prt_{number}_{place}").into();
    }
    json!({ "info": info, "parts": parts })
}

fn prompt(number: u64, words: &str) -> Value {
    let attached = json!({ "type": "text", "synthetic": true, "text": "A file's text" });
    message(number, "user", json!({}), vec![text(words), attached])
}

fn reply(number: u64, finish: &str, parts: Vec<Value>) -> Value {
    message(number, "assistant", json!({ "finish": finish, "time": { "completed": 99 } }), parts)
}

fn text(words: &str) -> Value {
    json!({ "type": "text", "text": words, "time": { "end": 1 } })
}

fn tool(name: &str, input: Value, output: &str, metadata: Value) -> Value {
    let state =
        json!({ "status": "completed", "input": input, "output": output, "metadata": metadata });
    json!({ "type": "tool", "tool": name, "state": state })
}

fn test_run(code: Value) -> Value {
    tool("bash", json!({ "command": "make test" }), "red", json!({ "exit": code }))
}

/// Each message with its session: "s1", or its sub-agent's "s2".
fn work() -> Vec<(&'static str, Value)> {
    let todos = json!({ "todos": [{ "content": "Tax", "status": "pending" }] });
    let questions = json!({ "questions": [{ "question": "Rate?" }] });
    let found = "task_id: s2\n<task_result>\nTwo\n</task_result>";
    let parts = vec![
        text("Trying."),
        tool("edit", json!({ "filePath": "a" }), "", json!({})),
        test_run(json!(1)),
        test_run(json!(null)),
        tool("todowrite", todos, "", json!({})),
        tool("question", questions, "", json!({ "answers": [["Low", "High"]] })),
        tool("task", json!({ "prompt": "Count" }), found, json!({ "sessionId": "s2" })),
        json!({ "type": "patch", "files": ["/shop/a", "/shop/made"] }),
    ];
    let mut summary = reply(6, "stop", vec![text("So far")]);
    summary["info"]["summary"] = true.into();
    vec![
        ("s1", prompt(1, "Fix it")),
        ("s1", reply(2, "tool-calls", parts)),
        ("s2", prompt(3, "Count")),
        ("s2", reply(4, "stop", vec![test_run(json!(0)), text("Two")])),
        ("s1", message(5, "user", json!({}), vec![json!({ "type": "compaction" })])),
        ("s1", summary),
        ("s1", reply(7, "stop", vec![text("Done.")])),
    ]
}

const STEPS: [&str; 13] = [
    "Start",
    "Request Fix it",
    "Remark Trying.",
    "Tool /shop/a",
    "Tool `make test` 1 red",
    "Tool `make test` ? -",
    "Tool [pending] Tax",
    "Tool Rate? = Low, High",
    "Tool by s2 `make test` 0 red",
    "Tool s2 Count Two",
    "Tool /shop/made",
    "Compaction So far",
    "TurnEnd Done.",
];

fn save(database: &Connection, session: &str, message: &Value) {
    let info = &message["info"];
    let id = info["id"].as_str();
    let row = params![id, session, info["time"]["created"].as_i64(), info.to_string()];
    database.execute("REPLACE INTO message VALUES (?1, ?2, ?3, ?3, ?4)", row).unwrap();
    for part in message["parts"].as_array().unwrap() {
        let row = params![part["id"].as_str(), id, part.to_string()];
        database.execute("REPLACE INTO part VALUES (?, ?, ?)", row).unwrap();
    }
}

#[test]
fn the_database_is_read_while_it_is_being_written() {
    let user = User::new();
    user.write(&format!("{HOME}/opencode-dev.db"), "not a database, though it is named so");
    let database = Connection::open(user.path(HOME).join("opencode.db")).unwrap();
    let schema = "PRAGMA journal_mode = WAL;
        CREATE TABLE session (id, parent_id, directory, time_updated, revert);
        CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
        CREATE TABLE part (id PRIMARY KEY, message_id, data);";
    database.execute_batch(schema).unwrap();
    let sessions = "INSERT INTO session VALUES
        ('s1', NULL, ?1, 1, NULL), ('s2', 's1', ?1, 1, NULL), ('s3', NULL, '/other', 1, NULL)";
    database.execute(sessions, [user.path("shop").to_str()]).unwrap();
    for (session, message) in work() {
        save(&database, session, &message);
    }
    let (sessions, unreadable) = found(&OpenCode, &user);
    assert_eq!(unreadable, ["opencode-dev.db"]);
    let [session] = &sessions[..] else { panic!("{} sessions", sessions.len()) };
    assert_eq!(session.modified.0, 7);
    let mut bookmark = Bookmark::default();
    assert_eq!(told(&read_on(session, &mut bookmark)), STEPS);

    let mut running = test_run(json!(null));
    running["state"]["status"] = "running".into();
    save(&database, "s1", &message(8, "assistant", json!({}), vec![text("Again."), running]));
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    save(&database, "s1", &reply(8, "tool-calls", vec![text("Again."), test_run(json!(0))]));
    assert_eq!(told(&read_on(session, &mut bookmark)), ["Remark Again."]);
    database.execute_batch("COMMIT").unwrap();
    assert_eq!(told(&read_on(session, &mut bookmark)), ["Tool `make test` 0 red"]);

    database.execute(r#"UPDATE session SET revert = '{"messageID":"msg_2"}'"#, []).unwrap();
    assert_eq!(told(&read_both_ways(session)), STEPS[..2]);
}

#[test]
fn the_files_of_early_versions_give_the_same_and_a_broken_one_costs_only_itself() {
    let user = User::new();
    let write = |name: String, record: &Value| {
        user.write(&format!("{HOME}/storage/{}.json", name.replace('"', "")), record.to_string());
    };
    let folder = user.path("shop");
    write("session/p/s1".into(), &json!({ "id": "s1", "directory": folder }));
    write("session/p/s2".into(), &json!({ "id": "s2", "directory": folder, "parentID": "s1" }));
    for (session, message) in work() {
        let id = &message["info"]["id"];
        write(format!("message/{session}/{id}"), &message["info"]);
        for part in message["parts"].as_array().unwrap() {
            write(format!("part/{id}/{}", part["id"]), part);
        }
    }
    for torn in ["session/p/s4.json", "part/msg_2/prt_torn.json"] {
        fs::write(user.path(HOME).join("storage").join(torn), "{").unwrap();
    }
    let (sessions, unreadable) = found(&OpenCode, &user);
    assert_eq!(unreadable, ["s4.json"]);
    let [session] = &sessions[..] else { panic!("{} sessions", sessions.len()) };
    assert_eq!(told(&read_both_ways(session)), STEPS);
    assert_eq!(session.read(&mut Bookmark::default(), &mut drop).unwrap().broken_lines, 1);
}

#[test]
fn an_error_is_a_usage_limit_only_if_it_lasts() {
    let refused = |message: &str, wait: &str| {
        let headers = json!({ "retry-after": wait });
        let data = json!({ "message": message, "statusCode": 429, "responseHeaders": headers });
        json!({ "name": "APIError", "data": data })
    };
    for (error, last) in [
        (json!({ "name": "MessageAbortedError" }), "Abort"),
        (refused("The usage limit has been reached", ""), "UsageLimit"),
        (refused("Rate limited", "3600"), "UsageLimit until 1970-01-01T01:00:00.099Z"),
        (refused("Quota exceeded", "20"), "Remark Half"),
        (refused("Overloaded", ""), "Remark Half"),
    ] {
        let mut reply = reply(2, "", vec![text("Half")]);
        reply["info"]["error"] = error;
        let export = json!({ "info": {}, "messages": [prompt(1, "Go"), reply] });
        assert_eq!(told(&play(&OpenCode, &[export])).pop().unwrap(), last);
    }
}
