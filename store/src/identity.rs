//! The two secrets: a device's key, and the circle's recovery code.

use data_encoding::BASE32_NOPAD;
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use crate::DeviceId;

/// Signs this device's entries and authenticates its connections.
#[derive(Clone)]
pub struct DeviceKey(SigningKey);

impl DeviceKey {
    pub fn from_secret(secret: [u8; 32]) -> Self {
        Self(SigningKey::from_bytes(&secret))
    }

    pub fn secret(&self) -> [u8; 32] {
        self.0.to_bytes()
    }

    pub fn id(&self) -> DeviceId {
        DeviceId(self.0.verifying_key().to_bytes())
    }

    pub(crate) fn sign(&self, bytes: &[u8]) -> [u8; 64] {
        self.0.sign(bytes).to_bytes()
    }
}

impl DeviceId {
    pub(crate) fn signed(self, bytes: &[u8], signature: &[u8; 64]) -> bool {
        VerifyingKey::from_bytes(&self.0)
            .and_then(|key| key.verify_strict(bytes, &Signature::from_bytes(signature)))
            .is_ok()
    }
}

/// The public half of a recovery code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecoveryKey(#[serde(with = "serde_bytes")] [u8; 32]);

impl RecoveryKey {
    /// A new key, and the code for a person to keep: 160 bits in eight groups of base 32.
    pub fn generate(rng: &mut impl Rng) -> (Self, String) {
        let secret: [u8; 20] = rng.random();
        let key = SigningKey::from_bytes(&blake3::derive_key("malote recovery key", &secret));
        let letters: Vec<char> = BASE32_NOPAD.encode(&secret).chars().collect();
        let groups: Vec<String> = letters.chunks(4).map(String::from_iter).collect();
        (Self(key.verifying_key().to_bytes()), groups.join("-"))
    }
}
