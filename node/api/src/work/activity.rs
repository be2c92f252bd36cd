//! What a client's hook reports, and what it is to tell the agent.

pub use malote_agents::hooks::{CommandRun, Delegation, HookMoment, QuestionAnswered, Quota};
use malote_base::is_default;
use malote_secrets::Detector;
use malote_store::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::trail::PlanItem;
use crate::Op;

/// Record what an agent has just done, and get what it should be told. `malote hook` calls this.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RecordActivity {
    #[schemars(length(max = 80))]
    pub client: String,
    pub session: String,
    /// The id of the sub-agent that took the step for the session, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subagent: Option<String>,
    /// The same when one event arrives twice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event_id: Option<String>,
    pub moment: HookMoment,
    /// Of a start: the session goes on with the context that it had.
    #[serde(skip_serializing_if = "is_default")]
    pub is_resumed: bool,
    /// The request, an approved plan, the agent's words, or a compaction's summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Those that it edited, as absolute paths.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ran: Option<CommandRun>,
    /// The person's answers to what the agent asked through a tool.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<QuestionAnswered>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delegation: Option<Delegation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quota: Option<Quota>,
    /// The repository's other work trees that the session works in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_trees: Vec<String>,
    /// How many steps it stands for, of which nothing else could be kept.
    #[serde(skip_serializing_if = "is_default")]
    pub dropped: u64,
    /// The whole plan; or, if its items have ids, those that changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Vec<PlanItem>>,
    /// The size of the model's context, whose fall tells of a compaction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_tokens: Option<u64>,
    /// Whether the agent will be shown the result.
    #[serde(skip_serializing_if = "is_default")]
    pub listening: bool,
    /// Of an event that had to wait, or is from a transcript: when it happened, and on what branch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

impl Op for RecordActivity {
    const NAME: &str = "record_activity";
    type Output = HookReaction;
}

/// Record many steps at once, oldest first, and get what the agent should be told after the last.
/// `malote hook` and `malote continue` call this with what they read in a transcript.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecordSession {
    pub steps: Vec<RecordActivity>,
    /// The first call of a reading from the transcript's start. What the node has of the session
    /// is then passed over, in this call and in those that follow.
    #[serde(default)]
    pub from_start: bool,
}

impl Op for RecordSession {
    const NAME: &str = "record_session";
    type Output = HookReaction;
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct HookReaction {
    /// For the agent.
    pub context: Option<String>,
}

impl RecordActivity {
    /// This comes before any text is clipped, since a part of a secret would not be found.
    pub fn mask(&mut self, detector: &Detector) {
        let ran = self.ran.iter_mut().flat_map(|ran| {
            let optional = [&mut ran.output, &mut ran.folder, &mut ran.root];
            optional.into_iter().flatten().chain([&mut ran.command])
        });
        let items = self.plan.iter_mut().flatten();
        let plan =
            items.flat_map(|item| [&mut item.id, &mut item.text, &mut item.status]).flatten();
        let answers = self.answers.iter_mut().flat_map(|it| [&mut it.question, &mut it.answer]);
        let delegated = self.delegation.iter_mut();
        let delegated =
            delegated.flat_map(|it| [&mut it.id, &mut it.asked, &mut it.found]).flatten();
        for text in self.text.iter_mut().chain(ran).chain(plan).chain(answers).chain(delegated) {
            *text = detector.mask(text).into_owned();
        }
    }

    pub fn has_worked(&self) -> bool {
        self.ran.is_some() || !self.files.is_empty() || self.dropped > 0
    }
}

/// Show when each client's hooks last reached this device, and why a snapshot failed, if one did.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GetRecordingStatus {}

impl Op for GetRecordingStatus {
    const NAME: &str = "get_recording_status";
    type Output = RecordingStatus;
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClientHeard {
    pub client: String,
    pub last_recorded_at: Timestamp,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecordingStatus {
    pub clients: Vec<ClientHeard>,
    pub snapshot_fault: Option<String>,
}
