//! No device without the right is ever sent a trail's text or a snapshot. What is sent is read
//! from its bytes, and judged by the sender's log, apart from the code that enforces the rule.

use ciborium::Value as Cbor;
use malote_store::{
    BlobId, DeviceId, EntryId, RecordId, Role, Share, SpaceId, Store, TextId, View, WorkAccess,
    decode, encode,
};
use malote_sync::Message;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    lines::{linked, report_as},
    network::Node,
    world::World,
};
use crate::support::{column, work::assert_holds};

const WORK_OPERATIONS: [&str; 2] = ["record_trail", "take_snapshot"];

/// The fields of an entry that name what travels beside it.
#[derive(Deserialize)]
struct Named {
    device: DeviceId,
    kind: String,
    texts: Vec<(TextId, RecordId)>,
    #[serde(default)]
    blobs: Vec<(BlobId, u64, RecordId)>,
}

#[derive(Deserialize)]
struct SentParcel {
    entry: SentEntry,
    texts: Vec<Option<Cbor>>,
}

#[derive(Deserialize)]
struct SentEntry {
    bytes: Cbor,
}

fn gets_all_work(store: &Store, device: DeviceId) -> bool {
    store.view(SpaceId::CIRCLE).access(device).unwrap().is_some_and(|access| {
        let is_own_machine = access.role == Role::Owner && access.scope.is_none();
        access.work == WorkAccess::Given || (is_own_machine && access.work != WorkAccess::Withheld)
    })
}

fn entries(view: View<'_>) -> impl Iterator<Item = (EntryId, Named)> {
    let rows = view.history(None).unwrap().map(|row| row.unwrap().value);
    rows.map(|(id, entry)| (id, decode(&encode(&entry)).unwrap()))
}

/// Whether `to` may have what an entry gives a record.
fn may_have(
    store: &Store,
    space: SpaceId,
    to: DeviceId,
    (id, entry): &(EntryId, Named),
    record: RecordId,
) -> bool {
    if !WORK_OPERATIONS.contains(&entry.kind.as_str()) || entry.device == to {
        return true;
    }
    let view = store.view(space);
    let order = |entry| view.order_of(entry).unwrap();
    view.history(None).unwrap().map(|row| row.unwrap().value.1).any(|sharing| {
        (sharing.device == entry.device || gets_all_work(store, sharing.device))
            && sharing.facts::<Share>().any(|share| {
                share.with == to
                    && share.records.contains(&record)
                    && view.saw(order(share.last), order(*id)).unwrap()
            })
    })
}

fn spaces(store: &Store) -> impl Iterator<Item = SpaceId> {
    store.view(SpaceId::DEVICE).spaces().unwrap().into_iter().map(|space| space.id)
}

pub fn check_message(store: &Store, to: DeviceId, message: &Message) {
    let is_guarded = || !gets_all_work(store, to);
    match message {
        Message::Entries { space, parcels } if is_guarded() => {
            for parcel in decode::<Vec<SentParcel>>(&encode(parcels)).unwrap() {
                let bytes = parcel.entry.bytes.into_bytes().unwrap();
                let named = decode(bytes.strip_prefix(b"malote entry\x01").unwrap()).unwrap();
                let entry: (_, Named) = (EntryId(blake3::hash(&bytes).into()), named);
                for (text, &(_, record)) in parcel.texts.iter().zip(&entry.1.texts) {
                    let is_allowed = text.is_none() || may_have(store, *space, to, &entry, record);
                    assert!(is_allowed, "{to:?} was sent a {} with its text", entry.1.kind);
                }
            }
        }
        Message::Texts(texts) if texts.iter().any(Option::is_some) && is_guarded() => {
            let sent: Vec<_> = texts.iter().flatten().map(|text| text.id()).collect();
            for space in spaces(store) {
                for entry in entries(store.view(space)) {
                    for &(_, record) in entry.1.texts.iter().filter(|it| sent.contains(&it.0)) {
                        let is_allowed = may_have(store, space, to, &entry, record);
                        assert!(is_allowed, "{to:?} was sent the text of a {}", entry.1.kind);
                    }
                }
            }
        }
        _ => {}
    }
}

pub fn check_blob(store: &Store, to: DeviceId, blob: BlobId) {
    let is_open_in = |space| {
        store.view(space).role_of(to).unwrap().is_some()
            && entries(store.view(space)).any(|entry| {
                let mut uses = entry.1.blobs.iter().filter(|used| used.0 == blob);
                uses.any(|&(.., record)| may_have(store, space, to, &entry, record))
            })
    };
    let is_allowed = gets_all_work(store, to) || spaces(store).any(is_open_in);
    assert!(is_allowed, "{to:?} was sent a snapshot's blob");
}

fn ask(world: &mut World, node: Node, session: &str, request: &str) {
    report_as(world, node, "claude", session, "request", json!({ "text": request }));
    report_as(world, node, "claude", session, "usage_limit", json!({}));
    world.settle();
}

fn requests(world: &mut World, node: Node) -> Value {
    column(&world.ok(node, "reader", "list_lines", json!({}))["items"], "request")
}

fn make_guest(world: &mut World, name: &str) {
    world.act(0, "set_device_access", json!({ "device": name, "role": "collaborator" }));
    world.reunite();
}

#[test]
fn a_share_that_reaches_its_recipient_before_the_holder_still_brings_the_line() {
    let (mut world, [laptop, desk, guest, relay]) = linked(["laptop", "desk", "guest", "relay"]);
    make_guest(&mut world, "guest");
    make_guest(&mut world, "relay");
    ask(&mut world, laptop, "1", "Retry the payments");
    for (one, other) in [(laptop, desk), (laptop, guest), (relay, desk)] {
        world.separate(one, other);
    }

    // The share goes by the relay, which has no texts, to the guest, and only then to the desk.
    world.act(laptop, "share_line", json!({ "lineId": "laptop", "device": "guest" }));
    assert_eq!(requests(&mut world, guest), json!(["Retry the payments"]));
    assert_eq!(requests(&mut world, relay), json!([]));
}

#[test]
fn a_long_history_follows_the_right_to_it() {
    let (mut world, [laptop, vps]) = linked(["laptop", "vps"]);
    make_guest(&mut world, "vps");
    (0..200).for_each(|session| ask(&mut world, laptop, &session.to_string(), "Retry it"));
    let missing = |world: &mut World| {
        world.ok(vps, "operator", "get_status", json!({}))["missingTexts"].take()
    };
    assert_eq!((requests(&mut world, vps), missing(&mut world)), (json!([]), json!(0)));

    world.act(laptop, "set_device_access", json!({ "device": "vps", "withWork": true }));
    world.reunite();
    assert_eq!((requests(&mut world, vps), missing(&mut world)), (json!(["Retry it"]), json!(0)));
    world.assert_converged();
}

#[test]
fn of_two_concurrent_changes_the_one_that_withholds_work_stands() {
    let (mut world, [laptop, desk, vps]) = linked(["laptop", "desk", "vps"]);
    let given = json!({ "device": "vps", "role": "collaborator", "withWork": true });
    world.act(laptop, "set_device_access", given);
    world.separate(desk, laptop);
    world.separate(desk, vps);
    world.act(laptop, "set_device_access", json!({ "device": "vps", "withWork": false }));
    world.act(desk, "set_device_access", json!({ "device": "vps", "role": "observer" }));
    world.reunite();

    let listed = world.ok(desk, "operator", "list_devices", json!({}));
    assert_eq!(listed["items"][2]["role"], "observer");
    ask(&mut world, desk, "1", "Retry the payments");
    assert_eq!(requests(&mut world, vps), json!([]));
    assert_holds(&world.brief(laptop, "codex"), &["Retry the payments"]);
}
