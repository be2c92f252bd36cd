//! Any text is a ticket or is refused, and a ticket reads back as it prints.

#![no_main]

use malote_store::{DeviceId, RecordId, RecoveryCode, encode};
use malote_sync::Ticket;

fn check(text: &str) {
    RecoveryCode::parse(text);
    if let Ok(ticket) = text.parse::<Ticket>() {
        assert_eq!(ticket.to_string().parse(), Ok(ticket));
    }
}

libfuzzer_sys::fuzz_target!(
    init: {
        let body = (
            DeviceId([1; 32]),
            RecordId([2; 16]),
            3,
            ["127.0.0.1:1", "[fe80::1%2]:3"],
            Some("https://relay.invalid"),
        );
        malote_fuzz::plant("ticket", [encode(&body), b"malote abc".to_vec()]);
    },
    |bytes: &[u8]| {
        check(&String::from_utf8_lossy(bytes));
        // With a true checksum, so that the parser behind it is reached.
        let body = [bytes, &blake3::hash(bytes).as_bytes()[..4]].concat();
        check(&format!("malote{}", data_encoding::BASE32_NOPAD.encode(&body)));
    }
);
