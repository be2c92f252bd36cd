//! Real transcripts of Codex, Gemini CLI and OpenCode, from the folder that `MALOTE_TEST_SAMPLES`
//! names. What is read is held against a plain count of each file's records.

use std::{
    collections::HashSet,
    env, fs,
    io::{self, Write},
    path::PathBuf,
};

use serde_json::Value;

use super::{
    codex::Codex,
    gemini::Gemini,
    opencode::OpenCode,
    playback::{read_both_ways, transcript},
};
use crate::{
    hooks::{HookMoment, SessionEvent},
    transcripts::Bookmark,
};

fn files(client: &str) -> Vec<PathBuf> {
    let Some(samples) = env::var_os("MALOTE_TEST_SAMPLES").map(PathBuf::from) else {
        assert!(env::var_os("MALOTE_TEST_ALL").is_none(), "this test needs MALOTE_TEST_SAMPLES");
        writeln!(io::stderr(), "skipped {client}'s samples: they need MALOTE_TEST_SAMPLES")
            .unwrap();
        return Vec::new();
    };
    let entries = fs::read_dir(samples.join("transcripts").join(client)).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn count<T>(items: &[T], is_counted: impl Fn(&T) -> bool) -> usize {
    items.iter().filter(|item| is_counted(item)).count()
}

/// Requests, the agent's texts, and aborts.
fn talk(events: &[SessionEvent]) -> [usize; 3] {
    use HookMoment::{Abort, Remark, Request, TurnEnd};
    let with_text = |moments: &[HookMoment]| {
        count(events, |it| moments.contains(&it.step.moment) && it.step.text.is_some())
    };
    let aborts = count(events, |it| it.step.moment == Abort);
    [with_text(&[Request]), with_text(&[Remark, TurnEnd]), aborts]
}

fn codes(events: &[SessionEvent]) -> Vec<Option<u32>> {
    events.iter().filter_map(|it| Some(it.step.ran.as_ref()?.exit_code)).collect()
}

fn edits(events: &[SessionEvent]) -> usize {
    count(events, |it| it.step.ran.is_none() && !it.step.files.is_empty())
}

fn list<'a>(values: &'a [Value], name: &str) -> Vec<&'a Value> {
    values.iter().filter_map(|value| value[name].as_array()).flatten().collect()
}

#[test]
fn codex_gives_each_step_once() {
    for path in files("codex") {
        let text = fs::read_to_string(&path).unwrap();
        let records: Vec<Value> = text.lines().flat_map(serde_json::from_str).collect();
        let payloads: Vec<_> = records.iter().map(|record| &record["payload"]).collect();
        let of_type = |kind: &str| {
            count(&records, |it| it["type"] == "event_msg" && it["payload"]["type"] == kind)
        };
        let transcript = transcript(&Codex, &path);
        let reading = transcript.read(&mut Bookmark::default(), &mut drop).unwrap();
        assert_eq!(reading.broken_lines as usize, text.lines().count() - records.len());
        let events = read_both_ways(&transcript);
        let at = |moment| count(&events, |it| it.step.moment == moment);

        assert_eq!(talk(&events), ["user_message", "agent_message", "turn_aborted"].map(of_type));
        assert_eq!(at(HookMoment::Compaction), of_type("context_compacted"), "{path:?}");
        assert_eq!(at(HookMoment::UsageLimit), text.matches("usage_limit_exceeded").count());
        assert!(at(HookMoment::Quota) < of_type("token_count"));
        let ids: Vec<_> = events.iter().filter_map(|it| it.id.as_ref()).collect();
        let calls: Vec<_> = ids.iter().filter(|id| !id.starts_with("found-")).collect();
        assert_eq!(calls.iter().collect::<HashSet<_>>().len(), calls.len(), "{path:?}");

        let printed = |it: &Value| format!("{}{}", it["stdout"], it["output"]);
        let patched = payloads.iter().filter(|it| printed(it).contains("Success. Updated the"));
        let patched: HashSet<_> = patched.map(|it| it["call_id"].as_str()).collect();
        assert_eq!(edits(&events), patched.len(), "{path:?}");

        let called = count(&payloads, |it| it["name"] == "exec_command");
        let scripted = |it: &&Value| {
            it["name"] == "exec" && it["input"].as_str().unwrap().contains("tools.exec_command(")
        };
        let scripts = count(&payloads, scripted);
        let codes = codes(&events);
        // A command may be under way when its turn is stopped, and a script may have several.
        assert!(codes.len() * 100 >= (called + scripts) * 97, "{path:?}: {}", codes.len());
        assert!(scripts > 0 || codes.len() <= called, "{path:?}");
        if scripts == 0 {
            let told = count(&codes, Option::is_some);
            assert!(told * 100 >= called * 90, "{path:?}: {told} of {called}");
        }
    }
}

#[test]
fn gemini_gives_each_step_once() {
    for path in files("gemini-cli") {
        let document: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let messages = document["messages"].as_array().unwrap();
        let events = read_both_ways(&transcript(&Gemini, &path));
        let prompts = count(messages, |it| it["type"] == "user");
        let has_text = |it: &Value| it["content"].as_str().is_some_and(|it| !it.trim().is_empty());
        let replies = count(messages, |it| it["type"] == "gemini" && has_text(it));
        let stops = count(messages, |it| it["content"] == "Request cancelled.");
        assert_eq!(talk(&events), [prompts, replies, stops], "{path:?}");

        let calls = list(messages, "toolCalls");
        let done = |name| count(&calls, |it| it["name"] == name && it["status"] == "success");
        assert_eq!(codes(&events).len(), done("run_shell_command"));
        assert!(codes(&events).iter().all(Option::is_some));
        assert_eq!(edits(&events), done("replace") + done("write_file"));
    }
}

#[test]
fn opencode_gives_each_step_once() {
    for path in files("opencode") {
        let document: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let messages = document["messages"].as_array().unwrap();
        let events = read_both_ways(&transcript(&OpenCode, &path));
        let parts = list(messages, "parts");
        let prompts = count(messages, |it| it["info"]["role"] == "user");
        let texts = count(&parts, |it| it["type"] == "text" && it["text"] != "");
        assert_eq!(talk(&events), [prompts, texts - prompts, 0], "{path:?}");

        let commands = parts.iter().filter(|it| it["tool"] == "bash");
        let code = |it: &&Value| it["state"]["metadata"]["exit"].as_u64().map(|code| code as u32);
        assert_eq!(codes(&events), commands.map(code).collect::<Vec<_>>());
        let is_patch = |it: &&Value| it["tool"] == "apply_patch" && it["state"]["error"].is_null();
        assert!(edits(&events) >= count(&parts, is_patch));
    }
}
