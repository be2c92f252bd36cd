use std::env;

use crate::{SettingsScope, SetupError, error::Result};

/// How a client is to start this program.
pub fn own_program(scope: SettingsScope) -> Result<String> {
    if scope == SettingsScope::Project {
        return Ok("malote".to_owned());
    }
    let running = env::current_exe()
        .and_then(|path| path.canonicalize())
        .map_err(|error| SetupError::UnusableProgram(error.to_string()))?;
    // A package manager's link outlives the versioned file that it leads to.
    let linked = which::which_all("malote")
        .into_iter()
        .flatten()
        .find(|path| path.is_absolute() && path.canonicalize().is_ok_and(|real| real == running));
    let path = linked.unwrap_or(running).into_os_string();
    path.into_string()
        .map_err(|path| SetupError::UnusableProgram(format!("{} is not UTF-8", path.display())))
}
