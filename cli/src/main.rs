//! The `malote` command.
//!
//! Each command in `commands/` calls the node's operations through a `Session`, and returns an
//! `Outcome`: the result as JSON, and as text for a person. It writes an operation's input type,
//! and reads its result type; only `malote call` names an operation by a string.

mod apply;
mod arguments;
mod clients;
mod commands;
mod comparison;
mod files;
mod git_hooks;
mod guard;
mod hints;
mod hooks;
mod input;
mod live;
mod logging;
mod outcome;
mod output;
mod published;
mod render;
mod second_id;
mod service;
mod session;
mod spelling;
mod workflow;

use std::{env, process::ExitCode};

use arguments::{Command, CommandLine};
use clap::{Parser, error::ErrorKind};
use commands::node::NodeCommand;
use malote_api::{Code, OpError};
use malote_base::BestEffort;

/// A call makes many small allocations, and a node at rest can give this one's free pages back.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const WRONG_USAGE: u8 = 2;

/// Runs a command that is worded as `malote setup` writes it, if this is one. Clients run these at
/// each step, and to build the parser of every command takes a good part of their time.
fn run_as_set_up() -> bool {
    let words: Vec<_> = env::args_os().skip(1).collect();
    let plain = words.iter().map(|word| word.to_str().filter(|word| !word.starts_with('-')));
    let agent = env::var("MALOTE_AGENT").ok();
    match plain.collect::<Option<Vec<_>>>().as_deref() {
        Some(["hook", client, event]) => hooks::run(client, event, agent.as_deref()),
        Some(["status-line", client]) => hooks::status_line::run(client, agent.as_deref()),
        _ => return false,
    }
    true
}

fn main() -> ExitCode {
    if run_as_set_up() {
        return ExitCode::SUCCESS;
    }
    let arguments = match CommandLine::try_parse_from(spelling::respelled(env::args_os())) {
        Ok(CommandLine { command: Command::Hook { client, event, follow }, global }) => {
            if follow {
                hooks::follower::run(&client, &event);
            } else {
                hooks::run(&client, &event, global.agent.as_deref());
            }
            return ExitCode::SUCCESS;
        }
        Ok(CommandLine { command: Command::StatusLine { client }, global }) => {
            hooks::status_line::run(&client, global.agent.as_deref());
            return ExitCode::SUCCESS;
        }
        Ok(arguments) => arguments,
        // A client takes exit code 2 for an order to block what the agent is doing.
        Err(error)
            if error.use_stderr()
                && env::args_os().nth(1).is_some_and(|command| command == "hook") =>
        {
            error.print().best_effort();
            return ExitCode::SUCCESS;
        }
        Err(error) => return outcome::end(wrong_usage(&error)),
    };
    logging::start(matches!(
        arguments.command,
        Command::Node(NodeCommand::Run { detached, service }) if detached || service
    ));
    let json = arguments.global.json;
    outcome::end(outcome::print(commands::run(arguments), json))
}

fn wrong_usage(error: &clap::Error) -> ExitCode {
    let wants_json =
        env::args_os().take_while(|argument| argument != "--").any(|argument| argument == "--json");
    if wants_json && error.kind() == ErrorKind::DisplayVersion {
        return outcome::print(
            outcome::shown(serde_json::json!({ "version": env!("CARGO_PKG_VERSION") }), ""),
            true,
        );
    }
    if !error.use_stderr() {
        output::note(error.print());
        return ExitCode::SUCCESS;
    }
    if !wants_json {
        error.exit();
    }
    let text = error.to_string();
    let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let message = cause.split_whitespace().collect::<Vec<_>>().join(" ");
    outcome::print(
        Err(OpError::new(Code::WrongUsage, message, "Add --help to see the usage.")),
        true,
    );
    ExitCode::from(WRONG_USAGE)
}
