//! Tasks and refusals, by command.

use serde_json::Value;

use super::{Device, text};

/// Returns its id.
#[track_caller]
pub fn add_task(device: &Device, title: &str) -> String {
    text(&device.json(&["task", "add", title])["id"]).to_owned()
}

#[track_caller]
pub fn task(device: &Device, id: &str) -> Value {
    device.json(&["task", "show", id])
}

/// The message and the hint of a command that must be refused, and must write nothing.
#[track_caller]
pub fn refused(device: &Device, arguments: &[&str]) -> String {
    let entries = device.entries();
    let error = device.run(&[&["--json"], arguments].concat()).error();
    assert_eq!(device.entries(), entries, "{arguments:?} wrote something");
    format!("{}\n{}", text(&error["message"]), text(&error["hint"]))
}
