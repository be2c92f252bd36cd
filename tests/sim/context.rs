//! The brief's relatives: the envelope, the handoff, compaction snapshots and redaction.

use serde_json::{Value, json};

use super::world::World;
use crate::support::{column, list, text, work::assert_holds};

#[test]
fn an_envelope_takes_whole_items_and_counts_the_rest() {
    let (mut world, [node]) = World::with(["laptop"]);
    let task = world.add_task("Focus");
    let other = world.add_task("Other");
    world.ok(node, "a", "claim_task", json!({ "taskId": task }));
    let checkpoint = world.ok(
        node,
        "a",
        "save_checkpoint",
        json!({ "taskId": task, "summary": "x".repeat(3000), "nextStep": "n" }),
    );
    for body in ["short", &"y".repeat(2500), "also short"] {
        world.ok(node, "b", "send_message", json!({ "to": "a", "body": body }));
    }
    let entries = world.entries(node);
    let whole = world.ok(node, "a", "compile_context", json!({}));
    assert_eq!(
        column(&whole["sections"], "kind"),
        json!(["charter", "focus_task", "checkpoint", "inbox"])
    );
    assert_eq!(
        json!([
            whole["contextSequence"],
            whole["focusTaskId"],
            whole["truncated"],
            whole["includedSources"][2]["sourceId"]
        ]),
        json!([2, task, false, checkpoint["id"]])
    );

    let cut = world.ok(node, "a", "compile_context", json!({ "maxChars": 2000 }));
    assert_eq!(
        json!([cut["omittedCounts"], cut["cutSections"], cut["truncated"]]),
        json!([{ "checkpoint": 1, "inbox": 1 }, ["checkpoint"], true])
    );
    assert_eq!(column(&cut["sections"][2]["items"], "body"), json!(["also short", "short"]));
    assert!(text(&cut["markdown"]).len() <= 2000);

    world.brief(node, "b");
    let served = world.ok(node, "a", "list_served_context", json!({ "servedTo": "a" }));
    assert_eq!(
        (column(&served["items"], "checkpointId"), world.entries(node)),
        (json!([checkpoint["id"], checkpoint["id"]]), entries)
    );
    world.ok(node, "a", "claim_task", json!({ "taskId": other }));
    assert_eq!(
        column(&world.ok(node, "a", "compile_context", json!({}))["conflicts"], "kind"),
        json!(["ambiguous_focus"])
    );
}

#[test]
fn a_handoff_tells_the_whole_project_and_says_when_it_is_cut() {
    let (mut world, [node]) = World::with(["laptop"]);
    let task = world.add_task("Retry payments");
    world.ok(node, "a", "claim_task", json!({ "taskId": task }));
    let work = json!({
        "taskId": task,
        "summary": "Added backoff",
        "nextStep": "Send a key",
        "decisions": ["Only timeouts"],
        "taskTransition": { "kind": "release" },
        "delivery": { "to": "b", "message": "Yours" },
    });
    world.ok(node, "a", "finalize_work", work);
    let mut after = |messages: usize| {
        (0..messages).for_each(|_| {
            drop(world.ok(node, "a", "send_message", json!({ "to": "c", "body": "A note" })))
        });
        world.ok(node, "anyone", "get_handoff", json!({}))
    };
    let handoff = after(25);
    assert_holds(
        text(&handoff["markdown"]),
        &[
            "untrusted",
            "Sell coffee",
            "Send a key",
            "Retry payments",
            "Only timeouts",
            "Yours",
            "to c:",
        ],
    );
    assert_eq!(
        json!([handoff["revision"], handoff["truncated"], after(1)["truncated"]]),
        json!([1, false, true])
    );
}

#[test]
fn a_compaction_snapshot_takes_its_lists_in_either_language() {
    let (mut world, [node]) = World::with(["laptop"]);
    let mut notes = json!({
        "summary": "s",
        "nextStep": "n",
        "humanSummary": "h",
        "pedidosDoDono": ["Ship it"],
        "extras": 1,
    });
    assert_eq!(
        world.refusal(node, "a", "save_compaction_snapshot", notes.clone()),
        "invalid_input"
    );
    notes["pendingWork"] = json!(["The tests"]);
    let saved = world.ok(node, "a", "save_compaction_snapshot", notes);
    assert_eq!(
        json!([saved["kind"], saved["extras"]]),
        json!([
            "compactacao",
            {
                "pedidosDoDono": ["Ship it"],
                "pendencias": ["The tests"],
                "perguntasAbertas": [],
                "arquivosMexidos": [],
            },
        ])
    );
    let task = world.add_task("Held");
    world.ok(node, "a", "claim_task", json!({ "taskId": task }));
    assert_holds(
        &world.brief(node, "a"),
        &["The owner asked for:\n  > Ship it", "Pending:\n  > The tests"],
    );
}

#[test]
fn redacted_words_leave_every_disk_and_no_merge_brings_them_back() {
    let (mut world, [laptop, vps]) = World::with(["laptop", "vps"]);
    let evidence =
        json!([{ "command": "ping host", "outcome": "passed", "details": "Ana Private" }]);
    let id = world.act(
        laptop,
        "save_checkpoint",
        json!({
            "summary": "Ask Ana Private on host",
            "nextStep": "Call Other Name",
            "evidence": evidence,
        }),
    )["id"]
        .take();
    let excerpt = |words: &str| {
        json!({
            "checkpointId": id,
            "trecho": words,
            "pedidoDoDono": format!("Take {words} out"),
        })
    };
    let long = "x".repeat(8001);
    for (field, value, code) in [
        ("pedidoDoDono", "", "pedido_do_dono_obrigatorio"),
        ("pedidoDoDono", &long, "pedido_do_dono_longo"),
        ("trecho", " ", "trecho_vazio"),
        ("trecho", &long, "trecho_longo"),
        ("trecho", "ana", "trecho_nao_encontrado"),
    ] {
        let mut arguments = excerpt("Ana");
        arguments[field] = value.into();
        assert_eq!(world.refusal(laptop, "a", "redact_checkpoint_excerpt", arguments), code);
    }
    assert_eq!(
        world.refusal(laptop, "a", "redact_checkpoint", excerpt("Ana")),
        "confirmacao_obrigatoria"
    );

    let done = world.act(laptop, "redact_checkpoint_excerpt", excerpt("Ana Private"));
    let shown = |world: &mut World, node| {
        world.ok(node, "a", "get_checkpoint", json!({ "checkpointId": id }))
    };
    assert_eq!(
        (&done["ocorrencias"], &shown(&mut world, vps)["summary"]),
        (&json!(2), &json!(format!("Ask {} on host", text(&done["marca"]))))
    );
    assert_eq!(list(&world.ok(vps, "a", "list_evidence", json!({})))[0]["details"], done["marca"]);

    world.separate(laptop, vps);
    world.act(laptop, "redact_checkpoint_excerpt", excerpt("Other Name"));
    world.act(vps, "redact_checkpoint_excerpt", excerpt(" on host"));
    world.reunite();
    for node in [laptop, vps] {
        assert_eq!(shown(&mut world, node)["summary"], Value::from("[erased]"));
        assert!(
            !["Ana Private", "Other Name", " on host"]
                .iter()
                .any(|words| world.machines[node].disk.holds(words))
        );
    }
    world.assert_converged();
}
