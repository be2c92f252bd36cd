use serde_json::json;

use super::world::World;
use crate::support::column;

const DAY: u64 = 24 * 3600;

#[test]
fn an_erasure_covers_revisions_that_it_had_not_seen_and_not_those_that_follow_it() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    let task = world.add_task("First secret");
    world.act(laptop, "update_task_contract", json!({ "taskId": task, "title": "Second secret" }));
    world.separate(laptop, vps);
    assert_eq!(
        world.act(laptop, "erase_record", json!({ "id": task }))["waitingFor"],
        json!(["vps"])
    );
    world.act(
        vps,
        "update_task_contract",
        json!({ "taskId": task, "description": "Unseen secret" }),
    );
    world.act(laptop, "update_task_contract", json!({ "taskId": task, "title": "Clean title" }));
    world.reunite();

    let newcomer = world.add("newcomer");
    world.pair(vps, newcomer, json!({}));
    world.reunite();
    for node in [laptop, vps, newcomer] {
        assert!(!world.machines[node].disk.holds(" secret"));
        let shown = world.task(node, &task);
        assert_eq!((&shown["title"], shown.get("description")), (&json!("Clean title"), None));
        assert_eq!(world.ok(node, "operator", "get_status", json!({}))["missingTexts"], 0);
    }
    world.assert_converged();
}

#[test]
fn matching_erases_only_the_texts_that_hold_it() {
    let (mut world, [node]) = World::with(["laptop"]);
    let task = world.act(
        node,
        "create_task",
        json!({ "title": "Rotate it", "description": "The key is orchid-42" }),
    )["id"]
        .take();
    world.act(node, "save_checkpoint", json!({ "summary": "Clean", "nextStep": "Clean" }));
    assert_eq!(
        world.act(node, "erase_matching", json!({ "text": "summary" }))["records"],
        json!([]),
        "a field's name is not its text"
    );
    assert_eq!(
        world.refusal(node, "operator", "erase_matching", json!({ "text": "e" })),
        "invalid_input"
    );
    world.act(node, "erase_matching", json!({ "text": "orchid-42", "dryRun": true }));
    assert!(world.machines[node].disk.holds("orchid-42"));

    assert_eq!(
        column(&world.act(node, "erase_matching", json!({ "text": "orchid-42" }))["records"], "id"),
        json!([task])
    );
    assert!(!world.machines[node].disk.holds("orchid-42"));
    assert_eq!(world.task(node, &task)["title"], "Rotate it");

    let file = world.act(
        node,
        "attach_file",
        json!({ "name": "lily-7.txt", "content": "Goes with its name" }),
    )["id"]
        .take();
    world.act(node, "erase_matching", json!({ "text": "lily-7" }));
    assert_eq!(world.act(node, "get_attachment", json!({ "attachmentId": file }))["erased"], true);
}

#[test]
fn a_deleted_project_waits_30_days_and_unseen_work_gets_its_own() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    world.add_task("Old work");
    assert_eq!(
        world.refusal(laptop, "operator", "delete_project", json!({ "confirmation": "shop" })),
        "confirmation_mismatch"
    );
    world.act(vps, "pause_sync", json!({ "paused": true }));
    world.act(laptop, "pause_sync", json!({ "paused": true }));
    world.act(laptop, "delete_project", json!({ "confirmation": "Shop" }));
    world.act(vps, "create_task", json!({ "title": "Unseen work" }));
    let mut meet_after = |days: u64| {
        [laptop, vps]
            .iter()
            .for_each(|&node| drop(world.act(node, "pause_sync", json!({ "paused": true }))));
        world.pass(days * DAY);
        [laptop, vps]
            .iter()
            .for_each(|&node| drop(world.act(node, "pause_sync", json!({ "paused": false }))));
        world.reunite();
        [laptop, vps].map(|node| {
            assert_eq!(
                world.ok(node, "a", "list_projects", json!({})),
                json!([]),
                "unseen work does not bring it back"
            );
            let trash = world.ok(node, "a", "list_trash", json!({}))["items"].take();
            (
                column(&trash, "unseenEntries"),
                world.machines[node].disk.holds("Unseen work"),
                world.machines[node].disk.holds("Old work"),
            )
        })
    };
    let kept = (json!([1]), true, true);
    let purged = (json!([]), false, false);
    assert_eq!(meet_after(20), [kept.clone(), kept.clone()]);
    assert_eq!(meet_after(29), [kept.clone(), kept]);
    assert_eq!(meet_after(2), [purged.clone(), purged]);
    assert_eq!(
        world.refusal(vps, "operator", "restore_project", json!({ "projectId": world.project })),
        "not_found"
    );
    world.assert_converged();
}

#[test]
fn a_project_restored_on_one_device_comes_back_whole_on_one_that_had_purged_it() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    let task = world.add_task("Precious");
    world.act(laptop, "delete_project", json!({ "confirmation": "Shop" }));
    world.machines[vps].skew = 31 * DAY as i64 * 1000;
    world.pass(5);
    assert!(!world.machines[vps].disk.holds("Precious"));
    world.act(laptop, "restore_project", json!({ "projectId": "Shop" }));
    assert_eq!(world.task(vps, &task)["title"], "Precious");
}

#[test]
fn after_a_deletion_every_clone_comes_to_the_same_new_project() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    let init = |world: &mut World, node| {
        world.act(
            node,
            "link_folder",
            json!({
                "repository": { "rootCommit": "c0ffee" }
            }),
        )["project"]
            .take()
    };
    let first = init(&mut world, laptop);
    world.act(
        laptop,
        "delete_project",
        json!({ "projectId": first["id"], "confirmation": first["name"] }),
    );
    world.separate(laptop, vps);
    let next = [laptop, vps].map(|node| init(&mut world, node)["id"].take());
    assert!(next[0] == next[1] && next[0] != first["id"]);

    world.act(laptop, "erase_record", json!({ "id": first["id"] }));
    world.act(vps, "restore_project", json!({ "projectId": first["id"] }));
    world.act(
        vps,
        "create_task",
        json!({ "projectId": first["id"], "title": "Unseen by the eraser" }),
    );
    world.reunite();
    let left = world.ok(laptop, "a", "get_project", json!({ "projectId": first["id"] }));
    assert_eq!(
        [&left["project"]["name"], &left["tasks"][0]["title"]],
        ["[erased]", "Unseen by the eraser"]
    );
}
