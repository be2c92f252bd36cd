//! A durable write over MCP, against the two floors beneath it, interleaved on one disk.

use std::{fs::File, os::unix::fs::FileExt};

use redb::{Database, ReadableDatabase, ReadableTable, TableDefinition};
use serde_json::json;

use crate::{
    measure::{Samples, checkpoint, claimed_task, target},
    support::Device,
};

const LOG: TableDefinition<&[u8], &[u8]> = TableDefinition::new("log");
const WRITES: usize = 3000;

/// The values of the rows that the node committed for its last entry.
fn last_rows(device: &Device) -> Vec<Vec<u8>> {
    device.json(&["node", "stop"]);
    let database = Database::open(device.home.join("malote.redb")).unwrap();
    let log = database.begin_read().unwrap().open_table(LOG).unwrap();
    let sequence = log.last().unwrap().unwrap().0.value()[..8].to_vec();
    log.range(sequence.as_slice()..).unwrap().map(|row| row.unwrap().1.value().to_vec()).collect()
}

pub fn run() {
    for operation in ["save_checkpoint", "create_task"] {
        let device = Device::with_project("laptop");
        let mut agent = device.mcp("claude");
        let task = claimed_task(&mut agent);
        let arguments = |index| match operation {
            "save_checkpoint" => checkpoint(&task, index),
            _ => {
                json!({
                    "title": format!("Task {index}"),
                    "description": "What to do, in a sentence.",
                })
            }
        };
        agent.call(operation, arguments(0));
        let rows = last_rows(&device);
        agent.call(operation, arguments(0));

        let bare = Database::create(device.scratch.path().join("bare.redb")).unwrap();
        let file = File::create(device.scratch.path().join("bare.bin")).unwrap();
        let bytes = rows.concat();
        let [mut malote, mut redb, mut fdatasync]: [Samples; 3] = Default::default();
        for index in 0..WRITES {
            let arguments = arguments(index);
            assert_eq!(malote.time(|| agent.result(operation, arguments))["isError"], false);
            redb.time(|| {
                let transaction = bare.begin_write().unwrap();
                let mut log = transaction.open_table(LOG).unwrap();
                for (part, row) in (0u32..).zip(&rows) {
                    log.insert(
                        [&index.to_be_bytes()[..], &part.to_be_bytes()].concat().as_slice(),
                        row.as_slice(),
                    )
                    .unwrap();
                }
                drop(log);
                transaction.commit().unwrap();
            });
            fdatasync.time(|| {
                file.write_all_at(&bytes, (index * bytes.len()) as u64)
                    .and_then(|()| file.sync_data())
                    .unwrap()
            });
        }
        malote.print(&format!("{operation} over MCP"));
        redb.print(&format!("bare redb commit of its {} bytes", bytes.len()));
        fdatasync.print("bare append and fdatasync");
        target("against redb", malote.median_ms() / redb.median_ms(), "x", 2.0);
        target("against fdatasync", malote.median_ms() / fdatasync.median_ms(), "x", 5.0);
    }
}
