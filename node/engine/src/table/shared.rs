//! The arguments that all operations share, in every spelling that a caller may use.

use malote_api::{
    OpError, Operation, Result,
    input::{self, MAX_NAME, MAX_TITLE},
    operation::{Arguments, PROJECT_ID},
};
use malote_compat::{
    axon,
    jatoba::arguments::{ACTOR, AGENT_KEY, PROJECT},
};
use serde_json::Value;

/// The first of `names` that is given, unless the operation has its own argument of that name.
fn first_given(
    operation: &Operation,
    arguments: &Arguments,
    names: impl IntoIterator<Item = &'static str>,
    most: usize,
) -> Result<Option<String>> {
    let is_own =
        |name: &str| name != AGENT_KEY && operation.own_schema()["properties"].get(name).is_some();
    for name in names.into_iter().filter(|name| !is_own(name)) {
        match arguments.get(name) {
            None | Some(Value::Null) => {}
            Some(Value::String(text)) if text.trim().is_empty() => {}
            Some(Value::String(text)) => return input::clean_name(text, name, most).map(Some),
            Some(_) => return Err(OpError::invalid(name, "must be text")),
        }
    }
    Ok(None)
}

/// The arguments that can give the caller's name.
pub(crate) fn caller_arguments() -> impl Iterator<Item = &'static str> {
    [AGENT_KEY].into_iter().chain(axon::arguments::CALLER)
}

pub(crate) fn named_caller(operation: &Operation, given: &Arguments) -> Result<Option<String>> {
    first_given(operation, given, caller_arguments(), MAX_NAME)
}

pub(crate) fn named_project(operation: &Operation, given: &Arguments) -> Result<Option<String>> {
    first_given(operation, given, [PROJECT_ID, PROJECT], MAX_TITLE)
}

/// Whose selected project the call goes to.
pub(crate) fn named_actor(operation: &Operation, given: &Arguments) -> Result<Option<String>> {
    first_given(operation, given, [ACTOR], MAX_NAME)
}

/// Whether the call asks to look in all projects.
pub(crate) fn is_global(operation: &Operation, given: &Arguments) -> bool {
    let scope = given.get("scope").and_then(Value::as_str);
    operation.own_schema()["properties"]["scope"]["enum"].is_array()
        && scope.is_some_and(|scope| scope.trim().eq_ignore_ascii_case("global"))
}
