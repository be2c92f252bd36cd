use std::{io, process::ExitCode};

use clap::Subcommand;
use malote_node::Home;
use serde_json::json;

use crate::{
    outcome::{Outcome, Result, aside, out_verbatim, shown},
    session::Session,
};

#[derive(Subcommand)]
pub enum Node {
    /// Run the node in front, until Ctrl-C
    Run {
        /// How a client starts it: in a session of its own, reporting on standard output.
        #[arg(long, hide = true)]
        detached: bool,
    },
    /// Start the node in the background, unless it is running
    Start,
    /// Stop the node, and return once it has exited
    Stop,
}

pub fn run_in_front(detached: bool) -> Result {
    let (home, pid) = (Home::from_environment()?, std::process::id());
    if !detached {
        malote_node::run_node(&home, || {
            aside(format_args!("The node is running, with pid {pid}. Stop it with Ctrl-C."))
        })?;
        return shown(json!({ "running": false, "pid": pid }), "The node has stopped.");
    }
    // The signals that end the client that started it must not reach the node.
    let _ = rustix::process::setsid();
    let ran = malote_node::run_node(&home, || {
        out_verbatim("");
        // Nobody reads that pipe any more, and Automerge prints when a change is damaged.
        let _ = rustix::stdio::dup2_stdout(io::stderr());
    });
    if let Err(error) = &ran {
        out_verbatim(json!(error));
    }
    Ok(Outcome::Printed(if ran.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }))
}

pub async fn start(session: &Session) -> Result {
    let pid = session.call("get_status", json!({})).await?["pid"].take();
    shown(json!({ "running": true, "pid": pid }), format!("The node is running, with pid {pid}."))
}

pub async fn stop(session: &Session) -> Result {
    let pid = malote_node::stop_node(&session.home).await?;
    shown(
        json!({ "running": false, "pid": pid }),
        if pid.is_some() { "The node has stopped." } else { "No node was running." },
    )
}
