//! A stopped device's log, for tests that read it or write what no node would.

use std::sync::Arc;

use malote_store::{Applied, Folder, Projection, Projector, Store};

use super::Device;

struct NoFeatures;

impl Projector for NoFeatures {
    fn version(&self) -> u32 {
        0
    }

    fn project(&self, _: &mut Projection<'_>, _: &Applied<'_>) -> malote_store::Result<()> {
        Ok(())
    }
}

/// Stops a device's node, and opens its log.
pub fn store_of(device: &Device) -> Store {
    device.json(&["node", "stop"]);
    let folder = Folder::open(&device.home).unwrap();
    let key = folder.device_key([0; 32]).unwrap();
    let storage = Box::new(folder.storage().unwrap());
    Store::open(storage, key, Arc::new(NoFeatures), &mut rand::rng()).unwrap()
}
