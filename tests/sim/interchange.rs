//! Random projects, made on several devices, through the archive and through version 4.

use std::{collections::BTreeMap, path::Path};

use serde_json::{Value, json};

use super::{network::Node, seeds::after_random_work, world::World};
use crate::support::{archives::unzip, list, quick_or_full, text};

/// What a copy does not share with its original: which device signed what, and who is at work.
const OF_THE_ORIGINAL: &[&str] = &[
    "imports",
    "imported",
    "device",
    "deviceId",
    "entry",
    "entryId",
    "lease",
    "leaseUntil",
    "workspacePath",
    "root",
    "local",
    "isOnThisDevice",
    "lineId",
];
/// What a bundle's import resets.
const RESET: &[&str] = &["exportedAt", "omissions", "assignee", "leaseUntil"];

fn flatten(value: &Value, path: &str, ignored: &[&str], leaves: &mut BTreeMap<String, Value>) {
    match value {
        Value::Object(fields) => {
            for (name, field) in fields.iter().filter(|(name, _)| !ignored.contains(&name.as_str()))
            {
                flatten(field, &format!("{path}.{name}"), ignored, leaves);
            }
        }
        Value::Array(items) => {
            let mut seen = BTreeMap::new();
            for item in items {
                // A bundle's records come back in the order of their dates, which wrong clocks
                // change.
                let names = ["decisionId", "blockerId", "summary", "id", "messageId", "deliveryId"];
                let name = names
                    .iter()
                    .find_map(|name| item[name].as_str())
                    .filter(|_| path.matches('.').count() < 3 && !path.ends_with(".events"));
                let place = seen.entry(name).and_modify(|place| *place += 1).or_insert(0);
                flatten(
                    item,
                    &format!("{path}.{}#{place}", name.unwrap_or_default()),
                    ignored,
                    leaves,
                );
            }
        }
        Value::Null => {}
        leaf => drop(leaves.insert(path.into(), leaf.clone())),
    }
}

/// `renamed` gives each id of the original as the copy has it. Returns how many values were
/// compared.
#[track_caller]
fn assert_same(
    seed: u64,
    [original, copy]: [&Value; 2],
    renamed: &Value,
    ignored: &[&str],
) -> usize {
    let rename = |all: String, (old, new): (&String, &Value)| {
        let short = |id: &str| format!("project {id:.8} ");
        all.replace(old, text(new)).replace(&short(old), &short(text(new)))
    };
    let original = renamed.as_object().unwrap().iter().fold(original.to_string(), rename);
    let [original, copy] = [&serde_json::from_str(&original).unwrap(), copy].map(|value| {
        let mut leaves = BTreeMap::new();
        flatten(value, "", ignored, &mut leaves);
        leaves
    });
    // These ids are made from signed entries, the import is the project's last change, and the copy
    // has no folder.
    let is_own = |path: &&String| {
        (path.ends_with(".id")
            && [".events.", ".verifications.", ".conflicts."]
                .iter()
                .any(|list| path.contains(list)))
            || *path == ".project.updatedAt"
            || (path.contains(".artifacts.") && path.ends_with(".reason"))
    };
    let paths = original.keys().chain(copy.keys().filter(|path| !original.contains_key(*path)));
    let differences: Vec<_> = paths
        .filter(|path| !is_own(path) && original.get(*path) != copy.get(*path))
        .map(|path| {
            format!("{path}: {} became {}", json!(original.get(path)), json!(copy.get(path)))
        })
        .collect();
    assert!(differences.is_empty(), "seed {seed}:\n{}", differences.join("\n"));
    original.len()
}

fn archived(world: &mut World, node: Node, path: &Path) -> Value {
    world.ok(node, "operator", "export_archive", json!({ "path": path }));
    let record = |(name, bytes): (String, Vec<u8>)| {
        let name = name.strip_prefix("records/")?.strip_suffix(".json")?.to_owned();
        Some((name, serde_json::from_slice::<Value>(&bytes).unwrap()))
    };
    let mut records: Value = unzip(path).into_iter().filter_map(record).collect();
    // Two projects that claim one port are in conflict only while both are there.
    records["conflicts"].as_array_mut().unwrap().retain(|it| it["kind"] != "resource");
    records
}

#[test]
fn random_projects_come_back_equal_from_an_archive_and_from_version_4() {
    let scratch = tempfile::tempdir().unwrap();
    let mut compared = [0, 0];
    let path = scratch.path().join("project.zip");
    let seeds = quick_or_full(2, 12);
    for seed in 0..seeds {
        let mut world = after_random_work(seed, 200);
        // So that every lease has run out.
        world.pass(3600);
        let stranger = world.add("stranger");
        world.machines.iter_mut().for_each(|machine| machine.skew = 6 * 3_600_000);
        for project in list(&world.ok(0, "operator", "list_projects", json!({}))) {
            world.project = project["id"].clone();
            let original = archived(&mut world, 0, &path);
            let mut bundle =
                world.ok(0, "operator", "export_project_bundle", json!({ "version": 4 }));

            world.project = world.ok(stranger, "operator", "import_path", json!({ "path": path }))
                ["project"]["id"]
                .take();
            let copy = archived(&mut world, stranger, &path);
            let lines = list(&original["lines"])
                .iter()
                .zip(list(&copy["lines"]))
                .map(|(old, new)| (&old["id"], &new["id"]));
            let renamed = lines
                .chain([(&project["id"], &world.project)])
                .map(|(old, new)| (text(old), new.clone()))
                .collect();
            compared[0] += assert_same(seed, [&original, &copy], &renamed, OF_THE_ORIGINAL);

            let imported = world.ok(
                stranger,
                "operator",
                "import_project_bundle",
                json!({ "bundle": bundle }),
            );
            world.project = imported["project"]["id"].clone();
            let again =
                world.ok(stranger, "operator", "export_project_bundle", json!({ "version": 4 }));
            for task in bundle["project"]["tasks"].as_array_mut().unwrap() {
                task["status"] = text(&task["status"]).replace("in_progress", "todo").into();
                task["version"] = 0.into();
            }
            compared[1] += assert_same(seed, [&bundle, &again], &imported["idMap"], RESET);
        }
        world.ok(stranger, "operator", "verify_store", json!({}));
    }
    assert!(compared.iter().all(|&values| values as u64 > 250 * seeds), "{compared:?}");
}
