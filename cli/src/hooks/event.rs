//! A hook's event, as it is routed, spooled and given to the node.

use std::path::PathBuf;

use malote_agents::hooks::{FolderVisit, SessionEvent, Step};
use malote_api::work::activity::RecordActivity;
use malote_secrets::Detector;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct ReportedEvent {
    pub folder: PathBuf,
    pub agent: String,
    pub activity: RecordActivity,
    #[serde(skip)]
    pub visit: Option<FolderVisit>,
}

impl ReportedEvent {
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
            activity.delegation.take().is_some(),
            !std::mem::take(&mut activity.answers).is_empty(),
            !std::mem::take(&mut activity.files).is_empty(),
        ];
        activity.dropped += u64::from(parts.contains(&true));
    }
}

impl From<SessionEvent> for ReportedEvent {
    fn from(event: SessionEvent) -> Self {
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
            text,
            files,
            ran,
            plan,
            context_tokens: event.context_tokens,
            listening: event.is_listening,
            ..RecordActivity::default()
        };
        Self { folder: event.folder, agent: event.agent, activity, visit }
    }
}
