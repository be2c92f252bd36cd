//! A pairing and first sync of each released version, frame by frame. A node of today takes the
//! joiner's place, and is told all that the joiner was.

use std::path::Path;

use data_encoding::BASE64;
use malote_engine::Input;
use malote_store::DeviceKey;
use malote_sync::{Event, LinkId, Message};
use serde_json::{Value, json};

use super::{disk::Disk, network::Node, world::World};
use crate::support::{fixtures, list, text};

const FILE: &str = "exchange.json";

/// With the same key in every version.
fn add_joiner(world: &mut World) -> Node {
    let node = world.add("vps");
    let machine = &mut world.machines[node];
    machine.core = None;
    machine.disk = Disk::default();
    machine.key = DeviceKey::from_secret([7; 32]);
    world.boot(node);
    node
}

fn record(fixture: &Path) {
    let (mut world, [host]) = World::with(["laptop"]);
    let reads =
        fixtures::fill(|operation, arguments| world.ok(host, "claude", operation, arguments));
    let ticket = world.ok(host, "operator", "create_ticket", json!({}))["ticket"].take();
    let joiner = add_joiner(&mut world);
    let at = world.now;
    world.network.captured = Some(Vec::new());
    world.ok(joiner, "operator", "join_circle", json!({ "ticket": ticket }));
    world.settle();
    let frames = world.network.captured.iter().flatten().map(|(node, frame)| {
        json!({ "from": world.machines[*node].name, "frame": BASE64.encode(frame) })
    });
    let exchange = json!({
        "at": at, "host": world.machines[host].key.id(), "project": world.project, "ticket": ticket,
        "frames": Value::from_iter(frames), "reads": reads,
    });
    fixtures::save(&fixture.join(FILE), &exchange);
}

#[test]
fn the_sync_exchanges_among_the_fixtures_still_bring_their_project() {
    for fixture in fixtures::folders(record) {
        let mut world = World::empty(1);
        let exchange = fixtures::load(&fixture.join(FILE));
        world.now = exchange["at"].as_u64().unwrap();
        let joiner = add_joiner(&mut world);
        let link = LinkId(1000);
        let ticket = json!({ "ticket": exchange["ticket"] });
        let joining = world.begin(joiner, "operator", "join_circle", ticket, None);
        world.pass_millis(1);
        let peer = serde_json::from_value(exchange["host"].clone()).unwrap();
        world.step(joiner, vec![Input::Network(Event::Opened { link, peer, dialled: true })]);
        for sent in list(&exchange["frames"]) {
            let frame = BASE64.decode(text(&sent["frame"]).as_bytes()).unwrap();
            let message = Message::from_frame(&frame).unwrap().expect("its kind is still known");
            if sent["from"] == "laptop" {
                world.step(joiner, vec![Input::Network(Event::Received { link, message })]);
            }
        }
        world.finish(joining).result.unwrap();
        world.project = exchange["project"].clone();
        fixtures::check(&exchange["reads"], |operation, arguments| {
            world.ok(joiner, "claude", operation, arguments)
        });
        world.assert_converged();
    }
}
