//! Whether the recording works: when each client's hooks were last heard.

use malote_api::{
    Caller, Result,
    work::activity::{ClientHeard, GetRecordingStatus, RecordingStatus},
};
use malote_store::{Local, SpaceId, Table};

use crate::{Later, Machine};

/// In the device's space, by client.
const HEARD: Table<ClientHeard, Local> = Table::new("hooks.heard");

pub(super) fn note_heard(machine: &mut Machine, client: &str) {
    let heard = ClientHeard { client: client.to_owned(), last_recorded_at: machine.now };
    machine.defer(|draft| draft.put_local(SpaceId::DEVICE, HEARD, client, &heard));
}

pub fn get_recording_status(
    machine: &mut Machine,
    _: GetRecordingStatus,
) -> Result<Later<RecordingStatus>> {
    let clients = machine.store.view(SpaceId::DEVICE).scan(HEARD, ()).all()?;
    Ok(Later::Now(RecordingStatus { clients, snapshot_fault: machine.recorder.fault.clone() }))
}

/// The recorder's status does not say which project it is about, so an outsider gets it only while
/// no work is kept local.
pub fn censor_status(
    machine: &Machine,
    caller: &Caller,
    status: &mut serde_json::Value,
) -> Result<()> {
    if !machine.hidden_from(caller)?.is_empty() {
        *status = serde_json::json!({ "clients": [], "snapshotFault": null });
    }
    Ok(())
}
