//! Putting Malote in front of the command that draws a client's status line.
//!
//! The user's command stays as it was written, and runs in the shell that the client chose. Malote
//! only copies its input to it, and `cat` does that if Malote is gone.

use serde_json::json;

use super::settings::Settings;
use crate::editing::Fault;

const OPENING: &str = "{ ";
const AFTER_CALL: &str = " 2>/dev/null || cat; } | (\n";
const CLOSING: &str = "\n)";
/// Stands for the command of a user who had none.
const SILENT: &str = "cat >/dev/null";

impl Settings<'_> {
    fn before_command(&self) -> String {
        let call = [self.target.program, "status-line", self.target.client.name()];
        [OPENING, &shell_words::join(call), AFTER_CALL].concat()
    }

    /// What Malote has put before the user's command, and that command.
    fn wrapped(&self, pointer: &str) -> Option<(String, String)> {
        let whole = self.document.get(&format!("{pointer}/command"))?.as_str()?;
        let (call, own) =
            whole.strip_prefix(OPENING)?.strip_suffix(CLOSING)?.split_once(AFTER_CALL)?;
        let is_malotes = call.ends_with(&format!(" status-line {}", self.target.client.name()));
        is_malotes.then(|| ([OPENING, call, AFTER_CALL].concat(), own.to_owned()))
    }

    /// Unless it `is_asked_for`, this only follows a program that has moved.
    pub fn add_status_line(&mut self, pointer: &str, is_asked_for: bool) -> Result<(), Fault> {
        let command = format!("{pointer}/command");
        let before = self.before_command();
        if let Some((old, _)) = self.wrapped(pointer) {
            return self.document.rewrap(&command, [&old, CLOSING], [&before, CLOSING]);
        }
        if !is_asked_for {
            return Ok(());
        }
        self.document.check_shape(pointer, false)?;
        if self.document.get(pointer).is_none() {
            let command = [&before, SILENT, CLOSING].concat();
            return self.insert(pointer, json!({ "type": "command", "command": command }));
        }
        let own = self.document.get(&command).and_then(|own| own.as_str()).unwrap_or_default();
        if own.trim().is_empty() {
            return Err(format!("has a `{}` with no command", &pointer[1..]));
        }
        self.document.rewrap(&command, ["", ""], [&before, CLOSING])
    }

    pub fn remove_status_line(&mut self, pointer: &str) -> Result<(), Fault> {
        match self.wrapped(pointer) {
            None => Ok(()),
            Some((_, own)) if own == SILENT => self.take_out(pointer),
            Some((before, _)) => {
                self.document.rewrap(&format!("{pointer}/command"), [&before, CLOSING], ["", ""])
            }
        }
    }
}
