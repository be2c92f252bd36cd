//! The space that a recording goes to.

use malote_api::{Result, work::settings::Sharing};
use malote_records::work::private_space;
use malote_store::{Role, SpaceId};

use crate::Machine;

/// The space to write in. A device that may not write in the project keeps its work local.
pub(super) fn space_for(
    machine: &mut Machine,
    project: SpaceId,
    sharing: Sharing,
) -> Result<Option<SpaceId>> {
    let me = machine.store.device();
    let private = private_space(project);
    match sharing {
        Sharing::Off => return Ok(None),
        Sharing::Synced if machine.store.view(project).may_write_as(me, Role::Collaborator)? => {
            return Ok(Some(project));
        }
        _ if machine.store.view(private).is_shared()? => {
            machine.write_local(|draft| draft.keep_unshared(private))?
        }
        _ => {}
    }
    Ok(Some(private))
}
