//! Any frame is read or refused, with no panic and no memory beyond its size.

#![no_main]

use ciborium::cbor;
use malote_fuzz::{PROJECT, parcels, plant};
use malote_store::{BlobId, EntryId, TextId};
use malote_sync::{Message, Rejection};

fn seeds() -> Vec<Vec<u8>> {
    let space = PROJECT;
    let entries = vec![EntryId([1; 32])];
    let greeting = cbor!({
        "version" => 2, "circle" => entries[0], "instance" => 2, "time" => 3,
        "addresses" => malote_sync::Addresses {
            direct: vec![([127, 0, 0, 1], 1).into()],
            relay: Some("https://relay.invalid".into()),
        },
        "join" => { "secret" => ciborium::Value::Bytes(vec![0; 16]), "name" => "vps" },
    });
    let messages: [Message; 9] = [
        Message::Hello {
            greeting: greeting.unwrap().deserialized().unwrap(),
            circle: parcels().into(),
        },
        Message::Rejected(Rejection::Other("no".into())),
        Message::Heads(vec![(space, entries.clone())]),
        Message::Offer { space, entries },
        Message::Holds { space, held: vec![true, false] },
        Message::Entries { space, parcels: parcels().into() },
        Message::WantTexts { space, texts: vec![TextId([2; 32])] },
        Message::HasBlob(BlobId([3; 32])),
        Message::Ping(1),
    ];
    messages.iter().map(Message::to_frame).collect()
}

libfuzzer_sys::fuzz_target!(
    init: plant("frame", seeds()),
    |frame: &[u8]| drop(Message::from_frame(frame))
);
