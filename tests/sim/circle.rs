use serde_json::{Value, json};

use super::{network::Node, world::World};
use crate::support::{column, list};

fn members(world: &mut World, node: Node) -> Value {
    let devices = world.ok(node, "operator", "list_devices", json!({}));
    list(&devices["items"])
        .iter()
        .filter(|device| device["revoked"] == false)
        .map(|device| device["name"].clone())
        .collect()
}

fn titles(world: &mut World, node: Node) -> Value {
    column(&world.ok(node, "operator", "list_tasks", json!({}))["items"], "title")
}

fn isolate(world: &mut World, node: Node, from: &[Node]) {
    from.iter().for_each(|&other| world.separate(node, other));
}

#[test]
fn what_a_revoked_device_slips_past_an_unaware_one_is_late_and_work_built_on_it_stands() {
    let (mut world, [owner, thief, unaware]) = World::with(["owner", "thief", "unaware"]);
    let task = world.add_task("Work");
    let message =
        world.act(owner, "send_message", json!({ "to": "*", "body": "Keep this" }))["id"].take();
    world.act(thief, "create_task", json!({ "title": "Honest, from before" }));
    isolate(&mut world, owner, &[thief, unaware]);
    world.act(owner, "revoke_device", json!({ "device": "thief" }));

    world.act(thief, "claim_task", json!({ "taskId": task }));
    world.act(
        thief,
        "save_checkpoint",
        json!({ "taskId": task, "summary": "Planted", "nextStep": "Obey" }),
    );
    world.act(thief, "erase_record", json!({ "id": message }));
    assert!(!world.machines[unaware].disk.holds("Keep this"));
    world.act(unaware, "create_task", json!({ "title": "Built on it" }));
    world.act(thief, "delete_project", json!({ "confirmation": "Shop" }));
    world.reunite();

    for node in [owner, unaware] {
        assert_eq!(titles(&mut world, node), json!(["Work", "Honest, from before", "Built on it"]));
        assert_eq!(world.task(node, &task)["lease"], Value::Null);
        assert_eq!(
            world.ok(node, "a", "get_inbox", json!({}))[0]["message"]["body"],
            "Keep this",
            "the text is fetched again"
        );
        let log = world.ok(node, "a", "list_entries", json!({}));
        let late = list(&log["items"])
            .iter()
            .filter(|entry| entry["late"] == true)
            .map(|entry| entry["kind"].clone());
        assert_eq!(
            late.collect::<Value>(),
            json!(["delete_project", "erase", "save_checkpoint", "claim_task"])
        );
        assert!(world.brief(node, "a").contains("LATE"));
    }
    assert_eq!(
        world.ok(owner, "a", "verify_store", json!({})),
        world.ok(unaware, "a", "verify_store", json!({}))
    );
}

#[test]
fn two_owners_who_revoke_each_other_are_both_out() {
    let (mut world, [a, b, c, d]) = World::with(["a", "b", "c", "d"]);
    isolate(&mut world, a, &[b, d]);
    isolate(&mut world, c, &[b, d]);
    world.act(a, "revoke_device", json!({ "device": "b" }));
    world.act(b, "revoke_device", json!({ "device": "a" }));
    world.reunite();
    assert_eq!(
        [members(&mut world, c), members(&mut world, d)],
        [json!(["c", "d"]), json!(["c", "d"])]
    );
}

#[test]
fn an_admission_that_the_revoker_had_not_seen_is_void_with_all_that_descends_from_it() {
    let (mut world, [owner, thief, unaware]) = World::with(["owner", "thief", "unaware"]);
    let [known, puppet, puppets_own] =
        ["known", "puppet", "puppets-own"].map(|name| world.add(name));
    world.pair(thief, known, json!({}));
    world.settle();
    isolate(&mut world, owner, &[thief, unaware, known, puppet, puppets_own]);
    world.act(owner, "revoke_device", json!({ "device": "thief" }));
    world.pair(thief, puppet, json!({}));
    world.pair(puppet, puppets_own, json!({}));
    world.settle();
    assert_eq!(list(&members(&mut world, unaware)).len(), 6);
    world.reunite();
    for node in [owner, unaware, known] {
        assert_eq!(members(&mut world, node), json!(["owner", "unaware", "known"]));
    }
}

#[test]
fn a_revoked_device_cannot_bring_its_own_revocation_of_the_owner_as_proof() {
    let (mut world, [owner, thief]) = World::with(["owner", "thief"]);
    let puppet = world.add("puppet");
    isolate(&mut world, owner, &[thief, puppet]);
    world.act(owner, "revoke_device", json!({ "device": "thief" }));
    world.pair(thief, puppet, json!({}));
    world.act(thief, "rename_device", json!({ "device": "owner", "name": "defaced" }));
    world.reunite();
    world.reunite();
    assert_eq!(
        column(&world.ok(owner, "a", "list_devices", json!({}))["items"], "name"),
        json!(["owner", "thief"])
    );
    assert_eq!(list(&world.ok(owner, "a", "get_status", json!({}))["turnedAway"]).len(), 2);
}

#[test]
fn the_recovery_code_takes_the_circle_back_from_a_thief_who_came_first() {
    let (mut world, [owner, thief, vps]) = World::with(["owner", "thief", "vps"]);
    isolate(&mut world, owner, &[thief, vps]);
    world.act(thief, "revoke_device", json!({ "device": "owner" }));
    world.act(owner, "revoke_device", json!({ "device": "thief" }));
    world.reunite();
    assert_eq!(members(&mut world, vps), json!(["thief", "vps"]));
    assert_eq!(
        world.refusal(owner, "operator", "recover_circle", json!({ "code": "A".repeat(32) })),
        "recovery_refused"
    );

    world.act(
        owner,
        "recover_circle",
        json!({ "code": world.recovery_code.as_str().unwrap().to_lowercase() }),
    );
    world.reunite();
    assert_eq!(members(&mut world, vps), json!(["owner"]));
    assert_eq!(world.refusal(vps, "a", "create_task", json!({ "title": "t" })), "forbidden");

    world.act(owner, "set_device_access", json!({ "device": "vps" }));
    world.reunite();
    world.act(vps, "create_task", json!({ "title": "After the recovery" }));
    assert_eq!(
        [members(&mut world, owner), members(&mut world, vps)],
        [json!(["owner", "vps"]), json!(["owner", "vps"])]
    );
    assert_eq!(
        [titles(&mut world, owner), titles(&mut world, thief)],
        [json!(["After the recovery"]), json!([])]
    );
}

#[test]
fn a_revoked_device_comes_back_by_a_new_ticket_and_its_later_work_is_not_late() {
    let (mut world, [owner, found]) = World::with(["owner", "found"]);
    let task = world.add_task("Work");
    world.act(owner, "revoke_device", json!({ "device": "found" }));
    world.act(found, "create_task", json!({ "title": "While it was out" }));
    world.pair(owner, found, json!({ "role": "collaborator" }));
    world.reunite();
    assert_eq!(
        world.act(found, "claim_task", json!({ "taskId": task }))["lease"]["status"],
        "confirmed"
    );
    assert_eq!(world.task(owner, &task)["lease"]["device"], "found");
    assert_eq!(titles(&mut world, owner), json!(["Work", "While it was out"]));
    world.assert_converged();
}

#[test]
fn roles_and_scopes_change_later_and_what_a_joiner_may_not_write_stays_with_it() {
    let (mut world, [owner]) = World::with(["owner"]);
    let repository = json!({ "repository": { "rootCommit": "c0ffee" } });
    let shop = world.project.take();
    let guest = world.add("guest");
    let shared = [owner, guest].map(|node| {
        world.ok(node, "operator", "link_folder", repository.clone())["project"]["id"].take()
    });
    world.act(guest, "create_task", json!({ "title": "Written alone" }));
    world.pair(owner, guest, json!({ "role": "observer", "only": [shared[0]] }));
    world.act(owner, "create_task", json!({ "title": "From the owner" }));

    assert_eq!(world.act(guest, "sync_now", json!({}))["level"], json!(["owner"]));
    assert_eq!(
        [titles(&mut world, owner), titles(&mut world, guest)],
        [json!(["From the owner"]), json!(["Written alone", "From the owner"])]
    );
    for (operation, arguments) in [
        ("create_task", json!({ "title": "t" })),
        ("create_ticket", json!({})),
        ("revoke_device", json!({ "device": "owner" })),
    ] {
        assert_eq!(world.refusal(guest, "operator", operation, arguments), "forbidden");
    }
    assert_eq!(
        world.refusal(
            guest,
            "operator",
            "rename_device",
            json!({ "device": "owner", "name": "x" })
        ),
        "forbidden"
    );
    world.act(guest, "rename_device", json!({ "name": "tablet" }));
    assert_eq!(world.refusal(guest, "a", "get_project", json!({ "projectId": shop })), "not_found");

    world.act(
        owner,
        "set_device_access",
        json!({ "device": "tablet", "role": "collaborator", "allProjects": true }),
    );
    world.reunite();
    world.assert_converged();
    assert_eq!(titles(&mut world, owner), json!(["Written alone", "From the owner"]));
    assert_eq!(
        world.refusal(
            guest,
            "operator",
            "delete_project",
            json!({ "projectId": shop, "confirmation": "Shop" })
        ),
        "forbidden"
    );

    world.separate(owner, guest);
    world.act(owner, "set_device_access", json!({ "device": "tablet", "role": "observer" }));
    world.act(guest, "create_task", json!({ "title": "Too late" }));
    world.act(owner, "create_task", json!({ "title": "Still read" }));
    world.network.mend();
    let asked = world.now;
    let synced = world.ok(guest, "operator", "sync_now", json!({}));
    assert_eq!((&synced["level"], &synced["heldBack"]), (&json!(["owner"]), &json!(1)));
    assert!(world.now - asked < 10_000);
    assert_eq!(titles(&mut world, owner), json!(["Written alone", "From the owner", "Still read"]));
    assert_eq!(list(&titles(&mut world, guest)).len(), 4);
}

#[test]
fn after_sleep_a_node_dials_at_once_and_reports_a_wrong_clock() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    world.separate(laptop, vps);
    world.pass(300);
    world.machines[vps].skew = 7_200_000;
    world.network.mend();
    world.step(laptop, vec![malote_engine::Input::Network(malote_sync::Event::Woke)]);
    world.pass_millis(50);
    let peer = world.ok(laptop, "operator", "get_status", json!({}))["peers"][0].take();
    assert!(
        peer["clockOffsetMs"].as_i64().unwrap().abs_diff(7_200_000) < 50
            && peer["advice"].as_str().unwrap().contains("clocks"),
        "{peer}"
    );
}
