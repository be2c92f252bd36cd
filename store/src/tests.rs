//! The store's rules, on real files. Entries that no honest device writes are made by hand.

mod work;

use std::{collections::BTreeMap, sync::Arc};

use rand::{RngExt, SeedableRng, rngs::ChaCha20Rng};
use serde::{Deserialize, Serialize};

use crate::{log::Signed, rows::Database, *};

const PROJECT: SpaceId = SpaceId([7; 16]);
const NOW: Timestamp = Timestamp(1_800_000_000_000);
const NOTES: Table<Prose<String>> = Table::new("notes");

#[derive(Serialize, Deserialize)]
struct Noted {
    text: Prose<String>,
}

impl Fact for Noted {
    const KIND: &'static str = "noted";
}

/// Version 0 does not know notes.
struct Notes(u32);

impl Projector for Notes {
    fn version(&self) -> u32 {
        self.0
    }

    fn project(&self, state: &mut Projection<'_>, applied: &Applied<'_>) -> Result<()> {
        for Noted { text } in applied.entry.facts().filter(|_| self.0 > 0) {
            state.put(NOTES, applied.origin.order, &text);
        }
        Ok(())
    }
}

struct Device {
    store: Store,
    key: DeviceKey,
    file: std::fs::File,
    rng: ChaCha20Rng,
}

impl Device {
    fn new(seed: u8) -> Self {
        Self::open(tempfile::tempfile().unwrap(), seed, 1)
    }

    fn open(file: std::fs::File, seed: u8, version: u32) -> Self {
        let key = DeviceKey::from_secret([seed; 32]);
        let mut rng = ChaCha20Rng::seed_from_u64(seed.into());
        let store = Store::open(
            Box::new(file.try_clone().unwrap()),
            key.clone(),
            Arc::new(Notes(version)),
            &mut rng,
        )
        .unwrap();
        Self { store, key, file, rng }
    }

    fn reopen(self, version: u32) -> Self {
        drop(self.store);
        Self::open(self.file, self.key.secret()[0], version)
    }

    fn write(&mut self, space: SpaceId, fill: impl FnOnce(&mut Draft)) -> Parcel {
        let mut draft = Draft::new(&mut self.rng);
        fill(&mut draft);
        let before = self.store.view(space).held().unwrap().clock;
        self.store
            .write(
                draft,
                Authorship { space, agent: "claude", kind: "test", time: NOW, receipt: None },
            )
            .unwrap();
        self.store.commit().unwrap();
        let view = self.store.view(space);
        view.parcels(&before, &view.held().unwrap().clock, NOW).unwrap().next().unwrap().unwrap().1
    }

    fn note(&mut self, text: &str) -> Parcel {
        self.write(PROJECT, |draft| {
            let text = draft.text(RecordId([2; 16]), &text.to_owned());
            draft.fact(&Noted { text });
        })
    }

    fn title(&mut self, title: &str) -> Parcel {
        self.write(PROJECT, |draft| {
            draft.set(Field::new("task", RecordId([1; 16]), "title"), &title)
        })
    }

    fn shown_title(&self) -> Option<String> {
        self.store.view(PROJECT).record(RecordId([1; 16])).unwrap().get("title")
    }

    fn notes(&self) -> Vec<String> {
        let view = self.store.view(PROJECT);
        view.scan(NOTES, ())
            .all()
            .unwrap()
            .into_iter()
            .filter_map(|text| view.read(text).unwrap())
            .collect()
    }

    fn receive(&mut self, space: SpaceId, parcel: &Parcel) -> Result<(), Refusal> {
        match self.store.receive(space, parcel.clone().verify()?, NOW) {
            Err(Error::Refused(refusal)) => Err(refusal),
            other => other.map_err(|fault| panic!("{fault}")),
        }
    }

    /// Founds a circle of all these devices, in which they are owners.
    fn found(&mut self, others: &mut [&mut Device]) {
        let me = self.key.id();
        let recovery = RecoveryCode::generate(&mut self.rng).key();
        let founding = self.write(SpaceId::CIRCLE, |draft| {
            draft.found_circle(me, "founder", recovery);
            others.iter().for_each(|other| draft.admit(other.key.id(), Access::FULL));
        });
        others.iter_mut().for_each(|other| other.receive(SpaceId::CIRCLE, &founding).unwrap());
    }

    /// A parcel of this device's, changed and signed again.
    fn forge(&self, parcel: &Parcel, change: impl FnOnce(&mut Entry)) -> Parcel {
        let mut entry = parcel.entry.parse().unwrap();
        change(&mut entry);
        Parcel { entry: entry.sign(&self.key).unwrap(), ..parcel.clone() }
    }

    fn verified_digest(&mut self) -> String {
        let reports = self
            .store
            .verification()
            .unwrap()
            .run(Box::new(tempfile::tempfile().unwrap()))
            .unwrap();
        assert!(reports.iter().all(|report| report.fault.is_none()), "{reports:?}");
        self.store.view(PROJECT).digest().unwrap()
    }
}

#[test]
fn the_signed_bytes_do_not_change() {
    let parcel = Device::new(1).note("hello");
    insta::assert_snapshot!(data_encoding::HEXLOWER.encode(&encode(&parcel)));
}

#[test]
fn each_broken_rule_has_its_refusal_and_leaves_no_trace() {
    let mut author = Device::new(1);
    let mut receiver = Device::new(2);
    let mut stranger = Device::new(3);
    author.found(&mut [&mut receiver]);
    let first = author.note("one");
    let second = author.note("two");
    let circle = author.store.view(SpaceId::CIRCLE).held().unwrap().heads;
    let mut tampered = first.clone();
    *tampered.entry.bytes.last_mut().unwrap() ^= 1;
    let strangers = stranger.note("let me in");
    let cases = [
        (tampered, Refusal::BadSignature),
        (Parcel { texts: second.texts.clone(), ..first.clone() }, Refusal::ForeignText),
        (second.clone(), Refusal::MissingParent(first.entry.id())),
        (author.forge(&first, |entry| entry.depth = 9), Refusal::WrongDepth),
        (author.forge(&first, |entry| entry.space = SpaceId([8; 16])), Refusal::WrongSpace),
        (
            stranger.forge(&strangers, |entry| entry.circle = circle),
            Refusal::NoRight(stranger.key.id()),
        ),
        (strangers, Refusal::NoRight(stranger.key.id())),
    ];
    for (parcel, refusal) in cases {
        assert_eq!(receiver.receive(PROJECT, &parcel), Err(refusal));
    }
    let id = stranger.key.id();
    let recovery = RecoveryCode::generate(&mut stranger.rng).key();
    let rival = stranger.write(SpaceId::CIRCLE, |draft| draft.found_circle(id, "rival", recovery));
    assert_eq!(receiver.receive(SpaceId::CIRCLE, &rival), Err(Refusal::OtherCircle));
    assert_eq!(receiver.store.view(PROJECT).held().unwrap().entries(), 0);

    [&first, &first, &second]
        .into_iter()
        .for_each(|parcel| receiver.receive(PROJECT, parcel).unwrap());
    assert_eq!(receiver.notes(), ["one", "two"]);
    assert_eq!(receiver.verified_digest(), author.verified_digest());
}

#[test]
fn an_older_node_relays_what_it_does_not_know_and_projects_it_after_an_upgrade() {
    let mut author = Device::new(1);
    let mut older = Device::open(tempfile::tempfile().unwrap(), 2, 0);
    author.found(&mut [&mut older]);
    let mut parcel = author.note("from the future");
    let (preamble, body) = parcel.entry.bytes.split_at(13);
    let mut fields: Vec<(ciborium::Value, ciborium::Value)> =
        decode::<ciborium::Value>(body).unwrap().into_map().unwrap();
    fields.push(("unknown field".into(), 7.into()));
    let bytes = [preamble, &encode(&ciborium::Value::Map(fields))].concat();
    parcel.entry = Signed { signature: author.key.sign(&bytes), bytes };

    older.receive(PROJECT, &parcel).unwrap();
    older.store.commit().and_then(|_| older.store.flush()).unwrap();
    let view = older.store.view(PROJECT);
    let relayed = view
        .parcels(&Clock::default(), &view.held().unwrap().clock, NOW)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .1;
    assert_eq!((relayed, older.notes()), (parcel, vec![]));
    assert_eq!(older.reopen(1).notes(), ["from the future"]);
}

#[test]
fn rows_that_were_not_flushed_and_a_saved_document_come_back() {
    let mut device = Device::new(1);
    (0..300).for_each(|index| drop(device.title(&format!("Title {index}"))));
    device.store.rest().unwrap();
    device.title("Unflushed");
    device.note("Unflushed too");
    let digest = device.store.view(PROJECT).digest().unwrap();

    let mut device = device.reopen(1);
    assert_eq!(device.verified_digest(), digest);
    assert_eq!(device.shown_title().unwrap(), "Unflushed");
}

#[test]
fn a_backlog_waits_for_a_larger_flush_than_the_devices_own_writes() {
    let mut author = Device::new(1);
    let mut peer = Device::new(2);
    author.found(&mut [&mut peer]);
    let page = "x".repeat(90_000);
    let mut write = |index| {
        author.write(PROJECT, |draft| {
            draft.set(Field::new("task", RecordId([index; 16]), "title"), &page)
        })
    };
    for parcel in (0..100).map(&mut write) {
        peer.receive(PROJECT, &parcel).unwrap();
    }
    peer.store.commit().unwrap();
    assert!(author.store.must_flush() && !peer.store.must_flush());

    let digest = author.store.view(PROJECT).digest().unwrap();
    assert_eq!(peer.reopen(1).verified_digest(), digest);
}

#[test]
fn of_two_changes_with_one_number_the_first_in_order_stands_everywhere() {
    // One seed gives one actor, as when a running machine is cloned.
    let mut original = Device::new(1);
    let mut clone = Device::new(1);
    let mut early = Device::new(2);
    let mut late = Device::new(3);
    original.found(&mut [&mut clone, &mut early, &mut late]);
    let twins = [original.title("Original"), clone.title("Clone")];
    twins.iter().for_each(|parcel| early.receive(PROJECT, parcel).unwrap());
    for device in [&mut late, &mut original, &mut clone] {
        twins.iter().rev().for_each(|parcel| device.receive(PROJECT, parcel).unwrap());
        assert_eq!(device.verified_digest(), early.verified_digest());
        assert_eq!(device.store.view(PROJECT).quarantined().unwrap().len(), 1);
    }
    for (device, title) in [(&mut original, "Both"), (&mut clone, "go on")] {
        early.receive(PROJECT, &device.title(title)).unwrap();
    }
    assert_eq!(
        early.store.view(PROJECT).record(RecordId([1; 16])).unwrap().values("title").len(),
        2
    );
}

#[test]
fn a_damaged_change_is_quarantined_and_the_document_goes_on() {
    let mut author = Device::new(1);
    let mut receiver = Device::new(2);
    author.found(&mut [&mut receiver]);
    let parcel = author.title("Sound");
    let mut rng = ChaCha20Rng::seed_from_u64(1);
    for _ in 0..300 {
        let damaged = author.forge(&parcel, |entry| {
            let change = entry.change.as_mut().unwrap();
            let at = rng.random_range(9..change.len());
            change[at] = rng.random();
        });
        receiver.receive(PROJECT, &damaged).unwrap();
    }
    receiver.title("Still editable");
    assert!(receiver.store.view(PROJECT).quarantined().unwrap().len() > 100);
    let digest = receiver.verified_digest();
    let mut receiver = receiver.reopen(1);
    assert_eq!(
        (receiver.verified_digest(), receiver.shown_title().unwrap().as_str()),
        (digest, "Still editable")
    );
}

#[test]
fn scans_over_written_and_unwritten_rows_match_a_sorted_map() {
    const NUMBERS: Table<u32> = Table::new("numbers");
    let database = Database::open(&tempfile::tempfile().unwrap(), Arc::default()).unwrap();
    let mut rows = database.snapshot().unwrap();
    let mut model = BTreeMap::new();
    let mut rng = ChaCha20Rng::seed_from_u64(5);
    for step in 0..3000 {
        let mut part = || [0, 1, 254, 255u8][rng.random_range(0..4)];
        let key = (part(), part());
        let group = part();
        let after = Some((part(), part())).filter(|_| step % 3 > 0);
        if rng.random_bool(0.6) {
            rows.put(PROJECT, NUMBERS, key, &step);
            model.insert(key, step);
        } else {
            rows.remove(PROJECT, NUMBERS, key);
            model.remove(&key);
        }
        if step % 200 == 0 {
            database.write(&mut rows, &rows::Area::ALL).unwrap();
        }
        let scan = || rows.view(PROJECT).scan(NUMBERS, group).after(after);
        let wanted = || model.iter().filter(|(key, _)| key.0 == group);
        let forwards = wanted()
            .filter(|(key, _)| after.is_none_or(|after| **key > after))
            .map(|(_, value)| *value);
        let backwards = wanted()
            .rev()
            .filter(|(key, _)| after.is_none_or(|after| **key < after))
            .map(|(_, value)| *value);
        assert_eq!(scan().all().unwrap(), forwards.collect::<Vec<_>>());
        assert_eq!(scan().backwards().all().unwrap(), backwards.collect::<Vec<_>>());
    }
}
