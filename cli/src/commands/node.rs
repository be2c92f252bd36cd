use std::{
    env,
    process::{Command, ExitCode},
};

use clap::Subcommand;
use malote_api::{Home, OpError, devices::GetStatus};
use malote_base::platform::process;
use malote_doors::Ended;
use serde_json::json;

use crate::{
    outcome::{Outcome, Result, aside, out_verbatim, shown},
    session::Session,
};

#[derive(Subcommand)]
pub enum NodeCommand {
    /// Run the node in front, until Ctrl-C
    Run {
        /// How a client starts it: in a session of its own, reporting on standard output.
        #[arg(long, hide = true)]
        detached: bool,
        /// For a supervisor: take over from a node that is running, log to node.log, and stay when
        /// idle
        #[arg(long, conflicts_with = "detached")]
        service: bool,
    },
    /// Start the node in the background, unless it is running
    Start,
    /// Stop the node, and return once it has exited
    Stop,
}

/// Runs the node. After a restore this process begins anew, with nothing left of the old state.
fn serve(home: &Home, is_service: bool, ready: impl FnOnce()) -> Result<()> {
    // Read now: after an upgrade, the system reports this path as deleted.
    let program = env::current_exe().map_err(OpError::internal)?;
    let turn =
        is_service.then(|| super::runtime()?.block_on(malote_api::take_over(home))).transpose()?;
    let ready = || {
        drop(turn);
        crate::hooks::spool::watch(home.clone());
        ready();
    };
    match malote_doors::run_node(home, is_service, Box::new(ready))? {
        Ended::Stopped => Ok(()),
        Ended::ForRestart => Err(OpError::internal(process::restart(
            Command::new(program).args(env::args_os().skip(1)),
        ))),
    }
}

pub fn run_in_front(detached: bool, is_service: bool) -> Result {
    let home = Home::from_environment()?;
    let pid = std::process::id();
    if !detached {
        serve(&home, is_service, || {
            aside(format_args!("The node is running, with pid {pid}. Stop it with Ctrl-C."))
        })?;
        return shown(json!({ "running": false, "pid": pid }), "The node has stopped.");
    }
    // The signals that end the client that started it must not reach the node.
    process::leave_terminal();
    let ran = serve(&home, false, || {
        out_verbatim("");
        // Nobody reads that pipe any more, and Automerge prints when a change is damaged.
        process::send_output_to_errors();
    });
    if let Err(error) = &ran {
        out_verbatim(json!(error));
    }
    Ok(Outcome::Printed(if ran.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }))
}

pub async fn start(session: &Session) -> Result {
    let pid = session.call(&GetStatus {}).await?.pid;
    shown(json!({ "running": true, "pid": pid }), format!("The node is running, with pid {pid}."))
}

pub async fn stop(session: &Session) -> Result {
    let pid = malote_api::stop_node(&session.home).await?;
    shown(
        json!({ "running": false, "pid": pid }),
        if pid.is_some() { "The node has stopped." } else { "No node was running." },
    )
}
