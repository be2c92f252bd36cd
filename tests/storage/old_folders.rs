//! A data folder of each released version opens, reads the same, and takes new writes.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
};

use serde_json::json;
use walkdir::WalkDir;
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::support::{
    Device, fixtures, text, with,
    work::{assert_holds, clones, write},
};

fn record(fixture: &Path) {
    let [device] = clones(["laptop"], &[("pay.py", "pass\n")]);
    let reads = fixtures::fill(|operation, arguments| device.call(operation, arguments));
    write(&device.folder, "pay.py", "retry()\n");
    let snapshot = device.json(&["snapshot"])["id"].take();
    device.json(&["node", "stop"]);

    let mut archive = ZipWriter::new(File::create(fixture.join("data.zip")).unwrap());
    for file in WalkDir::new(&device.home).sort_by_file_name().into_iter().map(Result::unwrap) {
        let name = file.path().strip_prefix(&device.home).unwrap().to_str().unwrap();
        if file.file_type().is_file() && name != "node.log" {
            archive.start_file(name, SimpleFileOptions::default().unix_permissions(0o600)).unwrap();
            archive.write_all(&fs::read(file.path()).unwrap()).unwrap();
        }
    }
    archive.finish().unwrap();
    fixtures::save(&fixture.join("data.json"), &json!({ "snapshot": snapshot, "reads": reads }));
}

#[test]
fn the_data_folders_among_the_fixtures_still_open() {
    for fixture in fixtures::folders(record) {
        let device = Device::new("laptop");
        let known = fixtures::load(&fixture.join("data.json"));
        let mut archive = ZipArchive::new(File::open(fixture.join("data.zip")).unwrap()).unwrap();
        archive.extract(&device.home).unwrap();
        let call = |operation: &str, arguments| {
            device.call(operation, with(&json!({ "project": "shop" }), arguments))
        };
        fixtures::check(&known["reads"], call);
        let diff = call("get_snapshot_diff", json!({ "snapshotId": known["snapshot"] }));
        assert_holds(&diff.to_string(), &["+retry()"]);

        let task = &known["reads"]["list_tasks"]["items"][0]["id"];
        call("update_task_contract", json!({ "taskId": task, "title": "Retry refunds" }));
        assert_holds(text(&call("get_resume_brief", json!({}))), &["Retry refunds", "Send a key"]);
        device.json(&["verify"]);
    }
}
