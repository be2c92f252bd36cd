//! The folder of exported pages, which an erasure deletes.

use std::fs;

use crate::Machine;

pub const FOLDER: &str = "exports";

pub(crate) fn drop_exports(machine: &Machine) {
    machine.host.folder.as_ref().map(|home| fs::remove_dir_all(home.join(FOLDER)));
}
