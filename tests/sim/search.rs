//! What a query finds.

use serde_json::{Value, json};

use super::world::World;
use crate::support::{column, list, text};

fn titles(world: &mut World, query: &str) -> Vec<String> {
    let found =
        world.ok(1, "reader", "search_records", json!({ "query": query, "kinds": ["task"] }));
    list(&found["items"]).iter().map(|hit| text(&hit["title"]).to_owned()).collect()
}

#[test]
fn inflections_accents_scripts_identifiers_and_signs_are_found() {
    let (mut world, _) = World::with(["laptop", "vps"]);
    let cases: [(&str, &[&str]); 13] = [
        ("Retrying failed payments", &["retries payment", "RETRY", "paym", "\"failed payments\""]),
        ("Configuração das validações", &["configuracoes", "CONFIGURAÇÃO", "validar"]),
        ("修复数据库连接超时", &["数据库", "连接", "超时 数据库"]),
        ("ログイン画面のエラーを直す", &["ログイン", "エラー"]),
        (
            "Split parseConfig in two",
            &["parseConfig", "parse config", "parse_config", "PARSECONFIG"],
        ),
        ("Tidy src/auth.rs", &["src/auth.rs", "auth.rs", "auth"]),
        ("Port it to C++", &["C++"]),
        ("Keep the C version", &["c version"]),
        ("Set foo:bar AND a-b", &["foo:bar", "a-b", "AND"]),
        ("ΟΔΟΣ Łódź Straße ภาษาไทยง่าย", &["οδος", "lodz", "strasse", "ไทย"]),
        ("Ship 🚀", &["🚀"]),
        ("Expand * here", &["*"]),
        ("He said \"never\"", &["\"never\"", "\"never"]),
    ];
    for (title, _) in cases {
        world.add_task(title);
    }
    for (title, queries) in cases {
        queries
            .iter()
            .for_each(|query| assert_eq!(titles(&mut world, query), [title], "for {query}"));
    }
    for nothing in [
        "\"payments failed\"",
        "retry auth",
        "(",
        "\\",
        "NOT",
        "^~[]{}",
        "🙂",
        "a".repeat(999).as_str(),
    ] {
        assert_eq!(titles(&mut world, nothing), [""; 0], "for {nothing}");
    }
}

#[test]
fn every_kind_is_found_as_it_is_now_and_in_its_own_project() {
    let (mut world, _) = World::with(["laptop", "vps"]);
    let words = json!({
        "title": "Quokka",
        "name": "quokka.txt",
        "content": "c",
        "body": "Quokka",
        "text": "Quokka",
        "summary": "Quokka",
        "nextStep": "n",
        "nextAction": "n",
        "to": "*",
        "kind": "note",
        "rationale": "r",
    });
    let writes = [
        ("create_task", "task"),
        ("save_checkpoint", "checkpoint"),
        ("send_message", "message"),
        ("create_content", "content"),
        ("propose_decision", "decision"),
        ("open_blocker", "blocker"),
        ("propose_approval", "approval"),
        ("set_charter", "charter"),
        ("record_lesson", "lesson"),
        ("create_backlog_item", "backlog_item"),
        ("create_board_card", "board_card"),
        ("save_work_draft", "draft"),
        ("attach_file", "attachment"),
    ];
    let search = |world: &mut World, node, kind: &str| {
        world.ok(
            node,
            "reader",
            "search_records",
            json!({
                "query": "quokkas",
                "kinds": [kind],
            }),
        )["items"]
            .take()
    };
    for (operation, kind) in writes {
        world.ok(0, "claude", operation, words.clone());
        assert_eq!(
            column(&search(&mut world, 0, kind), "kind"),
            json!([kind]),
            "straight after the write"
        );
        world.settle();
        assert_eq!(column(&search(&mut world, 1, kind), "kind"), json!([kind]), "on the peer");
    }
    let task = search(&mut world, 1, "task")[0]["id"].take();
    world.act(0, "update_task_contract", json!({ "taskId": task, "title": "Wombat" }));
    assert_eq!((titles(&mut world, "quokka").len(), titles(&mut world, "wombat").len()), (0, 1));
    assert_eq!(
        world.ok(1, "reader", "search_memory", json!({ "query": "quokka" }))[0]["tipo"],
        "licao"
    );

    world.project = world.act(0, "create_project", json!({ "name": "Other", "objective": "Else" }))
        ["id"]
        .take();
    assert_eq!(world.ok(1, "reader", "search_memory", json!({ "query": "quokka" })), json!([]));
    assert_eq!(
        world.ok(1, "reader", "search_records", json!({ "query": "wombat", "allProjects": true }))
            ["items"][0]["projectName"],
        "Shop"
    );
}

#[test]
fn a_snippet_shows_the_match_and_pages_neither_skip_nor_repeat() {
    let (mut world, _) = World::with(["laptop"]);
    let body = format!("{} the timeouts doubled {}", "Before. ".repeat(200), "After. ".repeat(200));
    world.ok(0, "claude", "create_content", json!({ "title": "Long", "body": body }));
    let snippet = world.ok(0, "reader", "search_content", json!({ "query": "timeout doubling" }))
        [0]["snippet"]
        .take();
    assert!(
        text(&snippet).contains("the timeouts doubled") && text(&snippet).chars().count() <= 200,
        "{snippet}"
    );

    (0..45).for_each(|index| {
        drop(world.add_task(&format!("Page {index} {}", "filler ".repeat(index % 7))))
    });
    let mut cursor = Value::Null;
    let mut ids = Vec::new();
    for _ in 0..5 {
        let mut page = world.ok(
            0,
            "reader",
            "search_records",
            json!({ "query": "page", "limit": 10, "cursor": cursor }),
        );
        ids.extend(list(&page["items"]).iter().map(|hit| text(&hit["id"]).to_owned()));
        assert_eq!(page["total"], 45);
        cursor = page["nextCursor"].take();
    }
    assert_eq!(
        (ids.len(), std::collections::BTreeSet::from_iter(&ids).len(), cursor),
        (45, 45, Value::Null)
    );
}

#[test]
fn in_a_long_list_a_record_that_holds_passes_newer_ones_that_were_cancelled() {
    let (mut world, _) = World::with(["laptop"]);
    for index in 10..40 {
        world.pass(1);
        let task = world.add_task(&format!("Page {index}"));
        if index >= 37 {
            world.ok(0, "claude", "cancel_task", json!({ "taskId": task, "reason": "Old" }));
        }
    }
    let page = world.ok(0, "reader", "search_records", json!({ "query": "page", "limit": 3 }));
    assert_eq!(column(&page["items"], "title"), json!(["Page 36", "Page 35", "Page 34"]));
}

#[test]
fn a_search_of_all_projects_finds_a_text_inside_words_too() {
    let (mut world, _) = World::with(["laptop"]);
    ["Reconfigure it", "Config it"].into_iter().for_each(|title| drop(world.add_task(title)));
    let hits = world.ok(0, "reader", "search_projects", json!({ "query": "config" }));
    assert_eq!(column(&hits, "excerpt"), json!(["Config it", "Reconfigure it"]));
}

#[test]
fn a_search_after_each_write_sees_one_version_of_each_record_through_many_rounds() {
    let (mut world, _) = World::with(["laptop"]);
    let search = |world: &mut World, query: &str| {
        world.ok(0, "reader", "search_records", json!({ "query": query }))["total"].take()
    };
    let mut tasks = Vec::new();
    for index in 0..200 {
        let title = json!({ "title": format!("Quokka first{index}x") });
        tasks.push(world.ok(0, "claude", "create_task", title)["id"].take());
        assert_eq!(search(&mut world, "quokka"), index + 1);
        // The older version is in memory at first, and later on disk.
        let edit = json!({ "taskId": tasks[index / 2], "title": format!("Quokka edit{index}x") });
        world.ok(0, "claude", "update_task_contract", edit);
        assert_eq!(search(&mut world, "quokka"), index + 1);
        assert_eq!(search(&mut world, &format!("edit{index}x")), 1);
        assert_eq!(search(&mut world, &format!("first{}x", index / 2)), 0);
    }
    // More than can wait in memory.
    for _ in 0..300 {
        world.ok(0, "claude", "send_message", json!({ "to": "*", "body": "Quokka" }));
    }
    assert_eq!(search(&mut world, "quokka"), 500);
}

#[test]
fn a_record_that_is_edited_again_and_again_keeps_its_score() {
    let (mut world, _) = World::with(["laptop"]);
    let search =
        |world: &mut World| world.ok(0, "reader", "search_records", json!({ "query": "quokka" }));
    // The first search makes the index, and what follows waits in memory.
    search(&mut world);
    let [task, _] = ["Quokka 0", "Wombat"]
        .map(|title| world.ok(0, "claude", "create_task", json!({ "title": title }))["id"].take());
    let first = column(&search(&mut world)["items"], "score");
    assert_eq!(list(&first).len(), 1);
    for edit in 1..=30 {
        let contract = json!({ "taskId": task, "title": format!("Quokka {edit}") });
        world.ok(0, "claude", "update_task_contract", contract);
        assert_eq!(column(&search(&mut world)["items"], "score"), first, "after {edit} edits");
    }
}
