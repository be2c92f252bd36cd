//! Asking at a terminal which session, and which client.

use malote_agents::{AgentClient, clients};
use malote_api::{Code, OpError};

use super::candidates::Candidate;
use crate::{clients::listed, outcome::Result, render::line};

fn pick(question: &str, items: &[String], default: usize) -> Result<usize> {
    // The picker writes to the terminal itself, and counts on each item taking one row.
    let (_, columns) = dialoguer::console::Term::stderr().size();
    let fitted = |item: &String| {
        let room = usize::from(columns).saturating_sub(3).max(10);
        dialoguer::console::truncate_str(&line(item), room, "…").into_owned()
    };
    let select = dialoguer::Select::new().with_prompt(question).default(default).report(false);
    select.items(items.iter().map(fitted)).interact_opt().ok().flatten().ok_or_else(|| {
        OpError::new(Code::Cancelled, "nothing was done", "Run it again to be asked again.")
    })
}

/// The first is the likeliest.
pub fn session(rivals: &[&Candidate]) -> Result<usize> {
    let item = |it: &&Candidate| match &it.why_not {
        Some(why) => format!("({why}) {}", it.describe()),
        None => it.describe(),
    };
    pick("Which session goes on?", &Vec::from_iter(rivals.iter().map(item)), 0)
}

/// `stopped` is the agent whose work it is, which is offered last.
pub fn client(stopped: Option<&str>) -> Result<&'static dyn AgentClient> {
    let has_program =
        |it: &&dyn AgentClient| it.program().is_some_and(|it| which::which(it).is_ok());
    let mut installed: Vec<_> = clients::all().filter(has_program).collect();
    installed.sort_by_key(|client| (client.is_editor(), Some(client.agent_name()) == stopped));
    if installed.is_empty() {
        let names = listed(clients::with_hooks(), "or");
        let hint = format!("Nothing was changed. Install {names}, or add --no-open.");
        return Err(OpError::new(Code::ClientMissing, "no client is on PATH", hint));
    }
    let titles: Vec<_> = installed.iter().map(|client| client.title().to_owned()).collect();
    Ok(installed[pick("Which client takes over?", &titles, 0)?])
}
