//! Which context each agent was served. The record is this device's own, and holds no text.

use malote_store::{Local, RecordId, Table, Timestamp, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::checkpoints;
use crate::{
    Operation,
    context::Context,
    error::Result,
    page::{Page, Paging},
};

/// By number.
const SERVED: Table<Served, Local> = Table::new("context.served");
/// For each project.
const KEPT: u64 = 10_000;

pub(super) fn operations() -> Vec<Operation> {
    vec![Operation::read("list_served_context", list_served_context)]
}

/// A next step, a plan, a decision or a blocker, named by where it stands and not by its words.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Piece(u32);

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
pub(crate) struct Carried {
    pub whole: Vec<Piece>,
    pub cut: Vec<Piece>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Served {
    number: u64,
    pub agent: String,
    /// The operation, or `hook`.
    by: String,
    /// The project's revision, plus one.
    context_sequence: u64,
    /// How many entries this device held.
    entries: u64,
    task_id: Option<RecordId>,
    checkpoint_id: Option<RecordId>,
    pub characters: usize,
    blake3: String,
    pub served_at: Timestamp,
    /// None for an envelope, and in what callers are shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub carried: Option<Carried>,
}

pub(crate) fn note(
    context: &Context<'_>,
    by: &str,
    text: &str,
    carried: Option<Carried>,
    task_id: Option<RecordId>,
    checkpoint_id: Option<RecordId>,
) -> Result<()> {
    let (view, project) = (context.view, context.view.space());
    let served = Served {
        number: view.scan(SERVED, ()).backwards().first()?.map_or(1, |last| last.number + 1),
        agent: context.agent.to_owned(),
        by: by.to_owned(),
        context_sequence: checkpoints::revision(view)? + 1,
        entries: view.held()?.entries(),
        task_id,
        checkpoint_id,
        characters: text.chars().count(),
        blake3: blake3::hash(text.as_bytes()).to_string(),
        served_at: context.now,
        carried,
    };
    context.afterwards(move |machine| {
        machine.defer(|draft| {
            draft.put_local(project, SERVED, served.number, &served);
            served
                .number
                .checked_sub(KEPT)
                .inspect(|&old| draft.remove_local(project, SERVED, old));
        });
        Ok(())
    });
    Ok(())
}

/// Oldest first.
pub(crate) fn briefs(view: View<'_>) -> Result<Vec<Served>> {
    let mut all = view.scan(SERVED, ()).all()?;
    all.retain(|served| served.carried.is_some());
    Ok(all)
}

/// List which context each agent was served on this device, newest first: every brief, envelope
/// and handoff, with the project's state at that moment.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ListServedContext {
    /// Only what this agent was served.
    served_to: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

fn list_served_context(
    context: &Context<'_>,
    ListServedContext { served_to, paging }: ListServedContext,
) -> Result<Page<Served>> {
    let is_wanted = |served: &Served| served_to.as_ref().is_none_or(|agent| served.agent == *agent);
    let total = context.view.scan(SERVED, ()).all()?.into_iter().filter(is_wanted).count();
    let rows =
        context.view.scan(SERVED, ()).backwards().after(paging.after()?.as_deref()).rows()?;
    paging.page(
        context,
        total as u64,
        rows.filter(|row| row.as_ref().map_or(true, |row| is_wanted(&row.value))),
        |served| Ok(Served { carried: None, ..served }),
    )
}
