//! Runs in which a disk flips bits that were synced. Each ends repaired, or with its loss named.
//!
//! `MALOTE_DAMAGE_SEEDS=0..500` picks the seeds.

use malote_services::repair::projector;
use malote_store::{Draft, Salvage, SpaceId, Store};
use rand::{RngExt, seq::IndexedRandom};
use serde_json::json;

use super::{disk::Disk, network::Node, seeds::Run, world::World};
use crate::support::{quick_or_full, seeds_in};

const STEPS: usize = 40;
const ROUNDS: usize = 4;
/// For when every flip has so far fallen where nothing is stored.
const SPARE_SEEDS: u64 = 10;
/// One bit, a byte, a few bytes, a sector.
const BURSTS: [usize; 5] = [1, 1, 8, 100, 4096];

fn open(world: &mut World, node: Node) -> Store {
    let machine = &world.machines[node];
    Store::open(Box::new(machine.disk.clone()), machine.key.clone(), projector(), &mut world.rng)
        .unwrap()
}

fn digests(world: &World, node: Node) -> Vec<String> {
    let view = world.store(node).view(SpaceId::DEVICE);
    view.spaces().unwrap().iter().map(|space| view.of(space.id).digest().unwrap()).collect()
}

/// Whether the node starts and passes `verify`. If not, it must say what to do.
fn passes(world: &mut World, node: Node) -> bool {
    let checked =
        world.try_boot(node).and_then(|()| world.call(node, "operator", "verify_store", json!({})));
    let names_repair = |error: &malote_api::OpError| {
        assert!(
            error.message.contains("the store is damaged")
                && error.hint.to_string().contains("malote repair"),
            "{error:?}"
        )
    };
    checked.inspect_err(names_repair).is_ok()
}

/// As `malote repair` does it. Returns whether it names a loss of entries, or that there may be
/// one.
fn repair(run: &mut Run, node: Node) -> bool {
    let world = &mut run.world;
    world.cut_power(node);
    let old = std::mem::take(&mut world.machines[node].disk);
    let key = world.machines[node].key.clone();
    let salvage = Salvage::if_damaged(Box::new(old), Box::new(Disk::default()), key, projector());
    let mut store = open(world, node);
    store.take_salvage(salvage.unwrap().expect("a repair finds what a node did")).unwrap();
    let may_have_lost = store.repair().unwrap().unwrap().lacks_entries;
    drop(store);
    world.boot(node);
    world.ok(node, "operator", "pause_sync", json!({ "paused": false }));
    world.reunite();

    world.cut_power(node);
    let lost = open(world, node).end_repair(&mut Draft::new(&mut world.rng)).unwrap();
    assert!(may_have_lost || lost.is_empty());
    world.boot(node);
    may_have_lost
}

/// Returns whether there was anything to repair.
fn damage(run: &mut Run) -> bool {
    let world = &mut run.world;
    let node = world.rng.random_range(0..world.machines.len());
    // Some of the latest writes are on no other device, and still in the journal.
    (0..world.machines.len()).for_each(|other| world.network.cut(world.now, node, other));
    for _ in 0..world.rng.random_range(0..12) {
        let task = json!({ "title": "Lately" });
        if let Ok(result) = world.call(node, "operator", "create_task", task.clone()) {
            run.model.acknowledged(world, node, "create_task", &task, &result);
        }
    }
    let before = digests(world, node);
    let bits = *BURSTS.choose(&mut world.rng).unwrap();
    let whole = world.machines[node].disk.after_kill();
    world.cut_power(node);
    // After a power cut, a last record that is beyond mending cannot be told from a torn one.
    if bits > 1 || world.rng.random() {
        world.machines[node].disk = whole;
    }
    world.machines[node].disk.flip_bits(world.rng.random(), bits, &mut world.rng);

    if passes(world, node) {
        assert!(digests(world, node) == before, "node {node} passes, and has changed");
        return false;
    }
    let names_a_loss = repair(run, node);
    let has_lost = run.model.forget_lost(&run.world, node);
    assert!(names_a_loss || !has_lost, "node {node} lost a write, and did not say so");
    assert!(bits > 1 || !has_lost, "one bit cost node {node} a write");
    let view = run.world.store(node).view(SpaceId::DEVICE);
    // The report lists each missing text.
    if view.spaces().unwrap().iter().any(|it| !view.of(it.id).missing_texts().unwrap().is_empty()) {
        run.model.restored(node, 0);
    }
    true
}

#[test]
fn a_disk_that_flips_bits_ends_repaired_or_with_the_loss_named() {
    let mut repairs = 0;
    let seeds = seeds_in("MALOTE_DAMAGE_SEEDS", quick_or_full(0..2, 0..6));
    for seed in seeds.start..seeds.end + SPARE_SEEDS {
        if seed >= seeds.end && repairs > 0 {
            break;
        }
        println!("seed {seed}");
        let mut run = Run::new(seed);
        run.stormy = false;
        (0..STEPS).for_each(|_| run.step());
        for _ in 0..ROUNDS {
            run.heal();
            repairs += usize::from(damage(&mut run));
        }
        run.heal();
        run.model.check_all(&mut run.world);
    }
    assert!(repairs > 0, "no damage was ever met");
}
