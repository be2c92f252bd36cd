//! Twenty devices, each connected to all the others, that write at once.

use std::{collections::BTreeSet, thread, time::Instant};

use serde_json::Value;

use crate::{
    measure::{checkpoint, loopback_bytes, show, target},
    support::{Device, eventually, list, paired},
};

const DEVICES: usize = 20;

/// Returns the bytes that a device sends, on average, for each entry that anyone writes.
fn burst(devices: &[Device], writes_each: usize) -> f64 {
    let entries = DEVICES * writes_each;
    let expected = devices[0].entries() + entries as u64;
    let agents: Vec<_> = devices.iter().map(|device| device.mcp("claude")).collect();
    let started = Instant::now();
    let before = loopback_bytes();
    thread::scope(|scope| {
        for mut agent in agents {
            scope.spawn(move || {
                for index in 0..writes_each {
                    match index % 10 {
                        0 => agent.create_task(&format!("Task {index}")),
                        _ => agent.call("save_checkpoint", checkpoint(&Value::Null, index)),
                    };
                }
            });
        }
    });
    devices.iter().for_each(|it| eventually("all arrived", || it.entries() >= expected));
    let each = (loopback_bytes() - before) / (DEVICES * entries) as f64;
    let took = started.elapsed().as_secs_f64();
    show(
        &format!("{entries} entries"),
        format_args!("everywhere in {took:.1} s; {:.1} KB for each entry and device", each / 1e3),
    );
    each
}

pub fn run() {
    let names: [String; DEVICES] = std::array::from_fn(|index| format!("device-{index}"));
    let devices = paired(names.each_ref().map(String::as_str));
    for device in &devices {
        device.json(&["sync"]);
        eventually("it is connected to all", || {
            let status = device.json(&["status"]);
            list(&status["peers"]).iter().filter(|it| it["connected"] == true).count()
                == DEVICES - 1
        });
    }
    let [few, many] = [50, 200].map(|writes_each| burst(&devices, writes_each));
    target("traffic for each entry, many against few", many / few, "x", 1.25);
    assert_eq!(devices.iter().map(Device::digest).collect::<BTreeSet<_>>().len(), 1);
    show("their states", "are the same");
}
