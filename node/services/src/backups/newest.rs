//! The newest backup that a repair can take from.

use malote_api::{Config, Home, OpError, Result, config::backups::BackupSettings};
use malote_store::DeviceId;

use super::{
    packing::{self, Scratch},
    shelf,
};

pub(crate) struct Unpacked {
    pub backup_id: String,
    /// A data folder.
    pub folder: Scratch,
}

/// Unpacks the device's newest backup that passes a drill. Also returns why each newer one did not.
pub(crate) fn unpack_newest(
    home: &Home,
    device: DeviceId,
    passphrase: Option<String>,
) -> Result<(Option<Unpacked>, Vec<OpError>)> {
    let settings = BackupSettings::of(&Config::read(home)?, home.path())?;
    let mut failures = Vec::new();
    let all = shelf::all(&settings.folder).into_iter();
    for manifest in all.filter(|it| it.device_id == device && it.is_ready()) {
        let passphrase = settings.passphrase(passphrase.clone());
        let passphrase = if manifest.encrypted { passphrase } else { Ok(None) };
        match passphrase.and_then(|it| packing::prove(&manifest, home.path(), it.as_deref(), true))
        {
            Ok(proven) => {
                let unpacked = Unpacked { backup_id: manifest.backup_id, folder: proven.folder };
                return Ok((Some(unpacked), failures));
            }
            Err(error) => failures.push(error),
        }
    }
    Ok((None, failures))
}
