//! Recording all that is left of a transcript, with no hook's time limit.

use std::{
    io,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use malote_agents::{
    hooks::{HookMoment, SessionEvent, Step},
    transcripts::{Portion, Transcript},
};
use malote_api::{Code, Home, OpError};
use malote_base::Timestamp;
use serde::{Deserialize, Serialize};

pub use super::ledger::ReadAhead;
use super::{
    delivery::Courier,
    ledger::{Ledger, Progress},
    route::Router,
};

/// What is read is in memory until the node has it.
const PORTION: Portion = Portion { bytes: 32 << 20, until: None };
const PEEK: Portion = Portion { bytes: 1 << 20, until: None };
const LOCK_PATIENCE: Duration = Duration::from_secs(60);

/// How a session was closed, which its transcript does not tell.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Closing {
    pub moment: HookMoment,
    pub at: Timestamp,
    /// If so, it is said again only after further steps.
    pub is_recorded: bool,
}

#[derive(Default)]
pub struct RecordedRest {
    pub refusals: Vec<OpError>,
    /// Where its last step went.
    pub work_tree: Option<PathBuf>,
}

/// Whether a transcript may have steps that were never read.
pub fn has_unread(home: &Home, transcript: &Transcript) -> bool {
    let Some(mut progress) = Progress::peek(home, transcript) else { return true };
    let mut fresh = Vec::new();
    let reading = progress.read(home, transcript, PEEK, &mut fresh);
    reading.is_ok_and(|it| it.has_more)
        || fresh.iter().any(|it| it.step.moment != HookMoment::Quota)
}

fn unusable(transcript: &Transcript, error: io::Error) -> OpError {
    let message = format!("{} could not be recorded: {error}", transcript.path.display());
    OpError::new(Code::FileUnusable, message, "Run it again; what was recorded stays.")
}

impl Closing {
    fn event(self, transcript: &Transcript) -> SessionEvent {
        SessionEvent {
            client: transcript.client.name().to_owned(),
            agent: transcript.client.agent_name().to_owned(),
            folder: transcript.folder.clone(),
            session: transcript.session.clone(),
            at: Some(self.at),
            step: Step { moment: self.moment, ..Step::default() },
            ..SessionEvent::default()
        }
    }
}

/// `agent` is the name to record it under, if not its client's. `began_in` takes the steps from
/// outside any linked folder, if the person asked for this session; a hook records none of those.
pub async fn record(
    home: &Home,
    transcript: &Transcript,
    agent: Option<&str>,
    closing: Option<Closing>,
    mut ahead: Option<ReadAhead>,
    began_in: Option<&Path>,
) -> Result<RecordedRest, OpError> {
    let failed = |error| unusable(transcript, error);
    let mut courier = Courier::new(home);
    let mut recorded = RecordedRest::default();
    let mut has_steps = false;
    loop {
        let ledger =
            Ledger::open(home, transcript, Instant::now() + LOCK_PATIENCE).map_err(failed)?;
        let mut ledger =
            ledger.ok_or_else(|| failed(io::Error::other("another process reads it")))?;
        let progress = &mut ledger.progress;
        let mut fresh = Vec::new();
        if let Some(ahead) = ahead.take() {
            progress.adopt(home, transcript, ahead, &mut fresh);
        }
        let reading = progress.read(home, transcript, PORTION, &mut fresh).map_err(failed)?;
        has_steps |= !fresh.is_empty();
        let is_due = |closing: &Closing| {
            let has_gone_on = closing.is_recorded && progress.hooked_at > Some(closing.at);
            !reading.has_more && (has_steps || !closing.is_recorded) && !has_gone_on
        };
        fresh.extend(closing.filter(is_due).map(|closing| closing.event(transcript)));

        let mut router = Router::new(home, transcript.client.name(), &transcript.session, None);
        router.began_in = began_in;
        progress.report(fresh, agent).into_iter().for_each(|event| router.add(event));
        let mut events = router.finish();
        recorded.work_tree = events.back().map(|it| it.folder.clone()).or(recorded.work_tree);
        courier.deliver(&mut events).await?;
        ledger.save().map_err(failed)?;
        if !reading.has_more {
            return Ok(RecordedRest { refusals: courier.refusals, ..recorded });
        }
    }
}
