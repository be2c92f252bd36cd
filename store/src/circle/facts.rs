//! What the circle's entries say.

use serde::{Deserialize, Serialize};

use super::{Access, cuts::Cut};
use crate::{
    DeviceId, Draft, EntryId, Fact, RecoveryCode, RecoveryKey, Result, SpaceId, View, encode,
};

/// The circle is read by every device on every change, so its names stay short.
const LONGEST_NAME: usize = 80;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Act {
    Found {
        recovery: RecoveryKey,
    },
    /// Also sets a member's access anew.
    Admit {
        device: DeviceId,
        access: Access,
    },
    Revoke {
        device: DeviceId,
    },
    Name {
        device: DeviceId,
        name: String,
    },
    /// The recovery code's signature over `statement`.
    Recover {
        #[serde(with = "serde_bytes")]
        signature: [u8; 64],
    },
}

impl Fact for Act {
    const KIND: &'static str = "circle.act";
}

/// It names the bearer and its place in the circle, so nobody else can use it, nor it again.
pub(super) fn statement(bearer: DeviceId, parents: &[EntryId]) -> Vec<u8> {
    encode(&("malote recovery", bearer, parents))
}

pub(super) fn clean_name(name: &str) -> String {
    name.chars().filter(|letter| !letter.is_control()).take(LONGEST_NAME).collect()
}

impl Draft {
    /// Starts a circle, with the author as its owner.
    pub fn found_circle(&mut self, founder: DeviceId, name: &str, recovery: RecoveryKey) {
        self.fact(&Act::Found { recovery });
        self.name_device(founder, name);
    }

    pub fn admit(&mut self, device: DeviceId, access: Access) {
        self.fact(&Act::Admit { device, access });
    }

    pub fn name_device(&mut self, device: DeviceId, name: &str) {
        self.fact(&Act::Name { device, name: clean_name(name) });
    }

    /// With an `admit` after it, lowers the device's access.
    pub fn revoke(&mut self, device: DeviceId) {
        self.fact(&Act::Revoke { device });
    }

    /// For a project, right after a revocation: what the device wrote unseen is late.
    pub fn cut(&mut self, device: DeviceId) {
        self.fact(&Cut { device });
    }

    /// Restarts membership from the author. Returns false if the code is not this circle's.
    pub fn recover(
        &mut self,
        view: View<'_>,
        bearer: DeviceId,
        code: &RecoveryCode,
    ) -> Result<bool> {
        let matches = view.recovery_key()? == Some(code.key());
        if matches {
            self.fact(&Act::Recover {
                signature: code.sign(&statement(bearer, &view.of(SpaceId::CIRCLE).held()?.heads)),
            });
        }
        Ok(matches)
    }
}
