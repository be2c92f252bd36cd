use serde_json::{Value, json};

use super::world::World;
use crate::support::column;

#[test]
fn receipts_are_per_agent_and_a_repeat_keeps_the_first_time() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    let broadcast = world.ok(laptop, "a", "send_message", json!({ "to": "*", "body": "To all" }));
    let direct = world.ok(
        laptop,
        "x",
        "send_message",
        json!({ "from": "a", "to": "b", "kind": "handoff", "body": "To b" }),
    );
    world.settle();
    assert_eq!(direct["from"], "a");
    assert_eq!(
        world.refusal(vps, "c", "acknowledge_message", json!({ "messageId": direct["id"] })),
        "recipient_mismatch"
    );
    let first = world.ok(vps, "b", "acknowledge_message", json!({ "messageId": broadcast["id"] }));
    world.pass(5);
    assert_eq!(
        world.ok(laptop, "b", "acknowledge_message", json!({ "messageId": broadcast["id"] })),
        first
    );

    let mut bodies = |agent, arguments| {
        column(&column(&world.ok(laptop, agent, "get_inbox", arguments), "message"), "body")
    };
    assert_eq!(bodies("b", json!({})), json!(["To all", "To b"]));
    assert_eq!(bodies("b", json!({ "unreadOnly": true })), json!(["To b"]));
    assert_eq!(bodies("b", json!({ "offset": 1, "limit": 1 })), json!(["To b"]));
    assert_eq!(bodies("c", json!({ "unreadOnly": true })), json!(["To all"]));
}

#[test]
fn a_question_needs_attention_until_it_is_resolved() {
    let (mut world, [node]) = World::with(["laptop"]);
    let mut send = |from, to, kind| {
        world.ok(
            node,
            from,
            "send_message",
            json!({ "to": to, "kind": kind, "body": "Which gateway?" }),
        )["id"]
            .take()
    };
    let question = send("a", "b", "question");
    let note = send("a", "b", "note");
    let answer = send("b", "a", "note");
    let attention = |world: &mut World| {
        column(
            &world.ok(node, "b", "get_resume_brief", json!({ "format": "json" }))["attention"],
            "sourceId",
        )
    };
    world.ok(node, "b", "acknowledge_message", json!({ "messageId": question }));
    assert_eq!(attention(&mut world), json!([question]));

    let resolve = "resolve_message_attention";
    let refused = [
        ("b", json!({ "messageId": question }), "invalid_input"),
        ("c", json!({ "messageId": question, "note": "n" }), "recipient_mismatch"),
        ("b", json!({ "messageId": note, "note": "n" }), "attention_not_resolvable"),
        (
            "b",
            json!({ "messageId": question, "responseMessageId": note }),
            "resolution_reference_author_mismatch",
        ),
    ];
    refused.into_iter().for_each(|(agent, arguments, code)| {
        assert_eq!(world.refusal(node, agent, resolve, arguments), code)
    });
    let resolution =
        world.ok(node, "b", resolve, json!({ "messageId": question, "responseMessageId": answer }));
    assert_eq!(
        [&resolution["note"], &resolution["responseMessageId"], &resolution["checkpointId"]],
        [&json!(""), &answer, &Value::Null]
    );
    assert_eq!(
        world.ok(node, "b", resolve, json!({ "messageId": question, "responseMessageId": answer })),
        resolution
    );
    assert_eq!(
        world.refusal(node, "b", resolve, json!({ "messageId": question, "note": "Other" })),
        "resolution_conflict"
    );
    assert_eq!(world.ok(node, "b", "get_inbox", json!({}))[0]["resolution"], resolution);
    assert_eq!(attention(&mut world), json!([]));
}

#[test]
fn only_its_author_hands_off_a_checkpoint_and_unread_handoffs_come_first() {
    let (mut world, [node]) = World::with(["laptop"]);
    let task = world.add_task("Unrelated");
    let checkpoint =
        world.ok(node, "a", "save_checkpoint", json!({ "summary": "s", "nextStep": "n" }));
    let handoff =
        |message: &str| json!({ "checkpointId": checkpoint["id"], "to": "b", "message": message });
    assert_eq!(
        world.refusal(node, "c", "create_handoff_delivery", handoff("")),
        "handoff_author_mismatch"
    );
    assert_eq!(
        world.refusal(
            node,
            "a",
            "create_handoff_delivery",
            json!({ "checkpointId": checkpoint["id"], "to": "b", "taskId": task })
        ),
        "invalid_input"
    );

    let first = world.ok(node, "a", "create_handoff_delivery", handoff("First"));
    world.ok(node, "a", "create_handoff_delivery", handoff("Second"));
    assert_eq!((&first["checkpoint"], &first["task"]), (&checkpoint, &Value::Null));
    assert_eq!(
        world.refusal(
            node,
            "c",
            "acknowledge_handoff_delivery",
            json!({ "deliveryId": first["id"] })
        ),
        "recipient_mismatch"
    );
    world.ok(node, "b", "acknowledge_handoff_delivery", json!({ "deliveryId": first["id"] }));
    assert_eq!(
        column(&world.ok(node, "b", "get_handoff_deliveries", json!({})), "message"),
        json!(["Second", "First"])
    );
    assert_eq!(
        column(
            &world.ok(node, "b", "get_handoff_deliveries", json!({ "unreadOnly": true })),
            "message"
        ),
        json!(["Second"])
    );
}
