//! Which context each agent was served.

use malote_store::{RecordId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    page::{ListPage, Paging},
};

/// A next step, a plan, a decision or a blocker, named by where it stands and not by its words.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece(pub u32);

impl Piece {
    fn new(cause: &impl Serialize) -> Self {
        let [a, b, c, d, ..] = RecordId::derived("piece", cause).0;
        Self(u32::from_le_bytes([a, b, c, d]))
    }

    pub fn next_step(checkpoint: RecordId) -> Self {
        Self::new(&("next", checkpoint))
    }

    pub fn plan(made: Timestamp) -> Self {
        Self::new(&("plan", made))
    }

    pub fn decision(checkpoint: RecordId, position: usize) -> Self {
        Self::new(&("decision", checkpoint, position))
    }

    pub fn blocker(checkpoint: RecordId, position: usize) -> Self {
        Self::new(&("blocker", checkpoint, position))
    }

    /// A decision or a blocker that is a record of its own.
    pub fn record(id: RecordId) -> Self {
        Self::new(&id)
    }
}

/// The pieces that a brief held.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Carried {
    pub whole: Vec<Piece>,
    pub cut: Vec<Piece>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServedContext {
    pub number: u64,
    pub agent: String,
    /// The operation, or `hook`.
    pub by: String,
    /// The project's revision, plus one.
    pub context_sequence: u64,
    /// How many entries this device held.
    pub entries: u64,
    pub task_id: Option<RecordId>,
    pub checkpoint_id: Option<RecordId>,
    pub characters: usize,
    pub blake3: String,
    pub served_at: Timestamp,
    /// None for an envelope, and in what callers are shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub carried: Option<Carried>,
}

/// List which context each agent was served on this device, newest first: every brief, envelope
/// and handoff, with the project's state at that moment.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListServedContext {
    /// Only what this agent was served.
    pub served_to: Option<String>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Op for ListServedContext {
    const NAME: &str = "list_served_context";
    type Output = ListPage<ServedContext>;
}
