//! A backup holds the whole node, what is local included. A caller at the HTTP door can make and
//! drill one, but neither counts what is local in it, nor takes that back in time.

use malote_api::{Caller, Code, OpError, Result, backups::BackupManifest};
use malote_records::projects;
use malote_store::SpaceId;
use serde_json::Value;

use super::shelf;
use crate::Machine;

const COUNTS: [&str; 2] = ["projectCount", "verifiedProjectCount"];

/// For a manifest, a drill or a restore, or a list of them.
pub fn censor(machine: &Machine, caller: &Caller, result: &mut Value) -> Result<()> {
    if machine.hidden_from(caller)?.is_empty() {
        return Ok(());
    }
    let seen = projects::all(machine.view_of(caller))?;
    let backups = shelf::all(&machine.backups.settings()?.folder);
    let items = match result {
        Value::Array(items) => items.as_mut_slice(),
        one => std::slice::from_mut(one),
    };
    for item in items {
        let backup = backups.iter().find(|it| item["backupId"] == it.backup_id);
        let is_in_backup = |project: &&SpaceId| {
            backup.is_none_or(|backup| backup.heads.iter().any(|(space, _)| space == *project))
        };
        let most = seen.iter().filter(is_in_backup).count() as u64;
        for name in COUNTS {
            if let Some(count) = item.get_mut(name) {
                *count = most.min(count.as_u64().unwrap_or_default()).into();
            }
        }
        // A drill's details count every entry and file.
        item.get_mut("details").map(Value::take);
    }
    Ok(())
}

/// Refuses a restore that would change anything which the caller cannot see.
pub(super) fn check_restore(
    machine: &Machine,
    caller: &Caller,
    backup: &BackupManifest,
) -> Result<()> {
    for space in machine.hidden_from(caller)? {
        let now = (space, machine.store.view(space).held()?.heads);
        if !backup.heads.contains(&now) {
            return Err(OpError::new(
                Code::Forbidden,
                "this restore would undo work that is local to the node's machine",
                "Run `malote backup restore` there, or use its own dashboard.",
            ));
        }
    }
    Ok(())
}
