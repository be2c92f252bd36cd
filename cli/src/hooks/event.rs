//! A hook's event, as it is routed, spooled and given to the node.

use std::path::PathBuf;

use malote_agents::{
    hooks::{FolderVisit, SessionEvent, Step},
    launch::OPENING,
};
use malote_api::work::activity::RecordActivity;
use malote_secrets::Detector;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct ReportedEvent {
    pub folder: PathBuf,
    pub agent: String,
    pub activity: RecordActivity,
    /// Whether it is the first of a reading from its transcript's start.
    #[serde(default)]
    pub is_beginning: bool,
    #[serde(skip)]
    pub is_from_transcript: bool,
    #[serde(skip)]
    pub visit: Option<FolderVisit>,
    /// The root of its folder's linked tree, once it is routed.
    #[serde(skip)]
    pub tree: Option<PathBuf>,
}

impl ReportedEvent {
    /// Whether one call can take both.
    pub(super) fn goes_with(&self, other: &Self) -> bool {
        let tree = self.tree.as_ref().unwrap_or(&self.folder);
        tree == other.tree.as_ref().unwrap_or(&other.folder)
            && self.agent == other.agent
            && self.activity.session == other.activity.session
    }

    /// Masks its texts. With no detector they are dropped, and the step is counted as such.
    pub(super) fn conceal(&mut self, detector: Option<&Detector>) {
        let activity = &mut self.activity;
        if let Some(detector) = detector {
            activity.mask(detector);
            for path in &mut activity.files {
                *path = detector.mask(path).into_owned();
            }
            return;
        }
        let parts = [
            activity.text.take().is_some(),
            activity.ran.take().is_some(),
            activity.plan.take().is_some(),
            activity.delegation.take().is_some(),
            !std::mem::take(&mut activity.answers).is_empty(),
            !std::mem::take(&mut activity.files).is_empty(),
        ];
        activity.dropped += u64::from(parts.contains(&true));
    }

    /// `agent` is the name that the person gave, if any.
    pub(super) fn of(event: SessionEvent, agent: Option<&str>) -> Self {
        let Step { moment, text, files, ran, plan, visit, answers, delegation, quota } = event.step;
        let activity = RecordActivity {
            client: event.client,
            session: event.session,
            subagent: event.subagent,
            event_id: event.id,
            answers,
            delegation,
            quota,
            at: event.at,
            branch: event.branch,
            moment,
            is_resumed: event.is_resumed,
            text: text.filter(|text| text != OPENING),
            files,
            ran,
            plan,
            context_tokens: event.context_tokens,
            listening: event.is_listening,
            ..RecordActivity::default()
        };
        let agent = agent.filter(|name| !name.trim().is_empty()).map_or(event.agent, Into::into);
        Self { folder: event.folder, agent, activity, visit, ..Self::default() }
    }
}
