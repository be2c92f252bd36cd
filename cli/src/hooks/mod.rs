//! `malote hook`, which clients run as their agent works.
//!
//! Invariant: whatever happens, it exits with 0 within two seconds, and prints either nothing or
//! one JSON value for the client. Outside a linked project it touches nothing.
//!
//! A hook reads what is `new` in its transcript, as the session's `ledger` tells. Those events and
//! its own take the `route` to their work trees, and go by `delivery` to the node, or else to the
//! `spool`. A `follower` records the `rest` that it had no time for.

mod delivery;
mod event;
pub mod follower;
mod json_file;
mod ledger;
mod new;
pub mod outbox;
pub mod rest;
mod route;
mod session_files;
pub mod spool;
pub mod status_line;

use std::{
    cell::LazyCell,
    collections::VecDeque,
    io,
    io::Read,
    panic, process, thread,
    time::{Duration, Instant},
};

use delivery::Courier;
use event::ReportedEvent;
use malote_agents::hooks::Hook;
use malote_api::{Code, Home, devices::SyncNow, work::activity::HookMoment};
use malote_base::{BestEffort, Timestamp};
use malote_worktree::Workplace;
use new::Gathered;
use route::Router;
use tokio::time::{timeout, timeout_at};

use crate::outcome::out_verbatim;

const LIFETIME: Duration = Duration::from_millis(1800);
/// Leaves the time to put the events in the spool.
const NODE_PATIENCE: Duration = Duration::from_millis(1400);
/// By when the env files must have been read, for the spool to be written in time.
const SPOOL_PATIENCE: Duration = Duration::from_millis(1650);
/// So long a hook works through a backlog itself. Codex kills its last hook after a second.
const CATCHING_UP: Duration = Duration::from_millis(600);
/// For all the slow looks at the disk that routing takes.
const ROUTE_PATIENCE: Duration = Duration::from_millis(400);
/// For a node that has just started to hear from its peers.
const SYNC_PATIENCE: Duration = Duration::from_millis(800);
/// A session that starts needs its brief more than the rest of a long spool.
const BACKLOG_PATIENCE: Duration = Duration::from_millis(700);
const LONGEST_PAYLOAD: u64 = 64 << 20;
const DAMAGED: &str = "Malote has no brief, as its store is damaged. Tell the person to run \
                       `malote repair`. Until then, this work waits on this machine.";

fn runtime() -> Option<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().ok()
}

pub fn run(client: &str, event: &str, agent: Option<&str>) {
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
    let Some(own) = hook.read() else { return };
    let Ok(home) = Home::from_environment() else { return };
    let workplace = Workplace::of(&own.folder);
    let transcript = hook.transcript().filter(|_| home.linked_tree(&own.folder).is_some());
    let client = own.client.clone();
    let session = own.session.clone();
    let runtime = LazyCell::new(runtime);
    let mut own = Some(own);
    let mut is_heard = true;
    while let Some(event) = own.take() {
        let may_read_on = is_heard && started.elapsed() < CATCHING_UP;
        let mut gathered = Gathered::with(&home, event, transcript.clone(), agent, at, may_read_on);
        own = gathered.waiting.take();
        let deadline = Instant::now() + ROUTE_PATIENCE;
        let mut router = Router::new(&home, &client, &session, Some(deadline));
        gathered.events.drain(..).for_each(|event| router.add(event));
        let mut events = router.finish();
        if let Some(last) = events.back()
            && let Some(runtime) = &*runtime
        {
            let is_listening = last.activity.listening;
            let reporting = report(&home, &workplace, &mut events);
            let told = runtime
                .block_on(async { timeout_at((started + NODE_PATIENCE).into(), reporting).await });
            if let Some(context) = told.ok().filter(|context| is_listening && !context.is_empty()) {
                out_verbatim(hook.reply(&context));
            }
        }
        is_heard = events.is_empty();
        // On a full disk the bookmark stays, and a later hook reads those steps again.
        if spool::keep(&home, events, at, started + SPOOL_PATIENCE).is_ok() {
            gathered.finish(agent);
        }
    }
    // Dropping it would wait for a node that is slow to start.
    std::mem::forget(runtime);
}

/// Takes each event out once the node has it. Returns what to tell the agent.
async fn report(
    home: &Home,
    workplace: &Workplace,
    events: &mut VecDeque<ReportedEvent>,
) -> String {
    let Some(last) = events.back() else { return String::new() };
    let agent = last.agent.clone();
    let is_start = last.activity.moment == HookMoment::Start && last.activity.listening;
    let is_cold_start = is_start && !home.has_node();
    let is_in_order = if is_start {
        timeout(BACKLOG_PATIENCE, spool::deliver(home)).await.unwrap_or(false)
    } else {
        spool::deliver(home).await
    };
    let mut only_start = VecDeque::new();
    let events = match (is_in_order, is_start) {
        (true, _) => events,
        (false, false) => return String::new(),
        (false, true) => {
            only_start.extend(events.pop_back());
            &mut only_start
        }
    };
    let mut courier = Courier::new(home);
    let own = courier.client(&workplace.folder);
    if home.may_link(workplace) {
        outbox::deliver(home, workplace, own, &agent).await;
    }
    if is_cold_start {
        let sync = async { own.call_typed(&agent, &SyncNow {}).await.result.best_effort() };
        timeout(SYNC_PATIENCE, sync).await.best_effort();
    }
    match courier.deliver(events).await {
        Ok(()) => courier.told,
        // Nobody else may see the error before the next limit.
        Err(error) if is_start && error.code == Code::DamagedData => DAMAGED.to_owned(),
        Err(_) => String::new(),
    }
}
