//! How a command ended. The call counts as a success whatever the exit code, which only the lines
//! after the output tell.

use super::steps::ToolResult;
use crate::hooks::CommandOutcome;

/// Last first. Early versions write each, with "(none)" for a value.
const LABELS: [&str; 4] = ["Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: "];

pub fn outcome(result: &ToolResult) -> CommandOutcome {
    let shown = result.shown.as_str().unwrap_or_default().trim();
    let mut rest = result.told;
    let [group, _, signal, code] = LABELS.map(|label| {
        // The output itself may end with such a line.
        if rest.strip_prefix("Output: ").is_some_and(|output| output.trim() == shown) {
            return None;
        }
        let (before, last) = rest.rsplit_once('\n')?;
        let value = last.strip_prefix(label)?;
        rest = before;
        Some(value).filter(|value| *value != "(none)")
    });
    let output = match rest.strip_prefix("Output: ") {
        Some("(empty)") => "",
        // A terminal's output is shown as cells, not as a text.
        told if shown.is_empty() => told.unwrap_or(rest),
        _ => shown,
    };
    // It timed out, was stopped, or goes on in the background.
    let has_no_end = rest.starts_with("Command ");
    match code.map(|code| code.trim().parse().ok()) {
        _ if has_no_end => CommandOutcome::default(),
        _ if signal.is_some() => CommandOutcome::failed(None, output),
        Some(None) => CommandOutcome::failed(None, output),
        Some(code) => CommandOutcome::exited(code, output),
        None if result.is_error => CommandOutcome::default(),
        None if group.is_some() || rest.starts_with("Output: ") => {
            CommandOutcome::exited(Some(0), output)
        }
        // A model has put its summary in the result's place.
        None => CommandOutcome::exited(None, output),
    }
}

/// What tells this run of a command from another: the last line, which names its process.
pub fn mark<'a>(result: &ToolResult<'a>) -> &'a str {
    result.told.lines().next_back().unwrap_or_default()
}
