//! Asking the person: confirmations and secrets.

use std::io::{self, IsTerminal};

use malote_api::{Code, MAX_REQUEST_BYTES, OpError};

use super::Session;
use crate::outcome::Result;

impl Session {
    /// Whether a person is there to answer and to watch.
    pub fn is_attended(&self) -> bool {
        !self.global.json
            && io::stdin().is_terminal()
            && io::stdout().is_terminal()
            && io::stderr().is_terminal()
    }

    /// Asks only in a terminal, and unless `--yes` has answered.
    pub fn confirm(&self, question: &str) -> Result<()> {
        self.ask(question, true)
    }

    fn ask(&self, question: &str, default: bool) -> Result<()> {
        if self.global.yes
            || !self.is_attended()
            || dialoguer::Confirm::new()
                .with_prompt(question)
                .default(default)
                .interact()
                .unwrap_or(false)
        {
            return Ok(());
        }
        Err(OpError::new(Code::Cancelled, "nothing was done", "Run it again to be asked again."))
    }

    /// For what cannot be undone: a terminal is asked, and defaults to no.
    pub fn confirm_loss(&self, question: &str) -> Result<()> {
        self.ask(question, false)
    }

    /// One that is being chosen: a terminal asks twice, and a pipe's line break is not part of it.
    pub fn new_secret(&self, what: &str) -> Result<String> {
        let secret = self.secret(what)?;
        if io::stdin().is_terminal() && self.secret("Once more")? != secret {
            return Err(OpError::invalid(what.to_lowercase(), "was not typed the same twice"));
        }
        Ok(secret.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into())
    }

    /// A secret, which must not be in the shell's history: typed unseen, or piped in.
    pub fn secret(&self, what: &str) -> Result<String> {
        let unreadable =
            |cause: String| OpError::invalid("standard input", format!("cannot be read: {cause}"));
        if io::stdin().is_terminal() {
            return dialoguer::Password::new()
                .with_prompt(what)
                .interact()
                .map_err(|error| unreadable(error.to_string()));
        }
        io::read_to_string(io::Read::take(io::stdin(), MAX_REQUEST_BYTES as u64))
            .map_err(|error| unreadable(error.to_string()))
    }
}
