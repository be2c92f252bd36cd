//! What peers say to each other. `docs/protocol.md` gives the rules.

use std::net::SocketAddr;

use malote_store::{
    BlobId, DeviceId, EntryId, Parcel, Refusal, SpaceId, Text, TextId, Timestamp, Verified, decode,
    encode,
};
use serde::{Deserialize, Serialize, de::IgnoredAny};

use crate::ticket::Secret;

/// Raised only for a change that an older node cannot ignore.
pub(crate) const VERSION: u32 = 2;

/// A parcel after the checks that need no log.
pub(crate) type Checked = Result<Verified, Refusal>;

/// Where a device can be dialled.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Addresses {
    pub direct: Vec<SocketAddr>,
    pub relay: Option<String>,
}

/// A device's addresses, dated by its own clock.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contact {
    pub device: DeviceId,
    pub addresses: Addresses,
    pub at: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub version: u32,
    /// The circle's first entry.
    pub circle: Option<EntryId>,
    /// New for each process, which tells a second connection from a second copy of a device.
    pub instance: u64,
    pub time: Timestamp,
    pub addresses: Addresses,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub join: Option<Join>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Join {
    pub secret: Secret,
    pub name: String,
}

/// Why a device will not talk to the one that dialled it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Rejection {
    #[error("it speaks protocol version {0}; upgrade the older device")]
    Version(u32),
    #[error("its sync is paused")]
    Paused,
    #[error("it has not heard of this device's admission")]
    Stranger,
    #[error("it says that this device is revoked")]
    Revoked,
    #[error("it belongs to another circle")]
    OtherCircle,
    #[error("it did not issue this ticket")]
    TicketUnknown,
    #[error("the ticket was already used")]
    TicketSpent,
    #[error("the ticket has expired")]
    TicketExpired,
    #[error("{0}")]
    Other(String),
}

impl Rejection {
    /// In the words of the device that rejects.
    pub(crate) fn as_seen_here(&self) -> String {
        match self {
            Self::Version(_) => "it speaks another version of the protocol".into(),
            Self::Paused => "sync is paused here".into(),
            Self::Stranger => "it was never admitted".into(),
            Self::Revoked => "it is revoked".into(),
            Self::TicketUnknown => "it tried a ticket that was not issued here".into(),
            other => other.to_string(),
        }
    }
}

/// `P` is `Parcel` on the wire, and the result of checking it once received.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message<P = Parcel> {
    /// The dialler's first word. `circle` proves its admission to a peer that has not heard.
    Hello {
        greeting: Greeting,
        circle: Vec<P>,
    },
    /// `circle` is the whole circle, for a device that has just joined.
    Welcome {
        greeting: Greeting,
        circle: Vec<P>,
    },
    Rejected(Rejection),
    /// What the sender has on disk. The first names every space; later ones, those that grew.
    Heads(Vec<(SpaceId, Vec<EntryId>)>),
    Offer {
        space: SpaceId,
        entries: Vec<EntryId>,
    },
    /// For each entry of an offer, whether the sender holds it.
    Holds {
        space: SpaceId,
        held: Vec<bool>,
    },
    /// Each entry comes after its parents.
    Entries {
        space: SpaceId,
        parcels: Vec<P>,
    },
    /// One `Entries` has been dealt with.
    Stored {},
    /// The sender takes no more of this space on this connection.
    Refused {
        space: SpaceId,
        reason: String,
    },
    Contacts(Vec<Contact>),
    /// Asks for texts that are missing. One question is out at a time.
    WantTexts {
        space: SpaceId,
        texts: Vec<TextId>,
    },
    /// The first of them, with none for one that the sender does not give.
    Texts(Vec<Option<Text>>),
    /// The sender has come by a blob, which it may have been asked for in vain.
    HasBlob(BlobId),
    /// The same for texts.
    HasTexts(Vec<TextId>),
    /// The sender may now give work that it had to refuse.
    AskAgain {},
    Ping(u64),
    /// Follows the `Heads` of all that the sender held when the ping came.
    Pong(u64),
}

/// The names of `Message`'s variants on the wire.
const KNOWN: [&str; 17] = [
    "hello",
    "welcome",
    "rejected",
    "heads",
    "offer",
    "holds",
    "entries",
    "stored",
    "refused",
    "contacts",
    "want_texts",
    "texts",
    "has_blob",
    "has_texts",
    "ask_again",
    "ping",
    "pong",
];

impl Message {
    /// Roughly the memory that it takes.
    pub fn size(&self) -> usize {
        match self {
            Self::Entries { parcels, .. } => parcels.iter().map(Parcel::size).sum(),
            Self::Holds { held, .. } => held.len(),
            Self::Texts(texts) => texts.iter().flatten().map(Text::size).sum(),
            _ => 0,
        }
    }

    pub fn to_frame(&self) -> Vec<u8> {
        encode(self)
    }

    /// Reads a frame and checks its signatures. A message of a later version gives `None`.
    pub fn from_frame(frame: &[u8]) -> Result<Option<Message<Checked>>, String> {
        let cause = match decode::<Self>(frame) {
            Ok(message) => return Ok(Some(message.checked())),
            Err(cause) => cause,
        };
        match decode::<std::collections::BTreeMap<String, IgnoredAny>>(frame) {
            Ok(map) if map.len() == 1 && map.keys().all(|name| !KNOWN.contains(&name.as_str())) => {
                Ok(None)
            }
            _ => Err(format!("it sent a malformed frame: {cause}")),
        }
    }

    fn checked(self) -> Message<Checked> {
        let check = |parcels: Vec<Parcel>| {
            let mut checked: Vec<Checked> = Vec::new();
            for parcel in parcels {
                // Nothing after a bad entry is taken, so it is not worth checking.
                if checked.last().is_none_or(Result::is_ok) {
                    checked.push(parcel.verify());
                }
            }
            checked
        };
        match self {
            Self::Hello { greeting, circle } => Message::Hello { greeting, circle: check(circle) },
            Self::Welcome { greeting, circle } => {
                Message::Welcome { greeting, circle: check(circle) }
            }
            Self::Entries { space, parcels } => Message::Entries { space, parcels: check(parcels) },
            Self::Rejected(rejection) => Message::Rejected(rejection),
            Self::Heads(heads) => Message::Heads(heads),
            Self::Offer { space, entries } => Message::Offer { space, entries },
            Self::Holds { space, held } => Message::Holds { space, held },
            Self::Stored {} => Message::Stored {},
            Self::Refused { space, reason } => Message::Refused { space, reason },
            Self::Contacts(contacts) => Message::Contacts(contacts),
            Self::WantTexts { space, texts } => Message::WantTexts { space, texts },
            Self::Texts(texts) => Message::Texts(texts),
            Self::HasBlob(blob) => Message::HasBlob(blob),
            Self::HasTexts(texts) => Message::HasTexts(texts),
            Self::AskAgain {} => Message::AskAgain {},
            Self::Ping(number) => Message::Ping(number),
            Self::Pong(number) => Message::Pong(number),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn an_unknown_message_is_skipped_and_a_broken_one_is_not() {
        let frame = |name: &str| encode(&BTreeMap::from([(name, "text")]));
        assert!(matches!(Message::from_frame(&frame("from_the_future")), Ok(None)));
        assert!(Message::from_frame(&frame("heads")).is_err());
        assert!(Message::from_frame(b"\xff\x00").is_err());
    }
}
