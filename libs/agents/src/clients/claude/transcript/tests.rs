use std::{
    fs,
    io::Write,
    time::{Duration, SystemTime},
};

use malote_base::Timestamp;
use serde_json::{Value, json};

use super::*;
use crate::{
    clients::claude::{Claude, sessions},
    hooks::{SessionEvent, tests::Session},
    transcripts::FoundSessions,
};

/// A transcript that is being written.
struct Log {
    session: Session,
    /// How many records it has, which gives each its id and time.
    count: u64,
    parent: Value,
}

impl Log {
    fn new() -> Self {
        let session = Session::of("claude");
        session.write_transcript(&[]);
        Self { session, count: 0, parent: Value::Null }
    }

    fn transcript(&self) -> Transcript {
        transcript_at(self.session.path("transcript.jsonl").into())
    }

    fn append(&self, name: &str, record: &Value) {
        let path = PathBuf::from(self.session.path(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = fs::File::options().create(true).append(true).open(path).unwrap();
        writeln!(file, "{record}").unwrap();
    }

    fn stamped(&mut self, mut record: Value) -> Value {
        self.count += 1;
        record["timestamp"] = json!(Timestamp(1_772_359_200_000 + self.count * 1000));
        if record["type"] != "queue-operation" {
            record["uuid"] = format!("u{}", self.count).into();
            record["parentUuid"] = std::mem::replace(&mut self.parent, record["uuid"].clone());
            record["cwd"] = self.session.path("").trim_end_matches('/').into();
            record["gitBranch"] = "pay".into();
        }
        record
    }

    fn add(&mut self, records: impl IntoIterator<Item = Value>) -> &mut Self {
        for record in records {
            let record = self.stamped(record);
            self.append("transcript.jsonl", &record);
        }
        self
    }

    fn add_to(&mut self, name: &str, records: impl IntoIterator<Item = Value>) {
        for record in records {
            let record =
                self.stamped(with(record, json!({ "isSidechain": true, "agentId": "a1" })));
            self.append(name, &record);
        }
    }

    /// Its events in short, which must be the same when they are read a line at a time.
    fn told(&self) -> Vec<String> {
        let whole = read_in(&self.transcript(), u64::MAX);
        assert_eq!(format!("{whole:?}"), format!("{:?}", read_in(&self.transcript(), 1)));
        whole.iter().map(in_short).collect()
    }

    /// Its events in short, as hooks would get them while the file grows.
    fn told_live(&self) -> Vec<String> {
        let growing = Self::new();
        let mut bookmark = Bookmark::default();
        let mut told = Vec::new();
        for line in fs::read_to_string(self.transcript().path).unwrap().lines() {
            growing.append("transcript.jsonl", &serde_json::from_str(line).unwrap());
            growing.transcript().read(&mut bookmark, &mut |it| told.push(in_short(&it))).unwrap();
        }
        told
    }
}

fn transcript_at(path: PathBuf) -> Transcript {
    let folder = PathBuf::from("/shop");
    Transcript { client: &Claude, session: "s".into(), path, folder, modified: Timestamp(0) }
}

/// In portions of so many bytes, with the bookmark stored between them.
fn read_in(transcript: &Transcript, bytes: u64) -> Vec<SessionEvent> {
    let mut events = Vec::new();
    let mut stored = "{}".to_owned();
    loop {
        let mut bookmark = serde_json::from_str(&stored).unwrap();
        let portion = Portion { bytes, until: None };
        let reading = transcript.read_portion(&mut bookmark, portion, &mut |it| events.push(it));
        let reading = reading.unwrap();
        assert_eq!((reading.broken_lines, reading.is_restarted), (0, false));
        stored = serde_json::to_string(&bookmark).unwrap();
        assert!(!stored.contains(' '), "a bookmark holds no text: {stored}");
        if !reading.has_more {
            return events;
        }
    }
}

fn in_short(event: &SessionEvent) -> String {
    let step = &event.step;
    let mut parts = Vec::from_iter(event.subagent.clone());
    parts.push(format!("{:?}", step.moment));
    parts.extend(step.text.clone());
    parts.extend(step.files.iter().map(|file| file.rsplit('/').next().unwrap().to_owned()));
    if let Some(ran) = &step.ran {
        parts.push(ran.command.clone());
        parts.extend(ran.exit_code.map(|code| code.to_string()));
        parts.extend(ran.output.clone());
    }
    parts.extend(step.answers.iter().map(|it| format!("{} {}", it.question, it.answer)));
    let delegated = step.delegation.iter().flat_map(|it| [&it.id, &it.asked, &it.found]);
    parts.extend(delegated.flatten().cloned());
    parts.extend(step.quota.and_then(|quota| quota.resets_at).map(|at| at.to_string()));
    parts.join(" | ")
}

fn with(mut record: Value, more: Value) -> Value {
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    record
}

fn user(text: &str) -> Value {
    json!({ "type": "user", "message": { "content": text } })
}

fn says(text: &str, stop: Option<&str>) -> Value {
    let content = json!([{ "type": "text", "text": text }]);
    json!({ "type": "assistant", "message": { "content": content, "stop_reason": stop } })
}

fn ends(text: &str) -> Value {
    says(text, Some("end_turn"))
}

fn call(id: &str, tool: &str, input: Value) -> Value {
    let content = json!([{ "type": "tool_use", "id": id, "name": tool, "input": input }]);
    json!({ "type": "assistant", "message": { "content": content } })
}

fn result(id: &str, shown: &str, whole: Value) -> Value {
    let content = json!([{ "type": "tool_result", "tool_use_id": id, "content": shown }]);
    json!({ "type": "user", "message": { "content": content }, "toolUseResult": whole })
}

fn error(id: &str, shown: &str) -> Value {
    let mut record = result(id, shown, shown.into());
    record["message"]["content"][0]["is_error"] = true.into();
    record
}

fn pytest(id: &str) -> Value {
    call(id, "Bash", json!({ "command": "pytest" }))
}

fn writes(id: &str, name: &str) -> [Value; 2] {
    [call(id, "Write", json!({ "file_path": name })), result(id, "Created", Value::Null)]
}

fn queue(operation: &str, text: Option<&str>) -> Value {
    json!({ "type": "queue-operation", "operation": operation, "content": text })
}

fn attached(text: &str) -> Value {
    json!({ "type": "attachment", "attachment": { "type": "queued_command", "prompt": text } })
}

fn failure(error: &str, text: &str) -> Value {
    with(says(text, Some("stop_sequence")), json!({ "isApiErrorMessage": true, "error": error }))
}

fn notice(task: &str, rest: &str) -> String {
    format!("<task-notification>\n<task-id>{task}</task-id>\n{rest}\n</task-notification>")
}

#[test]
fn a_session_is_read_up_to_its_limit() {
    let limit = failure("rate_limit", "You've hit your limit · resets 9pm (Europe/Madrid)");
    let summary = "This session is being continued from a previous conversation.\n\nSummary:\n\
                   Half done.\nContinue the conversation from where it left off.";
    let mut log = Log::new();
    log.add([
        json!({ "type": "unheard", "message": 7, "cwd": [], "error": {} }),
        user("Round the total."),
        says("First the test.", None),
        pytest("1"),
        result("1", "1 failed", json!({ "stdout": "1 failed", "stderr": "" })),
        call("2", "Edit", json!({ "file_path": "lost.py" })),
        error("2", "<tool_use_error>No match</tool_use_error>"),
        error("3", "Exit code 2\nno tests"),
        pytest("3"),
        with(user(summary), json!({ "isCompactSummary": true })),
    ]);
    log.add(writes("4", "cart.py")).add([limit.clone(), limit]);
    log.add([json!({ "type": "system", "subtype": "turn_duration" })]);
    let told = [
        "Request | Round the total.",
        "Remark | First the test.",
        "Tool | pytest | 0 | 1 failed",
        "Tool",
        "Tool | pytest | 2 | no tests",
        "Compaction | Half done.",
        "Tool | cart.py",
        "UsageLimit | 2026-03-01T20:00:00.000Z",
    ];
    assert_eq!(log.told(), told);
    assert_eq!(log.told_live(), told);
    for event in read_in(&log.transcript(), u64::MAX) {
        assert!(event.at.is_some() && event.folder == Path::new(&log.session.path("")));
        assert_eq!(event.branch.unwrap(), "pay");
    }
}

#[test]
fn a_hook_and_the_transcript_give_the_same_step() {
    let answers =
        json!({ "answers": { "Up?": "Yes" }, "annotations": { "Up?": { "notes": "Always" } } });
    let report = json!({ "agentId": "a1", "content": [{ "type": "text", "text": "In cart.py" }] });
    let calls = [
        ("Bash", json!({ "command": "pytest | tail" }), json!({ "stdout": "1 failed" })),
        ("Edit", json!({ "file_path": "a.py" }), json!({})),
        ("TodoWrite", json!({ "todos": [{ "content": "Test", "status": "pending" }] }), json!({})),
        ("TaskCreate", json!({ "subject": "Test" }), json!({ "task": { "id": "1" } })),
        ("ExitPlanMode", json!({}), json!({ "plan": "# Round" })),
        ("AskUserQuestion", json!({}), answers),
        ("Agent", json!({ "description": "Find", "prompt": "Where?" }), report),
    ];
    let mut log = Log::new();
    let mut hooked = Vec::new();
    for (tool, input, response) in calls {
        log.add([call(tool, tool, input.clone()), result(tool, "", response.clone())]);
        let payload = json!({ "tool_name": tool, "tool_use_id": tool, "tool_input": input });
        let payload = with(payload, json!({ "tool_response": response }));
        hooked.extend(log.session.event("PostToolUse", payload));
    }
    let found = notice("a2", "<summary>Agent \"B\" finished</summary>\n<result>a &lt; b</result>");
    for prompt in ["<ide_selection>x</ide_selection> Go on ", &found] {
        log.add([user(prompt)]);
        hooked.extend(log.session.event("UserPromptSubmit", json!({ "prompt": prompt })));
    }
    log.add([ends("Done.\n")]);
    hooked.extend(log.session.event("Stop", json!({ "last_assistant_message": "Done." })));

    let read = read_in(&log.transcript(), u64::MAX);
    assert_eq!(read.len(), hooked.len());
    for (read, hooked) in read.iter().zip(&hooked) {
        assert_ne!(read.step, Default::default());
        assert_eq!((&read.id, &read.step), (&hooked.id, &hooked.step));
    }
    let told = ["Tool | Up? Yes\nAlways", "Tool | a1 | Find: Where? | In cart.py"];
    assert_eq!(log.told()[5..7], told);
    assert_eq!(log.told()[7..9], ["Request | Go on", "Tool | a2 | a < b"]);
}

#[test]
fn only_what_the_person_asks_of_the_agent_is_a_request() {
    let command = |name: &str, arguments: &str| {
        user(&format!(
            "<command-name>/{name}</command-name><command-args>{arguments}</command-args>"
        ))
    };
    let meta = |text| with(user(text), json!({ "isMeta": true }));
    let mut log = Log::new();
    log.add([
        command("clear", ""),
        command("model", "opus"),
        meta("<local-command-caveat>Do not answer.</local-command-caveat>"),
        command("stickers", ""),
        user("<local-command-stdout>Sent</local-command-stdout>"),
        command("review", "the cart"),
        meta("Review the code as follows."),
        with(user("Wake up"), json!({ "origin": { "kind": "peer" } })),
        command("goal", "all tests pass"),
        user("/srv/shop is empty"),
        user(
            "Implement the following plan:\n\n# Round\n\nIf you need specific details from before \
              exiting plan mode, read /a.jsonl",
        ),
        user("[Request interrupted by user]"),
        user("<bash-input>pytest</bash-input>"),
        user("<bash-stdout>1 failed</bash-stdout><bash-stderr></bash-stderr>"),
        command("clear", ""),
    ]);
    let told = [
        "Request | /review the cart",
        "Request | /goal all tests pass",
        "Request | /srv/shop is empty",
        "Request | Implement the following plan:\n\n# Round",
        "Abort",
        "Tool | pytest | 1 failed",
        "Abort",
        "Clear",
    ];
    assert_eq!(log.told(), told);
}

#[test]
fn a_refused_call_did_not_happen_and_the_reason_is_a_request() {
    let refusal = "The user doesn't want to proceed with this tool use. To tell you how to \
                   proceed, the user said:\nUse cents\n\nNote: The user's next message may matter.";
    let mut log = Log::new();
    log.add([pytest("1"), error("1", "Permission to use Bash has been denied.")]);
    log.add([call("2", "ExitPlanMode", json!({ "plan": "# Floats\nUse them." }))]);
    log.add([error("2", refusal)]);
    let rejected = "Tool | Go ahead with the plan: Floats? Rejected.";
    assert_eq!(log.told(), ["Tool", rejected, "Request | Use cents"]);
}

#[test]
fn a_prompt_typed_in_mid_turn_is_given_once() {
    let deliveries = [
        vec![queue("remove", None)],
        vec![queue("remove", Some("In cents")), attached("In cents")],
        vec![ends("Done."), queue("dequeue", None), user("In cents")],
    ];
    let mut log = Log::new();
    log.add([user("Round it"), queue("enqueue", Some("In cents")), failure("rate_limit", "")]);
    assert_eq!(log.told(), ["Request | Round it", "Request | In cents", "UsageLimit"]);

    for delivery in deliveries {
        let mut log = Log::new();
        log.add([queue("enqueue", Some("Round it")), queue("dequeue", None), user("Round it")]);
        log.add([pytest("1"), queue("enqueue", Some("In cents"))]).add(delivery);
        let requests = |told: Vec<String>| -> Vec<_> {
            told.iter().filter_map(|it| Some(it.strip_prefix("Request | ")?.to_owned())).collect()
        };
        assert_eq!(requests(log.told()), ["Round it", "In cents"]);
        assert_eq!(requests(log.told_live()), ["Round it", "In cents"]);
        let events = read_in(&log.transcript(), u64::MAX);
        assert!(events.iter().all(|event| event.branch.is_some()));

        log.add([ends("Done."), user("In cents")]);
        assert_eq!(requests(log.told()).len(), 3, "the same words again are a new request");
    }
}

#[test]
fn what_was_taken_back_is_left_out_but_for_what_tools_did() {
    let mut log = Log::new();
    log.add([user("Round it"), queue("enqueue", Some("No")), queue("popAll", Some("No"))]);
    let before = log.add([ends("Done.")]).parent.clone();
    log.add([user("Use floats")]).add(writes("1", "float.py")).add([ends("Floats it is.")]);
    log.add([user("And more floats")]).parent = before;
    log.add([user("Use cents")]);
    let told = ["Request | Round it", "TurnEnd | Done.", "Tool | float.py", "Request | Use cents"];
    assert_eq!(log.told(), told);

    let live = log.told_live();
    assert_eq!(live[live.len() - 3..], ["Abort", "Abort", "Request | Use cents"]);

    log.parent = Value::Null;
    log.add([user("Go on")]);
    assert_eq!(log.told()[..4], told, "a broken chain is no rewind");
}

#[test]
fn records_that_are_written_again_are_given_once() {
    let mut log = Log::new();
    for turn in 0..20 {
        log.add([user(&format!("Step {turn}")), ends("Done.")]);
    }
    let mut told = log.told();
    for line in fs::read_to_string(log.transcript().path).unwrap().lines() {
        log.append("transcript.jsonl", &serde_json::from_str(line).unwrap());
    }
    log.add([with(user("Go on"), json!({ "forkedFrom": { "sessionId": "other" } }))]);
    told.push("Request | Go on".into());
    assert_eq!(log.told(), told);
    assert_eq!(log.told_live(), told);
    let copies = read_in(&log.transcript(), u64::MAX).into_iter().flat_map(|it| it.copied_from);
    assert_eq!(Vec::from_iter(copies), ["other"]);
}

#[test]
fn a_turn_ends_only_if_the_agent_finished_it() {
    let timed = json!({ "type": "system", "subtype": "turn_duration" });
    let mut log = Log::new();
    log.add([user("A"), says("One.", None), timed.clone()]);
    log.add([user("B"), failure("server_error", "API Error: 500"), timed]);
    log.add([user("C"), says("Two.", None), user("D"), says("Three.", None)]);
    let told = "Request | A, Remark | One., TurnEnd, Request | B, Request | C, Remark | Two., \
                TurnEnd, Request | D, Remark | Three.";
    assert_eq!(log.told().join(", "), told);
    let file = fs::File::options().append(true).open(log.transcript().path).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    assert_eq!(log.told().join(", "), format!("{told}, TurnEnd"));
}

#[test]
fn a_commands_late_or_long_output_is_read() {
    let mut log = Log::new();
    let [late, long] = ["tasks/b1.output", "tool-results/x.txt"];
    log.append(late, &json!("2 failed"));
    log.append(long, &json!("3 failed"));
    let [late, long] = [late, long].map(|name| log.session.path(name));
    let ended = "<summary>Background command \"Test\" failed with exit code 1</summary>";
    log.add([
        pytest("1"),
        result("1", "", json!({ "backgroundTaskId": "b1" })),
        attached(&notice("b1", &format!("<output-file>{late}</output-file>{ended}"))),
        pytest("2"),
        result("2", "", json!({ "stdout": "....", "persistedOutputPath": long })),
        pytest("3"),
        result("3", "Command running in background with ID: b3. Wait.", Value::Null),
        call("4", "TaskOutput", json!({})),
        result(
            "4",
            "",
            json!({ "task": { "task_id": "b3", "exitCode": 0, "output": "4 passed" } }),
        ),
    ]);
    let told = [
        "Tool | pytest",
        "Tool | pytest | 1 | \"2 failed\"",
        "Tool | pytest | 0 | \"3 failed\"",
        "Tool | pytest",
        "Tool | pytest | 0 | 4 passed",
        "Tool",
    ];
    assert_eq!(log.told(), told);
}

#[test]
fn a_subagents_steps_are_given_once_and_in_their_place_wherever_they_are_kept() {
    let own = "transcript/subagents/agent-a1.jsonl";
    let places = [
        (Some(own), false),
        (Some(own), true),
        (Some("agent-a1.jsonl"), false),
        (Some("transcript.jsonl"), false),
        (None, true),
    ];
    for (file, is_embedded) in places {
        let mut log = Log::new();
        log.add([user("Round it"), call("1", "Task", json!({ "prompt": "Where?" }))]);
        let [edit, edited] = writes("2", "sub.py");
        for record in [user("Where?"), edit, edited, ends("There.")] {
            if let Some(file) = file {
                log.add_to(file, [record.clone()]);
            }
            let data = json!({ "agentId": "a1", "message": log.stamped(record) });
            let progress = json!({ "type": "progress", "data": data });
            log.add([progress.clone(), progress].into_iter().filter(|_| is_embedded));
        }
        log.add([result("1", "", json!({ "agentId": "a1" })), ends("Done.")]);
        let told =
            ["Request | Round it", "a1 | Tool | sub.py", "Tool | a1 | Where?", "TurnEnd | Done."];
        assert_eq!(log.told(), told, "{file:?}");
    }
}

#[test]
fn a_replaced_transcript_is_read_afresh() {
    let mut log = Log::new();
    let mut bookmark = Bookmark::default();
    log.add([user("Round it"), ends("Done.")]).transcript().read(&mut bookmark, &mut drop).unwrap();
    log.session.write_transcript(&[user("Anew"), json!("no record")]);
    let mut told = Vec::new();
    let reading = log.transcript().read(&mut bookmark, &mut |it| told.push(in_short(&it)));
    assert_eq!(reading.unwrap(), Reading { broken_lines: 1, is_restarted: true, has_more: false });
    assert_eq!(told, ["Request | Anew"]);
}

#[cfg(unix)]
#[test]
fn a_folders_sessions_are_known_by_their_records() {
    let log = Log::new();
    let path = |name: &str| PathBuf::from(log.session.path(name));
    let deep = format!("my.shop/{}", ["é", "x"].map(|it| it.repeat(120)).join("/"));
    fs::create_dir(path("my.shop")).unwrap();
    std::os::unix::fs::symlink(path("my.shop"), path("link")).unwrap();
    let sessions = [
        ("root", "my.shop"),
        ("below", "my.shop/web"),
        ("deep", &deep),
        ("linked", "link"),
        ("same-name", "my-shop"),
        ("longer-name", "my.shop2"),
        ("agent-a1", "my.shop"),
    ];
    for (session, folder) in sessions {
        let name = log.session.path(folder).replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        let file = format!("projects/{name:.200}/{session}.jsonl");
        log.append(&file, &json!({ "type": "mode" }));
        log.append(&file, &json!({ "type": "user", "cwd": path(folder) }));
    }
    for root in ["my.shop", "link"] {
        let mut found = FoundSessions::default();
        sessions::find(&path("projects"), &[&path(root)], &mut found);
        let mut names: Vec<_> = found.transcripts.iter().map(|it| it.session.as_str()).collect();
        names.sort_unstable();
        assert_eq!(names, ["below", "deep", "linked", "root"]);
        assert!(found.unreadable.is_empty());
    }
}

mod samples {
    use super::*;
    use crate::hooks::HookMoment;

    /// What a transcript holds, counted without the reader: texts, edits, answers and limits.
    fn counted(path: &Path) -> [usize; 4] {
        let text = fs::read_to_string(path).unwrap();
        let records: Vec<Value> =
            text.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
        let count =
            |is_one: &dyn Fn(&Value) -> bool| records.iter().filter(|it| is_one(it)).count();
        let has_words = |record: &Value| {
            let message = &record["message"];
            let blocks = message["content"].as_array().into_iter().flatten();
            let text: String = blocks.filter_map(|block| block["text"].as_str()).collect();
            let is_models = record["type"] == "assistant" && message["model"] != "<synthetic>";
            is_models && !text.trim().is_empty()
        };
        [
            count(&has_words),
            count(&|it| it["toolUseResult"]["structuredPatch"].is_array()),
            count(&|it| it["toolUseResult"]["answers"].is_object()),
            count(&|it| it["error"] == "rate_limit"),
        ]
    }

    #[test]
    fn real_transcripts_give_all_that_they_hold_at_once_or_in_portions() {
        let Some(samples) = std::env::var_os("MALOTE_TEST_SAMPLES") else {
            let need = "Claude Code's samples need MALOTE_TEST_SAMPLES";
            assert!(std::env::var_os("MALOTE_TEST_ALL").is_none(), "{need}");
            return writeln!(io::stderr(), "skipped: {need}").unwrap();
        };
        let files = fs::read_dir(Path::new(&samples).join("transcripts/claude-code")).unwrap();
        let paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
        assert!(!paths.is_empty());
        for path in paths {
            let transcript = transcript_at(path.clone());
            let events = read_in(&transcript, u64::MAX);
            assert!(
                format!("{events:?}") == format!("{:?}", read_in(&transcript, 9000)),
                "{path:?}"
            );
            let steps = || events.iter().map(|event| &event.step);
            let said =
                steps().filter(|it| [HookMoment::Remark, HookMoment::TurnEnd].contains(&it.moment));
            let answers = steps().filter_map(|step| step.answers.first());
            let read = [
                said.filter(|step| step.text.is_some()).count(),
                steps().filter(|step| step.ran.is_none() && !step.files.is_empty()).count(),
                answers.filter(|answered| answered.answer != "Rejected.").count(),
                steps().filter(|step| step.moment == HookMoment::UsageLimit).count(),
            ];
            assert_eq!(read, counted(&path), "{path:?}");
            for request in steps().filter(|step| step.moment == HookMoment::Request) {
                assert!(!request.text.as_deref().unwrap_or_default().starts_with('<'), "{path:?}");
            }
        }
    }
}
