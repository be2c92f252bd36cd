//! How a command ends: results on standard output, all else on standard error.

use std::process::ExitCode;

use malote_api::OpError;
use serde_json::Value;

pub use crate::output::{aside, out, out_verbatim};
use crate::{
    hints, output,
    render::{self, BAD, DIM, paint},
};

pub type Result<T = Outcome, E = OpError> = std::result::Result<T, E>;

pub enum Outcome {
    Shown {
        json: Value,
        text: String,
    },
    /// An error, with more for scripts beside it.
    Failed {
        json: Value,
        error: OpError,
    },
    /// The command has printed all that it has to.
    Printed(ExitCode),
}

pub fn shown(json: Value, text: impl Into<String>) -> Result {
    Ok(Outcome::Shown { json, text: text.into() })
}

/// Sets the fields of one JSON object in another. Those that it had already keep their places.
pub fn extend(json: &mut Value, more: Value) {
    if let (Value::Object(fields), Value::Object(more)) = (json, more) {
        fields.extend(more);
    }
}

pub fn failed(json: Value, error: OpError) -> Result {
    Ok(Outcome::Failed { json, error })
}

fn complain(error: OpError) {
    let hint = hints::for_terminal(&error.hint);
    aside(format_args!(
        "{} {}",
        paint(BAD, format_args!("error[{}]:", error.code)),
        render::lines(&error.message)
    ));
    aside(format_args!("{} {}", paint(DIM, "hint:"), render::lines(&hint)));
}

/// The last thing that a command does. An exit code that tells of another failure stands.
pub fn end(code: ExitCode) -> ExitCode {
    let Some(error) = output::failure() else { return code };
    complain(error);
    if code == ExitCode::SUCCESS { ExitCode::FAILURE } else { code }
}

pub fn print(result: Result, as_json: bool) -> ExitCode {
    match result {
        Ok(Outcome::Printed(code)) => return code,
        Ok(Outcome::Failed { mut json, error }) if as_json => {
            json["error"] = serde_json::json!(error);
            out_verbatim(json);
            return ExitCode::FAILURE;
        }
        Ok(Outcome::Failed { error, .. }) => return print(Err(error), as_json),
        Ok(Outcome::Shown { json, .. }) if as_json => out_verbatim(json),
        Ok(Outcome::Shown { text, .. }) => out(text.trim_end()),
        Err(error) => {
            if as_json {
                out_verbatim(error.to_json());
            } else {
                complain(error);
            }
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
