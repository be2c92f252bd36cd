//! Real files, from the folder that `MALOTE_TEST_SAMPLES` names.

use std::{env, fs, path::PathBuf};

use serde_json::{Value, json};

use super::tasks;
use crate::support::{Device, column, is, lacks, list, text, work::assert_holds};

fn samples() -> Option<PathBuf> {
    let folder = env::var_os("MALOTE_TEST_SAMPLES").map(PathBuf::from);
    lacks("MALOTE_TEST_SAMPLES", folder.is_some());
    folder
}

fn count(tasks: &[Value], field: &str, value: &str) -> usize {
    tasks.iter().filter(|task| task[field] == value).count()
}

fn found(device: &Device, query: &str) -> Value {
    column(&device.json(&["search", query])["items"], "id")
}

#[test]
fn trackers_import_with_their_counts_and_show_in_the_brief_and_in_search() {
    let Some(samples) = samples() else { return };
    // To do, in progress and done; urgent, high, medium and low; dependencies; comments.
    for (name, statuses, priorities, dependencies, comments) in [
        ("beads/1", [17, 0, 18], [0, 35, 0, 0], 34, 0),
        ("beads/2", [5, 1, 51], [2, 14, 29, 12], 0, 0),
        ("backlog-md/1", [14, 1, 14], [0, 15, 12, 2], 17, 0),
        ("backlog-md/2", [1, 0, 55], [0, 1, 54, 1], 6, 12),
    ] {
        let laptop = Device::with_project("laptop");
        let path = samples.join(name);
        let imported = laptop.json(&["import", path.to_str().unwrap()]);
        let all = tasks(&laptop, &Value::Null);
        assert_eq!(imported["counts"]["tasks"], all.len());
        assert_eq!(imported["counts"]["comments"].as_u64().unwrap_or(0), comments, "{name}");
        assert_eq!(
            ["todo", "in_progress", "done"].map(|it| count(&all, "status", it)),
            statuses,
            "{name}"
        );
        assert_eq!(
            ["urgent", "high", "medium", "low"].map(|it| count(&all, "priority", it)),
            priorities,
            "{name}"
        );
        assert_eq!(
            all.iter().map(|task| list(&task["dependencyTaskIds"]).len()).sum::<usize>(),
            dependencies
        );

        let ready = laptop.call("list_tasks", json!({ "ready": true }))["items"].take();
        let brief = laptop.brief();
        assert!(list(&ready).iter().any(|task| brief.contains(&text(&task["id"])[..8])), "{brief}");
        assert!(name != "beads/1" || list(&ready).len() == 1);
        for task in all.iter().step_by(9) {
            for query in [&task["title"], &task["imported"]["id"]] {
                assert!(list(&found(&laptop, text(query))).contains(&task["id"]), "{query}");
            }
        }
        is(&laptop.json(&["import", path.to_str().unwrap()]), json!({ "added": 0, "updated": 0 }));
        laptop.digest();
    }
}

#[test]
fn memories_and_handovers_import_with_their_counts_and_show_in_the_brief_and_in_search() {
    let Some(samples) = samples() else { return };
    for (name, counts, in_brief, query) in [
        (
            "server-memory/1",
            json!({ "entities": 18, "memories": 135, "relations": 23 }),
            "Playlist",
            "prettier",
        ),
        (
            "server-memory/2",
            json!({ "entities": 5, "memories": 18, "relations": 1 }),
            "Memor",
            "antigravity",
        ),
        (
            "agent-context/1",
            json!({ "documents": 7, "handoffs": 1, "decisions": 12 }),
            "Finish",
            "carrylog",
        ),
        (
            "agent-context/2",
            json!({ "documents": 2, "handoffs": 1, "decisions": 9 }),
            "Align",
            "DEC-003",
        ),
    ] {
        let laptop = Device::with_project("laptop");
        let path = samples.join(name);
        is(&laptop.json(&["import", path.to_str().unwrap()])["counts"], counts);
        assert_holds(&laptop.brief(), &[in_brief]);
        assert_ne!(found(&laptop, query), json!([]), "{name}");
        is(&laptop.json(&["import", path.to_str().unwrap()]), json!({ "added": 0, "updated": 0 }));
    }
}

/// Each value of `given` that `exported` lacks, by its path. Lists may be in another order.
fn lost(given: &Value, exported: &Value, path: &str) -> Vec<String> {
    match given {
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(name, value)| lost(value, &exported[name], &format!("{path}.{name}")))
            .collect(),
        Value::Array(items) if exported.as_array().is_some_and(|all| all.len() == items.len()) => {
            let nearest = |item| {
                list(exported).iter().map(|other| lost(item, other, path)).min_by_key(Vec::len)
            };
            items.iter().filter_map(nearest).flatten().collect()
        }
        _ if given == exported => Vec::new(),
        _ => vec![format!("{path}: {given} became {exported}")],
    }
}

#[test]
fn axon_bundles_import_as_their_spec_says_and_survive_an_export() {
    let Some(samples) = samples() else { return };
    let laptop = Device::new("laptop");
    // Ids; tasks to do, blocked and done; the charter's revision; four lists; the graph; stale
    // content.
    for (version, ids, statuses, charter, lists, graph, stale) in [
        (1, 7, [2, 0, 0], 1, [0, 0, 0, 0], [2, 0], 0),
        (2, 13, [1, 0, 1], 1, [1, 0, 0, 0], [2, 0], 0),
        (3, 43, [2, 1, 1], 2, [2, 1, 1, 2], [13, 11], 1),
    ] {
        let path = samples.join(format!("axon-bundle/v{version}.json"));
        let imported = laptop.json(&["import", path.to_str().unwrap()]);
        let project = &imported["project"]["id"];
        let id_map = imported["idMap"].as_object().unwrap();
        let read = |name| laptop.call(name, json!({ "project": project }));
        let all = tasks(&laptop, project);
        assert_eq!(id_map.len(), ids);
        assert_eq!(["todo", "blocked", "done"].map(|it| count(&all, "status", it)), statuses);
        all.iter()
            .for_each(|task| is(task, json!({ "version": 0, "lease": null, "assignee": null })));
        assert_eq!(read("get_charter")["revision"], charter);
        let reads = ["get_backlog", "get_decisions", "list_blockers", "list_content"];
        assert_eq!(reads.map(|name| list(&read(name)).len()), lists);
        assert_eq!(read("list_evidence"), json!([]));
        assert_eq!(
            ["nodes", "edges"].map(|part| list(&read("get_project_graph")[part]).len()),
            graph
        );
        assert_eq!(read("detect_decision_conflicts")["conflictCount"], 0);
        assert_eq!(read("detect_stale_content")["staleCount"], stale);
        let brief = laptop.run(&["--project", text(project), "resume"]).succeeded().out;
        assert_holds(&brief, &[text(&imported["project"]["objective"])]);
        let hits =
            laptop.call("search_records", json!({ "query": all[0]["title"], "project": project }));
        assert!(list(&column(&hits["items"], "id")).contains(&all[0]["id"]));

        let renamed = |file: String, (old, new): (&String, &Value)| file.replace(old, text(new));
        let mut given: Value =
            serde_json::from_str(&id_map.iter().fold(fs::read_to_string(&path).unwrap(), renamed))
                .unwrap();
        for task in given["project"]["tasks"].as_array_mut().unwrap() {
            *task = crate::support::with(
                task,
                json!({ "version": 0, "assignee": null, "leaseUntil": null, "workIntent": null }),
            );
            task["status"] = text(&task["status"]).replace("in_progress", "todo").into();
        }
        let exported = laptop.json(&[
            "--project",
            text(project),
            "export",
            "--format",
            &format!("axon-v{version}"),
        ]);
        given["exportedAt"] = exported["exportedAt"].clone();
        if let Some(omissions) = given.as_object_mut().unwrap().remove("omissions") {
            assert_eq!(
                list(&column(&exported["omissions"], "entity"))[..list(&omissions).len()],
                *list(&column(&omissions, "entity"))
            );
        }
        assert_eq!(lost(&given, &exported, ""), [""; 0]);
    }
    laptop.digest();
}
