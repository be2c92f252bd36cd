//! How a command ends: results on standard output, all else on standard error.

use std::process::ExitCode;

use malote_api::OpError;
use serde_json::Value;

pub use crate::output::{aside, out, out_verbatim};
use crate::{
    output,
    render::{self, BAD, DIM, paint},
};

pub type Result<T = Outcome, E = OpError> = std::result::Result<T, E>;

/// The operations that hints name, as a person types them.
const COMMANDS: &[(&str, &str)] = &[
    ("`get_charter`", "`malote charter`"),
    ("`list_approvals`", "`malote approvals --all`"),
    ("`get_decisions`", "`malote decision list --all`"),
    ("`list_blockers`", "`malote blocker list --all`"),
    ("`get_backlog`", "`malote backlog list --all`"),
    ("`get_board`", "`malote board`"),
    ("`list_content`", "`malote library list --all`"),
    ("`get_content`", "`malote library show`"),
    ("`restore_content`", "`malote library restore`"),
    ("`list_lessons`", "`malote lesson list --all`"),
    ("`list_lines`", "`malote lines`"),
    ("`get_line`", "`malote call get_line`"),
    ("`list_devices`", "`malote devices`"),
    ("`list_entries`", "`malote log`"),
    ("`list_trash`", "`malote project trash`"),
    ("`restore_project`", "`malote project restore`"),
    ("`list_attachments`", "`malote attachment list`"),
    ("`list_tasks`", "`malote task list`"),
    ("`list_projects`", "`malote status`"),
    ("`list_conflicts`", "`malote conflicts`"),
    ("`claim_task`", "`malote task claim`"),
    ("`reopen_task`", "`malote task reopen`"),
    ("`update_task_contract`", "`malote task edit`"),
    ("`get_inbox`", "`malote inbox`"),
    ("`list_auth_tokens`", "`malote token list`"),
    ("`list_accounts`", "`malote account list`"),
    ("`list_project_members`", "`malote member list`"),
    ("`list_backups`", "`malote backup list`"),
    ("`create_backup`", "`malote backup create`"),
    ("`list_resources`", "`malote infra list`"),
    ("`find_tools`", "`malote call find_tools`"),
    ("with takeover and a reason", "with --takeover REASON"),
];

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

pub fn failed(json: Value, error: OpError) -> Result {
    Ok(Outcome::Failed { json, error })
}

fn complain(error: OpError) {
    let hint = COMMANDS
        .iter()
        .fold(error.hint, |hint, (operation, command)| hint.replace(operation, command));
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
