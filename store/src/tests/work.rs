//! What a device that does not get work could write in order to be sent some.

use super::*;

const LINE: RecordId = RecordId([3; 16]);
const BLOB: BlobId = BlobId([4; 32]);

/// Of a later version, so nothing but its kind says that it is work.
#[derive(Serialize, Deserialize)]
struct Traced;

impl Fact for Traced {
    const KIND: &'static str = "trail.of_the_future";
}

/// An owner with one entry of work, a guest that holds it too, and that entry.
fn owner_and_guest() -> (Device, Device, Parcel) {
    let mut owner = Device::new(1);
    let mut guest = Device::new(2);
    owner.found(&mut [&mut guest]);
    let access = Access { role: Role::Collaborator, ..Access::FULL };
    let lowering = owner.write(SpaceId::CIRCLE, |draft| draft.admit(guest.key.id(), access));
    guest.receive(SpaceId::CIRCLE, &lowering).unwrap();
    let mut work = owner.write(PROJECT, |draft| {
        draft.text(LINE, &"a prompt");
        draft.blob(LINE, BLOB, 1);
        draft.fact(&Traced);
    });
    owner.store.view(PROJECT).withhold_from(guest.key.id(), &mut work).unwrap();
    assert_eq!(work.texts, [None]);
    guest.receive(PROJECT, &work).unwrap();
    (owner, guest, work)
}

/// Whether the owner would give the guest the entry's text, and its blob.
fn would_give(owner: &Device, guest: &Device, work: &Parcel) -> [bool; 2] {
    let view = owner.store.view(PROJECT);
    let (text, _) = work.entry.parse().unwrap().texts[0];
    let guest = guest.key.id();
    [view.may_have_text(guest, text).unwrap(), view.may_have_blob(guest, BLOB).unwrap()]
}

#[test]
fn naming_the_text_or_the_blob_of_work_in_ones_own_entry_gains_nothing() {
    for is_work in [false, true] {
        let (mut owner, mut guest, work) = owner_and_guest();
        let real = work.entry.parse().unwrap();
        let own = guest.note("mine");
        let mut forged = guest.forge(&own, |entry| {
            entry.texts.clone_from(&real.texts);
            entry.blobs.clone_from(&real.blobs);
            if is_work {
                entry.facts.clone_from(&real.facts);
            }
        });
        forged.texts.clear();
        owner.receive(PROJECT, &forged).unwrap();
        assert_eq!(would_give(&owner, &guest, &work), [false, false]);
    }
}

#[test]
fn a_share_counts_only_from_a_device_that_may_have_the_work() {
    let (mut owner, mut guest, work) = owner_and_guest();
    let share = Share {
        with: guest.key.id(),
        author: owner.key.id(),
        records: vec![LINE],
        last: work.entry.id(),
    };
    let to_itself = guest.write(PROJECT, |draft| draft.fact(&share));
    owner.receive(PROJECT, &to_itself).unwrap();
    assert_eq!(would_give(&owner, &guest, &work), [false, false]);
    assert_eq!(guest.store.view(PROJECT).wanted_texts(share.with).unwrap(), []);

    let given = owner.write(PROJECT, |draft| draft.fact(&share));
    guest.receive(PROJECT, &given).unwrap();
    assert_eq!(would_give(&owner, &guest, &work), [true, true]);
    assert_eq!(guest.store.view(PROJECT).wanted_texts(share.with).unwrap().len(), 1);
}

#[test]
fn an_admission_that_says_nothing_of_work_gives_it_only_to_an_owner_of_all() {
    for (role, gets_work) in [("owner", true), ("collaborator", false)] {
        let stored = encode(&BTreeMap::from([("role", Some(role)), ("scope", None)]));
        let access: Access = decode(&stored).unwrap();
        assert_eq!((access.work, access.gets_work()), (WorkAccess::Unstated, gets_work));
    }
}
