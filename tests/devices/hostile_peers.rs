//! Bad input from peers, sent over real QUIC on loopback by hand-made clients.

use std::{collections::BTreeMap, time::Duration};

use ciborium::{Value as Cbor, cbor};
use iroh::{
    Endpoint, EndpointAddr, EndpointId, RelayMode, SecretKey, TransportAddr,
    endpoint::{Connection, NetReportConfig, PortmapperConfig, RecvStream, SendStream, presets},
};
use malote_base::BestEffort;
use malote_store::{BlobId, DeviceId, EntryId, Folder, SpaceId, decode, encode};
use serde_json::{Value, json};
use tokio::{
    io::AsyncReadExt,
    runtime::Runtime,
    time::{sleep, timeout},
};

use crate::support::{Device, eventually, list, paired, store_of, text, work::clones};

/// Holds a key, and says whatever it is told to.
struct Client {
    runtime: Runtime,
    endpoint: Endpoint,
    key: SecretKey,
    victim: EndpointAddr,
    circle: Option<EntryId>,
    circle_heads: Vec<EntryId>,
    version: u32,
}

struct Line {
    connection: Connection,
    send: SendStream,
    receive: RecvStream,
}

fn frame(message: &Cbor) -> Vec<u8> {
    let body = encode(message);
    [&(body.len() as u32).to_be_bytes()[..], &body].concat()
}

impl Client {
    fn stranger(victim: &Device, secret: [u8; 32]) -> Self {
        let runtime = Runtime::new().unwrap();
        let key = SecretKey::from_bytes(&secret);
        let status = victim.json(&["status"]);
        let builder = Endpoint::builder(presets::Minimal)
            .relay_mode(RelayMode::Disabled)
            .portmapper_config(PortmapperConfig::Disabled);
        let builder = builder
            .net_report_config(NetReportConfig::minimal())
            .clear_ip_transports()
            .bind_addr("127.0.0.1:0")
            .unwrap();
        let endpoint = runtime.block_on(builder.secret_key(key.clone()).bind()).unwrap();
        let id =
            EndpointId::from_bytes(&text(&status["device"]["id"]).parse::<DeviceId>().unwrap().0)
                .unwrap();
        let victim = EndpointAddr::from_parts(
            id,
            [TransportAddr::Ip(text(&status["addresses"][0]).parse().unwrap())],
        );
        Self { runtime, endpoint, key, victim, circle: None, circle_heads: Vec::new(), version: 2 }
    }

    /// Pairs a real device on these terms, and then takes its place.
    fn member(victim: &Device, terms: &[&str]) -> Self {
        let device = Device::new("hostile");
        device.join_as(victim, terms);
        let store = store_of(&device);
        let key = Folder::open(&device.home).unwrap().device_key([0; 32]).unwrap();
        let circle = store.view(SpaceId::CIRCLE);
        Self {
            circle: circle.circle().unwrap(),
            circle_heads: circle.held().unwrap().heads,
            ..Self::stranger(victim, key.secret())
        }
    }

    fn connect(&self) -> Line {
        self.runtime.block_on(async {
            let connection =
                self.endpoint.connect(self.victim.clone(), b"malote/sync").await.unwrap();
            let (send, receive) = connection.open_bi().await.unwrap();
            Line { connection, send, receive }
        })
    }

    fn write(&self, line: &mut Line, bytes: &[u8]) {
        // The victim may hang up at any point.
        self.runtime.block_on(line.send.write_all(bytes)).best_effort();
    }

    fn say(&self, line: &mut Line, message: &Cbor) {
        self.write(line, &frame(message));
    }

    fn hello(&self, join: Option<Cbor>) -> Cbor {
        let addresses = cbor!({ "direct" => [], "relay" => null }).unwrap();
        let greeting = cbor!({
            "version" => self.version,
            "circle" => self.circle,
            "instance" => 1,
            "time" => 0,
            "addresses" => addresses,
            "join" => join,
        })
        .unwrap();
        cbor!({ "hello" => { "greeting" => greeting, "circle" => [] } }).unwrap()
    }

    fn greet(&self, join: Option<Cbor>) -> Line {
        let mut line = self.connect();
        self.say(&mut line, &self.hello(join));
        line
    }

    fn parcel(&self, space: SpaceId, parents: &[EntryId], fact: &str) -> Cbor {
        self.parcel_with(space, parents, fact, "unknown field")
    }

    /// With bytes of no meaning in the field `extra`.
    fn parcel_with(&self, space: SpaceId, parents: &[EntryId], fact: &str, extra: &str) -> Cbor {
        let device = DeviceId(*self.key.public().as_bytes());
        let facts = [(fact, Cbor::Bytes(vec![0xa0]))];
        let entry = cbor!({
            "space" => space,
            "parents" => parents,
            "circle" => self.circle_heads,
            "time" => 1,
            "depth" => parents.len() + 1,
            "device" => device,
            "agent" => "a",
            "kind" => "k",
            "facts" => facts,
            "texts" => [],
            extra => Cbor::Bytes(vec![7; 40]),
        });
        let bytes = [&b"malote entry\x01"[..], &encode(&entry.unwrap())].concat();
        let signature = Cbor::Bytes(self.key.sign(&bytes).to_bytes().into());
        cbor!({
            "entry" => { "bytes" => Cbor::Bytes(bytes), "signature" => signature },
            "texts" => [],
            "age" => 0,
        })
        .unwrap()
    }

    fn push(&self, space: SpaceId, parcel: Cbor) -> Line {
        let mut line = self.greet(None);
        self.say(
            &mut line,
            &cbor!({ "entries" => { "space" => space, "parcels" => [parcel] } }).unwrap(),
        );
        line
    }

    /// The victim's answer to a request for a blob.
    fn fetch(&self, line: &Line, blob: BlobId) -> Vec<u8> {
        self.runtime.block_on(async {
            let (mut send, mut receive) = line.connection.open_bi().await.unwrap();
            send.write_all(&[&blob.0[..], &[0; 8]].concat()).await.unwrap();
            receive.read_to_end(1000).await.unwrap()
        })
    }

    /// The victim's next message of a kind.
    fn await_message(&self, line: &mut Line, kind: &str) -> Cbor {
        self.runtime.block_on(async {
            loop {
                let mut frame = vec![0; line.receive.read_u32().await.unwrap() as usize];
                line.receive.read_exact(&mut frame).await.unwrap();
                let mut message: BTreeMap<String, Cbor> = decode(&frame).unwrap();
                if let Some(value) = message.remove(kind) {
                    return value;
                }
            }
        })
    }

    /// All that the victim says until it hangs up.
    fn hear_out(&self, mut line: Line) -> Vec<u8> {
        let mut heard = Vec::new();
        self.runtime.block_on(async {
            line.send.finish().best_effort();
            AsyncReadExt::read_to_end(&mut line.receive, &mut heard).await.best_effort();
        });
        heard
    }
}

fn project(device: &Device) -> SpaceId {
    text(&device.json(&["status"])["projects"][0]["id"]).parse().unwrap()
}

#[track_caller]
fn await_incident(victim: &Device, cause: &str) {
    let incidents = || victim.peer("hostile")["incidents"].take();
    eventually(&format!("status said {cause:?}"), || {
        list(&incidents()).iter().any(|incident| text(&incident["what"]).contains(cause))
    });
}

/// The honest pair still works, and is all that was written.
#[track_caller]
fn assert_unharmed(victim: &Device, honest: &Device, entries_before: u64) {
    assert_eq!(victim.entries(), entries_before);
    honest.json(&["task", "add", "Honest work"]);
    eventually("honest work arrived", || victim.titles() == json!(["Honest work"]));
    assert_eq!(victim.peer(&honest.name)["incidents"], json!([]));
    assert_eq!(victim.digest(), honest.digest());
}

/// Version 1 would pass trails and snapshots on to every member.
#[test]
fn a_member_that_speaks_the_older_protocol_is_refused_and_gets_nothing() {
    let victim = Device::with_project("victim");
    let client = Client { version: 1, ..Client::member(&victim, &[]) };
    let refusal = encode(&cbor!({ "rejected" => { "version" => 2 } }).unwrap());
    assert_eq!(client.hear_out(client.greet(None))[4..], refusal);
}

#[test]
fn a_members_bad_entries_and_frames_are_refused_and_named() {
    let [victim, honest] = paired(["victim", "honest"]);
    let shop = project(&victim);
    let client = Client::member(&victim, &["--role", "collaborator"]);
    let other = SpaceId([9; 16]);
    let before = victim.entries();

    let forged = Client::stranger(&victim, [5; 32]);
    let mut bad_signature = client.parcel(shop, &[], "x");
    let signature =
        |parcel: &mut Cbor| parcel.as_map_mut().unwrap()[0].1.as_map_mut().unwrap().pop().unwrap();
    signature(&mut bad_signature);
    bad_signature.as_map_mut().unwrap()[0]
        .1
        .as_map_mut()
        .unwrap()
        .push(signature(&mut forged.parcel(shop, &[], "x")));
    let entries = [
        (bad_signature, "signature is wrong"),
        (client.parcel(other, &[], "x"), "belongs to another space"),
        (client.parcel(shop, &[EntryId([1; 32])], "x"), "which this device does not hold"),
        (client.parcel(shop, &[], "owner.from_the_future"), "no right to write it now"),
        (forged.parcel(shop, &[], "x"), "had no right to write"),
    ];
    for (parcel, cause) in entries {
        let _line = client.push(shop, parcel);
        await_incident(&victim, cause);
    }

    let frames: [(&[u8], &str); 3] = [
        (&[0x7f, 0, 0, 0], "the limit is 16777216"),
        (&[0, 0, 0, 2, 0xff, 0xff], "malformed frame"),
        (&[0, 0, 1, 0, 1, 2, 3], "stalled in the middle of a frame"),
    ];
    for (bytes, cause) in frames {
        let mut line = client.greet(None);
        client.write(&mut line, bytes);
        await_incident(&victim, cause);
    }

    let mut line = client.greet(None);
    let never = vec![EntryId([7; 32]); 60_000];
    (0..2).for_each(|_| client.say(&mut line, &cbor!({ "heads" => [(shop, &never)] }).unwrap()));
    await_incident(&victim, "too many entries that it does not send");
    assert_unharmed(&victim, &honest, before);
}

#[test]
fn unknown_kinds_pass_through_and_a_damaged_change_is_quarantined_on_every_device() {
    let [victim, honest] = paired(["victim", "honest"]);
    let shop = project(&victim);
    let client = Client::member(&victim, &["--role", "collaborator"]);
    let before = victim.entries();
    let mut line = client.push(shop, client.parcel(shop, &[], "from.the_future"));
    client.say(&mut line, &cbor!({ "a_later_message" => 1 }).unwrap());
    let damaged = client.parcel_with(shop, &[], "x", "change");
    client.say(
        &mut line,
        &cbor!({ "entries" => { "space" => shop, "parcels" => [damaged] } }).unwrap(),
    );
    eventually("both were passed on", || honest.entries() == before + 2);
    for device in [&victim, &honest] {
        assert_eq!(device.json(&["conflicts"])["items"][0]["kind"], "quarantined_change");
        assert!(device.run(&["log"]).out.contains("which this version does not know"));
    }
    assert_eq!(victim.peer("hostile")["incidents"], json!([]));
    assert_unharmed(&victim, &honest, before + 2);
}

#[test]
fn an_observers_write_is_refused_by_the_receiver() {
    let [victim, honest] = paired(["victim", "honest"]);
    let shop = project(&victim);
    let client = Client::member(&victim, &["--role", "observer"]);
    let before = victim.entries();
    let _line = client.push(shop, client.parcel(shop, &[], "x"));
    await_incident(&victim, "no right to write");
    assert_unharmed(&victim, &honest, before);
}

#[test]
fn a_project_outside_its_scope_is_neither_taken_from_a_member_nor_given_to_it() {
    let [victim, honest] = paired(["victim", "honest"]);
    victim.call("create_project", json!({ "name": "Allowed", "objective": "o" }));
    let blob =
        victim.call("attach_file", json!({ "name": "n", "content": "Out of scope" }))["blake3"]
            .take();
    let shop = project(&victim);
    let client = Client::member(&victim, &["--only", "Allowed"]);
    let before = victim.entries();
    let mut line = client.push(shop, client.parcel(shop, &[], "x"));
    await_incident(&victim, "outside the sender's or the receiver's scope");

    client.say(
        &mut line,
        &cbor!({ "heads" => [(shop, [0u8; 0]), (SpaceId::CIRCLE, &client.circle_heads)] }).unwrap(),
    );
    assert_eq!(client.fetch(&line, text(&blob).parse().unwrap()), [0]);
    let heard = client.hear_out(line);
    assert_eq!(memchr::memmem::find_iter(&heard, &shop.0).count(), 1, "only the refusal names it");
    assert_unharmed(&victim, &honest, before);
}

#[test]
fn a_guest_that_asks_for_the_texts_and_blobs_of_work_gets_only_the_records() {
    let [victim] = clones(["victim"], &[("a.txt", "a\n")]);
    victim.json(&["task", "add", "An open task"]);
    victim.hook("claude", "UserPromptSubmit", json!({ "prompt": "A private prompt" }));
    victim.edit("private.txt", "A private file");
    victim.json(&["snapshot"]);
    victim.json(&["lines"]);
    let shop = project(&victim);
    let store = store_of(&victim);
    let mut texts = Vec::new();
    store.view(shop).visit_texts(|_, id, _| texts.push(id)).unwrap();
    let (blob, ..) = store.view(shop).blobs(None).unwrap()[0];
    drop(store);

    for (terms, gets_work) in [(&["--only", "shop"][..], false), (&[], true)] {
        let client = Client::member(&victim, terms);
        let mut line = client.greet(None);
        let question = cbor!({ "want_texts" => { "space" => shop, "texts" => texts } });
        client.say(&mut line, &question.unwrap());
        let answer = encode(&client.await_message(&mut line, "texts"));
        let holds = |words: &str| memchr::memmem::find(&answer, words.as_bytes()).is_some();
        let given = ["An open task", "A private prompt", "private.txt"].map(holds);
        assert_eq!(given, [true, gets_work, gets_work]);
        assert_eq!(client.fetch(&line, blob)[0], u8::from(gets_work));
    }
}

#[test]
fn a_request_for_a_blob_that_overtakes_the_greeting_is_answered() {
    let victim = Device::with_project("victim");
    victim.edit("notes.txt", "Notes");
    victim.json(&["attachment", "add", "notes.txt"]);
    let shop = project(&victim);
    let (blob, ..) = store_of(&victim).view(shop).blobs(None).unwrap()[0];
    let client = Client::member(&victim, &[]);
    let mut line = client.connect();
    let hello = frame(&client.hello(None));
    client.write(&mut line, &hello[..1]);
    let answer = client.runtime.block_on(async {
        let (mut send, mut receive) = line.connection.open_bi().await.unwrap();
        send.write_all(&[&blob.0[..], &[0; 8]].concat()).await.unwrap();
        sleep(Duration::from_millis(300)).await;
        line.send.write_all(&hello[1..]).await.unwrap();
        timeout(Duration::from_secs(60), receive.read_to_end(1000)).await
    });
    assert_eq!(answer.unwrap().unwrap(), b"\x01Notes");
}

#[test]
fn strangers_get_nothing_however_many_come_and_whatever_they_guess() {
    let [victim, honest] = paired(["victim", "honest"]);
    victim.json(&["pair"]);
    let client = Client::stranger(&victim, [6; 32]);
    let before = victim.entries();
    let reason = || victim.json(&["status"])["turnedAway"][0]["reason"].take();

    let guess = cbor!({ "secret" => Cbor::Bytes(vec![0; 16]), "name" => "guesser" }).unwrap();
    let heard = client.hear_out(client.greet(Some(guess)));
    assert!(
        heard.len() < 40 && reason() == "it tried a ticket that was not issued here",
        "{heard:?} {}",
        reason()
    );
    let mut line = client.connect();
    client.write(&mut line, &[0, 0x10, 0, 0]);
    eventually("a large greeting was refused", || {
        reason().as_str().is_some_and(|reason| reason.contains("the limit is 262144"))
    });

    let memory = || -> u64 {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", victim.pid())).unwrap_or_default();
        status
            .lines()
            .find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB")?.parse().ok())
            .unwrap_or(0)
    };
    let calm = memory();
    let flood: Vec<Line> = (0..400)
        .map(|_| client.connect())
        .map(|mut line| {
            client.write(&mut line, &[&[0, 4, 0, 0][..], &[0; 200_000]].concat());
            line
        })
        .collect();
    // A member gets in while the flood holds its connections open.
    honest.json(&["node", "stop"]);
    assert_eq!(honest.json(&["sync"])["level"], json!(["victim"]));
    assert!(memory() < calm + 60_000, "{calm} kB became {} kB", memory());
    let status: Value = victim.json(&["status"]);
    assert!(status["turnedAwayTotal"].as_u64() > Some(300) && flood.len() == 400, "{status}");
    assert_eq!(victim.json(&["devices"])["total"], 2);
    assert_unharmed(&victim, &honest, before);
}
