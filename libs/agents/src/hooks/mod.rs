//! From what a client's hook sends to what Malote records of it. Any field of a payload may be
//! absent or of another type.
//!
//! A client lists its events and tools with a reader for each. `usual` has the readers that several
//! share, `step` what they all give, `shell` what a command's words tell, and `transcript_end` the
//! means to look in a client's own log.
//!
//! Clients run each other's hooks and borrow each other's names. So a name that the sender does not
//! list is read as the first client that lists it would. Only the sender says how a command ended.

mod shell;
mod status_line;
mod step;
#[cfg(test)]
pub(crate) mod tests;
mod text;
mod transcript_end;
pub(crate) mod usual;

use std::{
    env,
    path::{Path, PathBuf},
};

use malote_base::Timestamp;
use serde_json::{Value, json};
pub use shell::FolderVisit;
pub use step::{
    CommandOutcome, CommandRun, Delegation, HookMoment, PlanItem, QuestionAnswered, Quota, Step,
};
pub use text::tail;
pub(crate) use text::{clean_json, code_after, field, head};
pub(crate) use transcript_end::TranscriptEnd;

use crate::{AgentClient, clients, transcripts::Transcript};

/// Gives none for an event that Malote has no use for.
pub type HookReader = fn(&Hook) -> Option<Step>;
pub type ToolReader = fn(&Hook) -> Step;

/// One call of `malote hook`.
pub struct Hook {
    /// None for a client that Malote does not know.
    sender: Option<&'static dyn AgentClient>,
    /// The client's name in the command, in lower case.
    named: String,
    event: String,
    pub(crate) payload: Value,
    pub(crate) folder: PathBuf,
}

/// A step, and whose it is.
#[derive(Debug, Default)]
pub struct SessionEvent {
    pub client: String,
    pub agent: String,
    pub folder: PathBuf,
    pub session: String,
    /// The id of the sub-agent that took the step for the session, if one did.
    pub subagent: Option<String>,
    /// Of a tool's call, the same in a hook and in the transcript.
    pub id: Option<String>,
    /// Only a transcript tells when it happened, and not each tells on which branch.
    pub at: Option<Timestamp>,
    pub branch: Option<String>,
    /// Whether the agent will be shown the hook's reply.
    pub is_listening: bool,
    /// A session starts with the conversation that it had before, or a copy of another's.
    pub is_resumed: bool,
    /// The session that took the step, if this one has only a copy of it from a fork.
    pub copied_from: Option<String>,
    pub context_tokens: Option<u64>,
    pub step: Step,
}

impl Hook {
    /// None unless the input is a JSON object.
    pub fn parse(client: &str, event: &str, input: &[u8]) -> Option<Self> {
        let payload = serde_json::from_str(&clean_json(input.to_vec()));
        let payload = payload.ok().filter(Value::is_object)?;
        let named = client.to_lowercase();
        let sender = clients::all()
            .find(|client| client.has_sent(&payload))
            .or_else(|| clients::all().find(|client| client.name() == named));
        let folder = field(&payload, &["cwd"]).filter(|cwd| !cwd.is_empty()).or_else(|| {
            readers(sender).find_map(|client| payload.pointer(client.folder_pointer()?)?.as_str())
        });
        let folder = folder.map(PathBuf::from).or_else(|| env::current_dir().ok())?;
        Some(Self { sender, named, event: event.to_owned(), payload, folder })
    }

    /// What a client's hook sends after a tool's call, made from its transcript.
    pub(crate) fn of_call(client: &'static dyn AgentClient, folder: &Path, payload: Value) -> Self {
        let named = client.name().to_owned();
        Self { sender: Some(client), named, event: String::new(), payload, folder: folder.into() }
    }

    /// None for an event that Malote has no use for.
    pub fn read(&self) -> Option<SessionEvent> {
        let mut events = readers(self.sender).flat_map(|client| client.events());
        let (_, read) = events.find(|(name, _)| name.eq_ignore_ascii_case(&self.event))?;
        let step = read(self)?;
        let is_listening =
            matches!(step.moment, HookMoment::Start | HookMoment::Request | HookMoment::Tool);
        let context_tokens =
            self.sender.filter(|_| is_listening).and_then(|client| client.context_tokens(self));
        let unknown = || format!("{:.40}", self.named);
        Some(SessionEvent {
            client: self.sender.map_or_else(unknown, |client| client.name().to_owned()),
            agent: self.sender.map_or_else(unknown, |client| client.agent_name().to_owned()),
            folder: self.folder.clone(),
            session: self.session().and_then(head).unwrap_or_else(|| "unknown".into()),
            subagent: self.text("agent_id").and_then(head),
            at: None,
            branch: None,
            id: self.text("tool_use_id").and_then(head).or_else(|| self.sender?.step_id(self)),
            is_listening,
            is_resumed: step.moment == HookMoment::Start
                && matches!(self.text("source"), Some("resume" | "fork")),
            copied_from: None,
            context_tokens,
            step,
        })
    }

    /// The transcript of the hook's session, if its client is known and names one.
    pub fn transcript(&self) -> Option<Transcript> {
        Some(Transcript {
            client: self.sender?,
            session: self.session().and_then(head)?,
            path: self.text("transcript_path").filter(|path| !path.is_empty())?.into(),
            folder: self.folder.clone(),
            modified: Timestamp::now(),
        })
    }

    /// What to print for the agent to read `context`.
    pub fn reply(&self, context: &str) -> Value {
        self.sender.and_then(|client| client.hook_reply(context)).unwrap_or_else(|| {
            let output = json!({ "hookEventName": self.event, "additionalContext": context });
            json!({ "hookSpecificOutput": output })
        })
    }

    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.payload[name].as_str()
    }

    pub(crate) fn tool_input(&self) -> &Value {
        &self.payload["tool_input"]
    }

    pub(crate) fn tool_response(&self) -> &Value {
        &self.payload["tool_response"]
    }

    pub(crate) fn transcript_end(&self) -> TranscriptEnd {
        TranscriptEnd(self.text("transcript_path").map(PathBuf::from))
    }

    fn tool_reader(&self, tool: &str) -> Option<ToolReader> {
        let mut tools = readers(self.sender).flat_map(|client| client.tools());
        tools.find(|(name, _)| *name == tool).map(|(_, read)| *read)
    }

    fn session(&self) -> Option<&str> {
        self.text("session_id").or_else(|| {
            readers(self.sender)
                .find_map(|client| self.payload.pointer(client.session_pointer()?)?.as_str())
        })
    }
}

/// The clients in the order in which they are asked what a name means.
fn readers(
    sender: Option<&'static dyn AgentClient>,
) -> impl Iterator<Item = &'static dyn AgentClient> {
    sender.into_iter().chain(clients::all())
}
