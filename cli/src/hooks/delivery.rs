//! Giving events to the node, in as few calls as will take them.

use std::{
    collections::{BTreeMap, VecDeque},
    path::{Path, PathBuf},
};

use malote_api::{
    Client, Code, Home, MAX_REQUEST_BYTES, Op, OpError, Profile, Reply,
    work::activity::{HookReaction, RecordSession},
};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::{event::ReportedEvent, spool};

const MOST_STEPS: usize = 400;
/// Clients cut a longer text.
const MOST_CONTEXT_BYTES: usize = 9900;

pub struct Courier {
    home: Home,
    clients: BTreeMap<PathBuf, Client>,
    /// The node's answer to the last event, as the agent is to read it.
    pub told: String,
    /// Why it would not take some steps, which no later try would change.
    pub refusals: Vec<OpError>,
}

/// A [`RecordSession`] whose steps are JSON already, as they had to be for measuring.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Call {
    steps: Vec<Box<RawValue>>,
    from_start: bool,
}

impl Call {
    /// With as many of the first events as go together, up to `most`.
    fn of(events: &VecDeque<ReportedEvent>, most: usize) -> serde_json::Result<Self> {
        let mut steps = Vec::new();
        let mut bytes = 0;
        for event in events.iter().take(most).take_while(|it| it.goes_with(&events[0])) {
            let step = to_raw_value(&event.activity)?;
            bytes += step.get().len() + 1;
            if bytes >= MAX_REQUEST_BYTES / 2 && !steps.is_empty() {
                break;
            }
            steps.push(step);
        }
        Ok(Self { steps, from_start: events[0].is_beginning })
    }
}

impl Courier {
    pub fn new(home: &Home) -> Self {
        let clients = BTreeMap::new();
        Self { home: home.clone(), clients, told: String::new(), refusals: Vec::new() }
    }

    pub fn client(&mut self, folder: &Path) -> &Client {
        let connect = || Client::for_command(self.home.clone(), folder, Profile::Core);
        self.clients.entry(folder.to_owned()).or_insert_with(connect)
    }

    /// Takes each event out once the node has it. It stops at an error that may pass.
    pub async fn deliver(&mut self, events: &mut VecDeque<ReportedEvent>) -> Result<(), OpError> {
        let mut singly = 0_usize;
        while !events.is_empty() {
            let most = if singly > 0 { 1 } else { MOST_STEPS };
            singly = singly.saturating_sub(1);
            let call = Call::of(events, most).map_err(OpError::internal)?;
            let count = call.steps.len();
            let last = &events[count - 1];
            let Reply { result, notes } =
                self.client(&last.folder).call(&last.agent, RecordSession::NAME, &call).await;
            match result {
                Ok(reaction) => {
                    self.told =
                        wording(serde_json::from_value(reaction).unwrap_or_default(), &notes)
                }
                Err(error) if spool::is_passing(&error) => return Err(error),
                // One bad step must cost no other.
                Err(error)
                    if count > 1
                        && matches!(error.code, Code::InvalidInput | Code::CorruptedText) =>
                {
                    singly = count;
                    continue;
                }
                Err(error) => {
                    self.told = wording(HookReaction::default(), &notes);
                    self.refusals.extend(std::iter::repeat_n(error, count));
                }
            }
            events.drain(..count);
        }
        Ok(())
    }
}

fn wording(reaction: HookReaction, notes: &[String]) -> String {
    let context = reaction.context.unwrap_or_default();
    let untold = notes.iter().filter(|note| !context.contains(note.as_str()));
    let mut parts: Vec<_> = untold.map(|note| format!("Malote: {note}")).collect();
    while !parts.is_empty()
        && parts.iter().map(|part| part.len() + 1).sum::<usize>() + context.len()
            > MOST_CONTEXT_BYTES
    {
        parts.pop();
    }
    parts.extend((!context.is_empty()).then_some(context));
    parts.join("\n")
}
