//! From a client's event to what Malote records of it. Any field may be absent or of another type.

use std::{env, path::PathBuf};

use malote_api::work::activity::{HookMoment, RecordActivity};
use malote_secrets::Detector;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{shell::Visit, tools, transcript::Transcript};

/// The node masks a text, and then cuts it far shorter.
const LONGEST_TEXT: usize = 32 << 10;

#[derive(Serialize, Deserialize)]
pub struct Event {
    pub folder: PathBuf,
    pub agent: String,
    pub activity: RecordActivity,
    #[serde(skip)]
    pub visit: Option<Visit>,
}

impl Event {
    /// Masks its texts. With no detector they are dropped, and the step is counted as such.
    pub(super) fn conceal(&mut self, detector: Option<Detector>) {
        let activity = &mut self.activity;
        if let Some(detector) = detector {
            activity.mask(&detector);
            for path in &mut activity.files {
                *path = detector.mask(path).into_owned();
            }
            return;
        }
        let parts = [
            activity.text.take().is_some(),
            activity.ran.take().is_some(),
            activity.plan.take().is_some(),
            !std::mem::take(&mut activity.files).is_empty(),
        ];
        activity.dropped += u64::from(parts.contains(&true));
    }
}

/// The name that a client gives its MCP servers, under which its agent holds leases.
pub fn agent_of(client: &str) -> &str {
    match client {
        "claude" => "claude-code",
        "codex" => "codex-mcp-client",
        "gemini" => "gemini-cli-mcp-client",
        "cursor" => "cursor-vscode",
        "vscode" => "Visual Studio Code",
        "windsurf" => "windsurf-client",
        "antigravity" => "antigravity-client",
        other => other,
    }
}

/// Text that the node accepts; none if nothing is left.
fn tidy(text: &str) -> Option<String> {
    let text = text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
    Some(text.replace(char::REPLACEMENT_CHARACTER, "?")).filter(|text| !text.is_empty())
}

pub(super) fn head(text: &str) -> Option<String> {
    tidy(malote_secrets::head(text, LONGEST_TEXT))
}

/// Without the colours of a terminal.
pub fn tail(text: &str) -> Option<String> {
    let end = malote_secrets::tail(text, LONGEST_TEXT);
    tidy(&anstream::adapter::strip_str(end).to_string())
}

/// The first of these fields that holds text.
pub(super) fn field<'a>(object: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|&name| object[name].as_str())
}

/// What the person typed: Gemini puts what hooks injected before it, and Claude Code sends its
/// own notices this way.
fn request(prompt: &str) -> Option<String> {
    let mut prompt = prompt.trim_start();
    while let Some((_, rest)) =
        prompt.strip_prefix("<hook_context>").and_then(|block| block.split_once("</hook_context>"))
    {
        prompt = rest.trim_start();
    }
    head(prompt).filter(|_| !prompt.starts_with("<task-notification>"))
}

fn is_usage_limit(error: &str) -> bool {
    let error = error.to_lowercase();
    ["rate_limit", "billing_error", "usage limit", "usage_limit", "quota exceeded"]
        .iter()
        .any(|sign| error.contains(sign))
}

/// None for an event that Malote has no use for.
pub(super) fn read(client: &str, event: &str, payload: &Value) -> Option<Event> {
    // Cursor and VS Code run the hooks of Claude Code's settings.
    let client = match () {
        () if payload["cursor_version"].is_string() => "cursor".to_owned(),
        () if payload["hookEventName"].is_string() => "vscode".to_owned(),
        () => client.to_lowercase(),
    };
    let folder = field(payload, &["cwd"])
        .filter(|cwd| !cwd.is_empty())
        .or(payload["workspace_roots"][0].as_str());
    let folder = folder.map(PathBuf::from).or_else(|| env::current_dir().ok())?;
    let transcript = Transcript(field(payload, &["transcript_path"]).map(PathBuf::from));
    let at = |moment| RecordActivity {
        moment,
        listening: matches!(moment, HookMoment::Start | HookMoment::Request | HookMoment::Tool),
        ..RecordActivity::default()
    };
    let says_limit = || field(payload, &["error"]).is_some_and(is_usage_limit);

    let mut visit = None;
    let mut activity = match event.to_lowercase().as_str() {
        "sessionstart" => at(HookMoment::Start),
        "userpromptsubmit" | "beforeagent" | "beforesubmitprompt" => RecordActivity {
            text: request(field(payload, &["prompt"])?),
            ..at(HookMoment::Request)
        },
        "posttooluse" | "posttoolusefailure" | "aftertool" => {
            tools::read(&client, payload, &folder, &transcript, at(HookMoment::Tool), &mut visit)?
        }
        // Gemini also fires it, as `auto`, before every request.
        "precompress" if payload["trigger"] == "manual" => at(HookMoment::Compaction),
        "stop" | "afteragent" => RecordActivity {
            text: field(payload, &["last_assistant_message", "prompt_response"]).and_then(head),
            ..at(HookMoment::TurnEnd)
        },
        "stopfailure" if says_limit() => at(HookMoment::UsageLimit),
        "postmodelrequest" if payload["status"] == "failed" && says_limit() => {
            at(HookMoment::UsageLimit)
        }
        // Claude Code does not wait for its failure hook, which may thus never finish.
        "sessionend" if transcript.last_error().is_some_and(|error| is_usage_limit(&error)) => {
            at(HookMoment::UsageLimit)
        }
        "sessionend" => at(HookMoment::End),
        _ => return None,
    };
    activity.session = field(payload, &["session_id", "sessionId", "conversation_id"])
        .and_then(head)
        .unwrap_or_else(|| "unknown".into());
    activity.event_id = field(payload, &["tool_use_id"]).and_then(head);
    activity.context_tokens =
        (client == "gemini" && activity.listening).then(|| transcript.context_tokens()).flatten();
    activity.client = format!("{client:.40}");
    payload.is_object().then(|| Event {
        folder,
        agent: agent_of(&activity.client).to_owned(),
        activity,
        visit,
    })
}
