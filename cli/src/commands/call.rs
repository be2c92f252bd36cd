use std::{
    ffi::OsString,
    io::{self, Read},
    process::ExitCode,
};

use clap::Args;
use malote_api::{MAX_REQUEST_BYTES, OpError};
use serde_json::Value;

use super::mcp::ProfileName;
use crate::{
    outcome::{Outcome, Result, aside, out_verbatim},
    session::Session,
};

#[derive(Args)]
pub struct CallCommand {
    /// `malote call find_tools` lists them
    operation: String,
    /// A JSON object, or - to read one from standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: OsString,
    /// Answer as this MCP profile would
    #[arg(long, env = "MALOTE_MCP_PROFILE", hide_env_values = true, default_value = "core")]
    pub profile: ProfileName,
}

fn read(given: OsString) -> Result<Value> {
    let mut bytes = given.into_encoded_bytes();
    if bytes == b"-" {
        bytes.clear();
        let read = io::stdin().take(MAX_REQUEST_BYTES as u64 + 1).read_to_end(&mut bytes);
        read.map_err(|error| {
            OpError::invalid("standard input", format!("cannot be read: {error}"))
        })?;
    }
    if bytes.len() > MAX_REQUEST_BYTES {
        return Err(OpError::invalid(
            "arguments",
            format!("are over the limit of {MAX_REQUEST_BYTES} bytes (8 MB)"),
        ));
    }
    // Bytes that are not UTF-8 become U+FFFD, which the operation refuses by its field's name.
    let text = String::from_utf8_lossy(&bytes);
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| OpError::invalid("arguments", format!("are not valid JSON: {error}")))
}

impl CallCommand {
    pub async fn run(self, session: &Session) -> Result {
        let reply = match read(self.arguments) {
            Ok(arguments) => session.call_by_name(&self.operation, arguments).await,
            Err(error) => error.into(),
        };
        let code = if reply.result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        let (value, notes) = reply.into_value();
        match value {
            Value::String(text) if !session.global.json => out_verbatim(text.trim_end()),
            value => out_verbatim(value),
        }
        notes.iter().for_each(aside);
        Ok(Outcome::Printed(code))
    }
}
