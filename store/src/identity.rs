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

pub(crate) fn has_signed(device: DeviceId, bytes: &[u8], signature: &[u8; 64]) -> bool {
    VerifyingKey::from_bytes(&device.0)
        .and_then(|key| key.verify_strict(bytes, &Signature::from_bytes(signature)))
        .is_ok()
}

/// The public half of a recovery code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecoveryKey(#[serde(with = "serde_bytes")] [u8; 32]);

impl RecoveryKey {
    pub(crate) fn signed(self, bytes: &[u8], signature: &[u8; 64]) -> bool {
        has_signed(DeviceId(self.0), bytes, signature)
    }
}

/// What a person keeps: 160 bits, written in eight groups of base 32.
pub struct RecoveryCode([u8; 20]);

impl RecoveryCode {
    pub fn generate(rng: &mut impl Rng) -> Self {
        Self(rng.random())
    }

    /// Letter case, spaces and hyphens do not matter.
    pub fn parse(text: &str) -> Option<Self> {
        let letters: String = text.chars().filter(|letter| letter.is_alphanumeric()).collect();
        BASE32_NOPAD.decode(letters.to_uppercase().as_bytes()).ok()?.try_into().ok().map(Self)
    }

    pub fn to_text(&self) -> String {
        let letters: Vec<char> = BASE32_NOPAD.encode(&self.0).chars().collect();
        letters.chunks(4).map(String::from_iter).collect::<Vec<_>>().join("-")
    }

    pub fn key(&self) -> RecoveryKey {
        RecoveryKey(self.signer().id().0)
    }

    pub(crate) fn sign(&self, bytes: &[u8]) -> [u8; 64] {
        self.signer().sign(bytes)
    }

    fn signer(&self) -> DeviceKey {
        DeviceKey::from_secret(blake3::derive_key("malote recovery key", &self.0))
    }
}
