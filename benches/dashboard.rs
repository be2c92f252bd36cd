//! Every page of the dashboard, in a project of 100,000 entries.

use std::{collections::BTreeMap, thread, time::Duration};

use serde_json::{Value, json};

use crate::{
    measure::{Prose, Samples, call_all, claimed_task, target},
    support::{Device, Http, text, work::clones},
};

const ENTRIES: usize = 100_000;
const ROUNDS: usize = 30;

fn record(prose: &mut Prose, task: &Value, index: usize) -> (&'static str, Value) {
    let title = prose.words(5);
    let body = prose.words(30);
    let columns = [
        "ideas",
        "pending",
        "in_progress",
        "unfinished",
        "testing",
        "awaiting_deploy",
        "done",
        "blocked",
        "discarded",
    ];
    match index % 100 {
        0..5 => ("create_task", json!({ "title": title, "description": body })),
        5 => ("create_content", json!({ "title": title, "body": body })),
        6 => ("create_backlog_item", json!({ "title": title, "description": body })),
        7 => ("open_blocker", json!({ "title": title, "body": body })),
        8 => ("record_decision", json!({ "title": title, "decision": body })),
        9 => (
            "create_board_card",
            json!({ "title": title, "labels": ["bug"], "column": columns[index / 100 % 9] }),
        ),
        10 => ("record_error", json!({ "title": title, "error": body })),
        11 => ("session_start", json!({ "title": title })),
        12 => ("attach_file", json!({ "name": "a.log", "content": body })),
        13..25 => ("remember", json!({ "content": body })),
        25..40 => (
            "send_message",
            json!({ "to": "*", "kind": (["note", "question"][index % 2]), "body": body }),
        ),
        _ => {
            let evidence = json!([{ "command": "cargo test", "outcome": "passed" }]);
            let task = index.is_multiple_of(2).then_some(task);
            (
                "save_checkpoint",
                json!({ "taskId": task, "summary": body, "nextStep": title, "evidence": evidence }),
            )
        }
    }
}

/// With its ids and its free values left out.
fn view_of(path: &str) -> String {
    let is_free = |part: &str| part.len() > 30 || part.starts_with("cursor=");
    let parts = path.split(['/', '?', '&']).map(|part| {
        if is_free(part) { part.split_once('=').map_or("ID", |it| it.0) } else { part }
    });
    parts.collect::<Vec<_>>().join("/")
}

fn addresses(page: &str, attribute: &str) -> Vec<String> {
    let opening = format!("{attribute}=\"");
    let values = page.split(&opening).skip(1).filter_map(|rest| rest.split('"').next());
    values.filter(|value| value.starts_with('/')).map(|value| value.replace("&amp;", "&")).collect()
}

/// One address of each view that links lead to.
fn crawl(browser: &mut Http, mut queue: Vec<String>) -> BTreeMap<String, String> {
    let mut views = BTreeMap::new();
    while let Some(path) = queue.pop() {
        let is_page = !["/assets/", "pass="].iter().any(|it| path.contains(it));
        if is_page && !views.contains_key(&view_of(&path)) {
            let page = browser.get(&path);
            assert_eq!(page.status, 200, "{path}");
            queue.splice(0..0, addresses(&page.body, "href"));
            views.insert(view_of(&path), path);
        }
    }
    views
}

fn filled() -> (Device, Value) {
    let [device] = clones(["laptop"], &[("pay.py", "pay()\n")]);
    let mut agent = device.mcp("claude");
    let mut prose = Prose::new(10);
    let task = claimed_task(&mut agent);
    call_all(&mut agent, (0..ENTRIES).map(|index| record(&mut prose, &task, index)));
    device.json(&["run", "--task", text(&task), "--", "true"]);
    device.edit("pay.py", &prose.words(2000).replace(' ', "\n"));
    device.json(&["snapshot", text(&task)]);
    device.call("search_records", json!({ "query": "babe" }));
    thread::sleep(Duration::from_secs(3));
    (device, task)
}

pub fn run() {
    let (device, task) = filled();
    let mut browser = device.dashboard().with("Accept", "text/html");
    let project = device.json(&["status"])["projects"][0]["id"].take();
    let word = Prose::new(10).words(1);
    let focus = format!("/p/{}/tasks/{}", text(&project), text(&task));
    let starts = [
        "/".into(),
        format!("/search?q={word}"),
        format!("/palette?q={word}"),
        format!("/p/{}/changes?from=0", text(&project)),
        focus,
    ];
    let views = crawl(&mut browser, starts.into());
    let first = browser.get("/").body;
    let assets = ["href", "src"]
        .into_iter()
        .flat_map(|it| addresses(&first, it))
        .filter(|path| path.starts_with("/assets/"));
    let assets: usize =
        assets.collect::<Vec<_>>().iter().map(|path| browser.get(path).body.len()).sum();

    let mut slowest = 0f64;
    let mut heaviest = 0;
    for (view, path) in &views {
        let mut samples = Samples::default();
        let size =
            (0..ROUNDS).map(|_| samples.time(|| browser.get(path)).body.len()).max().unwrap();
        samples.print(&format!("{view:.36} {} KB", size / 1000));
        slowest = slowest.max(samples.median_ms());
        heaviest = heaviest.max(size);
        // The door's limit on the rate of requests is not what is measured.
        thread::sleep(Duration::from_millis(150));
    }
    let mut whole = Samples::default();
    let mut refreshing = browser.with("X-Malote-Refresh", "1");
    (0..ROUNDS).for_each(|_| drop(whole.time(|| refreshing.get(&views["/p/ID/graph"]))));
    whole.print("the graph's figures, which follow its page");
    target(&format!("the slowest of {} views", views.len()), slowest, " ms", 50.0);
    target("a first load of the heaviest", (assets + heaviest) as f64 / 1000.0, " KB", 300.0);
}
