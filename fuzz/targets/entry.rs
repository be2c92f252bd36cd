//! An entry with any bytes and a true signature, as a faulty member could send, is either
//! refused or leaves a store that still takes edits.

#![no_main]

use ciborium::Value;
use ed25519_dalek::{Signer, SigningKey};
use malote_fuzz::{NOW, PROJECT, SECRET, empty_store, parcels, plant};
use malote_store::{Authorship, Draft, Error, Field, Parcel, RecordId, decode, encode};
use rand::{SeedableRng, rngs::StdRng};

fn signed_bytes(parcel: &Parcel) -> Vec<u8> {
    let first = |map: Value| map.into_map().unwrap().remove(0).1;
    first(first(Value::serialized(parcel).unwrap())).into_bytes().unwrap()
}

fn parcel(bytes: &[u8]) -> Parcel {
    let signature = SigningKey::from_bytes(&SECRET).sign(bytes).to_bytes().to_vec();
    let entry =
        Value::Map(vec![("bytes".into(), bytes.into()), ("signature".into(), signature.into())]);
    let fields = vec![
        ("entry".into(), entry),
        ("texts".into(), Value::Array(Vec::new())),
        ("age".into(), 0.into()),
    ];
    decode(&encode(&Value::Map(fields))).unwrap()
}

libfuzzer_sys::fuzz_target!(
    init: {
        // The store catches Automerge's panics. One that escapes still ends the run.
        std::panic::set_hook(Box::new(|_| {}));
        plant("entry", parcels().iter().map(signed_bytes));
    },
    |bytes: &[u8]| {
        let Ok(verified) = parcel(bytes).verify() else { return };
        let mut store = empty_store();
        match store.receive(verified.entry().space, verified, NOW) {
            Ok(()) => {}
            Err(Error::Refused(_)) => return,
            Err(fault) => panic!("{fault}"),
        }
        // The document must load again from the log.
        store.rest().unwrap();
        let mut draft = Draft::new(&mut StdRng::seed_from_u64(2));
        draft.set(Field::new("task", RecordId([9; 16]), "title"), &"Still editable");
        let authorship =
            Authorship { space: PROJECT, agent: "agent", kind: "edit", time: NOW, receipt: None };
        match store.write(draft, authorship) {
            Ok(_) => {
                let record = store.view(PROJECT).record(RecordId([9; 16])).unwrap();
                assert!(record.get::<String>("title").is_some());
            }
            Err(error) => assert!(matches!(error, Error::Refused(_)), "{error}"),
        }
    }
);
