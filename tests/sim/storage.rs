//! Faults of the disk, at each point of a write.

use malote_api::Code;
use serde_json::{Value, json};

use super::{disk::Health, world::World};
use crate::support::{column, list, quick_or_full};

fn titles(world: &mut World) -> Vec<Value> {
    list(&column(&world.ok(0, "a", "list_tasks", json!({ "limit": 1000 }))["items"], "title"))
        .to_vec()
}

#[test]
fn a_write_that_meets_one_failure_is_either_done_or_refused_and_never_half() {
    let (mut world, [node, _peer]) = World::with(["laptop", "vps"]);
    let mut expected = Vec::new();
    let mut refused = 0;
    // A small write goes to the journal, and a large one to the database.
    let sizes = (0..40).map(|after| (after, 1)).chain((0..8).map(|after| (after, 140_000)));
    for (after, size) in sizes {
        world.machines[node].disk.set_health(Health::Failing { after, for_good: false });
        let task = json!({ "title": format!("{after} {size}"), "description": "x".repeat(size) });
        match world.call(node, "a", "create_task", task) {
            Ok(task) => expected.push(task["title"].clone()),
            Err(error) => {
                assert!(
                    error.code == Code::StorageError && error.message.contains("the disk failed"),
                    "{error}"
                );
                refused += 1;
            }
        }
        // The flush that follows meets the later failures.
        world.pass(40);
        world.machines[node].disk.set_health(Health::Sound);
        assert_eq!(titles(&mut world), expected);
    }
    assert!(refused > 3 && expected.len() > 3);
    world.reunite();
    world.assert_converged();
}

#[test]
fn a_power_cut_at_any_point_of_a_write_or_an_erasure_loses_nothing_acknowledged() {
    let (mut world, [node]) = World::with(["laptop"]);
    let mut acknowledged = Vec::new();
    for after in (0..quick_or_full(60, 120)).map(|round| round % 60) {
        let doomed =
            world.ok(node, "a", "send_message", json!({ "to": "b", "body": "To be erased" }))["id"]
                .take();
        world.machines[node].disk.set_health(Health::Failing { after, for_good: true });
        acknowledged.extend(
            world
                .call(node, "a", "create_task", json!({ "title": after.to_string() }))
                .map(|task| task["title"].clone()),
        );
        let erased = world.call(node, "a", "erase_record", json!({ "id": doomed })).is_ok();
        world.pass(2);
        world.cut_power(node);
        world.boot(node);

        let held = titles(&mut world);
        // The write that the cut fell on may be there or not.
        assert!(
            held.starts_with(&acknowledged) && held.len() <= acknowledged.len() + 1,
            "after {after} writes"
        );
        acknowledged = held;
        if !erased {
            world.ok(node, "a", "erase_record", json!({ "id": doomed }));
        }
        world.pass(2);
        assert!(!world.machines[node].disk.holds("To be erased"), "after {after} writes");
    }
    world.assert_converged();
}

#[test]
fn on_a_full_disk_writes_say_so_reads_go_on_and_work_resumes_with_room() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    world.add_task("Before");
    world.machines[laptop].disk.set_health(Health::Full);
    let large = json!({ "title": "Large", "description": "x".repeat(900_000) });
    let error = world.call(laptop, "a", "create_task", large.clone()).unwrap_err();
    assert!(
        error.code == Code::StorageError && error.message.contains("no storage space"),
        "{error}"
    );
    world.act(vps, "create_task", large);
    world.pass(60);
    assert_eq!(titles(&mut world), ["Before"]);

    world.machines[laptop].disk.set_health(Health::Sound);
    world.reunite();
    world.add_task("After");
    assert_eq!(titles(&mut world), ["Before", "Large", "After"]);
    world.assert_converged();
}
