//! The coding clients of `malote-agents`, as commands name them and report on them.

use std::path::Path;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use malote_agents::{
    AgentClient, Places, SetupError, clients,
    setup::{self, Diagnosis},
};
use malote_api::{Code, OpError};
use malote_worktree::Workplace;

use crate::render;

/// Reads an argument that names a client.
pub fn client_parser() -> impl TypedValueParser<Value = &'static dyn AgentClient> {
    let names = clients::all()
        .map(|client| PossibleValue::new(client.name()).aliases(client.aliases().iter().copied()));
    PossibleValuesParser::new(names).try_map(|name| clients::named(&name).ok_or("no such client"))
}

/// Such as "claude, codex or gemini", with `last_word` before the last name.
pub fn listed(clients: impl Iterator<Item = &'static dyn AgentClient>, last_word: &str) -> String {
    let names: Vec<_> = clients.map(|client| client.name()).collect();
    match names.as_slice() {
        [others @ .., last] if !others.is_empty() => {
            format!("{} {last_word} {last}", others.join(", "))
        }
        _ => names.concat(),
    }
}

/// An agent by its client's name, as its maker writes that. It is safe to print.
pub fn plain_name(agent: &str) -> String {
    printable(clients::title_of(agent))
}

pub fn places_around(folder: &Path) -> Result<Places, SetupError> {
    let workplace = Workplace::of(folder);
    Places::new(workplace.worktree.as_ref().unwrap_or(&workplace.folder), workplace.root())
}

/// One for each client that is installed, or has Malote in its settings. Its texts are safe to
/// print.
pub fn diagnose(folder: &Path) -> Vec<Diagnosis> {
    let Ok(places) = places_around(folder) else { return Vec::new() };
    let to_print = |found: Diagnosis| Diagnosis {
        problem: found.problem.map(printable),
        advice: printable(found.advice),
        ..found
    };
    setup::diagnose(&places).into_iter().map(to_print).collect()
}

pub fn printable(text: impl ToString) -> String {
    render::line(&text.to_string())
}

pub fn setup_failure(error: SetupError) -> OpError {
    let (code, hint) = code_and_hint(&error);
    OpError::new(code, error.to_string(), hint)
}

fn code_and_hint(error: &SetupError) -> (Code, String) {
    let (code, hint) = match error {
        SetupError::NoHome(_) => (Code::InvalidConfig, "Set HOME."),
        SetupError::UnusableProgram(_) => {
            (Code::InvalidConfig, "Install malote in another folder, and run it from there.")
        }
        SetupError::ProjectIsHome => {
            (Code::InvalidInput, "Run it in a project's folder, or leave out --scope project.")
        }
        SetupError::DamagedRecord { .. } => {
            (Code::DamagedData, "Delete it. Setup then knows its own entries by their form alone.")
        }
        SetupError::InvalidFile { .. } => (
            Code::InvalidClientConfig,
            "No file was changed. Correct that one, or name only the other clients; \
             `malote setup --print` shows what to add by hand.",
        ),
        SetupError::ChangedMeanwhile(_) => {
            (Code::ClientConfigChanged, "No file was changed. Run it again.")
        }
        SetupError::Unwritable { .. } => (
            Code::ClientConfigUnwritable,
            "No file was changed. Make it writable, or add what `malote setup --print` shows by \
             hand.",
        ),
        SetupError::PartlyWritten { cause, changed } => {
            let (code, _) = code_and_hint(cause);
            return (code, format!("{} was changed; run it again.", changed.display()));
        }
    };
    (code, hint.to_owned())
}
