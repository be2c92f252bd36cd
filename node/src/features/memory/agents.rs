//! What agents say of themselves. It is in the common space, and the last word stands.

use malote_store::{Applied, Entry, Fact, Projection, Prose, RecordId, SpaceId, Table, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{records::Object, shapes::required};
use crate::{
    context::{Context, ERASED, Writing},
    error::Result,
    input::{MAX_NAME, clean_name},
    language::say,
    page::{Page, Paging},
};

/// By key and order.
const REGISTRATIONS: Table<(Timestamp, Prose<Profile>)> = Table::new("agent.registrations");
/// By key.
const KEYS: Table<String> = Table::new("agent.keys");

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Profile {
    name: String,
    role: String,
    provider: Option<String>,
    model: Option<String>,
    #[serde(default)]
    capabilities: Vec<String>,
    #[serde(default)]
    metadata: Object,
}

#[derive(Serialize, Deserialize)]
struct Registered {
    key: String,
    profile: Prose<Profile>,
}

impl Fact for Registered {
    const KIND: &'static str = "agent.registered";
}

pub(super) fn fold(state: &mut Projection<'_>, applied: &Applied<'_>) {
    for Registered { key, profile } in applied.entry.facts() {
        state.put(REGISTRATIONS, (&key, applied.origin.order), &(applied.origin.time, profile));
        state.put(KEYS, &key, &key);
    }
}

pub(super) fn describe(context: &Context<'_>, entry: &Entry) -> Option<String> {
    let Registered { key, .. } = entry.facts().next()?;
    Some(say!(context.language, "registered the agent {key}", "registrou o agente {key}"))
}

/// Describe an agent, for all projects. No other tool needs that; the same key replaces it.
#[derive(Deserialize, JsonSchema)]
pub(super) struct AgentRegister {
    key: String,
    #[serde(flatten)]
    profile: Profile,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Agent {
    id: RecordId,
    key: String,
    #[serde(flatten)]
    profile: Profile,
    created_at: Timestamp,
    updated_at: Timestamp,
}

fn id_of(key: &str) -> RecordId {
    RecordId::derived("agent", &key)
}

fn get(context: &Context<'_>, key: &str) -> Result<Option<Agent>> {
    let context = context.in_project(SpaceId::COMMON);
    let scan = || context.view.scan(REGISTRATIONS, key);
    let Some(((created_at, _), (updated_at, profile))) =
        scan().first()?.zip(scan().backwards().first()?)
    else {
        return Ok(None);
    };
    let profile =
        context.read_or(profile, || Profile { name: ERASED.into(), ..Profile::default() })?;
    Ok(Some(Agent { id: id_of(key), key: key.to_owned(), profile, created_at, updated_at }))
}

pub(super) fn is_registered(context: &Context<'_>, key: &str) -> Result<bool> {
    Ok(context.view.of(SpaceId::COMMON).get(KEYS, key)?.is_some())
}

pub(crate) fn registered_agents(context: &Context<'_>) -> Result<Vec<String>> {
    Ok(context.view.of(SpaceId::COMMON).scan(KEYS, ()).all()?)
}

pub(super) fn agent_register(
    context: &Context<'_>,
    writing: &mut Writing,
    input: AgentRegister,
) -> Result<String> {
    let key = clean_name(&input.key, "key", MAX_NAME)?;
    writing.space = SpaceId::COMMON;
    if get(context, &key)?.is_none_or(|known| known.profile != input.profile) {
        let profile = writing.text(id_of(&key), &input.profile);
        writing.fact(&Registered { key: key.clone(), profile });
    }
    Ok(key)
}

pub(super) fn show(context: &Context<'_>, key: String) -> Result<Agent> {
    required(get(context, &key))
}

/// List the agents that were registered, by key.
#[derive(Deserialize, JsonSchema)]
pub(super) struct ListAgents {
    #[serde(flatten)]
    paging: Paging,
}

pub(super) fn list_agents(context: &Context<'_>, input: ListAgents) -> Result<Page<Agent>> {
    let keys = registered_agents(context)?;
    input.paging.page_in_order(context, keys, |key| show(context, key))
}
