//! `malote hook`, which clients run as their agent works.
//!
//! Invariant: whatever happens, it exits with 0 within two seconds, and prints either nothing or
//! one JSON value for the client. Outside a linked project it touches nothing.

mod event;
mod json_file;
pub mod outbox;
mod route;
pub mod spool;

use std::{
    collections::VecDeque,
    io,
    io::Read,
    panic, process, thread,
    time::{Duration, Instant},
};

use event::ReportedEvent;
use malote_agents::hooks::Hook;
use malote_api::{Client, Code, Home, Profile, devices::SyncNow, work::activity::HookMoment};
use malote_base::{BestEffort, Timestamp};
use malote_worktree::Workplace;
use tokio::time::{timeout, timeout_at};

use crate::outcome::out_verbatim;

const LIFETIME: Duration = Duration::from_millis(1800);
/// Leaves the time to put the event in the spool.
const NODE_PATIENCE: Duration = Duration::from_millis(1400);
/// By when the env files must have been read, for the spool to be written in time.
const SPOOL_PATIENCE: Duration = Duration::from_millis(1700);
/// For a node that has just started to hear from its peers.
const SYNC_PATIENCE: Duration = Duration::from_millis(800);
/// A session that starts needs its brief more than the rest of a long spool.
const BACKLOG_PATIENCE: Duration = Duration::from_millis(700);
const LONGEST_PAYLOAD: u64 = 64 << 20;
/// Clients cut a longer text.
const MOST_CONTEXT_BYTES: usize = 9900;
const DAMAGED: &str = "Malote has no brief, as its store is damaged. Tell the person to run \
                       `malote repair`. Until then, this work waits on this machine.";

pub fn run(client: &str, event: &str, agent: Option<String>) {
    let started = Instant::now();
    let at = Timestamp::now();
    thread::spawn(|| {
        thread::sleep(LIFETIME);
        process::exit(0);
    });
    panic::set_hook(Box::new(|_| process::exit(0)));
    let mut bytes = Vec::new();
    io::stdin().take(LONGEST_PAYLOAD).read_to_end(&mut bytes).best_effort();
    let Some(hook) = Hook::parse(client, event, &bytes) else { return };
    let Some(mut parsed) = hook.read().map(ReportedEvent::from) else { return };
    let Ok(home) = Home::from_environment() else { return };
    let workplace = Workplace::of(&parsed.folder);
    parsed.agent = agent.filter(|name| !name.trim().is_empty()).unwrap_or(parsed.agent);
    let mut events = VecDeque::from(route::events(&home, &workplace, parsed));
    let Some(is_listening) = events.back().map(|event| event.activity.listening) else { return };

    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() else {
        return;
    };
    let reported = runtime.block_on(async {
        timeout_at((started + NODE_PATIENCE).into(), report(&home, &workplace, &mut events)).await
    });
    match reported.ok().flatten() {
        Some(context) if context.is_empty() || !is_listening => {}
        Some(context) => out_verbatim(hook.reply(&context)),
        None => events
            .into_iter()
            .for_each(|event| spool::keep(&home, event, at, started + SPOOL_PATIENCE)),
    }
    runtime.shutdown_background();
}

/// Takes each event out once the node has it. Returns what to tell the agent; none if any is left.
async fn report(
    home: &Home,
    workplace: &Workplace,
    events: &mut VecDeque<ReportedEvent>,
) -> Option<String> {
    let is_cold = !home.has_node();
    let last = events.back()?;
    let is_start = last.activity.moment == HookMoment::Start;
    if is_start {
        timeout(BACKLOG_PATIENCE, spool::deliver(home)).await.best_effort();
    } else if !spool::deliver(home).await {
        return None;
    }
    let own = Client::for_command(home.clone(), &workplace.folder, Profile::Core);
    if home.may_link(workplace) {
        outbox::deliver(home, workplace, &own, &last.agent).await;
    }
    if is_cold && is_start {
        let sync = async { own.call_typed(&last.agent, &SyncNow {}).await.result.best_effort() };
        timeout(SYNC_PATIENCE, sync).await.best_effort();
    }
    let mut told = String::new();
    while let Some(event) = events.front() {
        told =
            tell(&Client::for_command(home.clone(), &event.folder, Profile::Core), event).await?;
        events.pop_front();
    }
    Some(told)
}

/// The node's answer, as the agent is to read it; none if it has not taken the event.
async fn tell(client: &Client, event: &ReportedEvent) -> Option<String> {
    let reply = client.call_typed(&event.agent, &event.activity).await;
    let reaction = match reply.result {
        // Nobody else may see the error before the next limit.
        Err(error)
            if error.code == Code::DamagedData && event.activity.moment == HookMoment::Start =>
        {
            return Some(DAMAGED.to_owned());
        }
        Err(error) if spool::is_passing(&error) => return None,
        result => result.unwrap_or_default(),
    };
    let context = reaction.context.as_deref().unwrap_or_default();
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
