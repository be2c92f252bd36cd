//! `malote status-line`, which stands before the user's own command and copies its input to that.
//!
//! It never waits for the node. A quota that has changed goes to the spool, from which the
//! session's next hook delivers it.

use std::{
    io::{self, Read, Write},
    panic, process,
    time::Instant,
};

use malote_agents::hooks::Hook;
use malote_api::Home;
use malote_base::{BestEffort, Timestamp, platform::process::send_output_to_errors};

use super::{event::ReportedEvent, json_file, route::Router, session_files, spool};

pub fn run(client: &str, agent: Option<&str>) {
    panic::set_hook(Box::new(|_| process::exit(0)));
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input).best_effort();
    io::stdout().write_all(&input).and_then(|()| io::stdout().flush()).best_effort();
    send_output_to_errors();
    report(client, agent, &input);
}

fn report(client: &str, agent: Option<&str>, input: &[u8]) -> Option<()> {
    let event = Hook::parse(client, "", input)?.read_quota()?;
    let home = Home::from_environment().ok()?;
    home.linked_tree(&event.folder)?;
    let file = session_files::file(&home, &event.client, &event.session, "quota");
    let quota = event.step.quota;
    if json_file::read(&file) == quota {
        return None;
    }
    let mut router = Router::new(&home, &event.client, &event.session, Some(Instant::now()));
    router.add(ReportedEvent::of(event, agent));
    spool::keep(&home, router.finish(), Timestamp::now(), Instant::now()).ok()?;
    json_file::write(&file, &quota).ok()
}
