//! What agents say of themselves. It is in the common space, and the last word stands.

use malote_api::{
    Result,
    input::{MAX_NAME, clean_name},
    memory::agents::{Agent, AgentProfile, AgentRegister, ListAgents},
    page::ListPage,
};
use malote_base::say;
use malote_store::{Applied, Entry, Fact, Projection, Prose, RecordId, SpaceId, Table, Timestamp};
use serde::{Deserialize, Serialize};

use super::shapes::required;
use crate::{Context, Writing, context::ERASED};

/// By key and order.
const REGISTRATIONS: Table<(Timestamp, Prose<AgentProfile>)> = Table::new("agent.registrations");
/// By key.
pub const KEYS: Table<String> = Table::new("agent.keys");

#[derive(Serialize, Deserialize)]
struct Registered {
    key: String,
    profile: Prose<AgentProfile>,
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
    let profile = context
        .read_or(profile, || AgentProfile { name: ERASED.into(), ..AgentProfile::default() })?;
    Ok(Some(Agent { id: id_of(key), key: key.to_owned(), profile, created_at, updated_at }))
}

pub(crate) fn registered_agents(context: &Context<'_>) -> Result<Vec<String>> {
    Ok(context.view.of(SpaceId::COMMON).scan(KEYS, ()).all()?)
}

pub fn agent_register(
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

pub fn show(context: &Context<'_>, key: String) -> Result<Agent> {
    required(get(context, &key))
}

pub fn list_agents(context: &Context<'_>, input: ListAgents) -> Result<ListPage<Agent>> {
    let keys = registered_agents(context)?;
    input.paging.page_in_order(context, keys, |key| show(context, key))
}
