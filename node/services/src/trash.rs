//! Purging the projects that have been in the trash for long enough.

use malote_api::Result;
use malote_records::{
    projects::trash::{KEPT, WAITING, is_deleted},
    work,
};
use malote_store::{SpaceId, Timestamp};

use crate::Machine;

/// Starts, restarts or ends a project's wait, after it has grown.
pub fn note_growth(machine: &mut Machine, project: SpaceId) -> Result<()> {
    let view = machine.store.view(project);
    let now = machine.now;
    let waiting = view.get(WAITING, ())?;
    let purged = view.is_purged()?;
    if is_deleted(view)? {
        let entries = view.held()?.entries();
        if waiting.is_none_or(|(then, _)| then != entries) {
            machine.write_local(|draft| draft.put_local(project, WAITING, (), &(entries, now)))?;
        }
    } else if waiting.is_some() || purged {
        machine.write_local(|draft| draft.remove_local(project, WAITING, ()))?;
        if purged {
            machine.store.set_purged(project, false)?;
        }
    }
    Ok(())
}

pub fn purge_if_due(machine: &mut Machine, project: SpaceId) -> Result<()> {
    note_growth(machine, project)?;
    if let Some((entries, since)) = machine.store.view(project).get(WAITING, ())?
        && machine.now.since(since) >= KEPT
    {
        machine.store.set_purged(project, true)?;
        machine.store.set_purged(work::private_space(project), true)?;
        // Its time never comes again, unless it grows.
        machine.write_local(|draft| {
            draft.put_local(project, WAITING, (), &(entries, Timestamp(u64::MAX)))
        })?;
    }
    Ok(())
}
