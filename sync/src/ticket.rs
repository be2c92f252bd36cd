//! The text that a person carries from one device to another.

use std::{fmt, str::FromStr};

use data_encoding::BASE32_NOPAD;
use malote_store::{DeviceId, Timestamp, decode, encode};
use serde_bytes::ByteArray;

use crate::Addresses;

const PREFIX: &str = "MALOTE";
const CHECKSUM_BYTES: usize = 4;
const MAX_CHARACTERS: usize = 4096;

pub(crate) type Secret = ByteArray<16>;

/// Lets one device join the circle of another, once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub host: DeviceId,
    pub(crate) addresses: Addresses,
    pub(crate) secret: Secret,
    /// By the host's clock, which alone decides.
    pub expires: Timestamp,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadTicket {
    #[error("it does not begin with \"malote\"")]
    NotATicket,
    #[error("it is mistyped or cut short")]
    Mistyped,
}

fn checksum(body: &[u8]) -> [u8; CHECKSUM_BYTES] {
    *blake3::hash(body).as_bytes().first_chunk().expect("a hash is longer than a checksum")
}

impl fmt::Display for Ticket {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let direct: Vec<String> = self.addresses.direct.iter().map(ToString::to_string).collect();
        let mut bytes =
            encode(&(self.host, self.secret, self.expires, direct, &self.addresses.relay));
        bytes.extend(checksum(&bytes));
        out.write_str(&format!("{PREFIX}{}", BASE32_NOPAD.encode(&bytes)).to_lowercase())
    }
}

impl FromStr for Ticket {
    type Err = BadTicket;

    /// Letter case does not matter, nor the line breaks that a terminal or a mail adds.
    fn from_str(text: &str) -> Result<Self, BadTicket> {
        let text = text.split_whitespace().collect::<String>().to_ascii_uppercase();
        let letters = text.strip_prefix(PREFIX).ok_or(BadTicket::NotATicket)?;
        let parse = || {
            let bytes = BASE32_NOPAD
                .decode(letters.as_bytes())
                .ok()
                .filter(|_| letters.len() <= MAX_CHARACTERS)?;
            let (body, _) =
                bytes.split_last_chunk().filter(|(body, sum)| **sum == checksum(body))?;
            let (host, secret, expires, direct, relay): (_, _, _, Vec<String>, _) =
                decode(body).ok()?;
            let direct =
                direct.iter().map(|address| address.parse().ok()).collect::<Option<_>>()?;
            Some(Self { host, addresses: Addresses { direct, relay }, secret, expires })
        };
        parse().ok_or(BadTicket::Mistyped)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticket() -> Ticket {
        let addresses = Addresses { direct: vec!["127.0.0.1:4000".parse().unwrap()], relay: None };
        Ticket {
            host: DeviceId([7; 32]),
            addresses,
            secret: [9; 16].into(),
            expires: Timestamp(1 << 40),
        }
    }

    #[test]
    fn a_ticket_survives_wrapping_and_upper_case() {
        let text = ticket().to_string();
        let pasted = format!(" {}\r\n  {}\n", &text[..40], text[40..].to_uppercase());
        assert_eq!(pasted.parse(), Ok(ticket()));
    }

    #[test]
    fn every_typo_and_truncation_is_caught() {
        let text = ticket().to_string();
        for at in PREFIX.len()..text.len() {
            let other = if &text[at..=at] == "a" { "b" } else { "a" };
            let typo = format!("{}{other}{}", &text[..at], &text[at + 1..]);
            assert_eq!(typo.parse::<Ticket>(), Err(BadTicket::Mistyped), "typo at {at}");
            assert_eq!(text[..at].parse::<Ticket>(), Err(BadTicket::Mistyped), "cut at {at}");
        }
        assert_eq!("hello".parse::<Ticket>(), Err(BadTicket::NotATicket));
    }
}
