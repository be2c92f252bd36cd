//! `malote hook`, which clients run as their agent works.
//!
//! Invariant: whatever happens, it exits with 0 within two seconds, and prints either nothing or
//! one JSON value for the client. Outside a linked project it touches nothing.

pub mod outbox;
mod payload;
pub mod spool;
mod tools;
mod transcript;

use std::{
    io::{self, Read},
    panic, process, thread,
    time::{Duration, Instant},
};

use malote_node::{Client, Home, Moment, Profile, Workplace};
use serde_json::{Value, json};
use tokio::time::{timeout, timeout_at};

use crate::outcome::out_verbatim;
use payload::Event;
pub use payload::{agent_of, tail};

const LIFETIME: Duration = Duration::from_millis(1800);
/// Leaves the time to put the event in the spool.
const NODE_PATIENCE: Duration = Duration::from_millis(1400);
/// By when the env files must have been read, for the spool to be written in time.
const SPOOL_PATIENCE: Duration = Duration::from_millis(1700);
/// For a node that has just started to hear from its peers.
const SYNC_PATIENCE: Duration = Duration::from_millis(800);
const LONGEST_PAYLOAD: u64 = 64 << 20;
/// Clients cut a longer text.
const MOST_CONTEXT_BYTES: usize = 9900;

pub fn run(client: &str, event: &str, agent: Option<String>) {
    let started = Instant::now();
    thread::spawn(|| {
        thread::sleep(LIFETIME);
        process::exit(0);
    });
    panic::set_hook(Box::new(|_| process::exit(0)));
    let mut bytes = Vec::new();
    let _ = io::stdin().take(LONGEST_PAYLOAD).read_to_end(&mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    // JavaScript writes half an emoji as an escape that stands for no character.
    let payload = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .or_else(|_| serde_json::from_str(&text.replace("\\ud", "\\ue")));
    let (Ok(payload), Ok(home)) = (payload, Home::from_environment()) else { return };
    let Some(mut parsed) = payload::read(client, event, &payload) else { return };
    let workplace = Workplace::of(&parsed.folder);
    if !home.may_link(&workplace) {
        return;
    }
    parsed.agent = agent.filter(|name| !name.trim().is_empty()).unwrap_or(parsed.agent);

    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() else {
        return;
    };
    let reported = runtime.block_on(async {
        timeout_at((started + NODE_PATIENCE).into(), report(&home, &workplace, &parsed)).await
    });
    match reported.ok().flatten() {
        Some(context) if context.is_empty() || !parsed.activity.listening => {}
        Some(context) if payload["cursor_version"].is_string() => {
            out_verbatim(json!({ "additional_context": context }))
        }
        Some(context) => out_verbatim(
            json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": context } }),
        ),
        None => spool::keep(&home, &workplace, parsed, started + SPOOL_PATIENCE),
    }
    runtime.shutdown_background();
}

/// What to tell the agent; none if the node has not taken the event.
async fn report(home: &Home, workplace: &Workplace, event: &Event) -> Option<String> {
    let (is_cold, client) =
        (!home.has_node(), Client::for_command(home.clone(), &event.folder, Profile::Core));
    spool::deliver(home).await;
    outbox::deliver(home, workplace, &client, &event.agent).await;
    if is_cold && event.activity.moment == Moment::Start {
        let _ = timeout(SYNC_PATIENCE, client.call(&event.agent, "sync_now", &json!({}))).await;
    }
    let reply = client.call(&event.agent, "record_activity", &json!(event.activity)).await;
    let reaction = match reply.result {
        Err(error) if spool::is_passing(&error) => return None,
        result => result.unwrap_or(Value::Null),
    };
    let context = reaction["context"].as_str().unwrap_or_default();
    let mut parts = Vec::from_iter(
        reply
            .notes
            .iter()
            .filter(|note| !context.contains(note.as_str()))
            .map(|note| format!("Malote: {note}")),
    );
    while !parts.is_empty()
        && parts.iter().map(|part| part.len() + 1).sum::<usize>() + context.len()
            > MOST_CONTEXT_BYTES
    {
        parts.pop();
    }
    parts.extend((!context.is_empty()).then(|| context.to_owned()));
    Some(parts.join("\n"))
}
